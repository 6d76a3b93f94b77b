//! Every format but PDF, through `decode`. The files are built here, or come from `tests/fixtures`.

mod books;
mod corruption;
mod detection;
mod fixtures;
mod formatting;
mod html;
mod mail;
mod notebooks;
mod office;
mod rtf;
mod sheets;
mod slides;
mod supplement;
mod support;
