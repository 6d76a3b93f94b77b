//! Splits a line into words, which identify the kind of record, and values, which vary between records.
//!
//! This is the hot loop of indexing. A typical token costs one table lookup per byte. The lexicon is consulted only
//! where the punctuation or the token's length indicates a special case.

use std::ops::Range;

use crate::lexer::escapes::parse_leading_escape;
use crate::lexer::level::{Level, allows_numeric_level, is_level_letter, starts_with_logcat_tag};
use crate::lexer::lexicon::{Roles, is_http_status};
use crate::lexer::outcome::{
    classify_constant, ends_with_exit_code_key, ends_with_status_key, find_zero_count_subject, is_passing_progress,
};
use crate::lexer::swar::find_byte;

/// Keeps the offsets of all a record's tokens within 32 bits.
pub(crate) const MAX_LINE_BYTES: usize = 256 << 20;
/// After this many tokens, only error words are kept as words, and the text between them is one value.
const MAX_TOKENS: usize = 80;
const MAX_LATE_ERROR_WORDS: usize = 8;
/// In a longer run of values the last token includes the rest, so that long lists have one signature.
const MAX_VALUE_RUN: usize = 8;
const MAX_MASK_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Token {
    pub start: u32,
    pub end: u32,
    pub is_word: bool,
}

impl Token {
    pub fn get_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn get_text(self, line: &str) -> &str {
        &line[self.get_range()]
    }

    /// Splits this value into the `word` inside it and the values on either side.
    pub fn split_around_word(self, line: &str, word: Range<usize>) -> impl Iterator<Item = Self> + use<> {
        let before = self.get_range().start..line[..word.start].trim_end().len();
        let after = line.len() - line[word.end..].trim_start().len()..self.get_range().end;
        let parts = [(before, false), (word, true), (after, false)].into_iter().filter(|(part, _)| !part.is_empty());
        parts.map(|(part, is_word)| Self { start: part.start as u32, end: part.end as u32, is_word })
    }
}

const DELIMITER: u8 = 1;
const DIGIT: u8 = 2;
const SLASH: u8 = 4;
const NOT_HEX: u8 = 8;
const QUERY: u8 = 16;
/// A delimiter that may start a key's value, a string, a mask or a multi-byte word.
const SPECIAL: u8 = 32;
const BACKSLASH: u8 = 64;

static BYTE_CLASSES: [u8; 256] = {
    let mut table = [NOT_HEX; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => 0,
            b'/' | b'@' => SLASH | NOT_HEX,
            b'\\' => BACKSLASH | SLASH | NOT_HEX,
            b'?' => QUERY | NOT_HEX,
            b'=' | b'"' | b'[' | 0xE2.. => DELIMITER | SPECIAL,
            0..=b' ' | b':' | b',' | b';' | b'(' | b')' | b']' | b'{' | b'}' | b'<' | b'>' | b'\'' | b'`' | b'|' => {
                DELIMITER
            }
            _ => NOT_HEX,
        };
        byte += 1;
    }
    table
};

/// Appends the tokens of `line` to `out`, omitting the bytes in `skip` (a timestamp and a host name).
pub(crate) fn tokenize_line(line: &str, skip: Range<usize>, out: &mut Vec<Token>) {
    let line = &line.as_bytes()[..line.floor_char_boundary(MAX_LINE_BYTES)];
    let skip = skip.start.min(line.len())..skip.end.min(line.len());
    let mut tokenizer = Tokenizer {
        line: &line[..skip.start],
        first_token: out.len(),
        out,
        value_run_length: 0,
        has_request_line: false,
        value_start: NO_OFFSET,
    };
    tokenizer.scan_tokens_from(0);
    tokenizer.line = line;
    tokenizer.scan_tokens_from(skip.end);
}

const NO_OFFSET: usize = usize::MAX;

struct Tokenizer<'a> {
    line: &'a [u8],
    out: &'a mut Vec<Token>,
    /// The index in `out` of this line's first token.
    first_token: usize,
    /// The number of values since the last word.
    value_run_length: usize,
    /// Whether an HTTP request line has been read, after which quoted strings are referrers and user agents.
    has_request_line: bool,
    /// The offset at which the value of the last key starts.
    value_start: usize,
}

