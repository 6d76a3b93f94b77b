use crate::{File, assert_selected_lines, build_log, build_table, check_error, check_remark};

#[test]
fn splits_list_items_at_commas() {
    let log = build_log("status", &["200", "404", "500", "1000", "80"]);
    for list in
        ["(404,500)", "[404,500]", "404,500", "{404,500}", "(404, 500)", "(404,500, 503)", "[301,404,500]", "(4xx,5xx)"]
    {
        assert_selected_lines(&log, &format!("where status in {list}"), &[2, 3]);
    }
    assert_selected_lines(&log, "where status not in (404,500)", &[1, 4, 5]);
    assert_selected_lines(&log, "where status in (80,404)", &[2, 5]);
    assert_selected_lines(&log, "where status in (1,000, 200)", &[1, 4]);
    check_error("where status in (1,500, 200)", "no thousands separators");
    check_error("where status = 404,500", "a list as in");
    check_error("where status in (404 500)", "a comma or a closing parenthesis");
}

#[test]
fn treats_status_class_as_range() {
    let log = build_log("status", &["200", "404", "500"]);
    assert_selected_lines(&log, "where status >= 4xx", &[2, 3]);
    assert_selected_lines(&log, "where status > \"4XX\"", &[3]);
    assert_selected_lines(&log, "where status between 2xx and 4xx", &[1, 2]);
}

#[test]
fn orders_text_only_for_quoted_operand() {
    check_error("where priority > high", "alphabetical order, at `high`");
    check_error("where priority > \"high\"", "alphabetical order");
    check_error("where status >= 4*", "alphabetical order");
    assert_selected_lines(&build_log("user", &["Zoe", "adam", "mia"]), "where user >= text \"m\"", &[1, 3]);
    let statuses = build_log("status", &["200", "404"]);
    check_remark(&statuses, "where status >= 4x", &[], "2 records could not be compared");
    check_remark(&statuses, "where status >= 40O", &[], "2 records could not be compared");
}

#[test]
fn orders_versions_addresses_and_numbered_names_numerically() {
    assert_selected_lines(
        &build_log("app", &["1.9.2", "v1.10.0", "2.0.0-rc1", "2.0"]),
        "where app between 1.10.0 and 2.0.0-rc2",
        &[2, 3],
    );
    assert_selected_lines(&build_log("on", &["node-9", "node-200"]), "where on > node-10", &[2]);
    assert_selected_lines(&build_log("rate", &["1.25rps", "12rps"]), "where rate > 1.5rps", &[2]);
    let addresses = build_log("from", &["10.0.0.9", "10.0.1.20:443", "192.168.0.1"]);
    assert_selected_lines(&addresses, "where from > 10.0.0.10", &[2, 3]);
    assert_selected_lines(&addresses, "where from = 10.0.0.0/16", &[1, 2]);
    check_remark(&build_log("load", &["0.25", "0.7"]), "where load > \"0.5\"", &[2], "a number or a version");
}

#[test]
fn parses_currencies_digit_grouping_and_accounting_signs() {
    for amounts in [
        ["$12.50", "$1,500.00", "($2,000.00)"],
        ["12,50 €", "1 500,00 €", "-2 000,00 €"],
        ["12,50\u{A0}zł", "1\u{202F}500\u{A0}zł", "2.000,00-"],
        ["CHF 12.50", "CHF 1'500.00", "CHF -2'000.00"],
        ["EUR 900", "EUR 1.500", "EUR -2.000"],
        ["999 USD", "1,500 USD", "-2,000 USD"],
        ["₹999", "₹1,50,000", "-₹2,000"],
    ] {
        assert_selected_lines(&build_table(',', &amounts), "where value > 1000", &[3]);
        assert_selected_lines(&build_table(',', &amounts), "where value < -1000", &[4]);
    }
    assert_selected_lines(&build_table(';', &["900 €", "1.500 €"]), "where value > 1000", &[3]);
    check_remark(&build_table(',', &["1.459 €"]), "where value > 1000", &[], "ambiguous decimal mark");
    let mixed = build_table(',', &["$2,000.00", "€3,000.00", "$5.00"]);
    check_remark(&mixed, "where value > $1,000", &[2], "1 record could not be compared: value is in another currency");
    check_remark(&mixed, "where value > 1000", &[2, 3], "several units or currencies");
}

#[test]
fn infers_decimal_mark_per_column() {
    assert_selected_lines(&build_table(';', &["1.500", "1,500", "12,50"]), "where value > 1000", &[2]);
    assert_selected_lines(&build_table(';', &["1.500", "1,500", "12.50"]), "where value > 1000", &[3]);
    assert_selected_lines(&build_table(',', &["1.500", "1,500", "1.200.000"]), "where value > 1000", &[2, 4]);
    assert_selected_lines(&build_log("total", &["1.500", "0,25"]), "where total > 1000", &[1]);
    assert_selected_lines("a;b\nx 1;1.500\n2,5;7\n", "where b > 1000", &[2]);
    assert_selected_lines("name,en,de\nx,\"1,500\",\"1,500\"\ny,0.5,\"0,5\"\n", "where en > 1000 and de < 2", &[2]);
    check_remark(&build_table(';', &["1.500", "750"]), "where value > 100", &[3], "ambiguous decimal mark (\"1.500\")");
    assert_selected_lines(&build_table(';', &["1.500", "750"]), "where value > 1", &[2, 3]);
}

