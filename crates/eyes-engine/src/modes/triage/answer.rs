//! The rows and counts of a triage reply, collected before the text of its lines is read.

use std::collections::HashMap;

use eyes_mask::{Masked, MaskedStr, masked};
use eyes_rank::failures::{ReportLine, SimilarFailures, TextSpan};
use eyes_text::{FileId, LineId, Ref, Selection};

use crate::error::Result;
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::logs::Logs;
use crate::output::{Excerpt, ModeResult, Output, Row};

/// How many omitted failures the footer locates.
const MAX_NEXT_FAILURES: usize = 3;

enum Entry {
    Line { file: FileId, line: ReportLine },
    Text(Masked),
    Annotation(LineId, Masked),
    Similar { file: FileId, similar: SimilarFailures },
}

/// What triage found in all the files of a job.
#[derive(Default)]
pub struct Answer<'a> {
    entries: Vec<Entry>,
    /// Some file has a failure.
    pub has_failure: bool,
    /// Some file has no failure, and does not state that its run passed.
    pub has_unknown_outcome: bool,
    /// The entries are the likeliest lines of output that has no explicit failure.
    pub is_guess: bool,
    /// The logs mention the task's subject, but the failures that were found do not.
    pub misses_subject: bool,
    /// The files with no failure of which no line is shown.
    pub omitted_file_count: usize,
    pub omitted_failure_count: u64,
    pub omitted_warning_count: u64,
    /// The failures that the baseline also has.
    pub known_failure_count: u64,
    /// Selectors for the likeliest omitted failures.
    pub next_failures: Vec<Masked>,
    /// The folded logs, if the entries name their groups.
    pub labelled_logs: Option<Logs<'a>>,
}

impl Answer<'_> {
    /// Returns whether the answer has no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Appends `text`, which is not a source line.
    pub fn push_text(&mut self, text: impl Into<Masked>) {
        self.entries.push(Entry::Text(text.into()));
    }

    /// Appends `text` under the name of the file of `line`, which it describes.
    pub fn push_annotation(&mut self, line: LineId, text: Masked) {
        self.entries.push(Entry::Annotation(line, text));
    }

    /// Appends `lines` of `file`, each repeated one below its count.
    pub fn push_lines(&mut self, file: FileId, lines: &[ReportLine]) {
        for line in lines {
            if let Some(repeats) = line.repeats {
                self.push_text(masked!("x{}, last at L{}:", repeats.count, repeats.last_line));
            }
            self.entries.push(Entry::Line { file, line: *line });
        }
    }

    /// Appends the counts of the failures that resemble the one whose lines follow.
    pub fn push_similar_failures(&mut self, file: FileId, similar: SimilarFailures) {
        self.entries.push(Entry::Similar { file, similar });
    }

    /// Separates what follows from the entries so far, as `grep` separates its matches.
    pub fn push_separator(&mut self) {
        if !self.is_empty() {
            self.push_text("--");
        }
    }

    /// Returns the source lines that the answer shows.
    pub fn collect_lines(&self) -> Selection {
        let lines = self.entries.iter().filter_map(|entry| match entry {
            Entry::Line { file, line } => Some(Ref::from(LineId { file: *file, line: line.number })),
            Entry::Text(_) | Entry::Annotation(..) | Entry::Similar { .. } => None,
        });
        lines.collect()
    }

    /// Returns the lines from which the counts of similar failures copy a path or a name.
    fn collect_span_lines(&self) -> Selection {
        let mut lines = Selection::default();
        for entry in &self.entries {
            let Entry::Similar { file, similar } = entry else { continue };
            for span in similar.files.iter().map(|(span, _)| span).chain(&similar.names) {
                lines.add(LineId { file: *file, line: span.line }.into());
            }
        }
        lines
    }

    /// Reads the entries' lines, and builds the result of having ranked `ranked_lines`.
    pub fn into_result(self, job: &Job<'_>, ranked_lines: &Selection) -> Result<ModeResult> {
        let lines = self.collect_lines();
        let excerpt = Excerpt::from_input(job.input, &lines)?;
        let span_excerpt = Excerpt::from_input(job.input, &self.collect_span_lines())?;
        let runs = excerpt.runs().iter().chain(span_excerpt.runs());
        let texts: HashMap<_, _> = runs.flat_map(|run| run.as_lines().iter()).collect();
        let rows = build_rows(&self.entries, &texts);
        Ok(ModeResult {
            output: Output::Ranked { rows, footer: self.format_omissions().into_iter().collect() },
            notes: vec![self.describe_outcome().into()],
            labels: self.labelled_logs.map(|logs| logs.into_labels(Vec::new())),
            summarized: vec![(ranked_lines.clone(), "ranked".into())],
            lines,
            excerpt,
            ..ModeResult::default()
        })
    }

    fn describe_outcome(&self) -> &'static str {
        match self {
            Self { has_failure: true, .. } => "result: failed; likeliest cause first",
            Self { is_guess: true, .. } => "result: no explicit failure; likeliest lines first",
            Self { known_failure_count: 1.., .. } => "result: no failure that the baseline lacks",
            Self { has_unknown_outcome: true, .. } => "result: no failure found",
            _ => "result: passed",
        }
    }

    fn format_omissions(&self) -> Option<Masked> {
        let failure_noun = if self.has_failure { "other failure" } else { "error message" };
        let counts = [
            (self.omitted_failure_count, failure_noun),
            (self.known_failure_count, "known failure"),
            (self.omitted_warning_count, "warning"),
            (self.omitted_file_count as u64, "failure-free file"),
        ];
        let parts = counts.into_iter().filter(|(count, _)| *count > 0);
        let parts = parts.map(|(count, noun)| masked!("{} {}{}", count, noun, if count == 1 { "" } else { "s" }));
        let mut footer = masked!("left out: {}", Some(Masked::join(parts, ", ")).filter(|parts| !parts.is_empty())?);
        if !self.next_failures.is_empty() {
            let selector = Masked::join(self.next_failures.iter().take(MAX_NEXT_FAILURES), " ");
            footer.push(masked!("; eyes_result {{id, select: \"{}\"}}", selector));
        }
        Some(footer)
    }
}

