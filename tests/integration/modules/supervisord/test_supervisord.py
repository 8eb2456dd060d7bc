"""The supervisord states and functions, against Debian's supervisor."""

import pytest

from integration.confinement.test_rehearse import rehearse
from integration.modules.pinch.test_undo import undo
from support import process
from support.booted import booted_minion, changed, failure


def await_supervisord(host):
    process.wait_for(lambda: host.root.run(["supervisorctl", "pid"]).code == 0, "supervisord to answer")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with booted_minion(tmp_path_factory.mktemp("supervisord"), ["ruby", "supervisor"]) as minion:
        await_supervisord(minion)
        yield minion


def program(name, *lines):
    return "\n".join([f"[program:{name}]", "command=sleep 1000", "startsecs=0", *lines, ""])


def define(host, name, *lines):
    host.root.write(f"/etc/supervisor/conf.d/{name}.conf", program(name, *lines))


def pids(host, prefix):
    """Of each process that supervisord knows, with None for one that does not run."""
    rows = [line.replace(",", "").split() for line in host.root.run(["supervisorctl", "status"]).out.splitlines()]
    return {row[0]: row[3] if row[1] == "RUNNING" else None for row in rows if row[0].startswith(prefix)}


def test_processes_are_added_stopped_and_taken_back(host):
    define(host, "pool", "numprocs=2", "process_name=%(process_num)d", "autostart=false")
    states = "'pool:*': supervisord.running\nunknown: supervisord.dead\n"
    assert (changed(host.apply(states, "test=True")), pids(host, "pool")) == ({"pool:*"}, {})
    assert changed(host.apply(states)) == {"pool:*"}
    running = pids(host, "pool")
    assert [bool(pid) for pid in running.values()] == [True, True]
    assert (changed(host.apply(states)), pids(host, "pool")) == (set(), running)

    host.root.sh("supervisorctl stop pool:0")
    results, _ = rehearse(host, "'pool:': supervisord.dead")
    assert results["pool:"]["rehearsal"] == "predicted"
    assert pids(host, "pool")["pool:1"] == running["pool:1"]
    assert changed(host.apply("'pool:': supervisord.dead")) == {"pool:"}
    assert pids(host, "pool") == {"pool:0": None, "pool:1": None}
    assert undo(host)["result"] is True
    assert [bool(pid) for pid in pids(host, "pool").values()] == [False, True]
    assert undo(host, "--force")["result"] is True
    assert pids(host, "pool") == {}
    host.root.sh("rm /etc/supervisor/conf.d/pool.conf")


def test_a_watch_restarts_once_and_update_takes_up_the_file(host):
    def states(setting, text):
        return f"""
conf: {{file.managed: [name: /etc/supervisor/conf.d/web.conf, contents: {program("web", setting)!r}]}}
data: {{file.managed: [name: /srv/data, contents: {text}]}}
web: {{supervisord.running: [update: true, watch: [file: conf, file: data]]}}
""".replace("'", '"')

    def environment():
        return host.root.read(f"/proc/{pids(host, 'web')['web']}/environ").split("\0")

    assert changed(host.apply(states("environment=MODE=a", "one"))) == {"conf", "data", "web"}
    first = pids(host, "web")
    assert (changed(host.apply(states("environment=MODE=a", "one"))), pids(host, "web")) == (set(), first)
    assert host.apply(states("environment=MODE=a", "two"))["web"]["changes"] == {"web": "Restarting service: web"}
    assert pids(host, "web") != first
    assert host.apply(states("environment=MODE=b", "two"))["web"]["changes"]["update"] == {"web": "changed"}
    assert "MODE=b" in environment()
    assert undo(host)["result"] is True
    process.wait_for(lambda: pids(host, "web")["web"], "web to run again")
    assert "MODE=a" in environment()


def test_functions(host):
    define(host, "job", "autostart=false")
    assert host.call("supervisord.reread") == "job: available"
    assert host.call("supervisord.add", "job") == "job: added process group"
    assert host.call("supervisord.status", "job") == {"job": {"state": "STOPPED", "reason": "Not started"}}
    assert host.call("supervisord.start", "job") == "job: started"
    assert host.call("supervisord.restart", "job") == "job: stopped\njob: started"
    assert host.call("supervisord.status_raw", "job").split()[:4:3] == ["job", pids(host, "job")["job"] + ","]
    assert host.call("supervisord.stop", "job") == "job: stopped"
    assert host.call("supervisord.remove", "job") == "job: removed process group"
    assert host.call("supervisord.update", "name=job") == "job: added process group"


def test_failures_name_their_cause(host):
    host.root.write("/etc/supervisor/conf.d/crash.conf", "[program:crash]\ncommand=false\nstartsecs=30\n")
    results = host.apply("crash: supervisord.running\nunknown: supervisord.running\ntwo words: supervisord.dead")
    assert "crash" in failure(results["crash"])
    assert "no such process/group: unknown" in failure(results["unknown"])
    assert "not the name" in failure(results["two words"])

    host.root.sh("systemctl stop supervisor")
    states = "first: test.succeed_with_changes\ncrash: supervisord.dead"
    assert host.apply(states, "test=True")["crash"]["result"] is None
    assert "supervisor.sock no such file" in failure(host.apply(states)["crash"])
    host.root.sh("rm /etc/supervisor/conf.d/crash.conf && systemctl start supervisor")
    await_supervisord(host)
