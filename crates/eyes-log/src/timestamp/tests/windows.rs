use eyes_text::{FileId, enumerate_files};

use super::*;

#[test]
fn inherits_timestamp_from_previous_line() {
    let text = "orphan\n2026-12-15 09:00:00 a\n  at x\n2026-12-15 10:00:00 b\n  at y\n  at z\n2026-12-15 11:00:00.5 c\n\
                2026-12-15 11:00:01 d\n  at w";
    assert_eq!(filter_lines(text, MODIFIED, ["2026-12-15T10:00", "2026-12-15T11:00", ""]), Ok(vec![4, 5, 6, 7]));
    assert_eq!(filter_lines(text, MODIFIED, ["", "2026-12-15", ""]), Ok((2..=9).collect()));

    let window = Window::parse(Some("2026-12-15 10:00"), None, None, "UTC").unwrap();
    let requested = enumerate_files([LineSet::from_range(5, 6), LineSet::from_range(1, 4)]).collect();
    let filtered = filter_by_window(
        &MemoryInput::new([text; 2], 2),
        &requested,
        &[detect_parser(text), detect_parser(text)],
        &window,
    );
    assert_eq!(
        filtered.map(|filtered| filtered.lines),
        Ok(enumerate_files([LineSet::from_range(5, 6), LineSet::from_range(4, 4)]).collect())
    );
    assert_eq!(
        filter_lines("no stamps", MODIFIED, ["2026-12-15", "", ""]),
        Err(FilterError::NoTimestamps { file: FileId::FIRST })
    );
}

#[test]
fn infers_year_across_year_boundary() {
    let text =
        "Dec 31 22:00:00 h a\nDec 31 23:59:58 h b\nJan  1 00:00:01 h c\nDec 31 23:59:59 h d\nJan  1 02:00:00 h e";
    let times = [
        "2026-12-31T22:00:00Z",
        "2026-12-31T23:59:58Z",
        "2027-01-01T00:00:01Z",
        "2026-12-31T23:59:59Z",
        "2027-01-01T02:00:00Z",
    ];
    check_times(text, &times);
    for modified in ["2027-01-01T02:00:00Z", "2031-06-01T00:00:00Z", "1970-01-01T00:00:00Z"] {
        assert_eq!(filter_lines(text, modified, ["2026-12-31T23:00", "2027-01-01T01:00", ""]), Ok(vec![2, 3, 4]));
        assert_eq!(filter_lines(text, modified, ["2027-01-01", "", ""]), Ok(vec![3, 5]));
        assert_eq!(filter_lines(text, modified, ["", "2026-12-31", ""]), Ok(vec![1, 2, 4]));
    }
    // A file that is still being written knows its year.
    assert_eq!(filter_lines(text, "2027-01-01T02:00:00Z", ["2026-01-01", "", ""]), Ok(vec![1, 2, 3, 4, 5]));
    let years = "Mar  1 00:00:00 h\nNov  1 00:00:00 h\nMar  1 00:00:00 h\nDec  1 00:00:00 h\nJan  2 12:00:00 h";
    assert_eq!(filter_lines(years, MODIFIED, ["2026-01-01", "2026-06-01", ""]), Ok(vec![3]));
}

#[test]
fn resolves_daylight_saving_transition_by_line_order() {
    let format_lines =
        |day: &str, times: &[&str]| times.iter().map(|time| format!("{day} {time}:00 x\n")).collect::<String>();
    let autumn = format_lines("Oct 25", &["01:50", "02:10", "02:50", "02:10", "02:50", "03:10"]);
    assert_eq!(
        filter_lines(&autumn, MODIFIED, ["2026-10-25T00:00Z", "2026-10-25T01:00Z", "Europe/Berlin"]),
        Ok(vec![2, 3])
    );
    assert_eq!(filter_lines(&autumn, MODIFIED, ["2026-10-25T02:00+01:00", "", "Europe/Berlin"]), Ok(vec![4, 5, 6]));
    assert_eq!(
        filter_lines(&autumn, MODIFIED, ["2026-10-25T02:00", "2026-10-25T02:55", "Europe/Berlin"]),
        Ok(vec![2, 3, 4, 5])
    );
    let spring = format_lines("2026-03-29", &["01:50", "03:10", "04:10"]);
    assert_eq!(
        filter_lines(&spring, MODIFIED, ["2026-03-29T00:45Z", "2026-03-29T01:15Z", "Europe/Berlin"]),
        Ok(vec![1, 2])
    );
}

