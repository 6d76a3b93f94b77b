use eyes_formats::{ErrorKind, is_document_head};
use serde_json::{Value, json};

use crate::support::{check_lines, get_decode_error_kind};

#[track_caller]
fn check_output(output: Value, expected: &[&str]) {
    let notebook = json!({"cells": [{"cell_type": "code", "source": [], "outputs": [output]}]});
    let expected: Vec<_> = expected.iter().map(|line| format!("cell 1, output| {line}")).collect();
    check_lines(notebook.to_string(), &expected.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn assigns_locations_and_markdown_headings_to_cells() {
    let markdown = "# Load\n```\n# not a heading\n```\nResults\n---\n![plot](data:image/png;base64,iVBORw0K)";
    let notebook = json!({"cells": [
        {"cell_type": "markdown", "source": markdown},
        {"cell_type": "code", "source": ["# a comment\n", "load()"], "outputs": [{"output_type": "stream", "text": "ok"}]},
    ]});
    let expected = [
        "cell 1| # # Load",
        "cell 1| ```",
        "cell 1| # not a heading",
        "cell 1| ```",
        "cell 1| ## Results",
        "cell 1| ---",
        "cell 1| ![plot](data:image/png;base64,…)",
        "cell 2| # a comment",
        "cell 2| load()",
        "cell 2, output| ok",
    ];
    check_lines(format!("\u{FEFF}{notebook:#}"), &expected);
}

#[test]
fn strips_escape_sequences_and_overwritten_lines_from_output() {
    check_output(
        json!({"output_type": "stream", "text": ["\r 10%", "\r100%\r\n", "\u{1B}[32mdone\u{1B}[0m"]}),
        &["100%", "done"],
    );
    let traceback = ["\u{1B}[38;5;241mload\u{1B}[39m()\n  x", "\u{1B}[0;31mOSError\u{1B}[0m: full"];
    check_output(
        json!({"output_type": "error", "ename": "OSError", "evalue": "full", "traceback": traceback}),
        &["load()", "  x", "OSError: full"],
    );
    check_output(
        json!({"output_type": "error", "ename": "OSError", "evalue": "full", "traceback": []}),
        &["OSError: full"],
    );
}

#[test]
fn renders_one_text_representation_of_rich_output() {
    for (data, expected) in [
        (json!({"text/plain": "42"}), "42"),
        (json!({"text/plain": "a ... c", "text/html": "<table><tr><td>a<td>b<td>c</table>"}), "a | b | c"),
        (json!({"text/plain": "<IPython.core.display.HTML object>", "text/html": "<b>Done</b>"}), "Done"),
        (json!({"text/plain": "<Figure size 640x480>", "image/png": "iVBORw0K"}), "[image: <Figure size 640x480>]"),
        (json!({"application/json": {"a": 1}}), r#"{"a":1}"#),
    ] {
        check_output(json!({"output_type": "display_data", "data": data}), &[expected]);
    }
}

#[test]
fn decodes_nbformat_3() {
    let cells = json!([
        {"cell_type": "heading", "level": 2, "source": "Setup"},
        {"cell_type": "code", "input": "1+1", "outputs": [{"output_type": "pyout", "text": "2"}]},
    ]);
    let notebook = json!({"nbformat": 3, "worksheets": [{"cells": cells}]});
    check_lines(notebook.to_string(), &["cell 1| ## Setup", "cell 2| 1+1", "cell 2, output| 2"]);
}

#[test]
fn detects_only_notebooks_and_rejects_truncated_notebook() {
    assert!(is_document_head(br#"{"metadata": {}"#, "a.ipynb"));
    assert!(!is_document_head(br#"{"cells": [1, 2]}"#, "grid"));
    assert_eq!(get_decode_error_kind(r#"{"cells": [{"cell_type": "code", "#), ErrorKind::Damaged);
}
