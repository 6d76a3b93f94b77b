//! A result as one JSON object. Its member names are documented.

use std::io::{self, Write};

use eyes_mask::Masked;
use eyes_text::{Ref, Selection};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Outcome;
use super::body::{Body, BodyRow};
use crate::logs::write_groups_json;
use crate::output::{Output, Row};

#[derive(Serialize)]
struct JsonLine<'a> {
    file: &'a str,
    line: u64,
    place: Option<&'a Masked>,
    text: &'a str,
}

impl Outcome {
    /// The members `groups` and `lines` can be huge, so they are streamed.
    pub(super) fn write_json(&self, out: &mut (impl Write + Send)) -> io::Result<()> {
        out.write_all(b"{")?;
        for members in [self.build_common_members()?, self.build_output_members()] {
            for (name, value) in members.as_object().into_iter().flatten() {
                write!(out, "{}:{value},", json!(name))?;
            }
        }
        if let Some(labels) = self.record.result.labels.as_ref().filter(|_| self.is_outline_or_menu()) {
            let default_zone = &self.services.config.settings.time.default_tz;
            let zone_name = self.record.request.time_zone.as_deref().unwrap_or(default_zone);
            out.write_all(b"\"groups\":[")?;
            write_groups_json(&self.services, &self.input, &self.record.visible, zone_name, labels, out)?;
            out.write_all(b"],")?;
        }
        out.write_all(b"\"lines\":[")?;
        self.write_rows(&self.build_source_lines_body(), |BodyRow { number, at, text, .. }| {
            let Some(at) = at else { return Ok(()) };
            out.write_all(if number == 1 { b"" } else { b"," })?;
            let file = &self.input.sources[at.file].path;
            let line = JsonLine { file, line: at.line, place: self.input.get_location(at), text: &text };
            Ok(serde_json::to_writer(&mut *out, &line)?)
        })?;
        out.write_all(b"]}\n")
    }

    fn build_common_members(&self) -> io::Result<Value> {
        let record = &self.record;
        let skipped = record.skipped.iter().map(|(file, reason)| json!({"file": file, "reason": reason}));
        let notes = record.result.notes.iter().chain(&record.input_notes).map(|note| note.trim());
        Ok(json!({
            "id": record.id, "mode": record.request.mode, "status": record.status, "error": record.failure,
            "model": record.reader, "coverage": record.coverage, "unread": self.list_unread_parts(),
            "tokens_in": record.usage.tokens_in, "tokens_out": record.usage.tokens_out, "cost_usd": record.usage.cost_usd,
            "millis": record.elapsed_ms, "check": record.result.check, "notes": notes.collect::<Vec<_>>(),
            "skipped": skipped.collect::<Vec<_>>(), "text": self.format_text_member()?,
        }))
    }

    fn list_unread_parts(&self) -> Vec<Value> {
        let mut parts = Vec::new();
        for unread in &self.record.result.unread {
            let lines = unread.lines.intersection(&self.record.visible);
            let refs: Vec<_> = lines.refs().map(|range| self.input.format_ref(range)).collect();
            parts.push(json!({"lines": refs, "reason": unread.reason}));
        }
        for source in &self.input.sources {
            if let Some(reason) = source.get_truncation() {
                let place = format!("after L{}", source.get_line_count());
                parts.push(
                    json!({"lines": [], "file": source.path, "place": place, "reason": self.services.mask(reason)}),
                );
            }
            let gaps = source.layout.gaps.iter();
            parts.extend(
                gaps.map(|gap| json!({"lines": [], "file": source.path, "place": gap.location.to_string(), "reason": gap.reason})),
            );
        }
        parts
    }

    /// Returns the body as text, unless other members hold all of it.
    fn format_text_member(&self) -> io::Result<Option<String>> {
        let text = match (&self.record.result.output, self.build_body()) {
            (Output::Lines { .. } | Output::Matches { .. } | Output::Timeline { .. } | Output::Table { .. }, _) => None,
            (_, Body::Text(_, text)) => Some(text.to_string()),
            (_, body) => {
                let mut bytes = Vec::new();
                self.write_body(&body, &mut bytes)?;
                bytes.pop();
                Some(String::from_utf8(bytes).map_err(io::Error::other)?)
            }
        };
        Ok(text.filter(|text| !text.is_empty()))
    }

    fn build_output_members(&self) -> Value {
        match &self.record.result.output {
            Output::Lines { .. } | Output::Listing { .. } | Output::Ranked { .. } | Output::Timeline { .. } => {
                Value::Null
            }
            Output::Matches { counts, .. } => {
                let by_file =
                    counts.iter().map(|&(file, count)| (self.input.sources[file].path.to_string(), count.into()));
                let total: u64 = counts.iter().map(|(_, count)| count).sum();
                json!({"matches": total, "matches_by_file": by_file.collect::<Map<_, _>>()})
            }
            Output::Table { columns, rows } => json!({"columns": columns, "rows": rows}),
            Output::Draft { statements, .. } => json!({"draft": statements}),
            Output::Edits { accepted, rejected, diff, diff_root, .. } => {
                json!({"edits": accepted, "rejected": rejected, "diff": diff, "diff_root": diff_root})
            }
            Output::Schema { result, .. } => json!({"result": result}),
            Output::DryRun { requests, estimated_cost_usd } => {
                json!({"requests": requests, "estimated_cost_usd": estimated_cost_usd})
            }
        }
    }

    /// Returns the result's whole source lines, in the output's order if it has one.
    fn build_source_lines_body(&self) -> Body<'_> {
        match &self.record.result.output {
            Output::Timeline { .. } => self.build_body(),
            Output::Ranked { rows, .. } => {
                let ranges = rows.iter().filter_map(|row| match row {
                    Row::Lines(range) => Some(*range),
                    Row::Fragment(at, _) => Some(Ref::from(*at)),
                    Row::Annotation(..) | Row::Text(_) => None,
                });
                let others = self.record.result.lines.difference(&ranges.clone().collect::<Selection>());
                Body::Rows(ranges.chain(others.refs()).map(Row::Lines).collect())
            }
            _ => Body::Lines,
        }
    }
}
