//! Clusters the signatures that differ only in names, such as users, hosts and packages.
//!
//! A word is classified as a name when enough signatures are equal except for it. Significant words and program names
//! are never names. The result depends only on the signatures and their order.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};

use crate::lexer::lexicon::{Roles, is_significant};
use crate::template::signature::{Cell, Separator, Signature, WordRole, is_participle};

/// The number of distinct words in one position that makes it a slot.
const MIN_VARIANTS: usize = 8;
/// The same, in a position where a name is expected.
const MIN_EXPECTED_VARIANTS: usize = 3;
/// The same, for words that may be part of the message.
const MIN_AMBIGUOUS_VARIANTS: usize = 3 * MIN_VARIANTS;
/// The same, for words that are the entire message. One source rarely has this many different messages.
const MIN_MESSAGE_VARIANTS: usize = 200;
const MAX_ROUNDS: usize = 16;
/// The most words that may become slots together, as when a line names a package twice.
const MAX_JOINT_WORDS: usize = 3;

/// Stands for one or more values in a pattern. Any other number is the index of a word.
const GAP: u32 = u32::MAX;

/// The signatures that form one group.
pub(crate) struct Cluster {
    /// In order of first appearance.
    pub members: Vec<Member>,
    pattern: Vec<u32>,
}

pub(crate) struct Member {
    pub signature: usize,
    /// For each cell, its word if that is still a fixed part of the pattern, or else `GAP`.
    words: Vec<u32>,
}

impl Member {
    pub fn is_fixed(&self, cell: usize) -> bool {
        self.words[cell] != GAP
    }
}

struct WordFeatures {
    is_significant: bool,
    precedes_name: bool,
    /// Whether it has the form of a host name or an id.
    is_identifier: bool,
    is_participle: bool,
}

impl WordFeatures {
    fn new(text: &str) -> Self {
        let is_hex = text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let case_changes =
            text.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        Self {
            is_significant: is_significant(text),
            precedes_name: Roles::from_word(text.as_bytes()).intersects(Roles::BEFORE_NAME),
            is_identifier: text.trim_matches(['.', '-']).contains('.')
                || is_hex
                || case_changes.count() * 5 > text.len(),
            is_participle: is_participle(text),
        }
    }
}

/// Returns the clusters of `signatures`, in order of first appearance.
pub(crate) fn cluster_signatures(signatures: &[Signature]) -> Vec<Cluster> {
    let mut merger = Merger { signatures, words: Vec::new(), hash_state: RandomState::default() };
    let members = merger.intern_words();
    let mut clusters = merger.cluster_by_pattern(members);
    for _ in 0..MAX_ROUNDS {
        let mut searches = (1..=MAX_JOINT_WORDS).map(|word_count| merger.find_names(&clusters, word_count));
        let Some(names) = searches.find(|names| !names.is_empty()) else { break };
        for (cluster, positions) in names {
            clusters[cluster].convert_to_slots(&positions);
        }
        clusters = merger.cluster_by_pattern(clusters.into_iter().flat_map(|cluster| cluster.members).collect());
    }
    clusters
}

impl Cluster {
    /// Turns the words at these `positions` of the pattern into values.
    fn convert_to_slots(&mut self, positions: &[usize]) {
        let ordinals: Vec<usize> = positions.iter().map(|&position| self.count_words_before(position)).collect();
        for member in &mut self.members {
            let fixed = member.words.iter_mut().filter(|word| **word != GAP).enumerate();
            fixed.filter(|(ordinal, _)| ordinals.contains(ordinal)).for_each(|(_, word)| *word = GAP);
        }
    }

    fn count_words_before(&self, position: usize) -> usize {
        self.pattern[..position].iter().filter(|word| **word != GAP).count()
    }

    fn word_count(&self) -> usize {
        self.count_words_before(self.pattern.len())
    }
}

/// A cluster with some of its words removed.
struct Candidate {
    /// The hash of the pattern without those words.
    remainder_hash: u64,
    cluster: u32,
    positions: [u16; MAX_JOINT_WORDS],
}

impl Candidate {
    /// Candidates with equal keys are variants of each other. Several words must be in identical positions.
    fn compute_variant_key(&self, word_count: usize) -> (u64, Option<[u16; MAX_JOINT_WORDS]>) {
        (self.remainder_hash, (word_count > 1).then_some(self.positions))
    }
}

/// What a set of candidates with the same remainder shows about their removed words.
struct VariantEvidence {
    /// The smallest number of distinct words in any of the removed positions.
    variant_count: usize,
    /// Whether a cluster already has slots in those positions.
    has_generalization: bool,
    /// The name slots of that cluster, each as the number of fixed words before it.
    name_slots: Vec<usize>,
}

struct Merger<'a> {
    signatures: &'a [Signature],
    words: Vec<WordFeatures>,
    hash_state: RandomState,
}

