use eyes_text::FileId;

use crate::{File, assert_selected_lines, check_remark};

const ROWS: &str = "name,amount,city\nash,100,Oslo\nyew,9000,Rome\noak,300,Bern\n";

#[test]
fn skips_rows_above_header() {
    for preamble in [
        "Quarterly figures\n",
        "Quarterly figures\n\n",
        "Quarterly figures,,\n,,\n",
        "Figures, first quarter\nExported 2026-03-14 10:00\n",
        "sep=,\n",
        "\u{feff}sep=,\r\n",
        "# exported by the billing system\n# rows: 3\n",
        "Account,Main\nYear,2026\nBalance,9999\n\n",
        "Owner:,Finance,\nStatus:,Final,\n",
        "Customer,Totals,\n",
    ] {
        let line = preamble.lines().count() as u64 + 3;
        assert_selected_lines(&format!("{preamble}{ROWS}"), "where amount > 5000", &[line]);
        assert_selected_lines(&format!("{preamble}{ROWS}"), "where not amount < 5000", &[line]);
    }
}

#[test]
fn detects_common_delimiters() {
    for delimiter in [";", "\t", "|", ", "] {
        assert_selected_lines(&ROWS.replace(',', delimiter), "where amount > 5000 and city = rome", &[3]);
    }
    assert_selected_lines("Umsatz, März\nname;betrag\nash;12,50\nyew;9000,00\n", "where betrag > 5000", &[4]);
    assert_selected_lines("sep=;\nname;amount\nash;1\nyew;9000\n", "where amount > 5000", &[4]);
}

#[test]
fn accepts_empty_duplicate_and_non_word_header_cells() {
    assert_selected_lines(",name,amount\n0,ash,1\n1,yew,9000\n", "where amount > 5000 and c1 = 1", &[3]);
    assert_selected_lines(
        "#,Unit Price (%),2nd,2nd\n1,5,a,b\n2,50,c,d\n",
        "where \"unit price (%)\" > 9 and 2nd_2 = d",
        &[3],
    );
    assert_selected_lines("region,2025,2026\nnorth,1,2\nsouth,3,40\n", "where 2026 > 9", &[3]);
    assert_selected_lines("order,total\n#1001,5\n#1002,50\n", "where total > 9", &[3]);
    assert_selected_lines(&format!("{ROWS}{ROWS}"), "where amount > 5000", &[3, 7]);
}

#[test]
fn reads_leading_cells_of_short_row() {
    assert_selected_lines("name,amount,note,tag\nash,1\nyew,9000\noak,3,ok\nelm,4,ok,x\n", "where amount > 5000", &[3]);
    assert_selected_lines("name\tamount\tnote\nash\t1\tok\nyew\t9000\n", "where amount > 5000 and note = \"\"", &[3]);
    assert_selected_lines("name,amount\nash,1,\nyew,9000,,\n", "where amount > 5000", &[3]);
}

#[test]
fn detects_text_only_table_with_title_or_short_rows() {
    assert_selected_lines("Inventory\nname,city\nash,Oslo\nyew,Rome\n", "where city = Rome", &[4]);
    assert_selected_lines("name,city,note\nash,Oslo\nyew,Rome\noak,Bern,x\n", "where city = Rome", &[3]);
}

#[test]
fn counts_row_with_excess_cells() {
    let text = format!("{ROWS}fir,9,000,Graz\n");
    check_remark(&text, "where amount > 5000", &[3], "1 record could not be compared: the row's cells do not match");
}

#[test]
fn parses_delimiters_quotes_and_line_breaks_in_quoted_cells() {
    let text = "note,amount\n\"a, \"\"b\"\"\",1\n\"two\nlines,5\",9000\n5\" disk,7000\n";
    assert_selected_lines(text, "where amount > 5000", &[3, 4, 5]);
    assert_selected_lines(text, "where note = 'a, \"b\"'", &[2]);
}

