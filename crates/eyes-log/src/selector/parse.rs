//! The grammar of one selector.
//!
//! ```text
//! selector  = "open" groups ["field" field ("," field)*] | (groups | lines)* ["where"] [condition] modifier*
//! modifier  = ("first" | "last" | "before" | "after") N | "first" "line"
//! condition = all ("or" all)*        all = one ("and" one)*
//! one       = "not" one | "(" condition ")" | "has" text | groups
//!           | field operator value | field ["not"] ("has" value | "in" values | "between" value "and" value)
//! ```

use super::lex::{Kind, Lexeme};
use super::time_operand::TimeOperand;
use super::{Clause, Condition, Field, Operand, Operator, Selector};
use crate::field::quantity::Quantity;

const MAX_DEPTH: usize = 32;
/// `Jan 15 , 2027 3:04 PM UTC`
const MAX_DATE_LEXEMES: usize = 7;
const EXPECTED_VALUE: Expected = "a value to compare with";
const HAS: [&str; 5] = ["has", "contains", "containing", "includes", "like"];
const NOT: [&str; 5] = ["not", "!", "except", "without", "excluding"];
const TIME: [&str; 6] = ["time", "timestamp", "@timestamp", "ts", "date", "datetime"];

pub(super) struct Parser<'a> {
    pub line: &'a str,
    pub rest: &'a [Lexeme],
}

/// What was expected where the parser stopped.
pub(super) type Expected = &'static str;

/// A value as the selector gives it.
struct Literal {
    text: String,
    is_quoted: bool,
}

impl Literal {
    fn trim(self, characters: &[char]) -> Self {
        Self { text: self.text.trim_matches(characters).to_owned(), ..self }
    }

    /// Returns whether its commas may separate items, as in `404,500`. In `1,000` they cannot.
    fn may_be_list(&self) -> bool {
        !self.is_quoted
            && self.text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            && self.text.contains(',')
            && !self.text.contains(",0")
            && !self.text.contains(' ')
    }
}

impl<'a> Parser<'a> {
    /// Reads one selector into `selector`, as far as it goes. What follows it stays in `rest`.
    pub fn parse_selector(&mut self, selector: &mut Selector) -> Result<(), Expected> {
        let start = self.get_offset();
        let is_open = self.accept_words(&["open"]);
        let mut clause = Clause::default();
        self.parse_targets(&mut clause)?;
        let has_targets = !clause.groups.is_empty() || !clause.lines.is_empty();
        if is_open {
            selector.open.append(&mut clause.groups);
            if self.accept_words(&["field", "fields"]) {
                let mut has_next = true;
                while has_next {
                    selector
                        .opened_fields
                        .push(self.parse_field_name().ok_or("a field, as in open G4 field user")?.to_owned());
                    has_next = self.accept_words(&[","]);
                }
            }
            return if has_targets && clause.lines.is_empty() {
                Ok(())
            } else {
                Err("groups after open, as in open G4")
            };
        }
        if self.accept_words(&["where"]) || !has_targets || self.is_condition_next() {
            self.accept_words(&["and", "but", "with"]);
            clause.condition = Some(self.parse_disjunction(0)?);
        }
        while let Some(word) = ["first", "last", "before", "after"].into_iter().find(|word| self.is_word_at(0, &[word]))
        {
            if word == "first" && self.is_word_at(1, &["line", "lines"]) {
                clause.keeps_first_line_only = true;
                self.skip_lexemes(2);
                continue;
            }
            let count = self.peek_text(1).and_then(|count| count.parse().ok());
            let count = count.ok_or("a number of records after first, last, before or after")?;
            match word {
                "first" => clause.first = Some(count),
                "last" => clause.last = Some(count),
                "before" => clause.before = count,
                _ => clause.after = count,
            }
            self.skip_lexemes(2);
        }
        clause.text = self.line[start..self.get_offset()].trim().to_owned();
        selector.clauses.push(clause);
        Ok(())
    }

