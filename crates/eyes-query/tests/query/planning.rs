//! Constraints that scans apply must change the cost of a statement and never its result.

use std::sync::atomic::Ordering::Relaxed;

use crate::Files;

fn generate_log(line_count: u64) -> String {
    let lines = (0..line_count).map(|index| {
        let level = ["INFO", "WARN", "ERROR"][(index % 3) as usize];
        let user = ["ann", "Bob", "7", "07"][(index % 4) as usize];
        let ratio = if index % 5 == 0 { String::new() } else { format!(" ratio={}.5", index % 7) };
        format!(
            "2026-12-05 {:02}:{:02}:{:02} {level} request id={} user={user}x{ratio}\n",
            index / 3600,
            index / 60 % 60,
            index % 60,
            index / 2
        )
    });
    lines.collect()
}

#[test]
fn matches_sqlite_table_on_filtered_scan() {
    let files = Files::new(&[("a.log", &generate_log(120)), ("b.log", &generate_log(30))], 16);
    for condition in [
        "id = 7",
        "id = '7'",
        "id != 7.0",
        "ratio > 3",
        "ratio IS NOT NULL",
        "ratio IS NULL",
        "id IN (1, 2.0, '3', NULL)",
        "user = 'bobx'",
        "user = 'bobx' COLLATE NOCASE",
        "user != 'bobx' COLLATE NOCASE",
        "user < 'a'",
        "user LIKE 'B_B%'",
        "text REGEXP 'id=1\\d '",
        "level = 'WARN'",
        "level != 'WARN'",
        "level IN ('err', 'warn')",
        "level > 'info'",
        "time >= '2026-12-05 00:01'",
        "time BETWEEN '2026-12-05' AND '2026-12-05T00:00:09'",
        "template = 'G2'",
        "template IN ('G1', 'G3') AND time < '2026-12-05T00:00:20'",
        "file = 'b.log'",
        "id = 3 OR user = 'annx'",
        "id = (SELECT 5)",
    ] {
        let columns = "file, line, time, level, template, text, id, user, ratio";
        let direct = files.format_result(&format!("SELECT file, line FROM records WHERE {condition} ORDER BY 1, 2"));
        // `LIMIT` keeps SQLite from pushing the condition into the copy.
        let copy = format!("WITH copy AS MATERIALIZED (SELECT {columns} FROM records LIMIT 1000)");
        assert_eq!(
            direct,
            files.format_result(&format!("{copy} SELECT file, line FROM copy WHERE {condition} ORDER BY 1, 2")),
            "{condition}"
        );
    }
}

#[test]
fn matches_sqlite_sort_on_grouped_scan() {
    let other_log = "x ratio=2 user= seen=true\nx ratio=2.0 seen=TRUE\nx ratio=-1 seen=true\nx ratio=2 seen=false\n";
    let files = Files::new(&[("a.log", &generate_log(120)), ("b.log", other_log)], 16);
    for statement in [
        "SELECT ratio, count(*), sum(ratio) FROM § GROUP BY 1",
        "SELECT user, ratio, count(*) FROM § WHERE ratio > 1 GROUP BY 2, 1 ORDER BY 3 DESC, 1, 2",
        "SELECT user, count(*) FROM § GROUP BY 1 ORDER BY 1 DESC",
        "SELECT DISTINCT user FROM § ORDER BY user",
        "SELECT ratio FROM § ORDER BY ratio NULLS LAST LIMIT 30",
        "SELECT min(ratio) FROM §",
        "SELECT ratio, count(*) FROM § GROUP BY 1 ORDER BY 2 DESC",
        "SELECT user, level, group_concat(id) FROM § GROUP BY 1, 2 ORDER BY count(*) DESC, length(user) LIMIT 9",
        "SELECT ratio, group_concat(line), max(user), text FROM § GROUP BY 1",
        "SELECT level, user, group_concat(id) FROM § WHERE id > 3 OR ratio = 2 GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT time, count(*) FROM § WHERE id IN (1, 2, 3) GROUP BY 1",
        "SELECT seen, group_concat(line) FROM § GROUP BY 1",
        "SELECT line, (SELECT user FROM § b WHERE b.id < a.id GROUP BY user ORDER BY sum(id), 1) FROM § a",
        "SELECT a.user, count(*) FROM § a JOIN § b ON a.id = b.id GROUP BY 1",
    ] {
        let copy =
            statement.replace('§', "(SELECT line, time, level, text, id, user, ratio, seen FROM records LIMIT 1000)");
        let rows = files.run(&statement.replace('§', "records")).unwrap().rows;
        assert_eq!(rows, files.run(&copy).unwrap().rows, "{statement}");
    }
}

