//! A field's name, and the rules by which it matches keys, columns and JSON paths.

use unicode_normalization::UnicodeNormalization;

use crate::field::standard::StandardField;
use crate::field::suffix::Measure;
use crate::lexer::level::is_level_key;
use crate::lexer::unit::Unit;

/// Words in the name of a field whose `10:00` is a duration and not a time of day.
const DURATION_WORDS: [&str; 12] = [
    "duration", "elapsed", "took", "lifetime", "uptime", "runtime", "length", "latency", "wait", "cpu", "spent",
    "dauer",
];

/// The name of a field as a selector or a SQL statement gives it, prepared for lookups.
#[derive(Debug, Clone, PartialEq)]
pub struct FieldName {
    text: String,
    /// The steps of the name as a JSON path, last first, without `[]` and `[*]`.
    reversed_steps: Vec<String>,
    /// The keys with which a path that the name matches may end. It is empty if the last step is not one ASCII key.
    last_keys: Vec<String>,
    /// Which word of a line or cell of a row the field is, if it is not looked up by its text.
    pub(crate) position: Option<Position>,
    /// The standard field that has this name or alias.
    pub(crate) standard: Option<StandardField>,
    /// Whether this is the standard field's own name rather than an alias.
    pub(crate) is_standard_name: bool,
    /// The unit that the name states, as in `took_ms`.
    pub(crate) unit: Option<Unit>,
    /// What the name says that the field measures, which decides a suffix such as `m`.
    pub(crate) measure: Option<Measure>,
    pub(crate) implies_duration: bool,
    pub(crate) implies_version: bool,
    /// Whether a five-digit number in a column of this name is a spreadsheet's serial date.
    pub(crate) implies_date: bool,
}

/// The position of a word in a line, or of a cell in a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    /// Counted from 0.
    Index(usize),
    /// Counted from 0, backwards.
    FromEnd(usize),
}

/// How much of a JSON path a name matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathMatch {
    Whole,
    Suffix,
}

impl FieldName {
    pub fn new(text: &str) -> Self {
        let path = text.strip_prefix("$.").or(text.strip_prefix('.')).unwrap_or(text);
        let steps = path.rsplit('.').map(|step| step.trim_end_matches("[]").trim_end_matches("[*]").to_owned());
        let reversed_steps: Vec<String> = steps.collect();
        let standard = StandardField::from_name(text);
        let lowercase = text.to_lowercase();
        let measure = Measure::from_field_name(text);
        Self {
            text: text.to_owned(),
            last_keys: list_last_keys(&reversed_steps[0], standard),
            reversed_steps,
            position: None,
            standard,
            is_standard_name: standard.is_some_and(|field| field.name().eq_ignore_ascii_case(text)),
            unit: Unit::from_field_name(text),
            measure,
            implies_duration: measure == Some(Measure::Hours)
                || DURATION_WORDS.iter().any(|word| lowercase.contains(word)),
            implies_date: is_date_name(text),
            implies_version: lowercase == "v"
                || ["version", "release", "_ver", ".ver"].iter().any(|word| lowercase.ends_with(word))
                || lowercase == "ver",
        }
    }

    /// Parses `$3`, `$NF` or `$(NF-1)`, which name a word of a record's first line as in awk, or a row's cell.
    pub fn from_position(text: &str) -> Option<Self> {
        let operand = text.strip_prefix('$')?.to_ascii_uppercase();
        let position = match operand.strip_prefix("(NF-").and_then(|rest| rest.strip_suffix(')')) {
            Some(distance) => Position::FromEnd(distance.parse().ok()?),
            None if operand == "NF" => Position::FromEnd(0),
            None => Position::Index(operand.parse::<usize>().ok()?.checked_sub(1)?),
        };
        Some(Self { position: Some(position), ..Self::new(text) })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns whether the field is a word or a cell at some position.
    pub fn is_positional(&self) -> bool {
        self.position.is_some()
    }

    /// Returns whether this is a key under which records give their level.
    pub fn is_level(&self) -> bool {
        self.text.len() > 1 && self.text.rsplit('.').next().is_some_and(is_level_key)
    }

    /// Returns `false` only if the name matches no path that ends with `key`, which is ASCII and has no `[`.
    #[inline]
    pub(crate) fn may_match_key(&self, key: &[u8]) -> bool {
        self.last_keys.is_empty()
            || self.last_keys.iter().any(|own| {
                key.len().checked_sub(own.len()).is_some_and(|start| {
                    (start == 0 || key[start - 1] == b'.') && key[start..].eq_ignore_ascii_case(own.as_bytes())
                })
            })
    }

    /// Matches the name against all of `path` or its last steps. The name may omit array indexes.
    #[inline]
    pub(crate) fn match_path(&self, path: &str) -> Option<PathMatch> {
        if path == self.text { Some(PathMatch::Whole) } else { self.match_steps(path) }
    }

    fn match_steps(&self, path: &str) -> Option<PathMatch> {
        // Most paths differ in their last byte.
        if let (Some(&own), Some(&other)) = (self.reversed_steps[0].as_bytes().last(), path.as_bytes().last())
            && own.is_ascii_alphanumeric()
            && other.is_ascii_alphanumeric()
            && !own.eq_ignore_ascii_case(&other)
        {
            return None;
        }
        let mut steps = path.rsplit('.');
        for expected in &self.reversed_steps {
            let step = steps.next()?;
            let step = if expected.ends_with(']') { step } else { step.split('[').next().unwrap_or(step) };
            if expected != "*" && !equals_ignoring_case(step, expected) {
                return None;
            }
        }
        Some(if steps.next().is_none() { PathMatch::Whole } else { PathMatch::Suffix })
    }
}

fn list_last_keys(last_step: &str, standard: Option<StandardField>) -> Vec<String> {
    if last_step.is_empty() || !last_step.is_ascii() || last_step.contains(['*', '[', ']']) {
        return Vec::new();
    }
    let standard_keys = standard.into_iter().flat_map(StandardField::list_json_keys);
    std::iter::once(last_step.to_owned()).chain(standard_keys.map(String::from)).collect()
}

/// Returns whether `name` ends with a word for a date, or starts with one: `OrderDate`, `created_at`, `Date of birth`.
fn is_date_name(name: &str) -> bool {
    const DATE_WORDS: [&str; 8] = ["date", "datetime", "timestamp", "datum", "fecha", "дата", "日付", "日期"];
    let lowercase = name.to_lowercase();
    let last_word = lowercase.rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    DATE_WORDS.contains(&last_word)
        || ["Date", "datum", "_at", "日付", "日期"].iter().any(|suffix| name.ends_with(suffix))
        || ["date of ", "date_of_", "fecha ", "дата "].iter().any(|prefix| lowercase.starts_with(prefix))
}

/// Returns `peers.state` for `peers[0].state`.
pub(crate) fn strip_indexes(path: &str) -> String {
    path.split('[').map(|part| part.rsplit(']').next().unwrap_or(part)).collect()
}

/// Returns `text` composed and in upper case, which has one sigma where lower case has two.
pub(crate) fn fold_case(text: &str) -> impl Iterator<Item = char> {
    text.nfc().flat_map(char::to_uppercase)
}

/// Compares ignoring case, in any script.
pub(crate) fn equals_ignoring_case(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right) || !(right.is_ascii() && left.is_ascii()) && fold_case(left).eq(fold_case(right))
}
