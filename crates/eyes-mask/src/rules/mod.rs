//! The rules, and the pass that calls each where its trigger occurs.
//!
//! A rule looks a bounded distance before it decides, and a trigger inside a found secret is skipped, so time stays
//! linear on a line of any length.

mod ambiguous_passwords;
mod assignments;
mod audit;
mod binds;
mod blocks;
mod calls;
mod character_escapes;
mod classification;
mod commands;
mod comparisons;
mod config_values;
mod containers;
mod debug_dumps;
mod decoded;
mod delimiters;
mod directives;
mod encodings;
mod escapes;
mod expressions;
mod functions;
mod http;
mod lookahead;
mod messages;
mod names;
mod pairs;
mod private_keys;
mod prose;
mod providers;
mod references;
mod replies;
mod secret_stores;
mod sql;
mod statements;
mod tables;
mod urls;
mod validation_errors;
mod values;
mod versions;
mod weak_prefixes;

use std::ops::Range;
use std::sync::LazyLock;

pub use blocks::MaskState;
use blocks::OpenConstruct;
use decoded::DecodingSet;
pub use lookahead::find_block_end;

use crate::bytes::{find_line_range, get_byte, get_previous_byte, is_word_start};
use crate::finding::{Finding, SecretKind, match_mask};
use crate::long_runs::{Alphabet, find_long_runs};
use crate::triggers::TriggerMatcher;

/// The number of bytes that a rule may read around its trigger.
const MAX_LOOKAROUND: usize = 256;

