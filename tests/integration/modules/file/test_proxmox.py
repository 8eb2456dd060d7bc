"""The file states on the filesystem that behaves as pmxcfs."""

import pytest

from support.trees import one, sls, snapshot, verdicts

TOP = "/etc/pve"
STATES = {
    "managed": ("file.managed", {"name": f"{TOP}/lxc/101.conf", "contents": "arch: arm64", "mode": 640}),
    "exact": ("file.managed", {"name": f"{TOP}/a/b", "makedirs": True, "user": "root", "group": 33, "mode": 640}),
    "private": ("file.managed", {"name": f"{TOP}/priv/key", "source": "salt://tree/file", "mode": 600}),
    "directory": ("file.directory", {"name": f"{TOP}/firewall/new", "makedirs": True, "mode": 755}),
    "clean": ("file.directory", {"name": f"{TOP}/littered", "clean": True}),
    "recurse": ("file.recurse", {"name": f"{TOP}/filled", "source": "salt://tree"}),
    "absent": ("file.absent", {"name": f"{TOP}/old"}),
    "serialize": ("file.serialize", {"name": f"{TOP}/data.json", "dataset": {"a": 1}, "serializer": "json"}),
    "decode": ("file.decode", {"name": f"{TOP}/decoded", "encoded_data": "eAo="}),
    "copy": ("file.copy", {"name": f"{TOP}/copied", "source": "/srv/local", "force": True}),
    "rename": ("file.rename", {"name": f"{TOP}/moved", "source": f"{TOP}/unmoved"}),
    "arrive": ("file.rename", {"name": f"{TOP}/arrived", "source": "/srv/leaving"}),
    "touch": ("file.touch", {"name": f"{TOP}/stamp", "mtime": 1000}),
    "patch": ("file.patch", {"name": f"{TOP}/patched", "source": "salt://fix.patch"}),
    "tidied": ("file.tidied", {"name": f"{TOP}/logs", "matches": [".*log"]}),
}


@pytest.fixture
def host(root_minion, pve):
    root_minion.state("tree/file", "x\n")
    root_minion.state("tree/sub/file", "y\n")
    root_minion.state("fix.patch", "--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y\n")
    root_minion.root.sh(f"""mkdir -p /srv/local/sub; echo x >/srv/local/sub/file; echo x >/srv/leaving; cd {TOP}
        mkdir old unmoved logs littered; echo 'arch: amd64' >lxc/101.conf
        for name in old/file unmoved/file logs/a.log littered/file patched; do echo x >$name; done""")
    return root_minion


def contents(pve):
    return {name: found.get("content") for name, found in snapshot(pve.stored()).items()}


def test_every_state_passes_four_ways_and_is_undone(host, pve):
    start, stamped = contents(pve), snapshot(pve.stored(), stamps=True)
    assert {state["result"] for state in host.apply(sls(**STATES), "test=True").values()} == {None}
    assert snapshot(pve.stored(), stamps=True) == stamped

    assert verdicts(host.apply(sls(**STATES))) == dict.fromkeys(STATES, (True, True))
    assert {name: text for name, text in contents(pve).items() if text is not None} == {
        "nodes/testhost/lxc/101.conf": b"arch: arm64\n",
        "data.json": b'{\n  "a": 1\n}\n',
        **dict.fromkeys(["a/b", "stamp"], b""),
        **dict.fromkeys(["filled/sub/file", "patched"], b"y\n"),
        **dict.fromkeys(["priv/key", "filled/file", "decoded", "copied/sub/file", "moved/file", "arrived"], b"x\n"),
    }

    stamped = snapshot(pve.stored(), stamps=True)
    checks = {"exists": ("file.exists", {"name": f"{TOP}/local"}), "missing": ("file.missing", {"name": f"{TOP}/old"})}
    assert verdicts(host.apply(sls(**STATES, **checks))) == dict.fromkeys([*STATES, *checks], (True, False))
    assert snapshot(pve.stored(), stamps=True) == stamped

    assert host.call("pinch.undo")["kept"] == {}
    assert contents(pve) == start
    assert host.root.read("/srv/leaving") == "x\n"


def test_without_quorum_every_error_says_so(host, pve):
    before = snapshot(pve.stored(), stamps=True)
    pve.switch("no-quorum")
    for name, state in host.apply(sls(**STATES)).items():
        assert state["result"] is False and "the cluster has no quorum" in state["comment"], (name, state)
    assert snapshot(pve.stored(), stamps=True) == before
    assert host.call("pinch.history") == []


def test_what_pmxcfs_cannot_hold_is_named_and_nothing_is_lost(host, pve):
    host.state("large", "x" * (2**20 + 1))
    config = f"{TOP}/lxc/101.conf"
    before = snapshot(pve.stored(), stamps=True)
    assert "no file over 1 MiB" in one(host, "file.managed", name=config, source="salt://large")["comment"]
    assert "File exists" in one(host, "file.managed", name=f"{TOP}/qemu-server/101.conf", contents="x")["comment"]
    states = sls(
        mode=("file.managed", {"name": config, "contents": "x", "mode": 644}),
        group=("file.managed", {"name": f"{TOP}/new", "contents": "x", "group": "root"}),
        symlink=("file.symlink", {"name": config, "target": "x", "force": True}),
        over_folder=("file.symlink", {"name": f"{TOP}/old", "target": "x", "force": True}),
        backed_up=("file.symlink", {"name": config, "target": "x", "backupname": "saved"}),
        hardlink=("file.hardlink", {"name": f"{TOP}/second", "target": config}),
    )
    for name, state in host.apply(states).items():
        assert "sets every owner and mode itself, and has no links" in state["comment"], (name, state)
    assert snapshot(pve.stored(), stamps=True) == before
