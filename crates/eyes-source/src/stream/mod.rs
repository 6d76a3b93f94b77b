//! A source's bytes as blocks of whole lines: unpacked, and turned into UTF-8.

pub mod archive;
mod readers;
mod truncation;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};

use encoding_rs::{Encoding, UTF_8};
pub use readers::skip_bytes;
use readers::{FailingReader, read_file_range};
#[cfg(unix)]
use rustix::buffer::spare_capacity;

use crate::error::ReadError;
use eyes_text::{LineSet, PlainText, restore_literal_escapes, strip_controls};

/// Large enough that handing a block to a thread costs nothing, small enough to stay in the processor's cache.
pub const BLOCK_BYTES: usize = 256 << 10;
pub const MAX_LINE_BYTES: usize = 128 << 20;
/// What `zstd --long=31` writes, where the address space allows it.
const MAX_ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };
const HEAD_BYTES: u64 = 8 << 10;

type Reader = Box<dyn Read + Send>;

/// Unpacked bytes, with the first few at hand to tell what they are.
pub struct ByteStream {
    pub head: Vec<u8>,
    rest: Reader,
    pub compression: Option<&'static str>,
    /// The file itself and its length when opened, while positions in it equal positions here.
    file: Option<(File, u64)>,
}

impl ByteStream {
    /// The file as long as it is now, so that a log that keeps growing still has an end.
    pub fn from_file(file: File) -> io::Result<Self> {
        // Files that the system makes up as they are read claim to be empty.
        let length = Some(file.metadata()?.len()).filter(|&length| length > 0).unwrap_or(u64::MAX);
        let bytes = Self::from_reader(read_file_range(&file, 0, length)?)?;
        Ok(Self { file: bytes.compression.is_none().then_some((file, length)), ..bytes })
    }

    /// Wraps text that is already decoded, without examining it for compression.
    pub fn from_text(text: String) -> Self {
        Self { head: Vec::new(), rest: Box::new(Cursor::new(text)), compression: None, file: None }
    }

    /// Wraps `reader`, with a decompressor if its first bytes are those of a compressed format.
    pub fn from_reader(reader: impl Read + Send + 'static) -> io::Result<Self> {
        let raw = Self::from_peeked_reader(Box::new(reader), None)?;
        let (compression, decompressed): (_, Reader) = match raw.head[..] {
            [0x1f, 0x8b, 8, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(raw.into_reader()))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                let mut decoder = zstd::Decoder::new(raw.into_reader())?;
                decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                ("zstd", Box::new(decoder))
            }
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => {
                ("bzip2", Box::new(bzip2::read::MultiBzDecoder::new(raw.into_reader())))
            }
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
                ("xz", Box::new(liblzma::read::XzDecoder::new_multi_decoder(raw.into_reader())))
            }
            _ => return Ok(raw),
        };
        Self::from_peeked_reader(decompressed, Some(compression))
    }

    fn from_peeked_reader(mut rest: Reader, compression: Option<&'static str>) -> io::Result<Self> {
        let mut head = Vec::with_capacity(HEAD_BYTES as usize);
        match rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head) {
            Ok(_) => {}
            // The lines before the damage can still be read.
            Err(error) if head.contains(&b'\n') => rest = Box::new(FailingReader(error)),
            Err(error) => return Err(describe_decompression_error(error, compression)),
        }
        Ok(Self { head, rest, compression, file: None })
    }

    /// The length, where it is known without reading.
    pub fn length(&self) -> Option<u64> {
        self.file.as_ref().map(|(_, length)| *length).filter(|&length| length < u64::MAX)
    }

    /// Reads all the bytes into memory, unless there are more than `max_doc_bytes`.
    pub fn read_all_bytes(self, max_doc_bytes: u64) -> Result<Vec<u8>, ReadError> {
        let length = self.length().unwrap_or(0);
        let mut bytes = Vec::new();
        if length <= max_doc_bytes {
            bytes.reserve(length as usize);
            self.into_reader().take(max_doc_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        }
        if length.max(bytes.len() as u64) > max_doc_bytes {
            return Err(ReadError::TooLarge { setting: "max_doc_bytes", limit: max_doc_bytes });
        }
        Ok(bytes)
    }

    /// Returns a reader of all bytes, including those that were peeked.
    pub fn into_reader(self) -> impl Read + Send {
        Cursor::new(self.head).chain(self.rest)
    }

    /// A byte-order mark wins over `encoding`.
    pub fn into_lines(self, encoding: &'static Encoding) -> LineReader {
        let Self { mut head, rest, compression, file } = self;
        let prefix = truncation::FilePrefix::from_head(&head);
        let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((encoding, 0));
        head.drain(..mark);
        // The last bytes may be the first half of a CRLF.
        let ends_with_cr = !head.contains(&b'\n') && head[..head.len().saturating_sub(2)].contains(&b'\r');
        let bytes = Cursor::new(head).chain(rest);
        let (reader, file): (Reader, _) = match encoding == UTF_8 {
            true => (Box::new(bytes), file.map(|(file, length)| (file, mark as u64..length))),
            false => {
                (Box::new(encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes)), None)
            }
        };
        LineReader {
            reader,
            file,
            compression,
            encoding,
            ends_with_cr,
            position: 0,
            is_at_end: false,
            early_end: None,
            partial_line: Vec::new(),
            prefix,
        }
    }
}

