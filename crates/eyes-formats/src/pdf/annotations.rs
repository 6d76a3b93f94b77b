//! Page annotations: form field values, stamps and comments.

use hayro_font::kurbo::{Affine, Point, Rect};
use hayro_syntax::object::{self, Dict, Name, Object, Stream};

use super::catalog::Layers;
use super::content::Interpreter;
use super::objects::{decode_text_string, get_inherited_value, get_rectangle, get_text, has_name, iter_array};
use super::visibility::AreaKind;
use crate::layout::graphics::{Direction, Glyph, PageGraphics};

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FIELD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// The content of annotations that is not drawn on the page.
#[derive(Default)]
pub struct AnnotationContent<'a> {
    pub comments: Vec<String>,
    pub attached_files: Vec<Dict<'a>>,
}

/// Draws the annotations of `page` that show as text.
pub fn draw_annotations<'a>(
    page: &Dict<'a>,
    form: &Dict<'a>,
    layers: &Layers,
    to_page: Affine,
    interpreter: &mut Interpreter<'_, 'a>,
) -> AnnotationContent<'a> {
    let mut content = AnnotationContent::default();
    for annotation in iter_array(page, "Annots").filter_map(Object::into_dict) {
        let Some(kind) = annotation.get::<Name>("Subtype") else { continue };
        let is_hidden =
            || annotation.get::<u32>("F").unwrap_or(0) & HIDDEN != 0 || layers.is_hidden(&annotation, b"OC");
        if matches!(&*kind, b"Link" | b"Popup") || is_hidden() {
            continue;
        }
        let area = get_rectangle(&annotation, "Rect").unwrap_or_default();
        let area_on_page = to_page.transform_rect_bbox(area);
        let is_translucent =
            annotation.get::<f32>("CA").is_some_and(|alpha| alpha < 1.0) || annotation.contains_key("BM");
        let draw_appearance = |interpreter: &mut Interpreter<'_, 'a>| {
            let before = interpreter.graphics.glyphs.len();
            if let Some((appearance, placement)) = get_appearance(&annotation, area) {
                interpreter.draw_appearance(
                    &appearance,
                    &form.get("DR").unwrap_or_default(),
                    to_page * placement,
                    is_translucent,
                );
            }
            interpreter.graphics.glyphs.len() > before
        };
        match &*kind {
            b"Widget" => {
                let flags = get_inherited_value(&annotation, "Ff").and_then(Object::into_i32).unwrap_or(0) as u32;
                let is_button =
                    get_inherited_value(&annotation, "FT").and_then(Object::into_name).is_some_and(|t| &*t == b"Btn");
                if is_button && flags & PUSH_BUTTON == 0 {
                    let is_on = annotation.contains_key("AS") && !has_name(&annotation, "AS", "Off");
                    lay_out_text(area_on_page, if is_on { "[x]" } else { "[ ]" }, interpreter);
                } else if flags & PASSWORD_FIELD == 0 {
                    // The appearance shows the value as formatted, unless the form says that it is out of date.
                    let value = get_field_value(&annotation);
                    let is_stale = value.is_some() && form.get("NeedAppearances") == Some(true);
                    if is_stale || !draw_appearance(interpreter) {
                        lay_out_text(area_on_page, &value.unwrap_or_default(), interpreter);
                    }
                }
            }
            b"FreeText" | b"Stamp" | b"Watermark" if draw_appearance(interpreter) => {}
            // A filled rectangle is a common way to cover text.
            b"Square" => {
                if annotation.contains_key("AP") {
                    draw_appearance(interpreter);
                } else if !is_translucent && iter_array(&annotation, "IC").next().is_some() {
                    interpreter.paint_log.record_area(area_on_page, AreaKind::Solid(None));
                }
                content.comments.extend(format_comment(&annotation));
            }
            b"FileAttachment" => content.attached_files.extend(annotation.get::<Dict>("FS")),
            b"StrikeOut" => {
                add_strikeout_rules(&annotation, to_page, &mut interpreter.graphics);
                content.comments.extend(format_comment(&annotation));
            }
            _ => content.comments.extend(format_comment(&annotation)),
        }
    }
    content
}

/// Draws a line through the middle of each marked text span, whose four corners start with its top edge.
fn add_strikeout_rules(annotation: &Dict, to_page: Affine, graphics: &mut PageGraphics) {
    let numbers: Vec<f64> = iter_array(annotation, "QuadPoints").filter_map(Object::into_f32).map(f64::from).collect();
    for corners in numbers.as_chunks::<8>().0 {
        let corner = |index: usize| to_page * Point::new(corners[2 * index], corners[2 * index + 1]);
        graphics.rules.push((corner(0).midpoint(corner(2)), corner(1).midpoint(corner(3))));
    }
}

fn format_comment(annotation: &Dict) -> Option<String> {
    let text = get_text(annotation, "Contents")?;
    Some(match get_text(annotation, "T") {
        Some(author) => format!("Comment ({author}): {text}"),
        None => format!("Comment: {text}"),
    })
}

/// The form that shows an annotation, and the transform that fits it into `area`.
fn get_appearance<'a>(annotation: &Dict<'a>, area: Rect) -> Option<(Stream<'a>, Affine)> {
    let form = match annotation.get::<Dict>("AP")?.get::<Object>("N")? {
        Object::Dict(states) => states.get(annotation.get::<Name>("AS")?)?,
        only => only.into_stream()?,
    };
    let matrix = form.dict().get("Matrix").map_or(Affine::IDENTITY, Affine::new);
    let bounds = matrix.transform_rect_bbox(get_rectangle(form.dict(), "BBox")?);
    let scale = Affine::scale_non_uniform(area.width() / bounds.width(), area.height() / bounds.height());
    Some((form, scale.pre_translate(-bounds.origin().to_vec2()).then_translate(area.origin().to_vec2())))
}

fn get_field_value(field: &Dict) -> Option<String> {
    match get_inherited_value(field, "V")? {
        Object::Array(choices) => Some(choices.filter_iter().map(decode_string_object).collect::<Vec<_>>().join(", ")),
        Object::Stream(long) => Some(decode_text_string(&long.decoded_data().ok()?)),
        value => value.into_string().map(decode_string_object),
    }
}

/// Places `text` on one line inside `area`, so that layout puts it next to its label.
fn lay_out_text(area: Rect, text: &str, interpreter: &mut Interpreter) {
    let size = (area.height() as f32).clamp(4.0, 10.0);
    let y = area.y0 as f32 + (area.height() as f32).min(20.0) / 2.0 + 0.3 * size;
    let width = (area.width() as f32).min(0.5 * size * text.chars().count() as f32);
    let template = Glyph {
        x: area.x0 as f32,
        y,
        width,
        size,
        character: ' ',
        direction: Direction::RIGHT,
        has_space_before: false,
    };
    if (template.x + y + width).is_finite() {
        interpreter.push_visible_text(template, text);
    }
}

fn decode_string_object(value: object::String) -> String {
    decode_text_string(value.as_bytes())
}
