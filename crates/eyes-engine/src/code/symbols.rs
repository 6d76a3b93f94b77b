//! Resolution of `FILE#NAME` and `DIRECTORY#NAME` arguments to line ranges.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use eyes_code::{FileKind, Kind, SymbolPath, format_qualified_name};
use eyes_mask::{Masked, masked};
use eyes_source::environment::{expand_home, make_absolute_path};
use eyes_source::{Access, Input, OpenRequest, ReadControl, split_range};
use eyes_text::{FileId, Ref, Selection};

use super::{LoadedFile, classify_file, load_files};
use crate::error::{CodeError, Error, Result};
use crate::formatting::join_truncated_list;
use crate::request::RunRequest;
use crate::services::Services;

const MAX_SUGGESTIONS: usize = 5;
/// The number of files that are parsed at a time, which bounds the text in memory.
const BATCH_FILES: usize = 256;

/// A definition that a symbol names.
struct Match {
    lines: Ref,
    /// Whether it is a prototype, an `impl` block or a section, which a definition in another file takes precedence over.
    is_secondary: bool,
}

/// The `files` argument with each `#NAME` replaced by ranges.
#[derive(Default)]
pub struct ExpandedArguments {
    pub files: Vec<String>,
    /// Header lines that say in which files a directory's symbols were found.
    pub notes: Vec<Masked>,
}

/// Replaces each `PATH#NAME` among the files of `request` by a `FILE#L10-L20` for each definition that it names.
pub fn expand_symbols(
    services: &Services,
    request: &RunRequest,
    control: &Arc<ReadControl>,
) -> Result<ExpandedArguments> {
    let mut expanded = ExpandedArguments::default();
    let mut inputs = HashMap::new();
    for argument in &request.files {
        let Some((path, name)) = split_symbol(&services.sources.access, argument) else {
            expanded.files.push(argument.clone());
            continue;
        };
        let input = match inputs.entry(path) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(open_path(services, request, path, control)?),
        };
        let matches = find_symbol(services, input, path, name)?;
        let ranges = matches.iter().map(|found| found.lines);
        expanded.files.extend(
            ranges.clone().map(|Ref { file, first, last }| format!("{}#L{first}-L{last}", input.sources[file].path)),
        );
        if !input.sources[0].is_explicit() {
            let locations =
                ranges.map(|Ref { file, first, last }| masked!("{}:L{}-L{}", input.sources[file].name, first, last));
            expanded.notes.push(masked!(
                "note: `{}` is defined at {}",
                services.mask(name),
                join_truncated_list(locations)
            ));
        }
    }
    Ok(expanded)
}

/// Splits `argument` into a path and a name, unless it is a URL, a range or the name of an existing file.
fn split_symbol<'a>(access: &Access, argument: &'a str) -> Option<(&'a str, &'a str)> {
    let has_range = !matches!(split_range(argument), Ok((_, None)));
    if !argument.contains('#') || argument.contains("://") || has_range || is_readable(access, argument) {
        return None;
    }
    let mut splits = argument.match_indices('#').map(|(offset, _)| (&argument[..offset], &argument[offset + 1..]));
    // A name can contain `#`, as `Pool#close` does, and so can a directory, as `C#` does.
    let is_path_suffix = |name: &str| name.starts_with(['/', '\\']) || name.contains("/*");
    let at_existing_path = splits.clone().find(|(path, name)| !is_path_suffix(name) && is_readable(access, path));
    let split = at_existing_path.or_else(|| splits.next_back().filter(|(_, name)| !name.contains(['/', '*'])));
    split.filter(|(path, name)| !path.is_empty() && *path != "-" && !name.is_empty())
}

fn is_readable(access: &Access, path: &str) -> bool {
    let path = expand_home(path.as_ref());
    access
        .list_base_directories()
        .iter()
        .any(|base| access.authorize_path(&make_absolute_path(&base.join(&path))).is_ok())
}

fn open_path(services: &Services, request: &RunRequest, path: &str, control: &Arc<ReadControl>) -> Result<Input> {
    let files = [path.to_owned()];
    let open_request = OpenRequest {
        files: &files,
        encoding: request.encoding.as_deref(),
        scans_repeatedly: true,
        reads_supplement: false,
        is_stdin_log: false,
    };
    let mut input = Input::open(&open_request, &services.sources, control)?;
    input.skip_unreadable_sources()?;
    Ok(input)
}

