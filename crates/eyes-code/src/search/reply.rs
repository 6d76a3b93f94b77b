//! Composition of an answer: the best one or two bodies, then signatures with their ranges.

use std::cmp::Reverse;

use eyes_mask::{Masked, masked};
use eyes_rank::{LONG_LINE_BYTES, find_focus_offset};
use eyes_text::{FileId, LineId, LineSet, Ref, Selection, estimate_tokens, measure_indentation};

use super::excerpt::{Excerpter, GAP_TOKENS};
use super::query::CodeQuery;
use super::ranking::{RankedUnit, Ranking};
use super::shortlist::Shortlist;
use super::units::{PartitionedFile, Unit};
use crate::definition::Kind;
use crate::signature::{format_qualified_name, format_signature, truncate_label};

/// The token budget of the bodies of an answer.
pub const BODY_TOKENS: usize = 560;
/// The token budget of a function that the task names. It is large, because the caller wants that function whole.
pub const NAMED_BODY_TOKENS: usize = 4000;
/// A second body is shown if it scores at least this fraction of the best, and at least `MIN_BODY_TOKENS` remain.
const SECOND_BODY_RATIO: f32 = 0.7;
const MIN_BODY_TOKENS: usize = 150;
/// A signature is listed if it scores at least this fraction of the best.
const MIN_SIGNATURE_RATIO: f32 = 0.4;
/// This many runners-up are listed whatever their score, as a name or a path can make the best score an outlier.
const MIN_SIGNATURES: usize = 4;
const MAX_SIGNATURES: usize = 12;
/// This many of the best signatures are followed by their best-matching line.
const QUOTED_SIGNATURES: usize = 3;
const SIGNATURE_BYTES: usize = 70;
/// The token budget of the member list of a type that is too long to show whole.
const MEMBER_TOKENS: usize = 220;
/// The tokens of a line range label.
const RANGE_TOKENS: usize = 5;

/// One row of an answer.
#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    /// Source lines to show.
    Lines(Ref),
    /// A description of a line range: a signature, or the mark of a gap.
    Annotation(Ref, Masked),
}

/// The result of a search, best first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// The rows to print.
    pub rows: Vec<Row>,
    /// For each shown line longer than [`LONG_LINE_BYTES`], the byte offset of its best match.
    pub focus: Vec<(LineId, usize)>,
    /// For a task that is one identifier, a summary with the counts of what is shown and omitted.
    pub summary: Option<Masked>,
    /// The best matches in rank order, as whole line ranges, whether or not they are shown.
    pub matches: Vec<Ref>,
}

/// The arguments that all parts of an answer share.
pub(super) struct Context<'a> {
    pub query: &'a CodeQuery,
    pub shortlist: &'a Shortlist<'a>,
    pub selection: &'a Selection,
    pub max_tokens: usize,
}

/// Appends rows to an answer and tracks their tokens.
pub(super) struct AnswerBuilder<'a> {
    context: &'a Context<'a>,
    pub answer: Answer,
    pub used_tokens: usize,
    /// The lines that are shown, and the first line of each listed signature.
    covered: Selection,
    current_file: Option<FileId>,
}

