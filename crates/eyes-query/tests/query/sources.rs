use crate::{Files, assert_query_result, check_error};

#[test]
fn yields_one_row_per_csv_data_row() {
    let text = "Report\n\nnote;amount\n\"two\nlines; \"\"x\"\"\";1.200,50\n;\nshort\nlast;3\n";
    assert_query_result(
        "a.csv",
        text,
        "SELECT line, * FROM records",
        "4|two\nlines; \"x\"|1200.5; 7|short|NULL; 8|last|3",
    );
}

#[test]
fn accepts_single_column_or_headerless_table() {
    assert_query_result("a.csv", "amount\n12,5\n7\n", "SELECT count(*) FROM records", "2");
    assert_query_result("a.csv", "name\nash\nyew\n", "SELECT name FROM records", "ash; yew");
    assert_query_result("a.tsv", "ash\t1\nyew\t2\n", "SELECT c1, c2 FROM records", "ash|1; yew|2");
    assert_query_result("a.csv", "name,amount\n", "SELECT count(amount) FROM records", "0");
}

#[test]
fn counts_malformed_row() {
    let expected =
        "4|6 # unparsed: 1 rows, the first at L3, have cells that do not match the header; their fields are NULL";
    assert_query_result("a.csv", "a,b\nw,1\nx,1,000\ny,2\nz,3\n", "SELECT count(*), sum(b) FROM records", expected);
}

#[test]
fn excludes_and_reports_total_row() {
    let text = "item,city,amount\nTotal,Paris,1\nhose,Graz,2\nTotal,,3\n";
    assert_query_result(
        "a.csv",
        text,
        "SELECT sum(amount) FROM records",
        "3 # left out: 1 rows of totals, the first at L4",
    );
}

#[test]
fn matches_decomposed_text_with_composed_operand() {
    assert_query_result("a.csv", "city,n\nZu\u{308}rich,1\n", "SELECT n FROM records WHERE city = 'Zürich'", "1");
}

#[test]
fn yields_one_row_per_top_level_array_element() {
    let pretty = "[\n  {\n    \"n\": 1,\n    \"s\": \"a ]},\"\n  },\n  // remark\n  {\"n\": 2, \"pin\": [token]}\n]\n";
    assert_query_result(
        "a.json",
        pretty,
        "SELECT line, n, s, text ->> 'pin' FROM records",
        "2|1|a ]},|NULL; 7|2|NULL|[token]",
    );
    assert_query_result(
        "-",
        r#"[{"n":1},{"n":2}]"#,
        "SELECT count(*) FROM records a, records b WHERE a.n < b.n OR a.n = 1",
        "2",
    );
    assert_query_result("a.json", "[1, [2, 3], \"x\"]", "SELECT text FROM records", "1; [2,3]; \"x\"");
}

#[test]
fn yields_one_row_for_json_document() {
    let text = "{\n  \"name\": \"app\",\n  \"packages\": {\n    \"a\": {\"dev\": true},\n    \"b.c\": {}\n  }\n}\n";
    assert_query_result(
        "lock.json",
        text,
        "SELECT name, count(*) FROM records, json_each(text, '$.packages')",
        "app|2",
    );
    assert_query_result("lock.json", text, "SELECT key FROM records, json_each(packages) WHERE value ->> 'dev'", "a");
    check_error("lock.json", &text[..40], "SELECT 1 FROM records", "starts at line 1 does not end");
}

#[test]
fn combines_files_of_different_kinds_in_one_table() {
    let files =
        [("a.log", "paid id=1 amount=1.500\n"), ("b.csv", "id;amount\n1;1.500\n2;0,5\n"), ("c.jsonl", "{\"id\":2}\n")];
    let sql = "SELECT file, sum(id), sum(amount) FROM records WHERE file != 'x' GROUP BY 1";
    assert_eq!(Files::new(&files, 2).format_result(sql), "a.log|1|1.5; b.csv|3|1500.5; c.jsonl|2|NULL");
}

#[test]
fn yields_one_row_per_paragraph_of_fields() {
    let text = "\nStart-Date: 2026-12-05  10:00:00\nCommandline: apt-get install zip\nEnd-Date: 2026-12-05  10:00:09\n\n\
        Start-Date: 2026-12-06  11:00:00\nRemove: xz (5.4),\n zip (3.0)\n";
    let expected = "2|2026-12-05T10:00:00|apt-get install zip|NULL; 6|2026-12-06T11:00:00|NULL|xz (5.4),\nzip (3.0)";
    assert_query_result("history.log", text, "SELECT line, time, Commandline, Remove FROM records", expected);
    assert_query_result(
        "history.log",
        text,
        "SELECT End-Date FROM records WHERE text LIKE '%line: apt%'",
        "2026-12-05T10:00:09",
    );
}

#[test]
fn yields_one_row_per_line_for_paragraphs_of_messages() {
    assert_query_result("a.log", "INFO: a\nINFO: b\n\nINFO: c\nINFO: d\n", "SELECT count(*) FROM records", "4");
}

#[test]
fn yields_one_row_per_package_of_toml_lock_file() {
    let text = "version = 4\n\n[[package]]\nname = \"a\"\nversion = \"1.10\"\ndependencies = [\n \"b\",\n]\n\n\
        [package.extras]\ntest = true\n\n[[package]]\nname = \"b\"\nversion = \"2.0\"\n\n[metadata]\nname = \"c\"\n";
    assert_query_result(
        "a.lock",
        text,
        "SELECT line, name, version, extras.test FROM records",
        "3|a|1.10|true; 13|b|2.0|NULL",
    );
    assert_query_result("a.lock", text, "SELECT name, value FROM records, json_each(dependencies)", "a|b");
    let result = Files::new(&[("a.lock", &text.replace("true", "tru"))], 4).format_result("SELECT name FROM records");
    assert!(result.starts_with("NULL; b # unparsed: 1 rows, the first at L3"), "{result}");
}

#[test]
fn suggests_json_each_for_nested_field_of_document() {
    let text =
        r#"{"log": {"entries": [{"url": "/a", "res": {"status": 200}}, {"url": "/b", "res": {"status": 500}}]}}"#;
    let sql = "SELECT value ->> '$.url' FROM records, json_each(_text, '$.log.entries')";
    let hint = format!("nested rows (2): {sql}; also res.status");
    assert_query_result("a.har", text, sql, "/a; /b");
    check_error("a.har", text, "SELECT size FROM records", &hint);
    check_error("a.har", text, "SELECT url FROM records WHERE res.status >= 400", &hint);

    let text = r#"{"packages": {"a": {"license": "MIT"}, "b": {"license": "ISC"}, "c": {}}}"#;
    let result = Files::new(&[("a.json", text)], 9).format_result("SELECT license FROM records");
    assert!(result.starts_with("MIT # note: license is only the first of several"), "{result}");
    assert!(result.ends_with("SELECT key, value ->> '$.license' FROM records, json_each(_text, '$.packages')"));
}
