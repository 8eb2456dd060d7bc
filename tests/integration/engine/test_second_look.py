"""After its changes a state plans once more: work that remains fails it, or is a warning."""

import os
import subprocess

from support.minion import write


def test_a_tool_that_does_nothing_fails_the_state_and_keeps_its_changes(root, root_minion):
    root.sh("useradd -s /bin/sh fred && ln -sf /bin/true $(command -v usermod)")
    root.sh("groupadd crew && ln -sf /bin/true $(command -v gpasswd)")
    result = root_minion.apply("crew: {group.present: [addusers: [fred]]}")["crew"]
    assert result["result"] is False
    assert "Still not as asked after these changes: group:crew" in result["comment"]
    assert result["changes"]


def test_arguments_that_never_settle_are_a_warning(minion):
    write(minion.work / "grows", "a\n")
    write(minion.work / "settles", "a\n")
    results = minion.apply(f"""
grows: {{file.replace: [name: {minion.work}/grows, pattern: a, repl: aa]}}
settles: {{file.replace: [name: {minion.work}/settles, pattern: a, repl: b]}}
""")
    assert results["grows"]["result"] is True
    (warning,) = results["grows"]["warnings"]
    assert f"would change {minion.work}/grows again: this state's arguments" in warning
    assert (minion.work / "grows").read_text() == "aa\n"
    assert "warnings" not in results["settles"]


def test_a_template_is_rendered_once(minion):
    log = minion.work / "log"
    template = f"{{{{ salt['cmd.shell']('echo rendered >> {log}; wc -l < {log}') }}}}\n"
    minion.state("tree/counter", template)
    write(minion.work / "block", "")
    source = "source: salt://tree/counter, template: jinja"
    results = minion.apply(f"""
managed: {{file.managed: [name: {minion.work}/managed, {source}]}}
append: {{file.append: [name: {minion.work}/append, {source}]}}
block: {{file.blockreplace: [name: {minion.work}/block, append_if_not_found: true, {source}]}}
recurse: {{file.recurse: [name: {minion.work}/tree, source: salt://tree, template: jinja]}}
""")
    assert [(result["result"], result.get("warnings")) for result in results.values()] == [(True, None)] * 4
    assert log.read_text() == "rendered\n" * 4


def test_steps_that_always_act_are_no_remaining_work(minion):
    results = minion.apply(f"""
touch: {{file.touch: [name: {minion.work}]}}
command: {{cmd.run: [name: echo]}}
""")
    assert [(result["result"], result.get("warnings")) for result in results.values()] == [(True, None)] * 2


def test_a_program_that_writes_meanwhile_fails_no_state(minion):
    logs, shared = minion.work / "logs", minion.work / "shared"
    write(logs / "old", "")
    write(shared, "")
    states = [
        f"{{file.managed: [name: {shared}, contents: ours]}}",
        f"{{file.directory: [name: {logs}, clean: true]}}",
        f"{{file.tidied: [name: {logs}]}}",
        f"{{file.absent: [name: {logs}/log]}}",
    ]
    sls = "\n".join(f"state-{number}: {state}" for number, state in enumerate(states * 10))
    script = f"echo; while :; do echo theirs >> {shared}; echo line >> {logs}/log; done"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as writer:
        try:
            os.read(writer.stdout.fileno(), 1)
            results = minion.apply(sls)
        finally:
            writer.kill()
    assert [result["comment"] for result in results.values() if "Still not as asked" in result["comment"]] == []
    assert any(result["changes"] for result in results.values())