fn describe_decompression_error(error: io::Error, compression: Option<&str>) -> io::Error {
    match compression {
        Some(compression) => io::Error::other(format!("damaged or cut-off {compression} data ({error})")),
        None => error,
    }
}

/// Reads blocks of UTF-8 text at any position, on several threads at once.
pub struct PositionalReader {
    file: File,
    /// The length of the byte-order mark.
    text_start: u64,
}

impl PositionalReader {
    /// Reads exactly `length` bytes of text from `position`.
    #[cfg(unix)]
    pub fn read_block_at(&self, position: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut block = Vec::with_capacity(length);
        while block.len() < length {
            let offset = self.text_start + position + block.len() as u64;
            // Reading into spare capacity saves zeroing it.
            let read = rustix::io::retry_on_intr(|| rustix::io::pread(&self.file, spare_capacity(&mut block), offset));
            if read? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        block.truncate(length);
        Ok(block)
    }

    /// Fails, because [`LineReader::to_positional_reader`] creates no reader on this platform.
    #[cfg(not(unix))]
    pub fn read_block_at(&self, position: u64, _length: usize) -> io::Result<Vec<u8>> {
        Err(io::Error::other(format!("cannot read {:?} at {}", self.file, self.text_start + position)))
    }
}

pub struct LineReader {
    reader: Reader,
    /// The file and where the text lies in it, if it can be read from any position.
    file: Option<(File, std::ops::Range<u64>)>,
    compression: Option<&'static str>,
    pub encoding: &'static Encoding,
    /// Lines end in CR alone, as in a "CSV (Macintosh)". Read as one line, a secret column would go unmasked.
    ends_with_cr: bool,
    /// Bytes handed out so far.
    pub position: u64,
    pub is_at_end: bool,
    /// Why the text ended before the file did.
    pub early_end: Option<String>,
    /// The start of a line whose end has not been read yet.
    partial_line: Vec<u8>,
    prefix: truncation::FilePrefix,
}

impl LineReader {
    /// Returns a reader of the same text that threads can share, if the text is a file's bytes as they are.
    pub fn to_positional_reader(&self) -> Option<PositionalReader> {
        // On Windows, a positional read moves the cursor that this reader relies on.
        let (file, text) = self.file.as_ref().filter(|_| cfg!(unix) && !self.ends_with_cr)?;
        Some(PositionalReader { file: file.try_clone().ok()?, text_start: text.start })
    }

    /// Whether a block can be read without reading the blocks before it.
    pub fn is_seekable(&self) -> bool {
        self.file.is_some()
    }

