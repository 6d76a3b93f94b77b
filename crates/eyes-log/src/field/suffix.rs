//! Decides what the suffix of a number means, where one value does not show it.
//!
//! `150m` is minutes, metres, millicores, megabytes or millions, and `2B` is bytes or billions. The field's name
//! decides first, and then the other values of the column. A suffix that stays undecided, or is not a known unit, is a
//! label: the number is taken as written, and is comparable only with numbers that have the same label.

use std::collections::BTreeSet;

use crate::field::notation::{Convention, ParseResults};
use crate::field::quantity::{Quantity, Spelling};
use crate::lexer::unit::Unit;

const MAX_LABEL_BYTES: usize = 12;
/// The number of distinct labels that are kept for a message.
const MAX_LABEL_COUNT: usize = 5;

/// The words of a field's name that imply each measure.
const MEASURE_WORDS: [(Measure, &str); 4] = [
    (Measure::Hours, "hours hrs stunden heures horas"),
    (
        Measure::Duration,
        "duration elapsed took lifetime uptime downtime runtime latency wait waited spent dauer time age ttl timeout \
         interval delay period eta retention idle after every backoff lag window",
    ),
    (Measure::Size, "mem memory heap xmx xms ram rss swap disk bytes storage buffer cache filesize"),
    (
        Measure::Count,
        "revenue sales income profit earnings valuation marketcap budget funding gdp umsatz population views \
         followers subscribers users params parameters tokens",
    ),
];

/// What a field measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    /// A duration in which `8:30` is hours and minutes.
    Hours,
    /// `5m` is minutes.
    Duration,
    /// `512m` is megabytes.
    Size,
    /// `K`, `M`, `B` and `T` are powers of 1,000.
    Count,
}

/// A reading that was chosen by default, because neither the name nor the values of a column decide it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    MinutesAndSeconds,
    Bytes,
}

/// Counts of the suffixes and clock forms in a column.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SuffixStats {
    /// Values such as `5m` in a field that is not named as a duration.
    pub letter_m_count: u64,
    /// Values such as `5g` in a field that is not named as a size.
    pub letter_g_count: u64,
    /// Values such as `5 kg`, whose suffix is not a unit of size or duration.
    pub unknown_count: u64,
    /// The first few labels in alphabetical order. That of a number with no suffix, other than zero, is empty.
    pub labels: BTreeSet<String>,
    /// Values that end in `K`, `M` or `T`, in a field whose name implies no measure.
    magnitude_count: u64,
    /// Values that end in `B`, likewise.
    letter_b_count: u64,
    /// Those of `letter_b_count` that have a fraction, which a number of bytes does not have.
    fractional_b_count: u64,
    /// Values whose unit can only be a size, such as `kB`.
    explicit_size_count: u64,
    short_clock_count: u64,
    long_clock_count: u64,
}

impl Measure {
    /// Returns the measure that the last word of `name` to imply one implies: `heapUsed`, `cache_ttl`.
    pub fn from_field_name(name: &str) -> Option<Self> {
        let mut spaced = String::new();
        for character in name.chars() {
            if character.is_uppercase() && name.contains(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.extend(character.to_lowercase());
        }
        spaced.rsplit(|c: char| !c.is_alphabetic()).find_map(|word| {
            let found = MEASURE_WORDS.iter().find(|(_, words)| words.split(' ').any(|known| known == word));
            found.map(|(measure, _)| *measure)
        })
    }
}

impl Assumption {
    /// Returns the text that follows the field's name in a header.
    pub fn describe_assumption(self) -> &'static str {
        match self {
            Self::MinutesAndSeconds => "has values like 8:30, which were read as minutes and seconds, not as hours",
            Self::Bytes => "has values like 2B, which were read as bytes, not as billions",
        }
    }
}

impl Quantity {
    /// Returns the quantity as a field that has `measure` means it.
    #[inline]
    pub fn apply_measure(self, measure: Option<Measure>) -> Self {
        match (measure, self.spelling) {
            (Some(Measure::Hours), Spelling::ShortClock | Spelling::LongClock) => self.convert_clock_to_hours(),
            (Some(Measure::Size), Spelling::Letter(b'm')) => Self { unit: Unit::from_name("MB"), ..self },
            (Some(Measure::Count), Spelling::Letter(letter)) => {
                let multiplier = match letter.to_ascii_uppercase() {
                    b'K' => 1e3,
                    b'M' => 1e6,
                    b'B' | b'G' => 1e9,
                    b'T' => 1e12,
                    _ => return self,
                };
                let number = (self.number * multiplier).round();
                Self { number, integer: Some(number as i128), unit: None, spelling: Spelling::Other, ..self }
            }
            _ => self,
        }
    }

