//! Each step's arithmetic rate against its FLOPs per byte, under the device's limits.

use super::figure::{self, Figure, colour};
use super::plot::{MOST_DOTS, Plot, Scale};
use crate::record::DeviceInfo;
use crate::report::rate::RateUnit;
use crate::report::section::Section;
use crate::report::{case, number};

struct Dot {
    intensity: f64,
    /// In FLOP/s.
    rate: f64,
    variant: usize,
    name: String,
}

pub fn figure(section: &Section, device: &DeviceInfo) -> Option<Figure> {
    let dots = dots(section, &device.id);
    let fastest = dots.iter().map(|dot| dot.rate).reduce(f64::max)?;
    let widest = dots.iter().map(|dot| dot.rate / dot.intensity).fold(0.0, f64::max);
    let measured = device.measured.clone().unwrap_or_default();
    let roof = Limit::of(measured.flops.into_values().reduce(f64::max), device.peak_flops, fastest);
    let slope = Limit::of(measured.bandwidth, device.peak_bandwidth, widest);
    let ridge = roof.value / slope.value;
    let unit = RateUnit::arithmetic(roof.value.max(fastest));

    let intensities = dots.iter().map(|dot| dot.intensity).chain([ridge / 2.0, ridge * 2.0]);
    let rates = dots.iter().map(|dot| dot.rate).chain([roof.value / 2.0, roof.value * 1.1]);
    let mut plot = Plot::new(
        Scale::logarithmic("FLOPs per byte", intensities),
        Scale::logarithmic(unit.name, rates.map(|rate| rate / unit.size)),
    );
    let foot = plot.x.low.max(plot.y.low * unit.size / slope.value);
    let outline = [(foot, foot * slope.value), (ridge, roof.value), (plot.x.high, roof.value)];
    plot.line("roof", outline.map(|(intensity, rate)| (intensity, rate / unit.size)));
    for dot in &dots {
        let tip = format!("{}: {}", dot.name, rate_text(dot.rate, unit));
        plot.dot(&colour(dot.variant), (dot.intensity, dot.rate / unit.size), &tip);
    }
    let explanation = format!(
        "A dot for each step. The roof is {} ({}) and {} ({}).",
        rate_text(slope.value, RateUnit::BANDWIDTH),
        slope.source,
        rate_text(roof.value, unit),
        roof.source,
    );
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
    format!("{} {}", number::significant(rate / unit.size, 3), unit.name)
}

fn dots(section: &Section, device: &str) -> Vec<Dot> {
    let timed =
        section.placed().filter(|(_, entry)| entry.time.is_some() && entry.case.device == device);
    let dots = timed.flat_map(|(point, entry)| {
        entry.case.steps.iter().filter(|step| step.bytes > 0).filter_map(move |step| {
            Some(Dot {
                intensity: step.flops as f64 / step.bytes as f64,
                rate: case::rate(step.flops, step.time_us.as_ref()?.median)?,
                variant: entry.variant,
                name: section.step_name(point, entry, step),
            })
        })
    });
    dots.take(MOST_DOTS).collect()
}
