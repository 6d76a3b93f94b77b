//! A SQLite VFS that opens only anonymous temporary files, and limits what a statement writes to them.
//!
//! Sorting a gigabyte log must not need a gigabyte of memory, so SQLite may spill. It deletes such a file when it
//! closes it. Every file that has a name is refused, so the connection cannot reach the store or any other file.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Once, OnceLock};

use rusqlite::ffi;

use crate::limits::MAX_TEMPORARY_FILE_BYTES;

const VFS_NAME: &CStr = c"cheap-eyes-query";

/// The default VFS's methods for a temporary file, and a copy of them that counts writes.
static METHODS: OnceLock<(ffi::sqlite3_io_methods, ffi::sqlite3_io_methods)> = OnceLock::new();

thread_local! {
    /// A statement runs on one thread, since SQLite's worker threads are off by default.
    static WRITTEN_BYTES: Cell<u64> = const { Cell::new(0) };
}

/// Registers the VFS, once, and returns its name.
pub fn register_vfs() -> &'static CStr {
    static REGISTRATION: Once = Once::new();
    // SAFETY: The default VFS lives as long as the process, and so does the leaked copy, which SQLite links into its list.
    REGISTRATION.call_once(|| unsafe {
        if let Some(default) = ffi::sqlite3_vfs_find(std::ptr::null()).as_ref() {
            let vfs = ffi::sqlite3_vfs {
                zName: VFS_NAME.as_ptr(),
                pNext: std::ptr::null_mut(),
                xOpen: Some(open_file),
                ..*default
            };
            ffi::sqlite3_vfs_register(Box::into_raw(Box::new(vfs)), 0);
        }
    });
    VFS_NAME
}

/// Starts the count for a new statement on this thread.
pub fn reset_written_bytes() {
    WRITTEN_BYTES.set(0);
}

unsafe extern "C" fn open_file(
    _: *mut ffi::sqlite3_vfs,
    name: *const c_char,
    file: *mut ffi::sqlite3_file,
    flags: c_int,
    output_flags: *mut c_int,
) -> c_int {
    // SAFETY: SQLite passes a `file` of the size that the copied VFS declares, which is the default VFS's size.
    // `pMethods` is null unless the file is open, and then points to a static table.
    unsafe {
        (*file).pMethods = std::ptr::null();
        let default = ffi::sqlite3_vfs_find(std::ptr::null());
        let Some(open) = (*default).xOpen.filter(|_| name.is_null()) else { return ffi::SQLITE_CANTOPEN };
        let status = open(default, name, file, flags, output_flags);
        if let Some(&methods) = (*file).pMethods.as_ref() {
            // Version 1 has no memory mapping, through which a write would bypass the count.
            let counting = ffi::sqlite3_io_methods { iVersion: 1, xWrite: Some(write_file), ..methods };
            (*file).pMethods = &METHODS.get_or_init(|| (methods, counting)).1;
        }
        status
    }
}

unsafe extern "C" fn write_file(
    file: *mut ffi::sqlite3_file,
    data: *const c_void,
    length: c_int,
    offset: i64,
) -> c_int {
    WRITTEN_BYTES.set(WRITTEN_BYTES.get() + u64::from(length.unsigned_abs()));
    match METHODS.get().and_then(|(default, _)| default.xWrite) {
        // SAFETY: The default VFS opened `file`, and the other arguments are passed on unchanged.
        Some(write) if WRITTEN_BYTES.get() <= MAX_TEMPORARY_FILE_BYTES => unsafe { write(file, data, length, offset) },
        _ => ffi::SQLITE_FULL,
    }
}
