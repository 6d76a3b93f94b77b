//! RTF's syntax: groups, control words and bytes of text.

use crate::common::binary::ByteReader;

/// A lexical element of RTF.
#[derive(Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Open,
    Close,
    /// A control word with its number, or a control symbol.
    Word(&'a str, Option<i32>),
    Text(&'a [u8]),
    /// A byte of text that was written as `\'hh`.
    Byte(u8),
}

/// An iterator over the tokens of the remaining bytes.
#[derive(Clone)]
pub struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    /// Takes the rest of the open group, and its closing brace.
    pub fn take_group(&mut self) -> Tokens<'a> {
        let start = self.0;
        let mut depth = 1usize;
        while depth > 0 {
            match self.next() {
                Some(Token::Open) => depth += 1,
                Some(Token::Close) => depth -= 1,
                Some(_) => {}
                None => return Tokens(start),
            }
        }
        Tokens(&start[..start.len() - self.0.len() - 1])
    }

    fn take_bytes(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count.min(self.0.len()));
        taken
    }

    fn take_str_while(&mut self, is_part: impl Fn(usize, u8) -> bool) -> &'a str {
        let count = self.0.iter().enumerate().take_while(|(index, byte)| is_part(*index, **byte)).count();
        str::from_utf8(self.take_bytes(count)).unwrap_or_default()
    }

    fn take_control_token(&mut self) -> Token<'a> {
        let word = self.take_str_while(|_, byte| byte.is_ascii_alphabetic());
        if word.is_empty() {
            return match self.take_bytes(1) {
                literal @ (b"\\" | b"{" | b"}") => Token::Text(literal),
                b"\r" | b"\n" => Token::Word("par", None),
                b"'" => Token::Byte(
                    u8::from_str_radix(self.take_str_while(|index, byte| index < 2 && byte.is_ascii_hexdigit()), 16)
                        .unwrap_or(b'?'),
                ),
                symbol => Token::Word(str::from_utf8(symbol).unwrap_or_default(), None),
            };
        }
        let is_negative = self.0.read_u8(0) == usize::from(b'-') && self.0.get(1).is_some_and(u8::is_ascii_digit);
        let number = self.take_str_while(|index, byte| byte.is_ascii_digit() || index == 0 && is_negative).parse().ok();
        self.0 = self.0.strip_prefix(b" ").unwrap_or(self.0);
        if word == "bin" {
            self.take_bytes(number.unwrap_or(0).max(0) as usize);
        }
        Token::Word(word, number)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let length = self.0.iter().position(|byte| matches!(byte, b'\\' | b'{' | b'}' | b'\r' | b'\n'));
            if length != Some(0) {
                return Some(self.take_bytes(length.unwrap_or(usize::MAX)))
                    .filter(|text| !text.is_empty())
                    .map(Token::Text);
            }
            match self.take_bytes(1) {
                b"{" => return Some(Token::Open),
                b"}" => return Some(Token::Close),
                b"\\" => return Some(self.take_control_token()),
                _ => {}
            }
        }
    }
}
