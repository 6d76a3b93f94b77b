//! The commands `set` and `completions`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all};

fn read_config(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&fs::read(sandbox.get_config_path()).unwrap()).unwrap()
}

fn split_arguments(line: &str) -> Vec<&str> {
    ["set"].into_iter().chain(line.split(' ')).collect()
}

#[test]
fn writes_and_restores_each_setting_type() {
    let sandbox = Sandbox::new();
    let lines = [
        "read_roots logs ~/notes",
        r#"deny_globs ["*.csv","private/**"]"#,
        "daily_budget_usd off",
        "timeout_s 1.5",
        "max_context 32000",
        "url_input false",
        "url_contact 12345",
        "hook.max_bytes 64KB",
        "time.default_tz Europe/Berlin",
        r"mask.extra_patterns password=\S+",
        "max_price_usd_per_mtok 0.5 2",
        "max_price_usd_per_mtok.out 3",
        "models.qwen3.5 a/one,b/two",
        "models.qwen3.5.params.reasoning.effort low",
        "models.qwen3.5.params.temperature 0.2",
        "models.lan big",
        "models.lan.base_url http://gpu.invalid:8000/v1 0 0",
        "models.lan.api_key_env GPU_KEY",
        "models.lan bigger",
        "defaults.draft lan",
    ];
    lines.iter().for_each(|line| {
        assert_contains_all(&sandbox.run_expecting_success(&split_arguments(line)), &["Changed", "restart"])
    });
    let expected = json!({
        "read_roots": [sandbox.path("logs"), sandbox.get_home_directory().join("notes")],
        "deny_globs": ["*.csv", "private/**"],
        "daily_budget_usd": null,
        "timeout_s": 1.5,
        "max_context": 32000,
        "url_input": false,
        "url_contact": "12345",
        "hook": {"max_bytes": 65536},
        "time": {"default_tz": "Europe/Berlin"},
        "mask": {"extra_patterns": [r"password=\S+"]},
        "max_price_usd_per_mtok": {"in": 0.5, "out": 3},
        "models": {
            "qwen3.5": {"ids": ["a/one", "b/two"], "params": {"reasoning": {"effort": "low"}, "temperature": 0.2}},
            "lan": {"ids": ["bigger"], "base_url": "http://gpu.invalid:8000/v1", "price": {"in": 0, "out": 0}, "api_key_env": "GPU_KEY"},
        },
        "defaults": {"draft": "lan"},
    });
    assert_eq!(read_config(&sandbox), expected);
    assert_contains_all(&sandbox.run_expecting_success(&split_arguments("timeout_s 1.5")), &["No change"]);
    assert_contains_all(&sandbox.run_expecting_success(&["check-config"]), &["hook.max_bytes = 65536 (file)"]);

    sandbox.run_expecting_success(&split_arguments("models.lan.base_url"));
    assert_eq!(read_config(&sandbox)["models"]["lan"], json!({"ids": ["bigger"]}));
    for field in expected.as_object().unwrap().keys().rev() {
        sandbox.run_expecting_success(&["set", field]);
    }
    assert_eq!(read_config(&sandbox), json!({}));
}

#[test]
fn rejects_invalid_value_without_writing() {
    let sandbox =
        Sandbox::new().with_config(json!({"models": {"fast": {"ids": ["a/b"]}}, "defaults": {"extract": "fast"}}));
    let before = fs::read(sandbox.get_config_path()).unwrap();
    for (line, message) in [
        ("concurrency 0", "`concurrency` is 0"),
        ("concurrency 1.5", "`concurrency`"),
        ("daily_budget_usd -1", "`daily_budget_usd` must be"),
        ("daily_budget_usd nan", "`daily_budget_usd` must be"),
        ("daily_budget_usd 0,5", "takes a number"),
        ("url_input maybe", "true or false"),
        ("read_root /tmp", "not a setting"),
        ("read_root", "not a setting"),
        ("hook 3", "is a section"),
        ("mask.extra_patterns (", "mask.extra_patterns"),
        ("max_price_usd_per_mtok 1", "two prices"),
        ("max_price_usd_per_mtok.in 1", "both halves"),
        ("defaults.draft slow", "not in `models`"),
        ("defaults.poem fast", "poem"),
        ("models.fast", "not in `models`"),
        ("models.new.context 8000", "no alias `new`"),
        ("models.fast.params.tools 1", "not allowed"),
        ("models.fast.base_url http://gpu.invalid/v1", "price"),
    ] {
        assert_contains_all(&sandbox.run_expecting_failure(&split_arguments(line)), &[message]);
    }
    assert_eq!(fs::read(sandbox.get_config_path()).unwrap(), before);
}

