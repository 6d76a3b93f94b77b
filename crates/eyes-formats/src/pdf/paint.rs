//! The part of the graphics state that decides whether something painted can be seen: colour, opacity and clipping.

use hayro_font::kurbo::Rect;
use hayro_syntax::object::{Dict, Name, Object};

use super::objects::{has_name, iter_array};

/// Colours that differ by less in every channel are indistinguishable.
const MIN_CONTRAST: f32 = 0.03;
/// Paint with a lower alpha is invisible.
const MIN_ALPHA: f32 = 0.02;

/// An approximate RGB colour.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Color([f32; 3]);

impl Color {
    pub const BLACK: Color = Color([0.0; 3]);
    pub const WHITE: Color = Color([1.0; 3]);

    /// Converts one grey, three RGB or four CMYK `components`.
    pub fn from_components(components: &[f64]) -> Option<Color> {
        let rgb = match *components {
            [grey] => [grey; 3],
            [red, green, blue] => [red, green, blue],
            [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black)),
            _ => return None,
        };
        Some(Color(rgb.map(|channel| channel.clamp(0.0, 1.0) as f32)))
    }

    /// Whether text of this colour cannot be seen on `background`.
    pub fn is_indistinguishable_from(self, background: Color) -> bool {
        self.0.iter().zip(background.0).all(|(own, other)| (own - other).abs() < MIN_CONTRAST)
    }
}

/// The colour space families, by what is known about their colours.
#[derive(Clone, Copy, PartialEq)]
pub enum ColorSpace {
    /// Grey, RGB or CMYK, according to the number of components.
    Process,
    /// An opaque colour that is not evaluated, such as a spot colour.
    Special,
    /// A pattern, which can leave the background visible.
    Pattern,
}

impl ColorSpace {
    /// Classifies the colour space `name`, which is either built in or defined in `resources`.
    pub fn from_name(name: &Name, resources: &Dict) -> ColorSpace {
        let defined = resources.get::<Name>(name).or_else(|| iter_array(resources, name.as_str()).next()?.into_name());
        match &**defined.as_ref().unwrap_or(name) {
            b"DeviceGray" | b"DeviceRGB" | b"DeviceCMYK" | b"CalGray" | b"CalRGB" | b"ICCBased" => ColorSpace::Process,
            b"Pattern" => ColorSpace::Pattern,
            _ => ColorSpace::Special,
        }
    }
}

/// The transparency settings of an `ExtGState` dictionary. `None` leaves a setting unchanged.
#[derive(Clone, Copy, Default)]
pub struct Transparency {
    alpha: Option<f32>,
    has_blend_mode: Option<bool>,
    has_soft_mask: Option<bool>,
}

impl Transparency {
    /// Reads the settings of the graphics state dictionary `parameters`.
    pub fn from_dict(parameters: &Dict) -> Self {
        let is_normal = has_name(parameters, "BM", "Normal") || has_name(parameters, "BM", "Compatible");
        Transparency {
            alpha: parameters.get("ca"),
            has_blend_mode: parameters.contains_key("BM").then_some(!is_normal),
            has_soft_mask: parameters.get::<Object>("SMask").map(|mask| mask.into_dict().is_some()),
        }
    }
}

/// How fills and text are painted.
#[derive(Clone, Copy)]
pub struct PaintState {
    pub color_space: ColorSpace,
    /// The fill colour, if it is known.
    pub color: Option<Color>,
    /// The operand of `Tr`.
    pub render_mode: u8,
    pub line_width: f64,
    /// The bounding box of the clipping path.
    pub clip: Rect,
    /// Whether the clipping path is exactly `clip`.
    pub is_clip_exact: bool,
    alpha: f32,
    has_blend_mode: bool,
    has_soft_mask: bool,
    /// Whether an enclosing form is composited with transparency.
    is_in_translucent_form: bool,
}

impl PaintState {
    /// Returns the initial state of a page with these `bounds`.
    pub fn new(bounds: Rect) -> Self {
        PaintState {
            color_space: ColorSpace::Process,
            color: Some(Color::BLACK),
            render_mode: 0,
            line_width: 1.0,
            clip: bounds,
            is_clip_exact: true,
            alpha: 1.0,
            has_blend_mode: false,
            has_soft_mask: false,
            is_in_translucent_form: false,
        }
    }

    /// Selects `color_space` and a fill colour in it.
    pub fn set_color(&mut self, color_space: ColorSpace, components: &[f64]) {
        self.color_space = color_space;
        self.color = Color::from_components(components).filter(|_| color_space == ColorSpace::Process);
    }

    /// Applies the settings that `transparency` has.
    pub fn apply_transparency(&mut self, transparency: Transparency) {
        self.alpha = transparency.alpha.unwrap_or(self.alpha);
        self.has_blend_mode = transparency.has_blend_mode.unwrap_or(self.has_blend_mode);
        self.has_soft_mask = transparency.has_soft_mask.unwrap_or(self.has_soft_mask);
    }

    /// Intersects the clipping path with a path that has these `bounds`.
    pub fn intersect_clip(&mut self, bounds: Rect, is_rectangle: bool) {
        self.clip = self.clip.intersect(bounds);
        self.is_clip_exact &= is_rectangle;
    }

    /// Enters a form. If `is_translucent`, or if this state is, nothing in the form hides what is beneath it.
    pub fn enter_form(&mut self, is_translucent: bool) {
        self.is_in_translucent_form = is_translucent || self.is_composited() || self.alpha < 1.0;
    }

    /// Whether what is painted within `clip` completely replaces what is beneath it.
    pub fn is_opaque(&self) -> bool {
        self.alpha >= 1.0 && self.is_clip_exact && !self.is_composited()
    }

    /// Whether text leaves no mark, because it is neither filled nor stroked or is fully transparent.
    pub fn is_text_unpainted(&self) -> bool {
        matches!(self.render_mode, 3 | 7) || self.is_text_only_filled() && self.alpha < MIN_ALPHA
    }

    /// Returns the colour in which text appears, if it is known.
    pub fn get_text_color(&self) -> Option<Color> {
        self.color.filter(|_| self.is_text_only_filled() && !self.has_blend_mode)
    }

    fn is_text_only_filled(&self) -> bool {
        matches!(self.render_mode, 0 | 4)
    }

    fn is_composited(&self) -> bool {
        self.has_blend_mode || self.has_soft_mask || self.is_in_translucent_form
    }
}
