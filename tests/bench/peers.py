"""CFEngine and Puppet, unpacked inside a throwaway root: none of their install scripts or services ever runs."""

from __future__ import annotations

import os
import shutil

from support import process
from support.paths import CACHE, locked
from support.root import Root

PACKAGES = ("cfengine3", "puppet-agent")


def unpack(root: Root) -> None:
    folder = CACHE / "peers"
    with locked(folder):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            (partial / "partial").mkdir(parents=True)
            fetch = ["apt-get", "-qq", "install", "--download-only", "--reinstall", "--no-install-recommends"]
            options = ["-o", f"Dir::Cache::archives={partial}", "-o", "Debug::NoLocking=true"]
            process.run([*fetch, *options, *PACKAGES], env=os.environ, timeout=900).ok()
            partial.rename(folder)
    root.sh(f"""
        for package in {folder}/*.deb; do dpkg-deb --fsys-tarfile $package | tar -x --keep-directory-symlink -C /; done
        ldconfig -X
        chmod 700 /var/lib/cfengine3/ppkeys
    """)


def versions(root: Root) -> dict[str, str]:
    return {"CFEngine": root.sh("cf-agent --version").split()[-1], "Puppet": root.sh("puppet --version").strip()}
