"""A short, seeded run of each fuzz target. ./dev fuzz runs one at length."""

from pathlib import Path

import pytest

from support import process
from support.paths import BUILD

FOLDER = Path(__file__).parent
RUNS, SEED = 3000, 1


@pytest.mark.parametrize("name", sorted(path.stem.removesuffix("_fuzz") for path in FOLDER.glob("*_fuzz.c")))
def test_target_survives_mutations_of_its_seeds(name, tmp_path):
    process.run([BUILD / f"tests/fuzz/{name}_fuzz", RUNS, SEED, FOLDER / "corpus" / name], cwd=tmp_path).ok()
