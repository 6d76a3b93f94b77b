//! Tokens of a log line, and what is known about words.

pub(crate) mod escapes;
pub(crate) mod json;
pub(crate) mod level;
pub(crate) mod lexicon;
pub(crate) mod negation;
pub(crate) mod outcome;
pub(crate) mod scan;
pub(crate) mod source;
pub(crate) mod spaces;
pub(crate) mod swar;
pub(crate) mod token;
pub(crate) mod unit;
