"""The rows that need a master: both daemons are signed in to one real salt-master."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from bench import workloads
from bench.figure import FLOOR, PINCH, SALT, Effort, Figure
from bench.runner import KIB_IN_MB, check_files, identities, place
from support import paths, process
from support.minion import Minion
from support.process import Daemon
from support.real_master import RealMaster

PROGRAMS: dict[str, list[object]] = {PINCH: [paths.PINCH, "minion"], SALT: [paths.salt_bin() / "salt-minion"]}
SETTLING_SECONDS = 2
# Where cutime and cstime stand in /proc/PID/stat, after the name.
CHILDREN_TICKS = slice(13, 15)
# Salt's defaults, where the fixture departs from them for the tests.
STOCK_MASTER: dict[str, Any] = {
    "log_level": "warning",
    "loop_interval": 60,
    "fileserver_list_cache_time": 20,
    "worker_threads": 5,
    "reactor": [],
}
HIGHSTATE = workloads.templates(50)


def private_libraries(folder: Path) -> Path:
    """Copies of pinch's libraries but libc. Pages that it shared with the master would flatter its PSS."""
    folder.mkdir()
    programs = [paths.PINCH, paths.BUILD / "pinch-link"]
    linked = process.run(["ldd", *programs]).ok().out
    for library in set(re.findall(r"=> (/\S+)", linked)):
        if not Path(library).name.startswith("libc.so"):
            shutil.copy(library, folder)
    # Pages that are still on their way to the disk would count as dirty.
    process.run(["sync", *programs, *folder.iterdir()]).ok()
    return folder


