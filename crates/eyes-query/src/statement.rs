//! Splits a statement into tokens, to check and adjust it before SQLite parses it.

use std::borrow::Cow;
use std::ops::Range;

use eyes_log::field::FieldName;

use crate::error::QueryError;
use crate::limits::MAX_SQL_BYTES;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or an unquoted identifier.
    Word,
    QuotedIdentifier,
    String,
    Number,
    Punctuation,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// The text without its quotes.
    pub text: Cow<'a, str>,
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Returns whether this is one of these keywords or punctuation marks.
    pub fn is_one_of(&self, words: &[&str]) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Punctuation)
            && words.iter().any(|word| word.eq_ignore_ascii_case(&self.text))
    }

    /// Returns whether the token is a bare word or a quoted identifier.
    pub fn is_identifier(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::QuotedIdentifier)
    }

    /// Returns whether the token is the identifier `name`, ignoring ASCII case.
    pub fn is_named(&self, name: &str) -> bool {
        self.is_identifier() && self.text.eq_ignore_ascii_case(name)
    }
}

/// Returns the tokens of `sql`, without white space and comments.
pub fn tokenize_sql(sql: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < sql.len() {
        let rest = &sql[start..];
        let (kind, length) = match *rest.as_bytes() {
            [..=b' ', ..] => (None, 1),
            [b'-', b'-', ..] => (None, rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => (None, rest[2..].find("*/").map_or(rest.len(), |length| length + 4)),
            [b'\'', ..] => (Some(TokenKind::String), measure_quoted_token(rest, '\'')),
            [quote @ (b'"' | b'`'), ..] => {
                (Some(TokenKind::QuotedIdentifier), measure_quoted_token(rest, quote.into()))
            }
            [b'[', ..] => (Some(TokenKind::QuotedIdentifier), measure_quoted_token(rest, ']')),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                (Some(TokenKind::Number), rest.find(|c| !is_word_character(c) && c != '.').unwrap_or(rest.len()))
            }
            _ if rest.starts_with(is_word_character) => {
                (Some(TokenKind::Word), rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()))
            }
            [b'-', b'>', b'>', ..] => (Some(TokenKind::Punctuation), 3),
            [b'<' | b'>' | b'!' | b'=', b'=', ..] | [b'<' | b'-', b'>', ..] | [b'|', b'|', ..] => {
                (Some(TokenKind::Punctuation), 2)
            }
            _ => (Some(TokenKind::Punctuation), 1),
        };
        if let Some(kind) = kind {
            let is_quoted = matches!(kind, TokenKind::String | TokenKind::QuotedIdentifier);
            let text = if is_quoted { unquote_token(&rest[..length]).into() } else { rest[..length].into() };
            tokens.push(Token { kind, text, span: start..start + length });
        }
        start += length;
    }
    tokens
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii()
}

/// Returns the length of the quoted token that `text` starts with. A doubled `closing` quote does not end it.
fn measure_quoted_token(text: &str, closing: char) -> usize {
    let mut end = 1;
    while let Some(length) = text[end..].find(closing) {
        end += length + 1;
        if closing == ']' || !text[end..].starts_with(closing) {
            return end;
        }
        end += 1;
    }
    text.len()
}

fn unquote_token(token: &str) -> String {
    let closing = if token.starts_with('[') { "]" } else { &token[..1] };
    token[1..].strip_suffix(closing).unwrap_or(&token[1..]).replace(&closing.repeat(2), closing)
}

/// Returns `name` in double quotes.
pub fn quote_identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Returns `name` as a statement must write it: in double quotes unless it is a plain path and not a keyword.
pub fn format_identifier(name: &str) -> String {
    const KEYWORDS: &str = "add all alter and as between case check collate commit constraint create default delete \
        distinct drop else escape exists foreign from group having in index insert into is join limit not null on or \
        order primary references select set table then to transaction union unique update using values when where";
    let is_plain = name.split('.').all(|step| {
        step.starts_with(|c: char| !c.is_ascii_digit()) && step.chars().all(|c| c.is_alphanumeric() || c == '_')
    });
    let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name));
    if is_plain && !is_keyword || FieldName::from_position(name).is_some() {
        name.to_owned()
    } else {
        quote_identifier(name)
    }
}

