//! What an argument resolves to.

use std::path::{Path, PathBuf};

use eyes_text::LineSet;

use crate::stream::archive::MemberFilter;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    File(PathBuf),
    Url(String),
    StandardInput,
}

#[derive(Debug, Clone)]
pub struct Target {
    pub origin: Origin,
    /// The path with no links in it, where a walk has found that out. Resolving each of thousands again is slow.
    pub canonical_path: Option<PathBuf>,
    /// How many of the path's last parts make its short name.
    pub name_parts: usize,
    /// The caller named it, so that the job fails if it cannot be read.
    pub is_explicit: bool,
    pub lines: LineSet,
    /// What to read of it, if it is an archive.
    pub members: MemberFilter,
}

/// A file that a directory or glob reached and the job did not read.
#[derive(Debug)]
pub struct SkippedFile {
    pub name: String,
    pub reason: String,
    /// It stands for the members after the damage in an archive, whose names are not known.
    pub is_damaged_archive: bool,
}

impl Origin {
    /// Returns the path if the origin is a file.
    pub fn as_path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Url(_) | Self::StandardInput => None,
        }
    }
}

impl Target {
    /// A target that the caller named, with all its lines.
    pub fn from_origin(origin: Origin) -> Self {
        Self {
            origin,
            canonical_path: None,
            name_parts: 1,
            is_explicit: true,
            lines: LineSet::all(),
            members: MemberFilter::All,
        }
    }

    /// Returns whether only some lines of the target are requested.
    pub fn has_range(&self) -> bool {
        self.lines != LineSet::all()
    }

    /// Returns the target for member `name` of this archive. Its origin only names it, and is never opened.
    pub fn to_member(&self, name: &str, is_explicit: bool) -> Self {
        let origin = match &self.origin {
            Origin::File(path) => Origin::File(format!("{}/{name}", path.display()).into()),
            Origin::Url(url) => Origin::Url(format!("{}/{name}", url.split(['?', '#']).next().unwrap_or_default())),
            Origin::StandardInput => Origin::File(format!("stdin/{name}").into()),
        };
        let name_parts = self.name_parts + name.split('/').count();
        Self { name_parts, is_explicit, lines: self.lines.clone(), ..Self::from_origin(origin) }
    }

    /// Adds what `other`, which leads to the same file, asks for.
    pub fn merge(&mut self, other: &Self) {
        self.is_explicit |= other.is_explicit;
        self.lines = self.lines.union(&other.lines);
    }
}
