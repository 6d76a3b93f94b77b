//! A position in a text. It is `Copy`, so a parser that fails needs no backtracking.

use super::DecimalMark;
use crate::normalize::{is_digit, is_letter};

/// A byte offset in a text.
#[derive(Debug, Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
    pub decimal_mark: DecimalMark,
}

impl<'a> Cursor<'a> {
    /// Creates a cursor at the start of `text`, with an unknown decimal mark.
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, decimal_mark: DecimalMark::Unknown }
    }

    /// Returns this cursor with `decimal_mark` as the convention of its text.
    pub fn with_decimal_mark(self, decimal_mark: DecimalMark) -> Self {
        Self { decimal_mark, ..self }
    }

    /// Returns the text before the cursor.
    pub fn get_preceding_text(self) -> &'a str {
        &self.text[..self.at]
    }

    /// Returns the text from the cursor to the end.
    pub fn get_remaining_text(self) -> &'a str {
        &self.text[self.at..]
    }

    /// Returns the text between this cursor and `end`.
    pub fn slice_to_cursor(self, end: Self) -> &'a str {
        &self.text[self.at..end.at]
    }

    /// Returns the character at the cursor.
    pub fn peek(self) -> Option<char> {
        self.get_remaining_text().chars().next()
    }

    /// Returns whether there is a character at the cursor and it satisfies `predicate`.
    pub fn is_at(self, predicate: impl Fn(char) -> bool) -> bool {
        self.peek().is_some_and(predicate)
    }

    /// Returns whether one of `marks` comes next, and then a character that satisfies `predicate`.
    pub fn is_at_separator_and_char(self, marks: &str, predicate: impl Fn(char) -> bool) -> bool {
        self.match_char(marks).is_some_and(|next| next.is_at(predicate))
    }

    /// Returns the cursor advanced by `bytes`.
    pub fn skip_bytes(self, bytes: usize) -> Self {
        Self { at: self.at + bytes, ..self }
    }

    /// Returns the leading characters that satisfy `predicate`, and the cursor after them.
    pub fn take_while(self, predicate: impl Fn(char) -> bool) -> (&'a str, Self) {
        let length = self.get_remaining_text().find(|c| !predicate(c)).unwrap_or(self.get_remaining_text().len());
        (&self.get_remaining_text()[..length], self.skip_bytes(length))
    }

    /// Returns the cursor after any whitespace.
    pub fn skip_spaces(self) -> Self {
        self.take_while(char::is_whitespace).1
    }

    /// Returns the cursor after the next character if that is one of `marks`.
    pub fn match_char(self, marks: &str) -> Option<Self> {
        self.peek().filter(|c| marks.contains(*c)).map(|c| self.skip_bytes(c.len_utf8()))
    }

    /// Skips the next character if it is one of `marks`.
    pub fn skip_optional_char(self, marks: &str) -> Self {
        self.match_char(marks).unwrap_or(self)
    }

    /// Skips the first of `words` that is here as a whole word, in any ASCII case.
    pub fn match_word(self, words: &[&str]) -> Option<Self> {
        words.iter().find_map(|word| {
            let end = self
                .get_remaining_text()
                .get(..word.len())?
                .eq_ignore_ascii_case(word)
                .then(|| self.skip_bytes(word.len()))?;
            (!(word.ends_with(is_letter) && end.is_at(is_letter))).then_some(end)
        })
    }

    /// Returns a whole run of `min_count..=max_count` digits.
    pub fn parse_digits(self, min_count: usize, max_count: usize) -> Option<(u32, Self)> {
        let (digits, end) = self.take_while(is_digit);
        Some((digits.parse().ok().filter(|_| (min_count..=max_count).contains(&digits.len()))?, end))
    }
}
