"""Outputters and the typing of arguments, against Salt on seeded random input."""

import random

import pytest

from conformance.case import Case
from conformance.compare import check

PIECES = [
    "a",
    "word",
    " ",
    "  ",
    "\n",
    "\t",
    "é",
    "日本",
    ":",
    ": ",
    "#",
    " #",
    "-",
    "'",
    '"',
    "\\",
    ",",
    "[",
    "]",
    "{",
]
PIECES += ["}", "0", "1", "07", ".", "e3", "_", "yes", "null", "~", "*", "&", "!", "|", ">", "%", "@", "=", "?"]
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 8))]


def text(rng, most=5):
    return "".join(rng.choices(PIECES, k=rng.randint(0, most)))


def data(rng, depth=0):
    kind = rng.randrange(7 if depth < 4 else 4)
    if kind == 0:
        return rng.choice([None, True, False, 0, -3, 10**15, 1.5, 1e22, -0.25])
    if kind == 1:
        return " ".join(text(rng) for _ in range(rng.randint(1, 30)))
    if kind < 4:
        return text(rng)
    if kind < 6:
        return {text(rng, 3): data(rng, depth + 1) for _ in range(rng.randint(0, 5))}
    return [data(rng, depth + 1) for _ in range(rng.randint(0, 5))]


@pytest.mark.parametrize("seed", SEEDS)
def test_outputters(seed):
    rng = random.Random(seed)
    calls = [{"call": "config.get data", "out": out} for out in ("nested", "yaml", "pprint")]
    calls.append({"call": "--out=json config.get data", "out": "default"})
    check(Case(config={"data": [data(rng) for _ in range(60)]}, calls=calls))


@pytest.mark.parametrize("seed", SEEDS)
def test_typing_of_arguments(seed):
    rng = random.Random(seed)
    words = [text(rng, 4) for _ in range(400)] + [f"k{number}={text(rng, 4)}" for number in range(200)]
    check(Case(calls=[["--", "test.arg_clean", *words]]))
