//! Rejects the expressions that SQLite evaluates without an error and with a wrong result.
//!
//! SQLite compares a number with a text by type, orders text alphabetically, and sums text as zero. So `bytes > '1MB'`
//! is false for every row, and `sum(name)` is 0. The check covers a column next to a literal, which is the usual form.

use eyes_log::field::{Level, TextForm, ValueKind, parse_labelled_number};
use jiff::tz::TimeZone;

use crate::collation::parse_time;
use crate::error::QueryError;
use crate::schema::{Builtin, Column, Schema, Verbosity};
use crate::statement::{Token, TokenKind, format_identifier, tokenize_sql};

const EQUALITIES: [&str; 6] = ["=", "==", "!=", "<>", "in", "is"];
const ORDERINGS: [&str; 5] = ["<", "<=", ">", ">=", "between"];
const NUMERIC_AGGREGATES: [&str; 3] = ["sum", "avg", "total"];
const NUMERIC_FUNCTIONS: [&str; 9] =
    ["median", "percentile", "percentile_cont", "percentile_disc", "stddev", "round", "abs", "floor", "ceil"];
const ARITHMETIC_OPERATORS: [&str; 5] = ["+", "-", "*", "/", "%"];

/// An expression that does not fit the type of its column.
pub struct TypeMismatch {
    pub column_index: usize,
    pub error: QueryError,
}

/// Returns the first expression of `sql` that does not fit its column's type.
pub fn find_type_mismatch(sql: &str, schema: &Schema, zone: &TimeZone) -> Option<TypeMismatch> {
    let tokens = tokenize_sql(sql);
    for (index, token) in tokens.iter().enumerate().skip(1).filter(|(_, token)| token.is_identifier()) {
        let Some(column_index) = schema.find_column(&token.text) else { continue };
        let column = &schema.columns[column_index];
        if is_redefined(&tokens, &column.name) {
            continue;
        }
        let before =
            if tokens[index - 1].is_one_of(&["."]) { &tokens[..index.saturating_sub(2)] } else { &tokens[..index] };
        let after = &tokens[index + 1..];
        let found = check_labelled_numbers(column, before, after)
            .or_else(|| check_boolean_words(column, before, after))
            .or_else(|| check_aggregate(column, before, after))
            .or_else(|| check_date_arithmetic(column, before, after))
            .or_else(|| check_comparison(column, before, after, schema, zone));
        if let Some((span, problem)) = found {
            let expression =
                sql[span.start.min(token.span.start)..span.end.max(token.span.end)].chars().take(120).collect();
            return Some(TypeMismatch { column_index, error: QueryError::TypeMismatch { expression, problem } });
        }
    }
    None
}

/// The span of the tokens that are at fault besides the column, and the message.
type Problem = (std::ops::Range<usize>, String);

