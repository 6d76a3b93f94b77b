//! Model server clients for cheap-eyes: requests, streams, retries and the catalogue.
//!
//! An [`Alias`] from the settings becomes a [`ModelClient`], for OpenRouter or for a custom server.
//! [`ModelClient::send_prompt`] returns either a complete answer to the complete prompt, or a [`PromptError`] that
//! tells the caller how to continue. Every returned string can contain text from the server, so callers mask it before
//! they display or store it.

mod alias;
mod answer_text;
mod base_url;
mod capabilities;
mod catalogue;
mod client;
mod discovery;
mod error;
mod http;
mod json;
mod ledger;
mod limiter;
mod openrouter;
mod price;
mod prompt;
mod reasoning;
mod reply;
mod request;
mod response;
mod retry;
mod server_error;

pub use alias::Alias;
pub use base_url::{UrlError, is_loopback};
pub use capabilities::ModelCapabilities;
pub use catalogue::Catalogue;
pub use client::{Limits, ModelClient};
pub use discovery::list_served_models;
pub use error::{AliasError, OPENROUTER_KEY_VARIABLE, PromptError, SetupError, SkipReason, SkippedModel};
pub use eyes_http::ProxySettings;
pub use http::{ApiKey, Http};
pub use ledger::{Ledger, LedgerError, Spend};
pub use openrouter::{KeyStatus, OpenRouter};
pub use price::Price;
pub use prompt::{Answer, Prompt};
pub use response::{Completion, Decoder, Framing};
pub use tokio_util::sync::CancellationToken;
