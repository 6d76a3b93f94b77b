use eyes_log::Severity;

use crate::{Log, check_selectors, generate_lines, wrap_in_docker_json};

#[test]
fn prefers_standard_field_to_key_of_same_name() {
    let request = |(query, status)| {
        format!("10.0.0.1 - - [05/Dec/2026:10:00:00 +0000] \"GET /a?{query} HTTP/1.1\" {status} 12 \"-\" \"curl\"\n")
    };
    check_selectors(
        &[("status=open", 503), ("status=500&size=900", 200), ("page=3", 200)].map(request).concat(),
        &[("where status >= 500", &[1]), ("where size > 100", &[]), ("where page = 3", &[3])],
    );
    check_selectors(
        "Dec  5 10:00:00 box app[7]: moved host=db1 service=mail\n",
        &[("where host = box", &[1]), ("where service = mail", &[1])],
    );
    check_selectors("Started GET \"/a?status=500\"\n", &[("where status = 500", &[])]);
}

#[test]
fn extracts_status_of_other_web_logs_and_groups_by_it() {
    for layout in [
        "2026-12-05 10:00:00 10.0.0.9 GET /a - 443 - 10.0.0.1 curl/8 - § 0 0 512",
        "Dec  5 10:00:00 lb haproxy[7]: 10.0.0.1:3317 [05/Dec/2026:10:00:00.655] in web/a 10/0/30/69/509 § 512 - - ---- \
         1/1/1/1/0 0/0 \"GET /a HTTP/1.1\"",
        "https 2026-12-05T10:00:00.186641Z app/lb/50dc 10.0.0.1:2817 10.0.0.9:80 0.000 0.001 0.000 § - 534 566 \
         \"GET https://a.test:443/ HTTP/1.1\" \"curl/8\" - -",
        "I, [2026-12-05T10:00:00.1 #7]  INFO -- : Completed § Whatever in 512ms (Views: 1.0ms)",
        "2026-12-05 10:00:00 [INF] HTTP GET /a responded § in 512.1 ms",
        "GET /a § 512 ms",
        "[GIN] 2026/12/05 - 10:00:00 | § |     512.1ms |    10.0.0.1 | GET      \"/a\"",
    ] {
        let text = generate_lines(4, |n| layout.replace('§', ["200", "503"][n % 2]));
        check_selectors(&text, &[("where status >= 500", &[2, 4]), ("G2", &[2, 4])]);
    }
    check_selectors("Completed 500 jobs\nGET /a 500 ms status=200\n", &[("where status = 500", &[])]);
}

#[test]
fn names_columns_from_fields_directive() {
    check_selectors(
        "#Version: 1.0\n#Fields: date time sc-status cs-uri-stem cs(User-Agent) time-taken\n\
         2026-12-05 10:00:00 200 /a curl 500\n2026-12-05 10:00:01 500 /b Edge 20\n",
        &[
            ("where status != 200", &[4]),
            ("where time-taken > 100 and path = /a", &[3]),
            ("where \"cs(User-Agent)\" = edge", &[4]),
        ],
    );
}

#[test]
fn names_columns_from_csv_header() {
    let text = "when,Severity,\"note\",took_ms\n2026-12-05 10:00:00,info,\"a, \"\"b\"\"\",1500\n\
                2026-12-05 10:00:01,error,c,20\n2026-12-05 10:00:02,error,c,30\n";
    check_selectors(text, &[("where took_ms > 1s", &[2]), ("where level >= warn", &[3, 4]), ("where note != c", &[2])]);
    let opened = Log::new(text).open(3);
    assert!(opened.contains("took_ms: 20, 30"), "{opened}");
}

#[test]
fn unwraps_payload_of_docker_json_line() {
    let printed = [
        r#"{"level":"info","msg":"paid","order":{"total":12}}"#,
        r#"{"level":"error","msg":"paid","order":{"total":90}}"#,
        r#"level=warn msg="slow <query>" took=2s"#,
        r#"10.0.0.1 - - [05/Dec/2026:10:00:00 +0000] "GET /a HTTP/1.1" 502 7"#,
        r#"{"level":"info","msg":"paid","order":{"total":30}}"#,
    ];
    let text = generate_lines(printed.len(), |n| wrap_in_docker_json(printed[n]));
    check_selectors(
        &text,
        &[
            ("where level >= warn", &[2, 3]),
            ("where order.total > 50 or status = 502", &[2, 4]),
            ("where msg = \"slow <query>\" and took > 1s and stream = stderr", &[3]),
            ("has '\"total\":12'", &[1]),
            ("G1 where $1 = 30 and time = 2026-12-05", &[5]),
        ],
    );
    let log = Log::new(&text);
    assert_eq!(log.format_compact_lines()[0], "G1 x2 level=info msg=paid order total=*");
    assert!(log.open(1).contains("order.total: 12, 30"), "{}", log.open(1));
}

