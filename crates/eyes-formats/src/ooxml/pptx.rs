//! PowerPoint presentations.

use std::collections::{HashMap, HashSet};

use eyes_text::Segment;
use hayro_font::kurbo::Affine;

use super::Part;
use super::drawing::{DrawingReader, parse_paragraphs};
use super::geometry::{Geometry, Placeholders, parse_transform};
use crate::DecodeError;
use crate::common::flow::TextFlow;
use crate::common::shapes::ShapeList;
use crate::common::text_parts::Slide;
use crate::common::xml::{Element, Xml};
use crate::format::{Format, Input};
use crate::writer::Writer;

/// The PresentationML format.
pub struct Pptx;

impl Format for Pptx {
    fn name(&self) -> &'static str {
        "pptx"
    }

    fn matches(&self, input: &Input) -> bool {
        Part::has_main_root(input, "presentation")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let main = Part::open_main_part(input)?;
        let order: Vec<String> = main.parse_xml(|xml, root| {
            // Sections list the slides again, with no link.
            std::iter::from_fn(|| xml.find_descendant(root, "sldId"))
                .filter_map(|id| Some(id.get_relationship_id()?.into_owned()))
                .collect()
        })?;
        let mut presentation =
            Presentation { authors: load_authors(&main)?, masters_seen: HashSet::new(), placeholders: HashMap::new() };
        for (index, id) in order.iter().enumerate() {
            let location = Segment::Slide(index + 1);
            let mut drawings = DrawingReader::default();
            if let Some(slide) = writer.convert_error_to_gap(
                location.clone(),
                main.open_linked_part(id).and_then(|part| presentation.parse_slide(&part, &mut drawings)),
            )? {
                slide.write_slide(index + 1, writer);
                drawings.finish(input, location.into(), writer)?;
            }
        }
        Ok(())
    }
}

struct Presentation {
    authors: HashMap<String, String>,
    masters_seen: HashSet<String>,
    /// The placeholders of each slide layout, by its path.
    placeholders: HashMap<String, Placeholders>,
}

impl Presentation {
    fn parse_slide(&mut self, part: &Part, drawings: &mut DrawingReader) -> Result<Slide, DecodeError> {
        let mut slide = Slide::default();
        let shows_master = append_shapes(part, self.load_placeholders(part)?, drawings, &mut slide.body)?;
        (slide.title, slide.has_image) = (std::mem::take(&mut drawings.title), drawings.has_image);
        if shows_master {
            self.append_background(part, "slideLayout", &mut slide.background)?;
        }
        if let Some(notes) = part.open_first_linked_part("notesSlide")? {
            append_shapes(&notes, &Placeholders::default(), drawings, &mut slide.notes)?;
        }
        for path in part.list_link_paths("comments") {
            slide.comments.append(self.parse_comments(&Part::open(part.archive, path)?)?);
        }
        Ok(slide)
    }

    fn load_placeholders(&mut self, slide: &Part) -> Result<&Placeholders, DecodeError> {
        let path = slide.list_link_paths("slideLayout").first().copied().unwrap_or_default();
        if !path.is_empty() && !self.placeholders.contains_key(path) {
            self.placeholders
                .insert(path.to_owned(), Placeholders::load_placeholders(&Part::open(slide.archive, path)?)?);
        }
        Ok(self.placeholders.entry(path.to_owned()).or_default())
    }

    fn append_background(&mut self, part: &Part, kind: &str, flow: &mut TextFlow) -> Result<(), DecodeError> {
        for path in part.list_link_paths(kind) {
            if self.masters_seen.insert(path.to_owned()) {
                let master = Part::open(part.archive, path)?;
                let mut drawings = DrawingReader::default();
                drawings.skips_placeholders = true;
                if append_shapes(&master, &Placeholders::default(), &mut drawings, flow)? && kind == "slideLayout" {
                    self.append_background(&master, "slideMaster", flow)?;
                }
            }
        }
        Ok(())
    }

    fn parse_comments(&self, part: &Part) -> Result<TextFlow, DecodeError> {
        part.parse_xml(|xml, root| {
            // Replies come before the text of the comment that they answer.
            let mut flow = TextFlow::default();
            while let Some(comment) = xml.next_child(root) {
                let author = |id: String| self.authors.get(&id).map_or("", String::as_str);
                let mut replies = TextFlow::default();
                while let Some(element) = xml.next_descendant(&comment) {
                    let speaker = author(comment.get_string("authorId"));
                    match element.name() {
                        "reply" => replies.append(
                            parse_paragraphs(xml, &element).with_author(author(element.get_string("authorId"))),
                        ),
                        "text" => flow.append(TextFlow::from_text(&xml.read_text(&element)).with_author(speaker)),
                        "txBody" => flow.append(parse_paragraphs(xml, &element).with_author(speaker)),
                        _ => {}
                    }
                }
                flow.append(replies);
            }
            flow
        })
    }
}

/// Appends the text of a slide, layout or master in reading order. Returns whether it shows its master's shapes.
fn append_shapes(
    part: &Part,
    placeholders: &Placeholders,
    drawings: &mut DrawingReader,
    flow: &mut TextFlow,
) -> Result<bool, DecodeError> {
    part.parse_xml(|xml, root| {
        let mut collector = ShapeCollector { part, placeholders, drawings, shapes: ShapeList::default() };
        if let Some(content) = xml.find_descendant(root, "cSld") {
            collector.collect_group(xml, &content, Affine::IDENTITY);
        }
        flow.append(collector.shapes.into_flow());
        root.get_boolean("showMasterSp").unwrap_or(true)
    })
}

/// Collects the shapes of one part with their bounds on the slide.
struct ShapeCollector<'a> {
    part: &'a Part<'a, 'a>,
    placeholders: &'a Placeholders,
    drawings: &'a mut DrawingReader,
    shapes: ShapeList,
}

impl ShapeCollector<'_> {
    /// Adds the shapes within `group`. `transform` maps the group's own coordinates to the slide's.
    fn collect_group(&mut self, xml: &mut Xml, group: &Element, mut transform: Affine) {
        while let Some(child) = xml.next_child(group) {
            match child.name() {
                "spTree" | "grpSp" => self.collect_group(xml, &child, transform),
                "grpSpPr" => {
                    if let Some(element) = xml.find_descendant(&child, "xfrm") {
                        transform *= parse_transform(xml, &element).1;
                    }
                }
                _ => {
                    let mut text = TextFlow::default();
                    self.drawings.append_element(self.part, xml, &child, &mut text);
                    let Geometry { bounds, placeholder } = std::mem::take(&mut self.drawings.geometry);
                    let bounds = bounds.map(|bounds| transform.transform_rect_bbox(bounds));
                    self.shapes.add_shape(
                        bounds.or_else(|| {
                            placeholder.and_then(|(index, kind)| self.placeholders.find_bounds(index, &kind))
                        }),
                        text,
                    );
                }
            }
        }
    }
}

fn load_authors(main: &Part) -> Result<HashMap<String, String>, DecodeError> {
    let mut authors = HashMap::new();
    for path in [main.list_link_paths("commentAuthors"), main.list_link_paths("authors")].concat() {
        Part::open(main.archive, path)?.parse_xml(|xml, root| {
            authors.extend(
                std::iter::from_fn(|| xml.next_child(root))
                    .map(|author| (author.get_string("id"), author.get_string("name"))),
            );
        })?;
    }
    Ok(authors)
}
