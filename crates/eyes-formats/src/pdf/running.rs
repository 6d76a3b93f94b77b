//! Running headers, running footers and page numbers. Only the first occurrence in each series of pages is kept.
//!
//! A line repeats if only its page number differs. Any other difference, such as an invoice number, keeps the line.

use foldhash::{HashMap, HashSet};

use super::page::PageText;
use crate::layout::{Line, Margin};

/// The fraction of the page height, at the top and at the bottom, in which running lines are looked for.
const MARGIN_FRACTION: f32 = 0.16;
const MAX_LINES_PER_MARGIN: usize = 5;
/// The minimum distance between the baselines of a running line and the body, in ems.
const MIN_BODY_DISTANCE: f32 = 1.7;
/// The font size assumed for a row of cells, in points.
const DEFAULT_SIZE: f32 = 10.0;
/// Occurrences of a line may differ by this many points in position.
const POSITION_TOLERANCE: f32 = 3.0;
/// A series continues across this many pages, such as chapter openings, that lack the line.
const MAX_PAGE_STEP: usize = 4;
const MIN_SERIES_LENGTH: usize = 3;
const PAGE_WORDS: &[&str] = &[
    "page",
    "p",
    "pg",
    "pp",
    "seite",
    "s",
    "página",
    "pagina",
    "pág",
    "pag",
    "side",
    "sida",
    "sivu",
    "strona",
    "strana",
    "sayfa",
    "страница",
    "стр",
    "第",
];

/// What all occurrences of a running line have in common.
#[derive(PartialEq, Eq, Hash)]
struct Pattern {
    margin: Margin,
    /// The text without the page number.
    text: String,
    /// The printed page number minus the page index.
    page_offset: Option<i64>,
}

#[derive(Clone, Copy)]
struct Occurrence {
    page: usize,
    line: usize,
    /// The distance of the baseline from the page edge.
    distance: f32,
}

/// Removes the repetitions of running lines from `pages`, and sets `margin` on the occurrences that are kept.
pub fn remove_running_lines(pages: &mut [PageText]) {
    if pages.len() < 2 {
        return;
    }
    let mut occurrences: HashMap<Pattern, Vec<Occurrence>> = HashMap::default();
    for (page_index, page) in pages.iter().enumerate() {
        for margin in [Margin::Header, Margin::Footer] {
            for (distance, line) in list_margin_lines(page, margin) {
                for (text, number) in list_patterns(&page.lines[line].text) {
                    let pattern =
                        Pattern { margin, text, page_offset: number.map(|number| number - page_index as i64) };
                    occurrences.entry(pattern).or_default().push(Occurrence { page: page_index, line, distance });
                }
            }
        }
    }
    let mut repetitions = HashSet::default();
    for (pattern, occurrences) in &occurrences {
        // Books have different running lines on left and right pages.
        let is_alternating = occurrences.windows(2).all(|pair| pair[1].page - pair[0].page != 1);
        let all_series: Vec<_> =
            occurrences.chunk_by(|a, b| is_same_series(pages, pattern, a, b, is_alternating)).collect();
        for series in all_series
            .into_iter()
            .filter(|series| series.len() >= MIN_SERIES_LENGTH.min(pages.len()))
            .collect::<Vec<_>>()
        {
            pages[series[0].page].lines[series[0].line].margin = Some(pattern.margin);
            repetitions.extend(series[1..].iter().map(|occurrence| (occurrence.page, occurrence.line)));
        }
    }
    for (page_index, page) in pages.iter_mut().enumerate() {
        let mut line_indexes = 0..;
        page.lines.retain(|_| line_indexes.next().is_some_and(|line| !repetitions.contains(&(page_index, line))));
    }
}

