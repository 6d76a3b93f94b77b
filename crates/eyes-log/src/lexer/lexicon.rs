//! The built-in vocabulary of log words. Everything else is inferred from the log.

use crate::lexer::level::{Level, is_level_letter};
use crate::lexer::outcome::{classify_constant, is_failed_progress};

/// The roles a word can play, as bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Roles(u16);

impl Roles {
    /// Indicates a failure.
    pub const ERROR: Self = Self(1);
    /// Indicates a possible problem.
    pub const WARNING: Self = Self(1 << 1);
    pub const LEVEL: Self = Self(1 << 2);
    /// An outcome or an action.
    pub const VERB: Self = Self(1 << 3);
    pub const METHOD: Self = Self(1 << 4);
    /// A key whose value says what happened, so that it is read as words.
    pub const MESSAGE_KEY: Self = Self(1 << 5);
    /// A small number after it is a code and not a quantity.
    pub const BEFORE_CODE: Self = Self(1 << 6);
    /// A path after it is what was run.
    pub const BEFORE_COMMAND: Self = Self(1 << 7);
    /// A word after it is likely a name.
    pub const BEFORE_NAME: Self = Self(1 << 8);
    /// A key whose value is one datum even when it holds spaces.
    pub const DATUM_KEY: Self = Self(1 << 9);
    pub const CALENDAR: Self = Self(1 << 10);
    /// Summaries give a number of these, and zero means success.
    pub const COUNTED: Self = Self(1 << 11);
    /// A key whose value is `true` on success.
    pub const FLAG: Self = Self(1 << 12);

    pub const PROBLEM: Self = Self::ERROR.union(Self::WARNING);
    /// Records that differ in such a word never share a group.
    pub const SIGNIFICANT: Self = Self::PROBLEM.union(Self::LEVEL).union(Self::VERB).union(Self::METHOD);

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Ignores case and a full stop or exclamation mark at the end.
    #[inline]
    pub fn from_word(word: &[u8]) -> Self {
        let word = if let [rest @ .., b'.' | b'!'] = word { rest } else { word };
        pack_word(word).map_or_default(|key| ROLE_TABLE[find_slot(&ROLE_TABLE, key)].1)
    }
}

/// A word's packed ends and its length, which is 0 in an empty slot.
type PackedWord = (u64, u64, u8);
type RoleTable = [(PackedWord, Roles); 1 << SLOT_BITS];

const SLOT_BITS: u32 = 11;

/// A hash table with linear probing. The tokenizer looks up each key of a record, and a lookup in a general-purpose
/// map takes twice as many instructions. It is built at compile time.
static ROLE_TABLE: RoleTable = {
    let mut table = [((0, 0, 0), Roles(0)); 1 << SLOT_BITS];
    let mut list_index = 0;
    while list_index < WORDS.len() {
        let (roles, words) = WORDS[list_index];
        let mut remaining = words.as_bytes();
        while !remaining.is_empty() {
            let mut length = 0;
            while length < remaining.len() && remaining[length] != b' ' {
                length += 1;
            }
            let (word, later) = remaining.split_at(length);
            if let Some(key) = pack_word(word) {
                let slot = find_slot(&table, key);
                table[slot] = (key, table[slot].1.union(roles));
            }
            remaining = later.trim_ascii_start();
        }
        list_index += 1;
    }
    table
};

/// Returns the index of the slot that holds `key`, or else of the empty slot at which it would be inserted.
#[inline]
const fn find_slot(table: &RoleTable, key: PackedWord) -> usize {
    const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
    let hash = (key.0 ^ key.1.rotate_left(29) ^ key.2 as u64).wrapping_mul(MULTIPLIER);
    let mut slot = (hash >> (u64::BITS - SLOT_BITS)) as usize;
    loop {
        let (start, end, length) = table[slot].0;
        if length == 0 || start == key.0 && end == key.1 && length == key.2 {
            return slot;
        }
        slot = (slot + 1) % table.len();
    }
}

/// A word of up to 16 bytes as one number, whatever its case: its two ends, which may overlap, and its length.
#[inline]
const fn pack_word(word: &[u8]) -> Option<PackedWord> {
    const LOWER: u64 = 0x2020_2020_2020_2020;
    let (start, end) = match word.len() {
        1..4 => (u64::from_le_bytes([word[0], word[word.len() / 2], word[word.len() - 1], 0, 0, 0, 0, 0]), 0),
        4..8 if let (Some(start), Some(end)) = (word.first_chunk(), word.last_chunk()) => {
            (u32::from_le_bytes(*start) as u64, u32::from_le_bytes(*end) as u64)
        }
        8..=16 if let (Some(start), Some(end)) = (word.first_chunk(), word.last_chunk()) => {
            (u64::from_le_bytes(*start), u64::from_le_bytes(*end))
        }
        _ => return None,
    };
    Some((start | LOWER, end | LOWER, word.len() as u8))
}

