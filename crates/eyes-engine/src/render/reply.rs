//! The capped replies of `eyes_run` and `eyes_result`.

use std::borrow::Cow;

use eyes_mask::{Masked, masked};
use eyes_text::{FileId, estimate_tokens};

use super::Outcome;
use super::body::{Body, Frame};
use super::cell::shorten_cells;
use super::header::format_check_item;
use super::line::NameStyle;
use super::page::PageRequest;
use crate::control::Status;
use crate::error::{RequestError, Result};
use crate::filter::Pattern;
use crate::formatting::{join_truncated_list, sanitize_line};
use crate::logs::format_next_step;
use crate::output::Output;
use crate::request::{CheckView, Mode, ResultRequest};

const PAGE_ROWS: u64 = 200;
const PAGE_BYTES: usize = 16_000;
/// Of request bodies too long to show whole, the start is enough: the estimate is what an agent came for.
const DRY_RUN_SAMPLE_BYTES: usize = 1500;
/// No text has more bytes per token than this, on average over a reply.
const MAX_BYTES_PER_TOKEN: usize = 8;
/// A header is not shortened below this, as it says what was not read.
const MIN_HEADER_BYTES: usize = 500;

/// How a reply is laid out for its caller.
#[derive(Clone, Copy)]
pub(super) struct ReplyStyle {
    pub name_style: NameStyle,
    pub max_rows: u64,
    pub max_bytes: usize,
    pub shows_status: bool,
    /// Whether the caller set `reply_tokens`.
    pub has_token_limit: bool,
}

/// Formats the reply for job `id`, which is still running.
pub fn format_running_reply(id: &Masked, progress: &Masked) -> Masked {
    masked!(
        "eyes_run result: {}\nstatus: running; {}\nnext: eyes_result {{id}} for the result, or {{id, cancel: true}}",
        id,
        progress
    )
}

impl Outcome {
    /// Renders the reply to `eyes_run`: the header, and as much of the result as fits.
    pub fn render_first_reply(&self) -> Result<Masked> {
        let style = self.build_agent_reply_style(false);
        render_within_token_limit(style, self.record.request.reply_tokens, |style| self.render_overview(style))
    }

    /// Renders the reply to `eyes_result`.
    pub fn render_result_reply(&self, request: &ResultRequest) -> Result<Masked> {
        let mut style = self.build_agent_reply_style(true);
        if request.requests_partial_result() {
            style.max_rows = PAGE_ROWS;
            style.max_bytes = style.max_bytes.min(PAGE_BYTES);
        }
        self.render_requested_section(request, style)
    }

    fn build_agent_reply_style(&self, shows_status: bool) -> ReplyStyle {
        let max_bytes = self.services.config.settings.reply_max_bytes;
        ReplyStyle {
            name_style: NameStyle::Heading,
            max_rows: u64::MAX,
            max_bytes,
            shows_status,
            has_token_limit: false,
        }
    }

    pub(super) fn render_requested_section(&self, request: &ResultRequest, style: ReplyStyle) -> Result<Masked> {
        if !request.requests_partial_result() || self.record.failure.is_some() {
            let max_tokens = request.reply_tokens.or(self.record.request.reply_tokens);
            return render_within_token_limit(style, max_tokens, |style| self.render_overview(style));
        }
        render_within_token_limit(style, request.reply_tokens, |style| self.render_requested_page(request, style))
    }

    /// Renders the header and the first page, or the summary if the output has one.
    pub(super) fn render_overview(&self, style: ReplyStyle) -> Result<Masked> {
        let output = &self.record.result.output;
        let mut reply = self.format_header(style.shows_status, (style.max_bytes / 2).max(MIN_HEADER_BYTES));
        let whole_body = self.build_body();
        let row_count = self.count_rows(&whole_body);
        let footer = self.format_footer();
        if row_count == 0 {
            return Ok(masked!("{}{}{}", reply, self.describe_empty_result(), footer));
        }
        let summary = match output {
            Output::Lines { summary: Some(rows) } => Some(Body::Rows(rows.into())),
            _ => None,
        };
        let shortened_table = match output {
            Output::Table { columns, rows } if !style.has_token_limit => {
                shorten_cells(rows).map(|rows| Body::Text(Frame::Source, Cow::Owned(self.format_table(columns, &rows))))
            }
            _ => None,
        };
        let mut max_bytes = style.max_bytes.saturating_sub(reply.len() + footer.len());
        if matches!(&whole_body, Body::Text(Frame::Requests, text) if text.len() > max_bytes * 3 / 4) {
            max_bytes = max_bytes.min(DRY_RUN_SAMPLE_BYTES);
        }
        let page = self.render_page(&PageRequest {
            body: summary.as_ref().or(shortened_table.as_ref()).unwrap_or(&whole_body),
            offset: 1,
            max_rows: self.record.result.first_page_rows.filter(|_| !style.has_token_limit).unwrap_or(u64::MAX),
            max_bytes,
            pattern: None,
            shows_full_lines: false,
            name_style: style.name_style,
        })?;
        reply.push(page.text);
        if shortened_table.is_some() {
            reply.push("\nleft out: parts of long cells; eyes_result {id, full: true}");
        }
        if summary.is_some() {
            reply.push(masked!("\nleft out: repeats; all {} lines: eyes_result {{id, offset: 1}}", row_count));
        } else if let Some(next_offset) = page.next_offset {
            reply.push(masked!(
                "\nleft out: {} of {} lines; eyes_result {{id, offset}} has them{}\nnext offset: {}",
                row_count + 1 - next_offset,
                row_count,
                if self.record.request.mode == Mode::Grep { "; `sql` counts them" } else { "" },
                next_offset
            ));
        }
        reply.push(footer);
        Ok(reply)
    }

