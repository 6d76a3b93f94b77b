//! Summaries of a file: its outline, and its entry in the map of a directory.

use std::cmp::Reverse;

use eyes_mask::{Masked, masked};
use eyes_text::{CUT_MARK, LineSet, estimate_tokens};

use crate::definition::{Definition, Kind, ParsedFile};
use crate::signature::{format_short_signature, format_signature, truncate_label};

/// An outline, with the reply's header, should cost at most this fraction of the file's tokens.
const TARGET_RATIO: f32 = 0.098;
const HEADER_TOKENS: usize = 70;
/// The outline of a file of fewer tokens is never abbreviated, as that would save little.
const MIN_ABBREVIATED_TOKENS: usize = 800;
/// The levels of detail, in the order in which they are tried.
const DETAIL_LEVELS: [DetailLevel; 6] = [
    DetailLevel::Full,
    DetailLevel::Truncated(100),
    DetailLevel::Truncated(70),
    DetailLevel::Truncated(50),
    DetailLevel::Truncated(35),
    DetailLevel::NamesOnly,
];
/// The level of an outline that exceeds its budget at every level.
const FALLBACK_DETAIL: DetailLevel = DetailLevel::Truncated(50);
const MAX_NAME_BYTES: usize = 60;
const FULL_SIGNATURE_BYTES: usize = 240;
/// The number of names that a row of adjacent variables lists, below full detail.
const LISTED_VARIABLES: usize = 6;

/// How much of each signature an outline shows.
#[derive(Debug, Clone, Copy, PartialEq)]
enum DetailLevel {
    Full,
    /// Signatures are truncated to this many bytes.
    Truncated(usize),
    /// Only kinds and names are shown, and the members of test modules are counted.
    NamesOnly,
}

/// Builds the outline of the definitions of `file` that overlap `visible_lines`.
///
/// Each row is one definition or one run of variables, indented by its depth: `L12-L40 def close(self)`. Signatures are
/// abbreviated as far as is needed for the outline to cost a tenth of the file.
pub fn build_outline(file: ParsedFile<'_>, visible_lines: &LineSet) -> Vec<Masked> {
    let is_visible = |definition: &Definition| {
        visible_lines.iter_ranges_within(definition.first_line, definition.last_line).next().is_some()
    };
    let indices: Vec<usize> =
        (0..file.definitions.len()).filter(|index| is_visible(&file.definitions[*index])).collect();
    let file_tokens = estimate_tokens(&file.text);
    if file_tokens < MIN_ABBREVIATED_TOKENS {
        return format_rows(file, &indices, DetailLevel::Full);
    }
    let token_budget = (file_tokens as f32 * TARGET_RATIO) as usize - HEADER_TOKENS;
    let mut outlines = DETAIL_LEVELS.into_iter().map(|detail| format_rows(file, &indices, detail));
    outlines
        .find(|rows| estimate_tokens(&Masked::join(rows, "\n")) <= token_budget)
        .unwrap_or_else(|| format_rows(file, &indices, FALLBACK_DETAIL))
}

fn format_rows(file: ParsedFile<'_>, indices: &[usize], detail: DetailLevel) -> Vec<Masked> {
    let is_collapsed =
        |index: usize| detail == DetailLevel::NamesOnly && file.iter_ancestors(index).any(is_test_module);
    let listed: Vec<usize> = indices.iter().copied().filter(|index| !is_collapsed(*index)).collect();
    let runs = listed.chunk_by(|previous, next| are_sibling_variables(file, *previous, *next));
    runs.map(|run| format_row(file, run, detail)).collect()
}

fn is_test_module(definition: &Definition) -> bool {
    definition.kind == Kind::Module && definition.is_test && matches!(definition.name.as_str(), "test" | "tests")
}

fn are_sibling_variables(file: ParsedFile<'_>, previous: usize, next: usize) -> bool {
    let [previous, next] = [previous, next].map(|index| &file.definitions[index]);
    previous.kind == Kind::Variable && next.kind == Kind::Variable && previous.parent == next.parent
}

