//! How long this process's threads are kept from a core, by the scheduler's own accounts.

use std::fs;

/// Less waiting than this is a moment's bad luck, which a median passes over.
const LEAST_WAIT_NS: u64 = 20_000_000;

/// In nanoseconds, over all threads.
#[derive(Clone, Copy, Default)]
pub struct Accounts {
    running: u64,
    waiting: u64,
}

impl Accounts {
    /// All zero where the system keeps none.
    pub fn now() -> Self {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        Self::total(threads.flat_map(|thread| fs::read_to_string(thread.path().join("schedstat"))))
    }

    fn total(lines: impl Iterator<Item = String>) -> Self {
        let mut total = Self::default();
        for line in lines {
            let mut numbers = line.split_whitespace().map(|number| number.parse().unwrap_or(0));
            total.running += numbers.next().unwrap_or(0);
            total.waiting += numbers.next().unwrap_or(0);
        }
        total
    }

    /// The share of the time that threads were ready to run which they spent waiting.
    pub fn waiting_since(self, earlier: Self) -> Option<f64> {
        let running = self.running.saturating_sub(earlier.running);
        let waiting = self.waiting.saturating_sub(earlier.waiting);
        (waiting >= LEAST_WAIT_NS).then(|| waiting as f64 / (running + waiting) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_are_summed_over_threads_and_a_short_one_is_passed_over() {
        let accounts = |threads: &[[u64; 2]]| {
            let line =
                |[running, waiting]: &[u64; 2]| format!("{running}000000 {waiting}000000 7\n");
            Accounts::total(threads.iter().map(line))
        };
        let before = accounts(&[[500, 900]]);
        assert_eq!(accounts(&[[600, 930], [50, 20]]).waiting_since(before), Some(0.25));
        assert_eq!(accounts(&[[501, 910]]).waiting_since(before), None);
        assert_eq!(accounts(&[]).waiting_since(before), None);
    }
}
