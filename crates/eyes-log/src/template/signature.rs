//! Signatures: a record's words, and the positions of its values between them.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use eyes_text::LineId;
use foldhash::fast::RandomState;

use crate::lexer::escapes::decode_unicode_escapes;
use crate::lexer::lexicon::{Roles, Severity};
use crate::lexer::outcome::compute_severity;
use crate::lexer::token::Token;
use crate::record::format::LogFormat;
use crate::rules::RulesVersion;
use crate::template::id::TemplateId;
use crate::template::stats::RecordStats;
use crate::template::values::{STRING_OVERHEAD_BYTES, SlotValues, truncate};

const MAX_EXAMPLE_BYTES: usize = 600;
/// The memory that is charged for a cell. It decides when a table overflows, so it is the same on every platform.
const CELL_BYTES: usize = 40 + STRING_OVERHEAD_BYTES;
/// Keys whose value is the record's message or event name.
const MESSAGE_KEYS: [&str; 8] = ["msg", "message", "@m", "@mt", "event", "action", "op", "operation"];

/// Returns a fast hash of the signature of `tokens`, which is valid only in this process.
///
/// The seed is random, so that a log cannot be crafted to make two signatures collide.
#[inline]
pub(crate) fn hash_signature(text: &str, tokens: &[Token]) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    let mut hasher = STATE.build_hasher();
    let layout = visit_words(text, tokens, |word| hasher.write(word));
    hasher.write_u64(layout);
    hasher.finish()
}

/// Returns the stable id of the signature of `tokens`. `salt` separates kinds of signature that have the same tokens.
pub(crate) fn compute_template_id(text: &str, tokens: &[Token], salt: u8) -> TemplateId {
    let mut key = Vec::with_capacity(256);
    let layout = visit_words(text, tokens, |word| {
        key.extend_from_slice(word);
        key.push(b'\n');
    });
    key.extend(layout.to_le_bytes());
    key.push(salt);
    let hash = blake3::hash(&key);
    TemplateId(u64::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index])))
}

/// Calls `visit` with each word, and returns a bit pattern of which tokens are words.
#[inline(always)]
fn visit_words(text: &str, tokens: &[Token], mut visit: impl FnMut(&[u8])) -> u64 {
    let mut layout = tokens.len() as u64;
    for token in tokens {
        layout = layout.rotate_left(1) ^ (u64::from(token.is_word) << 32);
        if token.is_word {
            visit(&text.as_bytes()[token.get_range()]);
        }
    }
    layout
}

/// One token of a signature.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Cell {
    pub is_word: bool,
    pub separator: Separator,
    pub role: WordRole,
    /// A word has exactly one value.
    pub values: SlotValues,
}

impl Cell {
    pub fn word(&self) -> Option<&str> {
        self.values.get_listed_values().get_first_value().filter(|_| self.is_word)
    }
}

/// The text between a token and the previous one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Separator {
    #[default]
    Space,
    /// `key=value`
    Key,
    /// `sshd[123]`
    Bracket,
    /// `'name'`
    Quote,
    Newline,
}

impl Separator {
    fn from_gap(gap: &str) -> Self {
        if gap == " " {
            return Self::Space;
        }
        // The quotes of JSON inside a JSON string are escaped.
        match gap.replace("\\\"", "\"").as_bytes() {
            _ if gap.contains('\n') => Self::Newline,
            b"=" | b"=\"" | b"='" | b"\":" | b"\": " | b"\":\"" | b"\": \"" => Self::Key,
            b"[" | b"(" | b")[" => Self::Bracket,
            [.., b' ', b'\'' | b'"' | b'`'] => Self::Quote,
            _ => Self::Space,
        }
    }
}

/// The function of a word in its record, which limits whether merging may turn it into a slot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum WordRole {
    #[default]
    Other,
    /// The program that was run, or the one that wrote a syslog record.
    Program,
    /// A word of the message that follows the record's `tag: `.
    MessageWord,
    /// The entire value of a key such as `msg` or `event`.
    MessageValue,
}

/// The records that have the same words in the same positions.
#[derive(Debug, PartialEq)]
pub(crate) struct Signature {
    pub id: TemplateId,
    pub cells: Vec<Cell>,
    /// The indexes of the cells whose value summary can still change.
    pub unsaturated_cells: Vec<u16>,
    /// The signature was created in a nearly full table, so its cells do not correspond to its records' tokens.
    pub is_mixed: bool,
    pub severity: Severity,
    pub stats: RecordStats,
    pub example: String,
}

/// The lines of a record that determine its signature, with their tokens.
#[derive(Clone, Copy)]
pub(crate) struct TokenizedRecord<'a> {
    pub first: LineId,
    pub line_count: u64,
    pub millis: Option<i64>,
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub format: &'a LogFormat,
}

