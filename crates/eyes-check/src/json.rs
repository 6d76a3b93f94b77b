//! Reading the JSON in a weak model's answer.
//!
//! It forgives what leaves the meaning clear: fences and sentences around it, comments, trailing and missing commas,
//! single or no quotes, Python's `None`, raw line breaks and stray backslashes. It never completes JSON that was cut off.

use serde_json::{Map, Number, Value};

use crate::values::Decimal;

const MAX_DEPTH: usize = 64;

/// A substring of the answer that starts like JSON, and its value unless it is malformed.
pub struct Fragment<'a> {
    pub text: &'a str,
    pub value: Option<Value>,
}

/// Returns the JSON-like fragments of `answer`, in order.
pub fn parse_fragments(answer: &str) -> Vec<Fragment<'_>> {
    let mut parser = Parser { rest: answer };
    let mut found = Vec::new();
    while let Some(start) = parser.rest.find(['{', '[']) {
        let from = &parser.rest[start..];
        parser.rest = from;
        let value = parser.parse_value(0);
        let text = &from[..from.len() - parser.rest.len()];
        // Brackets in a sentence are no attempt at JSON.
        if value.is_some() || (text.contains('{') && text.contains([':', '"'])) {
            found.push(Fragment { text, value });
        }
    }
    found
}

/// Returns the number as JSON, or as a string where JSON would lose digits of it.
pub fn to_exact_number(number: &Decimal) -> Value {
    let text = number.to_string();
    let exact = text.parse::<Number>().ok().filter(|read| Decimal::parse(&read.to_string()).as_ref() == Some(number));
    exact.map_or(Value::String(text), Value::Number)
}

/// Returns whether `text` ends with a Windows drive such as `C:`.
fn ends_with_drive(text: &str) -> bool {
    let before = text.strip_suffix(':').and_then(|text| text.strip_suffix(|c| matches!(c, 'C'..='Z')));
    before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn parse_value(&mut self, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.consume_char('{') {
            let mut object = Map::new();
            while !self.consume_closing_bracket('}') {
                let key = self.parse_string().or_else(|| self.parse_bare_word().map(String::from))?;
                self.consume_char(':').then_some(())?;
                object.insert(key, self.parse_value(depth + 1)?);
            }
            return Some(object.into());
        }
        if self.consume_char('[') {
            let mut items = Vec::new();
            while !self.consume_closing_bracket(']') {
                items.push(self.parse_value(depth + 1)?);
            }
            return Some(items.into());
        }
        if let Some(text) = self.parse_string() {
            return Some(text.into());
        }
        let word = self.parse_bare_word()?;
        Some(match word {
            "null" | "None" => Value::Null,
            "true" | "True" => true.into(),
            "false" | "False" => false.into(),
            // A word, or a code with leading zeros.
            _ if word.parse::<Number>().is_err() => word.into(),
            _ => Decimal::parse(word).map_or(word.into(), |number| to_exact_number(&number)),
        })
    }

    fn skip_trivia(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let Some((_, close)) =
                [("//", "\n"), ("/*", "*/")].into_iter().find(|(open, _)| self.rest.starts_with(open))
            else {
                return;
            };
            self.rest = self.rest.split_once(close).map_or("", |(_, rest)| rest);
        }
    }

    fn consume_char(&mut self, mark: char) -> bool {
        self.skip_trivia();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn consume_closing_bracket(&mut self, mark: char) -> bool {
        self.consume_char(',');
        self.consume_char(mark)
    }

    fn parse_bare_word(&mut self) -> Option<&str> {
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && !"_-+.".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        (length > 0).then_some(word)
    }

    fn parse_string(&mut self) -> Option<String> {
        let (_, close) =
            [('"', '"'), ('\'', '\''), ('“', '”')].into_iter().find(|(open, _)| self.consume_char(*open))?;
        let start = self.rest;
        let mut text = String::new();
        // In `"C:\temp\new"` every escape is valid, but a drive letter is never followed by a tab or a line break.
        let mut is_unescaped = false;
        loop {
            let before = self.rest;
            let mut chars = self.rest.chars();
            let c = chars.next()?;
            self.rest = chars.as_str();
            match c {
                '\\' => match self.parse_escape() {
                    Some('\t' | '\n' | '\r') if ends_with_drive(&text) && self.rest.starts_with(char::is_lowercase) => {
                        is_unescaped = true
                    }
                    Some(c) => text.push(c),
                    None => is_unescaped = true,
                },
                // A quotation mark that the model did not escape is followed by more words.
                _ if c == close
                    && self.rest.trim_start_matches(' ').starts_with(|next| ",:}]\r\n\t/".contains(next)) =>
                {
                    // The `\d` of `C:\temp\dir` shows that its `\t` is no tab.
                    let written = &start[..start.len() - before.len()];
                    return Some(if is_unescaped { written.replace("\\\"", "\"") } else { text });
                }
                _ => text.push(c),
            }
        }
    }

    /// Returns the character that a backslash stands for, if it starts an escape.
    fn parse_escape(&mut self) -> Option<char> {
        let unit = |at: usize| u16::from_str_radix(self.rest.get(at..at + 5)?.strip_prefix('u')?, 16).ok();
        let (c, length) = match (self.rest.chars().next(), unit(0)) {
            (_, Some(first)) => {
                let second = unit(6).filter(|_| self.rest[5..].starts_with('\\'));
                let decoded = char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
                let c = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
                (c, if c.len_utf16() == 2 { 11 } else { 5 })
            }
            (Some('n'), _) => ('\n', 1),
            (Some('t'), _) => ('\t', 1),
            (Some('r'), _) => ('\r', 1),
            (Some(c @ ('"' | '\'' | '\\' | '/')), _) => (c, 1),
            _ => return None,
        };
        self.rest = &self.rest[length..];
        Some(c)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn assert_fragments(answer: &str, expected: &[Option<Value>]) {
        assert_eq!(
            parse_fragments(answer).into_iter().map(|found| found.value).collect::<Vec<_>>(),
            expected,
            "{answer}"
        );
    }

    #[test]
    fn accepts_common_syntax_errors() {
        assert_fragments("Sure!\n```json\n{\"a\": [1, 2.50,],} // done\n```", &[Some(json!({"a": [1, 2.5]}))]);
        assert_fragments(
            "{a: None, 'b': 'it's', ref: L3-L4\n c: True}",
            &[Some(json!({"a": null, "b": "it's", "ref": "L3-L4", "c": true}))],
        );
        assert_fragments(
            r#"{"a": "the "Seller" pays", "b": "C:\logs"}"#,
            &[Some(json!({"a": "the \"Seller\" pays", "b": r"C:\logs"}))],
        );
        assert_fragments(r#"["C:\temp\new", "Q:\nWhy?"]"#, &[Some(json!([r"C:\temp\new", "Q:\nWhy?"]))]);
        assert_fragments(r#"{"a": "\ud83d\ude00\u00e9"}"#, &[Some(json!({"a": "😀é"}))]);
    }

    #[test]
    fn preserves_digits_of_large_and_zero_padded_integers() {
        assert_fragments(
            "[12345678901234567890123, 007, 1e3]",
            &[Some(json!(["12345678901234567890123", "007", 1000]))],
        );
    }

    #[test]
    fn rejects_truncated_json() {
        assert_fragments("{\"a\": 1}\n{\"a\": {\"b\": 1}, \"c\": \"cut", &[Some(json!({"a": 1})), None]);
        assert!(parse_fragments(&"[{\"a\":".repeat(100_000)).iter().all(|found| found.value.is_none()));
    }
}
