//! The compact text of a group: its words, and those of its values that are informative.

use eyes_mask::{Masked, Masker, masked};
use eyes_text::CUT_MARK;
use foldhash::{HashMap, HashSet};

use super::parts::mask_prefix;
use crate::index::folding::Folding;
use crate::lexer::lexicon::{Roles, Severity, is_http_status, is_significant};
use crate::template::group::{Group, TemplatePosition};
use crate::template::signature::Separator;

/// Stands for one or more values.
const WILDCARD: &str = "*";
const LINE_BREAK: &str = "/";
const MAX_TEXT_BYTES: usize = 220;
/// The limit for a group of errors or warnings.
const MAX_PROBLEM_TEXT_BYTES: usize = 440;
const MAX_STEMS: usize = 3;
const MAX_VALUE_BYTES: usize = 44;
const MAX_CHOICES_BYTES: usize = 100;
const MAX_EXAMPLE_BYTES: usize = 60;
/// Boilerplate is detected among this many first items of a template, and among its keys.
const HEADER_ITEM_COUNT: usize = 3;

/// Returns the compact text of each of the groups of `folding`.
pub(super) fn format_templates(folding: &Folding, masker: &Masker) -> Vec<Masked> {
    let groups = folding.groups();
    let mut texts = Vec::with_capacity(groups.len());
    for file_groups in groups.chunk_by(|a, b| a.stats.first.file == b.stats.first.file) {
        let has_services = folding.get_format(file_groups[0].stats.first.file).has_service_prefix();
        let templates: Vec<Vec<Masked>> =
            file_groups.iter().map(|group| list_template_tokens(group, has_services, masker)).collect();
        let boilerplate = find_boilerplate(&templates);
        texts.extend(
            file_groups
                .iter()
                .zip(&templates)
                .map(|(group, items)| format_template(group, items, &boilerplate, masker)),
        );
    }
    texts
}

fn may_be_boilerplate(index: usize, item: &str) -> bool {
    index < HEADER_ITEM_COUNT || item.contains('=')
}

/// Returns the items that nearly all the `templates` of a file have, such as the program's name or `pid=*`.
fn find_boilerplate(templates: &[Vec<Masked>]) -> HashSet<&str> {
    if templates.len() < 8 {
        return HashSet::default();
    }
    let mut frequencies = HashMap::<&str, usize>::default();
    for items in templates {
        let candidates = items.iter().enumerate().filter(|(index, item)| may_be_boilerplate(*index, item));
        for item in candidates.map(|(_, item)| item.as_str()).collect::<HashSet<&str>>() {
            *frequencies.entry(item).or_default() += 1;
        }
    }
    frequencies.retain(|item, count| *count * 10 >= templates.len() * 9 && *item != WILDCARD && !is_significant(item));
    frequencies.into_keys().collect()
}

/// Returns the words, values and `key=value` pairs of `group`. A key before a word is an item that ends in `=`.
///
/// If `has_services` is set, each line of a record starts with the name of its service, which is shown once.
fn list_template_tokens(group: &Group, has_services: bool, masker: &Masker) -> Vec<Masked> {
    let mut items: Vec<Masked> = Vec::new();
    let mut follows_word = false;
    for position in &group.positions {
        let cell = &position.cell;
        if cell.separator == Separator::Newline && !items.is_empty() {
            items.push(LINE_BREAK.into());
            if has_services {
                follows_word = false;
                continue;
            }
        }
        let key = items.last_mut().filter(|_| follows_word && cell.separator == Separator::Key);
        match (cell.word(), key) {
            // A code has no meaning without its key.
            (Some(word), Some(key)) if word.starts_with(char::is_numeric) => {
                key.push("=").push(masker.mask(word));
            }
            (Some(word), key) => {
                if let Some(key) = key {
                    key.push("=");
                }
                let word = mask_prefix(masker, word.trim_end_matches('.'), 3 * MAX_VALUE_BYTES);
                // An asterisk in the log must not read as an omitted value.
                items.push(if word.contains(WILDCARD) { masked!("\"{}\"", word) } else { word });
            }
            (None, Some(key)) => {
                // A timestamp's value is empty, and a bare `=` would make the next item look like its value.
                let text = format_values(position, group, true, masker);
                key.push(if text.is_empty() { "" } else { "=" }).push(text);
            }
            (None, None) if is_placeholder(position) && !group.is_mixed => {}
            (None, None) => {
                let text = format_values(position, group, false, masker);
                // A number in brackets directly after a name is a process id.
                let is_pid = follows_word
                    && cell.separator == Separator::Bracket
                    && (text.as_str() == WILDCARD || text.starts_with(char::is_numeric));
                if !is_pid && (!items.is_empty() || has_services || is_source_name(&text)) {
                    items.push(text);
                }
            }
        }
        follows_word = cell.is_word;
    }
    move_comments_to_end(items)
}

