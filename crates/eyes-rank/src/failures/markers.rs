//! The lines with which CI services delimit steps and report exit codes.

/// A CI service's own statement about a step or the job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    /// A step starts at this line.
    StepStart,
    /// A step starts, and the lines up to [`Marker::GroupEnd`] echo its script and environment.
    ScriptStart,
    /// The end of a collapsible group.
    GroupEnd,
    /// The step that ends at this line passed.
    StepPassed,
    /// The step that ends at this line failed.
    StepFailed,
    /// An error annotation, which implies that its step failed.
    Annotation,
    /// The steps that run after the job's own, whatever its outcome, start here.
    Cleanup,
    /// The job passed.
    JobPassed,
    /// The job failed, in a step that this line does not identify.
    JobFailed,
}

const LINE_STARTS: [(&str, Marker); 33] = [
    // GitHub Actions and Azure Pipelines.
    ("##[group]Run ", Marker::ScriptStart),
    ("##[endgroup]", Marker::GroupEnd),
    ("##[error]Process completed with exit code", Marker::StepFailed),
    ("Error: Process completed with exit code", Marker::StepFailed),
    ("##[error]The process '", Marker::StepFailed),
    ("##[error]Bash exited with", Marker::StepFailed),
    ("##[error]Cmd.exe exited with", Marker::StepFailed),
    ("##[error]PowerShell exited with", Marker::StepFailed),
    ("##[error]The operation was canceled", Marker::StepFailed),
    ("##[error]", Marker::Annotation),
    ("##[section]Starting: ", Marker::StepStart),
    ("Post job cleanup.", Marker::Cleanup),
    ("Cleaning up orphan processes", Marker::Cleanup),
    // Travis CI.
    ("Done. Your build exited with 0", Marker::JobPassed),
    ("Done. Your build exited with", Marker::JobFailed),
    ("Your build has been stopped", Marker::JobFailed),
    ("No output has been received in the last", Marker::Annotation),
    ("The job exceeded the maximum", Marker::Annotation),
    ("The log length has exceeded the limit", Marker::Annotation),
    // GitLab.
    ("Executing \"step_script\"", Marker::StepStart),
    ("Running after_script", Marker::Cleanup),
    ("Uploading artifacts for ", Marker::Cleanup),
    ("Cleaning up project directory", Marker::Cleanup),
    ("ERROR: Job failed", Marker::JobFailed),
    ("Job succeeded", Marker::JobPassed),
    // Jenkins.
    ("[Pipeline] { (Declarative: Post Actions)", Marker::Cleanup),
    ("Finished: SUCCESS", Marker::JobPassed),
    ("Finished: FAILURE", Marker::JobFailed),
    ("Finished: UNSTABLE", Marker::JobFailed),
    ("Finished: ABORTED", Marker::JobFailed),
    // CircleCI, Buildkite and AppVeyor.
    ("Exited with code", Marker::StepFailed),
    ("🚨 Error: The command exited with status", Marker::StepFailed),
    ("Command exited with code", Marker::StepFailed),
];

impl Marker {
    /// Returns the marker of a line, given its control tokens and its message.
    pub fn parse(control_tokens: &str, message: &str) -> Option<Self> {
        let first_byte = message.as_bytes().first();
        let listed = LINE_STARTS
            .iter()
            .find(|(start, _)| start.as_bytes().first() == first_byte && message.starts_with(start))
            .map(|(_, marker)| *marker);
        listed.or_else(|| parse_step_end(message.trim_end())).or_else(|| parse_control_tokens(control_tokens))
    }

    /// Returns whether the marker decides the outcome of the job, unless a later one does.
    pub fn is_outcome(self) -> bool {
        self.is_failure() || self == Self::JobPassed
    }

    /// Returns whether the marker reports a failure.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::StepFailed | Self::Annotation | Self::JobFailed)
    }
}

/// Travis CI quotes the command, which may span lines, so only the end of the line is reliable.
fn parse_step_end(message: &str) -> Option<Marker> {
    if message.starts_with("Build step '") && message.ends_with("marked build as failure") {
        return Some(Marker::StepFailed);
    }
    let sentence = message.strip_suffix('.').filter(|sentence| memchr::memchr(b'"', sentence.as_bytes()).is_some())?;
    let (before, after) = sentence.rsplit_once(" exited with ")?;
    if before.ends_with("\" failed and") {
        Some(Marker::StepFailed)
    } else if !before.ends_with('"') || before.starts_with("ERROR: ") {
        None
    } else if after == "0" {
        Some(Marker::StepPassed)
    } else {
        Some(Marker::StepFailed)
    }
}

fn parse_control_tokens(tokens: &str) -> Option<Marker> {
    const CLEANUP_FOLDS: [&str; 4] = ["after_failure", "after_script", "before_cache", "cache.2"];
    if tokens.is_empty() {
        return None;
    }
    let mut folds = tokens.split(' ').filter_map(|token| token.strip_prefix("travis_fold:start:"));
    if folds.any(|fold| CLEANUP_FOLDS.iter().any(|name| fold.starts_with(name))) {
        Some(Marker::Cleanup)
    } else {
        tokens.contains("travis_time:start:").then_some(Marker::StepStart)
    }
}
