//! An exact search for a task's terms, since a compact view hides the addresses, ids and names in slots.
//!
//! The search records line numbers and maps them to groups afterwards, so it can share the pass that builds the index.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::HashSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use aho_corasick::{AhoCorasick, Input, MatchKind};
use eyes_text::{Block, LineId, Ref, Scan, Selection};

use super::View;
use super::compound_values::{count_matching_stems, find_keyed_name, is_compound, strip_suffix};
use crate::index::folding::Folding;
use crate::template::id::GroupId;

const MAX_TERMS: usize = 48;
const MIN_TERM_BYTES: usize = 3;
/// A plain word that is hidden in more groups than this is part of a common path, and is not reported.
const MAX_GROUPS_PER_WORD: usize = 5;
const MAX_DISPLAYED_GROUPS: usize = 16;
const MAX_TRACKED_COMPOUNDS: usize = 64;
const MAX_REPORTED_COMPOUNDS: usize = 3;

/// The groups that contain a term which their compact text does not show.
///
/// It is displayed as `has "root": G5 x368 G7 x2`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ValueMatch {
    /// The term as the log first spells it.
    pub term: String,
    /// Each group with the number of its records that contain the term, in descending order of that number.
    pub groups: Vec<(GroupId, u64)>,
}

impl ValueMatch {
    /// Whether the term is an address, an id, a path or a name such as `DeleteBucket`, and not a plain word.
    pub fn is_name(&self) -> bool {
        self.term.contains(|c: char| !c.is_alphabetic()) || is_compound(&self.term)
    }

    /// Returns the part that concerns the sorted `groups`, if there is one.
    pub fn restrict_to_groups(&self, groups: &[GroupId]) -> Option<Self> {
        let groups: Vec<_> =
            self.groups.iter().copied().filter(|(group, _)| groups.binary_search(group).is_ok()).collect();
        (!groups.is_empty()).then(|| Self { term: self.term.clone(), groups })
    }

    fn get_record_count(&self) -> u64 {
        self.groups.iter().map(|(_, count)| count).sum()
    }
}

impl fmt::Display for ValueMatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "has {:?}:", self.term)?;
        for (group, count) in self.groups.iter().take(MAX_DISPLAYED_GROUPS) {
            write!(formatter, " {group} x{count}")?;
        }
        match self.groups.len().saturating_sub(MAX_DISPLAYED_GROUPS) {
            0 => Ok(()),
            omitted => write!(formatter, " and {omitted} more groups"),
        }
    }
}

/// The lines of one block that contain a term, as a bit set.
struct BlockMatches {
    first: LineId,
    /// The first spelling in the block.
    spelling: String,
    line_bits: Vec<u64>,
}

impl BlockMatches {
    fn new(block: Block<'_>, spelling: &str) -> Self {
        let first = LineId { file: block.file, line: block.first_line };
        Self { first, spelling: spelling.to_owned(), line_bits: Vec::new() }
    }

    fn insert(&mut self, line_index: usize) {
        if self.line_bits.len() <= line_index / 64 {
            self.line_bits.resize(line_index / 64 + 1, 0);
        }
        self.line_bits[line_index / 64] |= 1 << (line_index % 64);
    }

    fn lines(&self) -> impl Iterator<Item = LineId> {
        (0..).step_by(64).zip(&self.line_bits).flat_map(move |(base, &word)| {
            let remainders = std::iter::successors(Some(word), |bits| Some(bits & bits.wrapping_sub(1)));
            let offsets = remainders.take_while(|bits| *bits != 0).map(|bits| u64::from(bits.trailing_zeros()));
            offsets.map(move |offset| LineId { line: self.first.line + base + offset, ..self.first })
        })
    }
}

/// A compound value after the number of stems that it contains, so that the best sort first.
type CompoundKey = (Reverse<usize>, String);

#[derive(Default)]
struct SearchResults {
    searched: Vec<Ref>,
    by_term: BTreeMap<usize, Vec<BlockMatches>>,
    by_compound: BTreeMap<CompoundKey, Vec<BlockMatches>>,
}

/// A search for terms and for compound values that are made of them.
pub struct ValueSearch {
    /// Each spelling to search for, in ASCII lower case, with the index of its term.
    spellings: Vec<(usize, String)>,
    stems: Vec<String>,
    /// Finds the offsets at which a spelling or a stem starts. `None` if there are no terms.
    prefilter: Option<AhoCorasick>,
    results: Mutex<SearchResults>,
}

/// An input that also passes each scanned block to a search.
struct ObservedInput<'a, S> {
    input: &'a S,
    search: &'a ValueSearch,
}

