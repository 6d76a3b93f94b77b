"""PDF: the whole command with a cold cache against other extractors, OCR, and the latency of a second question."""

import json
import queue
import random
import statistics
import subprocess
import threading
import time
import zlib
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import (
    CORPORA,
    EYES,
    ROOT,
    WORK,
    Command,
    Row,
    build_comparison_row,
    create_isolated_env,
    create_temporary_directory,
    create_venv,
    format_ms,
    measure,
    run_once,
)

CORPUS = CORPORA / "formats"
GREP: Command = [EYES, "grep", "no such words"]
PDFJS = "pdfjs-dist@4.10.38"
PDFIUM_SCRIPT = """
import sys, pypdfium2
for path in sys.argv[1:]:
    for page in pypdfium2.PdfDocument(path):
        sys.stdout.write(page.get_textpage().get_text_range())
"""
INSPECTOR_SCRIPT = """
import sys, pdf_inspector
for path in sys.argv[1:]:
    try:
        sys.stdout.write(pdf_inspector.extract_text(path))
    except ValueError:  # It cannot parse every file; the time that it spent still counts.
        pass
"""
LITEPARSE_SCRIPT = """
import sys, liteparse
parser = liteparse.LiteParse(ocr_enabled=False, quiet=True)
for path in sys.argv[1:]:
    sys.stdout.write(parser.parse(path).text)
"""
SCAN_SCRIPT = """
import sys, pypdfium2
source = pypdfium2.PdfDocument(sys.argv[1])
pages = [source[int(number) - 1].render(scale=200 / 72, grayscale=True).to_pil() for number in sys.argv[3:]]
pages[0].save(sys.argv[2], save_all=True, append_images=pages[1:], resolution=200)
"""
# One thread, which is the faster setting for Tesseract on a page.
TESSERACT_SCRIPT = """
for page in $(seq "$2"); do
    pdftoppm -r 200 -gray -f "$page" -l "$page" "$1" | OMP_THREAD_LIMIT=1 tesseract stdin stdout 2>&1 || exit
done
"""
SCANNED_PAGES = ["20", "45", "70", "101"]
PDFJS_SCRIPT = """
import { readFileSync } from "node:fs";
import { getDocument } from "pdfjs-dist/legacy/build/pdf.mjs";
const cMapUrl = `${import.meta.dirname}/node_modules/pdfjs-dist/cmaps/`;
for (const path of process.argv.slice(2)) {
  const pdf = await getDocument({ data: new Uint8Array(readFileSync(path)), cMapUrl, verbosity: 0 }).promise;
  for (let number = 1; number <= pdf.numPages; number++) {
    const { items } = await (await pdf.getPage(number)).getTextContent();
    process.stdout.write(items.map((item) => item.str).join(""));
  }
  await pdf.destroy();
}
"""


def install_pdfjs() -> Command:
    home = WORK / "pdfjs"
    if not (home / "node_modules" / "pdfjs-dist").exists():
        home.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", home, PDFJS], check=True)
    (home / "read.mjs").write_text(PDFJS_SCRIPT)
    return ["node", home / "read.mjs"]


def generate_book(pages: int) -> Path:
    """A PDF with 45 kerned lines of prose a page, drawn at random from the words of the licence."""
    words = [word for word in (ROOT / "LICENSE").read_text().lower().split() if word.isalpha()]
    rng = random.Random(pages)
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {pages} /MediaBox [0 0 612 792] >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Times-Roman /Encoding /WinAnsiEncoding >>",
    ]
    for page in range(pages):
        lines = ("[(" + ")-300(".join(rng.choices(words, k=11)) + ")] TJ T*" for _ in range(45))
        content = zlib.compress(("BT /F 11 Tf 14 TL 72 720 Td\n" + "\n".join(lines) + " ET").encode())
        entries = b"/Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >>"
        objects.append(b"<< %s /Contents %d 0 R >>" % (entries, 5 + 2 * page))
        objects.append(b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream" % (len(content), content))
    body, index = bytearray(b"%PDF-1.4\n"), b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, source in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, source)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(body))
    path = create_temporary_directory() / f"book-{pages}.pdf"
    path.write_bytes(body + index + trailer)
    return path


