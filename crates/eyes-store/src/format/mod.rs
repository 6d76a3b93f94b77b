//! The stored format of a finished job, as JSON.
//!
//! These types exist only to be stored, so that renaming anything elsewhere loses no data. Within a released version a
//! type may gain a field with a default, and an enum a variant; any other change needs a new version and a migration.

mod job;
mod packed_selection;
mod source;
mod version_1;

pub use job::*;
use serde::Deserialize;
pub use source::*;

use crate::error::{Result, StoreError};

/// The version that this program writes. Version 1 was a JSON array with no version number.
pub const JOB_FORMAT_VERSION: u32 = 2;

#[derive(Deserialize)]
struct VersionHeader {
    version: u32,
}

/// Parses the stored JSON of job `id`, in any released version.
pub(crate) fn parse_job(id: &str, json: &[u8]) -> Result<StoredJob> {
    let parsed = if json.starts_with(b"[") { version_1::migrate_job(json) } else { serde_json::from_slice(json) };
    match parsed {
        Ok(job) if job.version <= JOB_FORMAT_VERSION => Ok(job),
        Err(error)
            if !serde_json::from_slice::<VersionHeader>(json)
                .is_ok_and(|header| header.version > JOB_FORMAT_VERSION) =>
        {
            tracing::warn!(id, line = error.line(), column = error.column(), "stored job does not parse");
            Err(StoreError::UnknownJob(id.into()))
        }
        _ => Err(StoreError::NewerFormat(format!("result {id}"))),
    }
}
