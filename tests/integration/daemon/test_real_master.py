"""End to end, with the real salt-master, salt-key and salt."""

import json
import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support import process
from support.fuse import Mount
from support.minion import Minion, by_id, write
from support.paths import RELEASES, SOURCE, salt_bin
from support.real_master import RealMaster
from support.relay import Relay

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
ORCHESTRATION = """
apply:
  salt.state:
    - tgt: {{ pillar.id }}
    - sls: touch
    - pillar: {path: {{ pillar.work }}/orchestrated}
event.send:
  salt.function:
    - tgt: {{ pillar.id }}
    - arg: [test/react]
    - kwarg: {path: {{ pillar.work }}/reacted}
"""
REACTOR = """
react:
  local.state.apply:
    - tgt: {{ data.id }}
    - args:
      - mods: touch
      - pillar: {path: {{ data.data.path }}}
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


def test_the_masters_tools(real_master, minion, tmp_path):
    master, other = real_master, Minion(tmp_path / "other")
    with closing(other):
        master.join(minion, mine_functions={"test.echo": ["mined"]})
        master.join(other)
        both = f"{minion.id},{other.id}"
        assert (
            master.salt("-L", both, "--batch-size=1", "test.ping").items() >= {minion.id: True, other.id: True}.items()
        )
        assert list(master.salt("-L", both, "--subset=1", "test.ping").values()) == [True]
        assert master.salt(minion.id, "test.ping,test.echo", ",hi") == {
            minion.id: {"test.ping": True, "test.echo": "hi"}
        }
        up = master.tool("salt-run", "--out=json", "manage.up", both, "tgt_type=list").ok().json()
        assert sorted(up) == sorted([minion.id, other.id])

        source = write(tmp_path / "source", "copied\n")
        for flags, name in ([], "whole"), (["--chunked"], "chunked"):
            master.tool("salt-cp", *flags, minion.id, source, minion.work / name).ok()
            assert (minion.work / name).read_text() == "copied\n"

        mined = process.wait_for(
            lambda: other.remote("mine.get", minion.id, "test.echo").ok().json()["local"], "the mine"
        )
        assert mined == {minion.id: "mined"}
        minion.remote("mine.delete", "test.echo").ok()
        assert other.remote("mine.get", minion.id, "test.echo").ok().json() == {"local": {}}
        assert other.remote("publish.publish", minion.id, "test.echo", "peer", "timeout=60").json() == {
            "local": {minion.id: "peer"}
        }
        refused = other.remote("publish.publish", minion.id, "cmd.run", "true")
        assert refused.code == 1 and "`peer` setting" in refused.err


def test_an_orchestration_and_a_reactor(real_master, minion):
    master = real_master
    master.state("touch.sls", "{{ pillar.path }}: {file.managed: [contents: made]}")
    master.join(minion)
    master.state("orch.sls", ORCHESTRATION)
    master.state("reactor.sls", REACTOR)
    master.tool(
        "salt-run", "state.orchestrate", "orch", f"pillar={json.dumps({'id': minion.id, 'work': str(minion.work)})}"
    ).ok()
    assert (minion.work / "orchestrated").read_text() == "made\n"
    process.wait_for((minion.work / "reacted").exists, "the reactor's job")


@pytest.mark.soak
@pytest.mark.parametrize("release", RELEASES)
def test_a_master_with_every_safeguard(release, minion):
    safeguards = {"master_sign_pubkey": True, "require_minion_sign_messages": True, "zmq_filtering": True}
    safeguards.update(drop_messages_signature_fail=True, request_server_ttl=300)
    # The master reads signing_algorithm to check a return, and has no default for it.
    safeguards.update(signing_algorithm="PKCS1v15-SHA1", autosign_grains_dir="/autosign")
    with closing(RealMaster(release, **safeguards)) as master:
        write(master.folder / "autosign/token", "abc\n")
        master.enrol(minion, accepted=False)
        write(minion.pki_dir / "master_sign.pub", (master.pki_dir / "master_sign.pub").read_text())
        minion.configure(verify_master_pubkey_sign=True, minion_sign_messages=True, zmq_filtering=True)
        minion.configure(autosign_grains=["token"], grains={"token": "abc"})
        minion.start().wait_for_log("Connected to the master")
        assert master.salt(minion.id, "test.echo", "signed") == {minion.id: "signed"}
        assert master.salt("-G", "token:abc", "cmd.run", "echo café") == {minion.id: "café"}


@pytest.mark.soak
@pytest.mark.parametrize("release", RELEASES)
def test_a_minions_life_with_one_master(release, minion):
    reactor = [{"salt/minion/*/start": ["salt://greet.sls"]}]
    with closing(RealMaster(release, reactor=reactor)) as master:
        greeting = {"tgt": "{{ data.id }}", "arg": ["cmd.run", f"touch {minion.work}/greeted"]}
        master.state("greet.sls", json.dumps({"greet": {"local.state.single": [greeting]}}))
        master.enrol(minion, accepted=False)
        runs = []

        def runs_a_job_once():
            runs.append(str(len(runs)))
            command = f"echo {runs[-1]} >>{minion.work}/runs"
            assert master.salt(minion.id, "cmd.run", command) == {minion.id: ""}
            assert (minion.work / "runs").read_text().split() == runs

        # Salt makes the key, and the master rejects it.
        salt_call = [salt_bin(release) / "salt-call", "-c", minion.config_dir, "test.ping"]
        assert process.run(salt_call).code == minion.remote("test.ping").code == 2
        salts_key = (minion.pki_dir / "minion.pem").read_text()
        master.key("-r", minion.id)
        daemon = minion.start()
        daemon.wait_for_log("has rejected this minion's key")
        master.key("--include-rejected", "-a", minion.id)
        process.wait_for((minion.work / "greeted").exists, "the reaction to the start event")
        assert (minion.pki_dir / "minion.pem").read_text() == salts_key
        runs_a_job_once()

        master.key("-d", minion.id)
        master.wait_for_rotation()
        write(master.pki_dir / "minions/other", (minion.pki_dir / "minion.pub").read_text())
        master.tool("salt", "--async", "*", "cmd.run", f"echo uninvited >>{minion.work}/runs").ok()
        daemon.wait_for_log("key is pending")
        master.key("-a", minion.id)
        daemon.wait_for_log("Connected to the master", 2)
        runs_a_job_once()

        master.restart(publish_session=5, hash_type="sha512", publish_signing_algorithm="PKCS1v15-SHA224")
        daemon.wait_for_log("Connected to the master", 3)
        rotations = daemon.log().count("Signed in to 127.0.0.1 again")
        while daemon.log().count("Signed in to 127.0.0.1 again") < rotations + 2:
            assert len(runs) < 100
            runs_a_job_once()
        assert master.salt(minion.id, "cp.get_file_str", "salt://greet.sls")[minion.id].startswith('{"greet"')

        master.stop()
        for path in [*master.pki_dir.glob("*.pem"), *master.pki_dir.glob("*.pub")]:
            path.unlink()
        master.restart(publish_session=86400)
        daemon.wait_for_log("the master's key has changed")
        (minion.pki_dir / "minion_master.pub").unlink()
        daemon.wait_for_log("Connected to the master", 4)
        runs_a_job_once()

        (master.pki_dir / "minions" / minion.id).write_text((master.pki_dir / "master.pub").read_text())
        denied = minion.remote("test.ping")
        assert (denied.code, "denied it because it holds another key" in denied.err) == (2, True)


@pytest.mark.soak
def test_the_log_names_clock_skew(minion, clock):
    with closing(RealMaster(request_server_ttl=60)) as master:
        master.enrol(minion)
        clock.step(-3600)
        daemon = minion.start(env=clock.env)
        daemon.wait_for_log("clock skew")
        assert "clock skew" in minion.pinch("doctor", "-c", minion.config_dir, env=clock.env).out
        clock.step(0)
        process.wait_for(lambda: master.tool("salt", "-t", "5", minion.id, "test.ping").code == 0, "an answer")


@pytest.mark.soak
def test_a_return_survives_a_restart_of_both(minion, gate):
    with closing(RealMaster()) as master:
        daemon = master.join(minion)
        jid = master.tool("salt", "--async", minion.id, "cmd.run", gate.command).ok().out.split()[-1]
        gate.wait_for_start()
        master.stop()
        gate.open()
        daemon.wait_for_log("Spooled")
        daemon.stop(signal.SIGKILL)
        minion.start()
        master.start()
        process.wait_for(lambda: minion.status()["spooled"] == 0, "the spool to empty")
        assert master.tool("salt-run", "--out=json", "jobs.lookup_jid", jid).json() == {minion.id: "done"}


@pytest.mark.soak
def test_two_masters_at_once_and_in_turn(minion):
    with closing(RealMaster()) as first, closing(RealMaster("3006")) as second:
        masters = first, second
        first.enrol(minion)
        second.stop()
        for name in ("master.pem", "master.pub", f"minions/{minion.id}"):
            write(second.pki_dir / name, (first.pki_dir / name).read_text())
        second.start()
        minion.configure(master=[f"127.0.0.1:{master.return_port}" for master in masters])
        minion.configure(mine_functions={"test.echo": ["mined"]})
        daemon = minion.start()
        daemon.wait_for_log("Connected to the master", 2)
        for master in masters:
            process.wait_for(
                lambda master=master: master.salt(minion.id, "mine.get", "*", "test.echo")[minion.id], "the mine"
            )
        daemon.stop()

        minion.configure(master_type="failover")
        daemon = minion.start()
        daemon.wait_for_log(f"Connected to the master 127.0.0.1:{first.return_port}")
        first.stop()
        daemon.wait_for_log(f"Connected to the master 127.0.0.1:{second.return_port}")
        assert second.salt(minion.id, "test.ping") == {minion.id: True}


@pytest.mark.soak
def test_a_black_hole_a_flood_and_a_killed_job(real_master, minion, figure):
    master = real_master
    with closing(Relay("127.0.0.2", "127.0.0.1", master.return_port, master.publish_port)) as relay:
        daemon = master.join(minion, master="127.0.0.2")
        relay.black_hole()
        started = time.monotonic()
        daemon.wait_for_log("Connected to the master", 2, timeout=90)
        figure(f"connected again after {time.monotonic() - started:.1f} s")

        flood = f"""
