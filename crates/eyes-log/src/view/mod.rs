//! The text that a model or an agent is shown of a folded log.
//!
//! No view shows a varying value as constant, and each marks what it omits.

mod compact;
mod compound_values;
mod expanded;
mod field_counts;
mod menu;
mod parts;
mod timeline;
mod value_search;

use std::cmp::Reverse;
use std::sync::OnceLock;

use eyes_mask::{Masked, Masker, masked};
use eyes_text::{FileId, FileNames, LineId};
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use menu::{Menu, Ranking};
use parts::{mask_prefix, strip_prefix};
pub use value_search::{ValueMatch, ValueSearch};

use crate::field::standard::visit_standard_fields;
use crate::index::folding::Folding;
use crate::template::group::Group;
use crate::template::id::GroupId;
use crate::template::stats::RecordStats;

const MAX_EXAMPLE_BYTES: usize = 340;
/// The number of a template's first words among which a truncated line is centred.
const FOCUS_WORD_COUNT: usize = 12;

/// Formats the groups of a [`Folding`].
pub struct View<'a> {
    folding: &'a Folding,
    names: &'a FileNames,
    zone: &'a TimeZone,
    masker: &'a Masker,
    /// The compact template of each group, computed on first use.
    compact_texts: OnceLock<Vec<Masked>>,
}

impl<'a> View<'a> {
    /// Creates a view that labels lines with `names` and shows times in `zone`.
    pub fn new(folding: &'a Folding, names: &'a FileNames, zone: &'a TimeZone, masker: &'a Masker) -> Self {
        Self { folding, names, zone, masker, compact_texts: OnceLock::new() }
    }

    /// Returns the group's informative words. `*` stands for omitted values, and `a|b` for one of these.
    pub fn get_compact_text(&self, group: GroupId) -> &Masked {
        &self.compact_texts.get_or_init(|| compact::format_templates(self.folding, self.masker))[group.index()]
    }

    /// Returns the group's label, count and compact text: `G7 x120 Failed password for * from *`.
    pub fn format_compact_line(&self, group: GroupId) -> Masked {
        masked!("{} {}", format_heading(self.folding.get_group(group)), self.get_compact_text(group))
    }

    /// Returns a source line that shows the layout of `file`, unless all its groups first appear in earlier files.
    pub fn format_typical_line(&self, file: FileId) -> Option<Masked> {
        let group = self.find_largest_group(file)?;
        Some(self.format_source_line(group.stats.first, &group.example, MAX_EXAMPLE_BYTES))
    }

    /// Returns the name and time span of `file`, its standard fields and a typical line, for a model.
    pub fn format_file_layout(&self, file: FileId) -> Masked {
        let example = self.find_largest_group(file).map_or("", |group| &group.example);
        let time_span = self.folding.get_file(file).and_then(|folded| self.format_time_span(&folded.stats));
        let time_span = time_span.map_or_default(|span| masked!(", {}", span));
        let mut fields = Masked::default();
        visit_standard_fields(example, self.folding.get_format(file), &mut |name, _| {
            let separator = if fields.is_empty() { ", with the fields " } else { " " };
            fields.push(separator).push(self.masker.mask(name));
        });
        let example = mask_prefix(self.masker, example, MAX_EXAMPLE_BYTES);
        masked!("# {}{}{}, lines like: {}", self.masker.mask(self.names.get_name(file)), time_span, fields, example)
    }

    /// Returns the time span of `stats` in a form that a condition on `time` accepts.
    pub fn format_time_span(&self, stats: &RecordStats) -> Option<Masked> {
        let (earliest, latest) = stats.time_span?;
        let start = self.format_time(stats.first.file, earliest)?;
        let end = self.format_time(stats.first.file, latest)?;
        if start == end {
            return Some(start);
        }
        let date = &start[..start.len() - "00:00:00".len()];
        Some(masked!("{} to {}", start, strip_prefix(&end, date)))
    }

    /// Returns `G7 x120 until 11:04:45`, which is shown under `first_line`, the first of the records in `stats`.
    pub fn format_repeats(&self, group: GroupId, stats: &RecordStats, first_line: &str) -> Masked {
        let first_millis = self.folding.get_format(stats.first.file).parse_millis(first_line);
        let time = match (self.format_time_span(stats), stats.time_span) {
            (Some(span), Some((earliest, _))) if first_millis == Some(earliest) => span
                .find(" to ")
                .map(|index| masked!(" until{}", span.as_masked_str().slice(index + " to".len()..span.len()))),
            (span, _) => span.map(|span| masked!(" {}", span)),
        };
        masked!("{} x{}{}", group.to_label(), stats.record_count, time.unwrap_or_default())
    }

    /// Returns the offset in `line` of the middle of its group's words, which a truncated line should still show.
    pub fn find_focus_offset(&self, group: GroupId, line: &str) -> usize {
        let mut offset = 0;
        let words = self.folding.get_group(group).iter_fixed_words().take(FOCUS_WORD_COUNT);
        let offsets: Vec<usize> = words
            .map_while(|word| {
                offset += line[offset..].find(word)?;
                Some(offset)
            })
            .collect();
        offsets.get(offsets.len() / 2).copied().unwrap_or(0)
    }

    /// Formats a time of `file`, without the year or the date if the file's timestamps have none.
    pub fn format_time(&self, file: FileId, millis: i64) -> Option<Masked> {
        let format = self.folding.get_format(file);
        let pattern = match (format.has_date(), format.has_year()) {
            (false, _) => "%H:%M:%S",
            (true, false) => "%b %-d %H:%M:%S",
            (true, true) => "%Y-%m-%dT%H:%M:%S",
        };
        let datetime = self.zone.to_datetime(Timestamp::from_millisecond(millis).ok()?);
        Some(self.masker.mask(&datetime.strftime(pattern).to_string()))
    }

    /// Returns `L3| text`, truncated to about `max_bytes`.
    fn format_source_line(&self, line: LineId, text: &str, max_bytes: usize) -> Masked {
        masked!("{}| {}", self.masker.mask(&self.names.format_label(line)), mask_prefix(self.masker, text, max_bytes))
    }

    /// Returns the largest of the groups that first appear in `file`.
    fn find_largest_group(&self, file: FileId) -> Option<&Group> {
        let groups = self.folding.groups();
        let later = groups[groups.partition_point(|group| group.stats.first.file < file)..].iter();
        later.take_while(|group| group.stats.first.file == file).min_by_key(|group| Reverse(group.stats.record_count))
    }
}

/// Returns `G7 x120`.
fn format_heading(group: &Group) -> Masked {
    masked!("{} x{}", group.id.to_label(), group.stats.record_count)
}
