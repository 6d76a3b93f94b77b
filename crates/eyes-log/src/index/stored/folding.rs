//! The stored form of a job's groups, which fixes the meaning of each label.

use serde::{Deserialize, Serialize};

use super::lines::StoredLines;
use super::template::{SEVERITIES, StoredCell, StoredStats};
use super::{DecodeError, decode, decode_variant, encode, encode_variant, require_condition};
use crate::index::codes::starts_part;
use crate::index::indexer::IndexedLines;
use crate::template::group::{Group, SignatureBinding, TemplatePosition};
use crate::template::id::{GroupId, TemplateId};

const FOLDING_VERSION: u8 = 2;

#[derive(Serialize, Deserialize)]
struct StoredPosition<'a> {
    #[serde(borrow)]
    cell: StoredCell<'a>,
    has_names: bool,
    is_optional: bool,
    slot: Option<u16>,
}

#[derive(Serialize, Deserialize)]
struct StoredGroup<'a> {
    stats: StoredStats,
    severity: u8,
    example: &'a str,
    is_mixed: bool,
    #[serde(borrow)]
    positions: Vec<StoredPosition<'a>>,
    merged_names: &'a str,
}

#[derive(Serialize, Deserialize)]
struct StoredBinding {
    template_id: [u8; 8],
    group: usize,
    slots: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
struct StoredFolding<'a> {
    #[serde(borrow)]
    groups: Vec<StoredGroup<'a>>,
    bindings: Vec<StoredBinding>,
    lines: StoredLines,
}

pub(in crate::index) fn encode_folding(
    groups: &[Group],
    bindings: &[SignatureBinding],
    lines: &IndexedLines,
) -> Vec<u8> {
    let bindings = bindings.iter().map(|binding| StoredBinding {
        template_id: binding.template_id.0.to_le_bytes(),
        group: binding.group.index(),
        slots: binding.slots.clone(),
    });
    let header = StoredFolding {
        groups: groups.iter().map(StoredGroup::from).collect(),
        bindings: bindings.collect(),
        lines: StoredLines::from(lines),
    };
    encode(FOLDING_VERSION, &header, &lines.codes)
}

/// Decodes the folding of a job that has `file_count` files.
pub(in crate::index) fn decode_folding(
    bytes: &[u8],
    file_count: usize,
) -> Result<(Vec<Group>, Vec<SignatureBinding>, IndexedLines), DecodeError> {
    let (header, codes): (StoredFolding<'_>, _) = decode(FOLDING_VERSION, bytes)?;
    let lines = header.lines.into_lines(codes, header.bindings.len())?;
    require_condition(
        lines.runs.iter().all(|run| run.lines.file.index() < file_count && starts_part(lines.codes[run.code_offset])),
    )?;
    require_condition(header.groups.iter().all(|group| group.stats.file.index() < file_count))?;
    let groups = header.groups.into_iter().enumerate().map(|(index, group)| group.into_group(index));
    let mut groups: Vec<Group> = groups.collect::<Result<_, _>>()?;
    let mut bindings = Vec::with_capacity(header.bindings.len());
    for stored in header.bindings {
        let template_id = TemplateId(u64::from_le_bytes(stored.template_id));
        let group = groups.get_mut(stored.group).ok_or(DecodeError::Corrupt)?;
        group.template_ids.push(template_id);
        bindings.push(SignatureBinding { template_id, group: group.id, slots: stored.slots });
    }
    Ok((groups, bindings, lines))
}

impl<'a> From<&'a Group> for StoredGroup<'a> {
    fn from(group: &'a Group) -> Self {
        let positions = group.positions.iter().map(|position| StoredPosition {
            cell: StoredCell::from(&position.cell),
            has_names: position.has_names,
            is_optional: position.is_optional,
            slot: position.slot,
        });
        Self {
            stats: StoredStats::from(&group.stats),
            severity: encode_variant(&SEVERITIES, group.severity),
            example: &group.example,
            is_mixed: group.is_mixed,
            positions: positions.collect(),
            merged_names: &group.merged_names,
        }
    }
}

impl StoredGroup<'_> {
    /// Returns the group at `index`, without its template ids.
    fn into_group(self, index: usize) -> Result<Group, DecodeError> {
        let positions = self.positions.into_iter().map(|StoredPosition { cell, has_names, is_optional, slot }| {
            Ok(TemplatePosition { cell: cell.try_into()?, has_names, is_optional, slot })
        });
        Ok(Group {
            id: GroupId::from_index(index),
            stats: self.stats.into(),
            severity: decode_variant(&SEVERITIES, self.severity)?,
            example: self.example.to_owned(),
            is_mixed: self.is_mixed,
            template_ids: Vec::new(),
            positions: positions.collect::<Result<_, DecodeError>>()?,
            merged_names: self.merged_names.to_owned(),
        })
    }
}
