//! `suite.json`: cases, and the expected result of each.

use std::path::Path;

use eyes_text::{FileNames, Ref, Selection};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{BenchError, Result};
use crate::json;
use crate::request::{GrepRequest, Mode, RunRequest, TimeRequest};
use eyes_source::Input;

pub struct Case {
    pub id: String,
    /// Its row in the report: its `kind`, else its mode.
    pub kind: String,
    pub request: RunRequest,
    pub expectation: Expectation,
}

pub enum Expectation {
    /// `allowed` lines are neither required nor wrong.
    Lines {
        lines: Vec<NamedRef>,
        allowed: Vec<NamedRef>,
    },
    MatchCount(u64),
    Values(Value),
}

/// A ref whose file is known only once the job has resolved its sources.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct NamedRef {
    name: Option<String>,
    lines: Ref,
}

/// The contained text is not a [`NamedRef`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a ref such as L12, L3-L6 or app.log:L12")]
pub struct InvalidRefError(String);

impl TryFrom<String> for NamedRef {
    type Error = InvalidRefError;

    fn try_from(text: String) -> Result<Self, InvalidRefError> {
        let (name, lines) =
            text.rsplit_once(':').map_or((None, &text[..]), |(name, lines)| (Some(name.to_owned()), lines));
        let lines = match &FileNames::new([""]).find_refs(lines)[..] {
            [only] => only.to_ref().filter(|lines| lines.first > 0),
            _ => None,
        };
        lines.map(|lines| Self { name, lines }).ok_or(InvalidRefError(text))
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `cases`")]
struct RawSuite {
    cases: Vec<RawCase>,
}

#[derive(Deserialize)]
#[serde(expecting = "a case")]
struct RawCase {
    id: String,
    kind: Option<String>,
    #[serde(default)]
    mode: Mode,
    files: Vec<String>,
    task: Option<String>,
    keywords: Option<Vec<String>>,
    schema: Option<Value>,
    grep: Option<GrepRequest>,
    time: Option<TimeRequest>,
    encoding: Option<String>,
    expect: Value,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `lines`")]
struct ExpectedLines {
    lines: Vec<NamedRef>,
    allowed: Option<Vec<NamedRef>>,
}

/// Loads the suite at `path`, which is a directory or its `suite.json`.
pub fn load_suite(path: &Path) -> Result<Vec<Case>> {
    let file = if path.is_file() { path.to_owned() } else { path.join("suite.json") };
    let cases = parse_cases(json::read_file(&file)?, file.parent().unwrap_or(path));
    Ok(cases.map_err(|error| BenchError::InSuite { path: file.clone(), cause: error.to_string() })?)
}

/// Parses and validates every case before any runs, so that an error in the last costs nothing.
pub fn parse_cases(suite: Value, directory: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for raw_case in json::deserialize_value::<RawSuite>(suite)?.cases {
        let id = raw_case.id.clone();
        cases.push(raw_case.into_case(directory).map_err(|error| BenchError::InCase { id, cause: error.to_string() })?);
    }
    Ok(cases)
}

impl RawCase {
    fn into_case(self, directory: &Path) -> Result<Case> {
        let Self { id, kind, mode, files, task, keywords, schema, grep, time, encoding, expect } = self;
        let expectation = match mode {
            Mode::Extract | Mode::Triage => {
                let ExpectedLines { lines, allowed } = json::deserialize_value(expect)
                    .map_err(|error| BenchError::InvalidExpectation(error.to_string()))?;
                Expectation::Lines { lines, allowed: allowed.unwrap_or_default() }
            }
            Mode::Grep => Expectation::MatchCount(expect["matches"].as_u64().ok_or(BenchError::MissingMatchCount)?),
            Mode::Schema => Expectation::Values(expect),
            _ => return Err(BenchError::UnsupportedMode(mode.name()).into()),
        };
        let files = files.into_iter().map(|file| resolve_source(file, directory)).collect();
        let keywords = keywords.unwrap_or_default();
        let request = RunRequest { mode, files, task, keywords, schema, grep, time, encoding, ..RunRequest::default() };
        request.validate_arguments()?;
        Ok(Case { id, kind: kind.unwrap_or_else(|| mode.name().into()), request, expectation })
    }
}

/// Joins a relative path to `directory`. A URL is unchanged.
fn resolve_source(source: String, directory: &Path) -> String {
    if source.contains("://") { source } else { directory.join(source).to_string_lossy().into() }
}

/// Resolves `refs` against `input`. A name is a file's name in replies, or a suffix of only one file's path.
pub fn resolve_refs(refs: &[NamedRef], input: &Input) -> Result<Selection, BenchError> {
    let resolved = refs.iter().map(|NamedRef { name, lines }| match name {
        None if input.sources.len() == 1 => Ok(*lines),
        None => Err(BenchError::MissingFileName(lines.first)),
        Some(name) => {
            let file = input.find_source(name).ok_or_else(|| BenchError::UnknownFile(name.clone()))?;
            Ok(Ref { file, ..*lines })
        }
    });
    resolved.collect()
}
