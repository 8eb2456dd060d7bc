"""The test filesystem, mounted inside a throwaway root."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from support.paths import BUILD, SOURCE
from support.root import Root


class Mount:
    """`path` is where it is inside the root. `mount / "name"` reaches a file on it from the test."""

    def __init__(self, root: Root, path: str, *quirks: str) -> None:
        self.root = root
        self.path = path
        self._store = root.path(f"/run/quirkfs/{PurePosixPath(path).name}")
        root.run([SOURCE / "tests/fuse/mount.sh", path, *quirks], env={"PINCH_BUILD": str(BUILD)}).ok()

    def __truediv__(self, name: str) -> Path:
        return self.root.path(self.path) / name

    def stored(self, name: str = "") -> Path:
        """The same file behind the filesystem's back, where no quirk applies."""
        return self._store / "data" / name

    def switch(self, quirk: str, on: bool = True) -> None:
        if on:
            (self._store / "quirks" / quirk).touch()
        else:
            (self._store / "quirks" / quirk).unlink()
