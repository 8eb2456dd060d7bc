"""What the property tests of edited files share."""

import random
from pathlib import Path
from typing import Any

from support.minion import Minion
from support.trees import sls, snapshot


def saved(chance: random.Random, lines: list[str], crlf: bool = True) -> bytes:
    """The lines as some editor saves them."""
    end = chance.choice(["\n", "\n", "\r\n"]) if crlf else "\n"
    return (end.join(lines) + chance.choice([end, end, ""])).encode()


def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines()


def apply_and_settle(minion: Minion, states: dict[str, tuple[str, dict[str, Any]]]) -> None:
    """Each state edits the file of its ID in the work folder. The dry run foretells, and the second run is empty."""
    text = "#!json\n" + sls(**states)
    before = snapshot(minion.work)
    dry = minion.apply(text, "test=True")
    assert snapshot(minion.work) == before
    real = minion.apply(text)
    after = snapshot(minion.work)
    again = minion.apply(text)
    assert snapshot(minion.work) == after
    for name, state in states.items():
        changed = after[name] != before[name]
        assert real[name]["result"] is True, (state, real[name])
        assert (dry[name]["result"] is None, bool(real[name]["changes"])) == (changed, changed), state
        assert (again[name]["result"], again[name]["changes"]) == (True, {}), state
        if b"\r\n" in before[name]["content"]:
            assert b"\n" not in after[name]["content"].replace(b"\r\n", b""), state
