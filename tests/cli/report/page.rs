//! The HTML pages, opened in a real browser.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use super::saved::{AWKWARD, case, folder, lines, with};
use crate::support::{Folder, Output, left_out_unless_promised};

/// Uses the page as a reader would, then replaces it with what it found.
const PROBE: &str = r#"<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const firstColumn = () => all("tbody")[0].innerText.split("\n").map((row) => row.split("\t")[0]);
const background = () => getComputedStyle(document.body).backgroundColor;
const found = { ran: "ran" in window, text: document.body.innerText, sorted: [] };
found.figures = all("figure").filter((figure) => figure.offsetHeight > 60).map((figure) => figure.querySelector("b").textContent);
found.loaded = all("[src], [href]").length + performance.getEntriesByType("resource").length;
found.overflows = document.documentElement.scrollWidth > innerWidth;
for (const _ of "12") {
  all(".titles th").find((title) => ["time", "old"].includes(title.textContent)).click();
  found.sorted.push(firstColumn().filter(Boolean));
}
const before = background();
document.getElementById("theme").click();
found.themed = background() !== before;
document.body.textContent = "FOUND" + JSON.stringify(found).replace(/[<>&\u00a0]/g, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0")) + "FOUND";
</script>"#;

const OFFLINE: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --window-size=1280,900 --dump-dom";

fn browser() -> Option<&'static str> {
    let runs = |name: &&str| {
        Command::new(name).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    let found = ["chromium", "chromium-browser", "google-chrome"].into_iter().find(runs);
    if found.is_none() {
        left_out_unless_promised("chromium", "chromium is not on PATH");
    }
    found
}

fn open(browser: &str, folder: &Folder, page: &str) -> Value {
    folder.write("page.html", page.replace("</body>", PROBE));
    let path = folder.path().display();
    let mut command = Command::new(browser);
    command.args(OFFLINE.split_whitespace()).arg(format!("--user-data-dir={path}/profile"));
    // Chromium will not start its sandbox as root.
    if folder.path().metadata().unwrap().uid() == 0 {
        command.arg("--no-sandbox");
    }
    let document = Output::of(command.arg(format!("file://{path}/page.html"))).exits(0).stdout;
    let found = document.split("FOUND").nth(1).unwrap();
    let found: Value = serde_json::from_str(found).unwrap_or_else(|_| panic!("{document}"));
    let checks = ["ran", "loaded", "overflows", "themed"].map(|check| found[check].clone());
    assert_eq!(json!(checks), json!([false, 0, false, true]));
    assert!(found["text"].as_str().unwrap().contains("<script>window.ran=1</script>"));
    found
}

fn cases(scale: f64) -> Vec<Value> {
    let times = [(64, 900.0), (128, 2000.0), (256, 30.0)];
    let both = times.into_iter().flat_map(|(size, median)| {
        [("vendor", median), (AWKWARD, median * scale)]
            .map(|(name, median)| case(json!({"size": size, "impl": name}), median))
    });
    let failed = with(
        case(json!({"size": 512, "impl": "vendor"}), 1.0),
        json!({"status": "wrong", "message": AWKWARD}),
    );
    both.chain([failed]).map(|case| with(case, json!({"spec": AWKWARD}))).collect()
}

#[test]
fn the_page_of_a_run_draws_its_charts_and_sorts_its_table() {
    let Some(browser) = browser() else { return };
    let folder = folder(cases(0.5));
    let found =
        open(browser, &folder, &folder.opseq("report results.jsonl --format html").exits(0).stdout);
    let figures =
        ["Speed-up over vendor", "Samples", "Rate against size", "Roofline of cuda:0", "Timeline"];
    assert_eq!(found["figures"], json!(figures));
    // By value across units, with the failure last either way.
    assert_eq!(found["sorted"], json!([["256", "64", "128", "512"], ["128", "64", "256", "512"]]));
}

#[test]
fn the_page_of_a_comparison_draws_what_moved() {
    let Some(browser) = browser() else { return };
    let folder = folder(cases(0.5));
    folder.write("new.jsonl", lines(cases(2.0)).concat());
    let page = folder.opseq("compare results.jsonl new.jsonl --format html").exits(3).stdout;
    assert_eq!(open(browser, &folder, &page)["figures"], json!(["Change in time", "Samples"]));
}
