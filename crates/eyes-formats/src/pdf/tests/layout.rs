//! Words, lines, columns and tables.

use super::*;

fn draw_line(from: (i32, i32), to: (i32, i32)) -> String {
    format!("{} {} m {} {} l S\n", from.0, 800 - from.1, to.0, 800 - to.1)
}

fn draw_grid(xs: &[i32], ys: &[i32]) -> String {
    let down = xs.iter().map(|x| draw_line((*x, ys[0]), (*x, ys[ys.len() - 1])));
    // Thin filled boxes, as word processors draw borders.
    let across = ys.iter().map(|y| format!("{} {} {} 0.5 re f\n", xs[0], 800 - y, xs[xs.len() - 1] - xs[0]));
    down.chain(across).collect()
}

#[test]
fn distinguishes_word_gaps_from_kerning() {
    check_page("BT /Mono 10 Tf 50 700 Td [(A)80(V)-60(E)-250(next)( )600(door)] TJ ET", &["AVE nextdoor"]);
    check_page("BT /Mono 10 Tf 3 Tc 50 700 Td (SPREAD OUT TITLE) Tj ET", &["SPREAD OUT TITLE"]);
    check_page(
        "BT /Mono 10 Tf 12 TL 50 700 Td (one) Tj (two) ' 1 0 (three) \" T* (four) Tj ET",
        &["one", "two", "three", "four"],
    );
    check_page(
        &(draw_text(86, 50, "second") + &draw_text(50, 50, "first") + &draw_text(50, 30, "top")),
        &["top", "first second"],
    );
}

#[test]
fn separates_superscript_digit_from_preceding_number() {
    let content = "BT /Mono 10 Tf 50 700 Td (1,200) Tj /Mono 6 Tf 4 Ts (13) Tj /Mono 10 Tf 0 Ts ( in 2020) Tj ET";
    check_page(content, &["1,200¹³ in 2020"]);
    check_page("BT /Mono 10 Tf 50 700 Td (in 2020.) Tj /Mono 6 Tf 4 Ts (1) Tj ET", &["in 2020.¹"]);
    check_page("BT /Mono 10 Tf 50 700 Td (101) Tj /Mono 6 Tf -2 Ts (2) Tj ET", &["101₂"]);
}

#[test]
fn detects_strikethrough_from_stroke() {
    let words = draw_text(50, 50, "pay 10080 by May");
    check_page(
        &(draw_line((74, 47), (92, 47)) + &draw_line((104, 47), (146, 47)) + &words),
        &["pay ~~100~~80 ~~by May~~"],
    );
    // An underline, and a line of a chart.
    check_page(&(draw_line((74, 51), (92, 51)) + &draw_line((20, 47), (300, 47)) + &words), &["pay 10080 by May"]);
    let mut pdf = PdfBuilder::default();
    pdf.add_page(&words, "/Annots [<< /Subtype /StrikeOut /QuadPoints [74 758 92 758 74 748 92 748] >>]");
    check_lines(&pdf.finish(), &["pay ~~100~~80 by May"]);
}

#[test]
fn linearizes_stacked_fraction() {
    let small = |x: i32, y: i32, words| format!("BT /Mono 7 Tf {x} {} Td ({words}) Tj ET\n", 800 - y);
    let half = draw_text(50, 50, "add 3") + &small(81, 46, "1") + &draw_line((81, 47), (85, 47)) + &small(81, 53, "2");
    check_page(&(half + &draw_text(86, 50, "cups")), &["add 3 1/2 cups"]);
    let mean = small(50, 46, "a+b") + &draw_line((50, 47), (63, 47)) + &small(52, 53, "12");
    check_page(&(mean + &draw_text(64, 50, ", the mean")), &["(a+b)/12, the mean"]);
    let sum = draw_text(50, 50, "12") + &draw_line((50, 52), (62, 52)) + &draw_text(50, 62, "34");
    check_page(&sum, &["12", "34"]);
}

#[test]
fn deduplicates_overprinted_glyphs_but_not_double_letters() {
    check_page(&format!("{0}1 0 0 1 0.3 0.2 cm {0}", draw_text(50, 50, "all good")), &["all good"]);
    check_page("BT /Mono 10 Tf 50 700 Td [(a)580(a)20(l)580(l)20(l)580(l)] TJ ET", &["all"]);
    check_page(&(draw_text(50, 50, "one two") + &draw_text(74, 50, "two three")), &["one two three"]);
    check_page(&(draw_text(50, 50, "under neath") + &draw_text(52, 50, "STAMP")), &["under neath STAMP"]);
}

