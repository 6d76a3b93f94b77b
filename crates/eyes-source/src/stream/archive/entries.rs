//! Recognising an archive, and listing its entries.

use std::io::{self, BufReader};
use std::ops::ControlFlow;

use zip::{CompressionMethod, ZipArchive};

use super::container::{Container, MemberExtent};

/// A ZIP file with one of these entries is an Office, OpenDocument or EPUB document.
const DOCUMENT_ENTRIES: [&str; 4] =
    ["[Content_Types].xml", "mimetype", "META-INF/container.xml", "META-INF/manifest.xml"];
/// A long name or an extended header is held in memory, so one of gigabytes must not be read.
const MAX_TAR_HEADER_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ArchiveKind {
    Tar,
    Zip,
}

/// A member of an archive that is not a directory.
pub struct Entry {
    /// Its path in the archive, with `/` separators and no empty, `.` or `..` part. It is a label, never a real path.
    pub name: String,
    pub size: u64,
    pub modified: Option<jiff::Timestamp>,
    pub content: EntryContent,
}

pub enum EntryContent {
    Readable(MemberExtent),
    /// The reason why it cannot be read.
    Unreadable(&'static str),
}

const LINK: &str = "a link or special file inside an archive";

impl ArchiveKind {
    /// Recognises an archive by its first bytes. A ZIP file may still be a document.
    pub fn from_head(head: &[u8]) -> Option<Self> {
        if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) {
            Some(Self::Tar)
        } else {
            (head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")).then_some(Self::Zip)
        }
    }

    /// Whether `container` is a collection of files. A ZIP file that cannot be listed is left to the document decoder.
    pub fn contains_files(self, container: &Container) -> bool {
        self == Self::Tar
            || open_zip(container)
                .is_ok_and(|zip| DOCUMENT_ENTRIES.iter().all(|name| zip.index_for_name(name).is_none()))
    }
}

/// Calls `visit` on each entry in stored order, until it breaks. A ZIP `container` must not be sequential.
pub fn visit_entries(
    kind: ArchiveKind,
    container: &Container,
    visit: &mut dyn FnMut(Entry) -> ControlFlow<()>,
) -> io::Result<()> {
    match kind {
        ArchiveKind::Tar => visit_tar_entries(container, visit),
        ArchiveKind::Zip => visit_zip_entries(container, visit),
    }
}

fn visit_tar_entries(container: &Container, visit: &mut dyn FnMut(Entry) -> ControlFlow<()>) -> io::Result<()> {
    let reader = HeaderReader { reader: container.open_range(0, u64::MAX), consecutive_bytes: 0 };
    let mut archive = tar::Archive::new(reader);
    for entry in archive.entries_with_seek()? {
        let entry = entry?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        let size = entry.size();
        let content = if kind.is_file() || kind.is_contiguous() {
            EntryContent::Readable(MemberExtent {
                offset: entry.raw_file_position(),
                length: size,
                inflated_size: None,
                crc32: None,
            })
        } else {
            EntryContent::Unreadable(LINK)
        };
        let seconds = entry.header().mtime().ok().filter(|seconds| *seconds > 0);
        let modified = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds.try_into().ok()?).ok());
        if visit(Entry { name: normalize_name(&String::from_utf8_lossy(&entry.path_bytes())), size, modified, content })
            .is_break()
        {
            break;
        }
    }
    Ok(())
}

/// Limits what the tar parser reads between two seeks. It seeks before each header, and reads no member's data.
struct HeaderReader<R> {
    reader: R,
    consecutive_bytes: u64,
}

impl<R: io::Read> io::Read for HeaderReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.reader.read(buffer)?;
        // Headers of empty members follow each other with no seek between them.
        let is_header = byte_count == 512 && ArchiveKind::from_head(buffer).is_some();
        self.consecutive_bytes = if is_header { 0 } else { self.consecutive_bytes + byte_count as u64 };
        if self.consecutive_bytes > MAX_TAR_HEADER_BYTES {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a member's header is over 1 MB"));
        }
        Ok(byte_count)
    }
}

impl<R: io::Seek> io::Seek for HeaderReader<R> {
    fn seek(&mut self, target: io::SeekFrom) -> io::Result<u64> {
        self.consecutive_bytes = 0;
        self.reader.seek(target)
    }
}

fn open_zip(container: &Container) -> zip::result::ZipResult<ZipArchive<impl io::Read + io::Seek + use<>>> {
    ZipArchive::new(BufReader::new(container.open_range(0, u64::MAX)))
}

fn visit_zip_entries(container: &Container, visit: &mut dyn FnMut(Entry) -> ControlFlow<()>) -> io::Result<()> {
    let mut zip = open_zip(container)?;
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index)?;
        if file.is_dir() {
            continue;
        }
        let offset = file.data_start().ok_or(io::ErrorKind::InvalidData)?;
        let extent =
            MemberExtent { offset, length: file.compressed_size(), inflated_size: None, crc32: Some(file.crc32()) };
        let content = match file.compression() {
            _ if file.encrypted() => EntryContent::Unreadable("encrypted; unpack it with its password"),
            _ if file.is_symlink() => EntryContent::Unreadable(LINK),
            CompressionMethod::STORE => EntryContent::Readable(extent),
            CompressionMethod::DEFLATE => {
                EntryContent::Readable(MemberExtent { inflated_size: Some(file.size()), ..extent })
            }
            // These methods store a complete stream, which is recognised like a compressed file and has its own checksum.
            CompressionMethod::BZIP2 | CompressionMethod::ZSTD | CompressionMethod::XZ => {
                EntryContent::Readable(MemberExtent { crc32: None, ..extent })
            }
            _ => EntryContent::Unreadable("compressed with a ZIP method that is not supported; unpack the archive"),
        };
        let modified = file.last_modified().and_then(convert_zip_time);
        if visit(Entry { name: normalize_name(&file.name()?), size: file.size(), modified, content }).is_break() {
            break;
        }
    }
    Ok(())
}

/// A ZIP file names no zone. The time only supplies a year, so UTC is close enough.
fn convert_zip_time(time: zip::DateTime) -> Option<jiff::Timestamp> {
    let date = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok()?;
    let end_of_day = jiff::tz::Offset::UTC.to_timestamp(date.at(23, 59, 59, 0)).ok()?;
    // Tools that strip times write the format's first year.
    (date.year() > 1980).then_some(end_of_day)
}

fn normalize_name(name: &str) -> String {
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    parts.map(|part| if part == ".." { "__" } else { part }).collect::<Vec<_>>().join("/")
}
