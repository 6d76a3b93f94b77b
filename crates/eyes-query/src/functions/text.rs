//! Functions that split, search and rewrite text, defined as in PostgreSQL and DuckDB.

use eyes_mask::SearchPattern;
use regex::{Regex, RegexBuilder};
use rusqlite::functions::Context;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};

use super::{FLAGS, create_error, get_number, to_text};
use crate::limits::MAX_VALUE_BYTES;

type Predicate = fn(&str, &str) -> bool;

const PREDICATES: [(&str, Predicate); 3] = [
    ("starts_with", |text, prefix| text.starts_with(prefix)),
    ("ends_with", |text, suffix| text.ends_with(suffix)),
    ("contains", |text, part| text.contains(part)),
];

pub(super) fn register_text_functions(connection: &Connection) -> Result<()> {
    for (name, predicate) in PREDICATES {
        connection.create_scalar_function(name, 2, FLAGS, move |context| {
            Ok(to_text(context.get_raw(0)).zip(to_text(context.get_raw(1))).map(|(text, part)| predicate(&text, &part)))
        })?;
    }
    // SQLite calls `regexp(pattern, x)` for `x REGEXP pattern`.
    for (name, pattern_index) in [("regexp", 0), ("regexp_like", 1), ("regexp_matches", 1)] {
        connection.create_scalar_function(name, 2, FLAGS, move |context| {
            let pattern = context.get_or_create_aux(pattern_index, |pattern| {
                SearchPattern::new(&to_text(pattern).unwrap_or_default(), false)
            })?;
            Ok(to_text(context.get_raw(1 - pattern_index as usize)).map(|text| pattern.is_match(&text)))
        })?;
    }
    for name in ["regexp_extract", "regexp_substr"] {
        connection.create_scalar_function(name, 2, FLAGS, extract_match)?;
    }
    connection.create_scalar_function("regexp_extract", 3, FLAGS, extract_match)?;
    connection.create_scalar_function("regexp_replace", 3, FLAGS, replace_matches)?;
    connection.create_scalar_function("regexp_replace", 4, FLAGS, replace_matches)?;
    connection.create_scalar_function("split_part", 3, FLAGS, extract_split_field)
}

/// `regexp_extract(text, pattern[, group])` returns that group, by default the first if the pattern has any.
fn extract_match(context: &mut Context<'_>) -> Result<Option<String>> {
    let pattern = context.get_or_create_aux(1, |pattern| Regex::new(&to_text(pattern).unwrap_or_default()))?;
    let group =
        if context.len() > 2 { context.get::<u32>(2)? as usize } else { usize::from(pattern.captures_len() > 1) };
    if group >= pattern.captures_len() {
        let group_count = pattern.captures_len() - 1;
        return Err(create_error(format!("regexp_extract was given group {group}, but its pattern has {group_count}")));
    }
    let Some(text) = to_text(context.get_raw(0)) else { return Ok(None) };
    let found =
        if group == 0 { pattern.find(&text) } else { pattern.captures(&text).and_then(|captures| captures.get(group)) };
    Ok(found.map(|found| found.as_str().to_owned()))
}

/// `regexp_replace(text, pattern, replacement[, flags])` replaces the first match, or with the flag `g` every match.
/// The flag `i` ignores case, and `\1` in the replacement is the first group.
fn replace_matches(context: &mut Context<'_>) -> Result<Option<String>> {
    let flags = (context.len() > 3).then(|| to_text(context.get_raw(3))).flatten().unwrap_or_default().into_owned();
    if !flags.chars().all(|flag| matches!(flag, 'g' | 'i')) {
        return Err(create_error(format!("regexp_replace takes the flags g and i, and was given '{flags:.40}'")));
    }
    let ignores_case = flags.contains('i');
    let compiled = context.get_or_create_aux(1, compile_case_variants)?;
    let pattern = &compiled[usize::from(ignores_case)];
    let Some((text, replacement)) = to_text(context.get_raw(0)).zip(to_text(context.get_raw(2))) else {
        return Ok(None);
    };
    let max_length = MAX_VALUE_BYTES.max(2 * text.len());
    let mut output = String::new();
    let mut copied_length = 0;
    for captures in pattern.captures_iter(&text).take(if flags.contains('g') { usize::MAX } else { 1 }) {
        output.push_str(&text[copied_length..captures.get_match().start()]);
        copied_length = captures.get_match().end();
        let mut characters = replacement.chars().peekable();
        while let Some(character) = characters.next() {
            let escaped = characters.next_if(|next| character == '\\' && (next.is_ascii_digit() || *next == '\\'));
            match escaped.and_then(|escaped| escaped.to_digit(10)) {
                Some(group) => output.push_str(captures.get(group as usize).map_or("", |found| found.as_str())),
                None => output.push(character),
            }
            if output.len() > max_length {
                return Err(create_error(format!(
                    "regexp_replace gives a string over the limit of {max_length} bytes"
                )));
            }
        }
    }
    Ok(Some(output + &text[copied_length..]))
}

/// Compiles `pattern` with and without regard to case, since the flags may differ from row to row.
fn compile_case_variants(pattern: ValueRef<'_>) -> Result<[Regex; 2], regex::Error> {
    let mut builder = RegexBuilder::new(&to_text(pattern).unwrap_or_default());
    Ok([builder.build()?, builder.case_insensitive(true).build()?])
}

/// `split_part(text, separator, number)` counts from 1, or from the end if `number` is negative.
fn extract_split_field(context: &mut Context<'_>) -> Result<Option<String>> {
    let (Some(text), Some(separator), Some(number)) =
        (to_text(context.get_raw(0)), to_text(context.get_raw(1)), get_number(context, 2, "split_part")?)
    else {
        return Ok(None);
    };
    let Some(index) = (number.abs() as usize).checked_sub(1).filter(|_| !separator.is_empty()) else {
        return Err(create_error(format!(
            "split_part takes a separator that is not empty and a number from 1 or -1, and was given '{separator:.40}' and {number}"
        )));
    };
    let part = if number > 0.0 { text.split(&*separator).nth(index) } else { text.rsplit(&*separator).nth(index) };
    Ok(Some(part.unwrap_or_default().to_owned()))
}
