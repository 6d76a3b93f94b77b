//! Sections of Markdown files and of decoded documents, as definitions.

use std::ops::Range;

use eyes_text::Heading;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::definition::{Definition, Kind};

/// A heading with its plain text.
struct Title {
    heading: Heading,
    text: String,
}

/// Returns the headings of the CommonMark `text`, in line order.
pub fn parse_headings(text: &str) -> Vec<Heading> {
    parse_titles(text).into_iter().map(|title| title.heading).collect()
}

/// Returns a section for each heading of the CommonMark `text`.
pub(crate) fn parse_sections(text: &str) -> Vec<Definition> {
    nest_sections(text, &index_lines(text), parse_titles(text))
}

/// Returns a section for each of `headings`, which a document decoder found in `text`.
pub fn build_sections(text: &str, headings: &[Heading]) -> Vec<Definition> {
    let lines = index_lines(text);
    let titles = headings.iter().filter_map(|heading| {
        let line = &text[lines.get(heading.line.checked_sub(1)? as usize)?.clone()];
        Some(Title { heading: *heading, text: line.trim_start_matches('#').into() })
    });
    nest_sections(text, &lines, titles.collect())
}

fn parse_titles(text: &str) -> Vec<Title> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_HEADING_ATTRIBUTES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    // The parser accepts a metadata block after any blank line, where CommonMark has a rule and a setext heading.
    let has_front_matter = text.starts_with("---") || text.starts_with("+++");
    let options = if has_front_matter { options } else { Options::ENABLE_TABLES | Options::ENABLE_HEADING_ATTRIBUTES };
    let mut titles = Vec::new();
    let mut open_title: Option<Title> = None;
    let mut line = 1;
    let mut counted_bytes = 0;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, &mut open_title) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_bytes..range.start]).count() as u64;
                counted_bytes = range.start;
                open_title = Some(Title { heading: Heading { line, level: level as u8 }, text: String::new() });
            }
            (Event::Text(part) | Event::Code(part), Some(title)) => title.text.push_str(&part),
            (Event::SoftBreak | Event::HardBreak, Some(title)) => title.text.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => titles.extend(open_title.take()),
            (Event::Start(Tag::MetadataBlock(_)), _) if range.start == 0 => {
                return parse_titles_after_front_matter(text, range.end);
            }
            _ => {}
        }
    }
    titles
}

fn parse_titles_after_front_matter(text: &str, front_matter_end: usize) -> Vec<Title> {
    let blank_lines = "\n".repeat(text[..front_matter_end].matches('\n').count());
    parse_titles(&(blank_lines + &text[front_matter_end..]))
}

/// Returns the byte range of each line of `text`, without its line ending.
fn index_lines(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let lines = text.split_inclusive('\n').map(|line| {
        start += line.len();
        start - line.len()..start - usize::from(line.ends_with('\n'))
    });
    lines.collect()
}

/// Ends each section at the last non-blank line before the next heading of the same or a higher rank.
fn nest_sections(text: &str, lines: &[Range<usize>], titles: Vec<Title>) -> Vec<Definition> {
    let mut sections: Vec<Definition> = Vec::new();
    let mut open_sections: Vec<(usize, u8)> = Vec::new();
    for Title { heading, text: name } in titles {
        while let Some((index, _)) = open_sections.pop_if(|(_, level)| *level >= heading.level) {
            sections[index].last_line = heading.line - 1;
        }
        let signature = lines[heading.line as usize - 1].clone();
        sections.push(Definition {
            kind: Kind::Section,
            name: name.trim().into(),
            owner: None,
            parent: open_sections.last().map(|(index, _)| *index),
            first_line: heading.line,
            signature_line: heading.line,
            last_line: lines.len() as u64,
            name_range: signature.clone(),
            signature,
            is_prototype: false,
            is_test: false,
        });
        open_sections.push((sections.len() - 1, heading.level));
    }
    for section in &mut sections {
        let last_text_line =
            section.get_line_range().rfind(|line| !text[lines[*line as usize - 1].clone()].trim().is_empty());
        section.last_line = last_text_line.unwrap_or(section.first_line);
    }
    sections
}