/// Formats one definition, or a run of variables.
fn format_row(file: ParsedFile<'_>, run: &[usize], detail: DetailLevel) -> Masked {
    let first = &file.definitions[run[0]];
    let last = &file.definitions[run[run.len() - 1]];
    let mut row = Masked::join(file.iter_ancestors(run[0]).map(|_| " "), "");
    row.push("L").push(first.first_line);
    if last.last_line > first.first_line {
        row.push("-L").push(last.last_line);
    }
    if first.kind == Kind::Variable {
        let max_names = if detail == DetailLevel::Full { run.len() } else { LISTED_VARIABLES };
        row.push(if run.len() == 1 { " variable " } else { " variables " });
        row.push(join_names(file, run, max_names));
        return row;
    }
    row.push(" ").push(match detail {
        DetailLevel::Full => format_signature(file, run[0], FULL_SIGNATURE_BYTES),
        DetailLevel::Truncated(max_bytes) => format_signature(file, run[0], max_bytes),
        DetailLevel::NamesOnly => format_short_signature(file, run[0]),
    });
    if detail == DetailLevel::NamesOnly && is_test_module(first) {
        row.push(masked!(" [{} definitions]", file.iter_descendants(run[0]).count()));
    }
    row
}

/// Lists the names of the first `max_names` of `indices`, and counts the rest.
fn join_names(file: ParsedFile<'_>, indices: &[usize], max_names: usize) -> Masked {
    let names = indices.iter().take(max_names).map(|index| {
        let name = file.text.slice(file.definitions[*index].name_range.clone());
        truncate_label(
            name.slice(name.len() - name.trim_start_matches(['#', ' ']).len()..name.len()),
            0,
            MAX_NAME_BYTES,
        )
    });
    let mut list = Masked::join(names, ", ");
    if indices.len() > max_names {
        list.push(masked!(" {}+{}", CUT_MARK, indices.len() - max_names));
    }
    list
}

/// Lists the names of at most `max_names` main definitions of `file`, most important first, and counts the rest.
///
/// The main definitions are those outside types and functions; variables count only if there is nothing else.
/// Public and long ones are the most important.
pub fn build_map_entry(file: ParsedFile<'_>, max_names: usize) -> Masked {
    let mut indices: Vec<usize> =
        (0..file.definitions.len()).filter(|index| is_main_definition(file, *index)).collect();
    if indices.iter().any(|index| file.definitions[*index].kind != Kind::Variable) {
        indices.retain(|index| file.definitions[*index].kind != Kind::Variable);
    }
    indices.sort_by_cached_key(|&index| {
        let definition = &file.definitions[index];
        (definition.name.starts_with('_'), Reverse(count_lines_with_members(file, definition)))
    });
    let mut seen_names = std::collections::HashSet::new();
    indices.retain(|index| seen_names.insert(&file.definitions[*index].name));
    join_names(file, &indices, max_names)
}

fn is_main_definition(file: ParsedFile<'_>, index: usize) -> bool {
    let definition = &file.definitions[index];
    let is_empty_module = || file.iter_descendants(index).all(|member| file.definitions[member].kind == Kind::Method);
    !definition.is_test
        && definition.kind != Kind::Impl
        && (definition.kind != Kind::Module || is_empty_module())
        && file.iter_ancestors(index).all(|ancestor| ancestor.kind == Kind::Module)
}

/// Counts the lines of `definition`. Those of a type include its `impl` blocks and the methods that name it as owner.
fn count_lines_with_members(file: ParsedFile<'_>, definition: &Definition) -> u64 {
    if definition.kind != Kind::Type {
        return definition.get_line_count();
    }
    let members = file.definitions.iter().filter(|other| {
        other.owner.as_ref() == Some(&definition.name) || other.kind == Kind::Impl && other.name == definition.name
    });
    definition.get_line_count() + members.map(Definition::get_line_count).sum::<u64>()
}
