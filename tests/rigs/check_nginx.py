"""Puts packaging/nginx.example.conf in front of `serve --http`, on loopback. Needs nginx and openssl.

    check_nginx.py PROGRAM

With RIG_PYTHON set to an interpreter that has the package `mcp`, the official client connects too, in both protocol modes.
"""

import json
import os
import socket
import ssl
import sys
from pathlib import Path
from urllib.error import HTTPError

from product import (
    EXPECTED_LINE,
    ROOT,
    TASK,
    assert_contains,
    enter_temporary_home,
    run_command,
    run_over_http,
    start_http_server,
)


def write_settings(home: Path, upstream: str) -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port: int = listener.getsockname()[1]
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout privkey.pem -out fullchain.pem"
    run_command("openssl", *certificate.split(), "-subj", "/CN=rig", "-addext", "subjectAltName=IP:127.0.0.1")
    site = (ROOT / "packaging/nginx.example.conf").read_text().replace("/etc/ssl/eyes", str(home))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:3400", upstream)
    temp_paths = "".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (home / "nginx.conf").write_text(f"pid nginx.pid; events {{}} http {{ {temp_paths}\n{site} }}")
    return port


def check_proxy(program: Path, site: str, path: str) -> None:
    tls = ssl.create_default_context(cafile="fullchain.pem")

    def get_status(path: str, **headers: str) -> int:
        try:
            assert_contains(run_over_http(site + path, "app.log", tls, **headers), EXPECTED_LINE)
        except HTTPError as error:
            return error.code
        return 200

    token = path.removeprefix("/private_").removesuffix("/mcp")
    assert (
        get_status(path) == get_status(path, Origin=site) == get_status("/mcp", Authorization=f"Bearer {token}") == 200
    )
    assert (get_status("/mcp"), get_status(path, Origin="https://other.invalid"), get_status("/private_x/mcp")) == (
        401,
        403,
        404,
    )

    if python := os.environ.get("RIG_PYTHON"):
        os.environ["SSL_CERT_FILE"] = "fullchain.pem"
        calls = json.dumps([{"task": TASK, "files": ["app.log"]}])
        for protocol_mode in ["auto", "legacy"]:
            result = json.loads(
                run_command(python, ROOT / "tests/rigs/mcp_client.py", program, site + path, protocol_mode, calls)
            )
            assert_contains(result["replies"][0], EXPECTED_LINE)
            print("the official client passed, speaking", result["version"])


def main(program: Path) -> None:
    with enter_temporary_home() as home, start_http_server([program, "serve", "--http", "logs"]) as (upstream, _):
        port = write_settings(home, upstream)
        nginx = ["nginx", "-p", str(home), "-c", "nginx.conf", "-e", "error.log"]
        run_command(*nginx)
        try:
            check_proxy(program, f"https://127.0.0.1:{port}", run_command(program, "token").split()[0])
        finally:
            run_command(*nginx, "-s", "stop")
    print("passed")


main(Path(sys.argv[1]).resolve())
