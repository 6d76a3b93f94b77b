//! Sparse term frequencies.

/// The index of a term within its query.
pub type TermId = u8;

/// The frequency of each query term that occurs in a text. Frequencies are fractional where matches are weighted.
#[derive(Debug, Clone, Default)]
pub struct TermCounts(Vec<(TermId, f32)>);

impl TermCounts {
    /// Adds `count` occurrences of `term`.
    pub fn add(&mut self, term: TermId, count: f32) {
        match self.0.iter_mut().find(|(existing, _)| *existing == term) {
            Some((_, sum)) => *sum += count,
            None => self.0.push((term, count)),
        }
    }

    /// Adds every frequency of `other`, multiplied by `weight`.
    pub fn add_weighted_frequencies(&mut self, other: &Self, weight: f32) {
        other.iter().for_each(|(term, count)| self.add(term, count * weight));
    }

    /// Adds every frequency of `other`.
    pub fn add_frequencies(&mut self, other: &Self) {
        self.add_weighted_frequencies(other, 1.0);
    }

    /// Returns the frequency of `term`.
    pub fn get(&self, term: TermId) -> f32 {
        self.iter().find(|(existing, _)| *existing == term).map_or(0.0, |(_, count)| count)
    }

    /// Iterates over the terms that occur, with their frequencies.
    pub fn iter(&self) -> impl Iterator<Item = (TermId, f32)> + '_ {
        self.0.iter().copied()
    }

    /// Returns whether no term occurs.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(TermId, f32)> for TermCounts {
    fn from_iter<I: IntoIterator<Item = (TermId, f32)>>(frequencies: I) -> Self {
        let mut counts = Self::default();
        frequencies.into_iter().for_each(|(term, count)| counts.add(term, count));
        counts
    }
}
