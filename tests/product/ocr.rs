//! OCR through the real binary. The tests that need `tesseract` and Poppler's `pdftoppm` are ignored by default.

use std::collections::HashMap;

use serde_json::json;

use crate::pdf::fixture::{PdfBuilder, draw_text};
use crate::support::{Sandbox, assert_contains_all, get_shared_path};

/// A greyscale image.
struct Scan {
    width: usize,
    height: usize,
    pixels: Vec<u8>,
}

impl Scan {
    /// Renders the one-based `page` of the file `pdf` with `pdftoppm`, given further `arguments`.
    fn from_pdf_page(sandbox: &Sandbox, pdf: &str, page: usize, arguments: &[&str]) -> Scan {
        let page = page.to_string();
        let mut command = sandbox.create_program_command("pdftoppm");
        let output = command.args(["-gray", "-f", &page, "-l", &page]).args(arguments).arg(pdf).output().unwrap();
        let [_, size, _, pixels] = output.stdout.splitn(4, |byte| *byte == b'\n').collect::<Vec<_>>()[..] else {
            panic!("pdftoppm wrote no image")
        };
        let (width, height) = str::from_utf8(size).unwrap().split_once(' ').unwrap();
        Scan { width: width.parse().unwrap(), height: height.parse().unwrap(), pixels: pixels.to_vec() }
    }

    /// Adds the image to `pdf` as a page of 200 dpi that is displayed with `rotation`.
    fn add_image_page(&self, pdf: &mut PdfBuilder, rotation: usize) {
        let digits = self.pixels.iter().flat_map(|pixel| [pixel >> 4, pixel & 15]);
        let data: String = digits.map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])).collect();
        let Scan { width, height, .. } = self;
        let format = "/Subtype /Image /ColorSpace /DeviceGray /BitsPerComponent 8 /Filter /ASCIIHexDecode";
        let image = pdf.add_stream(&format!("{format} /Width {width} /Height {height}"), &data);
        let [width, height] = [width, height].map(|pixels| *pixels as f64 * 0.36);
        let entries = format!(
            "/MediaBox [0 0 {width} {height}] /Rotate {rotation} /Resources << /XObject << /Scan {image} >> >>"
        );
        pdf.add_page(&format!("q {width} 0 0 {height} 0 0 cm /Scan Do Q"), &entries);
    }
}

/// Writes `source.pdf`, which has `lines` at the top left of its page, after the operators `prefix`.
fn write_source(sandbox: &Sandbox, prefix: &str, lines: &[&str]) {
    let text: String = (0..).zip(lines).map(|(index, line)| draw_text(10, 20 + 15 * index, line)).collect();
    sandbox.write("source.pdf", PdfBuilder::from_pages([prefix.to_owned() + &text]));
}

/// Renders the top left of `source.pdf` to `shot.png`, `shot.jpg` or `shot.tif`, like a screenshot.
fn take_screenshot(sandbox: &Sandbox, format: &str) {
    let arguments = [format, "-r", "110", "-W", "700", "-H", "160", "-singlefile", "source.pdf", "shot"];
    assert!(sandbox.create_program_command("pdftoppm").args(arguments).status().unwrap().success());
}

fn build_small_scan(sandbox: &Sandbox, lines: &[&str]) -> Scan {
    write_source(sandbox, "", lines);
    Scan::from_pdf_page(sandbox, "source.pdf", 1, &["-r", "200", "-W", "800", "-H", "260"])
}

const LETTER: [&str; 4] = [
    "The shipment left the harbour on Monday",
    "and should reach the plant by Friday.",
    "Please check the pumps for damage",
    "before you sign the delivery note.",
];

#[test]
fn explains_ocr_installation_in_error() {
    let sandbox = Sandbox::new().env("PATH", "");
    sandbox.write("a.png", b"\x89PNG\r\n\x1A\n\0\0\0\0").write("a.gif", b"GIF89a\x01\0\x01\0\xFF\xFE\xFD\xFC");
    if cfg!(target_os = "linux") {
        assert_contains_all(
            &sandbox.run_expecting_failure(&["grep", ".", "a.png"]),
            &["picture", "apt install tesseract-ocr"],
        );
    }
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", ".", "a.gif"]), &["picture", "convert it to PNG"]);
    let sandbox = sandbox.with_config(json!({"ocr": {"enabled": false}}));
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", ".", "a.png"]), &["picture", "ocr.enabled"]);
}

#[test]
fn rejects_invalid_language_code() {
    let sandbox = Sandbox::new().with_config(json!({"ocr": {"languages": ["../eng"]}}));
    sandbox.write("a.txt", "text");
    assert_contains_all(&sandbox.run(&["grep", ".", "a.txt"]).stderr, &["../eng", "language codes"]);
}

