"""Random states on messy fstabs, as libmount reads them afterwards."""

import json
import random

import pytest

from support.process import run
from support.table_files import SEEDS, apply_as_foretold, as_saved, assert_others_stay, gap, state

POINTS = ["/", "/srv/a", "/srv/ab", "/srv/a/b", "/srv/my disk", "/srv/bücher"]
DEVICES = ["/dev/vdz1", "/dev/vdz10", "UUID=0a0a-1111", "server:/export", "tmpfs"]
OPTIONS = ["defaults", "ro,noatime", "user,exec", "exec,user"]


def line(rng, device, point):
    spelt = point.replace(" ", "\\040") + ("" if point in ("/", "none") else rng.choice(["", "", "/"]))
    fields = [device, spelt, "swap" if point == "none" else "ext4", rng.choice(OPTIONS), "0", "2"]
    count = rng.choice([3, 4, 6, 6])
    comment = rng.choice(["", " # why"]) if count == 6 else ""
    return rng.choice(["", " "]) + gap(rng).join(fields[:count]) + comment


def read(path):
    columns = "SOURCE,TARGET,FSTYPE,OPTIONS,PASSNO"
    result = run(["findmnt", "--tab-file", path, "--fstab", "--json", "-o", columns], env={"LC_ALL": "C.UTF-8"})
    assert result.err == ""
    return json.loads(result.out)["filesystems"]


def make_case(rng, path):
    """Returns the state, and a function that checks what it has left."""
    point, device, options = rng.choice(POINTS), rng.choice(DEVICES), rng.choice(OPTIONS)
    others = [line(rng, rng.choice(DEVICES), other) for other in POINTS if other != point]
    others += [line(rng, "/dev/vdz2", "none"), f"#{device} {point} ext4 defaults 0 0"]
    own = [line(rng, device, point) for _ in range(rng.randrange(3))]
    rivals = [line(rng, "/dev/vdy1", point) for _ in range(rng.randrange(2))]
    before = as_saved(rng, others + own + rivals)
    path.write_bytes(before.encode())
    function = rng.choice(["mounted", "fstab_present", "fstab_absent"])
    listed = {"name": device, "fs_file": point}
    arguments = {
        "mounted": {"name": point, "device": device, "fstype": "xfs", "opts": options, "pass_num": 1, "mount": False},
        "fstab_present": {**listed, "fs_vfstype": "xfs", "fs_mntops": options, "fs_passno": 1, "mount": False},
        "fstab_absent": listed,
    }[function]

    def check():
        assert_others_stay(before, path.read_bytes().decode(), others)
        entries = read(path)
        found = [entry for entry in entries if entry["target"].rstrip("/") == point.rstrip("/")]
        assert len(entries) - len(found) == len(POINTS)
        if function == "fstab_absent":
            assert [entry["source"] for entry in found] == ["/dev/vdy1"] * len(rivals)
        else:
            facts = [(entry["source"], entry["fstype"], entry["options"], int(entry["passno"])) for entry in found]
            assert facts == [(device, "xfs", options, 1)]

    return state(f"mount.{function}", **arguments, config=str(path)), check


@pytest.mark.parametrize("seeds", SEEDS)
def test_fstab_is_as_asked_and_all_else_stays(root_minion, seeds):
    rounds = [f"{seed}-{number}" for seed in seeds for number in range(8)]
    cases = {name: make_case(random.Random(name), root_minion.work / name) for name in rounds}
    apply_as_foretold(root_minion, {name: case[0] for name, case in cases.items()})
    for _, check in cases.values():
        check()
