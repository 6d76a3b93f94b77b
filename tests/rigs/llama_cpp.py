"""Runs the product against a real llama.cpp server on loopback. Too slow for CI.

Usage: llama_cpp.py CHEAP_EYES LLAMA_SERVER MODEL.gguf

conda-forge's `llama.cpp` package has the server. The model is any GGUF of SmolLM2-135M-Instruct, which cannot do the
tasks. The rig checks that the probe rejects it, that no text it writes passes for source text, and that the product
handles a shared context, router mode and a rejected key.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROGRAM, SERVER, MODEL = (str(Path(argument).resolve()) for argument in sys.argv[1:])
CONTEXT = 2048
TIMEOUT_SECONDS = 1800
LOG = [
    "08:14:01 INFO upload started",
    "08:14:09 ERROR upload failed: timeout after 30 s",
    "08:14:40 INFO retry 1 of 3",
    "08:15:31 ERROR disk full on /var/data",
    "08:16:00 INFO upload finished",
]
# This model uses one token for each digit and several for each of these letters, far more than the estimate.
DENSE_LINES = [f"{number * 7919**9} ანგარიში არ მოიძებნა" for number in range(1, 23)]
# Several chunks, of which each fits the context and no three do.
PROSE_LINES = [
    f"The committee discussed the harbour, the schools and the roads in session {number}, and then it rose for the day."
    for number in range(100)
]


@contextmanager
def start_server(home: Path, *options: str) -> Iterator[str]:
    """Starts a server with one thread and the default slots, and configures the alias `local`. Yields the URL."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    settings = {"models": {"local": {"ids": ["tiny"], "base_url": f"{url}/v1"}}, "timeout_s": TIMEOUT_SECONDS}
    (home / "settings.json").write_text(json.dumps(settings))
    command = [SERVER, *f"--host 127.0.0.1 --port {port} -c {CONTEXT} -t 1".split(), *options]
    with (home / "server.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            wait_until_healthy(url, server)
            yield url
        finally:
            server.terminate()


def wait_until_healthy(url: str, server: "subprocess.Popen[bytes]") -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.poll() is None:
        try:
            opener.open(f"{url}/health").close()
        except OSError:
            time.sleep(0.2)
        else:
            return
    sys.exit("the server did not start")


def run_product(home: Path, *arguments: str, settings_name: str = "settings.json") -> tuple[int, str]:
    """Returns the exit code and the output."""
    environment = {
        "HOME": str(home),
        "CHEAP_EYES_CONFIG": str(home / settings_name),
        "CHEAP_EYES_STATE_DIR": str(home / "state"),
    }
    process = subprocess.run(
        [PROGRAM, *arguments], cwd=home, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    assert process.returncode in (0, 1), process.stderr
    output = process.stdout + process.stderr
    print(f"\n$ cheap-eyes {' '.join(arguments)}\n{output[:1500]}", flush=True)
    return process.returncode, output


def check_extract(home: Path, task: str, lines: list[str], settings_name: str = "settings.json") -> Any:
    """Checks that the reply shows only true source lines. Returns the result as JSON."""
    (home / "input.txt").write_text("\n".join(lines), encoding="utf-8")
    _, reply = run_product(home, "run", task, "input.txt", "--max-tokens", "300", settings_name=settings_name)
    result = json.loads(run_product(home, "result", reply.split()[2], "--json")[1])
    assert result["tokens_in"] > 0 and result["cost_usd"] == 0
    assert (result["status"] == "done") == (result["coverage"]["unread"] == 0)
    assert all(line["text"] == lines[line["line"] - 1] for line in result["lines"])
    for row in reply.partition("--- source text (masked) ---\n")[2].partition("--- end ---")[0].splitlines():
        numbered = re.fullmatch(r"L(\d+)\| (.*)", row)
        assert numbered and numbered[2] == lines[int(numbered[1]) - 1], row
    return result


def check_probe(home: Path, url: str) -> None:
    init_settings = home / "init.json"
    settings = {"timeout_s": TIMEOUT_SECONDS}
    init_settings.write_text(json.dumps(settings))
    arguments = ["init", "--server", url, "--client", "other", "--yes"]
    assert "failed the probe" in run_product(home, *arguments, settings_name=init_settings.name)[1]
    assert json.loads(init_settings.read_text()) == settings
    assert re.search(f"context {CONTEXT}.*probe failed", run_product(home, "models")[1])


def check_shared_context(home: Path) -> None:
    # This model lists every label until its answer is truncated, which splits each chunk many times.
    settings = json.loads((home / "settings.json").read_text())
    settings["models"]["local"]["params"] = {"stop": [","]}
    (home / "stop.json").write_text(json.dumps(settings))
    result = check_extract(home, "the harbour", PROSE_LINES, "stop.json")
    assert "Context size has been exceeded" in (home / "server.log").read_text()
    assert not any(re.search("too long|context", part["reason"], re.IGNORECASE) for part in result["unread"])


def check_router_mode(home: Path) -> None:
    model_directory = home / "models"
    model_directory.mkdir()
    (model_directory / "tiny.gguf").symlink_to(MODEL)
    with start_server(home, "--models-dir", str(model_directory)):
        assert f"context {CONTEXT}" in run_product(home, "models")[1]


def check_rejected_key(home: Path) -> None:
    with start_server(home, "-m", MODEL, "--api-key", "key-of-this-rig"):
        exit_code, output = run_product(home, "check-config", "--live")
        assert exit_code == 1 and "the key was refused" in output


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        check_router_mode(home)
        check_rejected_key(home)
        with start_server(home, "-m", MODEL, "--alias", "tiny") as url:
            check_shared_context(home)
            check_probe(home, url)
            for task in ["every error", "lines about penguins"]:
                check_extract(home, task, LOG)
            check_extract(home, "the largest number", DENSE_LINES)
    print("ok")


if __name__ == "__main__":
    main()
