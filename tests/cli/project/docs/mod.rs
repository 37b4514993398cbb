//! The README and the manual say what is so: their specs and commands run, and their links lead somewhere.
//!
//! tests/README.md says what each kind of block gets.

mod commands;
mod page;

use std::path::Path;

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::support::{Folder, assert_contains, project_file, project_text};
use page::{Block, Page};

/// Blocks that are only shown.
const SHOWN: [&str; 9] = ["text", "c", "cpp", "cuda", "rust", "toml", "json", "csv", "python"];
const FOLDERS: [&str; 8] =
    [".ci/", "benches/", "docs/", "examples/", "schemas/", "specs/", "src/", "tests/"];

#[derive(Default)]
struct Findings {
    faults: Vec<String>,
    /// The specs and commands that did their work here.
    ran: usize,
}

fn check(pages: &[Page]) -> Findings {
    let schema = jsonschema::validator_for(&Folder::new().opseq("schema").json()).unwrap();
    let mut findings = Findings::default();
    for page in pages {
        let folder = commands::checkout();
        for block in &page.blocks {
            match check_block(&folder, &schema, block) {
                Ok(ran) => findings.ran += ran,
                Err(fault) => {
                    findings.faults.push(format!("{}:{}: {fault}", page.name(), block.line))
                }
            }
        }
        let spans = page.spans();
        let mentions = spans.iter().filter(|span| span.starts_with("opseq "));
        let scripts =
            page.blocks.iter().filter(|block| block.language == "sh").map(|block| &block.text);
        let words = spans.iter().chain(scripts).flat_map(|text| text.split_whitespace());
        let checks = (mentions.map(|span| commands::check_mention(&folder, span)))
            .chain(words.map(|word| check_name(&folder, word)))
            .chain(page.links().into_iter().map(|link| check_link(page, &link)));
        findings.faults.extend(
            checks.filter_map(Result::err).map(|fault| format!("{}: {fault}", page.name())),
        );
    }
    findings
}

/// How many specs and commands of the block ran.
fn check_block(folder: &Folder, schema: &Validator, block: &Block) -> Result<usize, String> {
    if let Some(name) = &block.file {
        folder.write(name, &block.text);
    }
    match block.language.as_str() {
        "sh" if block.fails => (commands::in_script(&block.text)?.iter())
            .map(|words| commands::fail(folder, words).map(|()| 1))
            .sum(),
        "sh" => (commands::in_script(&block.text)?.iter())
            .map(|words| commands::run(folder, words).map(usize::from))
            .sum(),
        "yaml" => check_yaml(folder, schema, block).map(usize::from),
        _ if block.text.lines().any(|line| line.starts_with("opseq run ")) => {
            Err("commands belong in a block marked `sh`".into())
        }
        language if SHOWN.contains(&language) => Ok(0),
        _ => Err(format!("mark the block as `sh`, `yaml` or one of {SHOWN:?}")),
    }
}

/// A whole spec runs, a part of one fits the schema, and another tool's file is imported.
fn check_yaml(folder: &Folder, schema: &Validator, block: &Block) -> Result<bool, String> {
    let mut value: Value = serde_yaml::from_str(&block.text).map_err(|error| error.to_string())?;
    if value.is_array() {
        value = json!({"steps": value});
    }
    let spec = value.as_object_mut().ok_or("this is no spec and no part of one")?;
    let is_foreign = spec.contains_key("Layers");
    let is_whole = spec.contains_key("tensors") && spec.contains_key("steps");
    spec.entry("steps").or_insert(json!([{"flush": {}}]));
    if !is_foreign {
        schema.validate(&value).map_err(|error| format!("{}: {error}", error.instance_path()))?;
    }
    if !is_whole && !is_foreign {
        return Ok(false);
    }
    // The kernels that pages name are those of the examples.
    let path = block.file.clone().unwrap_or("examples/block.yaml".into());
    folder.write(&path, &block.text);
    let validated = folder.opseq(&format!("validate {path}"));
    if validated.code != Some(0) {
        return Err(validated.stderr);
    }
    let words = ["run", &path, "--device=cpu", "--check-only"].map(String::from);
    match block.fails {
        true => commands::fail(folder, &words).map(|()| true),
        false => commands::run(folder, &words),
    }
}

/// A word that looks like a file of the checkout, or like a suite, is one.
fn check_name(folder: &Folder, word: &str) -> Result<(), String> {
    let word = word.trim_end_matches([':', ',']);
    let is_pattern = word.contains(['*', '<', '{', '…']) || word.contains("NAME");
    let is_there = match word.strip_prefix('@') {
        _ if is_pattern => true,
        Some(name) => name.is_empty() || folder.opseq(&format!("suites {name}")).code == Some(0),
        None if FOLDERS.iter().any(|start| word.starts_with(start)) => {
            Path::new(&project_file(word)).exists()
        }
        None => true,
    };
    if is_there { Ok(()) } else { Err(format!("there is no {word}")) }
}

fn check_link(page: &Page, link: &str) -> Result<(), String> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    if link.contains("://")
        || path.exists() && (anchor.is_empty() || Page::read(path).has_anchor(anchor))
    {
        Ok(())
    } else {
        Err(format!("the link to {link} leads nowhere"))
    }
}

#[test]
fn every_page_holds() {
    let Findings { faults, ran } = check(&page::all());
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(ran >= 40, "only {ran} specs and commands ran");
}

#[test]
fn every_suite_is_described_and_the_librarys_page_quotes_its_example() {
    let listed = Folder::new().opseq("suites").exits(0).stdout;
    assert_contains(&listed, "\n@");
    let described = project_text("docs/suites.md");
    for suite in listed.lines().filter(|line| line.starts_with('@')) {
        assert_contains(&described, &format!("`{}`", suite.split(' ').next().unwrap()));
    }
    let page = Page::read(project_file("docs/library.md").into());
    let quoted = page.blocks.iter().find(|block| block.language == "rust").unwrap();
    assert_contains(&project_text("examples/library.rs"), &quoted.text);
}

#[test]
fn each_kind_of_rot_is_found() {
    let rotten = [
        "```\nunmarked\n```",
        "```text\nopseq run hidden.yaml\n```",
        "```sh\nopseq run mine.yaml --quick\n```",
        "```sh\nperf record opseq run mine.yaml --once --check-only\n```",
        "```sh\nopseq run @resnet50 --set batches=1\n```",
        "```sh\nopseq run examples/gone.yaml\n```",
        "```sh fails\nopseq run examples/mlp.yaml --device cpu --case 0 --check-only\n```",
        "```yaml\nmeasure: {sample: 3}\n```",
        "```yaml\ntensors: {a: [2, 3]}\nsteps: [{gemm: {a: a, b: a}, out: c}]\n```",
        "`opseq launch`",
        "`opseq report FILE --step`",
        "`@resnet51`",
        "[a page](gone.md)",
        "[a heading](spec.md#gone)",
    ];
    let page =
        |(number, text)| Page::parse(text, project_file(&format!("docs/{number}.md")).into());
    let faults = check(&rotten.into_iter().enumerate().map(page).collect::<Vec<_>>()).faults;
    for (number, text) in rotten.iter().enumerate() {
        assert!(faults.iter().any(|fault| fault.starts_with(&format!("{number}.md"))), "{text}");
    }
}
