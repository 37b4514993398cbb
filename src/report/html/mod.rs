//! Writes a report as one page that needs nothing else: no network, no fonts, no libraries.

mod bars;
mod blocks;
mod comparison;
mod figure;
mod plot;
mod rates;
mod results;
mod roofline;
mod samples;
mod timeline;

pub use comparison::write as write_comparison;
pub use results::write as write_results;

use std::io::{self, Write};

use super::document::{Cell, Tone};
use super::text::markup;
use crate::record::Environment;

/// Whatever a name in the results holds, the page can load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A headline figure.
struct Tile {
    value: String,
    caption: String,
    tone: Tone,
}

struct Page<'a> {
    title: String,
    environment: &'a Environment,
    findings: Vec<Cell>,
    tiles: Vec<Tile>,
    /// The markup of each card.
    cards: Vec<String>,
}

impl Page<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let title = markup(&self.title);
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title} · opseq</title>
<style>
{}</style>
</head>
<body>
<header>
<button id="theme" type="button" hidden>Light / dark</button>
<p class="byline">{}</p>
<h1>{title}</h1>
{}
<div class="tiles">{}</div>
</header>
<main>
"#,
            include_str!("page.css"),
            self.byline(),
            blocks::verdict(&self.findings),
            self.tiles.iter().map(Tile::markup).collect::<String>(),
        )?;
        self.cards.iter().try_for_each(|card| writeln!(out, "<section>\n{card}\n</section>"))?;
        writeln!(out, "</main>\n<script>\n{}</script>\n</body>\n</html>", include_str!("page.js"))
    }

    /// The script writes the date, in the reader's own time zone.
    fn byline(&self) -> String {
        let devices =
            self.environment.devices.iter().map(|device| format!(" · {}", markup(&device.name)));
        let started = self.environment.started;
        format!(
            r#"opseq report{}<time data-seconds="{started}"></time>"#,
            devices.collect::<String>()
        )
    }
}

impl Tile {
    fn plain(value: String, caption: &str) -> Self {
        Self { value, caption: caption.into(), tone: Tone::Plain }
    }

    fn markup(&self) -> String {
        let class = blocks::class(self.tone);
        let value = markup(&self.value);
        let caption = markup(&self.caption);
        format!(r#"<div class="tile"><b class="{class}">{value}</b>{caption}</div>"#)
    }
}
