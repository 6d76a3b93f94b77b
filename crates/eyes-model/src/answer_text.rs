//! Detects output that is not part of the answer: reasoning before it, and endless repetition.

const REASONING_TAGS: [(&str, &str); 4] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<reasoning>", "</reasoning>"), ("[THINK]", "[/THINK]")];
/// The words, in lowercase, with which models start to reason.
const REASONING_PREFIXES: [&str; 12] = [
    "okay,",
    "ok,",
    "alright,",
    "hmm",
    "first,",
    "let me ",
    "let's ",
    "i need to ",
    "we need to ",
    "we are given",
    "the user ",
    "thinking process",
];
/// A shorter first line without a label can be a title.
const MIN_PROSE_CHARACTERS: usize = 60;
const MIN_REPETITION_BYTES: usize = 300;

/// Returns `text` without leading reasoning.
///
/// The chat template can supply the opening tag, so all text before a closing tag is removed. If `prompt` contains that
/// tag, the answer can be quoting it, and only a leading block is removed.
pub(crate) fn strip_reasoning<'a>(mut text: &'a str, prompt: &str) -> &'a str {
    for (opening_tag, closing_tag) in REASONING_TAGS {
        if text.trim_start().starts_with(opening_tag) {
            text = text.split_once(closing_tag).map_or("", |(_, answer)| answer);
        }
        if let Some((_, answer)) = text.rsplit_once(closing_tag).filter(|_| !prompt.contains(closing_tag)) {
            text = answer;
        }
    }
    text.trim()
}

/// Returns whether the truncated output `text` is reasoning without tags, and not the start of an answer.
///
/// An answer starts with JSON, a heading, an introduction that ends in a colon, or a line that contains a label.
pub(crate) fn is_untagged_reasoning(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default().trim().to_lowercase();
    if first_line.starts_with(['{', '[', '`', '#']) || is_label(first_line.split([' ', '|']).next().unwrap_or_default())
    {
        return false;
    }
    REASONING_PREFIXES.iter().any(|prefix| first_line.starts_with(prefix))
        || first_line.chars().count() >= MIN_PROSE_CHARACTERS
            && !first_line.ends_with(':')
            && !first_line.split(|c: char| !c.is_ascii_alphanumeric()).any(is_label)
}

/// Returns whether the lowercase `word` is a line or group label.
fn is_label(word: &str) -> bool {
    word.strip_prefix(['l', 'g']).is_some_and(|number| number.parse::<u64>().is_ok())
}

/// Returns whether the truncated output `text` ends in a loop, which a smaller input would not prevent.
pub(crate) fn detect_repetition(text: &str) -> bool {
    let tail_start = text.len() * 2 / 3;
    let tail = &text.as_bytes()[tail_start..];
    text.len() >= MIN_REPETITION_BYTES && memchr::memmem::find(text.as_bytes(), tail) < Some(tail_start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_reasoning_and_keeps_quoted_tags() {
        for answer in [
            "\n<think>L9</think>L1",
            "perhaps L9\n</think>\n\nL1",
            "L2 maybe L3</think>L1",
            "[THINK]L9[/THINK]L1",
            "<thinking>L9</thinking>\nL1",
            "<think>L9</think><think>L8</think>L1",
        ] {
            assert_eq!(strip_reasoning(answer, "L1| a"), "L1", "{answer}");
        }
        let quotes = "L1| <think>a</think>\nL2| </think>";
        assert_eq!(strip_reasoning(&format!("<think>b</think>{quotes}"), quotes), quotes);
    }

    #[test]
    fn distinguishes_untagged_reasoning_from_truncated_answers() {
        for reasoning in [
            "Okay, the task asks for errors. L3 says failed, and L5",
            "We need to pick groups.\nG1 is routine.",
            "Thinking Process:\n\n1. Analyze the request",
            "Der Nutzer sucht alle Zeilen mit Fehlern, also gehe ich den Text der Reihe nach durch.\nL1 ist",
        ] {
            assert!(is_untagged_reasoning(reasoning), "{reasoning}");
        }
        for answer in [
            "L1 L2 L",
            "app.log:L1 app.log:L2 app.log:L3 app.log:L4 app.log:L5 app.log:L6 app.lo",
            r#"{"lines": ["L1", "#,
            "These are all of the lines in the text that report an error of some kind:\nL3",
            "## Summary\n- The upload failed",
            "- The upload failed twice, first by a timeout and then by a refused connection (L3, L5)\n- The",
        ] {
            assert!(!is_untagged_reasoning(answer), "{answer}");
        }
    }

    #[test]
    fn distinguishes_repetition_from_long_answers() {
        let labels: String = (1..500).map(|line| format!("L{line} ")).collect();
        assert!(!detect_repetition(&labels));
        assert!(detect_repetition(&format!("L1 {}L", "L3 L5 ".repeat(99))));
    }
}
