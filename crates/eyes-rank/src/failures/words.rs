//! Signals from the words of a line, found in one pass that also hashes its template.
//!
//! A word counts only where it stands alone: `error_code=0`, `-Werror` and `src/error.rs` report no error.

use super::lexicon::{Class, Lexicon, fingerprint_word, mix_hash};
use super::signals::Signals;

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
/// A letter that no hexadecimal number has.
const NOT_HEXADECIMAL: u8 = 4;

/// The kind of each byte, or 0 outside words. Bytes outside ASCII are letters, so that any script has templates.
const BYTE_KINDS: [u8; 256] = {
    let mut kinds = [0; 256];
    let mut index = 0;
    while index < kinds.len() {
        kinds[index] = match index as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => LETTER,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' | 0x80.. => LETTER | NOT_HEXADECIMAL,
            _ => 0,
        };
        index += 1;
    }
    kinds
};

/// The result of [`scan_words`].
#[derive(Debug, Default)]
pub struct WordScan {
    pub signals: Signals,
    /// A hash of the words, without numbers and generated identifiers.
    pub template_hash: u64,
    /// A hash of the first word, which the lines of one kind of output tend to share.
    pub opening_hash: u64,
    /// The offset of the first word that is evidence of a failure.
    pub evidence_offset: Option<usize>,
    /// A hash of the two words after a warning label, which tell the kind of warning.
    pub warning_hash: u64,
    /// The line has a word of a phrase of advice, and is worth searching for the phrases.
    pub may_be_advice: bool,
    word_count: usize,
    /// The value of `word_count` at the first warning label.
    warning_position: Option<usize>,
}

/// A word in its line.
#[derive(Clone, Copy)]
struct Word<'a> {
    before: &'a [u8],
    text: &'a [u8],
    after: &'a [u8],
}

/// What the words before the current one imply for it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    None,
    /// A count precedes, directly or with a counted noun in between.
    Count {
        is_zero: bool,
    },
    Negated,
    AfterLine,
    AfterCode,
}

/// Scans the words of `message`.
pub fn scan_words(message: &str) -> WordScan {
    let bytes = message.as_bytes();
    let lexicon = Lexicon::get();
    let mut scan = WordScan::default();
    let mut context = Context::None;
    let mut end = 0;
    while let Some(gap) = bytes[end..].iter().position(|byte| BYTE_KINDS[usize::from(*byte)] != 0) {
        let start = end + gap;
        let (length, kinds) = measure_word(&bytes[start..]);
        end = start + length;
        let word = Word { before: &bytes[..start], text: &bytes[start..end], after: &bytes[end..] };
        if gap > 1 && context != Context::AfterCode {
            context = Context::None;
        }
        let fingerprint = fingerprint_word(word.text);
        if context == Context::AfterCode || !is_value(word.text, kinds) {
            scan.add_to_template(fingerprint);
        }
        context = match kinds {
            DIGIT => scan.read_number(word, context),
            _ if kinds & DIGIT != 0 => Context::None,
            _ => scan.read_word(word, lexicon.classify_fingerprint(fingerprint), context),
        };
        if scan.signals.intersects(Signals::STRONG | Signals::WEAK | Signals::WARNING) {
            scan.evidence_offset.get_or_insert(start);
        }
    }
    scan
}

/// Returns the length of the word that starts `bytes`, and the union of its bytes' kinds.
fn measure_word(bytes: &[u8]) -> (usize, u8) {
    let mut kinds = 0;
    for (index, byte) in bytes.iter().enumerate() {
        match BYTE_KINDS[usize::from(*byte)] {
            0 => return (index, kinds),
            kind => kinds |= kind,
        }
    }
    (bytes.len(), kinds)
}

/// Returns whether `word` is a number or a generated identifier, as opposed to a name such as `test_ipv6_route`.
fn is_value(word: &[u8], kinds: u8) -> bool {
    match (kinds & NOT_HEXADECIMAL != 0, kinds & DIGIT != 0) {
        (false, has_digit) => has_digit || word.len() >= 4,
        (true, false) => false,
        (true, true) => word.iter().filter(|byte| byte.is_ascii_digit()).count() * 6 > word.len(),
    }
}

impl WordScan {
    fn add_to_template(&mut self, fingerprint: u64) {
        self.template_hash = mix_hash(self.template_hash, fingerprint);
        if self.word_count == 0 {
            self.opening_hash = self.template_hash;
        }
        if self.warning_position.is_some_and(|position| self.word_count < position + 2) {
            self.warning_hash = mix_hash(self.warning_hash, fingerprint);
        }
        self.word_count += 1;
    }

