"""The rows that need a master: both daemons are signed in to one real salt-master."""

from __future__ import annotations

import functools
import json
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from bench.figure import PINCH, SALT, Effort, Figure
from support import paths, process
from support.minion import Minion
from support.real_master import RealMaster

PROGRAMS = {PINCH: [paths.PINCH, "minion"], SALT: [paths.salt_bin() / "salt-minion"]}
SETTLING_SECONDS = 3


class Fleet:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        # The fixture's one-second maintenance tick and uncached file lists are for tests; these are Salt's defaults.
        self.master = stack.enter_context(closing(RealMaster(loop_interval=60, fileserver_list_cache_time=20)))
        self.minions = {tool: Minion(folder / tool) for tool in PROGRAMS}
        for tool, minion in self.minions.items():
            self.master.enrol(minion)
            stack.callback(minion.start(program=PROGRAMS[tool]).stop, signal.SIGKILL)
        driver = [paths.salt_bin() / "python3", "-P", Path(__file__).with_name("salt_driver.py")]
        self._driver = stack.enter_context(
            subprocess.Popen(
                [*driver, self.master.config_dir / "master"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        )

    def wait_until_ready(self) -> None:
        self.minions[SALT].daemons[0].wait_for_log("ready to receive requests")
        assert self.master.salt(self.minions[PINCH].id, "test.ping") == {self.minions[PINCH].id: True}
        self.ping(SALT)

    def job(self, tool: str, fun: str) -> tuple[float, Any]:
        assert self._driver.stdin and self._driver.stdout
        print(json.dumps([self.minions[tool].id, fun, []]), file=self._driver.stdin, flush=True)
        return json.loads(self._driver.stdout.readline())

    def ping(self, tool: str) -> float:
        seconds, returned = self.job(tool, "test.ping")
        assert returned is True, returned
        return seconds

    def processes(self, tool: str) -> list[Path]:
        return [Path(f"/proc/{pid}") for pid in process.process_tree(self.minions[tool].daemons[0].pid)]

    def megabytes(self, tool: str, kind: str) -> float:
        rollups = "".join((folder / "smaps_rollup").read_text() for folder in self.processes(tool))
        return sum(map(int, re.findall(rf"^{kind}: +(\d+) kB", rollups, re.MULTILINE))) / 1024

    def cpu_milliseconds(self, tool: str) -> float:
        threads = [thread for folder in self.processes(tool) for thread in folder.glob("task/*/schedstat")]
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def memory(fleet: Fleet, when: str, tools: tuple[str, ...]) -> Iterator[Figure]:
    time.sleep(SETTLING_SECONDS)
    for title, kind, limit in (("PSS", "Pss", 10), ("private dirty", "Private_Dirty", 2.5)):
        yield Figure(f"{when}: {title}", "MB", {tool: [fleet.megabytes(tool, kind)] for tool in tools}).at_most(limit)


def idle_cpu(fleet: Fleet, seconds: float) -> Figure:
    before = {tool: fleet.cpu_milliseconds(tool) for tool in PROGRAMS}
    time.sleep(seconds)
    rates = {tool: [(fleet.cpu_milliseconds(tool) - before[tool]) / seconds] for tool in PROGRAMS}
    return Figure("Idle and connected: CPU", "ms/s", rates).beats(SALT, 100)


def figures(folder: Path, effort: Effort) -> Iterator[Figure]:
    with ExitStack() as stack:
        fleet = Fleet(stack, folder)
        fleet.wait_until_ready()
        yield from memory(fleet, "Idle and connected", (PINCH, SALT))
        yield idle_cpu(fleet, effort.idle_seconds)
        pings = effort.interleave({tool: functools.partial(fleet.ping, tool) for tool in PROGRAMS})
        yield Figure("`test.ping` through the master", "s", pings).beats(SALT, 8)