#[test]
#[ignore = "needs tesseract and pdftoppm"]
fn masks_secrets_in_screenshot() {
    let password = ["Maple", "Fjord", "4471"].concat();
    let token = ["ghp_", "Xk3Tq8Zr5Wm2Hd7Bn4Ye9Fa6Ju3Pc8Rs5Gt2"].concat();
    let lines = [
        "ERROR connection refused by the server",
        &format!("DB_PASSWORD={password}"),
        &format!("export GITHUB_TOKEN={token}"),
    ];
    let dark_theme = "0.1 g 0 0 600 800 re f 0.9 g ";
    for (theme, format, name) in [
        ("", "-png", "shot.png"),
        (dark_theme, "-png", "shot.png"),
        ("", "-jpeg", "shot.jpg"),
        ("", "-tiff", "shot.tif"),
    ] {
        let sandbox = Sandbox::new();
        write_source(&sandbox, theme, &lines);
        take_screenshot(&sandbox, format);
        let reply = sandbox.run_expecting_success(&["grep", ".", name]);
        assert_contains_all(
            &reply,
            &["L1 (OCR)| ERROR connection refused by the server", "PASSWORD=[token]\n", "TOKEN="],
        );
        let mut fragments = [&password, &token]
            .into_iter()
            .flat_map(|secret| (0..secret.len() - 4).map(|start| &secret[start..start + 5]));
        assert!(!fragments.any(|fragment| reply.contains(fragment)), "{reply}");
    }
}

#[test]
#[ignore = "needs tesseract and pdftoppm"]
fn recognizes_and_caches_pages_in_every_orientation() {
    let sandbox = Sandbox::new().with_config(json!({"extract_timeout_s": 600}));
    let scan = build_small_scan(&sandbox, &LETTER);
    let mut pdf = PdfBuilder::default();
    pdf.add_page(&draw_text(50, 200, "typed harbour"), "");
    for rotation in [0, 90, 180, 270] {
        scan.add_image_page(&mut pdf, rotation);
    }
    sandbox.write("a.pdf", pdf.finish());
    let reply = sandbox.run_expecting_success(&["grep", "-C", "0", "harbour|pumps", "a.pdf"]);
    assert_contains_all(&reply, &["(p.1)| typed harbour"]);
    for page in 2..=5 {
        assert_contains_all(&reply, &[&format!("(p.{page}, OCR)| {}", LETTER[2])]);
    }
    // No decoder could respond in this time.
    let sandbox = sandbox.with_config(json!({"extract_timeout_s": 0.001}));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "pumps", "a.pdf"]), &["(p.5, OCR)|"]);
}

#[test]
#[ignore = "needs tesseract and pdftoppm"]
fn reports_missing_language() {
    let sandbox = Sandbox::new().with_config(json!({"ocr": {"languages": "eng+zzz"}}));
    write_source(&sandbox, "", &LETTER);
    take_screenshot(&sandbox, "-png");
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", ".", "shot.png"]), &["`zzz`", "ocr.languages"]);
}

fn count_words(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for word in text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    counts
}

/// Returns the text of `file` by page number.
fn read_pages(sandbox: &Sandbox, file: &str) -> HashMap<usize, String> {
    let mut pages = HashMap::<usize, String>::new();
    for line in sandbox.run_and_parse_json(&["grep", ".", file])["lines"].as_array().unwrap() {
        let page = line["place"].as_str().unwrap().split(['.', ',']).nth(1).unwrap().parse().unwrap();
        pages.entry(page).or_default().extend([line["text"].as_str().unwrap(), "\n"]);
    }
    pages
}

#[test]
#[ignore = "needs ../shared, tesseract and pdftoppm"]
fn recognizes_97_percent_of_words_in_twenty_scanned_pages() {
    let sources = [
        ("freeculture.pdf", &[20, 45, 70, 101, 150, 202, 251][..]),
        ("testPDF_protected.pdf", &[1, 4, 8, 13, 19]),
        ("tracemonkey.pdf", &[1, 2, 12]),
        ("federal-register-2020-17221.pdf", &[2, 3]),
        ("multicolumn.pdf", &[1]),
        ("google-doc-document.pdf", &[1]),
        ("testPDF_rotated.pdf", &[1]),
    ];
    let sandbox = Sandbox::new().with_config(json!({"extract_timeout_s": 3600, "ocr": {"enabled": false}}));
    let mut pdf = PdfBuilder::default();
    let mut expected = Vec::new();
    for (name, page_numbers) in sources {
        let path = get_shared_path(&format!("corpus/formats/{name}"));
        let pages = read_pages(&sandbox, &path);
        for number in page_numbers {
            let rotation = [0, 0, 90, 0, 180, 0, 270][expected.len() % 7];
            Scan::from_pdf_page(&sandbox, &path, *number, &["-r", "200"]).add_image_page(&mut pdf, rotation);
            expected.push(count_words(&pages[number]));
        }
    }
    assert_eq!(expected.len(), 20);
    let sandbox = sandbox.with_config(json!({"ocr": {"enabled": true}}));
    sandbox.write("scans.pdf", pdf.finish());
    let recognized = read_pages(&sandbox, "scans.pdf");
    let mut total_count = 0;
    let mut matched_count = 0;
    for (number, expected) in (1..).zip(&expected) {
        let actual = count_words(recognized.get(&number).map_or("", String::as_str));
        let page_total: usize = expected.values().sum();
        let page_matched: usize = expected.iter().map(|(word, count)| actual.get(word).unwrap_or(&0).min(count)).sum();
        println!("page {number}: {page_matched} of {page_total} words");
        total_count += page_total;
        matched_count += page_matched;
    }
    println!("all pages: {matched_count} of {total_count} words");
    assert!(matched_count * 100 >= total_count * 97);
}

