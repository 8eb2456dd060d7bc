"""The figures as a Markdown table and as JSON."""

from __future__ import annotations

import dataclasses
import json

from bench.figure import PINCH, TOOLS, Figure

FORMAT = 1


def short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}" if number >= 1 else f"{number:.2g}"


def amount(number: float, unit: str) -> str:
    return f"{short(number * 1000)} ms" if unit == "s" and number < 1 else f"{short(number)} {unit}"


def cell(figure: Figure, tool: str) -> str:
    if tool not in figure.samples:
        return ""
    text = amount(figure.median(tool), figure.unit)
    if (spread := figure.spread(tool)) is not None:
        text += f" ±{spread:.0%}"
    if tool != PINCH and (ratio := figure.ratio(tool)) is not None:
        text += f" ({short(ratio)}×)"
    return text


def row(figure: Figure) -> str:
    targets = "; ".join(f"{target.text}: {'met' if target.met else '**missed**'}" for target in figure.targets)
    return "| " + " | ".join([figure.title, *(cell(figure, tool) for tool in TOOLS), targets]) + " |"


HEAD = "| " + " | ".join(["Work", *TOOLS, "Target"]) + " |\n" + "|---" * (len(TOOLS) + 2) + "|"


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
