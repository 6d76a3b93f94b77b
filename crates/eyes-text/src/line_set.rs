//! Sets of line numbers, kept as ranges so that a million adjacent lines cost one entry.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::range_list::RangeList;
use crate::{FileId, LineId, Ref};

/// Line numbers (from 1) of one file, as sorted inclusive ranges that neither touch nor overlap.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineSet(RangeList);

impl LineSet {
    /// Every line of a file whose length is not known yet.
    pub fn all() -> Self {
        Self::from_range(1, u64::MAX)
    }

    /// Creates the set of the lines from `first` to `last`, inclusive.
    pub fn from_range(first: u64, last: u64) -> Self {
        Self::from_iter([(first, last)])
    }

    /// Adds `first..=last`. Quickest in rising order; `collect` takes any order.
    pub fn add(&mut self, first: u64, last: u64) {
        if first > last {
            return;
        }
        let top = self.ranges().next_back();
        match top {
            Some(top) if first < top.0 => self.insert_range(first, last),
            Some(top) if first <= top.1.saturating_add(1) => self.0.set_last_entry((top.0, top.1.max(last))),
            _ => self.0.push((first, last)),
        }
    }

    /// Adds `first..=last` at any position, merging it with the ranges that it touches.
    fn insert_range(&mut self, first: u64, last: u64) {
        let from = self.0.partition_point(|range| range.1.saturating_add(1) < first);
        let to = self.0.partition_point(|range| range.0 <= last.saturating_add(1));
        let touched = self.0.iter_ranges_from(from).take(to - from);
        let joined = touched.fold((first, last), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.0.replace_ranges(from..to, joined);
    }

    /// Iterates over the first and last line of each range, in order.
    #[inline]
    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = (u64, u64)> + ExactSizeIterator + '_ {
        self.0.iter_ranges_from(0)
    }

    /// Returns the lowest line number.
    pub fn get_first_line(&self) -> Option<u64> {
        self.ranges().next().map(|(first, _)| first)
    }

    /// Returns the highest line number.
    pub fn get_last_line(&self) -> Option<u64> {
        self.ranges().next_back().map(|(_, last)| last)
    }

    /// Returns the first and last line, if the set is exactly one range.
    pub fn as_single_range(&self) -> Option<(u64, u64)> {
        self.ranges().next().filter(|_| self.0.len() == 1)
    }

    /// Iterates over the line numbers in ascending order.
    pub fn lines(&self) -> impl Iterator<Item = u64> + '_ {
        self.ranges().flat_map(|(first, last)| first..=last)
    }

    /// Returns the number of lines.
    pub fn len(&self) -> u64 {
        self.ranges().map(|(first, last)| last - first + 1).sum()
    }

    /// Returns whether the set has no line.
    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }

    /// Returns whether the set has `line`.
    pub fn contains(&self, line: u64) -> bool {
        self.iter_ranges_within(line, line).next().is_some()
    }

    /// The parts of the set that lie in `first..=last`.
    pub fn iter_ranges_within(&self, first: u64, last: u64) -> impl Iterator<Item = (u64, u64)> + '_ {
        let from = self.0.partition_point(|range| range.1 < first);
        self.0
            .iter_ranges_from(from)
            .take_while(move |range| range.0 <= last && first <= last)
            .map(move |range| (range.0.max(first), range.1.min(last)))
    }

    /// Returns the lines that are in this set or in `other`.
    pub fn union(&self, other: &Self) -> Self {
        self.ranges().chain(other.ranges()).collect()
    }

    /// Returns the lines that are in both this set and `other`.
    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.ranges().flat_map(|(first, last)| other.iter_ranges_within(first, last)).collect())
    }

    /// Returns whether one range of `other` contains the whole set.
    fn is_within_range_of(&self, other: &Self) -> bool {
        let bounds = self.get_first_line().zip(self.get_last_line());
        bounds.is_none_or(|(first, last)| other.iter_ranges_within(first, last).next() == Some((first, last)))
    }

    /// Returns the lines of this set that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for (first, last) in self.ranges() {
            let mut next = Some(first);
            for (from, to) in other.iter_ranges_within(first, last) {
                rest.add(next.unwrap_or(from), from.saturating_sub(1));
                next = to.checked_add(1);
            }
            if let Some(next) = next {
                rest.add(next, last);
            }
        }
        rest
    }
}

impl FromIterator<(u64, u64)> for LineSet {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        let mut set = Self::default();
        for (first, last) in ranges {
            set.add(first, last);
        }
        set
    }
}

/// A set of lines for each of a job's files. A clone shares the sets, which can take many megabytes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection(BTreeMap<FileId, Arc<LineSet>>);

static NO_LINES: LineSet = LineSet(RangeList::EMPTY);

impl Selection {
    /// Selects every line of `file`.
    pub fn from_file(file: FileId) -> Self {
        Self::from_files([file])
    }

    /// Selects every line of `files`.
    pub fn from_files(files: impl IntoIterator<Item = FileId>) -> Self {
        files.into_iter().map(|file| (file, LineSet::all())).collect()
    }

    /// Adds `lines` to the selection.
    pub fn add(&mut self, lines: Ref) {
        self.add_ranges(lines.file, [(lines.first, lines.last)]);
    }

    /// Adds inclusive ranges of `file`. It is quicker than a call of [`add`](Self::add) for each.
    pub fn add_ranges(&mut self, file: FileId, ranges: impl IntoIterator<Item = (u64, u64)>) {
        let mut ranges = ranges.into_iter().filter(|(first, last)| first <= last).peekable();
        if ranges.peek().is_some() {
            let lines = Arc::make_mut(self.0.entry(file).or_default());
            ranges.for_each(|(first, last)| lines.add(first, last));
        }
    }

