//! Document-level structures: optional content layers, bookmarks and attached files.

use foldhash::{HashMap, HashSet};
use hayro_syntax::object::{Array, Dict, MaybeRef, ObjRef, Object};
use hayro_syntax::page::Page;
use hayro_syntax::xref::XRef;

use super::objects::{get_text, has_name, iter_array};

/// The layers that are hidden when the document is opened.
pub struct Layers(HashSet<ObjRef>);

impl Layers {
    /// Reads the default layer configuration.
    pub fn from_catalog(catalog: &Dict) -> Self {
        let all = catalog.get::<Dict>("OCProperties").unwrap_or_default();
        let view = all.get::<Dict>("D").unwrap_or_default();
        let mut off: HashSet<_> = iter_references(&view, "OFF").collect();
        if has_name(&view, "BaseState", "OFF") {
            let on: HashSet<_> = iter_references(&view, "ON").collect();
            off.extend(iter_references(&all, "OCGs").filter(|layer| !on.contains(layer)));
        }
        Layers(off)
    }

    /// Whether `owner` names, under `key`, a hidden layer or a set of layers that are all hidden.
    pub fn is_hidden(&self, owner: &Dict, key: &[u8]) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let set = owner.get::<Dict>(key).unwrap_or_default();
        let shows_if_on = !has_name(&set, "P", "AllOff") && !has_name(&set, "P", "AnyOff");
        let members: Vec<_> = iter_references(&set, "OCGs").collect();
        [owner.get_ref(key), set.get_ref("OCGs").filter(|_| shows_if_on)].iter().flatten().any(|id| self.0.contains(id))
            || shows_if_on && !members.is_empty() && members.iter().all(|layer| self.0.contains(layer))
    }
}

fn iter_references<'a>(dict: &Dict<'a>, key: &str) -> impl Iterator<Item = ObjRef> + use<'a> {
    dict.get::<Array>(key).into_iter().flat_map(|items| items.raw_iter()).filter_map(|item| item.as_obj_ref())
}

/// An entry of the document outline.
pub struct Bookmark {
    pub title: String,
    pub level: u8,
    /// The zero-based index of the target page.
    pub page: usize,
}

/// Returns the outline entries that have a title and a target page, in document order.
pub fn read_bookmarks<'a>(catalog: &Dict<'a>, pages: &[Page], xref: &'a XRef) -> Vec<Bookmark> {
    let Some(first) = catalog.get::<Dict>("Outlines").and_then(|root| root.get_ref("First")) else { return Vec::new() };
    let page_index: HashMap<_, _> = pages.iter().map(|page| page.raw().obj_id()).zip(0..).collect();
    let named: HashMap<_, _> = read_name_tree(catalog, "Dests").into_iter().collect();
    let legacy = catalog.get::<Dict>("Dests").unwrap_or_default();
    let page_of = |item: &Dict<'a>| {
        let target = match item.get::<Object>("Dest").or_else(|| item.get::<Dict>("A")?.get("D"))? {
            Object::String(name) => resolve_object(named.get(name.as_bytes())?, xref)?,
            Object::Name(name) => legacy.get(name)?,
            target => target,
        };
        let target = if let Object::Dict(target) = target { target.get("D") } else { target.into_array() };
        page_index.get(&Some(target?.raw_iter().next()?.as_obj_ref()?.into())).copied()
    };

    let mut bookmarks = Vec::new();
    let mut pending = vec![(first, 1_u8)];
    let mut seen = HashSet::default();
    while let Some((id, level)) = pending.pop() {
        let Some(item) = xref.get::<Dict>(id.into()).filter(|_| seen.insert(id)) else { continue };
        if let Some((title, page)) = get_text(&item, "Title").zip(page_of(&item)) {
            bookmarks.push(Bookmark { title, level, page });
        }
        pending.extend(item.get_ref("Next").map(|next| (next, level)));
        pending.extend(item.get_ref("First").map(|child| (child, level.saturating_add(1))));
    }
    bookmarks
}

/// The descriptions of the files that are attached to the document as a whole.
pub fn list_attached_files<'a>(catalog: &Dict<'a>, xref: &'a XRef) -> Vec<Dict<'a>> {
    read_name_tree(catalog, "EmbeddedFiles")
        .iter()
        .filter_map(|(_, file)| resolve_object(file, xref)?.into_dict())
        .collect()
}

fn read_name_tree<'a>(catalog: &Dict<'a>, tree: &str) -> Vec<(Vec<u8>, MaybeRef<Object<'a>>)> {
    let mut pending = Vec::from_iter(catalog.get::<Dict>("Names").and_then(|names| names.get::<Dict>(tree)));
    let mut entries = Vec::new();
    let mut seen = HashSet::default();
    while let Some(node) = pending.pop() {
        let kids = iter_array(&node, "Kids").filter_map(Object::into_dict);
        pending.extend(kids.filter(|kid| seen.insert(kid.data().as_ptr())));
        let mut pairs = node.get::<Array>("Names").into_iter().flat_map(|items| items.raw_iter());
        while let (Some(MaybeRef::NotRef(Object::String(name))), Some(value)) = (pairs.next(), pairs.next()) {
            entries.push((name.as_bytes().to_vec(), value));
        }
    }
    entries
}

fn resolve_object<'a>(object: &MaybeRef<Object<'a>>, xref: &'a XRef) -> Option<Object<'a>> {
    match object {
        MaybeRef::Ref(id) => xref.get((*id).into()),
        MaybeRef::NotRef(object) => Some(object.clone()),
    }
}
