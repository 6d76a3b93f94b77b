use eyes_log::Selector;

use crate::{BLOCK_SIZES, Log, UTC, check_selectors};

const LOG: &str = "\
2026-12-05 09:59:59 INFO GET /health status=200 took 3 ms sent 900kB
2026-12-05 10:00:00 INFO GET /orders status=200 took 1500 ms sent 2MB
2026-12-05 10:30:00 ERROR POST /orders status=503 user=root from 10.0.0.15
    at c.a.Orders.find(Orders.java:42)
DEBUG retrying later
2026-12-05 12:00:00 ERROR POST /health status=503 user=bob from 10.0.0.1
2026-12-06 07:15:00 INFO GET /orders status=200 took 80 ms sent 12B
";

fn assert_selection(selector: &str, expect: &[u64]) {
    for block_lines in BLOCK_SIZES {
        assert_eq!(
            Log::from_files(&[LOG], block_lines).select_lines(selector),
            expect,
            "{selector} in blocks of {block_lines}"
        );
    }
}

fn check_error(selector: &str, expect: &str) {
    let error = Log::new(LOG).try_select(selector).expect_err(selector);
    assert!(error.contains(expect), "{selector}: {error}");
}

#[test]
fn selects_lines_and_whole_records_by_label() {
    assert_selection("L1-L2 0.log:L7 L90", &[1, 2, 7]);
    assert_selection("G2", &[3, 4, 6]);
    assert_selection("G2-G3; L1", &[1, 3, 4, 5, 6]);
    assert_selection("G1-G3 not G2", &[1, 2, 5, 7]);
}

#[test]
fn matches_substrings_and_whole_addresses_with_has_operator() {
    assert_selection("has \"Orders.java\"", &[3, 4]);
    assert_selection("has \"10.0.0.1\"", &[6]);
    assert_selection("has \"from 10.0.0.1\"", &[6]);
    assert_selection("G1 has '/health'", &[1]);
}

#[test]
fn compares_fields_and_slots_in_conditions() {
    assert_selection("where status >= 500 and not has \"/health\"", &[3, 4]);
    assert_selection("G1 where $2 > 1s", &[2]);
    assert_selection("G1 where $3 > 1MB or $2 <= 3", &[1, 2]);
    assert_selection("where took>=80ms", &[2, 7]);
    assert_selection("where user != root", &[6]);
    assert_selection("where user in (root, alice) or (level = info and sent < 1 kB)", &[3, 4, 7]);
    assert_selection("where took between 50 and 1,000", &[7]);
    assert_selection("where status = 5xx and user = b*", &[6]);
}

#[test]
fn compares_explicit_or_inherited_timestamp() {
    assert_selection("where time >= 2026-12-05T10:00 and time < 2026-12-05T12:00", &[2, 3, 4, 5]);
    assert_selection("G3 where time = 2026-12-05 10:30", &[5]);
    assert_selection("where time > 2026-12-05T12:30+01:00", &[6, 7]);
    assert_selection("where time >= 7:00 and time < 08:00", &[7]);
    assert_selection("where time > Dec 5", &[7]);
}

#[test]
fn counts_records_for_before_and_after_modifiers() {
    assert_selection("G3 before 1", &[3, 4, 5]);
    assert_selection("has \"2MB\" before 9 after 1", &[1, 2, 3, 4]);
    assert_selection("L6 after 18446744073709551615", &[6, 7]);
}

#[test]
fn keeps_whole_records_for_first_and_last_modifiers() {
    assert_selection("G2 first 1", &[3, 4]);
    assert_selection("G1 last 2", &[2, 7]);
    assert_selection("where status = 200 first 1 last 1 after 1", &[1, 2, 7]);
    assert_selection("L1-L99 last 1; G3 first 0", &[7]);
}

