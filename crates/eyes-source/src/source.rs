//! One file, page or stream of a job.

use std::sync::OnceLock;

use eyes_mask::Masked;
use eyes_text::{Layout, LineSet};
use parking_lot::Mutex;

use crate::blocks::BlockTable;
use crate::stream::archive::MemberAddress;

/// An opened source, with all that is needed to read the same lines again.
#[derive(Debug)]
pub struct Source {
    /// Its name in refs.
    pub name: Masked,
    /// Its path or URL, or `-`.
    pub path: Masked,
    /// The requested lines: all, or a `#L` range.
    pub range: LineSet,
    /// `format` is empty for plain text.
    pub layout: Layout,
    /// The name of its compression format, such as `gzip`.
    pub compression: Option<String>,
    /// Its modification time, which supplies the year of timestamps that have none.
    pub modified: jiff::Timestamp,
    pub(crate) is_explicit: bool,
    pub(crate) storage: SourceStorage,
    pub(crate) table: Mutex<BlockTable>,
    /// Each of the layout's locations, masked when it is first shown and not again for each of its lines.
    pub(crate) masked_locations: OnceLock<Vec<OnceLock<Masked>>>,
}

/// Where a source's text is read from after the first time.
#[derive(Debug)]
pub(crate) enum SourceStorage {
    File {
        encoding: String,
        /// Where the file is, if it is inside an archive.
        member: Option<ArchiveMember>,
    },
    /// Masked blocks in the store, under `key` and their index.
    Store {
        key: String,
        /// The id of the mask rules that they were masked with.
        mask_rules_id: u64,
    },
}

/// The location of a file inside an archive.
#[derive(Debug)]
pub(crate) struct ArchiveMember {
    pub archive_path: Masked,
    pub address: MemberAddress,
}

impl Source {
    /// Whether its text is the file's bytes: not compressed, not in an archive, and not decoded from a document.
    pub fn is_plain_file(&self) -> bool {
        matches!(self.storage, SourceStorage::File { member: None, .. }) && self.compression.is_none()
    }

    /// Whether the caller named it, as opposed to reaching it through a directory or glob.
    pub fn is_explicit(&self) -> bool {
        self.is_explicit
    }

    /// Whether its text was decoded from a format such as PDF or HTML.
    pub fn is_document(&self) -> bool {
        !self.layout.format.is_empty()
    }

    /// The number of lines read so far: all of them once a scan has covered this source.
    pub fn get_line_count(&self) -> u64 {
        self.table.lock().get_next_line_number() - 1
    }

    /// Whether `lines` are all its lines.
    pub fn is_covered_by(&self, lines: &LineSet) -> bool {
        let table = self.table.lock();
        let last_line = if table.is_complete { table.get_next_line_number() - 1 } else { u64::MAX };
        matches!(lines.as_single_range(), Some((1, last)) if last >= last_line)
    }

    /// The number of bytes of text read so far, after decompression.
    pub fn get_byte_count(&self) -> u64 {
        self.table.lock().get_byte_count()
    }

    /// Returns the lines read so far that had red text. Colour is removed before masking, and survives only here.
    pub fn get_red_lines(&self) -> LineSet {
        self.table.lock().red_lines.clone()
    }

    /// Whether it has been read to its end.
    pub fn is_complete(&self) -> bool {
        self.table.lock().is_complete
    }

    /// Returns why its text ends before the file does, if it was truncated during the job or its compressed data is damaged.
    pub fn get_truncation(&self) -> Option<String> {
        self.table.lock().early_end.clone()
    }

    /// The number of bytes that were invalid in its encoding.
    pub fn get_invalid_byte_count(&self) -> u64 {
        self.table.lock().decode_errors.bad_bytes + self.layout.bad_bytes
    }
}

/// Returns the store key of block `block_index` of the text stored under `key`.
pub(crate) fn format_block_key(key: &str, block_index: usize) -> String {
    format!("{key}/{block_index}")
}
