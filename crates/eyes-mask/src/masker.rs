//! The masker: collects the findings of every rule and replaces each with its mask.

use std::borrow::Cow;
use std::fmt;

use memchr::memmem::Finder;
use regex::Regex;

use crate::finding::{self, Finding, SecretKind};
use crate::ids::{self, Tagger};
use crate::plan::MaskPlan;
use crate::search::replace_hex_runs;
use crate::{MaskCounts, MaskState, Masked, find_mask_spans, rules};

/// A shorter known secret is a dummy value, such as the key `ollama` of a local server.
const MIN_KNOWN_SECRET_LENGTH: usize = 8;
/// The number of passes after which [`Masker::mask`] masks whole lines, which keeps its time linear.
const MAX_PRECISE_PASSES: usize = 9;
/// The number of further passes after which it masks all lines.
const MAX_WHOLE_LINE_PASSES: usize = 4;
const LINE_MASK: &str = "[token]";

/// An entry of `mask.extra_patterns` that does not compile.
#[derive(Debug, thiserror::Error)]
#[error("mask.extra_patterns: `{pattern}` is not a valid regular expression: {source}")]
pub struct InvalidPattern {
    /// The pattern as configured.
    pub pattern: String,
    source: regex::Error,
}

/// Replaces secrets by masks, and ids by keyed tags.
pub struct Masker {
    tagger: Tagger,
    extra_patterns: Vec<Regex>,
    known_secrets: Vec<Finder<'static>>,
}

impl Masker {
    /// Creates a masker. `tag_key` keys the hash in id tags. `known_secrets` are literal values, such as the configured
    /// API key.
    pub fn new(
        tag_key: &[u8; 32],
        extra_patterns: &[String],
        known_secrets: &[String],
    ) -> Result<Self, InvalidPattern> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|source| InvalidPattern { pattern: pattern.clone(), source })
        };
        Ok(Self {
            tagger: Tagger::new(tag_key),
            extra_patterns: extra_patterns.iter().map(compile).collect::<Result<_, _>>()?,
            known_secrets: (known_secrets.iter().flat_map(|secret| secret.lines()).map(str::trim))
                .filter(|secret| secret.len() >= MIN_KNOWN_SECRET_LENGTH)
                .map(|secret| Finder::new(secret).into_owned())
                .collect(),
        })
    }

    /// Masks a whole text. The number of lines never changes, and masking the result again changes nothing.
    ///
    /// A mask is shorter than what it hides, which can bring another secret within range of a rule, so passes repeat
    /// until one changes nothing. A line that chains more secrets than there are passes is masked whole.
    pub fn mask(&self, text: &str) -> Masked {
        let mut current = Cow::Borrowed(text);
        for pass in 0..MAX_PRECISE_PASSES + MAX_WHOLE_LINE_PASSES {
            let next = self.mask_block(&current, &mut MaskState::default(), &mut MaskCounts::default());
            if next.as_str() == current {
                return next;
            }
            current = if pass < MAX_PRECISE_PASSES { next.0 } else { mask_changed_lines(&current, &next) }.into();
        }
        Masked(mask_changed_lines(&current, ""))
    }

    /// Masks the next whole lines of a stream, adding to `counts`. `state` is the state after the preceding lines.
    ///
    /// The result does not depend on how the stream is split, provided that each block but the last ends at
    /// [`find_block_end`](crate::find_block_end).
    pub fn mask_block(&self, text: &str, state: &mut MaskState, counts: &mut MaskCounts) -> Masked {
        self.apply_plan(self.plan_block(text.to_owned(), state, counts))
    }

    /// Does the first half of [`mask_block`](Self::mask_block): runs all rules on `text`.
    pub fn plan_block(&self, text: String, state: &mut MaskState, counts: &mut MaskCounts) -> MaskPlan {
        let mut findings = Vec::new();
        ids::find_ids(text.as_bytes(), &mut findings);
        rules::find_secrets(&text, state, &mut findings);
        self.find_configured_secrets(&text, &mut findings);
        finding::merge_overlapping_findings(&mut findings);
        findings.iter().for_each(|finding| counts.record_mask(finding.kind));
        MaskPlan { text, findings }
    }

    /// Does the second half of [`mask_block`](Self::mask_block): replaces the secrets and ids that `plan` lists.
    pub fn apply_plan(&self, plan: MaskPlan) -> Masked {
        plan.replace_findings(&self.tagger)
    }

    /// Replaces each whole id in the regular expression `pattern` by its tag, for a
    /// [`SearchPattern`](crate::SearchPattern).
    pub fn tag_pattern_ids(&self, pattern: &str) -> String {
        replace_hex_runs(pattern, |run| Some(self.tag_ids(run, str::to_owned)).filter(|tagged| tagged != run))
    }

    /// Replaces each UUID and 32-digit hex id, and nothing else, by `spell(tag)`, so that a query matches masked text.
    pub fn tag_ids(&self, text: &str, spell: impl Fn(&str) -> String) -> String {
        let mut findings = Vec::new();
        ids::find_ids(text.as_bytes(), &mut findings);
        let mut tagged = String::with_capacity(text.len());
        let mut copied = 0;
        for id in findings {
            let tag = self.tagger.compute_tag(&text.as_bytes()[id.start..id.end]);
            tagged.extend([&text[copied..id.start], &spell(&String::from_utf8_lossy(tag.as_bytes()))]);
            copied = id.end;
        }
        tagged + &text[copied..]
    }

    /// Finds the known secrets and the user's patterns.
    fn find_configured_secrets(&self, text: &str, findings: &mut Vec<Finding>) {
        for secret in &self.known_secrets {
            let found = secret.find_iter(text.as_bytes());
            findings.extend(found.map(|start| Finding::new(start..start + secret.needle().len(), SecretKind::ApiKey)));
        }
        for pattern in &self.extra_patterns {
            let mut base = 0;
            for line in text.split_inclusive('\n') {
                let mut masks = find_mask_spans(line).peekable();
                for found in pattern.find_iter(line.trim_end_matches(['\r', '\n'])).filter(|found| !found.is_empty()) {
                    while masks.next_if(|mask| mask.end < found.end()).is_some() {}
                    if masks.peek().is_none_or(|mask| mask.start > found.start()) {
                        findings.push(Finding::new(base + found.start()..base + found.end(), SecretKind::Custom));
                    }
                }
                base += line.len();
            }
        }
    }
}

/// Shows nothing of the keys and secrets inside.
impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Masker").finish_non_exhaustive()
    }
}

/// Returns `text` with [`LINE_MASK`] for each non-empty line that differs from the same line of `other`.
fn mask_changed_lines(text: &str, other: &str) -> String {
    let mut other_lines = other.split('\n');
    let lines = text.split('\n').map(|line| if other_lines.next().unwrap_or("") == line { line } else { LINE_MASK });
    lines.collect::<Vec<_>>().join("\n")
}
