"""Applies states until they have nothing left to do."""

from typing import Any

from support.minion import Minion


def converge(minion: Minion, sls: str) -> dict[str, Any]:
    """Applies states that must all succeed and have nothing to do the second time. Returns the first results."""
    first = minion.apply(sls)
    assert {name: state["comment"] for name, state in first.items() if state["result"] is not True} == {}
    again = minion.apply(sls, "test=True")
    assert {name: state["comment"] for name, state in again.items() if state["result"] is not True} == {}
    return first
