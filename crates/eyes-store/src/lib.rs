//! The state directory: results and caches in `results.db`, spend in `ledger.db`, and lock files in `locks/`.
//!
//! The ledger has a file of its own, so that removing a damaged `results.db` forgets no spend. The types in [`mod@format`]
//! are what is written to disk; the rest of the program converts to and from them.

mod database;
mod error;
mod exports;
mod files;
pub mod format;
mod jobs;
mod keys;
mod ledger;
mod locks;
mod random;
mod retention;
mod store;
mod time;

pub use error::StoreError;
pub use files::{create_private_directory, open_private_file};
pub use jobs::{JobState, ModelTally};
pub use keys::CacheKeys;
pub use ledger::{Ledger, ModelSpend, Reservation};
pub use locks::FileLock;
pub use random::{generate_random_bytes, generate_random_hex};
pub use store::{Storable, Store, StoreConfig};
pub use time::format_utc_day;