impl Tokenizer<'_> {
    fn scan_tokens_from(&mut self, mut at: usize) {
        while let Some(&byte) = self.line.get(at) {
            let class = BYTE_CLASSES[byte as usize];
            at = if class & DELIMITER == 0 {
                let end = self.scan_atom(at);
                end + usize::from(self.get_byte_at(end) == b' ')
            } else if class & SPECIAL == 0 {
                at + 1
            } else {
                self.scan_delimiter(at)
            };
        }
    }

    fn get_byte_at(&self, at: usize) -> u8 {
        self.line.get(at).copied().unwrap_or(b' ')
    }

    /// Returns the end of the run of non-delimiters at `at`, and the union of their classes.
    #[inline(always)]
    fn scan_run(&self, mut at: usize) -> (usize, u8) {
        let mut classes = 0;
        while let Some(&byte) = self.line.get(at) {
            let class = BYTE_CLASSES[byte as usize];
            if class & DELIMITER != 0 {
                break;
            }
            classes |= class;
            at += 1;
        }
        (at, classes)
    }

    #[inline(always)]
    fn scan_atom(&mut self, start: usize) -> usize {
        let (mut end, mut classes) = self.scan_run(start);
        let may_continue = match self.line[end..] {
            [] | [b' ', ..] => false,
            _ if classes & SLASH != 0 => true,
            [first, second, ..] => matches!(first, b':' | b',' | b'\'' | b'[') && second != b' ',
            [_] => false,
        };
        if may_continue {
            (end, classes) = self.extend_atom(start, end, classes);
        }
        let text = &self.line[start..end];
        if classes & BACKSLASH != 0 && self.split_escaped_atom(start, end) {
            return end;
        }
        let is_word = if classes & (DIGIT | SLASH) != 0 {
            if text.get(1) == Some(&b'/') && self.split_logcat_level(start) {
                return start + 2;
            }
            self.has_request_line |= text.starts_with(b"HTTP/");
            if text.len() <= 3 {
                self.is_code(start, end)
            } else {
                classes & SLASH != 0 && (self.is_command(start, end) || classify_constant(text).is_some())
            }
        } else {
            let is_value = text[0] == b'-' && text != b"->" && text != b"--"
                || text[0] == b'.' && is_passing_progress(text)
                || classes == 0 && text.len() >= 8
                || text.len() == 3
                    && text[0].is_ascii_uppercase()
                    && Roles::from_word(text).intersects(Roles::CALENDAR);
            !is_value && (start != self.value_start || self.is_significant_keyed_word(text))
        };
        self.push(start, end, is_word);
        end
    }

    /// Splits the level from logcat's `E/Tag`, which would otherwise be read as a path.
    #[cold]
    fn split_logcat_level(&mut self, start: usize) -> bool {
        let found =
            self.value_run_length == self.out.len() - self.first_token && starts_with_logcat_tag(&self.line[start..]);
        if found {
            self.push(start, start + 1, true);
        }
        found
    }

    /// Splits an atom with `\uXXXX` letters into words and numbers. Returns false if it has none, or is a path.
    #[cold]
    fn split_escaped_atom(&mut self, start: usize, end: usize) -> bool {
        let line = &self.line[..end];
        let is_letter = |at: usize| parse_leading_escape(&line[at..]).is_some_and(|unit| unit >= 0xA0);
        if start == self.value_start || line[start..].contains(&b'/') || !(start..end).any(is_letter) {
            return false;
        }
        let (mut from, mut at) = (start, start);
        while at < end {
            at += if is_letter(at) { 6 } else { 1 };
            let is_number = line[from].is_ascii_digit();
            if line.get(at).is_none_or(|next| next.is_ascii_digit() != is_number && !(is_number && *next == b'.')) {
                self.push(std::mem::replace(&mut from, at), at, !is_number);
            }
        }
        true
    }

    /// Extends an atom across the delimiters inside a URL, an address, a duration, a mask, `1,000` or `can't`.
    fn extend_atom(&self, start: usize, mut end: usize, mut classes: u8) -> (usize, u8) {
        loop {
            let rest = &self.line[end..];
            let is_target = || self.line[start] == b'/' && self.get_previous_word_roles(0).intersects(Roles::METHOD);
            if rest.starts_with(b"://") || classes & SLASH != 0 && (classes & QUERY != 0 || is_target()) {
                return (memchr::memchr2(b' ', b'"', rest).map_or(self.line.len(), |len| end + len), classes | SLASH);
            }
            if let [b'\'', b't' | b's', after @ ..] = rest
                && after.first().is_none_or(|byte| *byte == b' ')
            {
                return (end + 2, classes | NOT_HEX);
            }
            let gap = match rest {
                [b':', b':', ..] if classes & NOT_HEX == 0 => 2,
                [b':', ..] if classes & DIGIT != 0 || classes == 0 && end - start <= 14 => 1,
                [b',', ..]
                    if self.is_thousands_separator(start, end, classes)
                        || self.is_decimal_comma(start, end, classes) =>
                {
                    1
                }
                [b'[', ..] => measure_mask_length(rest),
                _ => 0,
            };
            if gap == 0 {
                return (end, classes);
            }
            let (next_end, next) = self.scan_run(end + gap);
            let is_mask = rest[0] == b'[';
            if !is_mask && (next_end == end + gap || next & DIGIT == 0 && next & NOT_HEX != 0) {
                return (end, classes);
            }
            (end, classes) = (next_end, classes | next | if is_mask { DIGIT | NOT_HEX } else { 0 });
        }
    }

    fn is_thousands_separator(&self, start: usize, end: usize, classes: u8) -> bool {
        classes == DIGIT
            && start > 0
            && self.line[start - 1] == b' '
            && (end - start <= 3 || self.line[end - 4] == b',')
            && self.scan_run(end + 1) == (end + 4, DIGIT)
    }

    /// `1,5 s` or `1,5s`, and not the list `1,5,7`.
    fn is_decimal_comma(&self, start: usize, end: usize, classes: u8) -> bool {
        classes == DIGIT
            && matches!(self.line[..start], [.., b' ' | b'=' | b'('])
            && self.get_byte_at(end + 1).is_ascii_digit()
            && !matches!(self.line[self.scan_run(end + 1).0..], [b',', b'!'..=u8::MAX, ..] | [b':', ..])
    }

    fn scan_delimiter(&mut self, at: usize) -> usize {
        match self.line[at] {
            b'=' => self.value_start = at + 1,
            b'"' => return self.scan_quoted_string(at),
            b'[' if measure_mask_length(&self.line[at..]) > 0 => return self.scan_atom(at),
            b'[' => {}
            _ => return self.scan_multibyte_word(at),
        }
        at + 1
    }

    fn scan_quoted_string(&mut self, at: usize) -> usize {
        if at != self.value_start && self.get_byte_at(at + 1) == b':' {
            self.value_start = at + 2 + usize::from(self.get_byte_at(at + 2) == b' ');
            return at + 2;
        }
        let has_key = at == self.value_start;
        let is_web_field = self.has_request_line && self.line[..at].ends_with(b" ");
        if !has_key && !is_web_field {
            return at + 1;
        }
        let key = if has_key { self.get_previous_word_roles(0) } else { Roles::DATUM_KEY };
        if key.intersects(Roles::MESSAGE_KEY.union(Roles::BEFORE_CODE).union(Roles::BEFORE_COMMAND)) {
            return at + 1;
        }
        let end = find_closing_quote(self.line, at + 1);
        let text = &self.line[at + 1..end];
        if !key.intersects(Roles::DATUM_KEY) && memchr::memchr(b' ', text).is_some() && !text.starts_with(b"Mozilla/") {
            return at + 1;
        }
        let is_level = is_level_letter(text) && self.line[..at].trim_ascii_end().ends_with(b"\"s\":");
        let is_status = is_http_status(text) && has_key && ends_with_status_key(&self.line[..at]);
        self.push(at + 1, end, is_level || is_status || is_significant_value(text));
        end + 1
    }

    /// Characters of three bytes and more: typographic marks, and scripts that put no spaces around their values.
    fn scan_multibyte_word(&mut self, start: usize) -> usize {
        let rest = &self.line[start..];
        if rest.starts_with("‘".as_bytes())
            && let Some(len) = memchr::memchr_iter(0x99, rest).find(|&last| rest[..=last].ends_with("’".as_bytes()))
        {
            // Compilers quote types and expressions this way.
            self.push(start + 3, start + len - 2, false);
            return start + len + 1;
        }
        let mut end = start;
        loop {
            match self.line[end..] {
                // Dashes, quotes, box drawing, progress bars and full-width punctuation.
                [0xE2, 0x80 | 0x94..=0x96, ..] | [0xE3, 0x80, ..] | [0xEF, 0xBC, ..=0x9F, ..] => break,
                [0xF0..=0xFF, ..] => end += 4,
                [0xE2..=0xEF, ..] => end += 3,
                _ => break,
            }
        }
        if end == start {
            return start + 3;
        }
        self.push(
            start,
            end,
            start != self.value_start || self.get_previous_word_roles(0).intersects(Roles::MESSAGE_KEY),
        );
        end
    }

    /// Returns the token `back` positions before the last one.
    fn get_previous_token(&self, back: usize) -> Option<Token> {
        self.out[self.first_token..].iter().rev().nth(back).copied()
    }

    fn get_previous_word_roles(&self, back: usize) -> Roles {
        let word = self.get_previous_token(back).filter(|token| token.is_word);
        word.map(|token| Roles::from_word(&self.line[token.get_range()])).unwrap_or_default()
    }

    fn is_code(&self, start: usize, end: usize) -> bool {
        let text = &self.line[start..end];
        let has_own_column = || {
            self.line[..start].ends_with(b"| ")
                && self.line[end..].starts_with(b" |")
                && self.out.len() - self.first_token <= 2
        };
        let follows_request = || {
            self.get_previous_token(0).is_some_and(|token| self.line[token.get_range()].starts_with(b"HTTP/"))
                || self.value_run_length == 1 && self.get_previous_word_roles(1).intersects(Roles::METHOD)
        };
        let has_status_key = || start == self.value_start && ends_with_status_key(&self.line[..start]);
        let follows_word = self.value_run_length == 0 && text.iter().all(u8::is_ascii_digit);
        let key = if follows_word { self.get_previous_word_roles(0) } else { Roles::default() };
        // Metrics are full of zeros, so most are rejected before the expensive test.
        let may_count = || key.intersects(Roles::COUNTED) || matches!(self.line[end..], [b' ', b'A'..=b'z', ..]);
        key.intersects(Roles::BEFORE_CODE) && !self.is_measurement(start, end)
            || matches!(text, [b'0']) && may_count() && find_zero_count_subject(self.line, start).is_some()
            || is_http_status(text) && (follows_request() || has_own_column() || has_status_key())
            || follows_word
                && matches!(self.line[..start], [.., b'h', b' '])
                && ends_with_exit_code_key(&self.line[..start])
    }

    /// Whether a number after a word such as `level` measures something, and so can take too many values to be a code.
    fn is_measurement(&self, start: usize, end: usize) -> bool {
        let (Some(key), number) = (self.get_previous_token(0), &self.line[start..end]) else { return false };
        let is_key = |name: &[u8]| self.line[key.get_range()].eq_ignore_ascii_case(name);
        if is_key(b"level") {
            let is_level = matches!(number, [b'0'..=b'7']) || Level::from_number(number).is_some();
            return !is_level || !allows_numeric_level(&self.line[..key.get_range().start]);
        }
        number.len() > 1 && (is_key(b"priority") || is_key(b"signal") && start == self.value_start)
    }

    /// Whether the path at `start..end` is a program: after `COMMAND=`, or first on a line of a build and before a flag.
    fn is_command(&self, start: usize, end: usize) -> bool {
        matches!(self.line[..start], [] | [b'+', b' '])
            && matches!(self.line[end..], [b' ', b'-', b'-' | b'A'..=b'z', ..])
            || self.value_run_length == 0
                && matches!(self.line[..start], [.., b'=' | b'(' | b'"'])
                && self.get_previous_word_roles(0).intersects(Roles::BEFORE_COMMAND)
    }

    fn is_significant_keyed_word(&self, word: &[u8]) -> bool {
        self.get_previous_word_roles(0).intersects(Roles::MESSAGE_KEY.union(Roles::BEFORE_COMMAND).union(Roles::FLAG))
            || is_significant_value(word)
    }

    #[inline(always)]
    fn push(&mut self, start: usize, end: usize, mut is_word: bool) {
        let count = self.out.len() - self.first_token;
        let mut max_run = MAX_VALUE_RUN;
        if count >= MAX_TOKENS {
            is_word &= count < MAX_TOKENS + 2 * MAX_LATE_ERROR_WORDS
                && Roles::from_word(&self.line[start..end]).intersects(Roles::ERROR);
            max_run = 1;
        }
        if let Some(last) = self.out.last_mut().filter(|_| !is_word && self.value_run_length >= max_run) {
            last.end = end as u32;
        } else {
            self.value_run_length = if is_word { 0 } else { self.value_run_length + 1 };
            self.out.push(Token { start: start as u32, end: end as u32, is_word });
        }
    }
}

