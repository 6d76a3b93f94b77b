//! Failures in a service's log: the main error, the events that lead up to it, and the errors unrelated to it.
//!
//! A service's log has no end at which the failure is stated, so its position counts for nothing. Events belong to
//! one incident when they share rare words or start at about the same time, and the earliest is the likeliest cause.

use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};

use super::task::Subject;

/// An event that starts within this fraction of the log was probably there before the log began.
const CHRONIC_START: f64 = 0.05;
/// The same holds for an event that lasts for this fraction of the log.
const CHRONIC_DURATION: f64 = 0.8;
/// Events start together if they start within this fraction of the log, limited to this range of seconds.
const ONSET_WINDOW: (f64, RangeInclusive<f64>) = (0.02, 10.0..=600.0);
/// An event that ended no longer than this before an error, in the same terms, may have caused it.
const CAUSE_WINDOW: (f64, RangeInclusive<f64>) = (0.15, 900.0..=21_600.0);
/// A change is a rare event.
const MAX_CHANGE_COUNT: u64 = 5;
/// The link strength at which an event joins the incident. A word that only two events have is worth about 0.7.
const MIN_LINK: f64 = 1.0;
/// The link strength of a problem that starts while the main error is occurring. One shared word then suffices.
const CONCURRENT_LINK: f64 = 0.65;
/// What is added for a problem that starts immediately before the main error.
const TRIGGER_LINK: f64 = 1.0;
/// Shared words count up to this strength, as any two stack traces of one program share many.
const MAX_OVERLAP: f64 = 2.0;
const MAX_INCIDENT_EVENTS: usize = 7;
/// The weights of the evidence that an error is the one that the reader is looking for.
const SUBJECT_WEIGHT: f64 = 10.0;
const ONSET_WEIGHT: f64 = 2.0;
const STACK_TRACE_WEIGHT: f64 = 1.5;
const FATAL_WEIGHT: f64 = 1.0;
const COUNT_WEIGHT: f64 = 0.5;
/// The weight of a change's position in the log, so that the latest before the error is preferred.
const RECENCY_WEIGHT: f64 = 4.0;

/// Stems of the words with which a log reports a change to the service.
const CHANGE_STEMS: &str = "deploy rollout rolling release upgrad migrat reload reconfig restart failover promot rotat flag \
    alter renam revok lock shutdown sighup sigterm";
/// What a service logs when it works again.
const RECOVERY_PHRASES: [&str; 7] =
    ["ready to accept", "recovered", "reconnected", "restored", "back online", "listening on", "rolled back"];
/// Two events are variants of one message if this fraction of their words is shared.
const MIN_VARIANT_SIMILARITY: f64 = 0.75;
/// Logs with whole seconds, and the clocks of different hosts, can disagree on an order by this many seconds.
const CLOCK_ERROR_SECS: f64 = 1.5;
/// Words that many unrelated messages share.
const COMMON_WORDS: &str = "the and for with from not was has have been after while when into over this that error err \
    fail failed failure warn warning info debug critical fatal exception level msg message time timestamp could cannot \
    unable file line most recent call last traceback raise caused java lang org com main thread";

/// How serious an [`Event`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventSeverity {
    /// Nothing in the record suggests a problem.
    Normal,
    /// The record's words or its status suggest a problem, but it has no level that does.
    Notice,
    /// The record is a warning.
    Warning,
    /// The record's level is below error, but its words or its status report a failure.
    Suspect,
    /// The record is an error.
    Error,
}

/// The records of one template.
#[derive(Debug, Clone)]
pub struct Event<'a> {
    /// The first record, or its first line.
    pub text: &'a str,
    /// How serious the records are.
    pub severity: EventSeverity,
    /// The count of records.
    pub count: u64,
    /// The position of the first record, from 0 at the start of the log to 1 at its end.
    pub start: f64,
    /// The position of the last record.
    pub end: f64,
    /// The baseline has this template.
    pub is_known: bool,
}