impl<'a> Merger<'a> {
    /// Fills `self.words`, and returns one member for each signature.
    fn intern_words(&mut self) -> Vec<Member> {
        let mut indexes = HashMap::<&str, u32>::default();
        let mut members = Vec::with_capacity(self.signatures.len());
        for (index, signature) in self.signatures.iter().enumerate() {
            let words = signature.cells.iter().map(|cell| {
                let Some(text) = cell.word() else { return GAP };
                *indexes.entry(text).or_insert_with(|| {
                    self.words.push(WordFeatures::new(text));
                    self.words.len() as u32 - 1
                })
            });
            members.push(Member { signature: index, words: words.collect() });
        }
        members
    }

    fn cluster_by_pattern(&self, mut members: Vec<Member>) -> Vec<Cluster> {
        members.sort_by_key(|member| member.signature);
        let mut clusters = Vec::<Cluster>::new();
        let mut by_pattern = HashMap::default();
        for member in members {
            let mixed_signature = self.signatures[member.signature].is_mixed.then_some(member.signature);
            let key = (self.hash_pattern_with_gaps(&member.words, &[]), mixed_signature);
            let index = *by_pattern.entry(key).or_insert(clusters.len());
            match clusters.get_mut(index) {
                Some(cluster) => cluster.members.push(member),
                None => {
                    let mut pattern = member.words.clone();
                    pattern.dedup_by(|a, b| *a == GAP && *b == GAP);
                    clusters.push(Cluster { members: vec![member], pattern });
                }
            }
        }
        clusters
    }

    /// Hashes `pattern` with gaps at the `removed` positions. Adjacent gaps count as one.
    fn hash_pattern_with_gaps(&self, pattern: &[u32], removed: &[u16]) -> u64 {
        let mut hasher = self.hash_state.build_hasher();
        let mut previous = 0;
        for (position, &word) in pattern.iter().enumerate() {
            let word = if removed.contains(&(position as u16)) { GAP } else { word };
            if word != GAP || previous != GAP {
                hasher.write_u32(word);
            }
            previous = word;
        }
        hasher.finish()
    }

    /// Returns each cluster in which `word_count` words are names, with the positions of those words.
    fn find_names(&self, clusters: &[Cluster], word_count: usize) -> Vec<(usize, Vec<usize>)> {
        let by_pattern: HashMap<u64, &Cluster> =
            clusters.iter().map(|cluster| (self.hash_pattern_with_gaps(&cluster.pattern, &[]), cluster)).collect();
        let mut candidates = self.list_candidates(clusters, word_count);
        candidates.sort_unstable_by_key(|item| (item.compute_variant_key(word_count), item.cluster, item.positions));
        let mut variant_sets: Vec<&[Candidate]> = candidates
            .chunk_by(|a, b| a.compute_variant_key(word_count) == b.compute_variant_key(word_count))
            .filter(|set| set.len() >= MIN_EXPECTED_VARIANTS || by_pattern.contains_key(&set[0].remainder_hash))
            .collect();
        // The largest sets have priority, and each cluster changes at most once per round.
        variant_sets.sort_by_key(|set| (Reverse(set.len()), set[0].cluster, set[0].positions));

        let mut names = Vec::new();
        let mut is_changed = vec![false; clusters.len()];
        for set in variant_sets {
            let unchanged: Vec<&Candidate> = set.iter().filter(|item| !is_changed[item.cluster as usize]).collect();
            let generalization = by_pattern.get(&set[0].remainder_hash);
            let evidence = VariantEvidence {
                variant_count: (0..word_count).map(|nth| count_variants(clusters, &unchanged, nth)).min().unwrap_or(0),
                has_generalization: generalization.is_some(),
                name_slots: generalization.map(|cluster| self.find_name_slots(cluster)).unwrap_or_default(),
            };
            for candidate in unchanged {
                let index = candidate.cluster as usize;
                let positions: Vec<usize> = candidate.positions[..word_count].iter().map(|&at| at.into()).collect();
                if !is_changed[index] && self.are_names(&clusters[index], &positions, &evidence) {
                    is_changed[index] = true;
                    names.push((index, positions));
                }
            }
        }
        names
    }

    /// Whether the words at these `positions` of the cluster's pattern are names.
    fn are_names(&self, cluster: &Cluster, positions: &[usize], evidence: &VariantEvidence) -> bool {
        let VariantEvidence { variant_count, has_generalization, ref name_slots } = *evidence;
        let word = &self.words[cluster.pattern[positions[0]] as usize];
        let is_single = positions.len() == 1;
        // If few words would remain, the varying words are as likely to be the message.
        let is_ambiguous = word.is_participle || cluster.word_count() <= 2 * positions.len();
        let is_expected = is_single && !word.is_participle && self.expects_name(cluster, positions[0]);
        let fills_name_slots = (0..)
            .zip(positions)
            .all(|(nth, &position)| name_slots.contains(&(cluster.count_words_before(position) - nth)));
        let has_evidence = variant_count >= if is_ambiguous { MIN_AMBIGUOUS_VARIANTS } else { MIN_VARIANTS }
            || is_expected && (has_generalization || variant_count >= MIN_EXPECTED_VARIANTS)
            || is_single
                && word.is_identifier
                && (has_generalization || variant_count > MIN_EXPECTED_VARIANTS && !is_ambiguous)
            || !word.is_participle && fills_name_slots;
        has_evidence && (variant_count >= MIN_MESSAGE_VARIANTS || !self.is_entire_message(cluster, positions))
    }

