//! The lines at which a model's chunk can start without splitting a function.

use eyes_source::Input;
use eyes_text::{FileId, Ref, Selection};

use super::{classify_files, limit_total_size, load_files};
use crate::error::Result;
use crate::services::Services;

/// Returns the lines of `lines` that are not in the middle of a function, or of a type without members.
pub fn find_definition_boundaries(services: &Services, input: &Input, lines: &Selection) -> Result<Selection> {
    let kinds = classify_files(input, lines)?;
    let files: Vec<FileId> = FileId::iter_file_range(kinds.len()).filter(|file| kinds[*file].has_grammar()).collect();
    let files = limit_total_size(input, &files, services.config.settings.max_job_bytes as u64);
    let mut interiors = Vec::new();
    for loaded in load_files(services, input, files)? {
        let parsed = loaded.as_parsed();
        for (index, definition) in parsed.definitions.iter().enumerate().filter(|(_, found)| found.get_line_count() > 1)
        {
            if definition.kind.is_callable() || parsed.iter_descendants(index).next().is_none() {
                interiors.push(Ref { file: loaded.file, first: definition.first_line + 1, last: definition.last_line });
            }
        }
    }
    Ok(lines.difference(&interiors.into_iter().collect()))
}
