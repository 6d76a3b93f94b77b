//! The templates of a good run, whose lines cannot explain a failure.

use eyes_text::{Scan, Selection};
use foldhash::HashSet;

use super::line::Line;
use super::signals::Signals;

/// Templates past this count are not recorded, so their lines count as new. The set then takes about 16 MB.
const MAX_TEMPLATES: usize = 1 << 20;

/// The set of line templates in the output of a good run.
#[derive(Debug, Default)]
pub struct Baseline {
    templates: HashSet<u64>,
}

impl Baseline {
    /// Collects the templates of `lines`.
    pub fn from_input<S: Scan>(input: &S, lines: &Selection) -> Result<Self, S::Error> {
        let mut templates = HashSet::default();
        input.scan(
            lines,
            |block| block.lines().map(|(id, text)| Line::parse(id.line, text).template_hash).collect::<Vec<_>>(),
            |hashes| templates.extend(hashes.into_iter().take(MAX_TEMPLATES.saturating_sub(templates.len()))),
        )?;
        Ok(Self { templates })
    }

    /// Returns whether `line` is known. What a tool says about the outcome concerns this run, so it never is.
    pub(super) fn contains(&self, line: &Line) -> bool {
        let is_about_outcome = line.marker.is_some() || line.has_signals(Signals::PROPAGATION | Signals::ADVICE);
        !is_about_outcome && self.templates.contains(&line.template_hash)
    }
}