impl<S: Scan> Scan for ObservedInput<'_, S> {
    type Error = S::Error;

    fn scan<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        take: impl FnMut(T) + Send,
    ) -> Result<(), S::Error> {
        self.input.scan(
            lines,
            |block| {
                self.search.search_block(block);
                map(block)
            },
            take,
        )
    }
}

impl ValueSearch {
    /// Prepares a case-insensitive search for `terms`.
    pub fn new(terms: &[impl AsRef<str>]) -> Self {
        let mut terms: Vec<String> = terms.iter().map(|term| term.as_ref().to_lowercase()).collect();
        terms.retain(|term| term.len() >= MIN_TERM_BYTES && !term.contains('\n'));
        terms.sort();
        terms.dedup();
        // If there are too many, the longest are the most likely to be names.
        terms.sort_by_key(|term| Reverse(term.len()));
        terms.truncate(MAX_TERMS);
        let words = terms.iter().filter(|term| term.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let mut stems: Vec<String> = words.map(|word| strip_suffix(word).to_owned()).collect();
        stems.sort_unstable();
        stems.dedup();
        let mut spellings = Vec::new();
        for (index, term) in terms.iter().enumerate() {
            spellings.extend(list_case_variants(term).map(|spelling| (index, spelling)));
        }
        // A spelling that starts with a stem is found by that stem, and fewer patterns are searched faster.
        let unstemmed = spellings.iter().map(|(_, spelling)| spelling);
        let unstemmed = unstemmed.filter(|spelling| !stems.iter().any(|stem| spelling.starts_with(stem)));
        let prefilter = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(unstemmed.chain(&stems));
        Self { prefilter: prefilter.ok().filter(|_| !terms.is_empty()), spellings, stems, results: Mutex::default() }
    }

    /// Returns `input` wrapped so that each block that is scanned through it is also searched.
    pub fn observe_input<'a, S: Scan>(&'a self, input: &'a S) -> impl Scan<Error = S::Error> + 'a {
        ObservedInput { input, search: self }
    }

    /// Searches the folded lines that were not observed, and returns the terms that some group of `view` contains
    /// without showing them.
    pub fn finish<S: Scan>(mut self, view: &View<'_>, input: &S) -> Result<Vec<ValueMatch>, S::Error> {
        let searched = std::mem::take(&mut self.results.get_mut().unwrap_or_else(PoisonError::into_inner).searched);
        let remaining = view.folding.lines().difference(&searched.into_iter().collect());
        if self.prefilter.is_some() && !remaining.is_empty() {
            input.scan(&remaining, |block| self.search_block(block), |()| ())?;
        }
        let results = self.results.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut matches = view.select_term_matches(results.by_term);
        let mut compounds = view.select_compound_matches(results.by_compound);
        compounds.retain(|compound| !matches.iter().any(|known| known.term.eq_ignore_ascii_case(&compound.term)));
        matches.append(&mut compounds);
        Ok(matches)
    }

    fn search_block(&self, block: Block<'_>) {
        let Some(prefilter) = &self.prefilter else { return };
        // A case-sensitive search of lowered text can use SIMD, which a case-insensitive search cannot.
        let lowered = block.text.as_bytes().to_ascii_lowercase();
        let mut by_term = BTreeMap::<usize, BlockMatches>::new();
        let mut by_compound = BTreeMap::<&str, BlockMatches>::new();
        let mut line_index = 0;
        let mut counted_end = 0;
        let mut search_start = 0;
        while let Some(found) = prefilter.find(Input::new(&lowered).range(search_start..)) {
            let offset = found.start();
            search_start = offset + 1;
            line_index += memchr::memchr_iter(b'\n', &lowered[counted_end..offset]).count();
            counted_end = offset;
            for (term, spelling) in &self.spellings {
                let text = starts_with(&lowered[offset..], spelling).then(|| &block.text[offset..][..spelling.len()]);
                if let Some(text) = text.filter(|text| is_whole_term(block.text, offset, text)) {
                    by_term.entry(*term).or_insert_with(|| BlockMatches::new(block, text)).insert(line_index);
                }
            }
            if self.stems.iter().any(|stem| starts_with(&lowered[offset..], stem))
                && let Some(value) = find_keyed_name(block.text, offset).map(|range| &block.text[range])
            {
                by_compound.entry(value).or_insert_with(|| BlockMatches::new(block, value)).insert(line_index);
            }
        }
        let line_count = (line_index + memchr::memchr_iter(b'\n', &lowered[counted_end..]).count()) as u64;
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        let last = block.first_line + line_count - 1;
        results.searched.push(Ref { file: block.file, first: block.first_line, last });
        for (term, matches) in by_term {
            results.by_term.entry(term).or_default().push(matches);
        }
        for (value, matches) in by_compound {
            if let stem_count @ 1.. = count_matching_stems(value, &self.stems) {
                results.by_compound.entry((Reverse(stem_count), value.to_owned())).or_default().push(matches);
            }
        }
        while results.by_compound.len() > MAX_TRACKED_COMPOUNDS {
            results.by_compound.pop_last();
        }
    }
}

#[inline]
fn starts_with(text: &[u8], prefix: &str) -> bool {
    text.first() == prefix.as_bytes().first() && text.starts_with(prefix.as_bytes())
}

/// Whether `term`, found at `offset` of `text`, is not just a part of a longer word or address.
fn is_whole_term(text: &str, offset: usize, term: &str) -> bool {
    let bytes = text.as_bytes();
    let end = offset + term.len();
    let joins_previous =
        offset > 0 && bytes[offset - 1].is_ascii_alphanumeric() && bytes[offset].is_ascii_alphanumeric();
    let joins_next = bytes.get(end).is_some_and(u8::is_ascii_alphanumeric) && bytes[end - 1].is_ascii_alphanumeric();
    !joins_previous && !joins_next
}

/// Returns the forms of the lower-case `term` that a search needs if it ignores only the case of ASCII letters.
fn list_case_variants(term: &str) -> impl Iterator<Item = String> {
    let (first, rest) = term.split_at(term.chars().next().map_or(0, char::len_utf8));
    let spellings = [term.to_owned(), first.to_uppercase() + rest, term.to_uppercase()];
    spellings.into_iter().take(if term.is_ascii() { 1 } else { 3 }).map(|spelling| spelling.to_ascii_lowercase())
}

/// Counts the records that contain the matching lines of `blocks`, by group.
fn count_matching_records(folding: &Folding, mut blocks: Vec<BlockMatches>) -> ValueMatch {
    blocks.sort_by_key(|block| block.first);
    let mut counts = vec![0; folding.groups().len()];
    let mut previous_record = None;
    let mut interrupted_records = HashSet::new();
    for line in blocks.iter().flat_map(BlockMatches::lines) {
        let record = folding.find_record_start(line);
        if previous_record.replace(record) != Some(record)
            && (!folding.is_interrupted(record) || interrupted_records.insert(record))
            && let Some(group) = folding.find_group_at(record)
        {
            counts[group.id.index()] += 1;
        }
    }
    let mut groups: Vec<(GroupId, u64)> =
        folding.iter_group_ids().zip(counts).filter(|(_, count)| *count > 0).collect();
    groups.sort_by_key(|(_, count)| Reverse(*count));
    ValueMatch { term: blocks.into_iter().next().map(|block| block.spelling).unwrap_or_default(), groups }
}

impl View<'_> {
    /// Returns the `terms` that some group contains without showing them, each with the groups that contain it.
    pub fn find_hidden_values<S: Scan>(
        &self,
        input: &S,
        terms: &[impl AsRef<str>],
    ) -> Result<Vec<ValueMatch>, S::Error> {
        ValueSearch::new(terms).finish(self, input)
    }

