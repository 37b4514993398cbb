//! The steps and kernels of a typical pass, a lane for each case.

use indexmap::IndexSet;

use super::figure::{self, Figure, Lane, colour, segment};
use crate::report::number;
use crate::report::section::Section;
use crate::report::timeline::{Span, Timeline};

/// Lanes stop once they hold this many steps.
const MOST_SPANS: usize = 5000;
/// A step with less of the width than this has no room for its name.
const LEAST_LABELLED: f64 = 0.025;

pub fn figure(section: &Section) -> Option<Figure> {
    let timelines: Vec<_> = section
        .placed()
        .filter_map(|(point, entry)| Some((point, entry, Timeline::of(entry.case)?)))
        .filter(|(.., timeline)| timeline.length > 0.0 && !timeline.spans.is_empty())
        .collect();
    let spans = || timelines.iter().flat_map(|(.., timeline)| &timeline.spans);
    let has_kernels = spans().any(|span| !span.step.kernels.is_empty());
    if spans().count() == timelines.len() && !has_kernels {
        return None;
    }
    let ops: IndexSet<_> = spans().map(|span| span.step.op.as_str()).collect();
    // The other charts give the first colours to the variants.
    let first_colour = section.variants.len();
    let colour_of = |op: &str| colour(first_colour + ops.get_index_of(op).unwrap_or(0));
    let mut drawn = 0;
    let shown = timelines.iter().take_while(|(.., timeline)| {
        let has_room = drawn < MOST_SPANS;
        drawn += timeline.spans.len();
        has_room
    });
    let lanes = shown.map(|(point, entry, timeline)| Lane {
        label: section.entry_name(point, entry),
        track: timeline
            .spans
            .iter()
            .map(|span| boxes(span, timeline.length, &colour_of(&span.step.op)))
            .collect(),
        value: entry.time.map(|time| number::duration(time.median)).unwrap_or_default(),
    });
    let class = if has_kernels { "timeline kernels" } else { "timeline" };
    let below = if has_kernels { ", with its kernels below" } else { "" };
    Some(Figure {
        title: "Timeline".into(),
        explanation: format!(
            "Each step's median{below}. Every case has its own scale; spaces are the gaps between steps."
        ),
        legend: figure::legend(first_colour, &ops),
        body: figure::lanes(class, lanes, timelines.len()),
        wide: true,
    })
}

fn boxes(span: &Span, length: f64, colour: &str) -> String {
    let step = span.step;
    let from = span.start / length;
    let to = (span.start + span.duration) / length;
    let tip = format!(
        "{}: {} on {}, {} ({})",
        step.name,
        step.op,
        step.implementation.as_deref().unwrap_or(number::NONE),
        number::duration(span.duration),
        number::percent(to - from),
    );
    let draw = |kind, tip: &str, name: &str| {
        let label = if to - from < LEAST_LABELLED { "" } else { name };
        segment(&format!("{kind} {colour}"), from, to, tip, label)
    };
    draw("step", &tip, &step.name)
        + &span.kernels().map(|names| draw("kernel", &names, &names)).unwrap_or_default()
}
