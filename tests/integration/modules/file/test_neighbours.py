"""File states find what they name by its whole identity, and leave the rest."""

import os
from pathlib import Path

from support.messy_files import apply_and_settle
from support.minion import write
from support.paths import PINCH
from support.trees import one, sls


def edits(minion, function, cases):
    """Each case is the old text, the arguments and the new text."""
    paths = [write(minion.work / f"f{number}", old) for number, (old, _, _) in enumerate(cases)]
    pairs = zip(paths, cases, strict=True)
    apply_and_settle(minion, {path.name: (function, {"name": str(path), **case[1]}) for path, case in pairs})
    assert [path.read_text() for path in paths] == [new for _, _, new in cases]


def test_a_block_is_found_by_its_whole_name(minion):
    given = {"marker_start": "start a1", "marker_end": "end a1", "content": "new", "append_if_not_found": True}
    others = [f"start {name}\nold\nend {name}\n" for name in ("a10", "a1.example", "a1-test", "a1 test")]
    others.append("restart a1\n")
    cases = [(other, given, other + "start a1\nnew\nend a1\n") for other in others]
    for frame in ("  <!-- start a1 -->\n{}\n  <!-- end a1 -->\n", "start a1 (do not edit)\n{}\n\tend a1\n"):
        cases.append((frame.format("old"), given, frame.format("new")))
    remarked = "start a1 (managed)\n{}\nend a1 (managed)\n"
    cases.append((remarked.format("old"), given, remarked.format("new")))
    beside = "start a1 test\nold\nend a1\nstart a1 here\n{0}\nend a1 there\nstart a1\n{0}\nend a1\n"
    cases.append((beside.format("old"), given, beside.format("new")))
    edits(minion, "file.blockreplace", cases)


def test_a_key_is_found_however_it_is_spaced(minion):
    given = {"key": "a", "value": "new", "append_if_not_found": True}
    frames = [("=", "ab=1\na = {}\n"), (" = ", "\ta={}\n"), (" ", "a\t{}\nMatch x\n  a other\n")]
    cases = [(frame.format("old"), {**given, "separator": mark}, frame.format("new")) for mark, frame in frames]
    edits(minion, "file.keyvalue", cases)


def test_a_part_of_a_line_is_not_the_line(minion):
    given = {"text": "allow 10.0.0.1", "ignore_whitespace": False}
    cases = [(old, given, old + "allow 10.0.0.1\n") for old in ("allow 10.0.0.10\n", "#allow 10.0.0.1\n")]
    edits(minion, "file.append", cases)


def test_clean_backs_up_what_it_removes(minion):
    minion.state("tree/file", "new")
    minion.state("tree/folder/file", "new")
    names = ["stray", "strays/below", "file/below", "folder"]
    for name in names:
        write(minion.work / name, name)
    assert one(minion, "file.recurse", name=minion.work, source="salt://tree", clean=True, backup="minion")["result"]
    for name in names:
        (backup,) = minion.call("file.list_backups", minion.work / name).values()
        assert Path(backup["Location"]).read_text() == name


def test_an_empty_folder_wins_over_a_later_sources_file(minion):
    (minion.file_root / "first/entry").mkdir(parents=True)
    minion.state("second/entry", "a file")
    sources = ["salt://first", "salt://second"]
    assert one(minion, "file.recurse", name=minion.work, source=sources, merge=True, include_empty=True)["result"]
    assert (minion.work / "entry").is_dir()


def test_a_new_file_has_the_times_that_were_given(minion):
    assert one(minion, "file.touch", name=minion.work / "new", atime=1000, mtime=2000)["result"]
    status = os.stat(minion.work / "new")
    assert (status.st_atime, status.st_mtime) == (1000, 2000)


def test_a_copy_keeps_a_file_that_is_held_open(minion):
    for below in ("", "log"):
        path = write(minion.work / "to/log", "old\n")
        write(minion.work / "from/log", "new\n")
        with open(path, "a") as held:
            paths = {"name": minion.work / "to" / below, "source": minion.work / "from" / below}
            assert one(minion, "file.copy", force=True, **paths)["result"]
            held.write("later\n")
        assert (path.read_text(), os.listdir(path.parent)) == ("new\nlater\n", ["log"])


def test_where_root_is_refused_the_owner_writes(root, root_minion):
    root.sh("useradd ann && install -d -o ann -g ann /srv/share")
    owner = {"user": "ann", "group": "ann", "makedirs": True}
    root_minion.state(
        "main.sls",
        sls(
            full=("file.managed", {"name": "/srv/share/a/full", "contents": "x", **owner}),
            empty=("file.managed", {"name": "/srv/share/a/empty", **owner}),
            link=("file.symlink", {"name": "/srv/share/a/link", "target": "full", **owner}),
            roots=("file.managed", {"name": "/srv/roots", "contents": "x"}),
        ),
    )
    # Root without these capabilities is refused as under root_squash.
    squashed = ["setpriv", "--bounding-set", "-dac_override,-chown,-fowner"]
    root.run([*squashed, PINCH, "call", "--local", "-c", root_minion.config_dir, "state.apply", "main"]).ok()
    owners = root.run(["sh", "-c", "stat -c %U:%G /srv/share/a/* /srv/roots"]).ok().out.split()
    assert owners == ["ann:ann"] * 3 + ["root:root"]
