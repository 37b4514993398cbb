//! A mistake at a node of a spec. It is cheap to make: only one that is shown quotes its line.

use std::fmt::Display;

use indexmap::IndexSet;
use serde::de::{self, Expected, Unexpected};

use super::NodeId;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}; {remedy}")]
pub struct Fault {
    pub node: NodeId,
    pub cause: String,
    pub remedy: String,
}

impl Fault {
    pub fn new(node: NodeId, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { node, cause: cause.into(), remedy: remedy.into() }
    }

    /// From a message of the form `cause; remedy`.
    pub fn from_message(node: NodeId, message: &str) -> Self {
        let (cause, remedy) = message.split_once("; ").unwrap_or((message, "correct this value"));
        Self::new(node, cause, remedy)
    }

    pub fn unknown(node: NodeId, kind: &str, name: &str, known: &[impl AsRef<str>]) -> Self {
        Self::new(node, format!("unknown {kind} `{name}`"), suggest(name, known))
    }

    pub fn missing(node: NodeId, key: &str) -> Self {
        Self::new(node, format!("the key `{key}` is missing"), format!("add `{key}:` here"))
    }

    /// Gives the fault a place, unless it has one.
    pub fn or_at(mut self, node: NodeId) -> Self {
        if self.node == NodeId::NONE {
            self.node = node;
        }
        self
    }

    /// Says what the fault is part of: an op, say.
    pub fn within(mut self, subject: impl Display) -> Self {
        self.cause = format!("{subject}: {}", self.cause);
        self
    }
}

/// The known names that are nearest, or else the first of them all.
pub fn suggest(name: &str, known: &[impl AsRef<str>]) -> String {
    const LISTED: usize = 24;
    const MOST_GUESSES: usize = 3;
    let known = || known.iter().map(AsRef::as_ref);
    let typed: String = name.to_lowercase().chars().take(64).collect();
    let distance = |other: &str| strsim::osa_distance(&typed, &other.to_lowercase());
    let Some(least) = known().map(distance).min() else { return "none is defined here".into() };
    let nearest: IndexSet<_> = known().filter(|other| distance(other) == least).collect();
    if least <= most_edits(&typed) && nearest.len() <= MOST_GUESSES {
        return format!("did you mean `{}`?", Vec::from_iter(nearest).join("` or `"));
    }
    let more = if known().count() > LISTED { ", …" } else { "" };
    format!("choose one of {}{more}", known().take(LISTED).collect::<Vec<_>>().join(", "))
}

pub fn is_near_miss(typed: &str, meant: &str) -> bool {
    typed.len().max(meant.len()) <= 64
        && strsim::osa_distance(&typed.to_lowercase(), &meant.to_lowercase()) <= most_edits(typed)
}

fn most_edits(typed: &str) -> usize {
    (typed.chars().count() + 1) / 3
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::from_message(NodeId::NONE, &message.to_string())
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "nothing".into(),
            Unexpected::Seq => "a list".into(),
            Unexpected::Map => "a mapping".into(),
            other => other.to_string(),
        };
        let cause = format!("expected {expected}, found {found}");
        Self::new(NodeId::NONE, cause, format!("write {expected}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::unknown(NodeId::NONE, "choice", variant, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::missing(NodeId::NONE, key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_are_equally_near_are_all_suggested() {
        assert_eq!(suggest("8B", &["1b", "8b"]), "did you mean `8b`?");
        assert_eq!(suggest("7b", &["1b", "8b", "405b"]), "did you mean `1b` or `8b`?");
        assert_eq!(suggest("w", &["w1", "w2", "w3", "w4"]), "choose one of w1, w2, w3, w4");
    }
}
