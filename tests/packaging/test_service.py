"""The .deb and its unit, under a real systemd as PID 1."""

import pytest

from support.installed import Host
from support.paths import SOURCE
from support.process import wait_for

pytestmark = [pytest.mark.release_only, pytest.mark.xdist_group("deb")]

KEY = "/etc/salt/pki/minion/minion.pem"
WAITING_JOB = "touch /started; until [ -e /go ]; do sleep 0.05; done; echo finished"


@pytest.fixture
def host(mock_master):
    with Host() as made:
        made.install("pinch")
        made.configure(id="packaged", **mock_master.minion_settings)
        yield made


@pytest.fixture
def running(host, mock_master):
    host.sh("systemctl enable --now pinch")
    mock_master.wait_for_minion()
    return host


def start_waiting_job(host, master):
    jid = master.publish("cmd.run", WAITING_JOB)
    wait_for(host.path("/started").exists, "the job to start")
    return jid


def finish(host, master, jid):
    host.write("/go", "")
    return master.wait_for_return(jid)["return"]


def test_an_install_starts_nothing_and_runs_the_main_job(host):
    assert (host.show("pinch", "ActiveState"), host.show("pinch", "UnitFileState")) == ("inactive", "disabled")
    host.run([SOURCE / "packaging/main-job.sh", "/usr/bin/pinch", "/usr/share/doc/pinch/examples/demo.sls"]).ok()
    assert host.run(["systemd-analyze", "verify", "--man=no", "pinch.service"]).ok().err == ""


def test_the_python_bridge_is_a_package_of_its_own(host):
    host.write("/srv/salt/main.sls", "#!py\ndef run():\n    return {'from-python': 'test.nop'}\n")
    assert "pinch-python" in host.run(["pinch", "apply", "/srv/salt/main.sls"]).out
    host.install("pinch-python")
    assert "from-python" in host.sh("pinch apply /srv/salt/main.sls")
    host.sh("dpkg --purge pinch-python; test ! -e /usr/libexec/pinch/pinch_bridge")


def test_the_service_starts_while_its_key_is_pending(host, mock_master):
    mock_master.key_state = "pending"
    host.sh("systemctl start pinch")
    mock_master.wait_for_request("_auth")
    assert host.show("pinch", "ActiveState") == "active"


def test_the_unit_takes_no_right_from_a_job(running, mock_master):
    rights = "grep -E '^(Uid|CapEff|CapBnd|NoNewPrivs)' /proc/self/status; readlink /proc/self/ns/mnt /proc/self/ns/net"
    assert mock_master.run("cmd.run", rights)["return"] == running.sh(rights).strip()


def test_the_watchdog_is_fed_and_replaces_a_frozen_daemon(host, mock_master):
    host.write("/etc/systemd/system/pinch.service.d/quick.conf", "[Service]\nWatchdogSec=4\nRestartSec=0\n")
    host.sh("systemctl daemon-reload; systemctl start pinch")
    mock_master.wait_for_minion()
    fed = set()
    wait_for(lambda: fed.add(host.show("pinch", "WatchdogTimestampMonotonic")) or len(fed) > 2, "two more pings")
    assert host.show("pinch", "NRestarts") == "0"
    host.sh(f"kill -STOP {host.show('pinch', 'MainPID')}")
    mock_master.wait_for_minion(2)
    assert "Watchdog timeout" in host.sh("journalctl --sync; journalctl -u pinch")
    assert mock_master.run("test.ping")["return"] is True


def test_an_upgrade_restarts_the_daemon_and_spares_a_running_job(running, mock_master):
    before = running.show("pinch", "MainPID")
    jid = start_waiting_job(running, mock_master)
    running.install("pinch")
    mock_master.wait_for_minion(2)
    assert running.show("pinch", "MainPID") not in (before, "0")
    assert finish(running, mock_master, jid) == "finished"


def test_a_job_upgrades_pinch_itself(running, mock_master):
    returned = mock_master.run("cmd.run_all", running.install_command("pinch"))["return"]
    assert returned["retcode"] == 0, returned
    mock_master.wait_for_minion(2)
    assert running.sh("dpkg-query -W -f '${Status}' pinch") == "install ok installed"


def test_a_stop_spares_a_running_job_and_a_daemon_that_a_job_started(running, mock_master):
    mock_master.run("cmd.run", "(while echo alive; do touch /alive; sleep 0.05; done) &")
    jid = start_waiting_job(running, mock_master)
    running.sh("systemctl stop pinch")
    assert running.show("pinch", "Result") == "success"
    assert finish(running, mock_master, jid) == "finished"
    for _ in range(2):
        running.sh("rm -f /alive")
        wait_for(running.path("/alive").exists, "the daemon to write again")


def test_a_purge_stops_the_service_and_keeps_the_keys(running):
    key = running.read(KEY)
    running.sh("dpkg --purge pinch")
    wait_for(lambda: running.run(["pgrep", "pinch"]).out == "", "every process of pinch to end")
    assert running.sh("find /etc /usr -xdev -name 'pinch*'") == ""
    assert running.read(KEY) == key


def test_the_drop_in_runs_it_as_an_ordinary_user(running, mock_master):
    examples = "/usr/share/doc/pinch/examples"
    steps = [
        line[1:] for line in running.read(f"{examples}/ordinary-user.conf").splitlines() if line.startswith("#   ")
    ]
    running.sh("\n".join(step for step in steps if "CAP_" not in step), cwd=examples)
    mock_master.wait_for_minion(2)
    assert mock_master.run("cmd.run", "id -un; head -c 5 /etc/shadow")["return"] == "pinch\nroot:"
    refused = mock_master.run("state.single", "file.append", "name=/etc/passwd", "text=x")
    assert refused["retcode"] != 0
    assert "Permission denied" in str(refused["return"])
