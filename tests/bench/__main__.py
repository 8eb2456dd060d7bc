"""Measure pinch beside its peers, and print a table. The samples go to build/release/bench.json."""

from __future__ import annotations

import argparse
import os
import platform
import tempfile
from pathlib import Path

from bench import connected, masterless, report
from bench.figure import FULL, QUICK
from support.paths import BUILD, salt_version

GROUPS = {"connected": connected.figures, "ping": masterless.ping}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="take few samples of the slow tools")
    parser.add_argument("--only", action="append", choices=GROUPS, help="run this group alone; may be repeated")
    arguments = parser.parse_args()

    figures = []
    print(report.HEAD, flush=True)
    for name in arguments.only or GROUPS:
        with tempfile.TemporaryDirectory(prefix="pinch-bench-") as folder:
            for figure in GROUPS[name](Path(folder), QUICK if arguments.quick else FULL):
                print(report.row(figure), flush=True)
                figures.append(figure)
    setting = {"machine": f"{os.cpu_count()} cores, {platform.machine()}", "Salt": salt_version()}
    (BUILD / "bench.json").write_text(report.as_json(figures, setting))


main()
