//! Reads the hardware counters that a spec asks for, in passes apart from the timing.

use super::passes::Passes;
use super::trial::Trial;
use crate::backends::{Error, Result};

/// The hardware reads few counters at once, so the passes are many.
const REPLAYS_ALLOWED_FOR: u32 = 100;

/// Counters that cannot be read cost the case a warning, and not its time.
pub fn read(trial: &mut Trial, passes: &Passes) -> Result<()> {
    let case = trial.case;
    let names = &case.measure.counters;
    if names.is_empty() {
        return Ok(());
    }
    trial.announce_passes(None, REPLAYS_ALLOWED_FOR * trial.pass_time());
    match trial.bench.device.counters(names, &passes.items(case, None)) {
        Ok(steps_values) => {
            let timed = trial.record.steps.iter_mut().filter(|step| !step.setup);
            for (step, values) in timed.zip(steps_values) {
                // A rate of nothing, such as the occupancy of a copy, is not a number.
                let named = names.iter().cloned().zip(values);
                step.counters = named.filter(|(_, value)| value.is_finite()).collect();
            }
        }
        Err(Error::Unavailable(reason) | Error::Unsupported(reason)) => {
            trial.warn(format!("no counters were read: {reason}"));
        }
        Err(error) => return Err(error),
    }
    Ok(())
}
