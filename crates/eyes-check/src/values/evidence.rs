//! What a piece of source text supports.

use std::collections::HashSet;

use super::name::{Form, Name};
use super::{
    Cursor, Date, DateOrder, Decimal, DecimalMark, Fact, Unit, Value, grouped, normalize_escapes, parse_value,
    scan_values,
};
use crate::normalize::{is_digit, is_letter, is_unspaced, is_word};

/// The facts and names that a piece of source text contains.
#[derive(Debug, Default)]
pub struct Evidence {
    facts: HashSet<Fact>,
    text: String,
    lowercase: String,
    decimal_mark: DecimalMark,
    date_order: Option<DateOrder>,
    /// Each number that has a unit.
    quantities: Vec<(Decimal, Unit)>,
    /// The numbers that occur without a unit, and so support any.
    unitless_numbers: HashSet<Decimal>,
}

impl Evidence {
    /// Extracts the evidence of `text`.
    pub fn from_text(text: &str) -> Self {
        Self::with_conventions(text, DecimalMark::Unknown, None)
    }

    /// Extracts the evidence of `text`, with what the surrounding lines show about its numbers and dates.
    pub(crate) fn with_conventions(text: &str, decimal_mark: DecimalMark, date_order: Option<DateOrder>) -> Self {
        let mut evidence = Self { decimal_mark, date_order, ..Self::default() };
        evidence.add(text);
        evidence
    }

    /// Adds the evidence of more source text.
    pub fn add(&mut self, text: &str) {
        let text = normalize_escapes(text);
        for line in text.lines() {
            self.scan_line(line);
        }
        // A date or a grouped number may be wrapped over two lines.
        for (at, _) in text.match_indices('\n') {
            let before = get_line_suffix(&text[..at]);
            let after = get_line_prefix(&text[at + 1..]);
            if before.contains(is_digit) || after.contains(is_digit) {
                self.scan_line_break(before, after);
            }
        }
        self.add_names(&text);
    }

    /// Adds text that supports names alone, as a file's name does: the `2` of `app.log.2` is no count.
    pub fn add_names(&mut self, text: &str) {
        self.text.extend([text, "\n"]);
        self.lowercase.extend([&text.to_lowercase(), "\n"]);
    }

