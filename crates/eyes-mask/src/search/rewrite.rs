//! Rewrites masked text for matching: masks become placeholders, and JSON escapes are decoded.

use std::ops::Range;

use memchr::{memchr_iter, memchr2_iter};

use crate::bytes::{get_byte, get_previous_byte, is_word_start};
use crate::finding::{find_mask_spans, match_mask};

/// The length of the placeholder of a secret, which is unrelated to the length of the secret.
const SECRET_PLACEHOLDER_LENGTH: usize = 12;

/// The characters that stand for hidden ones in a placeholder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Digits,
    Letters,
}

/// Whether JSON escapes are decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    Keep,
    Decode,
}

/// The rewriting options of one pattern.
#[derive(Debug, Clone, Copy)]
pub struct Rewriter {
    /// Ids are written in upper case. A tag does not record the case of its id.
    pub is_uppercase: bool,
    /// UUIDs get the version digit 4, for patterns that require it.
    pub has_version_digit: bool,
    /// `[token]` and `[key]` are not replaced.
    pub keeps_secret_masks: bool,
    /// `\"` and `\\` are decoded too. They are frequent, and irrelevant to most patterns.
    pub decodes_quotes: bool,
}

impl Rewriter {
    /// Returns the ranges of the masks that get a placeholder.
    pub fn find_masks<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        find_mask_spans(text).filter(|span| self.is_replaced(text.as_bytes(), span.clone()))
    }

    /// Returns whether `text` has a mask that gets a placeholder.
    pub fn has_masks(&self, text: &str) -> bool {
        self.find_masks(text).next().is_some()
    }

    /// Returns whether `text` has a JSON string with an escape to decode.
    pub fn has_escapes(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        memchr_iter(b'\\', bytes).any(|at| self.decode_escape(bytes, at).is_some()) && bytes.contains(&b'"')
    }

    /// Returns `text` with placeholders for its masks. The number of lines does not change.
    pub fn rewrite_text(&self, text: &str, variant: Variant, escapes: Escapes) -> String {
        let mut output = String::with_capacity(text.len() + text.len() / 2);
        let mut copied = 0;
        for (range, decoded) in self.find_substitutions(text, escapes) {
            output.push_str(&text[copied..range.start]);
            copied = range.end;
            match decoded {
                Some(character) => output.push(character),
                None => self.push_placeholder(&text[range], variant, &mut output),
            }
        }
        output + &text[copied..]
    }

    /// Maps `offset` in the rewritten text to `text`. An offset inside a substitution maps to its start.
    pub fn to_source_offset(self, text: &str, escapes: Escapes, offset: usize) -> usize {
        let mut source_end = 0;
        let mut output_end = 0;
        for (range, decoded) in self.find_substitutions(text, escapes) {
            let output_start = output_end + range.start - source_end;
            if offset < output_start {
                break;
            }
            output_end =
                output_start + decoded.map_or_else(|| get_template(&text[range.clone()]).len(), char::len_utf8);
            if offset < output_end {
                return range.start;
            }
            source_end = range.end;
        }
        source_end + offset - output_end
    }

    /// Appends the placeholder of `mask`. That of a tag encodes the tag's hash, so it identifies the id.
    pub fn push_placeholder(&self, mask: &str, variant: Variant, output: &mut String) {
        let template = get_template(mask);
        let (filler, first_hash_digit) = if variant == Variant::Digits { (b'9', b'0') } else { (b'b', b'a') };
        let mut buffer = [0; UUID_TEMPLATE.len()];
        let placeholder = &mut buffer[..template.len()];
        for (byte, &symbol) in placeholder.iter_mut().zip(template) {
            *byte = if symbol == b'x' || symbol == b'4' && !self.has_version_digit { filler } else { symbol };
        }
        if let Some((_, tag)) = mask.split_once(':') {
            let (prefix, hash) = tag.as_bytes().split_at(8);
            placeholder[..8].copy_from_slice(prefix);
            // Each of the hash's four base-36 characters becomes two base-6 digits.
            let hash_digits = placeholder[template.len() - 8..].as_chunks_mut::<2>().0;
            for (digits, &character) in hash_digits.iter_mut().zip(&hash[1..]) {
                let value = char::from(character).to_digit(36).unwrap_or(0) as u8;
                *digits = [first_hash_digit + value / 6, first_hash_digit + value % 6];
            }
        }
        if self.is_uppercase {
            placeholder.make_ascii_uppercase();
        }
        output.push_str(str::from_utf8(placeholder).expect("a placeholder is ASCII"));
    }

    /// Returns the range of each mask (with `None`) and of each escape (with its character), in order.
    fn find_substitutions<'a>(
        &'a self,
        text: &'a str,
        escapes: Escapes,
    ) -> impl Iterator<Item = (Range<usize>, Option<char>)> + 'a {
        let bytes = text.as_bytes();
        let escape_byte = if escapes == Escapes::Decode { b'\\' } else { b'[' };
        let mut next = 0;
        memchr2_iter(b'[', escape_byte, bytes).filter_map(move |at| {
            let (end, decoded) = match bytes[at] {
                _ if at < next => return None,
                b'[' => (Some(at + match_mask(&bytes[at..])?).filter(|&end| self.is_replaced(bytes, at..end))?, None),
                _ => self.decode_escape(bytes, at).map(|(character, end)| (end, Some(character)))?,
            };
            next = end;
            Some((at..end, decoded))
        })
    }

    fn is_replaced(&self, text: &[u8], mask: Range<usize>) -> bool {
        let is_tag = mask.len() > "[token]".len();
        is_tag || !self.keeps_secret_masks && !is_source_code(text, mask)
    }

    /// Decodes the escape at `at`, and returns its end. JSON that is nested in a JSON string doubles the backslash.
    fn decode_escape(&self, text: &[u8], at: usize) -> Option<(char, usize)> {
        if let Some((unit, end)) = parse_utf16_escape(text, at) {
            let low_surrogate = parse_utf16_escape(text, end);
            let units = [unit].into_iter().chain(low_surrogate.map(|(unit, _)| unit));
            let character = char::decode_utf16(units).next()?.ok().filter(|character| !character.is_control())?;
            return Some((character, if character.len_utf16() == 2 { low_surrogate?.1 } else { end }));
        }
        let byte = get_byte(text, at + 1);
        (byte == b'/' || self.decodes_quotes && matches!(byte, b'"' | b'\\')).then_some((char::from(byte), at + 2))
    }
}

