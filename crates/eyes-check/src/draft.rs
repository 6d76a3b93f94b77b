//! The check of a draft: each line must cite lines that were shown, and those must hold every value that it states.

use std::cell::LazyCell;
use std::collections::HashMap;

use eyes_text::{FoundRef, Ref, Selection};

use crate::column_units::join_with_column_units;
use crate::contradiction::find_contradiction;
use crate::finding::format_excerpt;
use crate::normalize::{is_digit, is_letter};
use crate::quote::{QuoteFinder, QuoteMatch};
use crate::shown::{ShownLines, join_lines};
use crate::values::{Evidence, Value, extract_values, weekday};
use crate::{Finding, NOT_IN_INPUT, Status, is_nothing_found_answer};

/// A reader will not look through more lines than this to confirm one claim.
pub const MAX_REF_LINES: u64 = 30;
/// How far from a wrong ref the true line is looked for.
const SEARCH_RADIUS: u64 = 20;
/// A longer line that ends in a colon says something of its own.
const MAX_LEAD_IN_LENGTH: usize = 60;

/// A model's draft, with the check result of each line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    /// Empty when the model found nothing.
    pub lines: Vec<DraftLine>,
}

/// One line of a draft and its check result.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DraftLine {
    /// As the model wrote it, but with each ref in full.
    pub text: String,
    /// Empty unless every ref was shown.
    pub refs: Vec<Ref>,
    /// The locations of the cited lines in a document, unless the text says so.
    pub locations: Vec<String>,
    /// `None` for a line that claims nothing, such as a heading.
    pub status: Option<Status>,
    pub problem: String,
}

impl DraftLine {
    /// Returns whether the line failed its check.
    pub fn has_failed_check(&self) -> bool {
        self.status.is_some_and(Status::is_fault)
    }

    /// Returns the line with its locations and its problem appended.
    pub fn format_with_markers(&self) -> String {
        let mut marks =
            if self.locations.is_empty() { String::new() } else { format!(" ({})", self.locations.join("; ")) };
        marks.extend(
            self.status
                .filter(|status| status.is_problem())
                .map(|status| format!(" [{}] {}", status.name(), self.problem)),
        );
        // Markdown hides whatever follows the last cell of a row.
        match self.text.strip_suffix('|').filter(|_| !marks.is_empty()) {
            Some(row) => format!("{}{marks} |", row.trim_end()),
            None => format!("{}{marks}", self.text),
        }
    }
}

impl Draft {
    /// Checks each line of `answer`. Returns `None` if it neither cites a line nor says that nothing was found.
    pub fn from_answer(answer: &str, task: &str, shown: &ShownLines<'_>) -> Option<Self> {
        let answer = strip_fence(answer.trim());
        let task = LazyCell::new(|| Evidence::from_text(task));
        if !answer.lines().map(|text| ParsedLine::parse(text, shown)).any(|line| line.has_citation()) {
            // Models like to explain why there is nothing, but a value in front of that is something found.
            let lead = &answer[..answer.to_ascii_uppercase().find(NOT_IN_INPUT).unwrap_or(0)];
            let found_nothing =
                is_nothing_found_answer(answer) && extract_values(lead).iter().all(|value| task.supports_value(value));
            return found_nothing.then(Self::default);
        }
        let mut checker = Checker { shown, quotes: QuoteFinder::new(shown), evidence: HashMap::new() };
        let texts: Vec<&str> = answer.lines().map(str::trim_end).collect();
        let mut in_code = false;
        let mut lines = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            in_code ^= is_fence(text);
            let is_structural = is_structural_line(text, texts.get(index + 1).unwrap_or(&""));
            lines.push(checker.check_line(text, is_structural, in_code));
        }
        // A heading cites nothing, so its values must be in the task or in what the draft cites as a whole.
        let cited: Vec<Ref> = lines.iter().flat_map(|line| line.refs.clone()).collect();
        for line in lines.iter_mut().filter(|line| line.status.is_none() && !is_fence(&line.text)) {
            let mut missing = checker.find_unsupported_values(&line.text, &cited);
            missing.retain(|value| !task.supports_value(value));
            if !missing.is_empty() {
                (line.status, line.problem) =
                    (Some(Status::Bad), format!("no cited line has {}", format_values(&missing)));
            }
        }
        Some(Self { lines })
    }

    /// Returns whether any line failed its check.
    pub fn has_fault(&self) -> bool {
        self.lines.iter().any(DraftLine::has_failed_check)
    }

    /// Returns a finding for each line that makes a claim, named by its line number in the draft.
    pub fn iter_findings(&self) -> impl Iterator<Item = Finding> + '_ {
        self.lines.iter().zip(1..).filter_map(|(line, number): (_, usize)| {
            let detail = if line.problem.is_empty() { format_excerpt(&line.text) } else { line.problem.clone() };
            Some(Finding { subject: format!("line {number}"), status: line.status?, detail })
        })
    }

    /// Returns all lines that the draft cites.
    pub fn collect_cited_lines(&self) -> Selection {
        self.lines.iter().flat_map(|line| line.refs.iter().copied()).collect()
    }
}

