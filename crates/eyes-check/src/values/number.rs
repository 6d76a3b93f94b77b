//! Numbers in figures, however their digits are grouped, and the versions and IP addresses that look like them.

use std::fmt;

use super::{Cursor, Fact, Match, Value, date, decimal_mark, numerals, time};
use crate::normalize::{is_digit, is_letter, is_unspaced, is_word};

/// An exact number of any length: `digits` times ten to the `exponent`, with no zeros at either end.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    negative: bool,
    digits: String,
    exponent: i32,
}

impl Decimal {
    /// Reads the form that JSON uses: `-12.50`, `1.4e-06`.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.chars().all(is_digit) {
            return None;
        }
        let zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = i32::from(exponent.parse::<i16>().ok()?) + zeros as i32 - fraction.len() as i32;
        let number = Self { negative: text.starts_with('-'), digits: all.trim_matches('0').into(), exponent };
        Some(if number.digits.is_empty() { Self::default() } else { number })
    }

    /// Times ten to the `power`.
    pub fn scale_by_power(&self, power: i32) -> Self {
        Self { exponent: if self.digits.is_empty() { 0 } else { self.exponent + power }, ..self.clone() }
    }

    /// Returns the nearest floating-point number.
    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    fn negate(&self) -> Self {
        Self { negative: !self.negative && !self.digits.is_empty(), ..self.clone() }
    }
}

impl From<u32> for Decimal {
    fn from(number: u32) -> Self {
        Self::parse(&number.to_string()).unwrap_or_default()
    }
}

/// As JSON.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let digits = &self.digits;
        match self.exponent {
            _ if digits.is_empty() => write!(f, "0"),
            zeros @ 0..=30 => write!(f, "{sign}{digits}{}", "0".repeat(zeros as usize)),
            exponent => write!(f, "{sign}{digits}e{exponent}"),
        }
    }
}

const CURRENCY_SIGNS: &str = "$€£¥₽₹₩";
const CURRENCIES: [&str; 17] = [
    "usd",
    "eur",
    "gbp",
    "chf",
    "rub",
    "jpy",
    "cny",
    "pln",
    "руб",
    "рублей",
    "рубля",
    "рубль",
    "euro",
    "euros",
    "dollar",
    "dollars",
    "kr",
];
const VERSION_WORDS: [&str; 9] =
    ["version", "release", "версия", "версии", "версию", "版本", "バージョン", "versión", "ver."];

