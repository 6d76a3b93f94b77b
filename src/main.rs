//! The cheap-eyes program. It parses arguments and requests, calls the engine, and prints the result.

mod allocator;
mod claude_code;
mod cli;
mod client_settings;
mod logging;
mod mcp;
mod screen_reader;

use std::fmt::Display;
use std::process::ExitCode;

use eyes_engine::settings::{Settings, collect_environment_secrets};
use eyes_mask::Masked;

fn main() -> ExitCode {
    allocator::configure_allocator();
    if std::env::args_os().nth(1).is_some_and(|argument| argument == eyes_source::DECODER_ARGUMENT) {
        eyes_source::serve_decoder();
    }
    cli::main()
}

/// Masks `message` under the default settings, for use where no engine exists, as with an invalid config.
fn mask_with_defaults(message: impl Display) -> Masked {
    let settings = Settings::default();
    let masker =
        settings.build_masker(&[0; 32], &collect_environment_secrets(&settings)).expect("the defaults hold no pattern");
    masker.mask(&message.to_string())
}
