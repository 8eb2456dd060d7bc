"""Functions that steer the daemon: its beacons, schedule and jobs, and what it asks of the master."""

import pytest

from support.process import wait_for

QUIET = [{"averages": {"1m": [0, 1e6]}}]


def answer(master, *words):
    load = master.run(*words)
    assert load["retcode"] == 0, load
    return load["return"]


def beacons(master):
    return answer(master, "beacons.list", "return_yaml=False")


def test_switching_beacons_off_and_on(master):
    assert {"load", "inotify"} <= set(answer(master, "beacons.list_available", "return_yaml=False"))
    answer(master, "beacons.add", "load", QUIET)
    for verb, enabled in (("disable", False), ("enable", True)):
        answer(master, f"beacons.{verb}_beacon", "load")
        assert {"enabled": enabled} in beacons(master)["load"]
        answer(master, f"beacons.{verb}")
        assert beacons(master)["enabled"] is enabled
    answer(master, "beacons.reset")
    assert "load" not in beacons(master)


def test_the_states_that_enable(master):
    answer(master, "beacons.add", "load", QUIET)
    answer(master, "schedule.add", "tick", "function=test.ping", "hours=5")
    master.files["off.sls"] = "tick: schedule.disabled\nload: beacon.disabled"
    master.files["on.sls"] = "tick: schedule.enabled\nload: beacon.enabled"
    for sls, enabled in (("off", False), ("on", True)):
        assert all(state["changes"] for state in answer(master, "state.apply", sls).values())
        assert {"enabled": enabled} in beacons(master)["load"]
        assert answer(master, "schedule.list", "return_yaml=False")["tick"]["enabled"] is enabled


@pytest.mark.parametrize("function", ["pillar_refresh", "refresh_matchers", "refresh_beacons"])
def test_a_refresh_takes_the_new_pillar(master, function):
    master.pillar = {"role": "web", "beacons": {"load": QUIET}}
    assert answer(master, f"saltutil.{function}") is True
    wait_for(lambda: "load" in beacons(master), "the pillar's beacon")
    assert master.run("test.ping", tgt_type="pillar", tgt="role:web")["return"] is True


@pytest.mark.parametrize("function", ["refresh_modules", "refresh_grains"])
def test_a_refresh_computes_the_grains_anew(master, minion, function):
    (minion.config_dir / "grains").write_text("rack: four\n")
    assert answer(master, f"saltutil.{function}") is True
    wait_for(lambda: answer(master, "grains.get", "rack") == "four", "the new grain")


def test_the_schedule_is_read_anew(master):
    master.pillar = {"schedule": {"tick": {"function": "test.ping", "hours": 5}}}
    answer(master, "schedule.reload")
    wait_for(lambda: "tick" in answer(master, "schedule.list", "return_yaml=False"), "the pillar's job")


def test_signals_to_one_job_and_to_all(master, gate):
    first, second = (master.publish("cmd.run", gate.command) for _ in range(2))
    gate.wait_for_start(2)
    assert answer(master, "saltutil.signal_job", first, 9).startswith(f"Signal 9 sent to job {first}")
    assert "was killed by signal 9" in master.wait_for_return(first)["return"]
    assert len(answer(master, "saltutil.term_all_jobs")) == 1
    assert "was killed by signal 15" in master.wait_for_return(second)["return"]


def test_publishing_with_full_data_and_a_runner(master):
    returned = {"other": {"ret": "hi", "retcode": 0}}
    master.handlers["minion_pub"] = lambda load: {"jid": "1", "minions": ["other"]}
    master.handlers["pub_ret"] = lambda load: returned
    master.handlers["minion_runner"] = lambda load: [load["fun"], load["arg"]]
    assert answer(master, "publish.full_data", "other", "test.echo", "hi") == returned
    assert master.received("minion_pub", tgt="other", fun="test.echo", arg=["hi"], form="full")
    assert answer(master, "publish.runner", "test.arg", "one") == ["test.arg", ["one"]]


def test_a_beacon_is_changed_and_deleted(master):
    wider = [{"averages": {"1m": [0, 2e6]}}]
    answer(master, "beacons.add", "load", QUIET)
    answer(master, "beacons.modify", "load", wider)
    assert beacons(master)["load"] == wider
    answer(master, "beacons.delete", "load")
    assert "load" not in beacons(master)


def test_the_schedule_is_built_switched_and_saved(master, minion):
    item = ["tick", "function=test.ping", "hours=5"]
    assert answer(master, "schedule.build_schedule_item", *item)["hours"] == 5
    answer(master, "schedule.add", *item, "persist=False")
    for verb, enabled in (("disable", False), ("enable", True)):
        answer(master, f"schedule.{verb}", "persist=False")
        assert answer(master, "schedule.is_enabled") is enabled
    answer(master, "schedule.save")
    assert "tick" in (minion.config_dir / "minion.d/_schedule.conf").read_text()


def test_the_state_that_fires_an_event_at_the_master(master):
    (state,) = answer(master, "state.single", "event.fire_master", "my/tag", "data={a: 1}").values()
    assert (state["comment"], state["changes"]) == ("Event fired", {"tag": "my/tag", "data": {"a": 1}})
    assert master.wait_for_request("_minion_event", tag="my/tag")["data"] == {"a": 1}
