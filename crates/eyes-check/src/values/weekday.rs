//! Days of the week. One may be worked out from a date, so it is wrong only where the source names another.

use crate::normalize::{is_digit, is_letter, to_lowercase};

const NAMES: [&str; 7] = [
    "monday montag lundi lunes maandag понедельник понедельника",
    "tuesday dienstag mardi martes dinsdag вторник вторника",
    "wednesday mittwoch mercredi miércoles woensdag среда среду среды",
    "thursday donnerstag jeudi jueves donderdag четверг четверга",
    "friday freitag vendredi viernes vrijdag пятница пятницу пятницы",
    "saturday samstag samedi sábado zaterdag суббота субботу субботы",
    "sunday sonntag dimanche domingo zondag воскресенье воскресенья",
];
const SHORT_NAMES: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
/// The comma, the month and the first digit of `Fri, Nov 27`.
const DATE_LOOKAHEAD: usize = 8;

/// Returns the first weekday of `claim` that the source lacks, if it names any.
pub fn find_contradicted_weekday<'a>(claim: &'a str, source: &str) -> Option<&'a str> {
    // `среда` is also the word for an environment.
    let mut claimed = find_weekdays(claim).filter(|(_, word)| !to_lowercase(word).starts_with("сред")).peekable();
    claimed.peek()?;
    let known: Vec<_> = find_weekdays(source).map(|(day, _)| day).collect();
    claimed.find(|(day, _)| !known.is_empty() && !known.contains(day)).map(|(_, word)| word)
}

pub(super) fn find_weekdays(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    text.split_inclusive(|c| !is_letter(c)).filter_map(move |piece| {
        let word = piece.trim_end_matches(|c| !is_letter(c));
        let after = &text[end + word.len()..];
        end += piece.len();
        let starts_date = || after.chars().take(DATE_LOOKAHEAD).any(is_digit);
        let short = SHORT_NAMES.iter().position(|name| *name == word && starts_date());
        let lower = (word.len() >= "lundi".len()).then(|| to_lowercase(word));
        let full = lower.and_then(|word| NAMES.iter().position(|names| names.split(' ').any(|name| name == word)));
        Some((short.or(full)?, word))
    })
}
