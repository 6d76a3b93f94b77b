//! A result's own copy of its source lines, which outlives the source.

use std::ops::ControlFlow;

use eyes_mask::Masked;
use eyes_source::{Input, Lines};
use eyes_text::{LineId, Ref, Selection};

use crate::error::Result;

/// How much text a running job holds. Lines beyond it are read from the source again.
const MAX_HELD_BYTES: usize = 64 << 20;

/// The first lines of a selection, in order.
#[derive(Debug, Default)]
pub struct Excerpt {
    runs: Vec<Run>,
    byte_count: usize,
    /// The byte offset to keep in view when a long line is truncated.
    pub focus: Vec<(LineId, usize)>,
    /// The first and last line of each further part of the text, which is in the store and is loaded on demand.
    pub stored_chunks: Vec<(LineId, LineId)>,
}

/// Adjacent lines, each ended by `\n`.
#[derive(Debug)]
pub struct Run {
    pub range: Ref,
    pub text: Masked,
}

impl From<Lines<'_>> for Run {
    fn from(Lines { file, first_line, text }: Lines<'_>) -> Self {
        let line_count = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        Self { range: Ref { file, first: first_line, last: first_line + line_count - 1 }, text: text.to_masked() }
    }
}

impl Run {
    pub fn as_lines(&self) -> Lines<'_> {
        Lines { file: self.range.file, first_line: self.range.first, text: self.text.as_masked_str() }
    }

    pub fn get_line_count(&self) -> u64 {
        self.range.last - self.range.first + 1
    }

    /// Its size in memory.
    pub fn byte_count(&self) -> usize {
        self.text.len() + size_of::<Self>()
    }
}

impl Excerpt {
    /// An excerpt with no text yet, which the pipeline fills.
    pub fn from_focus(focus: Vec<(LineId, usize)>) -> Self {
        Self { focus, ..Self::default() }
    }

    /// Copies `lines` from `input`, as far as they fit.
    pub fn from_input(input: &Input, lines: &Selection) -> Result<Self> {
        let mut excerpt = Self::default();
        input.scan_until_break(lines, |lines| Run::from(lines), |run| excerpt.push(run))?;
        Ok(excerpt)
    }

    /// Appends the next lines. Breaks, now and from then on, once the excerpt is full.
    pub fn push(&mut self, run: Run) -> ControlFlow<()> {
        if self.byte_count > MAX_HELD_BYTES {
            return ControlFlow::Break(());
        }
        self.byte_count += run.byte_count();
        self.runs.push(run);
        ControlFlow::Continue(())
    }

    /// Drops the lines that are not in `retained`.
    pub fn retain_lines(&mut self, retained: &Selection) {
        // The runs are edited in place, as there can be 100,000 of them.
        let mut split_runs = Vec::new();
        self.runs.retain(|run| {
            let Ref { file, first, last } = run.range;
            let lines = retained.get_line_set(file);
            let is_whole = lines.iter_ranges_within(first, last).eq([(first, last)]);
            if !is_whole {
                split_runs.extend(run.as_lines().select_runs(run.get_line_count(), lines).map(Run::from));
            }
            is_whole
        });
        self.runs.append(&mut split_runs);
        self.runs.sort_by_key(|run| run.range);
        self.byte_count = self.runs.iter().map(Run::byte_count).sum();
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut Masked> {
        self.runs.iter_mut().map(|run| &mut run.text)
    }

    /// Returns the lines whose text it holds.
    pub fn to_selection(&self) -> Selection {
        self.runs.iter().map(|run| run.range).collect()
    }
}

impl FromIterator<Run> for Excerpt {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let runs: Vec<Run> = runs.into_iter().collect();
        Self { byte_count: runs.iter().map(Run::byte_count).sum(), runs, ..Self::default() }
    }
}
