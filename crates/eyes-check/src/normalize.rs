//! One spelling for characters that mean the same, so that the checks compare meaning and not typography.

use std::borrow::Cow;

use eyes_text::to_ascii_digit;
use unicode_normalization::UnicodeNormalization;

/// Returns `text` in NFKC, with ASCII digits, dashes and quotes.
pub fn normalize_text(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let after_digit = plain.ends_with(|c: char| c.is_ascii_digit());
        let digits_next = || text[at + c.len_utf8()..].bytes().take_while(u8::is_ascii_digit).count();
        match c {
            _ if c.is_ascii() => plain.push(c),
            // A no-break space in a number can only be grouping its digits.
            '\u{a0}' | '\u{2009}' | '\u{202f}' if after_digit && digits_next() == 3 => {}
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}' | '٬' => {}
            // Between narrow digits a wide comma parts a list; between wide ones it groups them.
            '，' if digits_next() > 0 => plain.push_str(", "),
            '‐'..='–' | '−' => plain.push('-'),
            '‘' | '’' | '‚' => plain.push('\''),
            '“' | '”' | '„' | '«' | '»' | '「' | '」' | '『' | '』' => plain.push('"'),
            '٫' => plain.push('.'),
            _ => match to_ascii_digit(c) {
                Some(digit) => plain.push(digit),
                // A footnote mark or a fraction must not become one more digit.
                None if after_digit && c.is_numeric() => plain.extend([' ', c]),
                None => plain.push(c),
            },
        }
    }
    if unicode_normalization::is_nfkc(&plain) { plain.into() } else { plain.nfkc().collect::<String>().into() }
}

/// Returns whether `c` belongs to a script without word spacing, such as Chinese, Japanese, Korean or Thai.
pub fn is_unspaced(c: char) -> bool {
    matches!(c as u32, 0xE00..=0xEFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x2E80..=0xD7AF | 0xF900..=0xFAFF | 0x20000..)
}

/// Returns whether `c` is a letter or digit of a script with word spacing.
pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

/// Returns whether `c` is a letter of a script that separates words with spaces.
pub fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !is_unspaced(c)
}

/// Returns whether `c` is an ASCII digit.
pub fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Returns `word` in lower case, without a copy if it has no upper-case letter.
pub fn to_lowercase(word: &str) -> Cow<'_, str> {
    if word.contains(char::is_uppercase) { word.to_lowercase().into() } else { word.into() }
}
