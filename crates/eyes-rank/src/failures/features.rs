//! The features of each line: its own signals, those of its neighbours, and its position in its step.

use std::ops::Range;

use foldhash::HashMap;

use super::blocks::Block;
use super::line::Line;
use super::signals::Signals;
use super::steps::Step;

macro_rules! define_features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// An input of the linear model that scores lines.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            /// Every feature, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

define_features! {
    /// The line states an exception, a panic or a fatal signal.
    Exception,
    /// The line is the status or heading of a failed test, or an item of a failure list.
    FailedTest,
    /// The line has "error" or "failed" in a sentence.
    ErrorWord,
    /// The line has a phrase such as "cannot" or "not found".
    ProblemWord,
    /// The line has a source location.
    Location,
    /// The line reports a test or step that passed.
    Passed,
    /// The line is progress output.
    Progress,
    /// The line passes on the failure of a child process.
    Propagation,
    /// The line echoes a command.
    Command,
    /// The line is a record of a program's own log.
    LogRecord,
    /// The line is part of a failure block.
    InBlock,
    /// The line is in a step that failed.
    InFailedStep,
    /// The logarithm of the line count to the end of a failed step, relative to a typical count.
    DistanceToStepEnd,
    /// The proximity to the end of a failed step.
    NearStepEnd,
    /// The proximity to the end of a failed step that has no failure block.
    NearSilentStepEnd,
    /// The line is a warning in a failed step that has no failure block.
    WarningInSilentStep,
    /// The proximity to the first failure block of a failed step, which lies above.
    AfterFirstFailure,
    /// The logarithm of the count of the step's failure blocks above the line.
    FailuresAbove,
    /// The proximity to a failure above.
    AfterFailure,
    /// The proximity to a failure below.
    BeforeFailure,
    /// The proximity to a propagated failure above.
    AfterPropagation,
    /// The proximity to weak evidence of a failure.
    NearSuspect,
    /// The proximity to red text.
    NearRed,
    /// The proximity to source locations.
    NearLocation,
    /// The proximity to assertions, excerpts and diffs.
    NearDetail,
    /// The proximity to progress output.
    NearProgress,
    /// The proximity to warnings.
    NearWarning,
    /// The logarithm of the count of lines with this template.
    TemplateCount,
    /// The logarithm of the count of lines with this template so far.
    TemplateRepeat,
    /// The logarithm of the count of lines with this first word.
    OpeningCount,
}

/// One weight for each of [`Feature::ALL`].
pub type Weights = [f32; Feature::ALL.len()];

const OWN_SIGNALS: [(Feature, Signals); 10] = [
    (Feature::Exception, Signals::EXCEPTION),
    (Feature::FailedTest, Signals::FAILED_TEST.union(Signals::NUMBERED)),
    (Feature::ErrorWord, Signals::ERROR_WORD),
    (Feature::ProblemWord, Signals::PROBLEM_WORD),
    (Feature::Location, Signals::LOCATION),
    (Feature::Passed, Signals::PASSED),
    (Feature::Progress, Signals::PROGRESS),
    (Feature::Propagation, Signals::PROPAGATION),
    (Feature::Command, Signals::COMMAND),
    (Feature::LogRecord, Signals::LOG_RECORD),
];

const NEARBY_SIGNALS: [(Feature, Signals); 5] = [
    (Feature::NearRed, Signals::RED),
    (Feature::NearLocation, Signals::LOCATION),
    (Feature::NearDetail, Signals::ASSERTION.union(Signals::EXCERPT).union(Signals::DIFF)),
    (Feature::NearProgress, Signals::PROGRESS),
    (Feature::NearWarning, Signals::WARNING),
];

/// The distances, in non-blank lines, over which a proximity falls by a factor of e.
const SHORT_RANGE: f32 = 4.0;
const MEDIUM_RANGE: f32 = 10.0;
const LONG_RANGE: f32 = 15.0;
const STEP_END_RANGE: f32 = 40.0;
/// The distance to the end of its step at which [`Feature::DistanceToStepEnd`] is zero.
const TYPICAL_DISTANCE: f32 = 150.0;
/// A smaller proximity counts as zero.
const MIN_PROXIMITY: f32 = 1e-3;

/// Calls `add` with a line's index, a feature and a term of that feature's value. A feature with no term is zero.
pub fn visit_features(lines: &[Line], steps: &[Step], blocks: &[Block], add: impl FnMut(usize, Feature, f32)) {
    let mut visitor = Visitor { lines, novelty: Vec::new(), starts_block: vec![false; lines.len()], add };
    visitor.visit_line_signals();
    visitor.visit_frequencies();
    for block in blocks {
        visitor.starts_block[block.lines.start] = true;
        block.lines.clone().for_each(|index| (visitor.add)(index, Feature::InBlock, 1.0));
    }
    for step in steps {
        visitor.visit_neighbors(step.lines.clone());
        if step.is_failed {
            visitor.visit_failed_step(step.lines.clone());
        }
    }
}

struct Visitor<'a, F> {
    lines: &'a [Line],
    /// For each line, 1 if it is the first of its template, and less for each repeat.
    novelty: Vec<f32>,
    starts_block: Vec<bool>,
    add: F,
}

