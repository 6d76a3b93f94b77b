//! Conversion of a task and its keywords into weighted terms, and matching of those terms in text.

mod counts;
mod matcher;

use std::sync::Mutex;

pub use counts::{TermCounts, TermId};
use foldhash::HashMap;
use matcher::TermCache;
pub use matcher::{Matcher, NameMatch};
use unicode_normalization::UnicodeNormalization;

use crate::category::Category;
use crate::language::{Language, extract_prefix, normalize_word};
use crate::tokenizer::{Token, is_hiragana, is_ideograph, tokenize_text};

const PREFIX_WEIGHT: f32 = 0.4;
const PAIR_WEIGHT: f32 = 0.3;
const CHARACTER_WEIGHT: f32 = 0.35;
/// The weight of a bigram that includes hiragana, which mostly spells inflections and particles.
const HIRAGANA_WEIGHT: f32 = 0.3;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum TermKey {
    Stem(String),
    Prefix(String),
    /// Two adjacent stems, as in a phrase, an identifier or an IP address.
    Pair(TermId, TermId),
    Character(char),
    Bigram(char, char),
}

/// A word of the query, kept for approximate matching against names.
#[derive(Debug)]
struct QueryWord {
    normalized: String,
    stem: String,
    term: TermId,
}

/// The weighted terms of a task and its keywords.
#[derive(Debug)]
pub struct Query {
    language: Language,
    terms: HashMap<TermKey, TermId>,
    words: Vec<QueryWord>,
    pub(crate) weights: Vec<f32>,
    /// For each term, whether it is a whole word of the query, as opposed to one character of a word.
    pub(crate) is_word: Vec<bool>,
    /// Indexed by [`hash_first_bytes`]: whether an ASCII word can match. It saves most words a hash map lookup.
    first_bytes_filter: Box<[bool; 1024]>,
    requested_categories: Vec<Category>,
    /// A pool of caches, each used by one [`Matcher`] at a time.
    term_caches: Mutex<Vec<TermCache>>,
}

impl Query {
    /// Builds the query. Terms after the first 256 are ignored; those of `keywords` come first.
    pub fn new(task: &str, keywords: &[impl AsRef<str>]) -> Self {
        let mut words = Vec::new();
        tokenize_text(task, |_, token| {
            if let Token::Word(word) = token {
                words.push(normalize_word(word));
            }
        });
        let mut query = Self {
            language: Language::from_words(&words),
            terms: HashMap::default(),
            words: Vec::new(),
            weights: Vec::new(),
            is_word: Vec::new(),
            first_bytes_filter: Box::new([false; 1024]),
            requested_categories: words.iter().flat_map(|word| Category::from_query_word(word)).copied().collect(),
            term_caches: Mutex::default(),
        };
        for keyword in keywords {
            query.add_text(keyword.as_ref(), true);
            query.requested_categories.extend(Category::from_query_word(&normalize_word(keyword.as_ref())));
        }
        query.add_text(task, false);
        if query.weights.is_empty() {
            query.add_text(task, true);
        }
        query
    }

    /// Returns the number of terms. Every [`TermId`] of this query is less than it.
    pub fn get_term_count(&self) -> usize {
        self.weights.len()
    }

    /// Returns whether text of `category` ranks lower, which it does unless the task requests that category.
    pub fn is_demoted(&self, category: Option<Category>) -> bool {
        category.is_some_and(|category| !self.requested_categories.contains(&category))
    }

    /// Multiplies by `factor` the weight of each term that derives from one of the lowercase `words`.
    pub fn scale_word_weights<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, factor: f32) {
        let mut is_scaled = vec![false; self.get_term_count()];
        for word in words {
            let Some(&stem) = self.terms.get(&TermKey::Stem(self.language.stem_word(word))) else { continue };
            let prefix = extract_prefix(word).and_then(|prefix| self.terms.get(&TermKey::Prefix(prefix)).copied());
            [Some(stem), prefix].into_iter().flatten().for_each(|term| is_scaled[usize::from(term)] = true);
        }
        for (key, &term) in &self.terms {
            let sources = if let TermKey::Pair(first, second) = *key { [first, second] } else { [term; 2] };
            if sources.iter().any(|source| is_scaled[usize::from(*source)]) {
                self.weights[usize::from(term)] *= factor;
            }
        }
    }

    fn add_text(&mut self, text: &str, keep_stop_words: bool) {
        let has_lowercase = text.contains(char::is_lowercase);
        let mut previous_term = None;
        tokenize_text(text, |_, token| match token {
            Token::Unspaced(run) => self.add_unspaced_run(run),
            Token::Compound(word) => drop(self.add_stem(&normalize_word(word))),
            Token::Word(original) => {
                let word = normalize_word(original);
                // Acronyms such as `WHO` and `US` are not stop words.
                let is_acronym = has_lowercase && original.len() > 1 && !original.contains(char::is_lowercase);
                if !keep_stop_words && !is_acronym && self.language.is_stop_word(&word) {
                    return;
                }
                let term = self.add_stem(&word);
                if let Some(prefix) = extract_prefix(&word) {
                    self.add_term(TermKey::Prefix(prefix), PREFIX_WEIGHT, true);
                }
                if let Some((first, second)) = std::mem::replace(&mut previous_term, term).zip(term) {
                    self.add_term(TermKey::Pair(first, second), PAIR_WEIGHT, true);
                }
            }
        });
    }

    fn add_stem(&mut self, word: &str) -> Option<TermId> {
        let stem = self.language.stem_word(word);
        self.first_bytes_filter[hash_first_bytes(stem.as_bytes())] = true;
        self.first_bytes_filter[hash_first_bytes(word.as_bytes())] = true;
        let term = self.add_term(TermKey::Stem(stem.clone()), 1.0, true)?;
        self.words.push(QueryWord { normalized: word.into(), stem, term });
        Some(term)
    }

    fn add_unspaced_run(&mut self, run: &str) {
        let characters: Vec<char> = run.nfkc().collect();
        for (index, &c) in characters.iter().enumerate() {
            let neighbors = [index.wrapping_sub(1), index + 1].map(|index| characters.get(index).copied());
            if characters.len() == 1 && !is_hiragana(c) {
                self.add_term(TermKey::Character(c), 1.0, true);
            } else if is_ideograph(c) {
                let is_word = neighbors.into_iter().flatten().all(is_hiragana);
                self.add_term(TermKey::Character(c), CHARACTER_WEIGHT, is_word);
            }
            if let Some(next) = neighbors[1] {
                let weight = if is_hiragana(c) || is_hiragana(next) { HIRAGANA_WEIGHT } else { 1.0 };
                self.add_term(TermKey::Bigram(c, next), weight, true);
            }
        }
    }

    /// Adds a term, or raises the weight of an existing one. Returns `None` if every [`TermId`] is in use.
    fn add_term(&mut self, key: TermKey, weight: f32, is_word: bool) -> Option<TermId> {
        if let Some(&term) = self.terms.get(&key) {
            self.weights[usize::from(term)] = weight.max(self.weights[usize::from(term)]);
            self.is_word[usize::from(term)] |= is_word;
            return Some(term);
        }
        let term = TermId::try_from(self.weights.len()).ok()?;
        self.terms.insert(key, term);
        self.weights.push(weight);
        self.is_word.push(is_word);
        Some(term)
    }
}

/// Returns a case-insensitive 10-bit hash of the first two bytes of `word`.
#[inline]
fn hash_first_bytes(word: &[u8]) -> usize {
    let [first, second] = [0, 1].map(|index| word.get(index).map_or(0, |byte| usize::from(byte & 31)));
    first << 5 | second
}
