//! The checks, through the crate's public interface.

mod diff;
mod draft;
mod edits;
mod schema;
mod seeded;
mod values;

use eyes_check::ShownLines;
use eyes_text::{FileNames, LineId, enumerate_files};

/// Runs `test` with every line of these files shown.
fn with_files<T>(files: &[(&str, &str)], test: impl FnOnce(&ShownLines<'_>) -> T) -> T {
    let names = FileNames::new(files.iter().map(|(name, _)| *name));
    let lines = enumerate_files(files)
        .flat_map(|(file, (_, text))| text.lines().zip(1..).map(move |(text, line)| (LineId { file, line }, text)));
    test(&ShownLines::new(&names, lines))
}

fn with_text<T>(text: &str, test: impl FnOnce(&ShownLines<'_>) -> T) -> T {
    with_files(&[("app.log", text)], test)
}
