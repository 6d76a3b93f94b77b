//! The properties of writing systems that layout depends on.

use unicode_normalization::char::is_combining_mark;

/// Whether `c` is a letter of a right-to-left script.
pub fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}') && !c.is_numeric()
}

/// Chinese and Japanese, with their punctuation: written without spaces, and often downwards.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{312F}' | '\u{3190}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FE10}'..='\u{FE4F}')
        || matches!(c, '\u{FF00}'..='\u{FF9F}' | '\u{20000}'..='\u{3FFFF}')
}

/// The combining form of an accent that is drawn as a glyph of its own, as TeX does.
pub fn to_combining_accent(c: char) -> Option<char> {
    Some(match c {
        '`' => '\u{300}',
        '´' => '\u{301}',
        'ˆ' => '\u{302}',
        '˜' => '\u{303}',
        '¯' | 'ˉ' => '\u{304}',
        '˘' => '\u{306}',
        '˙' => '\u{307}',
        '¨' => '\u{308}',
        '˚' => '\u{30A}',
        '˝' => '\u{30B}',
        'ˇ' => '\u{30C}',
        '¸' => '\u{327}',
        '˛' => '\u{328}',
        _ => return None,
    })
}

/// Whether `c` is drawn over or under another character.
pub fn is_mark(c: char) -> bool {
    c >= '`' && (to_combining_accent(c).is_some() || c >= '\u{300}' && is_combining_mark(c))
}

/// Whether at least a third of the letters in `text` are right-to-left.
pub fn is_mostly_right_to_left(text: impl Iterator<Item = char>) -> bool {
    let votes = text.map(|c| if is_right_to_left(c) { 2 } else { -i64::from(c.is_alphabetic()) });
    votes.sum::<i64>() > 0
}

/// Converts `line` from visual to logical order, or the reverse.
pub fn reorder_bidirectional_text(line: &mut [char]) {
    if !line.iter().copied().any(is_right_to_left) {
        return;
    }
    if is_mostly_right_to_left(line.iter().copied()) {
        return reverse_right_to_left_runs(line);
    }
    for between_latin in line.split_mut(|c| is_left_to_right(*c)) {
        let first = between_latin.iter().position(|c| is_right_to_left(*c));
        let last = between_latin.iter().rposition(|c| is_right_to_left(*c));
        if let Some((first, last)) = first.zip(last) {
            reverse_right_to_left_runs(&mut between_latin[first..=last]);
        }
    }
}

fn is_left_to_right(c: char) -> bool {
    c.is_alphabetic() && !is_right_to_left(c)
}

fn reverse_right_to_left_runs(line: &mut [char]) {
    line.reverse();
    for between in line.split_mut(|c| is_right_to_left(*c)) {
        if between.iter().any(|c| is_left_to_right(*c)) {
            reverse_matching_range(between, char::is_alphanumeric);
        } else {
            // Numbers follow one another leftwards, but each is written rightwards.
            for number in between.split_mut(|c| *c == ' ') {
                // Hebrew has the per cent sign on a number's right, Arabic on its left.
                let has_sign_on_right = number.first() == Some(&'%');
                reverse_matching_range(number, |c| c.is_numeric() || c == '%' && has_sign_on_right);
            }
        }
    }
    // Producers map mirrored brackets either by shape or by meaning, so normalise them to open first.
    for (open, close) in [('(', ')'), ('[', ']'), ('«', '»')] {
        let first = line.iter().position(|c| *c == open || *c == close);
        if first
            .is_some_and(|offset| line[offset] == close && line.get(offset + 1).is_some_and(|c| c.is_alphanumeric()))
        {
            for bracket in line.iter_mut().filter(|c| **c == open || **c == close) {
                *bracket = if *bracket == open { close } else { open };
            }
        }
    }
}

/// Reverses from the first to the last character that `belongs`.
fn reverse_matching_range(text: &mut [char], belongs: impl Fn(char) -> bool) {
    if let Some((first, last)) = text.iter().position(|c| belongs(*c)).zip(text.iter().rposition(|c| belongs(*c))) {
        text[first..=last].reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `parts` are in visual order, with the Hebrew ones spelled in logical order.
    fn check_reordering(parts: &[&str], expected: &str) {
        let drawn = |part: &&str| -> Vec<char> {
            if part.chars().any(is_right_to_left) { part.chars().rev().collect() } else { part.chars().collect() }
        };
        let mut line: Vec<char> = parts.iter().flat_map(drawn).collect();
        reorder_bidirectional_text(&mut line);
        assert_eq!(String::from_iter(line), expected);
    }

    #[test]
    fn preserves_order_of_numbers_and_latin_words() {
        check_reordering(&["שלום עולם"], "שלום עולם");
        check_reordering(&[".", "שקלים", " 1,250.50 ", "המחיר"], "המחיר 1,250.50 שקלים.");
        check_reordering(&["20 10 ", "מספרים"], "מספרים 10 20");
        check_reordering(&["%15 ", "רק", " 5% ", "לא"], "לא 5% רק 15%");
        check_reordering(&["מותקנת כאן", " Windows 11 ", "המערכת"], "המערכת Windows 11 מותקנת כאן");
        check_reordering(&["The greeting ", "שלום עולם", " is common"], "The greeting שלום עולם is common");
        check_reordering(&["(", "עולם", ") ", "שלום"], "שלום (עולם)");
        check_reordering(&[")", "עולם", "( ", "שלום"], "שלום (עולם)");
    }
}
