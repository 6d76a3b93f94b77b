//! Walking a directory for the files below it.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use globset::GlobMatcher;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::order::compute_sort_key;
use crate::access::Access;
use crate::control::ReadControl;
use crate::environment::resolve_links;
use crate::error::{ReadError, Result};
use crate::target::{Origin, SkippedFile, Target};

const IGNORED: &str = "in an ignore file; name it or use a glob to read it";
const LINKED_DIRECTORY: &str = "a link to a directory; name it to read it";

/// Which files below a directory are requested.
pub enum WalkFilter {
    /// Those that no ignore file excludes. The rules are those of the directories being visited.
    NotIgnored(Vec<Gitignore>),
    Matching {
        glob: GlobMatcher,
        depth: usize,
    },
}

pub enum WalkEntry {
    /// A file to read, and its path with links resolved.
    File(PathBuf, Target),
    Skipped(SkippedFile),
}

pub struct DirectoryWalk<'a> {
    base: &'a Path,
    access: &'a Access,
    control: &'a ReadControl,
    filter: &'a mut WalkFilter,
    /// Whether the filter has matched any file, even a skipped one.
    pub has_reached_file: bool,
}

impl<'a> DirectoryWalk<'a> {
    /// Creates a walk of the directory `base` under `access` and `filter`.
    pub fn new(base: &'a Path, access: &'a Access, control: &'a ReadControl, filter: &'a mut WalkFilter) -> Self {
        Self { base, access, control, filter, has_reached_file: false }
    }

    /// Calls `visit` on everything below the base directory, in reading order.
    pub fn visit_all_entries(&mut self, visit: &mut dyn FnMut(WalkEntry) -> Result<()>) -> Result<()> {
        self.visit_directory(self.base, &resolve_links(self.base), 1, visit)
    }

    /// `depth` is the number of parts in the paths of the entries of `directory`, counted from the base.
    fn visit_directory(
        &mut self,
        directory: &Path,
        canonical_directory: &Path,
        depth: usize,
        visit: &mut dyn FnMut(WalkEntry) -> Result<()>,
    ) -> Result<()> {
        self.control.check_cancelled()?;
        let entries = match list_sorted_entries(directory) {
            Ok(entries) => entries,
            Err(error) => {
                let reason = ReadError::from(error).to_string();
                return visit(WalkEntry::Skipped(SkippedFile {
                    name: directory.to_string_lossy().into(),
                    reason,
                    is_damaged_archive: false,
                }));
            }
        };
        let has_rules = self.push_ignore_rules(directory, &entries);
        for (path, kind) in entries {
            let relative = path.strip_prefix(self.base).unwrap_or(&path);
            let is_directory = kind.is_dir() || kind.is_symlink() && path.is_dir();
            let skip_reason = match &*self.filter {
                WalkFilter::Matching { depth: max_depth, .. } if is_directory && depth >= *max_depth => continue,
                WalkFilter::Matching { glob, .. } if !is_directory && !glob.is_match(relative) => continue,
                _ if self.access.is_denied(&path) => Some(ReadError::Denied.to_string()),
                WalkFilter::NotIgnored(rules) if is_ignored(rules, &path, is_directory) => Some(IGNORED.into()),
                _ if is_directory && kind.is_symlink() => Some(LINKED_DIRECTORY.into()),
                _ => None,
            };
            self.has_reached_file |= !is_directory;
            let canonical_path = canonical_directory.join(path.file_name().unwrap_or_default());
            if let Some(reason) = skip_reason {
                let name = format!("{}{}", relative.display(), if is_directory { "/" } else { "" });
                visit(WalkEntry::Skipped(SkippedFile { name, reason, is_damaged_archive: false }))?;
            } else if is_directory {
                self.visit_directory(&path, &canonical_path, depth + 1, visit)?;
            } else {
                let known_path = (!kind.is_symlink()).then_some(canonical_path);
                let resolved = known_path.clone().unwrap_or_else(|| resolve_links(&path));
                let target = Target::from_origin(Origin::File(path));
                visit(WalkEntry::File(
                    resolved,
                    Target { canonical_path: known_path, name_parts: depth, is_explicit: false, ..target },
                ))?;
            }
        }
        if let (WalkFilter::NotIgnored(rules), true) = (&mut *self.filter, has_rules) {
            rules.pop();
        }
        Ok(())
    }

    /// Adds the rules of a directory's own ignore files, and returns whether it has any. Rules above a named directory
    /// do not count: naming it overrules them.
    fn push_ignore_rules(&mut self, directory: &Path, entries: &[(PathBuf, FileType)]) -> bool {
        let WalkFilter::NotIgnored(rules) = &mut *self.filter else { return false };
        let mut builder = None;
        for (path, _) in entries {
            if (path.ends_with(".gitignore") || path.ends_with(".ignore")) && path.is_file() {
                builder.get_or_insert_with(|| GitignoreBuilder::new(directory)).add(path);
            }
        }
        let own_rules = builder.and_then(|builder| builder.build().ok());
        own_rules.map(|own_rules| rules.push(own_rules)).is_some()
    }
}

fn list_sorted_entries(directory: &Path) -> std::io::Result<Vec<(PathBuf, FileType)>> {
    let mut entries = Vec::new();
    for entry in std::fs::read_dir(directory)? {
        let entry = entry?;
        entries.push((entry.path(), entry.file_type()?));
    }
    entries.sort_by_cached_key(|(path, _)| compute_sort_key(&path.file_name().unwrap_or_default().to_string_lossy()));
    Ok(entries)
}

fn is_ignored(rules: &[Gitignore], path: &Path, is_directory: bool) -> bool {
    let mut matches = rules.iter().rev().map(|rules| rules.matched(path, is_directory));
    matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
}
