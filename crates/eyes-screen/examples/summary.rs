//! A minimal `cheap-eyes screen`, for testing a back end without building the product. The rigs accept either.

use std::error::Error;
use std::{env, io};

use eyes_mask::Masker;
use eyes_screen::serve::{CaptureDirectory, Server};
use eyes_screen::{DigestOptions, Screen};

fn has_flag(arguments: &[String], flag: &str) -> bool {
    arguments.iter().any(|argument| argument == flag)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let screen = Screen::new(&[]);
    let masker = Masker::new(&[0; 32], &[], &[])?;
    if has_flag(&arguments, "serve") {
        let captures = has_flag(&arguments, "--allow-capture").then(|| CaptureDirectory::new(None)).transpose()?;
        Server::new(&screen, &masker, captures).serve_streams(io::stdin().lock(), io::stdout())?;
    } else {
        println!(
            "{}",
            screen.read_digest(
                &masker,
                DigestOptions { include_text: has_flag(&arguments, "--include-text"), ..DigestOptions::default() }
            )?
        );
    }
    Ok(())
}
