//! The index of one whole file, which can be stored and resumed after the file has grown.

use eyes_text::{FileId, LineSet, Scan, Selection};

use crate::index::indexer::{Indexer, TokenizedBlock};
use crate::index::stored::{self, DecodeError};
use crate::record::format::LogFormat;

/// The signatures, counts, time spans and fields of one log file, and the signature of each of its lines.
///
/// The last block that was read is held back from the stored form: it may end in an incomplete line, and appended
/// text may change how it is masked. An index that is stored, loaded and extended equals one built in a single pass.
#[derive(Debug)]
pub struct LogIndex {
    file: FileId,
    format: LogFormat,
    indexer: Indexer,
    last_block: Option<TokenizedBlock>,
}

impl LogIndex {
    /// The version of the stored form and of the rules behind it. It must be part of every cache key, and must be
    /// incremented when timestamps, record boundaries, tokens or signatures change.
    pub const VERSION: u32 = 2;

    /// Creates an empty index for the job's file number `file`.
    pub fn new(file: FileId, format: LogFormat) -> Self {
        Self { file, format, indexer: Indexer::default(), last_block: None }
    }

    /// Loads the result of [`Self::to_bytes`] as the index of the job's file number `file`.
    ///
    /// The caller must verify that the lines before [`Self::get_resume_line`] are unchanged.
    pub fn from_bytes(bytes: &[u8], file: FileId, format: LogFormat) -> Result<Self, DecodeError> {
        Ok(Self { file, format, indexer: stored::decode_indexer(bytes, file)?, last_block: None })
    }

    /// Returns the stored form, which covers the lines before [`Self::get_resume_line`].
    pub fn to_bytes(&self) -> Vec<u8> {
        stored::encode_indexer(&self.indexer)
    }

    /// Returns the first line that the stored form does not cover, at which [`Self::extend`] starts to read.
    pub fn get_resume_line(&self) -> u64 {
        self.indexer.lines.runs.last().map_or(1, |run| run.lines.last + 1)
    }

    /// Indexes the file from [`Self::get_resume_line`] to its end.
    pub fn extend<S: Scan>(&mut self, input: &S) -> Result<(), S::Error> {
        self.extend_to_line(input, u64::MAX)
    }

    /// Indexes the file from [`Self::get_resume_line`] to `last_line`, as if it ended there.
    pub fn extend_to_line<S: Scan>(&mut self, input: &S, last_line: u64) -> Result<(), S::Error> {
        let remaining = Selection::from_iter([(self.file, LineSet::from_range(self.get_resume_line(), last_line))]);
        let Self { format, indexer, last_block, .. } = self;
        *last_block = None;
        input.scan(
            &remaining,
            |block| TokenizedBlock::new(block, format),
            |block| {
                if let Some(previous) = last_block.replace(block) {
                    indexer.add_block(&previous, format);
                }
            },
        )
    }

    /// Counts the last block and the last record, and returns the file id with the completed state.
    pub(super) fn finish(mut self) -> (FileId, Indexer) {
        if let Some(block) = &self.last_block {
            self.indexer.add_block(block, &self.format);
        }
        self.indexer.end_run(&self.format);
        (self.file, self.indexer)
    }
}
