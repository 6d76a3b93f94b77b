//! Checks of a model's answers against the lines that it was shown. No I/O.
//!
//! [`draft`], [`edits`] and [`schema`] each read one form of answer. What they share is written once: which values a
//! text states and whether another text supports them ([`values`]), locating a quote, and lenient JSON parsing.

mod column_units;
mod contradiction;
pub mod diff;
pub mod draft;
pub mod edits;
mod finding;
mod json;
mod normalize;
mod quote;
pub mod schema;
mod shown;
pub mod values;

pub use finding::{Finding, Status};
pub use shown::ShownLines;

/// What a model answers when the text holds nothing for the task.
pub const NOT_IN_INPUT: &str = "NOT IN INPUT";

/// Returns whether [`NOT_IN_INPUT`] is the answer's first or last sentence. Inside one, it is said of something else,
/// and a model that repeats the instruction has not said it either.
pub fn is_nothing_found_answer(answer: &str) -> bool {
    let answer = answer.to_ascii_uppercase().replace('_', " ");
    if !answer.contains(NOT_IN_INPUT) || answer.contains("REPLY ") {
        return false;
    }
    let sentences = answer.split(|c: char| !c.is_alphanumeric() && !" :*`".contains(c));
    let mut sentences = sentences.filter(|sentence| sentence.contains(char::is_alphabetic));
    let is_verdict = |sentence: &str| {
        let marks = [' ', ':', '*', '`'];
        sentence.trim_start_matches(marks).split(':').next() == Some(NOT_IN_INPUT)
            || sentence.trim_end_matches(marks).strip_suffix(NOT_IN_INPUT).is_some_and(|lead_in| {
                let lead_in = lead_in.trim_matches(marks).trim_end_matches(" IS");
                lead_in.is_empty()
                    || ["ANSWER", "RESULT", "RESPONSE", "OUTPUT"].iter().any(|word| lead_in.ends_with(word))
            })
    };
    sentences.next().is_some_and(is_verdict) || sentences.next_back().is_some_and(is_verdict)
}
