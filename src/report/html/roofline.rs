//! Each step's arithmetic rate against its FLOPs per byte, under the device's limits.

use indexmap::IndexMap;

use super::figure::{self, Figure, colour};
use super::plot::{MOST_DOTS, Plot, Scale};
use crate::record::{CaseRecord, DeviceInfo, StepRecord};
use crate::report::rate::RateUnit;
use crate::report::section::Section;
use crate::report::{case, text};

struct Dot {
    intensity: f64,
    /// In FLOP/s.
    rate: f64,
    arithmetic: String,
    variant: usize,
    name: String,
}

pub fn figure(section: &Section, device: &DeviceInfo) -> Option<Figure> {
    let (dots, left_out) = dots(section, &device.id);
    let fastest = dots.iter().map(|dot| dot.rate).reduce(f64::max)?;
    let widest = dots.iter().map(|dot| dot.rate / dot.intensity).fold(0.0, f64::max);
    let measured = device.measured.clone().unwrap_or_default();
    let slope = Limit::of(measured.bandwidth, device.peak_bandwidth, widest);
    let mut best_seen: IndexMap<&str, f64> = IndexMap::new();
    for dot in &dots {
        let best = best_seen.entry(&dot.arithmetic).or_default();
        *best = best.max(dot.rate);
    }
    // The device's `peak_flops` is that of its fastest type, so it is no roof for any other.
    let roof = |(name, best)| (name, Limit::of(measured.flops.get(name).copied(), None, best));
    let roofs: Vec<(&str, Limit)> = best_seen.into_iter().map(roof).collect();
    let heights = || roofs.iter().map(|(_, roof)| roof.value);
    let unit = RateUnit::arithmetic(heights().fold(fastest, f64::max));

    let ridges = heights().flat_map(|roof| [0.5, 2.0].map(|share| share * roof / slope.value));
    let intensities = dots.iter().map(|dot| dot.intensity).chain(ridges);
    let rates =
        dots.iter().map(|dot| dot.rate).chain(heights().flat_map(|at| [at / 2.0, at * 1.1]));
    let mut plot = Plot::new(
        Scale::logarithmic("FLOPs per byte", intensities),
        Scale::logarithmic(unit.name, rates.map(|rate| rate / unit.size)),
    );
    let foot = plot.x.low.max(plot.y.low * unit.size / slope.value);
    for roof in heights() {
        let outline = [(foot, foot * slope.value), (roof / slope.value, roof), (plot.x.high, roof)];
        plot.line("roof", outline.map(|(intensity, rate)| (intensity, rate / unit.size)));
    }
    for dot in &dots {
        let tip = format!("{}: {} in {}", dot.name, rate_text(dot.rate, unit), dot.arithmetic);
        plot.dot(&colour(dot.variant), (dot.intensity, dot.rate / unit.size), &tip);
    }
    let roofs = roofs
        .iter()
        .map(|(name, roof)| format!("{} in {name} ({})", rate_text(roof.value, unit), roof.source));
    let mut explanation = format!(
        "A dot for each step. The roof is {} ({}) and {}.",
        rate_text(slope.value, RateUnit::BANDWIDTH),
        slope.source,
        Vec::from_iter(roofs).join(", "),
    );
    if left_out > 0 {
        let steps = text::counted(left_out, "step");
        explanation += &format!(" Left out for lack of FLOPs or bytes: {steps}.");
    }
    Some(Figure {
        title: format!("Roofline of {}", device.id),
        explanation,
        legend: figure::variant_legend(section),
        body: plot.finish(),
        wide: false,
    })
}

struct Limit {
    value: f64,
    source: &'static str,
}

impl Limit {
    fn of(measured: Option<f64>, peak: Option<f64>, best_seen: f64) -> Self {
        match [measured, peak].map(|rate| rate.filter(|rate| rate.is_normal() && *rate > 0.0)) {
            [Some(value), _] => Self { value, source: "the best measured on the device" },
            [_, Some(value)] => Self { value, source: "the device's limit" },
            _ => Self { value: best_seen, source: "the best seen here" },
        }
    }
}

fn rate_text(rate: f64, unit: RateUnit) -> String {
    unit.show(rate / unit.size)
}

/// What has no product in it works in f32, unless its tensors are f64.
fn arithmetic(case: &CaseRecord, step: &StepRecord) -> String {
    let stored = step.dtype.clone().or_else(|| case::label_on(case, "dtype"));
    match (step.arithmetic.clone(), stored) {
        (Some(arithmetic), _) => arithmetic,
        (_, Some(stored)) if stored == "f64" || case::is_product(step) => stored,
        _ => "f32".into(),
    }
}

/// With the number of timed steps that have no dot.
fn dots(section: &Section, device: &str) -> (Vec<Dot>, usize) {
    let timed =
        section.placed().filter(|(_, entry)| entry.time.is_some() && entry.case.device == device);
    let mut dots = Vec::new();
    let mut left_out = 0;
    for (point, entry) in timed {
        for step in &entry.case.steps {
            let Some(time) = &step.time_us else { continue };
            match case::rate(step.flops, time.median).filter(|_| step.bytes > 0) {
                Some(_) if dots.len() == MOST_DOTS => {}
                Some(rate) => dots.push(Dot {
                    intensity: step.flops as f64 / step.bytes as f64,
                    rate,
                    arithmetic: arithmetic(entry.case, step),
                    variant: entry.variant,
                    name: section.step_name(point, entry, step),
                }),
                None => left_out += 1,
            }
        }
    }
    (dots, left_out)
}
