//! Splits a content stream into operators and operands.
//!
//! Nearly all of a long document's bytes pass through here, so nothing is allocated and arrays are not nested. It also
//! reads on past a malformed operand, where a general parser stops and the rest of the page would be lost unnoticed.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};

/// An operand of a content stream operator.
#[derive(Debug, Clone, PartialEq)]
pub enum Operand<'a> {
    Number(f64),
    /// Without its slash, escapes left in.
    Name(&'a [u8]),
    /// A range of [`Tokens::strings`].
    String(Range<usize>),
}

/// A tokenizer for one content stream.
pub struct Tokens<'a> {
    data: &'a [u8],
    offset: usize,
    /// The operands of the last operator, with arrays and dictionaries flattened.
    pub operands: Vec<Operand<'a>>,
    pub strings: Vec<u8>,
}

/// Whether a byte can be part of a name, a number or an operator.
static IS_REGULAR: [bool; 256] = {
    let mut table = [true; 256];
    let others = b"\0\t\n\x0C\r ()<>[]{}/%";
    let mut index = 0;
    while index < others.len() {
        table[others[index] as usize] = false;
        index += 1;
    }
    table
};

/// Whether `word` is an operator that the PDF specification defines.
pub fn is_operator(word: &[u8]) -> bool {
    const OPERATORS: &str = "b B b* B* BDC BI BMC BT BX c cm CS cs d d0 d1 Do DP EMC ET EX f F f* G g gs h i ID j J K k l m M \
        MP n q Q re RG rg ri s S SC sc SCN scn sh T* Tc Td TD Tf Tj TJ TL Tm Tr Ts Tw Tz v w W W* y ' \"";
    OPERATORS.split(' ').any(|operator| operator.as_bytes() == word)
}

impl<'a> Tokens<'a> {
    /// Creates a tokenizer at the start of `data`.
    pub fn new(data: &'a [u8]) -> Self {
        Tokens { data, offset: 0, operands: Vec::new(), strings: Vec::new() }
    }

