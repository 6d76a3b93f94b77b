//! The parts of mode `outline` for source code and Markdown.

use std::collections::HashMap;

use eyes_code::{FileKind, Language, build_outline};
use eyes_mask::{Masked, masked};
use eyes_text::{FileId, Heading, Selection};

use super::map::build_map;
use crate::code::{LoadedFile, classify_files, load_files};
use crate::error::{Error, Result};
use crate::job::Job;

/// The outlines of a job's source files, and the map of those that a directory or a glob led to.
#[derive(Default)]
pub struct CodeOutline {
    kinds: Vec<FileKind>,
    /// The definition rows of each file that is outlined in full.
    rows_by_file: HashMap<FileId, Vec<Masked>>,
    /// The files that the map covers, in order. They need no description of their own.
    mapped_files: Vec<FileId>,
    /// The rows of the map.
    pub map_rows: Vec<Masked>,
}

impl CodeOutline {
    /// Outlines the source files in `lines`, which must exist and exclude logs.
    pub fn new(job: &Job<'_>, lines: &Selection) -> Result<Self> {
        let kinds = classify_files(job.input, lines)?;
        let mapped_files = select_mapped_files(job, lines, &kinds)?;
        let outlined = FileId::iter_file_range(kinds.len())
            .filter(|file| kinds[*file].has_grammar() && mapped_files.binary_search(file).is_err());
        let loaded = load_files(job.services, job.input, &outlined.collect::<Vec<_>>())?;
        let rows_by_file = loaded.iter().map(|file| (file.file, list_definitions(file, lines))).collect();
        let map_rows = build_map(job, &mapped_files, &kinds)?;
        Ok(Self { kinds, rows_by_file, mapped_files, map_rows })
    }

    /// Returns whether the map covers `file`.
    pub fn is_mapped(&self, file: FileId) -> bool {
        self.mapped_files.binary_search(&file).is_ok()
    }

    /// Returns the part of `lines` that is in files that the map does not cover.
    pub fn filter_unmapped_lines(&self, lines: &Selection) -> Selection {
        lines.difference(&Selection::from_files(self.mapped_files.iter().copied()))
    }

    /// Returns whether the input is source code: it has a map, or every file is a source file.
    pub fn is_code_base(&self) -> bool {
        !self.mapped_files.is_empty() || self.kinds.iter().all(|kind| kind.is_source())
    }

    /// Returns the name of the language of `file`, if it is source code.
    pub fn get_language_name(&self, file: FileId) -> Option<&'static str> {
        let kind = self.kinds[file];
        kind.is_source().then(|| kind.language().map_or("source code", Language::name))
    }

    /// Returns the definition rows of `file`.
    pub fn get_rows(&self, file: FileId) -> &[Masked] {
        self.rows_by_file.get(&file).map_or(&[], Vec::as_slice)
    }
}

/// Selects the source files that were not named outright, if there are several. If they are a third of such files or
/// more, the directory is a code base, and its other files are selected too.
fn select_mapped_files(job: &Job<'_>, lines: &Selection, kinds: &[FileKind]) -> Result<Vec<FileId>> {
    let sources = &job.input.sources;
    job.input.clamp_to_existing_lines(&Selection::from_files(FileId::iter_file_range(sources.len())))?;
    let mut files: Vec<FileId> =
        FileId::iter_file_range(sources.len()).filter(|file| !sources[*file].is_explicit()).collect();
    let visible_count = files.iter().filter(|file| !lines.get_line_set(**file).is_empty()).count();
    files.retain(|file| !lines.get_line_set(*file).is_empty() || sources[*file].get_line_count() == 0);
    let source_count = files.iter().filter(|file| kinds[**file].is_source()).count();
    let is_code_base = source_count * 3 >= visible_count;
    files.retain(|file| source_count > 1 && (is_code_base || kinds[*file].is_source()));
    Ok(files)
}

fn list_definitions(loaded: &LoadedFile, lines: &Selection) -> Vec<Masked> {
    match &loaded.parse_error {
        Some(eyes_code::ParseError::TooLarge) => {
            vec![masked!("definitions are not listed: the file is over {} MB", eyes_code::MAX_PARSED_BYTES >> 20)]
        }
        Some(eyes_code::ParseError::Timeout) => vec!["definitions are not listed: parsing timed out".into()],
        None => build_outline(loaded.as_parsed(), lines.get_line_set(loaded.file)),
    }
}

/// Returns the headings of each Markdown file in `lines`, in file order.
pub fn list_markdown_headings(job: &Job<'_>, lines: &Selection) -> Result<Vec<(FileId, Vec<Heading>)>> {
    let kinds = classify_files(job.input, lines)?;
    let mut headings = Vec::new();
    for file in FileId::iter_file_range(kinds.len()).filter(|file| kinds[*file] == FileKind::Parsed(Language::Markdown))
    {
        let mut text = String::new();
        job.input.scan_lines(
            &Selection::from_file(file),
            |lines| lines.text.to_masked(),
            |block| {
                text.push_str(&block);
                Ok::<_, Error>(())
            },
        )?;
        headings.push((file, eyes_code::parse_headings(&text)));
    }
    Ok(headings)
}
