//! The `groups` member of the JSON of an outline or a menu. A large log's has millions of ranges, so it is streamed.

use std::io::{self, Write};

use eyes_log::{Folding, GroupId, View};
use eyes_mask::Masked;
use eyes_source::Input;
use eyes_text::{LineSet, Selection};
use serde::Serialize;

use super::folded::{Logs, resolve_zone};
use crate::output::Labels;
use crate::services::Services;

/// The number of lines whose ranges are held in memory at once.
const LINES_PER_PASS: u64 = 3_000_000;

#[derive(Serialize)]
struct GroupJson<'a> {
    label: String,
    count: u64,
    text: Masked,
    span: Option<Masked>,
    lines: Vec<FileRanges<'a>>,
}

#[derive(Serialize)]
struct FileRanges<'a> {
    file: &'a str,
    ranges: &'a LineSet,
}

/// Writes the listed groups, each with all its lines, as the elements of a JSON array.
pub fn write_groups_json(
    services: &Services,
    input: &Input,
    visible: &Selection,
    zone_name: &str,
    labels: &Labels,
    out: &mut impl Write,
) -> io::Result<()> {
    let loaded;
    let folding = match &labels.folding {
        _ if labels.listed.is_empty() => return Ok(()),
        Some(folding) => folding,
        None => {
            loaded =
                Logs::rebuild_folding(services, input, visible, zone_name, Some(labels)).map_err(io::Error::other)?;
            &loaded.folding
        }
    };
    let zone = resolve_zone(zone_name).map_err(io::Error::other)?;
    let view = View::new(folding, &input.names, &zone, &services.masker);
    let mut remaining = &labels.listed[..];
    let mut separator = "";
    while !remaining.is_empty() {
        let (batch, rest) = remaining.split_at(compute_batch_size(folding, remaining));
        let selections = collect_lines(folding, batch);
        for &group in batch {
            let stats = &folding.get_group(group).stats;
            let files = selections[group.index()].iter().flat_map(Selection::files);
            let json = GroupJson {
                label: group.to_string(),
                count: stats.record_count,
                text: view.get_compact_text(group).clone(),
                span: view.format_time_span(stats),
                lines: files.map(|(file, ranges)| FileRanges { file: &input.sources[file].path, ranges }).collect(),
            };
            out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
            serde_json::to_writer(&mut *out, &json)?;
        }
        remaining = rest;
    }
    Ok(())
}

/// Returns how many of the first `groups` fit in one pass, which is at least one.
fn compute_batch_size(folding: &Folding, groups: &[GroupId]) -> usize {
    let mut line_count = 0;
    let fitting = groups.iter().take_while(|group| {
        line_count += folding.get_group(**group).stats.line_count;
        line_count <= LINES_PER_PASS
    });
    fitting.count().max(1)
}

/// Returns the lines of each of `groups`, by group index.
fn collect_lines(folding: &Folding, groups: &[GroupId]) -> Vec<Option<Selection>> {
    let mut selections = vec![None; folding.groups().len()];
    for group in groups {
        selections[group.index()] = Some(Selection::default());
    }
    folding.for_each_run(|group, lines| {
        if let Some(selection) = &mut selections[group.index()] {
            selection.add(lines);
        }
    });
    selections
}
