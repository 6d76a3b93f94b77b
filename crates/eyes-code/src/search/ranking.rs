//! The second stage: scoring of the units of the parsed candidates, and of their files.
//!
//! A unit's score is BM25F over its name, its parent's name and its text. A file's score combines its best units with
//! its first-stage scores. Units are ordered by their file's score and by their rank within that file.

use eyes_rank::{Category, Matcher, TermCounts};
use eyes_text::{LineSet, Ref, Selection};
use rayon::prelude::*;

use super::query::CodeQuery;
use super::shortlist::{Shortlist, normalize_scores};
use super::units::{PartitionedFile, Unit};
use crate::definition::{Kind, ParsedFile};
use crate::lexical::LineKind;
use crate::symbol::fold_name;

/// The size of a typical unit, for length normalisation.
const TYPICAL_UNIT_BYTES: f32 = 900.0;
/// A shorter unit gets no further advantage.
const MIN_RELATIVE_LENGTH: f32 = 0.7;
/// A longer unit gets no further penalty: long functions hold much of the logic that questions ask about.
const MAX_RELATIVE_LENGTH: f32 = 4.0;
const NAME_WEIGHT: f32 = 3.0;
const PARENT_NAME_WEIGHT: f32 = 1.0;
/// The bonus for a name that consists entirely of query words, relative to the weight of those words.
const NAME_COVERAGE_WEIGHT: f32 = 0.6;
const IMPORT_WEIGHT: f32 = 0.1;
/// The factor on passages of a parsed file, variables and prototypes.
const MINOR_UNIT_WEIGHT: f32 = 0.75;
/// A unit with fewer lines of code is weighted down by its size to the power of `SIZE_EXPONENT`, so that an
/// implementation outranks a one-line wrapper with the same words.
const SUBSTANTIAL_LINES: usize = 40;
const SIZE_EXPONENT: f32 = 0.1;
const TEST_WEIGHT: f32 = 0.4;
/// The factor on a unit that the task names as code.
const SYMBOL_WEIGHT: f32 = 1.6;

const BEST_UNIT_WEIGHT: f32 = 1.0;
const OTHER_UNITS_WEIGHT: f32 = 0.65;
const CONTENT_WEIGHT: f32 = 0.5;
const PATH_WEIGHT: f32 = 0.85;
/// The bonus of a file that defines a function that the task names as code. It exceeds most other scores.
const NAMED_FUNCTION_BONUS: f32 = 2.5;
/// The bonus for any other named definition. A question that names a type is often about code elsewhere.
const NAMED_TYPE_BONUS: f32 = 0.6;
/// The number of units per file that contribute to its score and can be listed.
const UNITS_PER_FILE: usize = 6;
/// The factor on each further unit of one file, so that other files are listed too.
const SAME_FILE_DECAY: f32 = 0.85;

/// A unit with its final score.
pub struct RankedUnit {
    /// An index into [`Ranking::files`].
    pub file_index: usize,
    pub unit: Unit,
    pub score: f32,
    /// Whether the task names the unit as code.
    pub is_named: bool,
}

/// The partitioned candidates and their best units, in descending score order.
pub struct Ranking<'a> {
    pub files: Vec<PartitionedFile<'a>>,
    pub units: Vec<RankedUnit>,
}

impl Ranking<'_> {
    /// Returns the file and the lines of `ranked`.
    pub fn locate_unit(&self, ranked: &RankedUnit) -> Ref {
        let file = self.files[ranked.file_index].parsed.file;
        Ref { file, first: ranked.unit.first_line, last: ranked.unit.last_line }
    }
}

