//! The HTTP client of cheap-eyes, for model servers, web pages and a browser's DevTools port.
//!
//! Pooling, tunnels, SOCKS and `NO_PROXY` are hyper-util's, as in reqwest. reqwest itself always sends an HTTP proxy
//! the host name of the URL. The proxy would resolve it again and could get a private address (DNS rebinding), so a
//! [`Connector`] takes the addresses that its caller has validated.

mod client;
mod connector;
mod error;
mod network;
mod proxy;
mod stream;

pub use client::{Client, read_body, read_chunk};
pub use connector::{Connector, Destination};
pub use error::RequestError;
pub use hyper::body::{Bytes, Incoming};
pub use hyper::{Request, Response, StatusCode, Uri, header};
pub use network::{Network, SystemNetwork};
pub use proxy::{InvalidProxyError, ProxySettings};

/// The default `User-Agent` header.
pub const USER_AGENT: &str = concat!("cheap-eyes/", env!("CARGO_PKG_VERSION"));
