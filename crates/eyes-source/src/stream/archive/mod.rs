//! ZIP and tar archives, read as directories. Members are streamed and never written to disk.
//!
//! `entries` lists an archive, `filter` says which members an argument names, and `container` reads a member's bytes,
//! also from an archive inside another.

mod container;
mod entries;
mod filter;

pub use container::{Container, ContainerCache, MemberAddress, MemberExtent};
pub use entries::{ArchiveKind, Entry, EntryContent, visit_entries};
pub use filter::{MemberFilter, MemberMatch, has_archive_extension};