/// Whether every record has a filler such as `-` at `position`.
fn is_placeholder(position: &TemplatePosition) -> bool {
    position.slot.is_none() && position.cell.values.get_listed_values().iter().all(|value| matches!(value, "-" | "\\"))
}

/// The `#` comments above a statement are the same in every group, and would use up the length limit before it.
fn move_comments_to_end(mut items: Vec<Masked>) -> Vec<Masked> {
    if items.first().is_some_and(|first| first.as_str() == "#")
        && let Some(end) = items.windows(2).position(|pair| pair[0].as_str() == LINE_BREAK && pair[1].as_str() != "#")
    {
        items.push(LINE_BREAK.into());
        items.rotate_left(end + 1);
        items.pop();
    }
    items
}

/// Whether a value before the first word is a source file or a program, and not a host or an id.
fn is_source_name(text: &str) -> bool {
    !text.ends_with(WILDCARD) && is_textual(text) && (text.contains(['/', '.']) || !text.contains(char::is_numeric))
}

/// Returns the values at `position` as choices, stems, a prefix or the wildcard.
fn format_values(position: &TemplatePosition, group: &Group, has_key: bool, masker: &Masker) -> Masked {
    let listed = position.cell.values.get_listed_values();
    if let Some(value) = listed.get_first_value().filter(|_| group.is_mixed && listed.len() == 1) {
        return masker.mask(value);
    }
    if let Some(text) =
        format_value_alternatives(position, group, has_key, masker).or_else(|| format_stems(position, masker))
    {
        return text;
    }
    let prefix = position.cell.values.compute_common_prefix();
    let shows_prefix = is_textual(prefix) && !position.is_optional && (4..=MAX_VALUE_BYTES / 2).contains(&prefix.len());
    if shows_prefix { masked!("{}{}", masker.mask(prefix), WILDCARD) } else { WILDCARD.into() }
}

/// Returns `fast|slow`, if the values at `position` are few and informative.
fn format_value_alternatives(
    position: &TemplatePosition,
    group: &Group,
    has_key: bool,
    masker: &Masker,
) -> Option<Masked> {
    let listed = position.cell.values.get_listed_values();
    // A few numbers that recur are codes. Seen once each, they are only samples.
    let recurs = listed.len() <= 6 && group.stats.record_count >= 8 * listed.len() as u64;
    let informative = listed.iter().filter(|value| match listed.len() {
        1 => is_textual(value) || value.len() <= if has_key { 6 } else { 4 } && *value != "-",
        _ => is_textual(value) || is_code(value) && recurs,
    });
    let mut shown: Vec<Masked> = informative.map(|value| abbreviate_value(value, masker)).collect();
    let is_complete = shown.len() == listed.len() && !position.is_optional;
    shown.dedup();
    if !is_complete {
        shown.push(WILDCARD.into());
    }
    let choices = Masked::join(&shown, "|");
    // `node-1|node-7|node-4` says no more than `node-*`.
    let is_numbered =
        listed.len() > 2 && listed.iter().all(|value| value.ends_with(char::is_numeric) && is_textual(value));
    let is_useful = !listed.is_empty() && (is_complete || position.has_names) && !is_numbered;
    (is_useful && choices.len() <= MAX_CHOICES_BYTES).then_some(choices)
}

fn is_code(value: &str) -> bool {
    is_http_status(value.as_bytes()) || value.len() <= 2 && value != "-"
}

/// Returns `*SCSI-WWID*|*alt*`, if the values at `position` are ids of a few different kinds.
fn format_stems(position: &TemplatePosition, masker: &Masker) -> Option<Masked> {
    let mut stems: Vec<&str> = position.cell.values.get_listed_values().iter().map(find_stem).collect::<Option<_>>()?;
    stems.sort_unstable();
    stems.dedup();
    ((2..=MAX_STEMS).contains(&stems.len()) && !position.is_optional)
        .then(|| Masked::join(stems.iter().map(|stem| masked!("*{}*", masker.mask(stem))), "|"))
}

