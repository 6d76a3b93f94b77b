use eyes_check::values::{Evidence, extract_values};

/// Each row is a source, claims that it supports, and claims that it does not.
fn assert_support(rows: &[(&str, &[&str], &[&str])]) {
    let mut failures = Vec::new();
    for (source, true_claims, false_claims) in rows {
        let evidence = Evidence::from_text(source);
        for (claims, expected) in [(true_claims, true), (false_claims, false)] {
            for claim in *claims {
                let values = extract_values(claim);
                if values.iter().all(|value| evidence.supports_value(value)) != expected {
                    failures.push(format!(
                        "{source:?} should{} support {claim:?}: {values:?}",
                        if expected { "" } else { " not" }
                    ));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn matches_date_in_any_format() {
    let spellings = [
        "2026-11-27",
        "27 November 2026",
        "November 27th, 2026",
        "27.11.2026",
        "11/27/2026",
        "27 ноября 2026 г.",
        "«27» ноября 2026 года",
        "2026年11月27日",
        "２０２６年１１月２７日",
        "2026 年 11 月 27 日",
        "二〇二六年十一月二十七日",
        "令和8年11月27日",
        "2026년 11월 27일",
        "27. November 2026",
        "27 de noviembre de 2026",
        "27-Nov-26",
        "٢٠٢٦/١١/٢٧",
        "the 27th of November, 2026",
    ];
    let others = ["2026-11-28", "2026-12-27", "2025-11-27", "2026-11-37", "26 ноября", "2026年10月", "27", "11 items"];
    assert_support(&spellings.map(|source| (source, &spellings[..], &others[..])));
}

#[test]
fn matches_partial_dates_and_log_dates() {
    assert_support(&[
        (
            "due 2026-11-27",
            &["in 2026", "November 2026", "Nov 27", "on the 27th", "11月27日", "27.11", "11/27"],
            &["Nov 2025"],
        ),
        (
            "Dec 10 06:55:46 host sshd[24200]: x",
            &["10 December at 06:55", "pid 24200"],
            &["2026-12-10", "55 tries", "10 hosts"],
        ),
        ("[27/Nov/2026:08:14:09 +0000] GET", &["2026-11-27T08:14:09Z"], &["2026-11-27 08:14:19"]),
        ("Fri Nov 27 08:14:09 2026", &["2026-11-27"], &["2027-11-27"]),
        ("081109 203615 148 INFO", &["2008-11-09 20:36:15"], &["2008-11-19"]),
        ("port 22\nDec 10 06:55:46", &["port 22 on Dec 10"], &[]),
        ("signed on 27 November\n2026 in Oslo", &["2026-11-27"], &[]),
        ("с 3 по 5 ноября 2026", &["2026-11-03", "2026-11-05", "November 3–5, 2026"], &["2026-11-04"]),
        ("from 3 March to 5 April 2026", &["2026-03-03"], &["2026-03-05"]),
        ("01/02/2026", &["2026-02-01", "2026-01-02"], &["2026-02-02"]),
        ("backup-2026-11-27.tar.gz", &["27 November 2026"], &[]),
        ("this 5th day of June, 2026", &["2026-06-05"], &["2026-06-06"]),
        ("vom 3. bis 5. März 2026", &["2026-03-03", "2026-03-05"], &["2026-03-04"]),
        ("5 March '26", &["2026-03-05", "due in March"], &["2025-03-05", "due in April"]),
        ("5 out of 10 may fail", &["10 checks, 5 bad"], &[]),
    ]);
}

#[test]
fn matches_time_in_any_notation() {
    assert_support(&[
        (
            "at 15:30:09.250",
            &["15:30", "3:30 pm", "下午3点半", "午後3時30分", "15:30:09", "15h30"],
            &["15:31", "03:30", "3:30 am", "15:30:19", "30 s"],
        ),
        ("by 3 p.m.", &["15:00", "15:00:00"], &["03:00", "15:00:01"]),
        ("в 10 ч. 30 мин.", &["10:30"], &["10:00"]),
        ("um 14.30 Uhr", &["14:30"], &["14:00"]),
        ("12:05 am", &["00:05"], &["12:05 pm"]),
        ("2:00–3:30 PM, 11:00-1:00 pm", &["14:00", "15:30", "11:00"], &["02:00", "23:00"]),
        ("at 3:30 PM EST", &["15:30:00-05:00"], &["15:30:00-06:00"]),
        ("10:00-12:00", &["from 10:00 to 12:00"], &["11:00"]),
        ("10:00:00+03:00", &["10:00 UTC+3", "10:00:00+0300"], &["10:00:00+04:00"]),
        ("panic at src/main.rs:12:30", &["line 12 of main.rs", "src/main.rs:12"], &["main.rs:13"]),
    ]);
}

#[test]
fn matches_number_with_any_digit_grouping() {
    assert_support(&[
        (
            "цена 3 605 044,00 руб.",
            &["3605044", "3,605,044", "3.605.044", "3'605'044.00", "360万5044"],
            &["3605045", "605", "360504"],
        ),
        ("цена 3\u{a0}605\u{a0}144", &["3605144"], &["605", "144"]),
        ("timeout 300", &["300s", "a 300-second timeout", "300.0"], &["30", "3000", "-300", "0.300"]),
        ("took 30.5 s, 1,300 rows", &["30,5", "1300"], &["30", "5", "300", "1.3"]),
        ("\"GET / HTTP/1.1\" 200 512", &["status 200, 512 bytes"], &["201"]),
        ("a,12,345,b", &["12 and 345"], &["34"]),
        ("[1,22,3]", &["22"], &["2"]),
        ("$1.5 million", &["1,500,000", "150万", "1,5 млн", "$1.5M"], &["1.5 billion", "1.5", "15 million"]),
        ("1億2000万円", &["120 million", "120,000,000"], &["2000", "1億3000万"]),
        ("三十五天内, 百分之十五", &["35 days", "15%"], &["30 days", "四十五天"]),
        ("within thirty-five days, two hundred and ten thousand", &["35", "210,000"], &["30", "5"]),
        ("в течение пяти дней", &["5 days"], &["6 days"]),
        ("一般来说", &[], &["1 case"]),
        ("it fell to −5.2 °C", &["-5.2"], &["5.2"]),
        ("3-5 days on worker-7", &["3 to 5 days", "worker 7"], &["-5", "4 days"]),
        ("revenue was $4.2M", &["4,200,000", "$4.2 million"], &["$4.2B", "$4.2K", "4.2"]),
        ("heap 512M", &["512 MB"], &["513"]),
        ("$10-15 million", &["$10 million to $15 million"], &["$10 billion"]),
        ("fee $.50, p < .005", &["0.5", "p < 0.005"], &["50", "5"]),
        ("1.500 Euro, dazu 2.300,50 Euro", &["1500"], &["1.5"]),
        ("Saldo 50,00- EUR, 1억 5천만원", &["-50", "150,000,000"], &["50,000,000"]),
        ("rate 15%", &["15 percent", "0.15"], &["1.5%"]),
        ("cost 1.4e-06, ₹12,34,567", &["0.0000014", "1234567"], &["1.4e-05"]),
        ("account 00420 in 2026¹", &["00420", "2026"], &["0420"]),
        ("id 123456789012345678901234567890", &["123456789012345678901234567890"], &["123456789012345678901234567891"]),
    ]);
}

#[test]
fn matches_versions_addresses_paths_and_identifiers() {
    assert_support(&[
        (
            "nginx/1.18.0 on Python 3.10, version 2.50",
            &["nginx 1.18.0", "v1.18.0", "Python 3.10", "v2.50"],
            &["1.18.1", "1.18", "Python 3.1", "version 2.5", "18"],
        ),
        ("from 10.0.0.15 port 8080", &["10.0.0.15:8080"], &["10.0.0.1", "10.0.0.15:808", "110.0.0.15", "15 hosts"]),
        ("10.0.0.1,10.0.0.2", &["10.0.0.2 and 10.0.0.1"], &["10.0.0.3"]),
        (
            "[2001:db8:0:0:0:0:0:1]:443 aa:bb:cc:00:11:22",
            &["2001:db8::1", "AA:BB:CC:00:11:22"],
            &["2001:db8::2", "aa:bb:cc:00:11:23"],
        ),
        ("连接api.example.com失败", &["API.example.com."], &["api.example.org", "example.com", "app.example.com"]),
        ("mail ann@example.com.", &["ann@example.com"], &["anne@example.com", "nn@example.com"]),
        (
            "GET https://example.com/api/users/42?x=1",
            &["/api/users/42", "user 42 at example.com"],
            &["https://example.com/api/users/4"],
        ),
        (
            "open /var/log/app.log: denied",
            &["`/var/log/app.log`", "app.log in /var/log"],
            &["/var/log/App.log", "/log/app.log", "/var/log/app", "/var/lib/app.log", "api.log"],
        ),
        (r#"{"path": "C:\\logs\\a.txt"}"#, &[r"C:\logs\a.txt"], &[r"D:\logs\a.txt"]),
        ("保存到/data/报告/a1.txt中", &["/data/报告/a1.txt"], &["/data/合同/a1.txt"]),
        (
            "java.io.IOException in max_retries, eth0, INV-2026-0042",
            &["IOException", "MAX_RETRIES", "INV-2026-0042"],
            &["eth1", "min_retries", "INV-2026-0043", "INV-2026", "NullPointerException"],
        ),
        ("commit 4f2a9c1d77be03aa", &["4f2a9c1"], &["4f2a9c2", "77"]),
        (
            "db-primary and src/auth failed",
            &["db-primary", "a long-term and/or read-only fault"],
            &["db-replica", "src/login"],
        ),
        ("IPv6 on db1-primary in the 1930s", &["IPv6-only", "mid-1930s"], &["IPv4-only", "db1-replica"]),
        ("ECONNRESET in push --force", &["ECONNRESET with --force", "ERROR, SIGNED"], &["ECONNREFUSED", "with --hard"]),
        ("worker 3 retry 2", &["worker-3"], &["worker-2", "`restart`"]),
        ("plain words", &["e.g. the U.S. side, i.e. т.е. г.Москва, one of them, TCP/IP, km/h, km²"], &[]),
    ]);
}

#[test]
fn parses_three_digit_group_in_currency_as_thousands() {
    assert_support(&[
        ("Der Preis beträgt 1.200 Euro", &["1200 Euro", "The price is 1.200 Euro", "€1,200"], &["1.2 Euro", "1,2"]),
        ("Preis 1.200,-", &["1200"], &["1.2"]),
        ("The total is 1.200 EUR", &["1200"], &["1.2"]),
        ("Rent: $1,200 per month", &["1200"], &["1.2"]),
        ("at 52.520,-13.405, exchange rate 1.085 USD", &["52.52", "1.0850"], &[]),
        ("Super 1,799 €/l", &["1.799"], &[]),
        ("The share closed at $3.459", &["3.4590"], &["3459"]),
        ("Umsatz € 1,234 Mio.", &["1234000"], &[]),
    ]);
}

#[test]
fn checks_month_after_preposition() {
    assert_support(&[(
        "on 27 November 2026",
        &["in November", "April signed it", "it may fail"],
        &["in December", "In May", "due until December", "im Dezember"],
    )]);
}

#[test]
fn parses_grouped_account_or_phone_number_as_one_value() {
    assert_support(&[
        (
            "IBAN DE89 3704 0044 0532 0130 00",
            &["DE89 3704 0044 0532 0130 00.", "bank code 3704 0044"],
            &["DE89 3704 0532 0044 0130 00", "DE89 3704 0044 532 0130 00", "DE89 3704 0044 0532 0130", "0044 532 0130"],
        ),
        ("GB29NWBK60161331926819", &["GB29 NWBK 6016 1331 9268 19"], &["GB29 NWBK 1331 6016 9268 19"]),
        ("call +1 (555) 210-4477", &["+1 555 210 4477", "(555) 210-4477"], &["+1 (210) 555-4477", "210-555-4477"]),
        ("Tel. 030 1234\n5678", &["030 1234 5678"], &["030 5678 1234"]),
        ("card 4111 2222 3333 4444", &["4111-2222-3333-4444"], &["4111 3333 2222 4444"]),
        ("2025, 2024, 2023: 1500000000", &["2023 2024 2025", "+1 500 000 000"], &[]),
    ]);
}

#[test]
fn requires_same_or_converted_unit() {
    assert_support(&[
        (
            "timed out after 30 ms",
            &["30 ms", "30ms", "30 milliseconds", "0.03 s", "30 мс", "30"],
            &["30 s", "30s", "a 30-second wait", "30 minutes", "30秒", "30%", "thirty seconds"],
        ),
        ("took_ms=30 size=5", &["30 ms", "5 MB"], &["30 s"]),
        (r#"{"durationSeconds": 120}"#, &["120 s", "2 minutes"], &["120 ms"]),
        ("heap 512M, waited 5m", &["512 MB", "512 MiB", "5 minutes", "300 s"], &["512 GB", "5 s", "5 h"]),
        ("2048 KB in 3 h", &["2 MB", "3 hours", "180 min"], &["2048 MB", "3 days"]),
        ("fee €1,200.50, deposit USD 300", &["1200.50 EUR", "$300", "300 dollars"], &["$1,200.50", "300 €", "£300"]),
        ("within 30 days; 5 mg at 20 °C", &["30 дней", "5 mg", "20°C"], &["30 months", "5 g", "20 °F"]),
        ("retry 30 of 50 took 30 ms", &["30 retries"], &["31 ms"]),
    ]);
}

#[test]
fn flags_added_time_zone() {
    assert_support(&[
        ("2026-11-27 08:14:09 up", &["08:14:09"], &["2026-11-27T08:14:09Z", "08:14 UTC", "08:14:09+00:00"]),
        ("08:14:09+03:00", &["08:14 MSK"], &["08:14:09Z", "08:14 CET"]),
        ("2026-11-27T08:14:09.120Z", &["08:14 UTC", "08:14:09+00:00", "08:14 GMT"], &["08:14 EST"]),
        ("All times are UTC. Start: 08:14", &["08:14Z"], &[]),
    ]);
}

#[test]
fn checks_spelled_out_number() {
    assert_support(&[(
        "5 retries in 35 days",
        &["five retries", "thirty-five days", "пять попыток", "one of the two hosts", "the fourth time", "millions"],
        &["six retries", "forty days", "two days", "шесть попыток"],
    )]);
}
