//! Protocol Buffers' wire format, read in place: a model's weights are most of its bytes.

pub const DAMAGED: &str = "the file is cut off or damaged";

#[derive(Clone, Copy)]
enum Payload<'a> {
    Number(u64),
    /// A text, a message, packed numbers, or one number of 4 or 8 bytes.
    Bytes(&'a [u8]),
}

/// A message's fields, each with its number.
#[derive(Default)]
pub struct Message<'a>(Vec<(u64, Payload<'a>)>);

fn varint(bytes: &mut &[u8]) -> Result<u64, String> {
    let length = bytes.iter().take(10).position(|byte| *byte < 0x80).ok_or(DAMAGED)? + 1;
    let digits = bytes.split_off(..length).ok_or(DAMAGED)?;
    Ok(digits.iter().rev().fold(0, |value, digit| value << 7 | u64::from(digit & 0x7f)))
}

impl<'a> Message<'a> {
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self, String> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let tag = varint(&mut bytes)?;
            let length = match tag & 7 {
                0 => {
                    fields.push((tag >> 3, Payload::Number(varint(&mut bytes)?)));
                    continue;
                }
                1 => 8,
                2 => varint(&mut bytes)? as usize,
                5 => 4,
                _ => return Err(DAMAGED.into()),
            };
            fields.push((tag >> 3, Payload::Bytes(bytes.split_off(..length).ok_or(DAMAGED)?)));
        }
        Ok(Self(fields))
    }

    fn payloads(&self, field: u64) -> impl Iterator<Item = Payload<'a>> {
        self.0.iter().filter(move |(number, _)| *number == field).map(|(_, payload)| *payload)
    }

    pub fn has(&self, field: u64) -> bool {
        self.payloads(field).next().is_some()
    }

    pub fn all_bytes(&self, field: u64) -> impl Iterator<Item = &'a [u8]> {
        self.payloads(field).filter_map(|payload| match payload {
            Payload::Bytes(bytes) => Some(bytes),
            Payload::Number(_) => None,
        })
    }

    /// The bytes of repeated floats or doubles, packed or not.
    pub fn joined_bytes(&self, field: u64) -> Vec<u8> {
        Vec::from_iter(self.all_bytes(field)).concat()
    }

    pub fn texts(&self, field: u64) -> Vec<String> {
        self.all_bytes(field).map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
    }

    pub fn text(&self, field: u64) -> String {
        self.texts(field).pop().unwrap_or_default()
    }

    pub fn messages(&self, field: u64) -> Result<Vec<Self>, String> {
        self.all_bytes(field).map(Self::parse).collect()
    }

    /// An empty one where the field is absent.
    pub fn message(&self, field: u64) -> Result<Self, String> {
        Ok(self.messages(field)?.pop().unwrap_or_default())
    }

    /// Repeated integers, packed or not.
    pub fn integers(&self, field: u64) -> Result<Vec<i64>, String> {
        let mut integers = Vec::new();
        for payload in self.payloads(field) {
            match payload {
                Payload::Number(number) => integers.push(number as i64),
                Payload::Bytes(mut packed) => {
                    while !packed.is_empty() {
                        integers.push(varint(&mut packed)? as i64);
                    }
                }
            }
        }
        Ok(integers)
    }

    pub fn integer(&self, field: u64) -> Result<i64, String> {
        Ok(self.integers(field)?.pop().unwrap_or(0))
    }
}
