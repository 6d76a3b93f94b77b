//! Triage of services' logs: each group is an event, and the first record of each chosen group is shown.

use std::cmp::Reverse;
use std::collections::HashMap;

use eyes_log::field::{FieldReader, Level};
use eyes_log::{Folding, Group, Severity, TemplateSet};
use eyes_mask::{Masked, masked};
use eyes_rank::failures::{Event, EventSeverity, ReportLine, condense_record, find_incident};
use eyes_source::Input;
use eyes_text::{LineId, Ref, estimate_tokens};

use super::Question;
use super::answer::Answer;
use crate::error::Result;
use crate::job::Job;
use crate::logs::Logs;
use crate::output::Excerpt;

/// The groups with a problem whose whole first record is read. The others are judged by its first line.
const MAX_READ_RECORDS: usize = 300;
const MAX_READ_RECORD_LINES: usize = 400;
/// The tokens of groups when the caller sets no limit, and the part of them that the main incident leaves to other errors.
const DEFAULT_TOKENS: usize = 850;
const UNRELATED_ERROR_TOKENS: usize = 250;
/// The lines shown of the main error's record, and of any other record.
const SYMPTOM_LINES: usize = 14;
const SHORT_LINES: usize = 2;
/// Within a smaller budget, every event of the incident matters more than the frames of one.
const MIN_TOKENS_FOR_TRACES: usize = 500;
const MAX_UNRELATED_ERRORS: usize = 4;
/// The same limit when the task names its subject, to which these errors are unrelated.
const MAX_UNRELATED_ERRORS_WITH_SUBJECT: usize = 2;
const MAX_WARNING_KINDS: usize = 5;
const MAX_FAILURE_FREE_LOGS: usize = 5;
const MAX_WARNING_BYTES: usize = 200;
/// The length to which the lines of a record are truncated, unless it is the main error's.
const MAX_SECONDARY_LINE_BYTES: usize = 220;
/// Two groups of different logs that have the same count, of at least this many records, record the same events.
const MIN_MIRRORED_COUNT: u64 = 10;
/// The tokens of a group's heading, and those of a line's label.
const HEADING_TOKENS: usize = 14;
const LABEL_TOKENS: usize = 5;