class Fleet:
    def __init__(self, stack: ExitStack, folder: Path, effort: Effort) -> None:
        self.master = stack.enter_context(closing(RealMaster(**STOCK_MASTER)))
        self.minions = {tool: Minion(folder / tool) for tool in PROGRAMS if tool in effort.tools}
        for minion in self.minions.values():
            self.master.enrol(minion)
        self._serve_highstate()
        self.daemons: dict[str, Daemon] = {}
        self._libraries = {
            tool: {"LD_LIBRARY_PATH": str(private_libraries(folder / f"lib-{tool}"))} for tool in (PINCH, FLOOR)
        }
        driver: list[str | Path] = [paths.salt_bin() / "python3", "-P", Path(__file__).with_name("salt_driver.py")]
        self._driver = stack.enter_context(
            subprocess.Popen(
                [*driver, self.master.config_dir / "master"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        )

    def _serve_highstate(self) -> None:
        place(HIGHSTATE.states, self.master.file_root, Path())
        self.master.state("top.sls", "base: {'*': [main]}")
        self.master.pillar("top.sls", "base: {'*': [{{ grains.id }}]}")
        for minion in self.minions.values():
            place({f"{minion.id}.sls": HIGHSTATE.pillar}, self.master.pillar_root, minion.work)

    def start_floor(self) -> Daemon:
        endpoints = [f"tcp://127.0.0.1:{port}" for port in (self.master.publish_port, self.master.return_port)]
        minion = self.minions[PINCH]
        argv = [paths.BUILD / "tests/bench/floor_idle", *endpoints, minion.pki_dir / "minion.pem"]
        return Daemon(argv, minion.folder / "floor.log", self._libraries[FLOOR])

    def start_minions(self, stack: ExitStack) -> None:
        for tool, minion in self.minions.items():
            self.daemons[tool] = minion.start("-l", "warning", program=PROGRAMS[tool], env=self._libraries.get(tool))
            stack.callback(self.daemons[tool].stop, signal.SIGKILL)
        everyone = ["--timeout=2", "*", "test.ping"]
        process.wait_for(lambda: self.master.tool("salt", *everyone).code == 0, "the minions to answer")

    def job(self, tool: str, fun: str) -> tuple[float, Any]:
        assert self._driver.stdin and self._driver.stdout
        print(json.dumps([self.minions[tool].id, fun, []]), file=self._driver.stdin, flush=True)
        return json.loads(self._driver.stdout.readline())

    def ping(self, tool: str) -> float:
        seconds, returned = self.job(tool, "test.ping")
        assert returned is True, returned
        return seconds

    def highstate(self, tool: str) -> float:
        seconds, returned = self.job(tool, "state.apply")
        assert isinstance(returned, dict) and all(state["result"] for state in returned.values()), returned
        check_files(tool, self.minions[tool].work, HIGHSTATE.leaves)
        return seconds


def processes(daemon: Daemon) -> list[Path]:
    assert daemon.alive(), daemon.log()
    return [Path(f"/proc/{pid}") for pid in process.process_tree(daemon.pid)]


def megabytes(daemon: Daemon) -> dict[str, float]:
    rollups = "".join((folder / "smaps_rollup").read_text() for folder in processes(daemon))
    kinds = ("Pss", "Private_Dirty")
    return {
        kind: sum(map(int, re.findall(rf"^{kind}: +(\d+) kB", rollups, re.MULTILINE))) * KIB_IN_MB for kind in kinds
    }


def cpu_milliseconds(daemon: Daemon) -> float:
    """Of the threads that run, and the children that have ended."""
    folders = processes(daemon)
    running = [int(stat.read_text().split()[0]) for folder in folders for stat in folder.glob("task/*/schedstat")]
    fields = [(folder / "stat").read_text().rpartition(")")[2].split() for folder in folders]
    ended = [int(ticks) for each in fields for ticks in each[CHILDREN_TICKS]]
    return sum(running) / 1e6 + sum(ended) * 1000 / os.sysconf("SC_CLK_TCK")


def memory(when: str, sizes: dict[str, dict[str, float]]) -> Iterator[Figure]:
    for title, kind, limit in (("PSS", "Pss", 10), ("private dirty", "Private_Dirty", 2.5)):
        yield Figure(f"{when}: {title}", "MB", {tool: [size[kind]] for tool, size in sizes.items()}).at_most(limit)


def idle_cpu(daemons: dict[str, Daemon], seconds: float) -> Figure:
    before = {tool: cpu_milliseconds(daemon) for tool, daemon in daemons.items()}
    time.sleep(seconds)
    rates = {tool: [(cpu_milliseconds(daemon) - before[tool]) / seconds] for tool, daemon in daemons.items()}
    return Figure("Idle and connected: CPU", "ms/s", rates).beats(SALT, 100)


def figures(folder: Path, effort: Effort) -> Iterator[Figure]:
    with ExitStack() as stack:
        fleet = Fleet(stack, folder, effort)
        fleet.start_minions(stack)
        with fleet.start_floor() as floor:
            time.sleep(SETTLING_SECONDS)
            yield idle_cpu({**fleet.daemons, FLOOR: floor}, effort.idle_seconds)
            sizes = {FLOOR: megabytes(floor)}
        sizes.update({tool: megabytes(daemon) for tool, daemon in fleet.daemons.items()})
        yield from memory("Idle and connected", sizes)

        pings = effort.interleave({tool: functools.partial(fleet.ping, tool) for tool in fleet.daemons})
        yield Figure("`test.ping` through the master", "s", pings).beats(SALT, 8)
        for tool in fleet.daemons:
            fleet.highstate(tool)
        settled = [identities(minion.work) for minion in fleet.minions.values()]
        runs = effort.interleave({tool: functools.partial(fleet.highstate, tool) for tool in fleet.daemons})
        assert settled == [identities(minion.work) for minion in fleet.minions.values()], "a highstate wrote again"
        yield Figure("Highstate of 50 templates through the master, nothing to do", "s", runs).beats(SALT, 10)
        for _ in range(100 - len(runs[PINCH])):
            fleet.highstate(PINCH)
        time.sleep(SETTLING_SECONDS)
        yield from memory("After 100 highstates", {PINCH: megabytes(fleet.daemons[PINCH])})
