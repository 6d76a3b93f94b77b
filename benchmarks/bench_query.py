"""Mode `query`: whether its answers are right, and its speed against lnav and awk. Also the cost of a long selector."""

import json
import math
import random
import shutil
import statistics
import subprocess
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from common import (
    CORPORA,
    EYES,
    WORK,
    Row,
    build_comparison_row,
    create_isolated_env,
    create_temporary_directory,
    create_venv,
    format_ms,
    measure,
    run_once,
)

TOP_CLIENTS = "SELECT client, count(*) FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
LNAV_TOP_CLIENTS = ";SELECT c_ip, count(*) FROM access_log WHERE sc_status = 404 GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
# Later questions on the same log, each with the awk program that answers it.
LATER_QUESTIONS = [
    ("top clients by 404s", TOP_CLIENTS, "$9 == 404 {print $1}"),
    (
        "top paths by 404s",
        "SELECT path, count(*) FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
        "$9 == 404 {print $7}",
    ),
    ("top clients", "SELECT client, count(*) FROM records GROUP BY 1 ORDER BY 2 DESC LIMIT 10", "{print $1}"),
]
TOP_USERS = "SELECT user, count(*) FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
REQUEST_COUNT = 500_000
# By file name: the header, the format of a request, and the arguments with which awk answers `TOP_USERS`.
REQUEST_FORMATS = {
    "requests.jsonl": (
        "",
        (
            '{{"time":"{0}","level":"info","msg":"request completed","req":{{"method":"GET","path":"{1}"}},'
            '"status":{2},"took_ms":{3},"user":"{4}"}}'
        ),
        """-F '"' '/"status":404,/ {print $(NF-1)}'""",
    ),
    "requests.log": (
        "",
        'time={0} level=info msg="request completed" method=GET path={1} status={2} took={3}ms user={4}',
        """'$7 == "status=404" {print $9}'""",
    ),
    "requests.csv": ("time,path,status,took_ms,user\n", "{0},{1},{2},{3},{4}", "-F , '$3 == 404 {print $5}'"),
}


def run() -> Iterator[Row]:
    yield from check_answers()
    log = generate_access_log(200)
    yield from measure_speed(log)
    yield from map(measure_format, REQUEST_FORMATS)
    yield measure_selector_growth(log)
    sql = "SELECT time_bucket('1h', time), count(*) FROM records GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
    timing = run_once([EYES, "query", sql, generate_access_log(1000)], create_isolated_env())
    yield Row("1 GB, busiest hours, cold", f"{format_ms(timing.seconds)}, {timing.peak_mb:.0f} MB")


def check_answers() -> Iterator[Row]:
    python = create_venv("query", "duckdb", "openpyxl")
    listed = subprocess.check_output(
        [python, Path(__file__).with_name("query_questions.py"), create_temporary_directory()]
    )
    environment = create_isolated_env(TZ="UTC")
    reply_sizes = []
    agreed_count = 0
    for files, sql, expected_rows in json.loads(listed):
        result = run_json(["query", sql, *files], environment)
        reply_sizes.append(len(subprocess.check_output([EYES, "query", sql, *files], env=environment)))
        if are_equal(result["rows"], expected_rows):
            agreed_count += 1
        else:
            yield Row(f"Wrong: `{sql}`", str(result["rows"]), str(expected_rows))
    yield Row("Answers that agree with DuckDB or Python", f"{agreed_count} of {len(reply_sizes)}")
    yield Row("Median reply, header included", f"{statistics.median(reply_sizes):.0f} bytes")


def run_json(arguments: list[str | Path], environment: Mapping[str, str]) -> Any:
    return json.loads(subprocess.check_output([EYES, *arguments, "--json"], env=environment))


def are_equal(actual: Any, expected: Any) -> bool:
    """Compares exactly, except for the last bits of a float, which depend on the order of summation."""
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(are_equal, actual, expected))
    if isinstance(actual, float) and isinstance(expected, int | float):
        return math.isclose(actual, expected, rel_tol=1e-12)
    return bool(actual == expected)


