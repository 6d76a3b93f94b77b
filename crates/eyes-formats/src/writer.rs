//! The builder through which every format emits lines, so that all text is normalised the same way.

use eyes_text::{Document, Gap, Heading, Layout, Location, Segment};

use crate::{DecodeError, ErrorKind};

/// The approximate size of a stored location without its names.
const LOCATION_OVERHEAD_BYTES: usize = 16;

/// Accumulates the lines, locations, headings and gaps of a document.
pub(crate) struct Writer {
    text: Section,
    /// Markup and mail headers, which are appended after all of the text.
    supplement: Section,
    headings: Vec<Heading>,
    gaps: Vec<Gap>,
    max_bytes: u64,
    /// The error of the first unreadable part. It becomes the document's error if no part has text.
    first_error: Option<DecodeError>,
}

/// A sequence of lines with their locations.
#[derive(Default)]
struct Section {
    text: String,
    line_count: u64,
    locations: Vec<(u64, Location)>,
    /// Locations count towards the text limit, because a sheet has one per row.
    location_bytes: usize,
    /// The location of the next line. It is recorded only when a line is written.
    pending_location: Option<Location>,
}

impl Section {
    fn get_byte_count(&self) -> u64 {
        (self.text.len() + self.location_bytes) as u64
    }

    /// Appends `text` as one normalised line. Returns false if it is blank and was dropped.
    fn push_line(&mut self, text: &str) -> bool {
        let start = self.text.len();
        push_normalized_text(&mut self.text, text);
        let length = self.text[start..].trim_end().len();
        self.text.truncate(start + length);
        if length == 0 {
            return false;
        }
        self.text.push('\n');
        self.line_count += 1;
        if let Some(mut location) = self.pending_location.take() {
            let name_bytes = normalize_names(&mut location);
            if self.locations.last().map_or(!location.is_empty(), |(_, last)| *last != location) {
                self.location_bytes += LOCATION_OVERHEAD_BYTES + name_bytes;
                self.locations.push((self.line_count, location));
            }
        }
        true
    }
}

impl Writer {
    /// Creates a writer that accepts up to `max_bytes` of text.
    pub fn new(max_bytes: u64) -> Self {
        Writer {
            text: Section::default(),
            supplement: Section::default(),
            headings: Vec::new(),
            gaps: Vec::new(),
            max_bytes,
            first_error: None,
        }
    }

    /// Sets the location of the lines that follow.
    pub fn set_location(&mut self, location: impl Into<Location>) {
        self.text.pending_location = Some(location.into());
    }

    /// Writes one line, without line breaks and control characters. A blank line is dropped.
    pub fn write_line(&mut self, text: &str) {
        self.write_line_with_heading_level(None, text);
    }

    /// Writes one line as a heading of `level`, where 1 is the top.
    pub fn write_heading(&mut self, level: u8, text: &str) {
        self.write_line_with_heading_level(Some(level), text);
    }

    /// Writes one line, as a heading if `level` is set.
    pub fn write_line_with_heading_level(&mut self, level: Option<u8>, text: &str) {
        if !self.is_full() && self.text.push_line(text) {
            self.headings.extend(level.map(|level| Heading { line: self.text.line_count, level }));
        }
    }

    /// Writes a table row as one line, keeping empty cells. A row without text is dropped.
    pub fn write_row<S: AsRef<str>>(&mut self, cells: &[S]) {
        self.write_line(&join_cells(cells).unwrap_or_default());
    }

