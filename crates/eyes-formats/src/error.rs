//! The error type for documents that cannot be decoded.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// The category of a [`DecodeError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The file needs a password or a key.
    Encrypted,
    /// The file has no text: it is blank or has only images that were not recognised.
    NoText,
    /// The file is corrupt or truncated.
    Damaged,
    /// The file has a format that is not supported.
    Unsupported,
    /// The text is not valid in its encoding.
    InvalidEncoding,
    /// A resource limit was exceeded.
    LimitExceeded,
}

/// Why a document cannot be decoded. It is displayed as `reason; suggestion`, after the file name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DecodeError {
    /// The category of the error.
    pub kind: ErrorKind,
    /// A clause that describes the problem.
    pub reason: String,
    /// What the user can do about it.
    pub suggestion: String,
}

impl DecodeError {
    /// Creates an error from its parts.
    pub fn new(kind: ErrorKind, reason: impl Into<String>, suggestion: impl Into<String>) -> Self {
        DecodeError { kind, reason: reason.into(), suggestion: suggestion.into() }
    }

    /// Creates the error for a password-protected file.
    pub fn from_encrypted_file() -> Self {
        Self::new(ErrorKind::Encrypted, "it is password-protected (encrypted)", "save a copy without the password")
    }

    /// Creates the error for a file without text.
    pub fn from_file_without_text() -> Self {
        Self::new(
            ErrorKind::NoText,
            "it has no text: it is empty, or a scan or pictures only",
            "to read its pictures by OCR, save it as a PDF",
        )
    }

    /// Creates the error for a corrupt file; `detail` names the defect.
    pub fn from_defect(detail: impl Display) -> Self {
        let suggestion = "get a fresh copy, or open it in its own program and save it again";
        Self::new(ErrorKind::Damaged, format!("it is damaged or cut short ({detail})"), suggestion)
    }

    /// Creates the error for an unsupported format; `description` completes "it is …".
    pub fn from_unsupported_format(description: impl Display) -> Self {
        let reason = format!("it is {description}, which is not supported");
        Self::new(ErrorKind::Unsupported, reason, "convert it to PDF, DOCX, XLSX or plain text")
    }

    /// Creates the error for an exceeded resource limit.
    pub fn from_exceeded_limit(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::LimitExceeded, reason, "split it into smaller files")
    }
}

impl Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.reason, self.suggestion)
    }
}

impl std::error::Error for DecodeError {}
