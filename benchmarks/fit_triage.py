"""Fits the weights of the failure ranker, writes them to its `weights.rs`, and cross-validates them by project.

The model is a softmax over the lines of a log, fitted by Newton's method to the log's first 20 labelled lines. Nothing
is random, so a run on the same corpus and features gives the same file. It needs NumPy and a built `eyes-mock`.
"""

import gzip
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import ROOT, count_text_tokens, create_temporary_directory
from failure_corpus import MAX_COUNTED_LINES, Case, format_score, load_cases, parse_line_numbers
from numpy.typing import NDArray

WEIGHTS_FILE = ROOT / "crates" / "eyes-rank" / "src" / "failures" / "weights.rs"
RANKER = ["cargo", "run", "--quiet", "--release", "--package", "eyes-rank", "--example", "triage_model"]
FOLD_COUNT = 6
L2_PENALTY = 1.5
MAX_ITERATIONS = 30
MIN_IMPROVEMENT = 1e-3
MIN_STEP_SIZE = 1e-3
# The header and notes of a reply, which the ranker does not print.
HEADER_TOKENS = 90

Vector = NDArray[np.float64]


@dataclass
class Sample:
    """One log: a row of features for each line, and the share of the labels that each line has."""

    features: Vector
    targets: Vector
    importance: float
    fold: int


def run_ranker(requests: Iterable[Sequence[object]]) -> str:
    text = "".join("\t".join(map(str, request)) + "\n" for request in requests)
    return subprocess.run(RANKER, cwd=ROOT, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def unpack_log(log: Path, directory: Path) -> Path:
    path = directory / log.stem
    path.write_bytes(gzip.decompress(log.read_bytes()))
    return path


def load_samples(cases: Sequence[Case], logs: Sequence[Path], feature_count: int) -> list[Sample]:
    run_ranker(("features", log, log.with_suffix(".features")) for log in logs)
    case_counts = Counter(case.project for case in cases)
    folds = {project: index % FOLD_COUNT for index, project in enumerate(case_counts)}
    samples = []
    for case, log in zip(cases, logs, strict=True):
        rows = np.fromfile(log.with_suffix(".features"), dtype="<f4").reshape(-1, 1 + feature_count).astype(np.float64)
        numbers = rows[:, 0].astype(int)
        is_target = np.isin(numbers, np.intersect1d(numbers, case.labelled_lines)[:MAX_COUNTED_LINES])
        # Further labelled lines, and copies of labelled lines, are neither targets nor wrong.
        labelled_texts = {case.lines[number - 1] for number in case.labelled_lines}
        is_used = is_target | np.array([case.lines[number - 1] not in labelled_texts for number in numbers])
        # The logs of one project resemble each other, so each counts for less.
        importance = case_counts[case.project] ** -0.5
        samples.append(Sample(rows[is_used, 1:], is_target[is_used] / is_target.sum(), importance, folds[case.project]))
    return samples


def compute_log_probabilities(sample: Sample, weights: Vector) -> Vector:
    scores: Vector = sample.features @ weights
    scores -= scores.max()
    scores -= np.log(np.exp(scores).sum())
    return scores


def compute_loss(samples: Sequence[Sample], weights: Vector) -> float:
    losses = (-sample.importance * sample.targets @ compute_log_probabilities(sample, weights) for sample in samples)
    return float(sum(losses) + L2_PENALTY / 2 * weights @ weights)


def compute_newton_step(samples: Sequence[Sample], weights: Vector) -> Vector:
    gradient = L2_PENALTY * weights
    hessian = L2_PENALTY * np.eye(len(weights))
    for sample in samples:
        probabilities = np.exp(compute_log_probabilities(sample, weights))
        mean = probabilities @ sample.features
        gradient += sample.importance * (mean - sample.targets @ sample.features)
        hessian += sample.importance * ((sample.features.T * probabilities) @ sample.features - np.outer(mean, mean))
    return np.linalg.solve(hessian, gradient).astype(np.float64)


def fit_weights(samples: Sequence[Sample], weights: Vector) -> Vector:
    """Minimises the loss, which is convex, so the starting `weights` affect only the speed."""
    loss = compute_loss(samples, weights)
    for _ in range(MAX_ITERATIONS):
        step = compute_newton_step(samples, weights)
        while (next_loss := compute_loss(samples, weights - step)) > loss and np.abs(step).max() > MIN_STEP_SIZE:
            step /= 2
        weights = weights - step
        if loss - next_loss < MIN_IMPROVEMENT:
            break
        loss = next_loss
    return weights


def write_weights(names: Sequence[str], weights: Vector) -> None:
    entries = "".join(f"    (Feature::{name}, {weight:.2f}),\n" for name, weight in zip(names, weights, strict=True))
    WEIGHTS_FILE.write_text(
        "//! The weights of the linear model. `benchmarks/fit_triage.py` writes this file.\n\n"
        "use super::features::Feature;\n\n"
        "/// What one unit of each feature adds to the logarithm of a line's odds.\n"
        f"pub const FITTED_WEIGHTS: &[(Feature, f32)] = &[\n{entries}];\n",
        encoding="utf-8",
    )


def main() -> None:
    cases = load_cases()
    directory = create_temporary_directory()
    logs = [unpack_log(case.log, directory) for case in cases]
    names = run_ranker([["names"]]).split()
    samples = load_samples(cases, logs, len(names))
    weights = fit_weights(samples, np.zeros(len(names)))

    fold_weights = [fit_weights([s for s in samples if s.fold != fold], weights) for fold in range(FOLD_COUNT)]
    arguments = [",".join(f"{weight:.2f}" for weight in fold_weights[sample.fold]) for sample in samples]
    run_ranker(("report", log, log.with_suffix(".reply"), text) for log, text in zip(logs, arguments, strict=True))
    replies = [log.with_suffix(".reply").read_text(encoding="utf-8") for log in logs]
    recalls = [case.compute_recall(parse_line_numbers(reply)) for case, reply in zip(cases, replies, strict=True)]
    token_counts = [HEADER_TOKENS + count for count in count_text_tokens(replies)]
    for kind in [None, *sorted({case.kind for case in cases})]:
        indexes = [index for index, case in enumerate(cases) if kind in (None, case.kind)]
        score = format_score([recalls[index] for index in indexes], [token_counts[index] for index in indexes])
        print(f"cross-validated recall, {kind or 'all'} ({len(indexes)} logs): {score}")

    write_weights(names, weights)
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