    /// The next whole lines, about `size` bytes of them; empty at the end.
    pub fn read_next_block(&mut self, size: usize) -> io::Result<Vec<u8>> {
        let mut block = std::mem::take(&mut self.partial_line);
        while !self.is_at_end {
            let searched = block.len();
            match self.append_unread_bytes(&mut block, size) {
                Ok(byte_count) => self.is_at_end = byte_count < size,
                Err(error) => self.record_early_end(&mut block, error)?,
            }
            if self.is_at_end {
                break;
            }
            // Some mask rules read adjacent lines, so not every line end may end a block.
            if block[searched..].contains(&b'\n')
                && let Some(end) = eyes_mask::find_block_end(&block)
            {
                self.partial_line = block.split_off(end);
                break;
            }
            if block.len() > MAX_LINE_BYTES {
                return Err(io::Error::other(format!(
                    "binary data, or a line of over {} MB; split it",
                    MAX_LINE_BYTES >> 20
                )));
            }
        }
        self.position += block.len() as u64;
        Ok(block)
    }

    /// Advances to `position`, unless reading has reached it.
    pub fn skip_to_position(&mut self, position: u64) -> io::Result<()> {
        if self.position < position {
            self.read_block_at(position, 0)?;
        }
        Ok(())
    }

    /// Reads up to `length` bytes from `position`, which is never before the last read.
    pub fn read_block_at(&mut self, position: u64, length: usize) -> io::Result<Vec<u8>> {
        let gap = position - self.position;
        match &mut self.file {
            Some((file, text)) if gap > 0 => {
                let start = file.seek(io::SeekFrom::Start(text.start + position))?;
                self.reader = Box::new(read_file_range(file, start, text.end)?);
            }
            _ => drop(skip_bytes(&mut self.reader, gap)?),
        }
        let mut block = Vec::new();
        self.append(&mut block, length)?;
        self.position = position + length as u64;
        Ok(block)
    }

