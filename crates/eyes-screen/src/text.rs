//! Masking, sanitizing and truncation of text that other programs supply.

use eyes_mask::Masker;

use crate::desktop::MAX_TEXT_CHARS;

/// Converts `raw` to one masked line. Call it before `truncate_text`, as a truncated secret may not be detected.
pub fn sanitize_text(masker: &Masker, raw: &str) -> String {
    let visible: String = raw
        .chars()
        .take(MAX_TEXT_CHARS)
        .filter(|&character| !is_invisible(character))
        .map(|character| if character.is_control() && character != '\n' { ' ' } else { character })
        .collect();
    masker.mask(&visible).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Matches zero-width, bidirectional, tag and object-replacement characters, which can split a secret or hide text.
fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{fff9}'..='\u{fffc}' | '\u{e0000}'..='\u{e0fff}')
}

/// Returns at most `max_chars` characters of `text`, ending in `…` if it was truncated.
pub fn truncate_text(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let prefix: String = text.chars().take(max_chars.saturating_sub(1)).collect();
    format!("{}…", prefix.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{create_fake_token, create_masker};

    #[test]
    fn sanitizes_text_to_one_masked_line() {
        let masker = create_masker();
        assert_eq!(
            sanitize_text(&masker, " a\r\nfocus: b\u{2028}c\u{85}d\u{1b}\u{202e}\u{e0041}e\0"),
            "a focus: b c d e"
        );
        let token = create_fake_token();
        let split = format!("{}\u{200b}{}", &token[..2], &token[2..]);
        assert!(!sanitize_text(&masker, &split).contains(&token[8..16]));
    }

    #[test]
    fn truncates_by_character_count() {
        assert_eq!(truncate_text("漢字漢字", 4), "漢字漢字");
        assert_eq!(truncate_text("漢字 漢字", 4), "漢字…");
    }
}
