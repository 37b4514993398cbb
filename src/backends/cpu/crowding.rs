//! Whether other work keeps this process's threads from their cores, by the scheduler's accounts.

use std::fs;
use std::time::Instant;

use super::machine::{field, text};

/// The unit of /proc/stat, in seconds.
const TICK: f64 = 0.01;
/// A shorter loss is within the rounding of those ticks, and a median passes over it.
const LEAST_LOSS: f64 = 4.0 * TICK;

/// Seconds so far. They stay 0 where the system keeps no such accounts.
#[derive(Clone, Copy)]
pub struct Accounts {
    taken: Instant,
    /// The cores that this process may use, and their idle time.
    cores: usize,
    idle: f64,
    /// Of this process's threads.
    running: f64,
    waiting: f64,
}

impl Accounts {
    pub fn now() -> Self {
        let tasks = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let threads: String = tasks.map(|thread| text(thread.path().join("schedstat"))).collect();
        let status = text("/proc/self/status");
        let allowed = field(&status, "Cpus_allowed_list").unwrap_or_default();
        Self::read(Instant::now(), allowed, &text("/proc/stat"), &threads)
    }

    fn read(taken: Instant, allowed: &str, system: &str, threads: &str) -> Self {
        let is_allowed = |line: &&str| {
            let core =
                line.strip_prefix("cpu").and_then(|rest| rest.split(' ').next()?.parse().ok());
            core.is_some_and(|core| is_listed(allowed, core))
        };
        let cores: Vec<&str> = system.lines().filter(is_allowed).collect();
        let threads: Vec<&str> = threads.lines().collect();
        let (idle, waiting_for_disk) = (column_total(&cores, 4), column_total(&cores, 5));
        Self {
            taken,
            cores: cores.len(),
            idle: (idle + waiting_for_disk) * TICK,
            running: column_total(&threads, 0) / 1e9,
            waiting: column_total(&threads, 1) / 1e9,
        }
    }

    /// The cores that other work took while threads of this process waited for one.
    ///
    /// Waiting alone says nothing, since a pool's spare threads wait behind its busy ones.
    pub fn lost_cores_since(self, earlier: Self) -> Option<f64> {
        let span = (self.taken - earlier.taken).as_secs_f64();
        let busy = self.cores as f64 * span - (self.idle - earlier.idle);
        let of_others = busy - (self.running - earlier.running);
        let lost = of_others.min(self.waiting - earlier.waiting);
        (lost >= LEAST_LOSS).then(|| lost / span)
    }
}

/// `list` reads as `0-3,8`.
fn is_listed(list: &str, core: usize) -> bool {
    list.split(',').any(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        matches!((first.parse(), last.parse()), (Ok(first), Ok(last)) if (first..=last).contains(&core))
    })
}

fn column_total(lines: &[&str], column: usize) -> f64 {
    lines.iter().filter_map(|line| line.split_whitespace().nth(column)?.parse::<f64>().ok()).sum()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Over one second on cores 0, 1 and 3; core 2 is busy and is not this process's.
    fn lost_cores(idle_ticks: u32, threads_ms: &[[u32; 2]]) -> Option<f64> {
        let start = Instant::now();
        let system = |idle: u32| {
            format!(
                "cpu  1 0 1 9999 0\ncpu0 1 0 1 {idle} 0\ncpu1 1 0 1 0 0\ncpu2 1 0 1 0 0\ncpu3 1 0 1 0 0\n"
            )
        };
        let line = |[running, waiting]: &[u32; 2]| format!("{running}000000 {waiting}000000 7\n");
        let threads: String = threads_ms.iter().map(line).collect();
        let before = Accounts::read(start, "0-1,3", &system(500), "");
        let end = start + Duration::from_secs(1);
        Accounts::read(end, "0-1,3", &system(500 + idle_ticks), &threads).lost_cores_since(before)
    }

    #[test]
    fn only_waiting_behind_other_work_counts() {
        assert_eq!(lost_cores(0, &[[1000, 0], [500, 500], [500, 500]]), Some(1.0));
        assert_eq!(lost_cores(0, &[[1000, 0], [1000, 0], [990, 10], [10, 990]]), None);
        assert_eq!(lost_cores(100, &[[1000, 0]]), None);
        assert_eq!(lost_cores(0, &[]), None);
    }
}
