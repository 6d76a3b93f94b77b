//! The network here is a fake: whatever address is asked for, the connection goes to the test's own loopback server.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::*;

fn create_policy() -> UrlPolicy {
    UrlPolicy {
        url_input: true,
        url_timeout_s: 30.0,
        url_contact: None,
        url_allow_hosts: Vec::new(),
        max_url_bytes: 1 << 20,
    }
}

struct FakeNetwork {
    server: SocketAddr,
    /// The head of each request that the server got.
    requests: Arc<Mutex<Vec<String>>>,
    looked_up: Mutex<Vec<String>>,
    connected: Mutex<Vec<String>>,
}

impl Network for FakeNetwork {
    fn resolve<'a>(&'a self, name: &'a str, port: u16) -> BoxFuture<'a, io::Result<Vec<SocketAddr>>> {
        Box::pin(async move { self.look_up_name(name, port) })
    }

    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, io::Result<TcpStream>> {
        self.connected.lock().unwrap().push(address.to_string());
        if address.to_string().contains("dead") {
            return Box::pin(std::future::pending());
        }
        Box::pin(TcpStream::connect(self.server))
    }
}

impl FakeNetwork {
    fn look_up_name(&self, name: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let is_first_time = !self.looked_up.lock().unwrap().iter().any(|earlier| earlier == name);
        self.looked_up.lock().unwrap().push(name.into());
        let addresses = match name {
            "public.test" => "11.0.0.1",
            "two.test" => "2a00::dead 11.0.0.2",
            "rebinding.test" if is_first_time => "11.0.0.3",
            "mixed.test" => "11.0.0.1 10.0.0.1",
            "wiki.test" | "proxy.test" => "10.0.0.2",
            "rebinding.test" | "local.test" => "127.0.0.1",
            _ => return Err(io::Error::other("no such name")),
        };
        Ok(addresses.split(' ').map(|address| SocketAddr::new(address.parse().unwrap(), port)).collect())
    }

    async fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (server, requests) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let seen = requests.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve_connection(stream, seen.clone()));
            }
        });
        Arc::new(Self { server, requests, looked_up: Mutex::default(), connected: Mutex::default() })
    }

    async fn fetch_text(self: &Arc<Self>, url: &str, settings: &UrlPolicy, proxy: &str) -> Result<String, String> {
        let proxies = ProxySettings::from_variables(|name| (name == "ALL_PROXY").then(|| proxy.to_owned()));
        let fetcher = Fetcher { settings, proxies, network: self.clone() };
        let page = fetcher.fetch_url(url).await.map_err(|error| error.to_string())?;
        Ok(String::from_utf8(page.body).unwrap())
    }
}

/// A web server, and a proxy whose tunnels all end at itself.
async fn serve_connection(mut stream: TcpStream, requests: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let mut first = [0];
    if stream.peek(&mut first).await? == 1 && first == [5] {
        stream.read_exact(&mut [0; 3]).await?;
        stream.write_all(&[5, 0]).await?;
        let mut request = [0; 10];
        stream.read_exact(&mut request).await?;
        requests.lock().unwrap().push(format!("SOCKS {:?}", &request[3..]));
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    }
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(stream.read_u8().await?.into());
        }
        requests.lock().unwrap().push(head.clone());
        if !head.starts_with("CONNECT") {
            return stream.write_all(&build_response(head.split(' ').nth(1).unwrap()).await).await;
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
}

async fn build_response(path: &str) -> Vec<u8> {
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let (kind, rest) = path[1..].split_once('/').unwrap_or_default();
    let letters = || vec![b'a'; rest.parse().unwrap()];
    let (head, body) = match kind {
        "to" => (format!("302 Found\r\nLocation: {rest}"), Vec::new()),
        "hops" if rest != "0" => (format!("301 Moved\r\nLocation: {}", rest.parse::<u8>().unwrap() - 1), Vec::new()),
        "status" => (format!("{rest} X"), b"an error page".into()),
        "plain" => ("200 OK".into(), letters()),
        "gzip" => ("200 OK\r\nContent-Encoding: gzip".into(), gzip(&letters())),
        "twice" => ("200 OK\r\nContent-Encoding: gzip".into(), gzip(&gzip(&letters()))),
        "claims" => (format!("200 OK\r\nContent-Length: {rest}"), b"less".into()),
        "never" => std::future::pending().await,
        _ => ("200 OK".into(), b"hello".into()),
    };
    [format!("HTTP/1.1 {head}\r\n\r\n").into_bytes(), body].concat()
}

/// `expected` is the body, or part of the reason; `connected` is every address that was asked for.
async fn assert_fetch(url: &str, settings: &UrlPolicy, expected: Result<&str, &str>, connected: &[&str]) {
    let network = FakeNetwork::start().await;
    match (network.fetch_text(url, settings, "").await, expected) {
        (Ok(body), Ok(expected)) => assert_eq!(body, expected),
        (Err(reason), Err(expected)) => assert!(reason.contains(expected), "{url}: {reason}"),
        (got, _) => panic!("{url}: {got:?}"),
    }
    assert_eq!(*network.connected.lock().unwrap(), connected, "{url}");
}

const PUBLIC: &str = "11.0.0.1:80";

