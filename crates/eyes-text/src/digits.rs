//! Decimal digits and number punctuation in scripts other than ASCII.

use std::borrow::Cow;

/// The zero of each script's decimal digits: Arabic, Persian, the scripts of India, Thai, Lao, Tibetan, Burmese, Khmer
/// and full-width.
const ZEROS: [u32; 17] = [
    0x660, 0x6F0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0,
    0xFF10,
];
/// The distance from an ASCII character to its full-width form.
const FULL_WIDTH_OFFSET: u32 = 0xFEE0;

/// Returns the ASCII digit for `character`, if that is a decimal digit of another script.
pub fn to_ascii_digit(character: char) -> Option<char> {
    ZEROS.iter().find_map(|zero| char::from_digit(u32::from(character).checked_sub(*zero)?, 10))
}

/// Returns `text` with ASCII in place of other scripts' digits, Arabic number punctuation and full-width characters.
///
/// Unlike NFKC, it does not turn `²` or `½` into digits.
pub fn to_ascii_forms(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(|character| to_ascii_form(character).is_some()) {
        return text.into();
    }
    text.chars().map(|character| to_ascii_form(character).unwrap_or(character)).collect()
}

fn to_ascii_form(character: char) -> Option<char> {
    match character {
        ..'\u{660}' => None,
        '！'..='～' => char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET),
        '\u{3000}' => Some(' '),
        '٫' => Some('.'),
        // A space separates groups under either decimal mark.
        '٬' => Some(' '),
        _ => to_ascii_digit(character),
    }
}
