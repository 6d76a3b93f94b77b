//! Formats one row of a frame: its label, its file's name, and the escaping of text that imitates a header.

use eyes_mask::{Masked, MaskedStr};
use eyes_source::Input;
use eyes_text::{FileId, LineId, Ref};

use crate::formatting::{is_safe_diff_row, resembles_frame, sanitize_line, trim_invisible_chars};
use crate::output::Output;

/// How header and footer lines start. A row that starts the same way gets `> ` in front.
const RESERVED_PREFIXES: &[&str] = &[
    "eyes_run",
    "eyes_result:",
    "result:",
    "note:",
    "auto:",
    "groups:",
    "after:",
    "next best,",
    "status:",
    "error:",
    "model:",
    "tokens in",
    "coverage:",
    "check (",
    "masks:",
    "merge:",
    "diff:",
    "matches:",
    "definitions:",
    "skipped ",
    "bad bytes:",
    "store:",
    "retention:",
    "dry run:",
    "export:",
    "next offset:",
    "next:",
    "left out:",
    "select:",
    "menu:",
    "condition:",
    "a model job:",
];

/// Where a file's name goes when a job has several files.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NameStyle {
    /// Once, on a line above the file's lines. This saves an agent's tokens.
    Heading,
    /// On each line, as in `app.log:L12| `, so that the output can be filtered by line.
    Prefix,
}

/// Formats consecutive rows.
pub struct LineFormatter<'a> {
    input: &'a Input,
    output: &'a Output,
    style: NameStyle,
    current_file: Option<FileId>,
}

impl<'a> LineFormatter<'a> {
    pub fn new(input: &'a Input, output: &'a Output, style: NameStyle) -> Self {
        // A timeline alternates between files.
        let style = if matches!(output, Output::Timeline { .. }) { NameStyle::Prefix } else { style };
        Self { input, output, style, current_file: None }
    }

    /// Appends a row as [`Self::append_row`] does, or an annotation after the range that it describes.
    pub fn append_body_row(
        &mut self,
        at: Option<LineId>,
        annotated: Option<Ref>,
        text: MaskedStr<'_>,
        target: &mut Masked,
    ) {
        let Some(Ref { file, first, last }) = annotated else { return self.append_row(at, text, target) };
        self.append_name_heading(file, target);
        self.append_name_prefix(file, target);
        target.push("L").push(first);
        if last > first {
            target.push("-L").push(last);
        }
        target.push(" ").push_line(sanitize_line(text));
    }

    /// Appends the next row to `target`, with any headings above it and with its line end.
    fn append_row(&mut self, at: Option<LineId>, text: MaskedStr<'_>, target: &mut Masked) {
        let line = sanitize_line(text);
        match at {
            Some(at) => self.append_source_line(at, line.as_masked_str(), target),
            // A diff must stay exact: its context may start like a header line, and its carriage returns count.
            None if self.is_diff_row(text) => _ = target.push(text),
            // Source lines start with their label, so only other text could imitate a header line.
            None if resembles_header(&line) => _ = target.push("> ").push(line),
            None => _ = target.push(line),
        }
        target.push("\n");
    }

    fn append_source_line(&mut self, at: LineId, text: MaskedStr<'_>, target: &mut Masked) {
        self.append_name_heading(at.file, target);
        if let Output::Matches { headings, .. } = self.output
            && let Ok(index) = headings.binary_search_by_key(&at, |(line, _)| *line)
        {
            self.append_row(None, headings[index].1.as_masked_str(), target);
        }
        self.append_name_prefix(at.file, target);
        self.input.append_line_without_name(at, text, target);
    }

    fn append_name_heading(&mut self, file: FileId, target: &mut Masked) {
        let is_new_file = self.current_file.replace(file) != Some(file);
        if self.input.sources.len() > 1 && self.style == NameStyle::Heading && is_new_file {
            target.push("# ").push_line(&self.input.sources[file].name);
        }
    }

    fn append_name_prefix(&self, file: FileId, target: &mut Masked) {
        if self.input.sources.len() > 1 && self.style == NameStyle::Prefix {
            target.push(&self.input.sources[file].name).push(":");
        }
    }

    fn is_diff_row(&self, text: MaskedStr<'_>) -> bool {
        matches!(self.output, Output::Edits { .. }) && text.starts_with([' ', '+', '-']) && is_safe_diff_row(&text)
    }
}

fn resembles_header(line: &str) -> bool {
    let visible = trim_invisible_chars(line);
    resembles_frame(line) || RESERVED_PREFIXES.iter().any(|prefix| visible.starts_with(prefix))
}
