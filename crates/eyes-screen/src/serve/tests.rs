use std::fs;
use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use super::*;
use crate::desktop::Window;
use crate::fake::{FakeDesktop, create_active_window, create_fake_token, create_masker, create_window};

fn with_server(captures: Option<CaptureDirectory>, test: impl FnOnce(&FakeDesktop, &Server<'_>)) {
    let fake = FakeDesktop::new(vec![create_active_window("editor", "Notes")]);
    test(&fake, &Server::new(&fake.create_screen(), &create_masker(), captures));
}

fn send_request(server: &Server<'_>, request: Value) -> Value {
    server.handle_request(request.to_string().as_bytes(), None)
}

fn send_tcp_request(port: u16, request: Value) -> Value {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    writeln!(stream, "{request}").unwrap();
    serde_json::from_reader(stream).unwrap()
}

fn activate_and_list_events(fake: &FakeDesktop, server: &Server<'_>, app: &str, title: &str) -> Vec<Value> {
    fake.lock_state().windows = vec![create_active_window(app, title)];
    send_request(server, json!({"op": "events"}))["events"].as_array().unwrap().clone()
}

fn build_tab(id: &str, title: &str, url: &str) -> Value {
    json!({"id": id, "type": "page", "title": title, "url": url, "webSocketDebuggerUrl": "ws://example.invalid"})
}

fn bind_loopback() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn sends_one_reply_per_valid_or_invalid_request() {
    let long = "x".repeat(100_000);
    let input = format!(
        "\u{feff}{{\"op\":\"ping\"}}\r\n\nnonsense\n{long}\n{{\"op\":\"dance\"}}\n{{\"op\":\"digest\",\"budget\":9999}}\n\
         {{\"op\":\"digest\",\"values\":true}}\n{{\"op\":\"stop\"}}\n{{\"op\":\"ping\"}}\n"
    );
    let mut output = Vec::new();
    with_server(None, |_, server| server.serve_streams(input.as_bytes(), &mut output).unwrap());
    let replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    let oks: Vec<_> = replies.iter().map(|reply| reply["ok"] == true).collect();
    assert_eq!(oks, [true, false, false, false, true, true, true]);
    assert_eq!(replies[3]["error"], "unknown op");
    assert_eq!(
        (&replies[4]["budget"], &replies[4]["cold"], &replies[5]["cold"]),
        (&json!(400), &json!(true), &json!(false))
    );
    assert_eq!(replies[4]["digest"]["focus"], json!({"role": "Edit", "name": "City", "value": "", "hwnd": 0}));
    assert_eq!(replies[5]["digest"]["focus"]["value"], "Oslo");
}

#[test]
fn requires_token_and_serves_others_while_client_is_idle() {
    let (listener, port) = bind_loopback();
    with_server(None, |_, server| {
        thread::scope(|scope| {
            scope.spawn(|| server.serve_tcp(&listener, "right").unwrap());
            let mut idle_client = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let ping = send_tcp_request(port, json!({"op": "ping"}));
            let refusals: Vec<_> = (["digest", "events", "region", "captures", "stop"].iter())
                .flat_map(|op| [json!({"op": op}), json!({"op": op, "token": "wrong"}), json!({"op": op, "token": ""})])
                .map(|request| send_tcp_request(port, request))
                .collect();
            let digest = send_tcp_request(port, json!({"op": "digest", "token": "right"}));
            let idle_client_bytes = idle_client.read(&mut [0]).unwrap();
            assert_eq!(send_tcp_request(port, json!({"op": "stop", "token": "right"}))["stopping"], true);
            assert_eq!(
                (&ping["port"], &digest["digest"]["title"], idle_client_bytes),
                (&json!(port), &json!("Notes"), 0)
            );
            assert!(refusals.iter().all(|reply| *reply == json!({"ok": false, "error": "unauthorized"})));
        });
    });
}

#[test]
fn masks_and_bounds_events_and_skips_password_managers() {
    with_server(None, |fake, server| {
        activate_and_list_events(fake, server, "editor", "Notes");
        activate_and_list_events(fake, server, "editor", "Notes");
        activate_and_list_events(fake, server, "KeePassXC", "Bank");
        let events = activate_and_list_events(fake, server, "shell", &format!("login {}", create_fake_token()));
        assert_eq!(events.iter().map(|event| &event["app"]).collect::<Vec<_>>(), ["editor", "shell"]);
        assert!(events[1]["title"].as_str().unwrap().starts_with("login ["));
        assert_eq!(send_request(server, json!({"op": "events", "since": 1}))["events"], json!([events[1]]));
        for number in 0..69 {
            activate_and_list_events(fake, server, "editor", &number.to_string());
        }
        let last = activate_and_list_events(fake, server, "editor", "Last");
        assert_eq!((last.len(), &last[59]["seq"]), (60, &json!(72)));
    });
}

#[test]
fn masks_pages_and_skips_password_managers() {
    let (listener, port) = bind_loopback();
    let tabs = json!([
        build_tab("A1", "Build\nlog", &format!("https://ci.example/?t={}", create_fake_token())),
        build_tab("A2", "Vaults", "https://vault.bitwarden.example/"),
        {"id": "A3", "type": "service_worker"},
    ]);
    let browser = thread::spawn(move || {
        for body in [tabs.to_string(), "\"another service's secret\"".into()] {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    with_server(None, |_, server| {
        let reply = send_request(server, json!({"op": "pages", "port": port}));
        assert_eq!((&reply["count"], &reply["pages"][0]["title"]), (&json!(1), &json!("Build log")));
        assert_eq!(reply["pages"][0]["ws"], format!("ws://127.0.0.1:{port}/devtools/page/A1"));
        assert!(!reply.to_string().contains(&create_fake_token()[4..12]));
        let reply = send_request(server, json!({"op": "pages", "port": port}));
        assert!(reply["ok"] == false && reply["hint"].is_string() && !reply.to_string().contains("secret"));
    });
    browser.join().unwrap();
}

#[test]
fn does_not_follow_devtools_redirect() {
    let (listener, port) = bind_loopback();
    let (redirect_target, target_port) = bind_loopback();
    let browser = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        let location = format!("http://127.0.0.1:{target_port}/json/list");
        write!(stream, "HTTP/1.1 302 Found\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n").unwrap();
    });
    with_server(None, |_, server| assert_eq!(send_request(server, json!({"op": "pages", "port": port}))["ok"], false));
    browser.join().unwrap();
    redirect_target.set_nonblocking(true).unwrap();
    assert_eq!(redirect_target.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn disables_capture_by_default() {
    with_server(None, |_, server| {
        for op in ["region", "screen", "captures"] {
            let reply = send_request(server, json!({"op": op, "w": 9, "h": 9}));
            assert!(reply["error"].as_str().unwrap().contains("--allow-capture"), "{reply}");
        }
    });
}

#[test]
fn clips_scales_blocks_and_prunes_captures() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("holiday.png"), "not ours").unwrap();
    with_server(Some(CaptureDirectory::new(Some(directory.path())).unwrap()), |fake, server| {
        let reply = send_request(server, json!({"op": "region", "x": 60, "y": -10, "w": i32::MAX, "h": 30}));
        let file = fs::read(reply["file"].as_str().unwrap()).unwrap();
        assert_eq!((&reply["w"], &reply["h"], &reply["bytes"]), (&json!(10), &json!(10), &json!(file.len())));
        let mut pixels = [0; 300];
        png::Decoder::new(Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        assert_eq!(pixels[..], [255, 128, 0].repeat(100));
        for bad in [
            json!({"op": "region"}),
            json!({"op": "region", "x": 99, "w": 5, "h": 5}),
            json!({"op": "screen", "scale": 9}),
        ] {
            assert_eq!(send_request(server, bad)["ok"], false);
        }

        fake.lock_state().windows.push(create_window("KeePassXC", "Bank"));
        assert!(send_request(server, json!({"op": "screen"}))["error"].as_str().unwrap().contains("blocked"));
        fake.lock_state().windows[1] = Window { hidden: true, ..create_window("KeePassXC", "Bank") };
        let newest = send_request(server, json!({"op": "screen", "scale": 0.33}))["file"].clone();

        assert_eq!(send_request(server, json!({"op": "captures", "keep": 0}))["count"], 2);
        assert_eq!(send_request(server, json!({"op": "captures", "prune": true, "keep": 1}))["removed"], 1);
        assert_eq!(send_request(server, json!({"op": "captures"}))["newest"], newest);
    });
    assert!(directory.path().join("holiday.png").exists());
}