/// The result of [`find_incident`], as indexes of events.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Incident {
    /// The main error, if there is any error.
    pub symptom: Option<usize>,
    /// The main error and the events linked to it, the most strongly linked first.
    pub events: Vec<usize>,
    /// The other errors, the likeliest to matter first.
    pub other_errors: Vec<usize>,
}

/// Finds the error that best matches `subject`, or that stands out most, and the events linked to it.
///
/// `duration_secs` is the time that the log covers, if the events' positions are times.
pub fn find_incident(events: &[Event<'_>], subject: &Subject, duration_secs: Option<f64>) -> Incident {
    let windows = Windows {
        onset: scale_window(ONSET_WINDOW, duration_secs),
        cause: scale_window(CAUSE_WINDOW, duration_secs),
        clock_error: duration_secs.map_or(0.0, |duration| CLOCK_ERROR_SECS / duration),
    };
    let errors = rank_errors(events, subject);
    let Some(&symptom) = errors.first() else { return Incident::default() };
    let vocabulary = Vocabulary::new(events);
    let mut members = vec![symptom];
    while members.len() < MAX_INCIDENT_EVENTS {
        let words = vocabulary.collect_words(&members);
        let candidates = (0..events.len()).filter(|index| is_problem(&events[*index]) && !members.contains(index));
        let candidates = candidates.filter(|index| !vocabulary.is_variant(*index, &members));
        let links = candidates.map(|index| {
            (
                score_correlation(&events[index], &events[symptom], vocabulary.measure_overlap(index, &words), windows),
                index,
            )
        });
        match links.filter(|(link, _)| *link >= MIN_LINK).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))) {
            Some((_, index)) => members.push(index),
            None => break,
        }
    }
    if !recurs_throughout_log(&events[symptom]) {
        // A change and a recovery say more than further records of the error do.
        let change = find_change(events, &members, &vocabulary, windows);
        let recovery = find_recovery(events, &members, windows).filter(|index| Some(*index) != change);
        members.splice(1..1, change.into_iter().chain(recovery));
    }
    tracing::debug!(symptom, ?members, error_count = errors.len(), "linked the events of an incident");
    let min_severity = events[symptom].severity.max(EventSeverity::Suspect);
    let unlinked = errors.into_iter().filter(|index| !members.contains(index));
    let unlinked = unlinked.filter(|index| !vocabulary.is_variant(*index, &members));
    let other_errors = unlinked.filter(|index| events[*index].severity >= min_severity).collect();
    Incident { symptom: Some(symptom), events: members, other_errors }
}

/// [`ONSET_WINDOW`], [`CAUSE_WINDOW`] and [`CLOCK_ERROR_SECS`] as fractions of one log.
#[derive(Clone, Copy)]
struct Windows {
    onset: f64,
    cause: f64,
    clock_error: f64,
}

fn scale_window((fraction, seconds): (f64, RangeInclusive<f64>), duration_secs: Option<f64>) -> f64 {
    duration_secs.map_or(fraction, |duration| (fraction * duration).clamp(*seconds.start(), *seconds.end()) / duration)
}

fn is_problem(event: &Event<'_>) -> bool {
    event.severity > EventSeverity::Normal && !event.is_known
}

/// Ranks the errors, the problems that name the subject, and the suspect events if there is no error.
fn rank_errors(events: &[Event<'_>], subject: &Subject) -> Vec<usize> {
    let problems = events.iter().enumerate().filter(|(_, event)| is_problem(event));
    let max_severity = problems.clone().map(|(_, event)| event.severity).max();
    let min_severity = max_severity.unwrap_or(EventSeverity::Error).max(EventSeverity::Suspect);
    let mut scored: Vec<_> = problems
        .map(|(index, event)| (index, event, subject.count_matches(event.text)))
        .filter(|(_, event, match_count)| event.severity >= min_severity || *match_count > 0)
        .map(|(index, event, match_count)| (score_error(event, match_count, event.severity >= min_severity), index))
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, index)| index).collect()
}

