//! An outline's estimate of what mode `extract` would send to a model.

use eyes_log::View;
use eyes_mask::{Masked, masked};
use eyes_text::{Selection, estimate_tokens};

use crate::error::Result;
use crate::job::Job;
use crate::logs::Logs;
use crate::request::Mode;

/// Dollars per million input tokens, for when no alias states a price. Looking one up would need the network.
const TYPICAL_PRICE: f64 = 0.10;
/// The instructions, and a second round.
const FOLDED_OVERHEAD_TOKENS: u64 = 1000;
const LINE_LABEL_TOKENS: u64 = 4;
/// Later files are assumed to have the token density of the last sampled one.
const MAX_SAMPLED_FILES: usize = 32;

#[derive(Default)]
struct TextSize {
    token_count: u64,
    byte_count: u64,
}

/// Formats the header line with the estimate, unless a model can read none of the files.
///
/// `non_log_lines` are the visible lines of the files that are not logs.
pub fn estimate_model_job(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    non_log_lines: &Selection,
) -> Result<Option<Masked>> {
    let settings = &job.services.config.settings;
    let mut size = estimate_size(job, non_log_lines)?;
    let log_size = estimate_size(job, &logs.folding.lines())?;
    let mut saving = Masked::default();
    if logs.should_fold(view) {
        saving = masked!(" folded (line by line: {})", size.token_count + log_size.token_count);
        size.token_count += logs.estimate_compact_tokens(view) as u64 + FOLDED_OVERHEAD_TOKENS;
    } else {
        size.token_count += log_size.token_count;
        size.byte_count += log_size.byte_count;
    }
    if size.token_count == 0 {
        return Ok(None);
    }
    let alias = settings.models.get(job.services.config.get_default_model_name(Mode::Extract));
    let price = alias.and_then(|alias| alias.price).map_or(TYPICAL_PRICE, |price| price.input);
    let is_too_large = size.byte_count > settings.max_job_bytes as u64;
    Ok(Some(masked!(
        "a model job: about {} tokens in{}, ${:.4} at ${} per million{}",
        size.token_count,
        saving,
        size.token_count as f64 * price / 1e6,
        price,
        if is_too_large { "; that is over `max_job_bytes`, so narrow it first" } else { "" }
    )))
}

/// Estimates the size of `lines` as numbered text, from each file's size and the density of its first lines.
fn estimate_size(job: &Job<'_>, lines: &Selection) -> Result<TextSize> {
    let sources = &job.input.sources;
    let mut size = TextSize::default();
    let mut tokens_per_byte = 0.0;
    for (index, (file, lines)) in lines.files().filter(|(file, _)| !sources[*file].layout.is_spreadsheet).enumerate() {
        if index < MAX_SAMPLED_FILES {
            let sample = job.input.read_sample(file)?;
            tokens_per_byte = estimate_tokens(&sample) as f64 / sample.len().max(1) as f64;
        }
        let source = &sources[file];
        let byte_count = source.get_byte_count() as f64 * lines.len() as f64 / source.get_line_count().max(1) as f64;
        size.token_count += (byte_count * tokens_per_byte) as u64 + lines.len() * LINE_LABEL_TOKENS;
        size.byte_count += byte_count as u64;
    }
    Ok(size)
}
