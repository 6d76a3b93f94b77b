//! A job's input: its sources, and scans over their masked lines.

mod block_cache;
mod continuation;
mod load;
mod queue;
mod reorder;
mod replay;
mod scan;
mod sequencer;
mod verify;

use std::sync::{Arc, OnceLock};

pub use continuation::{Continuation, FileChange};
use eyes_mask::{MaskCounts, Masked, MaskedStr, masked};
use eyes_store::format::StoredSource;
use eyes_text::{FileId, FileNames, LineId, LineSet, Ref, Selection, enumerate_files, group_by_key};
use parking_lot::Mutex;
pub use scan::Lines;

use crate::context::SourceContext;
use crate::control::ReadControl;
use crate::error::{ReadError, Result, SourceError};
use crate::names::{find_file, mask_name};
use crate::open::{ByteQuota, OpenRequest, OpenedSources, open_sources, open_text};
use crate::source::Source;
use crate::stream::archive::ContainerCache;
use crate::target::SkippedFile;

/// How much of a file's start is used to detect what kind of text it is.
const SAMPLE_BYTES: usize = 64 << 10;
const LISTED_SKIPPED_NAMES: usize = 5;

/// A job's sources, ready to scan.
pub struct Input {
    pub sources: Vec<Source>,
    pub names: FileNames,
    skipped: Vec<SkippedFile>,
    context: Arc<SourceContext>,
    control: Arc<ReadControl>,
    /// Held while a scan reads blocks that are not in a block table yet.
    first_read_lock: Mutex<()>,
    cache_quota: ByteQuota,
    /// Compressed members of archives declare no size, so what they expand to is limited as they are read.
    member_byte_quota: ByteQuota,
    containers: ContainerCache,
}

impl Input {
    /// Resolves and opens the files of `request`.
    pub fn open(request: &OpenRequest<'_>, context: &Arc<SourceContext>, control: &Arc<ReadControl>) -> Result<Self> {
        let OpenedSources { sources, skipped, cache_quota, member_byte_quota } =
            open_sources(request, context, control)?;
        let input = Self { skipped, cache_quota, member_byte_quota, ..Self::from_sources(sources, context, control) };
        input.require_sources()?;
        Ok(input)
    }

    /// Reads text that this program generated, as if it had been piped in.
    pub fn from_text(
        name: &'static str,
        text: String,
        context: &Arc<SourceContext>,
        control: &Arc<ReadControl>,
    ) -> Result<Self> {
        Ok(Self::from_sources(vec![open_text(name, text, context, control)?], context, control))
    }

    /// Restores the input of an earlier job.
    pub fn from_stored(stored: Vec<StoredSource>, context: &Arc<SourceContext>, control: &Arc<ReadControl>) -> Self {
        let mask_rules_id = context.cache_keys.mask_rules_id();
        let sources = stored.into_iter().map(|source| Source::from_stored(source, mask_rules_id));
        Self::from_sources(sources.collect(), context, control)
    }

    /// Converts the sources to their stored format.
    pub fn to_stored(&self) -> Vec<StoredSource> {
        self.sources.iter().map(|source| source.to_stored(self.context.cache_keys.mask_rules_id())).collect()
    }

    /// Hands this input to another job, whose `control` then cancels its scans.
    pub fn with_control(self, control: &Arc<ReadControl>) -> Self {
        Self { control: control.clone(), ..self }
    }

    fn from_sources(sources: Vec<Source>, context: &Arc<SourceContext>, control: &Arc<ReadControl>) -> Self {
        Self {
            names: collect_names(&sources),
            sources,
            skipped: Vec::new(),
            context: context.clone(),
            control: control.clone(),
            first_read_lock: Mutex::default(),
            cache_quota: ByteQuota::default(),
            member_byte_quota: ByteQuota::default(),
            containers: ContainerCache::default(),
        }
    }

    /// Returns the id of each source, in order.
    pub fn iter_file_ids(&self) -> impl DoubleEndedIterator<Item = FileId> + Clone + use<> {
        FileId::iter_file_range(self.sources.len())
    }

