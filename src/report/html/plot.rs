//! An SVG chart with two axes.

use std::fmt::Write;

use crate::report::number;
use crate::report::text::markup;

const WIDTH: f64 = 540.0;
const HEIGHT: f64 = 330.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 44.0;
/// More dots than this would only slow the page.
pub const MOST_DOTS: usize = 2000;

pub struct Scale {
    title: String,
    pub low: f64,
    pub high: f64,
    logarithmic: bool,
    ticks: Vec<f64>,
}

impl Scale {
    /// From 0 to a round number at or above the largest value.
    pub fn linear(title: &str, values: impl Iterator<Item = f64>) -> Self {
        let largest = values.fold(f64::MIN_POSITIVE, f64::max);
        let decade = 10_f64.powf((largest / 6.0).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * decade);
        let step = steps.into_iter().find(|step| largest / step <= 6.0).unwrap_or(10.0 * decade);
        let count = (largest / step).ceil().clamp(1.0, 10.0);
        let ticks = (0..=count as usize).map(|tick| tick as f64 * step).collect();
        Self { title: title.into(), low: 0.0, high: count * step, logarithmic: false, ticks }
    }

    /// Between the powers of ten that enclose the values, which are positive.
    pub fn logarithmic(title: &str, values: impl Iterator<Item = f64> + Clone) -> Self {
        let first = values.clone().fold(f64::MAX, f64::min).log10().floor() as i32;
        let last = (values.fold(f64::MIN_POSITIVE, f64::max).log10().ceil() as i32).max(first + 1);
        let ticks =
            (first..=last).step_by((last - first) as usize / 8 + 1).map(|power| 10_f64.powi(power));
        let low = 10_f64.powi(first);
        let high = 10_f64.powi(last);
        Self { title: title.into(), low, high, logarithmic: true, ticks: ticks.collect() }
    }

    /// Logarithmic, with ticks at the swept values themselves, which ascend and are positive.
    pub fn swept(title: &str, values: &[f64]) -> Self {
        let first = values[0];
        let last = values[values.len() - 1];
        let margin = (last / first).powf(0.04);
        let mut scale = Self {
            title: title.into(),
            low: first / margin,
            high: last * margin,
            logarithmic: true,
            ticks: Vec::new(),
        };
        for &value in values {
            if scale.ticks.last().is_none_or(|&tick| scale.share(value) - scale.share(tick) > 0.09)
            {
                scale.ticks.push(value);
            }
        }
        scale
    }

    fn share(&self, value: f64) -> f64 {
        match self.logarithmic {
            true => (value / self.low).ln() / (self.high / self.low).ln(),
            false => value / self.high,
        }
    }
}

fn tick_label(value: f64) -> String {
    let prefixes = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let fitting = prefixes.into_iter().find(|(size, _)| value >= f64::max(*size, 1e4));
    let (size, prefix) = fitting.unwrap_or((1.0, ""));
    let digits = number::significant(value / size, 3);
    let is_decimal = digits.contains('.') && !digits.contains('e');
    format!(
        "{}{prefix}",
        if is_decimal { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits }
    )
}

pub struct Plot {
    pub x: Scale,
    pub y: Scale,
    marks: String,
}

impl Plot {
    pub fn new(x: Scale, y: Scale) -> Self {
        Self { x, y, marks: String::new() }
    }

    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (LEFT + (RIGHT - LEFT) * self.x.share(x), BOTTOM - (BOTTOM - TOP) * self.y.share(y))
    }

    pub fn line(&mut self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) {
        let placed = points.into_iter().map(|point| self.place(point));
        let points: Vec<_> = placed.map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.marks += &format!(r#"<polyline class="{class}" points="{}"/>"#, points.join(" "));
    }

    pub fn dot(&mut self, class: &str, point: (f64, f64), tip: &str) {
        let (x, y) = self.place(point);
        let tip = markup(tip);
        self.marks += &format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="4"><title>{tip}</title></circle>"#
        );
    }

    pub fn finish(self) -> String {
        let x_title = markup(&self.x.title);
        let y_title = markup(&self.y.title);
        let mut svg = format!(
            r#"<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{y_title} against {x_title}">"#
        );
        for &tick in &self.x.ticks {
            let x = self.place((tick, self.y.high)).0;
            let label = tick_label(tick);
            let _ = write!(
                svg,
                r#"<path d="M{x:.1} {TOP}V{BOTTOM}"/><text x="{x:.1}" y="{BOTTOM}" dy="17">{label}</text>"#
            );
        }
        for &tick in &self.y.ticks {
            let y = self.place((self.x.high, tick)).1;
            let label = tick_label(tick);
            let _ = write!(
                svg,
                r#"<path d="M{LEFT} {y:.1}H{RIGHT}"/><text class="end" x="{LEFT}" y="{y:.1}" dx="-7" dy="4">{label}</text>"#
            );
        }
        let across = f64::midpoint(LEFT, RIGHT);
        let down = f64::midpoint(TOP, BOTTOM);
        svg += &format!(r#"<text x="{across}" y="{HEIGHT}" dy="-6">{x_title}</text>"#);
        svg += &format!(r#"<text transform="translate(12 {down}) rotate(-90)">{y_title}</text>"#);
        svg + &self.marks + "</svg>"
    }
}
