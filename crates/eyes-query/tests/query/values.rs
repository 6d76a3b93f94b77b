use crate::{Files, assert_query_result, check_error};

/// Returns a table with the columns `id` and `name`, which has `values`.
fn build_table(name: &str, values: &[&str]) -> String {
    let rows: String = values.iter().zip('a'..).map(|(value, id)| format!("{id},\"{value}\"\n")).collect();
    format!("id,{name}\n{rows}")
}

#[track_caller]
fn assert_expression_values(table: &str, expressions: &str, expected: &str) {
    assert_query_result("a.csv", table, &format!("SELECT {expressions} FROM records"), expected);
}

#[track_caller]
fn assert_matching_ids(table: &str, condition: &str, expected: &str) {
    assert_query_result("a.csv", table, &format!("SELECT id FROM records WHERE {condition}"), expected);
}

#[test]
fn orders_versions_by_components() {
    let table = build_table("app", &["1.10.0", "v1.9.0", "1.10.0-rc1", "1.9.2"]);
    assert_expression_values(&table, "min(app), max(app)", "v1.9.0|1.10.0");
    assert_matching_ids(&table, "app > '1.9.0' ORDER BY app", "d; c; a");
    assert_matching_ids(&table, "trim(app) BETWEEN '1.9.1' AND '1.10.0'", "a; c; d");
    assert_matching_ids(&table, "app <= '1.9'", "b");
    assert_expression_values(&build_table("app", &["1.9.0", "v1.9.0", "1.9"]), "count(DISTINCT app)", "3");
    let table = build_table("version", &["3.9", "3.12", "latest"]);
    let note = "note: version is ordered by its numbers, and a value with none comes first";
    assert_expression_values(&table, "max(version)", &format!("3.12 # {note}"));
    check_error("a.csv", &table, "SELECT id FROM records WHERE version > 3.9", "a string such as '1.10'");
    assert_matching_ids(&build_table("peer", &["10.0.0.9", "10.0.0.20"]), "peer > '10.0.0.10'", "b");
    assert_expression_values(&build_table("start", &["9:30", "10:15"]), "max(start)", "10:15");
}

#[test]
fn reads_numbers_with_one_unknown_unit() {
    let table = build_table("weight", &["9.5 kg", "1,200 kg", "30kg"]);
    let note = " # note: weight is in 'kg', as written";
    assert_expression_values(&table, "min(weight), max(weight)", "9.5 kg|1,200 kg");
    assert_expression_values(&table, "sum(weight), median(weight)", &format!("1239.5|30{note}"));
    assert_matching_ids(&table, "weight >= '30 kg'", "b; c");
    assert_matching_ids(&table, "weight > 30", &format!("b{note}"));
    assert_matching_ids(&table, "2 * weight > 100", &format!("b{note}"));
    check_error("a.csv", &table, "SELECT id FROM records WHERE weight > '500 g'", "its values are in 'kg'");
    assert_expression_values(&build_table("weight", &["9,5 kg", "1.200 kg"]), "max(weight)", "1.200 kg");
}

#[test]
fn rejects_arithmetic_and_ordering_on_mixed_suffixes() {
    for (values, suffixes) in [
        (["900 g", "2 kg"], "('g', 'kg')"),
        (["800 m", "1.5 km"], "('km', 'm')"),
        (["1.250,50 S", "75,00 H"], "('H', 'S')"),
        (["20.00 DR", "75.00 CR"], "('CR', 'DR')"),
    ] {
        for expression in ["sum(x)", "max(x)", "x > 5"] {
            check_error("a.csv", &build_table("x", &values), &format!("SELECT {expression} FROM records"), suffixes);
        }
    }
    check_error("a.csv", &build_table("cpu", &["250m", "500m", "2"]), "SELECT sum(cpu) FROM records", "(none, 'm')");
    assert_matching_ids(&build_table("seat", &["12A", "3C"]), "seat = '12A'", "a");
}

