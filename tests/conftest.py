"""Fixtures and rules for every test. docs/testing.md describes them."""

import os
from contextlib import closing

import pytest

from support import sanitizers
from support.minion import Minion
from support.root import Root


def pytest_configure(config):
    os.umask(0o022)
    sanitizers.redirect_reports()


def pytest_collection_modifyitems(items):
    if sanitizers.sanitized():
        items[:] = [item for item in items if not item.get_closest_marker("release_only")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and not item.get_closest_marker("may_skip"):
        report.outcome = "failed"
        report.longrepr = f"unexpected skip (mark the test may_skip if some hosts cannot run it): {report.longrepr}"
    if found := sanitizers.take_reports():
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr or ''}\nA sanitizer reported:\n{found}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a whole file was skipped: {report.longrepr}"
    return report


@pytest.fixture
def minion(tmp_path):
    """A scratch minion on this host."""
    with closing(Minion(tmp_path)) as made:
        yield made


@pytest.fixture
def root(tmp_path):
    """A throwaway copy of this host that shares tmp_path."""
    with Root(share=[tmp_path]) as made:
        yield made


@pytest.fixture
def systemd_root(tmp_path):
    """A throwaway Debian with systemd as PID 1 that shares tmp_path."""
    with Root(systemd=True, share=[tmp_path]) as made:
        yield made


@pytest.fixture
def root_minion(tmp_path, root):
    """A scratch minion that runs inside `root`."""
    with closing(Minion(tmp_path, root)) as made:
        yield made


@pytest.fixture
def systemd_minion(tmp_path, systemd_root):
    """A scratch minion that runs inside `systemd_root`."""
    with closing(Minion(tmp_path, systemd_root)) as made:
        yield made
