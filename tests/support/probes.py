"""For tests of confinement: commands that try one thing each, and other ways to start pinch."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from support.minion import Minion, by_id
from support.paths import PINCH

# Debian's own, which every user may run.
PYTHON = "/usr/bin/python3"

# Listens in all the ways that lead from one process to another, and ends when any is used.
LISTENER = """
import os, selectors, socket
waiting = selectors.DefaultSelector()
for address in ["/opt/t/socket", "\\0test"]:
    waiting.register(socket.create_server(address, family=socket.AF_UNIX), selectors.EVENT_READ)
waiting.register(socket.create_server(("127.0.0.1", 7000)), selectors.EVENT_READ)
datagrams = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
datagrams.bind("/opt/t/datagrams")
waiting.register(datagrams, selectors.EVENT_READ)
waiting.register(os.open("/opt/t/fifo", os.O_RDWR), selectors.EVENT_READ)
with open("/opt/t/pid", "w") as file:
    file.write(str(os.getpid()))
waiting.select()
"""


def python(code: str) -> str:
    return f"{PYTHON} -SIc {shlex.quote(code)}"


def connect(family: str, address: object) -> str:
    return python(f"import _socket as s; s.socket(s.AF_{family}).connect({address!r})")


def commands(lines: Mapping[str, str], **arguments: Any) -> str:
    """SLS text with one cmd.run for each line, all with the same arguments."""
    shared = [{name: value} for name, value in arguments.items()]
    return json.dumps({name: {"cmd.run": [{"name": line}, *shared]} for name, line in lines.items()}, indent=1)


def apply_under(wrapper: Sequence[object], minion: Minion, sls: str) -> dict[str, Any]:
    """As minion.apply in its root, with pinch started by `wrapper`, such as setpriv."""
    assert minion.root
    minion.state("main.sls", sls)
    call = [PINCH, "call", "--local", "-c", minion.config_dir, "--out=json", "state.apply", "main"]
    result = minion.root.run([*wrapper, *call], minion.work)
    assert isinstance(result.json()["local"], dict), str(result)
    return by_id(result.json()["local"])


def as_user(minion: Minion, *capabilities: str) -> list[str]:
    """Makes the user alice, hands her the minion's folder, and returns the wrapper that starts pinch as her."""
    assert minion.root
    minion.root.sh(f"""
        id alice || useradd -m alice
        chown -R alice {minion.folder}
        for folder in {" ".join(map(str, PINCH.parents))}; do chmod o+x $folder 2>/dev/null || true; done
    """)
    held = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    return [
        "setpriv",
        "--reuid=alice",
        "--regid=alice",
        "--init-groups",
        f"--inh-caps={held}",
        f"--ambient-caps={held}",
    ]
