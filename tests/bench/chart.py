"""The timed rows as an SVG bar chart. The tools lie orders of magnitude apart, so the scale is logarithmic."""

from __future__ import annotations

import math
from html import escape

from bench.figure import CFENGINE, FLOOR, PINCH, PUPPET, SALT, TOOLS, Figure
from bench.report import amount

COLOURS = {PINCH: "#0072b2", SALT: "#d55e00", CFENGINE: "#009e73", PUPPET: "#e69f00", FLOOR: "#999999"}
WIDTH, LEFT, TOP, BAR, GAP = 860, 90, 34, 14, 30
DECADES = range(-4, 3)
DECADE_WIDTH = 115


def _x(seconds: float) -> float:
    return LEFT + max(math.log10(seconds) - DECADES[0], 0.02) * DECADE_WIDTH


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def svg(figures: list[Figure]) -> str:
    bars, y = [], TOP
    for figure in figures:
        bars.append(_text(LEFT, y + 14, figure.title.replace("`", ""), 'font-weight="bold"'))
        y += 20
        for tool in (tool for tool in TOOLS if tool in figure.samples):
            end = _x(figure.median(tool))
            bars.append(_text(LEFT - 6, y + 10, tool, 'text-anchor="end"'))
            bars.append(
                f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{BAR - 2}" fill="{COLOURS[tool]}"/>'
            )
            bars.append(_text(end + 5, y + 10, amount(figure.median(tool), "s")))
            y += BAR
        y += GAP - 20
    grid = []
    for decade in DECADES:
        x = _x(10.0**decade)
        grid.append(f'<path d="M{x:.0f} {TOP - 6}V{y}" stroke="#e4e4e4"/>')
        grid.append(_text(x, TOP - 12, amount(10.0**decade, "s"), 'text-anchor="middle"'))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *grid, *bars, "</svg>\n"])
