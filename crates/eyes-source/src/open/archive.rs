//! Opening the members of an archive, in one pass over it.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::document::format_name_hint;
use super::{OpenedContent, OpenedTarget, Opener};
use crate::error::ReadError;
use crate::names::{mask_name, mask_path};
use crate::resolve::compute_sort_key;
use crate::source::ArchiveMember;
use crate::stream::ByteStream;
use crate::stream::archive::{
    ArchiveKind, Container, Entry, EntryContent, MemberAddress, MemberExtent, MemberMatch, visit_entries,
};
use crate::target::Target;

/// An archive inside an archive is read; one inside that is not.
const MAX_NESTING: usize = 1;
const MAX_ENTRY_COUNT: usize = 1_000_000;
/// An archive may expand to this many times its size, and at least to `MIN_EXPANSION_LIMIT`.
const MAX_EXPANSION_RATIO: u64 = 200;
const MIN_EXPANSION_LIMIT: u64 = 512 << 20;
/// Members of a compressed tar file are sorted by name only if that decompresses at most this much more.
const MAX_REWOUND_BYTES: u64 = 64 << 20;

/// A member that the filter selects.
struct OpenedMember {
    name: String,
    is_explicit: bool,
    /// Its offset in the outermost sequential container, or 0.
    stream_offset: u64,
    content: Result<OpenedContent, ReadError>,
}

impl OpenedMember {
    fn compute_sort_key(&self) -> Vec<(Vec<u8>, i64)> {
        self.name.split('/').map(compute_sort_key).collect()
    }
}

/// Where an entry is: the names and extents of the archives around it, below the outermost.
#[derive(Default, Clone)]
struct Parent {
    name_prefix: String,
    address: MemberAddress,
    stream_offset: Option<u64>,
    /// The filter selected the archive as a whole.
    is_selected: bool,
}

struct ArchiveWalk<'a> {
    opener: &'a Opener<'a>,
    target: &'a Target,
    /// `None` for standard input and URLs, whose members are stored because they cannot be read again.
    path: Option<&'a Path>,
    expansion_limit: u64,
    expanded_bytes: u64,
    entry_count: usize,
    members: Vec<OpenedMember>,
    error: Option<ReadError>,
}

impl Opener<'_> {
    /// Opens the members that `target` names. `byte_count` is the archive's own size.
    pub(super) fn open_archive(
        &self,
        target: &Target,
        kind: ArchiveKind,
        container: &Container,
        byte_count: u64,
    ) -> Result<Vec<OpenedTarget>, ReadError> {
        let expansion_limit = byte_count.saturating_mul(MAX_EXPANSION_RATIO).max(MIN_EXPANSION_LIMIT);
        let mut walk = ArchiveWalk {
            opener: self,
            target,
            path: target.origin.as_path(),
            expansion_limit: expansion_limit.min(self.context.limits.max_file_bytes),
            expanded_bytes: 0,
            entry_count: 0,
            members: Vec::new(),
            error: None,
        };
        self.member_byte_quota.add(walk.expansion_limit);
        walk.visit_archive(kind, container, &Parent::default());
        if let Some(error) = walk.error {
            return Err(error);
        }
        let mut members = walk.members;
        if members.is_empty() {
            return Err(ReadError::NoSuchMember);
        }
        if target.has_range() && !members.iter().all(|member| member.is_explicit) {
            return Err(ReadError::RangeOnArchive);
        }
        sort_members(&mut members);
        let opened = members.into_iter().map(|member| OpenedTarget {
            target: target.to_member(&member.name, member.is_explicit),
            content: member.content,
        });
        Ok(opened.collect())
    }

    /// Copies a sequential container into memory, as a ZIP file is listed from its end.
    pub(super) fn buffer_container(&self, stream: ByteStream) -> Result<Container, ReadError> {
        Ok(Container::Memory(Arc::new(stream.read_all_bytes(self.context.limits.max_doc_bytes)?)))
    }
}

