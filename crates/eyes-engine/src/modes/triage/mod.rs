//! Mode `triage`: what failed, with no model and no task.
//!
//! `runs` ranks the lines of a build's or a test run's output, which ends in an outcome. `services` links the groups
//! of a service's log, which does not. `answer` turns what they find into rows.

mod answer;
mod runs;
mod services;

use eyes_log::{LogFormat, RulesVersion};
use eyes_rank::failures::{DEFAULT_MAX_TOKENS, RunOutput, Subject, is_failure_query, is_prose};
use eyes_text::{FileId, LineSet, MemoryInput, Selection};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::answer::Answer;
use super::passages;
use crate::error::Result;
use crate::job::Job;
use crate::logs::Logs;
use crate::output::{Excerpt, ModeResult, Output, Row};

/// What the header, the frame and the footer take of a reply's tokens.
const OVERHEAD_TOKENS: usize = 110;
/// The lines at the end of a timestamped file in which a build tool would state the outcome.
const TAIL_LINES: u64 = 300;
/// The tokens of passages from other files that follow the failures.
const PASSAGE_TOKENS: usize = 600;
/// The lines at the start of a file from which its kind is decided.
const SAMPLE_LINES: usize = 200;

/// What both kinds of analysis are given.
struct Question {
    subject: Subject,
    /// The task presupposes a failure.
    expects_failure: bool,
    max_tokens: usize,
}

/// Triages the named files, and those files of a directory, a glob or an archive that are a program's output.
pub fn run(job: &Job<'_>) -> Result<ModeResult> {
    let named_files = job.visible.files().filter(|(file, _)| job.input.sources[*file].is_explicit());
    let named_lines: Selection = named_files.map(|(file, lines)| (file, lines.clone())).collect();
    let lines = named_lines.union(&select_program_output(job, &job.visible.difference(&named_lines))?);
    let lines = if lines.is_empty() { job.visible.clone() } else { lines };
    let mut result = find_answer(job, &lines)?.into_result(job, &lines)?;
    result.summarized.push((job.visible.difference(&lines), "not program output".into()));
    Ok(result)
}

/// Answers by triage if the task asks what failed or why, unless ranking by the task's words is likelier to answer it.
///
/// Files that are no program's output are ranked by words, and their passages follow the failures.
pub fn answer_task(job: &Job<'_>) -> Result<Option<ModeResult>> {
    if !job.request.baseline.is_empty() {
        return run(job).map(Some);
    }
    if !is_failure_query(&job.task) {
        return Ok(None);
    }
    let output_lines = select_program_output(job, &job.visible)?;
    if output_lines.is_empty() {
        return Ok(None);
    }
    let answer = find_answer(job, &output_lines)?;
    let other_lines = job.visible.difference(&output_lines);
    let is_all_logs = other_lines.is_empty() && output_lines.files().all(|(file, _)| is_named_as_log(job, file));
    let is_answer = !answer.misses_subject && (answer.has_failure || is_all_logs);
    tracing::debug!(is_answer, is_all_logs, answer.misses_subject, "triaged a question about a failure");
    if !is_answer {
        return Ok(None);
    }
    let mut result = answer.into_result(job, &output_lines)?;
    if !other_lines.is_empty() {
        append_passages(&mut result, passages::rank_lines_within_budget(job, &other_lines, PASSAGE_TOKENS)?);
    }
    Ok(Some(result))
}

fn append_passages(result: &mut ModeResult, passages: ModeResult) {
    if let Output::Ranked { rows, .. } = &mut result.output {
        rows.extend(passages.lines.refs().map(Row::Lines));
    }
    // The pipeline fills an empty excerpt with all the result's lines.
    result.excerpt = Excerpt::default();
    result.merge(ModeResult { notes: Vec::new(), ..passages });
}

fn is_named_as_log(job: &Job<'_>, file: FileId) -> bool {
    let path = job.input.sources[file].path.as_str();
    path == "-" || LogFormat::is_log_by_name(path) == Some(true)
}

/// Returns the lines that triage shows of the programs' output, if the task asks what failed or why.
pub fn find_failure_lines(job: &Job<'_>) -> Result<Selection> {
    if !is_failure_query(&job.task) {
        return Ok(Selection::default());
    }
    Ok(find_answer(job, &select_program_output(job, &job.visible)?)?.collect_lines())
}

/// Returns the part of `candidates` in files that are neither documents, nor source code, nor prose.
fn select_program_output(job: &Job<'_>, candidates: &Selection) -> Result<Selection> {
    let mut selected = Vec::new();
    for (file, lines) in candidates.files() {
        let source = &job.input.sources[file];
        let is_output = match LogFormat::is_log_by_name(&source.path) {
            _ if source.is_document() => false,
            Some(is_log) => is_log,
            None => {
                let is_output = is_program_output(&source.path, &job.input.read_sample(file)?);
                tracing::debug!(?file, is_output, "sampled a file for program output");
                is_output
            }
        };
        selected.extend(is_output.then(|| (file, lines.clone())));
    }
    Ok(selected.into_iter().collect())
}

