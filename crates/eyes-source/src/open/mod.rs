//! Opening a job's sources: reading enough of each to know what it is, and that it can be read.

mod archive;
mod document;

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use document::format_name_hint;
use encoding_rs::{Encoding, UTF_8};
use eyes_mask::Masked;
use eyes_text::{Layout, LineSet};
use rayon::prelude::*;

use crate::blocks::BlockTable;
use crate::context::SourceContext;
use crate::control::ReadControl;
use crate::decoder::DecoderPool;
use crate::error::{ReadError, Result, SourceError};
use crate::names::{assign_short_names, format_full_name};
use crate::resolve::resolve_targets;
use crate::source::{ArchiveMember, Source, SourceStorage, format_block_key};
use crate::stream::archive::{ArchiveKind, Container};
use crate::stream::{BLOCK_BYTES, ByteStream, LineReader, may_be_program_output};
use crate::target::{Origin, SkippedFile, Target};
use crate::web::fetch_page;

/// The masked text that a job holds in memory, so that small inputs are read once however often they are scanned.
const CACHED_TEXT_BYTES: u64 = 48 << 20;

/// The arguments of a job that decide what is read.
#[derive(Debug, Clone, Copy)]
pub struct OpenRequest<'a> {
    pub files: &'a [String],
    pub encoding: Option<&'a str>,
    /// Whether the job scans its input more than once, so that caching masked text pays.
    pub scans_repeatedly: bool,
    /// Whether the markup and mail headers of documents are read after their text.
    pub reads_supplement: bool,
    /// Whether standard input is a log even if it starts like a page or a mail.
    pub is_stdin_log: bool,
}

/// A number of bytes that the sources of a job share, and have not yet used.
#[derive(Default)]
pub(crate) struct ByteQuota(AtomicU64);

impl ByteQuota {
    fn add(&self, byte_count: u64) {
        self.0.fetch_add(byte_count, Ordering::Relaxed);
    }

    /// Takes `byte_count` from the quota if that much remains, and returns whether it did.
    pub fn try_reserve_bytes(&self, byte_count: usize) -> bool {
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |quota| quota.checked_sub(byte_count as u64)).is_ok()
    }
}

pub(crate) struct OpenedSources {
    pub sources: Vec<Source>,
    pub skipped: Vec<SkippedFile>,
    pub cache_quota: ByteQuota,
    pub member_byte_quota: ByteQuota,
}

struct OpenedTarget {
    target: Target,
    content: Result<OpenedContent, ReadError>,
}

enum OpenResult {
    Content(Box<OpenedContent>),
    Members(Vec<OpenedTarget>),
}

/// A source's content, without its names.
struct OpenedContent {
    storage: SourceStorage,
    table: BlockTable,
    layout: Layout,
    compression: Option<&'static str>,
    modified: jiff::Timestamp,
}

struct Opener<'a> {
    context: &'a SourceContext,
    control: &'a ReadControl,
    /// The `encoding` argument.
    encoding: Option<&'static Encoding>,
    /// See [`OpenRequest::reads_supplement`].
    reads_supplement: bool,
    /// The name by which the format of standard input is detected.
    stdin_hint: &'static str,
    decoders: DecoderPool,
    member_byte_quota: ByteQuota,
    cache_quota: ByteQuota,
}

pub(crate) fn open_sources(
    request: &OpenRequest<'_>,
    context: &SourceContext,
    control: &ReadControl,
) -> Result<OpenedSources> {
    let encoding = request.encoding.map(parse_encoding).transpose()?;
    let stdin_hint = if request.is_stdin_log { "file.log" } else { "" };
    let opener =
        Opener { reads_supplement: request.reads_supplement, stdin_hint, ..Opener::new(context, control, encoding) };
    let (targets, mut skipped) = resolve_targets(request.files, context, control)?;
    tracing::debug!(target_count = targets.len(), skipped_count = skipped.len(), "resolved files");

    // Starting the thread pool takes longer than opening a small file.
    let opened: Vec<_> = match targets.len() {
        1 => targets.into_iter().flat_map(|target| opener.open_target(target)).collect(),
        _ => targets.into_par_iter().flat_map_iter(|target| opener.open_target(target)).collect(),
    };
    control.check_cancelled()?;
    let (targets, contents): (Vec<_>, Vec<_>) =
        merge_repeated_members(opened).into_iter().map(|opened| (opened.target, opened.content)).unzip();
    if contents.iter().filter(|content| content.is_ok()).count() > context.limits.max_files {
        return Err(SourceError::TooManyFiles(context.limits.max_files));
    }
    let paths: Vec<_> = targets.iter().map(|target| format_full_name(&target.origin, &context.masker)).collect();
    let names = assign_short_names(&targets, &paths);

    let mut sources = Vec::new();
    for (((target, name), path), content) in targets.into_iter().zip(names).zip(paths).zip(contents) {
        match content {
            Ok(content) => sources.push(content.into_source(target.lines, target.is_explicit, name, path)),
            Err(reason) if target.is_explicit => {
                return Err(SourceError::Rejected { name: path.into_string(), reason: reason.to_string() });
            }
            Err(reason) => {
                let is_damaged_archive = matches!(reason, ReadError::DamagedArchive(_));
                skipped.push(SkippedFile { name: name.into_string(), reason: reason.to_string(), is_damaged_archive });
            }
        }
    }
    let cache_quota = if request.scans_repeatedly { opener.cache_quota } else { ByteQuota::default() };
    Ok(OpenedSources { sources, skipped, cache_quota, member_byte_quota: opener.member_byte_quota })
}

