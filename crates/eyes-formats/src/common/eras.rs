//! Years counted from the start of an era, as Japanese and Taiwanese spreadsheets show them: `令和8年5月17日`.
//!
//! The formatter does not know their letters, `g` and `e`, so those are spelled out in the format before it is parsed.

type Date = (i32, u32, u32);

/// The first day, and the names for `g`, `gg` and `ggg`. The latest comes first.
type Era = (Date, [&'static str; 3]);

const JAPAN: &[Era] = &[
    ((2019, 5, 1), ["R", "令", "令和"]),
    ((1989, 1, 8), ["H", "平", "平成"]),
    ((1926, 12, 25), ["S", "昭", "昭和"]),
    ((1912, 7, 30), ["T", "大", "大正"]),
    ((1868, 1, 1), ["M", "明", "明治"]),
];
const TAIWAN: &[Era] = &[((1912, 1, 1), ["民國", "民國", "中華民國"])];

/// A year within a named era.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EraYear {
    names: [&'static str; 3],
    year: i32,
}

impl EraYear {
    /// Returns the era year of `date`, or `None` unless the locale of `code`, such as `[$-411]`, has eras.
    pub fn from_format(code: &str, date: impl FnOnce() -> Option<Date>) -> Option<Self> {
        let locale = code.strip_prefix("[$-")?.split(']').next()?;
        let eras = [("411", "ja-JP", JAPAN), ("404", "zh-TW", TAIWAN)];
        let (.., eras) = eras.into_iter().find(|(id, name, _)| locale.ends_with(id) || locale.starts_with(name))?;
        let date = date()?;
        let (start, names) = eras.iter().find(|(start, _)| *start <= date)?;
        Some(Self { names: *names, year: date.0 - start.0 + 1 })
    }

    /// Replaces the era placeholders `g` and `e` in the format `code` with literals.
    pub fn substitute_era_placeholders(self, code: &str) -> String {
        let mut spelled = String::new();
        let mut rest = code;
        while let Some(first) = rest.chars().next() {
            let up_to = |closer| rest[1..].find(closer).map_or(rest.len(), |end| end + 2);
            let length = match first {
                '"' => up_to('"'),
                '[' => up_to(']'),
                '\\' => rest.ceil_char_boundary(2),
                _ => rest.len() - rest.trim_start_matches(first).len(),
            };
            let (part, tail) = rest.split_at(length);
            let is_number =
                tail.starts_with("eneral") || first == 'e' && tail.starts_with(['+', '-']) && spelled.ends_with('0');
            match first {
                'G' if is_number => return code.to_owned(),
                'g' | 'G' => spelled += &format!("\"{}\"", self.names[length.min(3) - 1]),
                'e' if self.year == 1 && code.contains("gannen") => spelled += "\"元\"",
                'e' if !is_number => spelled += &format!("\"{:0width$}\"", self.year, width = length.min(2)),
                _ => spelled += part,
            }
            rest = tail;
        }
        spelled
    }
}
