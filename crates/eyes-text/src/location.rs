//! The position of a line in its original document, such as `attachment: offer.pdf, p.2`.

use std::fmt::{self, Display};

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A path of [`Segment`]s from the outermost container to the innermost part. The default value is the empty path.
///
/// It is displayed as the segments joined by `, `. That form is for people and is never parsed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Location(Vec<Segment>);

/// One step of a [`Location`]. All numbers are one-based.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Segment {
    /// A physical page.
    Page(usize),
    /// An inclusive range of physical pages.
    Pages(usize, usize),
    /// A slide, in show order.
    Slide(usize),
    /// The speaker notes of a slide.
    Notes(usize),
    /// A chapter of a book.
    Chapter(usize),
    /// A message of a mailbox.
    Message(usize),
    /// A cell of a notebook.
    Cell(usize),
    /// The output of a notebook cell.
    Output,
    /// A worksheet, by name.
    Sheet(String),
    /// A row of a worksheet.
    Row(usize),
    /// An attached or embedded file, by name.
    Attachment(String),
    /// The footnotes of a document.
    Footnotes,
    /// The endnotes of a document.
    Endnotes,
    /// The review comments of a document.
    Comments,
    /// A page header.
    Header,
    /// A page footer.
    Footer,
    /// Text recognised in an image.
    Ocr,
    /// The scripts, attributes and comments of a web page.
    Markup,
    /// The mail headers that are not displayed with the message.
    Headers,
    /// A description with no structure: the extent of a gap, or a whole location as release 1.0 stored it.
    Label(String),
}

impl Location {
    /// Returns this location extended by `segment`.
    pub fn with_segment(mut self, segment: Segment) -> Self {
        self.0.push(segment);
        self
    }

    /// Returns the location `inner` within this one.
    pub fn join(&self, inner: &Location) -> Self {
        Location([&self.0[..], &inner.0].concat())
    }

    /// Whether the path has no segments.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The segments, outermost first.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// Iterates over the names of the enclosing attachments, outermost first.
    pub fn iter_attachment_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|segment| match segment {
            Segment::Attachment(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Returns the section that an outline lists: a row's sheet, an output's cell, or a running header's page.
    pub fn to_section(&self) -> Location {
        match &self.0[..] {
            [section @ .., Segment::Row(_) | Segment::Output] => Location(section.to_vec()),
            [.., Segment::Page(_) | Segment::Ocr, Segment::Header | Segment::Footer] => {
                Location(self.0[..self.0.len() - 1].to_vec())
            }
            _ => self.clone(),
        }
    }

    /// Iterates over the text that comes from the document, which must be masked before it is stored or shown.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.iter_mut().filter_map(|segment| match segment {
            Segment::Sheet(name) | Segment::Attachment(name) | Segment::Label(name) => Some(name),
            _ => None,
        })
    }
}

impl From<Segment> for Location {
    fn from(segment: Segment) -> Self {
        Location(vec![segment])
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, segment) in self.0.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            write!(formatter, "{separator}{segment}")?;
        }
        Ok(())
    }
}

impl Display for Segment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Segment::Page(number) => write!(formatter, "p.{number}"),
            Segment::Pages(first, last) => write!(formatter, "p.{first}-{last}"),
            Segment::Slide(number) => write!(formatter, "slide {number}"),
            Segment::Notes(number) => write!(formatter, "notes {number}"),
            Segment::Chapter(number) => write!(formatter, "chapter {number}"),
            Segment::Message(number) => write!(formatter, "message {number}"),
            Segment::Cell(number) => write!(formatter, "cell {number}"),
            Segment::Output => formatter.write_str("output"),
            Segment::Sheet(name) => write!(formatter, "sheet {name}"),
            Segment::Row(number) => write!(formatter, "row {number}"),
            Segment::Attachment(name) => write!(formatter, "attachment: {name}"),
            Segment::Footnotes => formatter.write_str("footnotes"),
            Segment::Endnotes => formatter.write_str("endnotes"),
            Segment::Comments => formatter.write_str("comments"),
            Segment::Header => formatter.write_str("header"),
            Segment::Footer => formatter.write_str("footer"),
            Segment::Ocr => formatter.write_str("OCR"),
            Segment::Markup => formatter.write_str("markup"),
            Segment::Headers => formatter.write_str("headers"),
            Segment::Label(text) => formatter.write_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LocationVisitor)
    }
}

/// Accepts a list of segments, or the displayed string that release 1.0 stored.
struct LocationVisitor;

impl<'de> Visitor<'de> for LocationVisitor {
    type Value = Location;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of location segments, or a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<Location, E> {
        Ok(if text.is_empty() { Location::default() } else { Segment::Label(text.to_owned()).into() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, segments: A) -> Result<Location, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(segments)).map(Location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Locations are stored in this form, so a renamed variant must keep its serialised name.
    const STORED: &str = r#"[{"page":1},{"pages":[2,3]},{"slide":4},{"notes":5},{"chapter":6},{"message":7},{"cell":8},
        "output",{"sheet":"S"},{"row":9},{"attachment":"a"},"footnotes","endnotes","comments","header","footer","ocr",
        "markup","headers",{"label":"x"}]"#;

    #[test]
    fn displays_stored_segments() {
        let expected = "p.1, p.2-3, slide 4, notes 5, chapter 6, message 7, cell 8, output, sheet S, row 9, attachment: a, \
            footnotes, endnotes, comments, header, footer, OCR, markup, headers, x";
        assert_eq!(serde_json::from_str::<Location>(STORED).unwrap().to_string(), expected);
    }

    #[test]
    fn displays_version_1_strings_unchanged() {
        for text in ["", "attachment: a.pdf, p.2"] {
            let location: Location = serde_json::from_value(text.into()).unwrap();
            assert_eq!(location.to_string(), text);
            assert_eq!(location.is_empty(), text.is_empty());
        }
    }

    #[test]
    fn does_not_split_names_that_resemble_segments() {
        let sheet = Location::from(Segment::Sheet("attachment: .env, row 1".into()));
        assert_eq!(sheet.iter_attachment_names().count(), 0);
        assert_eq!(sheet.to_section(), sheet);
        assert_eq!(sheet.clone().with_segment(Segment::Row(2)).to_section(), sheet);
    }
}