    fn select_term_matches(&self, by_term: BTreeMap<usize, Vec<BlockMatches>>) -> Vec<ValueMatch> {
        let matches = by_term.into_values().map(|blocks| count_matching_records(self.folding, blocks));
        let mut matches: Vec<ValueMatch> = matches.filter(|found| self.is_informative(found)).collect();
        for ValueMatch { term, groups } in matches.iter_mut().filter(|found| !found.is_name()) {
            groups.retain(|(group, _)| self.is_term_hidden(*group, term));
        }
        matches.retain(|found| found.is_name() || found.groups.len() <= MAX_GROUPS_PER_WORD);
        matches
    }

    /// Returns the informative values that contain the most stems, the rarest first.
    fn select_compound_matches(&self, by_compound: BTreeMap<CompoundKey, Vec<BlockMatches>>) -> Vec<ValueMatch> {
        let mut best_stem_count = None;
        let mut matches = Vec::new();
        for ((stem_count, _), blocks) in by_compound {
            if best_stem_count.is_some_and(|best| best != stem_count) {
                break;
            }
            let found = count_matching_records(self.folding, blocks);
            if self.is_informative(&found) {
                best_stem_count = Some(stem_count);
                matches.push(found);
            }
        }
        matches.sort_by_key(ValueMatch::get_record_count);
        matches.truncate(MAX_REPORTED_COMPOUNDS);
        matches
    }

    /// Whether some group hides the term. A term in every record is boilerplate.
    fn is_informative(&self, found: &ValueMatch) -> bool {
        found.get_record_count() < self.folding.get_record_count()
            && found.groups.iter().any(|(group, _)| self.is_term_hidden(*group, &found.term))
    }

    fn is_term_hidden(&self, group: GroupId, term: &str) -> bool {
        !self.get_compact_text(group).to_lowercase().contains(&term.to_lowercase())
    }
}
