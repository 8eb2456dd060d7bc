"""The journal, pinch undo and pinch history."""

import hashlib
import os
import random
import signal

import msgpack
import pytest

from support import process
from support.minion import write
from support.paths import PINCH
from support.trees import one, sls, snapshot


def undo(minion, *words):
    result = minion.pinch("undo", "-c", minion.config_dir, "--out", "json", *words)
    report = result.json()["local"]
    assert result.code == (0 if report["result"] else 1)
    return report


def history(minion):
    return minion.pinch("history", "-c", minion.config_dir, "--out", "json").ok().json()["local"]


def furnish(work):
    for name in ["a", "b", "d/a", "d/e/a", "e/caf\udce9"]:
        write(work / name, f"{name}\n".encode(errors="surrogateescape"))
    write(work / "d/large", bytes(range(256)) * 100)
    (work / "c").symlink_to("d")
    os.mkfifo(work / "e/pipe")
    os.link(work / "d/a", work / "d/twin")
    for name in ["a", "d/e"]:
        os.chown(work / name, 0, 2)
        (work / name).chmod(0o2750)
        os.setxattr(work / name, "user.note", b"\xff\0")
        process.run(["setfacl", "-m", "u:bin:r", work / name]).ok()


def random_state(chance, work):
    name, other = (f"{work}/{chance.choice(['a', 'b', 'c', 'd', 'e', 'c/a', 'd/a', 'd/e', 'f/g'])}" for _ in range(2))
    forced = {"name": name, "force": True, "makedirs": True}
    return chance.choice(
        [
            ("file.managed", {"name": name, "contents": chance.random(), "makedirs": True, "mode": 604}),
            ("file.append", {"name": name, "text": "more"}),
            ("file.directory", {**forced, "group": 3, "mode": 700, "recurse": ["group", "mode"]}),
            ("file.absent", {"name": name}),
            ("file.symlink", {**forced, "target": other}),
            ("file.hardlink", {**forced, "target": other}),
            ("file.copy", {**forced, "source": other}),
            ("file.rename", {**forced, "source": other}),
        ]
    )


@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 600), marks=pytest.mark.soak)])
def test_any_run_is_taken_back(minion, seeds):
    for seed in seeds:
        chance, work = random.Random(seed), minion.work / str(seed)
        furnish(work)
        before, twin = snapshot(work), (work / "d/twin").stat()
        states = {f"s{index}": random_state(chance, work) for index in range(8)}
        minion.apply(sls(**states))
        after = snapshot(work, stamps=True)
        if not (work / "d/a").exists() or not os.path.samestat((work / "d/a").lstat(), twin):
            del before["d/twin"]
        announced = undo(minion, "--dry-run")
        assert snapshot(work, stamps=True) == after
        report = undo(minion)
        assert (report["refused"], report["kept"], report["changes"]) == ({}, {}, announced["changes"]), (seed, states)
        # The journal does not know the names of a hard link that the run left alone.
        restored = {name: found for name, found in snapshot(work).items() if name in before or name != "d/twin"}
        for found in (*before.values(), *restored.values()):
            found.pop("links", None)
        assert restored == before, (seed, states)


def test_hard_links_and_times_come_back(minion):
    furnish(minion.work)
    os.utime(minion.work / "b", (5, 5))
    os.utime(minion.work / "d/a", (7, 7))
    before = snapshot(minion.work)
    minion.apply(
        sls(gone=("file.absent", {"name": f"{minion.work}/d"}), touched=("file.touch", {"name": f"{minion.work}/b"}))
    )
    undo(minion)
    assert [(minion.work / name).stat().st_mtime for name in ["b", "d/a"]] == [5, 7]
    assert snapshot(minion.work) == before


def test_a_file_that_changed_since_is_refused_until_forced(minion):
    one_file, other = (write(minion.work / name, "old\n") for name in ("one", "other"))
    minion.apply(
        sls(**{file.name: ("file.managed", {"name": str(file), "contents": "new"}) for file in (one_file, other)})
    )
    status = one_file.stat()
    one_file.write_text("own\n")
    os.utime(one_file, ns=(status.st_atime_ns, status.st_mtime_ns))
    result = minion.pinch("undo", "-c", minion.config_dir)
    assert result.code == 1 and f"refused   {one_file}: it has changed since" in result.out
    assert (one_file.read_text(), other.read_text()) == ("own\n", "new\n")
    assert undo(minion, "--dry-run")["held_back"] == {str(other): "restored"}
    assert [run["status"] for run in history(minion)] == ["finished"]

    assert undo(minion, "--partial")["result"] is False
    assert (one_file.read_text(), other.read_text()) == ("own\n", "old\n")
    assert history(minion)[1]["status"] == "partial"

    assert undo(minion, "--force")["changes"] == {str(one_file): "restored"}
    assert one_file.read_text() == "old\n"
    undo(minion, history(minion)[0]["jid"])
    assert one_file.read_text() == "own\n"


def test_undo_goes_back_run_by_run(minion):
    file = minion.work / "file"
    for text in ("first", "second", "second"):
        one(minion, "file.managed", name=file, contents=text)
    one(minion, "file.managed", "test=True", name=file, contents="dry")
    one(minion, "file.managed", name=minion.work / "no/folder")
    assert [(run["status"], run["files"]) for run in history(minion)] == [("finished", 1)] * 2
    journals = minion.cache_dir / "pinch/undo"
    assert not any(path.stat().st_mode & 0o077 for path in [journals, *journals.rglob("*")])
    undo(minion)
    assert file.read_text() == "first\n"
    undo(minion)
    assert not file.exists()
    assert [run["status"] for run in history(minion) if not run["undoes"]] == ["undone"] * 2
    assert "There is no run to undo" in minion.pinch("undo", "-c", minion.config_dir).err
    assert "no journal of job ../x" in minion.pinch("undo", "-c", minion.config_dir, "../x").err


