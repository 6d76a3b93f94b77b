//! Decides how each file of a job divides into records.

use std::sync::OnceLock;

use eyes_log::field::{Columns, TotalRows};
use eyes_log::{Folding, LineShape, LogFormat, RulesVersion};
use eyes_text::{FileId, LineSet};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::json::JsonSplitter;
use crate::stanza::StanzaSyntax;

const TABLE_EXTENSIONS: [&str; 4] = ["csv", "tsv", "psv", "tab"];
const COMPRESSION_EXTENSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];

/// A file of the job, with what is known of it before it is scanned.
pub struct SourceFile<'a> {
    /// Its index in the job's input.
    pub file: FileId,
    /// Its name in refs, which is the value of the `file` column.
    pub name: &'a str,
    /// Its visible lines.
    pub lines: LineSet,
    /// Its first lines.
    pub sample: &'a str,
    pub modified: Timestamp,
    /// Whether its text was decoded from a document.
    pub is_document: bool,
    /// Its sheets, if it is a workbook.
    pub sheets: Vec<Sheet>,
}

/// One sheet of a workbook.
pub struct Sheet {
    pub name: String,
    /// The lines that hold its rows.
    pub lines: LineSet,
    /// Its first rows.
    pub sample: String,
}

/// A file or a sheet, whose records share one layout.
pub(crate) struct Part {
    pub file: FileId,
    pub file_name: String,
    pub sheet: Option<String>,
    pub lines: LineSet,
    pub layout: Layout,
    /// Set once a scan has met a row that may hold totals, and the table has been added up.
    pub total_rows: OnceLock<TotalRows>,
}

pub(crate) enum Layout {
    /// The records of a folded log, or the lines of any other text.
    Records,
    /// The lines of a log that is not folded. Each must have this shape, which makes it a whole record.
    Lines(LineShape, LogFormat),
    /// The rows of a table. The format has its columns.
    Rows(LogFormat),
    /// The elements of a JSON array.
    JsonArray(LogFormat),
    /// One JSON object, or several in a row.
    JsonDocument(LogFormat),
    Stanzas(StanzaSyntax, LogFormat),
}

/// The parts of a job's files.
#[derive(Default)]
pub struct Parts {
    pub(crate) parts: Vec<Part>,
    avoids_folding: bool,
}

impl Parts {
    /// Returns empty parts that read a log line by line if its first lines are whole records, so that it need not be
    /// folded. A scan then fails with `IrregularLine` at a line that may not be one.
    pub fn without_folding() -> Self {
        Self { parts: Vec::new(), avoids_folding: true }
    }

    /// Adds the parts of `source`. `zone` is that of timestamps with no offset.
    pub fn add_file(&mut self, source: SourceFile<'_>, zone: &TimeZone) {
        let SourceFile { file, name, lines, modified, .. } = &source;
        let file = *file;
        if source.sheets.is_empty() {
            let layout = match detect_layout(&source, zone) {
                Layout::Records if self.avoids_folding => detect_line_layout(&source, zone).unwrap_or(Layout::Records),
                layout => layout,
            };
            self.parts.push(Part {
                file,
                file_name: name.to_string(),
                sheet: None,
                lines: lines.clone(),
                layout,
                total_rows: OnceLock::new(),
            });
        }
        for sheet in &source.sheets {
            let format = LogFormat::from_sample(&sheet.sample, zone, *modified, RulesVersion::Current);
            self.parts.push(Part {
                file,
                file_name: name.to_string(),
                sheet: Some(sheet.name.clone()),
                lines: sheet.lines.intersection(lines),
                layout: Layout::Rows(format.with_columns(Columns::from_sheet(&sheet.sample))),
                total_rows: OnceLock::new(),
            });
        }
    }

    /// Drops the files that are neither logs, tables nor JSON, and returns the number of files that remain.
    pub fn retain_data_files(&mut self, folding: &Folding) -> usize {
        self.parts.retain(|part| !matches!(part.layout, Layout::Records) || folding.get_file(part.file).is_some());
        self.parts.chunk_by(|left, right| left.file == right.file).count()
    }

    /// Returns whether some log is read line by line.
    pub fn has_unfolded_logs(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.layout, Layout::Lines(..)))
    }

    /// Returns whether running `sql` needs the job's logs folded, for their record boundaries or group labels.
    pub fn needs_folding(&self, sql: &str) -> bool {
        self.parts.iter().any(|part| matches!(part.layout, Layout::Records))
            || sql.to_ascii_lowercase().contains("template")
    }
}

fn detect_layout(source: &SourceFile<'_>, zone: &TimeZone) -> Layout {
    if source.is_document {
        return Layout::Records;
    }
    let name = source.name.to_ascii_lowercase();
    let extension = name.rsplit('.').find(|extension| !COMPRESSION_EXTENSIONS.contains(extension)).unwrap_or("");
    let is_named_as_log = LogFormat::is_log_by_name(source.name);
    let text = source.sample.trim_start_matches('\u{feff}').trim_start();
    let is_named_as_json = matches!(extension, "json" | "jsonc" | "har");
    let is_array = text
        .strip_prefix('[')
        .is_some_and(|rest| is_named_as_json || rest.trim_start().starts_with('{') && is_object_start(rest));
    let is_json_lines = text.lines().filter(|line| line.starts_with('{') && line.trim_end().ends_with('}')).count() > 1;
    let is_object = is_object_start(text) || is_named_as_json && text.starts_with(['{', '/']);
    if is_array || is_object && !is_json_lines && is_named_as_log != Some(true) {
        let mut elements = String::new();
        let mut splitter = JsonSplitter::default();
        text.lines().for_each(|line| splitter.push_line(0, line, |_, element| elements.extend([element, "\n"])));
        let format = LogFormat::from_sample(&elements, zone, source.modified, RulesVersion::Current);
        return if is_array { Layout::JsonArray(format) } else { Layout::JsonDocument(format) };
    }
    let stanza_syntax = match is_named_as_log {
        Some(false) => {
            (extension == "lock" && StanzaSyntax::has_package_tables(text)).then_some(StanzaSyntax::PackageTables)
        }
        _ => StanzaSyntax::has_paragraphs(text).then_some(StanzaSyntax::Paragraphs),
    };
    if let Some(syntax) = stanza_syntax {
        let sample = if syntax == StanzaSyntax::Paragraphs { source.sample } else { "" };
        return Layout::Stanzas(syntax, LogFormat::from_sample(sample, zone, source.modified, RulesVersion::Current));
    } else if is_named_as_log.is_some() {
        return Layout::Records;
    }
    let format = LogFormat::from_sample(source.sample, zone, source.modified, RulesVersion::Current);
    match format.columns() {
        Some(columns) if columns.is_w3c() => Layout::Records,
        _ if TABLE_EXTENSIONS.contains(&extension) => {
            Layout::Rows(format.with_columns(Columns::from_csv(source.sample)))
        }
        Some(_) => Layout::Rows(format),
        None => Layout::Records,
    }
}

fn detect_line_layout(source: &SourceFile<'_>, zone: &TimeZone) -> Option<Layout> {
    if source.is_document || LogFormat::is_log_by_name(source.name) == Some(false) {
        return None;
    }
    let shape = LineShape::from_sample(source.sample)?;
    let format = LogFormat::from_sample(source.sample, zone, source.modified, RulesVersion::Current);
    (!format.may_join_same_shape_lines()).then_some(Layout::Lines(shape, format))
}

fn is_object_start(text: &str) -> bool {
    text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}