/// A line taken apart into what it claims and what it cites.
#[derive(Default)]
struct ParsedLine {
    text: String,
    claim: String,
    refs: Vec<Ref>,
    unknown_ref: Option<String>,
}

impl ParsedLine {
    fn has_citation(&self) -> bool {
        !self.refs.is_empty() || self.unknown_ref.is_some()
    }

    fn parse(text: &str, shown: &ShownLines<'_>) -> Self {
        let found = shown.names.find_refs(text);
        let any_bracketed = found.iter().any(|found| is_bracketed(text, found));
        let mut line = Self::default();
        let mut from = 0;
        for found in &found {
            let before = &text[from..found.span.start];
            let written = &text[found.span.clone()];
            // `L2 cache` is a name and no ref.
            let starts_phrase =
                text[found.span.end..].strip_prefix(' ').is_some_and(|rest| rest.starts_with(is_letter));
            let cites = if any_bracketed { is_bracketed(text, found) } else { !starts_phrase };
            let lines = shown.resolve_ref(found, line.refs.last().copied());
            let label = lines.filter(|_| cites && found.file.is_none()).map(|lines| shown.names.format_label(lines));
            line.text.extend([before, label.as_deref().unwrap_or(written)]);
            line.claim.extend([before, if cites || lines.is_some() { " " } else { written }]);
            match lines {
                Some(lines) if cites => line.refs.push(lines),
                None if cites => line.unknown_ref = line.unknown_ref.or_else(|| Some(format_excerpt(written))),
                _ => {}
            }
            from = found.span.end;
        }
        line.text.push_str(&text[from..]);
        line.claim.push_str(&text[from..]);
        line
    }
}

struct Checker<'a> {
    shown: &'a ShownLines<'a>,
    quotes: QuoteFinder<'a>,
    evidence: HashMap<Ref, Evidence>,
}

impl Checker<'_> {
    fn check_line(&mut self, text: &str, is_structural: bool, in_code: bool) -> DraftLine {
        let ParsedLine { text, mut claim, refs, unknown_ref } = ParsedLine::parse(text, self.shown);
        let uncited = |status, problem: &str| DraftLine {
            text: text.clone(),
            status,
            problem: problem.into(),
            ..DraftLine::default()
        };
        match unknown_ref {
            Some(label) => return uncited(Some(Status::Bad), &format!("{label} was not shown")),
            None if !refs.is_empty() => {}
            None if in_code && self.quotes.find_quote(&text, None) != QuoteMatch::NotFound => {
                return uncited(Some(Status::Ok), "");
            }
            None if is_structural => return uncited(None, ""),
            None => return uncited(Some(Status::Bad), "no ref"),
        }
        let mut locations = self.shown.get_locations(&refs);
        // The true page or slide is no value that the lines must hold.
        for location in &locations {
            claim = ["p.", "p. ", "page "]
                .iter()
                .fold(claim, |claim, word| claim.replace(&location.replace("p.", word), " "));
        }
        locations.retain(|location| !text.contains(location));
        let wide = refs.iter().find(|lines| lines.last - lines.first >= MAX_REF_LINES);
        let (status, problem) = match (self.describe_problem(&claim, &refs), wide) {
            (Some(problem), _) => (Status::Bad, problem),
            (None, Some(wide)) => {
                (Status::Wide, format!("{} is wider than {MAX_REF_LINES} lines", self.shown.names.format_label(*wide)))
            }
            (None, None) => (Status::Ok, String::new()),
        };
        DraftLine { text, refs, locations, status: Some(status), problem }
    }

    fn describe_problem(&mut self, claim: &str, refs: &[Ref]) -> Option<String> {
        let missing = self.find_unsupported_values(claim, refs);
        let names = self.shown.names;
        let cited: Vec<_> = refs.iter().take(3).map(|lines| names.format_label(*lines)).collect();
        let describe_missing =
            |what: String| format!("{what} not in {}{}", cited.join(", "), if refs.len() > 3 { ", …" } else { "" });
        let Some(first) = missing.first() else {
            let source: String = refs.iter().map(|lines| join_lines(self.shown.get_lines(*lines)) + "\n").collect();
            let weekday = weekday::find_contradicted_weekday(claim, &source).map(|day| format!("weekday {day}"));
            return weekday.or_else(|| find_contradiction(strip_list_marker(claim), &source)).map(describe_missing);
        };
        let evidence: Vec<_> = merge_adjacent_refs(refs).iter().map(|lines| &self.evidence[lines]).collect();
        let has_other_unit = missing.len() == 1 && Evidence::is_supported_by_sources(&evidence, &first.without_unit());
        let quantity = first.describe_quantity().filter(|_| has_other_unit);
        let problem = describe_missing(quantity.unwrap_or_else(|| format_values(&missing)));
        let stated = extract_values(strip_list_marker(claim));
        let nearby = self.shown.get_surrounding_lines(Ref { last: refs[0].first, ..refs[0] }, SEARCH_RADIUS).iter();
        let matching_line = nearby.filter(|(_, text)| text.contains(&first.text)).find(|(at, _)| {
            let evidence = extract_evidence((*at).into(), self.shown);
            stated.iter().all(|value| evidence.supports_value(value))
        });
        Some(matching_line.map_or(problem.clone(), |(at, _)| format!("{problem}; see {}", names.format_label(*at))))
    }

    fn find_unsupported_values(&mut self, claim: &str, refs: &[Ref]) -> Vec<Value> {
        let mut values = extract_values(strip_list_marker(claim));
        if values.is_empty() {
            return values;
        }
        let runs = merge_adjacent_refs(refs);
        for &lines in &runs {
            self.evidence.entry(lines).or_insert_with(|| {
                let mut evidence = extract_evidence(lines, self.shown);
                evidence.add_names(self.shown.names.get_name(lines.file));
                self.shown.get_annotations(lines).for_each(|facts| evidence.add(facts));
                evidence
            });
        }
        let pieces: Vec<&Evidence> = runs.iter().map(|lines| &self.evidence[lines]).collect();
        values.retain(|value| !Evidence::is_supported_by_sources(&pieces, value));
        values
    }
}

