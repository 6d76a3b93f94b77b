//! The reading order of the shapes on a slide, by recursive XY-cut. Files store shapes in stacking order, which says
//! nothing about their position.

use hayro_font::kurbo::{Affine, Rect};

use super::flow::TextFlow;

/// A slide with more shapes is a diagram, and is only sorted from top to bottom.
const MAX_SHAPES: usize = 300;
/// The fraction of a shape's size, on each side, that may overlap a neighbour. Frames are often larger than their text.
const OVERLAP_TOLERANCE: f64 = 0.15;

/// Collects the shapes of one slide.
#[derive(Default)]
pub struct ShapeList {
    positioned: Vec<Shape>,
    unpositioned: TextFlow,
}

struct Shape {
    bounds: Rect,
    text: TextFlow,
    /// The text, if it is a single line.
    label: Option<String>,
}

#[derive(Clone, Copy)]
enum Axis {
    X,
    Y,
}

impl ShapeList {
    /// Adds a shape. One without `bounds` follows all others, in stored order.
    pub fn add_shape(&mut self, bounds: Option<Rect>, mut text: TextFlow) {
        let label = match text.finish_lines() {
            [] => return,
            [line] => Some(line.text.trim().to_owned()),
            _ => None,
        };
        match bounds.filter(Rect::is_finite) {
            Some(bounds) => self.positioned.push(Shape { bounds: bounds.abs(), text, label }),
            None => self.unpositioned.append(text),
        }
    }

    /// Returns the text of all shapes in reading order.
    pub fn into_flow(mut self) -> TextFlow {
        if self.positioned.len() > MAX_SHAPES {
            sort_shapes_along_axis(&mut self.positioned, Axis::Y);
        } else {
            sort_shapes(&mut self.positioned);
        }
        let mut flow = TextFlow::default();
        self.positioned.into_iter().for_each(|shape| flow.append(shape.text));
        flow.append(self.unpositioned);
        flow
    }
}

/// Returns the transform that maps a group's child coordinate space `source` onto its `target` bounds.
pub fn compute_group_transform(source: Rect, target: Rect) -> Affine {
    let scale_x = if source.width() > 0.0 { target.width() / source.width() } else { 1.0 };
    let scale_y = if source.height() > 0.0 { target.height() / source.height() } else { 1.0 };
    Affine::scale_non_uniform(scale_x, scale_y)
        .pre_translate(-source.origin().to_vec2())
        .then_translate(target.origin().to_vec2())
}

fn sort_shapes(shapes: &mut [Shape]) {
    if shapes.len() < 2 {
        return;
    }
    let columns = find_split_indexes(shapes, Axis::X);
    let rows = find_split_indexes(shapes, Axis::Y);
    let cuts = if columns.is_empty() {
        // Where the shapes overlap in both directions, the topmost is split off.
        if rows.is_empty() { vec![1] } else { merge_columnar_rows(shapes, &rows) }
    } else if !rows.is_empty() && is_read_by_rows(shapes, &rows) {
        rows
    } else {
        find_split_indexes(shapes, Axis::X)
    };
    let mut start = 0;
    for end in cuts.into_iter().chain([shapes.len()]) {
        sort_shapes(&mut shapes[start..end]);
        start = end;
    }
}

/// The interval that `bounds` occupies on `axis`, less the overlap tolerance.
fn get_inset_interval(bounds: Rect, axis: Axis) -> (f64, f64) {
    let (start, end) = match axis {
        Axis::X => (bounds.x0, bounds.x1),
        Axis::Y => (bounds.y0, bounds.y1),
    };
    let margin = OVERLAP_TOLERANCE * (end - start);
    (start + margin, end - margin)
}

fn sort_shapes_along_axis(shapes: &mut [Shape], axis: Axis) {
    shapes.sort_by(|a, b| get_inset_interval(a.bounds, axis).0.total_cmp(&get_inset_interval(b.bounds, axis).0));
}

/// Sorts `shapes` along `axis`, and returns each index before which a band of empty space crosses all of them.
fn find_split_indexes(shapes: &mut [Shape], axis: Axis) -> Vec<usize> {
    sort_shapes_along_axis(shapes, axis);
    find_interval_split_indexes(shapes.iter().map(|shape| get_inset_interval(shape.bounds, axis)))
}

fn find_interval_split_indexes(sorted_intervals: impl Iterator<Item = (f64, f64)>) -> Vec<usize> {
    let mut cuts = Vec::new();
    let mut max_end = f64::MIN;
    for (index, (start, end)) in sorted_intervals.enumerate() {
        if index > 0 && start > max_end {
            cuts.push(index);
        }
        max_end = max_end.max(end);
    }
    cuts
}

fn count_columns(shapes: &[Shape]) -> usize {
    let mut intervals: Vec<_> = shapes.iter().map(|shape| get_inset_interval(shape.bounds, Axis::X)).collect();
    intervals.sort_by(|a, b| a.0.total_cmp(&b.0));
    find_interval_split_indexes(intervals.into_iter()).len() + 1
}

/// Removes the `cuts` between consecutive rows that share columns, so that those rows are ordered together.
fn merge_columnar_rows(shapes: &[Shape], cuts: &[usize]) -> Vec<usize> {
    let mut kept = Vec::new();
    let mut start = 0;
    for (index, &cut) in cuts.iter().enumerate() {
        let end = cuts.get(index + 1).copied().unwrap_or(shapes.len());
        let column_count = count_columns(&shapes[start..cut]);
        if column_count == 1 || count_columns(&shapes[start..end]) != column_count {
            kept.push(cut);
            start = cut;
        }
    }
    if kept.is_empty() { cuts.to_vec() } else { kept }
}

/// Whether a grid of `shapes`, sorted from top to bottom and divided at `cuts`, is a list of labels with their values
/// or a set of cards. Otherwise it is a set of columns, each under its own heading.
fn is_read_by_rows(shapes: &[Shape], cuts: &[usize]) -> bool {
    let starts = [0].into_iter().chain(cuts.iter().copied());
    let ends = cuts.iter().copied().chain([shapes.len()]);
    let rows: Vec<&[Shape]> = starts.zip(ends).map(|(start, end)| &shapes[start..end]).collect();
    let is_cards =
        shapes.iter().all(|shape| shape.label.is_none()) && rows.iter().all(|row| row.len() == rows[0].len());
    // The first row may be a header.
    let data_rows = &rows[usize::from(rows.len() > 2)..];
    is_cards || rows[0].len() > 1 && data_rows.iter().all(|row| is_labelled_row(row))
}

/// Whether the leftmost shape of `row` labels the others: it ends in a colon, is narrow, or is followed by numbers.
fn is_labelled_row(row: &[Shape]) -> bool {
    let Some(first) = row.iter().min_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0)) else { return false };
    let Some(label) = first.label.as_deref().filter(|_| row.len() > 1) else { return false };
    let mut values = row.iter().filter(|shape| !std::ptr::eq(*shape, first));
    label.ends_with([':', '：'])
        || values.all(|value| {
            value.bounds.width() > 1.8 * first.bounds.width()
                || !is_numeric(label) && value.label.as_deref().is_some_and(is_numeric)
        })
}

fn is_numeric(text: &str) -> bool {
    text.matches(char::is_numeric).count() > text.matches(char::is_alphabetic).count()
}
