//! Character codes to text and widths.
//!
//! Decompressing and parsing font programs dominates the cost of a short document. The font dictionary is therefore
//! consulted first, and the program is loaded only for codes that the dictionary does not map.

mod text;
mod widths;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use hayro_cmap::CMap;
use hayro_font::{CMapResolverFn, CharCode, FontCache, FontQuery, FontResolverFn, StandardFont};
use hayro_syntax::object::{Dict, Name, ObjRef, Object, Stream};

use super::objects::{decode_stream, has_name, iter_array};
use crate::layout::graphics::UNKNOWN;

/// What one character code draws.
#[derive(Clone, Copy)]
pub struct Symbol {
    /// In ems, along the direction of writing.
    pub advance: f64,
    pub text: Text,
}

/// The characters of a glyph.
#[derive(Clone, Copy)]
pub enum Text {
    One(char),
    /// An index into [`Font::long_texts`].
    Many(u32),
}

/// The fonts that one thread has loaded.
#[derive(Default)]
pub struct Fonts<'a> {
    loader: Rc<Loader<'a>>,
    fonts: Vec<Font<'a>>,
    by_source: HashMap<&'a [u8], usize>,
    by_reference: HashMap<ObjRef, usize>,
}

impl<'a> Fonts<'a> {
    /// Returns the index of the font `dict`. An empty dictionary gives Helvetica, as in a viewer.
    pub fn add_font(&mut self, dict: Dict<'a>) -> usize {
        *self.by_source.entry(dict.data()).or_insert_with(|| {
            self.fonts.push(Font::new(dict, self.loader.clone()));
            self.fonts.len() - 1
        })
    }

    /// The font called `name` in a page's list of fonts, which is not parsed again if an earlier page had it.
    pub fn add_named_font(&mut self, list: &Dict<'a>, name: &Name) -> usize {
        let reference = list.get_ref(name);
        let known = reference.and_then(|reference| self.by_reference.get(&reference).copied());
        known.unwrap_or_else(|| {
            let font = match list.get(name) {
                None if reference.is_some() => {
                    self.fonts.push(Font {
                        is_damaged: true,
                        is_missing: true,
                        ..Font::new(Dict::empty(), self.loader.clone())
                    });
                    self.fonts.len() - 1
                }
                dict => self.add_font(dict.unwrap_or_default()),
            };
            self.by_reference.extend(reference.map(|reference| (reference, font)));
            font
        })
    }

    /// Returns the font at `index`.
    pub fn get_mut(&mut self, index: usize) -> &mut Font<'a> {
        &mut self.fonts[index]
    }
}

struct Loader<'a> {
    cache: FontCache<'a>,
    substitutes: FontResolverFn,
    cmaps: CMapResolverFn,
}

impl Default for Loader<'_> {
    fn default() -> Self {
        let substitutes: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(_) => Some(StandardFont::Helvetica.get_font_data()),
        });
        Loader { cache: FontCache::new(), substitutes, cmaps: Arc::new(hayro_cmap::load_embedded) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum CodeEncoding {
    OneByte,
    /// Two bytes, which are also the key to the widths.
    Identity,
    /// Variable length, as defined by the font's CMap.
    Mapped,
}

/// A font dictionary with its cached code mappings.
pub struct Font<'a> {
    dict: Dict<'a>,
    loader: Rc<Loader<'a>>,
    loaded: OnceCell<Option<hayro_font::Font<'a>>>,
    characters_by_glyph: OnceCell<HashMap<u32, char>>,
    codes: CodeEncoding,
    to_unicode: Option<CMap>,
    widths: widths::Widths,
    default_width: Option<f64>,
    short_symbols: Vec<Option<Symbol>>,
    long_symbols: HashMap<CharCode, Symbol>,
    pub long_texts: Vec<String>,
    pub is_vertical: bool,
    pub is_type_3: bool,
    pub is_damaged: bool,
    /// It is missing from the file, and its codes could mean anything.
    is_missing: bool,
    /// Whether this is a subset font whose codes are assigned from 33 in order of use, and so are not ASCII.
    pub is_renumbered: bool,
    /// The height of the letters over the stated size. Type 3 fonts may draw at any scale.
    pub scale: f64,
}

