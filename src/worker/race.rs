//! Finds which of several implementations is fastest for a problem, where no rule can tell.

use std::time::Instant;

use crate::backends::{Device, Error, Program, Result};
use crate::plan::Problem;

const LAUNCHES: usize = 5;
/// A later program must take less than this share of the time, so that a tie always ends alike.
const CLEAR_LEAD: f64 = 0.95;

/// The position of the fastest, on buffers of zeros. The first, if there is no room to try.
pub fn fastest(device: &dyn Device, problem: &Problem, programs: &[&dyn Program]) -> Result<usize> {
    let descs = problem.inputs.iter().chain(problem.out.iter().map(|out| &out.desc));
    let memory = descs.map(|desc| device.allocate(desc.storage_bytes().max(1)));
    let memory = match memory.collect::<Result<Vec<_>>>() {
        Err(Error::OutOfMemory(_)) => return Ok(0),
        memory => memory?,
    };
    let buffers: Vec<_> = memory.iter().map(|memory| memory.region()).collect();
    buffers.iter().try_for_each(|buffer| device.fill(*buffer, 0))?;
    let least_seconds = |program: &&dyn Program| {
        let launch = program.bind(&buffers)?;
        let mut least = f64::INFINITY;
        for _ in 0..LAUNCHES {
            let start = Instant::now();
            launch.enqueue()?;
            device.synchronize()?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        Ok(least)
    };
    Ok(leader(&programs.iter().map(least_seconds).collect::<Result<Vec<_>>>()?))
}

fn leader(times: &[f64]) -> usize {
    (1..times.len())
        .fold(0, |best, next| if times[next] < CLEAR_LEAD * times[best] { next } else { best })
}

#[cfg(test)]
mod tests {
    use super::leader;

    #[test]
    fn only_a_clear_lead_changes_the_order_of_preference() {
        assert_eq!(leader(&[1181.0, 207.0]), 1);
        assert_eq!(leader(&[700.0, 690.0]), 0);
        assert_eq!(leader(&[700.0, 900.0, 600.0]), 2);
    }
}
