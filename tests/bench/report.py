"""The figures as a Markdown table and as JSON."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence

from bench.figure import PINCH, TOOLS, Figure

FORMAT = 1


def short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}" if number >= 1 else f"{number:.2g}"


def amount(number: float, unit: str) -> str:
    return f"{short(number * 1000)} ms" if unit == "s" and number < 1 else f"{short(number)} {unit}"


def cell(figure: Figure, tool: str, brief: bool) -> str:
    if tool not in figure.samples:
        return ""
    text = amount(figure.median(tool), figure.unit)
    if not brief and (spread := figure.spread(tool)) is not None:
        text += f" ±{spread:.0%}"
    if tool != PINCH and (ratio := figure.ratio(tool)) is not None:
        text += f" ({short(ratio)}×)"
    return text


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def head(tools: Sequence[str] = TOOLS, brief: bool = False) -> str:
    titles = ["Work", *tools] if brief else ["Work", *tools, "Target"]
    return f"{_line(titles)}\n{'|---' * len(titles)}|"


def row(figure: Figure, tools: Sequence[str] = TOOLS, brief: bool = False) -> str:
    cells = [figure.title, *(cell(figure, tool, brief) for tool in tools)]
    targets = "; ".join(f"{target.text}: {'met' if target.met else '**missed**'}" for target in figure.targets)
    return _line(cells if brief else [*cells, targets])


def table(figures: list[Figure], tools: Sequence[str] = TOOLS, brief: bool = False) -> str:
    return "\n".join([head(tools, brief), *(row(figure, tools, brief) for figure in figures)])


def as_json(figures: list[Figure], setting: dict[str, str]) -> str:
    rows = [
        {
            **dataclasses.asdict(figure),
            "medians": {tool: figure.median(tool) for tool in figure.samples},
            "spreads": {tool: figure.spread(tool) for tool in figure.samples},
            "ratios": {tool: figure.ratio(tool) for tool in figure.samples},
        }
        for figure in figures
    ]
    return json.dumps({"format": FORMAT, "setting": setting, "figures": rows}, indent=1) + "\n"
