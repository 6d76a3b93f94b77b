//! Tables with borders. The rules define the cells, so a cell can be empty or wrap over several lines.

use std::ops::Range;

use hayro_font::kurbo::Point;

use super::graphics::{Direction, Glyph};
use super::merged::MergedCell;
use super::script::is_unspaced;
use super::spans::Span;
use super::{Line, TextLayer, cells, columns, group_rows, words};

/// Lines this close, in points, touch or are the same border.
const TOLERANCE: f32 = 2.5;
/// More lines in one direction are a drawing.
const MAX_RULES: usize = 1500;
/// A taller cell is a frame around part of the page.
pub const MAX_CELL_LINES: usize = 12;

/// A horizontal or vertical line, with its position across its direction and its extent along it.
#[derive(Clone, Copy)]
struct Rule {
    position: f32,
    from: f32,
    to: f32,
}

impl Rule {
    fn contains_coordinate(&self, coordinate: f32) -> bool {
        (self.from - TOLERANCE..=self.to + TOLERANCE).contains(&coordinate)
    }
}

/// Lines that touch one another and enclose at least two rows and two columns.
struct Grid {
    x: f32,
    end: f32,
    /// The borders between rows, outer ones included.
    ys: Vec<f32>,
    /// For each row, the borders between its cells.
    borders: Vec<Vec<f32>>,
    /// The horizontal lines, from the top.
    horizontal: Vec<Rule>,
}

/// The ruled tables of a page, smallest first, so that a table inside a frame takes precedence.
pub struct Grids(Vec<Grid>);

impl Grids {
    /// Finds the grids that `lines` form, in the coordinate frame of `direction`.
    pub fn from_rules(lines: &[(Point, Point)], direction: Direction) -> Self {
        let mut horizontal = Vec::new();
        let mut vertical = Vec::new();
        for (from, to) in lines {
            let (x0, y0) = direction.project_point(*from);
            let (x1, y1) = direction.project_point(*to);
            if (y0 - y1).abs() < 1.0 {
                horizontal.push(Rule { position: y0, from: x0.min(x1), to: x0.max(x1) });
            } else if (x0 - x1).abs() < 1.0 {
                vertical.push(Rule { position: x0, from: y0.min(y1), to: y0.max(y1) });
            }
        }
        let horizontal = join_segments(horizontal);
        let vertical = join_segments(vertical);
        if horizontal.len().max(vertical.len()) > MAX_RULES {
            return Grids(Vec::new());
        }
        let mut grids: Vec<_> =
            group_connected_rules(horizontal, vertical).iter().filter_map(|(a, d)| Grid::new(a, d)).collect();
        grids.sort_by(|a, b| a.compute_area().total_cmp(&b.compute_area()));
        Grids(grids)
    }

    /// The x of the first border between cells to the right of `glyph`.
    pub fn find_next_border(&self, glyph: &Glyph) -> f32 {
        let middle = glyph.x + glyph.width / 2.0;
        let after = |(grid, row): (usize, usize)| self.0[grid].borders[row].iter().copied().find(|x| *x > middle);
        self.find_row(middle, glyph.y - 0.3 * glyph.size).and_then(after).unwrap_or(f32::MAX)
    }

    /// Replaces the spans inside each grid with one span that represents its table.
    pub fn build_tables(&self, spans: Vec<Span>, layer: &mut TextLayer) -> Vec<Span> {
        let mut remaining = Vec::new();
        let mut inside: Vec<_> = self.0.iter().map(|grid| vec![Vec::new(); grid.borders.len()]).collect();
        for span in spans {
            match self.find_row(get_anchor_x(&span), span.y - 0.3 * span.size) {
                Some((grid, row)) => inside[grid][row].push(span),
                None => remaining.push(span),
            }
        }
        for (grid, mut rows) in self.0.iter().zip(inside) {
            let Some(first) = rows.iter().flatten().next().filter(|_| grid.is_table(&rows)).cloned() else {
                remaining.extend(rows.into_iter().flatten());
                continue;
            };
            grid.find_merged_cells().iter().for_each(|cell| cell.move_text_to_first_row(&mut rows));
            let mut lines = Vec::new();
            let all_borders = grid.borders.iter().max_by_key(|borders| borders.len()).map_or(&[][..], Vec::as_slice);
            for (spans, borders) in rows.into_iter().zip(&grid.borders) {
                write_row(spans, borders, all_borders, layer, &mut lines);
            }
            let y = grid.ys[0] + first.size;
            let last_y = grid.ys[grid.borders.len()];
            remaining.push(Span { x: grid.x, end: grid.end, y, last_y, table: Some(layer.tables.len()), ..first });
            layer.tables.push(lines);
        }
        remaining
    }

    fn find_row(&self, x: f32, y: f32) -> Option<(usize, usize)> {
        let grid = self.0.iter().position(|grid| contains_point(x, y, grid))?;
        Some((grid, self.0[grid].ys.partition_point(|border| *border <= y) - 1))
    }
}