#[test]
fn infers_notation_from_any_row_of_column() {
    let mut text = String::from("name;amount\nfirst;1.500\n");
    text.extend((0..9000).map(|index| format!("row {index};7\n")));
    text.push_str("last;0,5\n");
    assert_eq!(
        File::new(&text, 500, true).apply_selector("where name = first and amount > 1000"),
        Ok((vec![2], String::new()))
    );
}

#[test]
fn compares_date_columns_as_dates() {
    for dates in [
        ["2/20/2026", "1/2/2027", "10/3/2025"],
        ["20/02/2026", "02/01/2027", "03/10/2025"],
        ["20.02.26", "02.01.27", "03.10.25"],
        ["20-Feb-26", "2-Jan-27", "3-Oct-25"],
        ["Feb 20, 2026", "January 2, 2027", "Oct 3, 2025"],
        ["2026/2/20", "2027/1/2", "2025/10/3"],
        ["2/20/2026 1:00 PM", "1/2/2027 9:30 AM", "10/3/2025 11:59 PM"],
        ["20260220", "20270102", "20251003"],
    ] {
        let table = build_table(',', &dates);
        assert_selected_lines(&table, "where value >= 2027-01-01", &[3]);
        assert_selected_lines(&table, "where value = 2027-01-02 or value < 2025-11", &[3, 4]);
        assert_selected_lines(&table.replace("value", "Date"), "where date between 2026-01-01 and 2026-12-31", &[2]);
    }
    let ambiguous = build_table(',', &["01/02/2026", "03/04/2027"]);
    assert_selected_lines(&ambiguous, "where value > 2027-01-01", &[3]);
    check_remark(&ambiguous, "where value > 2026-01-15", &[3], "ambiguous order of day and month");
    check_error("where due > 01/02/2026", "day and month");
}

#[test]
fn prefers_date_column_to_timestamp() {
    let table = "created,date\n2026-01-01 10:00:00,2027-05-01\n2027-06-01 10:00:00,2026-05-01\n";
    assert_selected_lines(table, "where date >= 2027-01-01", &[2]);
}

#[test]
fn reports_duration_against_unitless_values_as_ambiguous() {
    let log = build_log("responseTime", &["3", "12", "0"]);
    check_remark(&log, "where responseTime > 1s", &[], "2 records could not be compared: responseTime has no unit");
    assert_selected_lines(&log, "where responseTime > 5", &[2]);
    assert_selected_lines(&build_log("request_time", &["0.250", "3.100"]), "where request_time > 1s", &[2]);
    check_remark(&build_log("mem", &["512", "2000000"]), "where mem > 1MB", &[2], "read as bytes");
    check_remark(&build_log("took", &["900ms", "2s"]), "where took > 5", &[1], "several units");
}

#[test]
fn parses_unambiguous_clock_operand_as_duration() {
    assert_selected_lines(&build_log("duration", &["09:59", "10:01", "1:02:03"]), "where duration > 10:00", &[2, 3]);
    check_remark(&build_log("start", &["09:30:00", "11:00:00"]), "where start > 10:00", &[2], "a time of day");
}

#[test]
fn compares_large_integers_exactly() {
    let log = build_log("bytes", &["1000000000000000", "999999999999999"]);
    assert_selected_lines(&log, "where bytes >= 1000TB", &[1]);
    assert_selected_lines(
        &build_log("id", &["9007199254740993", "9007199254740992"]),
        "where id = 9007199254740993",
        &[1],
    );
}

#[test]
fn counts_and_excludes_values_of_other_types() {
    let table = build_table(',', &["5", "pending", "", "50"]);
    check_remark(
        &table,
        "where value > 10",
        &[5],
        "1 record could not be compared: value is not a number (\"pending\")",
    );
    check_remark(&table, "where not value > 10", &[2, 4], "1 record could not be compared");
    assert_selected_lines(&table, "where value > 10 or value = pending", &[3, 5]);
}

#[test]
fn drops_continuation_lines_with_first_line_modifier() {
    let text = "2026-03-14 10:00:00 ERROR failed\n    at a.B.c(B.java:1)\n2026-03-14 10:00:01 INFO ok\n".repeat(2);
    let file = File::new(&text, 2, true);
    assert_eq!(file.apply_selector("has \"B.java\" first line").unwrap().0, [1, 4]);
    assert_eq!(file.apply_selector("G1 last 1 after 1 first line").unwrap().0, [4, 6]);
}

