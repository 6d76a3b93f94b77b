//! BM25 scoring.

use crate::query::{Query, TermCounts, TermId};

/// The term frequency saturation parameter.
const K1: f32 = 1.2;
/// The length normalisation parameter.
const B: f32 = 0.6;

/// The number of documents seen, and the number that contain each term. A document is any unit of text.
#[derive(Debug, Clone)]
pub struct DocumentFrequencies {
    document_count: u64,
    by_term: Vec<u64>,
}

impl DocumentFrequencies {
    /// Creates empty statistics for the terms of `query`.
    pub fn new(query: &Query) -> Self {
        Self { document_count: 0, by_term: vec![0; query.get_term_count()] }
    }

    /// Returns the number of documents added.
    pub fn document_count(&self) -> u64 {
        self.document_count
    }

    /// Adds one document with the term occurrences `counts`.
    pub fn add_document(&mut self, counts: &TermCounts) {
        self.document_count += 1;
        for (term, _) in counts.iter() {
            self.by_term[usize::from(term)] += 1;
        }
    }

    /// Adds the documents of `other`, which must have been created for the same query.
    pub fn merge(&mut self, other: &Self) {
        self.document_count += other.document_count;
        self.by_term.iter_mut().zip(&other.by_term).for_each(|(frequency, added)| *frequency += added);
    }

    /// Returns the fraction of documents that contain `term`.
    pub fn get_document_ratio(&self, term: TermId) -> f32 {
        self.by_term[usize::from(term)] as f32 / self.document_count.max(1) as f32
    }

    /// Returns whether any document contains a whole word of `query`, as opposed to one character of a word.
    pub fn contains_query_word(&self, query: &Query) -> bool {
        self.by_term.iter().zip(&query.is_word).any(|(frequency, is_word)| *frequency > 0 && *is_word)
    }

    /// Builds a scorer that weights each term by its query weight and its inverse document frequency.
    pub fn build_scorer(&self, query: &Query) -> Scorer {
        let weighted = self.by_term.iter().zip(&query.weights);
        Scorer { term_weights: weighted.map(|(frequency, weight)| weight * self.compute_idf(*frequency)).collect() }
    }

    fn compute_idf(&self, frequency: u64) -> f32 {
        (((self.document_count - frequency) as f32 + 0.5) / (frequency as f32 + 0.5)).ln_1p()
    }
}

/// Computes BM25 scores from term frequencies.
#[derive(Debug, Clone)]
pub struct Scorer {
    term_weights: Vec<f32>,
}

impl Scorer {
    /// Returns the weight of each term, indexed by [`TermId`].
    pub fn term_weights(&self) -> &[f32] {
        &self.term_weights
    }

    /// Scores a text from its term `frequencies`. `relative_length` is its length divided by the mean length.
    pub fn score_frequencies(&self, frequencies: impl IntoIterator<Item = (TermId, f32)>, relative_length: f32) -> f32 {
        let damping = K1 * (1.0 - B + B * relative_length);
        frequencies.into_iter().fold(0.0, |sum, (term, count)| {
            sum + self.term_weights[usize::from(term)] * count * (K1 + 1.0) / (count + damping)
        })
    }

    /// Scores a text from its `counts`, as [`Self::score_frequencies`] does.
    pub fn score_counts(&self, counts: &TermCounts, relative_length: f32) -> f32 {
        self.score_frequencies(counts.iter(), relative_length)
    }
}

/// Returns the BM25 score of each of `texts`, in order. The score is 0 if no word of `query` matches.
pub fn rank_texts(query: &Query, texts: &[impl AsRef<str>]) -> Vec<f32> {
    let mut matcher = query.create_matcher();
    let counts: Vec<TermCounts> = texts.iter().map(|text| matcher.count_terms(text.as_ref())).collect();
    let mut frequencies = DocumentFrequencies::new(query);
    counts.iter().for_each(|counts| frequencies.add_document(counts));
    if !frequencies.contains_query_word(query) {
        return vec![0.0; texts.len()];
    }
    let scorer = frequencies.build_scorer(query);
    let lengths = texts.iter().map(|text| text.as_ref().len());
    let mean_length = lengths.clone().sum::<usize>() as f32 / texts.len() as f32;
    counts
        .iter()
        .zip(lengths)
        .map(|(counts, length)| scorer.score_counts(counts, length as f32 / mean_length))
        .collect()
}
