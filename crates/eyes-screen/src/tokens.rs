//! An upper estimate of token counts. A summary is about fifty tokens of names, paths and symbols, so an
//! estimate that is correct on average would exceed the budget half of the time.

/// Returns an upper estimate of the token count of `text`.
pub fn estimate_token_count(text: &str) -> usize {
    let mut tenths = 0;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (length, cost) = match first {
            'a'..='z' | 'A'..='Z' => {
                let word = &rest[..measure_run(rest, u8::is_ascii_lowercase)];
                (word.len(), 10 * estimate_word_tokens(word))
            }
            '0'..='9' => {
                let digits = measure_run(rest, u8::is_ascii_digit);
                (digits, 10 * digits.div_ceil(3))
            }
            // A space is part of the word or mark that follows it.
            ' ' if rest[1..].starts_with(|next: char| next.is_ascii() && !next.is_ascii_digit()) => (1, 0),
            '\0'..='\x7f' | '…' | '—' | '–' => (first.len_utf8(), 10),
            'Α'..='ω' | 'А'..='я' | 'א'..='ת' | 'ء'..='ي' => (2, 7),
            'ぁ'..='ヿ' => (3, 10),
            '一'..='鿿' | '가'..='힣' | '\u{900}'..='\u{e7f}' => (3, 14),
            _ => (first.len_utf8(), 10 * first.len_utf8().min(3)),
        };
        tenths += cost;
        rest = &rest[length..];
    }
    tenths.div_ceil(10)
}

/// Returns the length of the first byte of `text` plus the following bytes that satisfy `predicate`.
fn measure_run(text: &str, predicate: fn(&u8) -> bool) -> usize {
    1 + text.bytes().skip(1).take_while(predicate).count()
}

/// A word with enough vowels is likely in the tokenizer's vocabulary; other letter sequences cost more tokens.
fn estimate_word_tokens(word: &str) -> usize {
    let vowels = word.bytes().filter(|letter| b"aeiouyAEIOU".contains(letter)).count();
    if vowels * 4 >= word.len() { word.len().div_ceil(4) } else { (word.len() * 2).div_ceil(3) }
}