    /// Returns the selected lines of `file`, which may be none.
    pub fn get_line_set(&self, file: FileId) -> &LineSet {
        self.0.get(&file).map_or(&NO_LINES, Arc::as_ref)
    }

    /// The files that have lines here, in order.
    pub fn files(&self) -> impl Iterator<Item = (FileId, &LineSet)> {
        self.0.iter().map(|(file, lines)| (*file, lines.as_ref()))
    }

    /// Iterates over the selected ranges in file and line order.
    pub fn refs(&self) -> impl Iterator<Item = Ref> + '_ {
        self.files().flat_map(|(file, lines)| lines.ranges().map(move |(first, last)| Ref { file, first, last }))
    }

    /// Returns the number of selected lines in all files.
    pub fn len(&self) -> u64 {
        self.0.values().fold(0, |sum, lines| sum.saturating_add(lines.len()))
    }

    /// Returns whether no line is selected.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether the line `at` is selected.
    pub fn contains(&self, at: LineId) -> bool {
        self.get_line_set(at.file).contains(at.line)
    }

    /// Returns the lines that are in this selection or in `other`.
    pub fn union(&self, other: &Self) -> Self {
        self.refs().chain(other.refs()).collect()
    }

    /// Returns the lines that are in both this selection and `other`.
    pub fn intersection(&self, other: &Self) -> Self {
        let files = self.0.iter().map(|(&file, lines)| match other.get_line_set(file) {
            other if lines.is_within_range_of(other) => (file, lines.clone()),
            other => (file, Arc::new(lines.intersection(other))),
        });
        Self(files.filter(|(_, lines)| !lines.is_empty()).collect())
    }

    /// Returns the lines of this selection that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        self.files().map(|(file, lines)| (file, lines.difference(other.get_line_set(file)))).collect()
    }
}

impl Serialize for Selection {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.files())
    }
}

impl<'de> Deserialize<'de> for Selection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<FileId, LineSet>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// From one set per file.
impl FromIterator<(FileId, LineSet)> for Selection {
    fn from_iter<I: IntoIterator<Item = (FileId, LineSet)>>(files: I) -> Self {
        let files = files.into_iter().filter(|(_, lines)| !lines.is_empty());
        Self(files.map(|(file, lines)| (file, Arc::new(lines))).collect())
    }
}

/// From refs in any order.
impl FromIterator<Ref> for Selection {
    fn from_iter<I: IntoIterator<Item = Ref>>(refs: I) -> Self {
        let mut refs: Vec<_> = refs.into_iter().collect();
        refs.sort();
        let mut selection = Self::default();
        for refs in refs.chunk_by(|a, b| a.file == b.file) {
            selection.add_ranges(refs[0].file, refs.iter().map(|lines| (lines.first, lines.last)));
        }
        selection
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn from_bits(bits: u32) -> (LineSet, BTreeSet<u64>) {
        let plain: BTreeSet<u64> = (1..=6).filter(|line| bits >> (line - 1) & 1 == 1).collect();
        let mut set = LineSet::default();
        for &line in plain.iter().rev() {
            set.add(line, line);
        }
        (set, plain)
    }

    #[test]
    fn matches_reference_set_implementation() {
        let ranged = |lines: BTreeSet<u64>| lines.into_iter().map(|line| (line, line)).collect::<LineSet>();
        for ((a, plain_a), (b, plain_b)) in (0..64 * 64).map(|n| (from_bits(n / 64), from_bits(n % 64))) {
            assert_eq!(a, ranged(plain_a.clone()));
            assert_eq!(a.union(&b), ranged(&plain_a | &plain_b));
            assert_eq!(a.intersection(&b), ranged(&plain_a & &plain_b));
            assert_eq!(a.difference(&b), ranged(&plain_a - &plain_b));
        }
        assert!(LineSet::all().difference(&LineSet::all()).is_empty());
    }

    #[test]
    fn preserves_ranges_when_a_line_number_exceeds_32_bits() {
        let large = 1 << 32;
        for (added, expected) in [
            ((large, large), vec![(2, 3), (9, 9), (large, large)]),
            ((10, large), vec![(2, 3), (9, large)]),
            ((5, u64::MAX), vec![(2, 3), (5, u64::MAX)]),
        ] {
            let mut lines = LineSet::from_iter([(2, 3), (9, 9)]);
            lines.add(added.0, added.1);
            assert_eq!(lines.ranges().collect::<Vec<_>>(), expected);
            assert!(lines.contains(large) && !lines.contains(4));
            let json = serde_json::to_string(&lines).unwrap();
            assert_eq!(json, serde_json::to_string(&expected).unwrap());
            assert_eq!(serde_json::from_str::<LineSet>(&json).unwrap(), lines);
        }
    }

    #[test]
    fn shares_line_sets_until_one_is_modified() {
        let file = FileId::iter_file_range(1).next().unwrap();
        let original = Selection::from_iter([(file, LineSet::from_iter([(2, 3), (9, 9)]))]);
        let mut shared = original.intersection(&Selection::from_file(file));
        assert!(std::ptr::eq(original.get_line_set(file), shared.get_line_set(file)));
        shared.add(Ref { file, first: 5, last: 5 });
        assert_eq!((original.len(), shared.len()), (3, 4));
        assert_eq!(shared.intersection(&original), original);
        assert_eq!(serde_json::to_string(&original).unwrap(), r#"{"0":[[2,3],[9,9]]}"#);
    }
}
