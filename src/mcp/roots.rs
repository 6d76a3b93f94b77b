//! The client's workspace directories, by the MCP request `roots/list`.

#![expect(
    deprecated,
    reason = "the protocol deprecates roots, but clients have no other way to name their directories"
)]

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, InputRequest, InputRequests, InputRequiredResult, ListRootsRequest, ListRootsResult,
};
use rmcp::service::RequestContext;
use tokio::time::timeout;
use url::Url;

const REQUEST_KEY: &str = "roots";
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(5);

/// Fetches the roots at each call, since the user can add a directory at any time and not every client reports that.
#[derive(Default)]
pub struct ClientRoots {
    /// The last response, which is used when a later request fails.
    last_roots: Mutex<Vec<PathBuf>>,
    /// Set after a timeout, so that a client that never responds delays only one call.
    is_unresponsive: AtomicBool,
}

impl ClientRoots {
    /// Returns the client's directories, which are none if it does not offer roots.
    ///
    /// From protocol 2026-07-28 a server cannot send requests. The `Err` is then the result to return from the call,
    /// and the client repeats the call with its roots.
    pub async fn fetch_roots(
        &self,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<Vec<PathBuf>, Box<InputRequiredResult>> {
        if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
            return Ok(Vec::new());
        }
        let response = if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            self.send_request(context).await
        } else if request.input_responses.is_none() && request.request_state.is_none() {
            let requests = [(REQUEST_KEY.to_owned(), InputRequest::ListRoots(ListRootsRequest::default()))];
            return Err(InputRequiredResult::new(Some(InputRequests::from(requests)), Some(REQUEST_KEY.into())).into());
        } else {
            let response = request.input_responses.as_ref().and_then(|responses| responses.get(REQUEST_KEY));
            response.and_then(|response| serde_json::from_value(response.clone()).ok())
        };
        let mut last_roots = self.last_roots.lock().expect("nothing panics under this lock");
        if let Some(ListRootsResult { roots, .. }) = response {
            *last_roots = roots.iter().filter_map(|root| parse_file_uri(&root.uri)).collect();
        }
        Ok(last_roots.clone())
    }

    async fn send_request(&self, context: &RequestContext<RoleServer>) -> Option<ListRootsResult> {
        if self.is_unresponsive.load(Ordering::Relaxed) {
            return None;
        }
        let response = timeout(RESPONSE_TIMEOUT, context.peer.list_roots()).await;
        if response.is_err() {
            tracing::debug!("the client did not respond to roots/list");
            self.is_unresponsive.store(true, Ordering::Relaxed);
        }
        response.ok()?.ok()
    }
}

fn parse_file_uri(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}
