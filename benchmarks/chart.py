"""Draws docs/performance.svg from the first table of docs/performance.md, whose last column is a factor."""

import html
import math
import re

from common import ROOT

WIDTH = 820
LABEL_WIDTH = 400
ROW_HEIGHT = 28
TOP = 40
MAX_FACTOR = 200


def convert_factor_to_x(factor: float) -> float:
    return LABEL_WIDTH + math.log(factor, MAX_FACTOR) * (WIDTH - LABEL_WIDTH - 40)


def main() -> None:
    page = (ROOT / "docs" / "performance.md").read_text()
    rows = re.findall(r"^\| ([^|]+) \|.*\| ([\d.]+)× \|$", page, re.MULTILINE)
    bottom = TOP + ROW_HEIGHT * len(rows)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    parts.append(f'<text x="{LABEL_WIDTH}" y="22" font-weight="bold">Times better than the peer (log scale)</text>')
    for tick in (1, 2, 10, 100):
        x = convert_factor_to_x(tick)
        parts.append(f'<path d="M{x:.0f} {TOP - 6}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 18}" text-anchor="middle" fill="#555">{tick}×</text>')
    for index, (case, factor) in enumerate(rows):
        y = TOP + ROW_HEIGHT * index
        end = convert_factor_to_x(float(factor))
        parts.append(f'<text x="{LABEL_WIDTH - 10}" y="{y + 14}" text-anchor="end">{html.escape(case)}</text>')
        parts.append(f'<rect x="{LABEL_WIDTH}" y="{y}" width="{end - LABEL_WIDTH:.0f}" height="18" fill="#2f6fad"/>')
        parts.append(f'<text x="{end + 6:.0f}" y="{y + 14}">{factor}×</text>')
    size = f'width="{WIDTH}" height="{bottom + 30}" font-family="sans-serif" font-size="13"'
    svg = "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
    (ROOT / "docs" / "performance.svg").write_text(svg)


if __name__ == "__main__":
    main()
