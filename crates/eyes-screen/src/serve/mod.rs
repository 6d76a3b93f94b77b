//! `screen serve`: the line-JSON protocol of the dsh-whale-eyes daemon, for scripts written against it.
//!
//! This module alone watches for window changes and writes files.

mod captures;
mod error;
mod events;
mod pages;
#[cfg(test)]
mod tests;
mod transport;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Instant, SystemTime};

use eyes_mask::Masker;
use serde::Deserialize;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use self::error::RequestError;
use crate::desktop::Area;
use crate::{Budget, Digest, DigestOptions, Screen};
pub use captures::CaptureDirectory;
use events::Events;

/// The fields of all operations. Unknown fields are ignored, as in dsh-whale-eyes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    op: String,
    token: Option<String>,
    budget: Option<Budget>,
    values: Option<bool>,
    since: Option<i64>,
    port: Option<u16>,
    x: Option<i32>,
    y: Option<i32>,
    w: Option<i32>,
    h: Option<i32>,
    scale: Option<f64>,
    prune: Option<bool>,
    keep: Option<usize>,
}

/// The port on which a request arrived, and the token that it must contain.
#[derive(Clone, Copy)]
struct ListenerAuth<'a> {
    port: u16,
    token: &'a str,
}

/// The state of a `screen serve` process.
pub struct Server<'a> {
    screen: &'a Screen,
    masker: &'a Masker,
    /// `None` unless capture is allowed.
    captures: Option<CaptureDirectory>,
    events: Events,
    start_instant: Instant,
    start_unix_seconds: u64,
    has_read_digest: AtomicBool,
    stopping: AtomicBool,
}

impl<'a> Server<'a> {
    /// Creates a server. The capture operations are enabled only if `captures` is given.
    pub fn new(screen: &'a Screen, masker: &'a Masker, captures: Option<CaptureDirectory>) -> Self {
        Self {
            screen,
            masker,
            captures,
            events: Events::default(),
            start_instant: Instant::now(),
            start_unix_seconds: get_unix_seconds(),
            has_read_digest: AtomicBool::new(false),
            stopping: AtomicBool::new(false),
        }
    }

    /// Handles one request line. `auth` is `None` for standard input, which requires no token.
    fn handle_request(&self, line: &[u8], auth: Option<ListenerAuth<'_>>) -> Value {
        // Windows PowerShell starts a UTF-8 stream with a byte-order mark.
        let request: Request = match serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)) {
            Ok(request) => request,
            Err(error) => return build_error_reply(RequestError::InvalidJson(error)),
        };
        let request_token = request.token.as_deref().unwrap_or_default().as_bytes();
        let authorized = auth.is_none_or(|auth| auth.token.as_bytes().ct_eq(request_token).into());
        let reply = match request.op.as_str() {
            "ping" | "info" => Ok(self.build_status_reply(auth)),
            _ if !authorized => Err(RequestError::Unauthorized),
            "digest" => self.handle_digest(&request),
            "events" => {
                self.sample_active_window();
                Ok(self.events.list_events_since(request.since.unwrap_or(0)))
            }
            "pages" => return pages::list_pages(self.masker, request.port.unwrap_or(pages::DEFAULT_PORT)),
            "region" | "screen" => self.handle_capture(&request),
            "captures" => self.require_capture_directory().and_then(|captures| {
                captures.list_or_prune_captures(request.prune.unwrap_or(false), request.keep.unwrap_or(20))
            }),
            "stop" => {
                self.stopping.store(true, Ordering::SeqCst);
                Ok(json!({"ok": true, "stopping": true, "pid": std::process::id()}))
            }
            _ => Err(RequestError::UnknownOperation),
        };
        reply.unwrap_or_else(build_error_reply)
    }

    /// Replies to `ping` and `info`. They require no token, so the reply has no screen content and no path.
    fn build_status_reply(&self, auth: Option<ListenerAuth<'_>>) -> Value {
        json!({
            "ok": true,
            "version": env!("CARGO_PKG_VERSION"),
            "pid": std::process::id(),
            "port": auth.map(|auth| auth.port),
            "started": self.start_unix_seconds,
            "up_s": self.start_instant.elapsed().as_secs(),
            "seq": self.events.get_last_sequence_number(),
            "ready": true,
        })
    }

    fn handle_digest(&self, request: &Request) -> Result<Value, RequestError> {
        let start = Instant::now();
        let options =
            DigestOptions { budget: request.budget.unwrap_or_default(), include_text: request.values.unwrap_or(false) };
        let digest = self.screen.read_digest(self.masker, options)?;
        self.events.record_query();
        let mut reply = build_digest_reply(&digest, options.budget, start);
        reply["cold"] = (!self.has_read_digest.swap(true, Ordering::Relaxed)).into();
        Ok(reply)
    }

    fn handle_capture(&self, request: &Request) -> Result<Value, RequestError> {
        let captures = self.require_capture_directory()?;
        let area = match (request.op.as_str(), request.w, request.h) {
            ("screen", ..) => Area::UNBOUNDED,
            (_, Some(width), Some(height)) => Area::new(request.x.unwrap_or(0), request.y.unwrap_or(0), width, height),
            _ => return Err(RequestError::MissingSize),
        };
        captures.capture_to_file(self.screen, area, request.scale.unwrap_or(0.5))
    }

    fn require_capture_directory(&self) -> Result<&CaptureDirectory, RequestError> {
        self.captures.as_ref().ok_or(RequestError::CaptureDisabled)
    }

    fn sample_active_window(&self) {
        self.events.record_active_window(|| self.screen.get_active_window(self.masker));
    }
}

/// Builds the reply to `digest`, which `screen --json` also prints. `start` is when the request began.
pub fn build_digest_reply(digest: &Digest, budget: Budget, start: Instant) -> Value {
    let tokens = digest.estimate_tokens();
    let summary = digest.to_string();
    json!({"ok": true, "ms": get_elapsed_ms(start), "tokens": tokens, "budget": budget, "digest": digest, "summary": summary})
}

fn build_error_reply(error: RequestError) -> Value {
    json!({"ok": false, "error": error.to_string()})
}

fn get_elapsed_ms(start: Instant) -> u64 {
    start.elapsed().as_millis() as u64
}

fn get_unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}