    /// Whether the cluster's message would have no word left without the words at these `positions`.
    fn is_entire_message(&self, cluster: &Cluster, positions: &[usize]) -> bool {
        let mut removes_message_word = false;
        let mut keeps_message_word = false;
        for (position, cell) in self.iter_fixed_cells(cluster) {
            match (cell.role, positions.contains(&position)) {
                (WordRole::MessageValue, true) => return true,
                (WordRole::MessageWord, true) => removes_message_word = true,
                (WordRole::MessageWord | WordRole::MessageValue, false) => keeps_message_word = true,
                _ => {}
            }
        }
        removes_message_word && !keeps_message_word
    }

    /// Returns the position in the pattern of each fixed word, with its cell in the cluster's first signature.
    fn iter_fixed_cells(&self, cluster: &Cluster) -> impl Iterator<Item = (usize, &'a Cell)> {
        let member = &cluster.members[0];
        let cells = self.signatures[member.signature].cells.iter().zip(&member.words);
        let positions = (0..cluster.pattern.len()).filter(|&position| cluster.pattern[position] != GAP);
        positions.zip(cells.filter(|(_, word)| **word != GAP).map(|(cell, _)| cell))
    }

    /// Returns the gaps of `cluster` that hold many names, each as the number of fixed words before it.
    fn find_name_slots(&self, cluster: &Cluster) -> Vec<usize> {
        let mut names = HashMap::<usize, HashSet<&str>>::default();
        for member in cluster.members.iter().take(8 * MIN_VARIANTS) {
            let mut fixed_count = 0;
            for (index, cell) in self.signatures[member.signature].cells.iter().enumerate() {
                fixed_count += usize::from(member.is_fixed(index));
                if let Some(name) = cell.word().filter(|_| !member.is_fixed(index)) {
                    names.entry(fixed_count).or_default().insert(name);
                }
            }
        }
        names.into_iter().filter(|(_, names)| names.len() >= MIN_VARIANTS).map(|(slot, _)| slot).collect()
    }

    /// Returns each cluster without each of its words, or, if `word_count` is over 1, without its rarest words.
    fn list_candidates(&self, clusters: &[Cluster], word_count: usize) -> Vec<Candidate> {
        let mut frequencies = vec![0u32; self.words.len()];
        for &word in clusters.iter().flat_map(|cluster| &cluster.pattern).filter(|word| **word != GAP) {
            frequencies[word as usize] += 1;
        }
        let mut candidates = Vec::new();
        let mut removable = Vec::new();
        for (index, cluster) in clusters.iter().enumerate() {
            let pattern = &cluster.pattern;
            let is_mixed = self.signatures[cluster.members[0].signature].is_mixed;
            if is_mixed || cluster.word_count() < word_count + word_count.min(2) {
                continue;
            }
            removable.clear();
            for (position, cell) in self.iter_fixed_cells(cluster) {
                if cell.role != WordRole::Program && !self.words[pattern[position] as usize].is_significant {
                    removable.push(position as u16);
                }
            }
            if word_count > 1 {
                removable.sort_by_key(|&position| frequencies[pattern[usize::from(position)] as usize]);
                removable.truncate(word_count);
                removable.sort_unstable();
            }
            for removed in removable.chunks_exact(word_count) {
                let mut positions = [0; MAX_JOINT_WORDS];
                positions[..word_count].copy_from_slice(removed);
                let remainder_hash = self.hash_pattern_with_gaps(pattern, removed);
                candidates.push(Candidate { remainder_hash, cluster: index as u32, positions });
            }
        }
        candidates
    }

    /// Whether the word at `position` is quoted, or follows a word such as `user`.
    fn expects_name(&self, cluster: &Cluster, position: usize) -> bool {
        let previous = position.checked_sub(1).and_then(|previous| self.words.get(cluster.pattern[previous] as usize));
        previous.is_some_and(|word| word.precedes_name)
            || self.iter_fixed_cells(cluster).any(|(at, cell)| at == position && cell.separator == Separator::Quote)
    }
}

/// Returns the number of distinct words that `candidates` have in their `nth` removed position.
fn count_variants(clusters: &[Cluster], candidates: &[&Candidate], nth: usize) -> usize {
    let words = candidates.iter().map(|item| clusters[item.cluster as usize].pattern[usize::from(item.positions[nth])]);
    words.collect::<HashSet<u32>>().len()
}