#[test]
fn parses_alternatives_separated_by_vertical_bar() {
    let log = build_log("mode", &["fast", "slow", "off", "fast|slow"]);
    assert_selected_lines(&log, "where mode = fast|slow", &[1, 2, 4]);
    assert_selected_lines(&log, "where mode != fast|slow", &[3]);
    assert_selected_lines(&log, "where mode = \"fast|slow\"", &[4]);
    assert_selected_lines(&build_log("code", &["200", "404", "500"]), "where code = 404|5xx", &[2, 3]);
}

#[test]
fn reports_range_operand_of_equality() {
    for operand in ["400-499", "400..499"] {
        check_remark(
            &build_log("code", &["200", "404"]),
            &format!("where code = {operand}"),
            &[],
            "between 400 and 499",
        );
    }
    assert_selected_lines(&build_log("code", &["400-499", "1-2"]), "where code = 400-499", &[1]);
}

#[test]
fn compares_version_field_by_components() {
    let log = build_log("version", &["1.10", "1.9", "1.1", "1.9.2"]);
    assert_selected_lines(&log, "where version > 1.9", &[1, 4]);
    assert_selected_lines(&log, "where version <= 1.9", &[2, 3]);
}

#[test]
fn reports_mix_of_unitless_and_unit_values() {
    check_remark(&build_log("cpu", &["250m", "2"]), "where cpu > 1", &[1, 2], "several units");
    assert_selected_lines(&build_log("took", &["250ms", "0"]), "where took > 1", &[1]);
}

#[test]
fn parses_padded_and_full_width_levels() {
    let log: String = [" error ", "error.", "ｅｒｒｏｒ", "info"]
        .iter()
        .map(|level| format!("{{\"level\":\"{level}\"}}\n"))
        .collect();
    assert_selected_lines(&log, "where level >= error", &[1, 2, 3]);
}

#[test]
fn splits_fields_at_no_break_spaces() {
    let log = build_log("bytes", &["5", "7", "9", "1\u{a0}500", "3"])
        + &build_log("user=a bytes", &["2000 ok"]).replace(' ', "\u{a0}");
    assert_selected_lines(&log, "where bytes > 1000", &[4, 6]);
    assert_selected_lines(&log, "where user = a and level = info", &[6]);
}

#[test]
fn matches_program_by_name_without_path_or_service() {
    let log =
        ["postfix/smtpd", "/usr/sbin/cron", "cron"].map(|tag| format!("Jun 14 15:16:01 host {tag}[7]: up\n")).concat();
    assert_selected_lines(&log, "where program = postfix", &[1]);
    assert_selected_lines(&log, "where program = postfix/smtpd", &[1]);
    assert_selected_lines(&log, "where program = cron", &[2, 3]);
}

#[test]
fn resolves_one_letter_suffix_by_name_and_column() {
    let table = build_table(',', &["300M", "2B", "1.5B"]);
    assert_selected_lines(&table, "where value > 1B", &[3, 4]);
    assert_selected_lines(&table, "where value > 500M and name = \"row b\"", &[3]);
    assert_selected_lines(&table, "where value in (300000000, 7)", &[2]);
    assert_selected_lines(&build_log("revenue", &["300M", "2B"]), "where revenue > 1000000000", &[2]);
    assert_selected_lines(&build_log("sent", &["12.5B", "2kB", "3M"]), "where sent > 100B", &[2, 3]);
    assert_selected_lines(&build_log("heap", &["512m", "2g"]), "where heap < 1GB", &[1]);
    let ledger = build_table(';', &["1.250,50 S", "75,00 H"]);
    check_remark(&ledger, "where value > 100", &[], "2 records could not be compared: value has a suffix");
    assert_selected_lines(&build_table(',', &["9.5 kg", "120 kg"]), "where value > 10kg", &[3]);
}

#[test]
fn adds_duration_components_separated_by_spaces() {
    let log = build_log("elapsed", &["2 minutes 30 seconds", "1h 45m", "1m 59s", "2m 7 retries"]);
    assert_selected_lines(&log, "where elapsed > 2m", &[1, 2]);
    assert_selected_lines(&log, "where elapsed = 119s", &[3]);
}

#[test]
fn parses_clock_value_as_hours_by_column_name_or_reports_assumption() {
    let table = build_table(',', &["8:30", "7:45", "0:30"]);
    for name in ["hours", "hours_worked"] {
        let table = table.replace("value", name);
        assert_selected_lines(&table, &format!("where {name} > 1h"), &[2, 3]);
        assert_selected_lines(&table, &format!("where {name} > 8"), &[2]);
        assert_selected_lines(&table, &format!("where {name} >= 7:45"), &[2, 3]);
    }
    check_remark(&table, "where value > 1h", &[], "were read as minutes and seconds");
}

#[test]
fn compares_boolean_words_with_true_and_false() {
    let log = build_log("active", &["t", "No", "Yes", "false", "1", "unsure"]);
    assert_selected_lines(&log, "where active = true", &[1, 3, 5]);
    assert_selected_lines(&log, "where active in (FALSE, unsure)", &[2, 4, 6]);
    assert_selected_lines(&log, "where active = \"false\"", &[4]);
}
