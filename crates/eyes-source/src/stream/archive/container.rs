//! Positioned reads of an archive's bytes, whether they are in a file, in memory or in a compressed stream.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::stream::{ByteStream, skip_bytes};

/// How many open archives a job keeps, so that consecutive members do not each decompress from the start.
const CACHED_CONTAINER_COUNT: usize = 4;

type Reader = Box<dyn Read + Send>;

/// Where a member's bytes are in its archive.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MemberExtent {
    pub offset: u64,
    /// The number of bytes that it occupies.
    pub length: u64,
    /// Its size after inflating, if it is a deflated ZIP entry.
    pub inflated_size: Option<u64>,
    /// The checksum that a ZIP archive gives for it.
    pub crc32: Option<u32>,
}

/// The extents that lead from an archive file to a member, outermost first.
pub type MemberAddress = Vec<MemberExtent>;

/// Bytes that can be read from any position. Clones share the underlying reader.
#[derive(Clone)]
pub enum Container {
    File(Arc<Mutex<File>>),
    Memory(Arc<Vec<u8>>),
    /// Reading backwards reopens the stream.
    Stream(Arc<SequentialStream>),
}

pub struct SequentialStream {
    open: Box<dyn Fn() -> io::Result<Reader> + Send + Sync>,
    /// The open reader, and its position.
    state: Mutex<Option<(Reader, u64)>>,
}

impl Container {
    /// The bytes of an archive file, decompressed if the whole file is compressed.
    pub fn from_file(file: File) -> io::Result<Self> {
        Self::File(Arc::new(file.into())).into_decompressed()
    }

    /// Returns the same bytes, or their decompressed form if they are compressed as a whole.
    pub fn into_decompressed(self) -> io::Result<Self> {
        let is_compressed = ByteStream::from_reader(self.open_range(0, u64::MAX))?.compression.is_some();
        Ok(if is_compressed { Self::from_stream(move || Box::new(self.open_range(0, u64::MAX))) } else { self })
    }

    /// The bytes of a member that is an archive itself.
    pub fn open_nested_archive(&self, extent: MemberExtent) -> Self {
        let outer = self.clone();
        Self::from_stream(move || outer.open_member(extent))
    }

    /// Makes a sequential container continue with `stream`, which is at its start, so that nothing is read twice.
    pub fn resume_from_stream(self, stream: ByteStream) -> Self {
        if let Self::Stream(sequential) = &self {
            *sequential.state.lock() = Some((Box::new(stream.into_reader()), 0));
        }
        self
    }

    fn from_stream(open_raw: impl Fn() -> Reader + Send + Sync + 'static) -> Self {
        let open = move || Ok(Box::new(ByteStream::from_reader(open_raw())?.into_reader()) as Reader);
        Self::Stream(Arc::new(SequentialStream { open: Box::new(open), state: Mutex::default() }))
    }

    /// Whether reading an earlier position costs a second decompression of everything before it.
    pub fn is_sequential(&self) -> bool {
        matches!(self, Self::Stream(_))
    }

    /// Returns a reader of the member at `extent`. It never yields more than the member's declared size.
    pub fn open_member(&self, extent: MemberExtent) -> Reader {
        let stored = self.open_range(extent.offset, extent.length);
        let (reader, size): (Reader, _) = match extent.inflated_size {
            Some(size) => (Box::new(flate2::read::DeflateDecoder::new(stored)), size),
            None => (Box::new(stored), extent.length),
        };
        Box::new(VerifyingReader { reader: flate2::CrcReader::new(reader.take(size)), crc32: extent.crc32 })
    }

    /// Returns a reader of up to `length` bytes from `start`.
    pub fn open_range(&self, start: u64, length: u64) -> ContainerReader {
        ContainerReader { container: self.clone(), position: start, end: start.saturating_add(length) }
    }

    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => {
                let mut file = file.lock();
                file.seek(SeekFrom::Start(position))?;
                file.read(buffer)
            }
            Self::Memory(bytes) => bytes.get(position as usize..).unwrap_or_default().read(buffer),
            Self::Stream(stream) => stream.read_at(position, buffer),
        }
    }

    fn measure_length(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.lock().metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
            Self::Stream(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

impl SequentialStream {
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut state = self.state.lock();
        let (mut reader, current) = match state.take() {
            Some((reader, current)) if current <= position => (reader, current),
            _ => ((self.open)()?, 0),
        };
        let gap = position - current;
        if skip_bytes(&mut reader, gap)? < gap {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the archive ends inside a member"));
        }
        let byte_count = reader.read(buffer)?;
        *state = Some((reader, position + byte_count as u64));
        Ok(byte_count)
    }
}

/// A cursor over a range of a container. Seeking costs nothing until the next read.
#[derive(Clone)]
pub struct ContainerReader {
    container: Container,
    position: u64,
    end: u64,
}

impl Read for ContainerReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.end.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let byte_count = if length == 0 { 0 } else { self.container.read_at(self.position, &mut buffer[..length])? };
        self.position += byte_count as u64;
        Ok(byte_count)
    }
}

impl Seek for ContainerReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.container.measure_length()?.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Fails at the end of a member that is shorter than declared, or whose checksum differs.
struct VerifyingReader {
    reader: flate2::CrcReader<io::Take<Reader>>,
    crc32: Option<u32>,
}

impl Read for VerifyingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.reader.read(buffer)? {
            0 if buffer.is_empty() => Ok(0),
            0 if self.reader.get_ref().limit() > 0 => {
                Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the archive ends inside this member"))
            }
            0 if self.crc32.is_some_and(|expected| expected != self.reader.crc().sum()) => {
                Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum in the archive does not match"))
            }
            byte_count => Ok(byte_count),
        }
    }
}

/// The archives that a job has opened most recently.
#[derive(Default)]
pub struct ContainerCache(Mutex<VecDeque<(PathBuf, MemberAddress, Container)>>);

impl ContainerCache {
    /// Returns a reader of the member at `address` in the archive at `path`. `file` is that archive, just opened.
    pub fn open_member(&self, path: &Path, file: File, address: &[MemberExtent]) -> io::Result<Reader> {
        let (extent, outer_address) = address.split_last().ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.get_or_open_container(path, file, outer_address)?.open_member(*extent))
    }

    fn get_or_open_container(&self, path: &Path, file: File, address: &[MemberExtent]) -> io::Result<Container> {
        if let Some((.., container)) = self.0.lock().iter().find(|cached| cached.0 == path && cached.1 == address) {
            return Ok(container.clone());
        }
        let container = match address.split_last() {
            Some((extent, outer_address)) => {
                self.get_or_open_container(path, file, outer_address)?.open_nested_archive(*extent)
            }
            None => Container::from_file(file)?,
        };
        let mut cached = self.0.lock();
        cached.push_front((path.into(), address.into(), container.clone()));
        cached.truncate(CACHED_CONTAINER_COUNT);
        Ok(container)
    }
}
