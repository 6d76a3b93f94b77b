//! The messages between a job and its decoder process. Each is a JSON header and a body, both prefixed by their length.

use std::io::{self, BufWriter, Read, Write};
use std::time::Duration;

use eyes_formats::{DecodeError, Options};
use eyes_text::Layout;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tesseract::{OcrConfig, OcrOutcome};

/// The exit code of a decoder that exceeded its memory limit.
pub const OUT_OF_MEMORY_CODE: i32 = 75;
/// How often the parent checks for cancellation, and the decoder checks its memory use.
pub const POLL_INTERVAL: Duration = Duration::from_millis(10);
const BASE_MEMORY_BYTES: usize = 1 << 30;

/// The header of a request. The body is the file.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub options: Options,
    pub ocr: OcrConfig,
    /// The time after which the remaining pages are reported as unread.
    pub ocr_timeout: Duration,
}

/// The header of a response. The body is the document's text.
#[derive(Serialize, Deserialize)]
pub struct Response {
    pub layout: Result<Layout, DecodeError>,
    pub ocr_outcome: OcrOutcome,
}

/// Returns the number of bytes of memory that decoding the file `document` may use.
pub fn compute_memory_limit(document: &[u8]) -> usize {
    BASE_MEMORY_BYTES.saturating_add(document.len().saturating_mul(4))
}

/// Writes one message to `stream`.
pub fn send_message(stream: impl Write, header: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut stream = BufWriter::new(stream);
    for part in [&serde_json::to_vec(header)?, body] {
        stream.write_all(&(part.len() as u64).to_le_bytes())?;
        stream.write_all(part)?;
    }
    stream.flush()
}

/// Reads one message from `stream`.
pub fn receive_message<Header: DeserializeOwned>(mut stream: impl Read) -> io::Result<(Header, Vec<u8>)> {
    let header = serde_json::from_slice(&read_length_prefixed_bytes(&mut stream)?)?;
    Ok((header, read_length_prefixed_bytes(&mut stream)?))
}

fn read_length_prefixed_bytes(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut prefix = [0; 8];
    stream.read_exact(&mut prefix)?;
    let length = u64::from_le_bytes(prefix);
    let mut part = Vec::new();
    part.try_reserve_exact(length as usize)?;
    stream.take(length).read_to_end(&mut part)?;
    if part.len() as u64 == length { Ok(part) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