#[test]
fn does_not_detect_table_in_log() {
    let text = "Starting, please wait\n2026-03-14 10:00:00,123 INFO n=1\n2026-03-14 10:00:01,456 INFO n=2\n";
    assert_selected_lines(text, "where n = 2", &[3]);
    assert!(File::new(text, 10, true).folding.get_format(FileId::FIRST).columns().is_none());
}

#[test]
fn skips_units_row_and_applies_its_units() {
    for units in [",ms,MB", "-,(ms),[MB]", "Unit,ms,MB"] {
        let table = format!("name,took,size\n{units}\nash,12,1500\nyew,3000,900\n");
        assert_selected_lines(&table, "where took > 1s", &[4]);
        assert_selected_lines(&table, "where size > 1GB", &[3]);
        assert_selected_lines(&table, "where not took > 100", &[3]);
    }
    for units in [",°C,kg", ",$,-", ",%,mg/l", "text,number,number"] {
        assert_selected_lines(
            &format!("name,first,second\n{units}\nash,12,1500\nyew,3000,900\n"),
            "where first > 100",
            &[4],
        );
    }
}

#[test]
fn keeps_first_row_with_missing_values() {
    for row in ["elm,n/a,n/a", "elm,unknown,-", "elm,kg,kg"] {
        assert_selected_lines(
            &format!("name,first,second\n{row}\nash,12,1500\nyew,3000,900\noak,1,2\n"),
            "where name = elm",
            &[2],
        );
    }
}

#[test]
fn excludes_total_row_from_ordering_comparisons() {
    let table = format!("{ROWS}Total,9400,\n");
    check_remark(&table, "where amount > 5000", &[3], "1 record could not be compared: the row holds the totals");
    assert_selected_lines(&table, "where name = total", &[5]);
}

#[test]
fn compares_serial_dates_with_dates() {
    let table = "name;due;date\nash;46100;46100,25\nyew;46250;46100,75\n";
    assert_selected_lines(table, "where due = 2026-03-19", &[2]);
    assert_selected_lines(table, "where due >= 2026-06-01", &[3]);
    assert_selected_lines(table, "where date > 2026-03-19T12:00", &[3]);
}

#[test]
fn detects_header_above_no_break_digit_groups() {
    let table = "date;amount\n2026-03-19;2\u{a0}675,59\n2026-08-16;13\u{a0}981,55\n";
    assert_selected_lines(table, "where date >= 2026-06-01", &[3]);
    assert_selected_lines(table, "where amount > 3000", &[3]);
}

#[test]
fn parses_digits_of_any_script() {
    assert_selected_lines("name,amount\nash,２６７５．５９\nyew,٩٠٠٠\noak,１２\n", "where amount > 2675.5", &[2, 3]);
}

#[test]
fn excludes_row_that_contains_column_sums() {
    for label in ["", "Sum", "Total 2026", "Gesamtergebnis"] {
        check_remark(&format!("{ROWS}{label},9400,\n"), "where amount > 5000", &[3], "the row holds the totals");
    }
    assert_selected_lines(&format!("{ROWS},7000,\n"), "where amount > 5000", &[3, 5]);
    assert_selected_lines(&format!("{ROWS}Total Wine,7000,\n"), "where amount > 5000", &[3, 5]);
}

#[test]
fn skips_rules_and_footers_of_database_clients() {
    let table = "name,amount\n----,------\nash,100\nyew,9000\n(2 rows affected)\n";
    assert_selected_lines(table, "where name != ash", &[4]);
    assert_selected_lines(table, "where not amount > 5000", &[3]);
}

#[test]
fn names_last_column_of_windows_event_export() {
    let text = "Level,Date and Time,Source,Event ID\nInformation,12/14/2026 1:05:00 PM,SCM,7036,\"It started, twice.\"\n\
                Error,12/14/2026 2:05:00 PM,SCM,7000,Access denied\n";
    assert_selected_lines(text, "where \"Event ID\" < 7010 and message has denied", &[3]);
}

#[test]
fn parses_two_digit_year_from_1950_to_2049() {
    assert_selected_lines("name,born\nann,14-JUL-62\nbob,25-MAR-49\ncat,01-FEB-03\n", "where born < 2000-01-01", &[2]);
}
