//! The identifier of a file within a job.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// Identifies one of a job's files by its position among them, from 0.
///
/// A slice or vector that has one element per file can be indexed with it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FileId(usize);

impl FileId {
    /// The id of a job's first file.
    pub const FIRST: Self = Self(0);

    /// Creates the id of the file at `index`.
    pub const fn new(index: usize) -> Self {
        Self(index)
    }

    /// Returns the position of the file among the job's files.
    pub const fn index(self) -> usize {
        self.0
    }

    /// Returns the ids of the first `file_count` files, in order.
    pub fn iter_file_range(file_count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        (0..file_count).map(Self)
    }
}

/// Pairs each of `items`, which has one element per file, with the id of its file.
pub fn enumerate_files<I: IntoIterator>(items: I) -> impl Iterator<Item = (FileId, I::Item)> {
    (0..).map(FileId).zip(items)
}

impl<T> Index<FileId> for [T] {
    type Output = T;

    fn index(&self, file: FileId) -> &T {
        &self[file.0]
    }
}

impl<T> IndexMut<FileId> for [T] {
    fn index_mut(&mut self, file: FileId) -> &mut T {
        &mut self[file.0]
    }
}

impl<T> Index<FileId> for Vec<T> {
    type Output = T;

    fn index(&self, file: FileId) -> &T {
        &self[file.0]
    }
}

impl<T> IndexMut<FileId> for Vec<T> {
    fn index_mut(&mut self, file: FileId) -> &mut T {
        &mut self[file.0]
    }
}
