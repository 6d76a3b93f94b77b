//! Finds the array or map of objects that makes up most of a JSON document, such as the entries of a HAR file.

use std::cmp::Reverse;
use std::ops::Range;

use eyes_text::group_by_key;

use crate::lexer::json::{JsonKind, JsonScanner, PathId, visit_json_fields};

/// An object with fewer members than this is taken for a structure rather than a map.
const MIN_MAP_ENTRIES: usize = 3;
/// A listed path occurs in at least one of this many elements.
const MAX_RARITY: usize = 5;
const SAMPLED_ELEMENT_COUNT: usize = 50;

/// An array or a map whose values are all objects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JsonCollection {
    /// Its path in the document, such as `log.entries`.
    pub path: String,
    pub is_map: bool,
    pub element_count: usize,
    /// The paths of the scalars in its first elements, the most frequent first.
    pub member_paths: Vec<String>,
}

impl JsonCollection {
    /// Returns the collection of the JSON object `text` that has the most bytes, if there is one.
    pub fn find_largest_collection(text: &str) -> Option<Self> {
        let mut scanner = JsonScanner::default();
        scanner.seek_first_object(text);
        // The values whose container has not ended, each with whether it is an object.
        let mut pending: Vec<(Range<usize>, bool)> = Vec::new();
        let mut largest: Option<(PathId, Range<usize>)> = None;
        let mut elements = Vec::new();
        while let Some(value) = scanner.scan_value(text) {
            let is_object = value.kind == JsonKind::Container && text[value.range.clone()].starts_with('{');
            let children = pending.split_off(pending.partition_point(|(child, _)| child.start <= value.range.start));
            if children.len() >= if is_object { MIN_MAP_ENTRIES } else { 1 }
                && children.iter().all(|(_, is_object)| *is_object)
                && largest.as_ref().is_none_or(|(_, range)| range.len() < value.range.len())
            {
                largest = Some((value.path, value.range.clone()));
                elements = children;
            }
            pending.push((value.range, is_object));
        }
        let (path, range) = largest?;
        Some(Self {
            path: scanner.format_path(text, path, &mut String::new()).to_owned(),
            is_map: text[range].starts_with('{'),
            element_count: elements.len(),
            member_paths: list_member_paths(elements.into_iter().map(|(range, _)| &text[range])),
        })
    }
}

fn list_member_paths<'a>(elements: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut paths = Vec::new();
    for element in elements.take(SAMPLED_ELEMENT_COUNT) {
        visit_json_fields(element, &mut |path, _| paths.extend((!path.contains('[')).then(|| (path.to_owned(), ()))));
    }
    let mut occurrences = group_by_key(paths);
    occurrences.sort_by_key(|(_, occurrences)| Reverse(occurrences.len()));
    // The keys of a nested map, such as the names of dependencies, are each in few elements.
    let max_count = occurrences.first().map_or(0, |(_, occurrences)| occurrences.len());
    occurrences.retain(|(_, occurrences)| occurrences.len() * MAX_RARITY >= max_count);
    occurrences.into_iter().map(|(path, _)| path).collect()
}
