//! Each variant's rate against the size of the problem.

use indexmap::IndexSet;

use super::figure::{self, COLOURS, Figure, colour};
use super::plot::{MOST_DOTS, Plot, Scale};
use crate::record::Metric;
use crate::report::rate::RateUnit;
use crate::report::section::{Entry, Point, Section};
use crate::report::text::markup;

/// How many kinds of line the style sheet has.
const DASHES: usize = 4;

struct Dot<'a> {
    point: &'a Point<'a>,
    entry: &'a Entry<'a>,
    rate: f64,
}

pub fn figure(section: &Section) -> Option<Figure> {
    let unit = *RateUnit::all_of(section).first()?;
    let dots = section
        .placed()
        .filter_map(|(point, entry)| Some(Dot { point, entry, rate: unit.rate_of(entry)? }));
    let dots: Vec<_> = dots.take(MOST_DOTS).collect();
    if dots.is_empty() || section.points.len() < 2 {
        return None;
    }
    let curves =
        size_axis(section).and_then(|(axis, sizes)| curves(section, &dots, unit, axis, &sizes));
    Some(curves.unwrap_or_else(|| scatter(section, &dots, unit)))
}

/// The axis of positive numbers that has the most values, with those in order.
fn size_axis(section: &Section) -> Option<(usize, Vec<f64>)> {
    let numeric = (0..section.axes.len()).filter_map(|axis| {
        let mut sizes: Vec<_> =
            section.points.iter().map(|point| size(point, axis)).collect::<Option<_>>()?;
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        (sizes.len() > 1).then_some((axis, sizes))
    });
    numeric.max_by_key(|(_, sizes)| sizes.len())
}

fn size(point: &Point, axis: usize) -> Option<f64> {
    point.labels[axis].parse().ok().filter(|size: &f64| size.is_normal() && *size > 0.0)
}

/// A line for each variant and each setting of the other axes, unless there would be too many.
fn curves(
    section: &Section,
    dots: &[Dot],
    unit: RateUnit,
    axis: usize,
    sizes: &[f64],
) -> Option<Figure> {
    let setting = |dot: &Dot| {
        let others =
            section.axes.iter().zip(&dot.point.labels).enumerate().filter(|(at, _)| *at != axis);
        others.map(|(_, (name, label))| format!("{name}={label}")).collect::<Vec<_>>().join(" ")
    };
    let settings: IndexSet<_> = dots.iter().map(setting).collect();
    let compares = section.compared.is_some();
    if settings.len() > if compares { DASHES } else { COLOURS }
        || settings.len() * 2 > section.points.len()
    {
        return None;
    }
    let mut plot = Plot::new(Scale::swept(&section.axes[axis], sizes), rate_scale(dots, unit));
    let placed = dots.iter().filter_map(|dot| {
        let curve = (dot.entry.variant, settings.get_index_of(&setting(dot))?);
        Some((curve, size(dot.point, axis)?, dot))
    });
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    for curve in placed.chunk_by(|a, b| a.0 == b.0) {
        let (variant, setting) = curve[0].0;
        let class =
            if compares { format!("{} d{setting}", colour(variant)) } else { colour(setting) };
        plot.line(&class, curve.iter().map(|&(_, size, dot)| (size, dot.rate)));
        curve.iter().for_each(|&(_, size, dot)| {
            plot.dot(&class, (size, dot.rate), &tip(section, dot, unit))
        });
    }
    let legend = match settings.len() {
        1 => figure::variant_legend(section),
        _ if compares => {
            figure::variant_legend(section)
                + &settings.iter().enumerate().map(dash_key).collect::<String>()
        }
        _ => figure::legend(0, &settings),
    };
    Some(framed(format!("Rate against {}", section.axes[axis]), legend, plot))
}

fn dash_key((dash, name): (usize, &String)) -> String {
    format!(
        r#"<span><svg viewBox="0 0 26 4"><polyline class="d{dash}" points="0,2 26,2"/></svg>{}</span>"#,
        markup(name)
    )
}

fn scatter(section: &Section, dots: &[Dot], unit: RateUnit) -> Figure {
    let counts_flops = unit.metric == Metric::Flops;
    let work =
        |dot: &Dot| if counts_flops { dot.entry.case.flops } else { dot.entry.case.bytes } as f64;
    let across =
        Scale::logarithmic(if counts_flops { "FLOPs" } else { "bytes" }, dots.iter().map(work));
    let mut plot = Plot::new(across, rate_scale(dots, unit));
    for dot in dots {
        plot.dot(&colour(dot.entry.variant), (work(dot), dot.rate), &tip(section, dot, unit));
    }
    framed("Rate against size".into(), figure::variant_legend(section), plot)
}

fn rate_scale(dots: &[Dot], unit: RateUnit) -> Scale {
    Scale::linear(unit.name, dots.iter().map(|dot| dot.rate))
}

fn tip(section: &Section, dot: &Dot, unit: RateUnit) -> String {
    format!("{}: {}", section.entry_name(dot.point, dot.entry), unit.show(dot.rate))
}

fn framed(title: String, legend: String, plot: Plot) -> Figure {
    Figure {
        title,
        explanation: "Higher is faster.".into(),
        legend,
        body: plot.finish(),
        wide: false,
    }
}
