use eyes_log::{GroupId, ValueSearch};
use eyes_mask::Masked;
use eyes_text::{FileId, LineSet, Scan, Selection};

use crate::{Log, generate_lines, generate_name};

#[test]
fn lists_ranges_and_counts_of_expanded_group_under_selectable_names() {
    let log = Log::new(&generate_lines(100, |n| {
        format!(
            "2026-12-05 10:00:{:02} INFO copied {} MB in {}:{:02} user={}",
            n / 2,
            n + 1,
            n / 9,
            n % 60,
            ["ann", "bo"][n / 99]
        )
    }));
    let opened = log.open(1);
    for part in ["INFO copied $1 MB in $2 user=*", "$1: 1 MB to 100 MB", "$2: 0:00 to 11:39", "user: ann x99, bo"] {
        assert!(opened.contains(part), "{part} in {opened}");
    }
    assert_eq!(log.select_lines("G1 where $2 > 11:00 and user = bo"), [100]);
}

#[test]
fn expands_json_into_paths() {
    let log = Log::new(&generate_lines(20, |n| {
        format!(r#"{{"msg":"pool state","db":{{"active":{n}}},"cache":{{"active":{}}}}}"#, n * 10)
    }));
    let opened = log.open(1);
    assert!(opened.contains("db.active: 0 to 19") && opened.contains("cache.active: 0 to 190"), "{opened}");
    assert_eq!(log.select_lines("where db.active > 18"), [20]);
}

#[test]
fn displays_value_only_when_constant_in_group() {
    let log = Log::new(&generate_lines(50, |n| {
        format!("read /etc/hosts into /tmp/{}", if n == 49 { "other" } else { "copy" })
    }));
    assert_eq!(log.format_compact_lines(), ["G1 x50 read /etc/hosts into /tmp/copy|/tmp/other"]);
}

#[test]
fn displays_distinct_id_kinds_and_lines_without_words() {
    let device = |n: usize| if n == 7 { "SCSI-WWID-0100-6005-0800" } else { "alt0-0001" };
    assert_eq!(
        Log::new(&generate_lines(12, |n| format!("lost {} ****", device(n)))).format_compact_lines(),
        ["G1 x12 lost *SCSI-WWID*|*alt* \"****\""]
    );
    assert_eq!(
        Log::new(&generate_lines(20, |n| format!("FATAL r{n}=0x{n}f"))).format_compact_lines(),
        ["G1 x20 FATAL * (such as r0=0x0f)"]
    );
}

#[test]
fn decodes_json_escaped_letters() {
    let message = |n: usize| [r"\u767b\u5f55\u6210\u529f", r"\u767b\u5f55\u5931\u8d25"][n % 2];
    let log =
        Log::new(&generate_lines(4, |n| format!(r#"{{"msg":"\u7528\u6237{n}{}","city":"K\u00f6ln"}}"#, message(n))));
    assert!(log.format_compact_lines()[1].starts_with("G2 x2 msg=用户 * 登录失败"), "{:?}", log.format_compact_lines());
    assert_eq!(log.select_lines("where has \"失败\" and city = Köln"), [2, 4]);
}

#[test]
fn finds_name_in_hidden_slot_values() {
    let log = Log::new(&generate_lines(90, |n| {
        format!("{} for user {} from 10.0.0.{n}", ["login", "logout"][n % 2], generate_name(n / 2))
    }));
    let Ok(value_matches) =
        log.view().find_hidden_values(&log.input, &["10.0.0.1", &generate_name(4), "login", "absent"]);
    let found: Vec<String> = value_matches.iter().map(|value_match| value_match.to_string()).collect();
    assert_eq!(found, ["has \"10.0.0.1\": G2 x1".into(), format!("has \"{}\": G1 x1 G2 x1", generate_name(4))]);
}

#[test]
fn computes_count_and_time_span_of_partial_group() {
    let log = Log::new(&generate_lines(50, |n| format!("2026-12-05 10:00:{n:02} INFO took {n} ms")));
    let Ok(found) = log.folding.count_by_group(&log.input, &log.try_select("where took between 10 and 19").unwrap());
    let [(group, stats)] = found[..] else { panic!("{found:?}") };
    assert_eq!(group.to_string(), "G1");
    assert_eq!((stats.record_count, stats.first.line), (10, 11));
    assert_eq!(log.view().format_time_span(&stats).unwrap().as_str(), "2026-12-05T10:00:10 to 10:00:19");
}

#[test]
fn finds_hidden_value_by_component_words() {
    let event = |n: usize| match n {
        150 => "DeleteBucket".into(),
        151 => "Übertrag".into(),
        _ if n.is_multiple_of(9) => "Decrypt".into(),
        _ => format!("{}{}", ["GetBucket", "DeleteRole"][n % 2], generate_name(n).replace('z', "Z")),
    };
    let log = Log::new(&generate_lines(300, |n| {
        format!(
            r#"{{"eventName":"{}","{}":{{"n":{n}}}}}"#,
            event(n),
            ["read", "write", "open", "close", "add", "drop", "lock"][n % 7]
        )
    }));
    let view = log.view();
    let look_up = |terms: &[&str]| view.find_hidden_values(&log.input, terms).unwrap();
    for terms in [&["deleted", "buckets"][..], &["deletebucket"]] {
        let value_matches = look_up(terms);
        assert_eq!(
            value_matches.iter().map(|found| found.to_string()).collect::<Vec<_>>(),
            ["has \"DeleteBucket\": G4 x1"]
        );
        assert_eq!(view.rank_groups(&[0.0; 7], &value_matches, "").groups[0].0.to_string(), "G4");
    }
    assert_eq!(look_up(&["decrypt"])[0].groups.len(), 7);
    assert_eq!(look_up(&["übertrag"])[0].term, "Übertrag");
}

#[test]
fn does_not_parse_next_key_as_timestamp_value() {
    let log = Log::new(&generate_lines(20, |n| format!(r#"{{"time":"2026-12-05T10:00:{n:02}Z","job":{n}}}"#)));
    assert_eq!(log.format_compact_lines(), ["G1 x20 time job=*"]);
}

#[test]
fn displays_statement_before_its_comments() {
    let entry = |n| format!("# Time: 2026-12-05T10:00:{n:02}Z\n# Query_time: {n}.5\nDELETE FROM audit;");
    assert_eq!(
        Log::new(&generate_lines(20, entry)).format_compact_lines(),
        ["G1 x20 DELETE FROM audit / # Time / # Query_time * (+lines)"]
    );
}

#[test]
fn marks_continuation_line_that_starts_with_value() {
    let log = Log::new("Error: job failed\nCaused by:\n    0: reading config\n");
    assert_eq!(log.format_compact_lines(), ["G1 x1 Error job failed / 0 reading config (+lines)"]);
}

#[test]
fn expands_requested_field_or_lists_available_fields() {
    let log = Log::new(&generate_lines(30, |n| {
        format!("login user={} from 10.0.0.{} took {n} ms", ["ann", "bo"][n / 29], n % 10)
    }));
    let fields = ["user".to_owned(), "$2".to_owned(), "uid".to_owned()];
    let Ok(texts) = log.view().format_requested_fields(&log.input, &[GroupId::from_index(0)], &fields, 2000);
    let addresses: Vec<String> = (0..10).map(|n| format!("10.0.0.{n} x3")).collect();
    let expected = format!(
        "G1 x30\n  user: ann x29, bo\n  $2: {}\n  uid: no such field varies; this group has user, ",
        addresses.join(", ")
    );
    assert!(texts[0].starts_with(&expected), "{}", texts[0]);
}

#[test]
fn displays_spike_and_excludes_clock_reset_from_histogram() {
    let steady = generate_lines(600, |n| format!("2026-12-05 10:{:02}:{:02} INFO served {n}", n / 20, n % 20 * 3));
    let spike = generate_lines(90, |n| format!("2026-12-05 10:21:{:02} ERROR timeout {n}", n / 2));
    let log = Log::new(&format!("{steady}{spike}1970-01-01 00:00:05 INFO booted\n"));
    assert_eq!(
        log.view().format_histogram().iter().map(Masked::as_str).collect::<Vec<_>>(),
        [
            "records per 2m from 2026-12-05T10:00: 40 40 40 40 40 40 40 40 40 40 130 40 40 40 40 (peak 10:20); 1 more far outside",
            "errors: 0 0 0 0 0 0 0 0 0 0 90 0 0 0 0 (peak 10:20)"
        ]
    );
    assert!(Log::new(&generate_lines(600, |n| format!("served {n}"))).view().format_histogram().is_empty());
}

#[test]
fn counts_each_record_once_when_searching_during_indexing() {
    let text = generate_lines(90, |n| {
        format!("2026-12-05 10:00:00 ERROR login from 10.0.0.{n}\n    at peer 10.0.0.{}", n / 2)
    });
    let log = Log::from_files(&[&text], 7);
    let search = ValueSearch::new(&["10.0.0.1"]);
    let first_lines = Selection::from_iter([(FileId::FIRST, LineSet::from_range(1, 5))]);
    let Ok(()) = search.observe_input(&log.input).scan(&first_lines, |_| (), |()| ());
    let Ok(matches) = search.finish(&log.view(), &log.input);
    assert_eq!(matches[0].to_string(), "has \"10.0.0.1\": G1 x3");
}

#[test]
fn does_not_mask_values_that_follow_secret_name_only_in_view() {
    let log = Log::new(&generate_lines(200, |n| {
        format!("2026-12-05 10:00:00 INFO checked settings api_key={} issued token {}", n % 2 == 0, n + 100_000)
    }));
    let compact_lines = log.format_compact_lines();
    assert!(compact_lines[0].contains("api_key=true|false"), "{compact_lines:?}");
    let Ok(expanded) = log.view().open_groups(&log.input, &[GroupId::from_index(0)], &[""; 0], 2000);
    assert!(expanded[0].contains("api_key: true x100, false x100"), "{}", expanded[0]);
}

#[test]
fn masks_every_value_of_key_that_is_secret_only_after_decoding() {
    let secrets = ["Xk29vLq8Zr1m", "Pq77aBc9Zt0w"];
    let log = Log::new(&generate_lines(40, |n| format!(r#"{{"msg":"login","p\u0061ssword":"{}"}}"#, secrets[n % 2])));
    let Ok(texts) =
        log.view().format_requested_fields(&log.input, &[GroupId::from_index(0)], &["password".into()], 2000);
    assert_eq!(texts[0].as_str(), "G1 x40\n  password: [token] x20, [token] x20");
}
