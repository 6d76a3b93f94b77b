//! The connection pool and the key of each model server.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use eyes_http::header::{self, HeaderValue};
use eyes_http::{Bytes, Client, Connector, ProxySettings, Request, RequestError, read_body};
use parking_lot::Mutex;
use serde_json::Value;
use url::{Origin, Url};

use crate::base_url::{UrlError, is_loopback};
use crate::error::SetupError;
use crate::json::unwrap_array;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const METADATA_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_METADATA_MB: usize = 32;

/// An API key whose `Debug` output omits the value.
#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(String);

impl ApiKey {
    /// Validates and trims `value`, which was read from the environment variable `variable`.
    pub fn new(variable: &str, value: &str) -> Result<Self, SetupError> {
        let key = value.trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SetupError::InvalidKey { variable: variable.to_owned() });
        }
        Ok(Self(key.to_owned()))
    }

    pub(crate) fn expose_secret(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}

/// The connection pools of one process, by server. The default uses no proxy.
#[derive(Default)]
pub struct Http {
    proxies: ProxySettings,
    clients: Mutex<HashMap<Origin, Client>>,
}

impl Http {
    /// Creates empty pools that use `proxies` for every server that is not on loopback.
    pub fn new(proxies: ProxySettings) -> Self {
        Self { proxies, clients: Mutex::default() }
    }

    pub(crate) fn create_connection(&self, url: &Url, key: Option<ApiKey>) -> Result<Connection, SetupError> {
        let uri = url.as_str().parse().map_err(|_| SetupError::InvalidServerUrl(UrlError::NotHttp))?;
        let proxy = if is_loopback(url) { None } else { self.proxies.find_proxy(&uri)? };
        let connector = Connector { proxy, timeout: CONNECT_TIMEOUT, allows_http2: true, ..Connector::default() };
        let client = self.clients.lock().entry(url.origin()).or_insert_with(|| Client::new(connector)).clone();
        Ok(Connection { client, key })
    }
}

/// An HTTP client and the key of the one server that it is used for.
#[derive(Clone)]
pub(crate) struct Connection {
    pub client: Client,
    pub key: Option<ApiKey>,
}

/// The response to a request that runs no model.
#[derive(Default)]
pub(crate) struct JsonResponse {
    pub status: u16,
    /// `Null` if the body is not JSON.
    pub body: Value,
}

impl Connection {
    /// Builds a POST request for `body`, or a GET request if it is `None`.
    pub fn build_request(&self, url: &Url, body: Option<&Value>) -> Result<Request<Bytes>, RequestError> {
        let mut request = Request::get(url.as_str());
        if body.is_some() {
            request = request.method("POST").header(header::CONTENT_TYPE, "application/json");
        }
        if let Some(key) = &self.key {
            let mut value = HeaderValue::try_from(format!("Bearer {}", key.0)).expect("a key is printable ASCII");
            value.set_sensitive(true);
            request = request.header(header::AUTHORIZATION, value);
        }
        let bytes = body.map(|body| serde_json::to_vec(body).expect("a JSON value serializes"));
        Ok(request.body(bytes.unwrap_or_default().into())?)
    }

    /// Sends a request that runs no model.
    pub async fn fetch_json(&self, url: Url, body: Option<&Value>) -> Result<JsonResponse, SetupError> {
        let download = tokio::time::timeout(METADATA_TIMEOUT, async {
            let mut response = self.client.send_request_with_decompression(self.build_request(&url, body)?).await?;
            let bytes = read_body(response.body_mut(), (MAX_METADATA_MB << 20) as u64).await?;
            let body = unwrap_array(serde_json::from_slice(&bytes).unwrap_or_default());
            Ok(JsonResponse { status: response.status().as_u16(), body })
        });
        match download.await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(RequestError::TooLarge { .. })) => {
                Err(SetupError::ResponseTooLarge { url: url.into(), limit_mb: MAX_METADATA_MB })
            }
            Ok(Err(error)) => Err(explain_unreachable_server(&url, error.to_string())),
            Err(_) => Err(explain_unreachable_server(&url, "operation timed out".into())),
        }
    }
}

/// Converts the `cause` of a transport error for `url` into a message with the likely fix.
pub(crate) fn explain_unreachable_server(url: &Url, cause: String) -> SetupError {
    let fix = match is_loopback(url) {
        _ if cause.contains("certificate") => "give it a certificate that this machine trusts",
        true => "start the server or correct its address",
        false => "check the network and the proxy",
    };
    SetupError::Unreachable { origin: url.origin().ascii_serialization(), cause, fix }
}
