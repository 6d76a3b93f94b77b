//! One module per mode. Each turns a [`Job`] into a [`ModeResult`].

mod answer_schema;
mod checked;
mod code;
mod diff;
mod draft;
mod edits;
mod extract;
mod grep;
mod outline;
mod passages;
mod pointing;
pub mod query;
mod rounds;
mod schema;
pub mod select;
mod triage;

use crate::error::Result;
use crate::filter::Filters;
use crate::job::Job;
use crate::output::{Labels, ModeResult};
use crate::request::Mode;

/// The data that `select` and `sql` need from the job whose input they read.
pub struct EarlierJob<'a> {
    pub labels: Option<&'a Labels>,
    pub has_filtered_lines: bool,
}

pub fn run(job: &Job<'_>, filters: &Filters) -> Result<ModeResult> {
    match job.request.mode {
        Mode::Extract => extract::run(job),
        Mode::Draft => draft::run(job),
        Mode::Edits => edits::run(job),
        Mode::Schema => schema::run(job),
        Mode::Outline => outline::run(job, filters),
        Mode::Triage => triage::run(job),
        Mode::Query => query::run(job, None),
        Mode::Grep => {
            let (pattern, context) = filters.grep.as_ref().expect("the request was validated");
            grep::run(job, pattern, *context)
        }
    }
}
