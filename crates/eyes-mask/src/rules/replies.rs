//! Secrets on the lines after a sentence that asks for one or announces a new one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::classification::{is_complex_password, is_expression, is_password_like, is_secret, is_slug};
use super::names::{Confidence, Name, NameClass};
use super::values::parse_string;
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, find_substring, get_byte, get_previous_byte, is_blank, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_before, slice_from,
};

/// The number of non-empty lines in which the secret is expected.
const MAX_REPLY_LINES: u8 = 3;
/// The number of bytes on either side of a name in which a sentence asks for or announces it.
const MAX_CONTEXT_BYTES: usize = 48;
const MAX_REPLY_WORDS: usize = 12;

/// The state after a sentence about a secret that it does not contain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    class: NameClass,
    /// The sentence is a question or a request, and not a program's announcement.
    is_requested: bool,
    line_count: u8,
}

/// Records that a reply may follow, if `name` is a word of a question or of an announcement.
pub fn open_reply(line: &mut LineContext<'_>, name: &Name) {
    let text = line.text;
    let is_word = matches!(get_previous_byte(text, name.range.start), 0 | b' ')
        && b"\0 ?.,!".contains(&get_byte(text, name.range.end));
    if name.class.confidence != Confidence::Certain || !is_word {
        return;
    }
    let before = slice_before(text, name.range.start, MAX_CONTEXT_BYTES);
    let after = slice_from(text, name.range.end, MAX_CONTEXT_BYTES);
    if after.starts_with(b" =") {
        return;
    }
    let is_question = memchr::memchr(b'?', after).is_some_and(|mark| {
        get_previous_byte(after, mark) != b')' && b"\0 ?\"".contains(&get_byte(text, name.range.end + mark + 1))
    });
    let is_requested = is_question || split_words(before).any(is_request_word);
    if is_requested || split_words(before).chain(split_words(after)).any(is_announcement_word) {
        line.push_open_construct(OpenConstruct::Reply(Reply { class: name.class, is_requested, line_count: 0 }));
    }
}

fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphabetic())
}

fn is_request_word(word: &[u8]) -> bool {
    matches!(word, b"what" | b"What" | b"whats" | b"Whats" | b"me" | b"anyone" | b"Anyone")
}

fn is_announcement_word(word: &[u8]) -> bool {
    matches!(
        word,
        b"reset"
            | b"generated"
            | b"Generated"
            | b"regenerated"
            | b"created"
            | b"Created"
            | b"rotated"
            | b"changed"
            | b"updated"
    )
}

impl Reply {
    /// Masks the secret if the line has it, and otherwise returns the reply if it remains open.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        let text = line.text;
        let secret = match content.len() {
            length if length > 2 * MAX_LOOKAROUND => None,
            _ if self.is_requested => find_message(text, content).and_then(|message| find_answer(text, message)),
            _ => find_announced_value(text, content),
        };
        if let Some(secret) = secret.filter(|secret| is_secret(&text[secret.clone()], self.class)) {
            line.mask(secret, self.class.kind);
            return None;
        }
        (self.line_count + 1 < MAX_REPLY_LINES).then_some(Self { line_count: self.line_count + 1, ..self })
    }
}

/// Returns the range of a chat message, without its time and sender.
fn find_message(text: &[u8], content: Range<usize>) -> Option<Range<usize>> {
    let whole = &text[content.clone()];
    if b"{\"".contains(&whole[0]) {
        let mut labels = ["\"text\":", "\"content\":", "\"message\":", "\"body\":"].into_iter();
        let value = labels.find_map(|label| Some(content.start + find_substring(whole, label)? + label.len()))?;
        return parse_string(text, skip_trivia(text, value)).map(|message| message.inner);
    }
    let sender_end = [": ", "> "].iter().filter_map(|separator| find_substring(whole, separator)).min();
    Some(sender_end.map_or(content.start, |end| content.start + end + 2)..content.end)
}

/// Returns the word of a short `message` that is a password: the only word, the one after `it's`, or a complex one.
fn find_answer(text: &[u8], message: Range<usize>) -> Option<Range<usize>> {
    static LINKING_WORDS: WordSet = WordSet::new("it's it’s its is try use");
    let text = &text[..message.end];
    let mut answer = None;
    let mut is_linked = false;
    let mut start = skip_trivia(text, message.start);
    for index in 0..MAX_REPLY_WORDS {
        let end = scan_forward(text, start, |byte| !is_blank(byte));
        let word = trim_punctuation(text, start..end);
        let value = &text[word.clone()];
        let is_stated = is_linked || index == 0 && end == text.len();
        if (is_complex_password(value) || is_stated && is_password_like(value)) && is_secret_candidate(value) {
            answer = answer.or(Some(word));
        }
        is_linked = LINKING_WORDS.contains(value);
        start = skip_trivia(text, end);
        if start == text.len() {
            return answer;
        }
    }
    None
}

/// Returns the value in `New value: abc`, or a complex password that fills the line.
fn find_announced_value(text: &[u8], content: Range<usize>) -> Option<Range<usize>> {
    let start = scan_backward(text, content.end, content.len(), |byte| !is_blank(byte));
    let word = trim_punctuation(text, start..content.end);
    let value = &text[word.clone()];
    let label = text[content.start..start].trim_ascii_end();
    let is_labelled = match_any_literal(label, label.len().saturating_sub("value:".len()), &["value:"]).is_some();
    // After such a label, even a generated password with symbols or without digits is the value.
    let is_value = is_labelled && (is_password_like(value) || label.eq_ignore_ascii_case(b"new value:"));
    (is_value || label.is_empty() && is_complex_password(value) && is_secret_candidate(value)).then_some(word)
}

/// Returns whether `word` is no code, address, mention or name of a resource.
fn is_secret_candidate(word: &[u8]) -> bool {
    !word.starts_with(b"@")
        && !word.iter().any(|byte| b"()[]<>=:/\"`;".contains(byte))
        && !is_expression(word)
        && !is_slug(word)
}

/// Removes quotes around `word`, and a comma or full stop after it.
fn trim_punctuation(text: &[u8], word: Range<usize>) -> Range<usize> {
    let start = scan_forward(&text[..word.end], word.start, |byte| b"\"'`".contains(&byte));
    start..scan_backward(text, word.end, word.end - start, |byte| b"\"'`,.".contains(&byte))
}