import salt.client
client = salt.client.LocalClient("{master.config_dir}/master")
for _ in range(1000):
    print(client.cmd_async("{minion.id}", "test.sleep", [3600]))
"""
        jids = process.run([salt_bin() / "python3", "-c", flood], timeout=5 * process.PATIENCE).ok().out.split()
        assert master.salt(minion.id, "test.ping") == {minion.id: True}
        assert [job["jid"] for job in minion.status()["jobs"] if job["fun"] == "test.sleep"] == jids
        assert len(master.salt(minion.id, "saltutil.kill_all_jobs")[minion.id]) == 1000

        def returned(jid):
            return master.tool("salt-run", "jobs.lookup_jid", jid).out

        process.wait_for(lambda: "was killed by signal 9" in returned(jids[0]), "the first job's return")
        process.wait_for(lambda: "it was cancelled" in returned(jids[-1]), "the last job's return")


@pytest.mark.soak
@pytest.mark.may_skip
def test_ipv6(minion):
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this host has no IPv6")
    with closing(RealMaster(ipv6=True, interface="::1")) as master:
        master.join(minion, master="::1", ipv6=True)
        assert master.salt(minion.id, "cp.list_master") == {minion.id: []}


@pytest.mark.soak
def test_100_rotations(minion):
    with closing(RealMaster()) as master:
        daemon = master.join(minion)
        for number in range(100):
            write(master.pki_dir / "minions/other", (minion.pki_dir / "minion.pub").read_text())
            master.key("-d", "other")
            master.wait_for_rotation()
            assert master.salt(minion.id, "cmd.run", f"echo {number} | tee -a {minion.work}/runs") == {
                minion.id: str(number)
            }
        assert (minion.work / "runs").read_text().split() == [str(number) for number in range(100)]
        assert daemon.log().count("Signed in to 127.0.0.1 again") == 100


@pytest.mark.soak
def test_200_minions_recover_from_a_restart(tmp_path, figure):
    with ExitStack() as stack:
        master = stack.enter_context(closing(RealMaster()))
        minions = [Minion(tmp_path / str(number)) for number in range(200)]
        for minion in minions:
            master.enrol(minion)
            stack.callback(minion.start().stop, signal.SIGKILL)
        for restarted in (False, True):
            started = time.monotonic()
            if restarted:
                master.restart()
            for minion in minions:
                process.wait_for(lambda minion=minion: minion.status()["ok"], minion.id, 5 * process.PATIENCE)
            assert master.salt("-t", "300", "*", "test.ping") == {minion.id: True for minion in minions}
        figure(f"all had answered a ping {time.monotonic() - started:.0f} s after the master was killed")


def test_recurse_does_not_take_a_name_that_starts_alike_for_its_source(real_master, minion):
    real_master.enrol(minion)
    for name in ("alike/files.sls", "alike/host10/other.conf", "alike/default/wanted.conf"):
        real_master.state(name, "{}\n")
    sources = {
        "absent": "salt://alike/files",
        "a-file": "salt://alike/default/wanted.conf",
        "fallback": ["salt://alike/host1", "salt://alike/default"],
    }
    states = {
        name: {"file.recurse": [{"name": str(minion.work / name)}, {"source": source}, {"clean": True}]}
        for name, source in sources.items()
    }
    real_master.state("alike/init.sls", json.dumps(states))
    for name in sources:
        write(minion.work / name / "own", "")

    results = by_id(minion.remote("state.apply", "alike").json()["local"])

    assert {name: state["result"] for name, state in results.items()} == {
        "absent": False,
        "a-file": False,
        "fallback": True,
    }
    left = sorted(str(path.relative_to(minion.work)) for path in minion.work.glob("*/*"))
    assert left == ["a-file/own", "absent/own", "fallback/wanted.conf"]