#[tokio::test]
async fn rejects_denied_url_at_any_redirect_without_connecting() {
    let cases = [
        ("http://127.0.0.1/", "loopback"),
        ("http://2130706433/", "loopback"),
        ("http://0x7f.1/", "loopback"),
        ("https://[::ffff:127.0.0.1]/", "loopback"),
        ("http://local.test/", "loopback"),
        ("http://mixed.test/", "private"),
        ("http://[fe80::1]/", "link-local"),
        ("http://public.test:8080/", "port 8080"),
        ("http://me:pw@public.test/", "user name or password"),
        ("ftp://public.test/", "ftp URLs"),
        ("file:///notes.txt", "file URLs"),
        ("http://unknown.test/", "not found"),
    ];
    for (url, reason) in cases {
        assert_fetch(url, &create_policy(), Err(reason), &[]).await;
        assert_fetch(&format!("http://public.test/to/{url}"), &create_policy(), Err(reason), &[PUBLIC]).await;
    }
    assert_fetch("http://public.test/", &UrlPolicy { url_input: false, ..create_policy() }, Err("url_input"), &[])
        .await;
}

#[tokio::test]
async fn prevents_dns_rebinding() {
    assert_fetch("http://rebinding.test/", &create_policy(), Ok("hello"), &["11.0.0.3:80"]).await;
    assert_fetch("http://rebinding.test/to//", &create_policy(), Err("loopback"), &["11.0.0.3:80"]).await;
}

#[tokio::test]
async fn falls_back_to_next_address_when_connection_stalls() {
    assert_fetch("http://two.test/", &create_policy(), Ok("hello"), &["[2a00::dead]:80", "11.0.0.2:80"]).await;
}

#[tokio::test]
async fn follows_at_most_five_redirects() {
    assert_fetch("http://public.test/hops/5", &create_policy(), Ok("hello"), &[PUBLIC; 6]).await;
    assert_fetch("http://public.test/hops/6", &create_policy(), Err("more than 5"), &[PUBLIC; 6]).await;
}

#[tokio::test]
async fn exempts_allowed_host_only_on_its_port() {
    let settings = UrlPolicy { url_allow_hosts: vec!["Wiki.test:8080".into()], ..create_policy() };
    assert_fetch("http://wiki.test:8080/", &settings, Ok("hello"), &["10.0.0.2:8080"]).await;
    assert_fetch("http://wiki.test/", &settings, Err("private"), &[]).await;
    assert_fetch("http://wiki.test:8080/to/http://10.0.0.2:8080/", &settings, Err("port 8080"), &["10.0.0.2:8080"])
        .await;
    assert_eq!(["wiki.test", "*.test:80", "http://wiki.test:80"].map(parse_allowed_host), [None, None, None]);
}

#[tokio::test]
async fn applies_size_limit_after_decompression() {
    let settings = UrlPolicy { max_url_bytes: 1000, ..create_policy() };
    for kind in ["plain", "gzip", "twice"] {
        assert_fetch(&format!("http://public.test/{kind}/1000"), &settings, Ok(&"a".repeat(1000)), &[PUBLIC]).await;
        assert_fetch(&format!("http://public.test/{kind}/1001"), &settings, Err("max_url_bytes"), &[PUBLIC]).await;
    }
    assert_fetch("http://public.test/claims/999999", &settings, Err("max_url_bytes"), &[PUBLIC]).await;
}

#[tokio::test]
async fn rejects_error_status_truncated_body_and_timeout() {
    for (path, reason) in [
        ("status/404", "404 Not Found"),
        ("status/403", "login"),
        ("status/206", "206"),
        ("claims/99", "was interrupted"),
    ] {
        assert_fetch(&format!("http://public.test/{path}"), &create_policy(), Err(reason), &[PUBLIC]).await;
    }
    let settings = UrlPolicy { url_timeout_s: 0.1, ..create_policy() };
    assert_fetch("http://public.test/never/", &settings, Err("url_timeout_s"), &[PUBLIC]).await;
}

#[tokio::test]
async fn sends_validated_address_to_proxy() {
    let settings = UrlPolicy { url_contact: Some("ops@example.com\r\nX: y".into()), ..create_policy() };
    let proxies = [
        ("http://me:pw@proxy.test:3128", "CONNECT 11.0.0.1:80 "),
        ("socks5h://proxy.test:3128", "SOCKS [1, 11, 0, 0, 1, 0, 80]"),
    ];
    for (proxy, asked) in proxies {
        let network = FakeNetwork::start().await;
        assert_eq!(network.fetch_text("http://public.test/a?b#c", &settings, proxy).await.unwrap(), "hello");
        assert!(network.fetch_text("http://wiki.test/", &settings, proxy).await.unwrap_err().contains("private"));
        assert!(
            network
                .fetch_text("http://unknown.test/", &settings, proxy)
                .await
                .unwrap_err()
                .contains("cannot be checked")
        );
        assert_eq!(*network.connected.lock().unwrap(), ["10.0.0.2:3128"]);
        let [to_proxy, to_server] = &network.requests.lock().unwrap()[..] else { panic!("two requests") };
        assert!(
            to_proxy.starts_with(asked) && to_proxy.contains("Basic bWU6cHc=") == proxy.contains('@'),
            "{to_proxy}"
        );
        assert!(to_server.starts_with("GET /a?b HTTP/1.1\r\nHost: public.test\r\n"), "{to_server}");
        assert!(to_server.contains("(ops@example.com  X: y)") && !to_server.contains("Authorization"), "{to_server}");
    }
}

#[tokio::test]
async fn sends_allowed_host_to_proxy_by_name_unless_loopback() {
    let settings =
        UrlPolicy { url_allow_hosts: vec!["unknown.test:81".into(), "local.test:81".into()], ..create_policy() };
    let network = FakeNetwork::start().await;
    for url in ["http://unknown.test:81/", "http://local.test:81/"] {
        assert_eq!(network.fetch_text(url, &settings, "http://proxy.test").await.unwrap(), "hello");
    }
    assert_eq!(*network.connected.lock().unwrap(), ["10.0.0.2:80", "127.0.0.1:81"]);
    assert!(network.requests.lock().unwrap()[0].starts_with("CONNECT unknown.test:81 "));
}