#[test]
fn tolerates_markup_in_model_answers() {
    for answer in [
        "```selector\nG2, G3\n```\nG1 is not relevant.",
        "The relevant groups are: G2 and G3.",
        "G1 looks routine, so I left it out.\n\n- **G2**: failed posts\n- `G3` - a retry",
        "G2 (failed posts), G3 (a retry)",
        "G2 x2 ERROR POST status=503\nG3 x1 retrying later",
        "[G2, G3]",
        "[\"G2\", \"G3\"]",
        "G2 G3: where not has \"§\"",
        "I think that G2 and G3 matter here.",
        "I would use G2, G3 where not has \"§\"",
        "Answer: g2-3",
        "G1: not relevant\nG2: yes\nG3: yes",
    ] {
        assert_selection(answer, &[3, 4, 5, 6]);
    }
    assert_selection("NOT IN INPUT. G1 is only routine.", &[]);
}

#[test]
fn rejects_malformed_condition() {
    check_error("G2 wher status = 503", "at `wher status = 503`");
    check_error("G1\nG2 where status", "expected one of = !=");
    check_error("G2 where (user = root", "closing parenthesis");
    check_error("G2 - those where user = root", "expected");
    check_error("where time > yesterday", "a time such as");
    check_error("G9", "no group G9: the groups are G1-G3");
    check_error("hello", "no selector");
    check_error(&format!("where {}has \"x\"", "not ".repeat(5000)), "fewer nested");
}

#[test]
fn treats_quoted_number_as_text() {
    check_selectors(
        "up version=1.10 took 12 ms\nup version=1.1 took 5 ms\nup version=1.9 took 7 ms\nup version=none took 100 ms\n",
        &[
            ("where version = \"1.10\"", &[1]),
            ("where version in (\"1.1\", \"2\")", &[2]),
            ("where version > \"1.9\"", &[1]),
            ("where version = 1.1", &[1, 2]),
            ("where took = \"12 ms\" or took > \"50\"", &[1, 4]),
        ],
    );
}

#[test]
fn ignores_case_in_any_script() {
    check_selectors(
        "login user=Émile Город=МОСКВА\nlogin user=emile Город=Тверь\n",
        &[("where user = éMILE", &[1]), ("where город = москва", &[1]), ("where user != ÉMILE", &[2])],
    );
}

#[test]
fn supports_time_range_across_midnight_or_year_boundary() {
    check_selectors(
        "Dec 30 23:40:00 a\nDec 30 23:55:00 b\nDec 31 00:05:00 c\nDec 31 00:20:00 d\nJan  1 12:00:00 e\n",
        &[
            ("where time between 23:50 and 00:10", &[2, 3]),
            ("where time < 00:10 and not has \"b\" and time >= 23:50", &[3]),
            ("where time not between 23:50 and 00:10", &[1, 4, 5]),
            ("where time between 00:10 and 23:50", &[1, 4, 5]),
            ("where time between Dec 31 and Jan 1", &[3, 4, 5]),
        ],
    );
}

#[test]
fn parses_decimal_comma_in_fields_and_slots() {
    check_selectors(
        "job took 1,5 s\njob took 0,250 s\njob took 12,75 s\njob took 1,200 s\n",
        &[("where took between 1s and 2s", &[1, 4]), ("where took < 300ms", &[2]), ("G1 where $1 > 2s", &[3])],
    );
}

#[test]
fn reports_unknown_field_and_lists_available_fields() {
    for block_lines in BLOCK_SIZES {
        let log = Log::from_files(&[LOG], block_lines);
        let remark = |selector| {
            let selector = Selector::parse(selector, &log.names).unwrap();
            log.folding
                .apply_selector(&log.input, &log.folding.lines(), &selector, &UTC)
                .unwrap()
                .matches
                .remove(0)
                .remark
        };
        let expect = "none of the records tested has the field stauts; they have level, status, user";
        assert_eq!(remark("where stauts = 500").unwrap(), expect);
        assert_eq!(remark("where status = 200 or not stauts in (1, 2)").unwrap(), expect);
        assert!(remark("G1 where user = root or $9 = 1").unwrap().ends_with("user or $9; they have level, status"));
        assert_eq!(remark("where status = 999 and user = nobody"), None);
    }
}
