"""What every command gets: clean descriptors and signals, bounded output, and no stray descendants."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.paths import PINCH
from support.process import Daemon, is_running, run, wait_for

OUTPUT_MAX = 16 << 20


@pytest.fixture
def sleepers(minion):
    """Gives the pids that commands wrote to the file `pids`, and ends those that a test leaves."""
    listing = minion.work / "pids"
    listing.touch()
    yield lambda: [int(word) for word in listing.read_text().split()]
    for pid in map(int, listing.read_text().split()):
        with suppress(OSError):
            if Path(f"/proc/{pid}/cwd").resolve() == minion.work:
                os.kill(pid, signal.SIGKILL)


SLEEPER = "sh -c 'echo $$ >> pids; exec sleep 600'"
STUBBORN = "sh -c 'trap \"\" TERM; echo $$ >> pids; exec sleep 600'"
FAMILY = f"{SLEEPER} & setsid {SLEEPER} & (setsid {STUBBORN} &); wait"


def test_a_command_inherits_nothing_it_should_not(minion):
    def spoil():
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    service = {"NOTIFY_SOCKET": str(minion.work / "notify"), "WATCHDOG_USEC": "1", "WATCHDOG_PID": "1", "KEPT": "yes"}
    with open(minion.work / "leak", "w") as leak:
        options = {"env": service, "pass_fds": [leak.fileno()], "preexec_fn": spoil, "stdin": "typed"}
        assert minion.call("cmd.run", "ls /proc/$$/fd; readlink /proc/$$/fd/0", **options).split() == [
            *"012",
            "/dev/null",
        ]
        masks = minion.call("cmd.run", "grep -E '^Sig(Blk|Ign)' /proc/self/status", "python_shell=False", **options)
        assert masks.split()[1::2] == ["0" * 16] * 2
        names = {line.partition("=")[0] for line in minion.call("cmd.run", "env", **options).splitlines()}
    assert names & set(service) == {"KEPT"}


def test_runas_leaves_nothing_of_root(root, root_minion):
    root.sh("useradd -m -u 4321 -G adm alice")
    script = (
        "grep -E '^(Uid|Gid|Groups|CapPrm|CapEff|CapAmb)' /proc/self/status; echo $HOME ${SECRET-unset} >/dev/stdout"
    )
    lines = root_minion.call("cmd.run", script, "runas=alice", env={"SECRET": "x"}).splitlines()
    assert [line.split()[1:] for line in lines[:3]] == [["4321"] * 4, ["4321"] * 4, ["4", "4321"]]
    assert {line.split()[1] for line in lines[3:6]} == {"0" * 16}
    assert lines[6] == "/home/alice unset"
    assert root_minion.call("cmd.run", "id -gn", "runas=alice", "group=staff") == "staff"


def test_a_daemon_that_keeps_the_pipe_neither_blocks_the_job_nor_dies(minion, sleepers):
    os.mkfifo(minion.work / "go")
    daemon = "sh -c 'echo $$ >> pids; read x < go; head -c 5000000 /dev/zero && touch survived'"
    assert minion.call("cmd.run", f"{daemon} & echo started", f"cwd={minion.work}") == "started"
    (minion.work / "go").write_text("\n")
    wait_for((minion.work / "survived").exists, "the daemon to write its output")


def test_a_timeout_ends_every_descendant_and_spares_earlier_daemons(minion, sleepers):
    earlier = f"setsid {SLEEPER} & until [ -s pids ]; do sleep 0.01; done"
    # A loaded machine may not start the whole family in time, and then gets longer.
    for seconds in (1, 4, 16, 64):
        for pid in filter(is_running, sleepers()):
            os.kill(pid, signal.SIGKILL)
        (minion.work / "pids").write_text("")
        states = {
            "earlier": {"cmd.run": [{"name": earlier}, {"cwd": str(minion.work)}]},
            "late": {
                "cmd.run": [{"name": FAMILY}, {"cwd": str(minion.work)}, {"timeout": seconds}, {"require": ["earlier"]}]
            },
        }
        late = minion.apply(json.dumps(states))["late"]
        if len(sleepers()) == 4:
            break
    assert late["result"] is False
    assert late["changes"]["stdout"].endswith(f"Timed out after {seconds} seconds")
    wait_for(lambda: list(map(is_running, sleepers())) == [True, False, False, False], "only the earlier one to live")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["KILL", "TERM"])
def test_a_killed_job_ends_every_descendant(minion, sleepers, number):
    argv = [PINCH, "call", "--local", "-c", minion.config_dir, "cmd.run", FAMILY, f"cwd={minion.work}"]
    with Daemon(argv, minion.folder / "log") as job:
        wait_for(lambda: len(sleepers()) == 3, "the command to start")
        os.killpg(job.pid, number)
        wait_for(lambda: not any(map(is_running, sleepers())), "the descendants to end")


def test_one_command_leaves_nothing_to_the_next(minion):
    results = minion.apply("""
        first: {cmd.run: [name: umask, umask: "077"]}
        second: {cmd.run: [name: umask]}
        parricide: {cmd.run: [name: kill -KILL $PPID]}
        late: {cmd.run: [name: sleep 600, timeout: 0.05]}
        last: {cmd.run: [name: ls /proc/$$/fd]}
    """)
    assert [results[name]["changes"]["stdout"] for name in ("first", "second", "last")] == ["0077", "0022", "0\n1\n2"]
    assert results["parricide"]["result"] is False


def test_large_input_and_output_do_not_deadlock(minion):
    text = "x" * 100_000
    assert minion.call("cmd.run", "cat", f"stdin={text}") == text
    assert minion.call("cmd.run", "exec <&-; echo unread", f"stdin={text}") == "unread"


# A process inherits the peak of the one that starts it, so a small one must stand between pytest and pinch.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@pytest.mark.release_only
@pytest.mark.parametrize("size", [200_000_000, pytest.param(10_000_000_000, marks=pytest.mark.soak)])
def test_output_is_capped(minion, size):
    argv = [PINCH, "call", "--local", "-c", minion.config_dir, "--out=json", "state.single", "cmd.run"]
    argv += [f"yes | head -c {size}; exit 7", "output_loglevel=quiet"]
    done = subprocess.run([sys.executable, "-c", PEAK_MEMORY, *argv], capture_output=True, check=True)
    (state,) = json.loads(done.stdout)["local"].values()
    result = state["changes"]
    assert (result["retcode"], state["warnings"]) == (7, ["The command's output was cut at 16 MiB"])
    assert result["stdout"].endswith(f"y\n[output cut at 16 MiB: {size - OUTPUT_MAX} more bytes were dropped]")
    assert int(done.stderr.split()[-1]) < 200 << 10


@pytest.mark.release_only
def test_output_that_is_no_text_is_capped_as_text(minion):
    (state,) = minion.call("state.single", "cmd.run", r"head -c 6000000 /dev/zero | tr '\0' '\377'").values()
    text, note = state["changes"]["stdout"].split("\n")
    assert len(text) == OUTPUT_MAX // 3 + 1
    assert note == f"[output cut at 16 MiB: {6_000_000 - len(text)} more bytes were dropped]"


@pytest.mark.release_only
def test_cut_output_is_never_taken_for_the_whole(minion):
    long = f"head -c {OUTPUT_MAX + 1} /dev/zero"
    minion.state("template", f"{{{{ salt['cmd.run']('{long}') }}}}")
    results = minion.apply(
        f"""
        template: {{file.managed: [name: {minion.work}/a, source: "salt://template", template: jinja]}}
        slot: {{file.managed: [name: {minion.work}/b, contents: '__slot__:salt:cmd.run_stdout("{long}")']}}
        module: {{module.run: [cmd.run_all: [cmd: {long}]]}}
        stateful: {{cmd.run: [name: {long}, stateful: true]}}
        """
    )
    assert [(state["result"], "16 MiB" in state["comment"]) for state in results.values()] == [(False, True)] * 4
    assert list(minion.work.iterdir()) == []
    direct = minion.run("cmd.run_stderr", f"{long} >&2")
    assert (direct.code, "16 MiB" in direct.out + direct.err) == (1, True)
    assert minion.call("cmd.run_stdout", f"{long} >&2; echo whole") == "whole"
    assert minion.call("cmd.retcode", long) == 0


def test_what_yaml_did_not_read_as_text_is_no_command(minion):
    minion.state(
        "main.sls",
        """
        names: {cmd.run: [names: [true, false, null]]}
        check: {test.nop: [check_cmd: [true]]}
        module: {module.run: [cmd.run: [cmd: true]]}
        """,
    )
    results = minion.run("--out", "json", "state.apply", "main").json()["local"].values()
    assert [(state["result"], "not formed as a string" in state["comment"]) for state in results] == [(False, True)] * 5
    single = minion.run("--out", "json", "state.single", "cmd.run", "name=true")
    assert (single.code, single.json()["local"]) == (1, ["ID 'True' is not formed as a string, but is a bool"])


def test_any_bytes_become_text(minion):
    assert minion.call("cmd.run", r"printf 'a\000b\377\355\240\200'") == "a\0b" + "\ufffd" * 4


def test_a_program_that_cannot_start_is_named(minion):
    (minion.work / "plain").touch()
    for program, cause in [("no-such-program", "No such file"), (f"{minion.work}/plain", "Permission denied")]:
        result = minion.run("cmd.run", program, "python_shell=False")
        assert result.code != 0
        assert f"{program}: {cause}" in result.out + result.err


@pytest.mark.parametrize(
    ("text", "cause"), [("#!/bin/sh\r\ntrue\r\n", "CRLF"), ("\ufeff#!/bin/sh\n", "byte order mark")]
)
def test_a_script_saved_on_windows_gets_the_cause(minion, text, cause):
    minion.state("script.sh", text)
    assert cause in minion.apply("s: {cmd.script: [name: 'salt://script.sh']}")["s"]["comment"]


@pytest.mark.release_only
def test_commands_run_where_processes_cannot_share_memory(minion):
    """qemu-user refuses such a clone. The first one, for the stand-in, fails too, so the job stays in the trace."""
    trace = minion.folder / "trace"
    refusing = ["strace", f"-o{trace}", "-etrace=clone", "-einject=clone:error=EINVAL:when=1..2"]
    call = [PINCH, "call", "--local", "-c", minion.config_dir, "--out=txt", "cmd.run", "echo ran"]
    assert run([*refusing, *call]).ok().out == "local: ran\n"
    assert re.search(r"CLONE_VM.*\(INJECTED\)", trace.read_text())
