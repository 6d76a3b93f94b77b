//! The indexing pass: blocks are tokenized on every thread, and their records are counted in line order.

use std::ops::Range;

use eyes_text::{Block, LineId, Ref, split_lines};

use crate::index::abridge::{MAX_UNABRIDGED_BYTES, append_abridged_line};
use crate::index::codes::{DETAIL_LINE, LaterPart, encode_role};
use crate::index::fields::{IndexedField, KnownKeys, list_record_fields, merge_fields};
use crate::index::histogram::TimeHistogram;
use crate::index::pending::{IndexedLine, JoinResult, PendingRecord, PendingRecords};
use crate::lexer::lexicon::Severity;
use crate::lexer::source::{ServiceTimes, SourceId};
use crate::lexer::token::Token;
use crate::record::boundary::{RecordJoiner, SignatureText};
use crate::record::format::{LogFormat, ParsedLine};
use crate::record::line_kind::LineKind;
use crate::template::signature::{TokenizedRecord, hash_signature};
use crate::template::stats::{RecordStats, TimeSpan, extend_time_span};
use crate::template::table::SignatureTable;

/// The number of lines that share one entry of [`FoldedFile::chunk_time_spans`].
pub(super) const CHUNK_LINES: u64 = 1024;

/// The indexed lines of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FoldedFile {
    /// The count, first line and time span of the file's records.
    pub stats: RecordStats,
    /// The bytes of masked text in those records.
    pub byte_count: u64,
    /// The time span of the records that start in each chunk of `CHUNK_LINES` lines.
    pub(super) chunk_time_spans: Vec<TimeSpan>,
}

/// Adjacent indexed lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct LineRun {
    pub lines: Ref,
    /// The index of the code of the first line.
    pub code_offset: usize,
}

/// What is known about each indexed line and file.
#[derive(Debug, Default, PartialEq)]
pub(super) struct IndexedLines {
    /// One code for each line of `runs`.
    pub codes: Vec<u16>,
    pub runs: Vec<LineRun>,
    /// Ordered by record, and then by line.
    pub later_parts: Vec<LaterPart>,
    /// The first line and the time of each record that has no timestamp and inherits the time of its service.
    pub inherited_times: Vec<(LineId, i64)>,
    pub files: Vec<FoldedFile>,
    pub histogram: TimeHistogram,
    /// In order of first appearance.
    pub fields: Vec<IndexedField>,
}

impl IndexedLines {
    /// Appends a run whose codes are about to be pushed.
    pub fn push_run(&mut self, lines: Ref) {
        self.runs.push(LineRun { lines, code_offset: self.codes.len() });
    }

    /// Sets the code of line number `line` of the last run.
    fn set_code(&mut self, line: u64, code: u16) {
        let run = self.runs.last().expect("a pending record is in the last run");
        self.codes[run.code_offset + (line - run.lines.first) as usize] = code;
    }
}

/// A block after all the work that depends on no other block.
#[derive(Debug)]
pub(super) struct TokenizedBlock {
    pub first: LineId,
    byte_count: usize,
    /// The lines, of which huge ones are abridged.
    text: String,
    tokens: Vec<Token>,
    lines: Vec<TokenizedLine>,
}

#[derive(Debug)]
struct TokenizedLine {
    text: Range<usize>,
    tokens: Range<usize>,
    signature_hash: u64,
    parsed: ParsedLine,
    /// If the line starts a record, no later line joins it.
    is_whole_record: bool,
}

impl TokenizedBlock {
    pub fn new(block: Block<'_>, format: &LogFormat) -> Self {
        let mut tokens = Vec::with_capacity(block.text.len() / 6);
        let mut lines = Vec::with_capacity(block.text.len() / 80);
        let is_abridged = block.text.len() > MAX_UNABRIDGED_BYTES;
        let mut text = if is_abridged { String::new() } else { block.text.to_owned() };
        let mut start = 0;
        for mut line in split_lines(block.text) {
            let first_token = tokens.len();
            let parsed = format.parse_line(line, &mut tokens);
            if is_abridged {
                append_abridged_line(line, &mut tokens[first_token..], &mut text);
                line = &text[start..text.len() - 1];
            }
            lines.push(TokenizedLine {
                text: start..start + line.len(),
                tokens: first_token..tokens.len(),
                signature_hash: hash_signature(line, &tokens[first_token..]),
                parsed,
                is_whole_record: false,
            });
            start += line.len() + 1;
        }
        mark_single_line_records(&mut lines, format.get_max_gap_lines());
        let first = LineId { file: block.file, line: block.first_line };
        Self { first, byte_count: block.text.len(), text, tokens, lines }
    }
}

