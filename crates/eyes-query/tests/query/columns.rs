use jiff::tz::TimeZone;

use crate::{Files, LOG, assert_query_result, check_error};

#[test]
fn populates_builtin_columns_for_each_record() {
    let sql = "SELECT file, line, time, level, severity, template, length(text) FROM records WHERE line = 3";
    assert_query_result("a.log", LOG, sql, "a.log|3|2026-12-05T10:04:30.250|error|5|G3|104");
}

#[test]
fn converts_sizes_to_bytes_and_durations_to_seconds() {
    assert_query_result("a.log", LOG, "SELECT sum(sent), sum(took), count(user) FROM records", "2900012|3.503|1");
    assert_query_result("a.log", "x took_ms=1500\nx took_ms=2s\n", "SELECT took_ms FROM records", "1500; 2000");
}

#[test]
fn compares_times_and_levels_in_any_format() {
    for bound in
        ["'2026-12-05 10:00'", "'2026-12-05T10:00:00'", "'2026-12-05T11:00+01:00'", "datetime('2026-12-05T10:00')"]
    {
        assert_query_result("a.log", LOG, &format!("SELECT line FROM records WHERE time <= {bound}"), "1; 2");
    }
    assert_query_result("a.log", LOG, "SELECT line FROM records WHERE level >= 'WARN'", "2; 3");
    assert_query_result(
        "a.log",
        LOG,
        "SELECT line FROM records WHERE level != 'INFO' AND level IN ('warn', 'fatal')",
        "2",
    );
}

#[test]
fn compares_computed_time_with_space_separated_time() {
    for bound in [
        "'2026-12-05 10:03'",
        "datetime('2026-12-05T11:03', '-1 hour')",
        "(SELECT datetime(min(time), '+3 minutes') FROM records)",
    ] {
        assert_query_result(
            "a.log",
            LOG,
            &format!("SELECT line FROM records GROUP BY line HAVING min(time) > {bound}"),
            "3; 5",
        );
    }
    let result = Files::new(&[("a.log", LOG)], 10).run("SELECT datetime(time), datetime(time) t FROM records").unwrap();
    assert_eq!(result.columns, ["datetime(time)", "t"]);
}

#[test]
fn converts_times_to_job_zone() {
    let mut files =
        Files::new(&[("a.jsonl", "{\"ts\":\"2026-12-05T23:30:00Z\"}\n{\"ts\":\"2026-12-06T01:00:00+01:00\"}\n")], 10);
    files.zone = TimeZone::fixed(jiff::tz::offset(2));
    assert_eq!(
        files.format_result("SELECT time, strftime('%d %H', ts) FROM records"),
        "2026-12-06T01:30:00|06 01; 2026-12-06T02:00:00|06 02"
    );
}

#[test]
fn prefers_field_to_builtin_column_of_same_name() {
    assert_query_result(
        "a.csv",
        "file,line,text\nx.c,70,hello\n",
        "SELECT file, line, text, _file, _line FROM records",
        "x.c|70|hello|a.csv|2",
    );
}

#[test]
fn exposes_json_members_as_columns() {
    let text = r#"{"res":{"status":500,"a":{"b":{"c":1}}},"tags":["x","y"],"ok":true,"peers":[{"up":1},{"up":0}],"pin":[token]}
{"res":{"status":200},"tags":[],"ok":false,"note":"a\/b"}
"#;
    assert_query_result(
        "a.jsonl",
        text,
        "SELECT res.status, status, r.res.a.b.c, note FROM records r",
        "500|500|1|NULL; 200|200|NULL|a/b",
    );
    assert_query_result("a.jsonl", text, "SELECT t.value FROM records, json_each(tags) t", "x; y");
    assert_query_result(
        "a.jsonl",
        text,
        "SELECT peers.up, text ->> 'pin' FROM records WHERE ok = true AND ok = 'true'",
        "[1,0]|[token]",
    );
}

#[test]
fn exposes_hidden_columns_through_subquery() {
    assert_query_result(
        "a.log",
        LOG,
        "WITH slow AS (SELECT * FROM records) SELECT template, took FROM slow WHERE took > 1.9",
        "G4|2",
    );
}

#[test]
fn converts_unparsable_values_to_null_and_counts_them() {
    let expected = "15|2 # unparsed: 2 values of n, such as 'n/a', are not of its type (number) and are NULL";
    assert_query_result(
        "a.csv",
        "id,n\na,5\nb,n/a\nc,\nd,10\ne,soon\n",
        "SELECT sum(n), count(n) FROM records",
        expected,
    );
    let expected = "3 # note: n mixes the currencies EUR, USD, which are not converted";
    assert_query_result("a.csv", "id,n\na,$1\nb,€2\n", "SELECT sum(n) FROM records", expected);
}

#[test]
fn preserves_leading_zeros_of_codes() {
    let text = "city,zip\na,10115\nb,01067\n";
    assert_query_result("a.csv", text, "SELECT zip FROM records WHERE zip = 10115 OR zip = '01067'", "10115; 01067");
    check_error("a.csv", text, "SELECT * FROM records WHERE zip = 01067", "write '01067' in quotes");
}

#[test]
fn reports_ambiguous_column_as_text() {
    let text = "id;due;amount\na;01/02/2026;1.500\n";
    let note = "is left as text, since its decimal mark or its order of day and month is ambiguous";
    assert_query_result("a.csv", text, "SELECT due FROM records", &format!("01/02/2026 # note: due {note}"));
    check_error("a.csv", text, "SELECT sum(amount) FROM records", "ambiguous");
    check_error("a.csv", text, "SELECT 1 FROM records WHERE due > '2026-01-15'", "ambiguous");
}

