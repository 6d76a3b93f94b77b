//! The remainder of a task: its words outside the phrases that confirmed conditions express.
//!
//! Only the remainder needs a model's judgement. The word lists are English, so a task in another language always has
//! a remainder.

use eyes_mask::Masked;

use super::conditions::ConfirmedPhrase;
use super::fields::split_words;

/// Words that do not distinguish one record from another.
const NEUTRAL_WORDS: &str = "a an the all any each every everything anything what which that whose where there it its \
    and is are was were has have had did do does me show list find get give with about regarding concerning involving \
    related mention mentions mentioning mentioned contain contains containing matching take \
    takes took happened occurred logged log logs line lines record records entry entries event events message messages \
    row rows in of";
/// Words that do not distinguish one HTTP request from another.
const HTTP_WORDS: &str = "http request requests response responses hit hits return returns returned status code size";
const HTTP_METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT PROPFIND";
/// In `about instance i-0abc12`, the word between one of these and a literal only says what the literal names.
const SUBJECT_PREPOSITIONS: &str = "about regarding concerning involving mentioning mention mentions";

/// Returns `task` with a `*` in place of each of `phrases`, which are in order.
///
/// A group's text hides its values, so a small model that looks for a phrase's value there rejects the group.
pub fn hide_phrases(task: &Masked, phrases: &[ConfirmedPhrase]) -> Masked {
    let mut remainder = Masked::default();
    let mut offset = 0;
    for phrase in phrases {
        remainder.push(task.as_masked_str().slice(offset..phrase.span.start)).push("*");
        offset = phrase.span.end;
    }
    remainder.push(task.as_masked_str().slice(offset..task.len()));
    remainder
}

/// Returns whether the conditions of `phrases` express all of `task` for the groups with `group_texts`.
///
/// A direction, as in `from 10.0.0.1`, is a remainder, because `has` finds the address in any position.
pub fn is_fully_expressed<'a>(
    task: &str,
    phrases: &[ConfirmedPhrase],
    mut group_texts: impl Iterator<Item = &'a str>,
) -> bool {
    let is_http = group_texts.all(|text| text.split([' ', '|']).any(|word| is_listed(HTTP_METHODS, word)));
    // The words of a text condition are its operand, and do not name a field.
    let comparisons = phrases.iter().filter(|phrase| !phrase.condition.starts_with("has "));
    let field_words: Vec<String> = comparisons.flat_map(|phrase| list_field_words(&phrase.condition)).collect();
    list_remaining_words(task, phrases).iter().all(|word| {
        is_listed(NEUTRAL_WORDS, word) || is_http && is_listed(HTTP_WORDS, word) || field_words.contains(word)
    })
}

/// Returns the words of the name of the field that `condition` compares. A union of fields has none, because the task
/// can mean only one of them.
fn list_field_words(condition: &str) -> Vec<String> {
    let name = condition.split(['<', '>', '=']).next().filter(|name| !name.starts_with('('));
    split_words(name.unwrap_or_default())
}

/// Returns the lowercase words and numbers of `task` outside `phrases`, which are in order.
fn list_remaining_words(task: &str, phrases: &[ConfirmedPhrase]) -> Vec<String> {
    let mut words = Vec::new();
    let mut offset = 0;
    for phrase in phrases {
        let mut preceding = split_terms(&task[offset..phrase.span.start]);
        if phrase.is_literal && ends_with_subject_noun(&preceding) {
            preceding.pop();
        }
        words.append(&mut preceding);
        offset = phrase.span.end;
    }
    words.extend(split_terms(&task[offset..]));
    words
}

fn ends_with_subject_noun(words: &[String]) -> bool {
    let preposition = words.iter().rev().skip(1).find(|word| *word != "the");
    let is_verb = words.last().is_some_and(|word| word.ends_with("ing") || word.ends_with("ed"));
    !is_verb && preposition.is_some_and(|word| is_listed(SUBJECT_PREPOSITIONS, word))
}

fn split_terms(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HTTP_GROUPS: [&str; 2] = ["GET|HEAD * 503 *", "INFO web POST * status 503"];
    const MIXED_GROUPS: [&str; 2] = ["GET * 503 *", "INFO query finished"];

    /// The phrase of `task` is in braces.
    fn evaluate_task(task: &str, condition: &'static str, group_texts: [&str; 2]) -> bool {
        let span = task.find('{').unwrap()..task.find('}').unwrap() + 1;
        let phrase = ConfirmedPhrase { span, condition: condition.into(), is_literal: condition.starts_with("has") };
        is_fully_expressed(task, &[phrase], group_texts.into_iter())
    }

    #[test]
    fn accepts_task_of_neutral_words_and_field_names() {
        for (task, condition) in [
            ("Show me all lines that mention {job_7}.", "has \"job_7\""),
            ("everything about the order {A-1234}", "has \"A-1234\""),
            ("what happened {between 10:00 and 11:00}?", "time >= 10:00 and time < 11:00"),
            ("records with a queue depth {over 50}", "queueDepth > 50"),
        ] {
            assert!(evaluate_task(task, condition, MIXED_GROUPS), "{task}");
        }
    }

    #[test]
    fn accepts_http_nouns_only_if_every_group_is_http() {
        let task = "requests that took {over 2 s}";
        assert!(evaluate_task(task, "elapsed > 2s", HTTP_GROUPS));
        assert!(!evaluate_task(task, "elapsed > 2s", MIXED_GROUPS));
    }

    #[test]
    fn rejects_task_with_words_not_covered_by_condition() {
        for (task, condition) in [
            ("errors about {job_7}", "has \"job_7\""),
            ("errors {job_7}", "has \"job_7\""),
            ("everything about failed job {job_7}", "has \"job_7\""),
            ("everything about deleting {/srv/data}", "has \"/srv/data\""),
            ("requests to {10.0.0.1}", "has \"10.0.0.1\""),
            ("POST requests with {503}", "status = 503"),
            ("requests with {503} in 2 tries", "status = 503"),
            ("records with a latency {over 2 s}", "(latency > 2s or uptime > 2s)"),
            ("Anfragen mit {503}", "status = 503"),
        ] {
            assert!(!evaluate_task(task, condition, HTTP_GROUPS), "{task}");
        }
    }
}
