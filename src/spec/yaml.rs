//! Makes a file's nodes from its YAML, with aliases and merges expanded.

use std::collections::{HashMap, HashSet};

use super::expression::Text;
use super::libyaml::{Event, Kind, Parser, Span};
use super::tree::{Node, NodeId};
use super::{Diagnostic, Fault, SpecText, literal, typos};

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 1_000_000;
/// What aliases may add to a file's size, counting a byte for each node and each character.
const MAX_GROWTH: usize = 16 << 20;

/// Each with its place, in the order of their `NodeId`s.
pub type Nodes = Vec<(Node, Span)>;

/// Every node of a file, and each document's root.
pub fn parse(source: &SpecText, repeats_keys: bool) -> Result<(Nodes, Vec<NodeId>), Diagnostic> {
    let mut builder = Builder {
        source,
        parser: Parser::new(&source.text),
        nodes: vec![(Node::Null, Span::default())],
        anchors: HashMap::new(),
        document_start: 0,
        room: source.text.len() + MAX_GROWTH,
        repeats_keys,
    };
    let mut documents = Vec::new();
    while let Some(root) = builder.read(NodeId::NONE, 0)? {
        documents.push(root);
        builder.anchors.clear();
        builder.document_start = builder.nodes.len();
    }
    Ok((builder.nodes, documents))
}

struct Builder<'a> {
    source: &'a SpecText,
    parser: Parser<'a>,
    nodes: Nodes,
    anchors: HashMap<String, NodeId>,
    document_start: usize,
    room: usize,
    repeats_keys: bool,
}

impl Builder<'_> {
    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()].0
    }

    fn span(&mut self, id: NodeId) -> &mut Span {
        &mut self.nodes[id.index()].1
    }

    fn error(&self, span: &Span, cause: &str, remedy: &str) -> Diagnostic {
        typos::diagnose(self.source, span.bytes.clone(), Fault::new(NodeId::NONE, cause, remedy))
    }

    fn error_at(&self, id: NodeId, cause: &str, remedy: &str) -> Diagnostic {
        self.error(&self.nodes[id.index()].1, cause, remedy)
    }

    /// Adds a node that `depth` lists and mappings enclose. Its own items come later.
    fn push(&mut self, node: Node, span: Span, depth: usize) -> Result<NodeId, Diagnostic> {
        if depth >= MAX_DEPTH && matches!(node, Node::List(_) | Node::Map(_)) {
            let cause = "the spec nests deeper than the limit of 64 levels";
            return Err(self.error(&span, cause, "flatten it"));
        }
        let size = if let Node::Text(text) = &node { 1 + text.as_str().len() } else { 1 };
        if size > self.room || self.nodes.len() - self.document_start >= MAX_NODES {
            let cause =
                "the spec is past the limit of 1,000,000 nodes or 16 MiB, with aliases expanded";
            let remedy = "use a range, `repeat` or a tensor's `file`, or split it";
            return Err(self.error(&span, cause, remedy));
        }
        self.room -= size;
        self.nodes.push((node, span));
        Ok(NodeId(self.nodes.len() as u32 - 1))
    }

    /// The next node within `parent`, or nothing where that ends.
    fn read(&mut self, parent: NodeId, depth: usize) -> Result<Option<NodeId>, Diagnostic> {
        let Event { kind, span, anchor, tag } =
            self.parser.next().map_err(|error| typos::syntax_error(self.source, error))?;
        let node = match (kind, tag.as_deref()) {
            (_, Some(tag)) if tag.starts_with('!') => {
                let cause = "`!` starts a YAML tag, and a spec has none";
                return Err(self.error(&span, cause, "write `not x` to negate, or quote the text"));
            }
            (Kind::End, _) => {
                // Only a bracket ends something visibly. A mapping without one is shown by a key.
                let is_block_map =
                    span.bytes.is_empty() && matches!(self.node(parent), Node::Map(_));
                let last = if is_block_map { self.span(NodeId(parent.0 + 1)) } else { &span };
                self.span(parent).bytes.end = last.bytes.end;
                return Ok(None);
            }
            (Kind::Alias(name), _) => {
                let Some(&original) = self.anchors.get(&name) else {
                    let remedy = "define the anchor with `&name` before its use";
                    return Err(self.error(&span, &format!("unknown anchor `{name}`"), remedy));
                };
                return self.copy(original, depth).map(Some);
            }
            (Kind::List, _) => Node::List(Vec::new()),
            (Kind::Map, _) => Node::Map(Vec::new()),
            (Kind::Plain(text) | Kind::Quoted(text), Some(tag)) => {
                let cause = "this value is not of its tag's type";
                let mistyped = || self.error(&span, cause, "correct it, or remove the tag");
                tagged(&text, tag).ok_or_else(mistyped)?
            }
            (Kind::Plain(text), None) => literal::plain(&text),
            (Kind::Quoted(text), None) => Node::Text(Text::new(&text)),
        };
        let id = self.push(node, span, depth)?;
        match self.node(id) {
            Node::List(_) => self.nodes[id.index()].0 = self.read_list(id, depth + 1)?,
            Node::Map(_) => self.nodes[id.index()].0 = self.read_map(id, depth + 1)?,
            _ => {}
        }
        // The later of two anchors of one name counts, even if it lies within the earlier.
        if let Some(name) = anchor {
            let latest = self.anchors.entry(name).or_default();
            latest.0 = latest.0.max(id.0);
        }
        Ok(Some(id))
    }

    fn read_list(&mut self, list: NodeId, depth: usize) -> Result<Node, Diagnostic> {
        let mut items = Vec::new();
        while let Some(item) = self.read(list, depth)? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn read_map(&mut self, map: NodeId, depth: usize) -> Result<Node, Diagnostic> {
        let mut entries = Vec::new();
        let mut taken = HashSet::new();
        while let Some(key) = self.read(map, depth)? {
            let name: Box<str> = match self.node(key) {
                Node::Text(text) => text.as_str().into(),
                Node::Int(number) => number.to_string().into(),
                Node::Bool(value) => value.to_string().into(),
                _ => {
                    let remedy = "write a name, or quote it";
                    return Err(self.error_at(key, "a key must be a name", remedy));
                }
            };
            let is_repeated = !taken.insert(name.clone());
            if is_repeated && self.repeats_keys {
                entries.retain(|(earlier, _)| *earlier != name);
            } else if is_repeated {
                let cause = format!("the key `{name}` appears twice");
                return Err(self.error_at(key, &cause, "remove or rename one of them"));
            }
            entries.extend(self.read(map, depth)?.map(|value| (name, value)));
        }
        self.merged(entries, taken)
    }

    /// Puts what `<<` names in its place, except the keys that are there already.
    fn merged(
        &self,
        written: Vec<(Box<str>, NodeId)>,
        mut taken: HashSet<Box<str>>,
    ) -> Result<Node, Diagnostic> {
        let mut entries = Vec::with_capacity(written.len());
        for (key, value) in written {
            let sources = match self.node(value) {
                _ if &*key != "<<" => {
                    entries.push((key, value));
                    continue;
                }
                Node::List(items) => &items[..],
                _ => &[value],
            };
            for &source in sources {
                let Node::Map(more) = self.node(source) else {
                    let remedy = "name the anchor of a mapping, as in `<<: *defaults`";
                    return Err(self.error_at(value.key(), "`<<` merges only mappings", remedy));
                };
                entries.extend(more.iter().filter(|(key, _)| taken.insert(key.clone())).cloned());
            }
        }
        Ok(Node::Map(entries))
    }

    /// What an alias stands for, in nodes of its own that point at the original's text.
    fn copy(&mut self, original: NodeId, depth: usize) -> Result<NodeId, Diagnostic> {
        let (mut node, span) = self.nodes[original.index()].clone();
        let id = self.push(node.clone(), span, depth)?;
        match &mut node {
            Node::List(items) => {
                for item in items {
                    *item = self.copy(*item, depth + 1)?;
                }
            }
            Node::Map(entries) => {
                for (_, value) in entries {
                    self.copy(value.key(), depth + 1)?;
                    *value = self.copy(*value, depth + 1)?;
                }
            }
            _ => {}
        }
        self.nodes[id.index()].0 = node;
        Ok(id)
    }
}

