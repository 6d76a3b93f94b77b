//! What may be read: the read roots, the deny list, and opening a file without being tricked by links.

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::environment::{expand_home, resolve_existing_prefix, resolve_links};
use crate::error::{ReadError, Result, SourceError};

/// Denied at any depth, as a directory or a file. All lists are lower case.
#[rustfmt::skip]
const DENIED_NAMES: &[&str] = &[
    ".git", ".hg", ".svn", "node_modules", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store",
    ".storage", "keychains", "keyrings", "secrets.yaml", "secrets.yml", "secrets.json", "secrets.toml", ".netrc", "_netrc",
    ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".git-credentials", ".htpasswd", ".vault-token", ".credentials.json",
    ".claude.json", "credentials.json", "credentials.toml", "application_default_credentials.json", "logins.json",
    "login data", "wallet.dat", "sasl_passwd",
];
const DENIED_PREFIXES: &[&str] = &[".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
#[rustfmt::skip]
const DENIED_SUFFIXES: &[&str] = &[
    ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".kdb", ".tfstate", ".tfstate.backup",
    ".db", ".db-wal", ".db-shm", ".sqlite", ".sqlite3", ".sqlite-wal", ".sqlite-shm",
];
const DENIED_PATH_SUFFIXES: &[&str] =
    &["etc/shadow", "etc/gshadow", "gh/hosts.yml", ".codex/auth.json", ".docker/config.json"];
/// A compressed copy or a backup is denied with its original.
const COPY_SUFFIXES: &[&str] = &[".gz", ".zst", ".bz2", ".xz", ".bak", ".backup", ".old", ".orig", ".save", "~"];

/// The settings that decide what may be read.
#[derive(Debug, Clone, Copy)]
pub struct AccessRules<'a> {
    pub read_roots: &'a [PathBuf],
    /// Directories that are readable by absolute path. Relative paths are not resolved against them.
    pub auxiliary_roots: &'a [PathBuf],
    pub deny_globs: &'a [String],
    pub state_directory: &'a Path,
    /// On the command line, the person who names a file may read it, inside the roots or not.
    pub is_command_line: bool,
}

/// Decides which paths may be read, and opens them.
pub struct Access {
    /// Each root as configured, and with links resolved.
    roots: Vec<(PathBuf, PathBuf)>,
    /// [`AccessRules::auxiliary_roots`], with links resolved.
    auxiliary_roots: Vec<PathBuf>,
    is_command_line: bool,
    deny_globs: Vec<String>,
    user_denied: GlobSet,
    state_dir: PathBuf,
}

impl Access {
    /// Compiles `rules`. It fails on an invalid glob.
    pub fn new(rules: AccessRules<'_>) -> Result<Self> {
        Ok(Self {
            roots: rules.read_roots.iter().map(|root| (root.clone(), resolve_links(root))).collect(),
            auxiliary_roots: rules.auxiliary_roots.iter().map(|root| resolve_links(root)).collect(),
            is_command_line: rules.is_command_line,
            deny_globs: rules.deny_globs.to_vec(),
            user_denied: compile_deny_globs(rules.deny_globs)?,
            state_dir: resolve_links(rules.state_directory),
        })
    }

    pub(crate) fn is_command_line(&self) -> bool {
        self.is_command_line
    }

    pub(crate) fn deny_globs(&self) -> &[String] {
        &self.deny_globs
    }

    /// The directories that a relative path may be relative to.
    pub fn list_base_directories(&self) -> Vec<PathBuf> {
        let here = std::env::current_dir().ok().filter(|_| self.is_command_line);
        let directory = |root: &PathBuf| if root.is_file() { root.with_file_name("") } else { root.clone() };
        let mut bases: Vec<_> = here.into_iter().chain(self.roots.iter().map(|(root, _)| directory(root))).collect();
        bases.dedup();
        bases
    }

