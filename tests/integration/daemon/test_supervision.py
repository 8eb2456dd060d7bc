"""The daemon as a service: its children, its files, its signals and its footprint."""

import os
import pwd
import re
import shutil
import signal
import socket
import stat
from contextlib import suppress
from pathlib import Path

import pytest

from support import process
from support.minion import write
from support.paths import BUILD, PINCH
from support.process import wait_for


def named(pid, name):
    """The live children of a process that have this name."""
    children = filter(process.is_running, process.children(pid))
    return [child for child in children if process.proc_text(child, "comm").strip() == name]


def statuses(paths):
    """Of those that still exist: a daemon's records and temporary files come and go."""
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            found[path] = path.stat()
    return found


def below(folder):
    """Unlike rglob, os.walk passes over a folder that goes meanwhile."""
    return {Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files}


def kilobytes(pids, kind):
    rollups = "".join(process.proc_text(pid, "smaps_rollup") for pid in pids)
    return sum(map(int, re.findall(rf"^{kind}: +(\d+) kB", rollups, re.MULTILINE)))


def idle(daemon):
    wait_for(lambda: process.children(daemon.pid) == named(daemon.pid, "pinch-link"), "the workers to end")


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.pid}/fd"))


def test_children_that_die_are_logged_and_replaced(mock_master, minion):
    daemon = minion.join(mock_master, beacons={"memusage": [{"percent": "101%"}]})
    for name, role in (("pinch-link", "link"), ("pinch-beacons", "beacon worker")):
        (child,) = wait_for(lambda name=name: named(daemon.pid, name), name)
        os.kill(child, signal.SIGKILL)
        daemon.wait_for_log(f"The {role} (pid {child}) was killed by signal 9")
        assert wait_for(lambda name=name: named(daemon.pid, name), f"another {name}") != [child]
    mock_master.wait_for_subscribe(2)
    assert mock_master.run("test.ping")["return"] is True


def test_a_link_that_hangs_is_replaced(mock_master, minion):
    daemon = minion.join(mock_master, pinch={"heartbeat": 2})
    idle(daemon)
    (link,) = wait_for(lambda: named(daemon.pid, "pinch-link"), "the link")
    os.kill(link, signal.SIGSTOP)
    daemon.wait_for_log("the link to it hangs")
    mock_master.wait_for_subscribe(2)
    mock_master.wait_for_an_answer()
    wait_for(lambda: link not in process.children(daemon.pid), "the old link to be reaped")


def test_the_link_is_confined(master, daemon):
    idle(daemon)
    (link,) = named(daemon.pid, "pinch-link")
    status = dict(line.split(":\t", 1) for line in Path(f"/proc/{link}/status").read_text().splitlines())
    assert (status["Uid"].split()[0], int(status["CapPrm"], 16), status["Seccomp"]) == ("65534", 0, "2")
    assert "libzmq" not in Path(f"/proc/{daemon.pid}/maps").read_text()


@pytest.mark.release_only
def test_a_crash_leaves_a_backtrace_and_a_failed_return(master, daemon, gate):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    worker = master.run("saltutil.find_job", jid)["return"]["pid"]
    os.kill(worker, signal.SIGSEGV)
    assert master.wait_for_return(jid)["return"].endswith("was killed by signal 11 (Segmentation fault).")
    assert re.search(rf"job worker \(pid {worker}\) crashed with signal 11.*\n.*#0 .*pinch \+0x", daemon.log())
    assert daemon.stop(signal.SIGABRT) == -signal.SIGABRT
    assert f"The daemon (pid {daemon.pid}) crashed with signal 6" in daemon.log()


def test_reaps_orphans_as_pid_1(mock_master, minion):
    minion.give_key()
    minion.configure(**mock_master.minion_settings)
    holder = minion.start(program=["unshare", "--pid", "--mount-proc", "--fork", "--kill-child", PINCH, "minion"])
    mock_master.wait_for_minion()
    (init,) = process.children(holder.pid)
    assert mock_master.run("cmd.run", "for n in 1 2 3; do sleep 0.1 >/dev/null 2>&1 & done")["retcode"] == 0
    wait_for(lambda: process.children(init) == named(init, "pinch-link"), "the orphans to be reaped")
    os.kill(init, signal.SIGTERM)
    assert holder.process.wait() == 0


def test_runs_as_another_user(mock_master, minion):
    for program in ("pinch", "pinch-link"):
        shutil.copy(BUILD / program, minion.folder)
    minion.configure(**mock_master.minion_settings, user="nobody")
    program = minion.folder / "pinch"
    process.run([program, "call", "-c", minion.config_dir, "state.single", "test.nop", "as root"]).ok()
    minion.start(program=[program, "minion"])
    mock_master.wait_for_minion()
    for _ in range(3):
        for path in [*minion.pki_dir.iterdir(), *minion.cache_dir.glob("pinch/seen")]:
            path.chmod(0o400)
        (minion.pki_dir / "minion_master.pub").unlink()
        mock_master.rotate()
        assert mock_master.run("cmd.run", "id -un", "cwd=/")["return"] == "nobody"
    made = [*minion.pki_dir.iterdir(), *below(minion.cache_dir), minion.folder / "var/log/salt/minion"]
    owners = {status.st_uid for path, status in statuses(made).items() if path.parent.name != "jobs"}
    assert owners == {pwd.getpwnam("nobody").pw_uid}

    jid = mock_master.run("test.ping")["jid"]
    for _ in range(2):
        minion.daemons[-1].stop()
        (minion.cache_dir / "pinch/seen").chmod(0o400)
        restarted = minion.join(mock_master, program=[program, "minion"])
        mock_master.publish("test.ping", jid=jid)
        restarted.wait_for_log(f"Dropped job {jid}")
        jid = mock_master.run("test.ping")["jid"]


