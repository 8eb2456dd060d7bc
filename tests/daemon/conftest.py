from contextlib import closing

import pytest

from support.minion import Minion
from support.mock_master import MockMaster
from support.root import Root


@pytest.fixture
def networked_minion(tmp_path):
    """A scratch minion in a throwaway root that shares this host's loopback."""
    with Root(share=[tmp_path], network=True) as root, closing(Minion(tmp_path, root)) as made:
        yield made


@pytest.fixture
def master(mock_master, minion):
    """The mock master, which the daemon of `minion` has joined."""
    minion.join(mock_master)
    return mock_master


@pytest.fixture
def daemon(master, minion):
    return minion.daemons[0]


@pytest.fixture
def second_master():
    """With the same key as the first, as Salt asks of several masters."""
    with closing(MockMaster()) as made:
        yield made