impl Signature {
    /// Creates the signature of `record`, in which no record is counted yet.
    pub fn new(id: TemplateId, record: TokenizedRecord<'_>, is_mixed: bool) -> Self {
        let mut cells: Vec<Cell> = (0..record.tokens.len()).map(|index| build_cell(record, index)).collect();
        let severity = if record.format.rules() == RulesVersion::V1 {
            compute_severity(record.text, record.tokens)
        } else {
            assign_word_roles(&mut cells, record);
            record.format.compute_severity(record.text, record.tokens)
        };
        Self {
            id,
            unsaturated_cells: find_unsaturated_cells(&cells),
            cells,
            is_mixed,
            severity,
            stats: RecordStats::new(record.first),
            example: truncate(record.text.lines().next().unwrap_or(""), MAX_EXAMPLE_BYTES),
        }
    }

    /// Counts `record` and its values.
    #[inline]
    pub fn add_record(&mut self, record: TokenizedRecord<'_>, byte_budget: &mut usize) {
        self.stats.add_record(record.line_count, record.millis);
        self.unsaturated_cells.retain(|&index| {
            let values = &mut self.cells[usize::from(index)].values;
            if let Some(token) = record.tokens.get(usize::from(index)) {
                values.add(token.get_text(record.text), byte_budget);
            }
            !values.is_saturated()
        });
    }

    /// Returns the estimated memory of the signature, excluding the values of its slots.
    pub fn estimate_bytes(&self) -> usize {
        let word_bytes: usize = self.cells.iter().filter_map(Cell::word).map(str::len).sum();
        self.example.len() + word_bytes + self.cells.len() * CELL_BYTES
    }
}

pub(crate) fn find_unsaturated_cells(cells: &[Cell]) -> Vec<u16> {
    (0..).zip(cells).filter(|(_, cell)| !cell.is_word && !cell.values.is_saturated()).map(|(index, _)| index).collect()
}

/// Returns the text between the token at `index` and the previous one.
fn get_preceding_gap<'a>(record: TokenizedRecord<'a>, index: usize) -> &'a str {
    let start = record.tokens[index].get_range().start;
    let previous_end = index.checked_sub(1).map_or(0, |previous| record.tokens[previous].get_range().end);
    &record.text[previous_end.min(start)..start]
}

fn build_cell(record: TokenizedRecord<'_>, index: usize) -> Cell {
    let token = record.tokens[index];
    let word = token.is_word.then(|| SlotValues::from_word(&decode_unicode_escapes(token.get_text(record.text))));
    Cell {
        is_word: token.is_word,
        separator: Separator::from_gap(get_preceding_gap(record, index)),
        role: WordRole::Other,
        values: word.unwrap_or_default(),
    }
}

fn assign_word_roles(cells: &mut [Cell], record: TokenizedRecord<'_>) {
    let message_start = find_message_start(cells, record);
    let has_syslog_tag = !record.format.parse_header(record.text.lines().next().unwrap_or("")).host.is_empty();
    for index in 0..cells.len() {
        let Some(word) = cells[index].word() else { continue };
        let key = index.checked_sub(1).and_then(|previous| cells[previous].word()).unwrap_or("");
        let follows_command_key = Roles::from_word(key.as_bytes()).intersects(Roles::BEFORE_COMMAND)
            && get_preceding_gap(record, index) != " ";
        // The tokenizer makes a path a word only where it is a command.
        let is_command_path = word.starts_with('/') || word.starts_with("./");
        cells[index].role = if follows_command_key || is_command_path || index == 0 && has_syslog_tag {
            WordRole::Program
        } else if MESSAGE_KEYS.contains(&key) && is_entire_value(cells, record, index) {
            WordRole::MessageValue
        } else if message_start.is_some_and(|start| index >= start) {
            WordRole::MessageWord
        } else {
            WordRole::Other
        };
    }
}

/// Returns the index of the first token after the `tag: ` or `logger - ` of a timestamped record.
fn find_message_start(cells: &[Cell], record: TokenizedRecord<'_>) -> Option<usize> {
    record.millis?;
    let start = (1..cells.len()).find(|&index| {
        let gap = get_preceding_gap(record, index);
        gap.ends_with(": ") && !gap.contains('"') || record.tokens[index - 1].get_text(record.text) == "-"
    })?;
    // In `user: ann` and `Installing: zlib`, the text after the colon is a name.
    let tag = cells[start - 1].word().unwrap_or("");
    let precedes_name = Roles::from_word(tag.as_bytes()).intersects(Roles::BEFORE_NAME.union(Roles::VERB));
    (!precedes_name && !is_participle(tag)).then_some(start)
}

/// Whether the token at `index` is all of a key's value.
fn is_entire_value(cells: &[Cell], record: TokenizedRecord<'_>, index: usize) -> bool {
    let is_quoted = get_preceding_gap(record, index).ends_with('"');
    let is_closed = record.text[record.tokens[index].get_range().end..].starts_with(['"', '\\']);
    cells[index].separator == Separator::Key && (!is_quoted || is_closed)
}

pub(crate) fn is_participle(word: &str) -> bool {
    let stem = word.trim_matches(['.', '-']);
    word.len() > 5 && (stem.ends_with("ed") || stem.ends_with("ing"))
}
