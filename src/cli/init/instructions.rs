//! The section that `init` adds to an agent's rules file. `docs/agent-instructions.md` shows the same text.

use crate::cli::edit::SettingsFile;
use crate::cli::error::CommandError;
use crate::cli::program::NAME;

const INSTRUCTIONS: &str = include_str!("instructions.md");

/// Adds the section to `file`, or replaces an earlier version of it.
pub fn write_section(file: &mut SettingsFile) -> Result<(), CommandError> {
    // A checkout on Windows may have converted the line endings.
    Ok(file.set_value(&[NAME], INSTRUCTIONS.trim().replace("\r\n", "\n"))?)
}