/// Parses a number in digits, with its sign and scale, or a version or IPv4 address.
pub fn parse_number(at: Cursor<'_>) -> Match<'_> {
    // `$.50`, `p < .05`
    let may_lack_zero = at
        .get_preceding_text()
        .chars()
        .next_back()
        .is_none_or(|c| " \t(<>=±+-~".contains(c) || CURRENCY_SIGNS.contains(c));
    if !(at.is_at(is_digit) || may_lack_zero && at.is_at_separator_and_char(".", is_digit)) {
        return None;
    }
    let mut end = scan_digit_groups(at);
    if !at.slice_to_cursor(end).contains(['.', ',', '\'']) {
        end = scan_spaced_groups(at, end);
    }
    let text = at.slice_to_cursor(end);
    let mut amounts = parse_amounts(text, at);
    if amounts.is_empty() {
        // A version, an address, or a list such as `1,22,3`: its first item now, the others in their turn.
        end = at.skip_bytes(text.find([',', '\'', ' ']).unwrap_or(text.len()));
        let Some(amount) = Decimal::parse(at.slice_to_cursor(end)) else { return Some(parse_dotted_number(at, end)) };
        amounts.push(amount);
    }
    let text = at.slice_to_cursor(end);
    let literal = Fact::Literal(text.into());
    let is_code = text.len() > 2 && text.starts_with('0') && text.chars().all(is_digit);
    let mut value = Value::new("number", []);
    value.implied_facts.extend(time::parse_compact_time(text).map(Fact::Time));

    if let Some((power, next)) = parse_exponent(end).or_else(|| numerals::parse_scale_word(end.skip_spaces())) {
        (amounts, end) = (amounts.iter().map(|amount| amount.scale_by_power(power)).collect(), next);
    } else if let Some((power, next)) = parse_scale_letter(end).filter(|(_, next)| is_currency_amount(at, *next)) {
        (amounts, end) = (amounts.iter().map(|amount| amount.scale_by_power(power)).collect(), next);
    } else if let Some(power) = parse_scale_letter(end).map(|(power, _)| power).or_else(|| parse_range_scale(end)) {
        amounts.extend(amounts.clone().iter().map(|amount| amount.scale_by_power(power)));
    } else if end.skip_optional_char(" ").match_word(&["%", "percent", "per cent"]).is_some() {
        value.implied_facts.extend(amounts.iter().map(|amount| Fact::Number(amount.scale_by_power(-2))));
    } else if text.matches('.').count() == 1 && ends_with_any(at.get_preceding_text(), &VERSION_WORDS) {
        return Some((Value::new("version", [literal]), end));
    } else if is_code || follows_product_name(at, end) {
        // `0042` is not `042`, and `Python 3.10` is not `Python 3.1`.
        value.implied_facts.extend(amounts.into_iter().map(Fact::Number));
        value.implied_facts.extend(
            date::parse_compact_date(at, end).or(date::parse_yearless_date(at).map(|found| found.0)).map(Fact::Date),
        );
        value.interpretations.push(vec![literal]);
        return Some((value, end));
    }

    let sign = apply_sign(at, end, amounts, &mut value);
    if sign.is_empty() && at.slice_to_cursor(end) == text {
        value.interpretations.extend(text.contains(['.', ',']).then_some(vec![literal]));
        value.interpretations.extend(parse_number_columns(at, end));
        value.interpretations.extend(date::parse_compact_date(at, end).map(|date| vec![Fact::Date(date)]));
        if let Some((date, date_end)) = date::parse_yearless_date(at).filter(|_| parse_range_scale(end).is_none()) {
            if let Some((second, _)) = end.match_char("/-").and_then(|next| next.parse_digits(2, 2)) {
                value.interpretations[0].push(Fact::Number(second.into()));
            }
            value.interpretations.push(vec![Fact::Date(date)]);
            end = date_end;
        }
    }
    value.text.push_str(sign);
    Some((value, end))
}

/// Sets the amounts of `value` with their preceding sign, and returns that sign.
pub fn apply_sign(at: Cursor<'_>, end: Cursor<'_>, amounts: Vec<Decimal>, value: &mut Value) -> &'static str {
    let before =
        at.get_preceding_text().strip_suffix(|c| CURRENCY_SIGNS.contains(c)).unwrap_or(at.get_preceding_text());
    let lead = before.strip_suffix('-').map(|lead| lead.chars().next_back().unwrap_or(' '));
    let negative =
        lead.is_some_and(|c| c.is_whitespace() || "([{=:,;\"'`*|<>~".contains(c) || CURRENCY_SIGNS.contains(c));
    let maybe_negative = lead.is_some_and(|c| c == '_' || is_unspaced(c))
        || ends_with_any(before, &["minus", "минус", "零下", "负", "マイナス", "▲", "△"])
        || (before.ends_with('(') && end.get_remaining_text().starts_with(')'))
        || end.match_char("-").is_some_and(|next| next.peek().is_none_or(char::is_whitespace));
    for amount in amounts {
        if maybe_negative && lead.is_none() {
            value.implied_facts.push(Fact::Number(amount.negate()));
        } else if negative || maybe_negative {
            value.interpretations.push(vec![Fact::Number(amount.negate())]);
        }
        if !negative {
            value.interpretations.push(vec![Fact::Number(amount)]);
        }
    }
    if negative { "-" } else { "" }
}