/// Returns the distance from the page edge and the index of each line in `margin` that is set off from the body.
fn list_margin_lines(page: &PageText, margin: Margin) -> Vec<(f32, usize)> {
    let mut lines: Vec<(f32, usize)> = page
        .lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((measure_edge_distance(page, line, margin)?, index)))
        .collect();
    let in_margins = lines
        .iter()
        .filter(|(distance, _)| distance.min(page.height - distance) < MARGIN_FRACTION * page.height)
        .count();
    lines.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let count = lines
        .iter()
        .take(MAX_LINES_PER_MARGIN)
        .take_while(|(distance, _)| *distance < MARGIN_FRACTION * page.height)
        .count();
    let last_separated = (0..count).rfind(|position| {
        let (distance, index) = lines[*position];
        let size = Some(page.lines[index].size).filter(|size| *size > 0.0).unwrap_or(DEFAULT_SIZE);
        match lines.get(position + 1) {
            Some((next_distance, _)) => next_distance - distance >= MIN_BODY_DISTANCE * size,
            None => true,
        }
    });
    // The innermost line of a page whose text is all in the margins is its body.
    let has_body = in_margins < page.lines.len();
    let limit = if has_body { usize::MAX } else { lines.len().saturating_sub(1) };
    lines.truncate(last_separated.map_or(0, |position| position + 1).min(limit));
    lines
}

fn measure_edge_distance(page: &PageText, line: &Line, margin: Margin) -> Option<f32> {
    line.baseline.map(|baseline| if margin == Margin::Header { baseline } else { page.height - baseline })
}

/// Whether `next` continues the series of `previous`. A different line in the same position ends a series.
fn is_same_series(
    pages: &[PageText],
    pattern: &Pattern,
    previous: &Occurrence,
    next: &Occurrence,
    is_alternating: bool,
) -> bool {
    let step = next.page - previous.page;
    if !(1..=MAX_PAGE_STEP).contains(&step) || (next.distance - previous.distance).abs() > POSITION_TOLERANCE {
        return false;
    }
    let is_replaced = pages[previous.page + 1..next.page].iter().any(|page| {
        let mut distances = page.lines.iter().filter_map(|line| measure_edge_distance(page, line, pattern.margin));
        distances.any(|distance| (distance - next.distance).abs() <= POSITION_TOLERANCE)
    });
    !is_replaced || is_alternating || pattern.page_offset.is_some()
}

/// Returns `text` itself, and for each number in it that may be a page number, the rest of the text and its value.
fn list_patterns(text: &str) -> Vec<(String, Option<i64>)> {
    let mut patterns = vec![(text.to_owned(), None)];
    let mut start = 0;
    for token in text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        let end = start + token.len();
        if let Some(number) = parse_page_number(&text[start..end])
            && is_page_number_context(&text[..start], &text[end..])
        {
            patterns.push(([&text[..start], "\0", &text[end..]].concat(), Some(number)));
        }
        start = end;
    }
    patterns
}

/// Parses an Arabic numeral, or a lower-case Roman numeral below 40.
fn parse_page_number(token: &str) -> Option<i64> {
    const ROMAN_UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    token.parse::<u32>().ok().map(i64::from).or_else(|| {
        let units = token.trim_start_matches('x');
        Some((10 * (token.len() - units.len()) + ROMAN_UNITS.iter().position(|numeral| *numeral == units)?) as i64)
    })
}

/// Whether a number between `before` and `after` is presented as a page number, and not as the value of a label.
fn is_page_number_context(before: &str, after: &str) -> bool {
    let word_before = before
        .trim_end_matches([' ', '.', ':'])
        .rsplit(|character: char| !character.is_alphabetic())
        .next()
        .unwrap_or_default();
    let is_set_off_before = before.trim_matches([' ', '-', '[', '(']).is_empty()
        || before.ends_with(' ') && before.trim_end().ends_with(['|', '·', '•', '–', '—', '-']);
    let is_set_off_after = after.is_empty() || after.starts_with([' ', '-', ']', ')', '/']);
    PAGE_WORDS.contains(&word_before.to_lowercase().as_str()) || is_set_off_before && is_set_off_after
}
