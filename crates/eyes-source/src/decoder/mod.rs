//! Decodes documents in child processes, so that a parser that crashes, hangs or exhausts memory fails one file only.
//!
//! The child is this program, started with [`DECODER_ARGUMENT`]. It serves one request after another, so a directory of
//! small documents needs few processes.

mod command;
mod protocol;
mod server;
mod tesseract;

use std::io;
use std::path::PathBuf;
use std::process::Child;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use eyes_formats::{DecodeError, Options};
use eyes_text::Document;
use parking_lot::Mutex;

use crate::context::SourceLimits;
use crate::control::ReadControl;
use crate::error::ReadError;
use protocol::{
    OUT_OF_MEMORY_CODE, POLL_INTERVAL, Request, Response, compute_memory_limit, receive_message, send_message,
};
pub use server::serve_decoder;
use tesseract::OcrConfig;
pub use tesseract::OcrOutcome;

/// The only argument of a program that is to call [`serve_decoder`].
pub const DECODER_ARGUMENT: &str = "--decode-documents";

/// The share of the timeout that OCR may use. The rest is for returning the pages that were read.
const OCR_TIME_SHARE: f64 = 0.9;

/// The idle decoder processes of one job. They are killed when it ends.
#[derive(Default)]
pub struct DecoderPool {
    idle: Mutex<Vec<Decoder>>,
    ocr_config: OnceLock<OcrConfig>,
    /// When the job's first image file was decoded.
    first_image_time: OnceLock<Instant>,
}

/// The result of decoding one file.
pub struct Decoded {
    pub document: Result<Document, DecodeError>,
    pub ocr_outcome: OcrOutcome,
}

struct Decoder(Child);

impl DecoderPool {
    /// Returns the OCR configuration, which is resolved once for the job.
    pub fn resolve_ocr_config(&self, limits: &SourceLimits) -> &OcrConfig {
        self.ocr_config.get_or_init(|| OcrConfig::from_settings(&limits.ocr))
    }

    /// Decodes the file `bytes`. An error means that the decoder process gave no response.
    pub fn decode_document(
        &self,
        bytes: &[u8],
        options: Options,
        limits: &SourceLimits,
        control: &ReadControl,
    ) -> Result<Decoded, ReadError> {
        let mut ocr_timeout = Duration::from_secs_f64(limits.extract_timeout_s * OCR_TIME_SHARE);
        // All image files share one timeout, so that a directory of photographs cannot stall a search for hours.
        if eyes_formats::is_image_head(bytes) {
            ocr_timeout = ocr_timeout.saturating_sub(self.first_image_time.get_or_init(Instant::now).elapsed());
        }
        let request = Request { options, ocr: self.resolve_ocr_config(limits).clone(), ocr_timeout };
        let idle = self.idle.lock().pop();
        let mut decoder =
            idle.map_or_else(Decoder::start, Ok).map_err(|error| ReadError::DecoderUnavailable(error.to_string()))?;
        let decoded = decoder.send_request(&request, bytes, limits.extract_timeout_s, control)?;
        self.idle.lock().push(decoder);
        tracing::debug!(byte_count = bytes.len(), ocr = ?decoded.ocr_outcome, "decoded a document");
        Ok(decoded)
    }
}

impl Decoder {
    fn start() -> io::Result<Self> {
        // On Linux this link stays valid when an upgrade replaces the program under a running server.
        let own_link = PathBuf::from("/proc/self/exe");
        let program = std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or(own_link);
        command::create_isolated_command(&program).arg(DECODER_ARGUMENT).spawn().map(Decoder)
    }

    /// Sends `request` and waits for the response. After an error the process has ended.
    fn send_request(
        &mut self,
        request: &Request,
        bytes: &[u8],
        timeout_s: f64,
        control: &ReadControl,
    ) -> Result<Decoded, ReadError> {
        let deadline = Instant::now() + Duration::from_secs_f64(timeout_s);
        let mut stdin = self.0.stdin.take().expect("standard input is piped");
        let mut stdout = self.0.stdout.take().expect("standard output is piped");
        let response = thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let pipes = (&mut stdin, &mut stdout);
            scope.spawn(move || {
                sender.send(send_message(pipes.0, request, bytes).and_then(|()| receive_response(pipes.1))).ok()
            });
            let error = loop {
                match receiver.recv_timeout(POLL_INTERVAL.min(deadline.saturating_duration_since(Instant::now()))) {
                    Ok(response) => return Ok(response),
                    Err(_) if Instant::now() >= deadline => break ReadError::DecoderTimeout(timeout_s),
                    Err(_) if control.is_cancelled() => break ReadError::Cancelled,
                    Err(_) => {}
                }
            };
            // This also unblocks the thread that waits on the pipes.
            self.0.kill().ok();
            Err(error)
        })?;
        self.0.stdin = Some(stdin);
        self.0.stdout = Some(stdout);
        response.map_err(|_| ReadError::Document(self.diagnose_exit(bytes)))
    }

    /// Describes why the process ended while it was decoding `document`.
    fn diagnose_exit(&mut self, document: &[u8]) -> String {
        // Waiting closes the input, which ends a process that is still running.
        let status = self.0.wait().ok();
        tracing::debug!(?status, "the decoder process ended");
        if status.and_then(|status| status.code()) == Some(OUT_OF_MEMORY_CODE) {
            let reason = format!("reading it needs over {} MB of memory", compute_memory_limit(document) >> 20);
            return DecodeError::from_exceeded_limit(reason).to_string();
        }
        let status = status.map_or_else(|| "unknown status".to_owned(), |status| status.to_string());
        format!(
            "the decoder stopped on it ({status}); if the file opens in its own program, please report this as a bug"
        )
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn receive_response(stream: impl io::Read) -> io::Result<Decoded> {
    let (Response { layout, ocr_outcome }, text) = receive_message(stream)?;
    let text = String::from_utf8(text).map_err(io::Error::other)?;
    Ok(Decoded { document: layout.map(|layout| Document { text, layout }), ocr_outcome })
}
