"""The manual pages and the completion, which are both made from the program's own help."""

import re

import pytest

from support import process
from support.paths import PINCH, SOURCE

pytestmark = pytest.mark.release_only


def complete(*words):
    script = """
        . "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _pinch "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    return (
        process.run(["bash", "-c", script, SOURCE / "packaging/completions/pinch.bash", PINCH, *words]).ok().out.split()
    )


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ap"], ["apply"]),
        (["apply", "--dry"], ["--dry-run"]),
        (["call", "--out", "j"], ["json"]),
        (["call", "--local", "test.pin"], ["test.ping"]),
        (["call", "--file-root", "test.pin"], []),
    ],
)
def test_completion(words, offered):
    assert complete(*words) == offered


def test_each_command_has_a_page_with_all_its_options(tmp_path):
    process.run([SOURCE / "packaging/man/generate.sh", PINCH, "1", "/doc", tmp_path]).ok()
    commands = [word for word in complete("") if not word.startswith("-")]
    assert {"apply", "call", "minion"} <= set(commands)
    for command in commands:
        assert f"pinch\\-{command} (1)" in (tmp_path / "pinch.1").read_text()
        shown = process.run(["groff", "-ww", "-man", "-Tascii", "-P-cbou", tmp_path / f"pinch-{command}.1"]).ok()
        assert shown.err == ""
        assert set(re.findall(r"--[a-z-]+", shown.out)) >= set(complete(command, "-"))