    fn create_cursor<'a>(&self, text: &'a str) -> Cursor<'a> {
        Cursor::new(text).with_decimal_mark(self.decimal_mark)
    }

    fn scan_line(&mut self, line: &str) {
        scan_values(self.create_cursor(line), |at| parse_value(at, true), &mut |value| {
            if value.is_name() { self.scan_name(&value.text) } else { self.insert_facts(value) }
        });
    }

    fn scan_name(&mut self, name: &str) {
        // The path of a URL is a path.
        if let Some(path) = name.split_once("://").and_then(|(_, rest)| Some(&rest[rest.find('/')?..])) {
            self.add_names(path);
        }
        let is_hash = |part: &&str| part.len() >= 6 && !part.chars().all(is_digit) && is_hex(part);
        let without_hashes: Vec<_> = name.split_inclusive(|c| !is_word(c)).filter(|part| !is_hash(part)).collect();
        scan_values(Cursor::new(&without_hashes.concat()), |at| parse_value(at, false), &mut |value| {
            self.insert_facts(value)
        });
    }

    fn scan_line_break(&mut self, before: &str, after: &str) {
        // Chinese and Japanese wrap anywhere, even inside a number.
        let gap = if before.contains(is_unspaced) && after.contains(is_unspaced) { "" } else { " " };
        scan_values(self.create_cursor(&format!("{before}{gap}{after}")), |at| parse_value(at, true), &mut |value| {
            if !before.contains(&value.text) && !after.contains(&value.text) {
                self.insert_facts(value);
            }
        });
    }

    fn insert_facts(&mut self, mut value: Value) {
        if let Some(order) = self.date_order {
            order.apply_to_value(&mut value);
        }
        let numbers = value.list_numbers().cloned();
        match &value.unit {
            Some(unit) => self.quantities.extend(numbers.map(|number| (number, unit.clone()))),
            None => self.unitless_numbers.extend(numbers),
        }
        self.facts.extend(value.interpretations.into_iter().flatten().chain(value.implied_facts));
    }

    /// Returns whether the source text supports `value`.
    pub fn supports_value(&self, value: &Value) -> bool {
        Self::is_supported_by_sources(&[self], value)
    }

    /// Returns whether several pieces support the value between them.
    pub fn is_supported_by_sources(pieces: &[&Self], value: &Value) -> bool {
        if let Some(unit) = &value.unit {
            let quantities = || pieces.iter().flat_map(|piece| &piece.quantities);
            let is_converted =
                |number| quantities().any(|(other, other_unit)| unit.is_equivalent(number, other_unit, other));
            if value.list_numbers().any(is_converted) {
                return true;
            }
            if has_only_conflicting_units(pieces, value, unit) {
                return false;
            }
        }
        value.interpretations.iter().any(|interpretation| {
            interpretation.iter().all(|fact| match fact {
                Fact::Name(Name { form: Form::Compound, text }) => {
                    !is_compound_contradicted(pieces, &text.to_lowercase())
                }
                // The year is often given once, for several days.
                Fact::Date(date @ Date { year: Some(year), day: Some(_), .. }) => {
                    let yearless = Fact::Date(Date { year: None, ..*date });
                    let any_has = |fact: &Fact| pieces.iter().any(|piece| piece.facts.contains(fact));
                    any_has(fact) || (any_has(&yearless) && any_has(&Fact::Number((*year).into())))
                }
                _ => pieces.iter().any(|piece| piece.contains_fact(fact)),
            })
        })
    }

    pub(crate) fn contains_number(&self, number: &Decimal) -> bool {
        let literal =
            |fact: &Fact| matches!(fact, Fact::Literal(text) if Decimal::parse(text).as_ref() == Some(number));
        let has = |number| self.facts.contains(&Fact::Number(number));
        // The spelling `1.200` is no 1.2 where it was read as thousands.
        has(number.clone()) || (self.facts.iter().any(literal) && !has(number.scale_by_power(3)))
    }

    fn contains_fact(&self, claim: &Fact) -> bool {
        let mut facts = self.facts.iter();
        match claim {
            Fact::Date(claim) => facts.any(|fact| matches!(fact, Fact::Date(date) if date.supports_claim(*claim))),
            Fact::Time(claim) => facts.any(|fact| matches!(fact, Fact::Time(time) if time.supports_claim(claim))),
            Fact::Code(code) => grouped::contains_code(&self.text, code),
            Fact::Name(Name { form: Form::Path, text }) => contains_whole_name(&self.text, text, Form::Path),
            Fact::Name(Name { form, text }) => self.contains_name(&text.to_lowercase(), *form),
            _ => self.facts.contains(claim),
        }
    }

    fn contains_name(&self, name: &str, form: Form) -> bool {
        let is_present = |name: &str| contains_whole_name(&self.lowercase, name, form);
        // `worker-3` may be written for `worker 3`, and `IPv6-only` says something of `IPv6`.
        let respaced = || [" ", ""].iter().any(|gap| is_present(&name.replace('-', gap)));
        let described = |(stem, word): (&str, &str)| {
            word.chars().all(is_letter) && is_present(stem) && !self.lowercase.contains(&format!("{stem}-"))
        };
        is_present(name) || (form == Form::Identifier && (respaced() || name.rsplit_once('-').is_some_and(described)))
    }
}

