//! Failure ranking: which lines of a build's, a test run's or a service's output explain what went wrong. No I/O.
//!
//! For a run, [`RunOutput::from_input`] reduces each line to signals and hashes (`prefix`, `words`, `shapes`, `markers`,
//! `line`). [`RunOutput::triage_failures`] then finds the structure (`steps`, `blocks`, `verdict`), scores the lines with a
//! linear model (`features`, `weights`) and selects those that are worth their tokens (`eligibility`, `selection`).
//! [`RunOutput::condense_report`] turns a long list of failures into one example of each kind (`digest`).
//!
//! A service's log has no outcome. Its records are grouped by template elsewhere, and [`find_incident`] links the groups.

mod baseline;
mod blocks;
mod digest;
mod eligibility;
mod features;
mod incident;
mod lexicon;
mod line;
mod markers;
mod output;
mod prefix;
mod prose;
mod record;
mod report;
mod selection;
mod shapes;
mod signals;
mod steps;
mod task;
#[cfg(test)]
mod tests;
mod traceback;
mod triage;
mod verdict;
mod weights;
mod words;

pub use baseline::Baseline;
pub use features::{Feature, Weights};
pub use incident::{Event, EventSeverity, Incident, find_incident};
pub use output::RunOutput;
pub use prose::is_prose;
pub use record::condense_record;
pub use report::{Omitted, Repeats, Report, ReportLine, SimilarFailures, TextSpan, Verdict};
pub use task::{Subject, is_failure_query};
pub use triage::{DEFAULT_MAX_TOKENS, TriageOptions};