#[test]
fn preserves_row_ids_when_grouping() {
    let files = Files::new(&[("a.log", &generate_log(8))], 3);
    assert_eq!(files.format_result("SELECT user, sum(rowid) FROM records GROUP BY 1"), "07x|12; 7x|10; Bobx|8; annx|6");
}

#[test]
fn counts_distinct_rows_beyond_memory_limit() {
    let text: String = (0..30).map(|index| format!("{index}{}\n", " ".repeat(1_000_000))).collect();
    let sql = "SELECT count(*) FROM (SELECT count(*) FROM records GROUP BY text)";
    assert_eq!(Files::new(&[("a.md", &text)], 4).format_result(sql), "30");
}

#[test]
fn skips_lines_by_time_and_file_constraints() {
    let log = generate_log(12_000);
    let files = Files::new(&[("a.log", &log), ("b.log", &log)], 500);
    let sql = "SELECT count(*) FROM records WHERE file = 'b.log' AND time >= '2026-12-05T03:19'";
    assert_eq!(files.format_result(sql), "60");
    assert!(files.scanned_line_count.load(Relaxed) < 6000);
}

#[test]
fn bounds_scan_count_of_inner_join_table() {
    let files = Files::new(&[("a.log", &generate_log(900))], 100);
    for sql in [
        "SELECT count(*) FROM records a JOIN records b ON a.id = b.id AND a.line < b.line",
        "SELECT count(*) / 4 FROM records a JOIN records b USING (id)",
        "SELECT count(*) FROM records a WHERE EXISTS (SELECT 1 FROM records b WHERE b.id = a.id AND b.line > a.line)",
        "SELECT count(*) FROM records a WHERE (SELECT id FROM records b WHERE b.line > a.line GROUP BY id) > a.id OR line = 900",
    ] {
        files.scanned_line_count.store(0, Relaxed);
        assert_eq!(files.format_result(sql), "450", "{sql}");
        assert!(files.scanned_line_count.load(Relaxed) <= 4 * 900, "{sql}");
    }
}

#[test]
fn reads_uniform_lines_identically_to_folded_records() {
    let sql = "SELECT status, count(*), sum(rowid) FROM records GROUP BY 1";
    for line in [
        r#"10.0.0.1 - - [17/May/2026:10:05:03 +0000] "GET /a HTTP/1.1" § 12"#,
        r#"{"time":"2026-05-17T10:05:03Z","level":"error","status":§}"#,
        "time=2026-05-17T10:05:03Z level=error status=§",
    ] {
        let lines = (0..900).map(|index| line.replace('§', ["200", "500"][index % 2]) + ["\n", "\n\n"][index % 9 / 8]);
        let text: String = lines.collect();
        let folded = Files::new(&[("a.log", &text)], 64);
        let expected = folded.format_result(sql);
        assert_eq!(Files { avoids_folding: true, ..folded }.format_result(sql), expected);

        let with_traceback = Files::new(&[("a.log", &(text + "    at a.B.c(B.java:1)\n"))], 64);
        let error = Files { avoids_folding: true, ..with_traceback }.run(sql).unwrap_err();
        assert_eq!(error, eyes_query::QueryError::IrregularLine { file: "a.log".into() });
    }
}
