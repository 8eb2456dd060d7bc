"""No result is lost, and no job runs twice."""

import json
import os
import shlex
import shutil
import signal
import stat
from pathlib import Path

import pytest

from support.minion import by_id, write
from support.mock_master import Fault
from support.paths import BUILD, PINCH, SOURCE
from support.process import wait_for

SAMPLES = Path(__file__).with_name("samples")


def spooled(minion):
    return sorted(minion.cache_dir.glob("pinch/spool/[!.]*"))


def settled(minion):
    wait_for(lambda: not spooled(minion) and not list(minion.cache_dir.glob("pinch/jobs/*")), "the cache to empty")


@pytest.mark.parametrize("stop", [None, signal.SIGTERM, signal.SIGKILL])
def test_a_return_waits_in_the_spool_for_the_master(master, daemon, minion, gate, stop):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    master.stop()
    daemon.wait_for_log("Master 127.0.0.1:")
    gate.open()
    (entry,) = wait_for(lambda: spooled(minion), "the spool")
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600
    status = minion.pinch("status", "-c", minion.config_dir)
    assert status.code == 1
    assert "not connected" in status.out
    assert "Spooled:       1" in status.out
    if stop:
        wait_for(lambda: not list(minion.cache_dir.glob("pinch/jobs/*")), "the worker to end")
        daemon.stop(stop)
        minion.start()
    master.start()
    assert master.wait_for_return(jid)["return"] == "done"
    settled(minion)
    assert (len(gate.starts()), len(master.received("_return"))) == (1, 1)


@pytest.mark.parametrize("restarted", [False, True])
def test_a_job_outlives_its_daemon(master, daemon, minion, gate, restarted):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    daemon.stop(signal.SIGKILL)
    if restarted:
        minion.join(master)
        assert master.run("saltutil.find_job", jid)["return"]["fun"] == "cmd.run"
    gate.open()
    assert master.wait_for_return(jid)["return"] == "done"
    settled(minion)
    assert len(master.received("_return", jid=jid)) == 1


def test_a_job_outlives_both_daemon_and_master(master, daemon, minion, gate):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    daemon.stop(signal.SIGKILL)
    master.stop()
    gate.open()
    daemon_log = daemon.log_path
    wait_for(lambda: "is not delivered yet" in daemon_log.read_text(), "the worker to give up")
    master.restart()
    minion.start()
    assert master.wait_for_return(jid)["return"] == "done"


def test_jobs_that_die_or_wait_when_the_daemon_is_killed_are_returned_as_failed(mock_master, minion, gate):
    daemon = minion.join(mock_master, process_count_max=1)
    running, waiting = (mock_master.publish("cmd.run", gate.command) for _ in range(2))
    gate.wait_for_start()
    worker = mock_master.run("saltutil.find_job", running)["return"]["pid"]
    daemon.stop(signal.SIGKILL)
    minion.join(mock_master)
    assert "the daemon ended while it was waiting" in mock_master.wait_for_return(waiting)["return"]
    os.kill(worker, signal.SIGKILL)
    load = mock_master.wait_for_return(running)
    assert f"worker (pid {worker}) ended without a result" in load["return"]
    assert (load["retcode"], load["success"], len(gate.starts())) == (1, False, 1)


def test_the_daemon_delivers_for_a_call_whose_master_went_away(master, minion, gate):
    master.files["main.sls"] = json.dumps({"gate": {"cmd.run": [{"name": gate.command}]}})
    call = minion.start("state.apply", "main", program=[PINCH, "call"])
    gate.wait_for_start()
    master.stop()
    gate.open()
    assert call.process.wait() == 0
    master.start()
    assert master.wait_for_request("_return", jid="req", fun="state.apply")["retcode"] == 0


