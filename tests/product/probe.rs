//! The probe of local models, in `init` and `models --probe`.

use eyes_mock::{Call, Flavor, Mock, Model, Reply, Setup};
use serde_json::{Value, json};

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all};

/// Answers the probe's tasks correctly, and selects the errors for any other task.
pub fn answer_probe_tasks(call: &Call) -> Reply {
    let task = call.get_user_prompt().rsplit("Task: ").next().unwrap();
    let mut answer = match task {
        _ if task.contains("log on") => {
            call.cite_matching_lines(|text| text.contains("denied") || text.contains("blocked"))
        }
        _ if task.contains("Printers") => call.cite_matching_lines(|_| false),
        _ => call.cite_matching_lines(|text| text.contains("ERROR")),
    };
    if task.contains("5000 ms") {
        answer =
            answer.replace(r#""filters":[]"#, r#""filters":[{"groups":[],"conditions":["duration_ms > 5000ms"]}]"#);
    }
    Reply::text(answer)
}

/// Starts an Ollama whose models behave as their `ids` say.
fn start_local_server(ids: &[&str]) -> Mock {
    Setup::new(Flavor::Ollama).with_models(ids.iter().map(|id| Model::new(id))).start(|call| match call.model() {
        "literal" if call.get_user_prompt().contains("log on") => {
            Reply::text(call.cite_matching_lines(|text| text.contains("log ")))
        }
        "eager" if call.get_user_prompt().contains("Printers") => Reply::text(call.format_selection(&["G1"])),
        "offline" => Reply::error(503, "loading"),
        _ => answer_probe_tasks(call),
    })
}

fn run_init(sandbox: &Sandbox, mock: &Mock, options: &[&str]) -> (Option<i32>, String) {
    let output = sandbox.run(&[&["init", "--client", "other", "--server", &mock.url(), "--yes"], options].concat());
    (output.code, output.stdout + &output.stderr)
}

fn read_settings(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.get_config_path()).unwrap()).unwrap()
}

#[test]
fn selects_first_model_that_passes_probe() {
    let mock = start_local_server(&["literal", "eager", "good", "unused"]);
    let sandbox = Sandbox::new();
    let (code, output) = run_init(&sandbox, &mock, &[]);
    assert_eq!(code, Some(0), "{output}");
    assert_contains_all(
        &output,
        &[
            "literal failed the probe at a paraphrased topic",
            "eager failed the probe at a task with no answer",
            "good passed",
        ],
    );
    assert_eq!(read_settings(&sandbox)["models"]["local"]["ids"], json!(["good"]));
    assert!(mock.calls().iter().all(|call| call.model() != "unused"));
    assert_contains_all(&sandbox.run_expecting_success(&["models"]), &["good: ", "probe passed on 20"]);
}

#[test]
fn records_probe_failure_and_lists_alternatives() {
    let mock = start_local_server(&["literal", "offline"]);
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let (_, output) = run_init(&sandbox, &mock, &[]);
        assert_contains_all(
            &output,
            &["literal failed the probe", "offline gave no answer", "Use a larger local model"],
        );
        assert_eq!(read_settings(&sandbox), json!({}));
    }
    assert_eq!(mock.calls().iter().filter(|call| call.model() == "literal").count(), 3);

    let (code, output) = run_init(&sandbox, &mock, &["--model", "literal"]);
    assert_eq!((code, read_settings(&sandbox)), (Some(1), json!({})));
    // The printed commands configure the model regardless.
    for command in output.lines().filter_map(|line| line.strip_prefix("  cheap-eyes ")) {
        sandbox.run_expecting_success(&shlex::split(command).unwrap().iter().map(String::as_str).collect::<Vec<_>>());
    }
    assert_contains_all(
        &sandbox.write("app.log", LOG).run_expecting_success(&["run", "errors", "app.log"]),
        &["-> literal", "L3| "],
    );
}

#[test]
fn uses_explicit_alias_that_failed_probe_and_reports_result() {
    let mock = start_local_server(&["eager"]);
    let sandbox = Sandbox::new().with_config(json!({"models": {"mine": {"ids": ["eager"], "base_url": mock.url()}}}));
    assert_contains_all(&sandbox.run_expecting_success(&["models"]), &["eager: ", "not probed"]);
    assert!(mock.calls().is_empty());
    assert_contains_all(
        &sandbox.run_expecting_success(&["models", "--probe", "mine"]),
        &["probe eager: failed at a task with no answer"],
    );
    assert_contains_all(
        &sandbox.run_expecting_success(&["models"]),
        &["probe failed on 20", "missed 0 of 0 lines and added"],
    );
    assert_contains_all(
        &sandbox.write("app.log", LOG).run_expecting_success(&["run", "errors", "app.log"]),
        &["eager failed the probe", "L3| "],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["models", "--probe", "other"]),
        &["`other` is not an alias", "mine"],
    );
}
