//! Accepts what users bring from awk and from other SQL dialects, or says how SQLite writes it.

use eyes_log::field::{FieldName, Level};
use foldhash::HashSet;
use jiff::tz::Offset;

use crate::error::QueryError;
use crate::statement::{Token, TokenKind, apply_edits, quote_identifier, quote_string, tokenize_sql};

/// Tokens that SQLite has no syntax for, each with its equivalent.
const SYNTAX_HINTS: [(&str, &str); 5] = [
    (":", "for x::type, write CAST(x AS type)"),
    ("extract", "for extract(hour FROM x), write strftime('%H', x)"),
    ("top", "for TOP 10, write LIMIT 10"),
    ("qualify", "for QUALIFY, filter a subquery"),
    ("within", "for WITHIN GROUP, write percentile_cont(x, 0.95)"),
];

/// The tokens of `(NF-1)`.
const FROM_END_TOKEN_COUNT: usize = 5;
/// The tokens from `level` to the last name of `level IN ("warn", "error", "fatal")`.
const MAX_LEVEL_DISTANCE: usize = 7;
/// The operators whose right operand is a string if it is in double quotes and is not a column.
const STRING_OPERATORS: [&str; 16] =
    ["=", "==", "!=", "<>", "<", "<=", ">", ">=", "like", "ilike", "glob", "regexp", "escape", "between", "->", "->>"];
/// The functions whose first argument is a format or a width.
const FORMAT_FUNCTIONS: [&str; 5] = ["strftime", "time_bucket", "date_trunc", "printf", "format"];
/// The keyword and the functions in whose parentheses every item but the first is a pattern, a separator or a value.
const PATTERN_FUNCTIONS: &str = "in instr replace trim ltrim rtrim split_part regexp_extract regexp_replace \
    regexp_like regexp_matches starts_with ends_with contains group_concat json_extract json_each json_tree date \
    datetime";

/// Turns `$3` and `$NF` into columns, `$0` into the record's text, and `ILIKE` into `LIKE`, which ignores case.
pub fn translate_tokens(sql: &str) -> String {
    let tokens = tokenize_sql(sql);
    let edits = (0..tokens.len()).filter_map(|index| match &tokens[index..] {
        [keyword, next, ..] if keyword.is_one_of(&["ilike"]) && !next.is_one_of(&[",", ")", "from"]) => {
            Some((keyword.span.clone(), "LIKE".to_owned()))
        }
        [dollar, rest @ ..] if dollar.is_one_of(&["$"]) => {
            let length = if rest.first()?.is_one_of(&["("]) { FROM_END_TOKEN_COUNT } else { 1 };
            let operand = rest.get(..length)?;
            let name: String = std::iter::once(dollar).chain(operand).map(|token| &*token.text).collect();
            let column = if name == "$0" { "_text" } else { FieldName::from_position(&name).map(|_| &*name)? };
            Some((dollar.span.start..operand.last()?.span.end, quote_identifier(column)))
        }
        _ => None,
    });
    apply_edits(sql, edits)
}

/// Turns the double-quoted names that are meant as strings, as in `LIKE "%x%"`, into strings.
///
/// Such a name is where a value is expected, is used nowhere else as a name, and is not a column for which
/// `is_listed_column` holds. A level's name after `level` is a string even if a column has that name.
pub fn convert_double_quoted_strings(sql: &str, is_listed_column: impl Fn(&str) -> bool) -> String {
    let tokens = tokenize_sql(sql);
    let is_value: Vec<bool> = (0..tokens.len())
        .map(|index| sql[tokens[index].span.clone()].starts_with('"') && is_value_position(&tokens, index))
        .collect();
    let names = tokens.iter().zip(&is_value).filter(|(token, is_value)| token.is_identifier() && !**is_value);
    let names: HashSet<String> = names.map(|(token, _)| token.text.to_lowercase()).collect();
    let strings = (0..tokens.len()).filter(|&index| {
        let text = &*tokens[index].text;
        let mut preceding = tokens[..index].iter().rev().take(MAX_LEVEL_DISTANCE);
        let is_level = Level::from_name(text).is_some() && preceding.any(|token| token.is_named("level"));
        is_value[index] && (is_level || !is_listed_column(text) && !names.contains(&text.to_lowercase()))
    });
    apply_edits(sql, strings.map(|index| (tokens[index].span.clone(), quote_string(&tokens[index].text))))
}

