"""Writing states, and looking at what they leave."""

import json
import os
import stat
from pathlib import Path
from typing import Any

from support.minion import Minion


def sls(**states: tuple[str, dict[str, Any]]) -> str:
    """Each keyword is an ID, and its value the function and its arguments."""
    return json.dumps(
        {name: {function: [{key: value} for key, value in given.items()]} for name, (function, given) in states.items()}
    )


def one(minion: Minion, function: str, *words: str, **arguments: Any) -> Any:
    """Apply one state, and return its result."""
    plain = {key: str(value) if isinstance(value, os.PathLike) else value for key, value in arguments.items()}
    return minion.apply(sls(only=(function, plain)), *words)["only"]


def verdicts(results: dict[str, Any]) -> dict[str, tuple[bool | None, bool]]:
    return {name: (state["result"], bool(state["changes"])) for name, state in results.items()}


def _describe(path: Path, stamps: bool) -> dict[str, Any]:
    status = path.lstat()
    found: dict[str, Any] = {"mode": stat.filemode(status.st_mode), "owner": (status.st_uid, status.st_gid)}
    if path.is_symlink():
        return {**found, "link": os.readlink(path)}
    found["xattrs"] = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    if path.is_file():
        found.update(content=path.read_bytes(), links=status.st_nlink)
        if stamps:
            found.update(inode=status.st_ino, mtime=status.st_mtime_ns)
    return found


def snapshot(folder: Path, stamps: bool = False) -> dict[str, dict[str, Any]]:
    """All below a folder. With stamps, also what a needless rewrite would change."""
    paths = (folder / top / name for top, folders, files in os.walk(folder) for name in folders + files)
    return {str(path.relative_to(folder)): _describe(path, stamps) for path in paths}
