//! Reading line by line: the input is divided into chunks, and each chunk is one question.

use eyes_mask::{Masked, MaskedStr};
use eyes_model::Prompt;
use eyes_source::{Input, Lines};
use eyes_text::{LineId, Ref, Selection, estimate_tokens};

use super::{Question, RequestScheduler, Validation};
use crate::code::find_definition_boundaries;
use crate::error::Result;
use crate::output::UnreadLines;

/// Small models read short inputs better, whatever their context.
const MAX_CHUNK_TOKENS: usize = 6000;
const MIN_CHUNK_TOKENS: usize = 128;
/// The pieces of a split line overlap by this much, so that a phrase at the boundary is whole in one of them.
const OVERLAP_BYTES: usize = 100;

/// The lines of one request.
#[derive(Debug, Clone, Default)]
pub struct Chunk {
    /// In file and line order.
    pub lines: Vec<ShownLine>,
}

/// A line, or one piece of a line that is longer than a chunk.
#[derive(Debug, Clone)]
pub struct ShownLine {
    pub id: LineId,
    /// The byte offset of this piece in its line.
    pub offset: usize,
    /// The label, followed by the text.
    pub labelled_text: Masked,
    label_bytes: usize,
    token_count: usize,
}

impl ShownLine {
    fn new(
        input: &Input,
        id: LineId,
        offset: usize,
        text: MaskedStr<'_>,
        count_tokens: impl FnOnce(&str) -> usize,
    ) -> Self {
        let labelled_text = input.format_line(id, text);
        let label_bytes = labelled_text.len() - text.len();
        Self { id, offset, label_bytes, token_count: count_tokens(&labelled_text) + 1, labelled_text }
    }

    /// Returns the text without the label.
    pub fn get_text(&self) -> MaskedStr<'_> {
        self.labelled_text.as_masked_str().slice(self.label_bytes..self.labelled_text.len())
    }

    fn split_text_in_half(&self, input: &Input) -> Option<[Self; 2]> {
        let text = self.get_text();
        if text.len() <= 4 * OVERLAP_BYTES {
            return None;
        }
        let first_end = text.floor_char_boundary(text.len() / 2 + OVERLAP_BYTES);
        let second_start = text.floor_char_boundary(text.len() / 2);
        let ranges = [0..first_end, second_start..text.len()];
        Some(
            ranges
                .map(|range| Self::new(input, self.id, self.offset + range.start, text.slice(range), estimate_tokens)),
        )
    }
}

impl Chunk {
    /// Splits off the lines from the last of `boundaries` on. Returns an empty chunk if they exceed `max_tokens`, or if
    /// no line would remain.
    fn split_at_boundary(&mut self, boundaries: &Selection, max_tokens: usize) -> Self {
        let start = self.lines.iter().rposition(|line| line.offset == 0 && boundaries.contains(line.id));
        let start = start.filter(|&start| {
            start > 0 && self.lines[start..].iter().map(|line| line.token_count).sum::<usize>() <= max_tokens
        });
        Self { lines: self.lines.split_off(start.unwrap_or(self.lines.len())) }
    }

    /// Returns the labelled lines, followed by an empty line and `suffix`.
    pub fn render_lines_with_suffix(&self, suffix: &Masked) -> Masked {
        let byte_count: usize = self.lines.iter().map(|line| line.labelled_text.len() + 1).sum();
        let mut text = Masked::with_capacity(byte_count + 1 + suffix.len());
        self.lines.iter().for_each(|line| text.push_line(&line.labelled_text));
        text.push("\n").push(suffix);
        text
    }

    /// Returns the lines that the chunk holds, whole or in part.
    pub fn to_selection(&self) -> Selection {
        let runs = self.lines.chunk_by(|a, b| a.id.file == b.id.file && b.id.line - a.id.line <= 1);
        runs.map(|run| Ref { last: run[run.len() - 1].id.line, ..run[0].id.into() }).collect()
    }

    /// Iterates over the id and the text of each line or piece.
    pub fn iter_lines(&self) -> impl Iterator<Item = (LineId, &str)> {
        self.lines.iter().map(|line| (line.id, line.get_text().as_str()))
    }

    /// Returns the pieces of the line `id`: none if it is not in the chunk, and usually one.
    pub fn find_fragments(&self, id: LineId) -> &[ShownLine] {
        &self.lines[self.lines.partition_point(|line| line.id < id)..self.lines.partition_point(|line| line.id <= id)]
    }

    fn split_text_in_half(&self, input: &Input) -> Option<[Self; 2]> {
        let halves = match &self.lines[..] {
            [only] => only.split_text_in_half(input)?.map(|half| vec![half]),
            lines => <[_; 2]>::from(lines.split_at(lines.len() / 2)).map(<[_]>::to_vec),
        };
        Some(halves.map(|lines| Self { lines }))
    }
}

/// The prompt and the validation that a mode applies to each chunk.
pub trait ChunkReader: Sync {
    /// What a usable answer is parsed to.
    type Output: Send;

    /// The chunk precedes the task, so that a provider's prompt cache serves a second task.
    fn build_prompt(&self, chunk: &Chunk) -> Prompt;

    fn validate_answer(&self, chunk: &Chunk, answer: &Masked) -> Validation<Self::Output>;
}

/// The output of each chunk that has one, and the lines of the other chunks.
pub struct ChunkResults<T> {
    pub outputs: Vec<(Chunk, T)>,
    pub unread: Vec<UnreadLines>,
}

