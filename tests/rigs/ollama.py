"""Scores a real small model, served by a real Ollama on loopback. Too slow for CI.

It runs the value cases of the reading suite, one small job each in the modes draft, schema and edits, the smallest
topic cases, and optionally the probe. Every answer is recorded in WORK_DIRECTORY under the hash of its request, so an interrupted
run resumes where it stopped, and a changed prompt is the only thing that is computed again.

conda-forge's `ollama` package has the server. The default chat template is that of SmolLM3-3B.
"""

import argparse
import hashlib
import json
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MODEL_NAME = "rig"
SMOLLM3_TEMPLATE = '''TEMPLATE """<|im_start|>system
## Metadata

Reasoning Mode: /no_think

## Custom Instructions

{{ .System }}<|im_end|>
<|im_start|>user
{{ .Prompt }}<|im_end|>
<|im_start|>assistant
<think>

</think>
"""
PARAMETER stop <|im_end|>
'''
NOTES = """The board met on 4 March 2026 in Leeds.
The colour of the new logo was approved.
The annual fee was raised to 120 euros.
The next meeting is in June.
"""
WRITING_JOBS = {
    "draft": ["What did the board decide?"],
    "schema": ["", "--schema", json.dumps({"fee": "number - the annual fee", "town": "string - where the board met"})],
    "edits": ["Use US spelling."],
}
DIRECT_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Line = tuple[str, int]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the cheap-eyes program")
    parser.add_argument("--ollama", type=Path, required=True, help="the ollama program")
    parser.add_argument("--model", type=Path, required=True, help="the model as a GGUF file")
    parser.add_argument("--suite", type=Path, required=True, help="the directory of the reading suite's suite.json")
    parser.add_argument("--work-directory", type=Path, required=True, help="holds the imported model and the answers")
    parser.add_argument("--threads", type=int, default=1, help="the number of inference threads")
    parser.add_argument("--topic-count", type=int, default=4, help="how many of the smallest topic cases to run")
    parser.add_argument(
        "--max-request-bytes", type=int, default=12_000, help="a larger request fails, to bound the time"
    )
    parser.add_argument("--probe", action="store_true", help="also run the probe")
    parser.add_argument("--template", type=Path, help="Modelfile lines that replace SmolLM3's chat template")
    return parser.parse_args()


