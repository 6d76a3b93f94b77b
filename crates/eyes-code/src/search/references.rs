//! The answer to a task that is one identifier: its definitions, then its uses under their enclosing definitions.
//!
//! A use is a whole-word occurrence of the name. Types are not resolved, so unrelated members of that name match too.

use std::cmp::Reverse;

use eyes_mask::{Masked, masked};
use eyes_text::{LineId, Ref, Selection, estimate_tokens};

use super::reply::{Answer, AnswerBuilder, BODY_TOKENS, Context, get_body_budget};
use super::units::{PartitionedFile, Unit};
use crate::definition::{Kind, ParsedFile};
use crate::lexical::{LineKind, find_word};
use crate::signature::format_qualified_name;
use crate::symbol::{SymbolPath, fold_name};

const MAX_SIGNATURES: usize = 10;
/// The token budget of the uses, in addition to what the definitions leave of `BODY_TOKENS`.
const USE_TOKENS: usize = 300;
/// The approximate tokens of one use with its enclosing definition, excluding the line's text.
const USE_OVERHEAD_TOKENS: usize = 16;

/// A line that contains the identifier. The derived order is the order of priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IdentifierUse {
    kind: LineKind,
    is_demoted: bool,
    /// Whether the line is in the named definition itself, or in one of its `impl` blocks.
    is_internal: bool,
    /// The number of earlier uses of this kind in the file, so that every file is listed before one repeats.
    rank_in_file: usize,
    file_index: usize,
    line: u64,
}

/// Returns `None` if the task is not one identifier, or if it can be an ordinary word and nothing defines it.
pub(super) fn answer_identifier(context: &Context<'_>, files: &[ParsedFile<'_>]) -> Option<Answer> {
    let request = context.query.identifier.as_ref()?;
    let matching = files.iter().filter(|file| context.shortlist.stats[file.file].identifier_lines > 0);
    let files: Vec<_> = matching.map(|file| PartitionedFile::new(*file)).collect();
    let definitions = find_definitions(context, &files, &request.symbol);
    if definitions.is_empty() && (!request.is_code || files.is_empty()) {
        return None;
    }
    let mut builder = AnswerBuilder::new(context);
    let mut listed_count = 0;
    for (rank, (file, unit)) in definitions.iter().take(MAX_SIGNATURES + 1).enumerate() {
        if rank == 0 {
            builder.push_body(file, unit, get_body_budget(file, unit, true));
        } else if rank == 1 && builder.used_tokens < BODY_TOKENS / 2 && !builder.is_covered(file, unit.signature_line) {
            builder.push_body(file, unit, BODY_TOKENS - builder.used_tokens);
        } else if !builder.is_covered(file, unit.signature_line) && !builder.push_signature(file, unit) {
            break;
        }
        listed_count += 1;
    }
    let mut summary = format_count("definitions", listed_count, definitions.len());
    let uses = find_references(context, &files, &definitions, request.symbol.name());
    let unparsed_count = count_unparsed_references(context, &files);
    let mut omitted: Vec<IdentifierUse> =
        uses.iter().filter(|found| !builder.is_covered(&files[found.file_index], found.line)).copied().collect();
    let mut shown_count = uses.len() - omitted.len();
    if request.includes_uses || definitions.is_empty() {
        // Imports and comments are listed only if no code uses the name.
        let best_kind = omitted.first().map(|found| found.kind);
        omitted.retain(|found| Some(found.kind) == best_kind);
        shown_count += push_references(&mut builder, &files, omitted);
    }
    summary.push("; ").push(format_count("uses", shown_count, uses.len() + unparsed_count));
    if shown_count < uses.len() + unparsed_count || listed_count < definitions.len() {
        summary.push(" (mode grep lists all)");
    }
    let matches = definitions.iter().map(|(file, unit)| Ref {
        file: file.parsed.file,
        first: unit.first_line,
        last: unit.last_line,
    });
    Some(Answer { summary: Some(summary), matches: matches.collect(), ..builder.answer })
}

fn format_count(noun: &'static str, shown_count: usize, total_count: usize) -> Masked {
    match shown_count == total_count {
        true => masked!("{}: {}", noun, total_count),
        false => masked!("{}: {} of {}", noun, shown_count, total_count),
    }
}

/// Returns the visible definitions of `symbol`, the most probable one first.
fn find_definitions<'a>(
    context: &Context<'_>,
    files: &'a [PartitionedFile<'a>],
    symbol: &SymbolPath,
) -> Vec<(&'a PartitionedFile<'a>, Unit)> {
    let mut definitions = Vec::new();
    for file in files {
        let mut indices = symbol.find_all_definitions(file.parsed);
        if indices.is_empty() && !symbol.qualifiers().is_empty() {
            indices = symbol
                .strip_module_qualifiers(context.shortlist.files[file.parsed.file].path)
                .find_all_definitions(file.parsed);
        }
        let parsed = indices.into_iter().map(|index| Unit::from_definition(file.parsed, index));
        let passages =
            file.units.iter().filter(|unit| unit.definition.is_none() && file.get_name(unit) == Some(symbol.name()));
        let visible_lines = context.selection.get_line_set(file.parsed.file);
        let units = parsed.chain(passages.cloned()).filter(|unit| visible_lines.contains(unit.signature_line));
        definitions.extend(units.map(|unit| (file, unit)));
    }
    definitions.sort_by_cached_key(|(file, unit)| {
        let definition = unit.definition.map(|index| &file.parsed.definitions[index]);
        let path = context.shortlist.files[file.parsed.file].path;
        let file_stem = path.rsplit(['/', '\\']).next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let is_nested = unit
            .definition
            .is_some_and(|index| file.parsed.iter_ancestors(index).any(|outer| outer.kind != Kind::Module));
        (
            is_demoted(context, file, unit.signature_line),
            definition.is_some_and(|definition| definition.is_prototype),
            definition.is_some_and(|definition| matches!(definition.kind, Kind::Variable | Kind::Module)),
            is_nested,
            fold_name(file_stem) != fold_name(symbol.name()),
            Reverse(unit.last_line - unit.first_line),
        )
    });
    definitions
}

