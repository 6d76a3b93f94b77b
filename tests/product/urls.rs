//! URLs through the real binary. Every URL here names a loopback server that the test itself has started.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::pdf::fixture::{PdfBuilder, draw_text};
use crate::support::{Sandbox, assert_contains_all, parse_job_id};

/// Gives one response to every request.
struct TestSite {
    address: SocketAddr,
    visits: Arc<AtomicUsize>,
}

impl TestSite {
    fn new(head: &str, body: &[u8]) -> Self {
        Self::start(head, body, None)
    }

    fn start(head: &str, body: &[u8], tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let response = [format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = TestSite { address: listener.local_addr().unwrap(), visits: Arc::default() };
        let visits = site.visits.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                visits.fetch_add(1, Ordering::SeqCst);
                let _ = match tls.clone().map(|tls| rustls::ServerConnection::new(tls).unwrap()) {
                    Some(tls) => write_response(rustls::StreamOwned::new(tls, stream), &response),
                    None => write_response(stream, &response),
                };
            }
        });
        site
    }

    fn get_url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    fn create_sandbox(&self) -> Sandbox {
        Sandbox::new().with_config(json!({"url_allow_hosts": [self.address]}))
    }
}

fn write_response(mut stream: impl Read + Write, response: &[u8]) -> io::Result<()> {
    BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty);
    stream.write_all(response)?;
    stream.flush()
}

#[test]
fn detects_pdf_by_content_and_stores_it() {
    let pdf = PdfBuilder::from_pages([draw_text(50, 50, "notice is 30 days")]);
    let site = TestSite::new("200 OK\r\nContent-Type: application/octet-stream", &pdf);
    let sandbox = site.create_sandbox();
    let reply = sandbox.run_expecting_success(&["grep", "notice", &site.get_url("download")]);
    assert_contains_all(&reply, &["L1 (p.1)| notice is 30 days"]);
    let source = sandbox
        .start_server()
        .call("eyes_result", json!({"id": parse_job_id(&reply), "source": site.get_url("download")}));
    assert_contains_all(&source, &["notice is 30 days"]);
    assert_eq!(site.visits.load(Ordering::SeqCst), 1);
}

#[test]
fn decodes_text_by_content_type_and_applies_range() {
    let site =
        TestSite::new("200 OK\r\nContent-Type: text/plain; Charset=\"windows-1251\"", b"one\n\xE4\xE2\xE0\nthree\n");
    let lines = &site.create_sandbox().run_and_parse_json(&["grep", ".", &site.get_url("a.txt#L2-L2")])["lines"];
    assert_eq!((lines.as_array().unwrap().len(), &lines[0]["text"]), (1, &json!("два")));
}

#[test]
fn rejects_loopback_unless_allowed_including_after_redirect() {
    let inner = TestSite::new("200 OK", b"private words\n");
    assert_contains_all(
        &Sandbox::new().run_expecting_failure(&["grep", ".", &inner.get_url("")]),
        &["refused", "url_allow_hosts"],
    );
    let outer = TestSite::new(&format!("302 Found\r\nLocation: {}", inner.get_url("")), b"");
    assert_contains_all(
        &outer.create_sandbox().run_expecting_failure(&["grep", ".", &outer.get_url("")]),
        &["after a redirect", "refused"],
    );
    assert_contains_all(
        &inner.create_sandbox().with_config(json!({"url_input": false})).run_expecting_failure(&[
            "grep",
            ".",
            &inner.get_url(""),
        ]),
        &["url_input"],
    );
    assert_contains_all(
        &inner.create_sandbox().env("HTTP_PROXY", "not a proxy").run_expecting_failure(&[
            "grep",
            ".",
            &inner.get_url(""),
        ]),
        &["proxy variable"],
    );
    assert_eq!(inner.visits.load(Ordering::SeqCst), 0);

    let proxy = TestSite::new("502 Bad Gateway", b"");
    assert_contains_all(
        &inner.create_sandbox().env("ALL_PROXY", &proxy.get_url("")).run_expecting_success(&[
            "grep",
            ".",
            &inner.get_url(""),
        ]),
        &["private words"],
    );
    assert_eq!(proxy.visits.load(Ordering::SeqCst), 0);
}

#[test]
fn masks_url_secrets_in_results_and_errors() {
    let secret = ["q8Zr2", "Lw5Xv", "7TnK3", "mPb9Y"].concat();
    let found = TestSite::new("200 OK", b"words\n");
    let missing = TestSite::new("404 Not Found", b"");
    let query = format!("a.log?access_token={secret}");
    let outputs = [
        (found.create_sandbox().run_and_parse_json(&["grep", ".", &found.get_url(&query)]).to_string(), "words"),
        (missing.create_sandbox().run_expecting_failure(&["grep", ".", &missing.get_url(&query)]), "404"),
        (
            found.create_sandbox().run_expecting_failure(&[
                "grep",
                ".",
                &format!("http://me:{secret}@{}/", found.address),
            ]),
            "user name",
        ),
    ];
    for (output, part) in outputs {
        assert!(output.contains(part) && output.contains("[token]") && !output.contains(&secret), "{output}");
    }
}

#[test]
fn requires_matching_port_for_allowed_host() {
    let sandbox = Sandbox::new().with_config(json!({"url_allow_hosts": ["wiki.example"]}));
    sandbox.write("a.log", "a\n");
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", ".", "a.log"]), &["url_allow_hosts", "host and port"]);
}

/// Only here does a variable replace the system's trust store.
#[cfg(target_os = "linux")]
#[test]
fn requires_trusted_certificate_for_https_host() {
    let fetch = |name: &str, is_trusted: bool| {
        let [own, other] = [name; 2].map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
        #[allow(deprecated, reason = "the provider that the program itself uses")]
        let tls = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(vec![own.cert.der().clone()], own.signing_key.into()).unwrap();
        let site = TestSite::start("200 OK", b"sealed words\n", Some(tls.into()));
        let sandbox = site.create_sandbox().env("SSL_CERT_FILE", "roots.crt");
        sandbox.write("roots.crt", if is_trusted { own.cert.pem() } else { other.cert.pem() });
        let output = sandbox.run(&["grep", ".", &format!("https://{}/", site.address)]);
        output.stdout + &output.stderr
    };
    assert_contains_all(&fetch("127.0.0.1", true), &["L1| sealed words"]);
    assert_contains_all(&fetch("127.0.0.1", false), &["invalid peer certificate"]);
    assert_contains_all(&fetch("other.test", true), &["not valid for name"]);
}
