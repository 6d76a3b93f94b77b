//! The tool list. Every conversation pays for its tokens, so it is written by hand and kept under 4,500 bytes.
//!
//! Each `type` is a single name, because several model APIs reject a list. The server accepts more forms than are listed.

use eyes_engine::request::Mode;
use eyes_engine::settings::Settings;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

/// Some clients show only this and the tool names until a tool is needed. Codex shows the first 250 characters, which
/// must be complete in themselves.
pub const INSTRUCTIONS: &str = "Use eyes_run, not tail/grep/awk, on big logs, tables, documents, archives and code: \
mode triage says what failed in build, test or service output; sql counts and ranks; FILE#NAME gives one definition; \
task finds passages. Secrets are masked.\n\
For a command with long output, run `set -o pipefail; COMMAND 2>&1 | cheap-eyes triage`. It also reads compressed logs, \
PDF, Office files, mail, scans and URLs, and says what it did not read. For a small file, a known word in plain text, or \
text that you will edit, your own read or grep is better.";

const RUN_DESCRIPTION: &str = "Reads big logs, tables, PDF, Office, mail, scans, archives, URLs and code, \
secrets masked. Modes: triage (what failed in build or test output, or in services' logs within time), \
query (sql: any fact in logs and tables), extract (default: a document's or code's lines for task), outline (log groups, \
columns, headings, definitions), grep; with a model: draft (cited summary), edits (proposed only), schema. For a small \
file, a known word or one count in plain text, or text to edit, your own read or grep is better.";

const SQL_DESCRIPTION: &str = "SQLite SELECT over table records, a row per log record, CSV/sheet \
row, JSON line or array element. Columns: file, line, text, time (ISO), level ('error'), template, sheet, and each \
field, typed (req.path, \"Net amount\"; web logs: client, method, path, status, bytes, agent); $1..$NF are words. Has \
median(x), percentile(x,95), time_bucket('5m',time), regexp_extract(text,'a=(.)'), json_each(text,'$.key')";

/// Builds `eyes_run`, `eyes_result` and `eyes_stats`.
pub fn build_engine_tools(settings: &Settings) -> Vec<Tool> {
    let mut run = build_tool("eyes_run", RUN_DESCRIPTION, build_run_properties(), &["files"]);
    if !settings.write_roots.is_empty() {
        run = run.with_annotations(ToolAnnotations::new().read_only(false).destructive(false));
    }
    let stats = json!({
        "models": build_property_schema("boolean", "Add prices"),
        "candidates": {"type": "object", "description": "List cheap models",
            "properties": {"min_context": {"type": "integer"}, "max_price_in": {"type": "number"}}},
    });
    vec![
        run,
        build_tool("eyes_result", "Status or more of an eyes_run job; free.", build_result_properties(), &["id"]),
        build_tool("eyes_stats", "Setup, spend and budget.", stats, &[]),
    ]
}

fn build_run_properties() -> Value {
    let string = json!({"type": "string"});
    json!({
        "files": build_string_array_schema("Paths, directories, globs, URLs; a.log#L10-L90; a.zip/b.log; FILE#NAME or DIR#Class.method (a definition)"),
        "task": build_property_schema("string", "What to find or write; an identifier gives definitions and uses"),
        "mode": {"type": "string", "enum": Mode::ALL.map(Mode::name)},
        "sql": build_property_schema("string", SQL_DESCRIPTION),
        "keywords": build_string_array_schema("With task: likely words, synonyms"),
        "grep": {"type": "object", "description": "Regex, no look-around; context default 3, 0 is least",
            "properties": {"pattern": string, "context": {"type": "integer"}, "ignore_case": {"type": "boolean"}},
            "required": ["pattern"]},
        "time": {"type": "object", "description": "Log window: 2h, today, 08:00 or ISO",
            "properties": {"since": string, "until": string, "tz": string}},
        "baseline": build_string_array_schema("A good run's logs: show what is new"),
        "after": build_property_schema("string", "A result id: read only lines added since"),
        "sort": {"type": "string", "enum": ["time"], "description": "Merge into one timeline"},
        "reply_tokens": build_property_schema("integer", "Reply size cap"),
        "schema": build_property_schema("object", "JSON Schema, or {\"price\":\"number - the total\"}"),
        "model": build_property_schema("string", "Alias, auto or builtin (free)"),
        "max_tokens": {"type": "integer"},
        "encoding": build_property_schema("string", "If not UTF-8"),
        "dry_run": build_property_schema("boolean", "Cost only"),
        "async": {"type": "boolean"},
        "fresh": build_property_schema("boolean", "Skip cache"),
        "export_to": string,
        "overwrite": {"type": "boolean"},
    })
}

fn build_result_properties() -> Value {
    json!({
        "id": {"type": "string"},
        "select": build_property_schema("string", "Input lines: L3-L9, G3 G7-G9, has \"text\", G4 where status >= 500, G9 before 5 after 5, open G4"),
        "sql": {"type": "string"},
        "sort": {"type": "string", "enum": ["time"]},
        "reply_tokens": {"type": "integer"},
        "offset": build_property_schema("integer", "From 1"),
        "limit": build_property_schema("integer", "At most 200"),
        "grep": build_property_schema("string", "Regex filter"),
        "source": build_property_schema("string", "Page or grep this input file"),
        "check": {"type": "string", "enum": ["true", "all"], "description": "true: failed items"},
        "full": build_property_schema("boolean", "Uncut lines"),
        "cancel": {"type": "boolean"},
    })
}

fn build_property_schema(type_name: &str, description: &str) -> Value {
    json!({"type": type_name, "description": description})
}

fn build_string_array_schema(description: &str) -> Value {
    json!({"type": "array", "items": {"type": "string"}, "description": description})
}

/// Builds a read-only tool that takes no arguments other than `properties`.
pub fn build_tool(name: &'static str, description: &'static str, properties: Value, required: &[&str]) -> Tool {
    let mut schema = serde_json::Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties)]);
    schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    schema.insert("additionalProperties".into(), false.into());
    Tool::new(name, description, schema).with_annotations(ToolAnnotations::new().read_only(true))
}