#[test]
fn rejects_secret_without_echoing_it() {
    let key = ["sk-or-v1-", &"3f9a71c4".repeat(8)].concat();
    let sandbox = Sandbox::new()
        .env("CHEAP_EYES_HTTP_TOKEN", "plainwordsthatareourowntoken12345")
        .with_config(json!({"models": {"own": {"ids": ["m"], "base_url": "http://127.0.0.1:0/v1"}}}));
    let before = fs::read(sandbox.get_config_path()).unwrap();
    for field in ["openrouter_key", "http_token", "url_contact", "models.fast", "models.own.api_key", "timeout_s"] {
        for secret in [&key, "plainwordsthatareourowntoken12345"] {
            let message = sandbox.run_expecting_failure(&["set", field, secret]);
            assert!(!message.contains(&secret[10..]), "{message}");
        }
    }
    assert_contains_all(&sandbox.run_expecting_failure(&["set", "openrouter_key", &key]), &["never takes a secret"]);
    assert_eq!(fs::read(sandbox.get_config_path()).unwrap(), before);
}

#[test]
fn preserves_other_file_content() {
    let sandbox = Sandbox::new();
    let before =
        "\u{feff}{\r\n\t\"$comment\": [\"mine\"],\r\n\t\"concurrency\": 2,\r\n\t\"timeout_s\":   1.50\r\n}\r\n";
    fs::write(sandbox.get_config_path(), before).unwrap();
    sandbox.run_expecting_success(&split_arguments("concurrency 4"));
    assert_eq!(fs::read_to_string(sandbox.get_config_path()).unwrap(), before.replace(": 2", ": 4"));

    fs::write(sandbox.get_config_path(), r#"{"concurrency": 1, "concurrency": 2}"#).unwrap();
    sandbox.run_expecting_success(&split_arguments("concurrency 4"));
    assert_eq!(read_config(&sandbox), json!({"concurrency": 4}));
    sandbox.run_expecting_success(&split_arguments("concurrency"));
    assert_eq!(read_config(&sandbox), json!({}));
}

#[test]
fn repairs_invalid_file_and_creates_missing_file() {
    let sandbox = Sandbox::new().with_config(json!({"read_root": [], "colour": "blue"}));
    assert_contains_all(
        &sandbox.run_expecting_failure(&split_arguments("concurrency 2")),
        &["unknown field `read_root`"],
    );
    assert_contains_all(&sandbox.run(&split_arguments("read_root")).stderr, &["unknown field `colour`"]);
    sandbox.run_expecting_success(&split_arguments("colour"));
    sandbox.run_expecting_success(&["check-config"]);

    let path = sandbox.path("new/folder/eyes.json");
    let sandbox = sandbox.env("CHEAP_EYES_CONFIG", &path.to_string_lossy()).env("CHEAP_EYES_READ_ROOTS", "/");
    let warnings = sandbox.run(&split_arguments("read_roots gone")).stderr;
    assert_contains_all(&warnings, &["gone does not exist", "CHEAP_EYES_READ_ROOTS is set"]);
    assert_contains_all(&fs::read_to_string(path).unwrap(), &["gone"]);
}

#[cfg(unix)]
#[test]
fn serializes_concurrent_updates_and_preserves_symlink() {
    let sandbox = Sandbox::new();
    fs::rename(sandbox.get_config_path(), sandbox.path("dotfile.json")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("dotfile.json"), sandbox.get_config_path()).unwrap();
    std::thread::scope(|threads| {
        for number in 0..8 {
            let sandbox = &sandbox;
            threads.spawn(move || sandbox.run_expecting_success(&["set", &format!("models.m{number}"), "a/b"]));
        }
    });
    assert_eq!(read_config(&sandbox)["models"].as_object().unwrap().len(), 8);
    assert!(sandbox.get_config_path().is_symlink());
}

#[cfg(unix)]
#[test]
fn completes_command_in_bash() {
    let sandbox = Sandbox::new();
    let script = sandbox.run_expecting_success(&["completions", "bash"]);
    let ask = r#"COMP_WORDS=(cheap-eyes hook in); COMP_CWORD=2
        read -ra spec < <(complete -p cheap-eyes); "${spec[-2]}" cheap-eyes in hook; echo "${COMPREPLY[@]}""#;
    sandbox.write("ask.sh", format!("{script}\n{ask}"));
    assert_eq!(sandbox.create_program_command("bash").arg("ask.sh").output().unwrap().stdout, b"install\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert_contains_all(&sandbox.run_expecting_success(&["completions", shell]), &["check-config"]);
    }
}
