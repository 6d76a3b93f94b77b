//! What a mode returns. `render` turns it into replies, and `record` into the stored format.

mod accounting;
mod excerpt;

pub use accounting::{Check, CheckItem, UnreadLines, Usage};
pub use excerpt::{Excerpt, Run};
use eyes_log::{Folding, GroupId};
use eyes_mask::{Masked, MaskedJson};
use eyes_text::{FileId, LineId, Ref, Selection};

/// A mode's output, the source lines behind it, and an account of how the input was read.
#[derive(Debug, Default)]
pub struct ModeResult {
    pub output: Output,
    /// Every source line that the output shows or cites.
    pub lines: Selection,
    /// The text of `lines`. A mode may fill it to save a second read; otherwise the pipeline does.
    pub excerpt: Excerpt,
    /// Lines that were read, but not one by one, and how: `ranked`, `read as 12 groups`.
    pub summarized: Vec<(Selection, Masked)>,
    pub unread: Vec<UnreadLines>,
    /// Every line may have been read, but a later step failed, and `notes` says which.
    pub is_incomplete: bool,
    pub check: Option<Check>,
    /// Header lines.
    pub notes: Vec<Masked>,
    /// What the result's group labels mean.
    pub labels: Option<Labels>,
    /// The number of rows in the first reply, if the later rows are of little relevance. `reply_tokens` overrides it.
    pub first_page_rows: Option<u64>,
}

/// The kinds of result.
#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// The result's lines in file order. The first reply shows `summary` instead, which folds their repeats.
    Lines { summary: Option<Vec<Row>> },
    /// The result's lines in file order, from mode `grep`.
    Matches {
        /// The number of matching lines in each file that has any.
        counts: Vec<(FileId, u64)>,
        /// Text to print above a line, such as its enclosing definition, in line order.
        headings: Vec<(LineId, Masked)>,
    },
    /// A description of the input: an outline, a menu, or opened groups.
    Listing { rows: Vec<Row> },
    /// Parts of the input, best first. `footer` follows the frame, and counts what was left out.
    Ranked { rows: Vec<Row>, footer: Vec<Masked> },
    /// Records of several files in time order, each line tagged with its file.
    Timeline { records: Vec<Ref> },
    /// The result of a SQL statement.
    Table { columns: Vec<Masked>, rows: Vec<Vec<Cell>> },
    /// Cited text that a model wrote, and the check of each statement.
    Draft { text: Masked, statements: MaskedJson },
    /// Proposed edits. `diff` applies in the directory `diff_root`.
    Edits { text: Masked, accepted: MaskedJson, rejected: MaskedJson, diff: Masked, diff_root: Masked },
    /// A filled schema.
    Schema { text: Masked, result: MaskedJson },
    /// The request bodies that a job would have sent.
    DryRun { requests: Vec<MaskedJson>, estimated_cost_usd: f64 },
}

impl Default for Output {
    fn default() -> Self {
        Self::Lines { summary: None }
    }
}

/// An element of an output that has an order of its own.
#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    /// Whole source lines. Rendering copies their text.
    Lines(Ref),
    /// A part of one source line, such as the line without a prefix that every line has.
    Fragment(LineId, Masked),
    /// A description of a line range, such as a signature or the mark of a gap. It is printed after the range.
    Annotation(Ref, Masked),
    /// One or more lines that the mode wrote, such as a count or a template.
    Text(Masked),
}

/// A value in a table.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text(Masked),
}

/// What the group labels of a result mean.
#[derive(Debug)]
pub struct Labels {
    /// The format version of the job that assigned the labels.
    pub version: u32,
    /// Checks that folding the input again gives the same groups, when there is no stored folding.
    pub fingerprint: u64,
    /// The store key of the folding.
    pub folding_key: Option<String>,
    /// The groups that the result shows.
    pub listed: Vec<GroupId>,
    /// The folding itself, in the job that made the result.
    pub folding: Option<Folding>,
}

impl Labels {
    /// Returns the same labels, for a later result that lists no groups.
    pub fn without_listed_groups(&self) -> Self {
        Self {
            version: self.version,
            fingerprint: self.fingerprint,
            folding_key: self.folding_key.clone(),
            listed: Vec::new(),
            folding: None,
        }
    }

    /// Returns all lines of the listed groups. Only a job that has just run has them.
    pub fn collect_listed_lines(&self) -> Option<Selection> {
        Some(self.folding.as_ref()?.select_group_lines(|group| self.listed.contains(&group)))
    }
}

impl ModeResult {
    /// Adds what was found in other lines of the same job. The output and the check's summary stay as they are.
    pub fn merge(&mut self, other: Self) {
        self.lines = self.lines.union(&other.lines);
        self.excerpt.focus.extend(other.excerpt.focus);
        self.summarized.extend(other.summarized);
        self.unread.extend(other.unread);
        self.notes.extend(other.notes);
        if let (Some(check), Some(other)) = (&mut self.check, other.check) {
            check.items.extend(other.items);
        }
    }
}
