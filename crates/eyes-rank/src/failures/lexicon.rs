//! The classes of the words that are evidence, and their lookup.

use std::sync::LazyLock;

use foldhash::HashMap;

/// The part that a word can play in a report of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A noun that is a severity label in capitals, in brackets or before a colon.
    Error,
    /// A verb that is a test status in capitals.
    Failed,
    /// A word for a crash, which needs no label.
    Crash,
    /// A word that describes a problem.
    Problem,
    /// A word of an assertion's message.
    Assertion,
    /// A warning label.
    Warning,
    /// The status of a test that did not fail.
    Passed,
    /// A verb with which progress output starts.
    Progress,
    /// A log level below warning.
    Info,
    /// A noun that summaries count.
    Counted,
    /// A word that negates the next.
    Negation,
    /// A problem after a negation: "not found".
    Negatable,
    /// A word before a line number.
    Line,
    /// A word before a number that is a code and not a quantity.
    Code,
    /// A word of one of the phrases with which tools give advice.
    Advice,
    /// Any other word.
    Other,
}

const WORDS: [(Class, &str); 15] = [
    (Class::Error, "error errors err fatal severe critical panic exception fehler erreur errore erro"),
    (Class::Failed, "fail failed failure failures failing fails errored"),
    (Class::Crash, "panicked segfault segmentation sigsegv sigabrt sigkill uncaught unhandled oomkilled dumped"),
    (
        Class::Problem,
        "cannot unable couldn denied refused undefined unresolved missing invalid illegal unexpected unexpectedly \
         unknown unrecognized timed timeout aborted aborting abort killed crashed crash mismatch mismatched \
         incompatible conflict forbidden unauthorized unavailable exceeded broken wrong incorrect unsupported \
         undeclared unreachable violation corrupt rejected malformed halted terminated must unmet enoent eacces \
         econnrefused econnreset etimedout duplicate differ differs disconnected unsatisfied deadlock overflow",
    ),
    (Class::Assertion, "expected expect expecting actual received got assert assertion asserting want wanted"),
    (Class::Warning, "warning warnings warn deprecated deprecation"),
    (
        Class::Passed,
        "ok pass passed passing success successful successfully succeeded skip skipped xfail xpass ignored \
         pending",
    ),
    (
        Class::Progress,
        "downloading downloaded download compiling installing installed fetching building unpacking collecting \
         resolving checking copying extracting preparing selecting setting using updating creating generating \
         linking cloning receiving entering leaving processing running starting finished loading pulling \
         uploading removing adding built writing reading compiled",
    ),
    (Class::Info, "info debug trace notice"),
    (Class::Counted, "test tests examples example specs assertions suites checks problem problems offenses scenarios"),
    (Class::Negation, "not no without t never could"),
    (
        Class::Negatable,
        "found such find exist defined allowed permitted available match matching supported be open resolve load \
         connect equal valid assignable module space rule read declared recognized locate used have satisfy",
    ),
    (Class::Line, "line lines"),
    (Class::Code, "code status errno signal http"),
    (Class::Advice, "information documentation stack maven resume mvn rust_backtrace run help verbose full refer"),
];

/// The listed words by their [`fingerprint_word`], in lower case.
pub struct Lexicon(HashMap<u64, Class>);

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let entries = WORDS.iter().flat_map(|(class, words)| words.split(' ').map(|word| (word.as_bytes(), *class)));
    Lexicon(entries.map(|(word, class)| (fingerprint_word(word), class)).collect())
});

impl Lexicon {
    /// Returns the shared lexicon.
    pub fn get() -> &'static Self {
        &LEXICON
    }

    /// Returns the class of the word with `fingerprint`, or `Class::Other` if it is not listed.
    pub fn classify_fingerprint(&self, fingerprint: u64) -> Class {
        self.0.get(&fingerprint).copied().unwrap_or(Class::Other)
    }
}

/// Hashes the non-empty `word` eight bytes at a time, ignoring the case of ASCII letters.
#[inline]
pub fn fingerprint_word(word: &[u8]) -> u64 {
    const LOWER_CASE_BITS: u64 = 0x2020_2020_2020_2020;
    let length = word.len() as u64;
    if let Some(last) = word.last_chunk() {
        let chunks = word.as_chunks().0.iter().chain([last]);
        return chunks.fold(length, |hash, chunk| mix_hash(hash, u64::from_le_bytes(*chunk) | LOWER_CASE_BITS));
    }
    // The two ends of a short word overlap, and together hold all of it.
    let packed = match (word.first_chunk(), word.last_chunk()) {
        (Some(first), Some(last)) => u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)),
        _ => u64::from_le_bytes([word[0], word[word.len() / 2], word[word.len() - 1], 0, 0, 0, 0, 0]),
    };
    mix_hash(mix_hash(0, length), packed | LOWER_CASE_BITS)
}

/// Returns a hash of `hash` and `value`.
#[inline]
pub fn mix_hash(hash: u64, value: u64) -> u64 {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    (hash ^ value).wrapping_mul(MULTIPLIER).rotate_left(29)
}
