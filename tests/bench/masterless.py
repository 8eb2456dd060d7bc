"""The rows that need no master."""

from __future__ import annotations

import functools
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.figure import PINCH, SALT, Effort, Figure
from support import paths, process
from support.minion import Minion

CALL = {PINCH: [paths.PINCH, "call"], SALT: [paths.salt_bin() / "salt-call"]}


def seconds(argv: Sequence[object]) -> float:
    """The wall time of a command that must succeed, with as little of our own around it as Python allows."""
    words, env = [str(word) for word in argv], process.clean_env()
    with tempfile.TemporaryFile() as output:
        streams = [(os.POSIX_SPAWN_DUP2, output.fileno(), number) for number in (1, 2)]
        started = time.perf_counter()
        _, status = os.waitpid(os.posix_spawnp(words[0], words, env, file_actions=streams), 0)
        elapsed = time.perf_counter() - started
        assert status == 0, f"{words} failed:\n{process.read_text(output)[-3000:]}"
    return elapsed


def ping(folder: Path, effort: Effort) -> Iterator[Figure]:
    runs = {}
    for tool, call in CALL.items():
        runs[tool] = functools.partial(seconds, [*call, "--local", "-c", Minion(folder / tool).config_dir, "test.ping"])
        runs[tool]()
    yield Figure("`call --local test.ping`", "s", effort.interleave(runs)).beats(SALT, 150)
