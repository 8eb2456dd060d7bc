"""A setting's default stands in the table of settings alone."""

import re

import pytest

from support.paths import SOURCE

pytestmark = pytest.mark.release_only

ROW = r'^    \{ "([\w:]+)", S_(\w+), (?:\.fallback = )?"'
TYPES = {
    "text": {"TEXT", "PATH", "LEVEL"},
    "flag": {"BOOL"},
    "int": {"INT"},
    "number": {"INT", "NUMBER"},
}


def types_of_settings_with_a_default():
    return dict(re.findall(ROW, (SOURCE / "states/job/settings.c").read_text(), re.MULTILINE))


def matches(pattern):
    found = [
        (source.relative_to(SOURCE).as_posix(), *match)
        for layer in ("agent", "states")
        for source in sorted((SOURCE / layer).rglob("*.c"))
        for match in re.findall(pattern, source.read_text())
    ]
    assert found
    return found


def test_no_read_of_a_setting_repeats_its_default():
    """NULL and "" are no defaults: such a read asks whether the job has the setting at all."""
    types = types_of_settings_with_a_default()
    reads = matches(r'dict_(?:text|flag|int|number)\(\s*[\w>.-]*opts,\s*"(\w+)",\s*([^)]*)')
    assert [
        (source, name) for source, name, fallback in reads if name in types and fallback not in ("NULL", '""')
    ] == []


def test_a_read_that_relies_on_the_table_finds_a_default_of_its_type():
    types = types_of_settings_with_a_default()
    reads = matches(r'\bopts_(text|flag|int|number)\([^,()]*,\s*"([^"]*)"')
    assert [(source, name) for source, kind, name in reads if types.get(name) not in TYPES[kind]] == []
