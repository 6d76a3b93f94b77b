//! Numbers, dates and times as a spreadsheet displays them.

use std::borrow::Cow;
use std::collections::HashMap;

use ssfmt::ast::{DatePart, FormatPart};
use ssfmt::date_serial::serial_to_date;
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::eras::EraYear;

/// The serial number of 31 December 9999.
const LAST_DAY: f64 = 2_958_465.0;
/// Excel's limit on the length of a format code.
const MAX_CODE_LENGTH: usize = 255;

/// A workbook's number formats.
#[derive(Default)]
pub struct NumberFormats {
    /// The format id of each cell style.
    pub styles: Vec<usize>,
    pub codes: HashMap<usize, String>,
    parsed: HashMap<(usize, Option<EraYear>), Option<NumberFormat>>,
    text_affixes: HashMap<usize, Option<(String, String)>>,
    options: FormatOptions,
}

impl NumberFormats {
    /// Creates a table with one style that has the format `code`, for chart values.
    pub fn from_code(code: &str) -> Self {
        NumberFormats { styles: vec![0], codes: [(0, code.to_owned())].into(), ..Default::default() }
    }

    /// Selects the 1904 date system of early Excel for Mac.
    pub fn use_1904_date_system(&mut self) {
        self.options.date_system = DateSystem::Date1904;
    }

    /// Whether any format adds a prefix or suffix to text, as `"ID-"@` does.
    pub fn has_text_affixes(&self) -> bool {
        self.codes.values().any(|code| parse_text_affixes(code).is_some())
    }

    /// Formats the text value of a cell with the given `style` index.
    pub fn format_text<'a>(&mut self, text: Cow<'a, str>, style: usize) -> Cow<'a, str> {
        let id = self.styles.get(style).copied().unwrap_or(0);
        match self.text_affixes.entry(id).or_insert_with(|| parse_text_affixes(self.codes.get(&id)?)) {
            Some((before, after)) if !text.is_empty() => format!("{before}{text}{after}").into(),
            _ => text,
        }
    }

    /// Formats the numeric `value` of a cell with the given `style` index.
    pub fn format_number(&mut self, value: f64, style: usize) -> String {
        let id = self.styles.get(style).copied().unwrap_or(0);
        let Some(code) = self.codes.get(&id).map(String::as_str).or_else(|| lookup_builtin_format(id)) else {
            return format_general_number(value);
        };
        let date = || (0.0..=LAST_DAY).contains(&value).then(|| serial_to_date(value, self.options.date_system))?;
        let era_year = EraYear::from_format(code, date);
        let format = self.parsed.entry((id, era_year)).or_insert_with(|| {
            let is_plain = code.eq_ignore_ascii_case("general") || code == "@" || code.len() > MAX_CODE_LENGTH;
            if is_plain {
                None
            } else {
                let code = era_year.map_or_else(|| code.to_owned(), |year| year.substitute_era_placeholders(code));
                NumberFormat::parse(&code).ok().map(|format| fix_month_tokens(&format, &code))
            }
        });
        let Some(format) = format.as_ref().filter(|_| value.abs() < 1e15) else { return format_general_number(value) };
        // Spreadsheets round in decimal: 1.005 displays as 1.01, although the nearest float is smaller. The formatter
        // also truncates integers that it scales by thousands. A small upward adjustment corrects both.
        let is_exact = value.fract() == 0.0 && !is_in_thousands(code);
        let adjusted = if is_exact || value.abs() > 1e11 && value.fract() != 0.0 {
            value
        } else {
            value * (1.0 + 2.0 * f64::EPSILON)
        };
        match format.try_format(adjusted, &self.options) {
            // A date out of range, or a value that its format hides.
            Ok(formatted) if formatted.is_empty() && value != 0.0 => format_general_number(value),
            Ok(formatted) if value < 0.0 && !formatted.contains(|digit| matches!(digit, '1'..='9')) => {
                formatted.replacen('-', "", 1)
            }
            Ok(formatted) => formatted,
            Err(_) => format_general_number(value),
        }
    }
}