    /// Returns whether the other values of its column may show that its suffix is a power of 1,000.
    #[inline]
    pub fn may_have_magnitude(self) -> bool {
        matches!(self.spelling, Spelling::Letter(b'K' | b'k' | b'M' | b'B' | b'T'))
    }
}

impl SuffixStats {
    /// Adds a value of a field whose name implies `measure`.
    pub fn add_quantity(&mut self, quantity: Quantity, measure: Option<Measure>) {
        match (quantity.spelling, measure) {
            (Spelling::Letter(b'm'), None) => {
                self.letter_m_count += 1;
                self.add_label("m");
            }
            (Spelling::Letter(b'g'), None) => {
                self.letter_g_count += 1;
                self.add_label("g");
            }
            (Spelling::Letter(b'B'), None) => {
                self.letter_b_count += 1;
                self.fractional_b_count += u64::from(quantity.number.fract() != 0.0);
            }
            (_, None) if quantity.may_have_magnitude() => self.magnitude_count += 1,
            (Spelling::ShortClock, _) => self.short_clock_count += 1,
            (Spelling::LongClock, _) => self.long_clock_count += 1,
            _ if quantity.unit.is_none() && quantity.number != 0.0 => self.add_label(""),
            _ => self.explicit_size_count += u64::from(quantity.unit.is_some_and(Unit::is_size)),
        }
    }

    pub fn add_label(&mut self, label: &str) {
        if !self.labels.contains(label) {
            self.labels.insert(label.to_owned());
        }
        if self.labels.len() > MAX_LABEL_COUNT {
            self.labels.pop_last();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.letter_m_count += other.letter_m_count;
        self.letter_g_count += other.letter_g_count;
        self.unknown_count += other.unknown_count;
        self.magnitude_count += other.magnitude_count;
        self.letter_b_count += other.letter_b_count;
        self.fractional_b_count += other.fractional_b_count;
        self.explicit_size_count += other.explicit_size_count;
        self.short_clock_count += other.short_clock_count;
        self.long_clock_count += other.long_clock_count;
        other.labels.iter().for_each(|label| self.add_label(label));
    }

    /// Returns whether the values show that `B` is billions.
    pub fn has_magnitudes(&self) -> bool {
        self.fractional_b_count > 0 && self.explicit_size_count == 0
    }

    /// Returns whether some value was seen whose meaning depends on the rest of its column.
    pub fn has_ambiguous_suffixes(&self) -> bool {
        self.magnitude_count + self.letter_b_count > 0 && self.explicit_size_count == 0
    }

    /// Returns the reading of these values that rests on a default, if there is one.
    pub fn find_assumption(&self) -> Option<Assumption> {
        if self.short_clock_count > 0 && self.long_clock_count == 0 {
            return Some(Assumption::MinutesAndSeconds);
        }
        let has_both = self.letter_b_count > 0 && self.magnitude_count > 0;
        (has_both && self.explicit_size_count == 0 && !self.has_magnitudes()).then_some(Assumption::Bytes)
    }
}

/// Splits `9.5 kg` into its number and its label, which is empty for a bare number.
pub(crate) fn split_label(text: &str) -> Option<(ParseResults<Quantity>, &str)> {
    let (number, label) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°').unwrap_or(text.len()));
    let is_label = label.len() <= MAX_LABEL_BYTES && !label.contains(|c: char| c.is_ascii_digit() || c == ' ');
    let number = number.trim_end();
    // `07B` is a code.
    let is_zero_padded = matches!(number.as_bytes(), [b'0', b'0'..=b'9', ..]);
    if !is_label || is_zero_padded || !number.ends_with(|c: char| c.is_ascii_digit()) || number.contains(':') {
        return None;
    }
    Some((Quantity::parse(number), label)).filter(|(parsed, _)| *parsed != ParseResults::Invalid)
}

/// Returns the number and the label of `9.5 kg`. `has_decimal_comma` decides a number such as `1.500`.
pub fn parse_labelled_number(text: &str, has_decimal_comma: bool) -> Option<(f64, &str)> {
    let (parsed, label) = split_label(text)?;
    let convention = if has_decimal_comma { Convention::European } else { Convention::American };
    Some((parsed.resolve_value(Some(convention))?.number, label))
}
