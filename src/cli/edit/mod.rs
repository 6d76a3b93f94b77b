//! Changes a few values in a settings file, ours or a client's, and keeps everything else as it was written.

mod json;
mod markdown;
mod toml;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use serde_json::Value;

use super::error::{CommandError, FileError, SyntaxError};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A parsed file that preserves its comments and layout. A key is a path of member names and array indexes.
trait Syntax: std::fmt::Display {
    fn get(&self, key: &[&str]) -> Option<Value>;
    /// Returns `None` if a parent of `key` is not an object.
    fn set_value(&mut self, key: &[&str], value: &Value) -> Option<()>;
    fn remove(&mut self, key: &[&str]);
}

/// A file that is being edited in memory, with a description of the changes so far.
pub struct SettingsFile {
    path: PathBuf,
    syntax: Box<dyn Syntax>,
    has_byte_order_mark: bool,
    has_crlf: bool,
    has_new_secret: bool,
    changes: Vec<String>,
}

/// An edit is a function, so that it can be previewed, and later applied to the file's current content.
pub trait Edit: Fn(&mut SettingsFile) -> Result<(), CommandError> {}

impl<F: Fn(&mut SettingsFile) -> Result<(), CommandError>> Edit for F {}

/// Returns the changes that `edit` would make, as masked lines.
pub fn preview_edit(path: &Path, edit: &dyn Edit) -> Result<Vec<String>, CommandError> {
    Ok(SettingsFile::load_and_edit_file(path, edit)?.changes)
}

/// Applies `edit` to the file at `path`, and returns the changes.
pub fn apply_edit(path: &Path, edit: &dyn Edit) -> Result<Vec<String>, CommandError> {
    if preview_edit(path, edit)?.is_empty() {
        return Ok(Vec::new());
    }
    let convert_error = |cause| FileError::Write { path: path.into(), cause };
    // A symbolic link, as dotfile managers create, is preserved.
    let target = fs::canonicalize(path).or_else(|_| fs::read_link(path).map(|to| path.with_file_name("").join(to)));
    let target = target.unwrap_or_else(|_| path.into());
    let directory = target.with_file_name("");
    fs::create_dir_all(&directory).map_err(convert_error)?;
    // The lock serialises concurrent commands. Windows cannot lock a directory.
    let _lock = fs::File::open(&directory).inspect(|directory| drop(directory.lock()));
    let file = SettingsFile::load_and_edit_file(path, edit)?;
    file.write_file_atomically(&target, &directory).map_err(convert_error)?;
    Ok(file.changes)
}

impl SettingsFile {
    fn load_and_edit_file(path: &Path, edit: &dyn Edit) -> Result<Self, CommandError> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| FileError::Read { path: path.into(), cause })?,
        };
        let (text, _, has_bad_bytes) = UTF_8.decode(&bytes);
        let syntax = match path.extension() {
            _ if has_bad_bytes => Err(SyntaxError::NotUtf8),
            Some(extension) if extension == "toml" => toml::parse(&text),
            Some(extension) if extension == "md" => Ok(markdown::parse(&text)),
            _ => json::parse(&text),
        };
        let mut file = Self {
            path: path.into(),
            syntax: syntax.map_err(|cause| FileError::Syntax { path: path.into(), cause })?,
            has_byte_order_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            has_crlf: text.contains("\r\n"),
            has_new_secret: false,
            changes: Vec::new(),
        };
        edit(&mut file)?;
        Ok(file)
    }

    /// Returns the path from which the file was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the edited text, with the file's own line endings.
    pub fn text(&self) -> String {
        let text = self.syntax.to_string();
        if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }

    /// Returns the value at `key`, if there is one.
    pub fn get(&self, key: &[&str]) -> Option<Value> {
        self.syntax.get(key)
    }

    /// Sets `key`. An index equal to an array's length appends to it.
    pub fn set_value(&mut self, key: &[&str], value: impl Into<Value>) -> Result<(), FileError> {
        let value = value.into();
        if self.get(key).as_ref() != Some(&value) {
            self.record_removal(key);
            self.write_value(key, &value)?;
            self.record_change('+', key, &value);
        }
        Ok(())
    }

    /// As `set`, but the value is never shown, and the file becomes private to this user.
    pub fn set_secret(&mut self, key: &[&str], secret: &str) -> Result<(), FileError> {
        if self.get(key).is_none_or(|value| value != secret) {
            self.write_value(key, &secret.into())?;
            self.changes.push(format!("  + {}: (not shown)", key.join(".")));
            self.has_new_secret = true;
        }
        Ok(())
    }

    /// Removes the value at `key`, if there is one.
    pub fn remove(&mut self, key: &[&str]) {
        self.record_removal(key);
        self.syntax.remove(key);
    }

    /// Removes the list or object at `key`, and then its parents, while they are empty.
    pub fn remove_if_empty(&mut self, key: &[&str]) {
        for length in (1..=key.len()).rev() {
            match self.get(&key[..length]) {
                Some(Value::Array(items)) if items.is_empty() => self.syntax.remove(&key[..length]),
                Some(Value::Object(members)) if members.is_empty() => self.syntax.remove(&key[..length]),
                _ => break,
            }
        }
    }

    fn write_value(&mut self, key: &[&str], value: &Value) -> Result<(), FileError> {
        self.syntax
            .set_value(key, value)
            .ok_or_else(|| FileError::ParentType { path: self.path.clone(), key: key.join(".") })
    }

    fn record_removal(&mut self, key: &[&str]) {
        if let Some(old) = self.get(key) {
            self.record_change('-', key, &old);
        }
    }

    fn record_change(&mut self, sign: char, key: &[&str], value: &Value) {
        let change = match value.as_str().filter(|text| text.contains('\n')) {
            Some(text) => text.lines().map(|line| format!("  {sign} {line}")).collect::<Vec<_>>().join("\n"),
            None => format!("  {sign} {}: {value}", key.join(".")),
        };
        self.changes.push(crate::mask_with_defaults(change).into_string());
    }

    /// Replaces the file atomically, so that a full disk or a crash cannot truncate it.
    fn write_file_atomically(&self, target: &Path, directory: &Path) -> std::io::Result<()> {
        let mut new = tempfile::NamedTempFile::new_in(directory)?;
        if let Ok(old) = fs::metadata(target) {
            if old.permissions().readonly() {
                return Err(std::io::Error::other("it is read-only"));
            }
            // Under sudo this preserves the owner. For other users it has no effect.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(new.as_file(), Some(old.uid()), Some(old.gid())).ok();
            }
            if !self.has_new_secret {
                new.as_file().set_permissions(old.permissions())?;
            }
        }
        write!(new, "{}{}", if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" }, self.text())?;
        new.as_file().sync_all()?;
        new.persist(target).map(drop).map_err(|error| error.error)
    }
}