/// Whether `value` states an outcome, whatever its key.
fn is_significant_value(value: &[u8]) -> bool {
    Roles::from_word(value).intersects(Roles::SIGNIFICANT) || classify_constant(value).is_some()
}

/// Returns the length of the mask that `text` starts with, or 0.
pub(crate) fn measure_mask_length(text: &[u8]) -> usize {
    match text {
        [b'[', b'u', b'u', b'i', b'd', b':', ..]
        | [b'[', b'i', b'd', b':', ..]
        | [b'[', b't', b'o', b'k', b'e', b'n', b']', ..]
        | [b'[', b'k', b'e', b'y', b']', ..] => {
            let close = find_byte(&text[..text.len().min(MAX_MASK_BYTES)], 0, *b"] ");
            close.filter(|&at| text[at] == b']').map_or(0, |at| at + 1)
        }
        _ => 0,
    }
}

/// Returns the end of the string whose text starts at `from`: the first unescaped `"`, or the end of `line`.
pub(crate) fn find_closing_quote(line: &[u8], from: usize) -> usize {
    let escaped = |at: usize| line[from..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    memchr::memchr_iter(b'"', &line[from..]).map(|at| from + at).find(|&at| !escaped(at)).unwrap_or(line.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Values are shown in angle brackets.
    fn assert_tokens(line: &str, expected: &str) {
        let mut tokens = Vec::new();
        tokenize_line(line, 0..0, &mut tokens);
        let show = |token: &Token| {
            if token.is_word { token.get_text(line).into() } else { format!("<{}>", token.get_text(line)) }
        };
        assert_eq!(tokens.iter().map(show).collect::<Vec<String>>().join(" "), expected);
    }

    #[test]
    fn tokenizes_addresses_durations_and_masks_as_single_values() {
        assert_tokens("from 10.0.0.1:80:Got it in 1:02:03", "from <10.0.0.1:80> Got it in <1:02:03>");
        assert_tokens(
            "mac aa:bb:cc:0d:ee:ff ip fe80::1 sent 1,024,000",
            "mac <aa:bb:cc:0d:ee:ff> ip <fe80::1> sent <1,024,000>",
        );
        assert_tokens(
            "[req-[uuid:96abccce-k3x9] [id:113d3a99-aaaa] -] ok",
            "<req-[uuid:96abccce-k3x9]> <[id:113d3a99-aaaa]> <-> ok",
        );
        assert_tokens("see https://a.test/x?y=(1) on Mon", "see <https://a.test/x?y=(1)> on <Mon>");
    }

    #[test]
    fn tokenizes_verbs_codes_and_commands_as_words() {
        assert_tokens(
            r#""DELETE /a;b HTTP/1.1" 404 512 "-" "curl (x)""#,
            "DELETE </a;b> <HTTP/1.1> 404 <512> <-> <curl (x)>",
        );
        assert_tokens(
            "USER=root ; COMMAND=/bin/ls link=down exit code 3",
            "USER <root> COMMAND /bin/ls link down exit code 3",
        );
        assert_tokens(r#"{"msg":"cache miss","city":"New York","n":5}"#, "msg cache miss city <New York> n <5>");
    }

    #[test]
    fn splits_unspaced_text_at_values() {
        assert_tokens("用户42登录失败，原因：超时", "用户 <42> 登录失败 原因 超时");
        assert_tokens("no match for ‘f(int, char)’ here", "no match for <f(int, char)> here");
    }
}