const WORDS: [(Roles, &str); 13] = [
    (
        Roles::ERROR,
        "error errors err ftl fatal crit critical severe emerg emergency alert panic panicked exception traceback fail \
         fails failed failure failures failing abort aborted aborting crash crashed segfault killed oom corrupt \
         corrupted undefined unresolved unhandled uncaught deadlock died servfail fehler erreur fehlgeschlagen ✕ ✖ ✗ ✘ ❌",
    ),
    (
        Roles::WARNING,
        "warn wrn warning warnings denied deny refused rejected invalid illegal unable cannot timeout timed unreachable \
         unavailable down offline lost missing bad broken unexpected unauthorized forbidden exceeded exceeds degraded \
         unhealthy overflow fault dropped blocked expired stopped terminated full can't couldn't \
         timed_out evicted bounced unsuccessful warnung",
    ),
    (
        Roles::LEVEL,
        "trace trc debug dbg verbose vrb fine info inf information notice note warn wrn warning error err fatal ftl crit \
         critical severe emerg emergency alert panic",
    ),
    (
        Roles::VERB,
        "up on off ok not no yes online normal healthy ready idle busy active inactive success successful succeeded \
         pass passed skipped ignored done complete completed start started starting stop stopping restart reload \
         open opened close closed connect connected disconnect disconnected enable enabled disable disabled accept \
         accepted allow allowed drop reject add added remove removed create created update updated deleted destroy \
         insert select read write send sent receive received install installed upgrade purge login logout lock \
         unlock mount unmount sleep wake suspend resume running pending shutdown reboot unknown",
    ),
    (Roles::METHOD, "get head post put patch delete options connect propfind"),
    (
        Roles::MESSAGE_KEY,
        "msg message @m @mt event level lvl severity loglevel levelname log.level error err exception reason status \
         state result outcome conclusion action act op operation method verb res type",
    ),
    (
        Roles::BEFORE_CODE,
        "status status_code statuscode http_status http.status_code response_code downstreamstatus code exit \
         exit_code exitcode exitstatus rc errno signal level priority returned http completed responded",
    ),
    (Roles::BEFORE_COMMAND, "command cmd exe"),
    (Roles::BEFORE_NAME, "user username account host hostname client package for from by"),
    (
        Roles::DATUM_KEY,
        "agent ua user_agent useragent user-agent http_user_agent name full_name user username author title subject \
         city country address query sql statement body stack stacktrace stack_trace time date",
    ),
    (Roles::COUNTED, "errors failures warnings failed failing unreachable dropped rejected lost"),
    (Roles::FLAG, "success successful succeeded ok passed ready healthy"),
    (Roles::CALENDAR, "jan feb mar apr may jun jul aug sep oct nov dec mon tue wed thu fri sat sun"),
];

/// The severity that the words of a record express.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    #[default]
    Normal,
    Warning,
    Error,
}

impl Severity {
    pub(crate) fn from_word(word: &str) -> Self {
        if let Some((level, _)) = Level::from_channel_suffix(word) {
            return level.severity();
        }
        let roles = Roles::from_word(word.as_bytes());
        let status = |first| is_http_status(word.as_bytes()) && word.starts_with(first);
        // glog and logcat give the level as one letter.
        if roles.intersects(Roles::ERROR)
            || word == "E"
            || word == "F"
            || is_exception_name(word)
            || status('5')
            || is_non_english_failure(word)
            || is_failed_progress(word.as_bytes())
        {
            Self::Error
        } else if roles.intersects(Roles::WARNING) || word == "W" || status('4') {
            Self::Warning
        } else {
            classify_constant(word.as_bytes()).unwrap_or_default()
        }
    }
}

fn is_non_english_failure(word: &str) -> bool {
    !word.is_ascii()
        && ["错误", "失败", "异常", "エラー", "失敗", "오류", "шибк", "ОШИБК"].iter().any(|part| word.contains(part))
}

pub(crate) fn is_exception_name(word: &str) -> bool {
    word.ends_with("Error") || word.ends_with("Exception") || word == "KeyboardInterrupt" || word == "SystemExit"
}

pub(crate) fn is_http_status(word: &[u8]) -> bool {
    matches!(word, [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'])
}

/// Whether records that differ in this word must be in different groups.
pub(crate) fn is_significant(word: &str) -> bool {
    // In unspaced scripts one "word" is a whole message.
    let is_unspaced = word.as_bytes().first().is_some_and(|lead| *lead >= 0xE2);
    is_unspaced
        || word == "0"
        || is_level_letter(word.as_bytes())
        || Level::from_channel_suffix(word).is_some()
        || Level::from_number(word.as_bytes()).is_some()
        || is_http_status(word.as_bytes())
        || Roles::from_word(word.as_bytes()).intersects(Roles::SIGNIFICANT)
        || is_exception_name(word)
        || is_non_english_failure(word)
        || is_failed_progress(word.as_bytes())
        || classify_constant(word.as_bytes()).is_some()
}
