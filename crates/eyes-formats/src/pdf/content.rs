//! The content stream interpreter, which collects glyphs and ruling lines. Glyph outlines and image data are never
//! decoded.

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::object::{Dict, Stream};

use super::catalog::Layers;
use super::font::{Fonts, Text};
use super::objects::{decode_stream, decode_text_string, get_rectangle, has_name};
use super::paint::{ColorSpace, PaintState};
use super::paths::{MAX_RULE_THICKNESS, Path};
use super::resources::Resources;
use super::tokens::{Operand, Tokens, is_operator};
use super::visibility::{AreaKind, PaintLog, TextPaint};
use crate::layout::graphics::{Direction, Glyph, PageGraphics, UNKNOWN};

const MAX_FORM_DEPTH: usize = 24;
/// Bounds the content interpreted per page, because nested forms can multiply it exponentially.
const MAX_PAGE_BYTES: usize = 256 << 20;
const MAX_PAGE_GLYPHS: usize = 2_000_000;

/// Text of a smaller size, in points, is not legible.
const MIN_TEXT_SIZE: f32 = 1.0;

/// The part of the graphics state that positions and paints text.
#[derive(Clone)]
struct State {
    transform: Affine,
    font: Option<usize>,
    size: f64,
    character_spacing: f64,
    word_spacing: f64,
    horizontal_scale: f64,
    leading: f64,
    rise: f64,
    paint: PaintState,
}

impl State {
    fn new(transform: Affine, page: Rect) -> Self {
        State {
            transform,
            font: None,
            size: 1.0,
            horizontal_scale: 1.0,
            character_spacing: 0.0,
            word_spacing: 0.0,
            leading: 0.0,
            rise: 0.0,
            paint: PaintState::new(page),
        }
    }
}

/// An open `BMC` or `BDC`.
struct MarkedContent {
    is_hidden: bool,
    /// The index of the first glyph, and the `ActualText` that replaces the glyphs.
    actual_text: Option<(usize, String)>,
}

/// Interprets the content streams of one page.
pub struct Interpreter<'r, 'a> {
    pub graphics: PageGraphics,
    pub paint_log: PaintLog,
    fonts: &'r mut Fonts<'a>,
    layers: &'r Layers,
    /// Text outside it is cropped away.
    page: Rect,
    state: State,
    line: Affine,
    /// How far the text has run from the start of `line`.
    pen: Vec2,
    path: Path,
    sections: Vec<MarkedContent>,
    hidden_sections: usize,
    open_forms: Vec<u32>,
    interpreted_bytes: usize,
    /// Each run of glyphs in a renumbered font, with that font.
    renumbered: Vec<(usize, std::ops::Range<usize>)>,
}

impl<'r, 'a> Interpreter<'r, 'a> {
    /// Creates an interpreter for a page with the crop box `page`.
    pub fn new(fonts: &'r mut Fonts<'a>, layers: &'r Layers, page: Rect) -> Self {
        Interpreter {
            graphics: PageGraphics::default(),
            fonts,
            layers,
            page,
            state: State::new(Affine::IDENTITY, page),
            paint_log: PaintLog::default(),
            line: Affine::IDENTITY,
            pen: Vec2::ZERO,
            path: Path::default(),
            sections: Vec::new(),
            hidden_sections: 0,
            open_forms: Vec::new(),
            interpreted_bytes: 0,
            renumbered: Vec::new(),
        }
    }

    /// Interprets the page's `content`. `is_intact` is false if its decompression or checksum failed.
    pub fn draw_content(&mut self, content: &[u8], is_intact: bool, resources: &Dict<'a>, transform: Affine) {
        self.state = State::new(transform, self.page);
        self.interpret_stream(content, is_intact, resources);
        while !self.sections.is_empty() {
            self.end_marked_content();
        }
    }

    /// Interprets the appearance stream of an annotation. If `is_translucent`, it hides nothing beneath it.
    pub fn draw_appearance(
        &mut self,
        form: &Stream<'a>,
        resources: &Dict<'a>,
        transform: Affine,
        is_translucent: bool,
    ) {
        self.state = State::new(transform, self.page);
        self.state.paint.enter_form(is_translucent);
        self.draw_form(form, resources);
    }

