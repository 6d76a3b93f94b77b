//! Tokenisation of prose and identifiers in any script.

use unicode_normalization::char::is_combining_mark;

/// A unit of text that can match a query term.
pub enum Token<'a> {
    /// A word, or one component of an identifier.
    Word(&'a str),
    /// A camel-case identifier, emitted before its components so that `websocket` matches `WebSocket`.
    Compound(&'a str),
    /// A run of characters in a script that has no word separators.
    Unspaced(&'a str),
}

/// Calls `visit` with the byte offset of each token and the token. All punctuation, including `_`, separates words.
#[inline]
pub fn tokenize_text<'a>(text: &'a str, mut visit: impl FnMut(usize, Token<'a>)) {
    let bytes = text.as_bytes();
    let mut position = 0;
    while let Some(&byte) = bytes.get(position) {
        if BYTE_CLASSES[usize::from(byte)] == 0 {
            position += 1;
            continue;
        }
        let start = position;
        let mut classes_after_first = 0;
        while let Some(class @ (LOWERCASE | UPPERCASE)) =
            bytes.get(position).map(|byte| BYTE_CLASSES[usize::from(*byte)])
        {
            classes_after_first |= if position == start { 0 } else { class };
            position += 1;
        }
        if bytes.get(position).is_some_and(|byte| !byte.is_ascii()) {
            position += measure_run(&text[position..], is_word_char);
        }
        if position == start {
            position += measure_run(&text[position..], is_unspaced);
            match position > start {
                true => visit(start, Token::Unspaced(&text[start..position])),
                false => position = text.ceil_char_boundary(position + 1),
            }
        } else if classes_after_first & UPPERCASE == 0 {
            visit(start, Token::Word(&text[start..position]));
        } else {
            split_camel_case(&text[start..position], |offset, token| visit(start + offset, token));
        }
    }
}

const LOWERCASE: u8 = 1;
const UPPERCASE: u8 = 2;
const NON_ASCII: u8 = 4;
/// The class of each byte value. Digits are classed as lowercase letters.
static BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'0'..=b'9' => LOWERCASE,
            b'A'..=b'Z' => UPPERCASE,
            0x80.. => NON_ASCII,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn split_camel_case<'a>(word: &'a str, mut visit: impl FnMut(usize, Token<'a>)) {
    let bytes = word.as_bytes();
    let mut start = 0;
    for boundary in (1..bytes.len()).filter(|index| is_component_start(bytes, *index)) {
        if start == 0 {
            visit(0, Token::Compound(word));
        }
        visit(start, Token::Word(&word[start..boundary]));
        start = boundary;
    }
    visit(start, Token::Word(&word[start..]));
}

/// Returns whether a camel-case component starts at `index`. `HTTPServer` splits before `S`; `URLs` does not split.
fn is_component_start(word: &[u8], index: usize) -> bool {
    let previous = word[index - 1];
    let next_two = word[index + 1..].first_chunk::<2>();
    let precedes_lowercase = next_two.is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
    word[index].is_ascii_uppercase() && (previous.is_ascii_lowercase() || previous.is_ascii() && precedes_lowercase)
}

fn is_word_char(c: char) -> bool {
    // The ranges avoid a Unicode table lookup for the most frequent letters.
    matches!(c, 'а'..='я' | 'ø'..='ɏ' | 'à'..='ö' | 'α'..='ω')
        || !is_unspaced(c) && (c.is_alphanumeric() || !c.is_ascii() && is_combining_mark(c))
}

/// Returns the length in bytes of the longest prefix of `text` whose characters satisfy `predicate`.
fn measure_run(text: &str, predicate: impl Fn(char) -> bool) -> usize {
    text.find(|c| !predicate(c)).unwrap_or(text.len())
}

/// Returns whether `c` is matched by character bigrams. This includes Korean, whose particles are suffixes.
fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c,
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' // Thai, Lao, Burmese, Khmer
            | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9f}' // kana
            | '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7af}') // Hangul
}

/// Returns whether `c` is a CJK ideograph.
pub fn is_ideograph(c: char) -> bool {
    matches!(c, '々' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Returns whether `c` is in the Hiragana block.
pub fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}
