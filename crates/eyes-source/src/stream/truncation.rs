//! Detects a log that was truncated during a scan and has already grown again, so that its length shows nothing.
//!
//! After logrotate's `copytruncate`, a program that does not append continues at its old offset, behind a run of NULs.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

const MAX_PREFIX_BYTES: usize = 256;

/// The first bytes that a file had when it was opened.
pub struct FilePrefix(Vec<u8>);

impl FilePrefix {
    /// Keeps at most `MAX_PREFIX_BYTES` of `head`.
    pub fn from_head(head: &[u8]) -> Self {
        Self(head[..head.len().min(MAX_PREFIX_BYTES)].to_vec())
    }

    /// Fails unless `file` still starts with these bytes. The position of `file` is preserved.
    pub fn verify_file(&self, mut file: &File) -> io::Result<()> {
        let position = file.stream_position()?;
        let mut prefix = Vec::with_capacity(self.0.len());
        file.rewind()?;
        file.take(self.0.len() as u64).read_to_end(&mut prefix)?;
        file.seek(SeekFrom::Start(position))?;
        if prefix == self.0 {
            return Ok(());
        }
        Err(io::Error::other(
            "it was truncated or rewritten while it was read, as by a log rotation; run the job again",
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use encoding_rs::UTF_8;

    use super::*;
    use crate::stream::ByteStream;

    const BLOCK_BYTES: usize = 16 << 10;
    const LINE_COUNT: usize = 10_000;

    fn generate_lines(word: &str) -> String {
        (0..LINE_COUNT).map(|index| format!("{word} line {index}\n")).collect()
    }

    /// Reads one block of a log, lets `modify` change the file, and returns all the text read and why it ended early.
    fn read_during_change(modify: impl FnOnce(&mut File) -> io::Result<()>) -> (String, Option<String>) {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all(generate_lines("old").as_bytes()).unwrap();
        let mut reader = ByteStream::from_file(log.reopen().unwrap()).unwrap().into_lines(UTF_8);
        let mut text = reader.read_next_block(BLOCK_BYTES).unwrap();
        modify(log.as_file_mut()).unwrap();
        while !reader.is_at_end {
            text.extend(reader.read_next_block(BLOCK_BYTES).unwrap());
        }
        (String::from_utf8(text).unwrap(), reader.early_end)
    }

    #[track_caller]
    fn assert_ends_early_with_whole_old_lines(modify: impl FnOnce(&mut File) -> io::Result<()>) {
        let (text, early_end) = read_during_change(modify);
        assert!(early_end.is_some_and(|reason| reason.contains("truncated")));
        assert!(text.ends_with('\n') && generate_lines("old").starts_with(&text));
        assert!(text.lines().count() < LINE_COUNT);
    }

    #[test]
    fn reports_truncation_to_any_length() {
        assert_ends_early_with_whole_old_lines(|file| file.set_len(0));
        assert_ends_early_with_whole_old_lines(|file| file.set_len(3 * BLOCK_BYTES as u64 + 5));
    }

    #[test]
    fn reports_truncation_followed_by_write_at_old_offset() {
        assert_ends_early_with_whole_old_lines(|file| {
            file.set_len(0)?;
            file.write_all(b"new line\n")
        });
    }

    #[test]
    fn reports_truncation_followed_by_growth_past_old_length() {
        assert_ends_early_with_whole_old_lines(|file| {
            file.set_len(0)?;
            file.rewind()?;
            file.write_all(generate_lines("newer").as_bytes())
        });
    }

    #[test]
    fn ignores_appended_lines() {
        assert_eq!(read_during_change(|file| file.write_all(b"new line\n")), (generate_lines("old"), None));
    }
}
