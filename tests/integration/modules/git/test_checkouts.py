"""Submodules, tags and undo, as the real git sees them."""

import pytest

from support import process
from support.converge import converge

HELPERS = """
    export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@localhost GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@localhost
    commit() { echo $3 >$1/$2; git -C $1 add $2; git -C $1 commit -qm $3; }
"""
FACTS = """
    cd clone; git status -s; git rev-parse --abbrev-ref HEAD @{upstream}
    git show-ref --heads --tags; git remote -v; grep . *
"""
LOCAL_SUBMODULES = "[protocol.file]\nallow = always\n"


def sh(minion, script):
    return process.run(["sh", "-ec", HELPERS + script], cwd=minion.work).ok().out


def undo(minion):
    return minion.pinch("undo", "-c", minion.config_dir, "--out", "json").json()["local"]["refused"]


@pytest.fixture
def latest(minion):
    """Makes the repository `up`, and gives the state that clones it."""
    sh(minion, "git init -q -b main up; commit up file one; commit up other one; git -C up tag moving")
    return lambda more="", url="up": f"{minion.work}/{url}: {{git.latest: [target: {minion.work}/clone, {more}]}}"


def test_a_moved_tag_and_a_new_url_reach_a_clone_with_edits(minion, latest):
    sh(minion, "git clone -q up clone; echo mine >clone/file; git -C up tag -f moving HEAD~")
    converge(minion, latest())
    assert sh(minion, "git -C clone rev-parse moving") == sh(minion, "git -C up rev-parse moving")
    sh(minion, "mv up moved")
    converge(minion, latest(url="moved"))
    assert sh(minion, "git -C clone remote get-url origin; cat clone/file") == f"{minion.work}/moved\nmine\n"


@pytest.mark.parametrize("state", ["latest", "detached"])
def test_submodules_follow_in_a_clone_that_is_at_its_commit(minion, latest, state):
    script = """
        git init -q -b main part; commit part file one
        git -C up -c protocol.file.allow=always submodule -q add ../part; git -C up commit -qm part
        git clone -q $PWD/up clone
    """
    sh(minion, script)
    (minion.work / "gitconfig").write_text(LOCAL_SUBMODULES)
    sls = latest("rev: main, submodules: true").replace("git.latest", f"git.{state}")
    for changes in (True, False):
        (result,) = minion.apply(sls, env={"GIT_CONFIG_GLOBAL": str(minion.work / "gitconfig")}).values()
        assert (result["result"], bool(result["changes"])) == (True, changes)
    assert sh(minion, "cat clone/part/file") == "one\n"


def test_undo_brings_back_what_a_forced_update_discarded(minion, latest):
    sh(minion, "git clone -q up clone; commit clone local work; git -C clone tag mine; echo edit >clone/file")
    sh(minion, "commit up file two; git -C up branch next; mv up moved")
    before = sh(minion, FACTS)
    (result,) = minion.apply(
        latest("rev: next, branch: next, force_reset: true, force_checkout: true", "moved")
    ).values()
    assert result["result"] is True
    assert undo(minion) == {}
    assert sh(minion, FACTS) == before


def test_undo_spares_later_work(minion, latest):
    minion.apply(latest())
    sh(minion, "commit up file two")
    minion.apply(latest())
    sh(minion, "echo later >clone/file; echo later >clone/other")
    assert "uncommitted changes to file" in undo(minion)[f"git:{minion.work}/clone"]
    sh(minion, "git -C clone checkout -q file")
    assert undo(minion) == {}
    assert sh(minion, "cat clone/file clone/other") == "one\nlater\n"

    assert "holds other" in undo(minion)[f"git:{minion.work}/clone"]
    sh(minion, "git -C clone checkout -q other")
    assert undo(minion) == {}
    assert not (minion.work / "clone").exists()


def test_undo_keeps_a_new_clone_with_a_commit_of_its_own(minion, latest):
    commit = "git -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m own"
    minion.apply(f"{latest()}\nwork: {{cmd.run: [name: {commit}, cwd: {minion.work}/clone]}}")
    assert "may exist nowhere else" in undo(minion)[f"git:{minion.work}/clone"]
    sh(minion, "git -C clone reset -q --hard origin/main; echo edit >clone/file; git -C clone stash -q")
    assert "may exist nowhere else" in minion.pinch("undo", "-c", minion.config_dir, "--force").out
    sh(minion, "git -C clone stash drop -q; commit up file two; git -C clone pull -q")
    minion.pinch("undo", "-c", minion.config_dir, "--force").ok()
    assert not (minion.work / "clone").exists()


def test_undo_sees_at_once_what_a_command_left_in_a_new_clone(minion, latest):
    minion.apply(f"""{latest()}
{minion.work}/clone/settings: {{file.managed: [contents: a]}}
touch {minion.work}/clone/zbuilt: cmd.run""")
    assert "holds zbuilt" in undo(minion)[f"git:{minion.work}/clone"]
    sh(minion, "test -e clone/settings; rm clone/zbuilt")
    assert undo(minion) == {}


def test_undo_restores_settings(minion, latest):
    sh(minion, "git -C up config --add a.many 1; git -C up config --add a.many 2")
    before = sh(minion, "git -C up config --local --list")
    repo = f"repo: {minion.work}/up"
    converge(minion, f"a.many: {{git.config_set: [value: x, {repo}]}}\nb.new: {{git.config_set: [value: y2, {repo}]}}")
    assert undo(minion) == {}
    assert sh(minion, "git -C up config --local --list") == before