#[test]
fn infers_date_order_from_file() {
    let february = ["2026-02-01", "2026-02-01", ""];
    let open = "01/01/2026 10:00:00 a\n01/02/2026 10:00:00 b\n";
    assert!(detect_parser(open).unwrap().is_ambiguous());
    assert_eq!(
        filter_lines(open, MODIFIED, february),
        Err(FilterError::AmbiguousDate { file: FileId::FIRST, line: 2 })
    );
    let past_the_sample = format!("{open}{}\n13/02/2026 10:00:00 c", "x".repeat(SAMPLE_BYTES));
    assert_eq!(filter_lines(&past_the_sample, MODIFIED, february), Ok(vec![2, 3]));
    assert_eq!(filter_lines("02/01/2026 23:59:00 a\n02/02/2026 00:01:00 b", MODIFIED, february), Ok(vec![1]));
    check_times("17/06/09 23:59:00 a\n17/06/10 00:01:00 b", &["2017-06-09T23:59:00Z", "2017-06-10T00:01:00Z"]);
}

/// Returns the retained lines and the notices for a window from 10:00 to 11:00 UTC on 2026-12-15.
fn filter_lines_with_notices(text: &str, tz: &str) -> (Vec<u64>, Vec<TimeNotice>) {
    let window = Window::parse(Some("2026-12-15T10:00Z"), Some("2026-12-15T11:00Z"), Some(tz), "UTC").unwrap();
    let parsers = [TimestampParser::from_sample(text, window.zone(), MODIFIED.parse().unwrap())];
    let filtered =
        filter_by_window(&MemoryInput::new([text], 2), &Selection::from_file(FileId::FIRST), &parsers, &window)
            .unwrap();
    (filtered.lines.get_line_set(FileId::FIRST).lines().collect(), filtered.notices)
}

#[test]
fn retains_and_reports_lines_in_unresolved_ambiguous_zone() {
    let text = "2026-12-15 04:30:00 CST a\n  detail\n2026-12-15 18:30:00 CST b\n2026-12-15 12:00:00 UTC c";
    let cause = UncertainTime::AmbiguousZone("CST".into());
    let notice = TimeNotice::Retained { file: FileId::FIRST, first_line: 1, line_count: 3, cause };
    assert_eq!(filter_lines_with_notices(text, "Europe/Berlin"), (vec![1, 2, 3], vec![notice]));
    assert_eq!(filter_lines_with_notices(text, "America/Chicago"), (vec![1, 2], vec![]));
    assert_eq!(filter_lines_with_notices(text, "Asia/Shanghai"), (vec![3], vec![]));
    assert_eq!(filter_lines_with_notices(text, "+08:00"), (vec![3], vec![]));
    assert_eq!(detect_parser(text).unwrap().ambiguous_zone(), Some("CST"));
    assert_eq!(detect_parser("Tue Dec 15 10:00:00 XYZT 2026 a").unwrap().ambiguous_zone(), Some("XYZT"));
}

