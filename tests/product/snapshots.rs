//! Whole replies as an agent receives them. Review a changed snapshot as a change to the product.

use serde_json::{Value, json};

use crate::support::Sandbox;

const SHOP_LOG: &str = include_str!("../../examples/shop.log");
const BUILD_LOG: &str = "cc -c util.c\ncc -c main.c\nmain.c:7:12: error: 'count' undeclared (first use in this function)\n    \
    7 |     return count;\n      |            ^~~~~\nmake: *** [Makefile:4: main.o] Error 1\n";
const SOURCE: &str = "import time\n\n\nclass Client:\n    def compute_retry_delay(self, attempt):\n        return 2**attempt\n\n    \
    def send(self, request):\n        time.sleep(self.compute_retry_delay(request.attempt))\n";

/// Compares the reply to `arguments` with the snapshot `name`. With `select`, it is the reply to that selector.
fn assert_reply_snapshot(name: &str, arguments: Value, select: Option<&str>) {
    let sandbox = Sandbox::new().env("TZ", "UTC");
    sandbox.write("shop.log", SHOP_LOG).write("build.log", BUILD_LOG).write("client.py", SOURCE);
    let mut session = sandbox.start_server();
    let mut reply = session.try_call_tool("eyes_run", arguments).unwrap_or_else(|error| format!("error: {error}"));
    if let Some(selector) = select {
        reply = session.call("eyes_result", json!({"id": find_result_id(&reply), "select": selector}));
    }
    if let Some(id) = find_result_id(&reply) {
        reply = reply.replace(&id, "ID");
    }
    insta::assert_snapshot!(name, reply);
}

fn find_result_id(reply: &str) -> Option<String> {
    reply.lines().next()?.strip_prefix("eyes_run result: ").map(String::from)
}

#[test]
fn matches_log_reply_snapshots() {
    assert_reply_snapshot("triage_service", json!({"mode": "triage", "files": ["shop.log"]}), None);
    assert_reply_snapshot("triage_build", json!({"mode": "triage", "files": ["build.log"]}), None);
    let outline = json!({"mode": "outline", "files": ["shop.log"]});
    assert_reply_snapshot("outline_log", outline.clone(), None);
    assert_reply_snapshot("select", outline, Some("G18 before 2"));
    let sql = "SELECT status, count(*), max(duration_ms) FROM records WHERE status > 0 GROUP BY 1";
    assert_reply_snapshot("query", json!({"sql": sql, "files": ["shop.log"]}), None);
    assert_reply_snapshot(
        "query_unknown_column",
        json!({"sql": "SELECT latency FROM records", "files": ["shop.log"]}),
        None,
    );
}

#[test]
fn matches_grep_and_code_reply_snapshots() {
    let grep = json!({"pattern": "exhausted|undeclared", "context": 0});
    assert_reply_snapshot("grep", json!({"mode": "grep", "grep": grep, "files": ["shop.log", "build.log"]}), None);
    let capped = json!({"mode": "grep", "grep": {"pattern": "status=200"}, "files": ["shop.log"], "reply_tokens": 250});
    assert_reply_snapshot("grep_capped", capped, None);
    assert_reply_snapshot("outline_code", json!({"mode": "outline", "files": ["client.py"]}), None);
    assert_reply_snapshot("symbol", json!({"files": ["client.py#Client.send"]}), None);
}
