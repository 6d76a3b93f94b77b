//! Cuts the glyphs of a page, in drawing order, into pieces of lines.

use std::ops::Range;

use super::graphics::{Direction, Glyph};
use super::grid::Grids;
use super::script::{is_mark, is_unspaced};

/// A gap this wide may part two columns or cells.
pub const WIDE_GAP: f32 = 0.8;
/// Fewer characters one under another may be a table's column.
const MIN_STACK_LENGTH: usize = 4;

/// Glyphs that were drawn one after another along a baseline with no wide gap, or a whole ruled table.
#[derive(Debug, Clone)]
pub struct Span {
    pub glyphs: Range<usize>,
    pub x: f32,
    pub end: f32,
    /// The baseline; a table's first.
    pub y: f32,
    /// The baseline; a table's last.
    pub last_y: f32,
    pub size: f32,
    pub table: Option<usize>,
}

impl Span {
    /// The width in multiples of the font size.
    pub fn get_width_in_ems(&self) -> f32 {
        (self.end - self.x) / self.size
    }
}

/// Splits `glyphs` at line ends, wide gaps and cell borders.
pub fn split_spans(glyphs: &[Glyph], grids: &Grids) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut start = 0;
    while let Some(first) = glyphs.get(start) {
        let mut x = first.x;
        let mut end = first.get_right_edge();
        // Sub- and superscripts are measured against the last full-sized glyph.
        let mut main = first;
        let mut previous = first;
        let mut next = start + 1;
        let mut border = grids.find_next_border(first);
        while let Some(glyph) = glyphs.get(next) {
            let gap = glyph.x - end;
            let size = glyph.size.max(main.size);
            let follows_drop_cap = next == start + 1
                && first.size > 2.0 * glyph.size
                && first.character.is_alphabetic()
                && (0.0..first.size).contains(&(first.y - glyph.y));
            let shift = (glyph.y - main.y).abs();
            let is_on_line = shift < 0.55 * size || follows_drop_cap || glyph.width == 0.0 && shift < size;
            let steps_back = glyph.x < previous.x - 0.1 * size
                && !(glyph.x > previous.x - size && (is_mark(glyph.character) || is_mark(previous.character)));
            let is_apart = gap > WIDE_GAP * glyph.size.max(previous.size.min(2.0 * glyph.size));
            if !is_on_line || steps_back || is_apart {
                break;
            }
            if glyph.x + 0.5 * glyph.width > border {
                // A word may overflow its cell.
                if gap.abs() > 0.1 * size {
                    break;
                }
                border = grids.find_next_border(glyph);
            }
            if follows_drop_cap || glyph.size > 0.9 * main.size && glyph.width > 0.0 {
                main = glyph;
            }
            (x, end, previous) = (x.min(glyph.x), end.max(glyph.get_right_edge()), glyph);
            next += 1;
        }
        let middle = &glyphs[(start + next) / 2];
        // A large bullet or bracket does not make a large line.
        let typical = if next - start > 8 && (middle.y - main.y).abs() < 0.1 * middle.size { middle } else { main };
        spans.push(Span {
            glyphs: start..next,
            x,
            end,
            y: typical.y,
            last_y: typical.y,
            size: typical.size,
            table: None,
        });
        start = next;
    }
    join_justified_spans(&spans, glyphs, grids)
}

