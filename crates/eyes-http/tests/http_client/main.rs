//! The client against loopback servers and proxies, on a fake network.

mod support;

use std::time::Duration;

use eyes_http::{Client, Connector, Destination, ProxySettings, RequestError, read_chunk};
use support::{FakeNetwork, create_request, fetch_text};

/// Asserts that `url` is fetched through `proxy` with exactly `expected_events`.
async fn assert_route(proxy: &str, destination: Destination, url: &str, expected_events: &str) {
    let network = FakeNetwork::start().await;
    let client = Client::new(Connector { destination, ..network.create_connector(proxy) });
    assert_eq!(fetch_text(&client, url).await.unwrap(), "hello", "{proxy}");
    assert_eq!(network.format_events(), expected_events, "{proxy}");
}

fn parse_addresses(addresses: &[&str]) -> Destination {
    Destination::Addresses(addresses.iter().map(|address| address.parse().unwrap()).collect())
}

/// Returns the proxy that `variables`, which are `NAME=value` words, select for `url`, or the error message.
fn find_proxy(variables: &str, url: &str) -> String {
    let settings = ProxySettings::from_variables(|name| {
        variables.split(' ').find_map(|variable| Some(variable.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    });
    match settings.find_proxy(&url.parse().unwrap()) {
        Ok(proxy) => proxy.map(|proxy| proxy.uri().host().unwrap().to_owned()).unwrap_or_default(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn selects_proxy_variable_by_scheme_and_precedence() {
    let https = "https://api.server.test/";
    assert_eq!(find_proxy("CHEAP_EYES_HTTPS_PROXY=own HTTPS_PROXY=secure ALL_PROXY=all", https), "own");
    assert_eq!(find_proxy("https_proxy=http://secure:3128 HTTP_PROXY=plain ALL_PROXY=all", https), "secure");
    assert_eq!(find_proxy("HTTP_PROXY=plain all_proxy=socks5://all", https), "all");
    assert_eq!(find_proxy("HTTP_PROXY=plain", https), "");
    assert_eq!(find_proxy("CHEAP_EYES_HTTPS_PROXY=own HTTP_PROXY=plain", "http://server.test/"), "plain");
    assert_eq!(find_proxy("CHEAP_EYES_HTTPS_PROXY=own NO_PROXY=other.test,.server.test", https), "");
    assert_eq!(find_proxy("ALL_PROXY=all no_proxy=10.0.0.0/8", "http://10.1.2.3/"), "");
}

#[test]
fn rejects_invalid_proxy_variable_only_where_it_applies() {
    let url = "https://server.test/";
    let message = find_proxy("ALL_PROXY=socks://me:password@all", url);
    assert!(message.contains("variable ALL_PROXY") && !message.contains("password"), "{message}");
    assert_eq!(find_proxy("ALL_PROXY=socks://all HTTPS_PROXY=secure", url), "secure");
    assert_eq!(find_proxy("ALL_PROXY=socks://all NO_PROXY=server.test", url), "");
}

#[tokio::test]
async fn sends_host_to_proxy_according_to_its_scheme() {
    let cases = [
        ("http://me:pw@", "HTTP/1.1 http://server.test/a Basic bWU6cHc="),
        ("socks4a://", "SOCKS4 server.test:80; HTTP/1.1 /a"),
        ("socks5h://me:pw@", "SOCKS5 server.test:80 me:pw; HTTP/1.1 /a"),
    ];
    for (prefix, events) in cases {
        let events = format!("resolve proxy.test; connect 10.0.0.2:3128; {events}");
        assert_route(&format!("{prefix}proxy.test:3128"), Destination::Host, "http://server.test/a", &events).await;
    }
    for version in [4, 5] {
        let proxy_events = format!("resolve proxy.test; connect 10.0.0.2:1080; SOCKS{version} 11.0.0.1:80");
        let events = format!("resolve server.test; {proxy_events}; HTTP/1.1 /a");
        assert_route(&format!("socks{version}://proxy.test"), Destination::Host, "http://server.test/a", &events).await;
    }
}

#[tokio::test]
async fn tunnels_to_host_without_resolving_it() {
    for (scheme, handshake) in [("http", "CONNECT"), ("socks5", "SOCKS5")] {
        let proxy = format!("{scheme}://proxy.test:3128");
        let events = format!("resolve proxy.test; connect 10.0.0.2:3128; {handshake} server.test:80; HTTP/1.1 /");
        assert_route(&proxy, Destination::TunnelToHost, "http://server.test/", &events).await;
    }
}

#[tokio::test]
async fn tries_next_address_without_delay_after_refusal() {
    let network = FakeNetwork::start().await;
    let destination = parse_addresses(&["[2a00::1]:1", "[2a00::2]:1", "11.0.0.9:1"]);
    let client = Client::new(Connector { destination, timeout: Duration::ZERO, ..network.create_connector("") });
    let error = fetch_text(&client, "http://server.test/").await.unwrap_err();
    assert!(matches!(&error, RequestError::Connect { cause } if cause.contains("refused")), "{error:?}");
    assert_eq!(network.format_events(), "connect [2a00::1]:1; connect [2a00::2]:1; connect 11.0.0.9:1");
}

#[tokio::test]
async fn reports_timeout_and_proxy_refusal_as_connect_errors() {
    let cases = [
        ("", "http://server.test:2/", "timed out", Duration::from_millis(20)),
        ("socks5h://proxy.test:1", "http://server.test/", "refused", Duration::MAX),
        ("http://proxy.test", "https://denied.test/", "authorization required", Duration::MAX),
    ];
    for (proxy, url, expected, timeout) in cases {
        let client = Client::new(Connector { timeout, ..FakeNetwork::start().await.create_connector(proxy) });
        let error = fetch_text(&client, url).await.unwrap_err();
        assert!(matches!(&error, RequestError::Connect { cause } if cause.contains(expected)), "{error:?}");
    }
}

#[tokio::test]
async fn reuses_connection_and_decodes_gzip() {
    let network = FakeNetwork::start().await;
    let client = Client::new(network.create_connector(""));
    assert_eq!(fetch_text(&client, "http://server.test/gzip").await.unwrap(), "decoded");
    assert_eq!(fetch_text(&client.clone(), "http://server.test/").await.unwrap(), "hello");
    assert_eq!(network.format_events(), "resolve server.test; connect 11.0.0.1:80; HTTP/1.1 /gzip; HTTP/1.1 /");
}

#[tokio::test]
async fn returns_chunk_before_body_ends() {
    let client = Client::new(FakeNetwork::start().await.create_connector(""));
    let mut response =
        client.send_request_with_decompression(create_request("http://server.test/endless")).await.unwrap();
    assert_eq!(read_chunk(response.body_mut()).await.unwrap().unwrap(), "hello");
}

/// Only on Linux does `SSL_CERT_FILE` replace the system's trust store.
#[cfg(target_os = "linux")]
mod tls {
    use super::*;

    #[tokio::test]
    async fn connects_to_given_address_and_verifies_host_name() {
        let cases = [
            ("", "connect [2a00::9]:443"),
            ("http://proxy.test", "resolve proxy.test; connect 10.0.0.2:80; CONNECT [2a00::9]:443"),
            ("https://proxy.test", "resolve proxy.test; connect 10.0.0.2:443; TLS proxy.test; CONNECT [2a00::9]:443"),
            ("socks5h://proxy.test", "resolve proxy.test; connect 10.0.0.2:1080; SOCKS5 [2a00::9]:443"),
        ];
        for (proxy, events) in cases {
            let events = format!("{events}; TLS server.test; HTTP/1.1 /");
            assert_route(proxy, parse_addresses(&["[2a00::9]:443"]), "https://server.test/", &events).await;
            let client = Client::new(FakeNetwork::start().await.create_connector(proxy));
            let error = fetch_text(&client, "https://other.test/").await.unwrap_err();
            assert!(matches!(&error, RequestError::Tls { cause } if cause.contains("not valid for name")), "{error:?}");
        }
    }

    #[tokio::test]
    async fn sends_proxy_credentials_only_to_proxy() {
        let tunnel_events = "resolve proxy.test; connect 10.0.0.2:80; CONNECT server.test:443 Basic bWU6cHc=";
        let events = format!("{tunnel_events}; TLS server.test; HTTP/1.1 /");
        assert_route("http://me:pw@proxy.test", Destination::Host, "https://server.test/", &events).await;
    }

    #[tokio::test]
    async fn retries_http2_request_only_if_server_refused_stream() {
        for (path, is_success, request_count) in [("refused-once", true, 2), ("refused", false, 3), ("reset", false, 1)]
        {
            let network = FakeNetwork::start().await;
            let client = Client::new(Connector { allows_http2: true, ..network.create_connector("") });
            assert_eq!(fetch_text(&client, &format!("https://server.test/{path}")).await.is_ok(), is_success, "{path}");
            let events = network.format_events();
            assert_eq!(events.matches("HTTP/2.0").count(), request_count, "{events}");
            assert_eq!(events.matches("connect").count(), 1, "{events}");
        }
    }
}
