//! Running headers, running footers and page numbers.

use super::*;

/// Returns the lines outside the body, with their locations, of pages that have these headers and footers.
fn list_margin_lines(margins: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let pages = margins.into_iter().map(|(header, footer)| {
        draw_text(50, 40, &header) + &draw_text(50, 200, "body") + &draw_text(50, 770, &footer)
    });
    let document = decode_pdf(&PdfBuilder::from_pages(pages)).unwrap();
    let lines = (1..).zip(document.text.lines()).filter(|(_, text)| *text != "body");
    lines.map(|(line, text)| format!("{}| {text}", document.layout.find_location(line).unwrap())).collect()
}

#[test]
fn deduplicates_running_headers_and_page_numbers() {
    for footer in ["#", "- # -", "Page # of 20", "Seite #/20", "Acme - #", "# Annual Report"] {
        let margins = (3..9).map(|number| ("Confidential".to_owned(), footer.replace('#', &number.to_string())));
        let first_footer = format!("p.1, footer| {}", footer.replace('#', "3"));
        assert_eq!(list_margin_lines(margins), ["p.1, header| Confidential", &first_footer]);
    }
    let roman = ["iii", "iv", "v"].map(|number| (String::new(), number.to_owned()));
    assert_eq!(list_margin_lines(roman), ["p.1, footer| iii"]);
}

#[test]
fn distinguishes_left_and_right_page_headers() {
    let margins = (0..6).map(|index| (["Title", "Author"][index % 2].to_owned(), String::new()));
    assert_eq!(list_margin_lines(margins), ["p.1, header| Title", "p.2, header| Author"]);
}

#[test]
fn outputs_header_again_after_change() {
    let headers = ["Paid", "Paid", "Paid", "Overdue", "Paid", "Paid", "Paid"];
    let expected = ["p.1, header| Paid", "p.4| Overdue", "p.5, header| Paid"];
    assert_eq!(list_margin_lines(headers.map(|header| (header.to_owned(), String::new()))), expected);
}

#[test]
fn does_not_treat_consecutive_values_as_page_numbers() {
    let margins = (1..=4).map(|number| (format!("Invoice {number}"), format!("Total: {number}.00")));
    assert_eq!(list_margin_lines(margins).len(), 8);
}

#[test]
fn retains_repeated_first_body_line() {
    let page =
        (0..12).map(|row| draw_text(50, 60 + 12 * row, if row == 0 { "Name" } else { "Value" })).collect::<String>();
    assert_eq!(decode_pdf(&PdfBuilder::from_pages([&page; 3])).unwrap().text.matches("Name").count(), 3);
}
