//! PDFs through the real binary, and what all documents share: the decoder's limits and the cache.

#[path = "../../crates/eyes-formats/src/pdf/tests/fixture.rs"]
pub mod fixture;

use serde_json::json;

use crate::support::{Sandbox, Session, assert_contains_all, parse_job_id};
use fixture::{PdfBuilder, draw_text};

const SCAN: &str = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";

fn build_two_page_pdf(words: &str) -> Vec<u8> {
    PdfBuilder::from_pages([draw_text(50, 50, "Dear reader"), draw_text(50, 50, words)])
}

/// A small file that takes minutes: on each page, forms draw forms.
fn build_slow_pdf() -> Vec<u8> {
    let mut pdf = PdfBuilder::default();
    let mut form = pdf.add_stream("/Subtype /Form", &"q Q ".repeat(1000));
    for _ in 0..6 {
        form =
            pdf.add_stream(&format!("/Subtype /Form /Resources << /XObject << /F {form} >> >>"), &"/F Do ".repeat(10));
    }
    pdf.resources = format!("/XObject << /F {form} >>");
    for _ in 0..1000 {
        pdf.add_page("/F Do", "");
    }
    pdf.finish()
}

fn run_grep(server: &mut Session, file: &str) -> Result<String, String> {
    server.try_call_tool("eyes_run", json!({"mode": "grep", "files": [file], "grep": {"pattern": "."}}))
}

#[test]
fn labels_lines_with_page_and_reports_scanned_pages() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "report.bin",
        PdfBuilder::from_pages([&draw_text(50, 50, "first"), SCAN, &draw_text(50, 50, "the total is 42")]),
    );
    assert_contains_all(
        &sandbox.run(&["grep", "total", "report.bin"]).stdout,
        &["L2 (p.3)| the total is 42", "p.2", "scanned"],
    );
}

#[test]
fn does_not_report_unmapped_glyphs_as_encoding_error() {
    let mut pdf = PdfBuilder::default();
    pdf.fonts =
        "/Bare << /Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType0 >>] >>".into();
    let unmapped = |y: i32| format!("BT /Bare 10 Tf 120 {} Td <0107> Tj ET\n", 800 - y);
    pdf.add_page(
        &(1..9).map(|row| draw_text(50, 50 + 20 * row, "total due") + &unmapped(50 + 20 * row)).collect::<String>(),
        "",
    );
    assert_contains_all(
        &Sandbox::new().write("a.pdf", pdf.finish()).run_expecting_success(&["grep", "total", "a.pdf"]),
        &["L8 (p.1)| total due"],
    );
}

#[test]
fn isolates_failure_of_corrupt_file() {
    let sandbox = Sandbox::new();
    sandbox
        .write("good.pdf", build_two_page_pdf("still here"))
        .write("scan.pdf", PdfBuilder::from_pages([SCAN]))
        .write("cut.pdf", &build_two_page_pdf("")[..60]);
    sandbox.write("locked.pdf", include_bytes!("../../crates/eyes-formats/src/pdf/tests/user-password.pdf"));
    let mut server = sandbox.start_server();
    for (file, cause) in [("scan.pdf", "scanned"), ("cut.pdf", "damaged"), ("locked.pdf", "password")] {
        assert_contains_all(&run_grep(&mut server, file).unwrap_err(), &[file, cause]);
    }
    assert_contains_all(
        &run_grep(&mut server, "*.pdf").unwrap(),
        &["still here", "skipped", "scan.pdf", "cut.pdf", "locked.pdf"],
    );
}

#[test]
fn returns_text_or_error_for_truncated_and_mutated_files() {
    let sandbox = Sandbox::new();
    let pdf = build_two_page_pdf("the last words");
    for at in (8..pdf.len()).step_by(7) {
        let mut mutated = pdf.clone();
        mutated[at] = mutated[at].wrapping_mul(31).wrapping_add(at as u8);
        sandbox.write(&format!("copies/cut-{at}.pdf"), &pdf[..at]).write(&format!("copies/mutated-{at}.pdf"), mutated);
    }
    let reply = sandbox.run(&["grep", "last words", "copies"]).stdout;
    assert_contains_all(&reply, &["(p.2)| the last words", "damaged or cut short"]);
    assert!(!reply.contains("decoder stopped"), "{reply}");
}

#[test]
fn reports_decoding_timeout() {
    let sandbox = Sandbox::new().with_config(json!({"extract_timeout_s": 0.2}));
    sandbox.write("endless.pdf", build_slow_pdf());
    assert_contains_all(
        &sandbox.run_expecting_failure(&["grep", ".", "endless.pdf"]),
        &["endless.pdf", "extract_timeout_s"],
    );
}

#[test]
fn reports_exceeded_memory_limit() {
    // A page that is made of one stream, over and over.
    let mut pdf = PdfBuilder::default();
    let spaces = pdf.add_stream("", &" ".repeat(1 << 20));
    pdf.add_page_with_stream(&format!("[{}]", format!("{spaces} ").repeat(2000)), "");

    let sandbox = Sandbox::new().with_config(json!({"extract_timeout_s": 600}));
    sandbox.write("bomb.pdf", pdf.finish()).write("good.pdf", build_two_page_pdf("still here"));
    assert_contains_all(&sandbox.run(&["grep", "still", "*.pdf"]).stdout, &["bomb.pdf", "MB of memory", "still here"]);
}

