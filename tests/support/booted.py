"""A scratch minion in a booted Debian that has further packages, and short ways to judge its runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from support.minion import Minion
from support.root import Root


@contextmanager
def booted_minion(folder: Path, packages: Sequence[str]) -> Iterator[Minion]:
    with Root(systemd=True, share=[folder], packages=packages) as root, closing(Minion(folder, root)) as minion:
        yield minion


def changed(results: dict[str, Any]) -> set[str]:
    """The IDs of the states that made or announced a change. None may have failed."""
    assert {name: state["comment"] for name, state in results.items() if state["result"] is False} == {}
    return {name for name, state in results.items() if state["changes"] or state["result"] is None}


def failure(state: dict[str, Any]) -> str:
    assert (state["result"], state["changes"]) == (False, {})
    return str(state["comment"])