/// Whether a comma ends the digits, as in `#,##0,"K"`.
fn is_in_thousands(code: &str) -> bool {
    code.match_indices(',').any(|(offset, _)| {
        code[..offset].ends_with(is_digit_placeholder) && !code[offset + 1..].starts_with(is_digit_placeholder)
    })
}

/// Returns the prefix and suffix that `code` adds to text, unless they are only padding.
fn parse_text_affixes(code: &str) -> Option<(String, String)> {
    let mut before = None;
    let mut formatted = String::new();
    let mut chars = code.chars().take(MAX_CODE_LENGTH);
    while let Some(character) = chars.next() {
        match character {
            '"' => formatted.extend(chars.by_ref().take_while(|character| *character != '"')),
            '\\' => formatted.extend(chars.next()),
            '_' | '*' => drop(chars.next()),
            '[' => drop(chars.find(|character| *character == ']')),
            ';' if before.is_some() => break,
            ';' => formatted.clear(),
            '@' if before.is_none() => before = Some(std::mem::take(&mut formatted)),
            '@' => {}
            _ => formatted.push(character),
        }
    }
    Some((before?, formatted)).filter(|(before, after)| !before.trim().is_empty() || !after.trim().is_empty())
}

/// Corrects the parser, which takes every `m` after an hour as minutes. It means minutes only next to hours or seconds.
fn fix_month_tokens(format: &NumberFormat, code: &str) -> NumberFormat {
    let code = code.to_ascii_lowercase();
    let long_month =
        [("mmmm", DatePart::MonthFull), ("mmm", DatePart::MonthAbbr)].into_iter().find(|(mark, _)| code.contains(mark));
    let mut sections = format.sections().to_vec();
    for section in &mut sections {
        let mut parts: Vec<_> = section
            .parts
            .iter_mut()
            .filter(|part| matches!(part, FormatPart::DatePart(_) | FormatPart::Elapsed(_)))
            .collect();
        let mut has_minutes = false;
        for index in 0..parts.len() {
            let month = match parts[index] {
                FormatPart::DatePart(DatePart::Minute) => DatePart::Month,
                FormatPart::DatePart(DatePart::Minute2) => long_month.map_or(DatePart::Month2, |(_, month)| month),
                _ => continue,
            };
            if !has_minutes && (is_hour_or_second(parts[..index].last()) || is_hour_or_second(parts.get(index + 1))) {
                has_minutes = true;
            } else {
                *parts[index] = FormatPart::DatePart(month);
            }
        }
    }
    NumberFormat::from_sections(sections)
}

/// Applies the General format. Integers keep every digit, so that identifiers remain searchable.
fn format_general_number(value: f64) -> String {
    if (value.fract() == 0.0 || value.abs() >= 1e11) && value.abs() < 1e15 {
        return (value.round() as i64).to_string();
    }
    ssfmt::format_default(value, "General").unwrap_or_else(|_| value.to_string())
}

/// Returns the code of the built-in format `id`. Locale-dependent formats use US English.
fn lookup_builtin_format(id: usize) -> Option<&'static str> {
    match id {
        5 | 6 | 42 => Some("$#,##0;($#,##0)"),
        7 | 8 | 44 => Some("$#,##0.00;($#,##0.00)"),
        41 => Some("#,##0;(#,##0)"),
        43 => Some("#,##0.00;(#,##0.00)"),
        14 => Some("m/d/yyyy"),
        22 => Some("m/d/yyyy h:mm"),
        47 => Some("mm:ss.0"),
        27..=31 | 36 | 50..=58 => Some("yyyy/m/d"),
        32..=35 => Some("h:mm:ss"),
        _ => ssfmt::format_code_from_id(u32::try_from(id).ok()?),
    }
}

fn is_digit_placeholder(character: char) -> bool {
    matches!(character, '0' | '#' | '?')
}

fn is_hour_or_second(part: Option<&&mut FormatPart>) -> bool {
    matches!(
        part,
        Some(
            FormatPart::Elapsed(_)
                | FormatPart::DatePart(DatePart::Hour | DatePart::Hour2 | DatePart::Second | DatePart::Second2)
        )
    )
}
