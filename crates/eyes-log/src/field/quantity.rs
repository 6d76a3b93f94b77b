//! Numbers as logs and spreadsheets write them: `1,500.00`, `1 500,00 €`, `(12.50)`, `2 MiB`, `1m30s`, `1:02:03`.

use std::cmp::Ordering;
use std::net::Ipv4Addr;

use eyes_text::to_ascii_forms;

use crate::field::notation::{Convention, ParseResults};
use crate::lexer::unit::{Unit, find_unit_suffix};

/// Currency symbols and abbreviations, each with the code that it is compared by. Longer symbols come first.
const CURRENCY_SYMBOLS: [(&str, &str); 33] = [
    ("US$", "USD"),
    ("CA$", "CAD"),
    ("AU$", "AUD"),
    ("NZ$", "NZD"),
    ("HK$", "HKD"),
    ("MX$", "MXN"),
    ("NT$", "TWD"),
    ("R$", "BRL"),
    ("C$", "CAD"),
    ("A$", "AUD"),
    ("S$", "SGD"),
    ("$", "USD"),
    ("€", "EUR"),
    ("£", "GBP"),
    ("¥", "JPY"),
    ("￥", "JPY"),
    ("円", "JPY"),
    ("元", "CNY"),
    ("₹", "INR"),
    ("₽", "RUB"),
    ("₩", "KRW"),
    ("₺", "TRY"),
    ("₴", "UAH"),
    ("₪", "ILS"),
    ("₫", "VND"),
    ("₱", "PHP"),
    ("฿", "THB"),
    ("₦", "NGN"),
    ("zł", "PLN"),
    ("Kč", "CZK"),
    ("руб", "RUB"),
    ("Fr.", "CHF"),
    ("Rs.", "INR"),
];
const CURRENCY_CODES: [&str; 38] = [
    "USD", "EUR", "GBP", "JPY", "CNY", "RMB", "CHF", "CAD", "AUD", "NZD", "HKD", "SGD", "INR", "RUB", "KRW", "BRL",
    "MXN", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "TRY", "UAH", "ILS", "ZAR", "AED", "SAR", "THB", "IDR",
    "kr.", "kr", "Ft", "Rs", "Rp", "lei",
];
const GROUPING_SPACES: [char; 4] = [' ', '\u{A0}', '\u{202F}', '\u{2009}'];

/// A number with its unit or currency.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Quantity {
    /// The number as written, before any unit is applied.
    pub number: f64,
    /// The same number exactly, if it is written as an integer. Long ids differ in digits that a float drops.
    pub integer: Option<i128>,
    pub unit: Option<Unit>,
    pub currency: Option<&'static str>,
    pub spelling: Spelling,
}

/// The ways to write a unit whose meaning depends on the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// A unit of one letter.
    Letter(u8),
    /// `8:30`
    ShortClock,
    /// `1:02:03` or `8:30.5`, which end in seconds.
    LongClock,
    Other,
}

impl Spelling {
    fn from_suffix(suffix: &str) -> Self {
        if let [letter] = *suffix.as_bytes() { Self::Letter(letter) } else { Self::Other }
    }
}

impl Quantity {
    /// Parses `text` under both decimal marks.
    pub fn parse(text: &str) -> ParseResults<Self> {
        parse_ungrouped_decimal(text).unwrap_or_else(|| Self::parse_in_both_conventions(text))
    }

    fn parse_in_both_conventions(text: &str) -> ParseResults<Self> {
        let text = &*to_ascii_forms(text);
        if !text.bytes().take(12).any(|byte| byte.is_ascii_digit()) {
            return ParseResults::Invalid;
        }
        let american = Self::parse_with_convention(text, Convention::American);
        if !text.contains(['.', ',']) {
            return american.map_or(ParseResults::Invalid, ParseResults::Neutral);
        }
        ParseResults::from_results(american, Self::parse_with_convention(text, Convention::European))
    }

    /// Parses a value with the text `following` it, which may hold its unit (`12 ms`) and the smaller components of a
    /// duration (`1h 45m`). A value with no unit takes `field_unit`.
    pub fn parse_in_context(text: &str, following: &str, field_unit: Option<Unit>) -> ParseResults<Self> {
        Self::parse(text).map(|quantity| quantity.apply_context(following, field_unit))
    }

