//! What the charts share: the frame, the colours, the legend, and lanes of one line each.

use crate::report::section::Section;
use crate::report::text::{self, markup};

/// How many colours the style sheet has.
pub const COLOURS: usize = 8;
/// A chart of lanes shows no more than this, and says so. The table has them all.
pub const MOST_LANES: usize = 48;

pub struct Figure {
    pub title: String,
    pub explanation: String,
    pub legend: String,
    pub body: String,
    /// Whether it takes the card's whole width.
    pub wide: bool,
}

pub fn grid(figures: impl IntoIterator<Item = Figure>) -> String {
    let framed = figures.into_iter().map(|Figure { title, explanation, legend, body, wide }| {
        let title = markup(&title);
        let explanation = markup(&explanation);
        format!(
            r#"<figure class="{}"><figcaption><b>{title}</b>{explanation}</figcaption><div class="legend">{legend}</div><div>{body}</div></figure>"#,
            if wide { "wide" } else { "" }
        )
    });
    format!(r#"<div class="figures">{}</div>"#, framed.collect::<Vec<_>>().join("\n"))
}

/// The class that sets the colour of a series.
pub fn colour(series: usize) -> String {
    format!("c{}", series % COLOURS)
}

/// The names of the series from `first` on.
pub fn legend(first: usize, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let keys = (first..).zip(names).take(3 * COLOURS).map(|(series, name)| {
        format!(r#"<span><i class="{}"></i>{}</span>"#, colour(series), markup(name.as_ref()))
    });
    keys.collect()
}

pub fn variant_legend(section: &Section) -> String {
    let variants = section.compared.map_or(0, |_| section.variants.len());
    legend(0, (0..variants).map(|variant| section.variant_name(variant)))
}

pub struct Lane {
    /// Empty in a lane that continues the one above.
    pub label: String,
    /// The markup of what is drawn.
    pub track: String,
    pub value: String,
}

/// `total` is how many lanes there would be with no limit.
pub fn lanes(class: &str, lanes: impl Iterator<Item = Lane>, total: usize) -> String {
    let drawn: Vec<_> = lanes
        .take(MOST_LANES)
        .map(|Lane { label, track, value }| {
            let opens = if label.is_empty() { "" } else { " opens" };
            let label = markup(&text::line(&label));
            let value = markup(&value);
            format!(
                r#"<div class="lane{opens}"><span class="label" title="{label}">{label}</span><div class="track">{track}</div><span class="value">{value}</span></div>"#
            )
        })
        .collect();
    let rest = match total.saturating_sub(drawn.len()) {
        0 => String::new(),
        more => format!(r#"<p class="aside">{more} more are in the table.</p>"#),
    };
    format!(r#"<div class="lanes {class}">{}</div>{rest}"#, drawn.join("\n"))
}

/// A box in a track, between two shares of its width.
pub fn segment(class: &str, from: f64, to: f64, tip: &str, label: &str) -> String {
    let left = 100.0 * from.min(to);
    let width = 100.0 * (to - from).abs();
    let tip = markup(tip);
    let label = markup(label);
    format!(
        r#"<div class="{class}" style="left:{left:.3}%;width:{width:.3}%" title="{tip}">{label}</div>"#
    )
}
