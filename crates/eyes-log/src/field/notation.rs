//! Values that two regional conventions read differently, such as `1.500` and `01/02/2026`.

/// One of the two ways to write a number or a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convention {
    /// A decimal point, and the month before the day.
    American,
    /// A decimal comma, and the day before the month.
    European,
}

/// The result of parsing a text under both conventions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ParseResults<T> {
    Invalid,
    /// Both conventions give this value.
    Neutral(T),
    /// Only this convention gives a value, which is evidence of the column's convention.
    Only(Convention, T),
    Ambiguous {
        american: T,
        european: T,
    },
}

impl<T: Copy + PartialEq> ParseResults<T> {
    pub fn from_results(american: Option<T>, european: Option<T>) -> Self {
        match (american, european) {
            (None, None) => Self::Invalid,
            (Some(value), None) => Self::Only(Convention::American, value),
            (None, Some(value)) => Self::Only(Convention::European, value),
            (Some(american), Some(european)) if american == european => Self::Neutral(american),
            (Some(american), Some(european)) => Self::Ambiguous { american, european },
        }
    }

    /// Returns whether the text shows a convention or is read differently by the two.
    pub fn depends_on_convention(&self) -> bool {
        matches!(self, Self::Only(..) | Self::Ambiguous { .. })
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> ParseResults<U> {
        match self {
            Self::Invalid => ParseResults::Invalid,
            Self::Neutral(value) => ParseResults::Neutral(convert(value)),
            Self::Only(convention, value) => ParseResults::Only(convention, convert(value)),
            Self::Ambiguous { american, european } => {
                ParseResults::Ambiguous { american: convert(american), european: convert(european) }
            }
        }
    }

    /// Returns the value under the column's `convention`. An ambiguous value has none if that is undecided.
    pub fn resolve_value(self, convention: Option<Convention>) -> Option<T> {
        match self {
            Self::Invalid => None,
            Self::Neutral(value) | Self::Only(_, value) => Some(value),
            Self::Ambiguous { american, european } => match convention? {
                Convention::American => Some(american),
                Convention::European => Some(european),
            },
        }
    }

    /// Returns any one reading, for the properties that both readings share.
    pub fn resolve_with_any_convention(self) -> Option<T> {
        self.resolve_value(Some(Convention::American))
    }
}

/// Counts of the values of a column that show its convention, and of those that depend on it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ConventionEvidence {
    american_count: u64,
    european_count: u64,
    pub ambiguous_count: u64,
}

impl ConventionEvidence {
    /// A convention wins over stray values of the other if it is this many times as frequent.
    const MIN_RATIO: u64 = 10;

    pub fn add<T>(&mut self, parsed: &ParseResults<T>) {
        match parsed {
            ParseResults::Only(Convention::American, _) => self.american_count += 1,
            ParseResults::Only(Convention::European, _) => self.european_count += 1,
            ParseResults::Ambiguous { .. } => self.ambiguous_count += 1,
            ParseResults::Invalid | ParseResults::Neutral(_) => {}
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.american_count += other.american_count;
        self.european_count += other.european_count;
        self.ambiguous_count += other.ambiguous_count;
    }

    /// Returns the convention that the values show, `default` if none shows one, or `None` if they conflict.
    pub fn decide_convention(&self, default: Option<Convention>) -> Option<Convention> {
        match (self.american_count, self.european_count) {
            (0, 0) => default,
            (american, european) if american >= european * Self::MIN_RATIO => Some(Convention::American),
            (american, european) if european >= american * Self::MIN_RATIO => Some(Convention::European),
            _ => None,
        }
    }
}

/// The conventions in force for one column. `None` means undecided.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Notation {
    pub decimal_mark: Option<Convention>,
    pub date_order: Option<Convention>,
    /// Whether the values show that `M` and `B` are millions and billions.
    pub has_magnitudes: bool,
}