impl ArchiveWalk<'_> {
    fn visit_archive(&mut self, kind: ArchiveKind, container: &Container, parent: &Parent) {
        let listed = visit_entries(kind, container, &mut |entry| match self.visit_entry(container, parent, entry) {
            Ok(flow) => flow,
            Err(error) => {
                self.error = Some(error);
                ControlFlow::Break(())
            }
        });
        if let Err(error) = listed {
            // The members before the damage are still read.
            let content = Err(ReadError::DamagedArchive(error.to_string()));
            let name = format!("{}*", parent.name_prefix);
            self.members.push(OpenedMember { name, is_explicit: false, stream_offset: 0, content });
        }
    }

    fn visit_entry(
        &mut self,
        container: &Container,
        parent: &Parent,
        entry: Entry,
    ) -> Result<ControlFlow<()>, ReadError> {
        self.opener.check_cancelled()?;
        self.entry_count += 1;
        if self.entry_count > MAX_ENTRY_COUNT {
            return Err(ReadError::TooManyMembers(MAX_ENTRY_COUNT, "the limit for entries"));
        }
        let name = format!("{}{}", parent.name_prefix, entry.name);
        let relation = if parent.is_selected { MemberMatch::Selected } else { self.match_member(&name) };
        // A sequential container decompresses the members that it skips, too.
        if relation != MemberMatch::None || container.is_sequential() {
            self.expanded_bytes = self.expanded_bytes.saturating_add(entry.size);
            if self.expanded_bytes > self.expansion_limit {
                return Err(ReadError::ArchiveTooLarge(self.expansion_limit));
            }
        }
        if relation == MemberMatch::None || is_resource_fork(&name) && relation != MemberMatch::Exact {
            return Ok(ControlFlow::Continue(()));
        }
        let mut member = OpenedMember {
            is_explicit: relation == MemberMatch::Exact && self.target.is_explicit,
            stream_offset: 0,
            content: Err(ReadError::Denied),
            name,
        };
        match entry.content {
            _ if self.is_denied(&member.name) => {}
            EntryContent::Unreadable(reason) => member.content = Err(ReadError::UnreadableMember(reason)),
            EntryContent::Readable(extent) => {
                let mut location = parent.clone();
                location.address.push(extent);
                location.stream_offset = parent.stream_offset.or(container.is_sequential().then_some(extent.offset));
                location.name_prefix = format!("{}/", member.name);
                location.is_selected = relation != MemberMatch::Ancestor;
                member.stream_offset = location.stream_offset.unwrap_or(0);
                match self.open_member(container, extent, &location, &entry).transpose() {
                    Some(content) => member.content = content,
                    None => return self.error.take().map_or(Ok(ControlFlow::Continue(())), Err),
                }
            }
        }
        self.members.push(member);
        match self.opener.context.limits.max_files {
            limit if self.members.len() > limit => Err(ReadError::TooManyMembers(limit, "`max_files`")),
            _ => Ok(ControlFlow::Continue(())),
        }
    }

    /// Returns `None` for a member that is an archive itself, or that was only a candidate for being one.
    fn open_member(
        &mut self,
        container: &Container,
        extent: MemberExtent,
        location: &Parent,
        entry: &Entry,
    ) -> Result<Option<OpenedContent>, ReadError> {
        let mut stream = ByteStream::from_reader(container.open_member(extent))?;
        if let Some(kind) = ArchiveKind::from_head(&stream.head) {
            let nested = match kind {
                ArchiveKind::Tar => container.open_nested_archive(extent).resume_from_stream(stream),
                ArchiveKind::Zip => self.opener.buffer_container(stream)?,
            };
            if kind.contains_files(&nested) {
                if location.address.len() > MAX_NESTING {
                    return Err(ReadError::UnreadableMember("an archive nested three deep; unpack the outer one"));
                }
                self.visit_archive(kind, &nested, location);
                return Ok(None);
            }
            stream = ByteStream::from_reader(nested.open_range(0, u64::MAX))?;
        }
        if !location.is_selected {
            return Ok(None);
        }
        let file_name = entry.name.rsplit('/').next().unwrap_or_default();
        let length = stream.compression.is_none().then_some(entry.size);
        let mut content = match self.path {
            Some(path) => {
                let archive_path = mask_path(path, &self.opener.context.masker);
                let member = ArchiveMember { archive_path, address: location.address.clone() };
                self.opener.open_seekable_input(stream, file_name, length, Some(member))?
            }
            None => self.opener.open_stream(stream, &format_name_hint(file_name), self.opener.encoding)?,
        };
        content.modified = entry.modified.unwrap_or(content.modified);
        Ok(Some(content))
    }

    /// A name that a reply masked also matches, as it is the only one that the caller knows.
    fn match_member(&self, name: &str) -> MemberMatch {
        let filter = &self.target.members;
        match filter.match_member(name) {
            MemberMatch::None if filter.has_mask() => {
                let masker = &self.opener.context.masker;
                let parts: Vec<_> = name.split('/').map(|part| mask_name(part, masker).into_string()).collect();
                filter.match_member(&parts.join("/"))
            }
            relation => relation,
        }
    }

    fn is_denied(&self, name: &str) -> bool {
        self.opener.context.access.is_denied(&self.path.unwrap_or(Path::new("/")).join(name))
    }
}

/// Whether `name` is the metadata that macOS adds to archives for each file.
fn is_resource_fork(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|file_name| file_name.starts_with("._"))
}

/// Sorts as a directory is sorted, unless reading in that order would decompress too much again.
fn sort_members(members: &mut [OpenedMember]) {
    let mut sorted: Vec<&OpenedMember> = members.iter().collect();
    sorted.sort_by_cached_key(|member| member.compute_sort_key());
    let offsets: Vec<u64> = sorted.iter().map(|member| member.stream_offset).collect();
    // Reading backwards starts the stream again, and passes everything up to the offset of the next jump back.
    let rewound_bytes: u64 =
        offsets.array_windows().filter(|[before, after]| after < before).map(|[before, _]| before).sum();
    if rewound_bytes <= MAX_REWOUND_BYTES {
        members.sort_by_cached_key(OpenedMember::compute_sort_key);
    }
}
