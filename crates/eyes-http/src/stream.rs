//! Byte streams: TLS, and the adapter for hyper's connection pool.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_rustls::TlsConnector;
use tower::BoxError;

/// Loaded on first use, because reading the root certificates is slow, and a minimal system has none.
static TLS_CONFIG: LazyLock<Result<Arc<ClientConfig>, rustls::Error>> = LazyLock::new(|| {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but cross-builds with a plain C compiler")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    Ok(builder.with_safe_default_protocol_versions()?.with_platform_verifier()?.with_no_client_auth().into())
});

trait Transport: Read + Write + Send {}
impl<T: Read + Write + Send> Transport for T {}

/// A TCP connection, with any tunnel and TLS layers on it.
pub(crate) struct Stream {
    transport: Pin<Box<dyn Transport>>,
    is_http2: bool,
    /// Whether the peer is a proxy that takes requests with absolute URLs.
    pub is_forwarded: bool,
}

impl Stream {
    /// Wraps `stream`, which has no layers yet.
    pub fn from_tcp(stream: tokio::net::TcpStream) -> Self {
        Self { transport: Box::pin(TokioIo::new(stream)), is_http2: false, is_forwarded: false }
    }

    /// Adds a TLS layer. The certificate must be for `host`, whichever address the stream goes to.
    pub async fn start_tls(self, host: &str, allows_http2: bool) -> Result<Self, BoxError> {
        let protocols = if allows_http2 { vec![b"h2".into(), b"http/1.1".into()] } else { Vec::new() };
        let server_name = ServerName::try_from(host.to_owned())?;
        let connector = TlsConnector::from(TLS_CONFIG.clone()?);
        let stream = connector.with_alpn(protocols).connect(server_name, TokioIo::new(self)).await?;
        let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok(Self { transport: Box::pin(TokioIo::new(stream)), is_http2, is_forwarded: false })
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        let connected = Connected::new().proxy(self.is_forwarded);
        if self.is_http2 { connected.negotiated_h2() } else { connected }
    }
}

impl Read for Stream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: ReadBufCursor) -> Poll<io::Result<()>> {
        self.transport.as_mut().poll_read(context, buffer)
    }
}

impl Write for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.transport.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.transport.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.transport.as_mut().poll_shutdown(context)
    }
}
