//! A browser's tabs, from its DevTools port on this machine.

use std::time::{Duration, Instant};

use eyes_http::{Bytes, Client, Connector, Request, read_body};
use eyes_mask::Masker;
use serde::Deserialize;
use serde_json::{Value, json};

use super::get_elapsed_ms;
use crate::blocklist::mentions_password_manager;
use crate::digest::MAX_TITLE_CHARS;
use crate::text::{sanitize_text, truncate_text};

/// The conventional DevTools port.
pub const DEFAULT_PORT: u16 = 9222;
const MAX_URL_CHARS: usize = 90;
const MAX_RESPONSE_BYTES: u64 = 10 << 20;
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Target {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    url: String,
}

/// Builds the reply to `pages` for the browser on `port`.
pub fn list_pages(masker: &Masker, port: u16) -> Value {
    let start = Instant::now();
    let Some(targets) = fetch_targets(port) else {
        let hint = format!("start the browser with --remote-debugging-port={port}");
        return json!({"ok": false, "error": format!("no DevTools server answers on port {port}"), "hint": hint});
    };
    let reportable = targets.iter().filter(|target| is_reportable_page(target));
    let pages: Vec<_> = reportable.map(|target| build_page_entry(masker, target, port)).collect();
    json!({"ok": true, "ms": get_elapsed_ms(start), "count": pages.len(), "pages": pages, "error": null})
}

fn is_reportable_page(target: &Target) -> bool {
    let is_valid_id =
        target.id.len() <= 64 && target.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    target.kind == "page"
        && is_valid_id
        && !mentions_password_manager(&target.title)
        && !mentions_password_manager(&target.url)
}

fn build_page_entry(masker: &Masker, target: &Target, port: u16) -> Value {
    json!({
        "id": target.id,
        "title": truncate_text(&sanitize_text(masker, &target.title), MAX_TITLE_CHARS),
        "url": truncate_text(&sanitize_text(masker, &target.url), MAX_URL_CHARS),
        // Not copied from the response, so the process on `port` cannot direct a client to another address.
        "ws": format!("ws://127.0.0.1:{port}/devtools/page/{}", target.id),
    })
}

/// Requests the target list from the loopback `port`, without a proxy and without following redirects.
///
/// The cause of a failure is discarded, because it could quote the response of another service on `port`.
fn fetch_targets(port: u16) -> Option<Vec<Target>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let request = Request::get(format!("http://127.0.0.1:{port}/json/list")).body(Bytes::new()).ok()?;
    let download = async {
        let response = Client::new(Connector::default()).send_request(request).await.ok();
        let mut response = response.filter(|response| response.status().is_success())?;
        read_body(response.body_mut(), MAX_RESPONSE_BYTES).await.ok()
    };
    let body = runtime.block_on(async { tokio::time::timeout(TIMEOUT, download).await.ok()? })?;
    serde_json::from_slice(&body).ok()
}
