//! Seeded choices.

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    /// Small sizes are as likely as large ones.
    pub fn size(&mut self, bits: usize) -> usize {
        let limit = 2 << self.below(bits);
        limit - self.below(limit / 2 + 1)
    }
}
