//! Protocol Buffers' text format, as a tree whose keys are taken one by one.

use std::iter::Peekable;
use std::str::FromStr;

use crate::spec::head;

const DEEPEST: usize = 32;

#[derive(Clone, Default)]
pub struct Block {
    pub line: usize,
    entries: Vec<(String, Entry)>,
}

#[derive(Clone)]
enum Entry {
    Value(String),
    Block(Block),
}

/// A mistake's line and cause.
type Mistake = (usize, String);

/// Words, quoted texts and brackets, each with its line. Other punctuation says nothing.
fn tokens(text: &str) -> Result<Vec<(usize, &str)>, Mistake> {
    let is_filler = |c: char| c.is_whitespace() || ":,;".contains(c);
    let is_mark = |c: char| "{}[]#\"'".contains(c);
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.trim_start_matches(is_filler);
        while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
            let length = match first {
                '"' | '\'' => {
                    rest[1..].find(first).ok_or((number, "a quote is not closed".into()))? + 2
                }
                _ if is_mark(first) => 1,
                _ => rest.find(|c| is_filler(c) || is_mark(c)).unwrap_or(rest.len()),
            };
            tokens.push((number, &rest[..length]));
            rest = rest[length..].trim_start_matches(is_filler);
        }
    }
    Ok(tokens)
}

impl Block {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        Self::read(&mut tokens(text)?.into_iter().peekable(), 1, 0)
    }

    fn read<'a>(
        tokens: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
        line: usize,
        depth: usize,
    ) -> Result<Self, Mistake> {
        let mut block = Self { line, entries: Vec::new() };
        let is_value = |(_, token): &(usize, &str)| !matches!(*token, "{" | "}" | "[" | "]");
        let value = |token: &str| Entry::Value(token.trim_matches(['"', '\'']).into());
        loop {
            let (line, key) = match tokens.next() {
                Some((_, "}")) if depth > 0 => return Ok(block),
                None if depth == 0 => return Ok(block),
                None => {
                    return Err((line, "this block is not closed: the file may be cut off".into()));
                }
                Some(token) => token,
            };
            let mistake = |what| (line, format!("`{}` {what}", head(key, 60)));
            if !key.starts_with(|c: char| c.is_ascii_alphabetic()) {
                return Err(mistake("is no key"));
            }
            match tokens.next() {
                Some((_, "{")) if depth == DEEPEST => return Err(mistake("nests too deep")),
                Some((_, "{")) => block
                    .entries
                    .push((key.into(), Entry::Block(Self::read(tokens, line, depth + 1)?))),
                Some((_, "[")) => {
                    while let Some((_, token)) = tokens.next_if(is_value) {
                        block.entries.push((key.into(), value(token)));
                    }
                    tokens
                        .next_if(|(_, token)| *token == "]")
                        .ok_or_else(|| mistake("has no `]`"))?;
                }
                Some(token) if is_value(&token) => block.entries.push((key.into(), value(token.1))),
                _ => return Err(mistake("has no value")),
            }
        }
    }

    fn take(&mut self, key: &str) -> Vec<Entry> {
        self.entries.extract_if(.., |(own, _)| own == key).map(|(_, entry)| entry).collect()
    }

    pub fn all<T: FromStr>(&mut self, key: &str) -> Result<Vec<T>, String> {
        let read = |entry| match entry {
            // A float may end in `f`, as in C.
            Entry::Value(text) => {
                (text.parse().or_else(|_| text.trim_end_matches(['f', 'F']).parse()))
                    .map_err(|_| format!("`{key}` cannot be `{}`", head(&text, 60)))
            }
            Entry::Block(_) => Err(format!("`{key}` takes a value, not a block")),
        };
        self.take(key).into_iter().map(read).collect()
    }

    pub fn one<T: FromStr>(&mut self, key: &str) -> Result<Option<T>, String> {
        Ok(self.all(key)?.pop())
    }

    pub fn required<T: FromStr>(&mut self, key: &str) -> Result<T, String> {
        self.one(key)?.ok_or_else(|| format!("it has no `{key}`"))
    }

    /// An enum's value, written by its name or by its number, which is its place in `names`.
    pub fn choice(
        &mut self,
        key: &str,
        names: &[&'static str],
    ) -> Result<Option<&'static str>, String> {
        let Some(text) = self.one::<String>(key)? else { return Ok(None) };
        let numbered = text.parse().ok().and_then(|number: usize| names.get(number));
        match numbered.or(names.iter().find(|name| **name == text)) {
            Some(name) => Ok(Some(name)),
            None => {
                Err(format!("`{key}` is one of {}, not `{}`", names.join(", "), head(&text, 60)))
            }
        }
    }

    pub fn switch(&mut self, key: &str, default: bool) -> Result<bool, String> {
        let given = self.one::<String>(key)?.map(|text| crate::import::fields::switch(&text));
        given.unwrap_or(Ok(default)).map_err(|why| format!("`{key}`: {why}"))
    }

    pub fn blocks(&mut self, key: &str) -> Vec<Self> {
        let block = |entry| if let Entry::Block(block) = entry { Some(block) } else { None };
        self.take(key).into_iter().filter_map(block).collect()
    }

    /// An empty one where the key is absent.
    pub fn block(&mut self, key: &str) -> Self {
        self.blocks(key).pop().unwrap_or_default()
    }

    /// Refuses a key that was not taken, unless it matters only to training or to Caffe's engines.
    pub fn finish(&self) -> Result<(), String> {
        const HARMLESS: &str = "param blobs_lr weight_decay phase engine weight_filler bias_filler filler \
                                scale_filler moving_average_fraction dropout_ratio propagate_down \
                                stable_prod_grad save_output_param force_nd_im2col";
        let is_harmless = |key: &str| HARMLESS.split(' ').any(|harmless| harmless == key);
        match self.entries.iter().find(|(key, _)| !is_harmless(key)) {
            Some((key, _)) => Err(format!("`{}` is not supported", head(key, 60))),
            None => Ok(()),
        }
    }
}