    /// The path with links resolved, if it may be read; else the reason.
    pub fn authorize_path(&self, path: &Path) -> Result<PathBuf, ReadError> {
        // Windows signs in to a network share as soon as its path is looked at.
        if cfg!(windows) && is_network_share(&path.to_string_lossy()) {
            self.require_root(path)?;
        }
        let canonical = dunce::canonicalize(path);
        // What lies outside the roots gets one answer, whether it exists or not.
        let nearest = || path.ancestors().find_map(|ancestor| dunce::canonicalize(ancestor).ok()).unwrap_or_default();
        self.require_root(&canonical.as_ref().map_or_else(|_| nearest(), PathBuf::clone))?;
        // A shell's `<(command)` exists, but has no path to resolve to.
        let canonical =
            canonical.map_err(|error| if path.exists() { ReadError::NotRegularFile } else { error.into() })?;
        if self.is_denied(path) || self.is_denied(&canonical) {
            return Err(ReadError::Denied);
        }
        Ok(canonical)
    }

    /// As [`Self::authorize_path`], for text that was stored from a file which may be gone.
    pub fn authorize_stored_path(&self, path: &Path) -> Result<(), ReadError> {
        match self.authorize_path(path) {
            Err(_) if !path.exists() && !self.is_denied(path) => self.require_root(path),
            admitted => admitted.map(drop),
        }
    }

    /// Opens a regular file that may be read.
    pub fn open_file(&self, path: &Path) -> Result<File, ReadError> {
        open_verified_path(&self.authorize_path(path)?)
    }

    /// The same, sooner, where the path with its links resolved is known. Opening verifies that it still is `real`.
    pub fn open_resolved_file(&self, path: &Path, canonical: &Path) -> Result<File, ReadError> {
        let is_allowed = self.require_root(canonical).is_ok()
            && !self.is_denied(path)
            && (canonical == path || !self.is_denied(canonical));
        if is_allowed { open_verified_path(canonical) } else { self.open_file(path) }
    }

    /// Returns whether `path` is on the deny list.
    pub fn is_denied(&self, path: &Path) -> bool {
        let lower = path.to_string_lossy().to_lowercase().replace('\\', "/");
        let name = lower.rsplit('/').next().unwrap_or_default();
        let ends_with_parts = |tail: &&str| lower.strip_suffix(tail).is_some_and(|rest| rest.ends_with('/'));
        lower.split('/').any(|part| DENIED_NAMES.contains(&part))
            || DENIED_PREFIXES.iter().any(|start| name.starts_with(start))
            || DENIED_SUFFIXES.iter().any(|end| name.ends_with(end))
            || DENIED_PATH_SUFFIXES.iter().any(ends_with_parts)
            || lower.starts_with("/proc/") && matches!(name, "environ" | "mem" | "kcore")
            || is_inside(path, &self.state_dir)
            || !self.user_denied.is_empty() && path.ancestors().any(|part| self.user_denied.is_match(part))
            || COPY_SUFFIXES
                .iter()
                .find_map(|end| lower.strip_suffix(end))
                .is_some_and(|path| self.is_denied(path.as_ref()))
    }

    fn require_root(&self, path: &Path) -> Result<(), ReadError> {
        if self.is_command_line
            || self.roots.iter().any(|(root, canonical)| is_inside(path, canonical) || is_inside(path, root))
            || self.auxiliary_roots.iter().any(|root| is_inside(path, root))
        {
            return Ok(());
        }
        let roots: Vec<_> = self.roots.iter().map(|(root, _)| root.to_string_lossy()).collect();
        Err(if roots.is_empty() { ReadError::NoReadRoots } else { ReadError::OutsideRoots(roots.join(", ")) })
    }
}

