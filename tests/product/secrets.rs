//! No secret is sent, shown or stored, through any command.

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::sources::generate_long_log;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

struct Generator(u64);

impl Generator {
    fn generate_text(&mut self, length: usize) -> String {
        const LETTERS: &[u8] = b"ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz0123456789";
        let mut letter = || {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            LETTERS[(self.0 >> 33) as usize % LETTERS.len()] as char
        };
        (0..length).map(|_| letter()).collect()
    }

    fn generate_key_block(&mut self, lines: usize) -> (String, Vec<String>) {
        let body: Vec<_> = (0..lines).map(|_| self.generate_text(64)).collect();
        (format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", body.join("\n")), body)
    }
}

/// Every byte in the state directory, and what its compressed entries hold.
fn read_stored_bytes(sandbox: &Sandbox) -> String {
    let files = std::fs::read_dir(sandbox.get_state_directory())
        .unwrap()
        .filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    let mut bytes: Vec<u8> = files.flatten().collect();
    let database = rusqlite::Connection::open(sandbox.get_state_directory().join("results.db")).unwrap();
    let mut entries = database.prepare("SELECT data FROM contents").unwrap();
    for entry in entries.query_map([], |row| row.get::<_, Vec<u8>>(0)).unwrap() {
        bytes.extend(zstd::decode_all(&entry.unwrap()[..]).unwrap());
    }
    String::from_utf8_lossy(&bytes).into()
}

#[test]
fn excludes_secrets_from_requests_replies_logs_and_store() {
    let forms = [
        "db password=@ accepted",
        "{\"api_key\": \"@\", \"n\": 1}",
        "dial postgres://app:@@db.internal/shop",
        "Authorization: Bearer @",
        "curl -u admin:@ https://example.test",
        "<password>@</password>",
        "export AWS_SECRET_ACCESS_KEY=@",
        "пароль: @",
        "\x1b[33mtoken\x1b[0m=@",
        "Cookie: session=@",
        "cloned with ghp_@",
    ];
    for seed in 1..=4 {
        let mut generator = Generator(seed);
        let (mut text, mut secrets) = generator.generate_key_block(3);
        for form in forms {
            secrets.push(generator.generate_text(36));
            text += &format!("{}\n", form.replacen('@', secrets.last().unwrap(), 1));
        }
        let [in_name, in_task] = [(); 2].map(|()| generator.generate_text(36));
        let file = format!("dump ghp_{in_name}.txt");
        let task = format!("who used password={in_task} here?");
        secrets.extend([in_name, in_task]);

        let mock = Mock::start_openrouter(|call| Reply::text(call.get_user_prompt().replace("Task", "")));
        let sandbox = Sandbox::with_model(&mock);
        sandbox.write(&file, &text).write("other.txt", "plain\n").write(
            "page.html",
            format!("<!doctype html><html><pre>{text}</pre></html>")
                .replace("<password>", "password: ")
                .replace('\x1b', "")
                .replace("[33m", "")
                .replace("[0m", ""),
        );
        let id = parse_job_id(&sandbox.run_expecting_success(&["grep", ".", &file])).to_owned();
        let range = format!("{file}#L3-L9");
        let missing = format!("{file}.gone");
        let commands: [&[&str]; 11] = [
            &["run", &task, &file, "other.txt"],
            &["run", &task, &range, "--dry-run"],
            &["run", &task, ".", "--model", "builtin", "--json"],
            &["run", &task, &file, "--mode", "draft"],
            &["grep", &task, &missing],
            &["grep", ".", "-"],
            &["grep", ".", "page.html"],
            &["outline", "."],
            &["result", &id, "--source", &file],
            &["result", &id, "--select", "L1-L16", "--json"],
            &["check-config"],
        ];
        let outputs = commands.map(|command| sandbox.run_with_input(command, text.as_bytes()));
        assert_contains_all(&outputs[8].stdout, &["L6| db password=[token] accepted"]);
        let mut seen: String = outputs.iter().map(|output| output.stdout.clone() + &output.stderr).collect();
        seen.extend(mock.calls().iter().map(|call| call.body.to_string()));
        seen += &read_stored_bytes(&sandbox);
        for secret in secrets.iter().map(|secret| &secret[8..24]).chain(["7a7a7a7a7a7a"]) {
            let found = seen.lines().find(|line| line.contains(secret));
            assert_eq!(found.map(|line| line.chars().take(300).collect::<String>()), None, "seed {seed}");
        }
    }
}

#[test]
fn masks_range_inside_key_block_at_any_block_boundary() {
    let sandbox = Sandbox::new();
    let (block, body) = Generator(9).generate_key_block(40);
    let filler = generate_long_log(30_000);
    // The key straddles the end of the fifth 256 KB block, which is masked on another thread than the sixth.
    let before = &filler[..=filler[..5 * (256 << 10) - 1000].rfind('\n').unwrap()];
    let third = before.lines().count() + 3;
    let reply = sandbox.write("a.log", format!("{before}{block}{filler}")).run_expecting_success(&[
        "grep",
        "",
        &format!("a.log#L{third}-L{}", third + 45),
    ]);
    let later = sandbox.run_expecting_success(&[
        "result",
        parse_job_id(&reply),
        "--source",
        "a.log",
        "--offset",
        &(third + 30).to_string(),
        "--limit",
        "20",
    ]);
    for text in [reply, later] {
        assert!(
            text.contains("[key]")
                && text.contains("request 1 in good time")
                && !body.iter().any(|line| text.contains(line)),
            "{text}"
        );
    }
}

#[test]
fn matches_id_by_value_prefix_or_tag_but_never_matches_password() {
    let sandbox = Sandbox::new();
    let id = "96abcc4e-8d1f-4e07-b6d1-4b2ab87e23b4";
    sandbox.write("a.log", format!("start\ninstance {id} up\npassword=hunter2-x9\n"));
    let result = sandbox.run_and_parse_json(&["grep", id, "a.log", "-C", "0"]);
    let tag = result["lines"][0]["text"].as_str().unwrap().split(' ').nth(1).unwrap();
    assert!(tag.starts_with("[uuid:96abcc4e") && !tag.contains("4b2ab87e23b4"));
    for pattern in [&id[..8], tag, &format!("instance {id} (up|down)")] {
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&["grep", pattern, "a.log", "-C", "0"])),
            [2],
            "{pattern}"
        );
    }
    assert_eq!(sandbox.run_and_parse_json(&["grep", "hunter", "a.log"])["matches"], json!(0));
}

