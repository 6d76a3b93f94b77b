//! The terms of a task that are searched for in the values that groups hide.

use eyes_mask::Masked;

const MIN_TERM_BYTES: usize = 3;
/// Words that tasks are made of, and that occur in any long list of paths.
const STOP_WORDS: &str = "the and for from that with about all any are was were been has had have did does not than \
    then this these those what when where which who why how more less into out their everything anything find show \
    lines log";

/// Returns the words and quoted phrases of `task` that are worth searching for, and each of `keywords`.
pub fn extract_search_terms(task: &str, keywords: &[Masked]) -> Vec<String> {
    let words = task.split([' ', '\n', ',', ';']);
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && !"[]/_".contains(c)));
    let quoted_phrases = task.split(['"', '`']).skip(1).step_by(2);
    words
        .filter(|word| !is_amount(word) && !is_stop_word(word))
        .chain(quoted_phrases)
        .chain(keywords.iter().map(Masked::as_str))
        .filter(|term| term.len() >= MIN_TERM_BYTES)
        .map(String::from)
        .collect()
}

/// Whether `word` is an amount to compare with, such as `000` in `1,000` or `07:00`. A status code is not.
fn is_amount(word: &str) -> bool {
    word.len() <= 5
        && word.bytes().all(|byte| b"0123456789:.".contains(&byte))
        && (word.len() != 3 || word.starts_with('0') || word.contains('.'))
}

fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.split(' ').any(|stop_word| stop_word.eq_ignore_ascii_case(word))
}
