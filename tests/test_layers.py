"""Includes point one way: agent -> states -> common."""

import re

import pytest

from support.paths import SOURCE

pytestmark = pytest.mark.release_only

MAY_INCLUDE = {"common": {"common"}, "states": {"states", "common"}, "agent": {"agent", "states", "common"}}


def includes(layer):
    for source in sorted((SOURCE / layer).rglob("*.[ch]")):
        for header in re.findall(r'^\s*#\s*include\s*([<"][^>"]+)', source.read_text(), re.MULTILINE):
            yield source.relative_to(SOURCE).as_posix(), header


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_down(layer):
    ours = [(source, header[1:]) for source, header in includes(layer) if header[0] == '"' and header != '"config.h']
    assert ours
    assert [pair for pair in ours if pair[1].split("/")[0] not in MAY_INCLUDE[layer] or ".." in pair[1]] == []


def test_only_the_link_knows_zeromq():
    users = {source for layer in MAY_INCLUDE for source, header in includes(layer) if header == "<zmq.h"}
    assert users
    assert [source for source in users if not source.startswith("agent/link/")] == []
