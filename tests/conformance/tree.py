"""Makes a case's first files in a throwaway root, and records what is there later."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.root import Root

# A longer file is recorded by its digest.
LONGEST_CONTENT = 256 * 1024


@dataclass
class FileSpec:
    text: str | None = None
    bytes: str | None = None
    link: str | None = None
    hardlink: str | None = None
    dir: bool = False
    mode: str | None = None
    owner: str | None = None
    mtime: int | None = None


def _real_path(root: Root, inside: str) -> Path:
    """Refuse a path that would leave the root through an absolute symlink."""
    for part in (Path(inside), *Path(inside).parents[:-1]):
        if root.path(part).is_symlink() and os.readlink(root.path(part)).startswith("/"):
            raise ValueError(f"{inside}: {part} is an absolute symlink; give the path that it leads to")
    return root.path(os.path.normpath(inside))


def _make(root: Root, inside: str, spec: FileSpec) -> None:
    path = _real_path(root, inside)
    path.parent.mkdir(parents=True, exist_ok=True)
    if spec.dir:
        path.mkdir(exist_ok=True)
    elif spec.link is not None:
        path.symlink_to(spec.link)
    elif spec.hardlink is not None:
        os.link(_real_path(root, os.path.join(os.path.dirname(inside), spec.hardlink)), path)
    else:
        path.write_bytes((spec.text or "").encode() if spec.bytes is None else spec.bytes.encode("latin-1"))
    if spec.owner is not None:
        root.run(["chown", "-h", spec.owner, inside]).ok()
    if spec.mode is not None:
        if not isinstance(spec.mode, str) or spec.link is not None:
            raise ValueError(f'{inside}: a mode is written in quotes, as "0644", and a symlink has none')
        path.chmod(int(spec.mode, 8))
    if spec.mtime is not None:
        os.utime(path, (spec.mtime, spec.mtime), follow_symlinks=False)


def populate(root: Root, files: dict[str, Any]) -> None:
    for inside, spec in files.items():
        _make(root, inside, FileSpec(**spec) if isinstance(spec, dict) else FileSpec(text=spec))


def _walk(root: Root, inside: str) -> Iterator[tuple[str, os.stat_result]]:
    try:
        status = root.path(inside).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return
    yield inside, status
    if stat.S_ISDIR(status.st_mode):
        for name in sorted(os.listdir(root.path(inside))):
            yield from _walk(root, f"{inside}/{name}")


def _describe(path: Path, status: os.stat_result) -> dict[str, Any]:
    entry: dict[str, Any] = {"mode": stat.filemode(status.st_mode), "owner": f"{status.st_uid}:{status.st_gid}"}
    if stat.S_ISLNK(status.st_mode):
        return {**entry, "link": os.readlink(path)}
    if stat.S_ISREG(status.st_mode):
        data = path.read_bytes()
        short = len(data) <= LONGEST_CONTENT
        entry["content"] = data.decode(errors="surrogateescape") if short else hashlib.sha256(data).hexdigest()
        if status.st_nlink > 1:
            entry["hardlinks"] = status.st_nlink
    # Some filesystems under test have no extended attributes.
    with suppress(OSError):
        if names := os.listxattr(path):
            entry["xattrs"] = {name: os.getxattr(path, name).hex() for name in names}
    return entry


def snapshot(root: Root, tops: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What two programs can agree on, and the inodes and times that only one program's runs can."""
    files, stamps = {}, {}
    for top in tops:
        for inside, status in _walk(root, top.rstrip("/")):
            name = inside.removeprefix("/scratch/")
            files[name] = _describe(root.path(inside), status)
            stamps[name] = {"inode": status.st_ino, "mtime": status.st_mtime_ns}
    return files, stamps
