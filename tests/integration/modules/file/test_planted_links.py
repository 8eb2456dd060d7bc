"""As root, pinch does not follow another user's link to what that user may not write."""

import os

import pytest

from support.trees import one, sls, snapshot, verdicts

USER = 1


@pytest.fixture
def home(minion):
    """A user's folder with links to root's files."""
    safe, home = minion.work / "safe", minion.work / "home"
    for folder in (safe, home):
        folder.mkdir()
    (safe / "file").write_text("root's\n")
    (safe / "file").chmod(0o600)
    for name, target in [("file", safe / "file"), ("folder", safe), ("dangling", safe / "new"), ("chain", "file")]:
        (home / name).symlink_to(target)
        os.lchown(home / name, USER, USER)
    os.lchown(home / "chain", 0, 0)
    os.chown(home, USER, USER)
    return home


def test_no_state_goes_through_them(minion, home):
    minion.state("tree/file", "x")
    states = {}
    for index, path in enumerate(f"{home}/{name}" for name in ["file", "chain", "dangling", "folder/file", "folder/a"]):
        states[f"managed{index}"] = ("file.managed", {"name": path, "contents": "x", "makedirs": True})
        states[f"owner{index}"] = ("file.managed", {"name": path, "user": USER})
        states[f"append{index}"] = ("file.append", {"name": path, "text": "x"})
        states[f"touch{index}"] = ("file.touch", {"name": path})
        states[f"serialize{index}"] = ("file.serialize", {"name": path, "dataset": [1]})
        states[f"decode{index}"] = ("file.decode", {"name": path, "encoded_data": "eA=="})
    inside = f"{home}/folder/file"
    states.update(
        absent=("file.absent", {"name": inside}),
        symlink=("file.symlink", {"name": inside, "target": "x", "force": True}),
        hardlink=("file.hardlink", {"name": f"{home}/second", "target": f"{home}/file"}),
        copy_onto=("file.copy", {"name": inside, "source": "/etc/passwd", "force": True}),
        copy_from=("file.copy", {"name": f"{home}/copy", "source": f"{home}/file"}),
        source=("file.managed", {"name": f"{home}/copy", "source": inside}),
        rename=("file.rename", {"name": f"{home}/moved", "source": inside}),
        directory=("file.directory", {"name": f"{home}/folder", "user": USER, "recurse": ["user"]}),
        followed=("file.directory", {"name": str(home), "mode": 777, "recurse": ["mode"], "follow_symlinks": True}),
        clean=("file.directory", {"name": f"{home}/folder", "clean": True}),
        recurse=("file.recurse", {"name": f"{home}/folder", "source": "salt://tree"}),
        tidied=("file.tidied", {"name": str(home), "followlinks": True}),
    )
    before = snapshot(minion.work / "safe", stamps=True)
    for name, state in minion.apply(sls(**states)).items():
        assert state["result"] is False and "Refusing to follow the symbolic link" in state["comment"], name
    assert snapshot(minion.work / "safe", stamps=True) == before


def test_a_closed_folder_guards_an_open_file(minion, home):
    (minion.work / "safe/file").chmod(0o666)
    states = sls(
        read=("file.managed", {"name": f"{home}/copy", "source": f"{home}/file"}),
        write=("file.append", {"name": f"{home}/file", "text": "x"}),
    )
    for mode, allowed in [(0o700, False), (0o711, True)]:
        (minion.work / "safe").chmod(mode)
        assert verdicts(minion.apply(states)) == dict.fromkeys(["read", "write"], (allowed, allowed))


def test_recursion_and_removal_change_only_the_links(minion, home):
    before = snapshot(minion.work / "safe", stamps=True)
    assert one(minion, "file.directory", name=home, user=2, mode=777, recurse=["user", "mode"])["result"]
    assert one(minion, "file.managed", name=home / "file", contents="x", follow_symlinks=False)["result"]
    assert one(minion, "file.absent", name=home)["result"]
    assert snapshot(minion.work / "safe", stamps=True) == before


def test_a_link_to_the_users_own_file_is_followed(minion, home):
    os.chown(minion.work / "safe/file", USER, USER)
    assert one(minion, "file.managed", name=home / "file", contents="new", mode=640)["result"]
    assert (minion.work / "safe/file").read_text() == "new\n"


def test_a_folder_state_does_not_make_a_link_look_planted(minion):
    (minion.work / "data/old").mkdir(parents=True)
    (minion.work / "link").symlink_to("data")
    states = sls(
        folder=("file.directory", {"name": f"{minion.work}/link", "user": "daemon", "recurse": ["user"]}),
        file=("file.managed", {"name": f"{minion.work}/link/file", "user": "daemon"}),
    )
    assert verdicts(minion.apply(states)) == {"folder": (True, True), "file": (True, True)}
    assert verdicts(minion.apply(states)) == {"folder": (True, False), "file": (True, False)}
    assert (minion.work / "data/old").owner() == "daemon"


def test_a_hard_link_is_not_written_through(minion, home):
    os.link(minion.work / "safe/file", home / "hard")
    assert "it is a hard link" in one(minion, "file.managed", name=home / "hard", contents="x", user=USER)["comment"]
    assert (minion.work / "safe/file").read_text() == "root's\n"
