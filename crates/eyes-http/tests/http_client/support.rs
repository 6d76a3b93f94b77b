//! A fake network: whatever address is requested, the connection goes to the test's own loopback server.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex};

use eyes_http::{
    Bytes, Client, Connector, Incoming, Network, ProxySettings, Request, RequestError, Response, read_body,
};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;
use hyper::server::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

const TLS_HANDSHAKE: u8 = 22;

/// The server's TLS configuration. Creating it makes its certificate the only one that this process trusts.
static TLS_ACCEPTOR: LazyLock<TlsAcceptor> = LazyLock::new(|| {
    let identity = rcgen::generate_simple_self_signed(["server.test".into(), "proxy.test".into()]).unwrap();
    let path = format!("{}/eyes-http-roots.crt", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, identity.cert.pem()).unwrap();
    // SAFETY: These tests read the environment only through `std::env`, which takes a lock.
    unsafe { std::env::set_var("SSL_CERT_FILE", path) };
    #[allow(deprecated, reason = "the provider that the client uses")]
    let builder = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let mut config = builder.with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into()).unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Arc::new(config).into()
});

pub struct FakeNetwork {
    server: SocketAddr,
    /// Each lookup, connection, handshake and request, in order.
    events: Mutex<Vec<String>>,
}

impl Network for FakeNetwork {
    fn resolve<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, io::Result<Vec<SocketAddr>>> {
        self.record_event(format!("resolve {host}"));
        let address = if host == "proxy.test" { [10, 0, 0, 2] } else { [11, 0, 0, 1] };
        Box::pin(async move { Ok(vec![(address, port).into()]) })
    }

    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<TcpStream>> {
        self.record_event(format!("connect {address}"));
        match address.port() {
            1 => Box::pin(async { Err(io::ErrorKind::ConnectionRefused.into()) }),
            2 => Box::pin(std::future::pending()),
            _ => Box::pin(TcpStream::connect(self.server)),
        }
    }
}

trait Transport: AsyncBufRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncBufRead + AsyncWrite + Unpin + Send> Transport for T {}

impl FakeNetwork {
    pub async fn start() -> Arc<Self> {
        LazyLock::force(&TLS_ACCEPTOR);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let network = Arc::new(Self { server: listener.local_addr().unwrap(), events: Mutex::default() });
        let server = network.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(server.clone().serve_connection(Box::new(BufReader::new(stream))));
            }
        });
        network
    }

    /// Returns a connector on this network. An empty `proxy` means none.
    pub fn create_connector(self: &Arc<Self>, proxy: &str) -> Connector {
        let proxies = ProxySettings::from_variables(|name| (name == "ALL_PROXY").then(|| proxy.to_owned()));
        let proxy = proxies.find_proxy(&"http://server.test".parse().unwrap()).unwrap();
        Connector { network: self.clone(), proxy, ..Connector::default() }
    }

    pub fn format_events(&self) -> String {
        self.events.lock().unwrap().join("; ")
    }

    fn record_event(&self, event: String) {
        self.events.lock().unwrap().push(event);
    }

    /// Acts as every kind of proxy, with tunnels that end at itself, and then as the server.
    async fn serve_connection(self: Arc<Self>, mut stream: Box<dyn Transport>) -> io::Result<()> {
        loop {
            let event = match stream.fill_buf().await?.first() {
                Some(4) => accept_socks4(&mut stream).await?,
                Some(5) => accept_socks5(&mut stream).await?,
                Some(b'C') => accept_tunnel(&mut stream).await?,
                Some(&TLS_HANDSHAKE) => {
                    let tls = TLS_ACCEPTOR.accept(stream).await?;
                    let event = format!("TLS {}", tls.get_ref().1.server_name().unwrap_or_default());
                    stream = Box::new(BufReader::new(tls));
                    event
                }
                _ => break,
            };
            self.record_event(event);
        }
        let is_http2 = stream.fill_buf().await?.starts_with(b"PRI");
        let service = hyper::service::service_fn(move |request| std::future::ready(self.build_response(&request)));
        let result = match is_http2 {
            true => http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await,
            false => http1::Builder::new().serve_connection(TokioIo::new(stream), service).await,
        };
        result.map_err(io::Error::other)
    }

    fn build_response(&self, request: &Request<Incoming>) -> Result<Response<BoxBody<Bytes, io::Error>>, h2::Error> {
        let is_first_request = !self.format_events().contains("HTTP/");
        let credentials = request.headers().get("proxy-authorization").map(|value| value.to_str().unwrap());
        let event = format!("{:?} {} {}", request.version(), request.uri(), credentials.unwrap_or_default());
        self.record_event(event.trim_end().into());
        let mut response = Response::builder();
        let mut body = b"hello".to_vec();
        match request.uri().path() {
            "/refused-once" if is_first_request => return Err(h2::Reason::REFUSED_STREAM.into()),
            "/refused" => return Err(h2::Reason::REFUSED_STREAM.into()),
            "/reset" => return Err(h2::Reason::INTERNAL_ERROR.into()),
            "/endless" => {
                let frames = stream::iter([Ok(Frame::data(body.into()))]).chain(stream::pending());
                return Ok(Response::new(BodyExt::boxed(StreamBody::new(frames))));
            }
            "/gzip" if request.headers()["accept-encoding"].to_str().unwrap().contains("gzip") => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
                encoder.write_all(b"decoded").unwrap();
                body = encoder.finish().unwrap();
                response = response.header("content-encoding", "gzip");
            }
            _ => {}
        }
        Ok(response.body(Full::from(body).map_err(io::Error::other).boxed()).unwrap())
    }
}