impl<'a> AnswerBuilder<'a> {
    /// Creates an empty reply with the token budget of `context`.
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, answer: Answer::default(), used_tokens: 0, covered: Selection::default(), current_file: None }
    }

    /// Returns the unused part of the token budget.
    pub fn get_remaining_tokens(&self) -> usize {
        self.context.max_tokens.saturating_sub(self.used_tokens)
    }

    /// Returns whether the answer already has `line`, as source text or as the line of a listed signature.
    pub fn is_covered(&self, file: &PartitionedFile<'_>, line: u64) -> bool {
        self.covered.contains(LineId { file: file.parsed.file, line })
    }

    /// Appends `unit` within about `max_tokens`. A longer function has marked gaps, and a longer type lists its members.
    pub fn push_body(&mut self, file: &PartitionedFile<'_>, unit: &Unit, max_tokens: usize) {
        let Context { query, shortlist, selection, .. } = self.context;
        let max_tokens = max_tokens.min(self.get_remaining_tokens().saturating_sub(3 * GAP_TOKENS));
        let excerpter = self.create_excerpter(file);
        let members = list_members(file, unit);
        let is_too_long = excerpter.count_tokens(unit.first_line..=unit.last_line) > max_tokens;
        let first_inner_member =
            members.first().filter(|member| (unit.first_line..=unit.last_line).contains(&member.first_line));
        let lists_members = is_too_long || first_inner_member.is_none();
        let mut matcher = query.terms.create_matcher();
        let lines = match first_inner_member.filter(|_| is_too_long) {
            Some(first_member) => {
                let header = Unit { last_line: (first_member.first_line - 1).max(unit.signature_line), ..unit.clone() };
                excerpter.select_lines(
                    &header,
                    max_tokens.saturating_sub(MEMBER_TOKENS) / 2,
                    &mut matcher,
                    &shortlist.scorer,
                )
            }
            None => excerpter.select_lines(unit, max_tokens, &mut matcher, &shortlist.scorer),
        };
        let lines = lines.intersection(selection.get_line_set(file.parsed.file));
        let is_whole = lines.len() == unit.last_line - unit.first_line + 1;
        if let Some(index) =
            unit.definition.filter(|index| !is_whole || file.parsed.definitions[*index].parent.is_some())
        {
            let kind = file.parsed.definitions[index].kind.name();
            let label = masked!("{} {}", kind, format_qualified_name(file.parsed, index));
            self.push_annotation(file, unit.first_line, unit.last_line, label);
        }
        let mut next_line = unit.first_line;
        for (first, last) in lines.ranges() {
            self.push_gap(file, next_line, first - 1);
            self.push_lines(file, first, last);
            next_line = last + 1;
        }
        self.push_gap(file, next_line, unit.last_line);
        if lists_members {
            self.push_members(file, members);
        }
    }

    /// Lists the members that match the query best, then the longest public ones, in line order.
    fn push_members(&mut self, file: &PartitionedFile<'_>, mut members: Vec<&Unit>) {
        let mut matcher = self.context.query.terms.create_matcher();
        members.retain(|member| self.context.selection.get_line_set(file.parsed.file).contains(member.signature_line));
        members.sort_by_cached_key(|member| {
            let name = file.get_name(member).unwrap_or_default();
            let is_private = name.starts_with(['_', '#']) && !name.ends_with("__");
            (matcher.match_name(name).counts.is_empty(), is_private, Reverse(member.last_line - member.first_line))
        });
        let mut remaining_tokens = MEMBER_TOKENS.min(self.get_remaining_tokens());
        let mut listed: Vec<&Unit> = Vec::new();
        for member in &members {
            let cost = RANGE_TOKENS + estimate_tokens(&format_label(file, member, false));
            let Some(remainder) = remaining_tokens.checked_sub(cost) else { break };
            remaining_tokens = remainder;
            listed.push(member);
        }
        listed.sort_by_key(|member| member.first_line);
        for member in &listed {
            self.covered.add(LineId { file: file.parsed.file, line: member.signature_line }.into());
            self.push_annotation(file, member.first_line, member.last_line, format_label(file, member, false));
        }
        let unlisted = &members[listed.len()..];
        if let Some(first) = unlisted.iter().map(|member| member.first_line).min() {
            let last = unlisted.iter().fold(first, |last, member| member.last_line.max(last));
            self.push_annotation(file, first, last, masked!("[{} more members]", unlisted.len()));
        }
    }

    /// Appends the signature and the range of `unit`, if they fit. Returns whether they do.
    pub fn push_signature(&mut self, file: &PartitionedFile<'_>, unit: &Unit) -> bool {
        let label = format_label(file, unit, true);
        let path_tokens = estimate_tokens(self.context.shortlist.files[file.parsed.file].path);
        let fits = RANGE_TOKENS + path_tokens + estimate_tokens(&label) <= self.get_remaining_tokens();
        if fits {
            self.push_annotation(file, unit.first_line, unit.last_line, label);
        }
        fits
    }

    /// Appends the line of `unit` that matches the query best, if it fits. Returns whether there is one.
    fn push_best_line(&mut self, file: &PartitionedFile<'_>, unit: &Unit) -> bool {
        let Context { query, shortlist, .. } = self.context;
        let excerpter = self.create_excerpter(file);
        let first_line = unit.signature_line + u64::from(unit.definition.is_some());
        let lines = (first_line..=unit.last_line).filter(|line| !self.is_covered(file, *line));
        let ranked = excerpter.rank_lines(lines, &mut query.terms.create_matcher(), &shortlist.scorer);
        let best = ranked.first().filter(|line| excerpter.count_tokens(**line..=**line) <= self.get_remaining_tokens());
        best.inspect(|line| self.push_lines(file, **line, **line)).is_some()
    }

    /// Adds the lines of `file` from `first` to `last`, and counts their tokens.
    pub fn push_lines(&mut self, file: &PartitionedFile<'_>, first: u64, last: u64) {
        let lines = self.charge_file_header(file, first, last);
        self.used_tokens += self.create_excerpter(file).count_tokens(first..=last);
        self.covered.add(lines);
        self.answer.rows.push(Row::Lines(lines));
        for line in (first..=last).filter(|line| file.get_line(*line).len() > LONG_LINE_BYTES) {
            let mut matcher = self.context.query.terms.create_matcher();
            let offset = find_focus_offset(file.get_line(line), &mut matcher, &self.context.shortlist.scorer);
            self.answer.focus.push((LineId { file: lines.file, line }, offset));
        }
    }

    /// Adds a row that gives `label` for the lines of `file` from `first` to `last`.
    pub fn push_annotation(&mut self, file: &PartitionedFile<'_>, first: u64, last: u64, label: Masked) {
        let lines = self.charge_file_header(file, first, last);
        self.used_tokens += RANGE_TOKENS + estimate_tokens(&label);
        self.answer.rows.push(Row::Annotation(lines, label));
    }

    fn push_gap(&mut self, file: &PartitionedFile<'_>, first: u64, last: u64) {
        if first <= last {
            self.push_annotation(file, first, last, "[omitted]".into());
        }
    }

    /// Charges the file's path if the previous row was in another file.
    fn charge_file_header(&mut self, file: &PartitionedFile<'_>, first: u64, last: u64) -> Ref {
        let file = file.parsed.file;
        if self.current_file.replace(file) != Some(file) {
            self.used_tokens += estimate_tokens(self.context.shortlist.files[file].path) + 1;
        }
        Ref { file, first, last }
    }

    fn create_excerpter<'file>(&self, file: &'file PartitionedFile<'file>) -> Excerpter<'file>
    where
        'a: 'file,
    {
        Excerpter {
            file,
            visible_lines: self.context.selection.get_line_set(file.parsed.file),
            label_tokens: self.context.shortlist.files[file.parsed.file].label_tokens,
        }
    }
}

