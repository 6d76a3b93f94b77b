//! The whole result for the command line. Lines are streamed, however many there are.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;

use eyes_mask::{Masked, MaskedStr};

use super::Outcome;
use super::body::{Body, BodyRow, FRAME_END};
use super::line::{LineFormatter, NameStyle};
use super::reply::{ReplyStyle, render_within_token_limit};
use crate::error::Result;
use crate::formatting::sanitize_line;
use crate::request::ResultRequest;

/// A header is short anyway, so the command line prints all of it.
const HEADER_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const UNCAPPED_STYLE: ReplyStyle = ReplyStyle {
    name_style: NameStyle::Prefix,
    max_rows: u64::MAX,
    max_bytes: usize::MAX,
    shows_status: true,
    has_token_limit: false,
};

/// How a whole result is printed.
#[derive(Clone, Copy)]
pub enum OutputFormat {
    /// The header and the framed result. The status line is left out for `done`, unless `shows_status` is set.
    Text { shows_status: bool },
    /// One JSON object.
    Json,
}

impl Outcome {
    /// Writes the whole result to `out`. Text is capped only if the job set `reply_tokens`.
    pub fn print_result(&self, format: OutputFormat, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        match (format, self.record.request.reply_tokens) {
            (OutputFormat::Text { shows_status }, None) => self.write_text(&mut out, shows_status)?,
            (OutputFormat::Text { shows_status }, max_tokens) => {
                let style = ReplyStyle { shows_status, ..UNCAPPED_STYLE };
                let reply = render_within_token_limit(style, max_tokens, |style| self.render_overview(style));
                writeln!(out, "{}", reply.map_err(io::Error::other)?)?;
            }
            (OutputFormat::Json, _) => self.write_json(&mut out)?,
        }
        out.flush()
    }

    /// Renders the part that `request` asks for, with no cap but its own `limit` and `reply_tokens`.
    pub fn render_uncapped_reply(&self, request: &ResultRequest) -> Result<Masked> {
        self.render_requested_section(request, UNCAPPED_STYLE)
    }

    pub(crate) fn write_text(&self, out: &mut (impl Write + Send), shows_status: bool) -> io::Result<()> {
        out.write_all(self.format_header(shows_status, HEADER_BYTES).as_bytes())?;
        let body = self.build_body();
        if self.count_rows(&body) == 0 {
            return writeln!(out, "{}{}", self.describe_empty_result(), self.format_footer());
        }
        writeln!(out, "{}", body.get_frame_start())?;
        self.write_body(&body, out)?;
        writeln!(out, "{FRAME_END}{}", self.format_footer())
    }

    /// Writes the rows of `body`, each with its line end.
    pub(super) fn write_body(&self, body: &Body<'_>, out: &mut (impl Write + Send)) -> io::Result<()> {
        let mut formatter = LineFormatter::new(&self.input, &self.record.result.output, NameStyle::Prefix);
        let mut buffer = Masked::default();
        self.write_rows(body, |row| {
            if row.text.len() > BUFFER_BYTES && row.at.is_some() && row.annotated.is_none() {
                formatter.append_body_row(row.at, None, MaskedStr::default(), &mut buffer);
                out.write_all(std::mem::take(&mut buffer).trim_end_matches('\n').as_bytes())?;
                return write_long_line(row.text, out);
            }
            formatter.append_body_row(row.at, row.annotated, row.text, &mut buffer);
            if buffer.len() >= BUFFER_BYTES {
                out.write_all(std::mem::take(&mut buffer).as_bytes())?;
            }
            Ok(())
        })?;
        out.write_all(buffer.as_bytes())
    }

    /// Calls `write` on every row of `body`, until it fails.
    pub(super) fn write_rows(
        &self,
        body: &Body<'_>,
        mut write: impl FnMut(BodyRow<'_>) -> io::Result<()> + Send,
    ) -> io::Result<()> {
        let mut written = Ok(());
        let visited = self.visit_rows(body, 1, u64::MAX, |row| {
            written = write(row);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        visited.map_err(io::Error::other).and(written)
    }
}

/// Writes a source line's `text` and its line end in parts, so that a huge line is never copied whole.
fn write_long_line(mut text: MaskedStr<'_>, out: &mut impl Write) -> io::Result<()> {
    while !text.is_empty() {
        let part_end = text.floor_char_boundary(BUFFER_BYTES);
        out.write_all(sanitize_line(text.slice(0..part_end)).as_bytes())?;
        text = text.slice(part_end..text.len());
    }
    out.write_all(b"\n")
}
