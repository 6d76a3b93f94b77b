"""Questions, each as SQL for cheap-eyes and as an independent reference, and the files that they are about.

The benchmark runs this file in an environment that has DuckDB and openpyxl: `query_questions.py DIRECTORY` writes the
generated files there and prints each question with its expected rows as JSON.
"""

import csv
import gzip
import importlib
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from common import CORPORA, ROOT

LOGS = CORPORA / "reading" / "files"
ACCESS_LINE = re.compile(r'(\S+) \S+ \S+ \[([^]]+)\] "(\S+) (\S+)[^"]*" (\d+) (\S+) "([^"]*)" "([^"]*)"?')
OPENSTACK_LINE = re.compile(r"\S+ (\S+ \S+) \d+ (\w+) ")

# The files, the statement, and the expected rows.
Question = tuple[list[Path], str, list[Any]]


def write_orders(directory: Path) -> None:
    """Writes 50,000 orders as a plain CSV file, as a German export, and in part as a workbook of two sheets."""
    generator = random.Random(14)
    header = ["id", "region", "product", "quantity", "amount", "shipped"]
    orders: list[list[Any]] = [
        [
            number,
            generator.choice(["North", "South", "East", "West, coastal"]),
            f"P-{generator.randrange(200)}",
            generator.randrange(1, 40),
            generator.randrange(100, 900_000) / 100,
            date(2025, 1, 1) + timedelta(days=generator.randrange(700)) if generator.random() > 0.05 else None,
        ]
        for number in range(1, 50_001)
    ]
    with (directory / "orders.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *orders])
    with (directory / "bestellungen.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Bestellungen"], [], header])
        for *cells, amount, shipped in orders:
            euros = f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))
            writer.writerow([*cells, euros, shipped.strftime("%d.%m.%Y") if shipped else ""])
    workbook = importlib.import_module("openpyxl").Workbook()
    workbook.remove(workbook.active)
    for name, rows in [("First", orders[:3000]), ("Second", orders[3000:5000])]:
        sheet = workbook.create_sheet(name)
        for row in [["Orders"], [], header, *rows]:
            sheet.append(row)
        for cell in sheet["E"]:
            cell.number_format = '"$"#,##0.00'
    workbook.save(directory / "orders.xlsx")


def load_table(database: Any, directory: Path, name: str, columns: str, rows: list[Any]) -> None:
    """Creates a DuckDB table from rows that Python has parsed."""
    path = directory / f"{name}.reference.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    database.execute(f"CREATE TABLE {name}({columns}); COPY {name} FROM '{path}' (HEADER false, QUOTE '\"')")


def list_access_questions(database: Any, directory: Path) -> Iterator[Question]:
    path = LOGS / "access.log"
    rows = [match.groups() for line in path.read_text().splitlines() if (match := ACCESS_LINE.match(line))]
    columns = ", ".join(f"{name} TEXT" for name in ["client", "t", "method", "path", "s", "b", "referer", "agent"])
    load_table(database, directory, "raw", columns, rows)
    database.execute(
        "CREATE TABLE access AS SELECT *, strptime(t[:20], '%d/%b/%Y:%H:%M:%S') AS time, s::INT AS status, "
        "try_cast(b AS BIGINT) AS bytes FROM raw"
    )
    for sql, reference in [
        ("SELECT client, count(*) FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5", None),
        ("SELECT status, count(*) FROM records GROUP BY 1 ORDER BY 1", None),
        ("SELECT sum(bytes), count(DISTINCT client) FROM records", None),
        (
            "SELECT median(bytes), percentile(bytes, 95) FROM records",
            ("percentile(bytes, 95)", "quantile_cont(bytes, 0.95)"),
        ),
        (
            "SELECT time_bucket('1h', time), count(*) FROM records GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1",
            ("'1h'", "INTERVAL 1 HOUR"),
        ),
        ("SELECT count(*) FROM records WHERE time >= '2015-05-19 12:00' AND time < '2015-05-20'", None),
        ("SELECT path, sum(bytes) s FROM records WHERE bytes > 0 GROUP BY 1 ORDER BY 2 DESC LIMIT 2", None),
        ("SELECT count(*) FROM records WHERE agent LIKE '%Googlebot%' AND method = 'GET'", None),
        (
            (
                "SELECT count(DISTINCT a.client) FROM records a JOIN records b ON a.client = b.client "
                "WHERE a.status = 404 AND b.status = 200 AND b.time > a.time"
            ),
            None,
        ),
    ]:
        reference_sql = sql.replace(*reference) if reference else sql
        yield [path], sql, database.execute(reference_sql.replace("records", "access")).fetchall()

    lines = path.read_bytes().splitlines(keepends=True)
    rotated = [directory / "access.log.1.gz", directory / "access.log"]
    rotated[0].write_bytes(gzip.compress(b"".join(lines[:6000])))
    rotated[1].write_bytes(b"".join(lines[6000:]))
    sql = "SELECT strftime('%Y-%m-%d', time), count(*) FILTER (WHERE status >= 400) FROM records GROUP BY 1 ORDER BY 1"
    yield rotated, sql, database.execute(sql.replace("records", "access")).fetchall()