/// Adds the main incident of `logs` and their other errors to `answer`, or their warnings if they have no error.
pub fn triage_services<'a>(
    job: &Job<'a>,
    logs: Logs<'a>,
    baseline: Option<&Input>,
    question: &Question,
    answer: &mut Answer<'a>,
) -> Result<()> {
    let known = baseline.map(|input| fold_baseline(job, input)).transpose()?;
    let records = read_first_records(job, &logs.folding)?;
    let timeline = Timeline::new(&logs.folding);
    let events = build_group_events(&logs.folding, &records, &timeline, known.as_ref());
    let incident = find_incident(&events, &question.subject, timeline.duration_secs);

    // Labels are valid for later selectors only if they are those of all the job's visible lines.
    let has_labels = logs.select_non_log_lines(&job.visible).is_empty();
    let max_tokens = job.get_reply_token_limit().map_or(DEFAULT_TOKENS, |_| question.max_tokens);
    let reserved_tokens = if incident.other_errors.is_empty() { 0 } else { UNRELATED_ERROR_TOKENS.min(max_tokens / 4) };
    let mut writer =
        GroupWriter { logs: &logs, events: &events, has_labels, token_budget: max_tokens - reserved_tokens };
    let mut shown = Vec::new();
    for &index in &incident.events {
        if writer.is_cross_log_duplicate(index, &shown) {
            continue;
        }
        let shows_trace = incident.symptom == Some(index) && question.max_tokens >= MIN_TOKENS_FOR_TRACES;
        let line_count = if shows_trace { SYMPTOM_LINES } else { SHORT_LINES };
        shown.extend(writer.reserve_lines(index, line_count, shown.is_empty()));
    }
    shown.sort_by(|(a, _), (b, _)| events[*a].start.total_cmp(&events[*b].start).then(a.cmp(b)));
    let incident_count = shown.len();
    writer.token_budget += reserved_tokens;
    let unrelated_count =
        if question.subject.is_empty() { MAX_UNRELATED_ERRORS } else { MAX_UNRELATED_ERRORS_WITH_SUBJECT };
    for &index in &incident.other_errors {
        if shown.len() < incident_count + unrelated_count && !writer.is_cross_log_duplicate(index, &shown) {
            shown.extend(writer.reserve_lines(index, SHORT_LINES, false));
        }
    }
    if incident.symptom.is_none() && !answer.has_failure {
        shown.extend(choose_warnings(&mut writer));
    }

    for (position, (index, lines)) in shown.iter().enumerate() {
        match position {
            0 => answer.push_separator(),
            _ if position == incident_count => answer.push_text("other errors:"),
            _ => {}
        }
        writer.write(*index, lines, answer);
    }
    if answer.is_empty() {
        push_last_lines(job, &logs, answer)?;
    }
    let shown_texts: Vec<_> = shown.iter().map(|(index, _)| events[*index].text).collect();
    answer.misses_subject =
        question.subject.is_missing_from_excerpt(&shown_texts, events.iter().map(|event| event.text));
    answer.has_failure |= incident.symptom.is_some();
    answer.has_unknown_outcome = true;
    let is_omitted = |index: &usize| shown.iter().all(|(shown_index, _)| shown_index != index);
    record_omissions((0..events.len()).filter(is_omitted).map(|index| &events[index]), answer);
    let next_errors = incident.events.iter().chain(&incident.other_errors).copied().filter(is_omitted);
    let next_errors = next_errors.filter(|index| !writer.is_cross_log_duplicate(*index, &shown));
    answer.next_failures.extend(next_errors.map(|index| writer.format_selector(job, index)));
    answer.labelled_logs = has_labels.then_some(logs);
    Ok(())
}

/// Adds the last line of the first few logs, which tells how far a quiet log goes.
fn push_last_lines(job: &Job<'_>, logs: &Logs<'_>, answer: &mut Answer<'_>) -> Result<()> {
    for (file, lines) in job.input.clamp_to_existing_lines(&logs.folding.lines())?.files().take(MAX_FAILURE_FREE_LOGS) {
        let numbers = lines.get_last_line();
        let last_line = numbers.map(|number| ReportLine {
            number,
            prefix_bytes: 0,
            max_bytes: MAX_WARNING_BYTES,
            focus: 0,
            repeats: None,
        });
        answer.push_lines(file, last_line.as_slice());
    }
    Ok(())
}

fn fold_baseline(job: &Job<'_>, input: &Input) -> Result<TemplateSet> {
    let logs = Logs::from_input(job.services, input, &input.get_requested_lines(), job.get_time_zone_name())?;
    Ok(TemplateSet::from_folding(&logs.folding))
}

/// Reads the first record of the groups that have a problem and records of several lines.
fn read_first_records(job: &Job<'_>, folding: &Folding) -> Result<HashMap<LineId, Masked>> {
    let mut groups: Vec<_> = folding.groups().iter().filter(|group| group.severity > Severity::Normal).collect();
    groups.retain(|group| group.stats.line_count > group.stats.record_count);
    groups.sort_by_key(|group| Reverse(group.severity));
    let record_lines: Vec<Vec<LineId>> = groups
        .iter()
        .take(MAX_READ_RECORDS)
        .map(|group| folding.iter_record_lines(group.stats.first).take(MAX_READ_RECORD_LINES).collect())
        .collect();
    let excerpt =
        Excerpt::from_input(job.input, &record_lines.iter().flatten().map(|&line| Ref::from(line)).collect())?;
    let texts: HashMap<_, _> = excerpt.runs().iter().flat_map(|run| run.as_lines().iter()).collect();
    let records = record_lines
        .iter()
        .map(|lines| (lines[0], Masked::join(lines.iter().filter_map(|line| texts.get(line).copied()), "\n")));
    Ok(records.collect())
}

