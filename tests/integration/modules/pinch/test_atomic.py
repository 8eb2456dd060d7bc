"""Atomic runs, and the `undo` command of a state."""

import pytest

from support.minion import by_id, write


def atomic(minion, sls, *flags):
    minion.state("main.sls", sls.replace("WORK", str(minion.work)))
    run = minion.pinch("apply", "-c", minion.config_dir, "--atomic", "--out", "json", *flags, "main")
    return run.code, by_id(run.json()["local"])


def undo(minion, *words):
    return minion.pinch("undo", "-c", minion.config_dir, *words)


FAILING = """
WORK/old: {file.managed: [contents: new]}
WORK/made: {file.managed: [contents: new]}
reload: {cmd.wait: [name: touch WORK/heard, listen: [file: WORK/old]]}
health: {test.fail_without_changes: [failhard: false]}
WORK/later: {file.managed: [contents: new]}
"""


def test_a_failure_stops_the_run_and_takes_it_back(minion):
    write(minion.work / "old", "old\n")
    code, results = atomic(minion, FAILING)
    assert (code, list(results)[-2:]) == (1, ["health", "rollback"])
    assert results["rollback"]["result"] is True
    assert results["rollback"]["changes"] == {f"{minion.work}/old": "restored", f"{minion.work}/made": "removed"}
    assert {path.name: path.read_text() for path in minion.work.iterdir()} == {"old": "old\n"}
    assert "undone" in [job["status"] for job in minion.call("pinch.history")]
    text = minion.pinch("apply", "-c", minion.config_dir, "--atomic", "main").out
    assert "was taken back" in text and "restored" in text


def test_a_run_that_succeeds_stays(minion):
    code, results = atomic(minion, "WORK/made: {file.managed: [contents: new]}")
    assert (code, "rollback" in results) == (0, False)
    assert (minion.work / "made").exists()


def test_a_listener_that_fails_takes_the_run_back(minion):
    sls = "WORK/made: {file.managed: [contents: a]}\nreload: {cmd.wait: [name: exit 3, listen: [file: WORK/made]]}"
    code, results = atomic(minion, sls)
    assert (code, results["rollback"]["changes"]) == (1, {f"{minion.work}/made": "removed"})
    assert "except for the states below" in results["rollback"]["comment"]
    assert results["rollback"]["irreversible"] == [{"function": "cmd.wait", "id": "listener_reload"}]


def test_a_failure_before_any_change_leaves_the_earlier_run_alone(minion):
    atomic(minion, "WORK/made: {file.managed: [contents: new]}")
    code, results = atomic(minion, "health: test.fail_without_changes")
    assert (code, results["rollback"]["comment"]) == (1, "A state failed before anything had changed.")
    assert (minion.work / "made").exists()


def test_a_rollback_that_is_not_whole_says_so_and_can_go_on(minion):
    sls = """
WORK/made: {file.managed: [contents: new]}
step: {cmd.run: [name: exit 0, undo: test -e WORK/mended]}
health: test.fail_without_changes
"""
    _, results = atomic(minion, sls)
    assert results["rollback"]["result"] is False
    assert "NOT whole" in results["rollback"]["comment"]
    assert results["rollback"]["refused"] == {"undo:step": "the command ended with status 1"}
    assert not (minion.work / "made").exists()
    (minion.work / "mended").touch()
    undo(minion).ok()


def test_nothing_runs_without_a_journal(minion):
    write(minion.cache_dir / "pinch/undo", "in the way")
    minion.state("main.sls", f"touch {minion.work}/ran: cmd.run")
    run = minion.pinch("apply", "-c", minion.config_dir, "--atomic", "main")
    assert run.code == 1 and "Refusing an atomic run: the journal cannot be written" in run.out
    assert not (minion.work / "ran").exists()


def test_a_file_that_the_journal_cannot_hold_is_not_changed(minion):
    minion.configure(pinch={"undo_megabytes": 1, "undo": False})
    large = write(minion.work / "large", "x" * 2**20)
    code, _ = atomic(minion, "WORK/made: {file.managed: [contents: new]}\nWORK/large: file.absent")
    assert (code, list(minion.work.iterdir())) == (1, [large])


def test_the_dry_run_lists_what_could_not_be_taken_back(minion):
    sls = """
WORK/made: {file.managed: [contents: new]}
plain: {cmd.run: [name: touch WORK/a]}
covered: {cmd.run: [name: touch WORK/b, undo: rm WORK/b]}
idle: {cmd.run: [name: touch WORK/c, creates: WORK]}
"""
    code, results = atomic(minion, sls, "--dry-run")
    assert (code, results["rollback"]["irreversible"]) == (0, [{"function": "cmd.run", "id": "plain"}])
    assert not list(minion.work.iterdir())