    #[inline]
    fn apply_context(mut self, mut following: &str, field_unit: Option<Unit>) -> Self {
        if self.unit.is_none() {
            let Some(suffix) = find_unit_suffix(following).filter(|suffix| !is_debit_or_credit_mark(suffix)) else {
                return Self { unit: field_unit, ..self };
            };
            self.unit = Unit::from_name(suffix);
            self.spelling = Spelling::from_suffix(suffix);
            following = &following[1 + suffix.len()..];
        } else if self.spelling == Spelling::ShortClock {
            let unit = find_unit_suffix(following).and_then(Unit::from_name).or(field_unit);
            return self.apply_clock_unit(unit);
        }
        match self.unit.filter(|unit| !unit.is_size()).map(|unit| sum_smaller_components(following, unit)) {
            Some(seconds) if seconds > 0.0 => {
                Self::from_seconds(self.to_base_unit() + seconds.copysign(self.number), Spelling::Other)
            }
            _ => self,
        }
    }

    /// Applies the `unit` that is stated for `8:30`, which is that of its first part.
    fn apply_clock_unit(self, unit: Option<Unit>) -> Self {
        match unit {
            Some(Unit::HOUR) => self.convert_clock_to_hours(),
            Some(_) => Self { spelling: Spelling::Other, ..self },
            None => self,
        }
    }

    /// Converts `8:30` or `8:30:00` to 8.5 hours.
    pub fn convert_clock_to_hours(self) -> Self {
        let divisor = if self.spelling == Spelling::ShortClock { 60.0 } else { Unit::HOUR.factor };
        Self { number: self.number / divisor, unit: Some(Unit::HOUR), spelling: Spelling::Other, ..self }
    }

    fn from_number(number: f64, integer: Option<i128>) -> Self {
        Self { number, integer, unit: None, currency: None, spelling: Spelling::Other }
    }

    fn from_integer(integer: i128) -> Self {
        Self::from_number(integer as f64, Some(integer))
    }

    fn from_seconds(seconds: f64, spelling: Spelling) -> Self {
        Self { unit: Some(Unit::SECOND), spelling, ..Self::from_number(seconds, None) }
    }