    fn parse_targets(&mut self, clause: &mut Clause) -> Result<(), Expected> {
        loop {
            let joiners = (0..).take_while(|&ahead| self.is_word_at(ahead, &[",", "and", "or", "+", "&", "|"])).count();
            match self.peek_kind(joiners) {
                Some(Kind::Groups(numbers)) => clause.groups.push(numbers.clone()),
                Some(Kind::Lines(found)) => clause.lines.push(found.to_ref().ok_or(match found.file {
                    None => "the name of one of the job's files, and a colon, before the line",
                    Some(_) => "the lower line number first",
                })?),
                _ => return Ok(()),
            }
            self.skip_lexemes(joiners + 1);
        }
    }

    /// Whether a condition comes next, although `where` is missing.
    fn is_condition_next(&self) -> bool {
        let index = usize::from(self.is_word_at(0, &["and", "but", "with"]));
        let negated = self.is_word_at(index, &NOT);
        let index = index + usize::from(negated);
        self.is_word_at(index, &HAS)
            && (matches!(self.peek_kind(index + 1), Some(Kind::Quoted(_))) || self.rest.len() == index + 2)
            || negated && matches!(self.peek_kind(index), Some(Kind::Groups(_) | Kind::Punctuation('(')))
            || self.peek_kind(index) == Some(&Kind::Word)
                && matches!(self.peek_kind(index + 1), Some(Kind::Operator(_)))
    }