    /// Removes the sources in `reasons`, which is in file order, and renumbers the rest. An explicit source is an error.
    pub fn skip_sources(&mut self, reasons: Vec<(FileId, String)>) -> Result<()> {
        for (removed_count, (file, reason)) in reasons.into_iter().enumerate() {
            let source = self.sources.remove(file.index() - removed_count);
            let name = source.name.into_string();
            if source.is_explicit {
                return Err(SourceError::Rejected { name, reason });
            }
            self.skipped.push(SkippedFile { name, reason, is_damaged_archive: false });
        }
        self.names = collect_names(&self.sources);
        self.require_sources()
    }

    /// Reads each source to its end, and skips those that turn out to be corrupt or binary.
    pub fn skip_unreadable_sources(&mut self) -> Result<()> {
        let mut reasons = Vec::new();
        for file in self.iter_file_ids() {
            match self.clamp_to_existing_lines(&Selection::from_file(file)) {
                Err(SourceError::Unreadable { reason, .. }) => reasons.push((file, reason)),
                read => drop(read?),
            }
        }
        self.skip_sources(reasons)
    }

    fn require_sources(&self) -> Result<()> {
        if self.sources.is_empty() {
            let summary = Masked::join(summarize_skipped_files(&self.list_skipped_files()), "\n");
            return Err(SourceError::NothingToRead(summary.into_string()));
        }
        Ok(())
    }

    /// Whether a source or an archive ended early, so that some of its text was not read.
    pub fn has_early_end(&self) -> bool {
        self.sources.iter().any(|source| source.get_truncation().is_some())
            || self.skipped.iter().any(|file| file.is_damaged_archive)
    }

    /// Returns the name of each skipped file, and the reason.
    pub fn list_skipped_files(&self) -> Vec<(Masked, Masked)> {
        let masker = &self.context.masker;
        self.skipped.iter().map(|file| (mask_name(&file.name, masker), mask_name(&file.reason, masker))).collect()
    }

    /// Returns the id of the source called `name` in refs, or of the only one whose path ends with `name`.
    pub fn find_source(&self, name: &str) -> Option<FileId> {
        let mut by_path =
            self.iter_file_ids().filter(|file| std::path::Path::new(self.sources[*file].path.as_str()).ends_with(name));
        self.names.find_file(name).or_else(|| by_path.next().filter(|_| by_path.next().is_none()))
    }

    /// Returns the requested lines, before filters. Ranges may extend past the ends of files not yet scanned.
    pub fn get_requested_lines(&self) -> Selection {
        enumerate_files(self.sources.iter().map(|source| source.range.clone())).collect()
    }

    /// Returns the part of `lines` that exists. Files that have not been read to their end are read now.
    pub fn clamp_to_existing_lines(&self, lines: &Selection) -> Result<Selection> {
        let incomplete = lines.files().map(|(file, _)| file).filter(|&file| !self.sources[file].is_complete());
        let past_the_end = incomplete.map(|file| (file, LineSet::from_range(u64::MAX, u64::MAX))).collect();
        self.scan_lines(&past_the_end, |_| (), |()| Ok::<_, SourceError>(()))?;
        let existing =
            lines.files().map(|(file, _)| (file, LineSet::from_range(1, self.sources[file].get_line_count())));
        Ok(lines.intersection(&existing.collect()))
    }

    /// Reads the first 64 KB of a file, in whole lines unless the first line is longer.
    pub fn read_sample(&self, file: FileId) -> Result<Masked> {
        let block = self.read_first_block(file)?;
        let limit = block.floor_char_boundary(SAMPLE_BYTES);
        Ok(block.as_masked_str().slice(0..block[..limit].rfind('\n').map_or(limit, |end| end + 1)).to_masked())
    }

    /// Opens a plain file as it is now, for comparisons that masked text cannot decide. Its bytes must not be shown.
    pub fn reopen_file(&self, file: FileId) -> Result<std::fs::File> {
        self.reopen_path(file, &self.sources[file].path)
    }

