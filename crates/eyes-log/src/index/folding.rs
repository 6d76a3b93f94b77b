//! A job's logs with the group of every line.

use std::ops::RangeInclusive;

use eyes_text::{FileId, LineId, Ref, Scan, Selection};

use crate::index::codes::LaterPart;
use crate::index::fields::IndexedField;
use crate::index::histogram::TimeHistogram;
pub use crate::index::indexer::FoldedFile;
use crate::index::indexer::{CHUNK_LINES, IndexedLines, Indexer, TokenizedBlock};
use crate::index::log_index::LogIndex;
use crate::index::stored::{self, DecodeError};
use crate::record::format::LogFormat;
use crate::template::group::{Group, SignatureBinding};
use crate::template::id::{GroupId, TemplateId};
use crate::template::merge::cluster_signatures;
use crate::template::values::SlotValues;

/// Runs of lines that are closer than this are read as one, which is cheaper than many small blocks.
const MAX_READ_GAP_LINES: u64 = 2000;

/// Combines the logs of a job into a [`Folding`]. Files must be added in ascending order.
#[derive(Debug)]
pub struct FoldingBuilder {
    formats: Vec<LogFormat>,
    indexer: Indexer,
}

impl FoldingBuilder {
    /// Creates an empty builder. `formats` has an entry for each of the job's files, whether it is a log or not.
    pub fn new(formats: Vec<LogFormat>) -> Self {
        Self { formats, indexer: Indexer::default() }
    }

    /// Returns the format of the job's file number `file`.
    pub fn get_format(&self, file: FileId) -> &LogFormat {
        &self.formats[file]
    }

    /// Reads and indexes `lines`.
    pub fn add_lines<S: Scan>(&mut self, input: &S, lines: &Selection) -> Result<(), S::Error> {
        if lines.is_empty() {
            return Ok(());
        }
        let Self { formats, indexer } = self;
        input.scan(
            lines,
            |block| TokenizedBlock::new(block, &formats[block.file]),
            |block| {
                if !indexer.is_next_line(block.first) {
                    end_last_run(indexer, formats);
                }
                indexer.add_block(&block, &formats[block.first.file]);
            },
        )?;
        end_last_run(indexer, formats);
        Ok(())
    }

    /// Adds the whole file that `index` covers.
    pub fn add_index(&mut self, index: LogIndex) {
        let (file, indexer) = index.finish();
        self.indexer.append(indexer, &self.formats[file]);
    }

    /// Merges the signatures into groups, and labels the groups in order of first appearance.
    pub fn finish(self) -> Folding {
        let signatures = &self.indexer.table.signatures;
        let mut bindings = vec![SignatureBinding::default(); signatures.len()];
        let groups = cluster_signatures(signatures)
            .iter()
            .enumerate()
            .map(|(index, cluster)| Group::new(GroupId::from_index(index), cluster, signatures, &mut bindings))
            .collect();
        Folding::from_parts(groups, bindings, self.indexer.lines, self.formats)
    }
}

fn end_last_run(indexer: &mut Indexer, formats: &[LogFormat]) {
    if let Some(run) = indexer.lines.runs.last() {
        indexer.end_run(&formats[run.lines.file]);
    }
}

/// The groups of a job's logs, and the group of every line. It takes two bytes per line plus a bounded amount.
#[derive(Debug, Default)]
pub struct Folding {
    groups: Vec<Group>,
    /// By signature.
    bindings: Vec<SignatureBinding>,
    lines: IndexedLines,
    /// The indexes of `lines.later_parts`, in line order.
    part_order: Vec<usize>,
    /// By file.
    formats: Vec<LogFormat>,
}

/// Formats are not compared, because they are derived from the files and not from the index.
impl PartialEq for Folding {
    fn eq(&self, other: &Self) -> bool {
        self.groups == other.groups && self.bindings == other.bindings && self.lines == other.lines
    }
}

/// The position of a line in its run of folded lines.
pub(super) struct RunPosition<'a> {
    pub run: Ref,
    /// The codes of all the lines of the run.
    pub codes: &'a [u16],
    /// The index of the line in `codes`.
    pub index: usize,
}

impl Folding {
    /// Folds `lines`. `formats` has an entry for each of the job's files, whether it is a log or not.
    pub fn new<S: Scan>(input: &S, lines: &Selection, formats: Vec<LogFormat>) -> Result<Self, S::Error> {
        let mut builder = FoldingBuilder::new(formats);
        builder.add_lines(input, lines)?;
        Ok(builder.finish())
    }