/// Marks the lines that only plain ones follow, for more than `max_gap` lines. Most records then bypass the queue.
fn mark_single_line_records(lines: &mut [TokenizedLine], max_gap: u64) {
    let mut plain_count = 0;
    for TokenizedLine { parsed, is_whole_record, .. } in lines.iter_mut().rev() {
        *is_whole_record = plain_count > max_gap && parsed.kind == LineKind::Plain && !parsed.is_partial;
        plain_count = if parsed.is_plain() { plain_count + 1 } else { 0 };
    }
}

/// Counts the records of blocks that it is given in line order.
#[derive(Debug, Default)]
pub(super) struct Indexer {
    pub table: SignatureTable,
    pub lines: IndexedLines,
    pub pending: PendingRecords,
    pub known_keys: KnownKeys,
    /// The time of the last counted record, which a record with no timestamp inherits.
    pub previous_millis: Option<i64>,
    /// In a log of several services, these times take precedence over `previous_millis`.
    pub service_times: ServiceTimes<i64>,
}

impl Indexer {
    /// Whether `line` directly follows the last indexed line.
    pub fn is_next_line(&self, line: LineId) -> bool {
        self.lines.runs.last().is_some_and(|run| run.lines.file == line.file && run.lines.last + 1 == line.line)
    }

    /// Counts the records of `block`. If it does not follow the last line, [`Self::end_run`] must have been called.
    pub fn add_block(&mut self, block: &TokenizedBlock, format: &LogFormat) {
        self.extend_run(block);
        let has_timestamps = format.has_timestamps();
        let max_gap = format.get_max_gap_lines();
        for (number, tokenized) in (block.first.line..).zip(&block.lines) {
            let line = IndexedLine {
                id: LineId { line: number, ..block.first },
                text: &block.text[tokenized.text.clone()],
                tokens: &block.tokens[tokenized.tokens.clone()],
                parsed: &tokenized.parsed,
                millis: tokenized.parsed.millis.filter(|_| has_timestamps),
            };
            let joiner = match self.pending.join_line(line, max_gap) {
                JoinResult::StartsRecord(joiner) => joiner,
                JoinResult::Joined(role) => {
                    self.lines.codes.push(encode_role(role));
                    continue;
                }
            };
            while self.pending.has_complete_record(number + 1, max_gap) {
                self.count_pending_record(format);
            }
            if tokenized.is_whole_record && self.pending.records().is_empty() {
                let IndexedLine { id: first, millis, text, tokens, .. } = line;
                let record = TokenizedRecord { first, line_count: 1, millis, text, tokens, format };
                let code = self.count_record(tokenized.signature_hash, self.pending.current_source(), record);
                self.lines.codes.push(code);
            } else {
                let start_joiner = || joiner.unwrap_or_else(|| RecordJoiner::from_first_line(line.parsed));
                self.pending.push_record(line, (!tokenized.is_whole_record).then(start_joiner));
                self.lines.codes.push(DETAIL_LINE);
            }
        }
    }

    /// Counts the pending records, which have `format`. No record crosses the end of a file or filtered lines.
    pub fn end_run(&mut self, format: &LogFormat) {
        while !self.pending.records().is_empty() {
            self.count_pending_record(format);
        }
        self.pending = PendingRecords::default();
        self.previous_millis = None;
        self.service_times = ServiceTimes::default();
    }

