//! Tells prose from a program's output, for a file whose name does not.

/// A line of prose has at least this many words, of which this fraction are plain words.
const MIN_WORDS: usize = 8;
const MIN_PLAIN_FRACTION: f32 = 0.85;
/// Chinese and Japanese prose has no spaces, so a line of it is recognized by this count of its characters.
const MIN_UNSPACED_CHARACTERS: usize = 20;

/// Returns whether most of `sample`, by bytes, is in lines of running text.
pub fn is_prose(sample: &str) -> bool {
    let prose_bytes: usize = sample.lines().filter(|line| is_prose_line(line)).map(str::len).sum();
    prose_bytes * 2 > sample.len()
}

fn is_prose_line(line: &str) -> bool {
    let words = line.split_whitespace().map(|word| word.trim_matches(|c| ".,;!?()\"“”«»".contains(c)));
    let word_count = words.clone().count();
    let plain_count = words.filter(|word| word.chars().all(is_word_character)).count();
    word_count >= MIN_WORDS && plain_count as f32 >= word_count as f32 * MIN_PLAIN_FRACTION
        || !line.is_ascii()
            && !line.starts_with(|c: char| c.is_ascii_digit() || c == '[')
            && line.chars().filter(|c| *c >= '\u{3040}').count() >= MIN_UNSPACED_CHARACTERS
}

fn is_word_character(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '-' | '\'' | '’') || !character.is_ascii()
}
