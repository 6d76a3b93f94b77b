use crate::assert_selected_lines;

#[test]
fn decodes_json_escapes() {
    let text = r#"{"path":"\/a\/b","msg":"say \"hi\"","dir":"C:\\tmp","q":"x\u0026y\u003c","who":"\ud83d\ude00 M\u00fcller","k\u00e9y":1}
{"path":"/c","msg":"tab\there","dir":"D","q":"z","who":"nobody","kéy":2}
"#;
    for condition in [
        r#"path = "/a/b""#,
        r#"path = /a/*"#,
        r#"path = "\/a\/b""#,
        r#"has "/a/b""#,
        r#"msg = 'say "hi"'"#,
        r#"dir = "C:\\tmp""#,
        r#"q has "x&y<""#,
        "who = \"😀 müller\"",
        "kéy = 1",
    ] {
        assert_selected_lines(text, &format!("where {condition}"), &[1]);
    }
    assert_selected_lines(text, "where path != \"/a/b\" and msg = \"tab\there\"", &[2]);
}

#[test]
fn finds_fields_inside_escaped_string() {
    let text = r#"{"message":"{\"order\":{\"total\":90}}"}
{"message":"login user=\"bob k\""}
"#;
    assert_selected_lines(text, "where order.total > 50", &[1]);
    assert_selected_lines(text, "where user = \"bob k\"", &[2]);
}

#[test]
fn prefers_top_level_key_to_key_inside_value() {
    for line in [
        r#"level=info msg="recovered after status=503" status=§"#,
        r#"status=§ err="upstream said \"status=503\" twice""#,
        r#"msg='gave up on status=503' status=§"#,
        r#"previous={status=503 tries=2} status=§"#,
        r#"retry after status: 503 status=§"#,
        r#"probe GET /a 503 failed status=§"#,
        r#"{"msg":"recovered after status=503","res":{"status":§}}"#,
    ] {
        assert_selected_lines(
            &format!("{}\n{}\n", line.replace('§', "200"), line.replace('§', "502")),
            "where status >= 500",
            &[2],
        );
    }
    assert_selected_lines("msg=\"failed with status=503\"\n", "where status >= 500", &[1]);
}

#[test]
fn extracts_standard_fields_of_custom_access_logs() {
    for layout in [
        r#"[05/Dec/2026:10:00:00 +0000] - § § - GET https a.test "/a" [Client 10.0.0.1] [Length 512] [Gzip -] [Sent-to 10.0.0.9] "curl/8" "-""#,
        r#"10.0.0.1 [05/Dec/2026:10:00:00 +0000] § "GET /a HTTP/1.1" 512 "Mozilla/5.0 (X11)""#,
        r#"10.0.0.1 - - [05/Dec/2026:10:00:00 +0000] "GET /a HTTP/1.1" 345 § "-""#,
        r#"[05/Dec/2026:10:00:00 +0000] a.test 10.0.0.1 "GET /a HTTP/2.0" 0.004 [§] 9000"#,
        "2026-12-05T10:00:00Z|10.0.0.1|GET|/a|§|9000|Mozilla/5.0 (X11)",
        "2026-12-05T10:00:00Z\t§\t10.0.0.1\tGET /a HTTP/1.1\t9000",
        "1796464800.123     45 10.0.0.1 TCP_MISS/§ 9000 GET /a - HIER_DIRECT/10.0.0.9 text/html",
    ] {
        let text: String = ["200", "503", "404"].map(|status| layout.replace('§', status) + "\n").concat();
        assert_selected_lines(&text, "where status >= 500 and method = GET and path = /a and client = 10.0.0.1", &[2]);
    }
}

#[test]
fn parses_access_log_without_method() {
    let layout = "10.0.0.1 [05/Dec/2026:10:00:00 +0000] § 9000 \"/a\"\n";
    assert_selected_lines(
        &["200", "503"].map(|status| layout.replace('§', status)).concat(),
        "where status >= 500",
        &[2],
    );
}

#[test]
fn extracts_status_of_non_http_request() {
    let text = "10.0.0.1 - - [05/Dec/2026:10:00:00 +0000] \"GET /a HTTP/1.1\" 200 5 \"-\" \"-\"\n\
                10.0.0.2 - - [05/Dec/2026:10:00:01 +0000] \"\\x16\\x03\\x01\" 400 0 \"-\" \"-\"\n";
    assert_selected_lines(text, "where status = 400 and client = 10.0.0.2", &[2]);
}

#[test]
fn matches_decomposed_text_with_composed_operand() {
    assert_selected_lines("Gro\u{308}sse,city\n1,Zu\u{308}rich\n2,Bern\n", "where city = zürich and grösse = 1", &[2]);
}

#[test]
fn matches_program_with_or_without_module() {
    let text = "Jun 15 02:04:59 box sshd(pam_unix)[1]: a\nJun 15 02:05:00 box sshd[2]: b\nJun 15 02:05:01 box su(pam_unix)[3]: c\n";
    assert_selected_lines(text, "where program = sshd", &[1, 2]);
    assert_selected_lines(text, "where program = \"sshd(pam_unix)\"", &[1]);
    assert_selected_lines(text, "where program != sshd", &[3]);
}

#[test]
fn does_not_match_mask_label_with_has_operator() {
    let text = "auth [token] by [id:113d3a99-aaaa]\nbad token id\n";
    assert_selected_lines(text, "has \"token\" or has \"id\"", &[2]);
    assert_selected_lines(text, "has \"[token]\" and has \"113d3a99\"", &[1]);
}
