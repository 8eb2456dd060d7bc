"""End to end, with the real salt-master, salt-key and salt."""

import json

from support import process
from support.fuse import Mount
from support.minion import by_id
from support.paths import SOURCE

MAIN_JOB = """
passthrough:
  file.append:
    - name: /etc/pve/lxc/101.conf
    - text:
      - "lxc.cgroup2.devices.allow: c 166:* rwm"
      - "lxc.mount.entry: /dev/ttyACM0 dev/ttyACM0 none bind,optional,create=file"
hello:
  pkg.installed: []
mark:
  cmd.run:
    - name: echo made; touch /made
    - creates: /made
    - require:
      - pkg: hello
"""


def test_main_job(each_master, networked_minion):
    master, minion, root = each_master, networked_minion, networked_minion.root
    Mount(root, "/etc/pve", "pmxcfs")
    root.sh("mkdir -p /etc/pve/lxc/ && echo 'arch: amd64' >/etc/pve/lxc/101.conf")
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"], stdin="hello 1.0 /usr/bin/hello=hi").ok()
    master.enrol(minion, accepted=False)
    master.state("top.sls", f"base: {{{minion.id}: [main]}}")
    master.state("main.sls", MAIN_JOB)
    daemon = minion.start()
    daemon.wait_for_log("key is pending")
    master.wait_for_key(minion.id)
    master.key("-a", minion.id)
    daemon.wait_for_log("Connected to the master")

    def apply(*words):
        return by_id(master.salt(minion.id, "state.apply", *words)[minion.id])

    assert [state["result"] for state in apply("test=True").values()] == [None] * 3
    assert root.read("/etc/pve/lxc/101.conf") == "arch: amd64\n"
    first = apply()
    assert first["passthrough"]["comment"] == "Appended 2 lines"
    assert first["hello"]["changes"] == {"hello": {"old": "", "new": "1.0"}}
    assert first["mark"]["changes"]["stdout"] == "made"
    assert root.read("/etc/pve/lxc/101.conf").count("lxc.") == 2
    second = apply()
    assert [(state["result"], state["changes"]) for state in second.values()] == [(True, {})] * 3
    assert second["passthrough"]["comment"] == "File /etc/pve/lxc/101.conf is in correct state"


def test_session(each_master, minion):
    master = each_master
    master.pillar("top.sls", "base: {'role:web': [{match: grain}, web]}")
    master.pillar("web.sls", "port: 8080")
    printed = json.loads(master.key("--out=json", "-F").out)["local"]
    (finger,) = (finger for name, finger in printed.items() if name.endswith(".pub"))
    daemon = master.join(minion, grains={"role": "web"}, pillar_mask_output=False, master_finger=finger)
    assert master.salt("-L", minion.id, "pillar.items") == {minion.id: {"port": 8080}}
    assert master.salt("-t", "1", minion.id, "test.sleep", "2.5") == {minion.id: True}

    key = (master.pki_dir / "minions" / minion.id).read_text()
    (master.pki_dir / "minions/other").write_text(key)
    master.key("-d", "other")
    master.wait_for_rotation()
    failed = master.tool("salt", "--out=json", minion.id, "cmd.run", f"echo ran >>{minion.work}/runs; exit 3")
    assert (failed.code, json.loads(failed.out)) == (1, {minion.id: ""})
    assert (minion.work / "runs").read_text() == "ran\n"
    assert "Signed in to 127.0.0.1 again" in daemon.log()


def test_rejected_and_denied_keys(real_master, minion):
    real_master.enrol(minion)
    accepted = real_master.pki_dir / "minions" / minion.id
    accepted.rename(real_master.pki_dir / "minions_rejected" / minion.id)
    assert "has rejected this minion's key" in minion.remote("pillar.items").err
    (real_master.pki_dir / "minions_rejected" / minion.id).unlink()
    accepted.write_text((real_master.pki_dir / "master.pub").read_text())
    minion.start().wait_for_log("denied it because it holds another key")
    process.wait_for((real_master.pki_dir / "minions_denied" / minion.id).exists, "the denied key")