/// Rejoins justified lines whose stretched spaces resemble cell gaps. Such a line has even spaces and ends flush with
/// its neighbours.
fn join_justified_spans(spans: &[Span], glyphs: &[Glyph], grids: &Grids) -> Vec<Span> {
    let continues = |a: &Span, b: &Span| {
        (a.y - b.y).abs() < 0.1 * a.size && b.x > a.end && b.x + 1.0 < grids.find_next_border(&glyphs[a.glyphs.start])
    };
    let lines: Vec<&[Span]> = spans.chunk_by(continues).collect();
    let mut is_text: Vec<bool> = lines.iter().map(|line| line.len() == 1 && line[0].get_width_in_ems() > 6.0).collect();
    let split: Vec<usize> = (0..lines.len()).filter(|index| lines[*index].len() > 1).collect();
    for &index in split.iter().chain(split.iter().rev()) {
        let line = join_spans(lines[index]);
        let mut near = index.saturating_sub(3)..lines.len().min(index + 4);
        is_text[index] |= near.any(|other| is_text[other] && is_aligned_with_line(&line, join_spans(lines[other])))
            && has_even_spaces(&glyphs[line.glyphs.clone()], line.size);
    }
    let mut joined = Vec::with_capacity(spans.len());
    for (line, is_text) in lines.into_iter().zip(is_text) {
        if is_text { joined.push(join_spans(line)) } else { joined.extend_from_slice(line) }
    }
    joined
}

fn has_even_spaces(glyphs: &[Glyph], size: f32) -> bool {
    let spaces = glyphs.windows(2).map(|pair| (pair[1].x - pair[0].get_right_edge()) / size).filter(|gap| *gap > 0.2);
    let (min_gap, max_gap) =
        spaces.fold((f32::MAX, 0.0_f32), |(min_gap, max_gap), gap| (min_gap.min(gap), max_gap.max(gap)));
    // The space after a full stop may be stretched further than the rest.
    max_gap < 7.0 && max_gap < 1.5 * min_gap + 0.5
}

/// Finds vertical text that was set with a horizontal font, one character under another, and turns it downwards.
pub fn rotate_stacked_glyphs(glyphs: &mut [Glyph]) {
    let upright = glyphs.iter().filter(|glyph| is_upright(glyph)).count();
    if upright == 0 {
        return;
    }
    let stacked: usize =
        glyphs.chunk_by(is_stacked).map(<[Glyph]>::len).filter(|length| *length >= MIN_STACK_LENGTH).sum();
    let mut stacks: Vec<_> = glyphs.chunk_by_mut(is_stacked).collect();
    for index in 0..stacks.len() {
        let first = stacks[index][0];
        let mut neighbours = [index.wrapping_sub(1), index + 1].into_iter().filter_map(|other| stacks.get(other));
        // Where most text is stacked, so is all that is not plainly part of a horizontal line.
        let is_short_line = stacked * 2 > upright
            && is_upright(&first)
            && !neighbours.any(|other| is_adjacent_single_glyph(&first, other));
        if is_short_line || stacks[index].len() >= MIN_STACK_LENGTH {
            let middle = first.x + first.width / 2.0;
            for glyph in stacks[index].iter_mut() {
                let top = glyph.y - 0.88 * glyph.size;
                *glyph = Glyph { x: top, y: -middle, width: glyph.size, direction: Direction::DOWN, ..*glyph };
            }
        }
    }
}

fn join_spans(line: &[Span]) -> Span {
    let first = &line[0];
    let last = &line[line.len() - 1];
    Span { glyphs: first.glyphs.start..last.glyphs.end, end: last.end, ..*first }
}

fn is_aligned_with_line(line: &Span, other: Span) -> bool {
    (other.end - line.end).abs() < 0.4 * line.size
        && (other.x - line.x).abs() < 3.0 * line.size
        && (other.y - line.y).abs() < 4.5 * line.size
}

fn is_upright(glyph: &Glyph) -> bool {
    is_unspaced(glyph.character) && glyph.direction == Direction::RIGHT
}

fn is_stacked(above: &Glyph, below: &Glyph) -> bool {
    (is_upright(above) || is_upright(below))
        && above.direction == below.direction
        && (above.x - below.x).abs() < 0.7 * above.size
        && (0.3..1.25).contains(&((below.y - above.y) / above.size))
}

fn is_adjacent_single_glyph(first: &Glyph, other: &[Glyph]) -> bool {
    matches!(other, [only] if (only.y - first.y).abs() < 0.2 * first.size && only.direction == first.direction)
}
