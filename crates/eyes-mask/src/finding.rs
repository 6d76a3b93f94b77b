//! The findings of rules, and the masks that replace them.

use std::ops::Range;

/// Where findings overlap, the one that starts first names the mask; at the same start, the earlier kind does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) enum SecretKind {
    PrivateKey,
    Password,
    ApiKey,
    Token,
    Custom,
    Uuid,
    Id,
}

impl SecretKind {
    pub const ALL: [SecretKind; 7] = [
        SecretKind::PrivateKey,
        SecretKind::Password,
        SecretKind::ApiKey,
        SecretKind::Token,
        SecretKind::Custom,
        SecretKind::Uuid,
        SecretKind::Id,
    ];

    pub fn name(self) -> &'static str {
        match self {
            SecretKind::PrivateKey => "private key",
            SecretKind::Password => "password",
            SecretKind::ApiKey => "api key",
            SecretKind::Token => "token",
            SecretKind::Custom => "custom",
            SecretKind::Uuid => "uuid",
            SecretKind::Id => "id",
        }
    }

    /// `None` for ids, which get a tag.
    pub fn get_placeholder(self) -> Option<&'static str> {
        match self {
            SecretKind::PrivateKey | SecretKind::ApiKey => Some("[key]"),
            SecretKind::Password | SecretKind::Token | SecretKind::Custom => Some("[token]"),
            SecretKind::Uuid | SecretKind::Id => None,
        }
    }
}

/// Bytes to replace. Never empty, and never more than one line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Finding {
    pub start: usize,
    pub kind: SecretKind,
    pub end: usize,
}

impl Finding {
    pub fn new(range: Range<usize>, kind: SecretKind) -> Self {
        Self { start: range.start, kind, end: range.end }
    }
}

/// Sorts findings and joins those that overlap. An id that touches a secret loses its tag, which would show a part.
pub(crate) fn merge_overlapping_findings(findings: &mut Vec<Finding>) {
    findings.sort();
    findings.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
            if kept.kind.get_placeholder().is_none() {
                kept.kind = if next.kind.get_placeholder().is_some() { next.kind } else { SecretKind::Token };
            }
        }
        overlaps
    });
}

/// Returns the byte ranges of the masks and id tags in masked text.
pub fn find_mask_spans(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'[', bytes).filter_map(|start| Some(start..start + match_mask(&bytes[start..])?))
}

/// Returns the length of the mask or id tag at the start of `text`.
pub(crate) fn match_mask(text: &[u8]) -> Option<usize> {
    if let Some(mask) = ["[token]", "[key]"].iter().find(|mask| text.starts_with(mask.as_bytes())) {
        return Some(mask.len());
    }
    let rest = text.strip_prefix(b"[uuid:").or_else(|| text.strip_prefix(b"[id:"))?;
    let tag = rest.get(.."96abccce-k3f9]".len())?;
    let is_tag = tag[..8].iter().all(u8::is_ascii_hexdigit)
        && tag[8] == b'-'
        && tag[9..13].iter().all(u8::is_ascii_alphanumeric)
        && tag[13] == b']';
    is_tag.then_some(text.len() - rest.len() + tag.len())
}
