//! Splits one line of a selector into lexemes.

use std::ops::{Range, RangeInclusive};

use eyes_text::{FileNames, FoundRef};

use super::Operator;
use crate::lexer::token::find_closing_quote;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind {
    Groups(RangeInclusive<usize>),
    Lines(FoundRef),
    Quoted(String),
    Operator(Operator),
    /// One of `( ) , ;`
    Punctuation(char),
    Word,
}

#[derive(Debug, Clone)]
pub(super) struct Lexeme {
    pub kind: Kind,
    pub span: Range<usize>,
}

const OPERATORS: [(&str, Operator); 13] = [
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<>", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("=~", Operator::Contains),
    ("≠", Operator::NotEqual),
    ("≤", Operator::LessOrEqual),
    ("≥", Operator::GreaterOrEqual),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("~", Operator::Contains),
];

pub(super) fn tokenize_selector(line: &str, names: &FileNames) -> Vec<Lexeme> {
    let mut refs = names.find_refs(line).into_iter().peekable();
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut offset = 0;
    while let Some(first) = line[offset..].chars().next() {
        let rest = &line[offset..];
        while refs.next_if(|found| found.span.start < offset).is_some() {}
        // What follows an operator is a value, even if it looks like `G4` or `/a?b=c`.
        let is_value = matches!(lexemes.last(), Some(Lexeme { kind: Kind::Operator(_), .. }));
        let ends_word = |c: char| c.is_whitespace() || "(),;\"".contains(c) || !is_value && "=<>!~≠≤≥".contains(c);
        let word_len =
            rest.char_indices().skip(1).find(|&(offset, c)| ends_word(c) && !is_thousands_separator(rest, offset));
        let word_len = word_len.map_or(rest.len(), |(len, _)| len);
        let (kind, len) = if first.is_whitespace() {
            offset += first.len_utf8();
            continue;
        } else if let Some(quoted) = parse_quoted_token(rest, first) {
            quoted
        } else if "(),;".contains(first) {
            (Kind::Punctuation(first), 1)
        } else if is_value {
            (Kind::Word, word_len)
        } else if let Some(found) =
            refs.next_if(|found| found.span.start == offset || starts_after_name(found, offset, word_len))
        {
            let len = found.span.end - offset;
            (Kind::Lines(found), len)
        } else if let Some((numbers, len)) = parse_group_range(rest) {
            (Kind::Groups(numbers), len)
        } else if let Some((text, operator)) = OPERATORS.iter().find(|(text, _)| rest.starts_with(text)) {
            (Kind::Operator(*operator), text.len())
        } else if matches!(first, '[' | '*') && parse_group_range(&rest[1..]).is_some() {
            (Kind::Word, 1)
        } else {
            (Kind::Word, word_len)
        };
        lexemes.push(Lexeme { kind, span: offset..offset + len });
        offset += len;
    }
    lexemes
}

/// A ref's span leaves out a file name that is not known.
fn starts_after_name(found: &FoundRef, offset: usize, word_len: usize) -> bool {
    found.named && found.span.start < offset + word_len
}

/// Whether the character at `offset` is the comma of `1,000`.
fn is_thousands_separator(text: &str, offset: usize) -> bool {
    let digits = text[offset..].strip_prefix(',').map(|rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    digits == Some(3)
        && text[..offset]
            .trim_start_matches(['-', '$', '€', '£', '¥', '₹'])
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b',')
}

fn parse_quoted_token(text: &str, open: char) -> Option<(Kind, usize)> {
    let start = open.len_utf8();
    if open == '"' {
        let end = find_closing_quote(text.as_bytes(), start);
        let unescaped = text.get(start..end)?.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>();
        return (end < text.len()).then(|| (Kind::Quoted(unescaped.join("\\")), end + 1));
    }
    let close = match open {
        '\'' => '\'',
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    let len = text[start..].find(close)?;
    Some((Kind::Quoted(text[start..start + len].to_owned()), start + len + close.len_utf8()))
}

/// `G3`, `G7-G9` or `G7-9` at the start of `text`, and its length.
fn parse_group_range(text: &str) -> Option<(RangeInclusive<usize>, usize)> {
    fn parse_number(text: &str) -> Option<(usize, &str)> {
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let is_whole_word = !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        is_whole_word.then_some((digits.parse().ok()?, rest))
    }
    let (first, rest) = parse_number(text.strip_prefix(['G', 'g'])?)?;
    let range_end = || {
        let dashed = rest.trim_start();
        let end = dashed.strip_prefix(['-', '–', '—']).or(dashed.strip_prefix("..")).or(dashed.strip_prefix("to "))?;
        // `G3 - 6 retries` is a label and a remark.
        parse_number(end.trim_start().strip_prefix(['G', 'g']).or((dashed.len() == rest.len()).then_some(end))?)
    };
    let (last, rest) = range_end().unwrap_or((first, rest));
    Some((first.min(last)..=first.max(last), text.len() - rest.len()))
}