/// Returns whether the statement gives `name` to a result column or a CTE's column, whose type is unknown here.
fn is_redefined(tokens: &[Token<'_>], name: &str) -> bool {
    let is_alias = tokens.array_windows().any(|[previous, token]| {
        token.is_named(name) && (previous.is_one_of(&["as", ")", "end"]) || previous.kind == TokenKind::Number)
    });
    let is_cte_column = tokens.iter().enumerate().filter(|(_, token)| token.is_named(name)).any(|(index, _)| {
        let mut rest = tokens[index..].iter().skip_while(|token| token.is_identifier() || token.is_one_of(&[","]));
        [")", "as", "("].iter().all(|expected| rest.next().is_some_and(|token| token.is_one_of(&[expected])))
    });
    // These are also the columns of `json_each`.
    let is_json_column = ["key", "value", "type", "path", "id"].iter().any(|own| own.eq_ignore_ascii_case(name))
        && tokens.iter().any(|token| token.is_one_of(&["json_each", "json_tree"]));
    is_alias || is_cte_column || is_json_column
}

fn check_aggregate(column: &Column, before: &[Token<'_>], after: &[Token<'_>]) -> Option<Problem> {
    let ([.., function, open], [close, ..]) = (before, after) else { return None };
    let is_summed = function.is_one_of(&NUMERIC_AGGREGATES) && open.is_one_of(&["("]) && close.is_one_of(&[")"]);
    let is_mismatch = is_summed && !column.kind.is_numeric() && column.has_values();
    is_mismatch.then(|| {
        (function.span.start..close.span.end, format!("{}; {}", describe_type(column), format_conversion_hint(column)))
    })
}

/// Catches the use of a text such as `9.5 kg` as a number, and any ordering of numbers whose labels differ.
fn check_labelled_numbers(column: &Column, before: &[Token<'_>], after: &[Token<'_>]) -> Option<Problem> {
    let (ValueKind::Text, TextForm::Labelled { labels, .. }) = (column.kind, column.get_text_form()) else {
        return None;
    };
    let function = match before {
        [.., function, open] if open.is_one_of(&["("]) => Some(function),
        _ => None,
    };
    let is_extreme = function.is_some_and(|function| function.is_one_of(&["min", "max"]));
    let rest = &after[usize::from(is_extreme).min(after.len())..];
    let is_calculated = function
        .is_some_and(|name| name.is_one_of(&NUMERIC_AGGREGATES) || name.is_one_of(&NUMERIC_FUNCTIONS))
        || before.last().into_iter().chain(rest.first()).any(|token| token.is_one_of(&ARITHMETIC_OPERATORS));
    let is_ordered = rest.first().is_some_and(|operator| operator.is_one_of(&ORDERINGS));
    let is_compared = is_ordered || rest.first().is_some_and(|operator| operator.is_one_of(&EQUALITIES));
    let operand = rest.iter().skip(1).find(|token| !token.is_one_of(&["(", "-"])).filter(|_| is_compared);
    let literal = operand.filter(|token| matches!(token.kind, TokenKind::String | TokenKind::Number));
    let operand_label = literal.and_then(|token| parse_labelled_number(&token.text, false)).map(|(_, label)| label);
    let is_mismatch = match &labels[..] {
        [label] => operand_label.is_some_and(|other| other.is_empty() || is_ordered && other != label),
        _ => is_extreme || is_ordered,
    };
    let span = function.or(before.last().filter(|_| after.is_empty())).or(after.first())?.span.start
        ..after.first().or(before.last())?.span.end;
    (is_calculated || is_mismatch).then(|| {
        let name = format_identifier(&column.name);
        let number = match column.has_decimal_comma() {
            true => format!("replace(replace({name}, '.', ''), ',', '.')"),
            false => format!("replace({name}, ',', '')"),
        };
        let advice = format!("tell them apart with LIKE, and take the number with CAST({number} AS REAL)");
        (span, format!("{}; {advice}", describe_labels(column, labels)))
    })
}

/// Returns `weight mixes suffixes that are not converted ('g', 'kg')`.
pub fn describe_labels(column: &Column, labels: &[String]) -> String {
    let quoted: Vec<String> =
        labels.iter().map(|label| if label.is_empty() { "none".into() } else { format!("'{label}'") }).collect();
    format!("{} mixes suffixes that are not converted ({})", format_identifier(&column.name), quoted.join(", "))
}

/// Catches a text column that is compared with `TRUE` or `FALSE`, or holds words such as `Yes` and is used as a boolean.
fn check_boolean_words(column: &Column, before: &[Token<'_>], after: &[Token<'_>]) -> Option<Problem> {
    if column.kind != ValueKind::Text || !column.has_values() {
        return None;
    }
    let has_words = *column.get_text_form() == TextForm::Boolean;
    let operand = match (before, after) {
        (_, [operator, rest @ ..]) if operator.is_one_of(&EQUALITIES) => {
            rest.iter().find(|token| !token.is_one_of(&["(", "not"]))
        }
        ([.., operand, operator], _) if operator.is_one_of(&EQUALITIES) => Some(operand),
        _ => None,
    };
    let boolean = operand.filter(|token| {
        token.is_one_of(&["true", "false"])
            || has_words && ["true", "false", "1", "0"].iter().any(|word| word.eq_ignore_ascii_case(&token.text))
    });
    let token = boolean.or(before.last().filter(|_| has_words && is_used_as_condition(before, after)))?;
    Some((token.span.clone(), format!("{}; compare it with a string", describe_type(column))))
}

/// Catches `max(time) - min(time)`, which SQLite computes from the years alone.
fn check_date_arithmetic(column: &Column, before: &[Token<'_>], after: &[Token<'_>]) -> Option<Problem> {
    let operator = match (before, after) {
        ([.., function, _], [close, operator, ..])
            if function.is_one_of(&["min", "max"]) && close.is_one_of(&[")"]) =>
        {
            operator
        }
        _ => after.first()?,
    };
    let advice = "write unixepoch(a, 'subsec') - unixepoch(b, 'subsec') for seconds, or datetime(a, '-1 hour')";
    (column.kind == ValueKind::Date && operator.is_one_of(&["+", "-"]))
        .then(|| (operator.span.clone(), format!("{}; {advice}", describe_type(column))))
}

fn check_comparison(
    column: &Column,
    before: &[Token<'_>],
    after: &[Token<'_>],
    schema: &Schema,
    zone: &TimeZone,
) -> Option<Problem> {
    let is_inside_expression = before.last().is_some_and(|token| token.is_one_of(&["+", "-", "*", "/", "%", "||"]));
    let after = if after.first().is_some_and(|token| token.is_one_of(&["not"])) { &after[1..] } else { after };
    if column.kind == ValueKind::Boolean && is_used_as_condition(before, after) {
        return Some((
            before.last()?.span.clone(),
            format!("{}; write {} = true", describe_type(column), format_identifier(&column.name)),
        ));
    }
    let (operator, operands) = after.split_first().filter(|_| !is_inside_expression)?;
    let is_ordering = operator.is_one_of(&ORDERINGS);
    if operator.is_one_of(&["like", "glob"]) {
        let pattern = operands
            .first()
            .filter(|pattern| column.kind == ValueKind::Date && pattern.text.as_bytes().get(10) == Some(&b' '))?;
        return Some((pattern.span.clone(), format!("{} has a T between its date and its time", column.name)));
    } else if !is_ordering && !operator.is_one_of(&EQUALITIES) {
        return None;
    }
    let is_list = operator.is_one_of(&["in"]);
    let is_literal = |token: &Token<'_>| matches!(token.kind, TokenKind::String | TokenKind::Number);
    let length = match operands {
        _ if is_list => operands.iter().take_while(|token| is_literal(token) || token.is_one_of(&["(", ","])).count(),
        [_, and, _, ..] if operator.is_one_of(&["between"]) && and.is_one_of(&["and"]) => 3,
        [_, next, ..] if next.is_one_of(&["+", "-", "*", "/", "%", "||", "collate"]) => 0,
        _ => 1,
    };
    operands.iter().take(length).filter(|token| is_literal(token)).find_map(|literal| {
        let advice = check_literal(column, literal, is_ordering, schema, zone)?;
        Some((literal.span.clone(), format!("{}; {advice}", describe_type(column))))
    })
}

fn is_used_as_condition(before: &[Token<'_>], after: &[Token<'_>]) -> bool {
    let starts_condition =
        before.last().is_some_and(|token| token.is_one_of(&["where", "and", "or", "not", "when", "having"]));
    match after {
        [is, truth, ..] if is.is_one_of(&["is"]) => truth.is_one_of(&["true", "false"]),
        [next, ..] => starts_condition && next.is_one_of(&[")", ";", "and", "or", "then", "group", "order", "limit"]),
        [] => starts_condition,
    }
}

/// Returns advice if `literal` cannot be compared with `column`.
fn check_literal(
    column: &Column,
    literal: &Token<'_>,
    is_ordering: bool,
    schema: &Schema,
    zone: &TimeZone,
) -> Option<String> {
    let text = &*literal.text;
    let is_string = literal.kind == TokenKind::String;
    let code_length = column.as_field().map_or(0, |field| field.code_length);
    match column.kind {
        kind if kind.is_numeric() => (is_string && text.trim().parse::<f64>().is_err()).then(|| match text {
            "" | "-" => "a missing value is NULL".into(),
            _ if let TextForm::Labelled { labels, .. } = column.get_text_form() => {
                format!("its values are in '{}', so compare it with a plain number", labels.concat())
            }
            _ if Level::from_name(text).is_some() => "the level's name is in _level".into(),
            _ if column.name.eq_ignore_ascii_case("time") => "the record's timestamp is in _time".into(),
            _ => "compare it with a plain number".into(),
        }),
        ValueKind::Date if column.is_builtin(Builtin::Time) && schema.has_undated_times => None,
        ValueKind::Date => (!is_string || !text.is_empty() && parse_time(text, zone).is_none())
            .then(|| "compare it with an ISO date such as '2026-12-05T10:00', or use strftime".into()),
        ValueKind::Json if !is_string || is_ordering || !text.starts_with(['[', '{']) => {
            let collection = schema.describe_collection().map_or(String::new(), |collection| format!("\n{collection}"));
            Some(format!("{}{collection}", format_conversion_hint(column)))
        }
        ValueKind::Text if is_string => {
            let is_date = is_ordering && text.len() >= "2026-12-05".len() && parse_time(text, zone).is_some();
            let is_iso = column.example.is_empty() || column.example.as_bytes().get(4) == Some(&b'-');
            (is_date && !is_iso).then(|| "its values are not all dates; the record's timestamp is in _time".into())
        }
        ValueKind::Text if is_ordering && (column.has_values() || column.is_level()) => {
            Some(format_conversion_hint(column))
        }
        ValueKind::Text if code_length > 0 && column.example.starts_with('+') => {
            Some(format!("write '+{text}' in quotes"))
        }
        ValueKind::Text if code_length > 0 => (text.starts_with('0') || text.len() < code_length || text.len() > 18)
            .then(|| format!("write '{text:0>code_length$}' in quotes")),
        _ => None,
    }
}

fn describe_type(column: &Column) -> String {
    let is_ambiguous = column.as_field().is_some_and(|field| field.is_ambiguous);
    let reason = if is_ambiguous { ", since its decimal mark or date order is ambiguous" } else { "" };
    format!("the column is {}{reason}", column.format_description(Verbosity::Full))
}

fn format_conversion_hint(column: &Column) -> String {
    let name = format_identifier(&column.name);
    match column.kind {
        ValueKind::Boolean => format!("write {name} = true"),
        ValueKind::Json => format!("take its values with FROM records, json_each({name})"),
        _ if matches!(column.get_text_form(), TextForm::Numbered { .. }) => {
            "it is ordered by its parts, so compare it with a string such as '1.10'".into()
        }
        _ if column.is_level() => "compare it with a level's name, or use _severity".into(),
        _ => format!("convert it first, as in CAST({name} AS REAL)"),
    }
}