impl Grid {
    fn new(horizontal: &[Rule], vertical: &[Rule]) -> Option<Self> {
        let xs = list_edges(vertical, horizontal)?;
        let ys = list_edges(horizontal, vertical)?;
        let x = xs[0];
        let end = xs[xs.len() - 1];
        let borders_of = |row: &[f32]| {
            let crossing = vertical.iter().filter(|rule| (rule.from..rule.to).contains(&f32::midpoint(row[0], row[1])));
            let mut borders: Vec<f32> =
                crossing.map(|rule| rule.position).filter(|position| *position >= xs[1] && *position < end).collect();
            borders.sort_by(f32::total_cmp);
            borders.dedup_by(|next, kept| *next - *kept < 2.0 * TOLERANCE);
            borders
        };
        let mut horizontal = horizontal.to_vec();
        horizontal.sort_unstable_by(|a, b| a.position.total_cmp(&b.position));
        Some(Grid { x, end, borders: ys.windows(2).map(borders_of).collect(), ys, horizontal })
    }

    fn get_cell_range(&self, row: usize, column: usize) -> Range<f32> {
        let borders = &self.borders[row];
        borders[..column].last().map_or(self.x, |x| *x)..borders.get(column).map_or(self.end, |end| *end)
    }

    /// Returns the cells that span rows, which have no rule between them and the cell below.
    fn find_merged_cells(&self) -> Vec<MergedCell> {
        let is_open_above = |row: usize, cell: &Range<f32>| {
            let middle = f32::midpoint(cell.start, cell.end);
            let has_cell =
                |row: usize| self.get_cell_range(row, self.borders[row].partition_point(|x| *x < middle)) == *cell;
            let below = &self.horizontal[self.horizontal.partition_point(|rule| rule.position < self.ys[row])..];
            let mut on_top = below.iter().take_while(|rule| rule.position < self.ys[row + 1]);
            row > 0 && !on_top.any(|rule| rule.contains_coordinate(middle)) && has_cell(row - 1) && has_cell(row)
        };
        let mut merged = Vec::new();
        for (row, borders) in self.borders.iter().enumerate().filter(|(_, borders)| !borders.is_empty()) {
            for horizontal in (0..=borders.len()).map(|column| self.get_cell_range(row, column)) {
                let below = (row + 1..self.borders.len()).take_while(|row| is_open_above(*row, &horizontal));
                if !is_open_above(row, &horizontal)
                    && let Some(last) = below.last()
                {
                    merged.push(MergedCell { rows: row..last + 1, horizontal });
                }
            }
        }
        merged
    }

    fn compute_area(&self) -> f32 {
        (self.end - self.x) * (self.ys[self.borders.len()] - self.ys[0])
    }

    /// The lines of a chart or a diagram also make a grid, but with text in few of its cells.
    fn is_table(&self, rows: &[Vec<Span>]) -> bool {
        let filled = |(spans, borders): (&Vec<Span>, &Vec<f32>)| {
            let has_two_cells = spans.iter().any(|span| find_column(span, borders) != find_column(&spans[0], borders));
            has_two_cells && spans.len() * 2 > borders.len()
        };
        rows.iter().zip(&self.borders).any(filled)
    }
}

/// Borders are often drawn cell by cell.
fn join_segments(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.retain(|rule| (rule.position + rule.from + rule.to).is_finite());
    rules.sort_unstable_by(|a, b| a.position.total_cmp(&b.position));
    let mut position = f32::MIN;
    for rule in &mut rules {
        position = if rule.position - position > TOLERANCE { rule.position } else { position };
        rule.position = position;
    }
    rules.sort_unstable_by(|a, b| a.position.total_cmp(&b.position).then(a.from.total_cmp(&b.from)));
    rules.dedup_by(|next, kept| {
        let continues = next.position == kept.position && kept.contains_coordinate(next.from);
        kept.to = if continues { kept.to.max(next.to) } else { kept.to };
        continues
    });
    rules
}

/// Returns the horizontal and the vertical rules of each connected group.
fn group_connected_rules(mut horizontal: Vec<Rule>, mut vertical: Vec<Rule>) -> Vec<(Vec<Rule>, Vec<Rule>)> {
    let mut groups = Vec::new();
    while let Some(seed) = vertical.pop() {
        let mut group_horizontal = Vec::new();
        let mut group_vertical = vec![seed];
        let mut horizontal_done = 0;
        let mut vertical_done = 0;
        while vertical_done < group_vertical.len() {
            group_horizontal.extend(
                horizontal
                    .extract_if(.., |rule| group_vertical[vertical_done..].iter().any(|ours| is_crossing(ours, rule))),
            );
            vertical_done = group_vertical.len();
            group_vertical.extend(
                vertical.extract_if(.., |rule| {
                    group_horizontal[horizontal_done..].iter().any(|ours| is_crossing(ours, rule))
                }),
            );
            horizontal_done = group_horizontal.len();
        }
        groups.push((group_horizontal, group_vertical));
    }
    groups
}