def test_a_run_that_loses_its_master_waits_for_it_only_once(mock_master, minion, gate):
    minion.join(mock_master, request_channel_timeout=2)
    states = {
        name: {"file.managed": [{"name": f"{minion.work}/{name}"}, {"source": f"salt://{name}"}]} for name in "ab"
    }
    mock_master.files["main.sls"] = json.dumps({"gate": {"cmd.run": [{"name": gate.command}]}, **states})
    jid = mock_master.publish("state.apply", "main")
    gate.wait_for_start()
    mock_master.stop()
    gate.open()
    wait_for(lambda: spooled(minion), "the spool")
    mock_master.start()
    results = by_id(mock_master.wait_for_return(jid)["return"])
    assert "refused or unreachable" in results["a"]["comment"]
    assert "it was out of reach a moment ago" in results["b"]["comment"]


def test_an_unanswered_return_is_sent_again(mock_master, minion):
    minion.join(mock_master, request_channel_timeout=0.5)
    mock_master.spoil("_return", Fault.SILENT, Fault.FORGED, Fault.REPLAYED, Fault.UNSIGNED)
    jid = mock_master.publish("cmd.run", f"echo ran >>{minion.work}/runs")
    mock_master.wait_for_request("_return", 5, jid=jid)
    settled(minion)
    assert (minion.work / "runs").read_text() == "ran\n"


def test_a_result_that_the_master_cannot_decode_becomes_a_failure(master, daemon, minion):
    master.spoil("_return", *[Fault.BAD_LOAD] * 4)
    jid = master.publish("test.echo", "undecodable")
    load = master.wait_for_request("_return", jid=jid, success=False)
    assert "the master cannot take its result: it answers 'bad load'" in load["return"]
    settled(minion)
    assert master.run("test.ping")["return"] is True
    assert "clock skew" not in daemon.log()


def test_the_spool_has_a_size_limit(mock_master, minion):
    job = {"function": "test.echo", "args": ["x" * 2000], "seconds": 0.01}
    mock_master.stop()
    minion.give_key()
    minion.configure(**mock_master.minion_settings, scheduler_before_connect=True, schedule={"fill": job})
    minion.configure(pinch={"spool_megabytes": 0.02})
    daemon = minion.start()
    daemon.wait_for_log("The spool is full", 3)
    daemon.stop()
    assert 2 <= len(spooled(minion)) <= 6


def test_reads_the_files_of_version_1(mock_master, minion):
    shutil.copytree(SAMPLES, minion.cache_dir / "pinch")
    write(minion.cache_dir / "pinch/spool/garbled", b"\xc1")
    daemon = minion.join(mock_master)
    assert mock_master.wait_for_return("20260101000000000001")["return"] == "spooled"
    assert "ended without a result" in mock_master.wait_for_return("20260101000000000002")["return"]
    mock_master.publish("test.ping", jid="20260101000000000001")
    daemon.wait_for_log("Dropped job 20260101000000000001")
    settled(minion)


def test_a_job_that_upgrades_and_restarts_pinch_returns_and_leaves_dpkg_clean(mock_master, networked_minion):
    minion, root = networked_minion, networked_minion.root
    root.sh(f"mkdir /opt/pinch && cp {BUILD}/pinch {BUILD}/pinch-link /opt/pinch")
    start = f"/opt/pinch/pinch minion -d -c {minion.config_dir}"
    upgrade = f"cp --remove-destination {BUILD}/pinch {BUILD}/pinch-link /opt/pinch"
    pidfile = minion.folder / "var/run/salt-minion.pid"
    postinst = f"{upgrade}; kill $(cat {pidfile}); while [ -e {pidfile} ]; do sleep 0.05; done; {start}"
    packages = ["python3", "-I", SOURCE / "tests/support/packages.py", "deb"]
    root.run(packages, stdin=f"upgrade 2.0 {shlex.quote('postinst=' + postinst)}").ok()
    minion.give_key()
    minion.configure(**mock_master.minion_settings)
    root.sh(start)
    mock_master.wait_for_minion()
    (state,) = mock_master.run("state.single", "pkg.installed", "upgrade")["return"].values()
    assert state["changes"] == {"upgrade": {"old": "", "new": "2.0"}}
    assert root.sh("dpkg-query -W -f '${Status}' upgrade") == "install ok installed"
    mock_master.wait_for_subscribe(2)
    assert mock_master.run("test.ping")["return"] is True