#[test]
fn retains_and_reports_timestamps_in_unknown_format() {
    let start = "2026-12-15 09:00:00 a\n".repeat(SAMPLE_BYTES / 20);
    let first_line = start.lines().count() as u64 + 1;
    for line in
        ["2026-W51-2T10:30:00 b", "day 349 10:30:00 b", "2026.349.10.30.00 b", "1797329707 b", r#"{"ts":"soon"}"#]
    {
        let text = format!("{start}{line}\n  detail\n2026-12-15 12:00:00 c\nValueError: expired at 10:30:00");
        let notice =
            TimeNotice::Retained { file: FileId::FIRST, first_line, line_count: 2, cause: UncertainTime::UnknownForm };
        assert_eq!(filter_lines_with_notices(&text, "UTC"), (vec![first_line, first_line + 1], vec![notice]), "{line}");
    }
}

#[test]
fn infers_missing_date_from_file_or_window() {
    let text = "23:00:00 a\n23:59:00 b\n00:01:00 c\n  detail\n08:00:00 d";
    assert_eq!(filter_lines(text, MODIFIED, ["2026-12-14T23:30", "2026-12-15T01:00", ""]), Ok(vec![2, 3, 4]));
    assert_eq!(filter_lines(text, "2027-01-02T08:00:01Z", ["2027-01-02", "", ""]), Ok(vec![3, 4, 5]));
    assert_eq!(filter_lines(text, "2027-01-02T08:00:01Z", ["", "2026-12-15", ""]), Ok(vec![]));
    assert_eq!(filter_lines(text, MODIFIED, ["23:30", "01:00", ""]), Ok(vec![2, 3, 4]));
    assert_eq!(filter_lines(text, MODIFIED, ["07:00", "", ""]), Ok(vec![5]));
    let dated = format!("2026-03-01 22:00:00 started\n{text}");
    assert_eq!(filter_lines(&dated, MODIFIED, ["2026-03-02", "", ""]), Ok(vec![4, 5, 6]));
    let dates = [jiff::civil::date(2026, 12, 15); 2];
    assert_eq!(
        filter_lines_with_notices("09:00:00 a\n10:30:00 b", "UTC"),
        (vec![2], vec![TimeNotice::AssumedDates { file: FileId::FIRST, dates }])
    );
}

#[test]
fn retains_whole_pretty_printed_record() {
    let format_record = |hour: u8| {
        format!(
            "{{\n  \"job\": {{\n    \"time\": \"2020-01-01T00:00:00Z\"\n  }},\n  \"time\": \"2026-12-15T{hour}:30:00Z\"\n}}\n"
        )
    };
    let text = [11, 10, 12].map(format_record).concat();
    let window = ["2026-12-15T10:00", "2026-12-15T11:00", ""];
    assert_eq!(filter_lines(&text, MODIFIED, window), Ok((7..=12).collect()));
    let elements: String =
        text.lines().map(|line| format!("  {line}{}\n", if line == "}" { "," } else { "" })).collect();
    assert_eq!(filter_lines(&format!("[\n{elements}]"), MODIFIED, window), Ok((8..=13).collect()));
}

#[test]
fn inherits_time_from_same_compose_service() {
    let text = "\
web-1 | 2026-12-15 08:00:00 ERROR request failed
db-1  | 2026-12-15 10:00:00 INFO checkpoint complete
web-1 | KeyError: 'x'
db-1  | 2026-12-15 10:00:01 INFO checkpoint complete
cache | ready
";
    assert_eq!(filter_lines(text, MODIFIED, ["", "2026-12-15T09:00", ""]), Ok(vec![1, 3]));
    assert_eq!(filter_lines(text, MODIFIED, ["2026-12-15T09:00", "", ""]), Ok(vec![2, 4, 5]));
}

#[test]
fn infers_years_of_log_in_descending_order() {
    let text = "Jan  2 10:00:00 h d\nJan  1 10:00:00 h c\nDec 30 10:00:00 h b\nSep  1 10:00:00 h a";
    check_times(
        text,
        &["2027-01-02T10:00:00Z", "2027-01-01T10:00:00Z", "2026-12-30T10:00:00Z", "2026-09-01T10:00:00Z"],
    );
    assert_eq!(filter_lines(text, MODIFIED, ["2026-12-01", "2027-01-01", ""]), Ok(vec![2, 3]));
}
