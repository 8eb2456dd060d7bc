"""revert_after, with a state that cuts the minion off: it points the master's name elsewhere."""

import os
import signal
from contextlib import closing, suppress

import msgpack
import pytest

from support import process
from support.minion import write
from support.process import wait_for
from support.relay import Relay

REACHABLE = "127.0.0.1 master.test\n"
CUT_OFF = """
/etc/hosts:
  file.managed:
    - contents: 127.0.0.9 master.test
resolver:
  service.running:
    - watch:
      - file: /etc/hosts
bystander: service.running
"""
INIT_SCRIPT = '#!/bin/sh\n[ "$1" = status ] || echo "${0##*/} $1 $(cat /etc/hosts)" >>/services.log\n'


@pytest.fixture
def guarded(mock_master, networked_minion):
    root = networked_minion.root
    root.sh("umount /etc/hosts || true")
    root.write("/etc/hosts", REACHABLE)
    for name in ("resolver", "bystander"):
        root.write(f"/etc/init.d/{name}", INIT_SCRIPT, 0o755)
    mock_master.files = {"cut.sls": CUT_OFF, "harmless.sls": "/made: {file.managed: [contents: new]}"}
    networked_minion.join(mock_master, master="master.test")
    return networked_minion


def guards(minion):
    return list(minion.cache_dir.glob("pinch/revert/*"))


def check_report(master, minion, jid):
    report = master.wait_for_request("_return", fun="pinch.revert_after", fun_args=[jid])["return"]
    assert report["changes"] == {"/etc/hosts": "restored", "service:resolver": "restart"}
    assert minion.root.read("/etc/hosts") == REACHABLE
    restarts = ["resolver restart 127.0.0.9 master.test", "resolver restart 127.0.0.1 master.test"]
    assert minion.root.read("/services.log").splitlines() == restarts
    wait_for(lambda: not guards(minion), "the guard to go")


def test_takes_back_a_run_that_cuts_the_minion_off(mock_master, guarded):
    load = mock_master.run("state.apply", "cut", "revert_after=1")
    assert load["retcode"] == 0, load
    check_report(mock_master, guarded, load["jid"])


def test_the_next_daemon_takes_it_back_after_a_reboot(mock_master, guarded):
    jid = mock_master.run("state.apply", "cut", "revert_after=10")["jid"]
    _, *started = process.process_tree(guarded.daemons[0].pid)
    for pid in started:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    guarded.start()
    check_report(mock_master, guarded, jid)


def test_takes_back_a_run_after_which_only_new_subscriptions_fail(mock_master, minion):
    mock_master.files["main.sls"] = f"{minion.work}/firewall: {{file.managed: [contents: drop]}}"
    with closing(Relay("127.0.0.2", "127.0.0.1", mock_master.return_port, mock_master.publish_port)) as relay:
        minion.join(mock_master, master="127.0.0.2")
        relay.refuse(mock_master.publish_port)
        assert mock_master.run("state.apply", "main", "revert_after=2")["retcode"] == 0
        mock_master.wait_for_request("_return", fun="pinch.revert_after")
    assert not (minion.work / "firewall").exists()


def test_keeps_a_run_after_which_the_master_answers(mock_master, guarded):
    assert mock_master.run("state.apply", "harmless", "revert_after=600")["retcode"] == 0
    wait_for(lambda: not guards(guarded), "the guard to go")
    assert guarded.root.read("/made") == "new\n"
    assert not mock_master.received("_return", fun="pinch.revert_after")


def start_waiting_run(master, minion, first_state):
    """Returns the id of a guarded job that has run that state, and then waits for ever."""
    waiting = minion.work / "waiting"
    master.files["slow.sls"] = f"{first_state}\nwait: {{cmd.run: [name: 'touch {waiting}; sleep 600']}}"
    jid = master.publish("state.apply", "slow", "revert_after=2")
    wait_for(waiting.exists, "the run to wait")
    return jid


def test_a_run_that_was_ended_is_settled_once_the_master_answers(master, minion):
    jid = start_waiting_run(master, minion, f"{minion.work}/made: {{file.managed: [contents: new]}}")
    assert guards(minion)
    master.run("saltutil.term_job", jid)
    wait_for(lambda: not guards(minion), "the guard to go")
    assert (minion.work / "made").exists()


def test_a_run_that_was_killed_after_cutting_the_minion_off_is_taken_back(mock_master, guarded):
    jid = start_waiting_run(mock_master, guarded, CUT_OFF)
    mock_master.run("saltutil.kill_job", jid)
    check_report(mock_master, guarded, jid)


def test_ends_the_run_that_holds_the_lock(mock_master, guarded):
    jid = mock_master.run("state.apply", "cut", "revert_after=5")["jid"]
    guarded.state("main.sls", "sleep 600: cmd.run")
    other = guarded.run("state.apply", "main", "queue=True")
    assert other.code in (-signal.SIGTERM, 128 + signal.SIGTERM), other
    check_report(mock_master, guarded, jid)


def test_a_record_that_names_its_services_restarts_them(mock_master, guarded):
    guarded.daemons[0].stop()
    guarded.apply("/etc/hosts: {file.managed: [contents: 127.0.0.9 master.test]}")
    terms = {"jid": guarded.call("pinch.history")[0]["jid"], "seconds": 1.0, "services": {"resolver": None}}
    write(guarded.cache_dir / "pinch/revert/record", msgpack.packb({"version": 1, "guard": terms}))
    guarded.start()
    report = mock_master.wait_for_request("_return", fun="pinch.revert_after")["return"]
    assert (report["changes"], report["restarted"]) == ({"/etc/hosts": "restored"}, {"resolver": True})


def test_refuses_before_the_first_state_where_it_cannot_work(master, minion):
    sls = f"touch {minion.work}/ran: cmd.run"
    master.files["main.sls"] = sls
    assert "must be a number of seconds" in str(master.run("state.apply", "main", "revert_after=soon")["return"])
    assert "only in a run that the daemon makes" in minion.remote("state.apply", "main", "revert_after=5").out
    assert not (minion.work / "ran").exists()