/// Returns the definitions of `name` in `input`, which the argument `path` resolved to.
fn find_symbol(services: &Services, input: &Input, path: &str, name: &str) -> Result<Vec<Match>> {
    let symbol = SymbolPath::new(&services.mask(name));
    let is_single_file = input.sources.len() == 1;
    let candidates = if is_single_file { vec![FileId::FIRST] } else { find_candidates(input, &symbol)? };
    let mut matches = Vec::new();
    let mut suggestions = Vec::new();
    for batch in candidates.chunks(BATCH_FILES) {
        for loaded in load_files(services, input, batch)? {
            if is_single_file {
                require_definitions(input, &loaded, path, name)?;
            }
            matches.extend(find_matches(&symbol, &input.sources[loaded.file].name, &loaded));
            if matches.is_empty() {
                suggestions.extend(list_suggestions(&symbol, &loaded));
            }
        }
    }
    tracing::debug!(file_count = candidates.len(), match_count = matches.len(), "resolved a symbol");
    if matches.iter().any(|found| !found.is_secondary) {
        matches.retain(|found| !found.is_secondary);
    }
    if matches.is_empty() {
        suggestions.dedup();
        suggestions.truncate(MAX_SUGGESTIONS);
        return Err(CodeError::SymbolNotFound { path: path.into(), name: name.into(), suggestions }.into());
    }
    Ok(matches)
}

/// Returns the files of `input` that can define `symbol`: source files that contain its name, and files with headings.
fn find_candidates(input: &Input, symbol: &SymbolPath) -> Result<Vec<FileId>> {
    let mut candidates = BTreeSet::new();
    let mut source_files = Vec::new();
    for file in input.iter_file_ids() {
        match classify_file(input, file)? {
            kind if kind.has_grammar() => source_files.push(file),
            FileKind::Parsed(_) => _ = candidates.insert(file),
            _ if !input.sources[file].layout.headings.is_empty() => _ = candidates.insert(file),
            _ => {}
        }
    }
    input.scan_lines(
        &Selection::from_files(source_files),
        |lines| symbol.occurs_in_text(&lines.text).then_some(lines.file),
        |file| {
            candidates.extend(file);
            Ok::<_, Error>(())
        },
    )?;
    Ok(candidates.into_iter().collect())
}

/// Fails if no definition can be extracted from `loaded`, so that this does not read as "not found".
fn require_definitions(input: &Input, loaded: &LoadedFile, path: &str, name: &str) -> Result<()> {
    let argument = format!("{path}#{name}");
    if let Some(cause) = loaded.parse_error.clone() {
        return Err(CodeError::NotParsed { argument, cause }.into());
    }
    if loaded.definitions.is_empty() && classify_file(input, loaded.file)?.language().is_none() {
        return Err(CodeError::UnsupportedFile { argument }.into());
    }
    Ok(())
}

fn find_matches(symbol: &SymbolPath, file_name: &str, loaded: &LoadedFile) -> Vec<Match> {
    let mut indices = symbol.find_best_definitions(loaded.as_parsed());
    if indices.is_empty() {
        indices = symbol.strip_module_qualifiers(file_name).find_best_definitions(loaded.as_parsed());
    }
    let definitions = indices.into_iter().map(|index| &loaded.definitions[index]);
    definitions
        .map(|definition| Match {
            lines: Ref { file: loaded.file, first: definition.first_line, last: definition.last_line },
            is_secondary: definition.is_prototype || matches!(definition.kind, Kind::Impl | Kind::Section),
        })
        .collect()
}

fn list_suggestions(symbol: &SymbolPath, loaded: &LoadedFile) -> Vec<String> {
    let similar = symbol.find_similar_definitions(loaded.as_parsed()).into_iter().take(MAX_SUGGESTIONS);
    let names = similar.map(|index| match &loaded.definitions[index] {
        section if section.kind == Kind::Section => section.name.clone(),
        _ => format_qualified_name(loaded.as_parsed(), index).into_string(),
    });
    names.collect()
}