    /// Adds `text` that is visible regardless of the current state, such as the value of a form field.
    pub fn push_visible_text(&mut self, template: Glyph, text: &str) {
        let paint = TextPaint { color: None, is_unpainted: false, is_microscopic: false, clip: self.page };
        self.paint_log.record_text(self.graphics.glyphs.len(), paint);
        self.graphics.push_text(template, text);
    }

    /// Returns the visible graphics. Text in a subset font whose codes were assigned in order of use is replaced by
    /// [`UNKNOWN`]; it is recognised by the high frequency of `!"#$%&`.
    pub fn finish(mut self) -> PageGraphics {
        self.renumbered.sort_by_key(|(font, _)| *font);
        let glyphs = &mut self.graphics.glyphs;
        let drawn = glyphs.len();
        for runs in self.renumbered.chunk_by(|a, b| a.0 == b.0) {
            let indices = || runs.iter().flat_map(|(_, run)| run.start..run.end.min(drawn));
            let counts = ['!', '"', '#', '$', '%', '&']
                .map(|c| indices().filter(|offset| glyphs[*offset].character == c).count());
            if counts.iter().filter(|count| **count > 0).count() >= 4
                && counts.iter().sum::<usize>() * 12 > indices().count()
            {
                indices().for_each(|offset| glyphs[offset].character = UNKNOWN);
            }
        }
        self.graphics.has_invisible_text = self.paint_log.remove_invisible_words(&mut self.graphics.glyphs, self.page);
        self.graphics
    }

    fn interpret_stream(&mut self, content: &[u8], is_intact: bool, resources: &Dict<'a>) {
        let mut tokens = Tokens::new(content);
        let mut resources = Resources::new(resources);
        let mut saved = Vec::new();
        self.interpreted_bytes += content.len() + 1024;
        self.graphics.is_damaged |= !is_intact;
        while let Some(operator) = tokens.next_operator() {
            match operator {
                // Data after a decompression error is garbage, so stop at the first invalid operator.
                _ if !is_intact && !is_operator(operator) => return,
                b"q" => saved.push(self.state.clone()),
                b"Q" => saved.pop().into_iter().for_each(|state| self.state = state),
                // An operator with the wrong operands is passed over, as in a viewer.
                _ => drop(self.apply_operator(operator, &tokens, &mut resources)),
            }
            if self.interpreted_bytes > MAX_PAGE_BYTES || self.graphics.glyphs.len() > MAX_PAGE_GLYPHS {
                self.graphics.is_damaged = true;
                return;
            }
        }
    }