/// Builds the answer to a question from its `ranking`.
pub(super) fn compose_answer(context: &Context<'_>, ranking: &Ranking<'_>) -> Answer {
    let mut builder = AnswerBuilder::new(context);
    let Some((best, others)) = ranking.units.split_first() else { return builder.answer };
    builder.answer.matches = ranking.units.iter().map(|ranked| ranking.locate_unit(ranked)).collect();
    let best_file = &ranking.files[best.file_index];
    builder.push_body(best_file, &best.unit, get_body_budget(best_file, &best.unit, best.is_named));
    let mut listed: Vec<&RankedUnit> = Vec::new();
    let mut has_second_body = false;
    let relevant_count = others.partition_point(|other| other.score >= best.score * MIN_SIGNATURE_RATIO);
    for other in others.iter().take(relevant_count.max(MIN_SIGNATURES)) {
        let file = &ranking.files[other.file_index];
        let body_tokens = BODY_TOKENS.min(context.max_tokens / 2).saturating_sub(builder.used_tokens);
        let overlaps_shown = LineSet::from_range(other.unit.first_line, other.unit.last_line)
            .intersection(builder.covered.get_line_set(file.parsed.file));
        if builder.is_covered(file, other.unit.signature_line) {
            continue;
        } else if listed.is_empty()
            && !has_second_body
            && other.score >= best.score * SECOND_BODY_RATIO
            && body_tokens >= MIN_BODY_TOKENS
            && overlaps_shown.is_empty()
        {
            builder.push_body(file, &other.unit, body_tokens);
            has_second_body = true;
        } else if listed.len() < MAX_SIGNATURES {
            listed.push(other);
        }
    }
    let quoted_ranges: Vec<_> = listed.iter().take(QUOTED_SIGNATURES).map(|unit| ranking.locate_unit(unit)).collect();
    // Signatures are grouped by file, so that a path is printed once, starting with the file of the last body.
    let mut file_order: Vec<FileId> = builder.current_file.into_iter().collect();
    file_order.extend(listed.iter().map(|unit| ranking.files[unit.file_index].parsed.file));
    listed.sort_by_key(|unit| file_order.iter().position(|file| *file == ranking.files[unit.file_index].parsed.file));
    for unit in listed {
        let file = &ranking.files[unit.file_index];
        // The first line of a passage between definitions says nothing about it.
        let is_passage = unit.unit.definition.is_none() && file.get_name(&unit.unit).is_none();
        if is_passage && (builder.push_best_line(file, &unit.unit) || builder.current_file == Some(file.parsed.file)) {
            continue;
        }
        if builder.push_signature(file, &unit.unit) && quoted_ranges.contains(&ranking.locate_unit(unit)) {
            builder.push_best_line(file, &unit.unit);
        }
    }
    builder.answer
}

