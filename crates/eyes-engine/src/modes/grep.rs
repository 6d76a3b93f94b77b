//! Mode `grep`: matching windows, and the match count per file.

use eyes_mask::{Masked, masked};

use super::code::label_enclosing_definitions;
use crate::error::Result;
use crate::filter::{Matches, Pattern, ids};
use crate::job::Job;
use crate::output::{ModeResult, Output};

const LISTED_FILES: usize = 30;

pub fn run(job: &Job<'_>, pattern: &Pattern, context: u64) -> Result<ModeResult> {
    let Matches { counts, windows, excerpt } = pattern.search_input(job.input, &job.visible, context)?;
    let (sources, total) = (&job.input.sources, counts.iter().map(|(_, count)| count).sum::<u64>());
    let mut note = masked!("matches: {}", total);
    if sources.len() > 1 && total > 0 {
        let by_file = counts.iter().map(|&(file, count)| masked!("{} {}", sources[file].name, count));
        note.push(masked!(
            " in {} of {} files: {}",
            counts.len(),
            sources.len(),
            Masked::join_first_items(LISTED_FILES, by_file)
        ));
    }
    let hint = job.request.grep.as_ref().filter(|_| total == 0).and_then(|grep| ids::suggest_full_id(&grep.pattern));
    let is_range_request = job.request.grep.as_ref().is_some_and(|grep| grep.pattern.is_empty());
    let enclosing = label_enclosing_definitions(job, pattern, &windows)?;
    Ok(ModeResult {
        output: Output::Matches { counts, headings: enclosing.labels },
        lines: windows,
        excerpt,
        notes: (!is_range_request).then_some(note).into_iter().chain(hint).chain(enclosing.note).collect(),
        ..ModeResult::default()
    })
}
