//! The position of DrawingML shapes, including the position that a placeholder inherits from its layout and master.

use hayro_font::kurbo::{Affine, Point, Rect, Size};

use super::Part;
use crate::DecodeError;
use crate::common::shapes::compute_group_transform;
use crate::common::xml::{Element, Xml};

/// DrawingML measures angles in 60,000ths of a degree.
const ANGLE_UNITS_PER_DEGREE: f64 = 60_000.0;

/// What a shape says about its position.
#[derive(Clone, Default)]
pub struct Geometry {
    /// The bounds in the coordinates of the enclosing group, unless they are inherited.
    pub bounds: Option<Rect>,
    /// The `idx` and `type` attributes, if the shape is a placeholder.
    pub placeholder: Option<(u32, String)>,
}

impl Geometry {
    /// Reads `element` if it is a transform or a placeholder reference.
    pub fn read_element(&mut self, xml: &mut Xml, element: &Element) {
        match element.name() {
            "xfrm" => self.bounds = Some(parse_transform(xml, element).0).filter(|bounds| *bounds != Rect::ZERO),
            "ph" => self.placeholder = Some((element.parse_attribute("idx").unwrap_or(0), element.get_string("type"))),
            _ => {}
        }
    }
}

/// Parses an `xfrm` element into its rotated bounds and, for a group, the transform of its children.
pub fn parse_transform(xml: &mut Xml, transform: &Element) -> (Rect, Affine) {
    let mut bounds = Rect::ZERO;
    let mut child_bounds = Rect::ZERO;
    while let Some(child) = xml.next_child(transform) {
        let [x, y, width, height] = ["x", "y", "cx", "cy"].map(|name| child.parse_attribute(name).unwrap_or(0.0));
        match child.name() {
            "off" => bounds = bounds.with_origin(Point::new(x, y)),
            "ext" => bounds = bounds.with_size(Size::new(width, height)),
            "chOff" => child_bounds = child_bounds.with_origin(Point::new(x, y)),
            "chExt" => child_bounds = child_bounds.with_size(Size::new(width, height)),
            _ => {}
        }
    }
    let degrees = transform.parse_attribute("rot").unwrap_or(0.0) / ANGLE_UNITS_PER_DEGREE;
    let rotation = Affine::rotate_about(degrees.to_radians(), bounds.center());
    (rotation.transform_rect_bbox(bounds), rotation * compute_group_transform(child_bounds, bounds))
}

/// The placeholders of a slide layout and of its master.
#[derive(Default)]
pub struct Placeholders {
    layout: Vec<Geometry>,
    master: Vec<Geometry>,
}

impl Placeholders {
    /// Loads the placeholders of the slide `layout` and of its master.
    pub fn load_placeholders(layout: &Part) -> Result<Self, DecodeError> {
        let master =
            layout.open_first_linked_part("slideMaster")?.map(|master| list_geometries(&master)).transpose()?;
        Ok(Placeholders { layout: list_geometries(layout)?, master: master.unwrap_or_default() })
    }

    /// Returns the bounds of a slide's placeholder: those of the layout's with the same `index`, or else of the
    /// master's with the same `kind`.
    pub fn find_bounds(&self, index: u32, kind: &str) -> Option<Rect> {
        let in_layout =
            self.layout.iter().find(|shape| shape.placeholder.as_ref().is_some_and(|(other, _)| *other == index));
        let kind = if matches!(kind, "dt" | "ftr" | "sldNum") { kind } else { "body" };
        let in_master =
            self.master.iter().find(|shape| shape.placeholder.as_ref().is_some_and(|(_, other)| other == kind));
        in_layout.and_then(|shape| shape.bounds).or(in_master.and_then(|shape| shape.bounds))
    }
}

fn list_geometries(part: &Part) -> Result<Vec<Geometry>, DecodeError> {
    part.parse_xml(|xml, root| {
        let mut geometries = Vec::new();
        while let Some(shape) = xml.find_descendant(root, "sp") {
            let mut geometry = Geometry::default();
            while let Some(element) = xml.next_descendant(&shape) {
                geometry.read_element(xml, &element);
            }
            geometries.push(geometry);
        }
        geometries
    })
}
