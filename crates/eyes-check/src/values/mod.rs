//! Values: the parts of a sentence that can be checked exactly, such as dates, numbers, addresses and paths.
//!
//! One scanner reads both the claim and the source. It turns each value into facts that do not depend on spelling, so
//! `27 ноября 2026` and `2026-11-27` are the same fact. A value is read whole: the `14` of `08:14:09` is no number.

mod cursor;
mod date;
mod date_order;
mod decimal_mark;
mod evidence;
mod grouped;
mod name;
mod number;
mod numerals;
mod time;
mod unit;
pub(crate) mod weekday;

use std::fmt;

use cursor::Cursor;
use date::Date;
pub(crate) use date_order::DateOrder;
pub(crate) use decimal_mark::DecimalMark;
pub use evidence::Evidence;
use name::Name;
pub(crate) use number::Decimal;
use time::Time;
pub(crate) use unit::Unit;

use crate::finding::format_excerpt;
use crate::normalize::{is_digit, is_letter, normalize_text};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    Number(Decimal),
    /// Digits whose spelling matters: a version, an IP address, a code with leading zeros.
    Literal(String),
    /// An account or phone number, without the gaps between its groups.
    Code(String),
    Date(Date),
    Time(Time),
    /// Minutes east of UTC.
    Zone(i32),
    Name(Name),
}

/// A value as a text states it.
#[derive(Debug, Clone)]
pub struct Value {
    kind: &'static str,
    pub(crate) text: String,
    /// What it may mean. It is supported if every fact of one interpretation is. With none it claims nothing.
    pub(crate) interpretations: Vec<Vec<Fact>>,
    /// What it also supports, in a source: `15%` supports `0.15`.
    implied_facts: Vec<Fact>,
    /// The unit or currency of a number.
    unit: Option<Unit>,
}

impl Value {
    fn new(kind: &'static str, meanings: impl IntoIterator<Item = Fact>) -> Self {
        let interpretations = meanings.into_iter().map(|fact| vec![fact]).collect();
        Self { kind, text: String::new(), interpretations, implied_facts: Vec::new(), unit: None }
    }

    /// Returns the number `amount` with a `unit`.
    pub(crate) fn from_quantity(amount: Decimal, unit: Unit) -> Self {
        Self { unit: Some(unit), ..Self::new("number", [Fact::Number(amount)]) }
    }

    /// Returns the numbers that this value may be on its own.
    fn list_numbers(&self) -> impl Iterator<Item = &Decimal> {
        let hints = self.implied_facts.iter().filter(|_| self.interpretations.is_empty());
        let facts = self.interpretations.iter().filter(|facts| facts.len() == 1).flatten().chain(hints);
        facts.filter_map(|fact| if let Fact::Number(number) = fact { Some(number) } else { None })
    }

    /// Describes the value with its unit, for a number that the source has with another.
    pub(crate) fn describe_quantity(&self) -> Option<String> {
        let unit = self.unit.as_ref().filter(|_| self.kind != "time")?;
        Some(format!("quantity {} {}", format_excerpt(&self.text), unit.spelling))
    }

    /// Returns the value without its unit.
    pub(crate) fn without_unit(&self) -> Self {
        Self { unit: None, ..self.clone() }
    }

    pub(crate) fn is_name(&self) -> bool {
        self.interpretations.iter().flatten().any(|fact| matches!(fact, Fact::Name(_)))
    }

    /// Creates a value that supports a claim but makes none, because it is common in ordinary speech: `one`, `May`.
    fn from_hint(fact: Fact) -> Self {
        Self { implied_facts: vec![fact], ..Self::new("word", []) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, format_excerpt(&self.text))
    }
}

/// A value, and the cursor after it.
type Match<'a> = Option<(Value, Cursor<'a>)>;

/// Returns the values that `text` claims, in order.
pub fn extract_values(text: &str) -> Vec<Value> {
    let mut values = Vec::new();
    scan_values(Cursor::new(&normalize_escapes(text)), parse_claim, &mut |value| values.push(value));
    values.iter_mut().for_each(numerals::promote_cardinal);
    values.retain(|value| !value.interpretations.is_empty());
    values
}

/// Returns whether `word`, in lower case, is the name of a month or a weekday.
pub(crate) fn is_calendar_word(word: &str) -> bool {
    date::is_month_name(word) || weekday::find_weekdays(word).next().is_some()
}

/// Normalises `text`, and removes the backslashes that JSON and Markdown add.
fn normalize_escapes(text: &str) -> String {
    let text = normalize_text(text);
    if text.contains('\\') { text.replace(r"\\", r"\").replace(r"\/", "/").replace(r"\_", "_") } else { text.into() }
}

/// Finds the values in plain text.
fn scan_values<'a>(mut at: Cursor<'a>, matcher: fn(Cursor<'a>) -> Match<'a>, found: &mut dyn FnMut(Value)) {
    while let Some(c) = at.peek() {
        let matched =
            if c.is_whitespace() || (c.is_ascii_punctuation() && !"/\\.~:_".contains(c)) { None } else { matcher(at) };
        at = match matched {
            Some((mut value, end)) => {
                value.text.push_str(at.slice_to_cursor(end));
                if value.list_numbers().next().is_some() {
                    // `3 h` is parsed as a time that may also be a number.
                    value.unit =
                        unit::find_unit(at, if value.kind == "time" { at.take_while(is_digit).1 } else { end });
                }
                found(value);
                end
            }
            None if is_letter(c) => at.take_while(is_letter).1,
            None if is_digit(c) => at.take_while(is_digit).1,
            None => at.skip_bytes(c.len_utf8()),
        };
    }
}

/// Parses a value of a claim, including grouped codes. In a source, the same digits may be table columns.
fn parse_claim(at: Cursor<'_>) -> Match<'_> {
    grouped::parse_grouped_code(at).or_else(|| parse_value(at, true))
}

/// Parses the value at `at`. If `names` is false it descends into names, for the date in `backup-2026-11-27.tar`.
fn parse_value(at: Cursor<'_>, names: bool) -> Match<'_> {
    // Most of a text is plain words, which few matchers need to see.
    let (word, end) = at.take_while(is_letter);
    if !word.is_empty()
        && end.skip_optional_char(",.").peek().is_none_or(char::is_whitespace)
        && !word.chars().skip(1).any(char::is_uppercase)
        && !name::follows_dashes(at)
    {
        return date::parse_date(at)
            .or_else(|| time::parse_noon(at))
            .or_else(|| numerals::parse_number_words(at))
            .or_else(|| date::parse_standalone_month(at));
    }
    name::parse_network_address(at)
        .or_else(|| date::parse_date(at))
        .or_else(|| time::parse_noon(at))
        .or_else(|| time::parse_time(at))
        .or_else(|| time::parse_zone(at))
        .or_else(|| number::parse_prefixed_version(at))
        .or_else(|| if names { name::parse_name(at) } else { None })
        .or_else(|| numerals::parse_east_asian_number(at))
        .or_else(|| number::parse_number(at))
        .or_else(|| numerals::parse_number_words(at))
        .or_else(|| date::parse_standalone_month(at))
}
