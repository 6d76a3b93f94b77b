//! Compares the groups of a folding with those of a baseline.

use std::collections::BTreeMap;

use crate::index::folding::Folding;
use crate::index::template_set::TemplateSet;
use crate::template::id::GroupId;
use crate::template::stats::merge_time_spans;

/// The smallest factor by which a rate must differ to be reported.
const MIN_RATE_FACTOR: f64 = 3.0;
/// The smallest number of standard deviations by which a count must differ to be reported.
const MIN_Z_SCORE: f64 = 4.0;
/// The number of shared templates from which their median ratio is a usable estimate of the ratio of the logs' sizes.
const MIN_TEMPLATES_FOR_MEDIAN: usize = 3;

/// A template that occurs at a clearly different rate than in the baseline.
#[derive(Debug, Clone, PartialEq)]
pub struct RateChange {
    /// The groups of the current folding that have the template, in label order.
    pub groups: Vec<GroupId>,
    /// The number of records in those groups.
    pub record_count: u64,
    /// The number of records in the baseline.
    pub baseline_count: u64,
    /// The ratio of the two counts, corrected for the different sizes of the logs.
    pub factor: f64,
}

/// The differences between the templates of a folding and those of a baseline.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Comparison {
    /// The groups of the current folding whose template the baseline lacks.
    pub added: Vec<GroupId>,
    /// The groups of the baseline whose template the current folding lacks.
    pub removed: Vec<GroupId>,
    /// The shared templates whose rate differs, the largest change first.
    pub changed: Vec<RateChange>,
}

impl Comparison {
    /// Compares `current` with `baseline`.
    pub fn new(current: &Folding, baseline: &Folding) -> Self {
        let baseline_templates = TemplateSet::from_folding(baseline);
        let matches: Vec<Vec<usize>> =
            current.groups().iter().map(|group| baseline_templates.find_matches(group)).collect();
        // One group can match several, so rates are compared between the connected components of the matches.
        let mut components = DisjointSets::new(baseline.groups().len());
        for pair in matches.iter().flat_map(|indexes| indexes.windows(2)) {
            components.merge_sets(pair[0], pair[1]);
        }
        let mut comparison = Self::default();
        let mut shared = BTreeMap::<usize, RateChange>::new();
        for (group, indexes) in current.groups().iter().zip(&matches) {
            let Some(&index) = indexes.first() else {
                comparison.added.push(group.id);
                continue;
            };
            let empty = RateChange { groups: Vec::new(), record_count: 0, baseline_count: 0, factor: 1.0 };
            let template = shared.entry(components.find_root(index)).or_insert(empty);
            template.groups.push(group.id);
            template.record_count += group.stats.record_count;
        }
        for group in baseline.groups() {
            match shared.get_mut(&components.find_root(group.id.index())) {
                Some(template) => template.baseline_count += group.stats.record_count,
                None => comparison.removed.push(group.id),
            }
        }
        let shared: Vec<RateChange> = shared.into_values().collect();
        let size_ratio = estimate_size_ratio(&shared, current, baseline);
        comparison.changed =
            shared.into_iter().filter_map(|template| detect_rate_change(template, size_ratio)).collect();
        comparison.changed.sort_by(|a, b| b.factor.ln().abs().total_cmp(&a.factor.ln().abs()));
        comparison
    }
}

/// Returns how many times as often an unchanged template is expected in `current` as in `baseline`.
///
/// The ratio of the record counts would not do: one flooding template would make all the others look rarer.
fn estimate_size_ratio(shared: &[RateChange], current: &Folding, baseline: &Folding) -> f64 {
    // A template with a few records, such as a start-up line, does not scale with the length of a log.
    let frequent = shared.iter().filter(|template| template.record_count + template.baseline_count >= 10);
    let mut ratios: Vec<f64> =
        frequent.map(|template| template.record_count as f64 / template.baseline_count as f64).collect();
    ratios.sort_by(f64::total_cmp);
    if ratios.len() >= MIN_TEMPLATES_FOR_MEDIAN {
        return ratios[ratios.len() / 2];
    }
    if let (Some(current), Some(baseline)) = (measure_duration(current), measure_duration(baseline)) {
        return current / baseline;
    }
    let commonest = shared.iter().max_by_key(|template| template.baseline_count);
    commonest.map_or(1.0, |template| template.record_count as f64 / template.baseline_count as f64)
}

/// Returns the milliseconds from the earliest to the latest record, if that is more than zero.
fn measure_duration(folding: &Folding) -> Option<f64> {
    let (earliest, latest) = folding.files().iter().map(|file| file.stats.time_span).fold(None, merge_time_spans)?;
    (latest > earliest).then_some((latest - earliest) as f64)
}

/// Returns `template` with its factor set, if its counts fail a binomial test against `size_ratio`.
fn detect_rate_change(template: RateChange, size_ratio: f64) -> Option<RateChange> {
    let count = template.record_count as f64;
    let baseline_count = template.baseline_count as f64;
    let total = count + baseline_count;
    let expected_share = size_ratio / (1.0 + size_ratio);
    let deviation = (total * expected_share * (1.0 - expected_share)).sqrt().max(1.0);
    let z_score = (count - total * expected_share).abs() / deviation;
    let factor = count / baseline_count / size_ratio;
    (z_score >= MIN_Z_SCORE && factor.max(1.0 / factor) >= MIN_RATE_FACTOR).then_some(RateChange { factor, ..template })
}

/// A union-find structure over `0..len`.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(len: usize) -> Self {
        Self { parents: (0..len).collect() }
    }

    fn find_root(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }

    fn merge_sets(&mut self, left: usize, right: usize) {
        let right_root = self.find_root(right);
        self.parents[right_root] = self.find_root(left);
    }
}