/// These tests replace `tesseract` with a script.
#[cfg(unix)]
mod scripted {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// Returns a sandbox whose `tesseract` runs `script`, with `a.pdf`: a typed page and a scanned one.
    fn create_sandbox(script: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write("bin/tesseract", format!("#!/bin/sh\nPATH=/usr/bin:/bin\ncat >/dev/null\n{script}\n"));
        std::fs::set_permissions(sandbox.path("bin/tesseract"), PermissionsExt::from_mode(0o755)).unwrap();
        let is_stroke = |index: usize| index / 200 % 40 < 20 && index % 8 < 3;
        let scan = Scan {
            width: 200,
            height: 120,
            pixels: (0..24_000).map(|index| if is_stroke(index) { 0 } else { 255 }).collect(),
        };
        let mut pdf = PdfBuilder::default();
        pdf.add_page(&draw_text(50, 200, "typed"), "");
        scan.add_image_page(&mut pdf, 0);
        sandbox.write("a.pdf", pdf.finish());
        let path = sandbox.path("bin");
        sandbox.env("PATH", path.to_str().unwrap())
    }

    /// Returns a command that prints one line of `words`, each given with its left and right edge.
    fn build_hocr_command(confidence: u8, words: &[(u32, u32, &str)]) -> String {
        let spans = words.iter().map(|(left, right, text)| {
            format!("<span class='ocrx_word' title='bbox {left} 10 {right} 30; x_wconf {confidence}'>{text}</span>")
        });
        let line = format!(
            "<span class='ocr_line' title='bbox 0 10 900 30; baseline 0 -4; x_size 20'>{}</span>",
            spans.collect::<String>()
        );
        format!(r#"echo "<html><div class='ocr_page' title='bbox 0 0 1000 100'>{line}</div></html>""#)
    }

    #[test]
    fn reports_low_confidence_page_as_unread() {
        let reply =
            create_sandbox(&build_hocr_command(30, &[(0, 60, "gibberish")])).run(&["grep", ".", "a.pdf"]).stdout;
        assert_contains_all(&reply, &["(p.1)| typed", "p.2", "low confidence"]);
        assert!(!reply.contains("gibberish"), "{reply}");
    }

    #[test]
    fn masks_whole_secret_split_by_ocr() {
        let words = [
            (0, 70, "export"),
            (86, 250, "DB_PASSWORD=Map"),
            (254, 380, "leFjord4471"),
            (396, 420, "in"),
            (436, 480, "prod"),
        ];
        let reply = create_sandbox(&build_hocr_command(90, &words)).run_expecting_success(&["grep", ".", "a.pdf"]);
        assert_contains_all(&reply, &["(p.2, OCR)| export DB_PASSWORD=[token] in prod"]);
    }

    #[test]
    fn reports_timed_out_page_as_unread_until_timeout_is_raised() {
        let sandbox = create_sandbox("exec sleep 600").with_config(json!({"extract_timeout_s": 8}));
        assert_contains_all(
            &sandbox.run(&["grep", ".", "a.pdf"]).stdout,
            &["(p.1)| typed", "p.2", "extract_timeout_s"],
        );
        sandbox.write("bin/tesseract", format!("#!/bin/sh\n{}\n", build_hocr_command(90, &[(0, 60, "scanned")])));
        let sandbox = sandbox.with_config(json!({"extract_timeout_s": 60}));
        assert_contains_all(&sandbox.run_expecting_success(&["grep", ".", "a.pdf"]), &["(p.2, OCR)| scanned"]);
    }

    #[test]
    fn fails_one_page_on_ocr_crash_without_caching() {
        let sandbox = create_sandbox("exit 3");
        assert_contains_all(&sandbox.run(&["grep", ".", "a.pdf"]).stdout, &["(p.1)| typed", "OCR failed"]);
        sandbox.write("bin/tesseract", format!("#!/bin/sh\n{}\n", build_hocr_command(90, &[(0, 60, "scanned")])));
        assert_contains_all(&sandbox.run_expecting_success(&["grep", ".", "a.pdf"]), &["(p.2, OCR)| scanned"]);
    }
}
