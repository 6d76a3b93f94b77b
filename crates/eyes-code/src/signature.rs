//! One-line labels for definitions.

use eyes_mask::{Masked, MaskedStr, masked};
use eyes_text::CUT_MARK;

use crate::definition::{Definition, Kind, ParsedFile};
use crate::lexical::{LineKind, classify_line, find_word, is_identifier_char};

/// Words that state the kind of a function or a macro. In `struct pool *open_pool`, `struct` is part of the return type.
const CALLABLE_KEYWORDS: [&str; 6] = ["def", "define", "fn", "func", "function", "macro_rules"];
/// Words that state the kind of any other definition.
const OTHER_KEYWORDS: [&str; 18] = [
    "class",
    "concept",
    "const",
    "define",
    "delegate",
    "enum",
    "impl",
    "interface",
    "mod",
    "module",
    "namespace",
    "record",
    "struct",
    "trait",
    "type",
    "typedef",
    "union",
    "using",
];
const MAX_NAME_BYTES: usize = 160;

/// Returns the kind and the signature of the definition at `index` on one line. A signature longer than `max_bytes`
/// is truncated after the name at the earliest, and marked.
pub fn format_signature(file: ParsedFile<'_>, index: usize, max_bytes: usize) -> Masked {
    let definition = &file.definitions[index];
    let signature = &definition.signature;
    let name_end = definition.name_range.end.clamp(signature.start, signature.end);
    let head = join_lines(file.text.slice(signature.start..name_end));
    let mut label = Masked::default();
    let whole = join_lines(file.text.slice(signature.clone()));
    if definition.kind != Kind::Section
        && find_kind_keyword(file, definition).is_none()
        && !whole.contains("= function")
    {
        label.push(definition.kind.name()).push(" ");
    }
    let min_bytes = if definition.kind == Kind::Section { 0 } else { head.len() };
    label.push(truncate_label(whole.as_masked_str(), min_bytes, max_bytes));
    label
}

/// Returns only the kind and the name of the definition at `index`, as in `def close`.
pub(crate) fn format_short_signature(file: ParsedFile<'_>, index: usize) -> Masked {
    let definition = &file.definitions[index];
    let name = join_lines(file.text.slice(definition.name_range.clone()));
    match find_kind_keyword(file, definition) {
        // The name of an `impl` block does not tell its trait.
        _ if definition.kind == Kind::Impl => format_signature(file, index, 0),
        Some(keyword) => masked!("{} {}", keyword, name),
        None => masked!("{} {}", definition.kind.name(), name),
    }
}

/// Returns the name of the definition at `index` after that of its owner or its parent, as in `Pool.close`.
pub fn format_qualified_name(file: ParsedFile<'_>, index: usize) -> Masked {
    let definition = &file.definitions[index];
    let owner = definition.owner.as_deref().and_then(|owner| {
        let start = definition.signature.start + find_word(&file.text[definition.signature.clone()], owner).next()?;
        Some(start..start + owner.len())
    });
    let parent =
        file.iter_ancestors(index).next().filter(|parent| !matches!(parent.kind, Kind::Module | Kind::Section));
    let qualifier = owner.or(parent.map(|parent| parent.name_range.clone()));
    let ranges = qualifier.into_iter().chain([definition.name_range.clone()]);
    let name = Masked::join(ranges.map(|range| join_lines(file.text.slice(range))), ".");
    truncate_label(name.as_masked_str(), 0, MAX_NAME_BYTES)
}

/// Returns `text`, or a marked prefix of between `min_bytes` and `max_bytes` that ends at a word if possible.
pub(crate) fn truncate_label(text: MaskedStr<'_>, min_bytes: usize, max_bytes: usize) -> Masked {
    if text.len() <= max_bytes.max(min_bytes + 2) {
        return text.to_masked();
    }
    let start = text.floor_char_boundary(min_bytes);
    let limit = text.floor_char_boundary(max_bytes.max(min_bytes));
    let end = [',', ' ', '('].into_iter().find_map(|separator| text[start..limit].rfind(separator));
    let end = end.map_or(limit, |end| start + end + 1);
    let mut label = text.slice(0..end).to_masked();
    label.push(CUT_MARK);
    label
}

/// Returns the word before the name that states the kind of `definition`, if its language has one.
fn find_kind_keyword(file: ParsedFile<'_>, definition: &Definition) -> Option<&'static str> {
    let head = file.text.get(definition.signature.start..definition.name_range.start)?;
    let keywords: &[&str] = if definition.kind.is_callable() { &CALLABLE_KEYWORDS } else { &OTHER_KEYWORDS };
    let mut words = head.split(|c: char| !is_identifier_char(c));
    words.find_map(|word| keywords.iter().copied().find(|keyword| *keyword == word))
}

/// Joins the code lines of `text`, without indentation, comment lines and a trailing comma in a parameter list.
fn join_lines(text: MaskedStr<'_>) -> Masked {
    let mut parts: Vec<MaskedStr<'_>> = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let trimmed = line.trim();
        let offset = start + (line.len() - line.trim_start().len());
        if start == 0 || classify_line(line) < LineKind::Comment {
            parts.push(text.slice(offset..offset + trimmed.len()));
        }
        start += line.len() + 1;
    }
    let mut joined = Masked::default();
    for (index, part) in parts.iter().enumerate() {
        let precedes_close = parts.get(index + 1).is_some_and(|next| next.starts_with(')'));
        let length = if precedes_close { part.trim_end_matches(',').len() } else { part.len() };
        joined.push(part.slice(0..length));
        if index + 1 < parts.len() && !precedes_close && !part.ends_with('(') {
            joined.push(" ");
        }
    }
    joined
}