/// A member that several arguments select is read once, with all the lines that any of them asks for.
fn merge_repeated_members(opened: Vec<OpenedTarget>) -> Vec<OpenedTarget> {
    let mut merged: Vec<OpenedTarget> = Vec::with_capacity(opened.len());
    let mut indexes = HashMap::new();
    for next in opened {
        // A tar file can hold two members of one name, so the address is part of the key.
        let address = match &next.content {
            Ok(OpenedContent { storage: SourceStorage::File { member: Some(member), .. }, .. }) => {
                member.address.iter().map(|extent| extent.offset).collect()
            }
            _ => Vec::new(),
        };
        let index = *indexes.entry((next.target.origin.clone(), address)).or_insert(merged.len());
        match merged.get_mut(index) {
            Some(earlier) => earlier.target.merge(&next.target),
            None => merged.push(next),
        }
    }
    merged
}

pub(crate) fn open_text(
    name: &'static str,
    text: String,
    context: &SourceContext,
    control: &ReadControl,
) -> Result<Source> {
    match Opener::new(context, control, None).open_stream(ByteStream::from_text(text), name, None) {
        Ok(content) => Ok(content.into_source(LineSet::all(), true, name.into(), name.into())),
        Err(reason) => Err(SourceError::Rejected { name: name.into(), reason: reason.to_string() }),
    }
}

pub(crate) fn parse_encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| SourceError::UnknownEncoding(label.into()))
}

impl OpenedContent {
    fn into_source(self, range: LineSet, is_explicit: bool, name: Masked, path: Masked) -> Source {
        Source {
            name,
            path,
            range,
            layout: self.layout,
            compression: self.compression.map(Into::into),
            modified: self.modified,
            is_explicit,
            storage: self.storage,
            table: self.table.into(),
            masked_locations: Default::default(),
        }
    }
}

impl<'a> Opener<'a> {
    fn new(context: &'a SourceContext, control: &'a ReadControl, encoding: Option<&'static Encoding>) -> Self {
        let cache_quota = ByteQuota(CACHED_TEXT_BYTES.into());
        Self {
            context,
            control,
            encoding,
            reads_supplement: false,
            stdin_hint: "",
            decoders: DecoderPool::default(),
            member_byte_quota: ByteQuota::default(),
            cache_quota,
        }
    }

    fn check_cancelled(&self) -> Result<(), ReadError> {
        if self.control.is_cancelled() { Err(ReadError::Cancelled) } else { Ok(()) }
    }

    /// Describes content whose blocks are in the store under `key`.
    fn describe_stored_content(&self, key: String, table: BlockTable, layout: Layout) -> OpenedContent {
        let storage = SourceStorage::Store { key, mask_rules_id: self.context.cache_keys.mask_rules_id() };
        OpenedContent { storage, table, layout, compression: None, modified: jiff::Timestamp::now() }
    }

    /// Returns one target, or one for each selected member of an archive.
    fn open_target(&self, target: Target) -> Vec<OpenedTarget> {
        let opened = self.check_cancelled().and_then(|()| match &target.origin {
            Origin::File(path) => self.open_file(&target, path),
            Origin::StandardInput => self.open_piped_input(&target, std::io::stdin(), self.stdin_hint, self.encoding),
            Origin::Url(url) => self.open_url(&target, url),
        });
        match opened {
            Ok(OpenResult::Members(members)) => members,
            Ok(OpenResult::Content(content)) => vec![OpenedTarget { target, content: Ok(*content) }],
            Err(error) => {
                let target = match target.members.as_str() {
                    "" => target,
                    members => target.to_member(members, target.is_explicit),
                };
                vec![OpenedTarget { target, content: Err(error) }]
            }
        }
    }

    fn open_file(&self, target: &Target, path: &Path) -> Result<OpenResult, ReadError> {
        let file = match &target.canonical_path {
            Some(canonical_path) => self.context.access.open_resolved_file(path, canonical_path)?,
            None => self.context.access.open_file(path)?,
        };
        let metadata = file.metadata()?;
        let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
        let mut stream = ByteStream::from_file(file)?;
        if let Some(kind) = ArchiveKind::from_head(&stream.head) {
            let container = match (kind, stream.compression) {
                (ArchiveKind::Zip, Some(_)) => self.buffer_container(stream)?,
                _ => Container::from_file(self.context.access.open_file(path)?)?,
            };
            if kind.contains_files(&container) {
                return self.open_archive(target, kind, &container, metadata.len()).map(OpenResult::Members);
            }
            stream = ByteStream::from_file(self.context.access.open_file(path)?)?;
        }
        if !target.members.as_str().is_empty() {
            return Err(ReadError::NotAnArchive);
        }
        let length = stream.length();
        let mut content =
            self.open_seekable_input(stream, &path.file_name().unwrap_or_default().to_string_lossy(), length, None)?;
        content.modified = modified.unwrap_or(content.modified);
        Ok(OpenResult::Content(content.into()))
    }