    fn parse_with_convention(text: &str, convention: Convention) -> Option<Self> {
        // Spreadsheets protect a number as `="1500"` or `'1500`.
        let text = text.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(text);
        let text = text.strip_prefix('\'').unwrap_or(text).trim();
        if let Some(digits) = text.strip_prefix("0x") {
            return Some(Self::from_integer(u64::from_str_radix(digits.trim_end_matches('.'), 16).ok()?.into()));
        }
        let (outer_currency, text) = strip_currency_prefix(text);
        let parenthesised = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).map(str::trim);
        let (is_minus, unsigned) = strip_sign(parenthesised.unwrap_or(text));
        let (inner_currency, unsigned) = strip_currency_prefix(unsigned);
        let (mut quantity, suffix) = parse_leading_number(unsigned, convention)?;
        quantity.currency = outer_currency.or(inner_currency);
        if suffix.strip_prefix(GROUPING_SPACES).is_some_and(is_debit_or_credit_mark) {
            return None;
        }
        let suffix = suffix.trim_start();
        // Accounting exports put the minus sign last.
        let has_trailing_minus = suffix == "-" && quantity.integer.is_none();
        if !has_trailing_minus && quantity.apply_suffix(suffix).is_none() {
            quantity =
                parse_clock_duration(unsigned, convention).or_else(|| parse_compound_duration(unsigned, convention))?;
        }
        // `(12 ms)` is a remark, and `(12.50)` is a negative amount.
        if is_minus || has_trailing_minus || parenthesised.is_some() && quantity.unit.is_none() {
            quantity.number = -quantity.number;
            quantity.integer = quantity.integer.map(|integer| -integer);
        }
        Some(quantity)
    }

    /// Applies the unit, currency or multiplier after the number. Returns `None` if `suffix` is none of these.
    fn apply_suffix(&mut self, suffix: &str) -> Option<()> {
        let suffix = suffix.trim_end_matches(['.', '%', ' ']);
        let multiplier = match suffix {
            "" | ",-" => return Some(()),
            "k" | "K" => 1e3,
            "m" | "M" => 1e6,
            "B" | "bn" => 1e9,
            _ => 0.0,
        };
        if let (Some(currency), "") = strip_currency_prefix(suffix) {
            self.currency = Some(currency);
        } else if self.currency.is_none() && suffix != "bn" {
            self.unit = Some(Unit::from_name(suffix)?);
            self.spelling = Spelling::from_suffix(suffix);
        } else if multiplier > 0.0 {
            self.number *= multiplier;
            self.integer = None;
        } else {
            return None;
        }
        Some(())
    }

    /// Returns the number in bytes or seconds, or as written if it has no unit.
    pub fn to_base_unit(self) -> f64 {
        match self.unit {
            // Division keeps 300 ms at the float nearest to 0.3.
            Some(unit) if unit.factor < 1.0 => self.number / unit.factor.recip().round(),
            Some(unit) => self.number * unit.factor,
            None => self.number,
        }
    }

    /// Compares the numbers as written, ignoring units.
    pub fn compare_numbers(self, other: Self) -> Ordering {
        match (self.integer, other.integer) {
            (Some(own), Some(other)) => own.cmp(&other),
            _ => self.number.partial_cmp(&other.number).unwrap_or(Ordering::Equal),
        }
    }

    /// Compares in bytes or seconds. Rounding in the conversion does not make equal quantities differ.
    pub fn compare_in_base_unit(self, other: Self) -> Ordering {
        let own = self.to_base_unit();
        let other = other.to_base_unit();
        if (own - other).abs() <= other.abs() * 4.0 * f64::EPSILON { Ordering::Equal } else { own.total_cmp(&other) }
    }
}

/// Parses `12.5` or `300ms` with no allocation, unless the point may separate thousands.
fn parse_ungrouped_decimal(text: &str) -> Option<ParseResults<Quantity>> {
    let (digits, rest) = split_digits(text);
    let integer = parse_short_integer(digits)?;
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let unit = if suffix.is_empty() { None } else { Some(Unit::from_name(suffix)?) };
    let spelling = Spelling::from_suffix(suffix);
    if suffix.len() == rest.len() {
        return Some(ParseResults::Neutral(Quantity { unit, spelling, ..Quantity::from_integer(integer.into()) }));
    } else if fraction.is_empty() || fraction.len() == 3 && digits.len() <= 3 && !digits.starts_with('0') {
        return None;
    }
    let number = text[..text.len() - suffix.len()].parse().ok()?;
    Some(ParseResults::Only(Convention::American, Quantity { unit, spelling, ..Quantity::from_number(number, None) }))
}

/// Parses 1 to 18 ASCII digits.
#[inline]
pub(crate) fn parse_short_integer(text: &str) -> Option<i64> {
    let is_integer = (1..=18).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    is_integer.then(|| text.bytes().fold(0, |integer, digit| integer * 10 + i64::from(digit - b'0')))
}

/// Returns whether `word` marks an amount as a debit or a credit, as German `300,00 H` does. It is not a duration.
fn is_debit_or_credit_mark(word: &str) -> bool {
    matches!(word, "S" | "H" | "D")
}

fn strip_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−', '–']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn strip_currency_prefix(text: &str) -> (Option<&'static str>, &str) {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return (None, text);
    }
    let mut currencies = CURRENCY_SYMBOLS.into_iter().chain(CURRENCY_CODES.map(|code| (code, code)));
    let found = currencies.find_map(|(symbol, code)| Some((Some(code), text.strip_prefix(symbol)?.trim_start())));
    found.unwrap_or((None, text))
}

