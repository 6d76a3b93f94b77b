use crate::{Files, assert_query_result};

const LOG: &str = "\
2026-12-30 23:59:59.999 INFO a
2026-12-31 00:00:00 INFO b
2026-12-31 10:15:30.250 INFO c
2026-12-31 23:59:59.999 INFO d
2027-01-01 00:00:00 INFO e
";

#[test]
fn compares_date_as_whole_period() {
    for (condition, expected) in [
        ("time BETWEEN '2026-12-01' AND '2026-12-31'", "1; 2; 3; 4"),
        ("time NOT BETWEEN date('2026-12-30', '+1 day') AND '2026-12-31'", "1; 5"),
        ("time <= '2026-12-31'", "1; 2; 3; 4"),
        ("time < '2026-12-31'", "1"),
        ("time > '2026-12-31'", "5"),
        ("time >= '2026-12-31'", "2; 3; 4; 5"),
        ("r.time = '2026-12-31' AND line > 2", "3; 4"),
        ("time != '2026-12-31'", "1; 5"),
        ("NOT time = 'Dec 31, 2026'", "1; 5"),
        ("time IN ('2026-12-30', '2027-01')", "1; 5"),
        ("time NOT IN ('2026-12-30', '2026-12-31T10:15:30.250')", "2; 4; 5"),
        ("'2026-12-31' = time", "2; 3; 4"),
        ("'2026-12-31' < time", "5"),
        ("time = '2026'", "1; 2; 3; 4"),
        ("time > '2026-12'", "5"),
        ("time <= '2027-02'", "1; 2; 3; 4; 5"),
        ("time = date('2027-01-01', '-1 day')", "2; 3; 4"),
        ("datetime(time) <= '2026-12-31'", "1; 2; 3; 4"),
        ("date(time) = '2026-12-31'", "2; 3; 4"),
        ("time <= '2026-12-31' || 'T10:00'", "1; 2"),
    ] {
        assert_query_result("a.log", LOG, &format!("SELECT line FROM records r WHERE {condition}"), expected);
    }
}

#[test]
fn compares_partial_time_as_period_only_in_equality() {
    for (condition, expected) in [
        ("time = '2026-12-31 10:15'", "3"),
        ("time = '2026-12-31T11:15:30+01:00'", "3"),
        ("time > '2026-12-31 10:15'", "3; 4; 5"),
        ("time <= '2026-12-31 10:15'", "1; 2"),
    ] {
        assert_query_result("a.log", LOG, &format!("SELECT line FROM records WHERE {condition}"), expected);
    }
}

#[test]
fn expands_period_for_date_column_aggregate_and_alias() {
    let table = "id,due,code\na,12/31/2026 3:00 PM,2026-12-31-x\nb,12/31/2026,y\nc,1/13/2027,z\n";
    assert_query_result("a.csv", table, "SELECT id FROM records WHERE due = '2026-12-31'", "a; b");
    assert_query_result("a.csv", table, "SELECT id FROM records WHERE code = '2026-12-31'", "");
    assert_query_result("a.csv", table, "SELECT id FROM records GROUP BY 1 HAVING max(due) <= '2026-12-31'", "a; b");
    let sql = "SELECT id FROM (SELECT id, max(due) latest FROM records GROUP BY 1) WHERE latest > '2026-12-31'";
    assert_query_result("a.csv", table, sql, "c");
}

#[test]
fn names_result_column_as_written() {
    let result = Files::new(&[("a.log", LOG)], 10).run("SELECT sum(time = '2026-12-31') FROM records").unwrap();
    assert_eq!(result.columns, ["sum(time = '2026-12-31')"]);
}
