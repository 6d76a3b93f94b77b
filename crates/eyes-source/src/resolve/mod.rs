//! From the `files` argument to a list of things to read: paths, ranges, directories, globs, archive members, URLs and standard input.

mod order;
mod range;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use eyes_mask::Masker;
use eyes_text::LineSet;
use globset::{GlobBuilder, GlobMatcher};
pub use order::compute_sort_key;
pub use range::split_range;
use walk::{DirectoryWalk, WalkEntry, WalkFilter};

use crate::access::Access;
use crate::context::SourceContext;
use crate::control::ReadControl;
use crate::environment::{expand_home, make_absolute_path, resolve_links};
use crate::error::{Result, SourceError};
use crate::names::find_file;
use crate::stream::archive::{MemberFilter, has_archive_extension};
use crate::target::{Origin, SkippedFile, Target};

const NO_MATCH: &str = "no file matches; `*` stays within one directory, `**/` goes below";

/// Expands `files` into the targets to read and the files that are skipped.
pub fn resolve_targets(
    files: &[String],
    context: &SourceContext,
    control: &ReadControl,
) -> Result<(Vec<Target>, Vec<SkippedFile>)> {
    let mut resolver = Resolver {
        max_files: context.limits.max_files,
        access: &context.access,
        masker: &context.masker,
        control,
        targets: Vec::new(),
        indexes: HashMap::new(),
        skipped: Vec::new(),
    };
    for argument in files {
        resolver.add_argument(argument)?;
    }
    Ok((resolver.targets, resolver.skipped))
}

struct Resolver<'a> {
    max_files: usize,
    access: &'a Access,
    masker: &'a Masker,
    control: &'a ReadControl,
    targets: Vec<Target>,
    /// Each target's index, by its origin with links resolved and its member filter.
    indexes: HashMap<(Origin, String), usize>,
    skipped: Vec<SkippedFile>,
}