/// Parses the unsigned number that `text` starts with, and returns the rest of `text`.
fn parse_leading_number(text: &str, convention: Convention) -> Option<(Quantity, &str)> {
    let (decimal_mark, grouping_mark) = match convention {
        Convention::American => ('.', ','),
        Convention::European => (',', '.'),
    };
    let (mut digits, mut rest) = split_digits(text);
    let mut normalised = String::from(digits);
    let is_separator = |c: char| c == grouping_mark || c == '\'' || c == '’' || GROUPING_SPACES.contains(&c);
    let may_group = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    if let Some(separator) = rest.chars().next().filter(|c| may_group && is_separator(*c)) {
        let mut group_count = 0;
        while let Some((group, after)) =
            rest.strip_prefix(separator).map(split_digits).filter(|(group, _)| !group.is_empty())
        {
            // Indian grouping has pairs before the last group: `12,34,567`.
            if group.len() != 3 && !(group.len() == 2 && separator == ',') {
                return None;
            }
            normalised.push_str(group);
            digits = group;
            rest = after;
            group_count += 1;
        }
        if group_count > 0 && (digits.len() != 3 || text.parse::<Ipv4Addr>().is_ok()) {
            return None;
        }
    }
    let integer_length = normalised.len();
    if let Some((fraction, after)) =
        rest.strip_prefix(decimal_mark).map(split_digits).filter(|(fraction, _)| !fraction.is_empty())
    {
        normalised.extend([".", fraction]);
        rest = after;
    }
    if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
        let (exponent_digits, after) = split_digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent));
        if !exponent_digits.is_empty() {
            normalised.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
        }
    }
    let number = normalised.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let integer = normalised.parse().ok().filter(|_| normalised.len() == integer_length);
    Some((Quantity::from_number(number, integer), rest))
}

pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Parses `10:05` as minutes and seconds, and `1:02:03.5` with hours in front.
fn parse_clock_duration(text: &str, convention: Convention) -> Option<Quantity> {
    let (larger_parts, last_part) = text.trim_end_matches('.').rsplit_once(':')?;
    let (seconds, rest) = parse_leading_number(last_part, convention)?;
    let minutes =
        larger_parts.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + parse_short_integer(part)? as f64))?;
    if seconds.number >= 60.0 || larger_parts.matches(':').count() > 1 {
        return None;
    }
    let is_short = seconds.integer.is_some() && !larger_parts.contains(':');
    let spelling = if is_short { Spelling::ShortClock } else { Spelling::LongClock };
    let clock = Quantity::from_seconds(minutes * 60.0 + seconds.number, spelling);
    if rest.is_empty() {
        return Some(clock);
    }
    let unit = Unit::from_name(rest.trim_start()).filter(|unit| !unit.is_size())?;
    Some(clock.apply_clock_unit(Some(unit)))
}

/// Parses `1h2m3.5s`, `1min 30s` or `2 days, 3:04:05`.
fn parse_compound_duration(text: &str, convention: Convention) -> Option<Quantity> {
    let mut rest = text.trim_end_matches('.');
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (component, after) = parse_duration_component(rest, convention, seconds >= Unit::DAY.factor)?;
        seconds += component.to_base_unit();
        rest = strip_component_separator(after);
    }
    Some(Quantity::from_seconds(seconds, Spelling::Other))
}

