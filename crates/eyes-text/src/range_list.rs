//! The storage of a [`LineSet`](crate::LineSet): a list of number pairs that takes 8 bytes a pair where it can.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A list of inclusive ranges. It is narrow until a number exceeds 32 bits, as the end of an open range does.
#[derive(Debug, Clone)]
pub(crate) enum RangeList {
    Narrow(Vec<(u32, u32)>),
    Wide(Vec<(u64, u64)>),
}

fn widen_range(&(first, last): &(u32, u32)) -> (u64, u64) {
    (first.into(), last.into())
}

fn narrow_range((first, last): (u64, u64)) -> Option<(u32, u32)> {
    Some((first.try_into().ok()?, last.try_into().ok()?))
}

impl RangeList {
    pub const EMPTY: Self = Self::Narrow(Vec::new());

    /// Returns the number of ranges.
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(ranges) => ranges.len(),
            Self::Wide(ranges) => ranges.len(),
        }
    }

    #[inline]
    fn get_range(&self, index: usize) -> (u64, u64) {
        match self {
            Self::Narrow(ranges) => widen_range(&ranges[index]),
            Self::Wide(ranges) => ranges[index],
        }
    }

    /// Iterates over the ranges from index `start` on.
    #[inline]
    pub fn iter_ranges_from(
        &self,
        start: usize,
    ) -> impl DoubleEndedIterator<Item = (u64, u64)> + ExactSizeIterator + '_ {
        (start..self.len()).map(|index| self.get_range(index))
    }

    /// Returns the index of the first range that fails `predicate`, as [`slice::partition_point`] does.
    #[inline]
    pub fn partition_point(&self, predicate: impl Fn((u64, u64)) -> bool) -> usize {
        match self {
            Self::Narrow(ranges) => ranges.partition_point(|range| predicate(widen_range(range))),
            Self::Wide(ranges) => ranges.partition_point(|range| predicate(*range)),
        }
    }

    /// Appends `range`, and widens the representation if it does not fit.
    #[inline]
    pub fn push(&mut self, range: (u64, u64)) {
        match (&mut *self, narrow_range(range)) {
            (Self::Narrow(ranges), Some(range)) => ranges.push(range),
            _ => self.widen_storage().push(range),
        }
    }

    /// Replaces the last range, which must exist.
    #[inline]
    pub fn set_last_entry(&mut self, range: (u64, u64)) {
        let index = self.len() - 1;
        match (&mut *self, narrow_range(range)) {
            (Self::Narrow(ranges), Some(range)) => ranges[index] = range,
            _ => self.widen_storage()[index] = range,
        }
    }

    /// Replaces the ranges at `indexes` by `range`.
    pub fn replace_ranges(&mut self, indexes: Range<usize>, range: (u64, u64)) {
        match (&mut *self, narrow_range(range)) {
            (Self::Narrow(ranges), Some(range)) => drop(ranges.splice(indexes, [range])),
            _ => drop(self.widen_storage().splice(indexes, [range])),
        }
    }

    #[cold]
    fn widen_storage(&mut self) -> &mut Vec<(u64, u64)> {
        if let Self::Narrow(ranges) = self {
            *self = Self::Wide(ranges.iter().map(widen_range).collect());
        }
        let Self::Wide(ranges) = self else { unreachable!("the list has just been widened") };
        ranges
    }
}

impl Default for RangeList {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl PartialEq for RangeList {
    fn eq(&self, other: &Self) -> bool {
        self.iter_ranges_from(0).eq(other.iter_ranges_from(0))
    }
}

impl Eq for RangeList {}

impl FromIterator<(u64, u64)> for RangeList {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(ranges: I) -> Self {
        let mut list = Self::EMPTY;
        ranges.into_iter().for_each(|range| list.push(range));
        list
    }
}

impl Serialize for RangeList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter_ranges_from(0))
    }
}

impl<'de> Deserialize<'de> for RangeList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(u64, u64)>::deserialize(deserializer).map(Self::from_iter)
    }
}
