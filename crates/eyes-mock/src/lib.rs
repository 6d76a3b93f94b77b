//! A scripted model server on loopback, for tests and benchmarks.
//!
//! It runs on its own threads, so it serves synchronous and asynchronous tests, and it stops when it is dropped.
//!
//! ```
//! use eyes_mock::{Mock, Reply};
//!
//! let mock = Mock::start_openrouter(|call| Reply::text(call.cite_matching_lines(|line| line.contains("ERROR"))));
//! // Set CHEAP_EYES_OPENROUTER_URL to `mock.url()` and name the model `eyes_mock::MODEL`.
//! assert!(mock.calls().is_empty());
//! ```

mod call;
mod flavor;
mod http;
mod reply;
mod server;

pub use call::Call;
pub use flavor::{Flavor, Model};
pub use reply::Reply;
pub use server::{MODEL, Mock, Setup};