#[test]
fn normalizes_ligatures_and_separate_accents() {
    check_page(&draw_utf16_text("Wide", 50, 50, "oﬃce"), &["office"]);
    check_page("BT /Mono 10 Tf 50 700 Td [(f\\250)600(ur cafe)600(\\264)] TJ ET", &["für café"]);
    check_page("BT /Mono 10 Tf 50 700 Td (a ) Tj /Span <</ActualText (st)>> BDC (#) Tj EMC (op) Tj ET", &["a stop"]);
}

#[test]
fn orders_columns_independently_of_drawing_order() {
    let prose = |column: i32, row: i32| format!("column {column} has line {row} of prose");
    let cell = |(column, row)| draw_text(50 + 180 * column, 100 + 12 * row, &prose(column, row));
    let by_column: Vec<_> = (0..3).flat_map(|column| (0..8).map(move |row| (column, row))).collect();
    let by_row: Vec<_> = (0..8).flat_map(|row| (0..3).map(move |column| (column, row))).collect();
    let title = "A title that runs across all of the three columns on the page, and on";
    let mut expected = vec![title.to_owned()];
    expected.extend(by_column.iter().map(|(column, row)| prose(*column, *row)));
    expected.push("footer".into());
    for order in [by_column, by_row] {
        let content =
            draw_text(50, 700, "footer") + &order.into_iter().map(cell).collect::<String>() + &draw_text(50, 80, title);
        check_page(&content, &expected.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

#[test]
fn does_not_split_cells_at_justified_spaces() {
    let column = |x| {
        let lines = ["a full line here", "two   far   gaps", "large     spaces", "a full line more"];
        (0..).zip(lines).map(|(n, line)| draw_text(x, 50 + 12 * n, line)).collect::<String>()
    };
    let expected = ["a full line here", "two far gaps", "large spaces", "a full line more"];
    check_page(&(column(50) + &column(160)), &expected.repeat(2));
}

#[test]
fn preserves_rows_and_empty_cells_of_borderless_table() {
    let rows = [["Item", "Count", "Price"], ["Bolt", "", "0.10"], ["Washer", "40", "0.02"]];
    let cell =
        |(row, column): (i32, i32)| draw_text(50 + 60 * column, 50 + 12 * row, rows[row as usize][column as usize]);
    for by_column in [false, true] {
        let content: String =
            (0..9).map(|n| if by_column { (n % 3, n / 3) } else { (n / 3, n % 3) }).map(cell).collect();
        check_page(&content, &["Item | Count | Price", "Bolt |  | 0.10", "Washer | 40 | 0.02"]);
    }
}

#[test]
fn preserves_rows_of_table_adjacent_to_columns() {
    let prose = |(column, row): (i32, i32)| format!("column {column} has line {row} of prose");
    let by_column: Vec<_> = (0..2).flat_map(|column| (0..8).map(move |row| (column, row))).collect();
    let by_row: Vec<_> = (0..8).flat_map(|row| (0..2).map(move |column| (column, row))).collect();
    let lines: Vec<_> = by_column.iter().copied().map(prose).collect();
    let lines: Vec<_> = lines.iter().map(String::as_str).collect();
    let rows = ["Item | Count | Price", "Bolt | 12 | 0.10", "Nut | 7 | 0.05", "Washer | 40 | 0.02"];
    let table = |top: i32| {
        let cell = |row: i32| move |(x, words)| draw_text(x, top + 14 * row, words);
        let cells = |(row, line): (i32, &'static str)| [50, 140, 300].into_iter().zip(line.split(" | ")).map(cell(row));
        (0..).zip(rows).flat_map(cells).collect::<String>()
    };
    for order in [by_column, by_row] {
        let line = |(column, row)| draw_text(50 + 200 * column, 200 + 12 * row, &prose((column, row)));
        let columns: String = order.into_iter().map(line).collect();
        check_page(&(table(130) + &columns), &[&rows[..], &lines].concat());
        check_page(&(columns + &table(310)), &[&lines, &rows[..]].concat());
    }
}

#[test]
fn reads_short_columns_below_table_sequentially() {
    let row =
        |n| [(50, "Bolt"), (140, "12"), (300, "0.10")].map(|(x, words)| draw_text(x, 50 + 14 * n, words)).concat();
    let lines: Vec<_> = (0..6).map(|n| format!("column {} has line {} of prose", n / 3, n % 3)).collect();
    let columns = (0..).zip(&lines).map(|(n, line)| draw_text(50 + 200 * (n / 3), 120 + 12 * (n % 3), line));
    let expected: Vec<_> = ["Bolt | 12 | 0.10"; 4].into_iter().chain(lines.iter().map(String::as_str)).collect();
    check_page(&(0..4).map(row).chain(columns).collect::<String>(), &expected);
}

#[test]
fn preserves_rows_of_cells_drawn_in_column_order() {
    let cells = [(50, "Replace the seal of the pump"), (260, "2027-01-02 08:14:09")];
    let content: String =
        cells.iter().flat_map(|(x, words)| (0..25).map(|n| draw_text(*x, 50 + 12 * n, words))).collect();
    check_page(&content, &["Replace the seal of the pump | 2027-01-02 08:14:09"; 25]);
}

#[test]
fn does_not_treat_equal_width_cells_as_text_columns() {
    let row = "2027-01-02 08:14:09.123456    9f8e7d6c-5b4a-3928-1706";
    let content: String = (0..8).map(|n| draw_text(50, 50 + 12 * n, row)).collect();
    check_page(&content, &[row.replace("    ", " | ").as_str(); 8]);
}

#[test]
fn joins_wrapped_cells_of_ruled_row() {
    let cells = [(52, 62, "Name"), (102, 62, "Note"), (202, 62, "Due"), (52, 80, "Anne Lee"), (102, 80, "calls on")];
    let content: String =
        cells.iter().chain(&[(102, 92, "Mondays")]).map(|(x, y, words)| draw_text(*x, *y, words)).collect();
    let content = draw_grid(&[50, 101, 200, 250], &[50, 68, 98]) + &content + &draw_text(50, 120, "after");
    check_page(&content, &["Name | Note | Due", "Anne Lee | calls on Mondays |", "after"]);
}

#[test]
fn aligns_columns_after_merged_cell() {
    let cells = [(52, 62, "a"), (102, 62, "b"), (152, 62, "c"), (110, 80, "Sum"), (152, 80, "9")];
    let borders = draw_grid(&[50, 150, 200], &[50, 68, 86]) + &draw_line((100, 50), (100, 68));
    check_page(&(borders + &cells.map(|(x, y, words)| draw_text(x, y, words)).concat()), &["a | b | c", "Sum |  | 9"]);
}

#[test]
fn outputs_row_spanning_cell_on_first_row() {
    let check_labels = |labels: &[(i32, &str)], expected: &[&str]| {
        let mut content = draw_grid(&[50, 100, 150], &[50, 98]);
        content.extend([66, 82].map(|y| draw_line((100, y), (150, y))));
        content.extend(labels.iter().map(|(y, label)| draw_text(52, *y, label)));
        content.extend([(62, "1"), (78, "2"), (94, "3")].map(|(y, figure)| draw_text(102, y, figure)));
        check_page(&content, expected);
    };
    check_labels(&[(78, "North")], &["North | 1", " | 2", " | 3"]);
    check_labels(&[(66, "Far"), (78, "North"), (90, "East")], &["Far North East | 1", " | 2", " | 3"]);
    // Entries with no lines between them.
    check_labels(&[(62, "a"), (78, "b"), (94, "c")], &["a | 1", "b | 2", "c | 3"]);
    check_labels(&[(61, "a"), (92, "c")], &["a | 1", " | 2", "c | 3"]);
}

#[test]
fn separates_rows_without_dividing_rule() {
    let cells =
        [(52, 62, "Year"), (102, 62, "Sum"), (52, 80, "first"), (102, 80, "10"), (52, 92, "next"), (102, 92, "20")];
    let content =
        draw_grid(&[50, 100, 150], &[50, 68, 98]) + &cells.map(|(x, y, words)| draw_text(x, y, words)).concat();
    check_page(&content, &["Year | Sum", "first | 10", "next | 20"]);
}

#[test]
fn does_not_detect_table_in_lists_labels_or_wide_spaces() {
    let list =
        [(50, 50, "1."), (80, 50, "first"), (50, 62, "2."), (80, 62, "second"), (50, 90, "Key:"), (150, 90, "value")];
    check_page(&list.map(|(x, y, words)| draw_text(x, y, words)).concat(), &["1. first", "2. second", "Key: value"]);
    check_page(
        &(draw_text(50, 30, "Head") + &draw_text(50, 50, "It ends here.  The next starts")),
        &["Head", "It ends here. The next starts"],
    );
}

#[test]
fn extracts_same_text_at_any_rotation() {
    let lines = "BT /Mono 10 Tf 0 1 -1 0 100 100 Tm (first line) Tj 0 -12 Td (second line) Tj ET ";
    for rotation in [0, 90, 180, 270] {
        let mut pdf = PdfBuilder::default();
        pdf.add_page(&(draw_text(300, 20, "note") + lines), &format!("/Rotate {rotation}"));
        check_lines(&pdf.finish(), &["first line", "second line", "note"]);
    }
}

#[test]
fn orders_vertical_text_downwards_then_leftwards() {
    let expected = ["吾輩は猫である", "名前はまだ無い"];
    check_page(
        &(draw_utf16_text("Down", 480, 50, expected[1]) + &draw_utf16_text("Down", 500, 50, expected[0])),
        &expected,
    );
    let stack = |x, line: &str| {
        (0..)
            .zip(line.chars())
            .map(|(n, c)| draw_utf16_text("Wide", x, 50 + 10 * n, &c.to_string()))
            .collect::<String>()
    };
    check_page(
        &(stack(500, expected[0]) + &stack(480, expected[1]) + &stack(460, "はい")),
        &[expected[0], expected[1], "はい"],
    );
}

#[test]
fn outputs_right_to_left_text_in_logical_order() {
    check_page(&draw_utf16_text("Wide", 50, 50, "2024 םלוע םולש"), &["שלום עולם 2024"]);
    // Shaped forms, with a lam-alef ligature.
    check_page(&draw_utf16_text("Wide", 50, 50, "\u{FEE1}\u{FEFC}\u{FEB3}"), &["سلام"]);
    let typed: String =
        (0..).zip("שלום".chars()).map(|(n, c)| draw_utf16_text("Wide", 200 - 10 * n, 50, &c.to_string())).collect();
    check_page(&typed, &["שלום"]);
    check_page(
        &(draw_utf16_text("Wide", 200, 50, "דחא") + &draw_utf16_text("Wide", 50, 50, "םייתש")),
        &["אחד | שתיים"],
    );
}

#[test]
fn dehyphenates_by_other_occurrences_of_word() {
    let lines = ["the compi-", "ler is a compiler by a third-", "party, not third-party code at my-", "host.example"];
    let content: String = (0..).zip(lines).map(|(n, words)| draw_text(50, 50 + 12 * n, words)).collect();
    check_page(&content, &["the compiler is a compiler by a third-party, not third-party code at my-", "host.example"]);
}

#[test]
fn outputs_vertically_centred_cell_on_first_borderless_row() {
    for pitch in [14, 24] {
        let rows = [("Oslo", "10"), ("Umea", "20"), ("Rome", "30"), ("Bari", "40"), ("Nice", "50"), ("Pisa", "60")];
        let mut content = draw_text(50, 200, "Region") + &draw_text(150, 200, "City") + &draw_text(250, 200, "Sales");
        for (index, (city, sales)) in (1..).zip(rows) {
            match index {
                1 => content += &draw_text(50, 200 + pitch * 3 / 2, "North"),
                3 => content += &draw_text(50, 200 + pitch * 9 / 2, "South"),
                _ => {}
            }
            content += &(draw_text(150, 200 + pitch * index, city) + &draw_text(250, 200 + pitch * index, sales));
        }
        let expected = [
            "Region | City | Sales",
            "North | Oslo | 10",
            " | Umea | 20",
            "South | Rome | 30",
            " | Bari | 40",
            " | Nice | 50",
            " | Pisa | 60",
        ];
        check_page(&content, &expected);
    }
}

#[test]
fn does_not_merge_group_heading_row() {
    let row = |y, city, sales| draw_text(150, y, city) + &draw_text(250, y, sales);
    let content = [row(200, "Oslo", "10"), row(214, "Umea", "20"), draw_text(50, 228, "South"), row(242, "Rome", "30")];
    check_page(&content.concat(), &["Oslo | 10", "Umea | 20", "South", "Rome | 30"]);
}