    /// Loads the result of [`Self::to_bytes`], for a job whose files have `formats`.
    pub fn from_bytes(bytes: &[u8], formats: Vec<LogFormat>) -> Result<Self, DecodeError> {
        let (groups, bindings, lines) = stored::decode_folding(bytes, formats.len())?;
        Ok(Self::from_parts(groups, bindings, lines, formats))
    }

    fn from_parts(
        groups: Vec<Group>,
        bindings: Vec<SignatureBinding>,
        lines: IndexedLines,
        formats: Vec<LogFormat>,
    ) -> Self {
        let mut part_order: Vec<usize> = (0..lines.later_parts.len()).collect();
        part_order.sort_by_key(|&index| lines.later_parts[index].get_first_line());
        Self { groups, bindings, lines, part_order, formats }
    }

    /// Returns the stored form, which fixes the meaning of each label and slot number.
    pub fn to_bytes(&self) -> Vec<u8> {
        stored::encode_folding(&self.groups, &self.bindings, &self.lines)
    }

    /// Removes the examples and slot values from every group and field. Labels, slot numbers, counts and words stay.
    pub fn discard_sampled_values(&mut self) {
        self.lines.fields.iter_mut().for_each(|field| field.example.clear());
        for group in &mut self.groups {
            group.example.clear();
            group.merged_names.clear();
            for position in group.positions.iter_mut().filter(|position| !position.cell.is_word) {
                position.cell.values = SlotValues::Prefix(String::new());
            }
        }
    }

    /// Returns the groups in label order.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Returns the id of each group, in label order.
    pub fn iter_group_ids(&self) -> impl DoubleEndedIterator<Item = GroupId> + ExactSizeIterator + use<> {
        (0..self.groups.len()).map(GroupId::from_index)
    }

    /// Returns the group with this `id`, which must be one of this folding's.
    pub fn get_group(&self, id: GroupId) -> &Group {
        &self.groups[id.index()]
    }

    /// Returns the fields that have a key or are structural, in order of first appearance.
    pub fn fields(&self) -> &[IndexedField] {
        &self.lines.fields
    }

    /// Returns the files that have folded lines, in order.
    pub fn files(&self) -> &[FoldedFile] {
        &self.lines.files
    }

    /// Returns the job's file number `file`, if it has folded lines.
    pub fn get_file(&self, file: FileId) -> Option<&FoldedFile> {
        let index = self.files().binary_search_by_key(&file, |folded| folded.stats.first.file).ok()?;
        Some(&self.files()[index])
    }

    /// Returns the format of the job's file number `file`.
    pub fn get_format(&self, file: FileId) -> &LogFormat {
        &self.formats[file]
    }

    /// Returns the number of records in all groups.
    pub fn get_record_count(&self) -> u64 {
        self.files().iter().map(|file| file.stats.record_count).sum()
    }

    /// Returns every folded line.
    pub fn lines(&self) -> Selection {
        self.lines.runs.iter().map(|run| run.lines).collect()
    }

    /// Returns exactly the lines of the groups for which `is_selected` is true.
    pub fn select_group_lines(&self, is_selected: impl Fn(GroupId) -> bool) -> Selection {
        let mut selection = Selection::default();
        self.for_each_selected_run(is_selected, |lines| selection.add(lines));
        selection
    }

    /// Returns whole parts that include the records of the groups for which `is_selected` is true, in few long runs.
    pub fn select_parts_covering_groups(&self, is_selected: impl Fn(GroupId) -> bool) -> Selection {
        let mut runs: Vec<Ref> = Vec::new();
        self.for_each_selected_run(is_selected, |lines| match runs.last_mut() {
            Some(last) if last.file == lines.file && lines.first - last.last < MAX_READ_GAP_LINES => {
                last.last = lines.last
            }
            _ => runs.push(lines),
        });
        runs.into_iter().collect::<Selection>().intersection(&self.lines())
    }

    /// Returns whole records that include every record whose time is in `millis`, and any record from which one of
    /// those inherits its time.
    pub fn select_lines_in_time_range(&self, millis: RangeInclusive<i64>) -> Selection {
        let mut selection = Selection::default();
        for folded in self.files() {
            let file = folded.stats.first.file;
            for (chunk, time_span) in (0..).zip(&folded.chunk_time_spans) {
                if time_span.is_some_and(|(earliest, latest)| earliest <= *millis.end() && *millis.start() <= latest) {
                    selection.add(Ref { file, first: chunk * CHUNK_LINES + 1, last: (chunk + 1) * CHUNK_LINES });
                }
            }
        }
        self.expand_to_records(&selection).intersection(&self.lines())
    }

