//! Matching of a query's terms in text and in names.

use std::sync::PoisonError;

use foldhash::HashMap;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::{Query, QueryWord, TermCounts, TermId, TermKey, hash_first_bytes};
use crate::language::{extract_prefix, normalize_word};
use crate::tokenizer::{Token, tokenize_text};

const MAX_CACHED_WORDS: usize = 50_000;
/// A longer token is encoded data and never matches.
const MAX_WORD_BYTES: usize = 128;
/// The largest distance in words between the stems of a pair, as in `size of the cache`.
const MAX_PAIR_DISTANCE: usize = 3;
const MIN_ABBREVIATION_BYTES: usize = 3;
const MIN_EMBEDDED_STEM_BYTES: usize = 4;
/// The frequency that an approximate match in a name counts as.
const APPROXIMATE_MATCH_WEIGHT: f32 = 0.6;

/// The stem term and the prefix term of a word, where the query has them.
type WordTerms = [Option<TermId>; 2];

/// The terms of recently seen words. Stemming is slow, and most words repeat.
pub type TermCache = HashMap<Box<str>, WordTerms>;

/// Finds the terms of a query in text. Each thread needs its own.
pub struct Matcher<'a> {
    query: &'a Query,
    cache: TermCache,
}

/// The result of matching an identifier or a file name against a query.
#[derive(Debug, Clone, Default)]
pub struct NameMatch {
    /// The matched terms. Each frequency is at most 1.
    pub counts: TermCounts,
    /// The fraction of the name's words that the query accounts for, from 0 to 1.
    pub coverage: f32,
}

impl Query {
    /// Creates a matcher, reusing the cache of a dropped one if there is any.
    pub fn create_matcher(&self) -> Matcher<'_> {
        let cache = self.term_caches.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        Matcher { query: self, cache }
    }
}

impl Drop for Matcher<'_> {
    fn drop(&mut self) {
        self.query.term_caches.lock().unwrap_or_else(PoisonError::into_inner).push(std::mem::take(&mut self.cache));
    }
}

impl Matcher<'_> {
    /// Returns the frequency of each query term in `text`.
    pub fn count_terms(&mut self, text: &str) -> TermCounts {
        let mut counts = TermCounts::default();
        self.find_terms(text, |_, term| counts.add(term, 1.0));
        counts
    }

    /// Calls `visit` with the approximate byte offset and the id of each term occurrence in `text`, in order.
    pub fn find_terms(&mut self, text: &str, mut visit: impl FnMut(usize, TermId)) {
        let mut word_index = 0;
        let mut previous_stem: Option<(usize, TermId)> = None;
        tokenize_text(text, |offset, token| match token {
            Token::Unspaced(run) if is_nfkc_quick(run.chars()) == IsNormalized::Yes => {
                self.find_unspaced_terms(run, |run_offset, term| visit(offset + run_offset, term));
            }
            Token::Unspaced(run) => {
                self.find_unspaced_terms(&run.nfkc().collect::<String>(), |_, term| visit(offset, term));
            }
            Token::Compound(word) => self.get_word_terms(word)[0].into_iter().for_each(|term| visit(offset, term)),
            Token::Word(word) => {
                word_index += 1;
                let [stem, prefix] = self.get_word_terms(word);
                if let Some(term) = prefix {
                    visit(offset, term);
                }
                let Some(term) = stem else { return };
                visit(offset, term);
                if let Some((previous_index, previous_term)) = previous_stem.replace((word_index, term))
                    && word_index - previous_index <= MAX_PAIR_DISTANCE
                    && let Some(pair) = self.get_pair_term(previous_term, term)
                {
                    visit(offset, pair);
                }
            }
        });
    }

    /// Matches an identifier or a file name. In addition to exact terms, a word of `name` matches approximately if it
    /// abbreviates a query word (`auth`) or embeds its stem (`urldispatcher`).
    pub fn match_name(&mut self, name: &str) -> NameMatch {
        let mut counts: TermCounts = self.count_terms(name).iter().map(|(term, _)| (term, 1.0)).collect();
        let mut word_count = 0;
        let mut matched_words = 0.0;
        let mut compound_end = 0;
        tokenize_text(name, |offset, token| match token {
            Token::Compound(word) if self.get_word_terms(word)[0].is_some() => compound_end = offset + word.len(),
            Token::Word(word) => {
                word_count += 1;
                if offset < compound_end || self.get_word_terms(word)[0].is_some() {
                    matched_words += 1.0;
                } else if self.add_approximate_matches(word, &mut counts) {
                    matched_words += APPROXIMATE_MATCH_WEIGHT;
                }
            }
            Token::Compound(_) | Token::Unspaced(_) => {}
        });
        NameMatch { counts, coverage: matched_words / word_count.max(1) as f32 }
    }

    /// Adds the query words that `word` matches approximately to `counts`. Returns whether there are any.
    fn add_approximate_matches(&self, word: &str, counts: &mut TermCounts) -> bool {
        let word = word.to_lowercase();
        let mut has_match = false;
        for query_word in self.query.words.iter().filter(|query_word| is_approximate_match(&word, query_word)) {
            has_match = true;
            if counts.get(query_word.term) == 0.0 {
                counts.add(query_word.term, APPROXIMATE_MATCH_WEIGHT);
            }
        }
        has_match
    }

    fn get_pair_term(&self, first: TermId, second: TermId) -> Option<TermId> {
        let keys = [TermKey::Pair(first, second), TermKey::Pair(second, first)];
        keys.iter().find_map(|key| self.query.terms.get(key).copied())
    }

    fn find_unspaced_terms(&self, run: &str, mut visit: impl FnMut(usize, TermId)) {
        let mut previous = None;
        for (offset, c) in run.char_indices() {
            let keys = [Some(TermKey::Character(c)), previous.replace(c).map(|previous| TermKey::Bigram(previous, c))];
            keys.iter().flatten().filter_map(|key| self.query.terms.get(key)).for_each(|term| visit(offset, *term));
        }
    }

    #[inline(always)]
    fn get_word_terms(&mut self, word: &str) -> WordTerms {
        let bytes = word.as_bytes();
        let has_ascii_start = bytes[0] | bytes.get(1).unwrap_or(&0) < 0x80;
        if has_ascii_start && !self.query.first_bytes_filter[hash_first_bytes(bytes)] || word.len() > MAX_WORD_BYTES {
            return [None; 2];
        }
        self.get_cached_terms(word)
    }

    fn get_cached_terms(&mut self, word: &str) -> WordTerms {
        self.cache.get(word).copied().unwrap_or_else(|| self.compute_terms(word))
    }

    #[cold]
    fn compute_terms(&mut self, original: &str) -> WordTerms {
        let word = normalize_word(original);
        let stem = TermKey::Stem(self.query.language.stem_word(&word));
        let keys = [Some(stem), extract_prefix(&word).map(TermKey::Prefix)];
        let terms = keys.map(|key| self.query.terms.get(&key?).copied());
        if self.cache.len() == MAX_CACHED_WORDS {
            self.cache.clear();
        }
        self.cache.insert(original.into(), terms);
        terms
    }
}

fn is_approximate_match(word: &str, query_word: &QueryWord) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    let is_abbreviation = singular.len() >= MIN_ABBREVIATION_BYTES && query_word.normalized.starts_with(singular);
    is_abbreviation || query_word.stem.len() >= MIN_EMBEDDED_STEM_BYTES && word.contains(&query_word.stem)
}