def find_free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextmanager
def start_ollama(options: argparse.Namespace) -> Iterator[str]:
    """Starts Ollama, imports the model, and yields the server's URL."""
    directory = options.work_directory.resolve()
    host = f"127.0.0.1:{find_free_port()}"
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    template = options.template.read_text() if options.template else SMOLLM3_TEMPLATE
    base_name = options.model.stem
    modelfiles = {
        base_name: f"FROM {options.model.resolve()}\n",
        MODEL_NAME: f"FROM {base_name}\n{template}PARAMETER num_thread {options.threads}\n",
    }
    # Importing copies and hashes the weights, so a resumed run skips it.
    if any(directory.glob(f".ollama/models/manifests/*/library/{base_name}/latest")):
        del modelfiles[base_name]
    with (
        (directory / "ollama.log").open("w") as log,
        subprocess.Popen([options.ollama, "serve"], env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            wait_until_listening(f"http://{host}/api/version", server)
            for name, modelfile in modelfiles.items():
                (directory / "Modelfile").write_text(modelfile)
                command = [options.ollama, "create", name, "-f", directory / "Modelfile"]
                subprocess.run(command, env=environment, capture_output=True, check=True)
            yield f"http://{host}"
        finally:
            server.terminate()


def wait_until_listening(url: str, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        try:
            DIRECT_OPENER.open(url).close()
        except OSError:
            time.sleep(0.2)
        else:
            return
    sys.exit("Ollama did not start; see ollama.log in the work directory")


@contextmanager
def start_recorder(ollama_url: str, answer_directory: Path, max_request_bytes: int) -> Iterator[str]:
    """Starts a proxy that records each chat answer in `answer_directory` and replays it. Yields the proxy's URL."""
    answer_directory.mkdir(parents=True, exist_ok=True)

    class Recorder(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            recording = answer_directory / f"{hashlib.sha256(body).hexdigest()[:16]}.json"
            if recording.exists():
                status, response = 200, json.loads(recording.read_text())["response"]
            elif len(body) > max_request_bytes:
                status, response = 422, json.dumps({"error": f"{len(body)} bytes exceed --max-request-bytes"})
            else:
                status, response = forward_request(ollama_url + self.path, body)
                if self.path == "/api/chat" and status == 200 and '"done":true' in response:
                    answer = "".join(json.loads(line)["message"]["content"] for line in response.splitlines())
                    partial = recording.with_suffix(".partial")
                    entry = {"request": json.loads(body), "answer": answer, "response": response}
                    partial.write_text(json.dumps(entry))
                    partial.replace(recording)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(response.encode())

        do_GET = do_POST

        def log_message(self, *_arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def forward_request(url: str, body: bytes) -> tuple[int, str]:
    try:
        with DIRECT_OPENER.open(urllib.request.Request(url, body or None)) as response:
            return 200, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


@dataclass
class Product:
    """The program, with a private home directory whose one alias is the rig's model."""

    binary: Path
    home: Path

    def run_command(self, *arguments: str | Path) -> str:
        environment = {
            "HOME": str(self.home),
            "CHEAP_EYES_CONFIG": str(self.home / "settings.json"),
            "CHEAP_EYES_STATE_DIR": str(self.home / "state"),
        }
        command = [self.binary, *arguments]
        process = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True, check=False)
        return process.stdout or process.stderr

    def run_job(self, *arguments: str | Path) -> Any:
        output = self.run_command(*arguments, "--json")
        assert output.startswith("{"), output
        return json.loads(output)


@dataclass
class CaseScore:
    recall: float
    precision: float
    f1: float
    # The share of the expected lines that are picked or suggested, with and without the case's keywords.
    coverage: float
    coverage_without_keywords: float
    is_done: bool


def collect_lines(result: Any) -> set[Line]:
    return {(Path(line["file"]).name, line["line"]) for line in result["lines"]}


def parse_expected_lines(case: Any, kind: str) -> set[Line]:
    references = (reference.rpartition(":") for reference in case["expect"].get(kind, []))
    return {(name or Path(case["files"][0]).name, int(line[1:])) for name, _, line in references}


def collect_suggested_lines(product: Product, result: Any) -> set[Line]:
    """Fetches the lines of the groups that the reply suggests."""
    labels = [found[1] for note in result["notes"] if (found := re.match(r"(G\d+) x\d", note))]
    return collect_lines(product.run_job("result", result["id"], "--select", " ".join(labels))) if labels else set()


def score_case(product: Product, suite: Path, case: Any) -> CaseScore:
    arguments = ["run", case["task"], *(suite / name for name in case["files"])]
    result = product.run_job(*arguments)
    # Keywords change only the suggestions, so this job replays the answers of the first.
    keyword_result = product.run_job(*arguments, *(f"--keywords={word}" for word in case.get("keywords", [])))
    picked = collect_lines(result)
    expected = parse_expected_lines(case, "lines")
    judged = picked - (parse_expected_lines(case, "allowed") - expected)
    recall = len(picked & expected) / len(expected)
    precision = len(judged & expected) / max(len(judged), 1)
    coverage, coverage_without_keywords = (
        len((picked | collect_suggested_lines(product, job)) & expected) / len(expected)
        for job in (keyword_result, result)
    )
    f1 = statistics.harmonic_mean([recall, precision])
    print(
        f"{case['id']:20} {result['status']:8} recall {recall:.2f}  precision {precision:.2f}  F1 {f1:.2f}  "
        f"with suggestions {coverage:.2f} ({coverage_without_keywords:.2f} without keywords)  "
        f"tokens in {result['tokens_in']} / out {result['tokens_out']}",
        *(part["reason"] for part in result["unread"]),
        flush=True,
    )
    return CaseScore(recall, precision, f1, coverage, coverage_without_keywords, result["status"] == "done")


def run_writing_job(product: Product, mode: str) -> bool:
    """Runs the small job of `mode`, and returns whether all its input was read."""
    (product.home / "notes.txt").write_text(NOTES)
    task, *options = WRITING_JOBS[mode]
    result = product.run_job("run", task, "notes.txt", "--mode", mode, *options)
    print(f"{mode:20} {result['status']:8} {result['check']['summary']}\n{result['text']}", flush=True)
    return bool(result["status"] == "done")


def measure_first_request(product: Product, suite: Path, case: Any) -> int:
    result = product.run_job("run", case["task"], *(suite / name for name in case["files"]), "--dry-run")
    return len(json.dumps(result["requests"]))


def run_suite(product: Product, suite: Path, topic_count: int) -> bool:
    """Prints each result and the summary. Returns whether every target is met."""
    cases = json.loads((suite / "suite.json").read_text())["cases"]
    value_scores = [score_case(product, suite, case) for case in cases if case["kind"] == "log-value"]
    mean_f1 = statistics.mean(score.f1 for score in value_scores)
    print(f"{len(value_scores)} value cases: mean F1 {mean_f1:.2f} (target 0.5)", flush=True)
    done_flags = [run_writing_job(product, mode) for mode in WRITING_JOBS]

    topic_cases = [case for case in cases if case["kind"] == "log-topic"]
    topic_cases.sort(key=lambda case: measure_first_request(product, suite, case))
    topic_scores = [score_case(product, suite, case) for case in topic_cases[:topic_count]]
    coverage = statistics.mean(score.coverage for score in topic_scores)
    print(
        f"{len(topic_scores)} topic cases: mean F1 {statistics.mean(score.f1 for score in topic_scores):.2f}; "
        f"picked and suggested groups cover {coverage:.2f} (target 0.9), or "
        f"{statistics.mean(score.coverage_without_keywords for score in topic_scores):.2f} without keywords"
    )
    done_flags += [score.is_done for score in value_scores + topic_scores]
    print(f"jobs with an unusable answer: {done_flags.count(False)} of {len(done_flags)} (target 0)", flush=True)
    return mean_f1 >= 0.5 and coverage >= 0.9 and all(done_flags)


def main() -> None:
    options = parse_arguments()
    options.work_directory.mkdir(parents=True, exist_ok=True)
    # SIGTERM raises an exception, so that Ollama is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    answer_directory = options.work_directory / "answers" / options.model.stem
    with (
        start_ollama(options) as ollama_url,
        start_recorder(ollama_url, answer_directory, options.max_request_bytes) as url,
        tempfile.TemporaryDirectory() as home,
    ):
        settings = {"models": {"local": {"ids": [MODEL_NAME], "base_url": url}}, "timeout_s": 3600, "concurrency": 1}
        Path(home, "settings.json").write_text(json.dumps(settings))
        product = Product(options.binary.resolve(), Path(home))
        is_met = run_suite(product, options.suite.resolve(), options.topic_count)
        if options.probe:
            print(product.run_command("models", "--probe", "local"), flush=True)
    sys.exit(0 if is_met else "a target is not met")


if __name__ == "__main__":
    main()
