//! The separate text parts of a word-processor document or a slide, and their locations.

use std::collections::HashSet;

use eyes_text::{Location, Segment};

use super::flow::TextFlow;
use super::numbering::NumberStyle;
use crate::writer::Writer;

/// The text of a word-processor document outside its body.
#[derive(Default)]
pub struct TextParts {
    pub footnotes: TextFlow,
    pub endnotes: TextFlow,
    pub comments: TextFlow,
    pub headers: TextFlow,
    pub footers: TextFlow,
}

impl TextParts {
    /// Writes `body`, then the notes, the comments, and each distinct header and footer line.
    pub fn write_body_and_text_parts(mut self, body: TextFlow, writer: &mut Writer) {
        body.write_lines_at_location(Location::default(), writer);
        self.footnotes.write_lines_at_location(Segment::Footnotes, writer);
        self.endnotes.write_lines_at_location(Segment::Endnotes, writer);
        self.comments.write_lines_at_location(Segment::Comments, writer);
        for (location, part) in [(Segment::Header, &mut self.headers), (Segment::Footer, &mut self.footers)] {
            // Each section and kind of page has its own copy.
            let mut seen = HashSet::new();
            part.retain(|line| seen.insert(line.to_owned()));
            std::mem::take(part).write_lines_at_location(location, writer);
        }
    }

    /// The flow that collects notes of this `kind`.
    pub fn notes_mut(&mut self, kind: Note) -> &mut TextFlow {
        match kind {
            Note::Foot => &mut self.footnotes,
            Note::End => &mut self.endnotes,
        }
    }
}

/// Whether a note is a footnote or an endnote.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Note {
    Foot,
    End,
}

/// Numbers the footnote and endnote references.
#[derive(Default)]
pub struct NoteCounter([u32; 2]);

impl NoteCounter {
    /// Returns the next reference mark of this `kind`, such as `[1]` or `[i]`.
    pub fn next_reference(&mut self, kind: Note) -> String {
        self.0[kind as usize] += 1;
        let number_style = if kind == Note::Foot { NumberStyle::Decimal } else { NumberStyle::LowerRoman };
        format!("[{}]", number_style.format_number(self.0[kind as usize]))
    }
}

/// The text parts of one slide.
#[derive(Default)]
pub struct Slide {
    pub title: TextFlow,
    pub body: TextFlow,
    /// Text from the slide master. It is written only for the first slide that shows it.
    pub background: TextFlow,
    pub comments: TextFlow,
    pub notes: TextFlow,
    pub has_image: bool,
}

impl Slide {
    /// Writes the slide with the one-based `number`.
    pub fn write_slide(self, number: usize, writer: &mut Writer) {
        if self.has_image && self.title.is_empty() && self.body.is_empty() {
            writer.record_gap(Segment::Slide(number), IMAGES_ONLY_REASON);
        }
        for flow in [self.title.with_heading_level(Some(1)), self.body, self.background, self.comments] {
            flow.write_lines_at_location(Segment::Slide(number), writer);
        }
        self.notes.write_lines_at_location(Segment::Notes(number), writer);
    }
}

/// The gap reason for a slide or chapter that has only images.
pub const IMAGES_ONLY_REASON: &str = "pictures only, no text";

/// Returns the heading level of the Word style `name`. Built-in style names are stored in English in every locale.
pub fn parse_heading_style(name: &str) -> Option<u8> {
    match name.trim().to_ascii_lowercase().as_str() {
        "title" => Some(1),
        name => name.strip_prefix("heading ")?.parse().ok().filter(|level| (1..=9).contains(level)),
    }
}

/// The open Word fields; only a field's result is displayed, not its code. Readers reset the stack in each paragraph,
/// so that an unclosed field cannot hide the rest of a document.
#[derive(Default)]
pub struct FieldStack(Vec<bool>);

impl FieldStack {
    /// Whether the current position is within a field code.
    pub fn is_in_field_code(&self) -> bool {
        self.0.last() == Some(&true)
    }

    /// Opens a field, starting with its code.
    pub fn begin_field(&mut self) {
        self.0.push(true);
    }

    /// Switches from the code to the result. A result nested in another field's code stays hidden.
    pub fn begin_field_result(&mut self) {
        if self.0.pop().is_some() {
            self.0.push(self.is_in_field_code());
        }
    }

    /// Closes the innermost field.
    pub fn end_field(&mut self) {
        self.0.pop();
    }
}
