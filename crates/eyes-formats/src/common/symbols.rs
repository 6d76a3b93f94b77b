//! Symbol fonts, whose glyphs differ from their character codes: in Symbol, "5 mg" displays as "5 μg".

/// A font with a non-Unicode glyph assignment.
#[derive(Clone, Copy, PartialEq)]
pub enum SymbolFont {
    Symbol,
    Wingdings,
    Wingdings2,
}

/// Symbol's codes 0x20 to 0x7E, and 0xA0 to 0xE5.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";

impl SymbolFont {
    /// Returns the symbol font called `name`, if it is one.
    pub fn from_name(name: &str) -> Option<SymbolFont> {
        match name.trim() {
            "Symbol" => Some(SymbolFont::Symbol),
            "Wingdings 2" => Some(SymbolFont::Wingdings2),
            name if name.starts_with("Wingdings") || name == "Webdings" => Some(SymbolFont::Wingdings),
            _ => None,
        }
    }

    /// Maps a code, plain or offset by U+F000, to the displayed character. Ornaments become a bullet.
    pub fn map_character(self, character: char) -> char {
        let code = match character as usize {
            code @ (0x21..=0xFF | 0xF020..=0xF0FF) => code & 0xFF,
            _ => return character,
        };
        let mapped = match (self, code) {
            (_, 0x20) => Some(' '),
            (SymbolFont::Symbol, ..0xA0) => SYMBOL_LOW.chars().nth(code - 0x20),
            (SymbolFont::Symbol, 0xF2) => Some('∫'),
            (SymbolFont::Symbol, _) => SYMBOL_HIGH.chars().nth(code - 0xA0),
            (SymbolFont::Wingdings, 0x4A) => Some('☺'),
            (SymbolFont::Wingdings, 0x4C) => Some('☹'),
            (SymbolFont::Wingdings, 0x28) => Some('☎'),
            (SymbolFont::Wingdings, 0x6F..=0x72 | 0xA8) | (SymbolFont::Wingdings2, 0xA3) => Some('☐'),
            (SymbolFont::Wingdings, 0x78 | 0xFD) | (SymbolFont::Wingdings2, 0x51 | 0x53 | 0x54) => Some('☒'),
            (SymbolFont::Wingdings, 0xFE) | (SymbolFont::Wingdings2, 0x52) => Some('☑'),
            (SymbolFont::Wingdings, 0xFB) | (SymbolFont::Wingdings2, 0x4F) => Some('✗'),
            (SymbolFont::Wingdings, 0xFC) | (SymbolFont::Wingdings2, 0x50) => Some('✓'),
            (SymbolFont::Wingdings, 0xDF | 0xE7) => Some('←'),
            (SymbolFont::Wingdings, 0xE0 | 0xE8) => Some('→'),
            _ => None,
        };
        mapped.unwrap_or('•')
    }

    /// Maps every character of `text`.
    pub fn map_text(self, text: &str) -> String {
        text.chars().map(|character| self.map_character(character)).collect()
    }

    /// Maps only the codes offset by U+F000, as slides require.
    pub fn map_private_use_characters(self, text: &str) -> String {
        text.chars()
            .map(|character| if character > '\u{FF}' { self.map_character(character) } else { character })
            .collect()
    }
}

/// Returns the symbol for a checked or unchecked box.
pub fn format_checkbox(is_checked: bool) -> &'static str {
    if is_checked { "☒" } else { "☐" }
}
