//! One mapping of a sequence file, read key by key, with each mistake at its place.

use crate::spec::{Fault, NodeId, Tree, suggest};

pub struct Section<'a> {
    pub tree: &'a Tree,
    pub node: NodeId,
}

impl Section<'_> {
    pub fn check_keys(&self, known: &[&str]) -> Result<(), Fault> {
        match self.tree.entries(self.node).iter().find(|(key, _)| !known.contains(&&**key)) {
            Some((key, value)) => Err(Fault::unknown(value.key(), "key", key, known)),
            None => Ok(()),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.tree.find(self.node, key).is_some()
    }

    /// `remedy` sees the text that `read` refused.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl Fn(&str) -> Result<T, String>,
        remedy: impl Fn(&str) -> String,
    ) -> Result<Option<T>, Fault> {
        let Some(node) = self.tree.find(self.node, key) else { return Ok(None) };
        let text = self.tree.verbatim(node);
        let text =
            text.map_err(|_| Fault::new(node, format!("{key} takes one value"), remedy("")))?;
        let text = text.unwrap_or_default();
        let fault = |why| Fault::new(node, format!("{key} `{text}`: {why}"), remedy(&text));
        read(&text).map(Some).map_err(fault)
    }

    pub fn required<T>(
        &self,
        key: &str,
        read: impl Fn(&str) -> Result<T, String>,
        remedy: impl Fn(&str) -> String,
    ) -> Result<T, Fault> {
        self.optional(key, read, remedy)?.ok_or_else(|| Fault::missing(self.node, key))
    }

    pub fn required_node(&self, key: &str) -> Result<NodeId, Fault> {
        self.tree.find(self.node, key).ok_or_else(|| Fault::missing(self.node, key))
    }
}

pub fn write(example: &'static str) -> impl Fn(&str) -> String {
    move |_| format!("write {example}")
}

pub fn one_of(choices: &[impl AsRef<str>]) -> impl Fn(&str) -> String {
    move |text| suggest(text, choices)
}

/// LLVM's reader takes YAML 1.1's spellings too.
pub fn boolean(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" => Ok(true),
        "false" | "no" | "n" | "off" => Ok(false),
        _ => Err("expected a boolean".into()),
    }
}