fn is_value_position(tokens: &[Token<'_>], index: usize) -> bool {
    if tokens.get(index + 1).is_some_and(|next| next.is_one_of(&["."])) {
        return false;
    }
    match &tokens[..index] {
        [.., operator] if operator.is_one_of(&STRING_OPERATORS) => true,
        [.., between, _, and] if between.is_one_of(&["between"]) => and.is_one_of(&["and"]),
        [.., function, open] if open.is_one_of(&["("]) => {
            function.is_one_of(&FORMAT_FUNCTIONS) || function.is_one_of(&["in"])
        }
        [before @ .., comma] if comma.is_one_of(&[","]) => find_enclosing_function(before)
            .is_some_and(|function| PATTERN_FUNCTIONS.split(' ').any(|name| function.is_one_of(&[name]))),
        _ => false,
    }
}

/// Returns the token before the innermost parenthesis that `tokens` leave open, unless that holds a subquery.
fn find_enclosing_function<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<&'a Token<'b>> {
    let mut depth = 0;
    let opening = tokens.iter().rposition(|token| {
        depth += i32::from(token.is_one_of(&[")"])) - i32::from(token.is_one_of(&["("]));
        depth < 0
    })?;
    tokens[..opening].last().filter(|_| !tokens.get(opening + 1).is_some_and(|first| first.is_one_of(&["select"])))
}

/// Quotes each name such as `user-agent` for which `is_column` holds, since SQLite would read a subtraction.
pub fn quote_hyphenated_names(sql: &str, is_column: impl Fn(&str) -> bool) -> String {
    let tokens = tokenize_sql(sql);
    let runs = tokens.chunk_by(|left, right| {
        are_adjacent(left, right)
            && (left.kind == TokenKind::Word && right.is_one_of(&["-"])
                || left.is_one_of(&["-"]) && right.kind == TokenKind::Word)
    });
    let spans = runs.filter(|run| run.len() > 2).map(|run| run[0].span.start..run[run.len() - 1].span.end);
    let names = spans.filter(|span| is_column(&sql[span.clone()]));
    apply_edits(sql, names.map(|span| (span.clone(), quote_identifier(&sql[span]))))
}

/// Shifts the `'now'` of SQLite's date functions from UTC to `offset`, which is that of the column `time`.
pub fn localize_now(sql: &str, offset: Offset) -> String {
    let tokens = tokenize_sql(sql);
    let modifier = format_offset_modifier(offset);
    let indexes = (0..tokens.len()).filter(|index| offset != Offset::UTC && is_utc_now(&tokens, *index));
    apply_edits(sql, indexes.map(|index| tokens[index].span.end).map(|end| (end..end, modifier.clone())))
}

/// Returns the text that [`localize_now`] inserts.
pub fn format_offset_modifier(offset: Offset) -> String {
    format!(", '{:+} seconds'", offset.seconds())
}

/// Returns whether the token at `index` is `'now'` as the time of a function that gives a calendar date in UTC.
fn is_utc_now(tokens: &[Token<'_>], index: usize) -> bool {
    let is_time_argument = match &tokens[..index] {
        [.., function, open] if open.is_one_of(&["("]) => {
            function.is_one_of(&["date", "datetime", "time", "julianday"])
        }
        [.., function, _, format, _] => function.is_one_of(&["strftime"]) && format.text != "%s",
        _ => false,
    };
    let mut modifiers = tokens[index..].iter().take_while(|token| !token.is_one_of(&[")"]));
    is_time_argument
        && is_string(&tokens[index], "now")
        && !modifiers.any(|token| is_string(token, "localtime") || is_string(token, "utc"))
}

/// Rejects `x - INTERVAL '1 hour'`, in which SQLite may read a column and its alias.
pub fn reject_intervals(sql: &str) -> Result<(), QueryError> {
    let has_interval = tokenize_sql(sql).array_windows().any(|[keyword, operand]| {
        keyword.is_one_of(&["interval"]) && matches!(operand.kind, TokenKind::String | TokenKind::Number)
    });
    if has_interval {
        return Err(QueryError::Sqlite { message: "SQLite has no INTERVAL; write datetime(x, '-1 hour')".into() });
    }
    Ok(())
}

/// Returns how SQLite writes a construct of another dialect, if `sql` has one.
pub fn find_syntax_hint(sql: &str) -> Option<&'static str> {
    let tokens = tokenize_sql(sql);
    let found = SYNTAX_HINTS.iter().find(|(text, _)| tokens.iter().any(|token| token.is_one_of(&[text])));
    found.map(|(_, hint)| *hint)
}

fn is_string(token: &Token<'_>, text: &str) -> bool {
    token.kind == TokenKind::String && token.text.eq_ignore_ascii_case(text)
}

fn are_adjacent(left: &Token<'_>, right: &Token<'_>) -> bool {
    left.span.end == right.span.start
}
