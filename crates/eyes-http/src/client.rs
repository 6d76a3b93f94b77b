//! Requests and response bodies.

use std::error::Error;
use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Request, Response, Uri};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt, service_fn};
use tower_http::decompression::{Decompression, DecompressionBody};

use crate::connector::Connector;
use crate::error::{RequestError, describe_root_cause};
use crate::stream::Stream;

/// How often a request is repeated after an HTTP/2 server has declined to process it.
const MAX_REFUSED_STREAM_RETRIES: usize = 2;

/// A connection pool, which its clones share. It follows no redirect and keeps no cookie.
#[derive(Clone)]
pub struct Client {
    connector: Arc<Connector>,
    pool: legacy::Client<BoxCloneSyncService<Uri, Stream, RequestError>, Full<Bytes>>,
}

impl Client {
    /// Creates an empty pool that opens its connections with `connector`.
    pub fn new(connector: Connector) -> Self {
        let connector = Arc::new(connector);
        let pool_connector = connector.clone();
        let pool = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .http1_title_case_headers(true)
            .build(BoxCloneSyncService::new(service_fn(move |uri| pool_connector.clone().open_connection(uri))));
        Self { connector, pool }
    }

    /// Sends `request`, whose URI is absolute, and returns the response with its body as the server encoded it.
    pub async fn send_request(&self, mut request: Request<Bytes>) -> Result<Response<Incoming>, RequestError> {
        let credentials = self.connector.get_forwarding_proxy(request.uri()).and_then(|proxy| proxy.basic_auth());
        let headers = request.headers_mut();
        headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(crate::USER_AGENT));
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        headers.extend(credentials.map(|value| (header::PROXY_AUTHORIZATION, value.clone())));
        let mut retry_count = 0;
        loop {
            match self.pool.request(request.clone().map(Full::new)).await {
                Err(error) if retry_count < MAX_REFUSED_STREAM_RETRIES && is_refused_stream(&error) => retry_count += 1,
                response => return response.map_err(convert_error),
            }
        }
    }

    /// Sends `request` like [`send_request`](Self::send_request), but accepts and decodes gzip and deflate.
    pub async fn send_request_with_decompression(
        &self,
        request: Request<Bytes>,
    ) -> Result<Response<DecompressionBody<Incoming>>, RequestError> {
        Decompression::new(service_fn(|request| self.send_request(request))).oneshot(request).await
    }
}

/// Returns whether an HTTP/2 server has guaranteed that it did not process the request (RFC 9113, section 8.7).
fn is_refused_stream(error: &legacy::Error) -> bool {
    let cause = error.source().and_then(Error::source).and_then(|cause| cause.downcast_ref::<h2::Error>());
    cause.filter(|cause| cause.is_remote()).is_some_and(|cause| match cause.reason() {
        Some(h2::Reason::NO_ERROR) => cause.is_go_away(),
        reason => reason == Some(h2::Reason::REFUSED_STREAM),
    })
}

fn convert_error(error: legacy::Error) -> RequestError {
    let connector_error = error.source().and_then(|source| source.downcast_ref().cloned());
    connector_error.unwrap_or_else(|| RequestError::Transfer { cause: describe_root_cause(error) })
}

/// Returns the next bytes of `body` as soon as they arrive, or `None` at its end.
pub async fn read_chunk(
    body: &mut (impl Body<Data = Bytes, Error: Into<BoxError>> + Unpin),
) -> Result<Option<Bytes>, RequestError> {
    let frame = body.frame().await.transpose();
    let frame = frame.map_err(|error| RequestError::Transfer { cause: describe_root_cause(error) })?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// Reads all of `body`. A `Content-Length` above `limit` is refused before any of the body is read.
pub async fn read_body(
    body: &mut (impl Body<Data = Bytes, Error: Into<BoxError>> + Unpin),
    limit: u64,
) -> Result<Vec<u8>, RequestError> {
    let mut bytes = Vec::new();
    while body.size_hint().lower().saturating_add(bytes.len() as u64) <= limit {
        let Some(chunk) = read_chunk(body).await? else { return Ok(bytes) };
        bytes.extend_from_slice(&chunk);
    }
    Err(RequestError::TooLarge { limit })
}
