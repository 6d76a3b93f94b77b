//! Excel's records, and the strings that run on from one record into the next.

use encoding_rs::Encoding;

use crate::common::binary::ByteReader;
use crate::common::formatting::{CharacterFormat, RichText};

const CONTINUE: usize = 0x3C;

/// A BIFF record with its continuations.
pub struct Record<'a> {
    pub kind: usize,
    pub body: &'a [u8],
    /// The bodies of the records that continue it.
    more: Vec<&'a [u8]>,
}

/// Iterates over the records of a stream.
pub fn iter_records(mut rest: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let kind = rest.get(..4)?.read_u16(0);
        let mut take = |is_first: bool| {
            let body = rest.get(4..4 + rest.read_u16(2)).filter(|_| is_first || rest.read_u16(0) == CONTINUE)?;
            rest = rest.get_tail(4 + body.len());
            Some(body)
        };
        Some(Record { kind, body: take(true)?, more: std::iter::from_fn(|| take(false)).collect() })
    })
}

/// A position in a record and its continuations.
pub struct Cursor<'a> {
    rest: &'a [u8],
    more: &'a [&'a [u8]],
    /// The encoding of all strings, before Excel 97.
    legacy_encoding: Option<&'static Encoding>,
}

impl Record<'_> {
    /// The size of the record and its continuations, including headers.
    pub fn get_byte_count(&self) -> usize {
        self.more.iter().chain([&self.body]).map(|body| 4 + body.len()).sum()
    }

    /// Creates a cursor at `offset` in the body.
    pub fn create_cursor(&self, offset: usize, legacy_encoding: Option<&'static Encoding>) -> Cursor<'_> {
        Cursor { rest: self.body.get_tail(offset), more: &self.more, legacy_encoding }
    }
}

impl<'a> Cursor<'a> {
    /// Whether bytes remain, advancing to the next continuation if the current one is exhausted.
    pub fn has_more_bytes(&mut self) -> bool {
        while self.rest.is_empty()
            && let Some((next, more)) = self.more.split_first()
        {
            (self.rest, self.more) = (next, more);
        }
        !self.rest.is_empty()
    }

    /// Up to `count` bytes, from one record.
    fn take_bytes(&mut self, count: usize) -> &'a [u8] {
        if count > 0 {
            self.has_more_bytes();
        }
        let taken;
        (taken, self.rest) = self.rest.split_at(count.min(self.rest.len()));
        taken
    }

    fn read_bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count && self.has_more_bytes() {
            bytes.extend(self.take_bytes(count - bytes.len()));
        }
        bytes
    }

    /// A string after its length, which takes one byte or two.
    pub fn read_string(&mut self, length_bytes: usize) -> String {
        let length = self.take_bytes(length_bytes);
        self.read_characters(length.read_u8(0) + 256 * length.read_u8(1))
    }

    /// Reads a shared string. `get_font_format` maps a font number to its character format.
    pub fn read_rich_text(&mut self, get_font_format: impl Fn(usize) -> CharacterFormat) -> RichText {
        let count = self.take_bytes(2).read_u16(0);
        let (text, runs) = self.read_characters_and_runs(count);
        // Runs count in UTF-16.
        let mut rest = text.chars();
        let mut units = 0;
        let runs = runs.as_chunks::<4>().0.iter().map(|run| {
            while units < run.read_u16(0)
                && let Some(character) = rest.next()
            {
                units += character.len_utf16();
            }
            (text.len() - rest.as_str().len(), get_font_format(run.read_u16(2)))
        });
        RichText { runs: runs.collect(), text }
    }

    /// Reads a string of `count` characters without a length prefix.
    pub fn read_characters(&mut self, count: usize) -> String {
        self.read_characters_and_runs(count).0
    }

    fn read_characters_and_runs(&mut self, count: usize) -> (String, Vec<u8>) {
        if let Some(encoding) = self.legacy_encoding {
            return (encoding.decode_without_bom_handling(&self.read_bytes(count)).0.into_owned(), Vec::new());
        }
        let mut flags = self.take_bytes(1).read_u8(0);
        let formatting = if flags & 8 != 0 { self.take_bytes(2).read_u16(0) * 4 } else { 0 };
        let phonetics = if flags & 4 != 0 { self.take_bytes(4).read_u32(0) } else { 0 };
        let mut units = Vec::new();
        while units.len() < count {
            // Each continuation record restates the character width.
            if self.rest.is_empty() {
                let [next] = self.take_bytes(1) else { break };
                flags = usize::from(*next);
                continue;
            }
            let width = 1 + (flags & 1);
            units.extend(
                self.take_bytes((count - units.len()) * width)
                    .chunks(width)
                    .map(|unit| (unit.read_u8(0) + 256 * unit.read_u8(1)) as u16),
            );
        }
        let runs = self.read_bytes(formatting);
        self.read_bytes(phonetics);
        (String::from_utf16_lossy(&units), runs)
    }
}
