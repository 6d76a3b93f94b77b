//! A group: the records that differ only in their values, and the template that they share.

use crate::lexer::lexicon::Severity;
use crate::template::id::{GroupId, TemplateId};
use crate::template::merge::Cluster;
use crate::template::signature::{Cell, Signature};
use crate::template::stats::RecordStats;

/// The bytes of merged names that a group keeps for ranking.
const MAX_MERGED_NAME_BYTES: usize = 2000;

/// The records of a job that share one template.
#[derive(Debug, PartialEq)]
pub struct Group {
    /// Ids follow the order of first appearance.
    pub id: GroupId,
    /// The count, first line and time span of the group's records.
    pub stats: RecordStats,
    /// Whether the records report an error or a warning.
    pub severity: Severity,
    /// The first line of the first record, truncated if it is very long.
    pub example: String,
    /// Whether the records share only a few words, because the signature table overflowed.
    pub is_mixed: bool,
    /// The stable ids of the signatures that were merged into the group.
    pub template_ids: Vec<TemplateId>,
    pub(crate) positions: Vec<TemplatePosition>,
    /// The words that were merged into slots, each after a space.
    pub(crate) merged_names: String,
}

/// One position in a group's template.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct TemplatePosition {
    pub cell: Cell,
    /// Whether this is a slot in which some records have a word.
    pub has_names: bool,
    /// Whether some records have no token here.
    pub is_optional: bool,
    /// The `$` number of the position, if its value varies.
    pub slot: Option<u16>,
}

/// Maps the records of one signature to their group.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct SignatureBinding {
    pub template_id: TemplateId,
    pub group: GroupId,
    /// For each token, the number of its slot, or 0.
    pub slots: Vec<u16>,
}

impl Group {
    /// Builds the group of `cluster`, and writes the entry of each of its signatures in `bindings`.
    pub(crate) fn new(
        id: GroupId,
        cluster: &Cluster,
        signatures: &[Signature],
        bindings: &mut [SignatureBinding],
    ) -> Self {
        let first = &signatures[cluster.members[0].signature];
        let (alignments, position_count) = align_members(cluster, signatures);
        let mut group = Self {
            id,
            stats: RecordStats::new(first.stats.first),
            severity: first.severity,
            example: first.example.clone(),
            is_mixed: first.is_mixed,
            template_ids: cluster.members.iter().map(|member| signatures[member.signature].id).collect(),
            positions: std::iter::repeat_with(TemplatePosition::default).take(position_count).collect(),
            merged_names: String::new(),
        };
        let mut member_counts = vec![0; position_count];
        for (member, alignment) in cluster.members.iter().zip(&alignments) {
            let signature = &signatures[member.signature];
            group.stats.merge(&signature.stats);
            for (cell_index, (cell, &position)) in signature.cells.iter().zip(alignment).enumerate() {
                group.add_cell(position, cell, member.is_fixed(cell_index), member_counts[position] == 0);
                member_counts[position] += 1;
            }
        }
        let mut slot_numbers = 1..;
        for (position, member_count) in group.positions.iter_mut().zip(member_counts) {
            position.is_optional = member_count < alignments.len();
            let varies = position.is_optional || position.cell.values.get_listed_values().len() != 1;
            position.slot = if varies && !group.is_mixed { slot_numbers.next() } else { None };
        }
        for (member, alignment) in cluster.members.iter().zip(alignments) {
            let slots = alignment.iter().map(|&position| group.positions[position].slot.unwrap_or(0)).collect();
            let template_id = signatures[member.signature].id;
            bindings[member.signature] = SignatureBinding { template_id, group: id, slots };
        }
        group
    }

    fn add_cell(&mut self, position: usize, cell: &Cell, is_fixed: bool, is_first: bool) {
        let position = &mut self.positions[position];
        if is_first {
            position.cell = Cell { is_word: is_fixed, separator: cell.separator, ..Cell::default() };
            position.cell.values = cell.values.clone();
        } else if !position.cell.is_word {
            position.cell.values.merge(&cell.values, &mut { usize::MAX });
        }
        if let Some(name) = cell.word().filter(|_| !is_fixed) {
            position.has_names = true;
            if self.merged_names.len() < MAX_MERGED_NAME_BYTES {
                self.merged_names.extend([" ", name]);
            }
        }
    }

    /// Returns the words that every record of the group has.
    pub(crate) fn iter_fixed_words(&self) -> impl Iterator<Item = &str> {
        self.positions.iter().filter_map(|position| position.cell.word())
    }
}

/// Returns the template position of each cell of each member, and the number of positions.
///
/// Members have the same fixed words, but runs of values of different lengths between them. Runs are left-aligned.
fn align_members(cluster: &Cluster, signatures: &[Signature]) -> (Vec<Vec<usize>>, usize) {
    // A cell's address is the number of fixed words up to it, and its distance from the last of them.
    let mut addresses: Vec<Vec<(usize, usize)>> = Vec::new();
    for member in &cluster.members {
        let cells = 0..signatures[member.signature].cells.len();
        let member_addresses = cells.scan((0, 0), |address, cell| {
            *address = if member.is_fixed(cell) { (address.0 + 1, 0) } else { (address.0, address.1 + 1) };
            Some(*address)
        });
        addresses.push(member_addresses.collect());
    }
    let mut distinct = addresses.concat();
    distinct.sort_unstable();
    distinct.dedup();
    let alignments = addresses
        .iter()
        .map(|member| member.iter().map(|address| distinct.partition_point(|other| other < address)).collect());
    (alignments.collect(), distinct.len())
}
