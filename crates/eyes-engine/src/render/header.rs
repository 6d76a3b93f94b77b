//! The header: who read, at what cost, how much was read, and what went wrong.

use eyes_mask::{Masked, masked};
use eyes_text::Selection;

use super::Outcome;
use crate::control::Status;
use crate::formatting::{join_truncated_list, sanitize_line, truncate_line};
use crate::output::CheckItem;

/// Of each kind of problem. `eyes_result {check}` has all that the check found.
const LISTED_PROBLEMS: usize = 8;
const LINE_BYTES: usize = 900;

impl Outcome {
    /// At most about `max_bytes`, each line ended.
    pub(super) fn format_header(&self, shows_status: bool, max_bytes: usize) -> Masked {
        let record = &self.record;
        let mut lines = vec![masked!("eyes_run result: {}", record.id)];
        if shows_status || record.status != Status::Done {
            lines.push(masked!("status: {}", record.status.name()));
        }
        lines.extend(record.failure.iter().map(|failure| masked!("error: {}", failure)));
        lines.extend(self.format_reader_lines());
        if record.failure.is_none() {
            lines.extend(self.format_coverage_lines());
        }
        lines.extend(record.input_notes.iter().filter(|note| note.starts_with(' ')).take(LISTED_PROBLEMS * 2).cloned());
        lines.extend(self.format_check_lines());
        lines.extend(record.result.notes.iter().cloned());
        lines.extend(record.input_notes.iter().filter(|note| !note.starts_with(' ')).cloned());

        let mut header = Masked::default();
        for (number, line) in lines.iter().enumerate() {
            let line =
                sanitize_line(truncate_line(line.as_masked_str(), LINE_BYTES.min(max_bytes / 3), 0).as_masked_str());
            if header.len() + line.len() > max_bytes {
                header.push_line(masked!("note: {} more header lines did not fit", lines.len() - number));
                break;
            }
            header.push_line(line);
        }
        header
    }

    fn format_reader_lines(&self) -> Vec<Masked> {
        let usage = &self.record.usage;
        let reader = match &self.record.reader {
            None => return Vec::new(),
            Some(reader) if reader.as_str() == "builtin" => return vec!["model: builtin".into()],
            Some(reader) if usage.models.is_empty() => masked!("model: {}", reader),
            Some(reader) => masked!("model: {} -> {}", reader, Masked::join(usage.models.keys(), ", ")),
        };
        let mut cost = masked!(
            "tokens in {} / out {}; cost ${:.6}; {} ms",
            usage.tokens_in,
            usage.tokens_out,
            usage.cost_usd,
            self.record.elapsed_ms
        );
        if usage.cached_answers > 0 {
            cost.push(masked!("; cached answers {}", usage.cached_answers));
        }
        if usage.unpriced_calls > 0 {
            cost.push(masked!("; cost unknown for {} calls, booked at their worst case", usage.unpriced_calls));
        }
        vec![reader, cost]
    }

    fn format_coverage_lines(&self) -> Vec<Masked> {
        let coverage = self.record.coverage;
        let result = &self.record.result;
        let summarized =
            result.summarized.iter().map(|(lines, how)| (lines.len(), how)).filter(|(count, _)| *count > 0);
        let counts_by_method = eyes_text::group_by_key(summarized.clone().map(|(count, how)| (how, count)));
        let mut parts: Vec<_> = counts_by_method
            .into_iter()
            .map(|(how, counts)| masked!("{} {}", counts.iter().sum::<u64>(), how))
            .collect();
        let line_by_line_count = coverage.read.saturating_sub(summarized.map(|(count, _)| count).sum());
        if line_by_line_count > 0 || parts.is_empty() {
            parts.insert(0, masked!("{} read", line_by_line_count));
        }
        let input = match &self.input.sources[..] {
            [only] if !only.is_explicit() => masked!(" in {}", only.name),
            [] | [_] => Masked::default(),
            several => masked!(" in {} files", several.len()),
        };

        let mut lines = vec![masked!(
            "coverage: {} lines: {}, {} filtered, {} unread{}",
            coverage.total,
            Masked::join(parts, ", "),
            coverage.filtered,
            coverage.unread,
            input
        )];

        let by_reason = eyes_text::group_by_key(result.unread.iter().map(|unread| (&unread.reason, &unread.lines)));
        for (reason, selections) in by_reason.into_iter().take(LISTED_PROBLEMS) {
            let unread = selections
                .iter()
                .flat_map(|lines| lines.refs())
                .collect::<Selection>()
                .intersection(&self.record.visible);
            lines.push(masked!(
                "  {} [unread] {}",
                join_truncated_list(unread.refs().map(|lines| self.input.format_ref(lines))),
                reason
            ));
        }
        lines
    }

    fn format_check_lines(&self) -> Vec<Masked> {
        let Some(check) = &self.record.result.check else { return Vec::new() };
        let mut lines = vec![masked!("check ({}): {}", self.record.request.mode.name(), check.summary)];
        let problems = check.items.iter().filter(|item| !item.passed);
        lines.extend(problems.clone().take(LISTED_PROBLEMS).map(|item| masked!("  {}", format_check_item(item))));
        if let more @ 1.. = problems.count().saturating_sub(LISTED_PROBLEMS) {
            lines.push(masked!("  and {} more: eyes_result {{id, check: true}}", more));
        }
        lines
    }
}

pub(super) fn format_check_item(item: &CheckItem) -> Masked {
    masked!("{} [{}]{}{}", item.label, item.status, if item.detail.is_empty() { "" } else { " " }, item.detail)
}