/// The position of each group's first and last record, from 0 to 1: by time, or by line if some log has no times.
struct Timeline {
    spans: Vec<(f64, f64)>,
    duration_secs: Option<f64>,
}

impl Timeline {
    fn new(folding: &Folding) -> Self {
        Self::from_times(folding).unwrap_or_else(|| Self::from_lines(folding))
    }

    fn from_times(folding: &Folding) -> Option<Self> {
        let file_spans: Vec<_> = folding.files().iter().map(|file| file.stats.time_span).collect::<Option<_>>()?;
        let start = file_spans.iter().map(|span| span.0).min()?;
        let duration = Some(file_spans.iter().map(|span| span.1).max()? - start).filter(|millis| *millis > 0)? as f64;
        // A record with no time, such as a panic, happened no earlier than the groups that first appear before it.
        let mut latest_start = start;
        let spans = folding.groups().iter().map(|group| {
            let (first, last) = group.stats.time_span.unwrap_or((latest_start, latest_start));
            latest_start = first;
            ((first - start) as f64 / duration, (last - start) as f64 / duration)
        });
        Some(Self { spans: spans.collect(), duration_secs: Some(duration / 1000.0) })
    }

    fn from_lines(folding: &Folding) -> Self {
        let mut spans = vec![(f64::MAX, 0.0_f64); folding.groups().len()];
        folding.for_each_run(|group, lines| {
            let Some(file) = folding.get_file(lines.file) else { return };
            let position = (lines.first - file.stats.first.line) as f64 / file.stats.line_count as f64;
            let (start, end) = &mut spans[group.index()];
            *start = start.min(position);
            *end = end.max(position);
        });
        Self { spans, duration_secs: None }
    }
}

fn build_group_events<'a>(
    folding: &'a Folding,
    records: &'a HashMap<LineId, Masked>,
    timeline: &Timeline,
    known: Option<&TemplateSet>,
) -> Vec<Event<'a>> {
    let mut reader = FieldReader::default();
    let events = folding.groups().iter().zip(&timeline.spans).map(|(group, &(start, end))| {
        let text = records.get(&group.stats.first).map_or(group.example.as_str(), |record| record.as_str());
        let level = reader.read(text, folding.get_format(group.stats.first.file)).parse_level();
        let is_known = known.is_some_and(|known| known.contains(group));
        Event { text, severity: classify_group(group, level), count: group.stats.record_count, start, end, is_known }
    });
    events.collect()
}

/// A stated level outweighs the words of the message, unless a stack trace follows it.
fn classify_group(group: &Group, level: Option<Level>) -> EventSeverity {
    let has_more_lines = group.stats.line_count > group.stats.record_count;
    match (level.map(Level::severity), group.severity) {
        (Some(Severity::Error), _) | (None, Severity::Error) => EventSeverity::Error,
        (Some(_), Severity::Error) if has_more_lines => EventSeverity::Error,
        (Some(_), Severity::Error) => EventSeverity::Suspect,
        (Some(Severity::Warning), _) => EventSeverity::Warning,
        (_, Severity::Warning) => EventSeverity::Notice,
        _ => EventSeverity::Normal,
    }
}

fn choose_warnings(writer: &mut GroupWriter<'_>) -> Vec<(usize, Vec<ReportLine>)> {
    let events = writer.events;
    let mut warnings: Vec<_> =
        (0..events.len()).filter(|index| events[*index].severity > EventSeverity::Normal).collect();
    warnings.retain(|index| !events[*index].is_known);
    warnings.sort_by_key(|index| Reverse((events[*index].severity, events[*index].count)));
    let reserved = warnings
        .into_iter()
        .take(MAX_WARNING_KINDS)
        .filter_map(|index| writer.reserve_lines(index, SHORT_LINES, false));
    let mut chosen: Vec<_> = reserved.collect();
    chosen.iter_mut().flat_map(|(_, lines)| lines).for_each(|line| line.max_bytes = MAX_WARNING_BYTES);
    chosen
}

