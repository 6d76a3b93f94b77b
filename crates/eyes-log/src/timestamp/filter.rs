//! Selects the lines of a time window.

use eyes_text::{Block, FileId, LineSet, Ref, Scan, Selection};
use jiff::civil::Date;

use super::calendar::Calendar;
use super::zone::Abbreviation;
use super::{MINUTE, TimestampParser, Window, resembles_timestamp};
use crate::lexer::source::{ServiceTimes, SourceId};

/// Why a time window cannot be applied.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FilterError<E> {
    #[error(transparent)]
    Scan(E),
    #[error("no timestamp of a known form")]
    NoTimestamps { file: FileId },
    #[error("the date on line {line} may be day/month or month/day")]
    AmbiguousDate { file: FileId, line: u64 },
}

/// The result of applying a time window.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FilteredLines {
    /// The lines in the window, and those whose time is uncertain.
    pub lines: Selection,
    /// What the reply must say about them, in file order.
    pub notices: Vec<TimeNotice>,
}

/// A fact about one file that qualifies the result of a time window.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TimeNotice {
    /// `line_count` lines, from `first_line` on, were retained without being compared with the window.
    Retained { file: FileId, first_line: u64, line_count: u64, cause: UncertainTime },
    /// The file has times of day only. Its first and last timestamp were assumed to be on `dates`.
    AssumedDates { file: FileId, dates: [Date; 2] },
}

/// Why the time of a line is unknown.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UncertainTime {
    /// The abbreviation names several zones or is unknown, and the job's zone does not use it.
    AmbiguousZone(String),
    UnknownForm,
}

/// Returns those of the `requested` lines that lie in `window`, or whose time cannot be determined.
///
/// A line with no timestamp has the time of the nearest line above it that has one, even if that line is not
/// requested. In a log of several services, a line of the same service takes precedence. `parsers` has an entry for each file.
pub fn filter_by_window<S: Scan>(
    input: &S,
    requested: &Selection,
    parsers: &[Option<TimestampParser>],
    window: &Window,
) -> Result<FilteredLines, FilterError<S::Error>> {
    let mut notices = Vec::new();
    let mut retained = Vec::new();
    for (file, lines) in requested.files() {
        let parser = parsers.get(file.index()).and_then(Option::as_ref).ok_or(FilterError::NoTimestamps { file })?;
        let calendar = Calendar::from_file(input, file, parser, window)?;
        let scanned = match lines.get_last_line() {
            // In pretty-printed JSON the timestamp of a requested line may be on a later line.
            Some(last) if parser.locator.get_pretty_json_layout().is_none() => {
                [(file, LineSet::from_range(1, last))].into_iter().collect()
            }
            _ => Selection::from_file(file),
        };
        let mut collector = Collector::new(window);
        let scan =
            input.scan(&scanned, |block| split_into_runs(block, &calendar, window), |runs| collector.add_runs(runs));
        scan.map_err(FilterError::Scan)?;
        collector.flush_pending_lines();
        notices.extend(calendar.assumed_dates.map(|dates| TimeNotice::AssumedDates { file, dates }));
        for (cause, uncertain) in collector.uncertain {
            notices.extend(create_notice(file, cause, uncertain.intersection(requested).get_line_set(file)));
        }
        retained.push((file, collector.retained.intersection(requested).get_line_set(file).clone()));
    }
    Ok(FilteredLines { lines: retained.into_iter().collect(), notices })
}

fn create_notice(file: FileId, cause: Cause, lines: &LineSet) -> Option<TimeNotice> {
    let cause = match cause {
        Cause::AmbiguousZone(name) => UncertainTime::AmbiguousZone(name.as_str().to_owned()),
        Cause::UnknownForm => UncertainTime::UnknownForm,
    };
    Some(TimeNotice::Retained { file, first_line: lines.get_first_line()?, line_count: lines.len(), cause })
}

/// [`UncertainTime`] without an allocation.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Cause {
    AmbiguousZone(Abbreviation),
    UnknownForm,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum LineTime {
    /// The line has no timestamp.
    Inherited,
    /// The line opens a pretty-printed JSON record, whose timestamp follows.
    Deferred,
    /// The earlier and the later instant that its timestamp can mean.
    Known([i64; 2]),
    Uncertain(Cause),
}

/// Adjacent lines that are all retained or all excluded.
struct Run {
    lines: Ref,
    /// The time of its last line that has one.
    time: LineTime,
    /// The number of that line.
    time_line: u64,
    /// The service that printed the lines, in a log of several services.
    service: Option<SourceId>,
}

