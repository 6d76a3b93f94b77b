//! The job pipeline of cheap-eyes: a request is run by a mode, whose output is stored and rendered.
//!
//! The binary builds a request, calls the [`Engine`], and prints the [`Outcome`]. Every call here blocks. Start reading
//! at `pipeline.rs`. Each module imports only modules that come before it in this order:
//!
//! `error`, `json`, `formatting`, `request`, `settings`, `services`, `control`, `code`, `output`, `filter`, `scheduler`, `logs`,
//! `job`, `modes`, `models`, `record`, `render`, `export`, `pipeline`, `engine`, `bench`.

mod bench;
mod code;
mod control;
mod engine;
mod error;
mod export;
mod filter;
mod formatting;
mod job;
pub mod json;
mod logs;
mod models;
mod modes;
mod output;
mod pipeline;
mod record;
mod render;
pub mod request;
mod scheduler;
mod services;
pub mod settings;

pub use bench::{BenchReport, BenchRequest};
pub use control::{JobControl, Status};
pub use engine::{Engine, Lookup, PendingJob};
pub use error::{Error, Result};
pub use eyes_model::SetupError;
pub use formatting::truncate_line;
pub use models::{ProbeOutcome, ProbeResult, Report, list_served_models};
pub use render::{Outcome, OutputFormat};
