//! Office Open XML: DOCX, PPTX and XLSX with their macro and template variants, streamed part by part.

mod chart;
mod docx;
mod docx_styles;
mod drawing;
mod geometry;
mod math;
mod pptx;
mod xlsx;

use std::collections::HashMap;

pub use docx::Docx;
pub use pptx::Pptx;
pub use xlsx::Xlsx;

use crate::DecodeError;
use crate::common::formatting::{FormatOverride, VerticalAlign};
use crate::common::xml::{self, Element, Xml};
use crate::container::{Archive, resolve_path};
use crate::format::Input;

/// An XML part, with its links to others.
struct Part<'a, 'b> {
    archive: &'a Archive<'b>,
    path: String,
    /// Each link's kind (the last word of its type) and path, by id.
    links: HashMap<String, (String, String)>,
}

impl<'a, 'b> Part<'a, 'b> {
    fn open(archive: &'a Archive<'b>, path: &str) -> Result<Self, DecodeError> {
        let listing = resolve_path(path, &format!("_rels/{}.rels", path.rsplit('/').next().unwrap_or_default()));
        let mut links = HashMap::new();
        if archive.has_entry(&listing) {
            xml::parse_document(&archive.read_xml_entry(&listing)?, |xml, root| {
                while let Some(link) = xml.next_child(root) {
                    if !link.has_attribute_value("TargetMode", "External") {
                        let kind = link.get_string("Type").rsplit('/').next().unwrap_or_default().to_owned();
                        links.insert(link.get_string("Id"), (kind, resolve_path(path, &link.get_string("Target"))));
                    }
                }
            })?;
        }
        Ok(Part { archive, path: path.to_owned(), links })
    }

    /// The part that holds the document, workbook or presentation.
    fn open_main_part(input: &'a Input<'b>) -> Result<Self, DecodeError> {
        let main = Part::open(input.as_archive()?, "")?.open_first_linked_part("officeDocument")?;
        main.ok_or_else(|| DecodeError::from_defect("its main part is missing"))
    }

    /// Whether the main part's root element has this name, which is the same for all variants of a format.
    fn has_main_root(input: &Input, root_name: &str) -> bool {
        Part::open_main_part(input).is_ok_and(|main| {
            let head = main.archive.read_entry_head(&main.path);
            Xml::new(&encoding_rs::UTF_8.decode(&head).0).read_root().is_ok_and(|root| root.name() == root_name)
        })
    }

    fn parse_xml<T>(&self, read: impl FnOnce(&mut Xml, &Element) -> T) -> Result<T, DecodeError> {
        xml::parse_document(&self.archive.read_xml_entry(&self.path)?, |xml, root| read(xml, root))
    }

    fn get_link_path(&self, id: &str) -> Option<&str> {
        self.links.get(id).map(|(_, path)| path.as_str())
    }

    fn open_linked_part(&self, id: &str) -> Result<Self, DecodeError> {
        Part::open(self.archive, self.get_link_path(id).ok_or_else(|| DecodeError::from_defect("a part is missing"))?)
    }

    /// The paths of the linked parts of one kind, `header2.xml` before `header10.xml`.
    fn list_link_paths(&self, kind: &str) -> Vec<&str> {
        let matching = self.links.values().filter(|link| link.0 == kind && self.archive.has_entry(&link.1));
        let mut paths: Vec<&str> = matching.map(|link| link.1.as_str()).collect();
        paths.sort_by_key(|path| (path.len(), *path));
        paths.dedup();
        paths
    }

    fn open_first_linked_part(&self, kind: &str) -> Result<Option<Self>, DecodeError> {
        self.list_link_paths(kind).first().map(|path| Part::open(self.archive, path)).transpose()
    }
}

/// Applies one run property element to `change`. Word and Excel use the same names.
fn apply_run_property(setting: &Element, change: &mut FormatOverride) {
    match setting.name() {
        "vertAlign" => change.vertical_align = Some(VerticalAlign::from_name(&setting.get_string("val"))),
        // Producers disable single strikethrough when they enable double, and vice versa.
        "strike" | "dstrike" => {
            change.is_strikethrough = change.is_strikethrough.max(setting.get_boolean("val").or(Some(true)))
        }
        _ => {}
    }
}
