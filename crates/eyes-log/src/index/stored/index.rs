//! The stored form of one file's index, with the state from which indexing resumes.

use eyes_text::{FileId, LineId};
use serde::{Deserialize, Serialize};

use super::lines::{StoredLines, StoredPart};
use super::template::{SEVERITIES, StoredCell, StoredStats};
use super::{DecodeError, decode, decode_variant, encode, encode_variant, require_condition};
use crate::index::codes::{LaterPart, starts_part};
use crate::index::fields::KnownKeys;
use crate::index::indexer::Indexer;
use crate::index::pending::{PendingRecord, PendingRecords};
use crate::lexer::source::{ServiceTimes, SourceId};
use crate::lexer::token::Token;
use crate::record::boundary::{RecordJoiner, SignatureText};
use crate::template::id::TemplateId;
use crate::template::signature::{Cell, Signature, find_unsaturated_cells};
use crate::template::table::SignatureTable;

const INDEX_VERSION: u8 = 2;

#[derive(Serialize, Deserialize)]
struct StoredSignature<'a> {
    id: [u8; 8],
    #[serde(borrow)]
    cells: Vec<StoredCell<'a>>,
    is_mixed: bool,
    severity: u8,
    stats: StoredStats,
    example: &'a str,
}

#[derive(Serialize, Deserialize)]
struct StoredPendingRecord {
    first_line: u64,
    last_line: u64,
    line_count: u64,
    millis: Option<i64>,
    source: SourceId,
    joiner: Option<RecordJoiner>,
    text: String,
    /// The start, end and `is_word` of each token of `text`.
    tokens: Vec<(u32, u32, bool)>,
    later_parts: Vec<StoredPart>,
}

#[derive(Serialize, Deserialize)]
struct StoredIndex<'a> {
    #[serde(borrow)]
    signatures: Vec<StoredSignature<'a>>,
    byte_budget: usize,
    common_words: Option<Vec<&'a str>>,
    lines: StoredLines,
    pending_records: Vec<StoredPendingRecord>,
    current_source: SourceId,
    known_keys: Vec<&'a str>,
    previous_millis: Option<i64>,
    service_times: ServiceTimes<i64>,
}

pub(in crate::index) fn encode_indexer(indexer: &Indexer) -> Vec<u8> {
    let table = &indexer.table;
    let header = StoredIndex {
        signatures: table.signatures.iter().map(StoredSignature::from).collect(),
        byte_budget: table.byte_budget,
        common_words: table.common_words.as_ref().map(|words| words.iter().map(|word| &**word).collect()),
        lines: StoredLines::from(&indexer.lines),
        pending_records: indexer.pending.records().iter().map(StoredPendingRecord::from).collect(),
        current_source: indexer.pending.current_source(),
        known_keys: indexer.known_keys.0.iter().map(|key| &**key).collect(),
        previous_millis: indexer.previous_millis,
        service_times: indexer.service_times.clone(),
    };
    encode(INDEX_VERSION, &header, &indexer.lines.codes)
}

/// Decodes the index of one whole file, which is now the job's file number `file`.
pub(in crate::index) fn decode_indexer(bytes: &[u8], file: FileId) -> Result<Indexer, DecodeError> {
    let (mut header, codes): (StoredIndex<'_>, _) = decode(INDEX_VERSION, bytes)?;
    header.signatures.iter_mut().for_each(|signature| signature.stats.file = file);
    header.lines.set_file(file);
    require_condition(header.lines.runs.iter().all(|run| run.1 == 1))?;
    let lines = header.lines.into_lines(codes, header.signatures.len())?;
    let pending = header.pending_records.into_iter().map(|record| record.into_record(file, lines.codes.len() as u64));
    let pending = PendingRecords::from_parts(pending.collect::<Result<_, _>>()?, header.current_source);
    let starts_pending = pending.records().front().is_some_and(|record| record.first.line == 1);
    require_condition(starts_pending || lines.codes.first().is_none_or(|&code| starts_part(code)))?;
    let signatures = header.signatures.into_iter().map(Signature::try_from).collect::<Result<_, _>>()?;
    let common_words = header.common_words.map(|words| words.into_iter().map(Box::from).collect());
    Ok(Indexer {
        table: SignatureTable::from_parts(signatures, header.byte_budget, common_words),
        lines,
        pending,
        known_keys: KnownKeys(header.known_keys.into_iter().map(Box::from).collect()),
        previous_millis: header.previous_millis,
        service_times: header.service_times,
    })
}

impl<'a> From<&'a Signature> for StoredSignature<'a> {
    fn from(signature: &'a Signature) -> Self {
        Self {
            id: signature.id.0.to_le_bytes(),
            cells: signature.cells.iter().map(StoredCell::from).collect(),
            is_mixed: signature.is_mixed,
            severity: encode_variant(&SEVERITIES, signature.severity),
            stats: StoredStats::from(&signature.stats),
            example: &signature.example,
        }
    }
}

impl TryFrom<StoredSignature<'_>> for Signature {
    type Error = DecodeError;

    fn try_from(stored: StoredSignature<'_>) -> Result<Self, DecodeError> {
        let cells: Vec<Cell> = stored.cells.into_iter().map(Cell::try_from).collect::<Result<_, _>>()?;
        Ok(Self {
            id: TemplateId(u64::from_le_bytes(stored.id)),
            unsaturated_cells: find_unsaturated_cells(&cells),
            cells,
            is_mixed: stored.is_mixed,
            severity: decode_variant(&SEVERITIES, stored.severity)?,
            stats: stored.stats.into(),
            example: stored.example.to_owned(),
        })
    }
}

impl From<&PendingRecord> for StoredPendingRecord {
    fn from(record: &PendingRecord) -> Self {
        let SignatureText { text, tokens } = &record.signature_text;
        Self {
            first_line: record.first.line,
            last_line: record.last_line,
            line_count: record.line_count,
            millis: record.millis,
            source: record.source,
            joiner: record.joiner.clone(),
            text: text.clone(),
            tokens: tokens.iter().map(|token| (token.start, token.end, token.is_word)).collect(),
            later_parts: record.later_parts.iter().map(StoredPart::from).collect(),
        }
    }
}

impl StoredPendingRecord {
    /// Validates that the record lies within the first `indexed_line_count` lines of `file`.
    fn into_record(self, file: FileId, indexed_line_count: u64) -> Result<PendingRecord, DecodeError> {
        let Self { first_line, last_line, line_count, millis, source, joiner, text, .. } = self;
        let tokens: Vec<Token> =
            self.tokens.into_iter().map(|(start, end, is_word)| Token { start, end, is_word }).collect();
        let later_parts = self.later_parts.into_iter().map(|mut part| {
            part.file = file;
            LaterPart::try_from(part)
        });
        let later_parts: Vec<LaterPart> = later_parts.collect::<Result<_, _>>()?;
        require_condition(
            (1..=last_line).contains(&first_line)
                && last_line <= indexed_line_count
                && tokens.iter().all(|token| text.get(token.get_range()).is_some())
                && later_parts.iter().all(|part| (first_line..=last_line).contains(&part.line)),
        )?;
        let first = LineId { file, line: first_line };
        let signature_text = SignatureText { text, tokens };
        Ok(PendingRecord { first, last_line, line_count, millis, source, joiner, signature_text, later_parts })
    }
}
