//! True answers and answers with one value corrupted, over generated texts in four languages.
//!
//! A sentence has a slot for each value. The answer is in a language of its own and spells each value its own way.

use eyes_check::draft::Draft;
use eyes_check::schema::Schema;
use fastrand::Rng;
use serde_json::json;

use crate::with_text;

/// In English, Russian, Chinese and Japanese. `D` is a date, `T` a time, `N` an amount, `C` a count, `V` a version,
/// `P` a path, `A` an address, `H` a host with a port, and `I` an identifier.
const SENTENCES: [[&str; 4]; 4] = [
    [
        "The buyer shall pay {N} under order {I} by {D}, no later than {T}.",
        "Покупатель оплачивает {N} руб. по заказу {I} до {D}, не позднее {T}.",
        "买方应根据订单{I}于{D}{T}之前支付{N}卢布。",
        "買主は注文{I}に基づき、{D}の{T}までに{N}ルーブルを支払う。",
    ],
    [
        "At {T} the client {A} failed to reach {H} after {C} attempts.",
        "В {T} клиент {A} не смог подключиться к {H} после {C} попыток.",
        "客户端{A}在{T}尝试{C}次后仍无法连接{H}。",
        "{T}にクライアント{A}は{C}回試行しても{H}に接続できなかった。",
    ],
    [
        "Release {V}, shipped on {D}, moves the settings to {P}.",
        "В версии {V} от {D} настройки перенесены в {P}.",
        "{D}发布的版本{V}把配置移到了{P}。",
        "{D}公開のバージョン{V}で設定は{P}に移動した。",
    ],
    [
        "Job {I} wrote {C} rows to {P}, costing {N} in all.",
        "Задача {I} записала {C} строк в {P}, всего на {N} руб.",
        "任务{I}向{P}写入了{C}行，共计{N}卢布。",
        "ジョブ{I}は{P}に{C}行を書き込み、合計{N}ルーブルかかった。",
    ],
];
const ENGLISH_MONTHS: &str = "January February March April May June July August September October November December";
const RUSSIAN_MONTHS: &str = "января февраля марта апреля мая июня июля августа сентября октября ноября декабря";

struct Slot {
    kind: char,
    numbers: [u32; 4],
}

impl Slot {
    fn new(kind: char, rng: &mut Rng) -> Self {
        let ranges = match kind {
            'D' => [2019..2040, 1..13, 1..29, 0..1],
            'T' => [0..24, 0..60, 0..1, 0..1],
            'N' => [1..1000, 0..1000, 0..1000, 0..100],
            'V' => [0..20, 0..30, 0..30, 0..1],
            _ => [2..255, 0..255, 1..255, 1024..9999],
        };
        Self { kind, numbers: ranges.map(|range| rng.u32(range)) }
    }

    /// As `language` may write it, or with `None` as a schema asks for it.
    fn generate_literal(&self, language: Option<usize>, rng: &mut Rng) -> String {
        let [a, b, c, d] = self.numbers;
        let month = |names: &str| names.split(' ').nth(b as usize - 1).unwrap().to_owned();
        let (twelve, late) = ((a + 11) % 12 + 1, usize::from(a >= 12));
        match (self.kind, language.map(|language| (language, rng.usize(..3)))) {
            ('D', Some((0, 0))) => format!("{c} {} {a}", month(ENGLISH_MONTHS)),
            ('D', Some((0, 1))) => format!("{} {c}, {a}", &month(ENGLISH_MONTHS)[..3]),
            ('D', Some((1, 0))) => format!("{c} {} {a} г.", month(RUSSIAN_MONTHS)),
            ('D', Some((1, _))) => format!("{c:02}.{b:02}.{a}"),
            ('D', Some((3, 0))) => format!("令和{}年{b}月{c}日", a - 2018),
            ('D', Some((3, 1))) => to_full_width(&format!("{a}年{b}月{c}日")),
            ('D', Some((2 | 3, _))) => format!("{a}年{b}月{c}日"),
            ('D', _) => format!("{a}-{b:02}-{c:02}"),
            ('T', Some((0, 0))) => format!("{twelve}:{b:02} {}", ["a.m.", "PM"][late]),
            ('T', Some((1, 0))) => format!("{a} ч. {b:02} мин."),
            ('T', Some((2, 0))) => format!("{}{twelve}点{b}分", ["上午", "下午"][late]),
            ('T', Some((3, 0 | 1))) => format!("{a}時{b}分"),
            ('T', _) => format!("{a:02}:{b:02}"),
            ('N', Some((1, 0))) => format!("{a}\u{a0}{b:03}\u{a0}{c:03},{d:02}"),
            ('N', Some((1, _))) => format!("{a} {b:03} {c:03},{d:02}"),
            ('N', Some((2, 0))) => format!("{}.{}{c:03}{d:02}万", a * 100 + b / 10, b % 10),
            ('N', Some((3, 0))) => to_full_width(&format!("{a},{b:03},{c:03}.{d:02}")),
            ('N', Some(_)) => format!("{a},{b:03},{c:03}.{d:02}"),
            ('N', None) => format!("{a}{b:03}{c:03}.{d:02}"),
            ('C', Some((3, 0))) => to_full_width(&a.to_string()),
            ('C', _) => a.to_string(),
            ('V', Some((_, 0))) => format!("v{a}.{b}.{c}"),
            ('V', _) => format!("{a}.{b}.{c}"),
            ('P', _) => format!("/srv/app{a}/{}", ["main.toml", "data/part-7.csv", "cache"][b as usize % 3]),
            ('A', _) => format!("10.{a}.{b}.{c}"),
            ('H', _) => format!("db{a}.example.com:{d}"),
            _ => [format!("INV-{d}-{a:04}"), format!("job_{d}"), format!("e{a:02x}f{d}")][b as usize % 3].clone(),
        }
    }