def list_application_questions(database: Any, directory: Path) -> Iterator[Question]:
    path = LOGS / "openstack.log"
    lines = path.read_text().splitlines()
    levels = Counter(match[2].lower() for line in lines if (match := OPENSTACK_LINE.match(line)))
    yield [path], "SELECT level, count(*) FROM records GROUP BY 1 ORDER BY 2 DESC", levels.most_common()
    requests = [match.groups() for line in lines if (match := re.search(r"status: (\d+) len: (\d+) time: (\S+)", line))]
    load_table(database, directory, "requests", "status INT, len INT, time DOUBLE", requests)
    sql = "SELECT status, count(*), max(time), sum(len) FROM records WHERE len > 0 GROUP BY 1 ORDER BY 1"
    yield [path], sql, database.execute(sql.replace("records", "requests")).fetchall()

    path = LOGS / "openssh.log"
    sources = Counter(re.findall(r"Failed password for .* from (\S+)", path.read_text()))
    sql = (
        "SELECT \"from\", count(*) FROM records WHERE text LIKE '%Failed password%' GROUP BY 1 ORDER BY 2 DESC LIMIT 3"
    )
    yield [path], sql, sources.most_common(3)
    yield [path], "SELECT count(DISTINCT pid) FROM records", [[len(set(re.findall(r"sshd\[(\d+)]", path.read_text())))]]

    path = LOGS / "linux.log"
    programs = Counter(re.findall(r"(?m)^.{15} combo ([^\[(:]+)", path.read_text()))
    yield [path], "SELECT program, count(*) FROM records GROUP BY 1 ORDER BY 2 DESC LIMIT 3", programs.most_common(3)

    path = LOGS / "hdfs.log"
    sizes = [int(size) for size in re.findall(r"Received block \S+ of size (\d+)", path.read_text())]
    sql = "SELECT count(size), sum(size) FROM records WHERE text REGEXP 'Received block \\S+ of size'"
    yield [path], sql, [[len(sizes), sum(sizes)]]


def list_json_questions(database: Any) -> Iterator[Question]:
    path = LOGS / "nginx-status.jsonl"
    for sql in [
        "SELECT max(connections.active), avg(connections.idle) FROM records",
        "SELECT max(requests.total) - min(requests.total) FROM records",
        "SELECT pid, count(*) FROM records WHERE caches.http_cache.cold = false GROUP BY 1 ORDER BY 1",
    ]:
        yield [path], sql, database.execute(sql.replace("records", f"read_json_auto('{path}')")).fetchall()

    path = ROOT / ".ci" / "package-lock.json"
    packages = json.loads(path.read_text())["packages"]
    source = "FROM records, json_each(text, '$.packages')"
    yield [path], f"SELECT count(*) {source}", [[len(packages)]]
    licenses = Counter(package["license"] for package in packages.values() if "license" in package)
    sql = f"SELECT value ->> 'license' l, count(*) {source} WHERE l IS NOT NULL GROUP BY 1 ORDER BY 1"
    yield [path], sql, sorted(licenses.items())
    counts = sorted((-len(package.get("dependencies", {})), name) for name, package in packages.items())
    sql = (
        "SELECT p.key, count(*) FROM records, json_each(packages) p, json_each(p.value, '$.dependencies') "
        "GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2"
    )
    yield [path], sql, [[name, -count] for count, name in counts[:2]]


def list_table_questions(database: Any, directory: Path) -> Iterator[Question]:
    write_orders(directory)
    database.execute(f"CREATE TABLE orders AS FROM read_csv('{directory / 'orders.csv'}')")
    for name, sql in [
        ("orders.csv", "SELECT sum(amount), avg(quantity), count(shipped) FROM records"),
        ("orders.csv", "SELECT region, round(sum(amount), 2) FROM records GROUP BY 1 ORDER BY 1"),
        ("orders.csv", "SELECT product, sum(quantity) FROM records GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"),
        ("bestellungen.csv", "SELECT count(*), max(amount), median(amount) FROM records WHERE amount > 1000"),
        (
            "bestellungen.csv",
            "SELECT strftime('%Y', shipped), count(*) FROM records WHERE shipped >= '2025-07-01' GROUP BY 1 ORDER BY 1",
        ),
    ]:
        yield [directory / name], sql, database.execute(sql.replace("records", "orders")).fetchall()
    array = directory / "orders.json"
    database.execute(f"COPY orders TO '{array}' (ARRAY true)")
    sql = "SELECT region, max(shipped), count(*) FROM records WHERE quantity > 30 GROUP BY 1 ORDER BY 1"
    yield [array], sql, database.execute(sql.replace("records", "orders")).fetchall()
    sheets = "(SELECT *, if(id <= 3000, 'First', 'Second') AS sheet FROM orders WHERE id <= 5000)"
    for sql in [
        "SELECT sheet, count(*), sum(amount) FROM records GROUP BY 1 ORDER BY 1",
        "SELECT id, shipped FROM records WHERE sheet = 'Second' AND shipped IS NOT NULL ORDER BY amount DESC LIMIT 2",
    ]:
        yield [directory / "orders.xlsx"], sql, database.execute(sql.replace("records", sheets)).fetchall()


def main() -> None:
    directory = Path(sys.argv[1])
    database = importlib.import_module("duckdb").connect()
    questions = [
        *list_access_questions(database, directory),
        *list_application_questions(database, directory),
        *list_json_questions(database),
        *list_table_questions(database, directory),
    ]
    print(json.dumps(questions, default=lambda value: value.isoformat() if isinstance(value, date) else str(value)))


if __name__ == "__main__":
    main()