/// The user's `deny_globs`. One that is not absolute matches at any depth, as in `.gitignore`.
pub fn compile_deny_globs(globs: &[String]) -> Result<GlobSet> {
    let invalid = |error: globset::Error| SourceError::InvalidDenyGlob(error.to_string());
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        let glob = expand_home(glob.trim_start_matches("./").trim_end_matches('/').as_ref());
        let anywhere = if glob.has_root() || glob.starts_with("**") { "" } else { "**/" };
        let glob = format!("{anywhere}{}", glob.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        set.add(GlobBuilder::new(&glob).case_insensitive(true).literal_separator(true).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// Opens `real`, a path with no links in it, unless it has since been swapped for one or is not a regular file.
fn open_verified_path(canonical: &Path) -> Result<File, ReadError> {
    let mut options = OpenOptions::new();
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOFOLLOW);
    let file = options
        .read(true)
        .open(canonical)
        .map_err(|e| if canonical.is_symlink() { ReadError::ReplacedByLink } else { e.into() })?;
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Err(ReadError::NotRegularFile);
    }
    // Linux says which file the handle really is; elsewhere, the path is resolved once more.
    #[cfg(target_os = "linux")]
    let opened = std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file))).ok();
    #[cfg(not(target_os = "linux"))]
    let opened = None;
    match opened.or_else(|| dunce::canonicalize(canonical).ok()) {
        Some(opened) if opened == canonical => Ok(file),
        _ => Err(ReadError::ReplacedByLink),
    }
}

/// Returns the one of `roots` that contains `path`, with links resolved.
pub fn find_enclosing_root(path: &Path, roots: &[PathBuf]) -> Option<PathBuf> {
    let resolved = resolve_existing_prefix(path);
    roots.iter().map(|root| resolve_existing_prefix(root)).find(|root| is_inside(&resolved, root))
}

/// Whether `path` is `root` or lies below it. Links are not resolved.
pub fn is_inside(path: &Path, root: &Path) -> bool {
    if cfg!(windows) {
        is_under_root_on_windows(&path.to_string_lossy(), &root.to_string_lossy())
    } else {
        path.starts_with(root)
    }
}

fn is_under_root_on_windows(path: &str, root: &str) -> bool {
    let path = normalize_windows_path(path);
    let root = normalize_windows_path(root);
    path.starts_with(&root) && !path.contains("/../")
}

fn is_network_share(path: &str) -> bool {
    normalize_windows_path(path).starts_with("//")
}

/// One spelling for the many that Windows has: lower case, no `\\?\`, forward slashes, and one at the end.
fn normalize_windows_path(path: &str) -> String {
    let path = path.to_lowercase().replace('\\', "/");
    let path = path
        .strip_prefix("//?/unc/")
        .map_or_else(|| path.trim_start_matches("//?/").into(), |share| format!("//{share}"));
    format!("{}/", path.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalizes_equivalent_windows_paths() {
        assert!(is_under_root_on_windows("c:/logs/a.log", r"\\?\C:\logs"));
        assert!(is_under_root_on_windows(r"\\?\UNC\nas\share\sub\a.log", r"\\nas\share\"));
        assert!(!is_under_root_on_windows(r"C:\logs2\a.log", r"\\?\C:\logs"));
        assert!(!is_under_root_on_windows(r"\\nas\share\logs\..\a.log", r"\\nas\share\logs"));
        assert!(is_network_share(r"\\nas\share") && !is_network_share(r"\\?\C:\logs"));
    }

    #[cfg(unix)]
    #[test]
    fn rejects_path_replaced_by_symlink_after_authorization() {
        let directory = tempfile::tempdir().unwrap();
        let canonical = directory.path().canonicalize().unwrap();
        std::fs::create_dir(canonical.join("private")).unwrap();
        std::fs::write(canonical.join("private/a.log"), "private").unwrap();
        std::os::unix::fs::symlink(canonical.join("private/a.log"), canonical.join("a.log")).unwrap();
        std::os::unix::fs::symlink(canonical.join("private"), canonical.join("logs")).unwrap();
        for swapped in ["a.log", "logs/a.log"] {
            assert!(
                open_verified_path(&canonical.join(swapped)).unwrap_err().to_string().contains("replaced by a link")
            );
        }
    }
}
