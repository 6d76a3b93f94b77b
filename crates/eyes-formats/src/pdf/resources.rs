//! The named resources of a content stream, each parsed on first use.

use foldhash::HashMap;
use hayro_syntax::object::{Array, Dict, Name};

use super::font::Fonts;
use super::paint::{ColorSpace, Transparency};

/// The settings of an `ExtGState` dictionary that affect text.
#[derive(Clone, Copy, Default)]
pub struct ExtendedState {
    pub transparency: Transparency,
    /// The font index and size.
    pub font: Option<(usize, f64)>,
}

/// The resources of one content stream. `'c` is the lifetime of the stream, from which names are borrowed.
pub struct Resources<'r, 'c, 'a> {
    pub dict: &'r Dict<'a>,
    categories: HashMap<&'static str, Dict<'a>>,
    fonts: HashMap<&'c [u8], usize>,
    color_spaces: HashMap<&'c [u8], ColorSpace>,
    extended_states: HashMap<&'c [u8], ExtendedState>,
}

impl<'r, 'c, 'a> Resources<'r, 'c, 'a> {
    /// Wraps the resource dictionary `dict`.
    pub fn new(dict: &'r Dict<'a>) -> Self {
        Resources {
            dict,
            categories: HashMap::default(),
            fonts: HashMap::default(),
            color_spaces: HashMap::default(),
            extended_states: HashMap::default(),
        }
    }

    /// Returns the dictionary of `category`, and `name` as a key into it.
    pub fn get_entry(&mut self, category: &'static str, name: &'c [u8]) -> Option<(&Dict<'a>, Name<'c>)> {
        Some((
            self.categories.entry(category).or_insert_with(|| self.dict.get(category).unwrap_or_default()),
            Name::new(name)?,
        ))
    }

    /// Returns the index in `fonts` of the font `name`.
    pub fn resolve_font(&mut self, name: &'c [u8], fonts: &mut Fonts<'a>) -> usize {
        if let Some(font) = self.fonts.get(name) {
            return *font;
        }
        let font = match self.get_entry("Font", name) {
            Some((list, name)) => fonts.add_named_font(list, &name),
            None => fonts.add_font(Dict::empty()),
        };
        self.fonts.insert(name, font);
        font
    }

    /// Classifies the colour space `name`.
    pub fn resolve_color_space(&mut self, name: &'c [u8]) -> Option<ColorSpace> {
        if !self.color_spaces.contains_key(name) {
            let (list, key) = self.get_entry("ColorSpace", name)?;
            let color_space = ColorSpace::from_name(&key, list);
            self.color_spaces.insert(name, color_space);
        }
        self.color_spaces.get(name).copied()
    }

    /// Returns the settings of the graphics state dictionary `name`.
    pub fn resolve_extended_state(&mut self, name: &'c [u8], fonts: &mut Fonts<'a>) -> Option<ExtendedState> {
        if !self.extended_states.contains_key(name) {
            let (list, key) = self.get_entry("ExtGState", name)?;
            let parameters = list.get::<Dict>(key)?;
            let font = parameters.get::<Array>("Font").and_then(|font| font.flex_iter().next::<(Dict, f64)>());
            let font = font.map(|(dict, size)| (fonts.add_font(dict), size));
            self.extended_states
                .insert(name, ExtendedState { transparency: Transparency::from_dict(&parameters), font });
        }
        self.extended_states.get(name).copied()
    }
}
