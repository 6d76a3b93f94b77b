//! The stored form of what an index knows about its lines and files.

use eyes_text::{FileId, LineId, Ref};
use serde::{Deserialize, Serialize};

use super::template::StoredStats;
use super::{DecodeError, decode_variant, encode_variant, require_condition};
use crate::field::ValueKind;
use crate::index::codes::{DETAIL_LINE, LaterPart, SIGNATURE_LINE, starts_part};
use crate::index::fields::IndexedField;
use crate::index::histogram::{BUCKET_WIDTHS, BucketCounts, TimeHistogram};
use crate::index::indexer::{FoldedFile, IndexedLines, LineRun};

/// A kind is stored as its index in this array.
const VALUE_KINDS: [ValueKind; 7] = [
    ValueKind::Number,
    ValueKind::Size,
    ValueKind::Duration,
    ValueKind::Date,
    ValueKind::Boolean,
    ValueKind::Json,
    ValueKind::Text,
];

#[derive(Serialize, Deserialize)]
struct StoredFile {
    stats: StoredStats,
    byte_count: u64,
    chunk_time_spans: Vec<Option<(i64, i64)>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPart {
    pub file: FileId,
    record_line: u64,
    /// The distance of the part's first line from `record_line`.
    line_offset: u32,
    is_signature_line: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredField {
    file: FileId,
    name: String,
    is_positional: bool,
    kind: u8,
    example: String,
    is_structural: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLines {
    /// The file, first line and last line of each run.
    pub runs: Vec<(FileId, u64, u64)>,
    later_parts: Vec<StoredPart>,
    /// The file, first line and time of each record that has the time of its service.
    inherited_times: Vec<(FileId, u64, i64)>,
    files: Vec<StoredFile>,
    fields: Vec<StoredField>,
    bucket_width: i64,
    /// The start, record count and error count of each bucket.
    buckets: Vec<(i64, u64, u64)>,
}

impl From<&LaterPart> for StoredPart {
    fn from(&LaterPart { record, line, role_code }: &LaterPart) -> Self {
        let line_offset = (line - record.line) as u32;
        Self {
            file: record.file,
            record_line: record.line,
            line_offset,
            is_signature_line: role_code == SIGNATURE_LINE,
        }
    }
}

impl TryFrom<StoredPart> for LaterPart {
    type Error = DecodeError;

    fn try_from(stored: StoredPart) -> Result<Self, DecodeError> {
        Ok(Self {
            record: LineId { file: stored.file, line: stored.record_line },
            line: stored.record_line.checked_add(stored.line_offset.into()).ok_or(DecodeError::Corrupt)?,
            role_code: if stored.is_signature_line { SIGNATURE_LINE } else { DETAIL_LINE },
        })
    }
}

impl From<&IndexedField> for StoredField {
    fn from(field: &IndexedField) -> Self {
        let IndexedField { file, name, is_positional, kind, example, is_structural } = field.clone();
        Self { file, name, is_positional, kind: encode_variant(&VALUE_KINDS, kind), example, is_structural }
    }
}

impl TryFrom<StoredField> for IndexedField {
    type Error = DecodeError;

    fn try_from(stored: StoredField) -> Result<Self, DecodeError> {
        let StoredField { file, name, is_positional, kind, example, is_structural } = stored;
        Ok(Self { file, name, is_positional, kind: decode_variant(&VALUE_KINDS, kind)?, example, is_structural })
    }
}

impl From<&IndexedLines> for StoredLines {
    fn from(lines: &IndexedLines) -> Self {
        let files = lines.files.iter().map(|file| StoredFile {
            stats: StoredStats::from(&file.stats),
            byte_count: file.byte_count,
            chunk_time_spans: file.chunk_time_spans.clone(),
        });
        let buckets = lines.histogram.list_sorted_buckets().into_iter();
        Self {
            runs: lines.runs.iter().map(|run| (run.lines.file, run.lines.first, run.lines.last)).collect(),
            later_parts: lines.later_parts.iter().map(StoredPart::from).collect(),
            inherited_times: lines.inherited_times.iter().map(|&(id, millis)| (id.file, id.line, millis)).collect(),
            files: files.collect(),
            fields: lines.fields.iter().map(StoredField::from).collect(),
            bucket_width: lines.histogram.get_bucket_width(),
            buckets: buckets.map(|(start, counts)| (start, counts.record_count, counts.error_count)).collect(),
        }
    }
}

impl StoredLines {
    /// Makes all lines belong to the job's file number `file`.
    pub fn set_file(&mut self, file: FileId) {
        self.files.iter_mut().for_each(|stored| stored.stats.file = file);
        self.runs.iter_mut().for_each(|run| run.0 = file);
        self.later_parts.iter_mut().for_each(|part| part.file = file);
        self.inherited_times.iter_mut().for_each(|time| time.0 = file);
        self.fields.iter_mut().for_each(|field| field.file = file);
    }

    /// Validates that `codes` has one entry for each line of the runs, and refers to `signature_count` signatures.
    pub fn into_lines(self, codes: Vec<u16>, signature_count: usize) -> Result<IndexedLines, DecodeError> {
        let highest_code = codes.iter().map(|&code| if starts_part(code) { code + 1 } else { 0 }).max();
        require_condition(
            signature_count < SIGNATURE_LINE.into() && usize::from(highest_code.unwrap_or(0)) <= signature_count,
        )?;
        let mut runs: Vec<LineRun> = Vec::with_capacity(self.runs.len());
        let mut code_offset = 0;
        for (file, first, last) in self.runs {
            let is_ordered = runs.last().is_none_or(|run| (run.lines.file, run.lines.last) < (file, first));
            require_condition(
                is_ordered && 0 < first && first <= last && last - first < (codes.len() - code_offset) as u64,
            )?;
            runs.push(LineRun { lines: Ref { file, first, last }, code_offset });
            code_offset += (last - first + 1) as usize;
        }
        require_condition(code_offset == codes.len())?;
        let files = self.files.into_iter().map(|StoredFile { stats, byte_count, chunk_time_spans }| FoldedFile {
            stats: stats.into(),
            byte_count,
            chunk_time_spans,
        });
        let width_index = BUCKET_WIDTHS.iter().position(|width| *width == self.bucket_width);
        let buckets = self.buckets.into_iter();
        let buckets =
            buckets.map(|(start, record_count, error_count)| (start, BucketCounts { record_count, error_count }));
        let histogram = TimeHistogram::from_buckets(width_index.ok_or(DecodeError::Corrupt)?, buckets);
        let later_parts = self.later_parts.into_iter().map(LaterPart::try_from).collect::<Result<_, _>>()?;
        let fields = self.fields.into_iter().map(IndexedField::try_from).collect::<Result<_, _>>()?;
        let inherited_times =
            self.inherited_times.into_iter().map(|(file, line, millis)| (LineId { file, line }, millis)).collect();
        Ok(IndexedLines { codes, runs, later_parts, inherited_times, files: files.collect(), histogram, fields })
    }
}
