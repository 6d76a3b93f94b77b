//! Adapters for reading bytes.

use std::fs::File;
use std::io::{self, Read, Seek};

use super::BLOCK_BYTES;

/// Reads `file` from `start`, its current position, up to `end`, its length when it was opened. Reading fails if the
/// file has been truncated meanwhile.
///
/// The standard library's adapters read into uninitialised memory, whereas a custom reader's buffer is zeroed first.
pub fn read_file_range(file: &File, start: u64, end: u64) -> io::Result<impl Read + Send + use<>> {
    let check = TruncationCheck { file: file.try_clone()?, expected_length: end };
    Ok(file.try_clone()?.take(end.saturating_sub(start)).chain(check))
}

/// An empty reader that fails if reading `file` ended early because it is now shorter than `expected_length`.
struct TruncationCheck {
    file: File,
    expected_length: u64,
}

impl Read for TruncationCheck {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        // Files that the system generates may claim any length, so only one that is now too short was truncated.
        if self.expected_length < u64::MAX
            && self.file.stream_position()? < self.expected_length
            && self.file.metadata()?.len() < self.expected_length
        {
            return Err(io::Error::other(
                "it was truncated while it was read, as by a log rotation; run the job again",
            ));
        }
        Ok(0)
    }
}

/// Repeats an error that was met while reading ahead.
pub struct FailingReader(pub io::Error);

impl Read for FailingReader {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0.kind(), self.0.to_string()))
    }
}

/// Reads and discards up to `byte_count` bytes, and returns how many there were.
pub fn skip_bytes(reader: &mut impl Read, byte_count: u64) -> io::Result<u64> {
    // A decompressor is much faster with a large buffer than with the 8 KB of `io::copy`.
    let capacity = byte_count.min(BLOCK_BYTES as u64) as usize;
    io::copy(&mut io::BufReader::with_capacity(capacity.max(1), reader.take(byte_count)), &mut io::sink())
}
