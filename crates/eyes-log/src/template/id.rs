//! Identifiers of groups and templates.

use std::fmt;

/// Identifies a group within one folding. It is displayed as the group's label, such as `G7`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(u32);

impl GroupId {
    /// Returns the id of the group at the zero-based `index`.
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// Returns the id whose label is `G{number}`, or `None` if no group can have that label.
    pub fn from_number(number: usize) -> Option<Self> {
        u32::try_from(number.checked_sub(1)?).ok().map(Self)
    }

    /// Returns the zero-based position of the group in its folding.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Returns the number in the group's label, which starts at 1.
    pub fn number(self) -> usize {
        self.index() + 1
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "G{}", self.number())
    }
}

/// A hash of a record's words and of the positions of its values.
///
/// It depends on no other record, so it is the same in every file, job and process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TemplateId(pub(crate) u64);

impl fmt::Display for TemplateId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}
