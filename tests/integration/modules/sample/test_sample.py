"""A new module is one folder. It gets watch, dry runs, the policy, rehearsals and undo with no edit elsewhere."""

import json
import os
import signal
from pathlib import Path

import msgpack
import pytest

from integration.confinement.test_policy import refused, set_policy
from integration.confinement.test_rehearse import rehearse
from integration.modules.pinch.test_undo import history, undo
from support import process
from support.minion import write
from support.paths import BUILD, RUN_RECORD

PROGRAM = BUILD / "pinch-with-sample"


@pytest.fixture(autouse=True)
def with_samplectl(monkeypatch):
    monkeypatch.setattr(process, "SYSTEM_PATH", f"{Path(__file__).parent}:{process.SYSTEM_PATH}")


@pytest.fixture
def minion(minion):
    minion.program = PROGRAM
    return minion


@pytest.fixture
def root_minion(root_minion):
    root_minion.program = PROGRAM
    return root_minion


def settings(folder, **values):
    return "".join(f"{name}: {{sample.setting: [folder: {folder}, value: {values[name]}]}}\n" for name in values)


def stored(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def outcomes(results):
    return {name: (state["result"], state["changes"]) for name, state in results.items()}


def test_a_dry_run_foretells_the_real_one(minion):
    write(minion.work / "colour", "red")
    states = settings(minion.work, colour="blue")
    changes = {"colour": {"old": "red", "new": "blue"}}
    assert outcomes(minion.apply(states, "test=True")) == {"colour": (None, changes)}
    assert (stored(minion.work), history(minion)) == ({"colour": "red"}, [])
    assert outcomes(minion.apply(states)) == {"colour": (True, changes)}
    assert outcomes(minion.apply(states)) == {"colour": (True, {})}
    assert (stored(minion.work), len(history(minion))) == ({"colour": "blue"}, 1)


def test_it_watches_and_is_watched(minion):
    work = minion.work
    watchers = (
        f"worker: {{sample.running: [folder: {work}, watch: [sample: colour]]}}\n"
        f"command: {{cmd.wait: [name: 'echo ran >>{work}/command', watch: [sample: colour]]}}\n"
        f"no reaction: {{sample.setting: [name: none, folder: {work}, watch: [sample: colour]]}}\n"
    )
    for _ in range(2):
        minion.apply(watchers + settings(work, colour="red"))
        assert stored(work) == {"colour": "red", "worker.log": "start\n", "command": "ran\n"}
    changed = watchers + settings(work, colour="blue")
    assert outcomes(minion.apply(changed, "test=True"))["worker"] == (None, {"worker": "restart"})
    assert outcomes(minion.apply(changed))["no reaction"] == (True, {})
    assert stored(work) == {"colour": "blue", "worker.log": "start\nrestart\n", "command": "ran\nran\n"}


def test_the_policy_holds_and_a_dry_run_foresees_it(minion):
    set_policy(minion, f"protect_paths: [{minion.work}/locked]")
    states = settings(minion.work, locked="a", free="b")
    dry, real = minion.apply(states, "test=True"), minion.apply(states)
    assert refused(dry) == refused(real) == {"locked"}
    assert dry["locked"]["comment"] == real["locked"]["comment"]
    assert "policy protects" in minion.run("sample.set", "locked", minion.work, "a").err
    assert stored(minion.work) == {"free": "b"}

    set_policy(minion, f"protect_paths: [{minion.work}]")
    for words in (["--dry-run"], []):
        assert "policy protects" in undo(minion, *words)["refused"]["sample:free"]
    assert stored(minion.work) == {"free": "b"}


def test_a_rehearsal_runs_the_tool_in_the_copy_and_predicts_what_is_live(root, root_minion):
    root.write("/etc/sample/colour", "red")
    states = settings("/etc/sample", colour="blue") + "worker: {sample.running: [folder: /etc/sample]}"
    results, files = rehearse(root_minion, states)
    assert outcomes(results) == {
        "colour": (True, {"colour": {"old": "red", "new": "blue"}}),
        "worker": (None, {"worker": "start"}),
    }
    assert results["worker"]["rehearsal"] == "predicted"
    assert [path for path in files if path.startswith("/etc/sample/")] == ["/etc/sample/colour"]
    assert "+blue" in files["/etc/sample/colour"]["diff"]
    assert (stored(root.path("/etc/sample")), history(root_minion)) == ({"colour": "red"}, [])


def test_undo_its_dry_run_and_undoing_the_undo(minion):
    work = minion.work
    before = {"changed": "old", "removed": "old", "same": "old"}
    for name, value in before.items():
        write(work / name, value)
    again = f"again: {{sample.setting: [name: changed, folder: {work}, value: newer]}}\n"
    file = f"{work}/file: {{file.managed: [contents: text]}}\n"
    minion.apply(settings(work, changed="new", removed="null", added="new", same="old") + again + file)
    after = {"changed": "newer", "added": "new", "same": "old", "file": "text\n"}
    changes = {
        "sample:changed": "restored",
        "sample:removed": "restored",
        "sample:added": "removed",
        f"{work}/file": "removed",
    }
    assert (undo(minion, "--dry-run")["changes"], stored(work)) == (changes, after)
    report = undo(minion)
    assert (report["changes"], report["irreversible"], stored(work)) == (changes, [], before)
    states = {key.split("_|-")[1] for key in report["states"]}
    assert states == {"changed", "again", "removed", "added", f"{work}/file"}
    assert undo(minion, history(minion)[0]["jid"])["result"] is True
    assert stored(work) == after


def test_undo_lists_what_is_live_and_takes_back_a_function(minion):
    minion.call("sample.set", "colour", minion.work, "red")
    minion.apply(f"worker: {{sample.running: [folder: {minion.work}]}}")
    assert undo(minion)["irreversible"] == [{"function": "sample.running", "id": "worker"}]
    assert undo(minion)["changes"] == {"sample:colour": "removed"}
    minion.apply(f"call: {{module.run: [sample.set: [colour, {minion.work}, red]]}}")
    report = undo(minion)
    assert (report["changes"], report["irreversible"]) == ({"sample:colour": "removed"}, [])
    assert stored(minion.work) == {"worker.log": "start\n"}


def test_undo_refuses_what_has_changed_since_unless_forced(minion):
    write(minion.work / "colour", "red")
    minion.apply(settings(minion.work, colour="blue", size="large"))
    write(minion.work / "colour", "green")
    for words in (["--dry-run", "--partial"], ["--partial"]):
        assert (undo(minion)["changes"], stored(minion.work)) == ({}, {"colour": "green", "size": "large"})
        report = undo(minion, *words)
        assert "changed since" in report["refused"]["sample:colour"]
        assert report["changes"] == {"sample:size": "removed"}
    assert stored(minion.work) == {"colour": "green"}
    assert undo(minion, "--force")["changes"] == {"sample:colour": "restored"}
    assert stored(minion.work) == {"colour": "red"}


def test_undo_does_not_guess_at_what_it_cannot_read(minion):
    minion.apply(settings(minion.work, colour="blue"))
    write(minion.work / ".unreadable", "")
    assert undo(minion, "--force")["refused"] == {"sample:colour": "samplectl: exit status 1"}
    assert stored(minion.work)["colour"] == "blue"


def test_a_thing_that_could_not_be_read_before_its_change_is_refused(minion, tmp_path, monkeypatch):
    """The first `get` is the planner's, and the second the journal's."""
    count = tmp_path / "count"
    real = Path(__file__).parent / "samplectl"
    script = f'#!/bin/sh\necho >>{count}\n[ "$(wc -l <{count})" != 2 ] && exec {real} "$@"\n'
    write(tmp_path / "samplectl", script).chmod(0o755)
    monkeypatch.setattr(process, "SYSTEM_PATH", f"{tmp_path}:{process.SYSTEM_PATH}")
    assert "could not be read" in minion.apply(settings(minion.work, colour="blue"))["colour"]["warnings"][0]
    assert list(undo(minion)["refused"]) == ["sample:colour"]
    assert history(minion)[0]["status"] == "incomplete"


def test_things_of_one_name_in_two_places_are_told_apart(minion):
    one, two = (write(minion.work / folder / "colour", folder).parent for folder in ("one", "two"))
    second = f"second: {{sample.setting: [name: colour, folder: {two}, value: blue]}}"
    minion.apply(settings(one, colour="blue") + second)
    assert sorted(undo(minion)["changes"]) == [f"sample:colour {{'folder': '{folder}'}}" for folder in (one, two)]
    assert (stored(one), stored(two)) == ({"colour": "one"}, {"colour": "two"})


def test_the_work_of_a_tool_that_failed_is_taken_back(minion):
    assert minion.apply(settings(minion.work, colour="fail"))["colour"]["result"] is False
    assert (undo(minion)["changes"], stored(minion.work)) == ({"sample:colour": "removed"}, {})


@pytest.mark.parametrize("changes_since", [False, True])
def test_a_run_that_is_killed_in_the_tool_is_taken_back(minion, changes_since):
    colour = write(minion.work / "colour", "red")
    minion.state("main.sls", settings(minion.work, size="large", colour="hang"))
    run = minion.start("state.apply", "main", program=(PROGRAM, "call", "--local"))
    process.wait_for(lambda: colour.read_text() == "hang", "the tool to start")
    os.kill(run.pid, signal.SIGKILL)
    process.wait_for(lambda: history(minion)[0]["status"] == "interrupted", "the run to end")
    if changes_since:
        colour.write_text("green")
        assert list(undo(minion)["refused"]) == ["sample:colour"]
    report = undo(minion, *["--force"] * changes_since)
    assert report["changes"] == {"sample:colour": "restored", "sample:size": "removed"}
    assert stored(minion.work) == {"colour": "red"}


def test_the_journal_has_the_documented_records(minion):
    minion.apply(settings(minion.work, colour="blue"))
    (log,) = minion.cache_dir.glob("pinch/undo/*/log")
    rest, records = log.read_bytes(), []
    while rest:
        end = 4 + int.from_bytes(rest[:4], "big")
        records.append(msgpack.unpackb(rest[4:end]))
        rest = rest[end:]
    thing = {"name": "colour", "where": {"folder": str(minion.work)}}
    assert records[0]["version"] == 2
    assert records[1:4] == [
        {"stage": 1, "state": "sample_|-colour_|-colour_|-setting", "number": 0},
        {"changing": "sample", **thing, "is": None, "planned": "blue"},
        {"changed": "sample", **thing, "is": "blue"},
    ]


@pytest.mark.parametrize("words", [["test=True"], []], ids=["dry", "real"])
def test_a_planner_may_ask_and_cannot_write(minion, words):
    work = minion.work
    calls = {
        "file.write": [f"{work}/file", "text"],
        "cmd.run": [f"touch {work}/command"],
        "sample.set": ["colour", str(work), "red"],
        "sample.tool_in_a_function": [f"{work}/tool"],
        "file.file_exists": [f"{work}/file"],
    }
    states = {name: {"sample.call_while_planning": [{"args": args}]} for name, args in calls.items()}
    results = minion.apply(json.dumps(states), *words)
    assert results.pop("file.file_exists")["comment"] == "file.file_exists answered"
    for state in results.values():
        assert (state["result"], "while a state is being planned" in state["comment"]) == (False, True), state
    assert stored(work) == {}


def test_a_template_may_write_while_its_state_is_planned(minion):
    work = minion.work
    calls = f"salt.file.write('{work}/written', 'a'), salt.sample.set('colour', '{work}', 'red')"
    minion.state("template", f"{{% do [{calls}] %}}text")
    states = f"{work}/file: {{file.managed: [source: 'salt://template', template: jinja]}}"
    assert minion.apply(states, "test=True")[f"{work}/file"]["result"] is None
    assert stored(work) == {"written": "a\n", "colour": "red"}


def test_a_tool_needs_a_declared_effect(minion):
    file = minion.work / "file"
    refusal = "Refusing to run touch, because its effect was not declared"
    assert refusal in minion.run("sample.tool_in_a_function", file).err
    results = minion.apply(
        f"step: {{sample.tool_in_a_check: [name: {file}]}}\n"
        f"within another effect: {{module.run: [sample.tool_in_a_function: [{file}]]}}"
    )
    assert [refusal in state["comment"] for state in results.values()] == [True, True]
    assert not file.exists()


def test_a_files_effect_does_not_lead_a_tool_past_the_policy(minion):
    set_policy(minion, f"protect_paths: [{minion.work}/locked]")
    states = {
        name: {"sample.tool_with_a_files_effect": [{"name": f"{minion.work}/{name}"}]} for name in ("locked", "free")
    }
    assert refused(minion.apply(json.dumps(states))) == {"locked"}
    assert stored(minion.work) == {"free": ""}


def test_only_what_really_ran_is_recorded(root, root_minion):
    root.sh(f"mount -t tmpfs none {RUN_RECORD}")
    root_minion.call("sys.doc", "test.ping")
    assert root_minion.run("test.echo").code != 0
    root_minion.apply("only dry: test.succeed_with_changes", "test=True")
    root_minion.apply("real: test.nop\nleft out: {test.fail_with_changes: [onchanges: [real]]}")
    assert root.sh(f"ls {RUN_RECORD}").split() == ["function-state.apply", "function-sys.doc", "state-test.nop"]
