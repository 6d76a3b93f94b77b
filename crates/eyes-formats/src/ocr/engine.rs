//! The interface to an OCR program. The caller implements it, because this crate performs no I/O.

use std::fmt::{self, Display};

/// Recognises the text in images.
pub trait OcrEngine: Sync {
    /// Fails if [`OcrEngine::recognize_text`] cannot succeed now, so that no image is prepared in vain.
    fn check_availability(&self) -> Result<(), OcrError>;

    /// Returns the text of `image` as an hOCR document.
    fn recognize_text(&self, image: OcrImage) -> Result<String, OcrError>;
}

/// An image to recognise.
#[derive(Clone, Copy)]
pub enum OcrImage<'a> {
    /// A greyscale image in the PGM format, whose text is expected to be upright.
    Pgm(&'a [u8]),
    /// One page of a TIFF file, whose orientation the engine must detect.
    TiffPage {
        /// The whole file.
        bytes: &'a [u8],
        /// The zero-based page index.
        index: usize,
    },
}

/// Why OCR gave no text for an image.
#[derive(Debug, Clone, PartialEq)]
pub enum OcrError {
    /// OCR is disabled or not installed. The string tells the user how to get it.
    Unavailable(String),
    /// The time limit has passed.
    Timeout,
    /// The engine or the image decoder failed. The string describes the failure and has no text from the image.
    Failed(String),
    /// The image has no text.
    NoText,
    /// The recognised text is too uncertain to use.
    LowConfidence,
}

impl OcrError {
    /// Returns what the user can do about the error.
    pub fn get_suggestion(&self) -> &str {
        match self {
            OcrError::Unavailable(suggestion) => suggestion,
            OcrError::Timeout => "split it, or raise that setting",
            OcrError::Failed(_) => "check the file and the installation of tesseract",
            OcrError::NoText | OcrError::LowConfidence => {
                "if it has text, use a sharper image, or add its language to `ocr.languages`"
            }
        }
    }
}

impl Display for OcrError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OcrError::Unavailable(_) => formatter.write_str("OCR is not available"),
            OcrError::Timeout => formatter.write_str("OCR ran out of time (`extract_timeout_s`)"),
            OcrError::Failed(detail) => write!(formatter, "OCR failed ({detail})"),
            OcrError::NoText => formatter.write_str("OCR found no text"),
            OcrError::LowConfidence => formatter.write_str("OCR read it with low confidence"),
        }
    }
}

impl std::error::Error for OcrError {}

/// The engine for callers that have none.
pub struct NoOcr;

impl OcrEngine for NoOcr {
    fn check_availability(&self) -> Result<(), OcrError> {
        Err(OcrError::Unavailable("run OCR on it first".into()))
    }

    fn recognize_text(&self, _: OcrImage) -> Result<String, OcrError> {
        self.check_availability().map(|()| String::new())
    }
}
