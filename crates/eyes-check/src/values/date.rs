//! Dates, in figures and with the month names of the major languages.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::number::ends_with_any;
use super::{Cursor, Decimal, Fact, Match, Value, numerals};
use crate::normalize::{is_digit, is_letter, to_lowercase};

/// As much of a date as was written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Date {
    pub year: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
}

impl Date {
    /// Returns whether `self` says all that `claim` does.
    pub fn supports_claim(self, claim: Self) -> bool {
        let parts = [(self.year, claim.year), (self.month, claim.month), (self.day, claim.day)];
        parts.iter().all(|(known, claimed)| claimed.is_none() || known == claimed)
    }

    /// Formats the date as `YYYY-MM-DD`, or returns `None` if a part is unknown.
    pub fn to_iso(self) -> Option<String> {
        Some(format!("{:04}-{:02}-{:02}", self.year?, self.month?, self.day?))
    }
}

/// English and Russian come first: their short forms are known without a year beside them.
const MONTHS: [&str; 14] = [
    "january february march april may june july august september october november december",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
];

/// Each name and short form, with its month and whether it is sure: `out` and `set` are months only in a full date.
static MONTH_NAMES: LazyLock<HashMap<&str, (u32, bool)>> = LazyLock::new(|| {
    let mut names = HashMap::new();
    for (language, list) in MONTHS.iter().enumerate() {
        for (name, month) in list.split(' ').zip(1..) {
            names.insert(name, (month, true));
            for (length, _) in name.char_indices().skip(3).take(2) {
                names.entry(&name[..length]).or_insert((month, language < 3));
            }
        }
    }
    names
});

/// `Y` is a year and `y` its last two digits; `M` and `D` are a month and a day, `m` and `d` the same in two digits.
/// `N` is a month's name, `n` a sure one; `R` is a day or a range of days. A space is whatever may part two words.
/// The first row that fits is taken, and two layouts that fit in one row are two readings.
const LAYOUTS: [&[&str]; 15] = [
    &["Y-M-D", "Y/M/D", "Y.M.D"],
    &["D.M.Y"],
    &["D/M/Y", "M/D/Y", "D-M-Y", "M-D-Y", "M.D.Y"],
    &["d.m.y", "D/M/y", "M/D/y", "y/m/d"],
    &["D. M. Y"],
    &["R N Y", "R N 'y"],
    &["n R Y"],
    &["Y-N-D", "Y/N/D"],
    &["D-N-y", "D/N/y"],
    &["n Y"],
    &["R n"],
    &["n R"],
    &["Y-m"],
    &["m/Y"],
    &["m.Y"],
];

const ORDINALS: [&str; 10] = ["st", "nd", "rd", "th", "er", "-го", "-е", "го", "o", "°"];
/// After these words a month's name is no person's.
const MONTH_PREPOSITIONS: [&str; 9] = ["in", "im", "since", "until", "during", "early", "late", "end of", "start of"];
const ERAS: [(&str, u32); 5] = [("令和", 2018), ("平成", 1988), ("昭和", 1925), ("民国", 1911), ("民國", 1911)];