    /// Appends up to `size` bytes to `block`. What was read before an error is appended too.
    fn append(&mut self, block: &mut Vec<u8>, size: usize) -> io::Result<usize> {
        let left = self.file.as_ref().map_or(u64::MAX, |(_, text)| text.end.saturating_sub(self.position));
        block.reserve(left.min(size as u64) as usize);
        let start = block.len();
        let read = self.reader.by_ref().take(size as u64).read_to_end(block);
        if self.ends_with_cr {
            block[start..].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        read.map_err(|error| describe_decompression_error(error, self.compression))
    }

    /// Appends bytes that no scan has hashed yet. They are discarded if the file has been rewritten since it was opened.
    fn append_unread_bytes(&mut self, block: &mut Vec<u8>, size: usize) -> io::Result<usize> {
        let start = block.len();
        let byte_count = self.append(block, size)?;
        // A file that the system generates has no length, and differs on each read.
        if let Some((file, _)) = self.file.as_ref().filter(|(_, text)| self.position > 0 && text.end < u64::MAX) {
            self.prefix.verify_file(file).inspect_err(|_| block.truncate(start))?;
        }
        Ok(byte_count)
    }

    /// Ends the text after the last whole line of `block`. A part of a line could hold a part of a secret, which masking
    /// would not recognise. With no whole line at all, `error` is returned.
    fn record_early_end(&mut self, block: &mut Vec<u8>, error: io::Error) -> io::Result<()> {
        block.truncate(memchr::memrchr(b'\n', block).map_or(0, |end| end + 1));
        if self.position == 0 && block.is_empty() {
            return Err(error);
        }
        self.early_end = Some(error.to_string());
        self.is_at_end = true;
        Ok(())
    }
}

/// What did not decode as text.
#[derive(Debug, Clone, Copy, Default)]
pub struct DecodeErrors {
    pub bad_bytes: u64,
    /// A power cut leaves one run of NULs; binary data and unmarked UTF-16 are full of them.
    pub nul_runs: u64,
    pub nul_bytes: u64,
}

/// A block as `\n`-ended lines without carriage returns, terminal escapes or NULs.
pub struct DecodedBlock {
    pub text: String,
    /// The hash of the block's bytes, unless they equal `text`.
    pub raw_hash: Option<u64>,
    /// The lines, from 1 in the block, that had red text.
    pub red_lines: LineSet,
    pub errors: DecodeErrors,
}

/// Returns the hash by which a later read detects that the bytes of a block have changed.
pub fn hash_block(raw: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(raw)
}

/// Decodes `raw`, in its own buffer if it has nothing to remove. With `is_program_output`, colour escapes that are
/// spelled out, as in `^[[31m`, are removed too.
pub fn decode_block(raw: Vec<u8>, encoding: &'static Encoding, is_program_output: bool) -> DecodedBlock {
    let (mut text, invalid) = UTF_8.decode_without_bom_handling(&raw);
    let mut bad_bytes = 0;
    if invalid {
        bad_bytes = raw.utf8_chunks().map(|chunk| chunk.invalid().len() as u64).sum();
    } else if encoding != UTF_8 {
        bad_bytes = text.matches('\u{fffd}').count() as u64;
    }
    if is_program_output && let Cow::Owned(restored) = restore_literal_escapes(&text) {
        text = restored.into();
    }
    let PlainText { text: plain_text, red_lines, nul_runs, nul_bytes } = strip_controls(&text);
    if let Cow::Owned(stripped) = plain_text {
        text = stripped.into();
    }
    let lacks_line_end = raw.last().is_some_and(|&last| last != b'\n');
    let raw_hash = (lacks_line_end || matches!(text, Cow::Owned(_))).then(|| hash_block(&raw));
    let mut text = match text {
        Cow::Owned(text) => text,
        // SAFETY: the decoder borrows its input only if all of it is valid UTF-8.
        Cow::Borrowed(_) => unsafe { String::from_utf8_unchecked(raw) },
    };
    if lacks_line_end {
        text.push('\n');
    }
    DecodedBlock { text, raw_hash, red_lines, errors: DecodeErrors { bad_bytes, nul_runs, nul_bytes } }
}

/// Returns whether a file called `name` may hold a program's output, and is no source file that may quote escapes.
pub fn may_be_program_output(name: &str) -> bool {
    const OUTPUT_EXTENSIONS: [&str; 9] = ["log", "txt", "out", "err", "output", "stdout", "stderr", "jsonl", "ndjson"];
    const COMPRESSED_EXTENSIONS: [&str; 4] = ["gz", "zst", "bz2", "xz"];
    let file_name = name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let extensions = file_name.split('.').skip(1).filter(|extension| !COMPRESSED_EXTENSIONS.contains(extension));
    // A rotated log ends in a number or a date.
    let extension = extensions.filter(|extension| !extension.starts_with(|c: char| c.is_ascii_digit())).last();
    extension.is_none_or(|extension| OUTPUT_EXTENSIONS.contains(&extension.split('-').next().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preserves_lines_and_strips_terminal_controls() {
        let check = |raw: &[u8], expect: &str| assert_eq!(decode_block(raw.to_vec(), UTF_8, true).text, expect);
        check(b"a\r\nb\r\r\nc", "a\nb\nc\n");
        check(b"\x1b[1;31mERROR\x1b(B\x1b[m x\n", "ERROR x\n");
        check(b"\x1b]8;;file:///a\x1b\\a.rs\x1b]8;;\x07 ok\n", "a.rs ok\n");
        check(b"\x1b] no end\n\x1b[\nnext\n", "] no end\n\nnext\n");
        check(b"10%\r20%\n\0\0\0", "10% 20%\n\n");
    }

    #[test]
    fn splits_blocks_at_line_boundaries_for_any_size() {
        let text = "first\nsecond, a longer line\n\nlast";
        for size in [1, 2, 7, 100] {
            let mut reader = ByteStream::from_reader(text.as_bytes()).unwrap().into_lines(UTF_8);
            let blocks: Vec<_> =
                std::iter::from_fn(|| reader.read_next_block(size).ok().filter(|b| !b.is_empty())).collect();
            assert_eq!(blocks.concat(), text.as_bytes());
            assert!(blocks[..blocks.len() - 1].iter().all(|block| block.ends_with(b"\n")));
        }
    }
}
