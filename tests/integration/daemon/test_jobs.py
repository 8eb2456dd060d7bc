"""What a job's return holds, which jobs are meant for this minion, and managing those that run."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.fuse import Mount
from support.minion import by_id
from support.mock_master import Fault
from support.paths import PINCH
from support.process import is_running, wait_for


def keywords(**given):
    return {**given, "__kwarg__": True}


def test_a_return_has_what_the_master_expects(master):
    load = master.run("test.echo", "hi", metadata={"ticket": 7}, start_event=True, master_id="m1")
    fields = {"fun": "test.echo", "fun_args": ["hi"], "return": "hi", "retcode": 0, "success": True, "user": "root"}
    assert load.items() >= {**fields, "metadata": {"ticket": 7}, "master_id": "m1"}.items()
    (start,) = master.received("_minion_event", tag=f"salt/job/{load['jid']}/start/test-minion")
    assert start["data"].items() >= {"fun": "test.echo", "tgt": "*", "metadata": {"ticket": 7}}.items()


def test_failures(master):
    for call, retcode, said in [
        (["no.such"], 1, "'no.such' is not available."),
        (["test.echo"], 1, "Passed invalid arguments to test.echo"),
        (["cmd.run", "echo out; exit 3"], 3, "out"),
        (["state.single", "test.fail_without_changes", "x"], 2, "Failure!"),
        (["state.apply", "missing"], 1, "No matching sls found for 'missing'"),
    ]:
        load = master.run(*call)
        assert (load["retcode"], load["success"]) == (retcode, False), call
        assert said in str(load["return"])


@pytest.mark.parametrize("dry", ["test=True", keywords(test=True)])
def test_a_dry_run_either_way(master, minion, dry):
    master.files["main.sls"] = f"touch {minion.work}/ran: cmd.run"
    load = master.run("state.apply", "main", dry)
    assert [state["result"] for state in load["return"].values()] == [None]
    assert load["out"] == "highstate"
    assert not (minion.work / "ran").exists()


def test_every_kind_of_target(mock_master, minion):
    mock_master.pillar = {"tier": {"name": "gold"}}
    minion.join(mock_master, grains={"role": "web"})
    targets = [
        ("glob", "test-*", "other*"),
        ("list", ["a", "test-minion"], ["test"]),
        ("pcre", "test-m.*n", "minion"),
        ("grain", "role:w*", "role:db"),
        ("grain_pcre", "role:(web|db)", "role:db"),
        ("pillar", "tier:name:gold", "tier:name:tin"),
        ("pillar_pcre", "tier:name:g.ld", "tier:name:t.n"),
        ("pillar_exact", "tier:name:gold", "tier:name:g*"),
        ("ipcidr", "127.0.0.0/8", "203.0.113.0/24"),
        ("compound", "G@role:web and not L@a,b", "G@role:web and I@tier:name:tin"),
    ]
    for kind, meant, other in targets:
        mock_master.publish("test.echo", "not meant", tgt_type=kind, tgt=other)
        assert mock_master.run("test.echo", kind, tgt_type=kind, tgt=meant)["return"] == kind
    assert mock_master.run("test.ping", tgt_type="grain", tgt="role|web", delimiter="|")["return"] is True
    assert len(mock_master.received("_return")) == len(targets) + 1


def test_a_pillar_that_could_not_be_fetched_matches_no_target(mock_master, minion):
    mock_master.pillar = "not a mapping"
    daemon = minion.join(mock_master)
    mock_master.publish("test.ping", tgt_type="compound", tgt="not I@role:database")
    assert mock_master.run("test.ping", tgt_type="compound", tgt="not G@role:database")["return"] is True
    assert "its target needs the pillar" in daemon.log()
    assert len(mock_master.received("_return")) == 1


def test_a_compound_job(master):
    load = master.run(["test.ping", "cmd.run", "no.such"], [], ["exit 4"], [])
    assert load["return"] == {"test.ping": True, "cmd.run": "", "no.such": load["return"]["no.such"]}
    assert load["retcode"] == {"test.ping": 0, "cmd.run": 4, "no.such": 1}


def test_a_returner_or_executor_that_cannot_run_is_reported(master, daemon):
    refused = master.run("test.ping", module_executors=["splay"])
    assert refused["return"] == "ERROR executing 'test.ping': Executor 'splay' is not available"
    jid = master.run("test.ping", ret="nowhere")["jid"]
    event = master.wait_for_request("_minion_event", tag="pinch/returner/failed")
    assert (event["data"]["jid"], event["data"]["returner"]) == (jid, "nowhere")
    assert f"The returner nowhere did not get job {jid}" in daemon.log()


def test_scheduled_jobs_have_a_returner_of_their_own(mock_master, minion):
    settings = {"return": "for_published", "schedule_returner": "for_scheduled"}
    minion.join(mock_master, **settings, schedule={"tick": {"function": "test.ping", "hours": 1}})
    mock_master.wait_for_request("_minion_event", tag="pinch/returner/failed")
    jid = mock_master.run("test.ping")["jid"]
    mock_master.wait_for_request("_minion_event", 2, tag="pinch/returner/failed")
    events = [load["data"] for load in mock_master.received("_minion_event", tag="pinch/returner/failed")]
    assert [(event["returner"], event["jid"] == jid) for event in events] == [
        ("for_scheduled", False),
        ("for_published", True),
    ]


def test_blackout(mock_master, minion):
    mock_master.pillar = {"minion_blackout": True, "minion_blackout_whitelist": ["test.echo"]}
    minion.join(mock_master, schedule={"tick": {"function": "test.ping", "hours": 1}})
    assert "Minion in blackout mode" in mock_master.run("test.ping")["return"]
    assert "Minion in blackout mode" in mock_master.wait_for_request("_return", schedule="tick")["return"]
    assert mock_master.run("test.echo", "allowed")["return"] == "allowed"
    mock_master.pillar = {}
    assert mock_master.run("saltutil.refresh_pillar")["return"] is True
    assert mock_master.run("grains.setval", "minion_blackout", True)["success"]
    assert "Minion in blackout mode" in mock_master.run("test.ping")["return"]


@pytest.mark.parametrize(("function", "number"), [("term_job", 15), ("kill_job", 9)])
def test_finding_and_ending_a_job(master, gate, function, number):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    found = master.run("saltutil.find_job", jid)["return"]
    assert (found["jid"], found["fun"], found["arg"]) == (jid, "cmd.run", [gate.command])
    wait_for(lambda: master.run("saltutil.running")["return"] == [found], "the job to be the only one")
    assert master.run("saltutil.is_running", "cmd.*")["return"] == [found]
    assert (
        master.run(f"saltutil.{function}", jid)["return"] == f"Signal {number} sent to job {jid} at pid {found['pid']}"
    )
    assert f"was killed by signal {number}" in master.wait_for_return(jid)["return"]
    wait_for(lambda: not is_running(gate.starts()[0]), "the command to end")
    assert master.run("saltutil.find_job", jid)["return"] == {}


@pytest.mark.parametrize("places", [3, pytest.param(None, marks=pytest.mark.soak, id="defaults")])
def test_a_ping_passes_a_flood_of_slow_jobs(mock_master, minion, places, figure):
    daemon = minion.join(mock_master, process_count_max=places)
    jids = [mock_master.publish("test.sleep", 600) for _ in range(1000)]
    started = time.monotonic()
    assert mock_master.run("test.ping")["return"] is True
    figure(f"the ping behind them took {time.monotonic() - started:.2f} s")
    jobs = minion.status()["jobs"]
    assert [job["jid"] for job in jobs] == jids
    assert [job["jid"] for job in jobs if job["pid"]] == jids[: places or 64]
    assert mock_master.run("saltutil.find_job", jids[-1])["return"]["queued"] is True
    assert len(mock_master.run("saltutil.kill_all_jobs")["return"]) == 1000
    mock_master.wait_for_request("_return", 1003)
    assert sorted(load["jid"] for load in mock_master.received("_return", fun="test.sleep")) == jids
    assert daemon.alive()


def test_waiting_jobs_run_in_order(mock_master, minion):
    minion.join(mock_master, process_count_max=1)
    jids = [mock_master.publish("cmd.run", f"echo {number} >>{minion.work}/order") for number in range(20)]
    mock_master.wait_for_return(jids[-1])
    assert (minion.work / "order").read_text().split() == [str(number) for number in range(20)]


def test_a_call_beside_the_daemon(mock_master, minion, gate):
    minion.join(mock_master, pillar_mask_output=False)
    assert minion.remote("test.echo", "hi").ok().json() == {"local": "hi"}
    assert mock_master.received("_return", jid="req", fun="test.echo", fun_args=["hi"])[0]["return"] == "hi"

    minion.remote("grains.setval", "rack", "4").ok()
    assert mock_master.run("grains.get", "rack", tgt_type="grain", tgt="rack:4")["return"] == 4
    assert mock_master.received("_pillar")[-1]["grains"]["rack"] == 4
    mock_master.pillar = {"fresh": True}
    assert mock_master.run("pillar.get", "fresh", "stale")["return"] == "stale"
    minion.remote("saltutil.refresh_pillar").ok()
    assert mock_master.run("pillar.get", "fresh")["return"] is True

    minion.start("cmd.run", gate.command, program=[PINCH, "call"])
    gate.wait_for_start()
    (call,) = mock_master.run("saltutil.is_running", "cmd.*")["return"]
    assert (call["fun"], call["tgt"], call["pid"]) == ("cmd.run", "salt-call", minion.daemons[1].pid)


def test_files_are_asked_for_once_a_run_and_checked_by_hash(master, minion):
    master.chunk_size = 4
    master.files["text"] = "in several chunks\n"
    master.files["main.sls"] = "".join(
        f"{minion.work}/{name}: {{file.managed: [source: 'salt://text']}}\n" for name in "abc"
    )
    assert master.run("state.apply", "main")["retcode"] == 0
    assert len(master.received("_file_hash_and_stat", path="text")) == 1
    assert len(master.received("_serve_file", path="text")) == 5

    served = len(master.received("_serve_file"))
    assert master.run("state.apply", "main")["retcode"] == 0
    assert len(master.received("_serve_file")) == served
    for cached in (minion.cache_dir / "pinch/files").iterdir():
        cached.write_text("garbled")
    assert not any(state["changes"] for state in master.run("state.apply", "main")["return"].values())
    assert master.run("saltutil.clear_cache")["return"] is True
    assert not list(minion.cache_dir.glob("pinch/files/*"))


def test_a_run_sees_a_file_that_an_earlier_state_changed_on_the_master(master, minion):
    flag, hash_of = minion.work / "deployed", master.handlers["_file_hash"]

    def hash_after_deployment(load):
        master.files["text"] = "new" if flag.exists() else "old"
        return hash_of(load)

    master.handlers["_file_hash"] = hash_after_deployment
    master.files["other"] = ""
    master.files["main.sls"] = f"""
{minion.work}/first: {{file.managed: [source: 'salt://other']}}
touch {flag}: cmd.run
{minion.work}/second: {{file.managed: [source: 'salt://text']}}
"""
    assert master.run("state.apply", "main")["retcode"] == 0
    assert (minion.work / "second").read_text() == "new"


@pytest.mark.parametrize("fault", [Fault.BAD_LOAD, Fault.FORGED, Fault.REPLAYED])
def test_a_run_survives_a_bad_reply_among_overlapping_requests(master, minion, fault):
    master.files = {str(number): str(number) for number in range(40)}
    states = (f"{minion.work}/{name}: {{file.managed: [source: 'salt://{name}']}}\n" for name in master.files)
    master.files["main.sls"] = "".join(list(states))
    assert master.run("state.apply", "main")["retcode"] == 0
    master.spoil("_file_hash_and_stat", None, None, None, fault)
    states = master.run("state.apply", "main")["return"].values()
    assert [(state["result"], state["changes"]) for state in states] == [(True, {})] * 40


def test_a_file_that_does_not_match_its_hash_is_refused(master):
    master.files["text"] = "true"
    master.handlers["_serve_file"] = lambda load: {"data": "" if load["loc"] else "false", "dest": "text"}
    assert "does not match the hash" in str(master.run("state.single", "cmd.script", "salt://text")["return"])


def test_no_name_from_the_master_leaves_the_cache(master, minion):
    names = ["../../../../escaped", "a/../../../../../escaped", "/../escaped", "..", "x" * 400]
    master.files = dict.fromkeys(names, "content")
    serve = master.handlers["_serve_file"]
    master.handlers["_serve_file"] = lambda load: {**serve(load), "dest": f"{minion.folder}/escaped"}
    loads = [master.run("cp.cache_file", f"salt://{name}", jid=name) for name in names]
    cached = [Path(load["return"]) for load in loads if load["success"] and load["return"]]
    assert cached
    for path in [*cached, *minion.folder.rglob("*escaped")]:
        assert path.resolve().is_relative_to(minion.cache_dir)


def test_the_masters_settings_and_tops_shape_a_highstate(master):
    master.options.update(failhard=True, state_top="other.sls")
    master.handlers["_master_tops"] = lambda load: {"base": ["first"]}
    master.files["other.sls"] = "base: {'*': [second]}"
    master.files["first.sls"] = "first: {test.fail_without_changes: [order: 1]}"
    master.files["second.sls"] = "second: test.nop"
    assert list(by_id(master.run("state.apply")["return"])) == ["first"]
    master.options.update(failhard=False)
    assert list(by_id(master.run("state.apply")["return"])) == ["first", "second"]


def test_keeps_answering_while_a_worker_is_stuck_on_a_dead_mount(mock_master, networked_minion):
    mount = Mount(networked_minion.root, "/mnt/dead")
    mock_master.files["main.sls"] = "first: test.nop\n/mnt/dead/file: {file.managed: [contents: x]}"
    networked_minion.join(mock_master, pinch={"mount_timeout": 4})
    mount.switch("hang")
    jid = mock_master.publish("state.apply", "main")
    mock_master.wait_for_request("_serve_file", path="main.sls")
    assert mock_master.run("cmd.run", "echo alive")["return"] == "alive"
    states = by_id(mock_master.wait_for_return(jid)["return"])
    assert states["first"]["result"] is True
    assert "the mount at /mnt/dead did not answer" in states["/mnt/dead/file"]["comment"]
    assert mock_master.run("state.single", "test.nop", "unlocked")["retcode"] == 0
    mount.switch("hang", False)


def test_a_result_over_the_limit_becomes_a_clear_failure(master, minion):
    big = minion.work / "big"
    big.write_bytes(b"x" * (51 << 20))
    load = master.run("cp.get_file_str", str(big))
    assert load["return"] == "The job ran, but its result of 51 MiB is over the limit of 50 MiB."


def test_a_stopped_worker_holds_nobody_up(master, gate):
    jid = master.publish("cmd.run", gate.command)
    gate.wait_for_start()
    worker = master.run("saltutil.find_job", jid)["return"]["pid"]
    os.kill(worker, signal.SIGSTOP)
    gate.open()
    assert master.run("cmd.run", "echo alive")["return"] == "alive"
    os.kill(worker, signal.SIGCONT)
    assert master.wait_for_return(jid)["return"] == "done"
