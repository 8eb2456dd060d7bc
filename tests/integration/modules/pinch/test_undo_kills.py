"""Undo gives the first host back, also when the run or the undo is killed at a random system call."""

import collections
import random
import re
import shutil
from pathlib import Path

import pytest

from integration.modules.pinch.test_undo import furnish, history, random_state
from integration.modules.sample import test_sample
from support import process
from support.minion import write
from support.trees import sls, snapshot

# LeakSanitizer does not run under ptrace.
pytestmark = pytest.mark.release_only

# A kill before any other call leaves what a kill before the next of these does.
CHANGING = "write,pwrite64,fsync,mkdirat,unlinkat,renameat,renameat2,linkat,symlinkat,mknodat,fchownat,fchmod,utimensat"


@pytest.fixture
def minion(minion, monkeypatch):
    monkeypatch.setattr(process, "SYSTEM_PATH", f"{Path(test_sample.__file__).parent}:{process.SYSTEM_PATH}")
    minion.program = test_sample.PROGRAM
    minion.configure(pinch={"fsync": False})
    return minion


def traced(minion, words, kill=None, is_certain=True):
    """Returns the calls that it made, each with its number among those of its name."""
    trace = minion.folder / "trace"
    injection = ["-e", f"inject={kill[0]}:signal=KILL:when={kill[1]}"] if kill else []
    tracer = ["strace", "-f", "-b", "execve", "-o", trace, "-e", f"trace={CHANGING}", *injection]
    process.run([*tracer, minion.program, *words, "-c", minion.config_dir])
    assert not (kill and is_certain) or "killed by SIGKILL" in trace.read_text(), kill
    counts, calls = collections.Counter(), []
    for pid, name in re.findall(r"^(\d+) +(\w+)\(", trace.read_text(), re.MULTILINE):
        counts[pid, name] += 1
        calls.append((name, counts[pid, name]))
    return calls


def random_change(chance, work, with_tools):
    setting = {"name": chance.choice("xy"), "folder": f"{work}/settings", "value": chance.choice(["1", "2", None])}
    return ("sample.setting", setting) if with_tools and chance.random() < 0.3 else random_state(chance, work)


def fresh_host(minion):
    for folder in (minion.work, minion.cache_dir):
        shutil.rmtree(folder, ignore_errors=True)
    furnish(minion.work)
    write(minion.work / "settings/x", "0")
    return comparable(minion.work)


def comparable(work):
    """The journal does not know the names of a hard link that the run left alone."""
    found = snapshot(work)
    del found["d/twin"]
    return {name: {**entry, "links": None} for name, entry in found.items()}


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 150), marks=pytest.mark.soak)])
def test_a_kill_at_any_call_loses_nothing(minion, seeds):
    apply, undo = ["call", "--local", "state.apply", "main"], ["undo"]
    for seed in seeds:
        chance = random.Random(seed)
        with_tools = seed % 2 == 1
        states = {f"s{index}": random_change(chance, minion.work, with_tools) for index in range(8)}
        minion.state("main.sls", sls(**states))
        before = fresh_host(minion)
        applying, undoing = traced(minion, apply), traced(minion, undo)
        assert comparable(minion.work) == before, (seed, states)
        if with_tools:
            # The process that starts a tool writes too, and killing that would leave the tool to race with undo.
            applying, undoing = ([call for call in calls if call[0] != "write"] for calls in (applying, undoing))
        for kills_run, kills_undo in [(True, False), (False, True), (False, True), (True, True)]:
            fresh_host(minion)
            kills = (chance.choice(applying) if kills_run else None, chance.choice(undoing) if kills_undo else None)
            traced(minion, apply, kills[0])
            if kills_undo:
                traced(minion, undo, kills[1], is_certain=not kills_run)
            last = minion.pinch(*undo, "-c", minion.config_dir)
            assert last.code == 0 or "There is no run to undo" in last.err, (seed, kills, last.out, last.err, states)
            assert comparable(minion.work) == before, (seed, kills, last.out, states)
            assert {run["status"] for run in history(minion) if not run["undoes"]} <= {"undone"}, (seed, kills)


LOOK = "sort /etc/passwd /etc/group /etc/aliases; find /srv/site -printf '%p %u %g %m\\n' | sort"


def random_account_change(chance):
    user, group = chance.choice(["ann", "bob"]), chance.choice(["crew", "guests"])
    return chance.choice(
        [
            ("user.present", {"name": user, "shell": chance.choice(["/bin/sh", "/bin/false"]), "createhome": False}),
            ("user.present", {"name": user, "optional_groups": [group], "createhome": False}),
            ("user.absent", {"name": user}),
            ("group.present", {"name": group}),
            ("group.absent", {"name": group}),
            ("alias.present", {"name": user, "target": group}),
            ("file.managed", {"name": f"/srv/site/{group}", "user": user, "contents": "x"}),
        ]
    )


@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 40), marks=pytest.mark.soak)])
def test_accounts_and_their_files_come_back_after_a_killed_undo(root, root_minion, seeds):
    root.sh("useradd ann; groupadd crew; mkdir /srv/site; echo 'ann: root' >/etc/aliases")
    before = root.sh(LOOK)
    undo = [root_minion.program, "undo", "-c", root_minion.config_dir]
    for seed in seeds:
        chance = random.Random(seed)
        states = {f"s{index}": random_account_change(chance) for index in range(6)}
        root_minion.apply(sls(**states))
        # Undo saves its progress with this call, before and after each step.
        kill = f"inject=pwrite64:signal=KILL:when={chance.randint(1, 8)}"
        root.run(["strace", "-f", "-b", "execve", "-o", "/dev/null", "-e", "trace=pwrite64", "-e", kill, *undo])
        last = root.run(undo)
        assert last.code == 0 or "There is no run to undo" in last.err, (seed, last.out, last.err, states)
        assert root.sh(LOOK) == before, (seed, last.out, states)
