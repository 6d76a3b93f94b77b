//! Source files in a job: their classification, and their text and definitions, parsed on demand and cached by content.

mod boundaries;
mod symbols;

pub use boundaries::find_definition_boundaries;
use eyes_code::{Definition, FileKind, Language, MAX_PARSED_BYTES, PARSER_VERSION, ParseError, ParsedFile};
use eyes_mask::Masked;
use eyes_source::{Input, Source};
use eyes_text::{FileId, Selection};
use rayon::prelude::*;
pub use symbols::expand_symbols;

use crate::error::{Error, Result};
use crate::services::Services;

/// A smaller file is parsed in less time than a write to the store takes.
const MIN_CACHED_BYTES: usize = 4096;

/// The whole masked text of a file, with its definitions.
pub struct LoadedFile {
    pub file: FileId,
    pub text: Masked,
    /// A document's definitions are its sections. The list is empty for a language without a grammar.
    pub definitions: Vec<Definition>,
    /// Why `definitions` is empty although the language has a grammar.
    pub parse_error: Option<ParseError>,
}

impl LoadedFile {
    /// Borrows the text and the definitions as a [`ParsedFile`].
    pub fn as_parsed(&self) -> ParsedFile<'_> {
        ParsedFile { file: self.file, text: self.text.as_masked_str(), definitions: &self.definitions }
    }
}

/// Classifies `file` by its name or, if that has no extension, by its shebang line.
pub fn classify_file(input: &Input, file: FileId) -> Result<FileKind> {
    let source = &input.sources[file];
    if source.is_document() {
        return Ok(FileKind::Text);
    }
    match FileKind::from_path(&source.path) {
        Some(kind) => Ok(kind),
        None => Ok(FileKind::from_shebang(&input.read_sample(file)?)),
    }
}

/// Classifies each file of `input` that has lines in `lines`. The others are [`FileKind::Text`].
pub fn classify_files(input: &Input, lines: &Selection) -> Result<Vec<FileKind>> {
    let mut kinds = vec![FileKind::Text; input.sources.len()];
    for (file, _) in lines.files() {
        kinds[file] = classify_file(input, file)?;
    }
    Ok(kinds)
}

/// Reads and parses `files` in parallel, and returns them in the same order. A file over the size limit has no text.
pub fn load_files(services: &Services, input: &Input, files: &[FileId]) -> Result<Vec<LoadedFile>> {
    input.clamp_to_existing_lines(&Selection::from_files(files.iter().copied()))?;
    let readable = files.iter().copied().filter(|file| !is_too_large(&input.sources[*file]));
    let mut texts = std::collections::HashMap::<FileId, Masked>::new();
    input.scan_lines(
        &Selection::from_files(readable),
        |lines| (lines.file, lines.text.to_masked()),
        |(file, block)| {
            texts.entry(file).or_default().push(block);
            Ok::<_, Error>(())
        },
    )?;
    let texts: Vec<(FileId, Masked)> =
        files.iter().map(|file| (*file, texts.remove(file).unwrap_or_default())).collect();
    // Starting the thread pool takes longer than parsing a small file.
    if texts.len() == 1 {
        texts.into_iter().map(|(file, text)| parse_file(services, input, file, text)).collect()
    } else {
        texts.into_par_iter().map(|(file, text)| parse_file(services, input, file, text)).collect()
    }
}

/// Returns the longest prefix of `files` whose total size is at most `max_bytes`, but at least one file.
pub fn limit_total_size<'a>(input: &Input, files: &'a [FileId], max_bytes: u64) -> &'a [FileId] {
    let mut total_bytes = 0;
    let fitting = files.iter().take_while(|file| {
        total_bytes += input.sources[**file].get_byte_count();
        total_bytes <= max_bytes
    });
    &files[..fitting.count().max(1).min(files.len())]
}

fn is_too_large(source: &Source) -> bool {
    source.get_byte_count() > MAX_PARSED_BYTES as u64
}

fn parse_file(services: &Services, input: &Input, file: FileId, text: Masked) -> Result<LoadedFile> {
    let source = &input.sources[file];
    let parsed = match classify_file(input, file)?.language() {
        _ if is_too_large(source) => Err(ParseError::TooLarge),
        Some(language) => parse_with_cache(services, language, &text),
        None => Ok(eyes_code::build_sections(&text, &source.layout.headings)),
    };
    let parse_error = parsed.as_ref().err().cloned();
    Ok(LoadedFile { file, text, definitions: parsed.unwrap_or_default(), parse_error })
}

fn parse_with_cache(services: &Services, language: Language, text: &Masked) -> Result<Vec<Definition>, ParseError> {
    if text.len() < MIN_CACHED_BYTES || language == Language::Markdown {
        return eyes_code::parse_definitions(language, text);
    }
    let key_parts = [&PARSER_VERSION.to_le_bytes(), language.name().as_bytes(), text.as_bytes()];
    let key = services.cache_keys.derive_key("definitions", &key_parts);
    let cached = services.store.get_bytes(&key).ok().flatten().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    tracing::debug!(
        language = language.name(),
        byte_count = text.len(),
        is_cached = cached.is_some(),
        "loading definitions"
    );
    if let Some(definitions) = cached {
        return Ok(definitions);
    }
    let definitions = eyes_code::parse_definitions(language, text)?;
    let bytes = serde_json::to_vec(&definitions).expect("definitions consist of strings and numbers");
    if let Err(error) = services.store.put_bytes(&key, &bytes) {
        tracing::debug!(%error, "could not cache definitions");
    }
    Ok(definitions)
}