fn build_rows(entries: &[Entry], texts: &HashMap<LineId, MaskedStr<'_>>) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut current_step = None;
    for entry in entries {
        let (id, line) = match entry {
            Entry::Line { file, line } => (LineId { file: *file, line: line.number }, line),
            Entry::Text(text) => {
                rows.push(Row::Text(text.clone()));
                continue;
            }
            Entry::Annotation(line, text) => {
                rows.push(Row::Annotation((*line).into(), text.clone()));
                continue;
            }
            Entry::Similar { file, similar } => {
                rows.push(Row::Text(format_similar_failures(*file, similar, texts)));
                continue;
            }
        };
        // An excerpt has a size limit, past which rendering reads the line itself.
        let Some(text) = texts.get(&id) else {
            rows.push(Row::Lines(id.into()));
            continue;
        };
        // The prefix of `gh run view --log` names the job and the step, which are given where they change.
        let step = text[..line.prefix_bytes].rfind('\t').map(|end| text.slice(0..end));
        if let Some(step) = step.filter(|step| current_step.replace(*step) != Some(*step)) {
            rows.push(Row::Text(masked!("in {}:", step)));
        }
        let message = text.slice(line.prefix_bytes..text.trim_end().len().max(line.prefix_bytes));
        rows.push(Row::Fragment(id, truncate_line(message, line.max_bytes, line.focus)));
    }
    rows
}

/// Formats a row such as `x12 similar ('a', 'b') in a.c 9, b.c 3:`.
fn format_similar_failures(file: FileId, similar: &SimilarFailures, texts: &HashMap<LineId, MaskedStr<'_>>) -> Masked {
    let mut row = masked!("x{} similar", similar.count);
    if !similar.names.is_empty() {
        let names = similar.names.iter().map(|span| copy_span(file, span, texts));
        row.push(masked!(" ({})", Masked::join(names, ", ")));
    }
    if similar.shown_count > 1 && similar.shown_count < similar.count {
        row.push(masked!(", {} shown", similar.shown_count));
    }
    let unlisted_count = similar.file_count - similar.files.len() as u64;
    let files = similar.files.iter().map(|(span, count)| masked!("{} {}", copy_span(file, span, texts), count));
    match (similar.file_count, &similar.files[..]) {
        (1, [(_, count)]) if *count == similar.count => _ = row.push(" in one file"),
        (0, _) => {}
        _ if unlisted_count == 0 => _ = row.push(masked!(" in {}", Masked::join(files, ", "))),
        _ => _ = row.push(masked!(" in {} and {} more files", Masked::join(files, ", "), unlisted_count)),
    }
    masked!("{}:", row)
}

fn copy_span<'a>(file: FileId, span: &TextSpan, texts: &HashMap<LineId, MaskedStr<'a>>) -> MaskedStr<'a> {
    texts.get(&LineId { file, line: span.line }).map_or_default(|text| text.slice(span.bytes.clone()))
}
