//! The distribution of each case's samples, as a histogram in a lane.

use super::figure::{self, Figure, Lane, MOST_LANES, colour, segment};
use crate::record::Time;
use crate::report::number;
use crate::report::section::Section;

const BINS: usize = 61;

pub fn figure(section: &Section) -> Option<Figure> {
    let times =
        || section.entries().filter_map(|entry| entry.time).filter(|time| has_samples(time));
    let reach = reach(times().take(MOST_LANES).map(|time| (time, time.median)))?;
    let lanes = section.points.iter().flat_map(|point| {
        let drawn = point
            .entries
            .iter()
            .filter_map(|entry| Some((entry, entry.time.filter(|time| has_samples(time))?)));
        drawn.enumerate().map(|(at, (entry, time))| Lane {
            label: if at == 0 { section.point_name(point) } else { String::new() },
            track: histogram(time, time.median, reach, entry.variant),
            value: number::duration(time.median),
        })
    });
    Some(Figure {
        title: "Samples".into(),
        explanation: explanation(reach, "each median"),
        legend: figure::variant_legend(section),
        body: figure::lanes("samples", lanes, times().count()),
        wide: false,
    })
}

pub fn has_samples(time: &Time) -> bool {
    !time.samples.is_empty() && time.median > 0.0
}

pub fn explanation(reach: f64, centre: &str) -> String {
    format!(
        "Faster to the left. The edges are {} from {centre}, and hold what lies beyond.",
        number::percent(reach.exp_m1())
    )
}

/// How far the lanes reach on each side, in ln(time): enough for nearly all samples.
pub fn reach<'a>(centred: impl Iterator<Item = (&'a Time, f64)>) -> Option<f64> {
    let offsets = centred.flat_map(|(time, centre)| {
        time.samples.iter().map(move |sample| (sample / centre).ln().abs())
    });
    let mut offsets: Vec<_> = offsets.filter(|offset| offset.is_finite()).collect();
    offsets.sort_by(f64::total_cmp);
    Some((1.2 * offsets.get(offsets.len() * 97 / 100)?).max(0.01))
}

pub fn histogram(time: &Time, centre: f64, reach: f64, series: usize) -> String {
    let mut counts = [0_usize; BINS];
    for sample in &time.samples {
        let place = 0.5 + (sample / centre).ln() / (2.0 * reach);
        counts[((place * BINS as f64) as usize).min(BINS - 1)] += 1;
    }
    let tallest = counts.into_iter().max().unwrap_or(1) as f64;
    let filled = counts.into_iter().enumerate().filter(|(_, count)| *count > 0);
    let path: String = filled
        .map(|(bin, count)| {
            format!("M{bin} 10h.85v-{:.1}h-.85z", (10.0 * count as f64 / tallest).max(1.0))
        })
        .collect();
    format!(
        r#"<svg class="{}" viewBox="0 0 {BINS} 10" preserveAspectRatio="none"><title>{} samples</title><path d="{path}"/></svg>{}"#,
        colour(series),
        time.samples.len(),
        segment("rule", 0.5, 0.5, "", ""),
    )
}
