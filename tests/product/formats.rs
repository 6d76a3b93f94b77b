//! Documents through the real binary.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::support::{Sandbox, assert_contains_all, get_shared_path};

/// The form in which the corpus compares phrases.
fn normalize_phrase(text: &str) -> String {
    let is_visible = |character: &char| !matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{FEFF}');
    text.nfkc().filter(is_visible).collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A UUID is shown as a tag that starts with its first eight digits.
fn mask_uuid(phrase: String) -> String {
    let is_uuid = phrase.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    if is_uuid { format!("[uuid:{}", &phrase[..8]) } else { phrase }
}

/// The corpus names a slide's notes by their slide, and leaves out rows and an attachment's pages.
fn matches_location(location: &str, expected: &str) -> bool {
    let location = location.replace("attachment: ", "attachment ").replace("notes ", "slide ");
    location == expected || location.starts_with(&format!("{expected}, "))
}

fn list_failures(sandbox: &Sandbox, case: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let path = get_shared_path(&format!("corpus/formats/{}", text(&case["file"])));
    let mut arguments = vec!["grep", ".", &path, "--json"];
    arguments.extend(case["encoding"].as_str().into_iter().flat_map(|encoding| ["--encoding", encoding]));
    let output = sandbox.run(&arguments);
    if case["outcome"] == "refuse" {
        let cause = if text(&case["refuse_reason"]).contains("password") { "password" } else { "scan" };
        let is_refused = output.code == Some(1) && output.stderr.contains(cause);
        return if is_refused { Vec::new() } else { vec![format!("not refused as {cause}: {}", output.stderr)] };
    }
    if output.code != Some(0) {
        return vec![format!("exit {:?}: {}", output.code, output.stderr)];
    }
    let result: Value = serde_json::from_str(&output.stdout).unwrap();
    let is_text = |line: &&Value| !["markup", "headers"].iter().any(|name| text(&line["place"]).ends_with(name));
    let lines: Vec<_> = list(&result["lines"])
        .iter()
        .filter(is_text)
        .map(|line| (text(&line["place"]), normalize_phrase(&text(&line["text"]))))
        .collect();
    let find_locations = |phrase: &Value| {
        let phrase = mask_uuid(normalize_phrase(&text(phrase)));
        lines.iter().filter(|(_, line)| line.contains(&phrase)).map(|(location, _)| location).collect::<Vec<_>>()
    };
    let missing = list(&case["must_contain"]).into_iter().filter(|phrase| find_locations(phrase).is_empty());
    let unexpected = list(&case["must_not_contain"]).into_iter().filter(|phrase| !find_locations(phrase).is_empty());
    let misplaced = list(&case["places"]).into_iter().filter(|expected| {
        !find_locations(&expected["phrase"])
            .iter()
            .any(|location| matches_location(location, &text(&expected["place"])))
    });
    (missing.map(|phrase| format!("lacks {phrase}")))
        .chain(unexpected.map(|phrase| format!("has {phrase}")))
        .chain(misplaced.map(|expected| format!("misplaces {expected}")))
        .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn decodes_expected_phrases_and_locations_of_each_corpus_file() {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(get_shared_path("corpus/formats/expected.json")).unwrap()).unwrap();
    assert!(!cases.is_empty());
    // The corpus expects scans to be refused.
    let sandbox = Sandbox::new().with_config(json!({"ocr": {"enabled": false}}));
    let format_failures = |case: &Value| {
        list_failures(&sandbox, case).iter().map(|failure| format!("{}: {failure}\n", case["file"])).collect::<String>()
    };
    let all: String = cases.iter().map(format_failures).collect();
    assert!(all.is_empty(), "{all}");
}

#[test]
fn reports_mail_locations_and_unread_attachments() {
    let mail = "From: a@example.com\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee the offer.\n\
        --b\nContent-Type: application/rtf; name=offer.rtf\n\n{\\rtf1 Ten pumps{\\footnote Pumps are extra.}}\n\
        --b\nContent-Type: image/gif; name=logo.gif\n\nGIF89a\0\n--b--\n";
    let reply = Sandbox::new().write("inbox.bin", mail).run_expecting_success(&["grep", "-i", "pumps", "inbox.bin"]);
    assert_contains_all(
        &reply,
        &["L3 (attachment: offer.rtf)| Ten pumps", "L4 (attachment: offer.rtf, footnotes)| Pumps", "logo.gif"],
    );
}

#[test]
fn skips_attachment_on_deny_list() {
    let mail = "From: a@example.com\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee these.\n\
        --b\nContent-Type: text/plain\nContent-Disposition: attachment; filename=.env\n\nFOO=marzipan\n\
        --b\nContent-Type: text/plain\nContent-Disposition: attachment; filename=notes.txt\n\nTen pumps\n--b--\n";
    let reply = Sandbox::new().write("a.eml", mail).run_expecting_success(&["grep", ".", "a.eml"]);
    assert_contains_all(&reply, &["attachment: .env [unread] on the deny list", "(attachment: notes.txt)| Ten pumps"]);
    assert!(!reply.contains("marzipan"), "{reply}");
}

#[test]
fn masks_password_in_document_table() {
    let secret = ["Tr0ub", "4dor", "-x9"].concat();
    let page = format!("<html><table><tr><td>Host<td>db1<tr><td>Password<td>{secret}</table>");
    let reply = Sandbox::new().write("access.html", page).run_expecting_success(&["grep", ".", "access.html"]);
    assert_contains_all(&reply, &["Host | db1", "Password | [token]"]);
    assert!(!reply.contains(&secret));
}

#[test]
fn searches_markup_and_other_headers_only_in_grep() {
    let sandbox = Sandbox::new();
    sandbox.write("a.html", "<html><h1>Shop</h1><a href=/checkout>Pay</a><script>checkout()</script>");
    sandbox.write("a.eml", "From: a@example.com\nMIME-Version: 1.0\nX-Mailer: Pigeon 2\nSubject: Hi\n\nHello\n");
    // The first round decodes the files, and the second reads them from the cache.
    for _ in 0..2 {
        assert_contains_all(
            &sandbox.run_expecting_success(&["grep", "checkout", "a.html"]),
            &[r#"(markup)| <a href="/checkout">"#, "(markup)| checkout()"],
        );
        let outline = sandbox.run_expecting_success(&["outline", "a.html", "a.eml"]);
        assert!(!outline.contains("markup") && !outline.contains("headers"), "{outline}");
        assert_contains_all(
            &sandbox.run_expecting_success(&["grep", "Pigeon", "a.eml"]),
            &["(headers)| X-Mailer: Pigeon 2"],
        );
    }
}

#[test]
fn masks_secrets_in_markup_and_headers() {
    let secret = ["Zq81", "Lm42Vx", "93Tt07Kd"].concat();
    let sandbox = Sandbox::new();
    let form = format!(
        "<input type=hidden name=csrf_token value={secret}><input type=password value={secret}><input name=api_key value={secret} type=hidden>"
    );
    let head = format!("<meta name=csrf-token content={secret}><script>const apiKey = '{secret}';</script>");
    sandbox
        .write("a.html", format!("<html>{head}<a href='/reset?token={secret}' data-secret={secret}>Reset</a>{form}"));
    sandbox
        .write("a.eml", format!("From: a@example.com\nMIME-Version: 1.0\nX-Api-Key: {secret}\nSubject: Hi\n\nHello\n"));
    let reply = sandbox.run_expecting_success(&["grep", ".", "a.html", "a.eml"]);
    assert_contains_all(&reply, &["csrf_token", "X-Api-Key"]);
    assert!(!reply.contains(&secret), "{reply}");
}

#[test]
fn masks_password_column_in_excel_2003_xml() {
    let secret = ["Tr0ub", "4dor", "-x9"].concat();
    let rows = [["Host", "Password"], ["db1", &secret]]
        .map(|cells| cells.map(|text| format!("<Cell><Data Type='String'>{text}</Data></Cell>")).concat());
    let table = format!("<Worksheet Name='S'><Table><Row>{}</Row></Table></Worksheet>", rows.join("</Row><Row>"));
    let workbook = format!(
        "<?xml version='1.0'?><Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'>{table}</Workbook>"
    );
    assert_contains_all(
        &Sandbox::new().write("a.xml", workbook).run_expecting_success(&["grep", "db1", "a.xml"]),
        &["(sheet S, row 2)| db1 | [token]"],
    );
}

#[test]
fn does_not_decompress_decoded_text() {
    let sandbox = Sandbox::new();
    sandbox.write("a.html", "<html><p>BZh91AY&amp;SY starts a bzip2 file");
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "bzip2", "a.html"]),
        &["L1| BZh91AY&SY starts a bzip2 file"],
    );
}

#[test]
fn applies_deny_list_to_attachment_names_but_not_sheet_names() {
    let sandbox = Sandbox::new();
    let sheet =
        "<Worksheet Name='attachment: .env'><Table><Row><Cell><Data>Ten pumps</Data></Cell></Row></Table></Worksheet>";
    sandbox
        .write("a.xml", format!("<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'>{sheet}</Workbook>"));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "pumps", "a.xml"]), &["Ten pumps"]);
}