    /// Reads up to the next operator and returns it. Its operands are left in `operands`.
    pub fn next_operator(&mut self) -> Option<&'a [u8]> {
        self.operands.clear();
        self.strings.clear();
        loop {
            let byte = *self.data.get(self.offset)?;
            let operand = match byte {
                b'0'..=b'9' | b'+' | b'-' | b'.' => Operand::Number(self.read_number()),
                b'/' => {
                    self.offset += 1;
                    Operand::Name(self.read_word())
                }
                b'(' => self.read_literal_string(),
                b'<' if self.data.get(self.offset + 1) == Some(&b'<') => {
                    self.offset += 2;
                    continue;
                }
                b'<' => self.read_hex_string(),
                b'%' => {
                    self.offset += memchr2(b'\n', b'\r', &self.data[self.offset..])?;
                    continue;
                }
                _ if !IS_REGULAR[usize::from(byte)] => {
                    self.offset += 1;
                    continue;
                }
                _ => match self.read_word() {
                    b"true" | b"false" | b"null" => continue,
                    operator @ b"ID" => {
                        self.skip_image_data();
                        return Some(operator);
                    }
                    operator => return Some(operator),
                },
            };
            self.operands.push(operand);
        }
    }

    /// The last `N` operands, if they are numbers.
    pub fn get_numbers<const N: usize>(&self) -> Option<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, operand) in numbers.iter_mut().zip(self.operands.last_chunk::<N>()?) {
            let Operand::Number(value) = operand else { return None };
            *number = *value;
        }
        Some(numbers)
    }

    /// Returns all operands that are numbers.
    pub fn list_numbers(&self) -> Vec<f64> {
        self.operands
            .iter()
            .filter_map(|operand| if let Operand::Number(value) = operand { Some(*value) } else { None })
            .collect()
    }

    /// The last name among the operands.
    pub fn get_name(&self) -> Option<&'a [u8]> {
        self.operands
            .iter()
            .rev()
            .find_map(|operand| if let Operand::Name(name) = operand { Some(*name) } else { None })
    }

    /// Returns the number under any of `keys` in a dictionary among the operands.
    pub fn find_number(&self, keys: &[&[u8]]) -> Option<f64> {
        self.operands.windows(2).find_map(|pair| match pair {
            [Operand::Name(name), Operand::Number(value)] if keys.contains(name) => Some(*value),
            _ => None,
        })
    }

    /// The string under `key` in a dictionary among the operands.
    pub fn find_string(&self, key: &[u8]) -> Option<&[u8]> {
        self.operands.windows(2).find_map(|pair| match pair {
            [Operand::Name(name), Operand::String(range)] if *name == key => Some(&self.strings[range.clone()]),
            _ => None,
        })
    }

    fn read_word(&mut self) -> &'a [u8] {
        let rest = &self.data[self.offset..];
        let length = rest.iter().position(|byte| !IS_REGULAR[usize::from(*byte)]).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn read_number(&mut self) -> f64 {
        const TENTHS: [f64; 10] = [1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9];
        let data = self.data;
        let mut offset = self.offset;
        let sign = if data[offset] == b'-' { -1.0 } else { 1.0 };
        while let Some(b'+' | b'-') = data.get(offset) {
            offset += 1;
        }
        let mut digits = 0_i64;
        let mut decimals = 0;
        while let Some(digit @ b'0'..=b'9') = data.get(offset) {
            digits = digits.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            offset += 1;
        }
        if data.get(offset) == Some(&b'.') {
            offset += 1;
            while let Some(digit @ b'0'..=b'9') = data.get(offset) {
                if decimals + 1 < TENTHS.len() {
                    digits = digits.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
                    decimals += 1;
                }
                offset += 1;
            }
        }
        self.offset = offset;
        sign * digits as f64 * TENTHS[decimals]
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.data.get(self.offset).copied().inspect(|_| self.offset += 1)
    }

    fn read_literal_string(&mut self) -> Operand<'a> {
        let start = self.strings.len();
        let mut depth = 0_usize;
        self.offset += 1;
        while let Some(byte) = self.next_byte() {
            match byte {
                b'\\' => {
                    let escaped = self.read_escape();
                    self.strings.extend(escaped);
                    continue;
                }
                b'(' => depth += 1,
                b')' if depth == 0 => break,
                b')' => depth -= 1,
                _ => {}
            }
            self.strings.push(byte);
        }
        Operand::String(start..self.strings.len())
    }

    fn read_escape(&mut self) -> Option<u8> {
        Some(match self.next_byte()? {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'b' => 0x08,
            b'f' => 0x0C,
            end @ (b'\n' | b'\r') => {
                self.offset += usize::from(end == b'\r' && self.data.get(self.offset) == Some(&b'\n'));
                return None;
            }
            first @ b'0'..=b'7' => {
                let more = self.data[self.offset..].iter().take(2).take_while(|digit| matches!(digit, b'0'..=b'7'));
                more.inspect(|_| self.offset += 1).fold(first - b'0', |value, digit| value << 3 | (digit - b'0'))
            }
            other => other,
        })
    }

    fn read_hex_string(&mut self) -> Operand<'a> {
        let start = self.strings.len();
        let rest = &self.data[self.offset..];
        let length = memchr(b'>', rest).unwrap_or(rest.len());
        self.offset += length;
        let mut digits = rest[..length].iter().filter_map(|byte| char::from(*byte).to_digit(16));
        while let Some(high) = digits.next() {
            self.strings.push((high << 4 | digits.next().unwrap_or(0)) as u8);
        }
        Operand::String(start..self.strings.len())
    }

    /// An inline image states no length. It ends at an `EI` that is followed by operators and not by more noise.
    fn skip_image_data(&mut self) {
        let rest = &self.data[self.offset..];
        self.offset += memmem::find_iter(rest, b"EI")
            .find(|offset| is_image_end(rest, offset))
            .map_or(rest.len(), |offset| offset + 2);
    }
}

/// Whether the `EI` at `offset` in `rest` is followed by operators, as opposed to more image data.
fn is_image_end(rest: &[u8], offset: &usize) -> bool {
    let after = &rest[offset + 2..];
    let mut next = after.iter().take(16).take_while(|byte| **byte != b'(');
    after.first().is_none_or(u8::is_ascii_whitespace)
        && next.all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_tokens(content: &[u8], expected: &str) {
        let mut tokens = Tokens::new(content);
        let mut seen = Vec::new();
        while let Some(operator) = tokens.next_operator() {
            seen.extend(tokens.operands.iter().map(|operand| match operand {
                Operand::Number(number) => (*number as f32).to_string(),
                Operand::Name(name) => format!("/{}", name.escape_ascii()),
                Operand::String(range) => format!("'{}'", tokens.strings[range.clone()].escape_ascii()),
            }));
            seen.push(operator.escape_ascii().to_string());
        }
        assert_eq!(seen.join(" "), expected);
    }

    #[test]
    fn parses_operand_syntax_variants() {
        check_tokens(b"/F1 12. Tf -.5 +3 Td --2 0.1234567890123 Td", "/F1 12 Tf -0.5 3 Td -2 0.12345679 Td");
        check_tokens(b"[(a\\)(b)\\101\\7x\\\r\n)-20<4 14>]TJ% (note\nET", "'a)(b)A\\x07x' -20 'A@' TJ ET");
        check_tokens(b"/Span<</ActualText(x)/On true>>BDC", "/Span /ActualText 'x' /On BDC");
        check_tokens(b"BI /W 1 ID \x01EI \xFF( EI Q (a)Tj", "BI /W 1 ID Q 'a' Tj");
        check_tokens(b") } >> 1 q (open", "1 q");
    }
}
