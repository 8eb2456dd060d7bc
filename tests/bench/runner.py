"""Sets one tool up with one workload, times its runs, and checks what it leaves."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.figure import CFENGINE, FLOOR, PINCH, PUPPET, SALT
from bench.workloads import OUT, Files, Workload
from support import paths, process
from support.minion import Minion, write

FLOOR_PROGRAM = paths.BUILD / "tests/bench/floor"
KIB_IN_MB = 1024 / 1e6


def call_command(tool: str, minion: Minion) -> list[object]:
    program = [paths.PINCH, "call"] if tool == PINCH else [paths.salt_bin() / "salt-call"]
    return [*program, "--local", "-c", minion.config_dir, "--retcode-passthrough"]


def seconds(argv: Sequence[object], settings: Mapping[str, str] | None = None) -> float:
    """The wall time of a command that must succeed, with as little of our own around it as Python allows."""
    words, env = [str(word) for word in argv], process.clean_env(settings)
    with tempfile.TemporaryFile() as output:
        streams = [(os.POSIX_SPAWN_DUP2, output.fileno(), number) for number in (1, 2)]
        started = time.perf_counter()
        _, status = os.waitpid(os.posix_spawnp(words[0], words, env, file_actions=streams), 0)
        elapsed = time.perf_counter() - started
        said = process.read_text(output)
    # CFEngine and Puppet exit with 0 after a failure.
    assert status == 0 and "error:" not in said.lower(), f"{words} failed:\n{said[:3000]}"
    return elapsed


def place(texts: dict[str, str], folder: Path, out: Path) -> None:
    for name, text in texts.items():
        write(folder / name, text.replace(OUT, str(out)))


def check_files(tool: str, out: Path, expected: Files) -> None:
    found = {
        str(path.relative_to(out)): (stat.S_IMODE(path.stat().st_mode), path.read_text())
        for path in out.rglob("*")
        if not path.is_dir()
    }
    for name in {**found, **expected}:
        assert found.get(name) == expected.get(name), f"{tool}, {name}: {found.get(name)}, not {expected.get(name)}"


def identities(out: Path) -> dict[Path, tuple[int, int]]:
    """What changes when a file is written again, even with the same bytes."""
    return {path: (status.st_ino, status.st_mtime_ns) for path in out.rglob("*") for status in [path.stat()]}


def cfengine_folder() -> Path:
    """A work folder of its own. A policy anywhere but in its inputs is validated anew on every run."""
    folder = Path(tempfile.mkdtemp(dir="/var/lib/cfengine3"))
    (folder / "bin").symlink_to("../bin")
    return folder


class Runner:
    """`settings` go into the minion's configuration."""

    def __init__(self, tool: str, folder: Path, workload: Workload, **settings: Any) -> None:
        self.tool, self.workload, self.out = tool, workload, folder / "out"
        self.out.mkdir(parents=True)
        policy = folder / "policy"
        self.argv: list[object]
        self.env: dict[str, str] = {}
        if tool in (PINCH, SALT):
            minion = Minion(folder, **settings)
            place(workload.states, minion.file_root, self.out)
            if workload.pillar:
                minion.pillar(workload.pillar.replace(OUT, str(self.out)))
            self.argv = [*call_command(tool, minion), "state.apply", "main"]
        elif tool == CFENGINE:
            work = cfengine_folder()
            place(workload.cfengine, work / "inputs", self.out)
            self.env["CFENGINE_TEST_OVERRIDE_WORKDIR"] = str(work)
            self.argv = ["cf-agent", "--no-lock"]
        elif tool == PUPPET:
            place(workload.puppet, policy, self.out)
            self.argv = ["puppet", "apply", "--color=false", f"--vardir={folder}/var", policy / "main.pp"]
        elif tool == FLOOR:
            self.argv = [FLOOR_PROGRAM, *(self.out if word == OUT else word for word in workload.floor)]

    def run(self) -> float:
        return seconds(self.argv, self.env)

    def check(self) -> None:
        check_files(self.tool, self.out, self.workload.leaves)

    def first_run(self) -> float:
        """A run from an empty folder, with nothing of an earlier run still on its way to the disk."""
        shutil.rmtree(self.out)
        self.out.mkdir()
        process.run(["sync", "--file-system", self.out]).ok()
        elapsed = self.run()
        self.check()
        return elapsed

    def settle(self) -> None:
        """Make the files as a first run would. The tool must then mend one that is wrong in its bytes alone."""
        for name, (mode, text) in self.workload.leaves.items():
            write(self.out / name, text).chmod(mode)
        if self.workload.leaves and self.tool != FLOOR:
            last = self.out / next(reversed(self.workload.leaves))
            before = last.stat()
            last.write_text("x" * before.st_size)
            os.utime(last, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.run()
        self.check()
        self._settled = identities(self.out)

    def check_untouched(self) -> None:
        assert identities(self.out) == self._settled, f"{self.tool} wrote to {self.out} with nothing to do"
        self.check()

    def run_for_memory(self) -> tuple[float, float]:
        """The seconds and the peak megabytes of one run. A child of this process would start at Python's own size."""
        report = self.out.with_name("peak")
        elapsed = seconds(["time", "--format=%M", f"--output={report}", *self.argv], self.env)
        return elapsed, int(report.read_text()) * KIB_IN_MB
