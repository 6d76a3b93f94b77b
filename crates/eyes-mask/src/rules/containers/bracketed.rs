//! Containers in brackets: JSON, inline TOML and YAML, and the literals and printed maps of programs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::members::{ContainerClass, is_metadata_member};
use super::{Container, has_scan_quota, is_indented_at};
use crate::bytes::{
    get_byte, get_previous_byte, is_blank, is_quote, match_ansi_escape, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_from,
};
use crate::finding::match_mask;
use crate::rules::blocks::measure_indent;
use crate::rules::classification::{is_expression, is_secret, is_sentence_word};
use crate::rules::names::{Confidence, Name, NameClass};
use crate::rules::values::{ValueContext, mask_value, parse_string, skip_auth_scheme};
use crate::rules::{LineContext, MAX_LOOKAROUND};

/// The state inside a container in brackets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bracketed {
    class: ContainerClass,
    /// The number of open brackets.
    depth: usize,
    /// The depth of an open call or metadata member, and the highest confidence inside it.
    confidence_cap: Option<(usize, Confidence)>,
    /// The indentation of the first line.
    indent: usize,
    /// The offset of the container's name in the first line, where a prefix such as a log's timestamp ends.
    name_column: usize,
    /// The first line ends with a bracket, so the container was not truncated there.
    is_multiline: bool,
    /// The container is inside a string, which an unescaped quote ends.
    is_in_string: bool,
    /// Its unquoted words are literals, as in a log or in YAML, and not variables.
    has_bare_literals: bool,
}

/// What precedes a token in its container.
#[derive(Clone)]
enum Preceding {
    /// An opening bracket or a comma, so that the token is a name or a list item.
    Delimiter,
    /// The name of a member, and its separator.
    Member(Range<usize>),
    /// A value or code.
    Other,
}

/// Returns the offset of the opening bracket, if a container that may hold secrets of `name` starts at `value`.
pub fn match_opener(text: &[u8], name: &Name, value: usize) -> Option<usize> {
    const CONSTRUCTORS: &[&str] = &["map[string]string{", "map[", "dict(", "array(", "@{", "%{"];
    let opener = match get_byte(text, value) {
        b'{' | b'[' => value,
        b'(' if value + 1 == text.len() => value,
        // JSON in a string.
        b'"' | b'\'' if matches!(text[value + 1..], [b'{' | b'[', b'"' | b'\\', ..]) => value + 1,
        _ => match_any_literal(text, value, CONSTRUCTORS)? - 1,
    };
    let is_multiline = skip_trivia(text, opener + 1) == text.len();
    // In a log of JSON lines, a `session` object is common and has no secrets under plain names.
    let may_hold_secrets = name.class.confidence > Confidence::Weak || name.is_plural;
    let is_container = || match_mask(&text[opener..]).is_none() && is_expression(&text[opener..]);
    (is_multiline || may_hold_secrets && is_container()).then_some(opener)
}

/// Masks the members of the container that opens at `opener`, and whose name starts at `name_start`.
pub fn mask_container(
    line: &mut LineContext<'_>,
    class: ContainerClass,
    name_start: usize,
    opener: usize,
    context: ValueContext,
) {
    let text = line.text;
    if !has_scan_quota(line) {
        return;
    }
    let name_column = scan_backward(text, name_start, 8, |byte| is_quote(byte) || byte == b'\\');
    let is_yaml =
        context.is_config && text[..opener].trim_ascii_end().ends_with(b":") && matches!(text, [.., b'}' | b']']);
    let is_printed_map = !context.is_spaced && !is_quote(text[name_column]) && get_previous_byte(text, opener) == b'='
        || text[..opener].ends_with(b"map");
    let container = Bracketed {
        class,
        depth: 1,
        confidence_cap: None,
        indent: measure_indent(slice_from(text, 0, MAX_LOOKAROUND)),
        name_column,
        is_multiline: matches!(text.trim_ascii_end(), [.., b'{' | b'[' | b'(']),
        is_in_string: text[name_column] == b'\\' && text[..name_start].ends_with(b"\""),
        has_bare_literals: !context.is_code && (context.is_log || is_yaml || is_printed_map),
    };
    if let Some(container) = container.scan_members(line, opener + 1) {
        Container::Bracketed(container).open(line);
    }
}

impl Bracketed {
    pub fn mask_line(self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        let text = line.text;
        let is_unindented_member = match text[content.start] {
            b'"' | b'\'' | b'}' | b']' => self.is_multiline,
            // After a prefix on the first line, a bracket starts the next record of a log.
            b'{' | b'[' => self.is_multiline && self.name_column <= self.indent,
            _ => false,
        };
        let is_indented = content.start > self.indent || content.start == self.indent && is_unindented_member;
        let is_indented_after_prefix = is_indented_at(text, self.name_column);
        let start = if is_indented {
            content.start
        } else if is_indented_after_prefix {
            self.name_column
        } else {
            return None;
        };
        self.scan_members(line, start)
    }

    /// Masks the members from `start`. Returns the container if it is still open at the end of the line.
    fn scan_members(mut self, line: &mut LineContext<'_>, start: usize) -> Option<Self> {
        let text = line.text;
        let mut preceding = Preceding::Delimiter;
        let mut at = start;
        while at < text.len() && self.depth > 0 && !self.is_content_end(text, at) {
            let length = match text[at..] {
                [..=b' ', ..] | [b'\\', ..] if let Some(end) = match_ansi_escape(text, at) => end - at,
                [..=b' ', ..] => 1,
                [b'\\', b'n' | b'r' | b't', ..] => 2,
                [b',' | b';', ..] => {
                    preceding = Preceding::Delimiter;
                    1
                }
                [b'[', ..] if let Some(length) = match_mask(&text[at..]) => {
                    preceding = Preceding::Other;
                    length
                }
                [b'{' | b'[' | b'(', ..] => {
                    self.enter_bracket(text, at, &preceding);
                    preceding = Preceding::Delimiter;
                    1
                }
                [b'}' | b']' | b')', ..] => {
                    self.confidence_cap = self.confidence_cap.filter(|&(depth, _)| depth < self.depth);
                    self.depth -= 1;
                    preceding = Preceding::Other;
                    1
                }
                _ => {
                    let (end, token) = self.scan_token(line, at, &preceding);
                    preceding = token;
                    end - at
                }
            };
            at += length;
        }
        line.progress.container_byte_count += at - start;
        (self.depth > 0).then_some(self)
    }

