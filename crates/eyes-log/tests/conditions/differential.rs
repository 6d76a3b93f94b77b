//! Generated conditions over generated files, against an evaluation of the values that the files were written from.
//!
//! The reference never parses text: it compares the generator's own integers and strings.

use jiff::ToSpan;
use jiff::civil::date;

use crate::File;

const STATUSES: [i64; 6] = [200, 301, 404, 429, 500, 503];
const USERS: [&str; 5] = ["ann", "Bob", "émile", "d/e", "say \"x\""];
const OPERATORS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn generate_index(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn choose_element<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.generate_index(items.len())]
    }

    /// Returns cents. Whole thousands are common, because `1.500` is the ambiguous form.
    fn generate_amount(&mut self) -> i64 {
        self.generate_index(40) as i64
            * self.choose_element(&[1, 125, 10_000, 2_500_000])
            * self.choose_element(&[1, 1, 1, -1])
    }

    fn generate_millis(&mut self) -> i64 {
        self.generate_index(12) as i64 * 250
    }
}

struct Row {
    status: i64,
    user: &'static str,
    cents: i64,
    millis: i64,
    /// Days after 2026-01-01. Absent from some rows.
    due: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Logfmt,
    Json,
    Csv(char),
}

#[derive(Clone, Copy, Debug)]
struct Style {
    layout: Layout,
    is_european: bool,
    currency: &'static str,
}

fn format_amount(cents: i64, style: Style) -> String {
    let (grouping, decimal) = if style.is_european { ('.', ',') } else { (',', '.') };
    let mut digits = (cents.abs() / 100).to_string();
    for offset in (1..digits.len()).rev().skip(2).step_by(3).collect::<Vec<_>>() {
        digits.insert(offset, grouping);
    }
    let fraction = if cents % 100 == 0 { String::new() } else { format!("{decimal}{:02}", cents.abs() % 100) };
    format!("{}{}{digits}{fraction}", if cents < 0 { "-" } else { "" }, style.currency)
}

fn format_day(days: i64, pattern: &str) -> String {
    (date(2026, 1, 1) + days.days()).strftime(pattern).to_string()
}

fn format_row(row: &Row, style: Style) -> String {
    let amount = format_amount(row.cents, style);
    let took = if row.millis % 1000 == 0 { format!("{}s", row.millis / 1000) } else { format!("{}ms", row.millis) };
    let due = row.due.map(|days| format_day(days, if style.is_european { "%d/%m/%Y" } else { "%-m/%-d/%Y" }));
    let escaped_user = row.user.replace('"', "\\\"");
    let status = row.status;
    match style.layout {
        Layout::Logfmt => {
            let due = due.map(|due| format!(" due={due}")).unwrap_or_default();
            format!(
                "2026-03-14T10:00:00Z msg=\"was status=418\" status={status} user=\"{escaped_user}\" amount=\"{amount}\" took={took}{due}"
            )
        }
        Layout::Json => {
            let user = escaped_user.replace('/', "\\/").replace('é', "\\u00e9");
            let due = due.map_or("null".into(), |due| format!("\"{due}\""));
            format!(
                r#"{{"res":{{"status":{status}}},"user":"{user}","amount":"{amount}","took":"{took}","due":{due}}}"#
            )
        }
        Layout::Csv(delimiter) => {
            let cells =
                [status.to_string(), format!("\"{}\"", row.user.replace('"', "\"\"")), format!("\"{amount}\""), took];
            cells.into_iter().chain(due).collect::<Vec<_>>().join(&delimiter.to_string())
        }
    }
}

fn apply_operator(operator: &str, left: i64, right: i64) -> bool {
    match operator {
        "=" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    }
}

