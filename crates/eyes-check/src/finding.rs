//! What a check says about one line, edit or field.

use eyes_text::{CUT_MARK, compute_excerpt_range};

/// In order from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ok,
    /// Right but for spacing, case or word endings.
    Close,
    Null,
    /// A ref too wide to be looked up.
    Wide,
    Conflict,
    BadRef,
    ValueNotInQuote,
    QuoteMismatch,
    Bad,
    Rejected,
    /// A whole answer that could not be read.
    Failed,
}

impl Status {
    /// Returns the documented name of the status.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Close => "ok~",
            Self::Null => "null",
            Self::Wide => "wide",
            Self::Conflict => "conflict",
            Self::BadRef => "bad_ref",
            Self::ValueNotInQuote => "value_not_in_quote",
            Self::QuoteMismatch => "quote_mismatch",
            Self::Bad => "bad",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
        }
    }

    /// Returns whether the result must report it.
    pub fn is_problem(self) -> bool {
        self > Self::Null
    }

    /// Returns whether the model got it wrong. A conflict is the text's, and a wide ref may be true.
    pub fn is_fault(self) -> bool {
        self > Self::Conflict
    }
}

/// The check result of one draft line, edit or field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// A line of the draft, the line of an edit, or the path of a field.
    pub subject: String,
    pub status: Status,
    pub detail: String,
}

/// Returns the start of a model's text, on one line, for use in a message.
pub(crate) fn format_excerpt(text: &str) -> String {
    let kept = compute_excerpt_range(text, 80, 0);
    let mark = if kept.end < text.len() { CUT_MARK } else { "" };
    text[kept].replace(char::is_control, " ") + mark
}