/// Returns whether the source has the number of `value`, but only with units that conflict with `unit`.
fn has_only_conflicting_units(pieces: &[&Evidence], value: &Value, unit: &Unit) -> bool {
    let numbers: Vec<_> = value.list_numbers().collect();
    let quantities = pieces.iter().flat_map(|piece| &piece.quantities);
    let mut units = quantities.filter(|(number, _)| numbers.contains(&number)).map(|(_, unit)| unit).peekable();
    let has_unitless = pieces.iter().any(|piece| numbers.iter().any(|number| piece.unitless_numbers.contains(number)));
    !has_unitless && units.peek().is_some() && units.all(|other| other.conflicts_with(unit))
}

fn is_hex(text: &str) -> bool {
    text.trim_end_matches(|c| !is_word(c)).chars().all(|c| c.is_ascii_hexdigit())
}

/// Enough of a line's end or start to hold half a value.
const LINE_BREAK_CONTEXT: usize = 48;

fn get_line_suffix(text: &str) -> &str {
    let start = text.floor_char_boundary(text.len().saturating_sub(LINE_BREAK_CONTEXT));
    text[start..].rsplit('\n').next().unwrap_or_default().trim_end()
}

fn get_line_prefix(text: &str) -> &str {
    text[..text.floor_char_boundary(LINE_BREAK_CONTEXT)].split('\n').next().unwrap_or_default().trim_start()
}

/// Returns whether `name` is in `source` whole, and not as part of a longer name.
fn contains_whole_name(source: &str, name: &str, form: Form) -> bool {
    source.match_indices(name).any(|(at, _)| {
        let before = &source[..at];
        let after = &source[at + name.len()..];
        let joined_before = |marks: &[char]| before.strip_suffix(marks).is_some_and(|rest| rest.ends_with(is_word));
        let joined_after =
            |marks: &[char], to: fn(char) -> bool| after.strip_prefix(marks).is_some_and(|rest| rest.starts_with(to));
        // A hash may be given by its first digits.
        let more_digits = after.bytes().take(4).take_while(u8::is_ascii_hexdigit).count();
        let is_short_hash = (7..=12).contains(&name.len()) && is_hex(name) && more_digits == 4;
        // An escaped line break or tab is not the start of the name.
        let escaped = ["\\n", "\\t"].iter().any(|escape| before.ends_with(escape));
        let starts = escaped || !(before.ends_with(is_word) || (joined_before(&['_']) && !name.starts_with(is_digit)));
        let ends = is_short_hash || !(after.starts_with(is_word) || joined_after(&['_'], is_word));
        let continues = match form {
            Form::Address => {
                (joined_before(&['.', '-']) && !before.ends_with("www.")) || joined_after(&['.', '-'], is_word)
            }
            Form::Path => joined_before(&['.', '-']) || joined_after(&['.', '-'], is_word),
            Form::Dotted => joined_before(&['-']) || joined_after(&['.', '-'], is_digit),
            Form::Identifier | Form::Compound => name.ends_with(is_digit) && joined_after(&['.', '-'], is_digit),
        };
        starts && ends && !continues
    })
}

/// Returns whether the source has a name that starts or ends like `compound`, while one of its words is nowhere there.
fn is_compound_contradicted(pieces: &[&Evidence], compound: &str) -> bool {
    const SEPARATORS: [char; 2] = ['-', '/'];
    let (Some(first), Some(last)) = (compound.find(SEPARATORS), compound.rfind(SEPARATORS)) else { return false };
    let head = &compound[..=first];
    let tail = &compound[last..];
    let has_sibling = |source: &str| {
        source.match_indices(head).any(|(at, _)| !source[..at].ends_with(is_word))
            || source.match_indices(tail).any(|(at, _)| !source[at + tail.len()..].starts_with(is_word))
    };
    let is_known = |word: &str| pieces.iter().any(|piece| contains_whole_name(&piece.lowercase, word, Form::Compound));
    pieces.iter().any(|piece| has_sibling(&piece.lowercase)) && !compound.split(SEPARATORS).all(is_known)
}