#[test]
fn strips_angle_brackets_from_value() {
    check_selectors(
        "1F: to=<bob@a.test>, delay=2\n2F: to=<eve@b.test>, delay=3\n",
        &[
            ("where to = bob@a.test", &[1]),
            ("where to != bob@a.test", &[2]),
            ("where to = *@b.test", &[2]),
            ("where to = \"<bob@a.test>\"", &[1]),
        ],
    );
}

#[test]
fn finds_standard_fields_under_alternative_json_keys() {
    let entry = |(priority, program)| {
        format!("{{\"PRIORITY\":\"{priority}\",\"SYSLOG_IDENTIFIER\":\"{program}\",\"MESSAGE\":\"set level=error\"}}\n")
    };
    let journal = [(6, "sshd"), (3, "kernel"), (4, "sshd")].map(entry).concat();
    check_selectors(
        &journal,
        &[("where level >= error", &[2]), ("where level = warn", &[3]), ("where program = sshd", &[1, 3])],
    );
    let severities: Vec<_> =
        Log::new(&journal.replace("error", "x")).folding.groups().iter().map(|g| g.severity).collect();
    assert_eq!(severities, [Severity::Normal, Severity::Error, Severity::Warning]);

    let batch = |last| format!("{{\"logRecords\":[{{\"severityText\":\"INFO\"}},{{\"severityText\":\"{last}\"}}]}}\n");
    check_selectors(&["INFO", "ERROR"].map(batch).concat(), &[("where level >= warn", &[2])]);
    check_selectors(
        "{\"DownstreamStatus\":502}\n{\"res\":{\"statusCode\":500}}\n{\"status\":200,\"up\":{\"status_code\":500}}\n",
        &[("where status >= 500", &[1, 2])],
    );
}

#[test]
fn continues_row_inside_quoted_cell() {
    let text = "Level,Id,Message,Host\nError,7,\"Logon failed.\n\nSubject:\n\tName:\t\"\"bob\"\", 1\n\",a\n\
                Information,8,5\" disk,b\nInformation,9,\"Logged on.\nType: 3\",c\n";
    check_selectors(
        text,
        &[
            ("where Id = 7", &[2, 3, 4, 5, 6]),
            ("where Host != a", &[7, 8, 9]),
            ("where level = info and Message has Type", &[8, 9]),
        ],
    );
}

#[test]
fn extracts_fields_of_proxy_and_storage_access_logs() {
    for layout in [
        r#"[2026-12-05T10:00:00.120Z] "GET /a HTTP/1.1" 503 UF 154 §00 30 29 "192.0.2.§, 10.0.0.1" "tool/§" "id" "shop" "10.0.2.1:80""#,
        r#"[2026-12-05T10:00:00.120Z] "GET /a HTTP/1.1" 503 - via_upstream - "-" 154 §00 30 29 "-" "tool/§" "id" "shop" "10.0.2.1:80" outbound|80||a 10.0.0.3:4 10.0.0.4:80 192.0.2.§:5000 - default"#,
        r#"79a5 files [05/Dec/2026:10:00:00 +0000] 192.0.2.§ - 3E57 REST.GET.OBJECT a "GET /a HTTP/1.1" 503 SlowDown §00 113 30 29 "-" "tool/§" -"#,
        r#"192.0.2.§, 10.0.0.7, 10.0.0.1 - - [05/Dec/2026:10:00:00 +0000] "GET /a HTTP/1.1" 503 §00 "-" "tool/§""#,
        r#"192.0.2.§ - - [05/Dec/2026:10:00:00 +0000] "GET /\"a\" HTTP/1.1" 503 §00 "-" "tool/§""#,
        r#"192.0.2.§:5000 - - [05/Dec/2026:10:00:00 +0000] "GET /a HTTP/1.1" 503 §00 "-" "tool/§""#,
    ] {
        let text = format!("{}\n{}\n", layout.replace('§', "1"), layout.replace('§', "7"));
        let selectors = ["where bytes > 400 and status = 503", "where client = 192.0.2.7", "where agent = tool/7"];
        check_selectors(&text, &selectors.map(|selector| (selector, &[2][..])));
    }
    check_selectors(
        "INFO:     [2001:db8::7]:5000 - \"GET /a HTTP/1.1\" 200 OK\n",
        &[("where client = \"2001:db8::7\"", &[1]), ("where bytes = OK", &[])],
    );
}

#[test]
fn extracts_value_with_spaces_between_commas() {
    for layout in [
        "saved Order(id=1, city=§, total=5)",
        "saved Order{id=1, city=§}",
        "saved [city=§]",
        "moved city=§, total=5",
        "moved id=1, city=§",
    ] {
        let text = format!("{}\n{}\n", layout.replace('§', "New York"), layout.replace('§', "New Delhi"));
        check_selectors(&text, &[("where city = \"New Delhi\"", &[2])]);
    }
    for line in [
        "user=ann logged in, tries=2",
        "failed, user=ann not found, code=3",
        "id=1, user=ann is unknown",
        "(id=1, user=ann role=admin)",
        "(status=404 Not Found, user=ann)",
    ] {
        check_selectors(&format!("{line}\n"), &[("where user = ann and not status > 404", &[1])]);
    }
}
