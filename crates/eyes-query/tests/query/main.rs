//! Statements over files held in memory. Each case runs at several block sizes.

mod columns;
mod dialect;
mod guards;
mod periods;
mod planning;
mod sources;
mod summary_rows;
mod values;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use eyes_log::{Folding, LogFormat, RulesVersion};
use eyes_query::{Cancellation, Dataset, Parts, QueryError, QueryInput, QueryResult, SourceFile, Value, run_query};
use eyes_text::{Block, FileId, LineSet, MemoryInput, Scan, Selection, enumerate_files};
use jiff::Timestamp;
use jiff::tz::TimeZone;

struct Files {
    input: MemoryInput,
    files: Vec<(&'static str, String)>,
    zone: TimeZone,
    avoids_folding: bool,
    /// The number of lines that queries have consumed.
    scanned_line_count: AtomicU64,
}

impl QueryInput for Files {
    type Error = QueryError;

    fn scan_until_break<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        mut consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<(), QueryError> {
        let mut is_stopped = false;
        let Ok(()) = self.input.scan(
            lines,
            |block| (block.lines().count(), map(block)),
            |(line_count, mapped)| {
                if !is_stopped {
                    self.scanned_line_count.fetch_add(line_count as u64, Relaxed);
                    is_stopped = consume(mapped).is_break();
                }
            },
        );
        Ok(())
    }
}

impl Files {
    fn new(files: &[(&'static str, &str)], block_lines: usize) -> Self {
        Self {
            input: MemoryInput::new(files.iter().map(|(_, text)| text), block_lines),
            files: files.iter().map(|(name, text)| (*name, text.to_string())).collect(),
            zone: TimeZone::UTC,
            avoids_folding: false,
            scanned_line_count: AtomicU64::new(0),
        }
    }

    fn run_cancellable(&self, sql: &str, is_cancelled: Cancellation) -> Result<QueryResult, QueryError> {
        let modified: Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
        let mut parts = if self.avoids_folding { Parts::without_folding() } else { Parts::default() };
        let mut formats = Vec::new();
        for (file, (name, text)) in enumerate_files(self.files.iter()) {
            let start = &text[..text.floor_char_boundary(16 << 10)];
            let sample = start.rfind('\n').filter(|_| start.len() < text.len()).map_or(start, |end| &start[..=end]);
            let source = SourceFile {
                file,
                name,
                lines: LineSet::all(),
                sample,
                modified,
                is_document: false,
                sheets: Vec::new(),
            };
            parts.add_file(source, &self.zone);
            formats.push(LogFormat::from_sample(sample, &self.zone, modified, RulesVersion::Current));
        }
        let logs = FileId::iter_file_range(self.files.len())
            .filter(|file| LogFormat::is_log_by_name(self.files[*file].0) == Some(true));
        let Ok(folding) = Folding::new(&self.input, &Selection::from_files(logs), formats);
        run_query(&Dataset::new(self, parts, Some(&folding), &self.zone), sql, is_cancelled)
    }

    fn run(&self, sql: &str) -> Result<QueryResult, QueryError> {
        self.run_cancellable(sql, Arc::new(|| false))
    }

    /// Returns the rows as `a|b; c|d`, followed by ` # note` for each note.
    fn format_result(&self, sql: &str) -> String {
        let result = self.run(sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
        let rows: Vec<String> =
            result.rows.iter().map(|row| row.iter().map(format_value).collect::<Vec<_>>().join("|")).collect();
        [rows.join("; ")].into_iter().chain(result.notes).collect::<Vec<_>>().join(" # ")
    }
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "NULL".into(),
        Value::Integer(integer) => integer.to_string(),
        Value::Real(real) => real.to_string(),
        Value::Text(text) => text.clone(),
        Value::Blob(bytes) => format!("{bytes:?}"),
    }
}

#[track_caller]
fn assert_query_result(name: &'static str, text: &str, sql: &str, expected: &str) {
    for block_lines in [1, 3, 1000] {
        assert_eq!(
            Files::new(&[(name, text)], block_lines).format_result(sql),
            expected,
            "{sql} in blocks of {block_lines}"
        );
    }
}

#[track_caller]
fn check_error(name: &'static str, text: &str, sql: &str, expected: &str) {
    let error = Files::new(&[(name, text)], 1000).run(sql).expect_err(sql).to_string();
    assert!(error.contains(expected), "{sql}: {error}");
}

const LOG: &str = "\
2026-12-05 09:59:59 INFO served /health status=200 took 3 ms sent=900kB
2026-12-05 10:00:00 WARN served /orders status=200 took 1500 ms sent=2MB
2026-12-05 10:04:30.250 ERROR failed /orders status=503 user=root
    at c.a.Orders.find(Orders.java:42)
2026-12-06 07:15:00 INFO served /orders status=200 took 2 s sent=12B
";
