"""Runs that a master starts, or has a say in."""

import os
from contextlib import closing

import msgpack
import pytest

from support.minion import by_id, write
from support.process import wait_for
from support.real_master import RealMaster


def test_the_masters_settings_and_tops_apply(mock_master, minion):
    mock_master.files.update(
        {
            "other-top.sls": "base: {web: [match: nodegroup, a]}",
            "a.sls": "a: test.nop",
            "b.sls": "{b: test.fail_without_changes, never: test.nop}",
        }
    )
    mock_master.options.update(state_top="other-top.sls", failhard=True, nodegroups={"web": "test-*"})
    mock_master.handlers["_master_tops"] = lambda load: {"base": ["b"]}
    minion.join(mock_master, failhard=False)
    answer = mock_master.run("state.apply")
    assert (list(by_id(answer["return"])), answer["retcode"]) == (["a", "b"], 2)


def test_events_for_states(mock_master, minion):
    mock_master.files["main.sls"] = "{a: test.nop, b: {test.nop: [fire_event: true]}, c: {test.nop: [fire_event: x/y]}}"
    minion.join(mock_master)
    jid = mock_master.run("state.apply", "main", "state_events=True")["jid"]
    events = {load["tag"]: load["data"] for load in mock_master.received("_minion_event") if jid in load["tag"]}
    assert list(events) == [
        f"salt/job/{jid}/prog/test-minion/0",
        f"salt/state_result/{jid}/test-minion/b",
        f"salt/state_result/{jid}/test-minion/x/y",
    ]
    assert [(data["ret"]["__id__"], data.get("len")) for data in events.values()] == [
        ("a", 3),
        ("b", None),
        ("c", None),
    ]


def test_each_run_sees_fresh_pillar_and_stops_at_a_broken_one(mock_master, minion):
    mock_master.files["main.sls"] = "a: {test.check_pillar: [present: added]}"
    minion.join(mock_master)
    mock_master.pillar = {"added": 1}
    assert mock_master.run("state.apply", "main")["retcode"] == 0
    mock_master.pillar = {"added": 1, "_errors": ["broken"]}
    answer = mock_master.run("state.apply", "main")
    assert (answer["retcode"], answer["return"][1:]) == (5, ["broken"])


def test_pause_resume_and_soft_kill(mock_master, minion):
    gate, mark = minion.work / "gate", minion.work / "mark"
    os.mkfifo(gate)
    mock_master.files["main.sls"] = f"""
        first: {{cmd.run: [name: cat {gate}]}}
        second: {{cmd.run: [name: touch {mark}]}}
        held: test.nop
        never: test.nop
    """
    minion.join(mock_master)
    jid = mock_master.publish("state.apply", "main")
    mock_master.run("state.pause", jid, "held")
    mock_master.run("state.soft_kill", jid, "never")
    gate.write_text("")
    wait_for(mark.exists, "the second state")
    assert mock_master.run("state.get_pauses")["return"] == {jid: {"held": {}, "never": {"kill": True}}}
    assert not mock_master.received("_return", jid=jid)
    mock_master.run("state.resume", jid, "held")
    assert list(by_id(mock_master.wait_for_return(jid)["return"])) == ["first", "second", "held"]
    assert mock_master.run("state.get_pauses")["return"] == {}


@pytest.mark.parametrize("accepts", [True, False])
def test_push(mock_master, minion, accepts):
    content = "line\n" * 60000
    write(minion.work / "logs/big", content)
    write(minion.work / "logs/empty", "")
    mock_master.handlers["_file_recv"] = lambda load: accepts
    minion.join(mock_master)
    assert mock_master.run("cp.push_dir", str(minion.work / "logs"), "upload_path=/up")["return"] is accepts
    if accepts:
        parts = mock_master.received("_file_recv", path=["up", "big"])
        assert sum(len(part["data"]) for part in parts) == len(content) == parts[-1]["loc"] + len(parts[-1]["data"])
        assert len(mock_master.received("_file_recv", path=["up", "empty"])) == 1


def test_push_removes_the_source_and_not_its_name_on_the_master(mock_master, minion):
    source, namesake = write(minion.work / "report", "new\n"), write(minion.work / "namesake", "kept\n")
    mock_master.handlers["_file_recv"] = lambda load: True
    minion.join(mock_master)
    assert mock_master.run("cp.push", str(source), f"upload_path={namesake}", "remove_source=True")["return"] is True
    assert not source.exists() and namesake.read_text() == "kept\n"


def test_an_orchestration_and_salt_cp(real_master, minion):
    real_master.join(minion, grains={"role": "orchestrated"})
    real_master.state(
        "engine/step.sls", f"step: {{file.append: [name: {minion.work}/log, text: '{{{{ pillar.word }}}}']}}"
    )
    real_master.state(
        "engine/plan.sls",
        f"""
        apply:
          salt.state:
            - tgt: G@role:orchestrated and {minion.id}
            - tgt_type: compound
            - sls: engine.step
            - pillar: {{word: first}}
        call:
          salt.function: [name: file.append, tgt: {minion.id}, arg: [{minion.work}/log, second], require: [apply]]
        """,
    )
    real_master.tool("salt-run", "state.orchestrate", "engine.plan").ok()
    assert (minion.work / "log").read_text() == "first\nsecond\n"

    source = write(minion.work / "source", os.urandom(200000))
    real_master.tool("salt-cp", "--chunked", minion.id, source, minion.work / "copy").ok()
    assert (minion.work / "copy").read_bytes() == source.read_bytes()


@pytest.mark.soak
def test_a_reactor_answers_a_states_event(minion):
    with closing(RealMaster(reactor=[{"salt/state_result/*/deployed": ["salt://react.sls"]}])) as master:
        master.state(
            "react.sls", "answer: {local.state.apply: [tgt: '{{ data.id }}', args: [mods: after, queue: true]]}"
        )
        master.state("deploy.sls", "deploy: {test.nop: [fire_event: deployed]}")
        master.state("after.sls", f"after: {{cmd.run: [name: touch {minion.work}/reacted]}}")
        master.join(minion)
        master.salt(minion.id, "state.apply", "deploy")
        wait_for((minion.work / "reacted").exists, "the reaction")


def test_times_and_large_integers_in_pillar_keep_their_types(mock_master, minion):
    mock_master.pillar = {"big": 2**63, "time": msgpack.ExtType(78, b"20240131T12:00:05.000000")}
    minion.join(mock_master)
    assert mock_master.run("config.get", "big")["return"] == 2**63
    expected = {
        "[pillar.big, pillar.big|string]|tojson": f'[{2**63}, "{2**63}"]',
        "pillar.big is number": "True",
        "[pillar.big, pillar.time]|yaml": f"[{2**63}, ! '2024-01-31 12:00:05']",
        "pillar.time": "2024-01-31 12:00:05",
        "[pillar.time.year, pillar.time.second, pillar.time.microsecond]": "[2024, 5, 0]",
        "pillar.time.strftime('%d.%m.')": "31.01.",
        "pillar.time.isoformat()": "2024-01-31T12:00:05",
    }
    template = "\n".join("{{ " + expression + " }}" for expression in expected)
    answer = mock_master.run("file.apply_template_on_contents", template, "jinja", None, None, "base")
    assert answer["return"].splitlines() == list(expected.values())