async fn accept_tunnel(stream: &mut impl Transport) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await?.into());
    }
    let status = if head.contains("denied.test") { "407 Denied" } else { "200 OK" };
    stream.write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes()).await?;
    let credentials = head.lines().find_map(|line| line.strip_prefix("proxy-authorization:"));
    Ok(format!("CONNECT {}{}", head.split(' ').nth(1).unwrap(), credentials.unwrap_or_default()))
}

async fn accept_socks4(stream: &mut impl Transport) -> io::Result<String> {
    stream.read_u16().await?;
    let port = stream.read_u16().await?;
    let address = std::net::Ipv4Addr::from(stream.read_u32().await?);
    stream.read_until(0, &mut Vec::new()).await?;
    let mut host = address.to_string().into_bytes();
    if address.octets()[0] == 0 {
        host.clear();
        stream.read_until(0, &mut host).await?;
        host.pop();
    }
    stream.write_all(&[0, 90, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("SOCKS4 {}:{port}", String::from_utf8_lossy(&host)))
}

async fn accept_socks5(stream: &mut impl Transport) -> io::Result<String> {
    stream.read_u16().await?;
    let method = stream.read_u8().await?;
    stream.write_all(&[5, method]).await?;
    let mut credentials = String::new();
    if method == 2 {
        stream.read_u8().await?;
        credentials = format!(" {}:{}", read_prefixed_text(stream).await?, read_prefixed_text(stream).await?);
        stream.write_all(&[1, 0]).await?;
    }
    let host = match stream.read_u32().await?.to_be_bytes()[3] {
        1 => std::net::Ipv4Addr::from(stream.read_u32().await?).to_string(),
        4 => format!("[{}]", std::net::Ipv6Addr::from(stream.read_u128().await?)),
        _ => read_prefixed_text(stream).await?,
    };
    let port = stream.read_u16().await?;
    stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    Ok(format!("SOCKS5 {host}:{port}{credentials}"))
}

async fn read_prefixed_text(stream: &mut impl Transport) -> io::Result<String> {
    let mut bytes = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut bytes).await?;
    Ok(String::from_utf8(bytes).unwrap())
}

pub fn create_request(url: &str) -> Request<Bytes> {
    Request::get(url).body(Bytes::new()).unwrap()
}

pub async fn fetch_text(client: &Client, url: &str) -> Result<String, RequestError> {
    let mut response = client.send_request_with_decompression(create_request(url)).await?;
    Ok(String::from_utf8(read_body(response.body_mut(), 100).await?).unwrap())
}
