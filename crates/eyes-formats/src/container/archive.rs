//! ZIP archives, decompressed one entry at a time within the quota.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::common::encoding;
use crate::limits::Quota;
use crate::{DecodeError, HEAD_BYTES};

/// An opened ZIP archive. Entry names are matched without regard to case, slashes or percent-encoding.
pub struct Archive<'a> {
    /// Cloned for each read, which shares the directory.
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// The files, in the archive's order.
    pub names: Vec<String>,
    index_by_key: HashMap<String, usize>,
    quota: &'a Quota,
}

impl<'a> Archive<'a> {
    /// Reads the central directory of `bytes`.
    pub fn open(bytes: &'a [u8], quota: &'a Quota) -> Result<Self, DecodeError> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(convert_zip_error)?;
        quota.consume_entries(zip.len() as u64)?;
        let mut names: Vec<String> = zip.file_names().map(|name| name.unwrap_or_default().into_owned()).collect();
        let index_by_key = names.iter().enumerate().map(|(index, name)| (normalize_name(name), index)).collect();
        names.retain(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/"));
        Ok(Archive { zip, names, index_by_key, quota })
    }

    /// Whether the entry `name` exists.
    pub fn has_entry(&self, name: &str) -> bool {
        self.index_by_key.contains_key(&normalize_name(name))
    }

    /// Decompresses the entry `name`.
    pub fn read_entry(&self, name: &str) -> Result<Vec<u8>, DecodeError> {
        let index = self
            .index_by_key
            .get(&normalize_name(name))
            .ok_or_else(|| DecodeError::from_defect("a part is missing"))?;
        let mut zip = self.zip.clone();
        let entry = zip.by_index(*index).map_err(convert_zip_error)?;
        let size = entry.size();
        self.quota.consume_bytes(size)?;
        let mut bytes = Vec::with_capacity(size.min(1 << 26) as usize + 1);
        // Reading one extra byte triggers the checksum test and detects an understated size.
        match entry.take(size + 1).read_to_end(&mut bytes) {
            Ok(read) if read as u64 <= size => Ok(bytes),
            _ => Err(DecodeError::from_defect("a part cannot be decompressed")),
        }
    }

    /// Decompresses the first `HEAD_BYTES` of the entry `name`, for type detection.
    pub fn read_entry_head(&self, name: &str) -> Vec<u8> {
        let mut zip = self.zip.clone();
        let mut head = Vec::new();
        if let Some(entry) = self.index_by_key.get(&normalize_name(name)).and_then(|index| zip.by_index(*index).ok()) {
            // Bytes read before an error are still a valid prefix.
            let _ = entry.take(HEAD_BYTES as u64).read_to_end(&mut head);
        }
        head
    }

    /// Decompresses the entry `name` and decodes it by its XML declaration.
    pub fn read_xml_entry(&self, name: &str) -> Result<String, DecodeError> {
        let bytes = self.read_entry(name)?;
        Ok(encoding::decode_text(&bytes, encoding::parse_xml_declaration(&bytes), None)?.into_owned())
    }
}

/// Returns the lookup key for `name`. Office ignores case and slash direction, and producers differ on escaping.
fn normalize_name(name: &str) -> String {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    name.replace('\\', "/").trim_start_matches('/').to_lowercase()
}

fn convert_zip_error(error: ZipError) -> DecodeError {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => DecodeError::from_encrypted_file(),
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            DecodeError::from_unsupported_format("a ZIP archive of a rare kind")
        }
        _ => DecodeError::from_defect("its ZIP directory cannot be read"),
    }
}

/// Resolves the relative reference `link` against the entry name `from`.
pub fn resolve_path(from: &str, link: &str) -> String {
    let mut path: Vec<&str> = if link.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for step in link.split('#').next().unwrap_or_default().split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}
