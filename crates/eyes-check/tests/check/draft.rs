use eyes_check::ShownLines;
use eyes_check::draft::{Draft, DraftLine};
use eyes_text::{FileId, FileNames, LineId};

use crate::{with_files, with_text};

const LOG: &str = "2027-01-02 08:14:01 INFO [sync] start\n\
                   2027-01-02 08:14:09 ERROR [sync] upload to 10.0.0.5 failed: timeout after 300 s\n\
                   2027-01-02 08:16:00 INFO [sync] retry 2/3 ok\n";

fn mark_draft(answer: &str, shown: &ShownLines<'_>) -> Vec<String> {
    Draft::from_answer(answer, "what happened after 08:00?", shown)
        .unwrap()
        .lines
        .iter()
        .map(DraftLine::format_with_markers)
        .collect()
}

/// Each line is followed by the mark that it must get, if any.
fn assert_marks(source: &str, lines: &[(&str, &str)]) {
    let answer: Vec<_> = lines.iter().map(|(line, _)| *line).collect();
    let expected: Vec<_> = lines.iter().map(|(line, mark)| format!("{line} {mark}").trim_end().to_owned()).collect();
    assert_eq!(with_text(source, |shown| mark_draft(&answer.join("\n"), shown)), expected);
}

#[test]
fn marks_each_invalid_line_inline() {
    assert_marks(
        LOG,
        &[
            ("1. The upload timed out after 300 s on 2 January 2027 (L2).", ""),
            ("- app.log shows the second of 3 tries working（L3）", ""),
            ("- It timed out after 30 s (L2)", "[bad] number 30 not in L2"),
            ("- The host is 10.0.0.5 (L1)", "[bad] address 10.0.0.5 not in L1; see L2"),
            ("- All is well.", "[bad] no ref"),
            ("- The L2 cache is cold", "[bad] no ref"),
            ("- It ended (L3-L9)", "[bad] L3-L9 was not shown"),
            ("- From 08:14 to 08:16 [L1, L3]", ""),
        ],
    );
}

#[test]
fn checks_values_in_headings_without_requiring_refs() {
    assert_marks(
        LOG,
        &[
            ("# Sync on 2027-01-02 after 08:00", ""),
            ("## 2. Outage of 2027-01-03", "[bad] no cited line has date 2027-01-03"),
            ("", ""),
            ("**What happened**", ""),
            ("The log says:", ""),
            ("```", ""),
            ("retry 2/3 ok", ""),
            ("retry went wrong", "[bad] no ref"),
            ("```", ""),
            ("| Time | Ref |", ""),
            ("|---|---|", ""),
            ("| 08:14:09 | L2 |", ""),
        ],
    );
    assert_eq!(
        with_text(LOG, |shown| mark_draft("| 09:00 | L2 |", shown)),
        ["| 09:00 | L2 [bad] time 09:00 not in L2 |"]
    );
}

#[test]
fn flags_ref_wider_than_thirty_lines() {
    assert_marks(
        &"x\n".repeat(40),
        &[("Fine (L1-L30)", ""), ("Vague (L1-L31)", "[wide] L1-L31 is wider than 30 lines")],
    );
}

#[test]
fn parses_draft_inside_code_fence() {
    with_text(LOG, |shown| {
        assert_eq!(mark_draft("```markdown\nIt began (L1)\n```", shown), ["It began (L1)"]);
        assert!(mark_draft("**NOT IN INPUT.**\nThe log is about a sync.", shown).is_empty());
        assert_eq!(Draft::from_answer("# Summary\nHere it is:", "", shown), None);
    });
}

#[test]
fn adds_file_name_to_each_ref() {
    let lines = with_files(&[("a.log", LOG), ("my b.log", "x\ny 7")], |shown| {
        mark_draft("7 (my b.log:L1, L2)\nx (L1)\nx (c.log:L1)", shown)
    });
    assert_eq!(
        lines,
        ["7 (my b.log:L1, my b.log:L2)", "x (L1) [bad] L1 was not shown", "x (c.log:L1) [bad] L1 was not shown"]
    );
}

