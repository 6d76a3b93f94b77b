//! OLE compound files, which hold DOC, XLS, PPT and MSG.
//!
//! Many programs write them with an unsorted directory, a short last sector or stale table entries. Office opens such
//! files, so this reader validates only the chains that it follows. The `cfb` crate (0.17) opens the same 16 public test
//! files, but rejects a file whose last sector is short, which this reader accepts.

use std::rc::Rc;

use crate::DecodeError;
use crate::common::binary::ByteReader;
use crate::limits::Quota;

const END_OF_CHAIN: usize = 0xFFFF_FFFA;
const ENTRY_BYTES: usize = 128;
const MINI_SECTOR_BYTES: usize = 64;
/// Shorter streams are stored in the mini stream.
const MINI_CUTOFF: usize = 4096;

struct File<'a> {
    sectors: &'a [u8],
    sector_bytes: usize,
    table: Vec<u8>,
    mini_sectors: Vec<u8>,
    mini_table: Vec<u8>,
    entries: Vec<Entry>,
    quota: &'a Quota,
}

#[derive(Default)]
struct Entry {
    name: String,
    is_stream: bool,
    start: usize,
    size: usize,
    children: Vec<usize>,
}

/// A storage (directory) within a compound file.
#[derive(Clone)]
pub struct Storage<'a> {
    file: Rc<File<'a>>,
    index: usize,
}

impl<'a> Storage<'a> {
    /// Parses the compound file in `bytes` and returns its root storage.
    pub fn open(bytes: &'a [u8], quota: &'a Quota) -> Result<Self, DecodeError> {
        let sector_bytes = if bytes.read_u16(30) == 12 { 4096 } else { 512 };
        let sectors = bytes.get_tail(sector_bytes);
        let table = read_allocation_table(bytes, sectors, sector_bytes);
        let follow = |start, size| read_chain(sectors, sector_bytes, &table, start, size);
        let entries = parse_directory(&follow(bytes.read_u32(48), sectors.len()))?;
        quota.consume_entries(entries.len() as u64)?;
        let root = entries.first().filter(|root| !root.children.is_empty());
        let root = root.ok_or_else(|| DecodeError::from_defect("its directory is missing"))?;
        let mini_sectors = follow(root.start, sectors.len());
        let mini_table = follow(bytes.read_u32(60), sectors.len());
        let file = File { sectors, sector_bytes, table, mini_sectors, mini_table, entries, quota };
        Ok(Storage { file: Rc::new(file), index: 0 })
    }

    /// Whether this storage has a child `name`, ignoring case.
    pub fn has_entry(&self, name: &str) -> bool {
        self.find_entry(name).is_some()
    }

    /// Whether the name of any child starts with `prefix`.
    pub fn has_entry_with_prefix(&self, prefix: &str) -> bool {
        self.iter_children().any(|(_, entry)| entry.name.starts_with(prefix))
    }

    /// Reads the stream `name`, which must exist.
    pub fn read_stream(&self, name: &str) -> Result<Vec<u8>, DecodeError> {
        self.read_optional_stream(name)?.ok_or_else(|| DecodeError::from_defect(format!("it has no {name} stream")))
    }

    /// Reads the stream `name` if it exists.
    pub fn read_optional_stream(&self, name: &str) -> Result<Option<Vec<u8>>, DecodeError> {
        let Some((_, entry)) = self.find_entry(name).filter(|(_, entry)| entry.is_stream) else { return Ok(None) };
        let file = &*self.file;
        let bytes = if entry.size < MINI_CUTOFF {
            read_chain(&file.mini_sectors, MINI_SECTOR_BYTES, &file.mini_table, entry.start, entry.size)
        } else {
            read_chain(file.sectors, file.sector_bytes, &file.table, entry.start, entry.size.min(file.sectors.len()))
        };
        file.quota.consume_bytes(bytes.len() as u64)?;
        if bytes.len() < entry.size {
            return Err(DecodeError::from_defect("a stream ends early"));
        }
        Ok(Some(bytes))
    }

