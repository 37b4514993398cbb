//! A page of Markdown, as its fenced blocks and the prose between them.

use std::path::PathBuf;

use crate::support::project_file;

pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    pub prose: String,
}

pub struct Block {
    pub line: usize,
    pub language: String,
    /// The name in a fence such as `text file=calls.log`.
    pub file: Option<String>,
    /// Its fence ends in `fails`: it shows a wrong kernel being caught.
    pub fails: bool,
    pub text: String,
}

pub fn all() -> Vec<Page> {
    let docs = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|e| e == "md")).collect();
    paths.sort();
    let readmes = ["README.md", "tests/README.md", "tests/hip/README.md"];
    paths.extend(readmes.map(|name| project_file(name).into()));
    paths.into_iter().map(Page::read).collect()
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        Self::parse(&std::fs::read_to_string(&path).unwrap(), path)
    }

    pub fn parse(text: &str, path: PathBuf) -> Self {
        let mut page = Self { path, blocks: Vec::new(), prose: String::new() };
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some((indent, fence)) =
                line.split_once("```").filter(|(before, _)| before.trim().is_empty())
            else {
                page.prose += &format!("{line}\n");
                continue;
            };
            let inside =
                lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
            page.blocks.push(Block {
                line: number,
                language: fence.split(' ').next().unwrap().into(),
                file: fence.split(' ').find_map(|word| word.strip_prefix("file=")).map(Into::into),
                fails: fence.ends_with(" fails"),
                text: inside
                    .map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line)))
                    .collect(),
            });
        }
        page
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap().to_string_lossy().into()
    }

    /// What the prose has between backticks.
    pub fn spans(&self) -> Vec<String> {
        let paragraphs = self.prose.split("\n\n");
        let spans = paragraphs.flat_map(|paragraph| paragraph.split('`').skip(1).step_by(2));
        spans.map(|span| span.replace('\n', " ").replace("\\|", "|")).collect()
    }

    pub fn links(&self) -> Vec<String> {
        let outside_spans: String = self.prose.split('`').step_by(2).collect();
        let targets = outside_spans.split("](").skip(1).filter_map(|rest| rest.split_once(')'));
        targets.map(|(target, _)| target.into()).collect()
    }

    /// Whether a heading has this anchor, as GitHub makes them.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        let mut headings = self.prose.lines().filter(|line| line.starts_with('#'));
        headings.any(|heading| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
        })
    }
}
