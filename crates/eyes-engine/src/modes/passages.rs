//! The built-in reader for prose and code: the definitions and the passages that rank best for the task, best first.

use eyes_code::search::{Answer, Row as AnswerRow};
use eyes_mask::{Masked, masked};
use eyes_rank::{FileMetadata, Ranking};
use eyes_text::{LineId, Ref, Selection, estimate_tokens};

use super::code::{CodeSearch, search_code};
use crate::error::Result;
use crate::job::Job;
use crate::output::{Excerpt, ModeResult, Output, Row};

/// The most that passages take by default. Usually relevance falls off earlier.
const DEFAULT_PASSAGE_TOKENS: usize = 1750;
/// The most that code takes by default. Only a long function that the task names comes near it.
const DEFAULT_CODE_TOKENS: usize = 4000;
/// The tokens of the header, the frame and the footer, which count towards `reply_tokens`.
const FRAME_TOKENS: usize = 130;
/// Next to code, other text is shown if it scores at least this fraction of the best code, within this many tokens.
const MIN_SECONDARY_RELEVANCE: f32 = 0.75;
const SECONDARY_PASSAGE_TOKENS: usize = 150;
/// The number of ranges that the footer offers.
const NEXT_BEST_COUNT: usize = 4;

/// Ranks `lines` within the job's `reply_tokens`, or within the default budgets.
pub fn run(job: &Job<'_>, lines: &Selection) -> Result<ModeResult> {
    let max_tokens = job.get_reply_token_limit().map(|limit| limit.saturating_sub(FRAME_TOKENS));
    rank_lines(job, lines, max_tokens.unwrap_or(DEFAULT_PASSAGE_TOKENS), max_tokens.unwrap_or(DEFAULT_CODE_TOKENS))
}

/// Ranks `lines` within about `max_tokens`.
pub fn rank_lines_within_budget(job: &Job<'_>, lines: &Selection, max_tokens: usize) -> Result<ModeResult> {
    rank_lines(job, lines, max_tokens, max_tokens)
}

fn rank_lines(job: &Job<'_>, lines: &Selection, passage_tokens: usize, code_tokens: usize) -> Result<ModeResult> {
    let mut reply = RankedReply::default();
    match search_code(job, lines, code_tokens)? {
        None => reply.add_passages(rank_text(job, lines, passage_tokens)?),
        Some(CodeSearch { answer, text_lines, text_relevance, .. }) => {
            tracing::debug!(text_relevance, row_count = answer.rows.len(), "searched source files");
            if answer.summary.is_some() {
                reply.add_code_answer(answer);
            } else if answer.rows.is_empty() || text_relevance > 1.0 {
                reply.next_best.extend(answer.matches.iter().take(NEXT_BEST_COUNT / 2));
                reply.add_passages(rank_text(job, &text_lines, passage_tokens)?);
            } else {
                reply.add_code_answer(answer);
                if text_relevance >= MIN_SECONDARY_RELEVANCE {
                    reply.add_passages(rank_text(job, &text_lines, passage_tokens.min(SECONDARY_PASSAGE_TOKENS))?);
                }
            }
        }
    }
    Ok(reply.into_result(job, lines))
}

/// Returns the best passages of `lines`, treating every file as prose or data.
fn rank_text(job: &Job<'_>, lines: &Selection, max_tokens: usize) -> Result<Ranking> {
    let input = job.input;
    let files = input.iter_file_ids().map(|file| {
        let mut label = Masked::default();
        input.append_line_without_name(LineId { file, line: 100 }, Default::default(), &mut label);
        let label_tokens = estimate_tokens(label.trim_end());
        FileMetadata { name: input.names.get_name(file), headings: &input.sources[file].layout.headings, label_tokens }
    });
    Ok(eyes_rank::rank_passages(input, lines, &files.collect::<Vec<_>>(), &job.build_query(), max_tokens)?)
}

/// The parts of a ranked result.
#[derive(Default)]
struct RankedReply {
    rows: Vec<Row>,
    focus: Vec<(LineId, usize)>,
    notes: Vec<Masked>,
    /// Ranges that match but are not shown, best first.
    next_best: Vec<Ref>,
}

impl RankedReply {
    fn add_passages(&mut self, ranking: Ranking) {
        for passage in ranking.first {
            self.rows.push(Row::Lines(passage.lines));
            self.focus.extend(passage.focus);
        }
        self.next_best.extend(ranking.more.iter().map(|passage| passage.lines));
    }

    fn add_code_answer(&mut self, answer: Answer) {
        self.rows.extend(answer.rows.into_iter().map(|row| match row {
            AnswerRow::Lines(lines) => Row::Lines(lines),
            AnswerRow::Annotation(lines, text) => Row::Annotation(lines, text),
        }));
        self.focus.extend(answer.focus);
        self.notes.extend(answer.summary);
    }

    fn into_result(mut self, job: &Job<'_>, ranked_lines: &Selection) -> ModeResult {
        let mut footer = Vec::new();
        if self.rows.is_empty() && !ranked_lines.is_empty() {
            self.notes.push(
                "note: no word of the task occurs in the text; try other `keywords`, in the text's language".into(),
            );
        } else if !self.next_best.is_empty() {
            let refs = self.next_best.iter().take(NEXT_BEST_COUNT).map(|lines| job.input.format_ref(*lines));
            footer.push(masked!("next best, by eyes_result {{id, select}}: {}", Masked::join(refs, " ")));
        }
        let shown = self.rows.iter().filter_map(|row| if let Row::Lines(lines) = row { Some(*lines) } else { None });
        ModeResult {
            lines: shown.collect(),
            output: Output::Ranked { rows: self.rows, footer },
            excerpt: Excerpt::from_focus(self.focus),
            summarized: vec![(ranked_lines.clone(), "ranked".into())],
            notes: self.notes,
            ..ModeResult::default()
        }
    }
}