/// Returns the first run of letters in an id that is a word and not a random string.
fn find_stem(value: &str) -> Option<&str> {
    if value.contains("id:") || value.contains('/') {
        return None;
    }
    let runs = value.split(|c: char| !c.is_ascii_alphabetic() && c != '-' && c != '_');
    runs.map(|run| run.trim_matches(['-', '_'])).find(|run| {
        (3..=16).contains(&run.len())
            && is_textual(run)
            && run.contains(|c: char| c.is_ascii_alphabetic() && !c.is_ascii_hexdigit())
    })
}

/// Whether `value` reads as words, and not as a number, an address or an id.
fn is_textual(value: &str) -> bool {
    let letter_count = value.chars().filter(|c| c.is_alphabetic()).count();
    let digit_count = value.chars().filter(|c| c.is_numeric()).count();
    letter_count >= 2
        && letter_count >= 2 * digit_count
        && (digit_count == 0 && value.len() < 8 || !value.bytes().all(|byte| byte.is_ascii_hexdigit()))
        && !is_uninformative(value)
}

fn is_uninformative(value: &str) -> bool {
    value.contains("[uuid:")
        || value.contains("[id:")
        || value.starts_with("HTTP/")
        || value.starts_with("Mozilla/")
        || Roles::from_word(value.as_bytes()).intersects(Roles::CALENDAR)
}

/// Shortens a long path to its last component, and any other value to its start.
fn abbreviate_value(value: &str, masker: &Masker) -> Masked {
    match value.rfind('/').filter(|_| value.len() > MAX_VALUE_BYTES / 2 && !value.contains([' ', '?'])) {
        Some(slash) if slash > 0 && value.len() - slash > 3 && !value.ends_with(CUT_MARK) => {
            masked!("{}{}", CUT_MARK, mask_prefix(masker, &value[slash..], MAX_VALUE_BYTES))
        }
        _ => mask_prefix(masker, value, MAX_VALUE_BYTES),
    }
}

fn format_template(group: &Group, items: &[Masked], boilerplate: &HashSet<&str>, masker: &Masker) -> Masked {
    let mut text = join_template_tokens(group, items, boilerplate);
    if !group.is_mixed && lacks_message(&text) {
        text = append_example(text, group, masker);
    }
    if group.is_mixed {
        text.push(" (mixed lines)");
    }
    // An occasional blank line is not worth a mention.
    if group.stats.line_count > 2 * group.stats.record_count {
        text.push(" (+lines)");
    }
    text
}

/// Joins `items` without the boilerplate. Past the length limit, only new error and warning words are kept.
fn join_template_tokens(group: &Group, items: &[Masked], boilerplate: &HashSet<&str>) -> Masked {
    let max_bytes = if group.severity == Severity::Normal { MAX_TEXT_BYTES } else { MAX_PROBLEM_TEXT_BYTES };
    let mut text = Masked::default();
    let mut is_truncated = false;
    for (index, item) in items.iter().enumerate() {
        if may_be_boilerplate(index, item) && boilerplate.contains(item.as_str()) {
            continue;
        }
        if text.len() > max_bytes {
            text.push(if std::mem::replace(&mut is_truncated, true) { "" } else { " …" });
            if Severity::from_word(item) == Severity::Normal || text.contains(item.as_str()) {
                continue;
            }
        }
        if !item.is_empty() && (item.as_str() != WILDCARD || !text.is_empty() && !text.ends_with(WILDCARD)) {
            let separator = if text.is_empty() || text.ends_with('=') { "" } else { " " };
            text.push(separator).push(item);
        }
    }
    text
}

/// Whether `text` has no word after its level, so that only an example can identify the group.
fn lacks_message(text: &str) -> bool {
    let mut message = text.rsplit(' ').take_while(|item| !Roles::from_word(item.as_bytes()).intersects(Roles::LEVEL));
    !message.any(|item| item.contains(char::is_alphabetic)) && text.split(' ').count() <= HEADER_ITEM_COUNT
}

fn append_example(text: Masked, group: &Group, masker: &Masker) -> Masked {
    let after_words = group.iter_fixed_words().last().and_then(|word| group.example.split_once(word));
    match after_words.map_or(group.example.as_str(), |(_, rest)| rest).trim() {
        "" if text.is_empty() => "(blank)".into(),
        "" => text,
        rest => {
            let template = if text.is_empty() { WILDCARD.into() } else { text };
            masked!("{} (such as {})", template, mask_prefix(masker, rest, MAX_EXAMPLE_BYTES))
        }
    }
}
