//! The command by which a client starts this program, which must stay valid after an upgrade.

use std::env;
use std::path::{Path, PathBuf};

use super::error::{CommandError, FileError, InstallError};

pub const NAME: &str = "cheap-eyes";

/// The location of the running executable.
pub enum Program {
    /// By its entry on the `PATH`, which outlives the versioned directory that a package manager links it to.
    OnPath(String),
    AbsolutePath(String),
    /// Downloaded by `npx` into a cache that may be cleared.
    NpxCache,
}

impl Program {
    /// Locates the running executable.
    pub fn from_current_process() -> Result<Self, CommandError> {
        let executable = env::current_exe().map_err(InstallError::ProgramPath)?;
        if executable.iter().any(|directory| directory == "_npx") {
            return Ok(Self::NpxCache);
        }
        let is_this_executable = |entry: &PathBuf| {
            entry.is_absolute()
                && entry
                    .canonicalize()
                    .is_ok_and(|real| executable.canonicalize().is_ok_and(|executable| executable == real))
        };
        let path = env::var_os("PATH").unwrap_or_default();
        let mut entries =
            env::split_paths(&path).map(|directory| directory.join(NAME).with_extension(env::consts::EXE_EXTENSION));
        Ok(match entries.find(|entry| entry.is_file()).filter(is_this_executable) {
            Some(entry) => Self::OnPath(convert_to_string(&entry)?),
            None => Self::AbsolutePath(convert_to_string(&executable)?),
        })
    }

    /// The command and its first arguments. A desktop client does not see the shell's `PATH`, so the path is absolute.
    pub fn get_command_line(&self) -> (&str, &[&str]) {
        match self {
            Self::OnPath(path) | Self::AbsolutePath(path) => (path, &[]),
            Self::NpxCache if cfg!(windows) => ("cmd", &["/c", "npx", "-y", NAME]),
            Self::NpxCache => ("npx", &["-y", NAME]),
        }
    }
}

/// Converts `path` for a JSON or TOML file, which holds only Unicode.
pub fn convert_to_string(path: &Path) -> Result<String, FileError> {
    let text = path.to_str().ok_or_else(|| FileError::NonUnicodePath(path.into()))?;
    Ok(text.into())
}
