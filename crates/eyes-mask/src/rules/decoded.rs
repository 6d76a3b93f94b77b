//! A copy of a line with its escapes decoded, so that every rule can read it.

use std::ops::Range;

use super::blocks::{MaskState, OpenConstruct, apply_multiline_rules};
use super::lookahead::mask_value_on_previous_lines;
use super::{LineContext, apply_line_rules};
use crate::finding::Finding;

/// The number of decodings that may be applied one after another, as for HTML entities inside JSON escapes.
const MAX_DECODING_DEPTH: u32 = 2;

/// A way to decode a line.
#[derive(Clone, Copy)]
pub enum Decoding {
    /// `\u0061` and `\x61`.
    CharacterEscapes,
    /// Quotes and angle brackets, as HTML entities or other escapes.
    Delimiters,
    DoubledQuotes,
    NoBreakSpaces,
    Percent,
    /// The `\n` of a document inside a string.
    LineEnds,
    AuditArguments,
    Base64,
}

/// A set of decodings, a bit each.
#[derive(Clone, Copy, Default)]
pub struct DecodingSet(u8);

impl DecodingSet {
    /// Adds `decoding`, and returns whether it is new.
    pub fn insert(&mut self, decoding: Decoding) -> bool {
        let is_new = !self.contains(decoding);
        self.0 |= 1 << decoding as u8;
        is_new
    }

    fn contains(self, decoding: Decoding) -> bool {
        self.0 >> decoding as u8 & 1 == 1
    }
}

impl LineContext<'_> {
    /// Returns whether `decoding` may be applied to this text, which may be the result of other decodings.
    pub fn allows_decoding(&self, decoding: Decoding) -> bool {
        !self.source_decodings.contains(decoding) && self.source_decodings.0.count_ones() < MAX_DECODING_DEPTH
    }

    /// Returns whether `decoding` is allowed and is new for this line, and records it. That keeps time linear.
    pub fn begin_decoding(&mut self, decoding: Decoding) -> bool {
        self.allows_decoding(decoding) && self.progress.decodings.insert(decoding)
    }

    /// Applies the rules to `text`, which `decoding` made of this line. Returns the findings, and the constructs that
    /// `text` opens if it is one line.
    pub fn scan_decoded_text(&self, text: &str, decoding: Decoding) -> (Vec<Finding>, Vec<(usize, OpenConstruct)>) {
        let mut findings = Vec::new();
        let mut decoded = LineContext::new(text, &mut findings);
        decoded.source_decodings = self.source_decodings;
        decoded.source_decodings.insert(decoding);
        apply_line_rules(&mut decoded);
        if text.contains('\n') {
            apply_multiline_rules(&mut decoded, &mut MaskState::default());
        }
        let pending_states = decoded.pending_states;
        (findings, pending_states)
    }
}

/// A part of a line in which some ranges are replaced, with a map back to source offsets.
pub struct DecodedLine<'a> {
    /// The line, up to the end of the part.
    source: &'a [u8],
    text: Vec<u8>,
    /// After each replacement, the corresponding offsets in the text and in the source.
    anchors: Vec<(usize, usize)>,
}

impl<'a> DecodedLine<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self::from_range(source, 0..source.len())
    }

    /// Starts to decode only `range` of `source`.
    pub fn from_range(source: &'a [u8], range: Range<usize>) -> Self {
        Self { source: &source[..range.end], text: Vec::with_capacity(range.len()), anchors: vec![(0, range.start)] }
    }

    /// Puts `byte` for the source from `start` to `end`. Replacements come in order.
    pub fn replace_range(&mut self, start: usize, end: usize, byte: u8) {
        self.replace_with_bytes(start..end, &[byte]);
    }

    /// Puts `bytes`, which are no longer than `range`, for that range of the source.
    pub fn replace_with_bytes(&mut self, range: Range<usize>, bytes: &[u8]) {
        self.copy_source_until_offset(range.start);
        self.text.extend_from_slice(bytes);
        self.anchors.push((self.text.len(), range.end));
    }

    fn copy_source_until_offset(&mut self, end: usize) {
        self.text.extend_from_slice(&self.source[self.to_source_offset(self.text.len())..end]);
    }

    fn to_source_offset(&self, at: usize) -> usize {
        let last = self.anchors.len() - 1;
        let is_past = |&(in_text, _): &(usize, usize)| in_text <= at;
        let index = if is_past(&self.anchors[last]) { last } else { self.anchors.partition_point(is_past) - 1 };
        let (in_text, in_source) = self.anchors[index];
        in_source + at - in_text
    }

    /// Returns the decoded text.
    pub fn into_text(mut self) -> Vec<u8> {
        self.copy_source_until_offset(self.source.len());
        self.text
    }

    /// Masks in the line what the rules find in its decoded form.
    pub fn apply_rules(mut self, line: &mut LineContext<'_>, decoding: Decoding) {
        self.copy_source_until_offset(self.source.len());
        let Ok(text) = str::from_utf8(&self.text) else { return };
        let (findings, pending_states) = line.scan_decoded_text(text, decoding);
        for (_, open) in pending_states {
            // The decoded text has no line above it.
            if let OpenConstruct::ValueField { class, .. } = open {
                mask_value_on_previous_lines(line, 0, class);
            }
            // The rows of a table would be in escapes too.
            if self.source.len() == line.text.len() && !matches!(open, OpenConstruct::Table(_)) {
                line.push_open_construct(open);
            }
        }
        for finding in findings {
            line.mask(self.to_source_offset(finding.start)..self.to_source_offset(finding.end), finding.kind);
        }
    }
}
