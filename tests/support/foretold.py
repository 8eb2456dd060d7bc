"""What the property tests of repositories and crontabs ask of every run."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import pytest

from support.minion import Minion

SEEDS = [0, 1, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(2, 30))]


def as_state(function: str, **arguments: Any) -> dict[str, Any]:
    return {function: [{name: value} for name, value in arguments.items()]}


def apply_as_foretold(minion: Minion, states: dict[str, Any], snapshot: Callable[[], object]) -> set[str]:
    """The dry run names the states that change something, and a second run does nothing. Returns those states."""
    sls = json.dumps(states, ensure_ascii=False)
    before = snapshot()
    dry = minion.apply(sls, "test=True")
    assert snapshot() == before
    real = minion.apply(sls)
    assert {name: state["comment"] for name, state in real.items() if state["result"] is not True} == {}
    changed = {name for name, state in real.items() if state["changes"]}
    assert changed == {name for name, state in dry.items() if state["result"] is None}
    after = snapshot()
    assert [name for name, state in minion.apply(sls).items() if state["changes"] or not state["result"]] == []
    assert snapshot() == after
    return changed


def lost_in_order(pieces: Iterable[str], text: str) -> list[str]:
    """The pieces that the text does not hold, one after the other."""
    lost = []
    position = 0
    for piece in pieces:
        found = text.find(piece, position)
        if found < 0:
            lost.append(piece)
        else:
            position = found + len(piece)
    return lost