    fn read_number(&mut self, word: Word<'_>, context: Context) -> Context {
        if context == Context::AfterLine || word.is_line_number() {
            self.signals |= Signals::LOCATION;
            return Context::None;
        }
        if word.after.starts_with(b"%") {
            self.signals |= Signals::PROGRESS;
        }
        match word.before.last() {
            None | Some(b' ' | b'(' | b'\t' | b'[') if word.after.starts_with(b" ") => {
                Context::Count { is_zero: word.text == b"0" }
            }
            _ => Context::None,
        }
    }

    #[inline]
    fn read_word(&mut self, word: Word<'_>, class: Class, context: Context) -> Context {
        self.may_be_advice |= class == Class::Advice;
        if class != Class::Other && word.is_standalone() {
            return self.classify_lexicon_word(word, class, context);
        }
        if word.is_exception_type() {
            self.signals |= Signals::EXCEPTION;
        } else if word.is_warning_type() {
            self.signals |= Signals::WARNING;
            self.warning_position.get_or_insert(self.word_count);
        }
        Context::None
    }

    fn classify_lexicon_word(&mut self, word: Word<'_>, class: Class, context: Context) -> Context {
        let is_zero_count = match context {
            Context::Count { is_zero } => Some(is_zero),
            _ => word.parse_following_count(),
        };
        self.signals |= match (class, is_zero_count) {
            (Class::Error | Class::Failed | Class::Warning, Some(true)) => Signals::SUMMARY,
            (Class::Error | Class::Failed, Some(false)) => Signals::SUMMARY | Signals::RUN_FAILED | Signals::ERROR_WORD,
            (Class::Error | Class::Failed | Class::Warning, _) if context == Context::Negated => Signals::empty(),
            (Class::Passed, Some(false)) if word.text.starts_with(b"pass") || word.text.starts_with(b"Pass") => {
                Signals::SUMMARY | Signals::RUN_PASSED | Signals::VERDICT
            }
            (Class::Passed, Some(true)) if word.text == b"passed" => Signals::SUMMARY | Signals::NO_TESTS,
            (Class::Passed | Class::Warning, Some(_)) => Signals::SUMMARY,
            (Class::Counted, Some(_)) if word.text.ends_with(b"s") => Signals::SUMMARY | Signals::VERDICT,
            (Class::Error, _) if word.is_label(self.word_count) => Signals::ERROR_LABEL,
            (Class::Failed, _) if word.is_status(self.word_count) => Signals::FAILED_TEST,
            (Class::Error | Class::Failed, _) => Signals::ERROR_WORD,
            (Class::Crash, _) => Signals::EXCEPTION,
            (Class::Problem, _) => Signals::PROBLEM_WORD,
            (Class::Negatable, _) if context == Context::Negated => Signals::PROBLEM_WORD,
            (Class::Negation, _) if context == Context::Negated => Signals::PROBLEM_WORD,
            (Class::Assertion, _) => Signals::ASSERTION,
            (Class::Warning, _) => Signals::WARNING,
            (Class::Passed, _) if context == Context::Negated => Signals::ERROR_WORD,
            (Class::Passed, _) if word.is_uppercase() || word.is_last() || self.word_count == 1 => Signals::PASSED,
            (Class::Progress, _) if self.word_count <= 2 => Signals::PROGRESS,
            (Class::Info, _) if self.word_count <= 3 && word.is_label(self.word_count) => Signals::LOG_RECORD,
            _ => Signals::empty(),
        };
        if self.signals.contains(Signals::WARNING) {
            self.warning_position.get_or_insert(self.word_count);
        }
        match class {
            Class::Negation => Context::Negated,
            Class::Line => Context::AfterLine,
            Class::Code => Context::AfterCode,
            Class::Counted => context,
            _ => Context::None,
        }
    }
}