    /// Adds `lines` to the supplement. It has a size limit of its own, and exceeding that only records a gap.
    pub fn write_supplement<'a>(&mut self, location: impl Into<Location>, lines: impl IntoIterator<Item = &'a str>) {
        self.supplement.pending_location = Some(location.into());
        lines.into_iter().for_each(|line| self.write_supplement_line(line));
    }

    fn write_supplement_line(&mut self, text: &str) {
        if self.supplement.get_byte_count() <= self.max_bytes {
            self.supplement.push_line(text);
        }
    }

    /// Writes the nested `document`, prefixing its locations with `location`.
    pub fn write_nested_document(&mut self, location: &Location, document: &Document) {
        let layout = &document.layout;
        let mut locations = layout.locations.iter().peekable();
        let mut headings = layout.headings.iter().peekable();
        self.set_location(location.clone());
        for (number, line) in (1..).zip(document.text.lines()) {
            let is_supplement = layout.supplement_start.is_some_and(|start| number >= start);
            if let Some((_, inner)) = locations.next_if(|(first_line, _)| *first_line == number) {
                let section = if is_supplement { &mut self.supplement } else { &mut self.text };
                section.pending_location = Some(location.join(inner));
            }
            if is_supplement {
                self.write_supplement_line(line);
            } else {
                let heading = headings.next_if(|heading| heading.line == number);
                self.write_line_with_heading_level(heading.map(|heading| heading.level.saturating_add(1)), line);
            }
        }
        for gap in &layout.gaps {
            self.record_gap(location.join(&gap.location), &gap.reason);
        }
    }

    /// Converts the failure of one part, such as a slide, to a gap. An exceeded limit is propagated instead.
    pub fn convert_error_to_gap<T>(
        &mut self,
        location: impl Into<Location>,
        result: Result<T, DecodeError>,
    ) -> Result<Option<T>, DecodeError> {
        match result {
            Err(error) if error.kind != ErrorKind::LimitExceeded => {
                self.record_error(location, error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Records the part at `location` as a gap caused by `error`.
    pub fn record_error(&mut self, location: impl Into<Location>, error: DecodeError) {
        self.record_gap(location, &error.reason);
        self.first_error.get_or_insert(error);
    }

    /// Records that the part at `location` was not read.
    pub fn record_gap(&mut self, location: impl Into<Location>, reason: &str) {
        let mut gap = Gap { location: location.into(), reason: String::new() };
        normalize_names(&mut gap.location);
        push_normalized_text(&mut gap.reason, reason);
        // A paper can embed hundreds of formulas that are unread for the same reason.
        if self.gaps.last() != Some(&gap) {
            self.gaps.push(gap);
        }
    }

    /// Records a gap for each run of consecutive pages with the same reason. `reasons` has one item per page.
    pub fn record_page_gaps<'a>(&mut self, reasons: impl Iterator<Item = Option<&'a str>>) {
        let reasons: Vec<_> = reasons.collect();
        let mut first = 1;
        for run in reasons.chunk_by(PartialEq::eq) {
            let last = first + run.len() - 1;
            if let Some(reason) = run[0] {
                self.record_gap(if first == last { Segment::Page(first) } else { Segment::Pages(first, last) }, reason);
            }
            first = last + 1;
        }
    }

    /// Whether the text limit is exceeded. The document then fails, so a decoder can stop early.
    pub fn is_full(&self) -> bool {
        self.count_remaining_bytes().is_none()
    }

    /// The number of bytes that can still be written, or `None` if the limit is exceeded.
    pub fn count_remaining_bytes(&self) -> Option<u64> {
        self.max_bytes.checked_sub(self.text.get_byte_count())
    }

    /// Returns the document, or an error if it has no text or too much.
    pub fn finish(mut self) -> Result<Document, DecodeError> {
        if self.is_full() {
            return Err(DecodeError::from_exceeded_limit(format!(
                "it holds more than {} bytes of text",
                self.max_bytes
            )));
        }
        if self.text.line_count == 0 {
            return Err(self.first_error.unwrap_or_else(DecodeError::from_file_without_text));
        }
        if self.supplement.get_byte_count() > self.max_bytes {
            let reason = format!("markup and headers past the first {} bytes are not searched", self.max_bytes);
            self.record_gap(Location::default(), &reason);
        }
        let Section { mut text, line_count, mut locations, .. } = self.text;
        let bad_bytes = memchr::memmem::find_iter(text.as_bytes(), "\u{FFFD}").count() as u64;
        let supplement_start = (self.supplement.line_count > 0).then_some(line_count + 1);
        text.push_str(&self.supplement.text);
        locations.extend(self.supplement.locations.into_iter().map(|(line, location)| (line + line_count, location)));
        let layout = Layout {
            locations,
            headings: self.headings,
            gaps: self.gaps,
            bad_bytes,
            supplement_start,
            ..Layout::default()
        };
        Ok(Document { text, layout })
    }
}

/// Normalises the names in `location` like text, and returns their total length.
fn normalize_names(location: &mut Location) -> usize {
    let mut byte_count = 0;
    for name in location.names_mut() {
        if !name.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            let raw = std::mem::take(name);
            push_normalized_text(name, &raw);
        }
        byte_count += name.len();
    }
    byte_count
}

/// Joins the cells of a table row, or returns `None` if all are empty.
pub fn join_cells<S: AsRef<str>>(cells: &[S]) -> Option<String> {
    let cells: Vec<&str> = cells.iter().map(|cell| cell.as_ref().trim()).collect();
    cells.iter().any(|cell| !cell.is_empty()).then(|| cells.join(" | "))
}

/// Appends `text` in searchable form. Line breaks and no-break spaces become spaces; control characters other than
/// tab, terminal escape sequences, soft hyphens and zero-width spaces are removed.
fn push_normalized_text(output: &mut String, text: &str) {
    let mut copied = 0;
    // Every character that changes starts with one of these bytes.
    let candidates = text.bytes().enumerate().filter(|(_, byte)| matches!(byte, ..0x20 | 0x7F | 0xC2 | 0xE2 | 0xEF));
    for (offset, _) in candidates {
        let Some(character) = text[offset..].chars().next() else { break };
        let replacement = match character {
            '\t' => continue,
            '\n'..='\r' | '\u{85}' | '\u{A0}' | '\u{2028}' | '\u{2029}' | '\u{202F}' => " ",
            '\u{2011}' => "-",
            '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}' | '\u{FFFC}' => "",
            _ if character.is_control() => "",
            _ => continue,
        };
        output.push_str(&text[copied..offset]);
        output.push_str(replacement);
        copied = offset
            + character.len_utf8()
            + if character == '\u{1B}' { measure_escape_sequence(&text[offset + 1..]) } else { 0 };
    }
    output.push_str(&text[copied..]);
}

/// Returns the length of the rest of an escape sequence such as `[32m`, which could separate a key from its secret.
fn measure_escape_sequence(after_escape: &str) -> usize {
    let Some(code) = after_escape.strip_prefix('[') else { return 0 };
    let rest = code.trim_start_matches(|character: char| character.is_ascii_digit() || character == ';');
    if rest.starts_with(|last: char| last.is_ascii_alphabetic()) { after_escape.len() - rest.len() + 1 } else { 0 }
}
