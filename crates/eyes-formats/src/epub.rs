//! EPUB. Each item of the spine is a chapter.

use std::collections::{HashMap, HashSet};

use eyes_text::{Location, Segment};

use crate::common::binary::ByteReader;
use crate::common::flow::TextFlow;
use crate::common::text_parts::IMAGES_ONLY_REASON;
use crate::common::xml;
use crate::container::{Archive, resolve_path};
use crate::format::{Format, Input};
use crate::html::ClassRules;
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind, html};

const CONTAINER: &str = "META-INF/container.xml";
const ENCRYPTION: &str = "META-INF/encryption.xml";

/// The EPUB 2 and EPUB 3 format.
pub struct Epub;

impl Format for Epub {
    fn name(&self) -> &'static str {
        "epub"
    }

    fn matches(&self, input: &Input) -> bool {
        input.as_archive().is_ok_and(|archive| archive.has_entry(CONTAINER))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let archive = input.as_archive()?;
        let (cover, chapters) = parse_package(archive)?;
        let encrypted = list_encrypted_entries(archive)?;
        if chapters.iter().any(|path| encrypted.contains(path)) {
            return Err(DecodeError::new(ErrorKind::Encrypted, "it is encrypted (DRM)", "get a copy without DRM"));
        }
        let mut cover = Some(cover);
        let mut sheets = StyleSheets::default();
        for (index, path) in chapters.iter().enumerate() {
            let location = Segment::Chapter(index + 1);
            let page = archive.read_entry(path).and_then(|bytes| {
                let rules = sheets.load_linked_rules(archive, path, &bytes);
                Ok(html::parse_styled_html(&html::decode_html(&bytes, None, input.encoding)?, rules))
            });
            let Some(page) = writer.convert_error_to_gap(location.clone(), page)? else { continue };
            let html::HtmlContent { body, has_images, .. } = page;
            if !body.is_empty() {
                // The title is written with the first chapter that has text, so that a book of images stays empty.
                cover.take().unwrap_or_default().write_lines_at_location(Location::default(), writer);
                body.write_lines_at_location(location, writer);
            } else if has_images {
                writer.record_gap(location, IMAGES_ONLY_REASON);
            }
        }
        Ok(())
    }
}

/// The parsed style sheets of the previous chapter, which the next chapter usually shares.
#[derive(Default)]
struct StyleSheets {
    paths: Vec<String>,
    classes: ClassRules,
}

impl StyleSheets {
    const MAX_LINKS: usize = 8;

    fn load_linked_rules(&mut self, archive: &Archive, path: &str, chapter: &[u8]) -> ClassRules {
        let head = String::from_utf8_lossy(chapter.get_slice(0, 4096));
        let links = head.split(['"', '\'']).filter(|quoted| quoted.ends_with(".css"));
        let paths: Vec<_> = links.take(Self::MAX_LINKS).map(|link| resolve_path(path, link)).collect();
        if paths != self.paths {
            *self = StyleSheets { paths, classes: ClassRules::default() };
            for sheet in self.paths.iter().filter_map(|path| archive.read_entry(path).ok()) {
                self.classes.add_style_sheet(&String::from_utf8_lossy(&sheet));
            }
        }
        self.classes.clone()
    }
}

/// Returns the title and authors, and the paths of the chapters in spine order.
fn parse_package(archive: &Archive) -> Result<(TextFlow, Vec<String>), DecodeError> {
    let package = xml::parse_document(&archive.read_xml_entry(CONTAINER)?, |xml, root| {
        Some(xml.find_descendant(root, "rootfile")?.get_string("full-path"))
    })?;
    let package = package.ok_or_else(|| DecodeError::from_defect("it names no package file"))?;
    xml::parse_document(&archive.read_xml_entry(&package)?, |xml, root| {
        let mut cover = TextFlow::default();
        let mut paths = HashMap::new();
        let mut order = Vec::new();
        while let Some(element) = xml.next_descendant(root) {
            match element.name() {
                "title" | "creator" => cover.append(TextFlow::from_text(xml.read_text(&element).trim())),
                "item" => {
                    drop(paths.insert(element.get_string("id"), resolve_path(&package, &element.get_string("href"))))
                }
                "itemref" => order.push(element.get_string("idref")),
                _ => {}
            }
        }
        (cover, order.iter().map(|id| paths.get(id).cloned().unwrap_or_default()).collect())
    })
}

/// Returns the paths of encrypted entries. Books without DRM list obfuscated fonts here too.
fn list_encrypted_entries(archive: &Archive) -> Result<HashSet<String>, DecodeError> {
    if !archive.has_entry(ENCRYPTION) {
        return Ok(HashSet::new());
    }
    xml::parse_document(&archive.read_xml_entry(ENCRYPTION)?, |xml, root| {
        std::iter::from_fn(|| xml.find_descendant(root, "CipherReference"))
            .map(|part| resolve_path("", &part.get_string("URI")))
            .collect()
    })
}