/// A value after `!!str`, `!!float` or their like.
fn tagged(text: &str, tag: &str) -> Option<Node> {
    match (tag.trim_start_matches("tag:yaml.org,2002:"), literal::plain(text)) {
        ("float", Node::Int(number)) => Some(Node::Float(number as f64)),
        ("float", node @ Node::Float(_))
        | ("int", node @ Node::Int(_))
        | ("bool", node @ Node::Bool(_))
        | ("null", node @ Node::Null) => Some(node),
        ("float" | "int" | "bool" | "null", _) => None,
        _ => Some(Node::Text(Text::new(text))),
    }
}

#[cfg(test)]
mod tests {
    use crate::spec::{SpecText, Tree};

    fn tree(text: &str) -> Tree {
        Tree::parse(SpecText { path: "spec.yaml".into(), text: text.into() }).unwrap()
    }

    #[test]
    fn yaml_is_read_as_people_write_it() {
        for (text, contents) in [
            ("a: [+, -]# signs", "[a: [+, -]]"),
            ("a:\n  b: [1,\n2\n]", "[a: [b: [1, 2]]]"),
            ("a:\t!!str 0x10", "[a: 0x10]"),
            ("[&m {x: 1, y: 2}, {<<: *m, x: 3}]", "[[x: 1, y: 2], [y: 2, x: 3]]"),
            ("[&a 1, &a 2, &b 3, *a, *b]", "[1, 2, 3, 2, 3]"),
        ] {
            let tree = tree(text);
            assert_eq!(tree.canonical_text(tree.documents[0]), contents);
        }
    }

    #[test]
    fn a_block_of_text_starts_below_its_key() {
        let tree = tree("a: x\nb: |\n\n  y\n");
        let line = |key| tree.first_line(tree.place_of(tree.documents[0], key));
        assert_eq!([line("a"), line("b")], [1, 3]);
    }
}
