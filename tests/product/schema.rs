//! Mode `schema`.

use eyes_mock::{Call, Mock, Reply};
use serde_json::{Value, json};

use crate::draft::generate_minutes;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

const SCHEMA: &str = r#"{"fee": "number — the fee", "fees": ["integer"], "mayor": "string"}"#;
const RUN: [&str; 7] = ["run", "", "minutes.txt", "--mode", "schema", "--schema", SCHEMA];

pub fn answer_with_fields(call: &Call) -> Reply {
    let leaf = |(label, text): (&str, &str)| json!({"ref": label, "quote": text, "value": text.split(' ').nth(5)});
    let fees: Vec<_> = call.iter_labelled_lines().filter(|(_, text)| text.contains("fee")).map(leaf).collect();
    Reply::text(format!("Here it is:\n```json\n{}\n```", json!({"fee": fees, "fees": fees, "mayor": null})))
}

#[test]
fn merges_chunks_and_keeps_conflicts() {
    let mock = Mock::start_openrouter(answer_with_fields);
    let sandbox = Sandbox::with_model(&mock);
    let result = sandbox.write("minutes.txt", generate_minutes(700).replace("4900", "700")).run_and_parse_json(&RUN);
    let values = json!([700, 1400, 2100, 2800, 3500, 4200]);
    let fields = &result["result"];
    assert_eq!((&fields["fee"]["value"], &fields["fee"]["conflict"]), (&values, &json!(true)));
    assert_eq!(fields["fees"].as_array().unwrap().iter().map(|leaf| leaf["value"].clone()).collect::<Value>(), values);
    assert_eq!(fields["mayor"], json!({"value": null, "reason": "NOT IN INPUT"}));
    assert_eq!(&result["text"].as_str().unwrap().parse::<Value>().unwrap(), fields);
    assert_eq!(extract_line_numbers(&result), [100, 200, 300, 400, 500, 600]);

    let calls = mock.calls();
    assert!(calls.len() > 1);
    assert_eq!(calls[0].body["response_format"]["json_schema"]["schema"]["required"], json!(["fee", "fees", "mayor"]));
    assert_eq!(sandbox.run_and_parse_json(&RUN)["result"], *fields);
    assert_eq!(mock.calls().len(), calls.len());
}

#[test]
fn marks_and_lists_field_that_fails_check() {
    let leaf = |value: u32, label| json!({"value": value, "ref": label, "quote": "set at 700 euros"});
    let answer = json!({"fee": leaf(70, "L100"), "fees": [leaf(700, "L98")]}).to_string();
    let mock = Mock::start_openrouter(move |_| Reply::text(&answer));
    let sandbox = Sandbox::with_model(&mock);
    let mut session = sandbox.write("minutes.txt", generate_minutes(100)).start_server();
    let schema =
        json!({"type": "object", "properties": {"fee": {"type": "number"}, "fees": {"type": "array", "items": {}}}});
    let reply = session.call("eyes_run", json!({"mode": "schema", "schema": schema, "files": ["minutes.txt"]}));
    assert_contains_all(
        &reply,
        &[r#""fee": {"value":70,"ref":"L100","quote":"set at 700 euros","check":"value_not_in_quote""#],
    );
    let problems = session.call("eyes_result", json!({"id": parse_job_id(&reply), "check": true}));
    assert_contains_all(
        &problems,
        &["fee [value_not_in_quote] 70 is not in the quote", "fees[0] [bad_ref] the quote is at L100"],
    );
}

#[test]
fn counts_chunk_without_json_as_unread() {
    let mock = Mock::start_openrouter(|call| {
        if call.get_user_prompt().starts_with("L1|") { Reply::text("Sorry.") } else { answer_with_fields(call) }
    });
    let sandbox = Sandbox::with_model(&mock);
    let reply = sandbox.write("minutes.txt", generate_minutes(700)).run(&RUN).stdout;
    assert_contains_all(&reply, &["status: partial", "[unread]", "[failed]", "4900"]);
    assert!(!reply.contains("NOT IN INPUT"));
    assert_eq!(sandbox.write("minutes.txt", generate_minutes(5)).run_and_parse_json(&RUN)["status"], "failed");
}

#[test]
fn keeps_secret_like_field_names_and_masks_secrets_in_schema() {
    let mock = Mock::start_openrouter(|call| {
        let (label, text) = call.iter_labelled_lines().next().unwrap();
        let leaf = |value: Value| json!({"ref": label, "quote": text, "value": value});
        Reply::text(
            json!({"password": leaf("[token]".into()), "token": leaf(3600.into()), "api_key": [leaf("ttl".into())]})
                .to_string(),
        )
    });
    let secret = ["correct", "horse", "9"].join("-");
    let schema = json!({"password": format!("as in password={secret}"), "token": "number — its lifetime", "api_key": ["its-own-name"]});
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("a.txt", format!("ttl 3600 password=\"{secret}\"")).write("schema.json", format!("\u{feff}{schema}"));
    let result = sandbox.run_and_parse_json(&["run", "", "a.txt", "--mode", "schema", "--schema", "schema.json"]);
    assert_eq!(result["check"]["summary"], "fields ok 3", "{result}");
    let request = mock.calls()[0].body.to_string();
    assert!(!request.contains(&secret) && request.contains("its-own-name"));
}

#[test]
fn preserves_values_nested_in_secret_like_field() {
    let mock = Mock::start_openrouter(|call| {
        let (label, text) = call.iter_labelled_lines().next().unwrap();
        Reply::text(json!({"credentials": {"degree": {"ref": label, "quote": text, "value": "Physics"}}}).to_string())
    });
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("cv.txt", "She has a degree in Physics.");
    let result = sandbox.run_and_parse_json(&[
        "run",
        "",
        "cv.txt",
        "--mode",
        "schema",
        "--schema",
        r#"{"credentials": {"degree": "its subject"}}"#,
    ]);
    assert_eq!(result["check"]["summary"], "fields ok 1", "{result}");
    assert!(result.to_string().contains(r#""value":"Physics""#), "{result}");
}

#[test]
fn rejects_invalid_schema_before_any_request() {
    let mock = Mock::start_openrouter(answer_with_fields);
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("minutes.txt", generate_minutes(5));
    for (schema, expect) in [("{fee", "not valid JSON"), (r#"{"fee": 3}"#, "`fee` must be a description")] {
        assert_contains_all(&sandbox.run_expecting_failure(&[&RUN[..6], &[schema]].concat()), &[expect]);
    }
    assert!(mock.calls().is_empty());
}
