//! The enclosing definition of each match of mode `grep`.

use eyes_code::format_qualified_name;
use eyes_mask::{Masked, masked};
use eyes_source::Input;
use eyes_text::{FileId, LineId, LineSet, Selection};

use crate::code::{LoadedFile, classify_files, limit_total_size, load_files};
use crate::error::Result;
use crate::filter::Pattern;
use crate::job::Job;

/// Parsing is about 50 times slower than searching, so a search that matches everywhere parses only its first files.
const MAX_PARSED_BYTES: u64 = 2 << 20;

/// Labels for the definitions around matches.
#[derive(Default)]
pub struct EnclosingLabels {
    /// Each label with the line that it is printed above, in line order.
    pub labels: Vec<(LineId, Masked)>,
    /// A header line, if some files were not parsed.
    pub note: Option<Masked>,
}

/// Labels the definitions that hold the matches of `pattern`. `windows` are the matching lines with their context.
pub fn label_enclosing_definitions(job: &Job<'_>, pattern: &Pattern, windows: &Selection) -> Result<EnclosingLabels> {
    // The empty pattern stands for "just these lines".
    if job.request.grep.as_ref().is_some_and(|grep| grep.pattern.is_empty()) {
        return Ok(EnclosingLabels::default());
    }
    let kinds = classify_files(job.input, windows)?;
    let files: Vec<FileId> = FileId::iter_file_range(kinds.len()).filter(|file| kinds[*file].has_grammar()).collect();
    let parsed_files = limit_total_size(job.input, &files, MAX_PARSED_BYTES);
    let loaded = load_files(job.services, job.input, parsed_files)?;
    Ok(EnclosingLabels {
        labels: loaded
            .iter()
            .flat_map(|file| label_file(job.input, file, pattern, windows.get_line_set(file.file)))
            .collect(),
        note: (parsed_files.len() < files.len()).then(|| {
            masked!(
                "note: enclosing definitions are shown for the first {} of {} source files",
                parsed_files.len(),
                files.len()
            )
        }),
    })
}

fn label_file(input: &Input, loaded: &LoadedFile, pattern: &Pattern, windows: &LineSet) -> Vec<(LineId, Masked)> {
    let parsed = loaded.as_parsed();
    let lines: Vec<&str> = eyes_text::split_lines(&loaded.text).collect();
    let pattern = pattern.select_variant(input, Some(&input.sources[loaded.file]), &loaded.text);
    let mut labels = Vec::new();
    let mut current_holder = None;
    for (first, last) in windows.iter_ranges_within(1, lines.len() as u64) {
        let mut earliest_line = first;
        for line in (first..=last).filter(|line| pattern.is_match(lines[*line as usize - 1])) {
            let holder = parsed.find_enclosing_multiline_definition(line);
            if std::mem::replace(&mut current_holder, holder) != holder
                && let Some(index) = holder
            {
                let definition = &parsed.definitions[index];
                let name = format_qualified_name(parsed, index);
                let label = masked!("L{}-L{} in {}", definition.first_line, definition.last_line, name);
                // The label also heads the context lines that are in the same definition.
                labels.push((LineId { file: loaded.file, line: earliest_line.max(definition.first_line) }, label));
            }
            earliest_line = line + 1;
        }
    }
    labels
}
