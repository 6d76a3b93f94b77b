//! Fetches a URL without letting it reach this machine or its network.
//!
//! A URL may come from a page or a log that an agent has read, so every hop is checked: its form, its port, and each
//! address that its name has.

mod address;
mod error;
#[cfg(test)]
mod tests;

use std::io::{Cursor, Read};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::Encoding;
use eyes_http::header::{self, HeaderName};
use eyes_http::{
    Bytes, Client, Connector, Destination, Incoming, Network, ProxySettings, Request, RequestError, Response,
    StatusCode, SystemNetwork, USER_AGENT, Uri, read_body,
};
use url::{Host, Position, Url};

use crate::control::ReadControl;
use crate::environment::read_variable;
use crate::error::ReadError;
use crate::runtime::block_on;
use crate::stream::ByteStream;
use error::{FetchError, MAX_REDIRECTS};

/// The settings of the same names.
#[derive(Debug, Clone)]
pub struct UrlPolicy {
    pub url_input: bool,
    pub url_timeout_s: f64,
    pub url_contact: Option<String>,
    pub url_allow_hosts: Vec<String>,
    pub max_url_bytes: u64,
}

/// Downloads `url` under `policy`, following redirects.
pub fn fetch_page(url: &str, policy: &UrlPolicy, control: &ReadControl) -> Result<Page, ReadError> {
    let proxies = ProxySettings::from_variables(read_variable);
    let fetcher = Fetcher { settings: policy, proxies, network: Arc::new(SystemNetwork) };
    let page = block_on(control.cancellation.run_until_cancelled(fetcher.fetch_url(url)));
    Ok(page.ok_or(ReadError::Cancelled)??)
}

impl Page {
    /// Returns the encoding that the `charset` parameter of the content type names.
    pub fn parse_charset(&self) -> Option<&'static Encoding> {
        let mut parameters = self.content_type.split(';').filter_map(|parameter| parameter.split_once('='));
        let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
        Encoding::for_label_no_replacement(label.trim().trim_matches('"').as_bytes())
    }
}

/// A downloaded page or file.
#[derive(Debug)]
pub struct Page {
    /// The decompressed body.
    pub body: Vec<u8>,
    pub file_name: String,
    pub content_type: String,
}

struct Fetcher<'a> {
    settings: &'a UrlPolicy,
    proxies: ProxySettings,
    network: Arc<dyn Network>,
}

