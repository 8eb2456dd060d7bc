"""A fault at each system call of a change, injected by strace."""

import collections
import json
import os
import re
import shutil

import pytest

from support import process
from support.paths import BUILD
from support.trees import snapshot

# LeakSanitizer does not run under ptrace.
pytestmark = pytest.mark.release_only

OLD, NEW = b"old line\n" * 3, b"the new and longer line\n" * 3
# These cannot fail, or stand for the allocator's and the clock's needs.
NOT_INJECTED = {"getppid", "geteuid", "getegid", "umask", "brk", "mmap", "munmap", "getrandom", "clock_gettime"}
# OpenSSL starts through pthread_once, and glibc aborts on an error that the kernel never gives there.
NOT_INJECTED |= {"futex"}
# A kill before any other call leaves what a kill before the next of these does.
CHANGING = {"mkdir", "openat", "write", "fsync", "fchownat", "fchmod", "fsetxattr", "renameat"}


class Trial:
    def __init__(self, folder, kind):
        self.folder = folder
        self.work = folder / "work"
        self.kind = kind
        self.before = self.reset()
        self.run().ok()
        self.after = snapshot(self.work)
        assert self.after["file"]["content"] == NEW
        self.calls = list(self._traced_calls())

    def reset(self):
        for name in ("work", "cache"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self.work.mkdir()
        (self.folder / "source").write_bytes(NEW)
        file = self.work / "file"
        if self.kind != "new":
            file.write_bytes(OLD)
            os.chown(file, 1, 2)
            file.chmod(0o640)
            os.setxattr(file, "user.note", b"kept")
        if self.kind == "linked":
            os.link(file, self.work / "other")
        return snapshot(self.work)

    def run(self, *options):
        arguments = {"name": str(self.work / "file"), "source": str(self.folder / "source"), "mode": "0660", "user": 3}
        program = [
            BUILD / "tests/integration/modules/file/one_state",
            self.folder / "cache",
            "file.managed",
            json.dumps(arguments),
        ]
        return process.run(["strace", "-o", self.folder / "trace", *options, *program])

    def _traced_calls(self):
        counts = collections.Counter()
        for name in re.findall(r"^(\w+)\(", (self.folder / "trace").read_text(), re.MULTILINE):
            counts[name] += 1
            if counts["getppid"] == 1 and name not in NOT_INJECTED:
                yield name, counts[name]

    def each(self, fault, only=None):
        faster = ["-f", "--seccomp-bpf"] if fault.startswith("error") else []
        for name, number in self.calls:
            if not only or name in only:
                self.reset()
                result = self.run(*faster, "-e", f"trace={name}", "-e", f"inject={name}:{fault}:when={number}")
                yield f"{name} #{number}", result, snapshot(self.work)


@pytest.mark.parametrize("kind", ["new", "plain", "linked"])
def test_a_failure_leaves_the_old_file_and_no_other(tmp_path, kind):
    trial = Trial(tmp_path, kind)
    failed = set()
    for call, result, left in trial.each("error=ENOSPC"):
        assert (result.code, left) in [(0, trial.after), (1, trial.before)], f"{call}\n{result}"
        if result.code == 1:
            failed.add(call.split()[0])
            assert "No space left on device" in result.out and str(tmp_path) in result.out, f"{call}\n{result}"
    assert failed >= {"openat", "read", "write", "fsync", "close", "fchownat", "fchmod"}


@pytest.mark.parametrize("kind", ["plain", "linked"])
def test_an_interrupted_call_is_made_again(tmp_path, kind):
    trial = Trial(tmp_path, kind)
    for call, result, left in trial.each("error=EINTR", {"openat", "read", "write", "fsync", "renameat", "fchmod"}):
        assert (result.code, left) == (0, trial.after), f"{call}\n{result}"


def test_a_file_that_is_gone_for_a_moment_is_not_taken_for_new(tmp_path):
    """As on pmxcfs, while another program renames onto it."""
    trial = Trial(tmp_path, "plain")
    for call, result, left in trial.each("error=ENOENT", {"newfstatat"}):
        assert (result.code, left) in [(0, trial.after), (1, trial.before)], f"{call}\n{result}"


@pytest.mark.parametrize("kind", ["new", "plain"])
def test_a_kill_leaves_the_old_or_the_new_file_and_undo_the_old(minion, kind):
    trial = Trial(minion.folder, kind)
    minion.configure(root_dir="/", cachedir=str(minion.folder / "cache"))
    seen = set()
    for call, result, left in trial.each("signal=KILL", CHANGING):
        assert result.code != 0, call
        assert left.get("file") in [trial.before.get("file"), trial.after["file"]], call
        seen.add(left.get("file") == trial.after["file"])
        if left.get("file") == trial.after["file"]:
            minion.pinch("undo", "-c", minion.config_dir).ok()
            assert snapshot(trial.work) == trial.before, call
    assert seen == {False, True}


def test_undo_mends_a_kill_during_a_write_in_place(minion):
    trial = Trial(minion.folder, "linked")
    minion.configure(root_dir="/", cachedir=str(minion.folder / "cache"))
    mended = 0
    for call, _, left in trial.each("signal=KILL", CHANGING - {"openat"}):
        if left != trial.before:
            minion.pinch("undo", "-c", minion.config_dir).ok()
            assert snapshot(trial.work) == trial.before, call
            mended += 1
    assert mended >= 3
