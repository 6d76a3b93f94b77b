//! List numbering. Files store only the numbering rules, so the displayed labels are computed here.

use std::collections::HashMap;

use super::flow::BULLET;

/// The maximum nesting depth of a list.
pub const LEVELS: usize = 10;
const MAX_TEMPLATE_CHARS: usize = 100;

/// The numeral system of a list level.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum NumberStyle {
    #[default]
    None,
    Bullet,
    Decimal,
    TwoDigits,
    Ordinal,
    LowerRoman,
    UpperRoman,
    Chinese,
    Letters(&'static str),
}

impl NumberStyle {
    pub const LOWER: NumberStyle = NumberStyle::Letters("abcdefghijklmnopqrstuvwxyz");
    pub const UPPER: NumberStyle = NumberStyle::Letters("ABCDEFGHIJKLMNOPQRSTUVWXYZ");

    /// Word's number formats: the code in DOC and RTF, the name in DOCX, and the style. Others fall back to decimal.
    const WORD: &[(usize, &str, NumberStyle)] = &[
        (1, "upperRoman", NumberStyle::UpperRoman),
        (2, "lowerRoman", NumberStyle::LowerRoman),
        (3, "upperLetter", NumberStyle::UPPER),
        (4, "lowerLetter", NumberStyle::LOWER),
        (5, "ordinal", NumberStyle::Ordinal),
        (11, "japaneseCounting", NumberStyle::Chinese),
        (18, "decimalEnclosedCircle", NumberStyle::Letters("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳")),
        (20, "aiueoFullWidth", NumberStyle::Letters("アイウエオカキクケコサシスセソタチツテトナニヌネノ")),
        (22, "decimalZero", NumberStyle::TwoDigits),
        (23, "bullet", NumberStyle::Bullet),
        (24, "ganada", NumberStyle::Letters("가나다라마바사아자차카타파하")),
        (30, "ideographTraditional", NumberStyle::Letters("甲乙丙丁戊己庚辛壬癸")),
        (33, "taiwaneseCounting", NumberStyle::Chinese),
        (35, "taiwaneseCountingThousand", NumberStyle::Chinese),
        (37, "chineseCounting", NumberStyle::Chinese),
        (39, "chineseCountingThousand", NumberStyle::Chinese),
        (47, "hebrew2", NumberStyle::Letters("אבגדהוזחטיכלמנסעפצקרשת")),
        (58, "russianLower", NumberStyle::Letters("абвгдежзиклмнопрстуфхцчшщыэюя")),
        (59, "russianUpper", NumberStyle::Letters("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ")),
        (60, "α, β, γ, ...", NumberStyle::Letters("αβγδεζηθικλμνξοπρστυφχψω")),
        (255, "none", NumberStyle::None),
    ];

    /// Converts a number format code of DOC or RTF.
    pub fn from_word_code(code: usize) -> NumberStyle {
        Self::WORD.iter().find(|kind| kind.0 == code).map_or(NumberStyle::Decimal, |kind| kind.2)
    }

    /// Converts a number format name of DOCX.
    pub fn from_word_name(name: &str) -> NumberStyle {
        Self::WORD.iter().find(|kind| kind.1 == name).map_or(NumberStyle::Decimal, |kind| kind.2)
    }

    /// Converts the notation of HTML and OpenDocument, which name a style by its first numeral.
    pub fn from_first_numeral(example: &str) -> NumberStyle {
        match example.chars().next() {
            None => NumberStyle::None,
            Some('i') => NumberStyle::LowerRoman,
            Some('I') => NumberStyle::UpperRoman,
            Some('0') => NumberStyle::TwoDigits,
            Some('一') => NumberStyle::Chinese,
            Some(first) => (Self::WORD.iter().map(|kind| kind.2))
                .find(|kind| matches!(kind, NumberStyle::Letters(letters) if letters.starts_with(first)))
                .unwrap_or(NumberStyle::Decimal),
        }
    }

    /// Formats `number` in this style.
    pub fn format_number(self, number: u32) -> String {
        match (self, number) {
            (NumberStyle::None | NumberStyle::Bullet, _) => String::new(),
            (NumberStyle::TwoDigits, _) => format!("{number:02}"),
            (NumberStyle::Ordinal, _) => {
                let last = if number % 100 / 10 == 1 { 0 } else { number as usize % 10 };
                format!("{number}{}", ["th", "st", "nd", "rd"].get(last).unwrap_or(&"th"))
            }
            (NumberStyle::UpperRoman, 1..4000) => format_roman(number),
            (NumberStyle::LowerRoman, 1..4000) => format_roman(number).to_lowercase(),
            (NumberStyle::Chinese, 1..100) => {
                let tens = if number >= 20 { format_chinese_digit(number / 10) } else { "" };
                [tens, if number >= 10 { "十" } else { "" }, format_chinese_digit(number % 10)].concat()
            }
            (NumberStyle::Letters(letters), 1..800) => {
                let index = number as usize - 1;
                let count = letters.chars().count();
                letters.chars().skip(index % count).take(1).collect::<String>().repeat(index / count + 1)
            }
            _ => number.to_string(),
        }
    }
}

