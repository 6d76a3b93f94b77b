//! Makes a date in a comparison cover its whole span, as it does in a selector.
//!
//! To SQLite, `'2026-12-31'` is one instant. A comparison with it is rewritten into one with the first or the last
//! millisecond of that day. The result is a plain range constraint, which a scan can still apply. A time such as
//! `'2026-12-31 10:15'` covers its minute in an equality, and is an instant in `<` and `>`.

use std::ops::Range;

use eyes_log::field::{DateValue, ValueKind};
use jiff::tz::TimeZone;

use crate::collation::{DATE_LENGTH, is_local_iso};
use crate::schema::Schema;
use crate::statement::{Token, TokenKind, apply_edits, find_closing_parenthesis, quote_string, tokenize_sql};

/// The greatest value of each part that an ISO 8601 text leaves out. Times compare as text, so any month has 31 days.
const LAST_INSTANT: &str = "9999-12-31T23:59:59.999";
/// The lengths of a year, a month, a day, an hour, a minute and a second in ISO 8601.
const PERIOD_LENGTHS: [usize; 6] = [4, 7, 10, 13, 16, 19];
/// The functions whose result is a time if an argument is one.
const TIME_FUNCTIONS: [&str; 9] =
    ["min", "max", "coalesce", "ifnull", "datetime", "time_bucket", "date_trunc", "lag", "lead"];
/// The operators that bind more tightly than a comparison.
const TIGHTER_OPERATORS: [&str; 9] = ["+", "-", "*", "/", "%", "||", "->", "->>", "collate"];
/// SQLite limits the depth of an expression, so the terms of a long list are parenthesised in groups of this size.
const TERMS_PER_GROUP: usize = 100;

type Edit = (Range<usize>, String);

/// A literal, or a call of `date`, that names a span of time.
struct Period {
    /// The indexes of its tokens.
    tokens: Range<usize>,
    /// SQL expressions for its first and its last instant.
    first: String,
    last: String,
    is_whole_days: bool,
}

struct Rewriter<'a> {
    sql: &'a str,
    tokens: Vec<Token<'a>>,
    schema: &'a Schema,
    zone: &'a TimeZone,
    /// The aliases that the statement gives to times, in lower case.
    aliases: Vec<String>,
}

/// Rewrites each comparison of a time with a date, a month, a year or a partial time.
pub fn expand_periods(sql: &str, schema: &Schema, zone: &TimeZone) -> String {
    let mut rewriter = Rewriter { sql, tokens: tokenize_sql(sql), schema, zone, aliases: Vec::new() };
    rewriter.collect_aliases();
    let mut edits: Vec<Edit> = Vec::new();
    for operand in (0..rewriter.tokens.len()).filter_map(|index| rewriter.find_time_operand(index)) {
        edits.extend(rewriter.rewrite_comparison(&operand).or_else(|| rewriter.rewrite_reversed_comparison(&operand)));
    }
    edits.sort_by_key(|(span, _)| span.start);
    edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    apply_edits(sql, edits)
}