    /// Appends the lines of `later`, an ended index of a later file that has `format`.
    pub fn append(&mut self, later: Self, format: &LogFormat) {
        if self.lines.runs.is_empty() {
            *self = later;
            return;
        }
        let signatures = later.table.signatures.into_iter();
        let new_codes: Vec<u16> = signatures.map(|signature| self.table.merge_signature(signature, format)).collect();
        let offset = self.lines.codes.len();
        let runs = later.lines.runs.iter().map(|run| LineRun { code_offset: run.code_offset + offset, ..*run });
        let codes = later.lines.codes.iter().map(|&code| new_codes.get(usize::from(code)).copied().unwrap_or(code));
        self.lines.runs.extend(runs);
        self.lines.codes.extend(codes);
        self.lines.later_parts.extend(later.lines.later_parts);
        self.lines.inherited_times.extend(later.lines.inherited_times);
        self.lines.files.extend(later.lines.files);
        merge_fields(&mut self.lines.fields, later.lines.fields);
        self.lines.histogram.merge(&later.lines.histogram);
    }

    fn extend_run(&mut self, block: &TokenizedBlock) {
        let LineId { file, line: first } = block.first;
        let last = first + block.lines.len() as u64 - 1;
        let is_adjacent = self.is_next_line(block.first);
        match self.lines.runs.last_mut() {
            Some(run) if is_adjacent => run.lines.last = last,
            _ => self.lines.push_run(Ref { file, first, last }),
        }
        let byte_count = block.byte_count as u64;
        match self.lines.files.last_mut() {
            Some(folded) if folded.stats.first.file == file => folded.byte_count += byte_count,
            _ => {
                let stats = RecordStats::new(block.first);
                self.lines.files.push(FoldedFile { stats, byte_count, chunk_time_spans: Vec::new() });
            }
        }
    }

    /// Counts the first pending record, and sets the codes of its parts.
    fn count_pending_record(&mut self, format: &LogFormat) {
        let Some(pending) = self.pending.pop_record() else { return };
        let PendingRecord { first, line_count, millis, source, signature_text, mut later_parts, .. } = pending;
        let SignatureText { text, tokens } = &signature_text;
        let record = TokenizedRecord { first, line_count, millis, text, tokens, format };
        let code = self.count_record(hash_signature(text, tokens), source, record);
        self.lines.set_code(first.line, code);
        for part in &later_parts {
            self.lines.set_code(part.line, code);
        }
        self.lines.later_parts.append(&mut later_parts);
        self.pending.recycle_text(signature_text);
    }

    /// Returns the time of `record` or else the last one of its `service`.
    fn resolve_service_time(&mut self, service: SourceId, record: TokenizedRecord<'_>) -> Option<i64> {
        if let Some(millis) = record.millis {
            self.service_times.set_time(service, record.first.line, millis);
            return Some(millis);
        }
        let millis = self.service_times.get_time(service, record.first.line)?;
        self.lines.inherited_times.push((record.first, millis));
        Some(millis)
    }

    /// Counts `record` in its signature, its file and the histogram, and returns the index of the signature.
    #[inline]
    fn count_record(&mut self, signature_hash: u64, source: SourceId, record: TokenizedRecord<'_>) -> u16 {
        let millis =
            if record.format.has_service_times() { self.resolve_service_time(source, record) } else { record.millis };
        let millis = millis.or(self.previous_millis);
        self.previous_millis = millis;
        let code = self.table.add_record(signature_hash, TokenizedRecord { millis, ..record });
        let signature = &self.table.signatures[usize::from(code)];
        if signature.stats.record_count == 1 && self.known_keys.add_keys(&signature.cells) {
            merge_fields(&mut self.lines.fields, list_record_fields(record));
        }
        let Some(file) = self.lines.files.last_mut() else { return code };
        file.stats.add_record(record.line_count, millis);
        if let Some(millis) = millis {
            let chunk = ((record.first.line - 1) / CHUNK_LINES) as usize;
            if file.chunk_time_spans.len() <= chunk {
                file.chunk_time_spans.resize(chunk + 1, None);
            }
            extend_time_span(&mut file.chunk_time_spans[chunk], millis);
            self.lines.histogram.add_record(millis, signature.severity == Severity::Error);
        }
        code
    }
}
