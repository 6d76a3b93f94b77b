//! Opens a connection to a server, directly or through a proxy.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Intercept;
use tower::{BoxError, ServiceExt, service_fn};

use crate::error::{RequestError, describe_root_cause};
use crate::network::{Network, SystemNetwork};
use crate::stream::Stream;

/// The delay between connection attempts to successive addresses, as in RFC 8305.
const CONNECTION_ATTEMPT_DELAY: Duration = Duration::from_millis(250);

/// Which address a connection goes to.
pub enum Destination {
    /// The host of the URL. As in curl, the proxy resolves it unless its scheme is `socks4` or `socks5`, and an HTTP
    /// proxy receives an `http` request without a tunnel.
    Host,
    /// The host of the URL, by a tunnel if there is a proxy. Every kind of proxy that can resolve it does so.
    TunnelToHost,
    /// One of these addresses, by a tunnel if there is a proxy. The host of the URL is not resolved.
    Addresses(Vec<SocketAddr>),
}

/// How a [`Client`](crate::Client) reaches its server. The default connects directly and uses HTTP/1.1.
pub struct Connector {
    pub network: Arc<dyn Network>,
    pub proxy: Option<Intercept>,
    pub destination: Destination,
    /// The limit for name resolution, the tunnel and the TLS handshake together.
    pub timeout: Duration,
    pub allows_http2: bool,
}

impl Default for Connector {
    fn default() -> Self {
        let network = Arc::new(SystemNetwork);
        Self { network, proxy: None, destination: Destination::Host, timeout: Duration::MAX, allows_http2: false }
    }
}

impl Connector {
    /// Returns the proxy if it receives requests for `uri` without a tunnel.
    pub(crate) fn get_forwarding_proxy(&self, uri: &Uri) -> Option<&Intercept> {
        let is_forwardable = matches!(self.destination, Destination::Host) && uri.scheme_str() == Some("http");
        self.proxy.as_ref().filter(|proxy| is_forwardable && matches!(proxy.uri().scheme_str(), Some("http" | "https")))
    }

    pub(crate) async fn open_connection(self: Arc<Self>, uri: Uri) -> Result<Stream, RequestError> {
        let connection = tokio::time::timeout(self.timeout, async {
            let stream = self.open_route(&uri).await;
            let stream = stream.map_err(|error| RequestError::Connect { cause: describe_root_cause(error) })?;
            if uri.scheme_str() != Some("https") {
                return Ok(stream);
            }
            let stream = stream.start_tls(get_host(&uri), self.allows_http2).await;
            stream.map_err(|error| RequestError::Tls { cause: describe_root_cause(error) })
        });
        connection.await.map_err(|_| RequestError::Connect { cause: "the connection timed out".into() })?
    }

    async fn open_route(&self, uri: &Uri) -> Result<Stream, BoxError> {
        let Some(proxy) = &self.proxy else {
            return self.connect_without_proxy(self.resolve_destination(uri).await?).await;
        };
        if self.get_forwarding_proxy(uri).is_some() {
            let mut stream = self.connect_to_proxy(proxy.uri()).await?;
            stream.is_forwarded = true;
            return Ok(stream);
        }
        match (&self.destination, proxy.uri().scheme_str()) {
            (Destination::Addresses(_), _) | (Destination::Host, Some("socks5")) | (_, Some("socks4")) => {
                let addresses = self.resolve_destination(uri).await?;
                race_connections(addresses, async |address| self.open_tunnel(proxy, address.to_string().parse()?).await)
                    .await
            }
            _ => self.open_tunnel(proxy, uri.clone()).await,
        }
    }

    async fn resolve_destination(&self, uri: &Uri) -> Result<Vec<SocketAddr>, BoxError> {
        match &self.destination {
            Destination::Addresses(addresses) => Ok(addresses.clone()),
            _ => Ok(self.network.resolve(get_host(uri), get_port(uri)).await?),
        }
    }

    async fn connect_without_proxy(&self, addresses: Vec<SocketAddr>) -> Result<Stream, BoxError> {
        race_connections(addresses, async |address| Ok(Stream::from_tcp(self.network.connect(address).await?))).await
    }

    async fn connect_to_proxy(&self, uri: &Uri) -> Result<Stream, BoxError> {
        let addresses = self.network.resolve(get_host(uri), get_port(uri)).await?;
        let stream = self.connect_without_proxy(addresses).await?;
        if uri.scheme_str() == Some("https") { stream.start_tls(get_host(uri), false).await } else { Ok(stream) }
    }

    async fn open_tunnel(&self, proxy: &Intercept, target: Uri) -> Result<Stream, BoxError> {
        let proxy_uri = proxy.uri().clone();
        let mut stream = Some(self.connect_to_proxy(&proxy_uri).await?);
        let transport = service_fn(move |_| {
            std::future::ready(stream.take().ok_or_else(|| io::Error::other("the connection is in use")))
        });
        Ok(match (proxy.uri().scheme_str(), proxy.raw_auth()) {
            (Some("http" | "https"), _) => {
                let mut headers = HeaderMap::new();
                headers.insert(header::USER_AGENT, HeaderValue::from_static(crate::USER_AGENT));
                headers.extend(proxy.basic_auth().map(|value| (header::PROXY_AUTHORIZATION, value.clone())));
                Tunnel::new(proxy_uri, transport).with_headers(headers).oneshot(target).await?
            }
            (Some("socks4" | "socks4a"), _) => SocksV4::new(proxy_uri, transport).oneshot(target).await?,
            (_, Some((user, password))) => {
                SocksV5::new(proxy_uri, transport).with_auth(user.into(), password.into()).oneshot(target).await?
            }
            (_, None) => SocksV5::new(proxy_uri, transport).oneshot(target).await?,
        })
    }
}

/// Returns the first connection that opens. Each attempt starts when an earlier one fails or has stalled.
async fn race_connections<F: Future<Output = Result<Stream, BoxError>>>(
    addresses: Vec<SocketAddr>,
    connect: impl Fn(SocketAddr) -> F,
) -> Result<Stream, BoxError> {
    let mut addresses = addresses.into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut last_error = "the name has no address".into();
    loop {
        attempts.extend(addresses.next().map(&connect));
        match tokio::time::timeout(CONNECTION_ATTEMPT_DELAY, attempts.next()).await {
            Ok(Some(Ok(stream))) => return Ok(stream),
            Ok(Some(Err(error))) => last_error = error,
            Ok(None) => return Err(last_error),
            Err(_) => {}
        }
    }
}

/// Returns the host of `uri` without the brackets of an IPv6 address.
fn get_host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn get_port(uri: &Uri) -> u16 {
    uri.port_u16().unwrap_or(match uri.scheme_str() {
        Some("http") => 80,
        Some("https") => 443,
        _ => 1080,
    })
}
