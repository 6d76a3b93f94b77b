//! Units of measure and currencies, so that `30 s` is not supported by `30 ms`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Cursor, Decimal};
use crate::normalize::{is_letter, is_unspaced};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Dimension {
    Duration,
    /// Months and years, which are no fixed number of seconds.
    Months,
    Size,
    Bits,
    Length,
    Mass,
    Volume,
    Percent,
    Temperature,
    Currency,
}

/// One meaning of a unit's spelling.
#[derive(Debug, Clone, Copy, PartialEq)]
struct UnitMeaning {
    dimension: Dimension,
    /// The size in the dimension's base unit. For currencies and temperatures it is only an identifier.
    scale: f64,
}

/// The spellings of each unit, in lower case. A spelling that occurs in several rows has all their meanings.
#[rustfmt::skip]
const UNITS: &[(Dimension, f64, &str)] = {
    use Dimension::*;
    &[
        (Duration, 1e-9, "ns nanosecond nanoseconds nanos нс"),
        (Duration, 1e-6, "us μs usec microsecond microseconds micros мкс"),
        (Duration, 1e-3, "ms msec msecs millis millisecond milliseconds millisekunden мс миллисекунд 毫秒 ミリ秒"),
        (Duration, 1.0, "s sec secs second seconds sekunde sekunden secondes segundos с сек секунд секунды секунду 秒"),
        (Duration, 60.0, "m min mins minute minutes minuten minutos мин минут минуты минуту 分钟 分間"),
        (Duration, 3600.0, "h hr hrs hour hours stunde stunden heure heures horas ч час часа часов 小时 時間"),
        (Duration, 86400.0, "d day days tag tage tagen jour jours días dias день дня дней суток 天 日間"),
        (Duration, 604_800.0, "week weeks woche wochen semaines semanas неделя недели недель 周 週間"),
        (Months, 1.0, "month months monat monate monaten mois meses месяц месяца месяцев 个月 ヶ月 か月"),
        (Months, 12.0, "year years jahr jahre jahren ans años anos лет 年間"),
        (Size, 1.0, "b byte bytes байт байта 字节 バイト"),
        (Size, 1e3, "k kb kib kilobyte kilobytes кб"), (Size, 1024.0, "k kb kib ki kilobyte kilobytes кб"),
        (Size, 1e6, "m mb mib megabyte megabytes мб"), (Size, 1_048_576.0, "m mb mib mi megabyte megabytes мб"),
        (Size, 1e9, "g gb gib gigabyte gigabytes гб"), (Size, 1_073_741_824.0, "g gb gib gi gigabyte gigabytes гб"),
        (Size, 1e12, "t tb tib terabyte terabytes тб"), (Size, 1_099_511_627_776.0, "t tb tib terabyte terabytes тб"),
        (Bits, 1.0, "bit bits bps"), (Bits, 1e3, "kbit kbps"), (Bits, 1e6, "mbit mbps"), (Bits, 1e9, "gbit gbps"),
        (Length, 1e-3, "mm millimetres millimeters мм 毫米"), (Length, 1e-2, "cm centimetres centimeters см 厘米"),
        (Length, 1.0, "m metre metres meter meters м метров метра 米"),
        (Length, 1e3, "km kilometre kilometres kilometer kilometers км 公里"),
        (Length, 0.3048, "ft foot feet"), (Length, 1609.344, "mi mile miles"),
        (Mass, 1e-6, "mcg μg мкг"), (Mass, 1e-3, "mg milligrams мг 毫克"), (Mass, 1.0, "g gram grams gramm 克"),
        (Mass, 1e3, "kg kilogram kilograms кг 公斤"), (Mass, 1e6, "t tonne tonnes ton tons tonnen тонн 吨"),
        (Mass, 453.592_37, "lb lbs pound pounds"),
        (Volume, 1e-3, "ml millilitres milliliters мл 毫升"), (Volume, 1.0, "l litre litres liter liters л литров"),
        (Percent, 1.0, "% percent prozent процентов процента"),
        (Temperature, 1.0, "°c celsius"), (Temperature, 2.0, "°f fahrenheit"),
        (Currency, 1.0, "$ usd dollar dollars долларов доллара 美元 ドル"),
        (Currency, 2.0, "€ eur euro euros евро 欧元 ユーロ"),
        (Currency, 3.0, "£ gbp pound pounds фунтов 英镑"),
        (Currency, 4.0, "¥ jpy yen иен 円 日元"),
        (Currency, 5.0, "¥ cny rmb yuan юаней 元"),
        (Currency, 6.0, "₽ rub ruble rubles rouble roubles руб рубль рубля рублей 卢布 ルーブル"),
        (Currency, 7.0, "chf franc francs franken"), (Currency, 8.0, "₹ inr rupee rupees"), (Currency, 9.0, "₩ krw"),
        (Currency, 10.0, "pln zł"), (Currency, 11.0, "$ cad dollar dollars"), (Currency, 12.0, "$ aud dollar dollars"),
        (Currency, 13.0, "sek kr"), (Currency, 14.0, "nok kr"), (Currency, 15.0, "dkk kr"), (Currency, 16.0, "uah ₴ грн"),
    ]
};

static UNIT_MEANINGS: LazyLock<HashMap<&str, Vec<UnitMeaning>>> = LazyLock::new(|| {
    let mut meanings: HashMap<_, Vec<_>> = HashMap::new();
    for &(dimension, scale, spellings) in UNITS {
        for spelling in spellings.split(' ') {
            meanings.entry(spelling).or_default().push(UnitMeaning { dimension, scale });
        }
    }
    meanings
});

