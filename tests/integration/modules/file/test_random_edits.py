"""Seeded random edits, each made by Salt and by pinch."""

import json
import random

import pytest

from conformance import record
from conformance.answer import answer, states_of
from conformance.case import Case
from conformance.compare import on_its_own

COUNT = 120
WORDS = ["alpha", "beta", "gamma", "delta", "k=1", "k = 2", "# note", "café", "a.b", "(x)"]


def some_line(chance):
    return chance.choice(["", "", "  ", "\t"]) + " ".join(chance.sample(WORDS, chance.randint(0, 2)))


def some_text(chance, most):
    lines = [some_line(chance) for _ in range(chance.randint(0, most))]
    return "\n".join(lines) + chance.choice(["\n", "\n", "\n", ""])


def append(chance, text):
    texts = [chance.choice([some_line(chance), some_text(chance, 2)]) for _ in range(chance.randint(1, 3))]
    return text, {"text": texts}


def replace(chance, text):
    pattern = chance.choice([r"^k ?= ?\d", r"(al)(pha)", r"^\s*#.*\n", r"beta$", r"(?<=a\.)b", r"^gamma.*?a", "absent"])
    repl = chance.choice(["k=9", "", "X\nY", r"[\g<0>]" if pattern == r"beta$" else "Z"])
    extra = chance.choice([{}, {"append_if_not_found": True}, {"prepend_if_not_found": True}, {"flags": ["I", "M"]}])
    return text, {"pattern": pattern, "repl": repl, "backup": False, **extra}


def line(chance, text):
    def anchor():
        return chance.choice(["alpha", "^beta", "delta$", "k=1", "note"])

    how = chance.choice(
        [
            {"mode": "replace", "match": anchor()},
            {"mode": "delete", "match": anchor()},
            {"mode": chance.choice(["insert", "ensure"]), chance.choice(["before", "after"]): anchor()},
            {"mode": "ensure", "after": anchor(), "before": anchor()},
        ]
    )
    return text, {"content": chance.choice(["new", "k=1 new", "  new\n"]), "indent": chance.random() < 0.7, **how}


def blockreplace(chance, text):
    if chance.random() < 0.5:
        # Salt drops the indentation of the end marker.
        old = some_text(chance, 2).rstrip(" \t")
        text = f"{some_text(chance, 2)}\n  # START\n{old}# END here\n{text}"
    place = chance.choice([{}, {"append_if_not_found": True}, {"prepend_if_not_found": True}])
    place = chance.choice([place, {"insert_before_match": "alpha"}, {"insert_after_match": "beta.*\n"}])
    markers = {"marker_start": "# START", "marker_end": "# END", "append_newline": chance.choice([None, True, False])}
    return text, {"content": some_text(chance, 3), "backup": False, **markers, **place}


@pytest.mark.parametrize("make", [append, replace, line, blockreplace], ids=lambda make: make.__name__)
def test_edits_equal_salts_wherever_salts_settle(make):
    chance = random.Random(make.__name__)
    edits = {f"f{number}": make(chance, some_text(chance, 7)) for number in range(COUNT)}
    sls = {
        name: {f"file.{make.__name__}": [{"name": f"/scratch/{name}"}, *({key: how[key]} for key in how)]}
        for name, (_, how) in edits.items()
    }
    files = {name: text for name, (text, _) in edits.items()}
    # Whether a replacement settles is up to its pattern, so there Salt is followed either way.
    case = Case(sls="#!json\n" + json.dumps(sls), files=files, rewrites=make is replace)
    salt_record, pinch_record = record.with_salt(case, False), record.with_pinch(case)
    assert on_its_own(case, pinch_record) == []

    salt, pinch = answer(case, salt_record), answer(case, pinch_record)
    compared = 0
    for name, edit in edits.items():
        theirs, ours = (states_of(side["real"])[name] for side in (salt, pinch))
        again = states_of(salt["second"])[name]
        if make is not replace and (again["changes"] or again["result"] != theirs["result"]):
            continue
        compared += 1
        assert pinch["real"]["files"][name] == salt["real"]["files"][name], edit
        assert ours["result"] == theirs["result"], edit
        if theirs["result"]:
            assert (ours["comment"], ours["changes"]) == (theirs["comment"], theirs["changes"]), edit
    assert compared > COUNT / 2