/// Returns the token budget of the best unit. A function that the task names is shown whole.
pub(super) fn get_body_budget(file: &PartitionedFile<'_>, unit: &Unit, is_named: bool) -> usize {
    if is_named && file.is_callable(unit) { NAMED_BODY_TOKENS } else { BODY_TOKENS }
}

/// Returns the members of the type `unit`: those inside it, and those of the same file in its `impl` blocks or with
/// it as their owner.
fn list_members<'a>(file: &'a PartitionedFile<'_>, unit: &Unit) -> Vec<&'a Unit> {
    let definitions = file.parsed.definitions;
    let Some(index) = unit.definition.filter(|index| definitions[*index].kind == Kind::Type) else { return Vec::new() };
    let type_name = &definitions[index].name;
    let members = file.units.iter().filter(|member| {
        let Some(member) = member.definition.map(|member| &definitions[member]) else { return false };
        let parent = member.parent.map(|parent| &definitions[parent]);
        member.parent == Some(index)
            || member.owner.as_ref() == Some(type_name)
            || parent.is_some_and(|parent| parent.kind == Kind::Impl && parent.name == *type_name)
    });
    members.collect()
}

/// Returns the signature of a definition, optionally with its parent's name, or the signature line of a passage.
pub(super) fn format_label(file: &PartitionedFile<'_>, unit: &Unit, includes_parent: bool) -> Masked {
    let Some(index) = unit.definition else {
        let mut range = file.get_line_range(unit.signature_line);
        range.start += measure_indentation(file.get_line(unit.signature_line));
        return truncate_label(file.parsed.text.slice(range), 0, SIGNATURE_BYTES);
    };
    let mut label = format_signature(file.parsed, index, SIGNATURE_BYTES);
    if let Some(parent) =
        file.parsed.iter_ancestors(index).next().filter(|parent| includes_parent && parent.kind != Kind::Module)
    {
        label.push(" in ").push(truncate_label(file.parsed.text.slice(parent.name_range.clone()), 0, SIGNATURE_BYTES));
    }
    label
}
