//! The migration of jobs from format version 1. Types that did not change are shared with the current version.

use eyes_mask::Masked;
use eyes_text::{LineId, LineSet, Ref, Selection, enumerate_files};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::job::*;
use super::source::*;

#[derive(Deserialize)]
struct Record {
    id: Masked,
    mode: String,
    status: String,
    failure: Option<Masked>,
    reader: Option<Masked>,
    usage: StoredUsage,
    millis: u64,
    visible: Selection,
    coverage: StoredCoverage,
    input_notes: Vec<Masked>,
    skipped: Vec<(Masked, Masked)>,
    patterns: u64,
    findings: Findings,
}

#[derive(Deserialize)]
struct Findings {
    lines: Selection,
    excerpt: Vec<(Ref, Masked)>,
    text: Option<Section>,
    folded: Option<Masked>,
    focus: Vec<(LineId, usize)>,
    skimmed: Vec<(Selection, Masked)>,
    unread: Vec<StoredUnread>,
    unfinished: bool,
    check: Option<StoredCheck>,
    notes: Vec<Masked>,
    data: Map<String, Value>,
    labels: Option<Labels>,
}

#[derive(Deserialize)]
struct Section {
    text: Masked,
}

#[derive(Deserialize)]
struct Labels {
    zone: Masked,
    fingerprint: u64,
    listed: Vec<usize>,
}

#[derive(Deserialize)]
struct Source {
    name: Masked,
    path: Masked,
    range: LineSet,
    layout: StoredLayout,
    packing: Option<String>,
    modified: jiff::Timestamp,
    named: bool,
    home: Storage,
    text: BlockTable,
}

#[derive(Deserialize)]
enum Storage {
    File { encoding: String },
    Store { key: String, patterns: u64 },
}

#[derive(Deserialize)]
struct BlockTable {
    blocks: Vec<StoredBlock>,
    complete: bool,
    counts: Value,
    damage: StoredDecodeErrors,
}

/// Parses a version 1 job, and converts it to the current types.
pub(super) fn migrate_job(json: &[u8]) -> serde_json::Result<StoredJob> {
    let (record, sources): (Record, Vec<Source>) = serde_json::from_slice(json)?;
    let sources: Vec<StoredSource> = sources.into_iter().map(migrate_source).collect();
    let mut findings = record.findings;
    let output = migrate_output(&mut findings, &sources)?;
    let time_zone = findings.labels.as_ref().map(|labels| labels.zone.clone());
    let labels = findings.labels.map(|labels| StoredLabels {
        version: 1,
        fingerprint: labels.fingerprint,
        folding_key: None,
        listed: labels.listed,
    });
    Ok(StoredJob {
        version: 1,
        id: record.id,
        request: StoredRequest { mode: record.mode, time_zone, ..StoredRequest::default() },
        status: record.status,
        failure: record.failure,
        reader: record.reader,
        usage: record.usage,
        elapsed_ms: record.millis,
        visible: record.visible,
        coverage: record.coverage,
        input_notes: record.input_notes,
        skipped: record.skipped,
        mask_rules_id: record.patterns,
        result: StoredResult {
            output,
            lines: findings.lines,
            excerpt: findings.excerpt,
            excerpt_chunks: Vec::new(),
            focus: findings.focus,
            summarized: findings.skimmed,
            unread: findings.unread,
            is_incomplete: findings.unfinished,
            check: findings.check,
            notes: findings.notes,
            labels,
            first_page_rows: None,
        },
        sources,
    })
}

/// Version 1 had no kinds of output: the members of `data` identify the kind.
fn migrate_output(findings: &mut Findings, sources: &[StoredSource]) -> serde_json::Result<StoredOutput> {
    let text = findings.text.take().map(|section| section.text);
    let data = &mut findings.data;
    if let Some(requests) = data.remove("requests") {
        let estimated_cost_usd = take_member(data, "estimated_cost_usd")?;
        return Ok(StoredOutput::DryRun { requests: serde_json::from_value(requests)?, estimated_cost_usd });
    }
    if let Some(counts) = data.remove("matches_by_file") {
        let counts =
            enumerate_files(sources).filter_map(|(file, source)| Some((file, counts[&*source.path].as_u64()?)));
        return Ok(StoredOutput::Matches { counts: counts.collect(), headings: Vec::new() });
    }
    if data.contains_key("draft") {
        return Ok(StoredOutput::Draft { text: text.unwrap_or_default(), statements: take_member(data, "draft")? });
    }
    if data.contains_key("edits") {
        return Ok(StoredOutput::Edits {
            text: text.unwrap_or_default(),
            accepted: take_member(data, "edits")?,
            rejected: take_member(data, "rejected")?,
            diff: take_member(data, "diff")?,
            diff_root: take_member(data, "diff_root")?,
        });
    }
    if data.contains_key("result") {
        return Ok(StoredOutput::Schema { text: text.unwrap_or_default(), result: take_member(data, "result")? });
    }
    Ok(match text {
        Some(text) => StoredOutput::Listing { rows: split_rows(&text) },
        None => StoredOutput::Lines { summary: findings.folded.as_ref().map(split_rows) },
    })
}

fn take_member<T: serde::de::DeserializeOwned>(data: &mut Map<String, Value>, name: &str) -> serde_json::Result<T> {
    serde_json::from_value(data.remove(name).unwrap_or_default())
}

fn split_rows(text: &Masked) -> Vec<StoredRow> {
    text.as_masked_str().lines().map(|line| StoredRow::Text(line.to_masked())).collect()
}

fn migrate_source(source: Source) -> StoredSource {
    StoredSource {
        name: source.name,
        path: source.path,
        range: source.range,
        layout: source.layout,
        compression: source.packing,
        modified: source.modified,
        is_explicit: source.named,
        storage: match source.home {
            Storage::File { encoding } => StoredStorage::File { encoding, member: None },
            Storage::Store { key, patterns } => StoredStorage::Store { key, mask_rules_id: patterns },
        },
        blocks: StoredBlockTable {
            blocks: source.text.blocks,
            is_complete: source.text.complete,
            early_end: None,
            is_program_output: false,
            mask_rules_id: None,
            end_mask_state: Value::Null,
            mask_counts: source.text.counts,
            decode_errors: source.text.damage,
        },
    }
}
