use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use eyes_query::QueryError;

use crate::{Files, LOG, assert_query_result, check_error};

const COUNTER: &str = "WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter)";

#[test]
fn allows_only_single_select_statement() {
    for sql in [
        "ATTACH ':memory:' AS other",
        "PRAGMA table_list",
        "/* SELECT */ VACUUM",
        "CREATE TABLE t(x)",
        "DELETE FROM records",
        "WITH x AS (SELECT 1) DELETE FROM records",
        "SELECT 1; SELECT 2",
        "SELECT 1; PRAGMA hard_heap_limit = 1",
        "SELECT * FROM pragma_database_list",
        "SELECT * FROM sqlite_schema",
        "SELECT load_extension('none')",
        "",
    ] {
        check_error("a.log", LOG, sql, "is not allowed");
    }
    assert_query_result("a.log", LOG, "-- total\nselect count(*) from records;", "4");
}

#[test]
fn stops_nonterminating_statement_at_limit() {
    check_error("a.log", LOG, &format!("{COUNTER} SELECT count(*) FROM counter"), "time limit of 3 s");
    check_error("a.log", LOG, &format!("{COUNTER} SELECT n FROM counter"), "limit of 100000 rows");
}

#[test]
fn rejects_oversized_values() {
    check_error("a.log", LOG, "SELECT zeroblob(1000000000)", "string or blob over the limit");
    check_error("a.log", LOG, &format!("{COUNTER} SELECT zeroblob(1000000) || n FROM counter"), "or 32 MiB");
}

#[test]
fn spills_large_sort_to_temporary_file() {
    let sql = format!(
        "{COUNTER} SELECT count(*) FROM (SELECT 1 FROM (SELECT n FROM counter LIMIT 60) GROUP BY n || hex(zeroblob(400000)))"
    );
    assert_eq!(Files::new(&[("a.log", LOG)], 10).format_result(&sql), "60");
}

#[test]
fn cancels_running_statement() {
    let check_count = AtomicU32::new(0);
    let is_cancelled = Arc::new(move || check_count.fetch_add(1, Relaxed) > 10);
    let result = Files::new(&[("a.log", LOG)], 1)
        .run_cancellable(&format!("{COUNTER} SELECT count(*) FROM records, counter"), is_cancelled);
    assert_eq!(result, Err(QueryError::Cancelled));
}
