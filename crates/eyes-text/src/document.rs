//! A decoded document: its lines, and the location of each in the original file.

use serde::{Deserialize, Serialize};

use crate::location::Location;

/// The result of decoding a file of any supported format.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// The lines, each terminated by `\n`.
    pub text: String,
    /// The structure of `text`.
    pub layout: Layout,
}

/// Everything that is known about a document besides its text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The format's short name, such as `pdf`.
    pub format: String,
    /// Whether the lines are spreadsheet rows.
    pub is_spreadsheet: bool,
    /// `(first line, location)` in line order. Each location applies until the next entry.
    #[serde(rename = "places")]
    pub locations: Vec<(u64, Location)>,
    /// The headings, in line order.
    pub headings: Vec<Heading>,
    /// The parts of the original that were not read.
    pub gaps: Vec<Gap>,
    /// The number of byte sequences that were invalid in the document's encoding.
    pub bad_bytes: u64,
    /// The first line of the supplement: markup and mail headers, which follow the text and which only grep reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supplement_start: Option<u64>,
}

/// A line that is a heading.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    /// The one-based line number.
    pub line: u64,
    /// The nesting level, where 1 is the top.
    pub level: u8,
}

/// A part of the original that was not read, such as a scanned page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// Where the part is.
    #[serde(rename = "place")]
    pub location: Location,
    /// Why it was not read.
    pub reason: String,
}

impl Layout {
    /// Returns the location of the one-based `line`, unless it is empty.
    pub fn find_location(&self, line: u64) -> Option<&Location> {
        self.find_location_index(line).map(|index| &self.locations[index].1)
    }

    /// Returns the first line and the location of each page, slide, sheet or other section, in line order.
    pub fn list_sections(&self) -> Vec<(u64, Location)> {
        let located = self.locations.iter().filter(|(_, location)| !location.is_empty());
        let mut sections: Vec<_> = located.map(|(line, location)| (*line, location.to_section())).collect();
        sections.dedup_by(|next, previous| next.1 == previous.1);
        sections
    }

    /// Returns the index in `locations` of the location of `line`, unless it is empty.
    pub fn find_location_index(&self, line: u64) -> Option<usize> {
        let end = self.locations.partition_point(|(first_line, _)| *first_line <= line);
        end.checked_sub(1).filter(|index| !self.locations[*index].1.is_empty())
    }
}
