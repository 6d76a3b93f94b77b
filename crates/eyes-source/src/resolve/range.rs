//! Line ranges after a file name.

use eyes_text::LineSet;

use crate::error::{Result, SourceError};

/// Splits off `#L100-L400`, `#L100-400`, `#L100-` or `#L100`; also `:L100`, as replies write it.
pub fn split_range(argument: &str) -> Result<(&str, Option<LineSet>)> {
    let Some((name, range)) =
        ["#L", ":L"].iter().find_map(|mark| argument.rsplit_once(mark).filter(|(_, range)| is_range(range)))
    else {
        return Ok((argument, None));
    };
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let last = if last.is_empty() { Ok(u64::MAX) } else { last.trim_start_matches('L').parse() };
    match (first.parse(), last) {
        (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok((name, Some(LineSet::from_range(first, last)))),
        _ => Err(SourceError::InvalidRange(argument.into())),
    }
}

fn is_range(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.bytes().all(|byte| b"0123456789-L".contains(&byte))
}
