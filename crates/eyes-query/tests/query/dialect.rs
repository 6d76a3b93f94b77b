//! What users bring from awk and from other SQL dialects.

use jiff::tz::{TimeZone, offset};

use crate::{Files, LOG, assert_query_result, check_error};

const PACKAGE_LOG: &str = "\
2026-12-05 10:00:00 startup archives unpack
2026-12-05 10:00:01 install  zip:amd64\t640
2026-12-05 10:00:02 install xz:arm64 90
2026-12-05 10:00:03 status installed zip:amd64
";

#[test]
fn numbers_words_of_line_as_awk_does() {
    assert_query_result(
        "a.log",
        PACKAGE_LOG,
        "SELECT $3, count(*) FROM records GROUP BY 1",
        "install|2; startup|1; status|1",
    );
    assert_query_result("a.log", PACKAGE_LOG, "SELECT $NF FROM records r WHERE r.$4 LIKE 'zip%'", "640");
    assert_query_result("a.log", PACKAGE_LOG, "SELECT line FROM records WHERE $0 LIKE '%xz%' AND $5 = 90", "3");
    assert_query_result("a.log", LOG, "SELECT $NF FROM records WHERE line = 3", "user=root");
    assert_query_result("a.csv", "name,size\n\"a, b\",7\n", "SELECT $1, $NF + 1 FROM records", "a, b|8");
    check_error("a.log", PACKAGE_LOG, "SELECT $9 FROM records", "no column $9\n");
    check_error("a.log", PACKAGE_LOG, "SELECT action FROM records", "words as $1, $2, $NF");
}

#[test]
fn infers_type_of_positional_column_from_expression() {
    assert_query_result("a.log", PACKAGE_LOG, "SELECT sum($5) FROM records WHERE $3 = 'install'", "730");
    let note = "unparsed: 2 values of $5, such as 'unpack', are not of its type (number) and are NULL";
    assert_query_result("a.log", PACKAGE_LOG, "SELECT line FROM records WHERE $5 > 100", &format!("2 # {note}"));
    assert_query_result("a.log", &("a 1\n".repeat(40) + "b none\n"), "SELECT $1 FROM records WHERE $2 = 'none'", "b");
    check_error("a.log", PACKAGE_LOG, "SELECT sum($3) FROM records", "CAST($3 AS REAL)");
}

#[test]
fn splits_and_rewrites_text_with_functions() {
    for (expression, expected) in [
        ("split_part('a::b::c', '::', 2)", "b"),
        ("split_part('a/b/c', '/', -1)", "c"),
        ("split_part('a', '/', 2)", ""),
        ("split_part(NULL, '/', 2)", "NULL"),
        ("regexp_replace('/u/12/o/3', '\\d+', 'N')", "/u/N/o/3"),
        ("regexp_replace('/u/12/o/3', '\\d+', '$0', 'g')", "/u/$0/o/$0"),
        ("regexp_replace('Ab', '(a)(b)', '\\2\\\\\\1', 'i')", "b\\A"),
        ("regexp_like('abc', 'b.$') + starts_with('abc', 'ab') + ends_with('abc', 'b')", "2"),
        ("'ABC' ILIKE 'a%'", "1"),
        ("date_trunc('HOUR', '2026-12-05T10:04:30.250')", "2026-12-05T10:00:00"),
        ("date_trunc('quarter', '2026-12-05')", "2026-10-01T00:00:00"),
    ] {
        assert_query_result("a.log", LOG, &format!("SELECT {expression}"), expected);
    }
    check_error("a.log", LOG, "SELECT split_part('a', '/', 0)", "a number from 1");
    check_error("a.log", LOG, "SELECT regexp_extract('a', '(a)', 2)", "group 2, but its pattern has 1");
    let sql = "SELECT regexp_replace(hex(zeroblob(50000)), '.+?', hex(zeroblob(50000)), 'g')";
    check_error("a.log", LOG, sql, "over the limit");
}