fn is_demoted(context: &Context<'_>, file: &PartitionedFile<'_>, line: u64) -> bool {
    context.shortlist.stats[file.parsed.file].weight < 1.0
        || file.parsed.find_enclosing_definition(line).is_some_and(|index| file.parsed.definitions[index].is_test)
}

/// Returns the visible lines that contain `name` and are not the signature of one of `definitions`, in priority order.
fn find_references(
    context: &Context<'_>,
    files: &[PartitionedFile<'_>],
    definitions: &[(&PartitionedFile<'_>, Unit)],
    name: &str,
) -> Vec<IdentifierUse> {
    let signatures: Selection = definitions
        .iter()
        .map(|(file, unit)| Ref::from(LineId { file: file.parsed.file, line: unit.signature_line }))
        .collect();
    let searched = context.selection.difference(&signatures);
    let mut uses = Vec::new();
    for (file_index, file) in files.iter().enumerate() {
        let mut counts_by_kind = [0; 4];
        for line in searched
            .get_line_set(file.parsed.file)
            .iter_ranges_within(1, file.get_line_count())
            .flat_map(|(first, last)| first..=last)
        {
            let text = file.get_line(line);
            if find_word(text, name).next().is_some() {
                let kind = classify_reference(file, line, name);
                let is_internal = file.parsed.find_enclosing_definition(line).is_some_and(|index| {
                    file.parsed.definitions[index].name == name || file.parsed.get_qualifiers(index).contains(&name)
                });
                let rank_in_file = counts_by_kind[kind as usize];
                counts_by_kind[kind as usize] += 1;
                uses.push(IdentifierUse {
                    kind,
                    is_demoted: is_demoted(context, file, line),
                    is_internal,
                    rank_in_file,
                    file_index,
                    line,
                });
            }
        }
    }
    uses.sort_unstable();
    uses
}

/// A line that is only the name, possibly quoted, is part of an import or export list.
fn classify_reference(file: &PartitionedFile<'_>, line: u64, name: &str) -> LineKind {
    let is_list_item = file.get_line(line).trim_matches([' ', '\t', ',', '"', '\'']) == name;
    if is_list_item
        && file
            .parsed
            .find_enclosing_definition(line)
            .is_none_or(|index| !file.parsed.definitions[index].kind.is_callable())
    {
        LineKind::Import
    } else {
        file.get_line_kind(line)
    }
}

/// Counts the lines with the identifier in source files that were not parsed.
fn count_unparsed_references(context: &Context<'_>, parsed_files: &[PartitionedFile<'_>]) -> usize {
    let all_files = context.shortlist.files.iter().zip(&context.shortlist.stats);
    let total: usize =
        all_files.filter(|(file, _)| file.kind.is_source()).map(|(_, stats)| stats.identifier_lines).sum();
    total - parsed_files.iter().map(|file| context.shortlist.stats[file.parsed.file].identifier_lines).sum::<usize>()
}

/// Appends the first of `uses` that fit the budget, grouped by file and enclosing definition. Returns their number.
fn push_references(
    builder: &mut AnswerBuilder<'_>,
    files: &[PartitionedFile<'_>],
    mut uses: Vec<IdentifierUse>,
) -> usize {
    let mut remaining_tokens =
        (USE_TOKENS + BODY_TOKENS.saturating_sub(builder.used_tokens)).min(builder.get_remaining_tokens());
    let first_excess = uses.iter().position(|found| {
        let cost = USE_OVERHEAD_TOKENS + estimate_tokens(files[found.file_index].get_line(found.line));
        remaining_tokens.checked_sub(cost).map(|remainder| remaining_tokens = remainder).is_none()
    });
    uses.truncate(first_excess.unwrap_or(uses.len()));
    let file_order: Vec<usize> = uses.iter().map(|found| found.file_index).collect();
    uses.sort_by_key(|found| (file_order.iter().position(|file| *file == found.file_index), found.line));
    let mut previous_holder = None;
    for found in &uses {
        let file = &files[found.file_index];
        let holder = file.parsed.find_enclosing_multiline_definition(found.line);
        if previous_holder.replace((found.file_index, holder)) != Some((found.file_index, holder))
            && let Some(index) = holder
        {
            let definition = &file.parsed.definitions[index];
            let label = masked!("in {}", format_qualified_name(file.parsed, index));
            builder.push_annotation(file, definition.first_line, definition.last_line, label);
        }
        builder.push_lines(file, found.line, found.line);
    }
    uses.len()
}
