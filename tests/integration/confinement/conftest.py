import pytest

from support.process import Daemon


@pytest.fixture
def beside(root, tmp_path):
    """Starts a program in the root that lasts as long as the test."""
    started = []
    yield lambda *argv: started.append(Daemon(root.command(argv), tmp_path / f"beside-{len(started)}.log"))
    for daemon in started:
        daemon.stop()