impl Fetcher<'_> {
    async fn fetch_url(&self, url: &str) -> Result<Page, FetchError> {
        if !self.settings.url_input {
            return Err(FetchError::Disabled);
        }
        let url = Url::parse(url).map_err(FetchError::InvalidUrl)?;
        let seconds = self.settings.url_timeout_s;
        let page = tokio::time::timeout(Duration::from_secs_f64(seconds), self.follow_redirects(url)).await;
        page.map_err(|_| FetchError::TimedOut { seconds })?
    }

    async fn follow_redirects(&self, mut url: Url) -> Result<Page, FetchError> {
        for redirect_count in 0..=MAX_REDIRECTS {
            let response = match self.send_get_request(&url).await {
                Err(error) if redirect_count > 0 => return Err(FetchError::AfterRedirect(Box::new(error))),
                response => response?,
            };
            let location = get_header_text(&response, header::LOCATION);
            match response.status() {
                StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                    return self.read_page(&url, response).await;
                }
                status if status.is_redirection() && !location.is_empty() => {
                    url = url.join(&location).map_err(FetchError::InvalidRedirect)?;
                }
                status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                    return Err(FetchError::Unauthorized(status));
                }
                status => return Err(FetchError::UnexpectedStatus(status)),
            }
        }
        Err(FetchError::TooManyRedirects)
    }

    async fn send_get_request(&self, url: &Url) -> Result<Response<Incoming>, FetchError> {
        let (Some(host), Some(port), "http" | "https") = (url.host(), url.port_or_known_default(), url.scheme()) else {
            return Err(FetchError::UnsupportedScheme(url.scheme().to_owned()));
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(FetchError::HasCredentials);
        }
        let request = self
            .build_request(url)
            .map_err(|error| FetchError::RequestFailed { host: host.to_string(), cause: error.to_string() })?;
        let connector = self.create_connector(request.uri(), &host, port).await?;
        let is_proxied = connector.proxy.is_some();
        let authority = format!("{host}:{port}");
        Client::new(connector).send_request(request).await.map_err(|error| match error {
            RequestError::Connect { cause } if is_proxied => FetchError::UnreachableByProxy { authority, cause },
            RequestError::Connect { cause } => FetchError::Unreachable { authority, cause },
            error => FetchError::RequestFailed { host: host.to_string(), cause: error.to_string() },
        })
    }

    /// Resolves `host` once, validates its addresses, and returns a connector that reaches only those.
    async fn create_connector(&self, uri: &Uri, host: &Host<&str>, port: u16) -> Result<Connector, FetchError> {
        let authority = format!("{host}:{port}");
        let is_allowed =
            self.settings.url_allow_hosts.iter().any(|entry| parse_allowed_host(entry).as_ref() == Some(&authority));
        if !is_allowed && !matches!(port, 80 | 443) {
            return Err(FetchError::DeniedPort { port, authority });
        }
        let addresses = match *host {
            Host::Domain(name) => self.network.resolve(name, port).await,
            Host::Ipv4(address) => Ok(vec![SocketAddr::from((address, port))]),
            Host::Ipv6(address) => Ok(vec![SocketAddr::from((address, port))]),
        };
        let host = host.to_string();
        let resolved = addresses.as_deref().unwrap_or_default();
        let special_kind = resolved.iter().find_map(|address| address::classify_special_address(address.ip()));
        if let Some(kind) = special_kind.filter(|_| !is_allowed) {
            return Err(FetchError::DeniedAddress { host, kind, authority });
        }

        let is_loopback = resolved.iter().any(|address| address.ip().to_canonical().is_loopback());
        let proxy = self.proxies.find_proxy(uri)?.filter(|_| !is_loopback);
        let destination = match addresses {
            // Only a host in `url_allow_hosts` may be resolved by the proxy.
            _ if is_allowed && proxy.is_some() => Destination::TunnelToHost,
            Ok(addresses) => Destination::Addresses(addresses),
            Err(cause) if proxy.is_some() => return Err(FetchError::HostNotCheckable { host, cause, authority }),
            Err(cause) => return Err(FetchError::HostNotFound { host, cause }),
        };
        Ok(Connector { network: self.network.clone(), proxy, destination, ..Connector::default() })
    }

    fn build_request(&self, url: &Url) -> Result<Request<Bytes>, RequestError> {
        let contact =
            self.settings.url_contact.as_ref().map(|contact| format!(" ({})", contact.replace(char::is_control, " ")));
        let request = Request::get(&url[..Position::AfterQuery])
            .header(header::HOST, &url[Position::BeforeHost..Position::AfterPort])
            .header(header::USER_AGENT, format!("{USER_AGENT}{}", contact.unwrap_or_default()))
            .header(header::ACCEPT_ENCODING, "gzip");
        Ok(request.body(Bytes::new())?)
    }

    async fn read_page(&self, url: &Url, mut response: Response<Incoming>) -> Result<Page, FetchError> {
        let limit = self.settings.max_url_bytes;
        let compression = get_header_text(&response, header::CONTENT_ENCODING).to_ascii_lowercase();
        if matches!(compression.as_str(), "br" | "deflate" | "compress") {
            return Err(FetchError::UnsupportedEncoding(compression));
        }
        let body = read_body(response.body_mut(), limit).await.map_err(|error| match error {
            RequestError::TooLarge { limit } => ReadError::TooLarge { setting: "max_url_bytes", limit }.into(),
            error => FetchError::Interrupted { cause: error.to_string() },
        })?;
        Ok(Page {
            body: decompress_body(body, limit)?,
            file_name: url.path().rsplit('/').next().unwrap_or_default().to_owned(),
            content_type: get_header_text(&response, header::CONTENT_TYPE),
        })
    }
}

/// An entry of `url_allow_hosts` in the form that a URL's host and port are compared in, if it is `host:port`.
pub fn parse_allowed_host(entry: &str) -> Option<String> {
    let (host, port) = entry.trim().rsplit_once(':')?;
    Some(format!("{}:{}", Host::parse(host).ok().filter(|_| !host.contains('*'))?, port.parse::<u16>().ok()?))
}

/// Removes the transfer compression and then that of the file, so that `limit` applies to the decompressed size.
fn decompress_body(mut body: Vec<u8>, limit: u64) -> Result<Vec<u8>, FetchError> {
    for _ in 0..3 {
        let bytes = ByteStream::from_reader(Cursor::new(body)).map_err(|error| ReadError::Io(error.to_string()))?;
        let compression = bytes.compression;
        body = Vec::new();
        let read = bytes.into_reader().take(limit.saturating_add(1)).read_to_end(&mut body);
        read.map_err(|cause| FetchError::CorruptData { compression: compression.unwrap_or_default(), cause })?;
        if body.len() as u64 > limit {
            return Err(ReadError::TooLarge { setting: "max_url_bytes", limit }.into());
        }
        if compression.is_none() {
            return Ok(body);
        }
    }
    Err(FetchError::NestedCompression)
}

fn get_header_text(response: &Response<Incoming>, name: HeaderName) -> String {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into()).unwrap_or_default()
}
