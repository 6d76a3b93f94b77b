//! The HTTP server's authentication, limits and lifetime. The official clients are in `clients.rs`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all, wait_until};

pub struct HttpServer {
    child: Child,
    pub address: String,
    pub path: String,
}

impl HttpServer {
    pub fn start(sandbox: &Sandbox, root: &str) -> Self {
        let mut child =
            sandbox.create_command(&["serve", "--http", "--port", "0", root]).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.split_once("http://").expect(&line).1.split(';').next().unwrap().into();
        let path = sandbox.run_expecting_success(&["token"]).lines().next().unwrap().to_owned();
        assert!(!line.contains(&path[9..40]));
        Self { child, address, path }
    }

    fn send_request(&self, path: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let fixed = "Host: eyes.example.test\r\nConnection: close\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream";
        write!(stream, "POST {path} HTTP/1.1\r\n{fixed}\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        stream
    }

    fn post_request(&self, path: &str, headers: &str, body: &str) -> String {
        let mut reply = Vec::new();
        self.send_request(path, headers, body).read_to_end(&mut reply).ok();
        String::from_utf8(reply).unwrap()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn build_job_request() -> String {
    let params = json!({"name": "eyes_run", "arguments": {"task": "errors", "files": ["a.log"]}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

#[test]
fn authenticates_only_secret_path_or_bearer_token() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(sandbox.write("a.log", LOG), ".");
    let (path, token) = (server.path.as_str(), server.path.trim_start_matches("/private_").trim_end_matches("/mcp"));
    let cases = [
        (path, String::new(), 200),
        ("/mcp", format!("Authorization: Bearer {token}\r\n"), 200),
        (path, "Origin: https://eyes.example.test\r\n".into(), 200),
        (path, "Origin: http://localhost:6274\r\n".into(), 200),
        ("/mcp", format!("Authorization: Bearer {token}x\r\n"), 401),
        ("/mcp", String::new(), 401),
        (path, "Origin: http://eyes.example.test\r\n".into(), 403),
        (path, "Origin: https://other.example.test\r\n".into(), 403),
        (path, "Origin: null\r\n".into(), 403),
        ("/private_wrong/mcp", String::new(), 404),
        ("/.well-known/oauth-authorization-server", String::new(), 404),
    ];
    for (path, headers, status) in cases {
        let reply = server.post_request(path, &headers, &build_job_request());
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{path} {headers}: {reply}");
        assert_eq!(reply.ends_with("\r\n\r\n"), status != 200, "{reply}");
    }
    assert!(server.post_request(path, "", &" ".repeat(3 << 20)).starts_with("HTTP/1.1 413"));
}

#[test]
fn persists_token_and_enforces_minimum_length() {
    let sandbox = Sandbox::new();
    let first = sandbox.run_expecting_success(&["token"]);
    assert_eq!(sandbox.run_expecting_success(&["token"]), first);
    assert_ne!(sandbox.run_expecting_success(&["token", "--new"]), first);
    assert_contains_all(
        &sandbox.env("CHEAP_EYES_HTTP_TOKEN", "too-short").run_expecting_failure(&["serve", "--http", "--port", "0"]),
        &["32 or more"],
    );
}

#[test]
fn continues_job_after_connection_closes() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3").with_delay(Duration::from_millis(300)));
    let sandbox = Sandbox::with_model(&mock);
    let server = HttpServer::start(sandbox.write("a.log", LOG), ".");
    let connection = server.send_request(&server.path, "", &build_job_request());
    wait_until(|| mock.calls().len() == 1);
    drop(connection);
    assert_contains_all(
        &server.post_request(&server.path, "", &build_job_request()),
        &["L3| 2027", "cached answers 1"],
    );
    assert_eq!(mock.calls().len(), 1);
}

#[cfg(unix)]
#[test]
fn replies_to_pending_calls_on_shutdown() {
    let mock = Mock::start_openrouter(|_| Reply::hang());
    let sandbox = Sandbox::with_model(&mock);
    let mut server = HttpServer::start(sandbox.write("a.log", LOG), ".");
    let mut connection = server.send_request(&server.path, "", &build_job_request());
    let mut reply = String::new();
    wait_until(|| mock.calls().len() == 1);
    sandbox
        .create_program_command("sh")
        .args(["-c", "kill -TERM $0", &server.child.id().to_string()])
        .status()
        .unwrap();
    connection.read_to_string(&mut reply).unwrap();
    assert_contains_all(&reply, &["status: interrupted"]);
    assert!(server.child.wait().unwrap().success());
}

#[test]
#[ignore = "needs 15 seconds"]
fn disconnects_slow_clients_without_blocking_others() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(sandbox.write("a.log", LOG), ".");
    let starts =
        ["POST /mc".to_owned(), format!("POST {} HTTP/1.1\r\nHost: a\r\nContent-Length: 50\r\n\r\n{{", server.path)];
    let stalled = starts.map(|start| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(start.as_bytes()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        stream
    });
    assert!(server.post_request(&server.path, "", &build_job_request()).starts_with("HTTP/1.1 200"));
    for mut stream in stalled {
        stream.read_to_end(&mut Vec::new()).expect("the server closes the connection");
    }
}

#[test]
fn evicts_oldest_unauthenticated_connection_at_limit() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(sandbox.write("a.log", LOG), ".");
    let connections: Vec<_> = (0..520).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    for mut connection in &connections {
        connection.write_all(b"POST /mc").ok();
    }
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    assert!(server.post_request(&server.path, "", &request).starts_with("HTTP/1.1 200"));
    // Had the request waited for the read timeout, the connection in the middle would be closed too.
    assert!(!is_open(&connections[0]) && is_open(&connections[260]));
}

fn is_open(mut connection: &TcpStream) -> bool {
    connection.set_nonblocking(true).unwrap();
    connection.read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}
