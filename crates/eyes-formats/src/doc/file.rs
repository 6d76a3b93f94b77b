//! The streams of a Word binary file, and the table of pieces that puts its text in order.

use std::ops::Range;

use encoding_rs::{Encoding, MACINTOSH};

use crate::DecodeError;
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::container::Storage;

/// The structures that the file's header points at, by their index there.
#[derive(Clone, Copy)]
pub enum Table {
    Styles = 1,
    CommentMarks = 4,
    HeadersFooters = 11,
    CharacterPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Pieces = 33,
    Authors = 36,
    EndnoteMarks = 46,
    Lists = 73,
    ListInstances = 74,
}

/// The text parts, in their order in the character stream.
#[derive(Clone, Copy, PartialEq)]
pub enum TextPart {
    Body = 0,
    Footnotes = 1,
    HeadersFooters = 2,
    Comments = 4,
    Endnotes = 5,
    TextBoxes = 6,
    HeaderTextBoxes = 7,
}

/// The streams of a Word binary file.
pub struct File {
    pub main: Vec<u8>,
    /// Form fields and oversized properties.
    pub data: Vec<u8>,
    /// Word 6 and 95 have none: their tables are in the main stream.
    tables: Option<Vec<u8>>,
}

/// A range of characters that is stored contiguously.
pub struct Piece<'a> {
    pub characters: Range<usize>,
    pub offset: usize,
    /// The number of bytes per character.
    pub width: usize,
    /// Formatting that a fast save laid over the piece: a list, or one property with its old code.
    pub changes: &'a [u8],
    pub change: Option<(usize, u8)>,
}

impl File {
    /// Reads the streams of `storage`.
    pub fn open(storage: &Storage) -> Result<File, DecodeError> {
        let main = storage.read_stream("WordDocument")?;
        let version = main.read_u16(2);
        let flags = main.read_u16(10);
        if flags & 0x100 != 0 {
            return Err(DecodeError::from_encrypted_file());
        }
        if version < 101 {
            return Err(DecodeError::from_unsupported_format("a document from before Word 6"));
        }
        let name = if flags & 0x200 != 0 { "1Table" } else { "0Table" };
        let tables = if version > 105 { Some(storage.read_stream(name)?) } else { None };
        // This stream mostly holds images, so a failure to read it is ignored.
        let data = storage.read_optional_stream("Data").ok().flatten().unwrap_or_default();
        Ok(File { main, data, tables })
    }

    /// Whether the file is from Word 6 or Word 95.
    pub fn is_word_6(&self) -> bool {
        self.tables.is_none()
    }

    /// The encoding of 8-bit text in a font that names none. Only Word 6 and 95 vary it.
    pub fn get_default_encoding(&self) -> &'static Encoding {
        const MACINTOSH_ORIGIN_FLAG: usize = 256;
        if self.main.read_u16(0x14) == MACINTOSH_ORIGIN_FLAG {
            MACINTOSH
        } else {
            encoding::lookup_locale_encoding(self.main.read_u16(6))
        }
    }

    /// Returns the bytes of `table`.
    pub fn get_table(&self, table: Table) -> &[u8] {
        self.get_unbounded_table(table).get_slice(0, self.main.read_u32(self.get_entry_offset(table) + 4))
    }

    /// Returns the bytes from the start of `table` to the end of its stream. List data exceeds the stated length.
    pub fn get_unbounded_table(&self, table: Table) -> &[u8] {
        let entry = self.get_entry_offset(table);
        if self.main.read_u32(entry + 4) == 0 || self.is_word_6() && table as usize > Table::EndnoteMarks as usize {
            return &[];
        }
        self.tables.as_ref().unwrap_or(&self.main).get_tail(self.main.read_u32(entry))
    }

    fn get_entry_offset(&self, table: Table) -> usize {
        match table as usize {
            // Word 6 has five short fields amid the pairs.
            index @ 38.. if self.is_word_6() => 0x62 + index * 8,
            index if self.is_word_6() => 0x58 + index * 8,
            index => 0x9A + index * 8,
        }
    }

    /// Returns the character positions of `text_part`.
    pub fn get_character_range(&self, text_part: TextPart) -> Range<usize> {
        let length = |index: usize| self.main.read_u32(if self.is_word_6() { 0x34 } else { 0x4C } + index * 4);
        let start = (0..text_part as usize).map(length).sum();
        start..start + length(text_part as usize)
    }

    /// Parses and validates the piece table.
    pub fn parse_pieces(&self) -> Result<Vec<Piece<'_>>, DecodeError> {
        let mut rest = self.get_table(Table::Pieces);
        let mut change_lists = Vec::new();
        while rest.read_u8(0) == 1 {
            change_lists.push(rest.get_slice(3, rest.read_u16(1)));
            rest = rest.get_tail(3 + rest.read_u16(1));
        }
        let old_width = if self.main.read_u16(10) & 0x1000 != 0 { 2 } else { 1 };
        let mut pieces = Vec::new();
        for (characters, entry) in parse_plex(rest.get_slice(5, rest.read_u32(1)), 8) {
            let stored = entry.read_u32(2);
            let change = entry.read_u16(6);
            let (offset, width) = match stored & 1 << 30 {
                _ if self.is_word_6() => (stored, old_width),
                0 => (stored, 2),
                narrow => ((stored ^ narrow) / 2, 1),
            };
            let changes = change_lists.get(change >> 1).filter(|_| change & 1 == 1).copied().unwrap_or_default();
            let change = (change & 1 == 0).then_some((change >> 1 & 0x7F, (change >> 8) as u8));
            pieces.push(Piece { characters, offset, width, changes, change });
        }
        let needed = self.get_character_range(TextPart::HeaderTextBoxes).end;
        if pieces.is_empty() {
            pieces.push(Piece {
                characters: 0..needed,
                offset: self.main.read_u32(0x18),
                width: old_width,
                changes: &[],
                change: None,
            });
        }
        let is_stored = |piece: &Piece| {
            let used = piece.characters.end.min(needed).saturating_sub(piece.characters.start);
            piece.characters.start <= piece.characters.end
                && (used == 0 || piece.offset + used * piece.width <= self.main.len())
        };
        let end = pieces.last().map_or(0, |last| last.characters.end);
        if !pieces.iter().all(is_stored)
            || end < self.get_character_range(TextPart::Body).end
            || end > 16 * self.main.len()
        {
            return Err(DecodeError::from_defect("its text is not where its tables say"));
        }
        Ok(pieces)
    }
}

/// Parses a PLC structure: `n + 1` positions followed by `n` entries of `size` bytes.
pub fn parse_plex(table: &[u8], size: usize) -> impl Iterator<Item = (Range<usize>, &[u8])> {
    let count = table.len().saturating_sub(4) / (4 + size);
    (0..count).map(move |index| {
        (
            table.read_u32(index * 4)..table.read_u32(index * 4 + 4),
            table.get_slice(4 * (count + 1) + index * size, size),
        )
    })
}

/// Splits off a string of UTF-16 that follows its length.
pub fn split_length_prefixed_string(bytes: &[u8]) -> (String, &[u8]) {
    (bytes.get_slice(2, bytes.read_u16(0) * 2).decode_utf16(), bytes.get_tail(2 + bytes.read_u16(0) * 2))
}