@pytest.mark.parametrize(
    "call",
    [
        "state.apply main atomic=True",
        "state.apply main atomc=True",
        "state.single cmd.run 'touch' atomic=True",
        "cmd.run touch atomic=True",
        "pinch.atomic main concurrent=True",
        "pinch.atomic main test=True rehearse=True",
    ],
)
def test_what_would_not_be_atomic_is_refused(minion, call):
    minion.state("main.sls", f"touch {minion.work}/ran: cmd.run")
    run = minion.run(*call.split())
    assert run.code != 0 and "atomic" in run.err
    assert not (minion.work / "ran").exists()


def test_a_stock_master_prints_the_rollback(real_master, minion):
    real_master.join(minion)
    real_master.state("atomic.sls", FAILING.replace("WORK", str(minion.work)))
    run = real_master.tool("salt", minion.id, "pinch.atomic", "atomic")
    assert run.code == 1
    assert "ID: rollback" in run.out and "was taken back" in run.out
    assert not list(minion.work.iterdir())


def test_undo_commands_run_once_each_at_their_place(minion):
    sls = """
first: {cmd.run: [name: exit 0, undo: 'echo first $(ls) >>../log', cwd: WORK]}
WORK/file: {file.managed: [contents: new]}
second: {cmd.run: [name: exit 0, undo: 'echo $WORD $0 $(ls) >>../log', cwd: WORK, env: {WORD: two}, shell: /bin/bash]}
idle: {cmd.run: [name: exit 0, creates: WORK, undo: 'echo idle >>WORK/../log']}
"""
    minion.apply(sls.replace("WORK", str(minion.work)))
    log = minion.folder / "log"
    undo(minion, "--dry-run").ok()
    assert not log.exists()
    report = undo(minion, "--out", "json").ok().json()["local"]
    assert report["irreversible"] == []
    undo(minion, report["jid"])
    assert log.read_text() == "two /bin/bash file\nfirst\n"


def test_an_undo_command_runs_as_the_user_and_in_the_sandbox_of_its_state(root_minion):
    root = root_minion.root
    sls = """
as-user: {cmd.run: [name: exit 0, runas: nobody, cwd: /, shell: /bin/sh, undo: id -un >/tmp/who]}
confined: {cmd.run: [name: exit 0, sandbox: strict, undo: 'touch /etc/escaped || true']}
"""
    assert all(result["result"] for result in root_minion.apply(sls).values())
    undo(root_minion).ok()
    assert root.read("/tmp/who") == "nobody\n"
    assert not root.path("/etc/escaped").exists()


def test_a_python_state_is_taken_back_by_its_command(minion):
    code = "def made(name):\n    open(name, 'w').close()\n"
    code += "    return dict(name=name, result=True, comment='', changes={'made': name})\n"
    minion.state("_states/mark.py", code)
    minion.call("saltutil.sync_states")
    minion.apply(f"{minion.work}/mark: {{mark.made: [undo: rm {minion.work}/mark]}}")
    assert (minion.work / "mark").exists()
    assert undo(minion, "--out", "json").ok().json()["local"]["irreversible"] == []
    assert not (minion.work / "mark").exists()


def test_an_undo_command_shows_no_secret(minion):
    minion.pillar("password: hunter2hunter2")
    minion.apply("step: {cmd.run: [name: exit 0, undo: 'echo {{ pillar.password }}; {{ pillar.password }}']}")
    minion.pillar("other: 1")
    jid = minion.call("pinch.history")[0]["jid"]
    run = minion.run("-l", "debug", "pinch.undo")
    assert "status 127" in run.out
    assert "hunter2" not in run.out + run.err + str(minion.call("pinch.history", jid))


@pytest.mark.parametrize(("given", "complaint"), [("[a]", "not this list"), ("' '", "the command is empty")])
def test_an_undo_that_is_no_command_fails_its_state_first(minion, given, complaint):
    results = minion.apply(f"step: {{cmd.run: [name: touch {minion.work}/ran, undo: {given}]}}")
    assert complaint in results["step"]["comment"]
    assert not (minion.work / "ran").exists()


def test_an_undo_command_obeys_the_rules_for_commands(minion):
    sls = f"step: {{test.succeed_with_changes: [undo: touch {minion.work}/ran]}}"
    minion.apply(sls)
    minion.configure(disable_modules=["cmd"])
    assert "is not available" in undo(minion).out
    assert "is not available" in minion.apply(sls)["step"]["comment"]
    assert not (minion.work / "ran").exists()
