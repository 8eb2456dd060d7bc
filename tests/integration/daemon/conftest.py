from contextlib import closing

import pytest

from support import process
from support.minion import Minion
from support.mock_master import MockMaster
from support.paths import SOURCE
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


@pytest.fixture
def figure(request, capsys):
    """Shows what a soak has measured."""

    def show(text):
        if request.node.get_closest_marker("soak"):
            with capsys.disabled():
                print(f"\n{request.node.name}: {text}")

    return show


class Clock:
    """A wall clock that a test can step, for processes that get `env`."""

    def __init__(self, folder):
        self._file = folder / "clock-step"
        library = folder / "clock_step.so"
        source = SOURCE / "tests/integration/daemon/clock_step.c"
        process.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source]).ok()
        self.env = {"LD_PRELOAD": str(library), "CLOCK_STEP_FILE": str(self._file)}

    def step(self, seconds):
        """Set it this far from the true time."""
        staged = self._file.with_suffix(".new")
        staged.write_text(str(int(seconds)))
        staged.rename(self._file)


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path)


class Gate:
    """A command that runs until the test opens the gate, and notes each start."""

    def __init__(self, folder):
        self._folder = folder
        self.command = (
            f"cd {folder}; echo $$ >>starts; until [ -e open ] || [ ! -e starts ]; do sleep 0.05; done; echo done"
        )

    def starts(self):
        path = self._folder / "starts"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def wait_for_start(self, count=1):
        process.wait_for(lambda: len(self.starts()) >= count, "the command to start")

    def open(self):
        (self._folder / "open").touch()


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)
