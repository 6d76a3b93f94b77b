use eyes_model::{Alias, ApiKey, OpenRouter};
use serde_json::{Value, json};

use crate::support::assert_contains;

fn validate_entry(entry: Value) -> Result<(), String> {
    let alias: Alias = serde_json::from_value(entry).map_err(|error| error.to_string())?;
    alias.validate_fields().map_err(|error| error.to_string())
}

#[test]
fn accepts_documented_aliases() {
    for entry in [
        json!({"ids": ["a/b", "a/c:free"], "params": {"temperature": 0.2, "stop": ["END"], "reasoning": {"effort": "low"}}}),
        json!({"ids": ["m:thinking"], "base_url": "http://localhost:11434/v1/", "context": 8192}),
        json!({"ids": ["m"], "base_url": "http://[::1]:8080"}),
        json!({"ids": ["m"], "base_url": "https://llm.example/v1", "api_key_env": "LLM_KEY", "price": {"in": 0, "out": 0}}),
    ] {
        assert_eq!(validate_entry(entry), Ok(()));
    }
}

#[test]
fn names_invalid_field_in_error() {
    let local = "http://127.0.0.1:1/v1";
    for (entry, expected) in [
        (json!({"ids": ["a"], "prise": 1}), "unknown field `prise`"),
        (json!({}), "missing field `ids`"),
        (json!({"ids": []}), "ids: name at least one"),
        (json!({"ids": [" "]}), "ids: \" \" is not"),
        (json!({"ids": ["a/b:ONLINE"]}), "ids: remove :online"),
        (json!({"ids": ["a"], "params": {"provider": {"zdr": false}}}), "params.provider: not allowed"),
        (json!({"ids": ["a"], "params": {"temperature": "0"}}), "params.temperature: must be a number"),
        (json!({"ids": ["a"], "context": 8}), "context: must be at least"),
        (json!({"ids": ["a"], "api_key_env": "K"}), "api_key_env: needs base_url"),
        (json!({"ids": ["a"], "base_url": "localhost:11434"}), "base_url: must be an http(s) address"),
        (json!({"ids": ["a"], "base_url": "http://me:pw@127.0.0.1/v1"}), "base_url: must not hold a user"),
        (json!({"ids": ["a"], "base_url": "https://openrouter.ai/api/v1"}), "base_url: leave it out"),
        (json!({"ids": ["a"], "base_url": "http://localhost.example/v1"}), "price: a server on another machine"),
        (json!({"ids": ["a"], "base_url": local, "price": {"in": -1, "out": 0}}), "price: must not be negative"),
        (json!({"ids": ["a"], "base_url": local, "api_key_env": "cheap_eyes_openrouter_key"}), "never sent to another"),
        (json!({"ids": ["a"], "base_url": local, "api_key_env": "sk-pasted"}), "not the key"),
    ] {
        assert_contains(validate_entry(entry).unwrap_err(), expected);
    }
}

#[test]
fn requires_tls_for_remote_openrouter_url() {
    assert_contains(OpenRouter::parse_url("http://router.example/api/v1").unwrap_err(), "must be https");
    assert!(OpenRouter::parse_url("https://router.example/api/v1").is_ok());
}

#[test]
fn trims_key_and_redacts_debug_output() {
    assert_eq!(ApiKey::new("K", " abc\r\n"), ApiKey::new("K", "abc"));
    assert_eq!(format!("{:?}", ApiKey::new("K", "abc").unwrap()), "[key]");
    assert_eq!(
        ApiKey::new("K", "Bearer abc").unwrap_err().to_string(),
        "K does not hold a key: set it to the key alone"
    );
}
