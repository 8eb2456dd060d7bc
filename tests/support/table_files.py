"""What the property tests of fstab, hosts, aliases and sysctl files share, and undo for the states of a host."""

import json
import random
from typing import Any

import pytest

from support.minion import Minion

SEEDS = [range(8), pytest.param(range(8, 200), marks=pytest.mark.soak)]
NOISE = ["", "   ", "# a comment", "#\tZoë's, 日本語", "  # indented"]


def gap(rng: random.Random) -> str:
    return rng.choice([" ", "\t", "   ", " \t"])


def as_saved(rng: random.Random, entries: list[str]) -> str:
    """The entries in any order among comments, with either line end, and perhaps without the last."""
    lines = entries + rng.sample(NOISE, 3)
    rng.shuffle(lines)
    end = rng.choice(["\n", "\n", "\r\n"])
    return "\n".join(lines).replace("\n", end) + rng.choice([end, end, ""])


def kept_lines(text: str, entries: list[str]) -> list[str]:
    """The lines of the text that belong to these entries or to none, in their order."""
    wanted = {line for entry in entries + NOISE for line in entry.split("\n")}
    return [line for line in text.splitlines() if line in wanted]


def assert_others_stay(before: str, after: str, others: list[str]) -> None:
    assert kept_lines(after, others) == kept_lines(before, others), (before, after)
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in before else 0), (before, after)


def apply_as_foretold(minion: Minion, states: dict[str, Any]) -> None:
    """The dry run must name the states that then change something, and a second run must find nothing to do."""
    sls = json.dumps(states, ensure_ascii=False)
    dry, real, second = minion.apply(sls, "test=True"), minion.apply(sls), minion.apply(sls)
    assert {name: state["comment"] for name, state in real.items() if state["result"] is not True} == {}
    assert {name for name in dry if dry[name]["result"] is None} == {name for name in real if real[name]["changes"]}
    assert {name: state for name, state in second.items() if state["changes"] or not state["result"]} == {}


def state(function: str, **arguments: Any) -> dict[str, Any]:
    return {function: [{key: value} for key, value in arguments.items()]}


def assert_undo_restores(minion: Minion, sls: str, look: str) -> None:
    """Applies the states and undoes them. The script `look` must see the change, and then what it saw before."""
    assert minion.root
    before = minion.root.sh(look)
    results = minion.apply(sls)
    assert {name: state["comment"] for name, state in results.items() if state["result"] is not True} == {}
    assert minion.root.sh(look) != before
    minion.pinch("undo", "-c", minion.config_dir).ok()
    assert minion.root.sh(look) == before
