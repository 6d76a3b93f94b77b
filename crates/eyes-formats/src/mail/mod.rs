//! Mail: the headers that a mail program shows, the body, then each attachment.

mod compressed_rtf;
mod eml;
mod msg;
mod outlook;
mod tnef;

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

pub use eml::Eml;
pub use msg::Msg;
pub use tnef::Tnef;

use crate::common::flow::TextFlow;
use crate::common::formatting::STRIKETHROUGH_MARKER;
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind};

fn write_header(name: &str, value: &str, writer: &mut Writer) {
    if !value.trim().is_empty() {
        let line = format!("{name}: {}", value.trim());
        if name == "Subject" { writer.write_heading(1, &line) } else { writer.write_line(&line) }
    }
}

fn format_mailbox(name: &str, address: &str) -> String {
    match (name.trim(), address.trim()) {
        (only, "") | ("", only) => only.to_owned(),
        (name, address) if name == address => name.to_owned(),
        (name, address) => format!("{name} <{address}>"),
    }
}

fn create_encrypted_error() -> DecodeError {
    DecodeError::new(ErrorKind::Encrypted, "it is an encrypted mail", "save a decrypted copy from the mail program")
}

/// Merges two alternatives of a body: all of `rich`, then the lines of `plain` that it lacks.
fn merge_alternatives(mut rich: TextFlow, mut plain: TextFlow) -> TextFlow {
    if rich.is_empty() {
        return plain;
    }
    // The plain form has `106` for `10⁶`, and `10080` for `~~100~~80`.
    let flattened: Vec<String> =
        rich.finish_lines().iter().map(|line| line.text.replace(STRIKETHROUGH_MARKER, "").nfkc().collect()).collect();
    let lines = rich.finish_lines().iter().map(|line| &line.text).chain(&flattened);
    let known: HashSet<&str> = lines.flat_map(|line| split_words(line)).collect();
    plain.retain(|line| {
        let (all, new) =
            split_words(line).fold((0, 0), |(all, new), word| (all + 1, new + usize::from(!known.contains(word))));
        // A single different number changes the meaning of a line. List numbers and link references do not count.
        let mut tokens = line.split_whitespace().skip(1).filter(|token| !token.contains('['));
        let is_new_number =
            |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_digit()) && !known.contains(word);
        new > 0 && (new * 2 >= all || tokens.any(|token| split_words(token).any(is_new_number)))
    });
    rich.append(plain);
    rich
}

/// Splits `line` into words, omitting link targets. In scripts without spaces each character is a word.
fn split_words(line: &str) -> impl Iterator<Item = &str> {
    let tokens =
        line.split_whitespace().filter(|token| !["://", "mailto:", "cid:"].iter().any(|mark| token.contains(mark)));
    let words = tokens.flat_map(|token| token.split(|character: char| !character.is_alphanumeric()));
    words.flat_map(|word| word.split_inclusive(|character| character >= '\u{E00}'))
}