#[test]
fn infers_types_from_values_after_sample() {
    let rows: String = (0..1200).map(|index| format!("r{index},\"1,500\",01/02/2026,7,\n")).collect();
    let text = format!("id,amount,due,code,late\n{rows}last,\"0,5\",13/02/2026,007,4\n");
    let files = Files::new(&[("a.csv", &text)], 100);
    assert_eq!(files.format_result("SELECT amount, due FROM records LIMIT 1"), "1.5|2026-02-01");
    assert_eq!(files.format_result("SELECT code, late + 1 FROM records WHERE id = 'last'"), "007|5");
    let text = format!("{}rare event size=5\n", "common event\n".repeat(1200));
    assert_eq!(Files::new(&[("a.txt", &text)], 100).format_result("SELECT sum(size) FROM records"), "5");
}

#[test]
fn lists_available_columns_for_unknown_column() {
    check_error("a.log", LOG, "SELECT stauts FROM records", "no column stauts\ncolumns: ");
    check_error("a.log", LOG, "SELECT stauts FROM records", "status=200 (number), sent=900kB (bytes)");
    check_error("a.log", LOG, "SELECT 1 FROM logs", "all files are in the table records");
    check_error("a.csv", "order,n\na,1\n", "SELECT order FROM records", "write that column as \"order\"");
}

#[test]
fn rejects_comparisons_of_mismatched_types() {
    for (condition, expected) in [
        ("sent > '1MB'", "plain number"),
        ("status IN (200, '5xx')", "plain number"),
        ("user > 5", "CAST(user AS REAL)"),
        ("time > '10:00'", "ISO date"),
        ("time > 1796464800", "ISO date"),
        ("time LIKE '2026-12-05 10%'", "has a T"),
        ("level > 3", "_severity"),
    ] {
        check_error("a.log", LOG, &format!("SELECT 1 FROM records WHERE {condition}"), expected);
    }
    check_error("a.jsonl", "{\"ok\":true}\n", "SELECT 1 FROM records WHERE ok", "write ok = true");
    assert_query_result(
        "a.log",
        LOG,
        "SELECT count(*) AS user FROM records HAVING count(*) > 1 ORDER BY user > 5",
        "4",
    );
}

#[test]
fn computes_custom_functions_by_standard_definitions() {
    let text = "id,n\na,1\nb,2\nc,\nd,4\ne,9\n";
    let sql = "SELECT median(n), percentile(n, 75), percentile_cont(n, 0), percentile_disc(n, 0.5), round(stddev(n), 3) FROM records";
    assert_query_result("a.csv", text, sql, "3|5.25|1|2|3.559");
    assert_query_result(
        "a.csv",
        text,
        "SELECT floor(n / 2.0), sqrt(n), pow(n, 2) FROM records WHERE id REGEXP '^[e-z]'",
        "4|3|81",
    );
    check_error("a.csv", text, "SELECT percentile(n, 0.95) FROM records", "as in percentile(x, 95)");
    check_error("a.csv", text, "SELECT median(id) FROM records", "median needs numbers");
    let sql = "SELECT time_bucket('5m', time), count(*) FROM records GROUP BY 1";
    assert_query_result("a.log", LOG, sql, "2026-12-05T09:55:00|1; 2026-12-05T10:00:00|2; 2026-12-06T07:15:00|1");
    let sql = "SELECT time_bucket('1 week', time), time_bucket('month', time), regexp_extract(text, '(\\w+)\\.java') FROM records WHERE line = 3";
    assert_query_result("a.log", LOG, sql, "2026-11-30T00:00:00|2026-12-01T00:00:00|Orders");
}

#[test]
fn applies_collations_to_columns_that_star_omits() {
    let text = "{\"lvl\":\"info\",\"msg\":\"due=2026-12-05T09:00 ok=TRUE\"}\n{\"lvl\":\"fatal\",\"msg\":\"due=2026-12-05T11:00 ok=false\"}\n";
    assert_query_result("a.jsonl", text, "SELECT line FROM records WHERE level >= 'error'", "2");
    assert_query_result("a.jsonl", text, "SELECT max(level) FROM records", "fatal");
    assert_query_result("a.jsonl", text, "SELECT line FROM records WHERE ok = true", "1");
    assert_query_result("a.jsonl", text, "SELECT line FROM records WHERE due = '2026-12-05T11:00'", "2");
}

#[test]
fn reads_serial_dates_units_row_and_full_width_digits() {
    let table = "order date,amount,mileage\n,$,km\n46100,２.５,46100\n46250,4,46250\n";
    let sql = "SELECT count(*), min(\"order date\"), sum(amount), max(mileage) FROM records";
    assert_query_result("a.csv", table, sql, "2|2026-03-19|6.5|46250");
}

#[test]
fn reads_level_of_single_line_with_no_break_spaces() {
    let line = "2026-12-15 10:00:07 ERROR order failed\n";
    let log = line.replace(' ', "\u{a0}") + &line.repeat(5);
    assert_query_result("a.log", &log, "SELECT count(*) FROM records WHERE level = 'error'", "6");
}

#[test]
fn keeps_plus_sign_of_phone_number() {
    let text = "name,phone,change\nann,+4915112345678,+12\nbob,+14155550123,-3\n";
    assert_query_result("a.csv", text, "SELECT max(phone), sum(change) FROM records", "+4915112345678|9");
    check_error("a.csv", text, "SELECT name FROM records WHERE phone = 14155550123", "'+14155550123'");
}
