"""The real salt-call, without the cost of importing Salt each time."""

from __future__ import annotations

import atexit
import functools
import json
import re
import socket
import subprocess
import tempfile
from pathlib import Path

from support import process
from support.paths import salt_bin
from support.process import Result
from support.root import DROPPED, Root

_PYTHON_WARNING = re.compile(r"^/.*\.py:\d+: \w*Warning: .*\n(  .*\n)?", re.MULTILINE)


@functools.cache
def _server(release: str) -> socket.socket:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = subprocess.Popen(
            [salt_bin(release) / "python3", "-P", Path(__file__).with_name("salt_server.py"), str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=process.clean_env({"PYTHONHASHSEED": "0"}),
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def salt_call(release: str, root: Root, argv: list[str], cwd: str, env: dict[str, str], stdin: str = "") -> Result:
    request = {
        "pid": root.pid,
        "dropped": list(DROPPED.values()),
        "argv": argv,
        "cwd": cwd,
        "env": process.clean_env(env),
        "timeout": int(process.PATIENCE),
    }
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        server = _server(release)
        socket.send_fds(server, [json.dumps(request).encode()], [given.fileno(), out.fileno(), err.fileno()])
        result = Result(["salt-call", *argv], int(server.recv(16)), process.read_text(out), process.read_text(err))
    # A salt-call that a signal ended gave no answer, and must not be cached as one.
    assert not 192 <= result.code < 250, f"a signal ended Salt:\n{result}"
    result.err = _PYTHON_WARNING.sub("", result.err)
    return result
