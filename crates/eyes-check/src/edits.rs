//! The check of proposed edits. Each replaces one exact piece of one line.

use std::collections::BTreeMap;
use std::ops::Range;

use eyes_mask::find_mask_spans;
use eyes_text::{LineId, Ref};
use serde_json::{Map, Value};

use crate::finding::format_excerpt;
use crate::json::parse_fragments;
use crate::normalize::is_digit;
use crate::shown::{ShownLines, join_lines};

/// Why a proposed edit is rejected. A contained text is a line's label or an excerpt.
#[derive(Debug, Clone, thiserror::Error)]
enum EditError {
    #[error("not valid JSON: {0}")]
    InvalidJson(String),
    #[error("names no line")]
    MissingLine,
    #[error("an edit changes one line, not a range")]
    LineRange,
    #[error("{0} was not shown")]
    LineNotShown(String),
    #[error("has no `{0}`")]
    MissingMember(&'static str),
    #[error("`{0}` is not a string")]
    NotString(&'static str),
    #[error("`old` is not in the line")]
    OldTextMissing,
    #[error("`old` is not in the line; it is in {0}")]
    OldTextElsewhere(String),
    #[error("`old` is in the line more than once")]
    OldTextAmbiguous,
    #[error("touches a mask")]
    TouchesMask,
    #[error("`new` holds a line's label")]
    LabelInNewText,
    #[error("`new` holds a control character")]
    ControlCharacter,
    #[error("changes nothing")]
    NoChange,
    #[error("overlaps the edit of \"{0}\"")]
    Overlap(String),
}

/// An edit that passed the check.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub at: LineId,
    /// Where `old` starts in the line.
    pub column: usize,
    pub old: String,
    /// May hold line breaks, as `\n`.
    pub new: String,
    pub why: String,
}

impl Edit {
    /// Returns the byte range of `old` in the line.
    pub fn get_span(&self) -> Range<usize> {
        self.column..self.column + self.old.len()
    }

    /// Returns `line` with this edit applied.
    pub fn apply_to_line(&self, line: &str) -> String {
        [&line[..self.column], &self.new, &line[self.get_span().end..]].concat()
    }

    /// Sets `column`, or returns the reason why the edit cannot be applied.
    fn locate_old_text(&mut self, shown: &ShownLines<'_>) -> Result<(), EditError> {
        let line = join_lines(shown.get_lines(self.at.into()));
        self.column = line.find(&self.old).ok_or_else(|| {
            let matching_lines =
                shown.lines.iter().filter(|(at, text)| at.file == self.at.file && text.contains(&self.old));
            let nearest_line = matching_lines.map(|(at, _)| *at).min_by_key(|at| at.line.abs_diff(self.at.line));
            nearest_line.map_or(EditError::OldTextMissing, |at| {
                EditError::OldTextElsewhere(shown.names.format_label(at).to_string())
            })
        })?;
        let touches_mask = |line: &str, piece: &str| {
            find_mask_spans(line).any(|mask| mask.start < self.column + piece.len() && self.column < mask.end)
        };
        let rejection_reason = if line.rfind(&self.old) != Some(self.column) {
            EditError::OldTextAmbiguous
        } else if touches_mask(&line, &self.old) || touches_mask(&self.apply_to_line(&line), &self.new) {
            EditError::TouchesMask
        } else if self.new.lines().any(|text| is_labelled(text, shown)) && !is_labelled(&line, shown) {
            EditError::LabelInNewText
        } else if self.new == self.old {
            EditError::NoChange
        } else if self.new.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
            EditError::ControlCharacter
        } else {
            return Ok(());
        };
        Err(rejection_reason)
    }
}

/// A proposed edit that failed the check.
#[derive(Debug, Clone, PartialEq)]
pub struct Rejected {
    /// The line that it names, if that was shown.
    pub at: Option<LineId>,
    /// What the model wrote, as far as it could be read.
    pub proposal: Map<String, Value>,
    pub reason: String,
}

/// The edits of a job, gathered from each call's answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edits {
    accepted: BTreeMap<(LineId, usize), Edit>,
    pub rejected: Vec<Rejected>,
}

impl Edits {
    /// Checks the edits in `answer`. Returns `None` if it neither proposes edits nor says that there are none.
    pub fn from_answer(answer: &str, shown: &ShownLines<'_>) -> Option<Self> {
        let mut edits = Self::default();
        let mut is_parsed = false;
        for fragment in parse_fragments(answer) {
            let Some(value) = fragment.value else {
                let reason = EditError::InvalidJson(format_excerpt(fragment.text)).to_string();
                edits.rejected.push(Rejected { at: None, proposal: Map::new(), reason });
                continue;
            };
            let Some(proposals) = parse_proposals(value) else { continue };
            is_parsed |= proposals.is_empty() || proposals.iter().any(is_edit);
            for proposal in proposals {
                let at = resolve_line(&proposal, shown);
                match at.clone().and_then(|at| parse_edit(&proposal, at, shown)) {
                    Ok(edit) => edits.accept_edit(edit),
                    Err(reason) => edits.rejected.push(Rejected { at: at.ok(), proposal, reason: reason.to_string() }),
                }
            }
        }
        // Edits may be listed in a table, with NOT IN INPUT said of the other lines.
        let has_table = || answer.lines().any(|line| line.matches('|').count() > 1);
        (is_parsed || (edits.rejected.is_empty() && crate::is_nothing_found_answer(answer) && !has_table()))
            .then_some(edits)
    }