/// Parses the date that starts at `at`.
pub fn parse_date(at: Cursor<'_>) -> Match<'_> {
    if let Some(found) = parse_east_asian_date(at) {
        return Some(found);
    }
    if !at.is_at(is_digit) && parse_month_name(at).is_none() {
        return None;
    }
    LAYOUTS.iter().find_map(|row| {
        let fits: Vec<_> = row.iter().filter_map(|layout| parse_layout(layout, at)).collect();
        let end = fits.first()?.1;
        let mut value = build_date_value(fits.into_iter().map(|(dates, _)| dates));
        let text = at.slice_to_cursor(end);
        // `10.11.12` may be a version, `2010-11` a season and `12.2026` an amount.
        if text.chars().all(|c| is_digit(c) || c == '.') {
            value.interpretations.push(vec![Fact::Literal(text.into())]);
            value.implied_facts.extend(Decimal::parse(text).map(Fact::Number));
        }
        // The `T` of `2026-11-27T08:14` is no start of a word.
        Some((value, if end.is_at_separator_and_char("T", is_digit) { end.skip_bytes(1) } else { end }))
    })
}

/// Returns one value from its interpretations, each of one date or both ends of a range.
fn build_date_value(interpretations: impl IntoIterator<Item = Vec<Date>>) -> Value {
    let mut value = Value::new("date", []);
    for dates in interpretations {
        value.implied_facts.extend(dates[0].year.map(|year| Fact::Number(year.into())));
        value.interpretations.push(dates.into_iter().map(Fact::Date).collect());
    }
    value
}

fn parse_layout<'a>(layout: &str, mut at: Cursor<'a>) -> Option<(Vec<Date>, Cursor<'a>)> {
    let mut date = Date::default();
    let mut last_day = None;
    for part in layout.chars() {
        let min_digits = if part.is_lowercase() { 2 } else { 1 };
        let (slot, found) = match part {
            'Y' => (&mut date.year, at.parse_digits(4, 4).filter(|(year, _)| (1000..2400).contains(year))),
            'y' => (
                &mut date.year,
                at.parse_digits(2, 2).map(|(year, end)| (year + if year < 70 { 2000 } else { 1900 }, end)),
            ),
            'M' | 'm' => {
                (&mut date.month, at.parse_digits(min_digits, 2).filter(|(month, _)| (1..=12).contains(month)))
            }
            'D' | 'd' => (&mut date.day, at.parse_digits(min_digits, 2).filter(|(day, _)| (1..=31).contains(day))),
            'N' | 'n' => {
                let name = parse_month_name(at).filter(|(_, is_certain, _)| *is_certain || part == 'N');
                (&mut date.month, name.map(|(month, _, end)| (month, end)))
            }
            'R' => {
                let (first, end) = parse_day(at)?;
                // German puts a dot after each day.
                let range = if layout.ends_with('R') { end } else { end.skip_optional_char(".") }
                    .skip_spaces()
                    .match_word(&["-", "—", "to", "and", "по", "и", "bis", "au", "al"]);
                let last = range.and_then(|next| parse_day(next.skip_spaces())).filter(|(last, _)| *last > first);
                // In `Nov 3 - 5 errors` the dash is no range.
                let last = last.filter(|_| !layout.ends_with('R') || !end.is_at(char::is_whitespace));
                last_day = last.map(|(last, _)| last);
                (&mut date.day, Some((first, last.map_or(end, |(_, end)| end))))
            }
            ' ' => {
                at = at.skip_optional_char(".\"").skip_optional_char(",-/").skip_spaces();
                at = at.match_word(&["day of", "of", "del", "de"]).map_or(at, Cursor::skip_spaces);
                continue;
            }
            _ => {
                at = at.get_remaining_text().starts_with(part).then(|| at.skip_bytes(1))?;
                continue;
            }
        };
        let (number, end) = found?;
        (*slot, at) = (Some(number), end);
    }
    let continues = match layout {
        // In `port 22 Dec 10`, the month belongs to the day after it.
        "R n" => parse_day(at.skip_spaces()).is_some(),
        "Y-m" | "m/Y" | "m.Y" => at.is_at_separator_and_char("-/.", is_digit),
        _ => at.is_at_separator_and_char(".", is_digit) && layout.contains('.'),
    };
    let last = last_day.map(|day| Date { day: Some(day), ..date });
    (!continues).then(|| ([date].into_iter().chain(last).collect(), at))
}

fn parse_day(at: Cursor<'_>) -> Option<(u32, Cursor<'_>)> {
    let (day, end) = at
        .parse_digits(1, 2)
        .filter(|(day, end)| (1..=31).contains(day) && !end.is_at_separator_and_char(":.", is_digit))?;
    Some((day, end.match_word(&ORDINALS).unwrap_or(end)))
}

/// Returns whether `word`, in lower case, is a month's name or its abbreviation.
pub fn is_month_name(word: &str) -> bool {
    MONTH_NAMES.get(word).is_some_and(|(_, is_certain)| *is_certain)
}