    /// Formats the lines that follow the frame, each after a line end.
    pub(super) fn format_footer(&self) -> Masked {
        let mut footer = Masked::default();
        if let Output::Ranked { footer: lines, .. } = &self.record.result.output {
            for line in lines {
                footer.push("\n").push(sanitize_line(line.as_masked_str()));
            }
        }
        if self.record.result.labels.as_ref().is_some_and(|labels| !labels.listed.is_empty()) {
            footer.push("\n").push(format_next_step(&self.input));
        }
        footer
    }

    /// Whether this is an outline or a menu.
    pub(super) fn is_outline_or_menu(&self) -> bool {
        let is_menu = self.record.result.labels.as_ref().is_some_and(|labels| !labels.listed.is_empty());
        is_menu || self.record.request.mode == Mode::Outline
    }

    /// Says that nothing was found only if everything was read.
    pub(super) fn describe_empty_result(&self) -> &'static str {
        let check = self.record.result.check.as_ref();
        let has_bad_refs = check.is_some_and(|check| check.count_check_results().1 > 0);
        match self.record.status {
            Status::Done if self.record.coverage.read == 0 => "result: no lines were left to read",
            Status::Done if has_bad_refs => "result: no line passed the check",
            Status::Done if check.is_some() => "result: NOT IN INPUT",
            Status::Done => "result: no lines",
            _ => "result: none, and the unread lines may hold one",
        }
    }

    fn render_requested_page(&self, request: &ResultRequest, style: ReplyStyle) -> Result<Masked> {
        if request.offset == Some(0) || request.limit == Some(0) {
            return Err(RequestError::ZeroOffsetOrLimit.into());
        }
        let pattern =
            request.grep.as_ref().map(|pattern| Pattern::new(pattern, false, &self.services.masker)).transpose()?;
        let (body, row_kind) = match &request.source {
            Some(name) => (Body::Source(self.find_source(name)?), "source lines"),
            None if request.check != CheckView::Off => {
                (Body::Text(Frame::Model, Cow::Owned(self.format_checked_items(request.check))), "checked items")
            }
            None => (self.build_body(), "result lines"),
        };
        let offset = request.offset.unwrap_or(1);
        let row_count = self.count_rows(&body);
        let mut reply = masked!(
            "eyes_result: {}\nstatus: {}; {} {}",
            self.record.id,
            self.record.status.name(),
            row_count,
            row_kind
        );
        if offset > row_count {
            reply.push(if row_count == 0 { "" } else { "; `offset` is past the last" });
            return Ok(reply);
        }
        let page = self.render_page(&PageRequest {
            body: &body,
            offset,
            max_rows: request.limit.unwrap_or(u64::MAX).min(style.max_rows),
            max_bytes: style.max_bytes.saturating_sub(reply.len()),
            pattern: pattern.as_ref(),
            shows_full_lines: request.full,
            name_style: style.name_style,
        })?;
        reply.push("\n").push(page.text);
        if let Some(next_offset) = page.next_offset {
            reply.push("\nnext offset: ").push(next_offset);
        }
        Ok(reply)
    }

    fn format_checked_items(&self, view: CheckView) -> Masked {
        let items = self.record.result.check.iter().flat_map(|check| &check.items);
        let shown = items.filter(|item| view == CheckView::All || !item.passed).map(format_check_item);
        let skipped = self.record.skipped.iter().map(|(name, reason)| masked!("{} [skipped] {}", name, reason));
        Masked::join(shown.chain(skipped).map(|line| sanitize_line(line.as_masked_str())), "\n")
    }

    fn find_source(&self, name: &str) -> Result<FileId, RequestError> {
        let name = self.services.mask(name.trim().trim_start_matches("./"));
        self.input.find_source(&name).ok_or_else(|| RequestError::UnknownSource {
            name: name.into_string(),
            known_names: join_truncated_list(self.input.sources.iter().map(|source| &source.name)).into_string(),
        })
    }
}

/// Calls `render` with ever smaller byte caps, until its reply takes at most `max_tokens` or cannot shrink further.
pub(super) fn render_within_token_limit(
    mut style: ReplyStyle,
    max_tokens: Option<u32>,
    render: impl Fn(ReplyStyle) -> Result<Masked>,
) -> Result<Masked> {
    let Some(max_tokens) = max_tokens.map(|tokens| tokens as usize) else { return render(style) };
    style.has_token_limit = true;
    style.max_bytes =
        style.max_bytes.min(max_tokens.saturating_mul(MAX_BYTES_PER_TOKEN).saturating_add(MIN_HEADER_BYTES));
    loop {
        let reply = render(style)?;
        // The estimate can be a few percent low.
        let token_count = estimate_tokens(&reply) * 21 / 20;
        if token_count <= max_tokens || style.max_bytes == 0 {
            return Ok(reply);
        }
        let excess_bytes = reply.len() * (token_count - max_tokens) / token_count;
        style.max_bytes = style.max_bytes.min(reply.len() + MIN_HEADER_BYTES).saturating_sub(excess_bytes.max(32));
    }
}
