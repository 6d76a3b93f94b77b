//! PowerPoint binary presentations, from 97 to 2003.
//!
//! This reader is used instead of `office_oxide` 0.1.17 because it extracts more. On four public test files both find
//! all 11 expected phrases, but that crate loses header and footer text there, and the comments and list numbers of the
//! fixture `talk.ppt`.

mod records;
mod shapes;
mod text;

use std::collections::{HashMap, HashSet};

use eyes_text::Segment;

use crate::DecodeError;
use crate::attachment::{self, EMBEDDED_OBJECT_NAME};
use crate::common::binary::ByteReader;
use crate::common::flow::TextFlow;
use crate::common::text_parts::Slide;
use crate::format::{Format, Input};
use crate::writer::Writer;
use records::*;
use shapes::ShapeReader;
use text::Text;

const STREAM: &str = "PowerPoint Document";

/// The PowerPoint 97 to 2003 format.
pub struct Ppt;

impl Format for Ppt {
    fn name(&self) -> &'static str {
        "ppt"
    }

    fn matches(&self, input: &Input) -> bool {
        input.has_stream(STREAM)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        // A dual-format file keeps the PowerPoint 97 version in a substorage.
        let storage =
            input.as_storage()?.list_storages("PP97_DUALSTORAGE").pop().unwrap_or(input.as_storage()?.clone());
        if storage.has_entry("Header")
            && !storage.has_entry("Pictures")
            && storage.has_entry("PersistentStorage Directory")
        {
            return Err(DecodeError::from_unsupported_format("a presentation from before PowerPoint 97"));
        }
        let stream = storage.read_stream(STREAM)?;
        let directory = Directory::parse(&stream, &storage.read_stream("Current User")?)?;
        let document = directory.get_document()?;
        let by_id = |list| list_pages(&directory, document, list).into_iter().map(|page| (page.id, page)).collect();
        let footers = document.iter_children().find(|child| child.kind == HEADERS_FOOTERS && child.instance == 3);
        let mut presentation =
            Presentation { masters: by_id(1), notes: by_id(2), footers, seen_footers: HashSet::new() };
        let mut objects: HashMap<_, _> = document
            .find_descendants(OBJECT)
            .iter()
            .map(|object| (object.body.read_u32(8), object.body.read_u32(16)))
            .collect();
        for (index, page) in list_pages(&directory, document, 0).into_iter().enumerate() {
            let record = page.record.ok_or_else(|| DecodeError::from_defect("a slide is missing"));
            let Some(record) = writer.convert_error_to_gap(Segment::Slide(index + 1), record)? else { continue };
            input.quota.consume_bytes(record.body.len() as u64)?;
            let mut shapes = ShapeReader { outline: page.outline, ..ShapeReader::default() };
            presentation.parse_slide(record, &mut shapes).write_slide(index + 1, writer);
            for stored in shapes.objects.iter().filter_map(|id| directory.get_record(objects.remove(id)?)) {
                let bytes = match stored.instance {
                    0 => input.quota.read_stream(stored.body),
                    _ => input.quota.read_stream(flate2::read::ZlibDecoder::new(stored.body.get_tail(4))),
                };
                attachment::write_decompressed_bytes(input, EMBEDDED_OBJECT_NAME, bytes, writer);
            }
        }
        Ok(())
    }
}

struct Page<'a> {
    id: usize,
    record: Option<Record<'a>>,
    outline: Vec<Text<'a>>,
}

/// The slides (list 0), masters (1) or notes pages (2), in order.
fn list_pages<'a>(directory: &Directory<'a>, document: Record<'a>, list: usize) -> Vec<Page<'a>> {
    // Pairs of a header, which names a slide and one of its texts, and that text's numbering.
    let numbers: Vec<Record> =
        document.find_descendants(OUTLINE_NUMBERS).into_iter().flat_map(Record::iter_children).collect();
    let numbers: HashMap<_, _> = numbers
        .as_chunks::<2>()
        .0
        .iter()
        .map(|pair| ((pair[0].body.read_u32(0), pair[0].instance), pair[1].body))
        .collect();
    let mut pages: Vec<Page> = Vec::new();
    let lists = document.iter_children().filter(|child| child.kind == SLIDE_LIST && child.instance == list);
    for record in lists.flat_map(Record::iter_children) {
        if record.kind == SLIDE_ENTRY {
            pages.push(Page {
                id: record.body.read_u32(12),
                record: directory.get_record(record.body.read_u32(0)),
                outline: Vec::new(),
            });
        } else if let Some(page) = pages.last_mut() {
            if record.kind == TEXT_HEADER {
                let mut text = Text::default();
                text.schemes = numbers.get(&(page.id, page.outline.len())).copied().unwrap_or_default();
                page.outline.push(text);
            }
            if let Some(text) = page.outline.last_mut() {
                text.add_record(record);
            }
        }
    }
    pages
}

struct Presentation<'a> {
    /// Each is taken by the first slide that shows it.
    masters: HashMap<usize, Page<'a>>,
    notes: HashMap<usize, Page<'a>>,
    /// The date and footer of slides that have none of their own.
    footers: Option<Record<'a>>,
    seen_footers: HashSet<String>,
}

impl<'a> Presentation<'a> {
    fn parse_slide(&mut self, record: Record<'a>, shapes: &mut ShapeReader<'a>) -> Slide {
        let mut slide = Slide { body: shapes.parse_page(record), ..Slide::default() };
        (slide.title, slide.has_image) = (std::mem::take(&mut shapes.title), shapes.has_image);
        let links = record.find_child(SLIDE_ATOM).unwrap_or_default().body;
        if links.read_u16(20) & 1 == 1
            && let Some(master) = self.masters.remove(&links.read_u32(12)).and_then(|master| master.record)
        {
            slide.background = ShapeReader { skips_placeholders: true, ..ShapeReader::default() }.parse_page(master);
        }
        self.seen_footers.extend(slide.body.finish_lines().iter().map(|line| line.text.clone()));
        if let Some(footers) = record.find_child(HEADERS_FOOTERS).or_else(|| self.footers.take()) {
            let shown = footers.find_child(HEADERS_FOOTERS_ATOM).unwrap_or_default().body.read_u16(2);
            for (instance, flags) in [(0, 0x05), (1, 0x10), (2, 0x20)] {
                let text = footers.get_string(instance);
                if shown & flags == flags && self.seen_footers.insert(text.clone()) {
                    slide.background.append(TextFlow::from_text(&text));
                }
            }
        }
        if let Some(Page { record: Some(notes), outline, .. }) = self.notes.remove(&links.read_u32(16)) {
            slide.notes = ShapeReader { outline, ..ShapeReader::default() }.parse_page(notes);
        }
        for comment in record.find_descendants(COMMENT) {
            slide.comments.append(TextFlow::from_text(&comment.get_string(1)).with_author(&comment.get_string(0)));
        }
        slide
    }
}
