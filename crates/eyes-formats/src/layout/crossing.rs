//! Borderless tables that cross a gutter. The gutter between two columns often continues between the cells of a table
//! above or below them, and must not split that table.

use std::ops::Range;

use super::spans::Span;

/// A line of a column is at least this many ems long.
pub const LONG_LINE: f32 = 12.0;
/// Headings and wrapped cells make up to this many rows between those that show a table.
const MAX_OTHER_ROWS: usize = 3;

/// The spans on either side of the gutter in one row.
struct Pair<'s>(&'s Span, &'s Span);

impl Pair<'_> {
    fn is_drawn_consecutively(&self) -> bool {
        self.0.glyphs.end == self.1.glyphs.start || self.1.glyphs.end == self.0.glyphs.start
    }

    fn count_wide_spans(&self) -> usize {
        [self.0, self.1].iter().filter(|span| span.get_width_in_ems() >= LONG_LINE).count()
    }
}

/// The rows of each table that crosses the gutter which ends at `x`, from the top.
pub fn find_crossing_tables(rows: &[&[Span]], x: f32) -> Vec<Range<usize>> {
    let pairs: Vec<_> = rows
        .iter()
        .map(|row| row.split_at(row.partition_point(|span| span.x < x)))
        .map(|(left, right)| Some(Pair(left.last()?, right.first()?)))
        .collect();
    let prose = || pairs.iter().flatten().filter(|pair| pair.count_wide_spans() == 2);
    // If the text columns are also drawn row by row, only consecutive rows of short cells indicate a table.
    let is_all_by_row = prose().filter(|pair| pair.is_drawn_consecutively()).count() * 2 > prose().count();
    let (min_rows, max_gap_rows) = if is_all_by_row { (3, 0) } else { (2, MAX_OTHER_ROWS) };
    let is_of_table = |pair: &Pair| pair.is_drawn_consecutively() && (!is_all_by_row || pair.count_wide_spans() == 0);
    let table_rows: Vec<usize> = (0..rows.len()).filter(|row| pairs[*row].as_ref().is_some_and(is_of_table)).collect();

    let runs = table_rows.chunk_by(|a, b| b - a <= max_gap_rows + 1).filter(|run| run.len() >= min_rows);
    runs.map(|run| find_table_edge(rows, &pairs, run[0], -1)..find_table_edge(rows, &pairs, run[run.len() - 1] + 1, 1))
        .collect()
}

/// Extends a table from row `nearest` in the direction `outwards`, to the widest space before the prose.
fn find_table_edge(rows: &[&[Span]], pairs: &[Option<Pair>], nearest: usize, outwards: isize) -> usize {
    let mut edge = nearest;
    let mut widest = 0.0;
    let cuts = std::iter::successors(Some(nearest), |cut| cut.checked_add_signed(outwards));
    for cut in cuts.take(MAX_OTHER_ROWS + 1).take_while(|cut| (1..rows.len()).contains(cut)) {
        let space = rows[cut][0].y - rows[cut - 1][0].last_y;
        if space > 1.2 * widest {
            (edge, widest) = (cut, space);
        }
        let beyond = if outwards > 0 { cut } else { cut - 1 };
        if pairs[beyond].as_ref().is_some_and(|pair| pair.count_wide_spans() == 2) {
            break;
        }
    }
    edge
}