#[test]
fn accepts_counts_and_spans_from_annotations() {
    let (names, at) = (FileNames::new(["a.log"]), |line| LineId { file: FileId::FIRST, line });
    let mut shown = ShownLines::new(&names, [(at(7), "08:00:01 link down"), (at(9), "08:00:05 link up")]);
    shown.add_line_facts(at(7), "412 times, 2027-01-02 08:00:01 to 2027-01-03 09:30:00");
    let draft =
        Draft::from_answer("412 drops until 3 January, 09:30 (L7)\n413 drops (L7)\n412 recoveries (L9)", "", &shown)
            .unwrap();
    assert_eq!(draft.lines.iter().map(DraftLine::has_failed_check).collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn adds_page_location_and_flags_incorrect_page() {
    let names = FileNames::new(["a.pdf"]);
    let shown = ShownLines::new(&names, [(LineId { file: FileId::FIRST, line: 7 }, "no fee")])
        .with_locations(|_| Some("p.3".into()));
    let expected = [
        "Free (L7) (p.3)",
        "Free (L7 (p.3))",
        "Page: page 3 (L7) (p.3)",
        "Free (L7, p.4) (p.3) [bad] number 4 not in L7",
    ];
    assert_eq!(mark_draft("Free (L7)\nFree (L7 (p.3))\nPage: page 3 (L7)\nFree (L7, p.4)", &shown), expected);
}

#[test]
fn rejects_answer_without_refs() {
    with_text(LOG, |shown| {
        for answer in [
            "I cannot help with that.",
            "The deposit is 700 EUR; the fee is not in input.",
            "The deposit is 700 EUR.\nNOT IN INPUT",
        ] {
            assert_eq!(Draft::from_answer(answer, "", shown), None, "{answer}");
        }
        assert_eq!(mark_draft("It ended (L9)", shown), ["It ended (L9) [bad] L9 was not shown"]);
    });
}

#[test]
fn checks_statement_preceding_not_in_input_marker() {
    assert_marks(
        LOG,
        &[("It began (L1)", ""), ("- Fee: NOT IN INPUT", ""), ("It failed; why is NOT IN INPUT", "[bad] no ref")],
    );
}

#[test]
fn flags_weekday_that_contradicts_source() {
    assert_marks(
        "Tuesday 27 November 2026\nDate: Fri, 27 Nov 2026\nвстреча в среду\nSun sold it on 2026-11-27",
        &[
            ("on Friday (L1)", "[bad] weekday Friday not in L1"),
            ("am Dienstag (L1)", ""),
            ("on Tuesday and Friday (L1, L2)", ""),
            ("on Monday (L2)", "[bad] weekday Monday not in L2"),
            ("on Wednesday (L3)", ""),
            ("on Friday (L4)", ""),
        ],
    );
}

#[test]
fn infers_decimal_mark_from_surrounding_lines() {
    assert_marks(
        "Menge 1.200\nNetto 1.008,40\nPreis 1,799 €",
        &[("1200 (L1)", ""), ("1.2 (L1)", "[bad] number 1.2 not in L1"), ("1,799 € (L3)", "")],
    );
}

#[test]
fn flags_changed_unit() {
    assert_marks("timeout after 30 ms", &[("It timed out after 30 s (L1)", "[bad] quantity 30 s not in L1")]);
}

#[test]
fn flags_wording_that_contradicts_source() {
    assert_marks(
        "The deposit is not refundable.\nSigned by John Smith under Annex C and Article IV\nscaled from 10 to 20 after 5 retries\nThe key was found",
        &[
            ("The deposit is refundable (L1)", "[bad] wording \"is refundable\" not in L1"),
            ("The deposit isn't refundable (L1)", ""),
            ("The key was not found (L4)", "[bad] wording \"not found\" not in L4"),
            ("Jane Smith signed it (L2)", "[bad] name Jane not in L2"),
            ("It was signed by Alice (L2)", "[bad] name Alice not in L2"),
            ("Mr Smith signed under Article IV and Annex C (L2)", ""),
            ("See Annex B (L2)", "[bad] name Annex B not in L2"),
            ("See Article VI (L2)", "[bad] name Article VI not in L2"),
            ("It scaled from 20 to 10 (L3)", "[bad] wording \"from 20\" not in L3"),
            ("It scaled to 20 from 10 (L3)", ""),
            ("It took three retries (L3)", "[bad] number three not in L3"),
        ],
    );
}

#[test]
fn infers_date_order_from_surrounding_lines() {
    assert_marks(
        "issued 01/02/2026\ndue 27/02/2026",
        &[("1 February 2026 (L1)", ""), ("2 January 2026 (L1)", "[bad] date 2 January 2026 not in L1")],
    );
}

#[test]
fn applies_column_unit_to_table_cell() {
    for table in [
        "step,took_ms,price (EUR)\nlint,5,7\n\"build, full\",30,12\n",
        "step;Time [ms];Price (€)\nlint;5;7\nbuild;30;12\n",
        "| Step | Time (ms) | Price (EUR) |\n|---|---|---|\n| build | 30 | 12 |\n",
    ] {
        assert_marks(
            table,
            &[
                ("- It took 30 ms and cost €12 (L3)", ""),
                ("- It took 0.03 s (L3)", ""),
                ("- It took 30 s (L3)", "[bad] quantity 30 s not in L3"),
                ("- It cost 12 USD (L2-L3)", "[bad] quantity 12 USD not in L2-L3"),
            ],
        );
    }
    assert_marks("Time (ms),count\n5,7\n\nretries, 30\n", &[("- It took 30 s (L4)", "")]);
}
