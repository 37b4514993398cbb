//! A parsed file, whose nodes can be traced back to their lines.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::expression::Text;
use super::{Diagnostic, Fault, typos, yaml};

/// YAML text with the file that errors name and that its paths are relative to.
#[derive(Clone, Debug)]
pub struct SpecText {
    pub path: PathBuf,
    pub text: String,
}

/// Nodes are numbered in the order in which they are parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    /// Stands for what is not in the file, and reads as null.
    pub const NONE: Self = Self(0);

    /// The key of which this node is the value.
    pub fn key(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub enum Node {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Text),
    List(Vec<NodeId>),
    Map(Vec<(Box<str>, NodeId)>),
}

pub struct Tree {
    pub source: SpecText,
    /// The documents that are not empty.
    pub documents: Vec<NodeId>,
    nodes: yaml::Nodes,
    /// The tensors' names that look like numbers, as those of exported models do.
    numeric_names: HashSet<Box<str>>,
}

impl Tree {
    pub fn parse(source: SpecText) -> Result<Self, Diagnostic> {
        Self::read(source, false)
    }

    /// For another tool's file, in which a key may come twice. The later one counts.
    pub fn parse_with_repeated_keys(source: SpecText) -> Result<Self, Diagnostic> {
        Self::read(source, true)
    }

    fn read(source: SpecText, repeats_keys: bool) -> Result<Self, Diagnostic> {
        let (nodes, mut documents) = yaml::parse(&source, repeats_keys)?;
        documents.retain(|root| !matches!(nodes[root.index()].0, Node::Null));
        let tree = Self { source, documents, nodes, numeric_names: HashSet::new() };
        Ok(Self { numeric_names: tree.find_numeric_names(), ..tree })
    }

    fn find_numeric_names(&self) -> HashSet<Box<str>> {
        let mut names: Vec<&str> = Vec::new();
        for map in (0..self.nodes.len() as u32).map(NodeId) {
            let declared = self.entries(self.find(map, "tensors").unwrap_or(NodeId::NONE));
            names.extend(declared.iter().map(|(name, _)| &**name));
            for out in self.find(map, "out").into_iter().flat_map(|out| self.items(out)) {
                if let Node::Text(name) = self.node(out) {
                    names.push(name.as_str());
                }
            }
        }
        names.retain(|name| super::literal::parse(name).is_some());
        names.into_iter().map(Box::from).collect()
    }

    pub(super) fn names_a_tensor(&self, number: &str) -> bool {
        self.numeric_names.contains(number)
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()].0
    }

    /// A mapping's entries; nothing for any other node.
    pub fn entries(&self, id: NodeId) -> &[(Box<str>, NodeId)] {
        match self.node(id) {
            Node::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn find(&self, map: NodeId, key: &str) -> Option<NodeId> {
        self.entries(map).iter().find(|(name, _)| **name == *key).map(|(_, value)| *value)
    }

    /// Where to point for a mapping's key: at its value, or at the mapping if it is not written.
    pub fn place_of(&self, map: NodeId, key: &str) -> NodeId {
        self.find(map, key).unwrap_or(map)
    }

    /// A list's items. A lone value counts as a list of one.
    pub fn items(&self, id: NodeId) -> Vec<NodeId> {
        match self.node(id) {
            Node::Null => Vec::new(),
            Node::List(items) => items.clone(),
            _ => vec![id],
        }
    }

    /// Text that is never a template.
    pub fn verbatim(&self, id: NodeId) -> Result<Option<String>, Fault> {
        Ok(Some(match self.node(id) {
            Node::Null => return Ok(None),
            Node::Bool(value) => value.to_string(),
            Node::Int(value) => value.to_string(),
            Node::Float(value) => value.to_string(),
            Node::Text(text) => text.as_str().into(),
            _ => return Err(Fault::new(id, "expected text", "put it in quotes")),
        }))
    }

    /// A node's contents, without its layout or comments, and with only the last part of an absolute path.
    pub fn canonical_text(&self, id: NodeId) -> String {
        let joined = |parts: Vec<String>| format!("[{}]", parts.join(", "));
        match self.node(id) {
            Node::List(items) => {
                joined(items.iter().map(|&item| self.canonical_text(item)).collect())
            }
            Node::Map(entries) => {
                let entry =
                    |(key, value): &(_, _)| format!("{key}: {}", self.canonical_text(*value));
                joined(entries.iter().map(entry).collect())
            }
            _ => match self.verbatim(id).ok().flatten().unwrap_or_default() {
                path if path.starts_with('/') && !path.contains(['\n', '*']) => {
                    path.rsplit('/').next().unwrap_or_default().into()
                }
                text => text,
            },
        }
    }

    /// A path that the spec names, which is relative to the spec.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let folder = self.source.path.parent().unwrap_or(Path::new(""));
        let written = folder.join(path);
        if written.exists() { written } else { folder.join(path.replace('\\', "/")) }
    }

    /// The line on which a node's first character stands.
    pub fn first_line(&self, id: NodeId) -> usize {
        self.nodes[id.index()].1.line
    }

    pub fn diagnose(&self, fault: Fault) -> Diagnostic {
        if fault.node == NodeId::NONE {
            let file = format!("in {}", self.source.path.display());
            return Diagnostic::new(fault.cause, fault.remedy).note(file);
        }
        typos::diagnose(&self.source, self.nodes[fault.node.index()].1.bytes.clone(), fault)
    }
}
