//! Masking a stored result again, after the mask rules or the user's patterns have changed.

use eyes_mask::{Masked, MaskedJson, Masker};

use super::JobRecord;
use crate::error::{JobError, Result};
use crate::output::{Cell, Output, Row};

impl JobRecord {
    /// Applies `masker` to all text of the result. Edits that would change are an error: no mask may reach a file.
    pub fn reapply_masks(&mut self, masker: &Masker) -> Result<()> {
        self.has_outdated_masks = true;
        let result = &mut self.result;
        let mut has_changed_lines = false;
        for text in result.excerpt.texts_mut() {
            has_changed_lines |= mask_text_in_place(text, masker);
        }
        if has_changed_lines {
            result.excerpt.focus.clear();
        }
        let details = result.check.iter_mut().flat_map(|check| &mut check.items).map(|item| &mut item.detail);
        mask_texts(details.chain(&mut result.notes), masker);
        mask_output(&mut result.output, masker)
    }
}

fn mask_output(output: &mut Output, masker: &Masker) -> Result<()> {
    match output {
        Output::Lines { summary } => mask_rows(summary.iter_mut().flatten(), masker),
        Output::Matches { headings, .. } => mask_texts(headings.iter_mut().map(|(_, heading)| heading), masker),
        Output::Listing { rows } | Output::Ranked { rows, .. } => mask_rows(rows, masker),
        Output::Timeline { .. } => {}
        Output::Table { columns, rows } => {
            let cells = rows.iter_mut().flatten().filter_map(|cell| match cell {
                Cell::Text(text) => Some(text),
                _ => None,
            });
            mask_texts(cells.chain(columns), masker);
        }
        Output::Draft { text, statements: json } | Output::Schema { text, result: json } => {
            mask_text_in_place(text, masker);
            mask_json_in_place(json, masker);
        }
        Output::Edits { text, accepted, rejected, diff, .. } => {
            if mask_json_in_place(accepted, masker) || mask_text_in_place(diff, masker) {
                return Err(JobError::EditsNowMasked.into());
            }
            mask_json_in_place(rejected, masker);
            mask_text_in_place(text, masker);
        }
        Output::DryRun { requests, .. } => {
            for request in requests {
                mask_json_in_place(request, masker);
            }
        }
    }
    Ok(())
}

fn mask_rows<'a>(rows: impl IntoIterator<Item = &'a mut Row>, masker: &Masker) {
    for row in rows {
        if let Row::Fragment(_, text) | Row::Annotation(_, text) | Row::Text(text) = row {
            mask_text_in_place(text, masker);
        }
    }
}

fn mask_texts<'a>(texts: impl Iterator<Item = &'a mut Masked>, masker: &Masker) {
    for text in texts {
        mask_text_in_place(text, masker);
    }
}

/// Returns whether `text` changed.
fn mask_text_in_place(text: &mut Masked, masker: &Masker) -> bool {
    let masked = masker.mask(text);
    std::mem::replace(text, masked) != *text
}

/// Returns whether `json` changed.
fn mask_json_in_place(json: &mut MaskedJson, masker: &Masker) -> bool {
    let masked = MaskedJson::new(masker, json.as_value().clone(), &[]);
    std::mem::replace(json, masked) != *json
}