    fn parse_disjunction(&mut self, depth: usize) -> Result<Condition, Expected> {
        let mut options = vec![self.parse_conjunction(depth)?];
        while self.accept_words(&["or", "||"]) {
            options.push(self.parse_conjunction(depth)?);
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Condition::Any(options) })
    }

    fn parse_conjunction(&mut self, depth: usize) -> Result<Condition, Expected> {
        let mut parts = vec![self.parse_term(depth)?];
        while self.accept_words(&["and", "&&", "but", "where"]) || self.is_condition_next() {
            parts.push(self.parse_term(depth)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { build_conjunction(parts) })
    }

    fn parse_term(&mut self, depth: usize) -> Result<Condition, Expected> {
        if depth == MAX_DEPTH {
            return Err("fewer nested conditions");
        }
        self.accept_words(&["with"]);
        if self.accept_words(&NOT) {
            return Ok(Condition::Not(self.parse_term(depth + 1)?.into()));
        }
        if self.accept_words(&["("]) {
            let inner = self.parse_disjunction(depth + 1)?;
            return if self.accept_words(&[")"]) { Ok(inner) } else { Err("a closing parenthesis") };
        }
        if self.accept_words(&HAS) {
            let text = self.parse_literal().map(|literal| literal.text).filter(|text| !text.is_empty());
            return text.map(Condition::Has).ok_or("a quoted text after has");
        }
        let mut groups = Vec::new();
        while let Some(Kind::Groups(numbers)) = self.peek_kind(0) {
            groups.push(Condition::In(numbers.clone()));
            self.skip_lexemes(1 + usize::from(self.is_word_at(1, &[","])));
        }
        if groups.is_empty() { self.parse_comparison() } else { Ok(Condition::Any(groups)) }
    }

    fn parse_comparison(&mut self) -> Result<Condition, Expected> {
        let name = self.parse_field_name().ok_or("a field, as in status = 404")?;
        if let Some(&Kind::Operator(operator)) = self.peek_kind(0) {
            self.skip_lexemes(1);
            return self.parse_operand(name, operator);
        }
        let has_is = self.accept_words(&["is"]);
        let is_negated = self.accept_words(&["not"]);
        let equality = if is_negated { Operator::NotEqual } else { Operator::Equal };
        let condition = if self.accept_words(&HAS) {
            let literal = self.parse_literal().ok_or(EXPECTED_VALUE)?;
            build_comparison(name, Operator::Contains, literal.trim(&['%']))?
        } else if self.accept_words(&["between"]) {
            let low = self.parse_operand(name, Operator::GreaterOrEqual)?;
            self.accept_words(&["and"]);
            build_conjunction(vec![low, self.parse_operand(name, Operator::LessOrEqual)?])
        } else if self.accept_words(&["in"]) {
            let options = self.parse_list()?.into_iter().map(|literal| build_comparison(name, equality, literal));
            let options = options.collect::<Result<_, _>>()?;
            return Ok(if is_negated { Condition::All(options) } else { Condition::Any(options) });
        } else if has_is {
            return self.parse_operand(name, equality);
        } else {
            return Err("one of = != < <= > >= has in between after the field");
        };
        Ok(if is_negated { Condition::Not(condition.into()) } else { condition })
    }

    fn parse_field_name(&mut self) -> Option<&'a str> {
        let name = match self.peek_kind(0)? {
            Kind::Word => self.peek_text(0)?,
            Kind::Quoted(name) => name,
            _ => return None,
        };
        self.skip_lexemes(1);
        Some(name)
    }

    /// Parses the right side of a comparison. On an error the parser stays at the operand, which the message quotes.
    fn parse_operand(&mut self, name: &str, operator: Operator) -> Result<Condition, Expected> {
        let start = self.rest;
        let is_text_order = self.is_word_at(0, &["text"]) && matches!(self.peek_kind(1), Some(Kind::Quoted(_)));
        self.skip_lexemes(usize::from(is_text_order));
        let literal = self.parse_literal().ok_or(EXPECTED_VALUE)?;
        let condition = if is_text_order {
            Ok(Condition::Compare(Field::new(name), operator, Operand::from_ordered_text(literal.text)))
        } else if operator.is_equality() && literal.may_be_list() && literal.text.find(',') == Some(3) {
            Err("a number with no commas, or a list as in status in (404, 500)")
        } else if operator.is_equality() && !literal.is_quoted && literal.text.contains('|') {
            build_alternatives(name, operator, &literal.text)
        } else {
            build_comparison(name, operator, literal)
        };
        condition.inspect_err(|_| self.rest = start)
    }

    /// Parses `(a, b)`, `[a, b]` or `a, b`.
    fn parse_list(&mut self) -> Result<Vec<Literal>, Expected> {
        let start = self.rest;
        let has_parentheses = self.accept_words(&["("]);
        let mut literals = Vec::new();
        while literals.is_empty() || self.accept_words(&[","]) {
            self.accept_words(&["["]);
            let literal = self.parse_literal().ok_or(EXPECTED_VALUE)?;
            literals.push(if has_parentheses || literal.is_quoted {
                literal
            } else {
                literal.trim(&['[', ']', '{', '}'])
            });
        }
        if !self.accept_words(&[if has_parentheses { ")" } else { "]" }]) && has_parentheses {
            return Err("a comma or a closing parenthesis");
        }
        // The lexer keeps `404,500` together, as it does `1,000`.
        let has_spaced_commas = self.line[start[0].span.start..self.get_offset()].contains(", ");
        let mut items = Vec::new();
        for literal in literals {
            if !literal.may_be_list() {
                items.push(literal);
            } else if has_spaced_commas && literal.text.find(',') != Some(3) {
                self.rest = start;
                return Err("numbers with no thousands separators in a list");
            } else {
                items.extend(literal.text.split(',').map(|item| Literal { text: item.to_owned(), is_quoted: false }));
            }
        }
        Ok(items)
    }

    /// Parses a quoted text, or a word with the unit or the rest of a date that follows it.
    fn parse_literal(&mut self) -> Option<Literal> {
        match self.peek_kind(0)? {
            Kind::Quoted(text) => {
                self.skip_lexemes(1);
                return Some(Literal { text: text.clone(), is_quoted: true });
            }
            Kind::Punctuation(_) | Kind::Operator(_) => return None,
            _ => {}
        }
        let has_unit = self.peek_kind(1) == Some(&Kind::Word)
            && !matches!(self.peek_kind(2), Some(Kind::Operator(_)))
            && self
                .join_lexemes(2)
                .and_then(|text| Quantity::parse(text).resolve_with_any_convention())
                .is_some_and(|quantity| quantity.unit.is_some() || quantity.currency.is_some());
        let date_length = (2..=MAX_DATE_LEXEMES).rev().find(|&count| {
            self.peek_kind(count - 1) == Some(&Kind::Word)
                && self.join_lexemes(count).and_then(TimeOperand::parse).is_some()
        });
        let count = date_length.unwrap_or(1 + usize::from(has_unit));
        let text = self.join_lexemes(count)?;
        self.skip_lexemes(count);
        // A full stop at the very end closes the sentence.
        let text = text.strip_suffix('.').filter(|_| self.rest.is_empty()).unwrap_or(text);
        Some(Literal { text: text.to_owned(), is_quoted: false })
    }

    /// Returns the source text of the next `count` lexemes.
    fn join_lexemes(&self, count: usize) -> Option<&'a str> {
        Some(&self.line[self.rest.first()?.span.start..self.rest.get(count - 1)?.span.end])
    }

    pub fn get_offset(&self) -> usize {
        self.rest.first().map_or(self.line.len(), |lexeme| lexeme.span.start)
    }

    pub fn peek_kind(&self, ahead: usize) -> Option<&'a Kind> {
        self.rest.get(ahead).map(|lexeme| &lexeme.kind)
    }

    pub fn peek_text(&self, ahead: usize) -> Option<&'a str> {
        self.rest.get(ahead).map(|lexeme| &self.line[lexeme.span.clone()])
    }

    pub fn is_word_at(&self, ahead: usize, words: &[&str]) -> bool {
        self.peek_text(ahead).is_some_and(|text| words.iter().any(|word| word.eq_ignore_ascii_case(text)))
    }

    /// Consumes the next lexeme if it is one of `words`.
    pub fn accept_words(&mut self, words: &[&str]) -> bool {
        let found = self.is_word_at(0, words);
        self.skip_lexemes(usize::from(found));
        found
    }

    pub fn skip_lexemes(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }
}

