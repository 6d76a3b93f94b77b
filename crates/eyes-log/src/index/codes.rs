//! Line codes: the two bytes that an index holds for each line.
//!
//! A record consists of one *part*, a range of adjacent lines, or of several if lines of other sources interrupt it.
//! The code of a part's first line is the index of its record's signature.

use eyes_text::LineId;

use crate::record::boundary::LineRole;

/// The code of a later line of a part, if the line belongs to the record's signature.
pub(super) const SIGNATURE_LINE: u16 = u16::MAX - 1;
/// The code of any other later line of a part.
pub(super) const DETAIL_LINE: u16 = u16::MAX;

/// Returns whether `code` is that of the first line of a part.
pub(super) fn starts_part(code: u16) -> bool {
    code < SIGNATURE_LINE
}

/// Returns the code of a line that has `role` and does not start a part.
pub(super) fn encode_role(role: LineRole) -> u16 {
    if role == LineRole::Signature { SIGNATURE_LINE } else { DETAIL_LINE }
}

/// A part of a record other than its first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LaterPart {
    /// The first line of the record.
    pub record: LineId,
    /// The number of the part's first line.
    pub line: u64,
    /// The code that this line would have if it directly followed the previous part.
    pub role_code: u16,
}

impl LaterPart {
    pub fn get_first_line(&self) -> LineId {
        LineId { line: self.line, ..self.record }
    }
}
