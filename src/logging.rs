//! Diagnostic logging to standard error. No event holds unmasked text.

use eyes_source::environment::read_variable;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

/// Starts logging if `is_verbose` or `CHEAP_EYES_LOG` asks for it. The variable holds a level, such as `trace`.
pub fn start_logging(is_verbose: bool) {
    let level = match read_variable("CHEAP_EYES_LOG") {
        Some(name) => name.parse().unwrap_or(LevelFilter::DEBUG),
        None if is_verbose => LevelFilter::DEBUG,
        None => return,
    };
    // Libraries log requests and headers, which have not been masked.
    let is_own_event =
        filter_fn(|metadata| ["eyes_", "cheap_eyes"].iter().any(|own| metadata.target().starts_with(own)));
    let format = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr);
    format.with_timer(tracing_subscriber::fmt::time::uptime()).finish().with(is_own_event).init();
}
