//! The parts of a failure's message: its source path, its quoted names, and the wording that similar failures share.

use std::ops::Range;

/// Each opening quote with its closing quotes. GNU tools close a backtick with an apostrophe.
const QUOTES: [(char, &[char]); 4] = [('\'', &['\'']), ('"', &['"']), ('`', &['`', '\'']), ('‘', &['’'])];

/// Returns the path of the first source location in `text`: `a.c:12`, `a.ts(3,4)`, `A.java:[3,4]` or `"a.py", line 3`.
pub fn find_path(text: &str) -> Option<Range<usize>> {
    text.split_ascii_whitespace().find_map(|word| {
        let word = word.trim_start_matches(['(', '\'', '"']);
        let path = &word[..measure_path(word)?];
        let is_path = path.contains(['.', '/']) && path.contains(char::is_alphabetic) && !path.contains("://");
        text.substr_range(path).filter(|_| is_path).map(Range::from)
    })
}

/// Returns the length of the part of `word` that precedes a line number.
fn measure_path(word: &str) -> Option<usize> {
    let mut separators = word.match_indices([':', '(', '"']).map(|(offset, _)| offset);
    separators.find(|offset| {
        let (separator, rest) = word[*offset..].split_at(1);
        match separator {
            ":" => rest.trim_start_matches('[').starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("(."),
            "(" => rest.starts_with(|c: char| c.is_ascii_digit()),
            _ => rest == ",",
        }
    })
}

/// Returns the ranges of the quoted parts of `text`, with their quotes.
pub fn find_quoted_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (start, character) in text.char_indices() {
        let is_inside = ranges.last().is_some_and(|range| start < range.end);
        let Some((_, closers)) = QUOTES.iter().find(|(opener, _)| *opener == character) else { continue };
        if is_inside || text[..start].ends_with(char::is_alphanumeric) {
            continue;
        }
        let content_start = start + character.len_utf8();
        let mut ends =
            text[content_start..].match_indices(*closers).map(|(at, quote)| content_start + at + quote.len());
        ranges.extend(ends.find(|end| !text[*end..].starts_with(char::is_alphanumeric)).map(|end| start..end));
    }
    ranges
}

/// Returns the words of `message` without its locations, quoted names and numbers. An error code is kept.
pub fn normalize_message(message: &str) -> String {
    let mut unquoted = message.to_owned();
    for range in find_quoted_ranges(message).into_iter().rev() {
        unquoted.replace_range(range, " ");
    }
    let tokens = unquoted.split_ascii_whitespace().filter(|token| find_path(token).is_none());
    let words = tokens.flat_map(split_words).filter(|word| word.starts_with(char::is_alphabetic));
    words.collect::<Vec<_>>().join(" ")
}

/// Splits `text` into identifiers and numbers.
pub fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_path_of_each_location_syntax() {
        for (text, expected) in [
            ("src/a.c:12:3: error: x", Some("src/a.c")),
            ("src/a.ts(3,4): error TS1: x", Some("src/a.ts")),
            ("  --> src/lib.rs:38:26", Some("src/lib.rs")),
            ("[ERROR] /w/A.java:[3,4] x", Some("/w/A.java")),
            ("  File \"app/a.py\", line 3", Some("app/a.py")),
            ("gz.c:(.text+0x1a): undefined reference", Some("gz.c")),
            ("at 10:30:01 see http://a.example:80", None),
        ] {
            assert_eq!(find_path(text).map(|range| &text[range]), expected, "{text}");
        }
    }

    #[test]
    fn normalizes_location_names_and_numbers_but_not_codes() {
        let expected = "error TS2345 can t take of";
        assert_eq!(normalize_message("a.ts(3,4): error TS2345: can't take 'x y' of 3"), expected);
        assert_eq!(normalize_message("b/c.ts(30,1): error TS2345: can't take `z' of 41"), expected);
    }
}
