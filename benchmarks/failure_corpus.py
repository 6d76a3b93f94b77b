"""The labelled logs of failed builds, and the score of a reply against their labels."""

import gzip
import json
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from common import CORPORA

CORPUS = CORPORA / "failures"
# A reply that shows this many of a log's labelled lines has full recall.
MAX_COUNTED_LINES = 20
ESCAPE = re.compile(r"\x1b\[[0-?]*[@-~]?")


@dataclass
class Case:
    name: str
    kind: str
    log: Path
    baseline: Path | None
    labelled_lines: list[int]

    @property
    def project(self) -> str:
        parts = self.name.split("-")
        return "-".join(parts[:-1] if self.kind == "logchunks" else parts[:2])

    @cached_property
    def lines(self) -> list[str]:
        """The log's lines as `grep -n` numbers them, without colour."""
        text = gzip.decompress(self.log.read_bytes()).decode(errors="replace")
        return [line.rstrip("\r") for line in ESCAPE.sub("", text).removesuffix("\n").split("\n")]

    def compute_recall(self, shown_lines: Sequence[int]) -> float:
        """The share of the labelled lines that are shown, by number or by identical text."""
        shown_texts = {self.lines[number - 1] for number in shown_lines}
        found_count = sum(self.lines[number - 1] in shown_texts for number in self.labelled_lines)
        return min(1.0, found_count / min(len(self.labelled_lines), MAX_COUNTED_LINES))


def load_cases() -> list[Case]:
    entries = json.loads((CORPUS / "suite.json").read_text(encoding="utf-8"))["cases"]
    return [
        Case(
            name=entry["id"],
            kind=entry["kind"],
            log=CORPUS / entry["files"][0],
            baseline=CORPUS / entry["baseline"][0] if "baseline" in entry else None,
            labelled_lines=[int(label.removeprefix("L")) for label in entry["expect"]["lines"]],
        )
        for entry in entries
    ]


def parse_line_numbers(reply: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?m)^L(\d+)\|", reply)]


def format_score(recalls: Sequence[float], token_counts: Sequence[int]) -> str:
    mean_tokens = statistics.mean(token_counts)
    median_tokens = statistics.median(token_counts)
    return f"{statistics.mean(recalls):.3f} in {mean_tokens:,.0f} tokens (median {median_tokens:,.0f})"