impl Resolver<'_> {
    fn add_argument(&mut self, argument: &str) -> Result<()> {
        if argument.is_empty() {
            return Err(SourceError::EmptyName);
        }
        // A file may really be called `a#L1` or `[id].tsx`, so the literal path goes first.
        if let paths @ [_, ..] = &self.find_readable_paths(argument)[..] {
            return self.add_paths(argument, paths, None);
        }
        let (name, range) = split_range(argument)?;
        let scheme = name.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        match (scheme.as_deref(), &self.find_readable_paths(name)[..]) {
            (Some("http" | "https"), _) => self.add_explicit_file(Origin::Url(name.into()), range, MemberFilter::All),
            (Some(scheme), _) => {
                Err(SourceError::UnsupportedScheme { argument: argument.into(), scheme: scheme.into() })
            }
            _ if name == "-" && self.access.is_command_line() => {
                self.add_explicit_file(Origin::StandardInput, range, MemberFilter::All)
            }
            (_, paths @ [_, ..]) => self.add_paths(argument, paths, range),
            _ if let Some((archive, members)) = self.split_at_archive(name) => {
                self.add_members(argument, archive, members, range)
            }
            _ if is_glob(name) && range.is_none() => self.add_glob(name, &MemberFilter::All),
            _ if is_glob(name) => Err(SourceError::RangeOnSeveralFiles { argument: argument.into(), kind: "glob" }),
            _ => Err(self.explain_missing_file(name)),
        }
    }

    fn list_candidates(&self, name: &str) -> Vec<PathBuf> {
        let path = expand_home(name.as_ref());
        let bases = if path.has_root() { vec![PathBuf::new()] } else { self.access.list_base_directories() };
        bases.iter().map(|base| self.unmask_path(make_absolute_path(&base.join(&path)))).collect()
    }

    /// A name that was masked in a reply is the only one that the agent knows for its file.
    fn unmask_path(&self, path: PathBuf) -> PathBuf {
        let directory = path.ancestors().find(|path| !has_mask(&path.to_string_lossy()));
        match directory.is_some_and(|directory| directory != path && self.access.authorize_path(directory).is_ok()) {
            true => find_file(&path.to_string_lossy(), self.masker),
            false => path,
        }
    }

    /// The command line means the working directory, as a shell would; a server means each of its roots.
    fn find_readable_paths(&self, name: &str) -> Vec<PathBuf> {
        let is_readable = |path: &PathBuf| !name.is_empty() && name != "-" && self.access.authorize_path(path).is_ok();
        let max_count = if self.access.is_command_line() { 1 } else { usize::MAX };
        self.list_candidates(name).into_iter().filter(is_readable).take(max_count).collect()
    }

    fn explain_missing_file(&self, name: &str) -> SourceError {
        let candidates = self.list_candidates(name);
        let path = candidates.iter().find(|path| path.exists()).or(candidates.first());
        let reason = self.access.authorize_path(path.map_or(name.as_ref(), PathBuf::as_path)).err();
        let tried: Vec<_> = candidates.iter().map(|path| path.to_string_lossy()).filter(|path| path != name).collect();
        let tried = if tried.is_empty() { String::new() } else { format!(" (tried {})", tried.join(", ")) };
        let reason = reason.map_or_else(|| "not the name of a file".into(), |reason| reason.to_string());
        SourceError::Rejected { name: name.into(), reason: reason + &tried }
    }

    fn add_paths(&mut self, argument: &str, paths: &[PathBuf], range: Option<LineSet>) -> Result<()> {
        paths.iter().cloned().try_for_each(|path| match (path.is_dir(), &range) {
            (true, Some(_)) => Err(SourceError::RangeOnSeveralFiles { argument: argument.into(), kind: "directory" }),
            (true, None) => {
                self.add_directory_files(argument, &[path], WalkFilter::NotIgnored(Vec::new()), &MemberFilter::All)
            }
            (false, _) => self.add_explicit_file(Origin::File(path), range.clone(), MemberFilter::All),
        })
    }

    fn add_explicit_file(&mut self, origin: Origin, range: Option<LineSet>, members: MemberFilter) -> Result<()> {
        let canonical = origin.as_path().map_or_else(|| origin.clone(), |path| Origin::File(resolve_links(path)));
        let lines = range.unwrap_or_else(LineSet::all);
        self.add_target(canonical, Target { lines, members, ..Target::from_origin(origin) })
    }

    /// A file that several arguments or links lead to is read once, with all the lines that any of them asks for.
    fn add_target(&mut self, canonical: Origin, target: Target) -> Result<()> {
        let index = *self.indexes.entry((canonical, target.members.as_str().into())).or_insert(self.targets.len());
        match self.targets.get_mut(index) {
            Some(earlier) => {
                earlier.merge(&target);
                // `git apply` takes no diff of a link, so the file's own name is the better one.
                if earlier.origin.as_path().is_some_and(Path::is_symlink) {
                    earlier.origin = target.origin;
                    earlier.name_parts = target.name_parts;
                }
            }
            None => self.targets.push(target),
        }
        if self.targets.len() > self.max_files { Err(SourceError::TooManyFiles(self.max_files)) } else { Ok(()) }
    }

    /// Splits `bundle.zip/logs/*.log` after the first part that is a file, or a glob of archives.
    fn split_at_archive<'n>(&self, name: &'n str) -> Option<(&'n str, &'n str)> {
        let mut splits =
            name.match_indices(std::path::is_separator).map(|(offset, _)| (&name[..offset], &name[offset + 1..]));
        splits.find(|(archive, _)| {
            is_glob(archive) && has_archive_extension(archive)
                || self.find_readable_paths(archive).iter().any(|path| path.is_file())
        })
    }

    fn add_members(&mut self, argument: &str, archive: &str, members: &str, range: Option<LineSet>) -> Result<()> {
        let members = match members.replace('\\', "/").trim_end_matches('/') {
            "" => MemberFilter::All,
            pattern if is_glob(pattern) && !has_mask(pattern) => MemberFilter::Glob(compile_glob(argument, pattern)?),
            path => MemberFilter::Path(path.into()),
        };
        match self.find_readable_paths(archive) {
            paths if paths.is_empty() && range.is_some() => {
                Err(SourceError::RangeOnSeveralFiles { argument: argument.into(), kind: "glob" })
            }
            paths if paths.is_empty() => self.add_glob(archive, &members),
            paths => paths
                .into_iter()
                .try_for_each(|path| self.add_explicit_file(Origin::File(path), range.clone(), members.clone())),
        }
    }

    fn add_glob(&mut self, argument: &str, members: &MemberFilter) -> Result<()> {
        let slashed = argument.replace(std::path::MAIN_SEPARATOR, "/");
        let plain_end = slashed.find(is_glob_char).and_then(|at| slashed[..at].rfind('/')).map_or(0, |slash| slash + 1);
        // A directory may really be called `[id]`.
        let ends = slashed.rmatch_indices('/').map(|(slash, _)| slash + 1);
        let mut ends = ends.take_while(|&end| end > plain_end);
        let plain_end = ends.find(|&end| !self.find_readable_paths(&slashed[..end]).is_empty()).unwrap_or(plain_end);
        let directory = if plain_end == 0 { "./" } else { &slashed[..plain_end] };
        let pattern = &slashed[plain_end..];
        if has_mask(pattern) {
            return Err(SourceError::MaskInGlob(argument.into()));
        }
        let depth = if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() };
        let filter = WalkFilter::Matching { glob: compile_glob(argument, pattern)?, depth };

        let bases = self.find_readable_paths(directory);
        if bases.is_empty() {
            return Err(self.explain_missing_file(directory));
        }
        self.add_directory_files(argument, &bases, filter, members)
    }

    /// An argument that leads to no file is listed as skipped, so that a mistyped one does not pass unseen.
    fn add_directory_files(
        &mut self,
        argument: &str,
        bases: &[PathBuf],
        mut filter: WalkFilter,
        members: &MemberFilter,
    ) -> Result<()> {
        let mut has_reached_file = false;
        for base in bases {
            let mut walk = DirectoryWalk::new(base, self.access, self.control, &mut filter);
            walk.visit_all_entries(&mut |found| match found {
                WalkEntry::File(canonical_path, target) => {
                    self.add_target(Origin::File(canonical_path), Target { members: members.clone(), ..target })
                }
                WalkEntry::Skipped(file) => {
                    self.skipped.push(file);
                    Ok(())
                }
            })?;
            has_reached_file |= walk.has_reached_file;
        }
        if !has_reached_file {
            let reason =
                if matches!(filter, WalkFilter::Matching { .. }) { NO_MATCH } else { "no file in the directory" };
            self.skipped.push(SkippedFile { name: argument.into(), reason: reason.into(), is_damaged_archive: false });
        }
        Ok(())
    }
}

fn compile_glob(argument: &str, pattern: &str) -> Result<GlobMatcher> {
    match GlobBuilder::new(pattern).literal_separator(true).case_insensitive(cfg!(windows)).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(SourceError::InvalidGlob { argument: argument.into(), cause: error.kind().to_string() }),
    }
}

fn has_mask(name: &str) -> bool {
    eyes_mask::find_mask_spans(name).next().is_some()
}

fn is_glob(name: &str) -> bool {
    name.trim_start_matches(r"\\?\").contains(is_glob_char)
}

fn is_glob_char(c: char) -> bool {
    matches!(c, '*' | '?' | '[' | '{')
}
