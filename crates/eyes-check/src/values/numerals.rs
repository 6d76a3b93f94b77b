//! Numbers in words and in Chinese numerals.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Cursor, Decimal, Fact, Match, Value, number};
use crate::normalize::{is_digit, is_letter, to_lowercase};

/// English, Russian in its common cases, German, French and Spanish.
const WORDS: [(u32, &str); 37] = [
    (0, "zero ноль нуль zéro cero"),
    (1, "one once first один одна одно одного одной первый eins uno"),
    (2, "two twice second два две двух второй zwei deux dos"),
    (3, "three third три трех трёх третий drei trois tres"),
    (4, "four fourth четыре четырех четырёх vier quatre cuatro"),
    (5, "five fifth пять пяти fünf cinq cinco"),
    (6, "six sixth шесть шести sechs seis"),
    (7, "seven seventh семь семи sieben siete"),
    (8, "eight eighth восемь восьми acht huit ocho"),
    (9, "nine ninth девять девяти neun neuf nueve"),
    (10, "ten tenth десять десяти zehn dix diez"),
    (11, "eleven одиннадцать одиннадцати elf onze"),
    (12, "twelve dozen двенадцать двенадцати zwölf douze doce"),
    (13, "thirteen тринадцать тринадцати dreizehn treize trece"),
    (14, "fourteen четырнадцать четырнадцати vierzehn quatorze catorce"),
    (15, "fifteen пятнадцать пятнадцати fünfzehn quinze quince"),
    (16, "sixteen шестнадцать шестнадцати sechzehn"),
    (17, "seventeen семнадцать семнадцати siebzehn"),
    (18, "eighteen восемнадцать восемнадцати achtzehn"),
    (19, "nineteen девятнадцать девятнадцати neunzehn"),
    (20, "twenty двадцать двадцати zwanzig vingt veinte"),
    (30, "thirty тридцать тридцати dreißig trente treinta"),
    (40, "forty сорок сорока vierzig quarante cuarenta"),
    (50, "fifty пятьдесят пятидесяти fünfzig cinquante cincuenta"),
    (60, "sixty шестьдесят шестидесяти sechzig soixante sesenta"),
    (70, "seventy семьдесят семидесяти siebzig setenta"),
    (80, "eighty восемьдесят восьмидесяти achtzig ochenta"),
    (90, "ninety девяносто девяноста neunzig noventa"),
    (100, "hundred сто ста hundert cien"),
    (200, "двести двухсот"),
    (300, "триста трехсот трёхсот"),
    (400, "четыреста четырехсот четырёхсот"),
    (500, "пятьсот пятисот"),
    (600, "шестьсот шестисот"),
    (700, "семьсот семисот"),
    (800, "восемьсот восьмисот"),
    (900, "девятьсот девятисот"),
];

/// Powers of ten.
const SCALES: [(i32, &str); 6] = [
    (3, "thousand тыс тысяча тысячи тысяч тысячу tausend tsd mille"),
    (5, "lakh lakhs"),
    (6, "million millions mn млн миллион миллиона миллионов millionen mio millón millones milhões milioni mln"),
    (7, "crore crores"),
    (9, "billion billions bn млрд миллиард миллиарда миллиардов milliarde milliarden mrd milliard milliards"),
    (12, "trillion трлн триллион триллиона триллионов"),
];