/// Returns a condition's text, and for each row whether it holds.
fn generate_condition(random: &mut Random, rows: &[Row], depth: usize) -> (String, Vec<bool>) {
    let operator = random.choose_element(&OPERATORS);
    let (text, test): (String, RowPredicate) = match random.generate_index(if depth == 0 { 7 } else { 12 }) {
        0 => {
            let status = random.choose_element(&STATUSES);
            (format!("status {operator} {status}"), Box::new(move |row| apply_operator(operator, row.status, status)))
        }
        1 => {
            let class = random.choose_element(&[2, 4, 5]);
            (
                format!("status {operator} {class}xx"),
                Box::new(move |row| apply_operator(operator, row.status / 100, class)),
            )
        }
        2 => {
            let list =
                [random.choose_element(&STATUSES), random.choose_element(&STATUSES), random.choose_element(&STATUSES)];
            let negation = random.choose_element(&["", "not "]);
            let items = list.map(|status| status.to_string()).join(random.choose_element(&[",", ", "]));
            (
                format!("status {negation}in ({items})"),
                Box::new(move |row| list.contains(&row.status) == negation.is_empty()),
            )
        }
        3 => {
            let user = random.choose_element(&USERS);
            let operator = random.choose_element(&["=", "!="]);
            (
                format!("user {operator} '{}'", user.to_uppercase()),
                Box::new(move |row| (row.user == user) == (operator == "=")),
            )
        }
        4 => {
            let cents = random.generate_amount();
            (
                format!("amount {operator} {:.2}", cents as f64 / 100.0),
                Box::new(move |row| apply_operator(operator, row.cents, cents)),
            )
        }
        5 => {
            let millis = random.generate_millis();
            (
                format!("took {operator} {}s", millis as f64 / 1000.0),
                Box::new(move |row| apply_operator(operator, row.millis, millis)),
            )
        }
        6 => {
            let days = random.generate_index(400) as i64;
            let operator = random.choose_element(&["=", "<", "<=", ">", ">="]);
            let text = format!("due {operator} {}", format_day(days, "%Y-%m-%d"));
            (text, Box::new(move |row| row.due.is_some_and(|due| apply_operator(operator, due, days))))
        }
        7 => {
            let (text, truths) = generate_condition(random, rows, depth - 1);
            return (format!("not ({text})"), truths.into_iter().map(|truth| !truth).collect());
        }
        _ => {
            let keyword = random.choose_element(&["and", "or"]);
            let terms: Vec<_> =
                (0..2 + random.generate_index(3)).map(|_| generate_condition(random, rows, depth - 1)).collect();
            let true_counts = (0..rows.len()).map(|index| terms.iter().filter(|(_, truths)| truths[index]).count());
            let truths =
                true_counts.map(|count| if keyword == "and" { count == terms.len() } else { count > 0 }).collect();
            let texts: Vec<String> = terms.iter().map(|(text, _)| format!("({text})")).collect();
            return (texts.join(&format!(" {keyword} ")), truths);
        }
    };
    (text, rows.iter().map(test).collect())
}

#[test]
fn matches_reference_evaluation_on_generated_conditions() {
    for seed in 0..60 {
        let mut random = Random(seed);
        let style = Style {
            layout: random.choose_element(&[
                Layout::Logfmt,
                Layout::Json,
                Layout::Csv(','),
                Layout::Csv(';'),
                Layout::Csv('\t'),
            ]),
            is_european: random.choose_element(&[false, true]),
            currency: random.choose_element(&["", "$", "€", "CHF "]),
        };
        let mut rows: Vec<Row> = (0..40)
            .map(|_| Row {
                status: random.choose_element(&STATUSES),
                user: random.choose_element(&USERS),
                cents: random.generate_amount(),
                millis: random.generate_millis(),
                due: (random.generate_index(5) > 0).then(|| random.generate_index(400) as i64),
            })
            .collect();
        // The last row shows both conventions, so no comparison may be left undecided.
        rows.push(Row { status: 200, user: "ann", cents: 1250, millis: 0, due: Some(20) });
        let mut lines = Vec::new();
        if let Layout::Csv(delimiter) = style.layout {
            lines.extend(
                random
                    .choose_element(&[&[][..], &["Orders"], &["Orders of 2026", ""]])
                    .iter()
                    .map(|line| line.to_string()),
            );
            lines.push("status,user,amount,took,due".replace(',', &delimiter.to_string()));
        }
        let first_line = lines.len() as u64 + 1;
        lines.extend(rows.iter().map(|row| format_row(row, style)));
        let text = lines.join("\n") + "\n";
        let file = File::new(&text, random.choose_element(&[1, 7, 1000]), random.choose_element(&[false, true]));
        for _ in 0..25 {
            let (condition, truths) = generate_condition(&mut random, &rows, 2);
            let expected: Vec<u64> =
                (first_line..).zip(truths).filter(|(_, truth)| *truth).map(|(line, _)| line).collect();
            let outcome = file.apply_selector(&format!("where {condition}"));
            assert_eq!(outcome, Ok((expected, String::new())), "seed {seed}: {condition} in\n{text}");
        }
    }
}

type RowPredicate = Box<dyn Fn(&Row) -> bool>;
