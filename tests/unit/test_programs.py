"""Runs each cmocka program. The list comes from the sources, so one that was not built fails."""

import pytest

from support import process
from support.paths import BUILD, SOURCE


@pytest.mark.parametrize("name", sorted(source.stem for source in SOURCE.glob("tests/unit/*_test.c")))
def test_program(name, tmp_path):
    program = BUILD / "tests/unit" / name
    assert program.exists(), f"{program} is not built: make check-programs"
    process.run([program], cwd=tmp_path, env={"srcdir": str(SOURCE), "TMPDIR": str(tmp_path)}).ok()