    /// The spelling with one digit changed or, in a path or host, sometimes a letter.
    fn corrupt_value(&self, literal: &str, rng: &mut Rng) -> String {
        let in_letters = matches!(self.kind, 'P' | 'H') && rng.bool();
        let mut chars: Vec<char> = literal.chars().collect();
        let locations =
            (0..chars.len()).filter(|&at| if in_letters { chars[at].is_alphabetic() } else { chars[at].is_numeric() });
        let at = rng.choice(locations.collect::<Vec<_>>()).unwrap();
        let (first, count) = if in_letters { ('a', 26) } else { (if chars[at].is_ascii() { '0' } else { '０' }, 10) };
        chars[at] =
            char::from_u32(first as u32 + (chars[at] as u32 - first as u32 + rng.u32(1..count)) % count).unwrap();
        chars.into_iter().collect()
    }
}

fn to_full_width(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii() { char::from_u32(c as u32 + 0xFEE0).unwrap() } else { c }).collect()
}

fn fill_sentence(sentence: &str, slots: &[Slot], spellings: &[String]) -> String {
    slots
        .iter()
        .zip(spellings)
        .fold(sentence.into(), |text, (slot, literal)| text.replace(&format!("{{{}}}", slot.kind), literal))
}

/// Whether the check flags one generated answer, and the answer with its source.
fn run_check(case: usize, corrupt: bool, as_schema: bool, rng: &mut Rng) -> (bool, String) {
    let (language, sentences) = (case % 4, SENTENCES[case / 4 % 4]);
    let kinds = sentences[0].split('{').skip(1).filter_map(|rest| rest.chars().next());
    let slots: Vec<Slot> = kinds.map(|kind| Slot::new(kind, rng)).collect();
    let mut spell = |language| slots.iter().map(|slot| slot.generate_literal(language, rng)).collect::<Vec<_>>();
    let sentence = fill_sentence(sentences[language], &slots, &spell(Some(language)));
    let answer_language = case / 16 % 4;
    let mut spellings = spell((!as_schema).then_some(answer_language));
    if corrupt {
        let victim = rng.usize(..slots.len());
        spellings[victim] = slots[victim].corrupt_value(&spellings[victim], rng);
    }
    // Some sources wrap the sentence, as a PDF does.
    let breaks = sentence.match_indices([' ', '，', '、']).map(|(at, mark)| at + mark.len()).collect::<Vec<_>>();
    let (head, tail) = sentence.split_at(rng.choice(breaks).filter(|_| rng.bool()).unwrap_or(sentence.len()));
    let source = format!("Part 1\n{}\n{tail}\nPart 2", head.trim_end());

    if !as_schema {
        let answer = format!("- {} (L2-L3)", fill_sentence(sentences[answer_language], &slots, &spellings));
        return (
            with_text(&source, |shown| Draft::from_answer(&answer, "", shown)).unwrap().has_fault(),
            format!("{answer} <- {source:?}"),
        );
    }
    let type_of = |kind| {
        [('D', "date"), ('T', "time"), ('N', "number"), ('C', "integer")].into_iter().find(|(known, _)| *known == kind)
    };
    let schema = slots.iter().map(|slot| (slot.kind, type_of(slot.kind).map_or("string", |(_, name)| name))).collect();
    let leaves = slots.iter().zip(spellings).map(|(slot, value)| {
        let value = value.parse::<f64>().map_or(json!(value), |number| json!(number));
        (slot.kind, json!({"value": value, "ref": "L2", "quote": sentence}))
    });
    let answer = leaves.collect::<serde_json::Value>().to_string();
    let filled = with_text(&source, |shown| Schema::parse(&schema).unwrap().check_answer(&answer, shown)).unwrap();
    (filled.has_fault(), format!("{answer} <- {source:?}"))
}

#[test]
fn flags_every_corruption_with_few_false_positives() {
    const CASES: usize = 1024;
    let mut rng = Rng::with_seed(2026);
    for as_schema in [false, true] {
        let mut wrongly = |corrupt| {
            let verdicts = (0..CASES).map(|case| run_check(case, corrupt, as_schema, &mut rng));
            verdicts.filter(|(flagged, _)| *flagged != corrupt).map(|(_, case)| case).collect::<Vec<_>>()
        };
        let (missed, false_alarms) = (wrongly(true), wrongly(false));
        println!("schema {as_schema}: of {CASES}, {} missed, {} false alarms", missed.len(), false_alarms.len());
        assert_eq!(missed, [""; 0]);
        assert!(false_alarms.len() * 50 < CASES, "{false_alarms:#?}");
    }
}
