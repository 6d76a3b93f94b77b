//! Character formatting that changes the meaning of text (superscript, subscript, strikethrough), rendered as plain
//! text.

use std::borrow::Cow;

/// The delimiter on both sides of strikethrough text, as in Markdown.
pub const STRIKETHROUGH_MARKER: &str = "~~";

/// The position of text relative to the baseline.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum VerticalAlign {
    #[default]
    Baseline,
    Superscript,
    Subscript,
}

impl VerticalAlign {
    /// Converts a signed distance above the baseline.
    pub fn from_rise(rise: f32) -> VerticalAlign {
        match rise {
            0.0 => VerticalAlign::Baseline,
            ..0.0 => VerticalAlign::Subscript,
            _ => VerticalAlign::Superscript,
        }
    }

    /// Converts the numeric code that Word and Excel store.
    pub fn from_code(code: usize) -> VerticalAlign {
        match code {
            1 => VerticalAlign::Superscript,
            2 => VerticalAlign::Subscript,
            _ => VerticalAlign::Baseline,
        }
    }

    /// Parses a keyword of Word, CSS or OpenDocument, or a distance above the baseline in any unit.
    pub fn from_name(value: &str) -> VerticalAlign {
        let value = value.split_whitespace().next().unwrap_or_default();
        match value.trim_end_matches(|unit: char| !unit.is_ascii_digit()).parse::<f32>() {
            Ok(rise) => VerticalAlign::from_rise(rise),
            _ if value.starts_with("super") => VerticalAlign::Superscript,
            _ if value.starts_with("sub") => VerticalAlign::Subscript,
            _ => VerticalAlign::Baseline,
        }
    }

    /// Returns the superscript or subscript form of a digit or sign.
    pub fn convert_character(self, character: char) -> Option<char> {
        let index = match character {
            '+' => 10,
            '-' | '−' | '–' | '\u{2011}' => 11,
            digit => digit.to_digit(10)? as usize,
        };
        match self {
            VerticalAlign::Baseline => None,
            VerticalAlign::Superscript => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻".chars().nth(index),
            VerticalAlign::Subscript => "₀₁₂₃₄₅₆₇₈₉₊₋".chars().nth(index),
        }
    }
}

/// The resolved formatting of a run of text.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct CharacterFormat {
    pub vertical_align: VerticalAlign,
    pub is_strikethrough: bool,
}

impl CharacterFormat {
    /// Applies the properties that `change` sets.
    pub fn with_override(self, change: FormatOverride) -> CharacterFormat {
        CharacterFormat {
            vertical_align: change.vertical_align.unwrap_or(self.vertical_align),
            is_strikethrough: change.is_strikethrough.unwrap_or(self.is_strikethrough),
        }
    }

    /// Applies a style inheritance `chain`, nearest style first.
    pub fn with_styles(self, mut chain: impl Iterator<Item = FormatOverride>) -> CharacterFormat {
        chain.next().map_or(self, |nearest| self.with_styles(chain).with_override(nearest))
    }

    /// Renders `text` that has this format throughout.
    pub fn render_text<'a>(self, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        let mut text = text.into();
        if self.is_strikethrough {
            mark_strikethrough(text.to_mut(), 0);
        }
        text
    }
}

/// The properties that a style or tag sets. Unset properties are inherited.
#[derive(Clone, Copy, Default)]
pub struct FormatOverride {
    pub vertical_align: Option<VerticalAlign>,
    pub is_strikethrough: Option<bool>,
}

impl FormatOverride {
    /// Returns the properties that the HTML or FictionBook element `name` sets.
    pub fn from_tag(name: &str) -> FormatOverride {
        let vertical_align = match name {
            "sup" => Some(VerticalAlign::Superscript),
            "sub" => Some(VerticalAlign::Subscript),
            _ => None,
        };
        FormatOverride {
            vertical_align,
            is_strikethrough: matches!(name, "s" | "del" | "strike" | "strikethrough").then_some(true),
        }
    }
}

/// The formats of a line, each with its start offset. Producers split runs arbitrarily, so lines are rendered whole.
#[derive(Clone, Default)]
pub struct InlineFormatting(Vec<(usize, CharacterFormat)>);

impl InlineFormatting {
    /// The format of the last run.
    pub fn get_current_format(&self) -> CharacterFormat {
        self.0.last().map(|(_, formatting)| *formatting).unwrap_or_default()
    }

    /// Sets the format of the text appended to `line` from now on.
    pub fn set_format(&mut self, line: &str, formatting: CharacterFormat) {
        self.0.pop_if(|(start, _)| *start == line.len());
        if formatting != self.get_current_format() {
            self.0.push((line.len(), formatting));
        }
    }

