"""Runs the Home Assistant app's start script outside a container, against a mock Supervisor. Needs jq and curl.

check_home_assistant.py PROGRAM
"""

import json
import os
import re
import sys
import threading
from contextlib import AbstractContextManager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, ClassVar

from product import EXPECTED_LINE, ROOT, assert_contains, enter_temporary_home, run_over_http, start_http_server

APP = ROOT / "packaging/home-assistant"
CONFIGURED_TOKEN = "t" * 32


class MockSupervisor(BaseHTTPRequestHandler):
    options: ClassVar[dict[str, str]] = {"openrouter_key": "!secret openrouter"}

    def do_GET(self) -> None:
        self.send_reply("/addons/self/info")

    def do_POST(self) -> None:
        MockSupervisor.options = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["options"]
        self.send_reply("/addons/self/options")

    def send_reply(self, path: str) -> None:
        self.send_response(200 if (self.path, self.headers["Authorization"]) == (path, "Bearer known") else 403)
        self.end_headers()
        self.wfile.write(json.dumps({"result": "ok", "data": {"options": self.options}}).encode())


def start_app(options: dict[str, Any], **variables: str) -> AbstractContextManager[tuple[str, str]]:
    Path("state/options.json").write_text(json.dumps({"read_roots": [os.getcwd()], **options}))
    return start_http_server(["sh", APP / "run.sh"], True, **variables)


def read_settings() -> Any:
    return json.loads(Path("state/settings.json").read_text())


def check_token(supervisor: str) -> None:
    def get_connector_path(**variables: str) -> str:
        with start_app({"openrouter_key": "", "http_token": ""}, SUPERVISOR_URL=supervisor, **variables) as (url, log):
            (path,) = re.findall(r"/private_\w{64}/mcp", log)
            assert_contains(run_over_http(url + path, "logs/app.log"), EXPECTED_LINE)
            assert_contains(run_over_http(url + path, "state/options.json"), "deny list")
            return str(path)

    unsaved = get_connector_path(SUPERVISOR_TOKEN="unknown")
    assert get_connector_path(SUPERVISOR_TOKEN="known") == unsaved
    token = MockSupervisor.options["http_token"]
    assert token in unsaved and MockSupervisor.options["openrouter_key"] == "!secret openrouter"
    with start_app({"http_token": token}) as (url, log):
        assert_contains(run_over_http(url + unsaved, "logs/app.log"), EXPECTED_LINE)
        assert token not in log
    assert get_connector_path(SUPERVISOR_TOKEN="known") != unsaved, "clearing the option replaces the token"


def check_options(home: Path) -> None:
    unchanged_options = {
        "max_price_usd_per_mtok": {"in": 0, "out": 2},
        "daily_budget_usd": 0.5,
        "read_roots": [str(home / "logs")],
        "export_dir": str(home / "out"),
        "results_retention_days": 3,
        "export_retention_days": 0,
        "url_input": False,
        "url_contact": "ops@example.com",
    }
    key = "sk-or-v1-" + "5c" * 32
    options = unchanged_options | {
        "openrouter_key": key,
        "http_token": CONFIGURED_TOKEN,
        "https_proxy": "http://127.0.0.1:0",
        "models": [
            {"alias": "fast", "ids": "a/one, b/two,", "reasoning": "none", "base_url": ""},
            {"alias": "deep", "ids": "c/three", "reasoning": "default"},
            {"alias": "own", "ids": "m", "reasoning": "low", "base_url": "http://gpu.invalid/v1"},
        ],
        "defaults": {"extract": "fast", "draft": "deep", "schema": ""},
        "time_default_tz": "Europe/Berlin",
        "log_level": "debug",
    }
    declared = re.findall(r"^  (\w+):", (APP / "config.yaml").read_text().split("\nschema:")[1], re.MULTILINE)
    assert set(declared) == set(options)
    for page, template in [("DOCS.md", "| `{}` |"), ("translations/en.yaml", "\n  {}:\n")]:
        assert_contains((APP / page).read_text(), *map(template.format, declared))

    with start_app(options) as (url, log):
        assert_contains(run_over_http(f"{url}/private_{CONFIGURED_TOKEN}/mcp", "absent.log"), "no such file")
        assert_contains(log, "url_input = false (file)", "CHEAP_EYES_OPENROUTER_KEY is set")
        assert key not in log and CONFIGURED_TOKEN not in log
    local_alias = {"base_url": "http://gpu.invalid/v1", "price": {"in": 0, "out": 0}}
    assert read_settings() == unchanged_options | {
        "models": {
            "fast": {"ids": ["a/one", "b/two"]},
            "deep": {"ids": ["c/three"], "params": {"reasoning": {"enabled": True}}},
            "own": {"ids": ["m"], "params": {"reasoning": {"effort": "low"}}, **local_alias},
        },
        "defaults": {"extract": "fast", "draft": "deep"},
        "write_roots": [str(home / "out")],
        "time": {"default_tz": "Europe/Berlin"},
    }, read_settings()

    cleared = {"http_token": CONFIGURED_TOKEN, "defaults": {"extract": "gone"}, "export_dir": " ", "read_roots": []}
    with start_app(cleared) as (url, _):
        assert_contains(
            run_over_http(f"{url}/private_{CONFIGURED_TOKEN}/mcp", str(home / "logs/app.log")), "no read roots"
        )
    assert (read_settings()["defaults"], read_settings()["write_roots"]) == ({}, [])


def check_refusals() -> None:
    fast = {"alias": "fast", "ids": "a/one"}
    cases: dict[str, dict[str, Any]] = {
        "set both": {"max_price_usd_per_mtok": {"in": 1}},
        "same alias": {"models": [fast, fast]},
        "`slow`": {"models": [fast], "defaults": {"draft": "slow"}},
        "32 or more": {"http_token": "short"},
    }
    for message, options in cases.items():
        try:
            with start_app({"http_token": CONFIGURED_TOKEN, **options}):
                raise AssertionError(f"it started with {options}")
        except ChildProcessError as error:
            assert_contains(str(error), message)


def main(program: Path) -> None:
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    with enter_temporary_home() as home, HTTPServer(("127.0.0.1", 0), MockSupervisor) as supervisor:
        (home / "state").mkdir()
        threading.Thread(target=supervisor.serve_forever, daemon=True).start()
        check_token(f"http://127.0.0.1:{supervisor.server_port}")
        check_options(home)
        check_refusals()
        supervisor.shutdown()


main(Path(sys.argv[1]).resolve())