/// Returns the end of a run of digits with single marks between them.
pub fn scan_digit_groups(at: Cursor<'_>) -> Cursor<'_> {
    let mut end = at.take_while(is_digit).1;
    // A bound keeps a row of a million comma-separated numbers from being read a million times.
    while end.is_at_separator_and_char(".,'", is_digit) && at.slice_to_cursor(end).len() < 60 {
        end = end.skip_bytes(1).take_while(is_digit).1;
    }
    end
}

/// Returns the end of `3 605 044,00`, from the end of its `3`.
fn scan_spaced_groups<'a>(at: Cursor<'a>, first_end: Cursor<'a>) -> Cursor<'a> {
    let mut end = first_end;
    if at.slice_to_cursor(end).len() > 3 || at.get_remaining_text().starts_with('0') {
        return end;
    }
    while let Some((_, next)) =
        end.match_char(" ").and_then(|next| next.parse_digits(3, 3)).filter(|_| at.slice_to_cursor(end).len() < 20)
    {
        let with_fraction = scan_digit_groups(end.skip_bytes(1));
        match next.slice_to_cursor(with_fraction).matches(['.', ',', '\'']).count() {
            0 => end = next,
            1 => return with_fraction,
            _ => break,
        }
    }
    end
}

/// Returns the possible values of `text`: `1,234` has two, unless the context determines the decimal mark.
fn parse_amounts(text: &str, at: Cursor<'_>) -> Vec<Decimal> {
    let read = |point: char| {
        let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
        let mut marks = whole.chars().filter(|c| !is_digit(*c));
        let groups: Vec<&str> = whole.split(|c| !is_digit(c)).collect();
        let grouped = marks.next().is_none_or(|mark| {
            let first = groups[0];
            let middle = &groups[1..groups.len() - 1];
            let last = groups[groups.len() - 1];
            let all_of = |length| middle.iter().all(|group| group.len() == length);
            let is_indian = mark == ',' && first.len() <= 2 && all_of(2);
            let fits = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && (all_of(3) || is_indian);
            fits && marks.all(|other| other == mark)
        });
        Decimal::parse(&format!("{}.{fraction}", groups.concat())).filter(|_| grouped)
    };
    match (read('.'), read(',')) {
        (Some(point), Some(comma)) if point == comma => vec![point],
        (Some(point), Some(comma)) => match decimal_mark::resolve_decimal_mark(at, at.skip_bytes(text.len())) {
            Some('.') => vec![point],
            Some(_) => vec![comma],
            None => vec![point, comma],
        },
        (point, comma) => point.into_iter().chain(comma).collect(),
    }
}

/// Returns the reading of `200 512` or `a,12,345,b` as separate numbers.
fn parse_number_columns(at: Cursor<'_>, end: Cursor<'_>) -> Option<Vec<Fact>> {
    let text = at.slice_to_cursor(end);
    let in_list =
        at.get_preceding_text().ends_with([',', '[']) || end.is_at_separator_and_char(",", |c| !c.is_whitespace());
    let mark = if text.contains(' ') && !is_currency_amount(at, end) { ' ' } else { in_list.then_some(',')? };
    let column = |part: &str| {
        let padded = part.len() > 1 && part.starts_with('0') && !part.starts_with("0.");
        Decimal::parse(part).filter(|_| !padded).map(Fact::Number)
    };
    text.contains(mark).then(|| text.split(mark).map(column).collect())?
}

/// Returns whether the text around the number from `at` to `end` marks it as an amount of money.
pub fn is_currency_amount(at: Cursor<'_>, end: Cursor<'_>) -> bool {
    at.get_preceding_text().trim_end().ends_with(|c| CURRENCY_SIGNS.contains(c))
        || end.match_word(&[",-"]).is_some_and(|next| !next.is_at(is_digit))
        || ends_with_any(at.get_preceding_text(), &CURRENCIES)
        || end.skip_spaces().match_char(CURRENCY_SIGNS).or(end.skip_spaces().match_word(&CURRENCIES)).is_some()
}

fn follows_product_name(at: Cursor<'_>, end: Cursor<'_>) -> bool {
    let is_short =
        at.slice_to_cursor(end).split_once('.').is_some_and(|(major, minor)| major.len() <= 2 && minor.len() <= 2);
    let Some(before) = at.get_preceding_text().strip_suffix(' ').filter(|_| is_short) else { return false };
    let word = &before[before.trim_end_matches(is_letter).len()..];
    word.starts_with(|c: char| c.is_ascii_uppercase()) && !is_currency_amount(at, end)
}

pub fn ends_with_any(before: &str, words: &[&str]) -> bool {
    let before = before.trim_end_matches([' ', ':', '=', '"', '为', 'は']);
    let tail = before[before.floor_char_boundary(before.len().saturating_sub(20))..].to_lowercase();
    words.iter().any(|word| {
        tail.strip_suffix(word).is_some_and(|lead| !(lead.ends_with(is_letter) && word.starts_with(is_letter)))
    })
}

fn parse_exponent(at: Cursor<'_>) -> Option<(i32, Cursor<'_>)> {
    let start = at.match_char("eE")?;
    let (_, end) = start.skip_optional_char("+-").parse_digits(1, 3).filter(|(_, end)| !end.is_at(is_word))?;
    Some((start.slice_to_cursor(end).parse().ok()?, end))
}

/// Parses `5k` and `1.5M`, which may as well be kelvins and megabytes.
fn parse_scale_letter(at: Cursor<'_>) -> Option<(i32, Cursor<'_>)> {
    [("k", 3), ("m", 6), ("b", 9)].iter().find_map(|(letter, power)| Some((*power, at.match_word(&[letter])?)))
}

/// Parses the scale at the end of a range, which may apply to both ends: `$10-15 million`.
fn parse_range_scale(at: Cursor<'_>) -> Option<i32> {
    let last = at
        .skip_spaces()
        .match_word(&["-", "—", "to", "and", "bis", "до"])?
        .skip_spaces()
        .skip_optional_char(CURRENCY_SIGNS);
    let end = last.is_at(is_digit).then(|| scan_digit_groups(last))?;
    numerals::parse_scale_word(end.skip_spaces()).or_else(|| parse_scale_letter(end)).map(|(power, _)| power)
}

/// Parses `10.0.0.1`, `1.1.1k`, `2.0.0-beta`.
fn parse_dotted_number<'a>(at: Cursor<'a>, figures_end: Cursor<'a>) -> (Value, Cursor<'a>) {
    let figures = at.slice_to_cursor(figures_end);
    let is_address = figures.parse::<std::net::Ipv4Addr>().is_ok();
    let mut end = figures_end.take_while(|c| c.is_ascii_alphanumeric()).1;
    if let Some(stage) =
        end.match_char("-").and_then(|next| next.match_word(&["alpha", "beta", "rc", "pre", "dev", "snapshot"]))
    {
        end = if stage.skip_optional_char(".").is_at(is_digit) {
            stage.skip_optional_char(".").take_while(is_digit).1
        } else {
            stage
        };
    }
    let mut value = Value::new(
        if is_address { "address" } else { "version" },
        [Fact::Literal(at.slice_to_cursor(end).to_lowercase())],
    );
    value.implied_facts.extend(time::parse_compact_time(figures).map(Fact::Time));
    (value, end)
}

/// Parses `v2`, `v1.10`.
pub fn parse_prefixed_version(at: Cursor<'_>) -> Match<'_> {
    let start = at.match_char("vV").filter(|next| next.is_at(is_digit))?;
    let figures = start.take_while(|c| is_digit(c) || c == '.').0.trim_end_matches('.');
    let (mut value, end) = parse_dotted_number(start, start.skip_bytes(figures.len()));
    value
        .interpretations
        .extend(start.slice_to_cursor(end).parse::<u32>().map(|major| vec![Fact::Number(major.into())]));
    (!end.is_at_separator_and_char("/_", is_word)).then_some((value, end))
}