fn split_into_runs(block: Block<'_>, calendar: &Calendar, window: &Window) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (id, line) in block.lines() {
        let time = classify_line(id.line, line, calendar);
        let parts = calendar.parser.service_prefix.and_then(|prefix| prefix.split_line(line));
        let service = parts.map(|(name, _)| SourceId::from_name(name));
        match runs.last_mut().filter(|run| run.service == service) {
            Some(run) if time == LineTime::Inherited => run.lines.last = id.line,
            Some(run) if has_same_outcome(run.time, time, window) => {
                *run = Run { lines: Ref { last: id.line, ..run.lines }, time, time_line: id.line, service }
            }
            _ => runs.push(Run { lines: id.into(), time, time_line: id.line, service }),
        }
    }
    runs
}

fn classify_line(number: u64, line: &str, calendar: &Calendar) -> LineTime {
    let parser = &calendar.parser;
    let Some((timestamp, _)) = parser.locate_timestamp(line) else {
        return match parser.locator.get_pretty_json_layout() {
            Some(layout) if layout.is_record_start(line) => LineTime::Deferred,
            _ if resembles_timestamp(line) || parser.locator.is_time_member(line) => {
                LineTime::Uncertain(Cause::UnknownForm)
            }
            _ => LineTime::Inherited,
        };
    };
    match parser.find_ambiguous_zone(&timestamp) {
        Some(name) => LineTime::Uncertain(Cause::AmbiguousZone(name)),
        None => {
            calendar.to_instants(number, &timestamp).map_or(LineTime::Uncertain(Cause::UnknownForm), LineTime::Known)
        }
    }
}

fn has_same_outcome(first: LineTime, second: LineTime, window: &Window) -> bool {
    match (first, second) {
        (LineTime::Known(first), LineTime::Known(second)) => {
            first[0] == first[1] && second[0] == second[1] && window.contains(first[0]) == window.contains(second[0])
        }
        (LineTime::Uncertain(first), LineTime::Uncertain(second)) => first == second,
        _ => false,
    }
}

/// Receives the runs of one file in line order.
struct Collector<'a> {
    window: &'a Window,
    retained: Selection,
    uncertain: Vec<(Cause, Selection)>,
    /// The time of the last timestamp that could be read.
    previous_millis: Option<i64>,
    /// Set if the last timestamp could not be read.
    cause: Option<Cause>,
    /// The two values above, for each service that has had a timestamp.
    service_times: ServiceTimes<(Option<i64>, Option<Cause>)>,
    /// The lines of a JSON record that precede its timestamp.
    pending: Option<Ref>,
}

impl<'a> Collector<'a> {
    fn new(window: &'a Window) -> Self {
        Self {
            window,
            retained: Selection::default(),
            uncertain: Vec::new(),
            previous_millis: None,
            cause: None,
            service_times: ServiceTimes::default(),
            pending: None,
        }
    }

    fn add_runs(&mut self, runs: Vec<Run>) {
        for Run { lines, time, time_line, service } in runs {
            let service_time = service.and_then(|service| self.service_times.get_time(service, lines.first));
            if let Some(service_time) = service_time {
                (self.previous_millis, self.cause) = service_time;
            }
            match time {
                LineTime::Deferred => self.flush_pending_lines(),
                LineTime::Inherited => {}
                LineTime::Known([earlier, later]) => {
                    // In a repeated hour, the second occurrence starts where the time goes back.
                    let is_repeat = self.previous_millis.is_some_and(|previous| earlier < previous - MINUTE);
                    self.previous_millis = Some(if is_repeat { later } else { earlier });
                    self.cause = None;
                }
                LineTime::Uncertain(cause) => self.cause = Some(cause),
            }
            if let Some(service) = service.filter(|_| time != LineTime::Inherited) {
                self.service_times.set_time(service, time_line, (self.previous_millis, self.cause));
            }
            let is_waiting = time == LineTime::Deferred || time == LineTime::Inherited && self.pending.is_some();
            self.pending = Some(Ref { last: lines.last, ..self.pending.unwrap_or(lines) });
            if !is_waiting {
                self.flush_pending_lines();
            }
        }
    }

    /// Retains or excludes the pending lines by the last timestamp.
    fn flush_pending_lines(&mut self) {
        let Some(lines) = self.pending.take() else { return };
        if let Some(cause) = self.cause {
            match self.uncertain.iter_mut().find(|(known, _)| *known == cause) {
                Some((_, selection)) => selection.add(lines),
                None => self.uncertain.push((cause, [lines].into_iter().collect())),
            }
        }
        if self.cause.is_some() || self.previous_millis.is_some_and(|millis| self.window.contains(millis)) {
            self.retained.add(lines);
        }
    }
}
