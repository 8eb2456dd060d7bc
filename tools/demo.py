"""Applies examples/demo.sls in a scratch folder: first with no master, then as a job from the mock master."""

from __future__ import annotations

import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from support.minion import Minion, by_id, write
from support.mock_master import MockMaster
from support.paths import SOURCE

EXAMPLE = SOURCE / "examples/demo.sls"


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def new_container(folder: Path) -> Path:
    shutil.rmtree(folder)
    return write(folder / "lxc/101.conf", "arch: amd64\nhostname: zigbee\n")


def without_a_master(minion: Minion) -> str:
    container = new_container(minion.work)
    for title, flags in (("A dry run", ["--dry-run"]), ("The real run", []), ("A second run changes nothing", [])):
        heading(f"{title}: pinch apply {' '.join([*flags, EXAMPLE.name])}")
        words = ["apply", *flags, "-c", minion.config_dir, "--pillar", f"folder={minion.work}", EXAMPLE]
        print(minion.pinch(*words).ok().out, end="")
    return container.read_text()


def from_the_master(minion: Minion, master: MockMaster) -> str:
    container = new_container(minion.work)
    master.files[EXAMPLE.name] = EXAMPLE.read_text()
    master.pillar = {"folder": str(minion.work)}
    minion.configure(**master.minion_settings)
    heading("The daemon signs in to a mock master on loopback: pinch minion")
    daemon = minion.start()
    master.wait_for_minion()
    print(daemon.log(), end="")
    for title in ("The master sends the same job", "And once more"):
        heading(f"{title}: state.apply {EXAMPLE.stem}")
        returned = master.run("state.apply", EXAMPLE.stem)
        assert returned["retcode"] == 0, returned
        for name, state in by_id(returned["return"]).items():
            print(f"  {name:18} {'changed' if state['changes'] else 'unchanged':10} {state['comment']}")
    return container.read_text()


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="pinch-demo-") as folder, closing(MockMaster()) as master:
        minion = Minion(Path(folder), id="demo")
        try:
            local = without_a_master(minion)
            assert from_the_master(minion, master) == local
        finally:
            for daemon in minion.daemons:
                daemon.stop()
        heading("Both ways left the same lxc/101.conf")
        print(local, end="")


if __name__ == "__main__":
    main()
