//! Token counts without a vocabulary, which would cost more memory than the rest of the program.
//!
//! o200k first cuts text into words, groups of three digits and runs of marks, and most of those pieces are one token.
//! The same cuts are made here, and a word is charged more the less it looks like one. Costs are in hundredths.

const TOKEN: usize = 100;
/// Each capital after a word's first.
const CAPITAL: usize = 26;
/// Each consonant that follows two others, as in `sshd` or base64.
const CLUSTER: usize = 95;
/// Each of `jkqxz`, which are rare in English.
const RARE_LETTER: usize = 30;
/// Each change of character in a run of marks, after the first.
const OTHER_MARK: usize = 40;

/// About how many o200k tokens `text` takes: usually within a tenth, in logs, code, and prose of the major languages.
pub fn estimate_tokens(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut total = 0;
    while at < bytes.len() {
        let before = at.checked_sub(1).map_or(b'\n', |at| bytes[at]);
        let rest = &bytes[at..];
        let (length, cost) = match rest[0] {
            b'a'..=b'z' | b'A'..=b'Z' => measure_word(rest, before),
            b'0'..=b'9' => {
                let length = measure_run(rest, |byte| byte.is_ascii_digit());
                (length, length.div_ceil(3) * TOKEN)
            }
            b' ' | b'\t' => {
                // The last blank joins a word or a mark, but not a number.
                let length = measure_run(rest, |byte| matches!(byte, b' ' | b'\t'));
                let tokens = usize::from(length > 1) + usize::from(rest.get(length).is_some_and(u8::is_ascii_digit));
                (length, (tokens + length / 64) * TOKEN)
            }
            b'\n' | b'\r' => {
                let length = measure_run(rest, |byte| matches!(byte, b'\n' | b'\r'));
                (length, (usize::from(!before.is_ascii_punctuation()) + length / 16) * TOKEN)
            }
            0x80.. => text[at..]
                .chars()
                .next()
                .map_or((1, 0), |c| (c.len_utf8(), estimate_non_ascii_cost(c, before.is_ascii()))),
            byte if byte.is_ascii_control() => (1, TOKEN),
            _ => measure_punctuation(rest, before),
        };
        at += length;
        total += cost;
    }
    total.div_ceil(TOKEN)
}

/// The length and cost of the word that starts `bytes`. A capital after a small letter starts another.
fn measure_word(bytes: &[u8], before: u8) -> (usize, usize) {
    const VOWELS: u32 = build_letter_mask(b"aeiouy");
    const RARE: u32 = build_letter_mask(b"jkqxz");
    let capitals = measure_run(bytes, |byte| byte.is_ascii_uppercase());
    let length = capitals + measure_run(&bytes[capitals..], |byte| byte.is_ascii_lowercase());
    // After an accented letter, the word goes on.
    let mut cost = if before.is_ascii() { TOKEN } else { TOKEN / 4 } + capitals.saturating_sub(1) * CAPITAL;
    if length > 2 {
        let mut consonants = 0;
        for letter in &bytes[..length] {
            let bit = 1 << (letter & 31);
            consonants = (consonants + 1) * usize::from(VOWELS & bit == 0);
            cost += usize::from(consonants > 2) * CLUSTER + usize::from(RARE & bit != 0) * RARE_LETTER;
        }
    }
    // No word is this long, whatever its letters.
    (length, cost.max(length.saturating_sub(12) * TOKEN / 4))
}

fn measure_punctuation(bytes: &[u8], before: u8) -> (usize, usize) {
    let length = measure_run(bytes, |byte| byte.is_ascii_punctuation());
    if length == 1 && before != b' ' && bytes.get(1).is_some_and(u8::is_ascii_alphabetic) {
        return (1, 0);
    }
    let changes = bytes[..length].windows(2).filter(|pair| pair[0] != pair[1]).count();
    (length, (1 + length / 16) * TOKEN + changes.saturating_sub(1) * OTHER_MARK)
}

fn estimate_non_ascii_cost(c: char, starts_word: bool) -> usize {
    let in_words = |letter: usize| letter + if starts_word { 55 } else { 0 };
    match c {
        '\u{80}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => 70, // Latin with accents
        '\u{400}'..='\u{52f}' => in_words(21),                // Cyrillic
        '\u{370}'..='\u{6ff}' => in_words(30),                // Greek, Armenian, Hebrew, Arabic
        '\u{900}'..='\u{dff}' | '\u{10a0}'..='\u{10ff}' => in_words(28), // Indic, Georgian
        '\u{e00}'..='\u{e7f}' => 48,                          // Thai
        '\u{3040}'..='\u{30ff}' => 60,                        // kana
        '\u{3400}'..='\u{9fff}' => 85,                        // Han
        '\u{ac00}'..='\u{d7af}' => 72,                        // Hangul
        '\u{2000}'..='\u{303f}' | '\u{fe00}'..='\u{ffff}' => TOKEN, // marks and symbols
        _ => 2 * TOKEN,
    }
}

fn measure_run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|byte| !belongs(*byte)).unwrap_or(bytes.len())
}

const fn build_letter_mask(letters: &[u8]) -> u32 {
    match letters {
        [] => 0,
        [letter, rest @ ..] => 1 << (*letter & 31) | build_letter_mask(rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn approximates_o200k_token_count() {
        let o200k = tiktoken_rs::o200k_base().unwrap();
        let samples = [
            include_str!("line_set.rs"),
            "2026-12-05T10:15:07.412Z WARN  [pool-3] db.conn host=10.4.0.17:5432 waited 1503 ms, req=9f3ac21b77e04d5c\n",
            "{\"time\":1797329707412,\"level\":\"error\",\"path\":\"/api/v2/orders/8841\",\"status\":502,\"retry\":false}\n",
            "The supplier shall deliver the goods within thirty days, and the buyer may inspect them before paying.\n",
            "Der Lieferant übergibt die Ware innerhalb von dreißig Tagen, und der Käufer darf sie vor der Zahlung prüfen.\n",
            "Поставщик передаёт товар в течение тридцати дней, а покупатель вправе осмотреть его до оплаты.\n",
            "供应商应在三十天内交付货物，买方可以在付款之前对货物进行检验。\n",
            "昨夜の停電で装置が止まりました。サーバーを再起動してから、設定ファイルを確認してください。\n",
        ];
        for sample in samples {
            let ratio = estimate_tokens(sample) as f64 / o200k.encode_ordinary(sample).len() as f64;
            assert!((0.8..1.2).contains(&ratio), "{ratio} for {sample}");
        }
        assert_eq!(estimate_tokens(""), 0);
        assert!(estimate_tokens(&"a".repeat(8000)) >= 1000 && estimate_tokens(&" ".repeat(8000)) >= 60);
    }
}
