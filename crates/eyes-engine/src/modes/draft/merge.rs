//! Merges the drafts of the chunks, in several levels if they do not fit one request.
//!
//! A merged draft is checked against the source lines that its notes cite, never against the notes, so an error in a
//! note is not accepted when it is repeated.

use eyes_check::draft::{Draft, DraftLine};
use eyes_mask::{Masked, masked};
use eyes_model::Prompt;
use eyes_text::{Selection, estimate_tokens};

use super::{DraftWriter, RULES};
use crate::modes::checked::classify_answer;
use crate::scheduler::{Chunk, Question, RequestScheduler, Validation, split_into_even_batches};

/// The most tokens of notes in one request. Small models omit the middle of a longer input.
const MAX_BATCH_TOKENS: usize = 16_000;
const MAX_LEVELS: usize = 8;

const ROLE: &str = "You merge notes, taken from the parts of a long text, into one answer to a task. \
Each note ends with the labels of the lines that show it. Keep what matters most, join repeats, and keep both sides of a disagreement. \
Use only the notes, and only their labels.";

#[derive(Default)]
pub struct MergeResult {
    pub draft: Draft,
    /// The notes that cite no shown line. They are not merged, because they could not be checked again.
    pub dropped_notes: Vec<DraftLine>,
    /// Why `draft` is still a sequence of notes.
    pub failure: Option<Masked>,
}

/// Merges the `notes` that were written from `chunks`.
pub(super) fn merge_notes(
    writer: &DraftWriter<'_>,
    scheduler: &RequestScheduler<'_>,
    chunks: &[Chunk],
    mut notes: Vec<DraftLine>,
) -> MergeResult {
    let empty_prompt = Batch { writer, chunks, notes: Vec::new() }.build_prompt();
    let token_budget = scheduler.compute_input_budget(&empty_prompt, 0).unwrap_or(0).min(MAX_BATCH_TOKENS);
    let mut merged = MergeResult::default();
    for level in 1.. {
        merged.dropped_notes.extend(notes.extract_if(.., |note| note.has_failed_check() && note.refs.is_empty()));
        notes.retain(|note| !note.text.trim().is_empty());
        if notes.iter().all(|note| note.refs.is_empty()) {
            return merged;
        }
        let previous_tokens: usize = notes.iter().map(estimate_note_tokens).sum();
        let batches = split_into_even_batches(std::mem::take(&mut notes), token_budget, estimate_note_tokens);
        let results =
            scheduler.run_questions(batches.into_iter().map(|notes| Batch { writer, chunks, notes }).collect());
        let is_last_level = results.len() == 1;
        for (batch, result) in results {
            match result {
                Ok(draft) => notes.extend(draft.lines),
                Err(reason) => {
                    merged.failure = Some(reason);
                    notes.extend(batch.notes);
                }
            }
        }
        if is_last_level || merged.failure.is_some() {
            break;
        }
        // Another level would be billed and would change little.
        if level == MAX_LEVELS || notes.iter().map(estimate_note_tokens).sum::<usize>() > previous_tokens / 10 * 9 {
            merged.failure = Some("the model did not shorten the notes enough to merge them; narrow the task".into());
            break;
        }
    }
    MergeResult { draft: Draft { lines: notes }, ..merged }
}

fn estimate_note_tokens(note: &DraftLine) -> usize {
    estimate_tokens(&note.text) + 1
}

/// The notes of one request.
struct Batch<'a> {
    writer: &'a DraftWriter<'a>,
    chunks: &'a [Chunk],
    notes: Vec<DraftLine>,
}

impl Question for Batch<'_> {
    type Output = Draft;

    fn build_prompt(&self) -> Prompt {
        let job = self.writer.job;
        let notes = Masked::join(self.notes.iter().map(|note| job.services.masker.mask(&note.text)), "\n");
        let user = masked!(
            "Notes:\n{}\n\nTask: {}\nWrite one answer from the notes. End each line with its labels.",
            notes,
            job.task
        );
        Prompt { system: masked!("{}\n{}", ROLE, RULES), user, max_tokens: self.writer.max_tokens, json_schema: None }
    }

    fn validate_answer(&self, answer: &Masked) -> Validation<Draft> {
        let cited: Selection = self.notes.iter().flat_map(|note| note.refs.iter().copied()).collect();
        let lines = self.chunks.iter().flat_map(Chunk::iter_lines).filter(|(at, _)| cited.contains(*at));
        let draft = self.writer.check_draft(answer, lines).filter(|draft| !draft.collect_cited_lines().is_empty());
        classify_answer(draft, Draft::has_fault, "the model made no cited draft of the notes")
    }

    fn bisect_question(&self) -> Option<[Self; 2]> {
        let halves = <[_; 2]>::from(self.notes.split_at(self.notes.len() / 2));
        (self.notes.len() > 1).then(|| halves.map(|notes| Self { notes: notes.to_vec(), ..*self }))
    }
}