/// The unit that a text gives to a number.
#[derive(Debug, Clone)]
pub struct Unit {
    pub spelling: String,
    meanings: Vec<UnitMeaning>,
    /// The spelling may be no unit at all, as a single letter may. It then conflicts only within its dimension.
    is_uncertain: bool,
}

impl Unit {
    /// Looks up a unit by its `spelling`, in any case.
    pub fn from_spelling(spelling: &str) -> Option<Self> {
        let lowercase = spelling.to_lowercase();
        let meanings = UNIT_MEANINGS.get(lowercase.as_str())?.clone();
        let is_uncertain = spelling.chars().count() == 1 && spelling.starts_with(is_letter) && spelling != "s"
            || ["us", "tag", "min", "mi", "ans"].contains(&lowercase.as_str());
        Some(Self { spelling: spelling.into(), meanings, is_uncertain })
    }

    /// Returns the unit that a field's name ends with: `took_ms`, `durationMs`, `Latency (ms)`.
    pub fn from_field_name(name: &str) -> Option<Self> {
        let name = name.trim_end_matches([')', ']']);
        let separator = name.rfind(['_', '-', '.', '(', '[']).map(|at| at + 1);
        let camel_case = name.rfind(char::is_uppercase).filter(|&at| name[..at].ends_with(char::is_lowercase));
        Self::from_spelling(&name[separator.max(camel_case)?..]).filter(|unit| !unit.is_uncertain)
    }

    /// Returns whether one number cannot have both units.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let mut pairs = self.meanings.iter().flat_map(|own| other.meanings.iter().map(move |other| (own, other)));
        let is_comparable = !self.is_uncertain && !other.is_uncertain
            || pairs.clone().any(|(own, other)| own.dimension == other.dimension);
        is_comparable && pairs.all(|(own, other)| own != other)
    }

    /// Returns whether `amount` of this unit equals `other_amount` of `other`, as `30 s` equals `30000 ms`.
    pub fn is_equivalent(&self, amount: &Decimal, other: &Self, other_amount: &Decimal) -> bool {
        let ratio = amount.to_f64() / other_amount.to_f64();
        let mut pairs = self.meanings.iter().flat_map(|own| other.meanings.iter().map(move |other| (own, other)));
        pairs.any(|(own, other)| {
            own.dimension == other.dimension
                && !matches!(own.dimension, Dimension::Currency | Dimension::Temperature)
                && own.scale != other.scale
                && (ratio * own.scale / other.scale - 1.0).abs() < 1e-12
        })
    }

    fn is_currency(&self) -> bool {
        self.meanings.iter().all(|meaning| meaning.dimension == Dimension::Currency)
    }
}

/// Returns the unit of the number from `start` to `end`: a currency before it, a unit after it, or its field's.
pub fn find_unit(start: Cursor<'_>, end: Cursor<'_>) -> Option<Unit> {
    let before = start.get_preceding_text().trim_end_matches([' ', '-']);
    let word = get_last_word(before, |c| c.is_ascii_alphabetic());
    let prefix =
        if word.is_empty() { &before[before.floor_char_boundary(before.len().saturating_sub(1))..] } else { word };
    let currency =
        Unit::from_spelling(prefix).filter(|unit| unit.is_currency() && !prefix.contains(char::is_lowercase));
    match (currency, parse_suffix(end.skip_optional_char(" -"))) {
        // In `USD 30 EUR 40` and `30 USD 40 EUR`, either may be meant.
        (Some(mut currency), Some(suffix)) if !word.is_empty() || suffix.is_currency() => {
            currency.meanings.extend(suffix.meanings);
            Some(currency)
        }
        (currency, suffix) => currency.or(suffix).or_else(|| find_field_unit(before)),
    }
}

fn parse_suffix(at: Cursor<'_>) -> Option<Unit> {
    let (word, end) = at.skip_optional_char("°").take_while(is_letter);
    if !word.is_empty() {
        // The `s` of `3 s3` and the `ms` of `3 ms=5` start something else.
        return Unit::from_spelling(at.slice_to_cursor(end))
            .filter(|_| !end.is_at(|c| c.is_ascii_digit() || "_=".contains(c)));
    }
    // Symbols and East Asian units have no word boundary after them.
    let max_length = if at.is_at(is_unspaced) { 4 } else { 1 };
    let rest = at.get_remaining_text();
    let prefixes = rest.char_indices().take(max_length).map(|(offset, c)| &rest[..offset + c.len_utf8()]);
    prefixes.filter_map(Unit::from_spelling).last()
}

fn find_field_unit(before: &str) -> Option<Unit> {
    let name = before.trim_end_matches(['"', ' ']).strip_suffix(['=', ':'])?.trim_end_matches(['"', '\'', ' ']);
    Unit::from_field_name(get_last_word(name, |c| c.is_alphanumeric() || "_-.()[]".contains(c)))
}

/// Returns the run of at most 32 characters that satisfy `predicate` at the end of `text`.
fn get_last_word(text: &str, predicate: fn(char) -> bool) -> &str {
    let start = text.char_indices().rev().take(32).take_while(|&(_, c)| predicate(c)).last();
    start.map_or("", |(start, _)| &text[start..])
}
