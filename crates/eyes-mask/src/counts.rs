//! How many masks of each kind a text received.

use serde::{Deserialize, Serialize};

use crate::finding::SecretKind;
use crate::{Masked, masked};

/// The number of masks of each kind in a text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskCounts([u64; SecretKind::ALL.len()]);

impl MaskCounts {
    /// Adds the counts of `other`.
    pub fn add(&mut self, other: &MaskCounts) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            *count += more;
        }
    }

    /// Returns whether nothing was masked.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&count| count == 0)
    }

    /// Returns whether any secret was masked. An id that got a tag is no secret.
    pub fn has_secrets(&self) -> bool {
        SecretKind::ALL.into_iter().zip(self.0).any(|(kind, count)| count > 0 && kind.get_placeholder().is_some())
    }

    /// Formats the counts for a reply's header, as in `password 1, uuid 3`.
    pub fn format_summary(&self) -> Masked {
        let found = SecretKind::ALL.into_iter().zip(self.0).filter(|&(_, count)| count > 0);
        Masked::join(found.map(|(kind, count)| masked!("{} {}", kind.name(), count)), ", ")
    }

    pub(crate) fn record_mask(&mut self, kind: SecretKind) {
        self.0[kind as usize] += 1;
    }
}
