use crate::{Files, assert_query_result};

const ROWS: &str = "region,item,amount\nnorth,bolt,12\nnorth,nut,30\nwest,pin,8\n";
const SQL: &str = "SELECT count(*), sum(amount) FROM records";

#[test]
fn excludes_labelled_and_unlabelled_total_rows() {
    for start in [
        ",",
        "NULL,NULL",
        "Total général,",
        "Sum,",
        "Total (3 items),",
        "Gesamtergebnis,",
        "Totaal,",
        ",SUM:",
        "ИТОГО,",
        "Total 2026,",
        "Total,3 items",
        "All,",
    ] {
        let expected = "3|50 # left out: 1 rows of totals, the first at L5";
        assert_query_result("a.csv", &format!("{ROWS}{start},50\n"), SQL, expected);
    }
    let expected = "2|1500.75 # left out: 1 rows of totals, the first at L4";
    assert_query_result("a.csv", "item;amount\nbolt;1.500\nnut;0,75\n;1.500,75\n", SQL, expected);
}

#[test]
fn excludes_unlabelled_total_row_in_any_column_order() {
    for table in [
        "amount,item\n12,bolt\n30,nut\n8,pin\n50,\n",
        "item,city,currency,amount\na,x,EUR,12\nb,x,EUR,30\nc,x,EUR,8\n,,EUR,50\n",
    ] {
        assert_query_result("a.csv", table, SQL, "3|50 # left out: 1 rows of totals, the first at L5");
    }
    assert_query_result("a.csv", "amount,item\n1,bolt\n2,nut\n3,\n", SQL, "3|6");
}

#[test]
fn excludes_subtotals_of_sections() {
    let table = "region,amount\nnorth,12\nnorth,30\nnorth Total,42\nwest,8\nwest Total,8\nGrand Total,50\n";
    assert_query_result("a.csv", table, SQL, "3|50 # left out: 3 rows of totals, the first at L4");
}

#[test]
fn excludes_total_row_beyond_sample() {
    let table = format!("item,amount\n{},15000\n", "bolt,3\n".repeat(5000));
    let expected = "5000|15000 # left out: 1 rows of totals, the first at L5002";
    assert_eq!(Files::new(&[("a.csv", &table)], 700).format_result(SQL), expected);
}

#[test]
fn keeps_data_rows_that_resemble_totals() {
    assert_query_result("a.csv", &format!("{ROWS},,7\n"), SQL, "4|57");
    assert_query_result("a.csv", &format!("{ROWS},,50\neast,cog,1\n"), SQL, "5|101");
    assert_query_result("a.csv", &format!("{ROWS}east,cog,50\n"), SQL, "4|100");
    assert_query_result("a.csv", "shop,amount\nAldi,9\nTotal Wine,9\nsum,4\nLidl,1\n", SQL, "4|23");
    let note = "note: L5 resembles a row of totals, but is not the sum of the rows above it, and is counted";
    assert_query_result("a.csv", &format!("{ROWS}Sum,,7\n"), SQL, &format!("4|57 # {note}"));
}

#[test]
fn skips_rules_and_footers_of_database_clients() {
    for table in [
        "item,amount\n----,------\nbolt,12\nnut,30\n\n(2 rows affected)\n\nCompletion time: 2026-12-05T10:00:00\n",
        "item|amount\nbolt|12\nnut|30\n(2 rows)\n",
        " item | amount \n------+--------\n bolt |     12\n nut  |     30\n(2 rows)\n",
        "+------+--------+\n| item | amount |\n+------+--------+\n| bolt | 12 |\n| nut | 30 |\n+------+--------+\n2 rows in set (0.00 sec)\n",
        "item;amount\r\nbolt;12\r\nnut;30\r\n(2 Zeilen)\r\n",
        "amount\n------\n12\n30\n\n2 rows selected.\n",
    ] {
        assert_query_result("a.csv", table, SQL, "2|42");
    }
    assert_query_result("a.csv", "id,n\n--,-\n1,12\n2,30\n", "SELECT count(*) FROM records", "2");
    assert_query_result("a.csv", "item,amount\nbolt,12\n2 rows,\n(2 rows),30\n", SQL, "3|42");
}