/// A point that is inside the span's cell even if its text overflows.
pub fn get_anchor_x(span: &Span) -> f32 {
    span.x + (span.end - span.x).min(span.size) / 2.0
}

fn find_column(span: &Span, borders: &[f32]) -> usize {
    borders.partition_point(|border| *border <= get_anchor_x(span))
}

/// `all_borders` are those of the table's fullest row.
fn write_row(mut spans: Vec<Span>, borders: &[f32], all_borders: &[f32], layer: &mut TextLayer, lines: &mut Vec<Line>) {
    // A merged cell is followed by empty ones, so that the columns stay aligned. A form's boxes have no columns.
    let is_regular = !borders.is_empty() && borders.iter().all(|border| all_borders.contains(border));
    let own_borders = borders;
    let borders = if is_regular { all_borders } else { borders };
    let first_column = |span: &Span| {
        let left_border = own_borders[..find_column(span, own_borders)].last();
        borders.partition_point(|border| Some(border) <= left_border)
    };
    // The text of each printed line, cell by cell.
    let by_cell = |row: &[Span]| {
        let mut texts = vec![String::new(); borders.len() + 1];
        for cell in row.chunk_by(|a, b| first_column(a) == first_column(b)) {
            // Some tables draw only a few of their borders.
            let parts = cell
                .chunk_by(|a, b| b.x - a.end < cells::CERTAIN_GAP * b.size || a.glyphs.len() == 1 && cell.len() == 2);
            let parts = parts.map(|part| words::extract_text(part, layer.glyphs));
            texts[first_column(&cell[0])] = cells::join_cells(parts.collect(), layer).text;
        }
        texts
    };
    let mut printed: Vec<Vec<String>> = group_rows(&mut spans).into_iter().map(by_cell).collect();
    if printed.len() < 2 && !borders.is_empty() {
        return lines.extend(printed.pop().map(|texts| cells::join_cells(texts, layer)));
    }
    let stack = |cell: usize| printed.iter().map(move |texts| texts[cell].as_str()).filter(|text| !text.is_empty());
    let heights: Vec<usize> = (0..=borders.len()).map(|cell| stack(cell).count()).collect();
    let has_stacked_numbers = (0..=borders.len()).any(|cell| {
        let has_peer = heights.iter().filter(|height| **height >= heights[cell]).count() > 1;
        heights[cell] > 1
            && has_peer
            && stack(cell).filter(|text| is_mostly_numeric(text)).count() * 4 > heights[cell] * 3
    });
    if has_stacked_numbers {
        lines.extend(printed.into_iter().map(|texts| cells::join_cells(texts, layer)));
    } else if borders.is_empty() || heights.iter().any(|height| *height > MAX_CELL_LINES) {
        columns::arrange_spans(spans, layer, lines);
    } else {
        lines.push(cells::join_cells((0..=borders.len()).map(|cell| unwrap_lines(stack(cell))).collect(), layer));
    }
}

fn unwrap_lines<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    let mut text = String::new();
    for line in lines {
        let ends_in_hyphen = text.strip_suffix('-').is_some_and(|word| word.ends_with(char::is_alphanumeric));
        if !(text.is_empty() || ends_in_hyphen || text.ends_with(is_unspaced) && line.starts_with(is_unspaced)) {
            text.push(' ');
        }
        text.push_str(line);
    }
    text
}

/// Returns the positions of `rules` and the ends of `crossing`, because a table can lack its outer borders.
fn list_edges(rules: &[Rule], crossing: &[Rule]) -> Option<Vec<f32>> {
    let mut edges: Vec<f32> = rules.iter().map(|rule| rule.position).collect();
    edges.extend(crossing.iter().map(|rule| rule.from).reduce(f32::min));
    edges.extend(crossing.iter().map(|rule| rule.to).reduce(f32::max));
    edges.sort_by(f32::total_cmp);
    edges.dedup_by(|next, kept| *next - *kept < 2.0 * TOLERANCE);
    Some(edges).filter(|edges| edges.len() > 2)
}

fn is_crossing(a: &Rule, b: &Rule) -> bool {
    a.contains_coordinate(b.position) && b.contains_coordinate(a.position)
}

/// Whether at least half of `text` is digits.
fn is_mostly_numeric(text: &str) -> bool {
    text.chars().filter(|c| c.is_numeric()).count() * 2 >= text.chars().count()
}

fn contains_point(x: f32, y: f32, grid: &Grid) -> bool {
    (grid.x..grid.end).contains(&x) && (grid.ys[0]..grid.ys[grid.borders.len()]).contains(&y)
}
