//! A backtracking cursor over the bytes of a line. The timestamp grammars are written as its methods.

use crate::rules::RulesVersion;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub line: &'a [u8],
    pub offset: usize,
    pub rules: RulesVersion,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a [u8], offset: usize, rules: RulesVersion) -> Self {
        Self { line, offset, rules }
    }

    pub fn is_v1(&self) -> bool {
        self.rules == RulesVersion::V1
    }

    /// The bytes from the cursor to the end of the line.
    pub fn get_remaining_bytes(&self) -> &'a [u8] {
        &self.line[self.offset..]
    }

    /// Returns the next byte, or 0 at the end of the line.
    pub fn peek(&self) -> u8 {
        self.line.get(self.offset).copied().unwrap_or(0)
    }

    /// Runs `parse`, and advances only if it succeeds.
    #[inline(always)]
    pub fn try_parse<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.offset;
        let value = parse(self);
        if value.is_none() {
            self.offset = start;
        }
        value
    }

    /// Consumes the next byte if it is one of `accepted`.
    #[inline(always)]
    pub fn take_byte(&mut self, accepted: &[u8]) -> Option<u8> {
        let byte = self.peek();
        accepted.iter().find(|candidate| **candidate == byte)?;
        self.offset += 1;
        Some(byte)
    }

    pub fn take_literal(&mut self, literal: &str) -> Option<()> {
        self.get_remaining_bytes().starts_with(literal.as_bytes()).then(|| self.offset += literal.len())
    }

    /// Consumes the first of `literals` that matches.
    pub fn take_any_literal(&mut self, literals: &[&str]) -> Option<()> {
        literals.iter().find_map(|literal| self.take_literal(literal))
    }

    pub fn take_while(&mut self, is_accepted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let start = self.offset;
        while self.line.get(self.offset).is_some_and(&is_accepted) {
            self.offset += 1;
        }
        &self.line[start..self.offset]
    }

    /// Consumes one or more spaces.
    pub fn take_spaces(&mut self) -> Option<()> {
        (!self.take_while(|byte| *byte == b' ').is_empty()).then_some(())
    }

    pub fn take_uppercase_letters(&mut self) -> &'a [u8] {
        self.take_while(u8::is_ascii_uppercase)
    }

    /// Consumes a run of letters in any script.
    pub fn take_word(&mut self) -> &'a str {
        const MAX_WORD_BYTES: usize = 32;
        let is_letter_byte = |byte: &&u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
        let byte_count = self.get_remaining_bytes().iter().take(MAX_WORD_BYTES).take_while(is_letter_byte).count();
        let text = self.get_remaining_bytes()[..byte_count].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let word = text.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or("");
        self.offset += word.len();
        word
    }

    /// Counts the digits at the cursor without consuming them.
    pub fn count_digits(mut self) -> usize {
        self.take_while(u8::is_ascii_digit).len()
    }

    /// Consumes exactly `digit_count` digits, which more digits may follow.
    pub fn take_digits(&mut self, digit_count: usize) -> Option<i64> {
        let mut value = 0;
        for digit in self.line.get(self.offset..self.offset + digit_count)? {
            digit.is_ascii_digit().then_some(())?;
            value = value * 10 + i64::from(digit - b'0');
        }
        self.offset += digit_count;
        Some(value)
    }

    /// Consumes a whole number of at most `max_digits` digits.
    #[inline]
    pub fn take_number(&mut self, max_digits: usize) -> Option<i64> {
        let mut value = 0;
        let mut digit_count = 0;
        while let Some(digit @ b'0'..=b'9') = self.line.get(self.offset + digit_count) {
            if digit_count == max_digits {
                return None;
            }
            value = value * 10 + i64::from(digit - b'0');
            digit_count += 1;
        }
        self.offset += digit_count;
        (digit_count > 0).then_some(value)
    }

    /// Consumes the decimals of a second, and returns them as milliseconds.
    pub fn take_fraction(&mut self) -> Option<i64> {
        let digits = self.take_while(u8::is_ascii_digit);
        let weighted = digits.iter().zip([100, 10, 1]).map(|(digit, weight)| i64::from(digit - b'0') * weight);
        (!digits.is_empty()).then(|| weighted.sum())
    }
}