#[test]
fn masks_secret_column_with_any_line_ending() {
    for end in ["\n", "\r\n", "\r"] {
        let table = ["user,password,team", "ann,tulip-garden,ops", ""].join(end);
        assert_contains_all(
            &Sandbox::new().write("users.csv", table).run_expecting_success(&["grep", "ann", "users.csv"]),
            &["L2| ann,[token],ops"],
        );
    }
}

#[test]
fn matches_id_format_and_json_escapes_but_not_mask_text() {
    let sandbox = Sandbox::new();
    let lines = [
        "start req-96abcc4e-8d1f-4e07-b6d1-4b2ab87e23b4 up",
        "valid password=hunter2-x9",
        r#"{"user":"J\u00f6rg","url":"\/api\/v1"}"#,
    ];
    sandbox.write("a.log", lines.join("\n")).write("usage.txt", "get [key]\n");
    let id = parse_job_id(&sandbox.run_expecting_success(&["grep", ".", "a.log"])).to_owned();
    let cases: [(&str, &[u64]); 6] = [
        ("req-[0-9a-f]{8}(-[0-9a-f]{4}){3}", &[1]),
        ("id", &[2]),
        ("token", &[]),
        (r"=\[token\]", &[2]),
        ("Jörg", &[3]),
        ("/api/v1", &[3]),
    ];
    for (pattern, expected) in cases {
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&["grep", "-C0", pattern, "a.log"])),
            expected,
            "{pattern}"
        );
        let page = sandbox.run_expecting_success(&["result", &id, "--grep", pattern]);
        let shown: Vec<u64> = (1..=3).filter(|line| page.contains(&format!("L{line}| "))).collect();
        assert_eq!(shown, expected, "{pattern}: {page}");
    }
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["grep", "key", "usage.txt"])), [1]);
}

#[test]
fn masks_value_preceding_its_key_at_any_block_boundary() {
    let sandbox = Sandbox::new();
    let records =
        (0..40_000).map(|index| format!("{{\n  \"value\": \"sunshine{index}\",\n  \"name\": \"DB_PASSWORD\"\n}},\n"));
    sandbox.write("env.txt", records.collect::<String>());
    assert_eq!(sandbox.run_and_parse_json(&["grep", "sunshine", "env.txt"])["matches"], json!(0));
}