#[test]
fn buckets_times_of_same_minute_independently() {
    let times = "WITH t(x) AS (VALUES ('2026-12-05T10:00:10'), ('2026-12-05T10:00:50'), ('2026-12-05T10:00:50+01:00'))";
    let sql = format!("{times} SELECT time(time_bucket('30s', x)), time(time_bucket('1h', x)) FROM t");
    assert_query_result("a.log", LOG, &sql, "10:00:00|10:00:00; 10:00:30|10:00:00; 09:00:30|09:00:00");
}

#[test]
fn evaluates_now_in_zone_of_time_column() {
    let timestamp = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(90);
    let mut files = Files::new(&[("a.log", &format!("{timestamp:.0} INFO started\n").repeat(3))], 10);
    for hours in [-8, 0, 9] {
        files.zone = TimeZone::fixed(offset(hours));
        for now in ["'now'", "now()", "current_timestamp"] {
            let sql = format!(
                "SELECT DISTINCT time > datetime({now}, '-1 hour'), time > datetime({now}, '-2 hours') FROM records"
            );
            assert_eq!(files.format_result(&sql), "0|1", "{now} at {hours}");
        }
        assert_eq!(files.run("SELECT date('now')").unwrap().columns, ["date('now')"]);
    }
}

#[test]
fn prefers_hyphenated_column_to_subtraction() {
    assert_query_result(
        "a.csv",
        "net,tax,net-tax\n9,2,100\n",
        "SELECT net-tax, net - tax, tax-net FROM records",
        "100|7|-7",
    );
}

#[test]
fn suggests_sqlite_equivalent_in_error() {
    check_error("a.log", LOG, "SELECT line::text FROM records", "CAST(x AS type)");
    check_error("a.log", LOG, "SELECT now() - interval '1 hour'", "datetime(x, '-1 hour')");
    check_error("a.log", LOG, "SELECT extract(hour FROM time) FROM records", "strftime('%H', x)");
    check_error("a.log", LOG, "SELECT max(time) - min(time) FROM records", "write unixepoch(a");
    check_error("a.log", LOG, "SELECT a.time - b.time FROM records a, records b", "write unixepoch(a");
    check_error("a.log", LOG, "SELECT quantile(took, 0.9) FROM records", "percentile(x, 95)");
}

#[test]
fn parses_double_quoted_value_as_string_unless_it_names_column() {
    for (condition, expected) in [
        (r#"text LIKE "%failed%""#, "3"),
        (r#"level IN ("warn", "error") AND user = "root""#, "3"),
        (r#"time BETWEEN "2026-12-06" AND "2026-12-07""#, "5"),
        (r#"instr(lower(text), "/health") AND strftime("%H", time) = "09""#, "1"),
        (r#"200 = "status" AND text != "it's" AND line = 2"#, "2"),
    ] {
        assert_query_result("a.log", LOG, &format!("SELECT line FROM records WHERE {condition}"), expected);
    }
    assert_query_result("a.log", LOG, r#"SELECT line, 2 AS "my line" FROM records WHERE line = "my line""#, "2|2");
    assert_query_result(
        "a.log",
        "ERROR error=disk\nINFO ok\n",
        r#"SELECT error FROM records WHERE level = "error""#,
        "disk",
    );
    check_error("a.log", LOG, r#"SELECT coalesce(user, "stauts") FROM records"#, "no column stauts");
}

#[test]
fn exposes_trailing_values_of_access_log_as_columns() {
    let request = r#"10.0.0.1 - - [17/May/2026:10:05:03 +0000] "GET /a?q=1 HTTP/1.1" 504 12 "-" "bot v=2""#;
    let keyed = format!("{request} rt=0.010 upstream=\"10.0.0.2:80\" us=\"504\" rid=x\n");
    check_error(
        "a.log",
        &keyed,
        "SELECT nope FROM records",
        "(text), rt=0.010 (number), upstream=10.0.0.2:80 (text), us=504",
    );
    let bare = format!("{request} 0.25 7\n");
    check_error("a.log", &bare, "SELECT nope FROM records", "$(NF-1)=0.25 (number), $NF=7 (number);");
    assert_query_result("a.log", &bare, "SELECT $(NF - 1) + $nf FROM records", "7.25");
}
