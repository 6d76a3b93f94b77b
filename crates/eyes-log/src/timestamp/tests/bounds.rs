use super::*;

/// The current time is Thursday 2027-01-07 12:30 in Berlin.
fn parse_window(since: &str, until: &str) -> Result<Window, WindowError> {
    Window::parse_bounds_at_instant(
        Some(since),
        Some(until),
        None,
        "Europe/Berlin",
        "2027-01-07T11:30:00Z".parse().unwrap(),
    )
}

#[test]
fn resolves_absolute_and_relative_bounds() {
    let cases: [(&str, &[&str]); 13] = [
        ("2027-01-07T12:30:00", &["now"]),
        (
            "2027-01-07T11:30:00",
            &["1h", "-1h", "now-1h", "60m", "60 min", "1 hour ago", "an hour ago", "last hour", "PT1H"],
        ),
        ("2027-01-07T10:00:00", &["2h30m", "2 hours 30 minutes ago", "2.5h", "last 150 minutes"]),
        ("2026-12-31T12:30:00", &["7d", "1w", "1 week ago"]),
        (
            "2027-01-07T00:00:00",
            &["today", "Today", "2027-01-07", "2027/1/7", "7 Jan 2027", "Jan 7", "thursday", "07.01.2027"],
        ),
        ("2027-01-06T00:00:00", &["yesterday", "wed"]),
        ("2026-12-31T00:00:00", &["last thursday", "Dec 31", "12/31/2026"]),
        (
            "2027-01-07T08:00:00",
            &["08:00", "8:00", "8am", "8 AM", "08:00:00", "today 8:00", "2027-01-07 8:00", "Jan 7 8:00"],
        ),
        ("2027-01-06T20:15:00", &["yesterday 20:15", "yesterday at 8:15pm", "20:15 yesterday", "wednesday 20:15"]),
        (
            "2027-01-07T09:00:00",
            &["2027-01-07 8:00 UTC", "2027-01-07 08:00 utc", "8:00 UTC", "2027-01-07T8:00Z", "2027-01-07 3:00 EST"],
        ),
        (
            "2027-01-07T09:00:00",
            &["2027-01-07 17:00 Asia/Tokyo", "2027-01-07 10:00 +02:00", "[07/Jan/2027:08:00:00 +0000]"],
        ),
        (
            "2027-01-07T09:00:00",
            &["@1799308800", "1799308800000", "Thu, 07 Jan 2027 08:00:00 GMT", "2027-01-07 09:00:00,000"],
        ),
        ("2027-01-07T01:00:00", &["2027-01-07 UTC"]),
    ];
    for (expected, texts) in cases {
        for text in texts {
            let window = parse_window(text, "").map(|window| window.to_string());
            assert_eq!(window, Ok(format!("since {expected} Europe/Berlin")), "{text}");
        }
    }
}

#[test]
fn infers_date_of_time_only_bound_from_other_bound() {
    for (since, until, expected) in [
        ("23:00", "01:00", "2027-01-06T23:00:00 to 2027-01-07T01:00:00"),
        ("2026-03-14 10:00", "11:00", "2026-03-14T10:00:00 to 11:00:00"),
        ("2026-03-14 23:00", "1:00", "2026-03-14T23:00:00 to 2026-03-15T01:00:00"),
        ("yesterday", "yesterday", "2027-01-06T00:00:00 to 23:59:59"),
        ("", "2h", "until 2027-01-07T10:30:00"),
    ] {
        assert_eq!(parse_window(since, until).unwrap().to_string(), format!("{expected} Europe/Berlin"));
    }
}

#[test]
fn rejects_invalid_window_with_cause() {
    let get_error = |since, until| parse_window(since, until).unwrap_err();
    assert_eq!(get_error("", " "), WindowError::NoBounds);
    assert_eq!(get_error("2026-12-02", "2026-12-01"), WindowError::Reversed);
    assert!(matches!(get_error("03/04/2026", ""), WindowError::AmbiguousDate { field: "since", .. }));
    assert!(matches!(get_error("", "2026-03-04 8:00 CST"), WindowError::AmbiguousZone { field: "until", .. }));
    for text in ["soon", "25:00", "2026-02-30", "8", "UTC", "+1h", "yesterday 2026-03-04", "2026-03-04 8:00 nowhere"] {
        assert!(get_error("", text).to_string().starts_with(&format!("until is not a time: {text:?}")), "{text}");
    }
}

#[test]
fn formats_zone_as_parsable_name() {
    for (name, expected) in
        [("utc", "UTC"), ("asia/tokyo", "Asia/Tokyo"), ("+05:30", "+05:30"), ("UTC-6", "-06:00"), ("pst", "-08:00")]
    {
        assert_eq!(format_zone(&parse_zone(name).unwrap()), expected);
    }
    for name in ["Mars/Base", "CST"] {
        assert_eq!(parse_zone(name), Err(WindowError::UnknownZone(name.into())));
    }
}
