"""Debian's PostgreSQL in a throwaway root."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support.process import wait_for
from support.root import Root


@contextmanager
def postgres_root(shared: Path) -> Iterator[Root]:
    """A booted Debian whose server answers."""
    with Root(systemd=True, packages=["postgresql"], share=[shared]) as root:
        wait_for(lambda: root.run(["pg_isready"]).code == 0, "PostgreSQL to answer")
        yield root
