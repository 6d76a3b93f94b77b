"""Scores a model that answers the product's own requests for the log cases, without seeing labels or logs.

    python3 benchmarks/blind.py RELAY_DIRECTORY

RELAY_DIRECTORY must not exist. Each request appears in it as NNN.request.txt, and waits for NNN.answer.txt. A request
has a [system], a [user] and usually a [schema] section; the answer is one line of JSON that matches the schema. An
answer can cause another request. The file `done` appears after the last one.
"""

import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import CORPORA, EYES, MOCK, create_isolated_env

SUITE = CORPORA / "reading"


@dataclass
class Score:
    status: str
    recall: float
    precision: float
    input_tokens: int
    # The tokens of the case's numbered lines, divided by `input_tokens`.
    token_ratio: float


def count_numbered_tokens(files: list[Path]) -> int:
    """Returns the o200k tokens of `files` with every line numbered, which is what reading them unfolded costs."""
    lines = (line for file in files for line in enumerate(file.read_text(errors="replace").splitlines(), 1))
    text = "".join(f"L{number}| {line}\n" for number, line in lines)
    return int(subprocess.run([MOCK, "count"], input=text, text=True, check=True, capture_output=True).stdout)


def score_case(case: dict[str, Any], environment: dict[str, str]) -> Score:
    """Runs `case` without its keywords, which are for the built-in reader, and scores the model's picks."""
    files = [SUITE / file for file in case["files"]]
    # A partial job has a non-zero exit code, and is scored too.
    command: list[str | Path] = [EYES, "run", case["task"], *files, "--json"]
    result = json.loads(subprocess.run(command, env=environment, check=False, stdout=subprocess.PIPE).stdout)
    prefixes = {str(file.resolve()): f"{file.name}:" if len(files) > 1 else "" for file in files}
    picked = {f"{prefixes[str(Path(line['file']).resolve())]}L{line['line']}" for line in result["lines"]}
    expected = set(case["expect"]["lines"])
    judged = picked - (set(case["expect"].get("allowed", [])) - expected)
    return Score(
        result["status"],
        len(picked & expected) / len(expected),
        len(judged & expected) / max(len(judged), 1),
        result["tokens_in"],
        count_numbered_tokens(files) / max(result["tokens_in"], 1),
    )


def main(relay_directory: Path) -> None:
    relay_directory.mkdir(parents=True)
    cases = [case for case in json.loads((SUITE / "suite.json").read_text())["cases"] if case["kind"].startswith("log")]
    with subprocess.Popen([MOCK, "serve", "--relay", relay_directory], stdout=subprocess.PIPE, text=True) as mock:
        assert mock.stdout
        environment = create_isolated_env(
            CHEAP_EYES_OPENROUTER_URL=mock.stdout.readline().strip(), CHEAP_EYES_OPENROUTER_KEY="unused-key"
        )
        environment["CHEAP_EYES_CONFIG"] = f"{environment['HOME']}/settings.json"
        settings = {"models": {"blind": {"ids": ["mock/reader"]}}, "timeout_s": 7200, "daily_budget_usd": None}
        Path(environment["CHEAP_EYES_CONFIG"]).write_text(json.dumps(settings))
        try:
            with ThreadPoolExecutor(len(cases)) as pool:
                scores = list(pool.map(lambda case: score_case(case, environment), cases))
        finally:
            mock.terminate()
            (relay_directory / "done").touch()
    for case, score in zip(cases, scores, strict=True):
        print(
            f"{case['id']:20} {score.status:8} recall {score.recall:.3f}  precision {score.precision:.3f}  "
            f"tokens in {score.input_tokens} (1/{score.token_ratio:.0f} of the numbered text)"
        )
    print(
        f"mean recall {statistics.mean(score.recall for score in scores):.3f}, "
        f"mean precision {statistics.mean(score.precision for score in scores):.3f}, "
        f"median token ratio {statistics.median(score.token_ratio for score in scores):.1f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