    fn apply_operator<'c>(
        &mut self,
        operator: &[u8],
        tokens: &Tokens<'c>,
        resources: &mut Resources<'_, 'c, 'a>,
    ) -> Option<()> {
        match operator {
            b"Tj" | b"TJ" => self.show_text(&tokens.operands, &tokens.strings),
            b"'" | b"\"" => {
                if let [Operand::Number(word), Operand::Number(character), _] = tokens.operands[..] {
                    (self.state.word_spacing, self.state.character_spacing) = (word, character);
                }
                self.move_line_origin([0.0, -self.state.leading]);
                self.show_text(tokens.operands.last_chunk::<1>()?, &tokens.strings);
            }
            b"BT" => (self.line, self.pen) = (Affine::IDENTITY, Vec2::ZERO),
            b"Tm" => (self.line, self.pen) = (Affine::new(tokens.get_numbers()?), Vec2::ZERO),
            b"Td" => self.move_line_origin(tokens.get_numbers()?),
            b"TD" => {
                self.state.leading = -tokens.get_numbers::<2>()?[1];
                self.move_line_origin(tokens.get_numbers()?);
            }
            b"T*" => self.move_line_origin([0.0, -self.state.leading]),
            b"Tf" => {
                [self.state.size] = tokens.get_numbers()?;
                self.state.font = Some(resources.resolve_font(tokens.get_name()?, self.fonts));
            }
            b"Tc" => [self.state.character_spacing] = tokens.get_numbers()?,
            b"Tw" => [self.state.word_spacing] = tokens.get_numbers()?,
            b"TL" => [self.state.leading] = tokens.get_numbers()?,
            b"Ts" => [self.state.rise] = tokens.get_numbers()?,
            b"Tz" => self.state.horizontal_scale = tokens.get_numbers::<1>()?[0] / 100.0,
            b"cm" => self.state.transform *= Affine::new(tokens.get_numbers()?),
            b"Tr" => self.state.paint.render_mode = tokens.get_numbers::<1>()?[0] as u8,
            b"gs" => {
                let extended = resources.resolve_extended_state(tokens.get_name()?, self.fonts)?;
                self.state.paint.apply_transparency(extended.transparency);
                if let Some((font, size)) = extended.font {
                    (self.state.font, self.state.size) = (Some(font), size);
                }
            }
            b"cs" => self.state.paint.set_color(resources.resolve_color_space(tokens.get_name()?)?, &[0.0]),
            b"Do" if self.hidden_sections == 0 => {
                let object =
                    resources.get_entry("XObject", tokens.get_name()?).and_then(|(group, name)| group.get(name));
                self.graphics.is_damaged |= object.is_none();
                self.draw_object(&object?, resources.dict);
            }
            b"BMC" | b"BDC" => self.begin_marked_content(tokens, resources),
            b"EMC" => self.end_marked_content(),
            _ => self.apply_graphics_operator(operator, tokens)?,
        }
        Some(())
    }

    /// Applies an operator that sets a colour, builds a path or paints.
    fn apply_graphics_operator(&mut self, operator: &[u8], tokens: &Tokens) -> Option<()> {
        let transform = self.state.transform;
        let paint = &mut self.state.paint;
        match operator {
            b"g" => paint.set_color(ColorSpace::Process, &tokens.get_numbers::<1>()?),
            b"rg" => paint.set_color(ColorSpace::Process, &tokens.get_numbers::<3>()?),
            b"k" => paint.set_color(ColorSpace::Process, &tokens.get_numbers::<4>()?),
            b"sc" | b"scn" => paint.set_color(paint.color_space, &tokens.list_numbers()),
            b"w" => [paint.line_width] = tokens.get_numbers()?,
            b"m" => self.path.move_to(tokens.get_numbers().map(|[x, y]| transform * Point::new(x, y))?),
            b"l" => self.path.line_to(tokens.get_numbers().map(|[x, y]| transform * Point::new(x, y))?),
            b"c" => {
                let [x1, y1, x2, y2, x, y] = tokens.get_numbers()?;
                self.path.curve_to(
                    [transform * Point::new(x1, y1), transform * Point::new(x2, y2)],
                    transform * Point::new(x, y),
                );
            }
            b"v" | b"y" => {
                let [x1, y1, x, y] = tokens.get_numbers()?;
                self.path.curve_to([transform * Point::new(x1, y1); 2], transform * Point::new(x, y));
            }
            b"h" => self.path.close(),
            b"re" => {
                let [x, y, width, height] = tokens.get_numbers()?;
                self.path.move_to(transform * Point::new(x, y));
                for corner in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.path.line_to(transform * Point::from(corner));
                }
            }
            b"W" | b"W*" => self.path.is_clip = true,
            b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*" | b"f" | b"F" | b"f*" | b"n" => self.paint_path(operator[0]),
            b"sh" => self.paint_log.record_area(paint.clip, AreaKind::Partial),
            b"ID" => {
                let size = [tokens.find_number(&[b"W", b"Width"]), tokens.find_number(&[b"H", b"Height"])];
                self.draw_image(size, false);
            }
            _ => {}
        }
        Some(())
    }

    /// Paints and clears the current path. `operator` is the first letter of the painting operator.
    fn paint_path(&mut self, operator: u8) {
        let paint = &mut self.state.paint;
        let is_stroked = matches!(operator, b'S' | b's' | b'B' | b'b');
        let is_filled = matches!(operator, b'f' | b'F' | b'B' | b'b');
        if matches!(operator, b's' | b'b') {
            self.path.close();
        }
        if self.hidden_sections == 0 {
            let line_width = paint.line_width * self.state.transform.determinant().abs().sqrt();
            if is_stroked && line_width > MAX_RULE_THICKNESS {
                self.paint_log.record_area(self.path.compute_bounds().inset(line_width / 2.0), AreaKind::Partial);
            }
            if is_filled {
                self.path.record_filled_path(paint, &mut self.paint_log);
            }
        }
        if self.path.is_clip {
            paint.intersect_clip(self.path.compute_bounds(), self.path.is_rectangle());
        }
        match (is_stroked, is_filled) {
            (true, _) => self.path.add_stroked_rules(&mut self.graphics),
            (false, true) => self.path.add_filled_rules(&mut self.graphics),
            (false, false) => self.path.clear(),
        }
    }

    /// Records an image of `size` pixels in the unit square. `is_unmasked` is true if it has no transparent pixels.
    fn draw_image(&mut self, size: [Option<f64>; 2], is_unmasked: bool) {
        self.graphics.image_pixels += size.into_iter().product::<Option<f64>>().unwrap_or(0.0);
        let State { transform, paint, .. } = &self.state;
        let bounds = transform.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        let area = transform.determinant().abs();
        let is_axis_aligned = area > 0.99 * bounds.area();
        self.graphics.image_area += area;
        self.paint_log.record_area(
            bounds.intersect(paint.clip),
            AreaKind::Image { is_opaque: is_unmasked && is_axis_aligned && paint.is_opaque() },
        );
    }

    fn move_line_origin(&mut self, [x, y]: [f64; 2]) {
        (self.line, self.pen) = (self.line.pre_translate(Vec2::new(x, y)), Vec2::ZERO);
    }

    fn show_text(&mut self, operands: &[Operand], strings: &[u8]) {
        let state = &mut self.state;
        let font_index = *state.font.get_or_insert_with(|| self.fonts.add_font(Dict::empty()));
        let font = self.fonts.get_mut(font_index);
        let to_page = state.transform * self.line;
        let on_page = |step: Vec2| to_page * step.to_point() - to_page * Point::ZERO;
        // One unit along the line, in text space.
        let forward = if font.is_vertical { Vec2::new(0.0, -1.0) } else { Vec2::new(state.horizontal_scale, 0.0) };
        let origin = to_page * (self.pen + Vec2::new(0.0, state.rise)).to_point();
        let step = on_page(forward);
        let direction = Direction::from_vector(step.x * state.size, step.y * state.size);
        let (x, y) = direction.project_point(origin);
        let (step_x, step_y) = direction.project_point(step.to_point());
        let height = to_page.determinant() / on_page(Vec2::new(1.0, 0.0)).length();
        let size = (height * state.size * font.scale).abs() as f32;
        let is_shown = self.hidden_sections == 0 && size.is_normal();
        let page = self.page.inflate(size.into(), size.into());
        // Spacing and kerning count upwards in vertical text, which is against the writing.
        let sign = if font.is_vertical { -1.0 } else { 1.0 };

        let first_glyph = self.graphics.glyphs.len();
        self.paint_log.record_text(
            first_glyph,
            TextPaint {
                // The glyphs of a Type 3 font can have their own colours and scale.
                color: state.paint.get_text_color().filter(|_| !font.is_type_3),
                is_unpainted: state.paint.is_text_unpainted(),
                is_microscopic: size < MIN_TEXT_SIZE && !font.is_type_3,
                clip: state.paint.clip,
            },
        );
        // Render modes 4 to 7 add the glyph outlines to the clipping path.
        state.paint.is_clip_exact &= state.paint.render_mode < 4;
        let mut run = 0.0;
        for operand in operands {
            let mut bytes = match operand {
                Operand::String(range) => &strings[range.clone()],
                Operand::Number(kerning) => {
                    run -= sign * kerning * 0.001 * state.size;
                    continue;
                }
                Operand::Name(_) => continue,
            };
            while !bytes.is_empty() {
                let code = font.read_code(bytes);
                bytes = &bytes[usize::from(code.len)..];
                let symbol = font.get_symbol(code);
                let advance = symbol.advance * state.size;
                if is_shown && page.contains(origin + step * run) {
                    let x = x + step_x * run as f32;
                    let y = y + step_y * run as f32;
                    let width = step_x * advance as f32;
                    let glyph =
                        Glyph { x, y, width: width.max(0.0), size, character: ' ', direction, has_space_before: false };
                    match symbol.text {
                        Text::One(character) => self.graphics.push_glyph(Glyph { character, ..glyph }),
                        Text::Many(index) => self.graphics.push_text(glyph, &font.long_texts[index as usize]),
                    }
                }
                let word_spacing = if code.value == 32 && code.len == 1 { state.word_spacing } else { 0.0 };
                run += advance + sign * (state.character_spacing + word_spacing);
            }
        }
        self.pen += forward * run;
        self.graphics.is_damaged |= font.is_damaged;
        if font.is_renumbered {
            self.renumbered.push((font_index, first_glyph..self.graphics.glyphs.len()));
        }
    }

    fn draw_object(&mut self, object: &Stream<'a>, resources: &Dict<'a>) {
        if self.layers.is_hidden(object.dict(), b"OC") {
            return;
        }
        if has_name(object.dict(), "Subtype", "Image") {
            let dict = object.dict();
            let is_masked = dict.get("ImageMask") == Some(true)
                || ["SMask", "Mask", "SMaskInData"].iter().any(|key| dict.contains_key(key));
            self.draw_image([dict.get("Width"), dict.get("Height")], !is_masked);
        } else {
            self.draw_form(object, resources);
        }
    }

    fn draw_form(&mut self, form: &Stream<'a>, outer_resources: &Dict<'a>) {
        let id = form.obj_id().obj_number;
        if self.open_forms.contains(&id) {
            return;
        }
        if self.open_forms.len() >= MAX_FORM_DEPTH {
            self.graphics.is_damaged = true;
            return;
        }
        let (content, is_intact) = decode_stream(form);
        let outer = (self.state.clone(), self.line, self.pen);
        self.state.transform *= form.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        self.state.paint.enter_form(false);
        if let Some(bounds) = get_rectangle(form.dict(), "BBox") {
            self.state.paint.intersect_clip(self.state.transform.transform_rect_bbox(bounds), true);
        }
        self.open_forms.push(id);
        self.interpret_stream(
            &content,
            is_intact,
            form.dict().get::<Dict>("Resources").as_ref().unwrap_or(outer_resources),
        );
        self.open_forms.pop();
        (self.state, self.line, self.pen) = outer;
    }

    fn begin_marked_content<'c>(&mut self, tokens: &Tokens<'c>, resources: &mut Resources<'_, 'c, 'a>) {
        let is_hidden = match tokens.operands[..] {
            [Operand::Name(b"OC"), Operand::Name(layer)] => resources
                .get_entry("Properties", layer)
                .is_some_and(|(group, name)| self.layers.is_hidden(group, &name)),
            _ => false,
        };
        let actual_text =
            tokens.find_string(b"ActualText").map(|text| (self.graphics.glyphs.len(), decode_text_string(text)));
        self.hidden_sections += usize::from(is_hidden);
        self.sections.push(MarkedContent { is_hidden, actual_text });
    }

    fn end_marked_content(&mut self) {
        let Some(section) = self.sections.pop() else { return };
        self.hidden_sections -= usize::from(section.is_hidden);
        // A visible hyphen is kept even if `ActualText` declares it soft.
        if let Some((first, text)) = section.actual_text.filter(|(_, text)| !matches!(&**text, "" | "\u{AD}")) {
            self.graphics.replace_glyphs_from(first, &text);
        }
    }
}