impl Word<'_> {
    fn is_uppercase(self) -> bool {
        self.text.iter().all(u8::is_ascii_uppercase)
    }

    /// Returns whether no word follows, except in parentheses as a duration does.
    fn is_last(self) -> bool {
        matches!(self.after.trim_ascii_start(), [] | [b'.' | b']' | b'!'] | [b'(', ..])
    }

    /// Returns whether the word is no part of a path, an option, a qualified name or a key.
    fn is_standalone(self) -> bool {
        let is_joined_before = match self.before {
            [.., b'/' | b'\\' | b'$' | b'@' | b'-'] | [.., b':', b':'] => true,
            [.., previous, b'.'] => previous.is_ascii_alphanumeric() || *previous == b')',
            _ => false,
        };
        let is_joined_after = match self.after {
            [b'/' | b'\\' | b'@' | b'(', ..] | [b':', b':', ..] => true,
            [b'=', next, ..] => !next.is_ascii_digit(),
            [b'.' | b'-', next, ..] => next.is_ascii_alphanumeric(),
            _ => false,
        };
        !is_joined_before && !is_joined_after
    }

    /// Matches `ERROR`, `[error]`, `error:`, `error[E0308]`, `error TS2322`, and a leading `error` in a table.
    fn is_label(self, word_count: usize) -> bool {
        let is_bracketed = self.before.ends_with(b"[") && self.after.starts_with(b"]");
        let is_column = self.before.ends_with(b"  ") && self.after.starts_with(b"  ");
        let follows_location = self.before.ends_with(b": ") || self.before.ends_with(b" - ");
        let is_leading = word_count == 1 && self.after.starts_with(b" ") && !self.text.ends_with(b"s");
        self.is_uppercase()
            || is_bracketed
            || is_column
            || matches!(self.after, [b':' | b'[' | b'!', ..] | [b' ', b':', ..])
            || self.before.ends_with(b"level=")
            || follows_location && matches!(self.after, [b' ', b'A'..=b'Z', b'A'..=b'Z' | b'0'..=b'9', ..])
            || is_leading && self.before.is_empty()
    }

    /// Matches `FAILED`, `Failure:`, `Failed!`, `[failed]`, and `... failed` at the end of a test's line.
    fn is_status(self, word_count: usize) -> bool {
        self.is_uppercase()
            || word_count <= 2 && matches!(self.after, [b':' | b'!' | b']' | b'/', ..])
            || self.is_last() && (self.before.ends_with(b".. ") || self.before.ends_with(b"***"))
    }

    /// Matches `ValueError:` and `java.io.IOException`, but no class that is merely named in a path or a test.
    fn is_exception_type(self) -> bool {
        const SUFFIXES: [&[u8]; 4] = [b"Error", b"Exception", b"Failure", b"Fault"];
        self.text[0].is_ascii_uppercase()
            && SUFFIXES.iter().any(|suffix| self.text.len() > suffix.len() && self.text.ends_with(suffix))
            && match self.after {
                [b':', b':', ..] => false,
                [b':', ..] | [b' ', b'[', ..] | [b')', b' ', ..] | [b' ', b'a', b't', b' ', ..] => true,
                [] => self.before.is_empty() || self.before.ends_with(b".") || self.before.ends_with(b": "),
                _ => false,
            }
    }

    /// Matches `DeprecationWarning:`.
    fn is_warning_type(self) -> bool {
        self.after.starts_with(b":") && self.text.ends_with(b"Warning")
    }

    /// For `Failures: 0`, `errors=2` and TAP's `fail 0`, returns whether the count is zero.
    fn parse_following_count(self) -> Option<bool> {
        let is_plural_or_participle = matches!(self.text.last(), Some(b's' | b'd' | b'S' | b'D'));
        if let [b' ', digits @ ..] = self.after
            && matches!(self.text, b"pass" | b"fail")
            && digits.iter().all(u8::is_ascii_digit)
        {
            return Some(digits == b"0");
        }
        let [b':' | b'=', rest @ ..] = self.after else { return None };
        let rest = rest.trim_ascii_start();
        let digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_zero = &rest[..digit_count] == b"0";
        let is_whole =
            matches!(&rest[digit_count..], [] | [b',' | b';' | b')' | b'.'] | [b',' | b';' | b'.', b' ', ..])
                || rest[digit_count..].starts_with(b"  ")
                || rest[digit_count..].starts_with(b" ") && (is_zero || self.after[0] == b'=');
        (digit_count > 0 && is_whole && (is_plural_or_participle || is_zero)).then_some(is_zero)
    }

    /// Matches the number in `main.c:12`, `Main.java:[12,3]` and `app.ts(12,3)`.
    fn is_line_number(self) -> bool {
        let ([path @ .., b':', b'['] | [path @ .., b':' | b'(']) = self.before else { return false };
        let extension_length = path.iter().rev().take_while(|byte| byte.is_ascii_alphabetic()).count();
        (1..=7).contains(&extension_length)
            && path[..path.len() - extension_length].ends_with(b".")
            && !self.after.starts_with(b"/")
            && !self.after.starts_with(b".")
    }
}