@pytest.mark.parametrize("spoil", ["cat /dev/zero >{0}/filler || true", "mount -o remount,ro {0}"])
def test_answers_with_a_full_or_read_only_volume(mock_master, networked_minion, spoil):
    networked_minion.root.sh("mkdir /volume; mount -t tmpfs -o size=64k none /volume;" + spoil.format("/volume"))
    places = {"root_dir": "/", "pki_dir": str(networked_minion.pki_dir), "cachedir": "/volume/cache"}
    networked_minion.join(mock_master, **places, log_file="/volume/log", log_level_logfile="info")
    mock_master.files["text"] = "from the master"
    assert mock_master.run("test.ping")["return"] is True
    assert mock_master.run("cmd.run", "echo alive")["return"] == "alive"
    assert mock_master.run("cp.get_file_str", "salt://text")["return"] == "from the master"


@pytest.mark.parametrize("damage", [b"", b"\xdf\xff\xff\xff\xff" + bytes(range(256)), None])
def test_any_cache_file_may_be_emptied_garbled_or_deleted(master, daemon, minion, damage):
    master.files["main.sls"] = "fine: test.nop"
    write(minion.cache_dir / "pinch/jobs/1", "")
    write(minion.cache_dir / "pinch/spool/1", "")
    for restart in (False, True):
        assert master.run("state.apply", "main")["retcode"] == 0
        idle(minion.daemons[-1])
        for path in filter(Path.is_file, below(minion.cache_dir)) if damage is not None else []:
            path.write_bytes(damage)
        if damage is None:
            shutil.rmtree(minion.cache_dir, ignore_errors=True)
        if restart:
            daemon.stop()
            minion.join(master)
    assert master.run("state.apply", "main")["retcode"] == 0


def test_all_files_are_private_under_umask_0(mock_master, minion):
    minion.configure(**mock_master.minion_settings, log_level_logfile="info")
    mock_master.files["main.sls"] = "tick: {schedule.present: [function: test.ping, hours: 1]}"
    before = set(minion.folder.rglob("*"))
    daemon = minion.start(umask=0)
    mock_master.wait_for_minion()
    assert mock_master.run("state.apply", "main")["retcode"] == 0
    idle(daemon)
    jid = mock_master.publish("test.sleep", 600)
    wait_for((minion.cache_dir / "pinch/jobs" / jid).exists, "the job's record")
    made = below(minion.folder) - before - {daemon.log_path}
    assert len(made) > 10
    assert [path for path, status in statuses(made).items() if stat.S_IMODE(status.st_mode) & 0o077] == []


