//! The shapes on a slide, a notes page or a master.

use std::collections::{BTreeMap, BTreeSet};

use hayro_font::kurbo::{Affine, Rect};

use super::records::*;
use super::text::Text;
use crate::common::binary::ByteReader;
use crate::common::flow::{Row, TextFlow};
use crate::common::shapes::{ShapeList, compute_group_transform};

const WORD_ART_TEXT: usize = 0xC0;
const PICTURE: usize = 0x104;
const TABLE: usize = 0x39F;

/// Reads the shapes of a page, and collects its title and embedded objects.
#[derive(Default)]
pub struct ShapeReader<'a> {
    /// The page's texts that are stored in the outline. Each is taken by the shape that shows it.
    pub outline: Vec<Text<'a>>,
    /// On a master, placeholders hold only prompts.
    pub skips_placeholders: bool,
    pub title: TextFlow,
    pub has_image: bool,
    /// The ids of embedded objects.
    pub objects: Vec<usize>,
}

impl<'a> ShapeReader<'a> {
    /// Returns the text of the shapes on `page`, except the title.
    pub fn parse_page(&mut self, page: Record<'a>) -> TextFlow {
        let mut shapes = ShapeList::default();
        for drawing in page.find_descendants(DRAWING) {
            self.collect_group(drawing, Affine::IDENTITY, 0, &mut shapes);
        }
        let mut flow = shapes.into_flow();
        for text in std::mem::take(&mut self.outline).into_iter().filter(|_| !self.skips_placeholders) {
            if text.is_title { &mut self.title } else { &mut flow }.append(text.into_flow());
        }
        flow
    }

    /// Adds the members of `group` to `shapes`. `transform` maps the group's own anchor to page coordinates.
    fn collect_group(&mut self, group: Record<'a>, mut transform: Affine, depth: usize, shapes: &mut ShapeList) {
        // The first shape of a group holds the properties of the group itself.
        let header = group.find_child(SHAPE).filter(|_| depth > 0).unwrap_or_default();
        let bounds = parse_anchor(header, transform);
        if find_shape_property(header, TABLE).is_some_and(|(flags, _)| flags & 1 == 1) {
            let mut table = TextFlow::default();
            self.append_table(group, &mut table);
            return shapes.add_shape(bounds, table);
        }
        if let Some((bounds, coordinates)) = bounds.zip(header.find_child(GROUP_COORDINATES)) {
            transform = compute_group_transform(parse_rectangle(coordinates.body), bounds);
        }
        for child in group.iter_children() {
            match child.kind {
                GROUP if depth < MAX_DEPTH => self.collect_group(child, transform, depth + 1, shapes),
                GROUP => child
                    .find_descendants(SHAPE)
                    .into_iter()
                    .for_each(|shape| shapes.add_shape(None, self.parse_shape(shape))),
                SHAPE => shapes.add_shape(parse_anchor(child, transform), self.parse_shape(child)),
                _ => {}
            }
        }
    }

    /// Appends a table, which is stored as a group of rectangles whose positions give the rows and columns.
    fn append_table(&mut self, group: Record<'a>, flow: &mut TextFlow) {
        let mut rows = BTreeMap::<i32, BTreeMap<i32, TextFlow>>::new();
        let mut columns = BTreeSet::new();
        for shape in group.find_descendants(SHAPE).into_iter().skip(1) {
            let anchor = shape.find_child(ANCHOR_IN_GROUP).unwrap_or_default().body;
            let [left, top, right, bottom] = [0, 4, 8, 12].map(|offset| i32::from_le_bytes(anchor.read_array(offset)));
            let text = self.parse_shape(shape);
            if left != right && top != bottom || !text.is_empty() {
                columns.insert(left);
                rows.entry(top).or_default().entry(left).or_default().append(text);
            }
        }
        let columns = Vec::from_iter(columns);
        for cells in rows.into_values() {
            let mut row = Row::default();
            for (left, cell) in cells {
                row.skip_columns(columns.partition_point(|column| *column < left).saturating_sub(row.next_column()));
                row.push_cell(cell, 1);
            }
            flow.push_row(row.cells);
        }
    }

    fn parse_shape(&mut self, shape: Record<'a>) -> TextFlow {
        if self.skips_placeholders && !shape.find_descendants(PLACEHOLDER).is_empty() {
            return TextFlow::default();
        }
        self.has_image |= find_shape_property(shape, PICTURE).is_some();
        self.objects
            .extend(shape.find_descendants(OBJECT_REFERENCE).iter().map(|reference| reference.body.read_u32(0)));
        let mut text = Text::default();
        for record in shape.find_child(TEXT_BOX).unwrap_or_default().iter_children() {
            match record.kind {
                OUTLINE_REFERENCE => {
                    text = self.outline.get_mut(record.body.read_u32(0)).map(std::mem::take).unwrap_or_default()
                }
                _ => text.add_record(record),
            }
        }
        if let Some(numbers) = shape.find_descendants(NUMBER_STYLES).first() {
            text.schemes = numbers.body;
        }
        if text.is_title {
            self.title.append(text.into_flow());
            return TextFlow::default();
        }
        match (text.into_flow(), find_shape_property(shape, WORD_ART_TEXT)) {
            (flow, Some((_, word_art))) if flow.is_empty() => {
                TextFlow::from_text(word_art.decode_utf16().trim_end_matches('\0'))
            }
            (flow, _) => flow,
        }
    }
}

/// Returns the value and the complex data of the shape property `id`. Complex data follows the property list.
fn find_shape_property(shape: Record<'_>, id: usize) -> Option<(usize, &[u8])> {
    shape.iter_children().filter(|child| SHAPE_OPTIONS.contains(&child.kind)).find_map(|options| {
        let mut data_at = options.instance * 6;
        options.body.get_slice(0, data_at).chunks(6).find_map(|entry| {
            let data =
                options.body.get_slice(data_at, if entry.read_u16(0) & 0x8000 != 0 { entry.read_u32(2) } else { 0 });
            data_at += data.len();
            (entry.read_u16(0) & 0x3FFF == id).then_some((entry.read_u32(2), data))
        })
    })
}

/// Returns the bounds of `shape` on the page. `transform` applies if the shape is anchored in a group.
fn parse_anchor(shape: Record, transform: Affine) -> Option<Rect> {
    if let Some(anchor) = shape.find_child(ANCHOR_IN_GROUP) {
        return Some(transform.transform_rect_bbox(parse_rectangle(anchor.body)));
    }
    let anchor = shape.find_child(ANCHOR_ON_PAGE)?.body;
    // The order is top, left, right, bottom, in 16 or 32 bits.
    if anchor.len() >= 16 {
        let swapped = parse_rectangle(anchor);
        return Some(Rect::new(swapped.y0, swapped.x0, swapped.x1, swapped.y1));
    }
    let [top, left, right, bottom] =
        [0, 2, 4, 6].map(|offset| f64::from(i16::from_le_bytes(anchor.read_array(offset))));
    Some(Rect::new(left, top, right, bottom))
}

fn parse_rectangle(bytes: &[u8]) -> Rect {
    let [left, top, right, bottom] =
        [0, 4, 8, 12].map(|offset| f64::from(i32::from_le_bytes(bytes.read_array(offset))));
    Rect::new(left, top, right, bottom)
}