fn build_comparison(name: &str, operator: Operator, literal: Literal) -> Result<Condition, Expected> {
    let is_time = TIME.iter().any(|time| time.eq_ignore_ascii_case(name)) && operator != Operator::Contains;
    // `time` is the record's timestamp when it is compared with one, and otherwise an ordinary field.
    if let Some(period) = TimeOperand::parse(&literal.text).filter(|_| is_time) {
        return Ok(Condition::Time(Field::new(name), operator, period));
    }
    if is_time && Quantity::parse(&literal.text).resolve_with_any_convention().is_none() {
        return Err("a time such as 2026-12-05T10:00 or 10:00");
    }
    Ok(Condition::Compare(Field::new(name), operator, Operand::parse(name, operator, literal.text, literal.is_quoted)?))
}

/// Reads `fast|slow`, as a group shows the values of one position, as either value or as that whole text.
fn build_alternatives(name: &str, operator: Operator, text: &str) -> Result<Condition, Expected> {
    let values = text.split('|').filter(|value| !value.is_empty()).chain([text]);
    let literals = values.map(|value| Literal { text: value.to_owned(), is_quoted: false });
    let terms = literals.map(|literal| build_comparison(name, operator, literal)).collect::<Result<_, _>>()?;
    Ok(if operator == Operator::Equal { Condition::Any(terms) } else { Condition::All(terms) })
}

/// Joins the parts by `and`. From 23:50 to 00:10 goes over midnight, so a time need meet only one of those bounds.
fn build_conjunction(mut parts: Vec<Condition>) -> Condition {
    let bound = |operators: [Operator; 2]| {
        let mut bounds = parts.iter().enumerate().filter_map(|(index, part)| match part {
            Condition::Time(_, operator, period) if operators.contains(operator) && period.is_recurring() => {
                Some((index, *period))
            }
            _ => None,
        });
        bounds.next().filter(|_| bounds.next().is_none())
    };
    if let Some((low, from)) = bound([Operator::GreaterOrEqual, Operator::Greater])
        && let Some((high, to)) = bound([Operator::LessOrEqual, Operator::Less])
        && from.wraps_around_to(to)
    {
        let either = vec![parts.remove(low.max(high)), parts.remove(low.min(high))];
        parts.push(Condition::Any(either));
    }
    Condition::All(parts)
}
