//! The hardware counters that have plain names.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlainCounter {
    /// Read from and written to the device's memory.
    DramBytes,
    /// In per cent, as are the others.
    L2HitRate,
    Occupancy,
    TensorCoreUse,
}

impl PlainCounter {
    pub const ALL: [Self; 4] =
        [Self::DramBytes, Self::L2HitRate, Self::Occupancy, Self::TensorCoreUse];

    pub fn name(self) -> &'static str {
        match self {
            Self::DramBytes => "dram_bytes",
            Self::L2HitRate => "l2_hit_rate",
            Self::Occupancy => "occupancy",
            Self::TensorCoreUse => "tensor_core_use",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|counter| counter.name() == name)
    }
}