    /// Decodes a document, or reads a text's first block and leaves the rest to the first scan.
    fn open_seekable_input(
        &self,
        stream: ByteStream,
        file_name: &str,
        length: Option<u64>,
        member: Option<ArchiveMember>,
    ) -> Result<OpenedContent, ReadError> {
        let compression = stream.compression;
        let hint = format_name_hint(file_name);
        if eyes_formats::is_document_head(&stream.head, &hint) {
            return Ok(OpenedContent { compression, ..self.open_document(stream, &hint)? });
        }
        let limit = self.context.limits.max_file_bytes;
        if length.is_some_and(|length| length > limit) {
            return Err(ReadError::TooLarge { setting: "max_file_bytes", limit });
        }
        let mut reader = stream.into_lines(self.encoding.unwrap_or(UTF_8));
        let mut table = BlockTable { is_program_output: may_be_program_output(file_name), ..BlockTable::default() };
        // A file of a few blocks is read at once: it is likely to be scanned more than once.
        let reads_whole_file = length.is_some_and(|length| length <= 4 * BLOCK_BYTES as u64);
        while self.read_block(&mut reader, &mut table)?.is_some() && reads_whole_file {}
        let storage = SourceStorage::File { encoding: reader.encoding.name().into(), member };
        Ok(OpenedContent { storage, table, layout: Layout::default(), compression, modified: jiff::Timestamp::now() })
    }

    fn open_url(&self, target: &Target, url: &str) -> Result<OpenResult, ReadError> {
        let page = fetch_page(url, &self.context.url_policy, self.control)?;
        let hint = format!("{} {}", format_name_hint(&page.file_name), page.content_type);
        let encoding = self.encoding.or_else(|| page.parse_charset());
        self.open_piped_input(target, Cursor::new(page.body), &hint, encoding)
    }

    /// Opens bytes that can be read only once. An archive is held in memory meanwhile.
    fn open_piped_input(
        &self,
        target: &Target,
        reader: impl Read + Send + 'static,
        hint: &str,
        encoding: Option<&'static Encoding>,
    ) -> Result<OpenResult, ReadError> {
        let mut stream = ByteStream::from_reader(reader)?;
        if let Some(kind) = ArchiveKind::from_head(&stream.head) {
            let container = self.buffer_container(stream)?;
            if kind.contains_files(&container) {
                return self.open_archive(target, kind, &container, 0).map(OpenResult::Members);
            }
            stream = ByteStream::from_reader(container.open_range(0, u64::MAX))?;
        }
        Ok(OpenResult::Content(self.open_stream(stream, hint, encoding)?.into()))
    }

    /// Reads a stream that cannot be read twice to its end, into the store. `hint` is its name or content type.
    fn open_stream(
        &self,
        stream: ByteStream,
        hint: &str,
        encoding: Option<&'static Encoding>,
    ) -> Result<OpenedContent, ReadError> {
        let compression = stream.compression;
        if eyes_formats::is_document_head(&stream.head, hint) {
            return Ok(OpenedContent { compression, ..self.open_document(stream, hint)? });
        }
        let key = format!("stream/{}", eyes_store::generate_random_hex(12));
        let is_program_output = may_be_program_output(hint.split(' ').next().unwrap_or_default());
        let table = self.store_text(&key, stream.into_lines(encoding.unwrap_or(UTF_8)), is_program_output)?;
        Ok(OpenedContent { compression, ..self.describe_stored_content(key, table, Layout::default()) })
    }

    /// Masks all that `reader` holds, and stores its blocks under `key`.
    fn store_text(&self, key: &str, mut reader: LineReader, is_program_output: bool) -> Result<BlockTable, ReadError> {
        let mut table = BlockTable { is_program_output, ..BlockTable::default() };
        while let Some(text) = self.read_block(&mut reader, &mut table)? {
            let stored = self.context.store.put_text(&format_block_key(key, table.blocks.len() - 1), &text);
            if stored.is_err() {
                // The job can still answer; its header will say that the store failed.
                table.cache_last_text(text);
            }
        }
        Ok(table)
    }

    fn read_block(&self, reader: &mut LineReader, table: &mut BlockTable) -> Result<Option<Arc<Masked>>, ReadError> {
        self.check_cancelled()?;
        let raw = reader.read_next_block(BLOCK_BYTES)?;
        table.is_complete = reader.is_at_end;
        table.early_end = reader.early_end.clone();
        if raw.is_empty() {
            return Ok(None);
        }
        self.control.add_read_bytes(raw.len());
        let text = table.mask_and_push_block(raw, reader.encoding, &self.context.masker);
        if self.cache_quota.try_reserve_bytes(text.len()) {
            table.cache_last_text(text.clone());
        }
        table.validate_text(reader.encoding, self.context.limits.max_file_bytes)?;
        Ok(Some(text))
    }
}