/// Decides for a file whose name is not that of a log, nor that of a known language.
fn is_program_output(path: &str, sample: &str) -> bool {
    const OUTPUT_EXTENSIONS: [&str; 4] = ["txt", "out", "err", "output"];
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".gz");
    let has_output_name = match name.rsplit_once('.') {
        Some((_, extension)) => OUTPUT_EXTENSIONS.contains(&extension),
        // `Makefile`, `Dockerfile` and `Jenkinsfile` are source code.
        None => !name.ends_with("file"),
    };
    let head = parse_sample(sample);
    head.has_ci_markers()
        || head.has_mostly_records()
        || has_output_name && (head.has_run_structure() || !is_prose(sample))
}

fn parse_sample(sample: &str) -> RunOutput {
    let end = memchr::memchr_iter(b'\n', sample.as_bytes()).nth(SAMPLE_LINES).unwrap_or(sample.len());
    let input = MemoryInput::new([&sample[..end]], SAMPLE_LINES);
    let Ok(output) = RunOutput::from_input(&input, &Selection::from_file(FileId::FIRST), None, &Subject::default());
    output
}

fn find_answer<'a>(job: &Job<'a>, lines: &Selection) -> Result<Answer<'a>> {
    let max_tokens = job.get_reply_token_limit().map_or(usize::MAX, |limit| limit.saturating_sub(OVERHEAD_TOKENS));
    let question = Question {
        subject: Subject::new(&job.task, &job.keywords.iter().map(|keyword| keyword.as_str()).collect::<Vec<_>>()),
        expects_failure: is_failure_query(&job.task),
        max_tokens: max_tokens.min(DEFAULT_MAX_TOKENS),
    };
    let baseline = job.open_baseline()?;
    let logs = fold_service_logs(job, lines)?;
    let run_lines = logs.select_non_log_lines(lines);
    tracing::debug!(
        service_log_count = logs.folding.files().len(),
        run_count = run_lines.files().count(),
        "classified the files for triage"
    );
    let mut answer = Answer::default();
    runs::triage_runs(job, &run_lines, baseline.as_ref(), &question, &mut answer)?;
    if !logs.folding.files().is_empty() {
        services::triage_services(job, logs, baseline.as_ref(), &question, &mut answer)?;
    }
    Ok(answer)
}

/// Folds the files that consist of log records and in which no build tool or CI service states an outcome.
fn fold_service_logs<'a>(job: &Job<'a>, lines: &Selection) -> Result<Logs<'a>> {
    let mut candidates = Vec::new();
    for (file, file_lines) in lines.files() {
        // The end of a big file is checked after it has been folded, since reaching it takes a whole pass.
        let is_complete = job.input.sources[file].is_complete();
        if starts_with_records(job, file)? && !(is_complete && ends_with_outcome(job, file)?) {
            candidates.push((file, file_lines.clone()));
        }
    }
    let logs = fold_lines(job, &candidates.iter().cloned().collect())?;
    let mut confirmed = Vec::new();
    for (file, file_lines) in &candidates {
        confirmed.extend((!ends_with_outcome(job, *file)?).then(|| (*file, file_lines.clone())));
    }
    if confirmed.len() == candidates.len() { Ok(logs) } else { fold_lines(job, &confirmed.into_iter().collect()) }
}

fn fold_lines<'a>(job: &Job<'a>, lines: &Selection) -> Result<Logs<'a>> {
    Logs::from_input(job.services, job.input, lines, job.get_time_zone_name())
}

fn starts_with_records(job: &Job<'_>, file: FileId) -> Result<bool> {
    let sample = job.input.read_sample(file)?;
    let head = parse_sample(&sample);
    Ok(!head.has_ci_markers() && (head.has_mostly_records() || has_mostly_timestamps(&sample)))
}

/// Recognises the formats whose timestamp is not at the start of the line, such as that of an access log.
fn has_mostly_timestamps(sample: &str) -> bool {
    let format = LogFormat::from_sample(sample, &TimeZone::UTC, Timestamp::now(), RulesVersion::Current);
    let lines = sample.lines().filter(|line| line.starts_with(|c: char| !c.is_whitespace())).take(SAMPLE_LINES);
    lines.clone().filter(|line| format.parse_record_millis(line).is_some()).count() * 2 > lines.count()
}

fn ends_with_outcome(job: &Job<'_>, file: FileId) -> Result<bool> {
    let line_count = job.input.sources[file].get_line_count();
    let tail =
        Selection::from_iter([(file, LineSet::from_range(line_count.saturating_sub(TAIL_LINES) + 1, line_count))]);
    let output = RunOutput::from_input(job.input, &tail, None, &Subject::default())?;
    Ok(output.has_run_structure() || output.ends_with_unlogged_failure())
}
