//! Maps character codes to text, trying the most reliable source first.

use foldhash::HashMap;
use hayro_cmap::BfString;
use hayro_font::{CharCode, FontGlyph, StandardFont};
use hayro_syntax::object::{Array, Dict, Name, Stream};
use unicode_normalization::UnicodeNormalization;

use super::{CodeEncoding, Font, get_descendant_font};
use crate::layout::graphics::UNKNOWN;

impl Font<'_> {
    /// Returns the text of `code`, if any source maps it.
    pub(super) fn decode_code(&self, code: CharCode) -> Option<String> {
        let stated = || self.to_unicode.as_ref()?.lookup_bf_string(code.value).map(into_string);
        stated()
            .filter(|text| is_valid_text(text))
            .or_else(|| self.map_code_by_named_encoding(code))
            .or_else(|| map_code_with_font(self.load_program()?, code).filter(|text| is_valid_text(text)))
            .or_else(|| self.map_code_by_numbered_name(code))
            .or_else(|| self.map_code_by_glyph_id(code).filter(|text| is_valid_text(text)))
    }

    fn map_code_by_named_encoding(&self, code: CharCode) -> Option<String> {
        let is_plain = self.codes == CodeEncoding::OneByte
            && !self.has_name_containing("Symbol")
            && !self.has_name_containing("Dingbats");
        let encoding = match &*self.dict.get::<Name>("Encoding").filter(|_| is_plain)? {
            b"WinAnsiEncoding" => encoding_rs::WINDOWS_1252,
            b"MacRomanEncoding" => encoding_rs::MACINTOSH,
            _ => return None,
        };
        let text = encoding.decode_without_bom_handling(&[code.value as u8]).0.into_owned();
        (!text.contains(char::is_control)).then_some(text)
    }

    /// Bitmap fonts from TeX and from printer drivers name each glyph by its code: `a65`, `c65`, `G41`, `65`.
    fn map_code_by_numbered_name(&self, code: CharCode) -> Option<String> {
        let byte = u8::try_from(code.value).ok().filter(|_| self.codes == CodeEncoding::OneByte)?;

        let differences = self.dict.get::<Dict>("Encoding")?.get::<Array>("Differences")?;
        let has_name_for = |byte: u8| {
            let decimal = byte.to_string();
            let hexadecimal = format!("G{byte:02X}");
            let is_its_name = |name: &str| {
                name == hexadecimal
                    || name.strip_suffix(&decimal).is_some_and(|prefix| matches!(prefix, "" | "a" | "c" | "C" | "char"))
            };
            differences.filter_iter::<Name>().any(|name| is_its_name(name.as_str()))
        };
        // Codes that start at the very bottom were given out in order of use, and are not ASCII.
        if !has_name_for(byte) || (1..=4).all(has_name_for) {
            return None;
        }
        match byte {
            // TeX's two text encodings keep their ligatures here.
            11..=15 | 27..=31 => Some(["ff", "fi", "fl", "ffi", "ffl"][usize::from(byte % 16 - 11)].into()),
            b' '..=b'~' | 0xC0.. => Some(char::from(byte).into()),
            _ => None,
        }
    }

    /// Looks `code` up in the character map of a fully embedded font program.
    fn map_code_by_glyph_id(&self, code: CharCode) -> Option<String> {
        let descriptor = get_descendant_font(&self.dict).get::<Dict>("FontDescriptor")?;
        let loaded = self.load_program().filter(|_| descriptor.contains_key("FontFile2"))?;
        let glyph = loaded.map_code(code).to_u32();
        let characters = self.characters_by_glyph.get_or_init(|| {
            let program = descriptor.get::<Stream>("FontFile2").and_then(|program| program.decoded_data().ok());
            invert_character_map(&program.unwrap_or_default())
        });
        characters.get(&glyph).filter(|_| glyph != 0).map(char::to_string)
    }

    /// Converts `text` to searchable form, without ligatures, presentation forms or private-use codes.
    pub(super) fn normalize_text(&self, text: &str, advance: f64) -> String {
        let mut plain = String::new();
        for c in text.chars() {
            match c {
                // A soft hyphen with a width is visible.
                '\u{AD}' if advance > 0.0 => plain.push('-'),
                '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{FEFF}' => {}
                '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}' => {}
                '\u{2F00}'..='\u{2FDF}'
                | '\u{FB00}'..='\u{FDFF}'
                | '\u{FE10}'..='\u{FE4F}'
                | '\u{FE70}'..='\u{FEFC}' => {
                    plain.extend(c.nfkc().skip_while(|part| *part == ' '));
                }
                '\u{E000}'..='\u{F8FF}' => plain.push_str(&self.map_private_use_characters(c)),
                _ => plain.push(if c.is_whitespace() { ' ' } else { c }),
            }
        }
        plain
    }

    fn map_private_use_characters(&self, c: char) -> String {
        let low_byte = c as u8;
        let text = match c {
            // Adobe's small capitals and old-style figures.
            '\u{F721}'..='\u{F7FF}' => char::from(low_byte),
            // Pieces of tall brackets.
            '\u{F8E5}'..='\u{F8FE}' => return String::new(),
            '\u{F020}'..='\u{F0FF}' if self.has_name_containing("Symbol") => {
                let symbol = self.loader.cache.standard_font(StandardFont::Symbol, &self.loader.substitutes);
                let text =
                    symbol.and_then(|font| map_code_with_font(&font, CharCode { value: low_byte.into(), len: 1 }));
                return text.unwrap_or(UNKNOWN.into());
            }
            '\u{F020}' => ' ',
            '\u{F06F}' | '\u{F0A8}' if self.has_name_containing("dings") => '☐',
            '\u{F0FD}' | '\u{F0FE}' if self.has_name_containing("dings") => '☒',
            '\u{F0FB}' if self.has_name_containing("dings") => '✗',
            '\u{F0FC}' if self.has_name_containing("dings") => '✓',
            _ if c == '\u{F0B7}' || self.has_name_containing("dings") || self.has_name_containing("Symbol") => '•',
            _ => UNKNOWN,
        };
        text.into()
    }

    fn has_name_containing(&self, part: &str) -> bool {
        self.dict.get::<Name>("BaseFont").is_some_and(|name| name.as_str().contains(part))
    }
}

fn map_code_with_font(font: &hayro_font::Font, code: CharCode) -> Option<String> {
    match font.glyph(font.map_code(code), code) {
        FontGlyph::Outline(glyph) => glyph.as_unicode().map(into_string),
        FontGlyph::Type3(glyph) => glyph.as_unicode().map(into_string),
    }
}

fn into_string(text: BfString) -> String {
    match text {
        BfString::Char(c) => c.into(),
        BfString::String(text) => text,
    }
}

fn invert_character_map(program: &[u8]) -> HashMap<u32, char> {
    let mut characters = HashMap::default();
    let Some(program) = skrifa::Font::new(program.to_vec(), 0) else { return characters };
    for (character, glyph) in program.charmap().unicodes().filter(|_| !program.charmap().unicode_is_mac_roman()) {
        // The lowest is the plainest: a space before a no-break space.
        characters.entry(glyph.to_u32()).or_insert(char::from_u32(character).unwrap_or(UNKNOWN));
    }
    characters
}

fn is_valid_text(text: &str) -> bool {
    !text.chars().any(|c| c == UNKNOWN || c.is_control() && !c.is_whitespace())
}
