//! The events of libyaml, with their places.
//!
//! PyYAML reads the same dialect. The parsers of strict YAML 1.2 refuse lines that people write,
//! such as `[+, -]` and `[1, 2]# sizes`.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use unsafe_libyaml::*;

#[derive(Clone, Default)]
pub struct Span {
    pub bytes: Range<usize>,
    /// Where the content starts, which for a block of text is below its `|`.
    pub line: usize,
}

pub enum Kind {
    Plain(String),
    /// Text in quotes or in a block.
    Quoted(String),
    Alias(String),
    List,
    Map,
    /// Of a list, a mapping or the file.
    End,
}

pub struct Event {
    pub kind: Kind,
    pub span: Span,
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub struct SyntaxError {
    pub byte: usize,
    pub problem: String,
    /// What was being read, and where that starts.
    pub context: Option<String>,
}

pub struct Parser<'a> {
    /// It points to itself, so it must not move.
    state: *mut yaml_parser_t,
    text: PhantomData<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let state = Box::into_raw(Box::<yaml_parser_t>::new_uninit()).cast();
        // SAFETY: the first call fills the state, and the text outlives it.
        unsafe {
            assert!(yaml_parser_initialize(state).ok);
            yaml_parser_set_encoding(state, YAML_UTF8_ENCODING);
            yaml_parser_set_input_string(state, text.as_ptr(), text.len() as u64);
        }
        Self { state, text: PhantomData }
    }

    /// Passes over the borders of documents, so their roots come one after another.
    pub fn next(&mut self) -> Result<Event, SyntaxError> {
        loop {
            let mut raw = MaybeUninit::uninit();
            // SAFETY: a call that succeeds fills the event, which is copied before it is freed.
            unsafe {
                if yaml_parser_parse(self.state, raw.as_mut_ptr()).fail {
                    return Err(self.error());
                }
                let event = copy(raw.assume_init_ref());
                yaml_event_delete(raw.as_mut_ptr());
                if let Some(event) = event {
                    return Ok(event);
                }
            }
        }
    }

    fn error(&self) -> SyntaxError {
        // SAFETY: the state is filled, and its messages are static.
        unsafe {
            let state = &*self.state;
            let yaml_mark_t { line, column, .. } = state.context_mark;
            let placed = |context| format!("{context} at line {} column {}", line + 1, column + 1);
            SyntaxError {
                // A character that YAML forbids has an offset and no mark.
                byte: state.problem_mark.index.max(state.problem_offset) as usize,
                problem: string(state.problem).unwrap_or_default(),
                context: string(state.context).map(placed),
            }
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made the state from a box, and nothing uses it after this.
        unsafe { yaml_parser_delete(&mut *Box::from_raw(self.state)) }
    }
}

/// # Safety
/// The parser made the event, and it has not been freed.
unsafe fn copy(raw: &yaml_event_t) -> Option<Event> {
    let bytes = raw.start_mark.index as usize..raw.end_mark.index as usize;
    let mut span = Span { bytes, line: raw.start_mark.line as usize + 1 };
    // SAFETY: the event's type says which part of its data is filled.
    unsafe {
        let (kind, anchor, tag) = match raw.type_ {
            YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let value = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let text = String::from_utf8_lossy(value).into_owned();
                let blocks = [YAML_LITERAL_SCALAR_STYLE, YAML_FOLDED_SCALAR_STYLE];
                span.line += usize::from(blocks.contains(&scalar.style));
                let is_plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
                let kind = if is_plain { Kind::Plain(text) } else { Kind::Quoted(text) };
                (kind, string(scalar.anchor.cast()), string(scalar.tag.cast()))
            }
            YAML_SEQUENCE_START_EVENT => {
                let list = raw.data.sequence_start;
                (Kind::List, string(list.anchor.cast()), string(list.tag.cast()))
            }
            YAML_MAPPING_START_EVENT => {
                let map = raw.data.mapping_start;
                (Kind::Map, string(map.anchor.cast()), string(map.tag.cast()))
            }
            YAML_ALIAS_EVENT => (Kind::Alias(string(raw.data.alias.anchor.cast())?), None, None),
            YAML_STREAM_START_EVENT | YAML_DOCUMENT_START_EVENT | YAML_DOCUMENT_END_EVENT => {
                return None;
            }
            _ => (Kind::End, None, None),
        };
        Some(Event { kind, span, anchor, tag })
    }
}

/// # Safety
/// The pointer is null, or to a text that ends in a zero.
unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}
