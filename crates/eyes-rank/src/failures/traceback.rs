//! Python tracebacks, which print the innermost frame and the exception last.

use super::line::Line;
use super::signals::Signals;

/// Returns whether `block` has a traceback.
pub fn has_traceback(block: &[Line]) -> bool {
    block.iter().any(|line| line.has_signals(Signals::TRACEBACK))
}

/// Returns the index of the exception that ends the last traceback in `block`, whatever its class is named.
///
/// That is the first line after the frames that is indented no further than the traceback's header.
pub fn find_exception(block: &[Line]) -> Option<usize> {
    let header = block.iter().rposition(|line| line.has_signals(Signals::TRACEBACK))?;
    let last_frame = (header..block.len()).rfind(|index| block[*index].has_signals(Signals::FRAME));
    (last_frame.unwrap_or(header) + 1..block.len()).find(|index| {
        block[*index].indent <= block[header].indent && !block[*index].has_signals(Signals::BLANK | Signals::SEPARATOR)
    })
}
