//! The PowerPoint record tree, and the persist directory that identifies the current version of each record.

use std::collections::HashMap;

use crate::DecodeError;
use crate::common::binary::ByteReader;

pub const DOCUMENT: usize = 1000;
pub const SLIDE_ATOM: usize = 1007;
pub const SLIDE_ENTRY: usize = 1011;
pub const OBJECT_REFERENCE: usize = 3009;
pub const PLACEHOLDER: usize = 3011;
pub const OUTLINE_REFERENCE: usize = 3998;
pub const TEXT_HEADER: usize = 3999;
pub const WIDE_TEXT: usize = 4000;
pub const TEXT_STYLES: usize = 4001;
pub const NARROW_TEXT: usize = 4008;
pub const NUMBER_STYLES: usize = 4012;
pub const OUTLINE_NUMBERS: usize = 4014;
pub const STRING: usize = 4026;
pub const OBJECT: usize = 4035;
pub const HEADERS_FOOTERS: usize = 4057;
pub const HEADERS_FOOTERS_ATOM: usize = 4058;
pub const SLIDE_LIST: usize = 4080;
pub const COMMENT: usize = 12000;
pub const DRAWING: usize = 0xF002;
pub const GROUP: usize = 0xF003;
pub const SHAPE: usize = 0xF004;
pub const SHAPE_OPTIONS: [usize; 2] = [0xF00B, 0xF122];
pub const TEXT_BOX: usize = 0xF00D;
pub const ANCHOR_IN_GROUP: usize = 0xF00F;
pub const ANCHOR_ON_PAGE: usize = 0xF010;
pub const GROUP_COORDINATES: usize = 0xF009;
/// Marks where the slide number, the date, the header or the footer is filled in.
pub const FIELDS: [usize; 6] = [4056, 4087, 4088, 4089, 4090, 4117];
const USER_EDIT: usize = 4085;
/// Holds the records of later versions, without being marked as a container.
const EXTENSION: usize = 5003;

pub const MAX_DEPTH: usize = 32;

/// A record with its header fields.
#[derive(Clone, Copy, Default)]
pub struct Record<'a> {
    pub kind: usize,
    pub instance: usize,
    pub body: &'a [u8],
    is_container: bool,
}

impl<'a> Record<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let head = bytes.get(..8)?;
        let kind = bytes.read_u16(2);
        let is_container = head[0] & 15 == 15 || kind == EXTENSION;
        Some(Record { kind, instance: head.read_u16(0) >> 4, body: bytes.get_slice(8, head.read_u32(4)), is_container })
    }

    /// Iterates over the records in the body.
    pub fn iter_children(self) -> impl Iterator<Item = Record<'a>> {
        let mut rest = self.body;
        std::iter::from_fn(move || Record::parse(rest).inspect(|record| rest = rest.get_tail(8 + record.body.len())))
    }

    /// Returns the first child record of type `kind`.
    pub fn find_child(self, kind: usize) -> Option<Record<'a>> {
        self.iter_children().find(|child| child.kind == kind)
    }

    /// Returns the records of type `kind` at any depth.
    pub fn find_descendants(self, kind: usize) -> Vec<Record<'a>> {
        let mut matches = Vec::new();
        let mut open = vec![self.iter_children()];
        while let Some(siblings) = open.last_mut() {
            match siblings.next() {
                Some(record) if record.kind == kind => matches.push(record),
                Some(record) if record.is_container => open.push(record.iter_children()),
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
        matches
    }

    /// Returns the child string with this `instance` number, or an empty string.
    pub fn get_string(self, instance: usize) -> String {
        let string = self.iter_children().find(|child| child.kind == STRING && child.instance == instance);
        string.map(|string| string.body.decode_utf16()).unwrap_or_default()
    }
}

/// Maps persist ids to record offsets.
pub struct Directory<'a> {
    stream: &'a [u8],
    offsets: HashMap<usize, usize>,
    document_id: usize,
}

impl<'a> Directory<'a> {
    /// Follows the chain of edits from the last to the first; the latest offset of each id applies.
    pub fn parse(stream: &'a [u8], current_user: &[u8]) -> Result<Self, DecodeError> {
        const ENCRYPTED: usize = 0xF3D1_C4DF;
        let save_at = |offset| Record::parse(stream.get_tail(offset)).filter(|record| record.kind == USER_EDIT);
        let mut offset = current_user.read_u32(16);
        if current_user.read_u32(12) == ENCRYPTED
            || save_at(offset).is_some_and(|save| save.body.len() >= 32 && save.body.read_u32(28) != 0)
        {
            return Err(DecodeError::from_encrypted_file());
        }
        let last = save_at(offset).ok_or_else(|| DecodeError::from_defect("its last save cannot be found"))?;
        let mut offsets = HashMap::new();
        let mut end = stream.len();
        while let Some(save) = save_at(offset).filter(|_| offset < end) {
            // Each edit's directory precedes that of the next edit, so none is read twice.
            let mut rest = Record::parse(stream[..end].get_tail(save.body.read_u32(12))).unwrap_or_default().body;
            while !rest.is_empty() {
                let first = rest.read_u32(0) & 0xF_FFFF;
                let count = rest.read_u32(0) >> 20;
                for (index, entry) in rest.get_slice(4, count * 4).chunks(4).enumerate() {
                    offsets.entry(first + index).or_insert(entry.read_u32(0));
                }
                rest = rest.get_tail(4 + count * 4);
            }
            (end, offset) = (offset.min(save.body.read_u32(12)), save.body.read_u32(8));
        }
        Ok(Directory { stream, offsets, document_id: last.body.read_u32(16) })
    }

    /// Returns the document container.
    pub fn get_document(&self) -> Result<Record<'a>, DecodeError> {
        self.get_record(self.document_id)
            .filter(|record| record.kind == DOCUMENT)
            .ok_or_else(|| DecodeError::from_defect("it lists no slides"))
    }

    /// Returns the record with the persist `id`.
    pub fn get_record(&self, id: usize) -> Option<Record<'a>> {
        Record::parse(self.stream.get_tail(*self.offsets.get(&id)?))
    }
}
