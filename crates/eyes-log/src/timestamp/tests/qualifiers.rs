use super::*;

/// Returns a log of three lines in `layout`, in which `§` stands for the minute, from 15 on.
fn build_log(layout: &str) -> String {
    (15..18).map(|minute| layout.replace('§', &minute.to_string()) + "\n").collect()
}

/// Returns the UTC time of the last line of `text`, for a job in a zone that no test input uses.
fn parse_last_time(text: &str) -> String {
    let zone = parse_zone("-09:30").unwrap();
    let parser =
        TimestampParser::from_sample(text, &zone, MODIFIED.parse().unwrap()).unwrap_or_else(|| panic!("{text}"));
    assert_eq!(parser.ambiguous_zone(), None, "{text}");
    let millis = parser.parse_line(text.lines().last().unwrap()).unwrap_or_else(|| panic!("{text}")).millis;
    Timestamp::from_millisecond(millis).unwrap().strftime("%F %H:%M").to_string()
}

#[track_caller]
fn assert_layouts_parse_to(layouts: &[&str], expected: &str) {
    let wrong: Vec<_> = layouts
        .iter()
        .map(|layout| (layout, parse_last_time(&build_log(layout))))
        .filter(|(_, time)| time != expected)
        .collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

#[test]
fn applies_zone_in_nonstandard_notation() {
    let layouts = [
        "2026-03-14 11:§:00 cet up",
        "2026-03-14 02:§:00 Pst INFO up",
        "2026-03-14 11:§:00 +1 up",
        "2026-03-14 11:§:00+1 up",
        "2026-03-14 04:§:00 -6 INFO up",
        "2026-03-14 00:§:00 -10 up",
        "[2026-03-14 11:§:00 +1] up",
        "2026-03-14 11:§:00 utc+1 up",
        "2026-03-14 11:§:00 UTC +1 up",
        "2026-03-14 11:§:00 UTC + 1 up",
        "2026-03-14 11:§:00 + 01:00 up",
        "2026-03-14 04:§:00 \u{2013}06:00 up",
        "2026-03-14 10:§:00 gmt up",
        "2026-03-14t10:§:00z up",
        "2026-03-14 10:§:00 Zulu up",
        "2026-03-14 11:§:00 europe/berlin up",
        "2026-03-14 06:§:00 ET up",
        "2026-03-14 06:§:00 EST5EDT up",
        "2026-03-14 13:§:00 МСК up",
        "2026-03-14 20:§:00 ChST up",
        "2026-03-14 13:§:00 Moscow Standard Time up",
        "2026-03-14 21:§:00 AUS Eastern Standard Time up",
        "2026-03-14 11:§:00 Mitteleuropäische Zeit up",
        "2026-03-14T11:§:00,123456789+01:00 up",
        "2026-03-14T11:§:00%2B01:00 up",
        "2026031411§00.000000+060 up",
        "Mar 14 11:§:00 2026 CET up",
        "Sat Mar 14 11:§:00 cet 2026 up",
        "Sat Mar 14 11:§:00 +1 2026 up",
        r#"{"time":"2026-03-14T11:§:00\u002B01:00"}"#,
        r#"{"time":"2026-03-14 11:§:00 cet","msg":"up"}"#,
    ];
    assert_layouts_parse_to(&layouts, "2026-03-14 10:17");
    assert_layouts_parse_to(&["2026-03-14 15:§:00 +530 up", "2026-03-14 15:§:00 +5.5 up"], "2026-03-14 09:47");
    assert_layouts_parse_to(&["2026-07-14 11:§:00 GMT Standard Time up"], "2026-07-14 10:17");
}

#[test]
fn applies_zone_from_another_field() {
    let layouts = [
        "2026-03-14 11:§:00 INFO +0100 up",
        "2026-03-14 11:§:00 123 CET up",
        "2026-03-14 11:§:00,12 +0100 up",
        "14.03.2026 11:§:00 Uhr MEZ up",
        "2026-03-14 11:§:00,bob,login,Europe/Berlin",
        "2026-03-14 11:§:00 [main] [CET] up",
        "CET 2026-03-14 11:§:00 up",
        "[+01:00] 2026-03-14 11:§:00 up",
        "2026-03-14 11:§:00 up and running as usual TZ=CET",
        r#"{"time":"2026-03-14 11:§:00","zone":"Europe/Berlin"}"#,
        r#"{"datetime":{"date":"2026-03-14 11:§:00.000000","timezone_type":3,"timezone":"Europe\/Berlin"}}"#,
    ];
    assert_layouts_parse_to(&layouts, "2026-03-14 10:17");
}

#[test]
fn applies_zone_from_header() {
    for header in ["Time (UTC+1),Event", "Date [CET],Event", "# Time zone: Europe/Berlin", "All times are in GMT+1."] {
        let text = format!("{header}\n{}", build_log("2026-03-14 11:§:00,up"));
        assert_eq!(parse_last_time(&text), "2026-03-14 10:17", "{header}");
    }
}

#[test]
fn reports_ambiguous_or_unknown_zone_in_any_form() {
    for (layout, expected) in
        [("2026-03-14 11:§:00 cst up", "CST"), ("2026-03-14 11:§:00 Tonga Standard Time up", "Tonga")]
    {
        assert_eq!(detect_parser(&build_log(layout)).unwrap().ambiguous_zone(), Some(expected));
    }
}

#[test]
fn applies_localized_meridiem_variants() {
    let afternoon = ["CH", "PTG", "em", "P.M.", " PM", "अपराह्न", "หลังเที่ยง", "ب.ظ"];
    for marker in afternoon {
        assert_layouts_parse_to(&[&format!("14/03/2026 1:§:00 {marker} up")], "2026-03-14 22:47");
    }
    assert_layouts_parse_to(&["2026-03-14,01:§:00,PM,up"], "2026-03-14 22:47");
    assert_layouts_parse_to(&["14/03/2026 12:§:00 SA up"], "2026-03-14 09:47");
    assert_layouts_parse_to(&["14/03/2026 5:§:00 CH +07:00 up"], "2026-03-14 10:17");
}

#[test]
fn ignores_field_that_resembles_qualifier() {
    let layouts = [
        "2026-03-14 10:§:00 INFO ADT message received",
        "2026-03-14 10:§:00 GET /a",
        "2026-03-14 10:§:00 cat /etc/hosts",
        "2026-03-14 10:§:00 - 3 rows",
        "2026-03-14 10:§:00 INFO score +1",
        "2026-03-14 10:§:00\u{2013}11:00 meeting",
        r#"{"time":"2026-03-14 10:§:00","region":"US/Eastern"}"#,
        "Mar 14 10:§:00 pst sshd[1]: up",
        "Mar 14 10:§:00 em sshd[1]: up",
    ];
    assert_layouts_parse_to(&layouts, "2026-03-14 19:47");
    for fields in [["+1", "-1", "+1"], ["+3", "+5", "+8"], ["up", "up", "est"], ["DE", "FR", "CH"]] {
        let text = fields.map(|field| format!("2026-03-14 10:17:00 {field} x\n")).concat();
        assert_eq!(parse_last_time(&text), "2026-03-14 19:47", "{text}");
    }
    assert_eq!(parse_last_time("2026-03-14 15:00:00 CH a\n2026-03-15 10:17:00 CH b"), "2026-03-15 19:47");
}