def test_commands_are_listed_and_their_files_stay(minion):
    states = sls(
        before=("cmd.run", {"name": "true"}),
        file=("file.managed", {"name": f"{minion.work}/new/file", "contents": "x", "makedirs": True}),
        skipped=("cmd.run", {"name": "false", "unless": "true"}),
        after=("cmd.run", {"name": f"cd {minion.work}/new; echo more >>file; touch data"}),
    )
    minion.apply(states)
    report = undo(minion)
    assert report["irreversible"] == [{"function": "cmd.run", "id": name} for name in ("before", "after")]
    assert report["kept"] == {f"{minion.work}/new": "the folder is not empty"}
    assert list(snapshot(minion.work)) == ["new", "new/data"]


def test_a_killed_run_is_taken_back(minion):
    file = write(minion.work / "file", "old\n")
    wait = ("cmd.run", {"name": f"touch {minion.folder}/reached; sleep 600"})
    minion.state("main.sls", sls(file=("file.managed", {"name": str(file), "contents": "new"}), wait=wait))
    run = minion.start("state.apply", "main", program=(PINCH, "call", "--local"))
    process.wait_for((minion.folder / "reached").exists, "the run to reach its command")
    assert history(minion)[0]["status"] == "running"
    assert minion.pinch("undo", "-c", minion.config_dir).code == 1 and file.read_text() == "new\n"
    os.kill(run.pid, signal.SIGKILL)
    process.wait_for(lambda: history(minion)[0]["status"] == "interrupted", "the run to end")
    assert undo(minion)["irreversible"] == [{"function": "cmd.run", "id": "wait"}]
    assert file.read_text() == "old\n"


def test_the_journals_keep_to_their_room_and_undo_loses_nothing(minion):
    minion.configure(pinch={"undo_megabytes": 1})
    for index in range(8):
        one(minion, "file.absent", name=write(minion.work / "file", bytes([index]) * 200_000))
    assert sum(path.stat().st_size for path in (minion.cache_dir / "pinch/undo").rglob("*")) < 2**20
    undo(minion)
    assert (minion.work / "file").read_bytes() == b"\7" * 200_000

    large = write(minion.work / "large", b"x" * 300_000)
    states = sls(
        copy=("file.copy", {"name": f"{minion.work}/copy", "source": str(large)}),
        gone=("file.absent", {"name": str(large)}),
    )
    assert "its old content is not saved" in minion.apply(states)["gone"]["warnings"][0]
    assert list(undo(minion, "--force")["refused"]) == [f"{minion.work}/copy", str(large)]
    assert (minion.work / "copy").stat().st_size == 300_000

    for index in range(3000):
        write(minion.work / f"many/{index}", "")
    assert "the journal is full" in one(minion, "file.absent", name=minion.work / "many")["warnings"][0]
    report = undo(minion)
    assert (report["journal_full"], list(report["refused"]), report["changes"]) == (True, ["journal"], {})
    assert history(minion)[0]["status"] == "incomplete"


def test_a_run_goes_on_without_a_journal(minion):
    write(minion.cache_dir / "pinch/undo", "not a folder")
    result = minion.run("file.touch", minion.work / "file").ok()
    assert "cannot be undone" in result.err and (minion.work / "file").exists()
    (minion.cache_dir / "pinch/undo").unlink()
    minion.configure(pinch={"undo": False})
    minion.call("file.remove", minion.work / "file")
    assert history(minion) == []


def test_a_journal_that_is_damaged_or_too_new_is_refused(minion):
    def state(content):
        digest = hashlib.sha256(content).hexdigest()
        return {"mode": 0o100644, "uid": 0, "gid": 0, "atime": [1, 0], "mtime": [1, 0], "size": 4, "sha256": digest}

    def store(jid, version, content):
        records = [
            {"version": version, "jid": jid, "time": 1.0, "run": True, "undoes": None},
            {"before": str(file), "is": state(b"old\n"), "whole": True, "state": "tag", "content": content},
            {"after": str(file), "is": state(b"new\n")},
        ]
        log = b"".join(len(frame).to_bytes(4, "big") + frame for frame in map(msgpack.packb, records))
        write(minion.cache_dir / "pinch/undo" / jid / "log", log + b"\0\0\0\x50cut short")

    file = write(minion.work / "file", "new\n")
    store("later", 99, b"old\n")
    assert "has format 99" in minion.pinch("undo", "-c", minion.config_dir, "later").err
    store("damaged", 1, b"odd\n")
    assert undo(minion, "damaged")["refused"] == {str(file): "its copy in the journal is damaged"}
    store("sound", 1, b"old\n")
    assert undo(minion, "sound")["states"] == ["tag"]
    assert file.read_text() == "old\n"


def test_undo_from_the_master(minion, mock_master):
    minion.configure(**mock_master.minion_settings)
    minion.start()
    mock_master.wait_for_minion()
    file = write(minion.work / "file", "old\n")
    jid = mock_master.run("state.single", "file.managed", f"name={file}", "contents=new")["jid"]
    assert [run["jid"] for run in mock_master.run("pinch.history")["return"]] == [jid]
    assert mock_master.run("pinch.undo", jid, "test=True")["return"]["changes"] and file.read_text() == "new\n"
    assert mock_master.run("pinch.undo", int(jid[:18]))["retcode"] != 0
    assert mock_master.run("pinch.undo", jid)["retcode"] == 0 and file.read_text() == "old\n"
