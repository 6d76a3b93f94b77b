use super::*;

/// Each line means 2026-12-15 10:15:07 UTC, and has its timestamp between `«` and `»`.
const FORMS: &str = r#"«2026-12-15T10:15:07Z» up
«2026-12-15 10:15:07,000» INFO up
«2026-12-15T11:15:07.000000+01:00» host app[1]: up
«2026-12-15T05:15:07-0500» host app[1]: up
«2026-12-15 15:45:07 +0530» up
«2026-12-15 11:15:07.000 CET» [41] LOG:  up
«2026-12-15 10:15:07» -12 degrees
«2026-12-15 07:15:07.000 -03» [41] LOG:  up
«2026-12-15 17:15:07 WIB» up
[«15-Dec-2026 11:15:07 Europe/Berlin»] PHP Warning: up
[«15-Dec-2026 05:15:07 America/New_York»] PHP Warning: up
«Dez 15 10:15:07» host app[1]: up
«déc. 15 10:15:07» host app[1]: up
«дек 15 10:15:07» host app[1]: up
«12月 15 10:15:07» host app[1]: up
«15/12/2026 22:15:07 +1200» up
«15/12/2026 1:15:07 p. m. +03:00» up
«1.797329707e+09»	INFO	up
{"level":"info","ts":«1.797329707e+09»}
«2026-12-15 10:15:07»,42,up
«2026/12/15 10:15:07» [error] 7#7: up
[«2026.12.15-10.15.07»] up
«2026-Dec-15 10:15:07» up
«2026年12月15日 10:15:07» 起動
«20261215T101507Z» up
«261215 101507» 148 INFO up
«Dec 15 10:15:07» 2020host app[1]: up
<34>«Dec 15 10:15:07» host up
<34>1 «2026-12-15T10:15:07.000Z» host up
«Tue 2026-12-15 10:15:07 UTC» host up
[«Tue Dec 15 10:15:07.000000 2026»] [core:error] up
«Tue Dec 15 02:15:07 PST 2026» up
«Tue, 15 Dec 2026 10:15:07 GMT» up
«Dec 15, 2026 10:15:07 AM» org.example.Main start
«15-Dec-2026 10:15:07.000» INFO [main] up
«15.12.2026 10:15:07» up
«12/15/2026 10:15:07 AM» up
«15/12/2026, 10:15:07» up
«12-15 10:15:07.000»  1702  2395 D Window: up
«I1215 10:15:07.000000»       1 main.go:3] up
I, [«2026-12-15T10:15:07.000000» #7]  INFO -- : up
[INFO ] «2026-12-15 10:15:07» up
1:M «15 Dec 2026 10:15:07.000» * up
web-1  | «2026-12-15T10:15:07Z» up
app.log.2020-01-01_00:00:00 «2026-12-15 10:15:07» up
7,node-a,«2026-12-15 10:15:07»,up
192.0.2.1 - ann [«15/Dec/2026:12:15:07 +0200»] "GET / HTTP/1.1" 200 5
«1797329707.000» 12 192.0.2.1 TCP_MISS/200
77 node-a up «1797329707» 1
type=SYSCALL msg=audit(«1797329707.000»:24): arch=c000003e
level=info ts=«2026-12-15T10:15:07Z» msg=up
time="«2026-12-15T10:15:07Z»" level=info
{"load_timestamp":1445680800424,"timestamp":«1797329707000»}
{"job":{"time":"2020-01-01T00:00:00Z"},"time": "«2026-12-15T10:15:07Z»"}
{"log":"{\"time\":\"2020-01-01T00:00:00Z\"}","time":"«2026-12-15T10:15:07Z»"}
{"t":{"$date":"«2026-12-15T10:15:07.000+00:00»"},"s":"I"}
{"__REALTIME_TIMESTAMP" : "«1797329707000000»"}
{"id":1,"created_at":"«2026-12-15T10:15:07Z»"}
    «2026-12-15 10:15:07» pasted"#;

/// As [`FORMS`], with the zone in each position and notation.
const ZONE_FORMS: &str = r#"«12/15/2026 4:15:07 AM-0600»  INFO: up
«12/15/2026 3:45:07 PM+05:30» up
«12/15/2026 4:15:07 AM America/Chicago» up
«2026-12-15 04:15:07 US/Central» up
«2026-12-15T04:15:07[America/Chicago]» up
«2026-12-15 04:15:07 (UTC-6)» up
«2026-12-15 04:15:07 UTC -06:00» up
«2026-12-15 04:15:07  -0600» up
«2026-12-15 04:15:07 -06» INFO up
«2026-12-15 00:15:07 -10» INFO up
«2026-12-15 04:15:07 −06:00» up
«2026-12-15 04:15:07 CST-0600» up
«2026-12-15 04:15:07,-0600»,up
«2026-12-15 04:15:07	-06:00»	up
[«2026-12-15 04:15:07] [-0600»] up
«2026-12-15 11:15:07 [CET]» up
«2026-12-15 05:15:07EST» up
«2026-12-15 11:15:07 - CET» - up
«2026-12-15 11:15:07/CET» up
«2026-12-15 11:15:07+01:00:00» up
«2026-12-15 CET 11:15:07» up
«2026-12-15+01:00 11:15:07» up
«2026-12-15 11:15:07 W. Europe Standard Time» up
«2026-12-15 10:15:07 Z» up
«2026-12-15 16:00:07 NPT» up
«2026-12-15 20:45:07 ACDT» up
«2026-12-15 02:15:07 Pacific Standard Time» up
«Tue Dec 15 04:15:07 2026 -0600» up
«Tue Dec 15 05:15:07 2026 EST» up
«Tue Dec 15 07:15:07 -03 2026» up
«Tue Dec 15 2026 04:15:07 GMT-0600» (Central Standard Time) up
«Dec 15 11:15:07 CET 2026» up
date=«2026-12-15 time=04:15:07» devname="fw" tz="-0600" up
{"time":"«2026-12-15 19:15:07»","timezone":"Asia/Tokyo"}"#;

/// As [`FORMS`], in other punctuation and other languages.
const FREE_FORMS: &str = r#"####<«Dec 15, 2026 10:15:07 AM UTC»> <Info> up
<«2026-12-15 10:15:07»> up
{«2026-12-15 10:15:07»} up
*«Dec 15 10:15:07.000»: %SYS-5-CONFIG_I: up
[«2026-12-15][10:15:07»] up
«2026-12-15|10:15:07»|up
«2026-12-15 | 10:15:07» | up
"«2026-12-15","10:15:07»","up"
«2026-12-15@10:15:07» up
«2026_12_15 10_15_07» up
«2026:12:15-10:15:07» fw up
«2026.12.15.10.15.07» up
«2026-12-15T101507» up
«20261215.101507» up
«20261215101507000» up
[12:34:«1215/101507.000000»:INFO:main.cc(7)] up
--«2026-12-15 10:15:07»--  up
'«2026-12-15 10:15:07»' up
[«15Dec2026 10:15:07.000»] [main/INFO] up
«15DEC26:10:15:07» up
«Dec/15/2026 10:15:07» system,info up
«Dec-15 10:15:07.000» [main] up
«12/15 10:15:07» [LOGON] up
«15.12. 10:15:07» up
«December 15th 2026, 10:15:07 am» up
«Tuesday, December 15, 2026 10:15:07 AM» up
«10:15:07 15/12/2026» up
[«10:15:07] [2026-12-15»] up
«11:15:07.000 CET Tue Dec 15 2026» up
«Tue 15 Dec 10:15:07 GMT 2026» up
«Di 15. Dez 11:15:07 CET 2026» up
«Dienstag, 15. Dezember 2026 um 10:15:07» up
«mar. 15 déc. 2026 11:15:07 CET» up
«15 décembre 2026 à 10h15m07s» up
«mar dic 15 11:15:07 CET 2026» up
«15 de diciembre de 2026, 10:15:07» up
«ter 15 dez 2026 07:15:07 -03» up
«Вт 15 дек 2026 13:15:07 MSK» up
«15 декабря 2026 г., 10:15:07» up
«wto, 15 gru 2026, 11:15:07 CET» up
«15. 12. 2026 10:15:07» up
«ti 15.12.2026 10.15.07» up
«2026. dec. 15., kedd, 11:15:07 CET» up
«15 Ara 2026 Sal 13:15:07 +03» up
«15/12/2026 12:15:07 μ.μ. +02:00» up
«15/12/2569 10:15:07» up
«2026年 12月 15日 火曜日 19:15:07 JST» up
«2026年12月15日 星期二 10时15分07秒» up
«2026/12/15 下午6:15:07 +0800» up
«十二月 15, 2026 6:15:07 下午 +0800» up
«2026. 12. 15. 오후 7:15:07 KST» up
«2026. 12. 15. (화) 19:15:07 KST» up
«2026년 12월 15일 10시 15분 7초» up"#;

fn list_forms() -> impl Iterator<Item = String> {
    let others = [
        "\x1b[32m«2026-12-15 10:15:07»\x1b[0m up",
        "\0\0«Dec 15 10:15:07» up",
        "\u{feff}«2026-12-15T10:15:07.0000000Z» up",
        "build (linux)\tRun the tests\t\u{feff}«2026-12-15T10:15:07.0000000Z» up",
    ];
    let forms = [FORMS, ZONE_FORMS, FREE_FORMS].into_iter().flat_map(str::lines).chain(others);
    let with_no_break_spaces =
        FORMS.lines().filter(|form| !form.starts_with(' ')).map(|form| form.replace(' ', "\u{a0}"));
    forms.map(String::from).chain(with_no_break_spaces)
}

#[test]
fn parses_each_format_and_returns_span() {
    for form in list_forms() {
        let line = form.replace(['«', '»'], "");
        check_times(&line, &["2026-12-15T10:15:07Z"]);
        let span = detect_parser(&line).unwrap().parse_line(&line).unwrap().span;
        assert_eq!(format!("{}«{}»{}", &line[..span.start], &line[span.clone()], &line[span.end..]), form);
    }
}

#[test]
fn does_not_panic_on_any_prefix_or_suffix() {
    for form in list_forms() {
        let line = &form.replace(['«', '»'], "");
        let parser = detect_parser(line).unwrap();
        for (offset, _) in line.char_indices() {
            for part in [&line[..offset], &line[offset..]] {
                detect_parser(part);
                assert!(parser.parse_line(part).is_none_or(|timestamp| part.get(timestamp.span).is_some()));
            }
        }
    }
}

#[test]
fn parses_file_with_mixed_formats() {
    let text = "2026-12-15 12:00:00.25 a\n{\"ts\":1797329707.5}\nDec 15, 2026 12:01:00 AM b\n\
                ::1 - - [15/Dec/2026:10:00:00 +0000] \"GET /\"";
    check_times(
        text,
        &["2026-12-15T12:00:00.25Z", "2026-12-15T10:15:07.5Z", "2026-12-15T00:01:00Z", "2026-12-15T10:00:00Z"],
    );
}

#[test]
fn ignores_quoted_date() {
    let quoted =
        "  2020-01-01 00:00:00 in a table\nValueError: expired at 2020-01-01 00:00:00\nExpired: 2020-01-01 00:00:00\n";
    for head in ["", "web1 "] {
        let text = format!("{head}2026-12-15 10:00:00 ERROR since 2020-01-01 00:00:00\n{quoted}").repeat(3);
        check_times(&text, &["2026-12-15T10:00:00Z", "", "", ""].repeat(3));
    }
    assert!(
        detect_parser("The treaty was signed on 2020-01-01 10:00.\nIt held.\nMay 5 people\ncall 1797329707\n")
            .is_none()
    );
    assert!(detect_parser("2026-13-45 10:00:00 a\n2026-12-15 25:00:00 b\n").is_none());
}

#[test]
fn does_not_parse_following_word_as_zone_meridiem_or_year() {
    for text in
        ["GET /a", "POST /a", "-12 degrees", "[-1] up", "am-server up", "pm2 up", "2000 rows", "Eastern gate open"]
    {
        check_times(&format!("Dec 15 10:15:07 {text}"), &["2026-12-15T10:15:07Z"]);
    }
    let text = "2026-12-15 10:15:07 up\n2026-12-15 10:15:07 CAT scan done\n2026-12-15 10:15:07 WEST region up";
    check_times(text, &["2026-12-15T10:15:07Z"; 3]);
}

#[test]
fn prefers_declared_utc_to_job_zone() {
    let tokyo = TimeZone::get("Asia/Tokyo").unwrap();
    for text in [
        "#Software: IIS\n#Fields: date time cs-method\n2026-12-15 10:15:07 GET",
        "Time (UTC),Event\n2026-12-15 10:15:07,up",
        r#"{"time_utc":"2026-12-15 10:15:07"}"#,
    ] {
        let parser = TimestampParser::from_sample(text, &tokyo, MODIFIED.parse().unwrap()).unwrap();
        assert_eq!(parser.parse_line(text.lines().last().unwrap()).unwrap().millis, 1_797_329_707_000, "{text}");
    }
}

#[test]
fn detects_time_only_timestamp_only_when_frequent() {
    for layout in ["§ INFO up", "[§ INF] up", "INFO § up", "web.1  | § up", "[main] § up", r#"{"time":"§"}"#] {
        let text = ["10:15:07", "23:59:00", "00:01:00"].map(|time| layout.replace('§', time)).join("\n");
        check_times(&text, &["2027-01-01T10:15:07Z", "2027-01-01T23:59:00Z", "2027-01-02T00:01:00Z"]);
        assert!(!detect_parser(&text).unwrap().has_date());
    }
    for text in [
        "Foo 15 Bar 2026 10:15:07 a\nFoo 15 Bar 2026 10:15:08 b",
        "Build succeeded.\nTime Elapsed 00:00:01.24",
        "a took 00:00:01\nb took 00:00:02",
        "10:15:07:aa:bb:cc up",
    ] {
        assert!(detect_parser(text).is_none(), "{text}");
    }
}
