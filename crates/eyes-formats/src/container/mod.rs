//! The two container formats of office documents: ZIP and OLE compound files.

mod archive;
mod compound;

pub use archive::{Archive, resolve_path};
pub use compound::Storage;