    /// Returns whether a comment starts at `at`, or the string that contains the container ends there.
    fn is_content_end(self, text: &[u8], at: usize) -> bool {
        match text[at..] {
            [b'"', ..] => self.is_in_string,
            [b'#', b' ', ..] | [b'/', b'/', ..] => !self.has_bare_literals,
            _ => false,
        }
    }

    fn enter_bracket(&mut self, text: &[u8], at: usize, preceding: &Preceding) {
        self.depth += 1;
        let cap = match preceding {
            Preceding::Member(name) if is_metadata_member(&text[name.clone()]) => Some(Confidence::Weak),
            // The arguments of a call, an index, or the body of a function.
            Preceding::Other if text[at] == b'(' => Some(Confidence::Possible),
            Preceding::Other => Some(Confidence::Weak),
            _ => None,
        };
        self.confidence_cap = self.confidence_cap.or(cap.map(|confidence| (self.depth, confidence)));
    }

    /// Reads the name or value at `at`, and masks it if it is a secret. Returns its end, and what it is to the next token.
    fn scan_token(self, line: &mut LineContext<'_>, at: usize, preceding: &Preceding) -> (usize, Preceding) {
        let text = line.text;
        let is_value = matches!(preceding, Preceding::Member(_));
        let string = parse_string(text, at);
        let is_string = string.is_some();
        let (token, end) = string.map_or_else(
            || {
                let end = self.find_word_end(text, at, is_value);
                (at..end, end)
            },
            |string| (string.inner, string.end),
        );
        let separator_end = match_any_literal(text, skip_trivia(text, end), &["=>", ":", "="]);
        if let Some(separator_end) = separator_end.filter(|_| !is_value) {
            return (separator_end, Preceding::Member(token));
        }
        let Some(class) = self.classify_value(text, token.clone(), preceding) else { return (end, Preceding::Other) };
        if !is_string {
            self.mask_word(line, token, class, preceding);
        } else if is_value || end > token.end {
            let start = skip_auth_scheme(&text[..token.end], token.start).unwrap_or(token.start);
            if is_secret(&text[start..token.end], class) {
                line.mask(start..token.end, class.kind);
            }
        }
        (end, Preceding::Other)
    }

    /// Returns the end of the unquoted word at `at`, which is not empty. A literal value may contain punctuation.
    fn find_word_end(self, text: &[u8], at: usize, is_value: bool) -> usize {
        if !is_value || !self.has_bare_literals || is_expression(&text[at..]) {
            let start = scan_forward(text, at + 1, |byte| byte == b'\\' && text[at] == b'\\');
            return scan_forward(text, start, |byte| byte > b' ' && !b",;:=\"\\(){}[]".contains(&byte));
        }
        let mut end = at + 1;
        while let [byte, rest @ ..] = &text[end..] {
            let is_followed_by_delimiter = rest.first().is_none_or(|next| b" ,;.)]}\"\\".contains(next));
            if *byte <= b' ' || b",\"".contains(byte) || b";)]}\\".contains(byte) && is_followed_by_delimiter {
                break;
            }
            end += 1;
        }
        end
    }

    fn classify_value(self, text: &[u8], token: Range<usize>, preceding: &Preceding) -> Option<NameClass> {
        let value = slice_from(&text[token], 0, MAX_LOOKAROUND);
        let is_direct = self.depth == 1;
        let class = match preceding {
            Preceding::Member(name) => self.class.classify_member(&text[name.clone()], value, is_direct)?,
            // A lexer's `tokens` has long lists of identifiers, far down.
            _ if self.depth > 2 && !self.class.is_certain() => return None,
            Preceding::Delimiter => self.class.classify_item(value, is_direct),
            Preceding::Other => self.class.get_default_class(is_direct).cap_confidence(Confidence::Possible),
        };
        Some(self.confidence_cap.map_or(class, |(_, confidence)| class.cap_confidence(confidence)))
    }

    /// Masks the unquoted value `word` if it is a secret, and no variable or function.
    fn mask_word(self, line: &mut LineContext<'_>, word: Range<usize>, class: NameClass, preceding: &Preceding) {
        let text = line.text;
        let value = &text[word.clone()];
        let is_member = match preceding {
            Preceding::Member(_) => true,
            Preceding::Delimiter if self.class.is_map && get_previous_byte(text, word.start) != b'{' => false,
            _ => return,
        };
        let is_number = value.iter().all(u8::is_ascii_digit);
        let is_literal =
            if is_number { value.len() >= 4 } else { self.has_bare_literals && !is_expression(&text[word.start..]) };
        if is_literal {
            let is_message = is_sentence_word(value) && is_blank(get_byte(text, word.end));
            if !is_message && is_secret(value, class) {
                line.mask(word, class.kind);
            }
        } else if is_member && !is_number && is_secret(value, class.cap_confidence(Confidence::Possible)) {
            let context = ValueContext { is_spaced: true, ..ValueContext::default() };
            mask_value(line, word.start, class.cap_confidence(Confidence::Possible), context);
        }
    }
}