fn index_by_word<T: Copy>(table: &[(T, &'static str)]) -> HashMap<&'static str, T> {
    table.iter().flat_map(|(meaning, words)| words.split(' ').map(|word| (word, *meaning))).collect()
}

static NUMBER_WORDS: LazyLock<HashMap<&str, u32>> = LazyLock::new(|| index_by_word(&WORDS));
static SCALE_WORDS: LazyLock<HashMap<&str, i32>> = LazyLock::new(|| index_by_word(&SCALES));

fn look_up_word<'a, T: Copy>(at: Cursor<'a>, table: &HashMap<&str, T>) -> Option<(T, Cursor<'a>)> {
    let (word, end) = at.take_while(is_letter);
    Some((*table.get(&*(!word.is_empty()).then(|| to_lowercase(word))?)?, end))
}

/// Parses a word such as `million` at `at`, and returns its power of ten and its end.
pub fn parse_scale_word(at: Cursor<'_>) -> Option<(i32, Cursor<'_>)> {
    look_up_word(at, &SCALE_WORDS)
}

/// Parses `thirty-five`, `two hundred and ten thousand`, `двести пять`.
pub fn parse_number_words(at: Cursor<'_>) -> Match<'_> {
    let mut total = 0u64;
    let mut group = 0u64;
    let mut upper_bound = u32::MAX;
    let mut end = None;
    let mut next = at;
    loop {
        let after = match (look_up_word(next, &NUMBER_WORDS), parse_scale_word(next)) {
            (Some((100, after)), _) if (1..20).contains(&group) => {
                (group, upper_bound) = (group * 100, 100);
                after
            }
            (Some((number, after)), _) if number < upper_bound => {
                group += u64::from(number);
                upper_bound = [(100, 100), (20, 10)]
                    .iter()
                    .find(|(from, _)| number >= *from)
                    .map_or(0, |(_, upper_bound)| *upper_bound);
                after
            }
            (_, Some((power, after))) if group > 0 || end.is_none() => {
                total = total.saturating_add(group.max(1) * 10u64.pow(power as u32));
                (group, upper_bound) = (0, 1000);
                after
            }
            _ => break,
        };
        (end, next) = (Some(after), after.skip_optional_char("-").skip_spaces());
        next = next.match_word(&["and"]).filter(|_| upper_bound >= 100).map_or(next, Cursor::skip_spaces);
    }
    let end = end?;
    Some((Value::from_hint(Fact::Number(Decimal::parse(&total.saturating_add(group).to_string())?)), end))
}

/// Makes an English or Russian cardinal in words a claim, if it is above three or has a unit: `five`, `two days`.
///
/// Smaller ones are mostly the draft's own counts. In other languages they coincide with common words.
pub fn promote_cardinal(value: &mut Value) {
    const ENGLISH_PREFIXES: [&str; 14] =
        ["one", "two", "twe", "three", "thir", "four", "fort", "five", "fif", "six", "seven", "eigh", "nine", "ten"];
    let (true, [Fact::Number(number)]) = (value.interpretations.is_empty(), &value.implied_facts[..]) else { return };
    let text = value.text.to_lowercase();
    let is_english = text == "eleven" || ENGLISH_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    let is_russian = text.starts_with(|c| ('а'..='я').contains(&c)) && !SCALE_WORDS.contains_key(text.as_str());
    let is_ordinal = ["th", "first", "second", "third", "ый", "ой", "ий"].iter().any(|suffix| text.ends_with(suffix));
    let min_value = if value.unit.is_some() { 2.0 } else { 4.0 };
    if (is_english || is_russian) && !is_ordinal && number.to_f64() >= min_value {
        value.kind = "number";
        value.interpretations.push(std::mem::take(&mut value.implied_facts));
    }
}

const DIGITS: [&str; 10] =
    ["〇零", "一壹壱", "二两兩贰貳弐", "三叁參", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖"];
const UNITS: [(&str, u32); 6] = [("十拾", 1), ("百佰백", 2), ("千仟천", 3), ("万萬만", 4), ("亿億억", 8), ("兆", 12)];
/// After one of these, a single numeral is a count and not part of a word.
const COUNTERS: &str = "个個天日年月次名人件台条條项項周週倍份位家种種回つヶか本度期小分秒时時号元円岁歳";
/// Amounts are summed in millionths, which keeps `1.25万` exact.
const DECIMAL_PLACES: i32 = 6;

fn parse_digit(c: char) -> Option<u128> {
    (!c.is_ascii()).then(|| DIGITS.iter().position(|forms| forms.contains(c)))?.map(|digit| digit as u128)
}

fn parse_multiplier(at: Cursor<'_>) -> Option<(u32, Cursor<'_>)> {
    UNITS.iter().find_map(|(forms, power)| Some((*power, at.match_char(forms)?)))
}

/// Digits with no unit between them, in millionths: `1,200`, `1.5`, `二〇二六`.
fn parse_digit_run(at: Cursor<'_>) -> Option<(u128, Cursor<'_>)> {
    let mut end = at.take_while(is_digit).1;
    if at.is_at(is_digit) {
        while end.is_at_separator_and_char(".,", is_digit) && at.slice_to_cursor(end).len() < 20 {
            end = end.skip_bytes(1).take_while(is_digit).1;
        }
        let amount = Decimal::parse(&at.slice_to_cursor(end).replace(',', ""))?;
        return Some((amount.scale_by_power(DECIMAL_PLACES).to_string().parse().ok()?, end));
    }
    let digits: Vec<char> =
        at.get_remaining_text().chars().take(20).take_while(|c| parse_digit(*c).is_some()).collect();
    let amount = digits.iter().filter_map(|c| parse_digit(*c)).reduce(|sum, digit| sum * 10 + digit)?;
    Some((amount * 10u128.pow(DECIMAL_PLACES as u32), at.skip_bytes(digits.iter().map(|c| c.len_utf8()).sum())))
}

/// Returns an amount, its end, and whether it had a unit.
fn parse_amount(at: Cursor<'_>) -> Option<(Decimal, Cursor<'_>, bool)> {
    let one = 10u128.pow(DECIMAL_PLACES as u32);
    let mut total = 0u128;
    let mut section = 0u128;
    let mut end = at;
    let mut has_unit = false;
    while at.slice_to_cursor(end).len() < 90 {
        let run = parse_digit_run(end);
        let after = run.map_or(end, |(_, after)| after);
        // Chinese typesetting puts a space between figures and characters.
        let Some((power, next)) =
            parse_multiplier(if end.is_at(is_digit) { after.skip_optional_char(" ") } else { after })
        else {
            (section, end) = (section.checked_add(run.map_or(0, |(amount, _)| amount))?, after);
            break;
        };
        let count = run.map(|(amount, _)| amount);
        let scale = 10u128.pow(power);
        if power < 4 {
            section = section.checked_add(count.filter(|count| *count > 0).unwrap_or(one).checked_mul(scale)?)?;
        } else {
            let count = std::mem::take(&mut section).checked_add(count.unwrap_or(0))?;
            // In `三万亿` the larger unit multiplies all that came before it.
            let below = if total < scale * one { std::mem::take(&mut total) } else { 0 };
            total = total.checked_add(count.checked_add(below)?.checked_mul(scale)?)?;
        }
        // Korean parts the groups of one amount: `1억 5천만`.
        let is_parted = next.get_preceding_text().ends_with(['억', '만'])
            && next
                .match_char(" ")
                .and_then(parse_digit_run)
                .and_then(|(_, after)| parse_multiplier(after))
                .is_some_and(|(less, _)| less < power);
        (end, has_unit) = (if is_parted { next.skip_bytes(1) } else { next }, true);
    }
    let sum = Decimal::parse(&total.checked_add(section)?.to_string())?.scale_by_power(-DECIMAL_PLACES);
    (!at.slice_to_cursor(end).is_empty()).then_some((sum, end, has_unit))
}

/// Returns a small whole number followed by one of `marks`: `27日`, `十一月`.
pub fn parse_count<'a>(at: Cursor<'a>, marks: &str) -> Option<(u32, Cursor<'a>)> {
    let (count, end) = match at.peek()? {
        '0'..='9' => at.parse_digits(1, 4)?,
        c if c.is_ascii() => return None,
        _ => parse_amount(at).and_then(|(count, end, _)| Some((count.to_string().parse::<u16>().ok()?.into(), end)))?,
    };
    Some((count, end.skip_optional_char(" ").match_char(marks)?))
}

/// Parses `三十五`, `1億2000万`, `1.5万`.
pub fn parse_east_asian_number(at: Cursor<'_>) -> Match<'_> {
    let in_figures = at.is_at(is_digit);
    let (sum, end, has_unit) = parse_amount(at).filter(|(_, _, has_unit)| *has_unit || !in_figures)?;
    let text = at.slice_to_cursor(end);
    let several = text.chars().count() > 1;
    if in_figures || (has_unit && several && (at.is_at(|c| parse_digit(c).is_some() || c == '十'))) {
        let mut amounts = vec![sum];
        // In `5千米` and `3百分点` the character belongs to the unit of measure.
        if text.ends_with(['千', '百', '兆']) && end.match_char("米克瓦卡分字赫").is_some() {
            amounts.extend(
                parse_digit_run(at).and_then(|(count, _)| Decimal::parse(&format!("{count}e-{DECIMAL_PLACES}"))),
            );
        }
        let mut value = Value::new("number", []);
        value.text = number::apply_sign(at, end, amounts, &mut value).into();
        return Some((value, end));
    }
    let counts = several || end.match_char(COUNTERS).is_some() || at.get_preceding_text().ends_with(['第', '之']);
    counts.then(|| (Value::from_hint(Fact::Number(sum)), end))
}