    /// Returns the child storages whose names start with `prefix`, sorted by name.
    pub fn list_storages(&self, prefix: &str) -> Vec<Storage<'a>> {
        let matching = self.iter_children().filter(|(_, entry)| !entry.is_stream && entry.name.starts_with(prefix));
        matching.map(|(index, _)| Storage { file: self.file.clone(), index }).collect()
    }

    fn find_entry(&self, name: &str) -> Option<(usize, &Entry)> {
        self.iter_children().find(|(_, entry)| entry.name.eq_ignore_ascii_case(name))
    }

    fn iter_children(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.file.entries[self.index].children.iter().map(|index| (*index, &self.file.entries[*index]))
    }
}

/// The header lists the table's first 109 sectors, and a chain of further sectors lists the rest.
fn read_allocation_table(header: &[u8], sectors: &[u8], sector_bytes: usize) -> Vec<u8> {
    let sector = |number: usize| sectors.get_slice(number.saturating_mul(sector_bytes), sector_bytes);
    let mut table = Vec::new();
    let mut listed = header.get_slice(76, 436);
    let mut next = header.read_u32(68);
    let needed = sectors.len().div_ceil(sector_bytes) * 4;
    while !listed.is_empty() {
        for number in listed.chunks(4).map(|number| number.read_u32(0)) {
            if number >= END_OF_CHAIN || table.len() >= needed {
                return table;
            }
            let end = table.len() + sector_bytes;
            table.extend_from_slice(sector(number));
            table.resize(end, 0xFF);
        }
        (listed, next) = (sector(next).get_slice(0, sector_bytes - 4), sector(next).read_u32(sector_bytes - 4));
    }
    table
}

/// Reads up to `size` bytes of the sector chain at `start`. The size also bounds a cyclic chain.
fn read_chain(sectors: &[u8], sector_bytes: usize, table: &[u8], start: usize, size: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut number = start;
    while bytes.len() < size && number < table.len() / 4 {
        let sector = sectors.get_slice(number * sector_bytes, sector_bytes);
        bytes.extend_from_slice(sector.get_slice(0, size - bytes.len()));
        if sector.len() < sector_bytes {
            break;
        }
        number = table.read_u32(number * 4);
    }
    bytes
}

/// Parses the directory entries. Each gets at most one parent, so cyclic links still give a tree.
fn parse_directory(bytes: &[u8]) -> Result<Vec<Entry>, DecodeError> {
    let raw: Vec<&[u8]> = bytes.as_chunks::<ENTRY_BYTES>().0.iter().map(|entry| &entry[..]).collect();
    let mut entries: Vec<Entry> = raw.iter().map(parse_entry).collect();
    let mut is_placed = vec![false; raw.len()];
    let mut pending: Vec<_> = raw.first().map(|root| (0, root.read_u32(76))).into_iter().collect();
    while let Some((parent, index)) = pending.pop() {
        if (raw.len()..END_OF_CHAIN).contains(&index) {
            return Err(DecodeError::from_defect("its directory ends early"));
        }
        if (1..raw.len()).contains(&index) && !std::mem::replace(&mut is_placed[index], true) {
            entries[parent].children.push(index);
            pending.extend([
                (parent, raw[index].read_u32(68)),
                (parent, raw[index].read_u32(72)),
                (index, raw[index].read_u32(76)),
            ]);
        }
    }
    for index in 0..entries.len() {
        let mut children = std::mem::take(&mut entries[index].children);
        children.sort_by_key(|child| &entries[*child].name);
        entries[index].children = children;
    }
    Ok(entries)
}

fn parse_entry(raw: &&[u8]) -> Entry {
    Entry {
        name: raw.get_slice(0, 64).decode_utf16().split('\0').next().unwrap_or_default().to_owned(),
        is_stream: raw[66] == 2,
        start: raw.read_u32(116),
        size: raw.read_u32(120),
        children: Vec::new(),
    }
}