struct ChunkQuestion<'a, R> {
    chunk: Chunk,
    reader: &'a R,
    input: &'a Input,
}

impl<R> ChunkQuestion<'_, R> {
    /// Returns whether `answer` has refs, and none of them starts and ends on a line of the chunk.
    fn has_only_unknown_refs(&self, answer: &str) -> bool {
        let shown = self.chunk.to_selection();
        let refs: Vec<_> = answer.lines().flat_map(|line| self.input.names.find_refs(line)).collect();
        let has_shown_ref = refs.iter().any(|found| {
            let mut files = shown.files().filter(|(file, _)| found.file.map_or(!found.named, |named| named == *file));
            files.any(|(_, lines)| lines.contains(found.first) && lines.contains(found.last))
        });
        !refs.is_empty() && !has_shown_ref
    }
}

impl<R: ChunkReader> Question for ChunkQuestion<'_, R> {
    type Output = R::Output;

    fn build_prompt(&self) -> Prompt {
        self.reader.build_prompt(&self.chunk)
    }

    fn validate_answer(&self, answer: &Masked) -> Validation<R::Output> {
        match self.reader.validate_answer(&self.chunk, answer) {
            Validation::Flawed(_) if self.has_only_unknown_refs(answer) => Validation::reject_unknown_refs(),
            validation => validation,
        }
    }

    fn bisect_question(&self) -> Option<[Self; 2]> {
        Some(self.chunk.split_text_in_half(self.input)?.map(|chunk| Self { chunk, ..*self }))
    }
}

impl RequestScheduler<'_> {
    /// Sends every one of `lines` to the model.
    pub fn read_chunks<R: ChunkReader>(
        &self,
        input: &Input,
        lines: &Selection,
        reader: &R,
    ) -> Result<ChunkResults<R::Output>> {
        let budget = self.compute_input_budget(&reader.build_prompt(&Chunk::default()), MIN_CHUNK_TOKENS)?;
        let chunks = self.plan_chunks(input, lines, budget.min(MAX_CHUNK_TOKENS))?;
        let questions = chunks.into_iter().map(|chunk| ChunkQuestion { chunk, reader, input });
        let mut results = ChunkResults { outputs: Vec::new(), unread: Vec::new() };
        for (ChunkQuestion { chunk, .. }, result) in self.run_questions(questions.collect()) {
            match result {
                Ok(output) => results.outputs.push((chunk, output)),
                Err(reason) => results.unread.push(UnreadLines { lines: chunk.to_selection(), reason }),
            }
        }
        Ok(results)
    }

    fn plan_chunks(&self, input: &Input, lines: &Selection, chunk_tokens: usize) -> Result<Vec<Chunk>> {
        let boundaries = find_definition_boundaries(self.services, input, lines)?;
        let mut chunks = Vec::<Chunk>::new();
        let mut free_tokens = 0;
        let mut byte_count = 0;
        input.scan_lines(
            lines,
            |block| self.label_lines(input, block, chunk_tokens),
            |block_lines| -> Result<()> {
                for line in block_lines? {
                    if line.token_count > free_tokens {
                        let max_tokens = (chunk_tokens * 3 / 4).saturating_sub(line.token_count);
                        let last = chunks.last_mut().filter(|_| !boundaries.contains(line.id));
                        let next = last.map(|last| last.split_at_boundary(&boundaries, max_tokens)).unwrap_or_default();
                        free_tokens = chunk_tokens - next.lines.iter().map(|line| line.token_count).sum::<usize>();
                        chunks.push(next);
                    }
                    free_tokens = free_tokens.saturating_sub(line.token_count);
                    byte_count += line.get_text().len();
                    chunks.last_mut().expect("a chunk has been started").lines.push(line);
                }
                Ok(self.check_byte_quota(byte_count)?)
            },
        )?;
        Ok(chunks)
    }

    /// Labels the lines of `block`, and splits those of more than `max_tokens`.
    fn label_lines(&self, input: &Input, block: Lines<'_>, max_tokens: usize) -> Result<Vec<ShownLine>> {
        self.check_byte_quota(block.text.len())?;
        let mut lines = Vec::new();
        let mut estimator = SamplingEstimator::default();
        for (id, text) in block.iter() {
            let line = ShownLine::new(input, id, 0, text, |line| estimator.estimate_tokens(line));
            push_pieces(&mut lines, line, max_tokens, input);
        }
        Ok(lines)
    }
}

/// Estimates the tokens of short ASCII lines from a sample. Estimating every line would take a fifth of a job's CPU time.
#[derive(Default)]
struct SamplingEstimator {
    line_count: usize,
    sampled_bytes: usize,
    sampled_tokens: usize,
}

impl SamplingEstimator {
    fn estimate_tokens(&mut self, line: &str) -> usize {
        self.line_count += 1;
        if self.line_count > 200 && !self.line_count.is_multiple_of(16) && line.len() < 1000 && line.is_ascii() {
            return (line.len() * self.sampled_tokens).div_ceil(self.sampled_bytes);
        }
        let token_count = estimate_tokens(line);
        self.sampled_bytes += line.len();
        self.sampled_tokens += token_count;
        token_count
    }
}

fn push_pieces(pieces: &mut Vec<ShownLine>, line: ShownLine, max_tokens: usize, input: &Input) {
    match (line.token_count > max_tokens).then(|| line.split_text_in_half(input)).flatten() {
        Some(halves) => halves.into_iter().for_each(|half| push_pieces(pieces, half, max_tokens, input)),
        None => pieces.push(line),
    }
}