/// Returns `text` as a string literal.
pub fn quote_string(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Replaces each string literal of `sql` for which `replace` returns a text. A name in double quotes may be one too.
pub fn map_string_literals(sql: &str, replace: impl Fn(&str) -> Option<String>) -> String {
    let edits = tokenize_sql(sql).into_iter().filter_map(|token| match sql.as_bytes()[token.span.start] {
        b'\'' => Some((token.span, quote_string(&replace(&token.text)?))),
        b'"' => Some((token.span, quote_identifier(&replace(&token.text)?))),
        _ => None,
    });
    apply_edits(sql, edits)
}

/// Replaces each span of `sql` with its text. The spans must be in order, and must not overlap.
pub fn apply_edits(sql: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut edited = String::new();
    let mut copied_length = 0;
    for (span, replacement) in edits {
        edited.extend([&sql[copied_length..span.start], &replacement]);
        copied_length = span.end;
    }
    edited + &sql[copied_length..]
}

/// Rejects what is plainly not a `SELECT`, before any input is read. The authorizer rejects the rest.
pub fn check_statement(sql: &str) -> Result<(), QueryError> {
    if sql.len() > MAX_SQL_BYTES {
        return Err(QueryError::StatementTooLong);
    }
    match tokenize_sql(sql).first() {
        Some(first) if first.is_one_of(&["select", "with", "values"]) => Ok(()),
        Some(first) => Err(QueryError::NotAllowed { found: first.text.to_uppercase().chars().take(40).collect() }),
        None => Err(QueryError::NotAllowed { found: "an empty statement".into() }),
    }
}

/// Quotes each JSON path, since SQLite would read `res.status` as a column of the table `res`.
pub fn quote_paths(sql: &str) -> String {
    let tokens = tokenize_sql(sql);
    let mut edits = Vec::new();
    let mut index = 0;
    while index < tokens.len() {
        let is_alias = tokens.get(index + 1).is_some_and(|next| next.is_one_of(&["."]))
            && is_table_alias(&tokens, &tokens[index].text);
        let first = index + if is_alias { 2 } else { 0 };
        let mut last = first;
        while let Some([step, dot, next]) = tokens.get(last..last + 3)
            && [step.kind, next.kind] == [TokenKind::Word; 2]
            && dot.is_one_of(&["."])
        {
            last += 2;
        }
        if last > first {
            let span = tokens[first].span.start..tokens[last].span.end;
            edits.push((span.clone(), quote_identifier(&sql[span])));
        }
        index = last + 1;
    }
    apply_edits(sql, edits)
}

/// Gives the collation `collation` to each time that has a space in place of `T`: a literal, a call of `datetime`, or
/// a subquery that calls it. An expression such as `max(time)` has no collation, and would compare `T` with the space.
pub fn collate_times(sql: &str, collation: &str) -> String {
    const COMPARISONS: [&str; 10] = ["=", "==", "!=", "<>", "<", "<=", ">", ">=", "between", "and"];
    let tokens = tokenize_sql(sql);
    let mut ends = Vec::new();
    for (index, token) in tokens.iter().enumerate().skip(1) {
        let is_operand = tokens[index - 1].is_one_of(&COMPARISONS);
        let last = match token.kind {
            TokenKind::String if matches!(token.text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, b' ', ..]) => {
                // The column has the collation already, and a scan can apply only a comparison with a bare literal.
                let mut earlier = tokens[..index]
                    .iter()
                    .rev()
                    .skip_while(|token| token.kind == TokenKind::String || token.is_one_of(&COMPARISONS));
                let follows_time = earlier.next().is_some_and(|left| left.is_named("time") || left.is_named("_time"));
                let precedes_operator = tokens.get(index + 1).is_some_and(|next| next.is_one_of(&COMPARISONS[..9]));
                (is_operand && !follows_time || precedes_operator).then_some(index)
            }
            _ if token.is_one_of(&["datetime"]) => find_closing_parenthesis(&tokens, index + 1),
            _ if is_operand => find_closing_parenthesis(&tokens, index).filter(|&last| {
                tokens[index + 1].is_one_of(&["select"])
                    && tokens[index..last].iter().any(|inner| inner.is_one_of(&["datetime"]))
            }),
            _ => None,
        };
        ends.extend(last.map(|last| tokens[last].span.end));
    }
    ends.sort_unstable();
    apply_edits(sql, ends.into_iter().map(|end| (end..end, format!(" COLLATE {collation} "))))
}

/// Returns the index of the parenthesis that closes the one at `opening`, if there is one at `opening`.
pub fn find_closing_parenthesis(tokens: &[Token<'_>], opening: usize) -> Option<usize> {
    tokens.get(opening).filter(|token| token.is_one_of(&["("]))?;
    let mut depth = 0;
    (opening..tokens.len()).find(|&index| {
        depth += i32::from(tokens[index].is_one_of(&["("])) - i32::from(tokens[index].is_one_of(&[")"]));
        depth == 0
    })
}

/// Returns whether `name` occurs on its own somewhere after a `FROM`, as the name or alias of a table does.
pub fn is_table_alias(tokens: &[Token<'_>], name: &str) -> bool {
    let first_from = tokens.iter().position(|token| token.is_one_of(&["from"])).unwrap_or(tokens.len());
    (first_from + 1..tokens.len()).any(|index| {
        tokens[index].is_named(name)
            && !tokens[index - 1].is_one_of(&["."])
            && !tokens.get(index + 1).is_some_and(|next| next.is_one_of(&["."]))
    })
}

/// Returns whether `sql` certainly has at most one scan of the table open at a time.
pub fn has_single_scan(sql: &str) -> bool {
    let tokens = tokenize_sql(sql);
    // SQLite also takes a string for the name of a table.
    let reference_count = tokens.iter().filter(|token| token.text.eq_ignore_ascii_case("records")).count();
    reference_count <= 1 && !tokens.iter().skip(1).any(|token| token.is_one_of(&["select", "right", "full"]))
}

/// Returns whether `sql` reads only fields that it names: it has no `SELECT *`, and no name of a built-in column.
pub fn reads_only_named_fields(sql: &str) -> bool {
    const BUILTIN_NAMES: [&str; 8] = ["file", "sheet", "line", "time", "level", "severity", "template", "text"];
    !tokenize_sql(sql).array_windows().any(|[previous, token]| {
        let name = token.text.trim_start_matches('_');
        token.is_identifier() && BUILTIN_NAMES.iter().any(|builtin| builtin.eq_ignore_ascii_case(name))
            || token.is_one_of(&["*"]) && previous.is_one_of(&["select", "distinct", "all", ",", "."])
            || previous.is_one_of(&["$"]) && token.text == "0"
    })
}