/// Ranks the units of `files` by their lines that are in `selection`.
pub fn rank_units<'a>(
    query: &CodeQuery,
    shortlist: &Shortlist<'_>,
    files: &[ParsedFile<'a>],
    selection: &Selection,
) -> Ranking<'a> {
    let files: Vec<_> = files.par_iter().map(|file| PartitionedFile::new(*file)).collect();
    let by_file: Vec<Vec<RankedUnit>> = files
        .par_iter()
        .enumerate()
        .map(|(index, file)| score_units(query, shortlist, index, file, selection.get_line_set(file.parsed.file)))
        .collect();
    let mut best_scores: Vec<f32> = by_file.iter().map(|units| units.first().map_or(0.0, |unit| unit.score)).collect();
    let mut other_scores: Vec<f32> = by_file.iter().map(|units| units.iter().map(|unit| unit.score).sum()).collect();
    normalize_scores(best_scores.iter_mut().collect(), 0.0);
    normalize_scores(other_scores.iter_mut().collect(), 0.0);
    let mut units = Vec::new();
    for (index, file_units) in by_file.into_iter().enumerate() {
        let stats = &shortlist.stats[files[index].parsed.file];
        let file_score = stats.weight
            * (BEST_UNIT_WEIGHT * best_scores[index]
                + OTHER_UNITS_WEIGHT * other_scores[index]
                + CONTENT_WEIGHT * stats.content_score
                + PATH_WEIGHT * stats.path_score);
        let named_units = file_units.iter().filter(|ranked| ranked.is_named);
        let bonus = named_units.map(|ranked| get_name_match_bonus(&files[index], &ranked.unit)).fold(0.0, f32::max);
        let file_score = file_score + stats.weight * bonus;
        let best_score = file_units.first().map_or(0.0, |unit| unit.score);
        units.extend(file_units.into_iter().zip(0..).map(|(unit, rank)| RankedUnit {
            score: file_score * unit.score / best_score * SAME_FILE_DECAY.powi(rank),
            ..unit
        }));
    }
    units.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ranking { files, units }
}

/// Returns the best units of `file`. If only its path matches, that is its longest unit.
fn score_units(
    query: &CodeQuery,
    shortlist: &Shortlist<'_>,
    file_index: usize,
    file: &PartitionedFile<'_>,
    visible_lines: &LineSet,
) -> Vec<RankedUnit> {
    let mut matcher = query.terms.create_matcher();
    let mut counts = vec![TermCounts::default(); file.units.len()];
    let mut byte_counts = vec![0; file.units.len()];
    for number in visible_lines.iter_ranges_within(1, file.get_line_count()).flat_map(|(first, last)| first..=last) {
        let Some(index) = file.unit_by_line[number as usize - 1] else { continue };
        let line = file.get_line(number).trim_ascii();
        let line_counts = matcher.count_terms(line);
        if !line_counts.is_empty() {
            let weight = if file.get_line_kind(number) == LineKind::Import { IMPORT_WEIGHT } else { 1.0 };
            counts[index].add_weighted_frequencies(&line_counts, weight);
        }
        byte_counts[index] += line.len();
    }
    let mut units = Vec::new();
    for ((unit, counts), byte_count) in file.units.iter().zip(counts).zip(&byte_counts).filter(|(_, bytes)| **bytes > 0)
    {
        let is_named = is_named_by_query(query, shortlist, file, unit);
        let score = score_unit(shortlist, &mut matcher, file, unit, counts, *byte_count)
            * get_unit_weight(query, file, unit)
            * if is_named { SYMBOL_WEIGHT } else { 1.0 };
        if score > 0.0 {
            units.push(RankedUnit { file_index, unit: unit.clone(), score, is_named });
        }
    }
    if units.is_empty() {
        let longest =
            file.units.iter().zip(byte_counts).filter(|(_, bytes)| *bytes > 0).max_by_key(|(_, bytes)| *bytes);
        let fallback = longest.filter(|_| shortlist.stats[file.parsed.file].path_score > 0.0);
        units.extend(fallback.map(|(unit, _)| RankedUnit {
            file_index,
            unit: unit.clone(),
            score: 1e-6,
            is_named: false,
        }));
    }
    // A named function comes first in its file.
    let best_score = units.iter().fold(0.0, |best, ranked| ranked.score.max(best));
    for ranked in units.iter_mut().filter(|ranked| ranked.is_named && file.is_callable(&ranked.unit)) {
        ranked.score = ranked.score.max(best_score.next_up());
    }
    units.sort_by(|a, b| b.score.total_cmp(&a.score));
    units.truncate(UNITS_PER_FILE);
    units
}

