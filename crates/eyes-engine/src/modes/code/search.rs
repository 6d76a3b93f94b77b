//! Keyless search of the source files of a job.

use eyes_code::FileKind;
use eyes_code::search::{Answer, CodeQuery, FileInfo, answer_query, build_shortlist};
use eyes_mask::Masked;
use eyes_text::{FileId, Selection};

use crate::code::{LoadedFile, classify_files, load_files};
use crate::error::Result;
use crate::job::Job;

/// The tokens of a label such as `L120| ` and a line ending.
const LABEL_TOKENS: usize = 4;

/// The result of searching source files.
pub struct CodeSearch {
    pub answer: Answer,
    /// The searched lines that are not source code, and so are left to passage ranking.
    pub text_lines: Selection,
    /// The score of the best such file, divided by that of the best source file.
    pub text_relevance: f32,
    /// The source files that match the task, best first.
    pub ranked_files: Vec<FileId>,
}

/// Searches the source files in `lines` for the job's task. Returns `None` if there are none.
pub fn search_code(job: &Job<'_>, lines: &Selection, max_tokens: usize) -> Result<Option<CodeSearch>> {
    let kinds = classify_files(job.input, lines)?;
    if !kinds.iter().copied().any(FileKind::is_source) {
        return Ok(None);
    }
    let named_kinds = job.input.sources.iter().zip(kinds);
    let files: Vec<_> =
        named_kinds.map(|(source, kind)| FileInfo { path: &source.name, kind, label_tokens: LABEL_TOKENS }).collect();
    let query = CodeQuery::new(&job.task, &job.keywords.iter().map(Masked::as_str).collect::<Vec<_>>());
    let shortlist = build_shortlist(job.input, lines, &files, &query)?;
    let loaded = load_files(job.services, job.input, shortlist.candidates())?;
    let parsed: Vec<_> = loaded.iter().map(LoadedFile::as_parsed).collect();
    let searched = Selection::from_files(
        FileId::iter_file_range(files.len()).filter(|file| shortlist.is_searchable_source(*file)),
    );
    Ok(Some(CodeSearch {
        answer: answer_query(&query, &shortlist, &parsed, lines, max_tokens),
        text_lines: lines.difference(&searched),
        text_relevance: shortlist.compute_text_relevance(),
        ranked_files: shortlist.rank_source_files(),
    }))
}