def measure_speed(log: Path) -> Iterator[Row]:
    cold = measure([EYES, "query", TOP_CLIENTS, log], runs=3)
    lnav = run_once(["lnav", "-n", "-c", LNAV_TOP_CLIENTS, log], create_isolated_env())
    yield build_comparison_row("200 MB, top clients by 404s, cold", cold.seconds, "lnav", lnav.seconds)

    growing_log = shutil.copy(log, create_temporary_directory() / "access.log")
    environment = create_isolated_env()
    first_id = run_json(["query", TOP_CLIENTS, growing_log], environment)["id"]
    for name, sql, program in LATER_QUESTIONS:
        yield compare_with_awk(f"200 MB, {name}", [EYES, "query", sql, growing_log], environment, f"'{program}'")

    with log.open("rb") as source, open(growing_log, "ab") as target:
        target.writelines(source.readlines(2_000_000))
    after = run_once([EYES, "query", TOP_CLIENTS, growing_log, "--after", first_id], environment)
    yield build_comparison_row("200 MB, `after` on 1% of new lines", after.seconds, "cold", cold.seconds)


def measure_format(name: str) -> Row:
    command: list[str | Path] = [EYES, "query", TOP_USERS, generate_requests(name)]
    environment = create_isolated_env()
    run_once(command, environment)
    return compare_with_awk(f"{name}, top users by 404s", command, environment, REQUEST_FORMATS[name][2])


def compare_with_awk(label: str, command: list[str | Path], environment: dict[str, str], awk_arguments: str) -> Row:
    """Times `command`, whose last argument is a file that `environment` has seen, and the pipeline on that file."""
    ours = measure(command, runs=3, env=lambda: environment)
    pipeline = measure(
        ["sh", "-c", f'awk {awk_arguments} "$0" | sort | uniq -c | sort -rn | head', command[-1]], runs=3
    )
    return build_comparison_row(f"{label}, second question", ours.seconds, "awk, sort, uniq", pipeline.seconds)


def measure_selector_growth(log: Path) -> Row:
    environment = create_isolated_env()
    result_id = run_json(["query", "SELECT 1", log], environment)["id"]
    seconds = []
    for term_count in (100, 1):
        selector = "where " + " or ".join(f"client = 203.0.113.{number}" for number in range(term_count))
        timing = measure([EYES, "result", result_id, "--select", selector], runs=3, env=lambda: environment)
        seconds.append(timing.seconds)
    return build_comparison_row("200 MB, a selector of 100 `or` terms", seconds[0], "one term", seconds[1])


def generate_access_log(megabytes: int) -> Path:
    """Returns a log of this size, always the same: the corpus's requests, from other clients, four a second."""
    path = WORK / f"access-{megabytes}mb.log"
    if path.exists():
        return path
    lines = (CORPORA / "reading" / "files" / "access.log").read_text().splitlines()
    requests = [(line.partition(" ")[0].rpartition(".")[0], line.partition("]")[2]) for line in lines]
    generator = random.Random(7)
    time = datetime(2026, 5, 17)
    partial_path = create_temporary_directory() / path.name
    with partial_path.open("wb") as file:
        while file.tell() < megabytes * 1_000_000:
            time += timedelta(seconds=1)
            timestamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000")
            for network, request in generator.choices(requests, k=4):
                file.write(f"{network}.{generator.randrange(1, 30)} - - [{timestamp}]{request}\n".encode())
    return partial_path.replace(path)


def generate_requests(name: str) -> Path:
    """Returns a file of `REQUEST_COUNT` requests in the format for `name`, always the same."""
    path = WORK / name
    if path.exists():
        return path
    header, line_format, _ = REQUEST_FORMATS[name]
    generator = random.Random(7)
    start = datetime(2026, 5, 17)
    partial_path = create_temporary_directory() / name
    with partial_path.open("w") as file:
        file.write(header)
        for index, status in enumerate(generator.choices([200, 404, 500], [90, 8, 2], k=REQUEST_COUNT)):
            time = (start + timedelta(milliseconds=250 * index)).isoformat(timespec="milliseconds") + "Z"
            took_ms = round(generator.expovariate(0.02), 2)
            url = f"/api/orders/{generator.randrange(500)}"
            print(line_format.format(time, url, status, took_ms, f"u{generator.randrange(3000)}"), file=file)
    return partial_path.replace(path)
