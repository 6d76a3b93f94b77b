//! Marks the lines that are headings: those that bookmarks name, or else those in large type.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::catalog::Bookmark;
use super::page::PageText;
use crate::layout::Line;

const LEVELS_BY_SIZE: usize = 3;
const MAX_HEADING_BYTES: usize = 200;

/// Sets the heading level of lines that match `bookmarks`, or, if few match, of lines in a large font.
pub fn mark_headings(pages: &mut [PageText], bookmarks: &[Bookmark]) {
    let mut keys = HashMap::default();
    let mut match_count = 0;
    for bookmark in bookmarks {
        let lines = &mut pages[bookmark.page].lines;
        let keys =
            keys.entry(bookmark.page).or_insert_with(|| lines.iter().map(|line| normalize_title(&line.text)).collect());
        match_count += usize::from(mark_bookmark(bookmark, lines, keys).is_some());
    }
    // Bookmarks such as "Page 3" or a file's name are no outline.
    if match_count * 3 <= bookmarks.len() {
        mark_headings_by_font_size(pages);
    }
}

/// A title is often printed with another case, spacing or punctuation than its bookmark has.
fn normalize_title(text: &str) -> String {
    if text.is_ascii() {
        return text
            .bytes()
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| char::from(byte.to_ascii_lowercase()))
            .collect();
    }
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn mark_bookmark(bookmark: &Bookmark, lines: &mut [Line], keys: &mut Vec<String>) -> Option<()> {
    let title = normalize_title(&bookmark.title);
    let named = lines.iter_mut().zip(keys).rev().filter(|(_, key)| matches_title(&title, key));
    // A running head repeats the title in smaller type.
    let (line, key) = named.max_by(|(a, _), (b, _)| a.size.total_cmp(&b.size))?;
    line.heading = Some(bookmark.level);
    key.clear();
    Some(())
}

fn mark_headings_by_font_size(pages: &mut [PageText]) {
    let mut bytes_by_size = BTreeMap::<u32, usize>::new();
    for line in pages.iter().flat_map(|page| &page.lines).filter(|line| line.size > 0.0) {
        *bytes_by_size.entry(get_size_in_half_points(line)).or_default() += line.text.len();
    }
    let Some((&body, &body_bytes)) = bytes_by_size.iter().max_by_key(|(_, bytes)| **bytes) else { return };
    // A size that much of the text has is a second body size.
    bytes_by_size.retain(|size, bytes| f64::from(*size) > f64::from(body) * 1.12 && *bytes < body_bytes / 4 + 100);
    let sizes: Vec<u32> = bytes_by_size.into_keys().rev().collect();
    for lines in pages
        .iter_mut()
        .flat_map(|page| page.lines.chunk_by_mut(|a, b| get_size_in_half_points(a) == get_size_in_half_points(b)))
    {
        let has_words = lines[0].text.chars().filter(|c| c.is_alphabetic()).nth(1).is_some();
        let is_short = lines.iter().map(|line| line.text.len()).sum::<usize>() <= MAX_HEADING_BYTES;
        if let Some(rank) =
            sizes.iter().position(|size| *size == get_size_in_half_points(&lines[0])).filter(|_| has_words && is_short)
        {
            lines[0].heading.get_or_insert((rank + 1).min(LEVELS_BY_SIZE) as u8);
        }
    }
}

/// Whether `line` is `title`. Either can have a leading number that the other lacks, and a long title wraps.
fn matches_title(title: &str, line: &str) -> bool {
    let (short, long) = if line.len() < title.len() { (line, title) } else { (title, line) };
    short.len() >= 3 && long.ends_with(short) && long.len() <= short.len() + 12
        || line.len() >= 12 && title.len() * 2 < line.len() * 7 && title.starts_with(line)
        || !line.is_empty() && line == title
}

fn get_size_in_half_points(line: &Line) -> u32 {
    (line.size * 2.0).round() as u32
}