fn get_name_match_bonus(file: &PartitionedFile<'_>, unit: &Unit) -> f32 {
    if file.is_callable(unit) { NAMED_FUNCTION_BONUS } else { NAMED_TYPE_BONUS }
}

fn score_unit(
    shortlist: &Shortlist<'_>,
    matcher: &mut Matcher<'_>,
    file: &PartitionedFile<'_>,
    unit: &Unit,
    mut counts: TermCounts,
    byte_count: usize,
) -> f32 {
    let relative_length = (byte_count as f32 / TYPICAL_UNIT_BYTES).clamp(MIN_RELATIVE_LENGTH, MAX_RELATIVE_LENGTH);
    // Names are fields of their own, so the length of the body must not dilute them.
    let field_scale = relative_length.max(1.0);
    let name_match = file.get_name(unit).map(|name| matcher.match_name(name)).unwrap_or_default();
    counts.add_weighted_frequencies(&name_match.counts, NAME_WEIGHT * field_scale);
    if !counts.is_empty()
        && let Some(parent_name) = unit.definition.and_then(|index| file.parsed.get_qualifiers(index).pop())
    {
        counts.add_weighted_frequencies(&matcher.match_name(parent_name).counts, PARENT_NAME_WEIGHT * field_scale);
    }
    shortlist.scorer.score_counts(&counts, relative_length)
        + NAME_COVERAGE_WEIGHT * name_match.coverage * shortlist.scorer.score_counts(&name_match.counts, 1.0)
}

fn get_unit_weight(query: &CodeQuery, file: &PartitionedFile<'_>, unit: &Unit) -> f32 {
    let innermost = unit.definition.or_else(|| file.parsed.find_enclosing_definition(unit.first_line));
    let is_test = innermost.is_some_and(|index| file.parsed.definitions[index].is_test);
    let is_minor = match unit.definition.map(|index| &file.parsed.definitions[index]) {
        Some(definition) => definition.kind == Kind::Variable || definition.is_prototype,
        None => file.get_name(unit).is_none(),
    };
    let body_lines = (unit.signature_line..=unit.last_line).filter(|line| file.get_line_kind(*line) == LineKind::Code);
    let size_weight =
        (body_lines.take(SUBSTANTIAL_LINES).count().max(1) as f32 / SUBSTANTIAL_LINES as f32).powf(SIZE_EXPONENT);
    let weight = size_weight * if is_minor { MINOR_UNIT_WEIGHT } else { 1.0 };
    weight * if is_test && query.terms.is_demoted(Some(Category::Test)) { TEST_WEIGHT } else { 1.0 }
}

/// Returns whether one of the query's symbols names `unit`.
fn is_named_by_query(query: &CodeQuery, shortlist: &Shortlist<'_>, file: &PartitionedFile<'_>, unit: &Unit) -> bool {
    let Some(name) = file.get_name(unit).filter(|_| !query.symbols.is_empty()) else { return false };
    let qualifiers = unit.definition.map(|index| file.parsed.get_qualifiers(index)).unwrap_or_default();
    query.symbols.iter().filter(|symbol| is_same_name(symbol.name(), name)).any(|symbol| {
        let symbol = symbol.strip_module_qualifiers(shortlist.files[file.parsed.file].path);
        symbol.qualifiers().iter().all(|requested| qualifiers.iter().any(|name| name.eq_ignore_ascii_case(requested)))
    })
}

/// Compares names regardless of naming convention, except that a capitalised word such as `WebSocket` must be exact.
fn is_same_name(requested: &str, defined: &str) -> bool {
    requested == defined || !requested.starts_with(char::is_uppercase) && fold_name(requested) == fold_name(defined)
}