fn record_omissions<'e>(omitted: impl Iterator<Item = &'e Event<'e>>, answer: &mut Answer<'_>) {
    for event in omitted {
        match (event.severity, event.is_known) {
            (EventSeverity::Error, true) => answer.known_failure_count += 1,
            (EventSeverity::Error, false) => answer.omitted_failure_count += 1,
            (EventSeverity::Suspect | EventSeverity::Warning | EventSeverity::Notice, _) => {
                answer.omitted_warning_count += event.count
            }
            (EventSeverity::Normal, _) => {}
        }
    }
}

/// Writes groups, by their index, within a token budget.
struct GroupWriter<'a> {
    logs: &'a Logs<'a>,
    events: &'a [Event<'a>],
    has_labels: bool,
    token_budget: usize,
}

impl GroupWriter<'_> {
    /// Chooses up to `line_count` lines of the group's first record, if they fit the budget or `is_required`.
    fn reserve_lines(
        &mut self,
        index: usize,
        line_count: usize,
        is_required: bool,
    ) -> Option<(usize, Vec<ReportLine>)> {
        let first = self.logs.folding.groups()[index].stats.first;
        let texts: Vec<_> = self.events[index].text.lines().collect();
        let mut lines = condense_record(first.line, self.events[index].text, line_count);
        if !is_required {
            lines.iter_mut().for_each(|line| line.max_bytes = line.max_bytes.min(MAX_SECONDARY_LINE_BYTES));
        }
        let line_tokens = lines.iter().map(|line| {
            let text = texts[(line.number - first.line) as usize];
            LABEL_TOKENS + estimate_tokens(&text[..text.floor_char_boundary(line.max_bytes)])
        });
        let token_count = HEADING_TOKENS + line_tokens.sum::<usize>();
        if token_count > self.token_budget && !is_required {
            return None;
        }
        self.token_budget = self.token_budget.saturating_sub(token_count);
        // The numbers count the record's own lines, between which there may be lines of other services.
        let numbers: Vec<u64> = self.logs.folding.iter_record_lines(first).map(|line| line.line).collect();
        for line in &mut lines {
            let last_repeat = line.repeats.as_mut().map(|repeats| &mut repeats.last_line);
            for number in last_repeat.into_iter().chain([&mut line.number]) {
                *number = numbers[(*number - first.line) as usize];
            }
        }
        Some((index, lines))
    }

    /// Returns whether one of the `shown` groups is the record that another log keeps of the same events.
    fn is_cross_log_duplicate(&self, index: usize, shown: &[(usize, Vec<ReportLine>)]) -> bool {
        let groups = self.logs.folding.groups();
        let stats = &groups[index].stats;
        stats.record_count >= MIN_MIRRORED_COUNT
            && shown
                .iter()
                .map(|(shown_index, _)| &groups[*shown_index].stats)
                .any(|other| other.first.file != stats.first.file && other.record_count == stats.record_count)
    }

    fn write(&self, index: usize, lines: &[ReportLine], answer: &mut Answer<'_>) {
        let Group { id, stats, .. } = &self.logs.folding.groups()[index];
        let label = if self.has_labels { masked!("G{} ", id.number()) } else { Masked::default() };
        let last_millis = stats.time_span.filter(|_| stats.record_count > 1).map(|(_, last)| last);
        let last_time = last_millis.and_then(|millis| self.logs.view().format_time(stats.first.file, millis));
        let until = last_time.map_or_default(|time| masked!(", last at {}", time));
        let heading = masked!("{}x{}{}:", label, stats.record_count, until);
        match self.logs.folding.files() {
            [_] => answer.push_text(heading),
            _ => answer.push_annotation(stats.first, heading),
        }
        answer.push_lines(stats.first.file, lines);
    }

    fn format_selector(&self, job: &Job<'_>, index: usize) -> Masked {
        let Group { id, stats, .. } = &self.logs.folding.groups()[index];
        if self.has_labels {
            masked!("G{}", id.number())
        } else {
            job.input.format_ref(Ref { last: self.logs.folding.find_record_end(stats.first), ..stats.first.into() })
        }
    }
}
