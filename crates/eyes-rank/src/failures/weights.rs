//! The weights of the linear model. `benchmarks/fit_triage.py` writes this file.

use super::features::Feature;

/// What one unit of each feature adds to the logarithm of a line's odds.
pub const FITTED_WEIGHTS: &[(Feature, f32)] = &[
    (Feature::Exception, 0.50),
    (Feature::FailedTest, 0.93),
    (Feature::ErrorWord, 0.34),
    (Feature::ProblemWord, 0.51),
    (Feature::Location, 1.08),
    (Feature::Passed, -0.67),
    (Feature::Progress, -0.62),
    (Feature::Propagation, -1.20),
    (Feature::Command, -0.80),
    (Feature::LogRecord, -0.55),
    (Feature::InBlock, 0.87),
    (Feature::InFailedStep, 2.10),
    (Feature::DistanceToStepEnd, -0.50),
    (Feature::NearStepEnd, 0.90),
    (Feature::NearSilentStepEnd, 1.23),
    (Feature::WarningInSilentStep, 0.48),
    (Feature::AfterFirstFailure, 1.14),
    (Feature::FailuresAbove, -0.21),
    (Feature::AfterFailure, 0.78),
    (Feature::BeforeFailure, 0.96),
    (Feature::AfterPropagation, -0.62),
    (Feature::NearSuspect, 0.58),
    (Feature::NearRed, 0.35),
    (Feature::NearLocation, 0.84),
    (Feature::NearDetail, 0.33),
    (Feature::NearProgress, -0.43),
    (Feature::NearWarning, -1.03),
    (Feature::TemplateCount, 0.60),
    (Feature::TemplateRepeat, -0.90),
    (Feature::OpeningCount, -0.27),
];