def measure_model_call_latency(document: Path) -> float:
    """From starting the command, with the document's text cached, until a model server has the first request."""
    arrivals: queue.Queue[float] = queue.Queue()

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if self.path.endswith("/chat/completions"):
                arrivals.put(time.perf_counter())
            else:
                self.send_error(404)

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        alias = {"ids": ["timer"], "base_url": f"http://127.0.0.1:{server.server_port}/v1", "context": 32768}
        settings = create_temporary_directory() / "settings.json"
        settings.write_text(json.dumps({"models": {"timer": alias}}))
        env = create_isolated_env(CHEAP_EYES_CONFIG=str(settings))
        subprocess.run([EYES, "grep", "first question", document], env=env, check=True, capture_output=True)
        start = time.perf_counter()
        command: Command = [EYES, "run", "What is said about damages?", document, "--model", "timer"]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as client:
            try:
                return arrivals.get(timeout=30) - start
            finally:
                client.kill()
                server.shutdown()


def create_env_without_ocr() -> dict[str, str]:
    """A cold cache with OCR switched off, as it is for the text extractors that are compared."""
    settings = create_temporary_directory() / "settings.json"
    settings.write_text(json.dumps({"ocr": {"enabled": False}}))
    return create_isolated_env(CHEAP_EYES_CONFIG=str(settings))


def compare_text_extraction() -> Iterator[Row]:
    expected = json.loads((CORPUS / "expected.json").read_text())
    files = [CORPUS / case["file"] for case in expected if case["file"].endswith(".pdf") and case["outcome"] == "text"]
    pdfium: Command = [create_venv("pdfium-pillow", "pypdfium2", "pillow"), "-c", PDFIUM_SCRIPT]
    peers: dict[str, Command] = {
        "pdf-inspector": [create_venv("pdf-inspector", "pdf-inspector"), "-c", INSPECTOR_SCRIPT],
        "liteparse": [create_venv("liteparse", "liteparse"), "-c", LITEPARSE_SCRIPT],
        "pypdfium2": pdfium,
        "pdfjs-dist": install_pdfjs(),
    }
    separately = sum(measure([*GREP, file], 3, create_env_without_ocr).seconds for file in files)
    together = measure([*GREP, *files], 3, create_env_without_ocr).seconds
    for name, command in peers.items():
        peer_seconds = measure([*command, *files], 1 if name == "pdfjs-dist" else 2).seconds
        yield build_comparison_row(f"{len(files)} PDFs in one command", together, name, peer_seconds)
        yield build_comparison_row(
            f"{len(files)} PDFs, one command each", separately, f"{name}, one process for all", peer_seconds
        )
    yield Row(
        f"{len(files)} PDFs in one command, with OCR of their picture pages",
        format_ms(measure([*GREP, *files], 1).seconds),
    )

    book = generate_book(2000)
    timing = measure([*GREP, book], 3)
    case = f"2,000 pages (peak {timing.peak_mb:.0f} MB)"
    yield build_comparison_row(case, timing.seconds, "pypdfium2", measure([*pdfium, book], 1).seconds)


def compare_ocr() -> Iterator[Row]:
    scan = create_temporary_directory() / "scan.pdf"
    python = create_venv("pdfium-pillow", "pypdfium2", "pillow")
    subprocess.run([python, "-c", SCAN_SCRIPT, CORPUS / "freeculture.pdf", scan, *SCANNED_PAGES], check=True)
    env = create_isolated_env()
    page_count = len(SCANNED_PAGES)
    first_seconds = run_once([*GREP, scan], env).seconds
    peer_seconds = run_once(["sh", "-c", TESSERACT_SCRIPT, "sh", scan, str(page_count)], env).seconds
    yield build_comparison_row(
        f"OCR of {page_count} pages at 200 dpi", first_seconds, "pdftoppm and tesseract", peer_seconds
    )
    yield Row(
        "Second question on that scan", format_ms(measure([EYES, "grep", "culture", scan], 5, lambda: env).seconds)
    )


def run() -> Iterator[Row]:
    yield from compare_text_extraction()
    yield from compare_ocr()
    book = generate_book(800)
    latency = statistics.median(measure_model_call_latency(book) for _ in range(5))
    yield Row("Second question on 800 pages: start of the command to its first model call", format_ms(latency))