fn format_roman(number: u32) -> String {
    let mut text = "M".repeat(number as usize / 1000);
    for (unit, symbols) in [(100, b"CDM"), (10, b"XLC"), (1, b"IVX")] {
        let shape = ["", "0", "00", "000", "01", "1", "10", "100", "1000", "02"][(number / unit % 10) as usize];
        text.extend(shape.bytes().map(|index| char::from(symbols[usize::from(index - b'0')])));
    }
    text
}

/// The definition of one list level.
#[derive(Clone, Default)]
pub struct Level {
    pub number_style: NumberStyle,
    pub start: u32,
    /// The label template, in which U+0000 to U+0009 are placeholders for the numbers of those levels.
    pub template: String,
    /// Shows every number in digits, as in "Article IV" followed by "4.1".
    pub is_legal: bool,
    pub never_restarts: bool,
}

/// The definitions of all levels of a list.
pub type Levels = [Level; LEVELS];

/// The current number at each level of one list.
#[derive(Clone, Default)]
pub struct Counters([Option<u32>; LEVELS]);

impl Counters {
    /// Advances the counter at the zero-based `depth` and returns the item's label.
    pub fn next_label<'a>(
        &mut self,
        level_at: impl Fn(usize) -> &'a Level,
        depth: usize,
        restart: Option<u32>,
    ) -> String {
        let depth = depth.min(LEVELS - 1);
        let level = level_at(depth);
        for (index, counter) in self.0.iter_mut().enumerate() {
            if index < depth {
                counter.get_or_insert(level_at(index).start);
            } else if index == depth {
                *counter = restart.or(counter.map(|last| last.saturating_add(1))).or(Some(level.start));
            } else if !level_at(index).never_restarts {
                *counter = None;
            }
        }
        if level.number_style == NumberStyle::Bullet {
            return BULLET.to_owned();
        }
        let mut label = String::new();
        for character in level.template.chars().take(MAX_TEMPLATE_CHARS) {
            let index = character as usize;
            match self.0.get(index) {
                Some(Some(number)) if level.is_legal => label.push_str(&number.to_string()),
                Some(Some(number)) => label.push_str(&level_at(index).number_style.format_number(*number)),
                Some(None) => {}
                None => label.push(character),
            }
        }
        label
    }
}

/// Word's lists, in DOCX, DOC and RTF alike. Paragraphs name an instance; instances of one definition count together.
#[derive(Default)]
pub struct WordNumbering {
    pub definitions: HashMap<usize, Levels>,
    pub instances: HashMap<usize, Instance>,
    counters: HashMap<usize, Counters>,
}

/// A use of a list definition, with its overrides.
#[derive(Default)]
pub struct Instance {
    pub definition: usize,
    pub levels: HashMap<usize, Level>,
    /// Numbers that a level starts again at, when this instance first uses it.
    pub restarts: HashMap<usize, u32>,
}

impl WordNumbering {
    /// Advances list `instance` at `depth` and returns the label, which is empty if the instance is unknown.
    pub fn next_label(&mut self, instance: usize, depth: usize) -> String {
        let Some(instance) = self.instances.get_mut(&instance) else { return String::new() };
        let Some(levels) = self.definitions.get(&instance.definition) else { return String::new() };
        let restart = instance.restarts.remove(&depth);
        let level_at = |index| instance.levels.get(&index).unwrap_or(&levels[index]);
        self.counters.entry(instance.definition).or_default().next_label(level_at, depth, restart)
    }
}

/// PowerPoint's numbers, which count the neighbouring paragraphs of one level and scheme.
#[derive(Default)]
pub struct SlideNumbering([Option<(NumberingScheme, u32)>; LEVELS]);

/// The automatic numbering of a slide paragraph.
#[derive(Clone, Copy, PartialEq)]
pub struct NumberingScheme {
    pub number_style: NumberStyle,
    pub affixes: (&'static str, &'static str),
    pub start: u32,
}

impl SlideNumbering {
    /// Returns the label of the next paragraph. Call it for every non-empty paragraph, numbered or not.
    pub fn next_label(&mut self, depth: usize, scheme: Option<NumberingScheme>) -> String {
        let depth = depth.min(LEVELS - 1);
        let last = self.0[depth];
        self.0[depth..].fill(None);
        let Some(scheme) = scheme else { return String::new() };
        let number = last.filter(|last| last.0 == scheme).map_or(scheme.start, |last| last.1.saturating_add(1));
        self.0[depth] = Some((scheme, number));
        [scheme.affixes.0, &scheme.number_style.format_number(number), scheme.affixes.1].concat()
    }
}

fn format_chinese_digit(digit: u32) -> &'static str {
    ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"][digit as usize]
}
