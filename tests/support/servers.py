"""Debian's nginx and sshd as a repository of files, each also in a higher version whose program does not start."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from support import process
from support.paths import CACHE, locked
from support.root import debian_image

PROGRAMS = {"nginx": "usr/sbin/nginx", "openssh-server": "usr/sbin/sshd"}
BAD_SUFFIX = "+bad"


def _download(folder: Path) -> None:
    """Fetches what the image lacks, with this host's package lists."""
    (folder / "partial").mkdir(parents=True)
    settings = {
        "Dir::State::status": debian_image() / "var/lib/dpkg/status",
        "Dir::Cache::archives": folder,
        "Dir::Cache::pkgcache": "",
        "Dir::Cache::srcpkgcache": "",
        "Debug::NoLocking": "1",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    install = ["install", "-y", "--download-only", "--no-install-recommends", *PROGRAMS]
    process.run(["apt-get", *options, *install], env=os.environ, timeout=900).ok()


def _repack_broken(folder: Path, name: str) -> None:
    (package,) = folder.glob(f"{name}_*.deb")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        process.run(["dpkg-deb", "--raw-extract", package, tree]).ok()
        control = tree / "DEBIAN/control"
        text = re.sub(r"(?m)^Version: .*", rf"\g<0>{BAD_SUFFIX}", control.read_text())
        control.write_text(text)
        (tree / PROGRAMS[name]).write_text("#!/bin/sh\nexit 1\n")
        process.run(["dpkg-deb", "-Znone", "--build", tree, folder / f"{name}_bad.deb"]).ok()


def _paragraph(package: Path) -> str:
    fields = process.run(["dpkg-deb", "--field", package]).ok().out
    content = package.read_bytes()
    return f"{fields}Filename: ./{package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"


def server_repository() -> Path:
    """The repository's folder, made once."""
    folder = CACHE / f"{debian_image().name}-servers"
    with locked(folder):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            _download(partial)
            for package in partial.glob("*%*.deb"):
                # apt would decode the escaped epoch in a file's name.
                package.rename(package.with_name(package.name.replace("%", "")))
            for name in PROGRAMS:
                _repack_broken(partial, name)
            (partial / "Packages").write_text("\n".join(map(_paragraph, sorted(partial.glob("*.deb")))))
            partial.rename(folder)
    return folder
