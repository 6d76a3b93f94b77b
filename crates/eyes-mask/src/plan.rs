//! A text together with the ranges to mask in it, and the replacement of those ranges.

use std::ops::Range;

use crate::finding::Finding;
use crate::ids::Tagger;
use crate::masked::Masked;

/// A text whose secrets have been found and not yet replaced. [`Masker::apply_plan`](crate::Masker::apply_plan) replaces them.
pub struct MaskPlan {
    pub(crate) text: String,
    /// Sorted and disjoint.
    pub(crate) findings: Vec<Finding>,
}

impl MaskPlan {
    /// Returns the unmasked text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Discards the findings, and returns the unmasked text.
    pub fn into_text(self) -> String {
        self.text
    }

    /// Copies `range` of the text with its findings. Returns `None` if `range` starts or ends inside a finding.
    pub fn copy_range(&self, range: Range<usize>) -> Option<Self> {
        let findings = &self.findings[self.findings.partition_point(|finding| finding.end <= range.start)..];
        let findings = findings.iter().take_while(|finding| finding.start < range.end).map(|finding| {
            let start = finding.start.checked_sub(range.start).filter(|_| finding.end <= range.end)?;
            Some(Finding::new(start..finding.end - range.start, finding.kind))
        });
        Some(Self { findings: findings.collect::<Option<_>>()?, text: self.text[range].to_owned() })
    }

    /// Replaces each finding by its mask or tag. The text's buffer is reused, so a huge line is never held twice.
    pub(crate) fn replace_findings(self, tagger: &Tagger) -> Masked {
        let Self { text, findings } = self;
        assert!(findings.iter().all(|finding| text.get(finding.start..finding.end).is_some()));
        let mut bytes = text.into_bytes();
        // A mask may be longer than its secret. The text is moved back so that writing never overtakes reading.
        let shift = measure_peak_growth(&findings);
        bytes.splice(..0, std::iter::repeat_n(0, shift));
        let mut read_offset = shift;
        let mut write_offset = 0;
        for finding in &findings {
            let secret = finding.start + shift..finding.end + shift;
            write_offset += move_bytes(&mut bytes, read_offset..secret.start, write_offset);
            read_offset = secret.end;
            let tag;
            let mask = match finding.kind.get_placeholder() {
                Some(mask) => mask.as_bytes(),
                None => {
                    tag = tagger.compute_tag(&bytes[secret]);
                    tag.as_bytes()
                }
            };
            bytes[write_offset..][..mask.len()].copy_from_slice(mask);
            write_offset += mask.len();
        }
        let remainder = read_offset..bytes.len();
        write_offset += move_bytes(&mut bytes, remainder, write_offset);
        bytes.truncate(write_offset);
        debug_assert!(str::from_utf8(&bytes).is_ok());
        // SAFETY: `bytes` consists of masks, tags and the parts of a string between character boundaries, which the
        // assertion above has checked. Masks are ASCII, and so is the tag of any id.
        Masked(unsafe { String::from_utf8_unchecked(bytes) })
    }
}

/// Returns an upper bound of how much longer any prefix of a text becomes when `findings` are replaced.
fn measure_peak_growth(findings: &[Finding]) -> usize {
    let mut growth = 0;
    let mut peak_growth = 0;
    for finding in findings {
        // A tag is shorter than its id.
        growth += finding
            .kind
            .get_placeholder()
            .map_or(0, |mask| mask.len() as isize - (finding.end - finding.start) as isize);
        peak_growth = peak_growth.max(growth);
    }
    peak_growth as usize
}

/// Moves the bytes in `source` to `target_offset`, and returns their count.
fn move_bytes(bytes: &mut [u8], source: Range<usize>, target_offset: usize) -> usize {
    if source.start != target_offset {
        bytes.copy_within(source.clone(), target_offset);
    }
    source.len()
}