fn parse_month_name(at: Cursor<'_>) -> Option<(u32, bool, Cursor<'_>)> {
    let (word, end) = at.take_while(is_letter);
    let (month, is_certain) = *MONTH_NAMES.get(&*(word.len() >= 3).then(|| to_lowercase(word))?)?;
    Some((month, is_certain && !matches!(word, "may" | "mar" | "march" | "dec"), end))
}

/// Parses an unambiguous month name at `at` as a date without a day or a year.
pub fn parse_standalone_month(at: Cursor<'_>) -> Match<'_> {
    let (month, _, end) = parse_month_name(at).filter(|(_, is_certain, _)| *is_certain)?;
    let fact = Fact::Date(Date { month: Some(month), ..Date::default() });
    // On its own, `April` may be a person.
    let is_claim = at.is_at(|c| c.is_ascii_uppercase()) && ends_with_any(at.get_preceding_text(), &MONTH_PREPOSITIONS);
    Some((if is_claim { Value::new("month", [fact]) } else { Value::from_hint(fact) }, end))
}

/// Parses `2026年11月27日`, `令和8年11月`, `十一月三日至五日`, `2026년 11월 27일`.
fn parse_east_asian_date(at: Cursor<'_>) -> Match<'_> {
    if at.is_at(is_letter) {
        return None;
    }
    let era = ERAS.iter().find_map(|(name, start)| Some((*start, at.match_word(&[name])?)));
    let year = match era {
        Some((start, next)) => {
            let year = next
                .match_word(&["元年"])
                .map(|end| (1, end))
                .or_else(|| numerals::parse_count(next.skip_spaces(), "年"));
            year.map(|(year, end)| (start + year, end))
        }
        None => numerals::parse_count(at, "年년").filter(|(year, _)| *year >= 1000),
    };
    let month = numerals::parse_count(year.map_or(at, |(_, end)| end.skip_spaces()), "月월");
    let Some((month, end)) = month.filter(|(month, _)| (1..=12).contains(month)) else {
        return year.map(|(year, end)| (Value::new("year", [Fact::Number(year.into())]), end));
    };
    let date = Date { year: year.map(|(year, _)| year), month: Some(month), day: None };
    let day = |at| numerals::parse_count(at, "日号號일").map(|(day, end)| (Date { day: Some(day), ..date }, end));
    let Some((first, end)) = day(end.skip_spaces()) else { return Some((build_date_value([vec![date]]), end)) };
    Some(match end.match_word(&["至", "到", "-", "~", "〜", "から"]).and_then(day) {
        Some((last, end)) => (build_date_value([vec![first, last]]), end),
        None => (build_date_value([vec![first]]), end),
    })
}

/// What a number from `start` to `end` may mean as a date, though it does not look like one: `27th`, `27.11`,
/// `20261127`.
pub fn parse_compact_date(start: Cursor<'_>, end: Cursor<'_>) -> Option<Date> {
    let text = start.slice_to_cursor(end);
    let is_span = |next: Cursor<'_>| next.match_char("以間间内").is_some();
    if end.match_word(&ORDINALS[..7]).is_some() || end.match_char("日号일").is_some_and(|next| !is_span(next)) {
        return Some(Date { day: Some(text.parse().ok()?), ..Date::default() });
    }
    let dashed = match text.len() {
        8 => format!("{}-{}-{}", text.get(..4)?, text.get(4..6)?, text.get(6..)?),
        6 if end.skip_spaces().parse_digits(6, 6).is_some() => {
            format!("20{}-{}-{}", text.get(..2)?, text.get(2..4)?, text.get(4..)?)
        }
        _ => return None,
    };
    Some(parse_layout("Y-m-d", Cursor::new(&dashed))?.0[0])
}

/// Parses `27.11`, `11/27` and `11-27`, which are dates only if the other side has that date.
pub fn parse_yearless_date(at: Cursor<'_>) -> Option<(Date, Cursor<'_>)> {
    let (dates, end) = ["d.m", "m/d", "d/m", "m-d"].iter().find_map(|layout| parse_layout(layout, at))?;
    (!end.is_at_separator_and_char("./-,", is_digit)).then_some((dates[0], end))
}
