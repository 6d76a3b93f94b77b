//! The records that have started and are not counted yet.
//!
//! Several services, streams or processes can write to one file, so a record stays open while lines of other sources
//! follow it. Records are counted in the order of their first lines: a closed one waits behind an earlier open one.

use std::collections::VecDeque;

use eyes_text::LineId;
use foldhash::HashMap;

use crate::index::codes::{LaterPart, encode_role};
use crate::lexer::lexicon::Severity;
use crate::lexer::outcome::compute_severity;
use crate::lexer::source::SourceId;
use crate::lexer::token::Token;
use crate::record::boundary::{LineRole, RecordJoiner, SignatureText};
use crate::record::format::ParsedLine;

/// A record gets no further part at this many lines from its start, which bounds the length of the queue.
const MAX_SPAN_LINES: u64 = 50_000;

/// A line with its tokens and its position.
#[derive(Clone, Copy)]
pub(super) struct IndexedLine<'a> {
    pub id: LineId,
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub parsed: &'a ParsedLine,
    /// The line's time, if the file's timestamps give times.
    pub millis: Option<i64>,
}

#[derive(Debug)]
pub(super) struct PendingRecord {
    pub first: LineId,
    pub last_line: u64,
    pub line_count: u64,
    /// The time of its first line that has one.
    pub millis: Option<i64>,
    pub source: SourceId,
    /// `None` once no line can join the record.
    pub joiner: Option<RecordJoiner>,
    pub signature_text: SignatureText,
    pub later_parts: Vec<LaterPart>,
}

impl PendingRecord {
    /// Whether `line` is near enough to join the record, which `max_gap` lines of other sources may interrupt.
    fn is_within_gap_limit(&self, line: u64, max_gap: u64) -> bool {
        let gap = line - self.last_line - 1;
        gap == 0 || gap <= max_gap && line - self.first.line < MAX_SPAN_LINES
    }

    fn append_line(&mut self, line: IndexedLine<'_>, role: LineRole) {
        if line.id.line > self.last_line + 1 {
            self.later_parts.push(LaterPart { record: self.first, line: line.id.line, role_code: encode_role(role) });
        }
        self.last_line = line.id.line;
        self.line_count += 1;
        self.millis = self.millis.or(line.millis);
        if role == LineRole::Signature {
            self.signature_text.push(line.text, line.tokens);
        }
    }
}

/// The result of offering a line to the open record of its source.
pub(super) enum JoinResult {
    /// The line has joined the record, in this role.
    Joined(LineRole),
    /// The line starts a record. The state is that after the line, if the source had an open record.
    StartsRecord(Option<RecordJoiner>),
}

/// A queue of records in the order of their first lines. A record's sequence number is its index plus `popped_count`.
#[derive(Debug, Default)]
pub(super) struct PendingRecords {
    records: VecDeque<PendingRecord>,
    popped_count: usize,
    /// The source of the last line.
    current_source: SourceId,
    /// The sequence number of the open record of `current_source`.
    current: Option<usize>,
    /// The sequence numbers of the open records of all other sources.
    suspended: HashMap<SourceId, usize>,
    /// The cleared buffers of counted records.
    spare_texts: Vec<SignatureText>,
}

impl PendingRecords {
    /// Restores a queue from its [`Self::records`] and its [`Self::current_source`].
    pub fn from_parts(records: VecDeque<PendingRecord>, current_source: SourceId) -> Self {
        let open = records.iter().zip(0..).filter(|(record, _)| record.joiner.is_some());
        let mut suspended: HashMap<SourceId, usize> = open.map(|(record, index)| (record.source, index)).collect();
        Self { current: suspended.remove(&current_source), suspended, records, current_source, ..Self::default() }
    }

    pub fn records(&self) -> &VecDeque<PendingRecord> {
        &self.records
    }

    pub fn current_source(&self) -> SourceId {
        self.current_source
    }

    /// Adds `line` to the open record of its source if it continues that record, and otherwise closes the record.
    #[inline]
    pub fn join_line(&mut self, line: IndexedLine<'_>, max_gap: u64) -> JoinResult {
        if let Some(source) = line.parsed.source.filter(|source| *source != self.current_source) {
            self.switch_source(source);
        }
        let Some(number) = self.current else { return JoinResult::StartsRecord(None) };
        let record = &mut self.records[number - self.popped_count];
        let is_within_gap_limit = record.is_within_gap_limit(line.id.line, max_gap);
        let SignatureText { text, tokens } = &record.signature_text;
        let joiner = record.joiner.as_mut().filter(|_| is_within_gap_limit);
        match joiner.map(|joiner| joiner.assign_role(line.parsed, || compute_severity(text, tokens) > Severity::Normal))
        {
            Some(role) if role != LineRole::First => {
                record.append_line(line, role);
                JoinResult::Joined(role)
            }
            _ => {
                self.current = None;
                JoinResult::StartsRecord(record.joiner.take().filter(|_| is_within_gap_limit))
            }
        }
    }

    fn switch_source(&mut self, source: SourceId) {
        if let Some(number) = self.current {
            self.suspended.insert(self.current_source, number);
        }
        self.current_source = source;
        self.current = self.suspended.remove(&source);
    }

    /// Appends the record that `line` starts. It is open if it has a `joiner`.
    pub fn push_record(&mut self, line: IndexedLine<'_>, joiner: Option<RecordJoiner>) {
        let mut signature_text = self.spare_texts.pop().unwrap_or_default();
        signature_text.push(line.text, line.tokens);
        self.current = joiner.is_some().then_some(self.popped_count + self.records.len());
        self.records.push_back(PendingRecord {
            first: line.id,
            last_line: line.id.line,
            line_count: 1,
            millis: line.millis,
            source: self.current_source,
            joiner,
            signature_text,
            later_parts: Vec::new(),
        });
    }

    /// Whether the queue has a first record that neither `next_line` nor a later line can join.
    #[inline]
    pub fn has_complete_record(&self, next_line: u64, max_gap: u64) -> bool {
        self.records
            .front()
            .is_some_and(|record| record.joiner.is_none() || !record.is_within_gap_limit(next_line, max_gap))
    }

    /// Removes the first record. Its text should be passed to [`Self::recycle_text`].
    pub fn pop_record(&mut self) -> Option<PendingRecord> {
        let record = self.records.pop_front()?;
        if self.current == Some(self.popped_count) {
            self.current = None;
        } else if record.joiner.is_some() {
            self.suspended.remove(&record.source);
        }
        self.popped_count += 1;
        Some(record)
    }

    pub fn recycle_text(&mut self, mut signature_text: SignatureText) {
        signature_text.clear();
        self.spare_texts.push(signature_text);
    }
}