    /// Calls `visit` with each maximal run of adjacent lines of one group, in order.
    pub fn for_each_run(&self, visit: impl FnMut(GroupId, Ref)) {
        let groups: Vec<GroupId> = self.bindings.iter().map(|binding| binding.group).collect();
        self.for_each_run_by_key(&groups, visit);
    }

    fn for_each_selected_run(&self, is_selected: impl Fn(GroupId) -> bool, mut visit: impl FnMut(Ref)) {
        let selected: Vec<bool> = self.bindings.iter().map(|binding| is_selected(binding.group)).collect();
        if selected.contains(&true) {
            self.for_each_run_by_key(&selected, |is_selected, lines| {
                if is_selected {
                    visit(lines);
                }
            });
        }
    }

    /// Calls `visit` with each maximal run of records whose signatures have equal entries in `keys`.
    fn for_each_run_by_key<K: Copy + PartialEq>(&self, keys: &[K], mut visit: impl FnMut(K, Ref)) {
        for run in &self.lines.runs {
            let codes = &self.lines.codes[run.code_offset..];
            let mut current = keys[usize::from(codes[0])];
            let mut first = run.lines.first;
            for (line, &code) in (run.lines.first..run.lines.last + 1).zip(codes) {
                if let Some(&key) = keys.get(usize::from(code)).filter(|key| **key != current) {
                    visit(current, Ref { first, last: line - 1, ..run.lines });
                    current = key;
                    first = line;
                }
            }
            visit(current, Ref { first, ..run.lines });
        }
    }

    /// Returns the group that contains `line`, if the line was folded.
    pub fn find_group_at(&self, line: LineId) -> Option<&Group> {
        Some(self.get_group(self.find_binding_at(line)?.group))
    }

    /// Returns the stable id of the record that contains `line`, if the line was folded.
    pub fn find_template_id_at(&self, line: LineId) -> Option<TemplateId> {
        Some(self.find_binding_at(line)?.template_id)
    }

    /// Returns the later parts of all interrupted records, ordered by record.
    pub(super) fn get_all_later_parts(&self) -> &[LaterPart] {
        &self.lines.later_parts
    }

    /// Returns the later parts that start at or after `line`, in line order.
    pub(super) fn iter_later_parts_from(&self, line: LineId) -> impl Iterator<Item = &LaterPart> {
        let parts = self.get_all_later_parts();
        let start = self.part_order.partition_point(|&index| parts[index].get_first_line() < line);
        self.part_order[start..].iter().map(|&index| &parts[index])
    }

    /// Returns the time that the record at `first` inherits from its service.
    pub(super) fn find_inherited_time(&self, first: LineId) -> Option<i64> {
        let times = &self.lines.inherited_times;
        times.binary_search_by_key(&first, |(line, _)| *line).ok().map(|index| times[index].1)
    }

    pub(crate) fn histogram(&self) -> &TimeHistogram {
        &self.lines.histogram
    }

    /// Returns the position of `line` in its run, or `None` if the line was not folded.
    pub(super) fn locate_run(&self, line: LineId) -> Option<RunPosition<'_>> {
        let runs = &self.lines.runs;
        let end = runs.partition_point(|run| (run.lines.file, run.lines.first) <= (line.file, line.line));
        let run = runs[..end].last().filter(|run| run.lines.file == line.file && line.line <= run.lines.last)?;
        Some(RunPosition {
            run: run.lines,
            codes: &self.lines.codes[run.code_offset..][..=(run.lines.last - run.lines.first) as usize],
            index: (line.line - run.lines.first) as usize,
        })
    }

    /// Returns the binding of the signature `code`, or `None` if `code` is that of a later line of a part.
    pub(super) fn get_binding(&self, code: u16) -> Option<&SignatureBinding> {
        self.bindings.get(usize::from(code))
    }

    fn find_binding_at(&self, line: LineId) -> Option<&SignatureBinding> {
        let RunPosition { codes, index, .. } = self.locate_run(line)?;
        codes[..=index].iter().rev().find_map(|&code| self.get_binding(code))
    }
}