fn score_error(event: &Event<'_>, match_count: usize, is_error: bool) -> f64 {
    let is_fatal = ["FATAL", "CRIT", "fatal", "panic"].iter().any(|word| event.text.contains(word));
    SUBJECT_WEIGHT * (match_count as f64 + if is_error { 0.5 } else { 0.0 })
        + ONSET_WEIGHT * f64::from(!recurs_throughout_log(event))
        + STACK_TRACE_WEIGHT * f64::from(event.text.trim_end().contains('\n'))
        + FATAL_WEIGHT * f64::from(is_fatal)
        + COUNT_WEIGHT * (event.count.min(50) as f64).ln()
}

/// Returns whether `event` recurs from the start of the log through most of it.
fn recurs_throughout_log(event: &Event<'_>) -> bool {
    let duration = event.end - event.start;
    // A rare event is first seen after about one of its own intervals.
    let expected_start = CHRONIC_START + 3.0 * duration / event.count as f64;
    event.count > 2 && (duration > 0.5 && event.start <= expected_start || duration > CHRONIC_DURATION)
}

/// Combines the `overlap` of words with the timing of `event` relative to the main error.
fn score_correlation(event: &Event<'_>, symptom: &Event<'_>, overlap: f64, windows: Windows) -> f64 {
    if event.start > symptom.end + windows.onset {
        return 0.0;
    }
    // A status such as 404 is neither a cause of an earlier error nor a consequence that is worth showing.
    if event.severity == EventSeverity::Notice && (recurs_throughout_log(event) || event.start > symptom.start) {
        return 0.0;
    }
    if recurs_throughout_log(event) && !recurs_throughout_log(symptom) {
        return overlap / 3.0;
    }
    let delay = event.start - symptom.start;
    let timing = match event.severity {
        _ if recurs_throughout_log(symptom) => 0.0,
        EventSeverity::Error if delay > windows.onset => CONCURRENT_LINK,
        _ if delay.abs() > windows.onset => 0.0,
        EventSeverity::Notice | EventSeverity::Warning if delay > 0.0 => CONCURRENT_LINK,
        _ => MIN_LINK,
    };
    // What ended long before the error began is an unlikely cause of it.
    let has_ended = event.end + windows.cause < symptom.start;
    let is_trigger = (-windows.clock_error..0.0).contains(&delay) && !recurs_throughout_log(symptom);
    timing + TRIGGER_LINK * f64::from(is_trigger) + overlap.min(MAX_OVERLAP) / if has_ended { 2.0 } else { 1.0 }
}

