//! Shortening of a table's long cells for the first reply. A JSON value keeps its structure, so that paths can be read off.

use eyes_mask::{Masked, MaskedStr, masked};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use crate::formatting::{MIN_TRUNCATED_BYTES, truncate_line};
use crate::output::Cell;

/// The bytes that the longest cells of all rows share.
const SHARED_CELL_BYTES: usize = 2000;
/// A larger cell is not parsed as JSON.
const MAX_JSON_BYTES: usize = 32 << 20;
const MAX_JSON_STRING_BYTES: usize = 24;
/// An object with more members is a map, of which the first few members show the structure.
const MAX_RECORD_MEMBERS: usize = 40;
const SHOWN_MAP_MEMBERS: usize = 2;
/// An array with at most this many bytes is shown whole, such as a coordinate.
const SHORT_ARRAY_BYTES: usize = 60;
const MAX_JSON_DEPTH: usize = 6;

/// Returns `rows` with their long cells shortened, or `None` if no cell is long.
pub(super) fn shorten_cells(rows: &[Vec<Cell>]) -> Option<Vec<Vec<Cell>>> {
    let max_bytes = (SHARED_CELL_BYTES / rows.len().max(1)).max(MIN_TRUNCATED_BYTES);
    let is_long = |cell: &Cell| matches!(cell, Cell::Text(text) if text.len() > max_bytes);
    rows.iter().flatten().any(is_long).then(|| {
        let shortened = rows.iter().map(|row| row.iter().map(|cell| shorten_cell(cell, max_bytes)).collect());
        shortened.collect()
    })
}

fn shorten_cell(cell: &Cell, max_bytes: usize) -> Cell {
    match cell {
        Cell::Text(text) if text.len() > max_bytes => {
            let sample = sample_json(text.as_masked_str());
            Cell::Text(truncate_line(sample.as_ref().unwrap_or(text).as_masked_str(), max_bytes, 0))
        }
        _ => cell.clone(),
    }
}

/// Returns `text` with one element of each array and short strings, if it is a JSON array or object.
fn sample_json(text: MaskedStr<'_>) -> Option<Masked> {
    if text.len() > MAX_JSON_BYTES || !text.starts_with(['{', '[']) {
        return None;
    }
    let value = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default()).ok()?.value?;
    Some(sample_value(text, &value, 0))
}

fn sample_value(text: MaskedStr<'_>, value: &Value<'_>, depth: usize) -> Masked {
    let source = text.slice(value.start()..value.end());
    match value {
        Value::Array(_) | Value::Object(_) if source.len() <= SHORT_ARRAY_BYTES => source.to_masked(),
        Value::Array(_) | Value::Object(_) if depth == MAX_JSON_DEPTH => "…".into(),
        Value::Array(array) => {
            let first = array.elements.first().map(|element| sample_value(text, element, depth + 1));
            masked!("[{}]", join_sample(first.into_iter().collect(), array.elements.len()))
        }
        Value::Object(object) => {
            let member_count = object.properties.len();
            let shown_count = if member_count > MAX_RECORD_MEMBERS { SHOWN_MAP_MEMBERS } else { member_count };
            let members = object.properties[..shown_count].iter().map(|member| {
                let name = text.slice(member.name.start()..member.name.end());
                masked!("{}:{}", name, sample_value(text, &member.value, depth + 1))
            });
            masked!("{{{}}}", join_sample(members.collect(), member_count))
        }
        Value::StringLit(_) if source.len() > MAX_JSON_STRING_BYTES => {
            masked!("{}\"", truncate_line(source, MAX_JSON_STRING_BYTES, 0))
        }
        _ => source.to_masked(),
    }
}

/// Joins the `shown` items, and counts the others of `total_count`.
fn join_sample(mut shown: Vec<Masked>, total_count: usize) -> Masked {
    if total_count > shown.len() {
        shown.push(masked!("…{} more", total_count - shown.len()));
    }
    Masked::join(shown, ",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shorten_text_cell(text: Masked) -> Option<Cell> {
        shorten_cells(&[vec![Cell::Text(text)]]).map(|mut rows| rows.remove(0).remove(0))
    }

    #[test]
    fn keeps_first_element_and_count_of_long_json_array() {
        let element = r#"{"place": "13 km south of the island of Ndoi", "position": [1.5, 2, 570]}"#;
        let text = masked!("{{\"features\": [{}]}}", Masked::join(std::iter::repeat_n(element, 100), ", "));
        let Some(Cell::Text(sample)) = shorten_text_cell(text) else { panic!("the cell was not shortened") };
        assert!(sample.starts_with(r#"{"features":[{"place":"13 km south"#), "{sample}");
        assert!(sample.ends_with(r#"…","position":[1.5, 2, 570]},…99 more]}"#), "{sample}");
    }

    #[test]
    fn does_not_truncate_short_cell() {
        assert_eq!(shorten_text_cell("[1, 2, 3]".into()), None);
    }
}
