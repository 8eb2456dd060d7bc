"""Rewrites the measured parts of the manual: what stands between <!-- bench:NAME --> and <!-- /bench -->."""

from __future__ import annotations

import re
from pathlib import Path

from bench import chart, report
from bench.figure import CFENGINE, PINCH, PUPPET, SALT, Figure

HEADLINE = (
    "Idle and connected: PSS",
    "`call --local test.ping`",
    "1,000 files, nothing to do",
    "200 files from one template, nothing to do",
    "Highstate of 50 templates through the master, nothing to do",
)


def _setting(setting: dict[str, str]) -> str:
    peers = ", ".join(f"{tool} {setting[tool]}" for tool in (SALT, CFENGINE, PUPPET))
    return f"Measured on {setting['date']} by `{setting['command']}`, on {setting['machine']}. Peers: {peers}."


def rewrite(source: Path, figures: list[Figure], setting: dict[str, str]) -> None:
    compared = [figure for figure in figures if figure.group != "scaling"]
    parts = {
        "table": f"{_setting(setting)}\n\n{report.table(compared)}",
        "scaling": report.table([figure for figure in figures if figure.group == "scaling"], (PINCH,)),
        "headline": report.table([figure for figure in figures if figure.title in HEADLINE], (PINCH, SALT), brief=True),
    }
    for page in (source / "docs/performance.md", source / "README.md"):
        marked = r"(<!-- bench:(\w+) -->\n).*?(<!-- /bench -->)"
        page.write_text(re.sub(marked, lambda at: f"{at[1]}{parts[at[2]]}\n{at[3]}", page.read_text(), flags=re.DOTALL))
    timed = [figure for figure in compared if figure.unit == "s" and SALT in figure.samples]
    (source / "docs/performance.svg").write_text(chart.svg(timed))