/// A rule that needs only the range of its trigger.
type Rule = fn(&mut LineContext<'_>, Range<usize>);

#[derive(Clone, Copy)]
enum Trigger {
    Name(&'static names::Keyword),
    Provider(&'static providers::TokenFormat, &'static str),
    Program(&'static commands::Program),
    /// A word that starts an SQL statement.
    SqlVerb,
    /// The label before a rejected user name.
    InvalidUser,
    Other(Rule),
}

impl Trigger {
    /// Rejects most matches at `word` in `block` cheaply, before their line is located.
    fn is_plausible(self, block: &[u8], word: Range<usize>) -> bool {
        match self {
            Trigger::Name(keyword) => keyword.is_whole_word(block, word.clone()) && !is_failed_login(block, word.start),
            Trigger::Provider(_, prefix) => {
                block[word.clone()] == *prefix.as_bytes()
                    && (!block[word.start].is_ascii_alphanumeric() || is_word_start(block, word.start))
            }
            Trigger::Program(_) => is_word_start(block, word.start),
            Trigger::SqlVerb => get_byte(block, word.end) <= b' ' && is_word_start(block, word.start),
            Trigger::InvalidUser => assignments::match_password_as_user_name(block, word.end).is_some(),
            Trigger::Other(_) => true,
        }
    }
}

static TRIGGERS: LazyLock<TriggerMatcher<Trigger>> = LazyLock::new(|| {
    let others = [
        assignments::RULES,
        audit::RULES,
        blocks::RULES,
        calls::RULES,
        character_escapes::RULES,
        commands::RULES,
        comparisons::RULES,
        directives::RULES,
        http::RULES,
        pairs::RULES,
        private_keys::RULES,
        providers::RULES,
        secret_stores::RULES,
        sql::RULES,
        statements::RULES,
        urls::RULES,
    ];
    let others = others.into_iter().flatten();
    TriggerMatcher::new(
        (names::list_triggers().chain(providers::list_triggers()).chain(commands::list_triggers()))
            .chain(statements::VERBS.iter().map(|&verb| (verb, Trigger::SqlVerb)))
            .chain([("invalid user ", Trigger::InvalidUser)])
            .chain(others.flat_map(|&(words, rule)| words.iter().map(move |&word| (word, Trigger::Other(rule))))),
    )
});

/// The current line, and the findings so far.
struct LineContext<'a> {
    /// Without its line end. Positions given to and by rules count from its start.
    text: &'a [u8],
    block: &'a str,
    /// The range of the line in the block.
    range: Range<usize>,
    /// The last secret found on this line.
    last_found: Range<usize>,
    findings: &'a mut Vec<Finding>,
    /// The constructs that lines have opened, each with the start of the next line.
    pending_states: Vec<(usize, OpenConstruct)>,
    /// The decodings that made the block out of a line, if it is a decoded line.
    source_decodings: DecodingSet,
    progress: LineProgress,
}

/// The work that has been done on the current line, and is not repeated for its later triggers.
#[derive(Default)]
struct LineProgress {
    /// The decodings that have been applied to the whole line.
    decodings: DecodingSet,
    /// The line's decoded form has been read instead.
    is_done: bool,
    /// The delimiter with which the line has been read as the header of a table.
    table_delimiter: Option<tables::Delimiter>,
    /// The end of the part of the line that has been scanned as SQL.
    statement_end: usize,
    /// The end of the part whose character escapes have been decoded.
    escapes_end: usize,
    /// The end of the last base64 string that has been decoded.
    base64_end: usize,
    /// The number of bytes that have been scanned as the members of containers.
    container_byte_count: usize,
}

impl<'a> LineContext<'a> {
    fn new(block: &'a str, findings: &'a mut Vec<Finding>) -> Self {
        Self {
            text: &[],
            block,
            range: 0..0,
            last_found: 0..0,
            findings,
            pending_states: Vec::new(),
            source_decodings: DecodingSet::default(),
            progress: LineProgress::default(),
        }
    }

    /// Moves to the line that contains byte `at` of the block, and returns the offset of `at` in that line.
    fn seek_line(&mut self, at: usize) -> usize {
        if !self.range.contains(&at) {
            self.range = find_line_range(self.block.as_bytes(), at);
            self.text = self.block[self.range.clone()].trim_end_matches('\r').as_bytes();
            self.last_found = 0..0;
            self.progress = LineProgress::default();
        }
        at - self.range.start
    }

    /// Returns a context for the line that contains byte `at` of the block, with the same findings.
    fn create_context_at(&mut self, at: usize) -> LineContext<'_> {
        let mut other = LineContext::new(self.block, self.findings);
        other.source_decodings = self.source_decodings;
        other.seek_line(at);
        other
    }

    fn mask(&mut self, range: Range<usize>, kind: SecretKind) {
        if range.is_empty() || match_mask(&self.text[range.start..]).is_some_and(|len| len >= range.len()) {
            return;
        }
        // The inside of a mask.
        if range.start > 0 && match_mask(&self.text[range.start - 1..]).is_some_and(|len| len > range.len()) {
            return;
        }
        let start = self.block.floor_char_boundary(self.range.start + range.start);
        let end = self.block.ceil_char_boundary(self.range.start + range.end);
        self.findings.push(Finding::new(start..end, kind));
        if range.end > self.last_found.end {
            self.last_found = range;
        }
    }

    /// Records a state that applies to the following lines.
    fn push_open_construct(&mut self, open: OpenConstruct) {
        let opening = (self.range.end + 1, open);
        if self.pending_states.last() != Some(&opening) {
            self.pending_states.push(opening);
        }
    }
}

/// Returns whether `word` is in `Failed password for`, which is very frequent and never introduces a secret.
fn is_failed_login(block: &[u8], word: usize) -> bool {
    block[word..].starts_with(b"password for ") && block[..word].ends_with(b"Failed ")
}

/// Appends the findings in `block`, starting from `state` and updating it.
pub fn find_secrets(block: &str, state: &mut MaskState, findings: &mut Vec<Finding>) {
    let mut line = LineContext::new(block, findings);
    apply_line_rules(&mut line);
    blocks::apply_multiline_rules(&mut line, state);
}

/// Applies the rules that need no earlier line.
fn apply_line_rules(line: &mut LineContext<'_>) {
    let block = line.block;
    TRIGGERS.find_triggers(block.as_bytes(), |start, len, trigger| {
        if !trigger.is_plausible(block.as_bytes(), start..start + len) {
            return;
        }
        let start = line.seek_line(start);
        let word = start..start + len;
        if word.end > line.text.len() || line.last_found.contains(&start) || line.progress.is_done {
            return;
        }
        match trigger {
            Trigger::Name(keyword) => assignments::mask_after_keyword(line, keyword, word),
            Trigger::Provider(format, prefix) => format.find_token(line, prefix, start),
            Trigger::Program(program) => program.mask_password_argument(line, word),
            Trigger::SqlVerb => statements::start_statement(line, word),
            Trigger::InvalidUser => {
                let password = assignments::match_password_as_user_name(line.text, word.end);
                line.mask(password.unwrap_or_default(), SecretKind::Password);
            }
            Trigger::Other(rule) => rule(line, word),
        }
    });
    // Punctuation and long words, which the trigger table cannot index.
    let text = block.as_bytes();
    for at in memchr::memchr3_iter(b'@', b'|', 0xc2, text) {
        let rule: Rule = match text[at] {
            b'@' => urls::mask_user_info,
            0xc2 => escapes::mask_with_no_break_spaces,
            _ if get_previous_byte(text, at).is_ascii_digit() => weak_prefixes::mask_facebook_token,
            _ => continue,
        };
        let at = line.seek_line(at);
        rule(line, at..at + 1);
    }
    for word in find_long_runs(text, Alphabet::Letters, weak_prefixes::MIN_WORD_LENGTH) {
        if weak_prefixes::starts_with_hex_id(&text[word.clone()]) {
            continue;
        }
        let start = line.seek_line(word.start);
        weak_prefixes::mask_long_word(line, start..start + word.len());
        encodings::mask_base64_text(line, start..start + word.len());
    }
}