/// Finds a deployment, a restart or a like change shortly before the first of `members`.
fn find_change(events: &[Event<'_>], members: &[usize], vocabulary: &Vocabulary, windows: Windows) -> Option<usize> {
    let start = members.iter().map(|index| events[*index].start).fold(f64::MAX, f64::min);
    let words = vocabulary.collect_words(members);
    let changes = events.iter().enumerate().filter(|(index, event)| {
        let is_recent = (start - windows.cause..=events[members[0]].start + windows.clock_error).contains(&event.start)
            && event.start > 0.0;
        is_recent && event.count <= MAX_CHANGE_COUNT && !event.is_known && !members.contains(index)
    });
    let changes =
        changes.map(|(index, event)| (index, event, count_change_stems(event))).filter(|(.., count)| *count > 0);
    let scored = changes.map(|(index, event, stem_count)| {
        (
            vocabulary.measure_overlap(index, &words).min(MIN_LINK) + RECENCY_WEIGHT * event.start + stem_count as f64,
            index,
        )
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
}

/// Finds the rare event, closest to the end of the main error, in which a service reports that it works again.
fn find_recovery(events: &[Event<'_>], members: &[usize], windows: Windows) -> Option<usize> {
    let symptom = &events[members[0]];
    let period = symptom.start..=symptom.end + windows.onset;
    let recoveries = (0..events.len()).filter(|index| {
        let event = &events[*index];
        let is_rare = event.count <= MAX_CHANGE_COUNT && !members.contains(index);
        is_rare && period.contains(&event.start) && RECOVERY_PHRASES.iter().any(|phrase| contains_phrase(event, phrase))
    });
    recoveries.min_by(|a, b| (events[*a].start - symptom.end).abs().total_cmp(&(events[*b].start - symptom.end).abs()))
}

fn contains_phrase(event: &Event<'_>, phrase: &str) -> bool {
    event.text.to_lowercase().contains(phrase)
}

fn count_change_stems(event: &Event<'_>) -> usize {
    let words = split_words(event.text);
    CHANGE_STEMS.split_whitespace().filter(|stem| words.iter().any(|word| word.starts_with(stem))).count()
}

/// The words of each event, and how rare each word is among the events.
struct Vocabulary {
    words_by_event: Vec<Vec<String>>,
    event_counts: HashMap<String, usize>,
}

impl Vocabulary {
    fn new(events: &[Event<'_>]) -> Self {
        let common_words: HashSet<_> = COMMON_WORDS.split_whitespace().collect();
        let mut words_by_event: Vec<_> = events.iter().map(|event| split_words(event.text)).collect();
        let mut event_counts = HashMap::<String, usize>::default();
        for words in &mut words_by_event {
            words.retain(|word| !common_words.contains(word.as_str()));
            words.sort_unstable();
            words.dedup();
            words.iter().for_each(|word| *event_counts.entry(word.clone()).or_default() += 1);
        }
        Self { words_by_event, event_counts }
    }

    fn collect_words(&self, indexes: &[usize]) -> HashSet<&str> {
        indexes.iter().flat_map(|index| &self.words_by_event[*index]).map(String::as_str).collect()
    }

    /// Returns whether event `index` has nearly the words of one of `others`.
    fn is_variant(&self, index: usize, others: &[usize]) -> bool {
        let words = &self.words_by_event[index];
        others.iter().map(|other| &self.words_by_event[*other]).any(|other_words| {
            let shared_count = words.iter().filter(|word| other_words.binary_search(word).is_ok()).count();
            let total_count = words.len() + other_words.len() - shared_count;
            total_count > 0 && shared_count as f64 >= MIN_VARIANT_SIMILARITY * total_count as f64
        })
    }

    /// Sums the inverse document frequencies, scaled to at most 1, of the `words` that event `index` has.
    fn measure_overlap(&self, index: usize, words: &HashSet<&str>) -> f64 {
        let total = (self.words_by_event.len() + 1) as f64;
        let shared = self.words_by_event[index].iter().filter(|word| words.contains(word.as_str()));
        shared.map(|word| (total / self.event_counts[word] as f64).ln() / total.ln()).sum()
    }
}

/// Splits `text` into lower-case words of three letters or more, also inside `snake_case` and `CamelCase`.
fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    // The letters of an id's tag depend on the key of the installation.
    let tokens = text.split_whitespace().filter(|token| !token.contains("[id:") && !token.contains("[uuid:"));
    for run in tokens
        .flat_map(|token| token.split(|c: char| !c.is_alphanumeric()))
        .filter(|run| !run.contains(|c: char| c.is_ascii_digit()))
    {
        let characters: Vec<_> = run.chars().collect();
        let parts = characters.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase())).filter(|part| part.len() > 2);
        words.extend(parts.map(|part| String::from_iter(part).to_lowercase()));
    }
    for word in words.iter_mut().filter(|word| word.len() > 4 && word.ends_with('s') && !word.ends_with("ss")) {
        word.pop();
    }
    words
}