#[test]
fn serves_second_request_from_cache() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", build_two_page_pdf("order 7731")).write("moved/b.pdf", build_two_page_pdf("order 7731"));
    sandbox.run_expecting_success(&["grep", "Dear", "a.pdf"]);
    // No child could start and answer in this time.
    let sandbox = sandbox.with_config(json!({"extract_timeout_s": 0.001}));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "order", "moved/b.pdf"]), &["L2 (p.2)| order 7731"]);

    let sandbox = sandbox.with_config(json!({"extract_timeout_s": 60, "mask": {"extra_patterns": ["77\\d\\d"]}}));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "order", "a.pdf"]), &["order [token]"]);
}

#[test]
fn decodes_modified_document_again() {
    let sandbox = Sandbox::new();
    sandbox.write("a.pdf", build_two_page_pdf("pay 100"));
    let modified = sandbox.path("a.pdf").metadata().unwrap().modified().unwrap();
    let first = sandbox.run_expecting_success(&["grep", "pay", "a.pdf"]);
    sandbox.write("a.pdf", build_two_page_pdf("pay 900"));
    std::fs::File::options().write(true).open(sandbox.path("a.pdf")).unwrap().set_modified(modified).unwrap();
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "pay", "a.pdf"]), &["pay 900"]);
    assert_contains_all(
        &sandbox.start_server().call("eyes_result", json!({"id": parse_job_id(&first), "source": "a.pdf"})),
        &["pay 100"],
    );
}

#[test]
fn masks_password_in_pdf_table_in_reply_and_cache() {
    let sandbox = Sandbox::new();
    let secret = ["Tr0ub4", "dor-x9"].concat();
    sandbox.write("a.pdf", PdfBuilder::from_pages([draw_text(50, 50, "Password") + &draw_text(200, 50, &secret)]));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "Password", "a.pdf"]), &["Password | [token]"]);
    for file in std::fs::read_dir(sandbox.get_state_directory())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(&secret));
    }
}

/// These look at the child itself, which only Linux makes easy.
#[cfg(target_os = "linux")]
mod child {
    use std::fs;

    use super::*;
    use crate::support::wait_until;

    /// A server, the id of its job on an endless document, and the process id of its decoder.
    fn start_server_with_slow_job() -> (Sandbox, Session, String, String) {
        let sandbox = Sandbox::new().env("SOME_SECRET", "x");
        sandbox.write("endless.pdf", build_slow_pdf()).write("good.pdf", build_two_page_pdf("still here"));
        let mut server = sandbox.start_server();
        let job = server.call(
            "eyes_run",
            json!({"mode": "grep", "files": ["endless.pdf"], "grep": {"pattern": "."}, "async": true}),
        );
        let is_decoder = |id: &String| {
            let has = |file, part: &str| {
                fs::read_to_string(format!("/proc/{id}/{file}")).is_ok_and(|text| text.contains(part))
            };
            has("status", &format!("PPid:\t{}\n", server.child.id())) && has("cmdline", "--decode")
        };
        let mut decoder = None;
        wait_until(|| {
            let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().into_string().ok());
            decoder = ids.filter(|id| id.parse::<u32>().is_ok()).find(is_decoder);
            decoder.is_some()
        });
        (sandbox, server, parse_job_id(&job).to_owned(), decoder.unwrap())
    }

    fn has_exited(id: &str) -> bool {
        fs::read_to_string(format!("/proc/{id}/status")).map_or(true, |status| status.contains("zombie"))
    }

    #[test]
    fn starts_decoder_without_environment_and_stops_it_on_cancellation() {
        let (_sandbox, mut server, job, decoder) = start_server_with_slow_job();
        assert_eq!(fs::read(format!("/proc/{decoder}/environ")).unwrap(), b"");
        server.call("eyes_result", json!({"id": job, "cancel": true}));
        wait_until(|| has_exited(&decoder));
        assert_contains_all(&run_grep(&mut server, "good.pdf").unwrap(), &["still here"]);
    }

    #[test]
    fn stops_decoder_when_server_is_killed() {
        let (_sandbox, server, _, decoder) = start_server_with_slow_job();
        drop(server);
        wait_until(|| has_exited(&decoder));
    }

    #[test]
    fn fails_only_one_job_on_decoder_crash() {
        let (sandbox, mut server, job, decoder) = start_server_with_slow_job();
        assert!(
            sandbox
                .create_program_command("sh")
                .args(["-c", &format!("kill -ABRT {decoder}")])
                .status()
                .unwrap()
                .success()
        );
        let mut status = || server.try_call_tool("eyes_result", json!({"id": job})).unwrap_or_else(|error| error);
        wait_until(|| status().contains("the decoder stopped"));
        assert_contains_all(&run_grep(&mut server, "good.pdf").unwrap(), &["still here"]);
    }
}

#[test]
fn finds_phrase_across_line_break() {
    let page =
        [draw_text(50, 50, "the number of trailing"), draw_text(50, 90, "directory components to keep")].concat();
    let sandbox = Sandbox::new();
    sandbox.write("manual.pdf", PdfBuilder::from_pages([page]));
    let request = json!({"files": ["manual.pdf"], "grep": {"pattern": "trailing directory", "context": 0}});
    let reply = sandbox.start_server().try_call_tool("eyes_run", request).unwrap();
    assert_contains_all(&reply, &["L1 (p.1)| the number of trailing\nL2 (p.1)| directory components"]);
}
