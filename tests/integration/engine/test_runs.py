"""A run as a whole: the lock, dry runs, and mistakes that must not pass in silence."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.process import wait_for


def waiters(minion):
    inode = (minion.cache_dir / "pinch/state.lock").stat().st_ino
    return [line for line in Path("/proc/locks").read_text().splitlines() if "->" in line and f":{inode} " in line]


def test_one_run_at_a_time_and_a_queue_in_order(minion):
    gate, log = minion.work / "gate", minion.work / "log"
    os.mkfifo(gate)
    minion.state("hold.sls", f"hold: {{cmd.run: [name: 'touch {log}; cat {gate}']}}")

    def note(word, *options):
        return minion.run("--out=json", "state.single", "cmd.run", f"echo {word} >> {log}", *options)

    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(minion.run, "state.apply", "hold")]
        try:
            wait_for(log.exists, "the first run to start")
            (holder,) = minion.call("state.running")
            assert holder.startswith('The function "state.apply" is running as PID ')
            refused = note("refused")
            assert (refused.code, refused.json()["local"]) == (1, [holder])
            note("concurrent", "concurrent=True").ok()
            for place in (1, 2, 3):
                runs.append(pool.submit(note, place, "queue=True"))
                wait_for(lambda place=place: len(waiters(minion)) == place, "the run to wait")
            assert note("too-many", "queue=4").code == 1
        finally:
            gate.write_text("")
    assert [run.result().code for run in runs] == [0, 0, 0, 0]
    assert log.read_text().split() == ["concurrent", "1", "2", "3"]
    assert minion.call("state.running") == []


def test_a_daemon_that_a_state_started_does_not_keep_the_lock(root_minion):
    root_minion.apply("sleeper: {cmd.run: [name: 'setsid sleep 1000 &']}")
    assert root_minion.apply("next: test.nop")["next"]["result"] is True


def test_a_state_may_start_a_run(minion):
    minion.state("inner.sls", "inner: test.succeed_with_changes")
    results = minion.apply("outer: {module.run: [state.apply: [inner]]}\nafter: test.nop\n")
    (inner,) = results["outer"]["changes"]["state.apply"].values()
    assert (inner["__id__"], inner["result"], results["after"]["__run_num__"]) == ("inner", True, 1)


def test_a_run_that_starts_itself_ends(minion):
    result = minion.apply("again: {module.run: [state.apply: [main]]}", "-l", "quiet")["again"]
    assert result["result"] is False


def test_a_dry_run_excuses_what_an_earlier_state_may_provide(minion):
    link = f"{{file.append: [name: {minion.work}/new/file, source: {minion.work}/absent]}}"
    results = minion.apply(f"before: {link}\nchange: test.succeed_with_changes\nafter: {link}\n", "test=True")
    assert [result["result"] for result in results.values()] == [False, None, None]


@pytest.mark.parametrize("keyword", ["unless", "onlyif", "check_cmd"])
def test_an_empty_check_fails_its_state(minion, keyword):
    result = minion.apply(f"a: {{test.nop: [{keyword}: ' ']}}")["a"]
    assert (result["result"], result["comment"]) == (False, f"{keyword}: the command is empty")


def test_check_cmd_does_not_judge_a_pending_change(minion):
    sls = f"a: {{cmd.run: [name: touch {minion.work}/made, check_cmd: [test -e {minion.work}/made]]}}"
    assert minion.apply(sls, "test=True")["a"]["result"] is None
    assert minion.apply(sls)["a"]["comment"] == "check_cmd determined the state succeeded"


def test_a_state_that_cannot_run_fails_when_it_is_reached(minion):
    results = minion.apply(
        """
        fine: test.nop
        unknown: {nothing.here: [check_cmd: ["true"]]}
        boolean: {test.nop: [names: [true]]}
        slot: {test.show_notification: [text: "__slot__:salt:test.echo"]}
        check: {test.nop: [unless: [fun: nothing.here]]}
        umask: {test.nop: [umask: 99]}
        """
    )
    assert [name for name, result in results.items() if result["result"]] == ["fine"]
    assert "'nothing.here' is not available" in results["unknown"]["comment"]
    assert "not formed as a string" in results["boolean"]["comment"]
    assert "Malformed slot" in results["slot"]["comment"]
    assert results["check"]["comment"].startswith("unless: 'nothing.here' is not available")
    assert results["umask"]["comment"].startswith("Invalid umask: 99")


@pytest.mark.parametrize("wrong, right", [("requires", "require"), ("timout", "timeout")])
def test_a_misspelt_argument_gets_the_nearest_name(minion, wrong, right):
    (warning,) = minion.apply(f"a: {{cmd.run: [name: 'true', {wrong}: x]}}")["a"]["warnings"]
    assert f"'{wrong}' (did you mean '{right}'?)" in warning


def test_no_log_hides_the_result(minion):
    minion.state("main.sls", "a: {cmd.run: [name: 'echo hunter$((1+1)); false', no_log: true, output_loglevel: quiet]}")
    result = minion.run("state.apply", "main")
    assert "**********" in result.out and "hunter2" not in result.out + result.err


def test_a_broken_top_file_is_reported(minion):
    minion.state("top.sls", "base: {'*': [a\n")
    result = minion.run("state.apply")
    assert result.code == 1 and "Unable to render top file" in result.out


def test_a_subfilter_narrows_a_target(minion):
    minion.state("top.sls", "base: {'*': [a, subfilter: {'test-*': [b], other: [c]}]}")
    assert minion.call("state.show_top") == {"base": ["a", "b"]}


def test_a_nodegroup_inside_itself_is_an_error(minion):
    minion.configure(nodegroups={"loop": "N@loop or N@loop or test-*"})
    assert "illegal nested nodegroup" in minion.run("match.compound", "N@loop").err
    assert "Invalid compound target" in minion.run("match.compound", "( " * 101 + "test-*" + " )" * 101).err
    assert minion.call("match.compound", "( " * 100 + "test-*" + " )" * 100) is True


@pytest.mark.parametrize(
    "cache", ["with a lock file", "without one", "writable for the first", "writable for the second"]
)
def test_runs_exclude_each_other_with_a_read_only_cache(root_minion, cache):
    minion, root = root_minion, root_minion.root
    gate, log = minion.work / "gate", minion.work / "log"
    os.mkfifo(gate)
    minion.state("hold.sls", f"hold: {{cmd.run: [name: 'touch {log}; cat {gate}']}}")
    minion.state("nop.sls", "nop: test.nop")
    minion.cache_dir.mkdir(parents=True, exist_ok=True)
    freeze = f"mount --bind {minion.cache_dir} {minion.cache_dir}; mount -o remount,bind,ro {minion.cache_dir}"
    if cache == "with a lock file":
        minion.call("state.apply", "nop")
    if cache != "writable for the first":
        root.sh(freeze)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(minion.run, "state.apply", "hold")
        wait_for(lambda: log.exists() or first.done(), "the first run to start")
        assert not first.done(), str(first.result())
        try:
            if cache == "writable for the first":
                root.sh(freeze)
            if cache == "writable for the second":
                root.sh(f"umount -l {minion.cache_dir}")
            (holder,) = minion.call("state.running")
            assert holder.startswith('The function "state.apply" is running as PID ')
            assert minion.run("--out=json", "state.apply", "nop").json()["local"] == [holder]
            second = pool.submit(minion.run, "state.apply", "nop", "queue=True")
        finally:
            gate.write_text("")
    assert (first.result().code, second.result().code) == (0, 0)
    assert minion.apply(f"{minion.work}/made: {{file.managed: [contents: text]}}")[f"{minion.work}/made"]["result"]


@pytest.mark.parametrize("keyword", ["saltenv", "__env__"])
def test_each_kind_of_run_uses_the_environment_asked_for(minion, keyword):
    target = minion.work / "target"
    minion.configure(file_roots={name: [str(minion.file_root / name)] for name in ("base", "dev")})
    declared = f"{{{target}: {{file.managed: [source: 'salt://text']}}}}"
    for name in ("base", "dev"):
        minion.state(f"{name}/text", name)
        minion.state(f"{name}/main.sls", declared)
    for words in [
        ["state.single", "file.managed", target, "source=salt://text"],
        ["state.low", f"{{state: file, fun: managed, name: {target}, source: 'salt://text'}}"],
        ["state.high", f"{{{target}: {{file: [managed, source: 'salt://text']}}}}"],
        ["state.template_str", f"# text\n{declared}"],
        ["state.sls_id", target, "main"],
        ["state.apply", "main"],
    ]:
        minion.call(*words, f"{keyword}=dev")
        assert target.read_text() == "dev", words
        target.unlink()
    (result,) = minion.call("state.single", "file.cached", "salt://text", f"{keyword}=dev").values()
    assert result["comment"].endswith("/dev/text")
    (result,) = minion.call("state.single", "module.run", "ping", "test.ping=[]", f"{keyword}=dev").values()
    assert result["result"] and not result.get("warnings")