    /// Returns the accepted edits in file, line and column order.
    pub fn iter_accepted_edits(&self) -> impl Iterator<Item = &Edit> {
        self.accepted.values()
    }

    /// Adds another call's edits, unless `rejection_reason` gives a reason. A call may have seen only a piece of a long line,
    /// so each edit is checked again in `whole_lines`.
    pub fn merge(
        &mut self,
        other: Self,
        whole_lines: &ShownLines<'_>,
        rejection_reason: impl Fn(&Edit) -> Option<&'static str>,
    ) {
        self.rejected.extend(other.rejected);
        for mut edit in other.accepted.into_values() {
            match edit
                .locate_old_text(whole_lines)
                .err()
                .map(|error| error.to_string())
                .or_else(|| rejection_reason(&edit).map(String::from))
            {
                Some(reason) => self.reject_edit(edit, reason),
                None => self.accept_edit(edit),
            }
        }
    }

    fn accept_edit(&mut self, edit: Edit) {
        // Accepted edits do not overlap, so only the last that starts before this one's end can.
        let before_end =
            self.accepted.range((edit.at, 0)..(edit.at, edit.get_span().end.max(edit.column + 1))).next_back();
        match before_end
            .map(|(_, other)| other)
            .filter(|other| other.get_span().end > edit.column || other.column == edit.column)
        {
            Some(other) if (&other.old, &other.new) == (&edit.old, &edit.new) => {}
            Some(other) => {
                let reason = EditError::Overlap(format_excerpt(&other.old)).to_string();
                self.reject_edit(edit, reason);
            }
            None => drop(self.accepted.insert((edit.at, edit.column), edit)),
        }
    }

    fn reject_edit(&mut self, edit: Edit, reason: String) {
        let fields = [("old", edit.old), ("new", edit.new), ("why", edit.why)];
        let proposal = fields.into_iter().map(|(key, text)| (key.into(), text.into())).collect();
        self.rejected.push(Rejected { at: Some(edit.at), proposal, reason });
    }
}

/// Returns whether a line starts as it was shown to the model: `L12| `.
fn is_labelled(text: &str, shown: &ShownLines<'_>) -> bool {
    let label = text.trim_start().split_once('|').map_or("", |(label, _)| label);
    shown.names.find_refs(label).first().is_some_and(|found| found.span == (0..label.len()))
}

fn is_edit(object: &Map<String, Value>) -> bool {
    object.contains_key("old") || object.contains_key("new")
}

/// Returns the proposals in one object, a list of them, or a list under one key.
fn parse_proposals(value: Value) -> Option<Vec<Map<String, Value>>> {
    match value {
        Value::Object(object) if is_edit(&object) => Some(vec![object]),
        Value::Object(object) if !object.contains_key("line") && object.values().any(Value::is_array) => {
            parse_proposals(object.into_values().find(Value::is_array)?)
        }
        // An edit under other keys must be seen to be rejected.
        Value::Object(object) if object.len() > 1 => Some(vec![object]),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            Some(items.into_iter().filter_map(|item| serde_json::from_value(item).ok()).collect())
        }
        _ => None,
    }
}

fn resolve_line(proposal: &Map<String, Value>, shown: &ShownLines<'_>) -> Result<LineId, EditError> {
    let line = match proposal.get("line") {
        Some(Value::String(number)) if number.trim().starts_with(is_digit) && !number.contains('L') => {
            format!("L{}", number.trim())
        }
        Some(Value::String(label)) => match label.trim().to_lowercase().strip_prefix("line ") {
            Some(number) if number.starts_with(is_digit) => format!("L{number}"),
            _ => label.clone(),
        },
        Some(Value::Number(number)) => format!("L{number}"),
        _ => return Err(EditError::MissingLine),
    };
    let file = proposal.get("file").and_then(Value::as_str).filter(|file| !file.is_empty() && !line.contains(':'));
    let label = file.map_or(line.clone(), |file| format!("{file}:{line}"));
    let found = shown.names.find_refs(&label).pop().ok_or(EditError::MissingLine)?;
    match shown.resolve_ref(&found, None) {
        Some(Ref { file, first, last }) if first == last => Ok(LineId { file, line: first }),
        Some(_) => Err(EditError::LineRange),
        None => Err(EditError::LineNotShown(format_excerpt(&label))),
    }
}

fn parse_edit(proposal: &Map<String, Value>, at: LineId, shown: &ShownLines<'_>) -> Result<Edit, EditError> {
    let old = get_string_member(proposal, "old")?.into();
    let new = get_string_member(proposal, "new")?.replace("\r\n", "\n");
    let why = get_string_member(proposal, "why").unwrap_or_default().into();
    let mut edit = Edit { at, column: 0, old, new, why };
    edit.locate_old_text(shown).map(|()| edit)
}

fn get_string_member<'a>(proposal: &'a Map<String, Value>, key: &'static str) -> Result<&'a str, EditError> {
    proposal.get(key).ok_or(EditError::MissingMember(key))?.as_str().ok_or(EditError::NotString(key))
}