def test_tells_systemd_and_reloads(mock_master, second_master, minion):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(minion.folder / "notify"))
        systemd.settimeout(process.PATIENCE)

        def hear(wanted):
            while not systemd.recv(4096).decode().startswith(wanted):
                continue

        mock_master.key_state = "pending"
        minion.give_key()
        minion.configure(**mock_master.minion_settings)
        daemon = minion.start(env={"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "1500000"})
        assert systemd.recv(4096) == b"READY=1"
        hear("STATUS=Master 127.0.0.1: this minion's key is pending")
        mock_master.key_state = "accepted"
        hear("STATUS=Connected to 127.0.0.1")
        hear("WATCHDOG=1")
        mock_master.wait_for_minion()
        assert mock_master.run("cmd.run", "echo $NOTIFY_SOCKET$WATCHDOG_USEC")["return"] == ""

        for settings, said in [
            ({"grains": {"rack": 4}}, "Reloaded the settings"),
            ({"master_port": "many"}, "Keeping the settings as they were"),
            (second_master.minion_settings, "Reloaded the settings"),
        ]:
            count = daemon.log().count(said)
            minion.configure(**settings)
            daemon.process.send_signal(signal.SIGHUP)
            hear("RELOADING=1")
            hear("READY=1")
            daemon.wait_for_log(said, count + 1)
        assert daemon.log().count("Connected to the master 127.0.0.1") <= 2
        second_master.wait_for_minion()
        assert second_master.run("grains.get", "rack")["return"] == 4
        (link,) = wait_for(lambda: named(daemon.pid, "pinch-link"), "the link")
        daemon.process.terminate()
        hear("STOPPING=1")
    assert daemon.process.wait() == 0
    wait_for(lambda: not process.is_running(link), "the link to end")


def test_reloads_in_the_background_with_paths_from_the_command_line(minion):
    minion.configure(master_type="disable", file_client="local")
    flags = ["-c", "etc/salt", "--pid-file", "work/pid", "--log-file", "work/log", "--log-file-level", "info"]
    minion.pinch("minion", "--daemon", *flags, cwd=minion.folder).ok()
    log = minion.work / "log"
    wait_for(lambda: log.exists() and "starts as" in log.read_text(), "the start")
    pid_file = minion.work / "pid"
    pid = int(wait_for(lambda: pid_file.exists() and pid_file.read_text(), "the pid file"))
    try:
        os.kill(pid, signal.SIGHUP)
        wait_for(lambda: "the settings" in log.read_text(), "the reload")
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not pid_file.exists(), "the stop")
    assert "Reloaded the settings" in log.read_text()


def test_logs_with_level_and_pid(mock_master, minion):
    daemon = minion.join(mock_master, log_level_logfile="info")
    line = rf"\[INFO +\]\[{daemon.pid}\] Connected to the master"
    wait_for(lambda: re.search(rf"^{line}", daemon.log(), re.MULTILINE), "the line")
    log = minion.folder / "var/log/salt/minion"
    wait_for(lambda: re.search(rf"^[-\d]+ [:\d]+ {line}", log.read_text(), re.MULTILINE), "the line in the file")
    daemon.stop()
    as_journal = 'JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/2) exec "$@"'
    minion.start(program=["sh", "-c", as_journal, "sh", PINCH, "minion"]).wait_for_log("<6>[INFO")


def test_status(mock_master, minion, gate):
    def status():
        return minion.pinch("status", "-c", minion.config_dir)

    assert (status().code, "the daemon is not running" in status().out) == (1, True)
    daemon = minion.join(mock_master)
    jid = mock_master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    shown = status().ok().out
    for line in (f"running, pid {daemon.pid}", "127.0.0.1, connected", "Key: +accepted", r"contact: +\d+ s ago", jid):
        assert re.search(line, shown)
    gate.open()
    mock_master.wait_for_return(jid)
    mock_master.key_state = "pending"
    mock_master.restart()
    daemon.wait_for_log("key is pending")
    assert (status().code, minion.status()["masters"][0]["key"]) == (1, "pending")


@pytest.mark.parametrize("flags", [[], ["--daemon"]])
def test_refuses_to_run_twice(master, minion, flags):
    second = minion.pinch("minion", "-c", minion.config_dir, *flags)
    assert (second.code, "another pinch daemon is running" in second.err) == (1, True)
    assert minion.status()["ok"]


@pytest.mark.parametrize("count", [5, pytest.param(1000, marks=pytest.mark.soak)])
def test_starts_in_a_row_all_come_up(mock_master, minion, count):
    for number in range(count):
        daemon = minion.join(mock_master)
        assert daemon.stop(signal.SIGKILL if number % 2 else signal.SIGTERM) in (0, -signal.SIGKILL)
        minion.daemons.clear()
        mock_master.requests.clear()


@pytest.mark.release_only
@pytest.mark.parametrize("count", [200, pytest.param(10000, marks=pytest.mark.soak)])
def test_memory_and_descriptors_stay_level(mock_master, minion, count, figure):
    daemon = minion.join(mock_master, acceptance_wait_time=0)

    def jobs(how_many):
        for _ in range(how_many // 50):
            mock_master.requests.clear()
            for _ in range(50):
                mock_master.publish("test.echo", "x" * 1000)
            mock_master.wait_for_request("_return", 50)

    def growth():
        idle(daemon)
        return kilobytes([daemon.pid], "Anonymous") - memory

    def check_level(after):
        wait_for(lambda: growth() < 512 and descriptors(daemon) <= fds, "memory and descriptors to be as before")
        figure(f"{growth():+} kB from {memory} kB, and still {fds} descriptors, after {count} {after}")

    jobs(50)
    idle(daemon)
    memory, fds = kilobytes([daemon.pid], "Anonymous"), descriptors(daemon)
    jobs(count)
    check_level("jobs")

    minion.configure(log_level_logfile="debug")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("Reloaded")
    idle(daemon)
    mock_master.stop()
    log = minion.folder / "var/log/salt/minion"
    wait_for(
        lambda: log.read_text().count("refused or unreachable") >= count, "the failed connects", 20 * process.PATIENCE
    )
    mock_master.start()
    daemon.wait_for_log("Connected to the master", 2)
    check_level("failed connects")


@pytest.mark.release_only
def test_idle_memory(mock_master, minion):
    """At most 2.5 MB of its own and 10 MB in all, in the kernel's units of 1,024 bytes."""
    mock_master.pillar = {f"key{number}": "x" * 40 for number in range(2000)}
    mock_master.files["main.sls"] = "fine: test.nop"
    daemon = minion.join(mock_master)
    assert mock_master.run("state.apply", "main")["retcode"] == 0
    idle(daemon)
    pids = process.process_tree(daemon.pid)
    wait_for(lambda: kilobytes(pids, "Anonymous") <= 2441 and kilobytes(pids, "Pss") <= 9765, "memory to settle")
