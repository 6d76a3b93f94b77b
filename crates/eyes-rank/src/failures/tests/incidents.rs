//! The linking of a service's events.

use crate::failures::EventSeverity::{Error, Normal, Suspect, Warning};
use crate::failures::{Event, EventSeverity, Subject, condense_record, find_incident};

const DAY_SECS: Option<f64> = Some(86_400.0);

fn build_event(text: &str, severity: EventSeverity, count: u64, start: f64, end: f64) -> Event<'_> {
    Event { text, severity, count, start, end, is_known: false }
}

fn build_outage() -> Vec<Event<'static>> {
    vec![
        build_event("INFO request served", Normal, 9000, 0.0, 1.0),
        build_event("ERROR webhook signature mismatch", Error, 400, 0.001, 0.99),
        build_event("WARN slow template render", Warning, 300, 0.002, 0.98),
        build_event("INFO reloaded the configuration: archive compression off", Normal, 1, 0.50, 0.50),
        build_event("WARN archive volume is 95% full", Warning, 9, 0.55, 0.60),
        build_event("ERROR cannot write segment: archive volume has no space", Error, 30, 0.60, 0.70),
        build_event(
            "ERROR upload failed\nIOException: segment not written\n\tat a.B.c(B.java:1)",
            Error,
            90,
            0.601,
            0.70,
        ),
        build_event("ERROR certificate renewal rejected", Error, 1, 0.20, 0.20),
    ]
}

#[test]
fn links_causes_of_main_error_and_excludes_recurring_errors() {
    let mut incident = find_incident(&build_outage(), &Subject::default(), DAY_SECS);
    incident.events.sort_unstable();
    assert_eq!(incident.symptom, Some(6));
    assert_eq!(incident.events, [3, 4, 5, 6]);
    assert_eq!(incident.other_errors, [7, 1]);
}

#[test]
fn selects_main_error_by_subject() {
    let incident = find_incident(&build_outage(), &Subject::new("why did the webhook fail?", &[""]), DAY_SECS);
    assert_eq!(incident.events, [1]);
}

#[test]
fn excludes_baseline_errors_from_incident() {
    let mut events = build_outage();
    events[1].is_known = true;
    assert_eq!(find_incident(&events, &Subject::default(), DAY_SECS).other_errors, [7]);
}

#[test]
fn uses_failed_status_only_without_other_errors() {
    let mut events = vec![build_event("WARN retrying", Warning, 5, 0.1, 0.9)];
    assert_eq!(find_incident(&events, &Subject::default(), None).symptom, None);
    events.push(build_event("INFO GET /cart status=503", Suspect, 5, 0.5, 0.6));
    assert_eq!(find_incident(&events, &Subject::default(), None).symptom, Some(1));
    events.push(build_event("ERROR disk full", Error, 1, 0.2, 0.2));
    assert_eq!(find_incident(&events, &Subject::default(), None).symptom, Some(2));
}

#[test]
fn retains_root_cause_in_condensed_record() {
    let frames = "\tat shop.Cart.total(Cart.java:12)\n".repeat(50);
    let record = format!(
        "ERROR request failed\njava.lang.IllegalStateException: no cart\n{frames}Caused by: java.io.IOException: disk full\n{frames}"
    );
    let list_numbers = |count| condense_record(10, &record, count).iter().map(|line| line.number).collect::<Vec<_>>();
    assert_eq!(list_numbers(2), [10, 62]);
    assert_eq!(list_numbers(5), [10, 11, 12, 13, 62]);
}

#[test]
fn retains_exception_of_traceback_at_any_indentation() {
    for indent in ["", "    "] {
        let frames = format!("{indent}  File \"/srv/cart.py\", line 4, in total\n{indent}    load(cart)\n").repeat(3);
        let record = format!(
            "ERROR request failed\n{indent}Traceback (most recent call last):\n{frames}{indent}shop.OutOfStock: pears\n\
             {indent}request id 7\n"
        );
        assert_eq!(condense_record(1, &record, 2).iter().map(|line| line.number).collect::<Vec<_>>(), [1, 9]);
    }
}