/// Parses the `45m` or `30 seconds` that `text` starts with, or with `may_be_clock` the `3:04` that follows days.
fn parse_duration_component(text: &str, convention: Convention, may_be_clock: bool) -> Option<(Quantity, &str)> {
    let (quantity, after) = parse_leading_number(text, convention)?;
    if may_be_clock && after.starts_with(':') {
        let length = text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.').unwrap_or(text.len());
        return Some((parse_clock_duration(&text[..length], convention)?.convert_clock_to_hours(), &text[length..]));
    }
    let after = after.trim_start_matches(GROUPING_SPACES);
    let (name, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
    let unit = Unit::from_name(name).filter(|unit| !unit.is_size())?;
    Some((Quantity { unit: Some(unit), ..quantity }, after))
}

fn strip_component_separator(text: &str) -> &str {
    let rest = text.strip_prefix(',').unwrap_or(text).trim_start_matches(GROUPING_SPACES);
    rest.strip_prefix("and ").unwrap_or(rest)
}

/// Returns the seconds of the components that `following` starts with, each less than one of the `unit` before it.
#[inline]
fn sum_smaller_components(mut following: &str, mut unit: Unit) -> f64 {
    let mut seconds = 0.0;
    loop {
        let rest = strip_component_separator(following);
        if !rest.starts_with(|c: char| c.is_ascii_digit()) {
            return seconds;
        }
        let parsed = parse_duration_component(rest, Convention::American, unit == Unit::DAY);
        match parsed.filter(|(_, after)| !after.starts_with(['=', '_', '/'])) {
            Some((component @ Quantity { unit: Some(smaller), .. }, after))
                if smaller.factor < unit.factor && component.to_base_unit() < unit.factor =>
            {
                seconds += component.to_base_unit();
                unit = smaller;
                following = after;
            }
            _ => return seconds,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_in_base_unit(text: &str, convention: Option<Convention>) -> Option<f64> {
        Quantity::parse(text).resolve_value(convention).map(Quantity::to_base_unit)
    }

    #[test]
    fn parses_unambiguous_quantities_without_convention() {
        for (text, expected) in [
            ("900kB", 900e3),
            ("64 MiB", 67_108_864.0),
            ("1:02:03", 3723.0),
            ("10:05", 605.0),
            ("1m30.5s", 90.5),
            ("300ms", 0.3),
            ("0,250", 0.25),
            ("1.234,5", 1234.5),
            ("1,2345", 1.2345),
            ("1e-3", 0.001),
            ("1,5E+03", 1500.0),
            ("80%", 80.0),
            ("0x1f", 31.0),
            ("$1,500.00", 1500.0),
            ("-$12.50", -12.5),
            ("$-12.50", -12.5),
            ("($12.50)", -12.5),
            ("12,50-", -12.5),
            ("−7", -7.0),
            ("1\u{A0}500,00 €", 1500.0),
            ("CHF 1'500.50", 1500.5),
            ("1 200 kr", 1200.0),
            ("₹12,34,567", 1_234_567.0),
            ("$1.2M", 1.2e6),
            (".5", 0.5),
        ] {
            assert_eq!(parse_in_base_unit(text, None), Some(expected), "{text}");
        }
    }

    #[test]
    fn parses_three_digit_fraction_by_convention() {
        for (text, american, european) in
            [("1.500", 1.5, 1500.0), ("1,500", 1500.0, 1.5), ("€12.345", 12.345, 12_345.0)]
        {
            assert_eq!(parse_in_base_unit(text, None), None, "{text}");
            assert_eq!(parse_in_base_unit(text, Some(Convention::American)), Some(american), "{text}");
            assert_eq!(parse_in_base_unit(text, Some(Convention::European)), Some(european), "{text}");
        }
    }

    #[test]
    fn parses_unit_from_value_or_field_name() {
        let parse = |text, following, name| {
            Quantity::parse_in_context(text, following, Unit::from_field_name(name))
                .resolve_with_any_convention()
                .map(Quantity::to_base_unit)
        };
        assert_eq!(parse("300", " ms (x)", ""), Some(0.3));
        assert_eq!(parse("1500", "", "elapsedMs"), Some(1.5));
        assert_eq!(parse("2", "", "Size (MB)"), Some(2e6));
        assert_eq!(parse("2", "", "latency_min"), Some(2.0));
    }

    #[test]
    fn parses_ungrouped_decimal_identically_to_general_parser() {
        for integer in ["0", "7", "007", "120", "1234", "123456789012345678"] {
            for fraction in ["", ".", ".0", ".25", ".500", ".1234"] {
                for suffix in ["", "ms", "s", "m", "M", "k", "B", "MiB", "µs", "e3", "x"] {
                    let text = [integer, fraction, suffix].concat();
                    assert_eq!(Quantity::parse(&text), Quantity::parse_in_both_conventions(&text), "{text}");
                }
            }
        }
    }

    #[test]
    fn rejects_non_numeric_text() {
        for text in
            ["10.0.0.1", "10.251.109.209", "10.0.0.1:80", "-", "", "2026-12-05", "12abc", "1,2,3", "1e999", "1 2"]
        {
            assert_eq!(Quantity::parse(text), ParseResults::Invalid, "{text}");
        }
    }
}
