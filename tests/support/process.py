"""Running programs, and waiting for what they do."""

from __future__ import annotations

import itertools
import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

T = TypeVar("T")

# Only a hung test meets this, however loaded the machine is.
PATIENCE = float(os.environ.get("PINCH_PATIENCE", 120))
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def clean_env(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment that owes nothing to the developer's shell."""
    kept = {name: os.environ[name] for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS") if name in os.environ}
    return {"PATH": SYSTEM_PATH, "HOME": str(Path.home()), "LANG": "C.UTF-8", **kept, **(extra or {})}


def read_text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="surrogateescape")


@dataclass
class Result:
    argv: list[str]
    code: int
    out: str
    err: str

    def __str__(self) -> str:
        return f"$ {shlex.join(self.argv)}\nexit {self.code}\n--- stdout\n{self.out}\n--- stderr\n{self.err}"

    def ok(self) -> Result:
        """Fail the test unless the program exited with 0."""
        assert self.code == 0, str(self)
        return self

    def json(self) -> Any:
        try:
            return json.loads(self.out)
        except ValueError:
            raise AssertionError(f"the output is not JSON:\n{self}") from None


def run(
    argv: Sequence[object],
    *,
    env: Mapping[str, str] | None = None,
    stdin: str | bytes = b"",
    timeout: float = PATIENCE,
    **popen: Any,
) -> Result:
    """Run a program to its end. Output goes to files, so a daemon that it leaves behind holds nobody up."""
    words = [str(word) for word in argv]
    data = stdin.encode() if isinstance(stdin, str) else stdin
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=out, stderr=err, env=clean_env(env), start_new_session=True, **popen
        )
        try:
            child.communicate(data, timeout=timeout)
        except subprocess.TimeoutExpired:
            late = Result(words, -signal.SIGKILL, read_text(out), read_text(err))
            raise AssertionError(f"still running after {timeout} s:\n{late}") from None
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        return Result(words, child.returncode, read_text(out), read_text(err))


def wait_for(probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
    """Return the probe's first true answer."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return answer


# Below the range from which the kernel picks, so that no connection takes a port while its server is down.
_PORTS = range(20000, 32000)
_CLAIMS_KEPT = 200
_claims: deque[socket.socket] = deque()


def _claim(port: int) -> bool:
    """An abstract socket keeps other test processes off the port until, and between, the times that it is bound."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0pinch-test-port-{port}")
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    if len(_claims) > _CLAIMS_KEPT:
        _claims.popleft().close()
    return True


def free_ports(count: int) -> list[int]:
    candidates = (secrets.choice(_PORTS) for _ in _PORTS)
    ports = list(itertools.islice(filter(_claim, candidates), count))
    assert len(ports) == count, "no port is free"
    return ports


def proc_text(pid: int | str, name: str) -> str:
    """A file of a process in /proc, which is empty once the process has ended."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_running(pid: int | str) -> bool:
    """A process that has ended counts as gone, whether or not it has been reaped."""
    fields = proc_text(pid, "stat").rpartition(")")[2].split()
    return bool(fields) and fields[0] not in "ZX"


def children(pid: int) -> list[int]:
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [int(child) for thread in threads for child in proc_text(pid, f"task/{thread}/children").split()]


def process_tree(pid: int) -> list[int]:
    return [pid] + [below for child in children(pid) for below in process_tree(child)]


class Daemon:
    """A program in the background, with its output in a file."""

    def __init__(self, argv: Sequence[object], log: Path, env: Mapping[str, str] | None = None, **popen: Any) -> None:
        self.log_path = log
        with open(log, "wb") as output:
            self.process = subprocess.Popen(
                [str(word) for word in argv],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=clean_env(env),
                start_new_session=True,
                **popen,
            )
        self.pid = self.process.pid

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def alive(self) -> bool:
        return self.process.poll() is None

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, text: str, count: int = 1, timeout: float = PATIENCE) -> None:
        try:
            wait_for(lambda: not self.alive() or self.log().count(text) >= count, "the log", timeout)
        finally:
            assert self.log().count(text) >= count, f"{text!r} is not in the log:\n{self.log()[-5000:]}"

    def stop(self, number: int = signal.SIGTERM) -> int:
        """Signal the program, wait for it, end what is left of its process group, and return its exit code."""
        if self.alive():
            self.process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        return self.process.wait()

    def _log_writers(self) -> set[int]:
        found = set()
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/2") == str(self.log_path):
                    found.add(int(pid))
        return found

    def end_orphans(self) -> None:
        """Kill the forks that outlived the program. None is waited for: one on a dead mount cannot end."""
        killed: set[int] = set()
        while left := self._log_writers() - killed:
            for pid in left:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            killed |= left