    /// Renders the formats of `line`. The last format carries over to the next line.
    pub fn render_line(&mut self, line: String) -> String {
        if self.0.is_empty() {
            return line;
        }
        let mut rendered = String::with_capacity(line.len());
        let mut start = 0;
        let mut formatting = CharacterFormat::default();
        let last = self.get_current_format();
        let mut strikethrough_start = None;
        for (end, next) in self.0.drain(..).chain([(line.len(), last)]) {
            let after = if next.vertical_align == VerticalAlign::Baseline { &line[end..] } else { "" };
            if formatting.is_strikethrough {
                strikethrough_start.get_or_insert(rendered.len());
            }
            push_aligned_text(&mut rendered, &line[..start], &line[start..end], after, formatting.vertical_align);
            if let Some(from) = strikethrough_start.take_if(|_| !next.is_strikethrough || end == line.len()) {
                mark_strikethrough(&mut rendered, from);
            }
            (start, formatting) = (end, next);
        }
        self.set_format("", last);
        rendered
    }
}

/// The text of a spreadsheet cell. Cells with different formats can share it.
#[derive(Default)]
pub struct RichText {
    pub text: String,
    /// The formats that override the cell's, each with its start offset.
    pub runs: Vec<(usize, CharacterFormat)>,
}

impl RichText {
    /// Renders the text for a cell whose own format is `cell`.
    pub fn render_text(&self, cell: CharacterFormat) -> Cow<'_, str> {
        if self.runs.is_empty() {
            return cell.render_text(&self.text);
        }
        let mut character_formats = InlineFormatting::default();
        character_formats.set_format("", cell);
        self.runs
            .iter()
            .for_each(|(start, formatting)| character_formats.set_format(&self.text[..*start], *formatting));
        character_formats.render_line(self.text.clone()).into()
    }
}

/// Wraps `text[from..]` in strikethrough markers, leaving surrounding white space outside.
fn mark_strikethrough(text: &mut String, from: usize) {
    let from = text.len() - text[from..].trim_start_matches(is_blank).len();
    if from < text.len() {
        text.insert_str(text.trim_end_matches(is_blank).len(), STRIKETHROUGH_MARKER);
        text.insert_str(from, STRIKETHROUGH_MARKER);
    }
}

/// Appends `text`, using superscript or subscript digits only next to other digits (`10⁶`, `log₂8`). Elsewhere digits
/// stay plain so that searches match (`m2`, `H2O`).
fn push_aligned_text(output: &mut String, before: &str, text: &str, after: &str, vertical_align: VerticalAlign) {
    if vertical_align == VerticalAlign::Baseline {
        return output.push_str(text);
    }
    let is_in_number =
        |character: char| vertical_align.convert_character(character).is_some() || matches!(character, '.' | ',' | ' ');
    let follows_digit = before.strip_suffix(['.', ',']).unwrap_or(before).ends_with(is_digit);
    if follows_digit
        && vertical_align == VerticalAlign::Superscript
        && let Some(raised) = convert_superscript_term(text)
    {
        return output.push_str(&raised);
    }
    let precedes_digit = text.ends_with(is_digit) && after.starts_with(is_digit);
    let head = if follows_digit { text.len() - text.trim_start_matches(is_in_number).len() } else { 0 };
    let tail = if precedes_digit { text.trim_end_matches(is_in_number).len() } else { text.len() };
    output.extend(text.char_indices().map(|(offset, character)| {
        vertical_align.convert_character(character).filter(|_| !(head..tail).contains(&offset)).unwrap_or(character)
    }));
}

/// Converts a one-letter exponent or footnote mark (`2ⁿ⁻¹`, `1,200ᵇ`). Ordinal suffixes such as `1st` and `2e` are not
/// converted.
fn convert_superscript_term(text: &str) -> Option<String> {
    if text.matches(char::is_alphabetic).count() != 1 {
        return None;
    }
    text.chars().map(|character| if character == ' ' { Some(character) } else { to_superscript(character) }).collect()
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{AD}' | '\u{200B}' | '\u{FEFF}')
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Returns `character` and its superscript form, if it is a letter that has one.
fn find_superscript_letter(character: char) -> Option<(char, char)> {
    "abcdfghijkmnptxyz".chars().zip("ᵃᵇᶜᵈᶠᵍʰⁱʲᵏᵐⁿᵖᵗˣʸᶻ".chars()).find(|(plain, _)| *plain == character)
}

fn to_superscript(character: char) -> Option<char> {
    VerticalAlign::Superscript
        .convert_character(character)
        .or(find_superscript_letter(character).map(|(_, raised)| raised))
}