#[test]
fn resolves_one_letter_suffix_by_name_and_column() {
    for (name, values, expected) in [
        ("cpu", ["250m", "40m"], "290 # note: cpu is in 'm', as written"),
        ("length", ["250 m", "4 m"], "254 # note: length is in 'm', as written"),
        ("flour", ["250g", "40g"], "290 # note: flour is in 'g', as written"),
        ("timeout", ["5m", "1m"], "360"),
        ("x", ["5m", "30s"], "330"),
        ("maxHeap", ["512m", "2g"], "2512000000"),
        ("revenue", ["2B", "300M"], "2300000000"),
        ("x", ["1.5B", "2B"], "3500000000"),
        ("x", ["1.5bn", "2bn"], "3500000000"),
        ("x", ["12.5B", "2kB"], "2013"),
        ("x", ["512B", "3M"], "3000512 # note: x has values like 2B, which were read as bytes, not as billions"),
    ] {
        assert_expression_values(&build_table(name, &values), &format!("sum({name})"), expected);
    }
}

#[test]
fn infers_suffix_from_values_after_sample() {
    for (common, last, expected) in [("1m", "30s", "72030"), ("1B", "0.5B", "1200500000000")] {
        let table = format!("id,x\n{}z,{last}\n", format!("a,{common}\n").repeat(1200));
        assert_eq!(Files::new(&[("a.csv", &table)], 100).format_result("SELECT sum(x) FROM records"), expected);
    }
}

#[test]
fn adds_duration_components_separated_by_spaces() {
    for (text, expected) in [
        ("3 minutes 20 seconds", "200"),
        ("2h 15m", "8100"),
        ("1h 2m 3s status=0", "3723"),
        ("1 hour, 2 minutes and 3 seconds", "3723"),
        ("2 days, 1:00:30", "176430"),
        ("01:30 h", "5400"),
        ("01:30 min", "90"),
        ("5s 200 OK", "5"),
        ("5s 3 days ago", "5"),
        ("2m 512 MB", "120"),
    ] {
        let log = format!("2026-12-05 10:00:00 INFO done elapsed: {text}\n");
        assert_query_result("a.log", &log, "SELECT elapsed FROM records", expected);
    }
    assert_expression_values(
        &build_table("elapsed", &["1 hour, 2 minutes", "2 days, 1:00:30", "1:30 h"]),
        "elapsed",
        "3720; 176430; 5400",
    );
}

#[test]
fn parses_clock_value_as_hours_by_column_name_or_reports_assumption() {
    assert_expression_values(&build_table("hours", &["7:45", "10:15"]), "sum(hours), max(hours)", "18|10.25");
    let note = "note: duration has values like 8:30, which were read as minutes and seconds, not as hours";
    assert_expression_values(&build_table("duration", &["7:45", "0:15"]), "sum(duration)", &format!("480 # {note}"));
    assert_expression_values(&build_table("duration", &["7:45", "1:00:15"]), "sum(duration)", "4080");
}

#[test]
fn compares_boolean_words_with_true_and_false() {
    for [yes, no] in [["t", "f"], ["Yes", "No"], ["Y", "N"], ["on", "off"], ["WAHR", "FALSCH"]] {
        let table = build_table("active", &[yes, no, yes, "unsure"]);
        for condition in
            ["active = true", "active = 1", "active = 'true'", "TRUE = active", &format!("active = '{yes}'")]
        {
            assert_matching_ids(&table, condition, "a; c");
        }
        assert_matching_ids(&table, "active = false", "b");
        check_error("a.csv", &table, "SELECT id FROM records WHERE active", "write active = true");
    }
    let table = build_table("state", &["open", "closed"]);
    check_error("a.csv", &table, "SELECT id FROM records WHERE state = true", "compare it with a string");
}

#[test]
fn sums_positional_numbers_next_to_labelled_word() {
    let expected = "12 # unparsed: 1 values of $2, such as '3rd', are not of its type (number) and are NULL";
    assert_query_result("a.txt", "sent 5\nsent 7\ncame 3rd\n", "SELECT sum($2) FROM records", expected);
}
