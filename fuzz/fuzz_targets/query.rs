//! Any statement over any file gives rows or an error.
//!
//! The first line of the input is the statement, and the rest is read as a table, as JSON and as a log.
#![no_main]

use std::ops::ControlFlow;
use std::sync::Arc;

use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, LogFormat, RulesVersion};
use eyes_query::{Dataset, Parts, QueryError, QueryInput, SourceFile, check_statement, describe_columns, run_query};
use eyes_text::{Block, FileId, LineSet, MemoryInput, Scan, Selection};

struct Input(MemoryInput);

impl QueryInput for Input {
    type Error = QueryError;

    fn scan_until_break<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        mut consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<(), QueryError> {
        let mut is_stopped = false;
        let Ok(()) = self.0.scan(lines, map, |mapped| is_stopped = is_stopped || consume(mapped).is_break());
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let input = input.replace('\r', "");
    let (sql, text) = input.split_once('\n').unwrap_or((&input, ""));
    let sql = if check_statement(sql).is_ok() { sql } else { "SELECT * FROM records" };
    let name = ["a.csv", "a.json", "a.log"][text.len() % 3];
    let zone = parse_zone("Europe/Berlin").expect("the zone exists");
    let source = Input(MemoryInput::new([text], 3));
    let modified = Default::default();
    let mut parts = Parts::default();
    let lines = LineSet::all();
    parts.add_file(
        SourceFile { file: FileId::FIRST, name, lines, sample: text, modified, is_document: false, sheets: Vec::new() },
        &zone,
    );
    let format = LogFormat::from_sample(text, &zone, modified, RulesVersion::Current);
    let Ok(folding) =
        Folding::new(&source.0, &Selection::from_files((name == "a.log").then_some(FileId::FIRST)), vec![format]);
    let dataset = Dataset::new(&source, parts, Some(&folding), &zone);
    describe_columns(&dataset).ok();
    run_query(&dataset, sql, Arc::new(|| false)).ok();
});
