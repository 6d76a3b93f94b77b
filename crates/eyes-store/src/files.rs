//! Files and directories that only the current user can access.

use std::fs::{DirBuilder, File, OpenOptions};
use std::path::Path;

use crate::error::{Result, StoreError};

/// Creates `directory` and any missing ancestors with mode 0700.
pub fn create_private_directory(directory: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory).map_err(|error| StoreError::from_write_failure(directory, &error))
}

/// Opens `path` for reading and writing. A new file gets mode 0600.
pub fn open_private_file(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false);
    options.open(path).map_err(|error| StoreError::from_write_failure(path, &error))
}
