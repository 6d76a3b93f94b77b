//! The diff of mode `edits`: which directory it applies in, and which edits can be in it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use eyes_check::diff::{EditContext, FileDiff, build_unified_diff};
use eyes_check::edits::Edit;
use eyes_mask::{Masked, find_mask_spans, masked};
use eyes_text::{FileId, LineId};

use crate::formatting::{is_safe_diff_row, join_truncated_list};
use crate::job::Job;
use eyes_source::{Source, mask_name, mask_path};

pub type Lines = BTreeMap<LineId, Masked>;

#[derive(Default)]
pub struct Diff {
    pub text: Masked,
    /// The directory that its paths start from.
    pub root: Masked,
    /// For each file of the job, its path from `root`, or its name if it has none.
    pub paths: Vec<String>,
    pub left_out: BTreeMap<LineId, &'static str>,
}

impl Diff {
    /// `edits` are in order, and `lines` has the lines around them.
    pub fn from_edits(job: &Job<'_>, edits: &[&Edit], lines: &Lines) -> Self {
        let files: Vec<_> = job.input.sources.iter().map(|source| resolve_path(job, source)).collect();
        let root = find_root(job, &files.iter().flatten().collect::<Vec<_>>());
        let format_path = |(file, source): (&Option<PathBuf>, &Source)| match file
            .as_ref()
            .and_then(|file| file.strip_prefix(&root).ok())
        {
            Some(path) => path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"),
            None => source.name.to_string(),
        };
        let paths = files.iter().zip(&job.input.sources).map(format_path).collect();
        let mut diff =
            Self { root: mask_name(&root.to_string_lossy(), &job.services.masker), paths, ..Self::default() };
        for edits in edits.chunk_by(|a, b| a.at.file == b.at.file) {
            let path = &diff.paths[edits[0].at.file];
            match build_file_diff(job, path, edits, lines)
                .and_then(|file| Ok((mask_diff(job, &file.text)?, file.left_out)))
            {
                Ok((text, left_out)) => {
                    diff.text.push(text);
                    diff.left_out.extend(left_out);
                }
                Err(reason) => diff.left_out.extend(edits.iter().map(|edit| (edit.at, reason))),
            }
        }
        diff
    }

    pub fn format_notes(&self, job: &Job<'_>) -> Vec<Masked> {
        let usage =
            (!self.text.is_empty()).then(|| masked!("diff: not applied; `git apply` takes it in {}", self.root));
        let by_reason =
            eyes_text::group_by_key(self.left_out.iter().map(|(at, reason)| (*reason, job.input.format_ref(*at))));
        let left_out = by_reason.into_iter().map(|(reason, labels)| {
            masked!("diff: {} [json_only] {}", join_truncated_list(labels.into_iter()), reason)
        });
        usage.into_iter().chain(left_out).collect()
    }
}

/// A diff is built from masked lines, and must stay exact. So masking each row, less its marker, must change nothing.
fn mask_diff(job: &Job<'_>, diff: &str) -> Result<Masked, &'static str> {
    let mut masked = Masked::with_capacity(diff.len());
    for row in diff.split_terminator('\n') {
        let marker = ["+", "-", " "].into_iter().find(|marker| row.starts_with(marker)).unwrap_or_default();
        masked.push(marker).push_line(job.services.masker.mask(&row[marker.len()..]));
    }
    if masked.as_str() == diff { Ok(masked) } else { Err("the diff would hold what looks like a secret") }
}

/// Masked, and with no `..` or link in it, since git refuses a path through either.
fn resolve_path(job: &Job<'_>, source: &Source) -> Option<PathBuf> {
    let named = source.is_plain_file().then(|| Path::new(source.path.as_str()))?;
    Some(dunce::canonicalize(named).map_or(named.into(), |real| mask_path(&real, &job.services.masker).as_str().into()))
}

/// The working directory or read root that holds all the job's files, else the nearest directory that does.
fn find_root(job: &Job<'_>, files: &[&PathBuf]) -> PathBuf {
    let contains_all_files = |directory: &PathBuf| {
        files.iter().all(|file| file.parent().is_some_and(|parent| parent.starts_with(directory)))
    };
    let ancestors = files.first().into_iter().flat_map(|file| file.ancestors()).map(PathBuf::from);
    let bases = job
        .services
        .sources
        .access
        .list_base_directories()
        .into_iter()
        .filter_map(|base| dunce::canonicalize(base).ok());
    bases.chain(ancestors).find(contains_all_files).unwrap_or_default()
}

fn build_file_diff(job: &Job<'_>, path: &str, edits: &[&Edit], lines: &Lines) -> Result<FileDiff, &'static str> {
    let file = edits[0].at.file;
    let source = &job.input.sources[file];
    if !source.is_plain_file() {
        return Err("the text is not from a file");
    }
    let name = Path::new(source.path.as_str());
    if find_mask_spans(path).next().is_some() || (path.contains(['?', '\u{fffd}']) && !name.exists()) {
        return Err("the file's name cannot be shown as it is");
    }
    let own = lines
        .range(LineId { file, line: 0 }..=LineId { file, line: u64::MAX })
        .map(|(at, text)| (at.line, text.as_str()));
    let encoding = job.request.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
    let surroundings = EditContext {
        raw: read_raw_lines(job, file, own.clone().map(|(line, _)| line)).ok_or("the file cannot be read again")?,
        masked: own.filter(|(_, text)| is_safe_diff_row(text) && is_safe_diff_row(&format!("-{text}"))).collect(),
        is_utf8: source.get_invalid_byte_count() == 0 && encoding.is_none_or(|encoding| encoding == UTF_8),
    };
    Ok(build_unified_diff(path, edits, &surroundings))
}

/// These lines as they are on disk. They are only compared, and never shown.
fn read_raw_lines(
    job: &Job<'_>,
    file: FileId,
    line_numbers: impl Iterator<Item = u64>,
) -> Option<BTreeMap<u64, Vec<u8>>> {
    let mut reader = BufReader::with_capacity(1 << 16, job.input.reopen_file(file).ok()?);
    let mut raw = BTreeMap::new();
    let mut next = 1;
    for number in line_numbers {
        for _ in std::mem::replace(&mut next, number + 1)..number {
            reader.skip_until(b'\n').ok()?;
        }
        reader.read_until(b'\n', raw.entry(number).or_default()).ok()?;
    }
    Some(raw)
}