impl<'a> Font<'a> {
    fn new(dict: Dict<'a>, loader: Rc<Loader<'a>>) -> Self {
        let codes = match (has_name(&dict, "Subtype", "Type0"), has_name(&dict, "Encoding", "Identity-H")) {
            (false, _) => CodeEncoding::OneByte,
            (true, true) => CodeEncoding::Identity,
            (true, false) => CodeEncoding::Mapped,
        };
        let to_unicode = dict.get::<Stream>("ToUnicode").map(|stream| decode_stream(&stream));
        let is_missing = |key| dict.get_ref(key).is_some() && dict.get::<Object>(key).is_none();
        let is_damaged = to_unicode.as_ref().is_some_and(|(_, is_intact)| !is_intact)
            || ["ToUnicode", "Encoding", "Widths"].into_iter().any(is_missing);
        let (widths, default_width) = match codes {
            CodeEncoding::OneByte => (widths::parse_simple_widths(&dict), None),
            CodeEncoding::Identity => widths::parse_composite_widths(&dict),
            CodeEncoding::Mapped => (Vec::new(), None),
        };
        let is_type_3 = has_name(&dict, "Subtype", "Type3");
        let mut font = Font {
            is_type_3,
            scale: if is_type_3 { widths::estimate_scale(&widths) } else { 1.0 },
            is_renumbered: has_name(&dict, "Subtype", "TrueType") && dict.get("FirstChar") == Some(33_u8),
            to_unicode: to_unicode.and_then(|(data, _)| CMap::parse(&data, hayro_cmap::load_embedded)),
            dict,
            loader,
            loaded: OnceCell::new(),
            characters_by_glyph: OnceCell::new(),
            codes,
            widths,
            default_width,
            short_symbols: vec![None; 256],
            long_symbols: HashMap::default(),
            long_texts: Vec::new(),
            is_vertical: false,
            is_damaged,
            is_missing: false,
        };
        font.is_vertical =
            codes == CodeEncoding::Mapped && font.load_program().is_some_and(|loaded| !loaded.is_horizontal());
        font
    }

    /// The code that `bytes`, which is not empty, starts with.
    #[inline]
    pub fn read_code(&self, bytes: &[u8]) -> CharCode {
        if self.codes == CodeEncoding::Mapped
            && let Some(loaded) = self.load_program()
        {
            return loaded.read_code(bytes, 0);
        }
        match (self.codes, bytes) {
            (CodeEncoding::Identity | CodeEncoding::Mapped, [high, low, ..]) => {
                CharCode { value: u16::from_be_bytes([*high, *low]).into(), len: 2 }
            }
            _ => CharCode { value: bytes[0].into(), len: 1 },
        }
    }

    /// Returns the text and the advance of `code`.
    #[inline]
    pub fn get_symbol(&mut self, code: CharCode) -> Symbol {
        let short = self.short_symbols.get(code.value as usize);
        let known = short.map_or_else(|| self.long_symbols.get(&code), Option::as_ref);
        known.copied().unwrap_or_else(|| self.resolve_symbol(code))
    }

    #[cold]
    fn resolve_symbol(&mut self, code: CharCode) -> Symbol {
        let advance = self.compute_advance(code);
        let text = self
            .decode_code(code)
            .filter(|_| !self.is_missing)
            .map_or(UNKNOWN.into(), |text| self.normalize_text(&text, advance));
        let mut characters = text.chars();
        let text = match (characters.next(), characters.next()) {
            (Some(only), None) => Text::One(only),
            _ => {
                self.long_texts.push(text);
                Text::Many(self.long_texts.len() as u32 - 1)
            }
        };
        let symbol = Symbol { advance, text };
        match self.short_symbols.get_mut(code.value as usize) {
            Some(slot) => *slot = Some(symbol),
            None => drop(self.long_symbols.insert(code, symbol)),
        }
        symbol
    }

    fn load_program(&self) -> Option<&hayro_font::Font<'a>> {
        let Loader { cache, substitutes, cmaps } = &*self.loader;
        let load = || match self.dict.is_empty() {
            true => cache.standard_font(StandardFont::Helvetica, substitutes),
            false => cache.font(&self.dict, substitutes, cmaps),
        };
        self.loaded.get_or_init(load).as_ref()
    }

    fn compute_advance(&self, code: CharCode) -> f64 {
        let before = &self.widths[..self.widths.partition_point(|(first, ..)| *first <= code.value)];
        let listed = before.last().filter(|(_, last, _)| code.value <= *last).map(|(.., width)| *width);
        listed.or(self.default_width).unwrap_or_else(|| match self.load_program() {
            Some(loaded) if self.is_vertical => -loaded.code_advance(code).y / 1000.0,
            Some(loaded) => loaded.code_advance(code).x / 1000.0,
            None => 0.5,
        })
    }
}

/// The part of a composite font that describes its glyphs.
fn get_descendant_font<'a>(font: &Dict<'a>) -> Dict<'a> {
    iter_array(font, "DescendantFonts").find_map(Object::into_dict).unwrap_or_default()
}