const UUID_TEMPLATE: &[u8] = b"xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx";

/// Returns the format of the placeholder of `mask`, with `x` for each hidden character.
fn get_template(mask: &str) -> &'static [u8] {
    match mask.as_bytes()[1] {
        b'u' => UUID_TEMPLATE,
        b'i' => &[b'x'; 32],
        _ => &[b'x'; SECRET_PLACEHOLDER_LENGTH],
    }
}

/// Parses `\u00fc` or `\\u00fc` at `at`, and returns the code unit and its end.
fn parse_utf16_escape(text: &[u8], at: usize) -> Option<(u16, usize)> {
    let rest = text[at..].strip_prefix(b"\\u").or_else(|| text[at..].strip_prefix(b"\\\\u"))?;
    let unit = rest.get(..4)?.iter().try_fold(0, |unit, &digit| Some(16 * unit + char::from(digit).to_digit(16)?))?;
    Some((unit as u16, text.len() - rest.len() + 4))
}

/// Returns whether the `[key]` or `[token]` at `span` is code: `cache[key]`, `const [token]`, `{ [key]: 1 }`.
fn is_source_code(text: &[u8], span: Range<usize>) -> bool {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let follows_short_flag = matches!(before, [.., b' ' | b'"' | b'\'', b'-', _]);
    let is_index = !is_word_start(text, span.start) && !follows_short_flag
        || b"_)]".contains(&get_previous_byte(text, span.start))
        || before.ends_with(b"?.");
    is_index
        || after.starts_with(b": ")
        || after.starts_with(b" = ")
        || before.ends_with(b", ") && after.starts_with(b")")
}
