//! The caller's options for decoding.

use serde::{Deserialize, Serialize};

use crate::limits::Limits;

/// Decoding options: hints about the file, and resource limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// A file name, a content type (`text/html; charset=koi8-r`), or both separated by a space. It only resolves
    /// ambiguous content.
    pub name_hint: String,
    /// The encoding of text that declares none, as a WHATWG label.
    pub encoding: Option<String>,
    /// The resource limits.
    pub limits: Limits,
}
