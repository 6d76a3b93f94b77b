//! Prompts and answers, and bounds on a prompt's size that hold for any tokenizer.

use std::collections::HashSet;

use eyes_mask::Masked;
use eyes_text::estimate_tokens;
use serde_json::Value;

/// An upper bound on the tokens that a chat template adds to the messages.
const TEMPLATE_TOKENS: usize = 128;
/// The length of the prefix of a prompt's last line that identifies that line.
const LAST_LINE_PREFIX_BYTES: usize = 20;
/// A long prompt is first checked by a sample of `SAMPLE_BYTES` from every `SAMPLE_STRIDE` bytes.
const SAMPLE_BYTES: usize = 128;
const SAMPLE_STRIDE: usize = 1024;

/// The messages of one request. The text type guarantees that they are masked.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    /// The instructions.
    pub system: Masked,
    /// The source text, followed by the task. The last line is never a source line.
    pub user: Masked,
    /// The output limit for the answer. [`Limits::reasoning_tokens`](crate::Limits::reasoning_tokens) is added to it.
    pub max_tokens: usize,
    /// The JSON Schema of the answer, for servers with structured output. Its strings must come from masked text.
    pub json_schema: Option<Value>,
}

/// A complete, non-empty answer to a complete prompt. Its content has not been validated.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The answer without reasoning.
    pub text: String,
    /// The id of the model that answered.
    pub model: String,
}

impl Prompt {
    /// Estimates the number of tokens in both messages.
    pub fn estimate_tokens(&self) -> usize {
        estimate_tokens(&self.system) + estimate_tokens(&self.user)
    }

    /// Returns whether `answer` repeats the prompt, as very small models do.
    ///
    /// Such an answer would pass as correct quotes of every line. Unlike a real answer, it continues into the last line.
    pub(crate) fn is_echoed_by(&self, answer: &str) -> bool {
        let (body, last_line) = self.user.trim_end().rsplit_once('\n').unwrap_or_default();
        // The end of a JSON template is expected in the answer.
        if !last_line.starts_with(char::is_alphabetic) {
            return false;
        }
        // Only a prefix is compared, because these models also make copying errors.
        let prefix = &last_line[..last_line.floor_char_boundary(LAST_LINE_PREFIX_BYTES)];
        let answer_lines = answer.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let Some(echo_index) = answer_lines.clone().position(|line| line.starts_with(prefix)) else { return false };
        let prompt_lines: HashSet<_> = body.lines().map(str::trim_end).collect();
        answer_lines.take(echo_index).any(|line| prompt_lines.contains(line))
    }

    /// Returns an upper bound on the prompt tokens. No token is shorter than one byte.
    pub(crate) fn compute_max_prompt_tokens(&self) -> usize {
        self.compute_max_context_tokens() + self.json_schema.as_ref().map_or(0, |schema| schema.to_string().len())
    }

    /// Returns an upper bound on the context that the messages occupy.
    pub(crate) fn compute_max_context_tokens(&self) -> usize {
        self.system.len() + self.user.len() + TEMPLATE_TOKENS
    }

    /// Returns a generous estimate of the context that the prompt occupies, because tokenizers differ.
    pub(crate) fn estimate_context_tokens(&self) -> usize {
        self.estimate_tokens() * 4 / 3 + TEMPLATE_TOKENS
    }

    /// Returns whether a server that reports `reported_tokens` prompt tokens has truncated the prompt.
    pub(crate) fn is_truncated_to(&self, reported_tokens: usize) -> bool {
        let system_count = count_pretokens(&self.system);
        // Counting the whole prompt would dominate the CPU time of a request, and a sample clears nearly all of them.
        if self.user.len() > 8 * SAMPLE_STRIDE && reported_tokens >= system_count + self.count_sample_pretokens() * 7 {
            return false;
        }
        reported_tokens < (system_count + count_pretokens(&self.user)) * 7 / 10
    }

    fn count_sample_pretokens(&self) -> usize {
        let user = &self.user;
        let samples = (0..user.len())
            .step_by(SAMPLE_STRIDE)
            .map(|start| &user[user.floor_char_boundary(start)..user.floor_char_boundary(start + SAMPLE_BYTES)]);
        samples.map(count_pretokens).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum CharacterClass {
    Whitespace,
    Digit,
    Letter,
    Ideograph,
    Punctuation,
}

/// Counts the segments that tokenizers split `text` into before merging. No token spans two segments.
fn count_pretokens(text: &str) -> usize {
    let mut count = 0;
    let mut previous_class = CharacterClass::Whitespace;
    let mut run_index = 0;
    for character in text.chars() {
        let class = match character {
            '0'..='9' => CharacterClass::Digit,
            '\u{3040}'..='\u{9fff}' => CharacterClass::Ideograph,
            _ if character.is_whitespace() => CharacterClass::Whitespace,
            _ if character.is_ascii_punctuation() => CharacterClass::Punctuation,
            _ => CharacterClass::Letter,
        };
        run_index = if class == previous_class { run_index + 1 } else { 0 };
        count += usize::from(match class {
            CharacterClass::Whitespace => false,
            CharacterClass::Digit | CharacterClass::Ideograph => run_index % 3 == 0,
            // A word includes the punctuation before it: `.json`, `_id`.
            CharacterClass::Letter => run_index == 0 && previous_class != CharacterClass::Punctuation,
            CharacterClass::Punctuation => run_index == 0,
        });
        previous_class = class;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distinguishes_echo_from_quotes_and_restated_task() {
        let prompt = Prompt { user: "L1| up\nL2| down\n\nTask: all that went down today".into(), ..Prompt::default() };
        assert!(prompt.is_echoed_by("L1| up\nL2| down\n\nTask: all that went downtoday"));
        assert!(!prompt.is_echoed_by("L1| up\nL2| down"));
        assert!(!Prompt { user: "Fill in:\n{\n}".into(), ..Prompt::default() }.is_echoed_by("{\n}"));
        assert!(!prompt.is_echoed_by("Task: all that went down today\n\nL2| down"));
    }

    #[test]
    fn counts_few_pretokens_in_compressible_text() {
        assert_eq!(count_pretokens(&format!("{}{}", " ".repeat(500), "=".repeat(500))), 1);
        assert_eq!(count_pretokens("self.max_tokens"), 3);
        assert_eq!(count_pretokens("2027-01-02 upload failed"), 8);
        assert_eq!(count_pretokens("достопримечательности 中华人民共和国"), 4);
    }
}
