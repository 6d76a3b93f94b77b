//! Lock files. The operating system releases them when a process dies.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use crate::error::{Result, StoreError};
use crate::files::open_private_file;

/// An exclusive lock between threads and processes, released on drop.
pub struct FileLock {
    path: PathBuf,
    handle: same_file::Handle,
}

impl FileLock {
    /// Whether the path still names the locked file.
    fn is_linked(&self) -> bool {
        same_file::Handle::from_path(&self.path).is_ok_and(|current| current == self.handle)
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        if self.is_linked() {
            std::fs::remove_file(&self.path).ok();
        }
    }
}

pub(crate) struct LockDirectory {
    path: PathBuf,
}

impl LockDirectory {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Acquires the lock called `name`, or returns `None` if a thread or process holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<FileLock>> {
        let path = self.path.join(name.replace('/', "-"));
        loop {
            let file = open_private_file(&path)?;
            let handle = match lock_file(file) {
                Ok(handle) => handle,
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(StoreError::from_write_failure(&path, &error)),
            };
            // The previous holder may have unlinked the file between the open and the lock. A lock on an unlinked
            // file excludes no other process.
            let lock = FileLock { path: path.clone(), handle };
            if lock.is_linked() {
                return Ok(Some(lock));
            }
        }
    }
}

fn lock_file(file: File) -> std::result::Result<same_file::Handle, TryLockError> {
    file.try_lock()?;
    same_file::Handle::from_file(file).map_err(TryLockError::Error)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn keeps_lock_exclusive_while_holders_unlink_file() {
        let directory = tempfile::tempdir().unwrap();
        let locks = LockDirectory::new(directory.path().into());
        let is_held = AtomicBool::new(false);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _lock in (0..3000).filter_map(|_| locks.try_lock("shared").unwrap()) {
                        assert!(!is_held.swap(true, Ordering::SeqCst), "two threads hold the lock");
                        std::hint::spin_loop();
                        is_held.store(false, Ordering::SeqCst);
                    }
                });
            }
        });
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}