impl Rewriter<'_> {
    fn matches_token_at(&self, index: usize, words: &[&str]) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is_one_of(words))
    }

    fn get_span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end
    }

    /// Records the names in `max(time) AS latest` and `max(time) latest`.
    fn collect_aliases(&mut self) {
        for index in 0..self.tokens.len() {
            let Some(operand) = self.find_time_operand(index) else { continue };
            let alias_index = operand.end + usize::from(self.matches_token_at(operand.end, &["as"]));
            let is_result_column = self.matches_token_at(index.wrapping_sub(1), &["select", "distinct", ","])
                && self.matches_token_at(alias_index + 1, &[",", "from"]);
            if is_result_column && self.tokens[alias_index].is_identifier() {
                self.aliases.push(self.tokens[alias_index].text.to_lowercase());
            }
        }
    }

    fn is_time_name(&self, token: &Token<'_>) -> bool {
        let column = self.schema.find_column(&token.text).map(|index| &self.schema.columns[index]);
        token.is_identifier()
            && (column.is_some_and(|column| column.kind == ValueKind::Date)
                || self.aliases.contains(&token.text.to_lowercase()))
    }

    /// Returns the tokens of the column, alias or call that starts at `start`, if its value is a time.
    fn find_time_operand(&self, start: usize) -> Option<Range<usize>> {
        let previous = start.wrapping_sub(1);
        if !self.tokens[start].is_identifier() || self.matches_token_at(previous, &["."]) {
            return None;
        }
        let last = if self.matches_token_at(start + 1, &["("]) {
            self.matches_token_at(start, &TIME_FUNCTIONS).then_some(())?;
            let last = find_closing_parenthesis(&self.tokens, start + 1)?;
            // `max(date(time))` has no time of day, and `max(strftime('%H', time))` is not a date.
            let arguments = &self.tokens[start + 2..last];
            let has_time = arguments.iter().any(|token| self.is_time_name(token))
                && arguments
                    .array_windows()
                    .all(|[name, next]| !next.is_one_of(&["("]) || name.is_one_of(&TIME_FUNCTIONS));
            (has_time || self.matches_token_at(start, &["datetime"])).then_some(last)?
        } else {
            let last = if self.matches_token_at(start + 1, &["."]) { start + 2 } else { start };
            self.is_time_name(self.tokens.get(last)?).then_some(last)?
        };
        let is_whole = !self.matches_token_at(previous, &TIGHTER_OPERATORS)
            && !self.matches_token_at(last + 1, &TIGHTER_OPERATORS);
        is_whole.then_some(start..last + 1)
    }

    /// Parses the period that starts at the token `start`.
    fn parse_period(&self, start: usize) -> Option<Period> {
        let token = self.tokens.get(start)?;
        let period = if token.kind == TokenKind::String {
            let first = normalize_period(&token.text, self.zone)?;
            let is_time_of_day = first.as_bytes()[2] == b':';
            let length = first.len() + if is_time_of_day { DATE_LENGTH + 1 } else { 0 };
            Period {
                tokens: start..start + 1,
                last: quote_string(&format!("{first}{}", &LAST_INSTANT[length..])),
                first: quote_string(&first),
                is_whole_days: length <= DATE_LENGTH,
            }
        } else {
            token.is_one_of(&["date"]).then_some(())?;
            let tokens = start..find_closing_parenthesis(&self.tokens, start + 1)? + 1;
            // A join on `date(b.time)` must remain an equality, for which SQLite can build an index.
            self.tokens[start + 1..tokens.end].iter().all(|token| !token.is_identifier()).then_some(())?;
            let first = self.sql[self.get_span(&tokens)].to_owned();
            let last = format!("({first} || '{}')", &LAST_INSTANT[DATE_LENGTH..]);
            Period { tokens, first, last, is_whole_days: true }
        };
        (!self.matches_token_at(period.tokens.end, &TIGHTER_OPERATORS)).then_some(period)
    }

    /// Returns the edit for a comparison that has `operand` on its left.
    fn rewrite_comparison(&self, operand: &Range<usize>) -> Option<Edit> {
        let is_negated = self.matches_token_at(operand.end, &["not"]);
        let operator = operand.end + usize::from(is_negated);
        if self.matches_token_at(operator, &["<=", ">"]) {
            self.replace_with_last_instant(self.parse_period(operator + 1)?)
        } else if self.matches_token_at(operator, &["between"]) {
            self.replace_with_last_instant(self.parse_period(self.find_upper_bound(operator + 1)?)?)
        } else if self.matches_token_at(operator, &["in"]) {
            self.rewrite_list(operand, operator + 1, is_negated)
        } else {
            let period = self.parse_period(operator + 1)?;
            let range = self.format_range(operand, operator, &period)?;
            Some((self.get_span(&(operand.start..period.tokens.end)), range))
        }
    }

    /// Returns the edit for a comparison that has a literal on its left and `operand` on its right.
    fn rewrite_reversed_comparison(&self, operand: &Range<usize>) -> Option<Edit> {
        let start = operand.start.checked_sub(2)?;
        let period =
            self.parse_period(start).filter(|_| !self.matches_token_at(start.wrapping_sub(1), &TIGHTER_OPERATORS))?;
        if self.matches_token_at(start + 1, &[">=", "<"]) {
            return self.replace_with_last_instant(period);
        }
        Some((self.get_span(&(start..operand.end)), self.format_range(operand, start + 1, &period)?))
    }

    fn replace_with_last_instant(&self, period: Period) -> Option<Edit> {
        period.is_whole_days.then(|| (self.get_span(&period.tokens), period.last))
    }

    /// Returns the `BETWEEN` that replaces a comparison, if the token `operator` is `=` or `!=`.
    fn format_range(&self, operand: &Range<usize>, operator: usize, period: &Period) -> Option<String> {
        let negation = if self.matches_token_at(operator, &["!=", "<>"]) { "NOT " } else { "" };
        let name = &self.sql[self.get_span(operand)];
        self.matches_token_at(operator, &["=", "==", "!=", "<>"])
            .then(|| format!("({name} {negation}BETWEEN {} AND {})", period.first, period.last))
    }

    /// Returns the index of the token after the `AND` of a `BETWEEN` whose lower bound starts at `index`.
    fn find_upper_bound(&self, mut index: usize) -> Option<usize> {
        while !self.tokens.get(index)?.is_one_of(&["and"]) {
            index = find_closing_parenthesis(&self.tokens, index).unwrap_or(index) + 1;
        }
        Some(index + 1)
    }

    /// Returns the edit for `operand IN (…)`, if the list that opens at the token `opening` has only literals.
    fn rewrite_list(&self, operand: &Range<usize>, opening: usize, is_negated: bool) -> Option<Edit> {
        let closing = find_closing_parenthesis(&self.tokens, opening).filter(|closing| *closing > opening + 1)?;
        let name = &self.sql[self.get_span(operand)];
        let mut terms = Vec::new();
        for index in (opening + 1..closing).step_by(2) {
            let literal = &self.tokens[index];
            (literal.kind == TokenKind::String && self.matches_token_at(index + 1, &[",", ")"])).then_some(())?;
            terms.push(match self.parse_period(index) {
                Some(period) => format!("{name} BETWEEN {} AND {}", period.first, period.last),
                None => format!("{name} = {}", &self.sql[literal.span.clone()]),
            });
        }
        let groups: Vec<String> =
            terms.chunks(TERMS_PER_GROUP).map(|group| format!("({})", group.join(" OR "))).collect();
        let negation = if is_negated { "NOT " } else { "" };
        Some((self.get_span(&(operand.start..closing + 1)), format!("({negation}({}))", groups.join(" OR "))))
    }
}

/// Returns `text` in ISO 8601 and in `zone`, with the parts that it has. A fraction of a second is not a period.
fn normalize_period(text: &str, zone: &TimeZone) -> Option<String> {
    let is_time_of_day = matches!(text.len(), 5 | 8) && is_local_iso(format!("0000-01-01T{text}").as_bytes());
    if is_time_of_day || is_local_iso(text.as_bytes()) {
        return (is_time_of_day || PERIOD_LENGTHS.contains(&text.len())).then(|| text.replace(' ', "T"));
    }
    let date = DateValue::parse_unambiguous_date(text)?;
    let clock = text.find(':').and_then(|colon| text[colon..].split(['+', '-', 'Z', ' ']).next());
    let length = DATE_LENGTH + if date.has_time() { "T10".len() + clock.map_or(0, str::len) } else { 0 };
    let normalized = date.to_datetime(zone).to_string();
    normalized.get(..length).filter(|_| PERIOD_LENGTHS.contains(&length)).map(String::from)
}