impl<F: FnMut(usize, Feature, f32)> Visitor<'_, F> {
    fn visit_line_signals(&mut self) {
        for (index, line) in self.lines.iter().enumerate() {
            for (feature, _) in OWN_SIGNALS.into_iter().filter(|(_, signals)| line.has_signals(*signals)) {
                (self.add)(index, feature, 1.0);
            }
        }
    }

    fn visit_frequencies(&mut self) {
        let mut template_counts = HashMap::<u64, f32>::default();
        let mut opening_counts = HashMap::<u64, f32>::default();
        for (index, line) in self.lines.iter().enumerate() {
            *opening_counts.entry(line.opening_hash).or_default() += 1.0;
            let count = template_counts.entry(line.template_hash).or_default();
            *count += 1.0;
            self.novelty.push(count.sqrt().recip());
            (self.add)(index, Feature::TemplateRepeat, count.ln());
        }
        for (index, line) in self.lines.iter().enumerate() {
            (self.add)(index, Feature::TemplateCount, template_counts[&line.template_hash].ln());
            (self.add)(index, Feature::OpeningCount, opening_counts[&line.opening_hash].ln());
        }
    }

    fn visit_neighbors(&mut self, step: Range<usize>) {
        let lines = self.lines;
        let failures = self.weight_by_novelty(&step, |line, starts_block| starts_block || line.signals.is_failure());
        self.propagate_feature(step.clone().zip(failures.iter().copied()), Feature::AfterFailure, LONG_RANGE);
        self.propagate_feature(step.clone().zip(failures).rev(), Feature::BeforeFailure, LONG_RANGE);

        let suspects = self.weight_by_novelty(&step, |line, _| line.signals.is_suspect());
        self.propagate_feature_bidirectionally(step.clone().zip(suspects), Feature::NearSuspect);
        for (feature, signals) in NEARBY_SIGNALS {
            self.propagate_feature_bidirectionally(
                step.clone().map(|index| (index, f32::from(lines[index].has_signals(signals)))),
                feature,
            );
        }
        let propagations = step.clone().map(|index| (index, f32::from(lines[index].has_signals(Signals::PROPAGATION))));
        self.propagate_feature(propagations, Feature::AfterPropagation, MEDIUM_RANGE);

        let mut block_count = 0.0_f32;
        for index in step {
            (self.add)(index, Feature::FailuresAbove, block_count.ln_1p());
            block_count += f32::from(self.starts_block[index]);
        }
    }

    fn visit_failed_step(&mut self, step: Range<usize>) {
        let first_block = step.clone().find(|index| self.starts_block[*index]);
        let mut distance = 0.0_f32;
        for index in step.clone().rev() {
            let line = &self.lines[index];
            (self.add)(index, Feature::InFailedStep, 1.0);
            (self.add)(index, Feature::DistanceToStepEnd, ((1.0 + distance) / TYPICAL_DISTANCE).ln());
            (self.add)(index, Feature::NearStepEnd, compute_proximity(distance, STEP_END_RANGE));
            if first_block.is_none() {
                (self.add)(index, Feature::NearSilentStepEnd, compute_proximity(distance, MEDIUM_RANGE));
                (self.add)(index, Feature::WarningInSilentStep, f32::from(line.has_signals(Signals::WARNING)));
            }
            distance += f32::from(is_content(line));
        }
        distance = 0.0;
        for index in first_block.unwrap_or(step.end)..step.end {
            (self.add)(index, Feature::AfterFirstFailure, compute_proximity(distance, LONG_RANGE));
            distance += f32::from(is_content(&self.lines[index]));
        }
    }

    /// Returns the novelty of each line of `step` that passes `test`, and zero for the others.
    fn weight_by_novelty(&self, step: &Range<usize>, test: impl Fn(&Line, bool) -> bool) -> Vec<f32> {
        let passes = step.clone().map(|index| test(&self.lines[index], self.starts_block[index]));
        passes.zip(&self.novelty[step.clone()]).map(|(passes, novelty)| f32::from(passes) * novelty).collect()
    }

    fn propagate_feature_bidirectionally(
        &mut self,
        sources: impl DoubleEndedIterator<Item = (usize, f32)> + Clone,
        feature: Feature,
    ) {
        self.propagate_feature(sources.clone(), feature, SHORT_RANGE);
        self.propagate_feature(sources.rev(), feature, SHORT_RANGE);
    }

    /// Gives each line the strongest of the `sources` before it, decayed over the lines in between.
    fn propagate_feature(&mut self, sources: impl Iterator<Item = (usize, f32)>, feature: Feature, range: f32) {
        let decay = compute_proximity(1.0, range);
        let mut level = 0.0_f32;
        for (index, source) in sources {
            if level > MIN_PROXIMITY {
                (self.add)(index, feature, level);
            } else {
                level = 0.0;
            }
            if !self.lines[index].has_signals(Signals::BLANK) {
                level = source.max(level * decay);
            }
        }
    }
}

fn compute_proximity(distance: f32, range: f32) -> f32 {
    let proximity = (-distance / range).exp();
    if proximity > MIN_PROXIMITY { proximity } else { 0.0 }
}

/// Boilerplate does not count as distance, so the line above ten lines of `npm ERR!` is at the end of its step.
fn is_content(line: &Line) -> bool {
    line.marker.is_none()
        && !line.has_signals(Signals::BLANK | Signals::SEPARATOR | Signals::PROPAGATION | Signals::ADVICE)
}