    fn reopen_path(&self, file: FileId, masked_path: &str) -> Result<std::fs::File> {
        let path = find_file(masked_path, &self.context.masker);
        let opened = self.context.access.open_file(&path);
        opened.map_err(|reason| self.create_unreadable_error(file, format!("cannot be read again: {reason}")))
    }

    /// Loads a block from the store, under the roots, deny list and mask rules that are in force now.
    fn load_stored_block(&self, file: FileId, key: &str, mask_rules_id: u64) -> Result<Masked> {
        let SourceContext { access, masker, store, cache_keys, .. } = &*self.context;
        let path = find_file(&self.sources[file].path, masker);
        if path.is_absolute() {
            access.authorize_stored_path(&path).map_err(|reason| self.create_unreadable_error(file, reason))?;
        }
        let text = store.get_text(key)?.ok_or_else(|| self.create_unreadable_error(file, ReadError::Evicted))?;
        Ok(if mask_rules_id == cache_keys.mask_rules_id() { text } else { masker.mask(&text) })
    }

    /// Formats `L3` or `L3-L6`, after the file's name when there are several files.
    pub fn format_ref(&self, lines: impl Into<Ref>) -> Masked {
        let Ref { file, first, last } = lines.into();
        let mut label =
            if self.sources.len() > 1 { masked!("{}:", self.sources[file].name) } else { Masked::default() };
        label.push(if first == last { masked!("L{}", first) } else { masked!("L{}-L{}", first, last) });
        label
    }

    /// Returns a line's location in its document, such as `p.3`.
    pub fn get_location(&self, at: LineId) -> Option<&Masked> {
        let Source { layout, masked_locations, .. } = &self.sources[at.file];
        let index = layout.find_location_index(at.line)?;
        let locations = masked_locations.get_or_init(|| vec![OnceLock::new(); layout.locations.len()]);
        Some(locations[index].get_or_init(|| self.context.masker.mask(&layout.locations[index].1.to_string())))
    }

    /// Formats a source line as `L3| text` or `L40 (slide 3)| text`, after the file's name when there are several files.
    pub fn format_line(&self, at: LineId, text: MaskedStr<'_>) -> Masked {
        let mut line = Masked::with_capacity(text.len() + 48);
        if self.sources.len() > 1 {
            line.push(&self.sources[at.file].name).push(":");
        }
        self.append_line_without_name(at, text, &mut line);
        line
    }

    /// Appends a source line to `output` as [`Self::format_line`] does, but never with the file's name.
    pub fn append_line_without_name(&self, at: LineId, text: MaskedStr<'_>, output: &mut Masked) {
        output.push("L").push(at.line);
        if let Some(location) = self.get_location(at) {
            output.push(" (").push(location).push(")");
        }
        output.push("| ").push(text);
    }

    /// Returns the number of masks of each kind in the text read so far.
    pub fn count_masks(&self) -> MaskCounts {
        let mut counts = MaskCounts::default();
        self.sources.iter().for_each(|source| counts.add(&source.table.lock().mask_counts));
        counts
    }

    /// Builds the error that makes a job skip source `file`, or fail if that source is explicit.
    pub fn create_unreadable_error(&self, file: FileId, reason: impl ToString) -> SourceError {
        SourceError::Unreadable { file, name: self.sources[file].name.to_string(), reason: reason.to_string() }
    }
}

fn collect_names(sources: &[Source]) -> FileNames {
    FileNames::new(sources.iter().map(|source| source.name.as_str()))
}

/// Formats one header line per reason in `skipped`, with a count and the first names.
pub fn summarize_skipped_files(skipped: &[(Masked, Masked)]) -> Vec<Masked> {
    let by_reason = group_by_key(skipped.iter().map(|(name, reason)| (reason, name)));
    let lines = by_reason.into_iter().map(|(reason, names)| {
        masked!("skipped {} ({}): {}", names.len(), reason, Masked::join_first_items(LISTED_SKIPPED_NAMES, names))
    });
    lines.collect()
}