/// Joins adjacent refs, because lines that are cited one by one may hold one wrapped date between them.
fn merge_adjacent_refs(refs: &[Ref]) -> Vec<Ref> {
    refs.iter().copied().collect::<Selection>().refs().collect()
}

fn extract_evidence(lines: Ref, shown: &ShownLines<'_>) -> Evidence {
    let text = join_with_column_units(shown, lines);
    Evidence::with_conventions(&text, shown.detect_decimal_mark(lines), shown.detect_date_order(lines))
}

fn format_values(values: &[Value]) -> String {
    let named: Vec<_> = values.iter().take(3).map(Value::to_string).collect();
    let more = if values.len() > 3 { format!(" and {} more", values.len() - 3) } else { String::new() };
    named.join(", ") + &more
}

fn is_bracketed(text: &str, found: &FoundRef) -> bool {
    let mut depth = 0;
    text[..found.span.start].chars().rev().take(400).any(|c| {
        depth += i32::from(")]）】".contains(c)) - i32::from("([（【".contains(c));
        depth < 0
    })
}

/// Removes the number of a list item or heading, which is no claim.
fn strip_list_marker(line: &str) -> &str {
    let text = line.trim_start_matches([' ', '\t', '#', '>', '*', '+']);
    let text = text.strip_prefix("- ").unwrap_or(text);
    let after = text.trim_start_matches(is_digit);
    let item = [". ", ") ", "、", "．", ".** "].iter().find_map(|mark| after.strip_prefix(mark));
    item.filter(|item| (1..=3).contains(&(text.len() - after.len())) && !item.starts_with(is_digit)).unwrap_or(text)
}

fn is_fence(line: &str) -> bool {
    line.trim_start()
        .strip_prefix("```")
        .is_some_and(|language| language.chars().all(|c| c.is_alphanumeric() || "`+-".contains(c)))
}

/// Removes a code fence around the whole answer.
fn strip_fence(answer: &str) -> &str {
    let inside =
        answer.split_once('\n').filter(|(first, _)| is_fence(first)).and_then(|(_, rest)| rest.strip_suffix("```"));
    inside.filter(|inside| !inside.lines().any(is_fence)).map_or(answer, str::trim)
}

/// Returns whether a line only gives the draft its shape: a heading, a rule, a table's head, a short lead-in.
fn is_structural_line(line: &str, next: &str) -> bool {
    let line = line.trim();
    let is_rule = |line: &str| line.contains("--") && line.chars().all(|c| "-|: ".contains(c));
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    let label = strip_list_marker(line).trim_end_matches('*');
    let is_bold =
        line.starts_with("**") && line.ends_with("**") && !label.contains('*') && !label.ends_with(['.', '。']);
    // `Fee: NOT IN INPUT` has nothing to cite, but a clause in front of it has.
    let is_gap =
        label.trim_end_matches('.').strip_suffix(NOT_IN_INPUT).is_some_and(|lead| !lead.contains([',', ';', '.']));
    let is_short = label.chars().count() <= MAX_LEAD_IN_LENGTH;
    !line.contains(char::is_alphanumeric)
        || is_heading
        || is_fence(line)
        || (line.contains('|') && is_rule(next))
        || (is_short && (is_bold || label.ends_with([':', '：']) || is_gap))
}
