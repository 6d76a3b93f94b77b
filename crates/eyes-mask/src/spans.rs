//! The positions of the masks in one text, from which the masked text is rebuilt without running the rules.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::finding::{Finding, SecretKind};
use crate::plan::MaskPlan;

/// The stored form of the findings of a [`MaskPlan`].
///
/// It contains no text. It is valid for one [`RULES_VERSION`](crate::RULES_VERSION) and one masker configuration.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskSpans {
    text_hash: u64,
    /// Three LEB128 integers for each mask: the gap after the previous one, the length and the kind.
    spans: Vec<u8>,
}

impl MaskSpans {
    /// Encodes the findings of a plan.
    pub fn from_plan(MaskPlan { text, findings }: &MaskPlan) -> Self {
        let mut spans = Vec::with_capacity(3 * findings.len());
        let mut previous_end = 0;
        for finding in findings {
            for value in [finding.start - previous_end, finding.end - finding.start, finding.kind as usize] {
                write_varint(value, &mut spans);
            }
            previous_end = finding.end;
        }
        Self { text_hash: xxh3_64(text.as_bytes()), spans }
    }

    /// Returns the XXH3 hash of the unmasked text.
    pub fn text_hash(&self) -> u64 {
        self.text_hash
    }

    /// Rebuilds the plan of `text` without running the rules. Gives `text` back if the spans belong to another text.
    pub fn restore_plan(&self, text: String) -> Result<MaskPlan, String> {
        match self.decode_findings(&text) {
            Some(findings) => Ok(MaskPlan { text, findings }),
            None => Err(text),
        }
    }

    /// Returns the findings, or `None` if they belong to another text than `text`.
    fn decode_findings(&self, text: &str) -> Option<Vec<Finding>> {
        if xxh3_64(text.as_bytes()) != self.text_hash {
            return None;
        }
        let mut findings: Vec<Finding> = Vec::new();
        let mut rest = &self.spans[..];
        while !rest.is_empty() {
            let start = findings.last().map_or(0, |previous| previous.end).checked_add(read_varint(&mut rest)?)?;
            let end = start.checked_add(read_varint(&mut rest)?)?;
            text.get(start..end)?;
            findings.push(Finding::new(start..end, *SecretKind::ALL.get(read_varint(&mut rest)?)?));
        }
        Some(findings)
    }
}

fn write_varint(mut value: usize, output: &mut Vec<u8>) {
    while value >= 0x80 {
        output.push(value as u8 | 0x80);
        value >>= 7;
    }
    output.push(value as u8);
}

fn read_varint(input: &mut &[u8]) -> Option<usize> {
    let length = input.iter().position(|&byte| byte < 0x80)? + 1;
    let bytes = input.split_off(..length)?;
    Some(bytes.iter().rfold(0, |value, &byte| value << 7 | usize::from(byte & 0x7f)))
}
