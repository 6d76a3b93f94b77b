//! What reading needs from the process: rules, limits, the masker and the store.

use std::sync::Arc;

use eyes_mask::Masker;
use eyes_store::{CacheKeys, Store};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::access::Access;
use crate::web::UrlPolicy;

/// Shared by all inputs of a process.
pub struct SourceContext {
    pub masker: Arc<Masker>,
    pub store: Arc<Store>,
    pub cache_keys: CacheKeys,
    pub access: Access,
    pub limits: SourceLimits,
    pub url_policy: UrlPolicy,
}

/// The settings of the same names.
#[derive(Debug, Clone)]
pub struct SourceLimits {
    pub max_file_bytes: u64,
    pub max_doc_bytes: u64,
    pub max_files: usize,
    pub extract_timeout_s: f64,
    pub ocr: OcrSettings,
}

/// The `ocr` settings.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OcrSettings {
    /// Whether images and scanned pages are read, provided that `tesseract` is installed.
    pub enabled: bool,
    /// Tesseract's language codes, such as `eng`.
    #[serde(deserialize_with = "deserialize_languages")]
    pub languages: Vec<String>,
}

impl Default for OcrSettings {
    fn default() -> Self {
        Self { enabled: true, languages: vec!["eng".into()] }
    }
}

/// Accepts a list of language codes, or one string in Tesseract's notation, such as `eng+deu`.
fn deserialize_languages<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let codes = items.iter().flat_map(|item| item.as_str().unwrap_or_default().split(['+', ',']));
    let codes: Vec<String> = codes.map(|code| code.trim().to_owned()).collect();
    if codes.is_empty() || !codes.iter().all(|code| is_language_code(code)) {
        return Err(D::Error::custom(format!(
            r#"{value} is not a list of Tesseract language codes, such as ["eng", "deu"]"#
        )));
    }
    Ok(codes)
}

fn is_language_code(code: &str) -> bool {
    code.starts_with(|first: char| first.is_ascii_alphabetic())
        && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_/".contains(&byte))
}
