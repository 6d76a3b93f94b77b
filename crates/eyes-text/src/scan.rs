//! Streaming access to a job's lines, so that gigabytes never sit in memory.

use std::convert::Infallible;

use crate::{FileId, LineId, Selection, enumerate_files};

/// A run of adjacent lines of one file.
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    pub file: FileId,
    pub first_line: u64,
    /// One or more lines, each ended by `\n`, with no carriage returns at their ends.
    pub text: &'a str,
}

impl<'a> Block<'a> {
    /// Iterates over the lines of the block, each with its id.
    pub fn lines(self) -> impl Iterator<Item = (LineId, &'a str)> {
        (self.first_line..)
            .zip(split_lines(self.text))
            .map(move |(line, text)| (LineId { file: self.file, line }, text))
    }
}

/// The `\n`-ended lines of `text`, without their ends.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Returns the number of leading whitespace bytes of `line`.
pub fn measure_indentation(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// A job's input. Every scan sees the same text, or fails.
pub trait Scan: Sync {
    type Error;

    /// Calls `map` on blocks that hold exactly the `requested` lines, on several threads, and passes the results to `take`
    /// in file and line order. Where blocks are cut is not specified.
    fn scan<T: Send>(
        &self,
        requested: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        take: impl FnMut(T) + Send,
    ) -> Result<(), Self::Error>;
}

/// Files held in memory and cut every `block_lines` lines, to run one case at several buffer sizes.
#[derive(Debug, Clone)]
pub struct MemoryInput {
    files: Vec<Vec<String>>,
    block_lines: usize,
}

impl MemoryInput {
    /// Creates an input from the texts `files`, which is scanned in blocks of `block_lines` lines.
    pub fn new<S: AsRef<str>>(files: impl IntoIterator<Item = S>, block_lines: usize) -> Self {
        let split = |text: S| text.as_ref().lines().map(|line| format!("{line}\n")).collect();
        Self { files: files.into_iter().map(split).collect(), block_lines }
    }
}

impl Scan for MemoryInput {
    type Error = Infallible;

    fn scan<T: Send>(
        &self,
        requested: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        mut take: impl FnMut(T) + Send,
    ) -> Result<(), Infallible> {
        for (file, lines) in enumerate_files(self.files.iter()) {
            for (first, last) in requested.get_line_set(file).iter_ranges_within(1, lines.len() as u64) {
                let blocks = lines[first as usize - 1..last as usize].chunks(self.block_lines);
                for (first_line, block) in (first..).step_by(self.block_lines).zip(blocks) {
                    take(map(Block { file, first_line, text: &block.concat() }));
                }
            }
        }
        Ok(())
    }
}
