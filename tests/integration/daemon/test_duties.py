"""The schedule, startup_states, the mine, events and beacons."""

import calendar
import json
import time

import pytest
import yaml

from support import process
from support.minion import by_id, write
from support.paths import salt_bin
from support.process import wait_for


def runs(master, name):
    return master.received("_return", schedule=name)


def beacon_events(master, name):
    events = [event for load in master.received("_minion_event") for event in load.get("events", [])]
    return [event for event in events if event["tag"].startswith(f"salt/beacon/test-minion/{name}/")]


def test_schedules_from_settings_and_pillar(mock_master, minion, gate):
    mock_master.pillar = {
        "schedule": {"cron": {"function": "test.echo", "kwargs": {"text": "hi"}, "cron": "* * * * * *"}}
    }
    schedule = {
        "interval": {"function": "test.echo", "args": ["A=1 b"], "seconds": 0.1, "metadata": {"a": 1}},
        "unkept": {"function": "test.ping", "hours": 1, "return_job": "nocache"},
        "quiet": {"function": "cmd.run", "args": [f"touch {minion.work}/touched"], "hours": 1, "return_job": False},
        "later": {"function": "test.ping", "hours": 1, "run_on_start": False, "splay": {"start": 600, "end": 900}},
        "off": {"function": "test.ping", "seconds": 0.1, "enabled": False},
        "over": {"function": "test.ping", "seconds": 0.1, "until": "2020-01-01 5:00pm"},
        "slow": {"function": "cmd.run", "args": [gate.command], "seconds": 0.1, "maxrunning": 2},
        "broken": {"function": "test.ping", "cron": "61 * * * *"},
    }
    started = time.time()
    daemon = minion.join(mock_master, schedule=schedule)
    tick = mock_master.wait_for_request("_return", 5, schedule="interval")
    assert tick.items() >= {"jid": "req", "return": "A=1 b", "fun_args": ["A=1 b"], "metadata": {"a": 1}}.items()
    assert mock_master.wait_for_request("_return", schedule="unkept")["jid"] == "nocache"
    assert mock_master.wait_for_request("_return", 2, schedule="cron")["return"] == "hi"
    wait_for((minion.work / "touched").exists, "the quiet job")
    daemon.wait_for_log("Skipping the scheduled job slow")
    gate.wait_for_start(2)
    assert len(gate.starts()) == 2
    assert [runs(mock_master, name) for name in ("quiet", "later", "off", "over")] == [[]] * 4
    assert "Ignoring the scheduled job broken: the field '61'" in daemon.log()
    next_time = mock_master.run("schedule.show_next_fire_time", "later")["return"]["next_fire_time"]
    assert started + 4198 < time.mktime(time.strptime(next_time, "%Y-%m-%dT%H:%M:%S")) < time.time() + 4502

    assert "comes from the pillar" in mock_master.run("schedule.delete", "cron")["return"]["comment"]
    mock_master.pillar = {}
    mock_master.run("saltutil.refresh_pillar")
    assert "cron" not in mock_master.run("schedule.list", "return_yaml=False")["return"]
    daemon.stop()
    gate.open()


def test_managing_the_schedule_from_a_call(master, daemon, minion):
    def call(*words):
        return minion.remote(*words).ok().json()["local"]

    added = call("schedule.add", "tick", "function=test.echo", "job_args=[hi]", "hours=1")
    assert added == {"comment": "Added job: tick to schedule.", "result": True, "changes": {"tick": "added"}}
    assert master.wait_for_request("_return", schedule="tick")["return"] == "hi"
    call("schedule.run_job", "tick")
    master.wait_for_request("_return", 2, schedule="tick")
    saved = yaml.safe_load((minion.config_dir / "minion.d/_schedule.conf").read_text())
    assert saved["schedule"]["tick"].items() >= {"function": "test.echo", "args": ["hi"], "hours": 1}.items()

    daemon.stop()
    minion.join(master)
    master.wait_for_request("_return", 3, schedule="tick")
    assert call("schedule.disable_job", "tick")["changes"] == {"tick": "disabled"}
    assert call("schedule.run_job", "tick")["comment"] == "Job tick is disabled."
    due = call("schedule.job_status", "tick")["_last_run"]
    call("schedule.enable_job", "tick")
    assert call("schedule.job_status", "tick")["_last_run"] == due
    assert len(runs(master, "tick")) == 3
    assert call("schedule.modify", "tick", "minutes=5")["changes"]["tick"]["new"]["minutes"] == 5
    call("schedule.disable")
    assert call("schedule.is_enabled") is False
    assert call("schedule.purge")["changes"] == {"tick": "removed"}
    assert call("schedule.list") == "schedule:\n  enabled: false\n"


def test_a_change_without_a_daemon_keeps_the_configured_jobs(minion):
    minion.configure(schedule={"old": {"function": "test.ping", "hours": 1}})
    minion.call("schedule.add", "new", "function=test.ping", "hours=1")
    assert sorted(minion.call("config.get", "schedule")) == ["new", "old"]


def test_the_test_setting_holds_back_changes_to_a_job(minion):
    minion.configure(test=True, schedule={"tick": {"function": "test.ping", "hours": 1, "enabled": False}})
    assert "would be enabled" in minion.call("schedule.enable_job", "tick")["comment"]
    assert "would be skipped" in minion.call("schedule.skip_job", "tick", "2031-01-01T03:00:00")["comment"]


def test_skipping_and_postponing_runs(mock_master, minion, clock):
    nightly = {"function": "test.echo", "args": ["ran"], "cron": "0 3 * * *"}
    quiet_hours = {"skip_during_range": {"start": "11pm", "end": "4am"}, "run_after_skip_range": True}
    schedule = {"skip_function": "test.arg_clean", "skipped": nightly, "postponed": nightly, "plain": nightly}
    schedule["caught_up"] = {**nightly, **quiet_hours}
    midnight = calendar.timegm((2031, 1, 1, 0, 0, 0))
    clock.step(midnight - time.time())
    minion.give_key()
    minion.configure(**mock_master.minion_settings, schedule=schedule)
    minion.start(env={**clock.env, "TZ": "UTC"})
    mock_master.wait_for_minion()

    def comment(*job):
        return mock_master.run(*job)["return"]["comment"]

    def functions_run_by(hour, count):
        clock.step(midnight + hour * 3600 - time.time())
        mock_master.run("test.ping")
        mock_master.wait_for_request("_return", count, jid="req")
        return {name: [load["fun"] for load in runs(mock_master, name)] for name in schedule if name != "skip_function"}

    three, five = "2031-01-01T03:00:00", "2031-01-01T05:00:00"
    assert comment("schedule.skip_job", "skipped", "tonight") == "Date string could not be parsed."
    assert comment("schedule.skip_job", "skipped", three) == "Added Skip Job skipped in schedule."
    assert comment("schedule.postpone_job", "postponed", three, five) == "Postponed Job postponed in schedule."
    skip, run = ["test.arg_clean"], ["test.echo"]
    assert functions_run_by(3.5, 4) == {"skipped": skip, "postponed": skip, "plain": run, "caught_up": skip}
    assert functions_run_by(5.5, 6) == {"skipped": skip, "postponed": skip + run, "plain": run, "caught_up": skip + run}


def test_a_job_is_moved_only_when_the_others_take_it(mock_master, minion):
    answer = {"result": False}
    mock_master.handlers["minion_pub"] = lambda load: {"jid": "1", "minions": ["other"]}
    mock_master.handlers["pub_ret"] = lambda load: {"other": {"ret": answer}}
    minion.join(mock_master, schedule={"tick": {"function": "test.echo", "args": ["hi"], "cron": "0 3 29 2 *"}})
    assert mock_master.run("schedule.move", "tick", "other")["success"] is False
    (options,) = mock_master.received("minion_pub", fun="schedule.add", tgt="other")[0]["arg"]
    assert options.items() >= {"name": "tick", "job_args": ["hi"], "cron": "0 3 29 2 *", "__kwarg__": True}.items()
    answer["result"] = True
    for function in ("schedule.copy", "schedule.move"):
        assert mock_master.run(function, "tick", "other")["return"]["minions"] == ["other"]
    assert mock_master.run("schedule.list", "return_yaml=False")["return"] == {}


def test_the_schedule_and_beacon_states(master):
    master.files["on.sls"] = """
tick: {schedule.present: [function: test.ping, cron: 0 3 * * *, splay: 10]}
load: {beacon.present: [averages: {1m: [-2, -1]}, save: true]}
"""
    master.files["off.sls"] = "tick: schedule.disabled\nload: beacon.disabled"
    master.files["gone.sls"] = "tick: schedule.absent\nload: {beacon.absent: [save: true]}"
    for sls in ("on", "off", "gone"):
        for words, result, changes in (["test=True"], None, True), ([], True, True), ([], True, False):
            states = master.run("state.apply", sls, *words)["return"].values()
            assert [(state["result"], bool(state["changes"])) for state in states] == [(result, changes)] * 2
        if sls == "on":
            assert set(wait_for(lambda: beacon_events(master, "load"), "an event")[0]["data"]) == {
                "1m",
                "5m",
                "15m",
                "id",
            }


def test_cron_lines_and_dates_come_due_as_in_salt(mock_master, minion, clock):
    lines = ["*/7 3-5 * * *", "0 0 29 2 *", "15 4 1,15 * fri", "0 12 * jun-aug sat,7", "@monthly", "5 0 l * *"]
    lines += ["0 22-2/2 * * fri-mon", "10/20 * * * 1-5"]
    whens = ["5:00pm", "Monday 9:15am", "Fri 23:59", "2031-03-04 05:06:07", "3/4/2031 5pm"]
    schedule = {line: {"function": "test.ping", "cron": line} for line in lines}
    schedule.update({when: {"function": "test.ping", "when": when} for when in whens})
    start = 1925035200
    clock.step(start - time.time())
    minion.give_key()
    minion.configure(**mock_master.minion_settings, schedule=schedule)
    minion.start(env={**clock.env, "TZ": "UTC"})
    mock_master.wait_for_minion()
    script = f"""
import croniter, datetime, dateutil.parser, json
now = datetime.datetime.utcfromtimestamp({start})
times = [croniter.croniter(line, now).get_next(datetime.datetime) for line in {lines}]
times += [dateutil.parser.parse(when, default=now.replace(hour=0)) for when in {whens}]
print(json.dumps([moment.isoformat() for moment in times]))
"""
    expected = json.loads(process.run([salt_bin() / "python3", "-c", script]).ok().out)
    answers = [mock_master.run("schedule.show_next_fire_time", name)["return"] for name in lines + whens]
    assert [answer["next_fire_time"] for answer in answers] == expected


@pytest.mark.parametrize(("kind", "more"), [("highstate", {}), ("sls", {"sls_list": ["main"]})])
def test_startup_states(mock_master, minion, kind, more):
    mock_master.files = {"top.sls": "base: {'*': [main]}", "main.sls": "fine: test.nop"}
    daemon = minion.join(mock_master, startup_states=kind, **more)
    assert list(by_id(mock_master.wait_for_request("_return", jid="req", fun=f"state.{kind}")["return"])) == ["fine"]
    mock_master.restart()
    daemon.wait_for_log("Connected to the master", 2)
    wait_for(mock_master.subscriptions, "a subscriber")
    mock_master.run("test.ping")
    assert len(mock_master.received("_return", jid="req")) == 1


def test_a_daemon_without_a_master_keeps_its_schedule(minion):
    job = {"function": "cmd.run", "args": [f"touch {minion.work}/touched"], "hours": 1}
    minion.pillar(yaml.safe_dump({"schedule": {"touch": job}}))
    minion.configure(master_type="disable", file_client="local")
    minion.start()
    wait_for((minion.work / "touched").exists, "the scheduled job")
    assert minion.status()["ok"]


def test_the_mine_is_filled_at_the_start(mock_master, minion):
    guarded = [{"mine_function": "test.echo"}, "hi", {"allow_tgt": "web*"}]
    mock_master.pillar = {"mine_functions": {"test.ping": [], "greeting": guarded, "no.such": []}}
    minion.join(mock_master, mine_enabled=True)
    assert mock_master.wait_for_request("_mine")["data"] == {
        "test.ping": True,
        "greeting": {"__data__": "hi", "__saltmine_acl__": 1, "allow_tgt": "web*"},
    }


def test_events_and_progress(master):
    master.options["state_events"] = True
    master.files["main.sls"] = "my/tag: {event.send: [data: {a: 1}, with_grains: [id]]}\nsecond: test.nop"
    jid = master.run("state.apply", "main")["jid"]
    assert master.received("_minion_event", tag="my/tag")[0]["data"] == {"a": 1, "grains": {"id": "test-minion"}}
    for number, name in enumerate(["my/tag", "second"]):
        (progress,) = master.received("_minion_event", tag=f"salt/job/{jid}/prog/test-minion/{number}")
        assert progress["data"]["ret"]["__id__"] == name


def test_the_inotify_beacon(mock_master, minion):
    folder = minion.work
    options = {"mask": ["create", "close_write"], "recurse": True, "auto_add": True, "exclude": [f"{folder}/*.tmp"]}
    (folder / "old").mkdir()
    beacons = {"inotify": [{"files": {str(folder): options}}], "status": [{"time": ["all"]}, {"run_once": True}]}
    minion.join(mock_master, beacons=beacons, loop_interval=0.05)
    wait_for(lambda: beacon_events(mock_master, "status"), "the first look")

    def changes():
        return [(event["data"]["path"], event["data"]["change"]) for event in beacon_events(mock_master, "inotify")]

    write(folder / "old/ignored.tmp", "")
    (folder / "old/new").mkdir()
    assert wait_for(changes, "an event") == [(f"{folder}/old/new", "IN_CREATE|IN_ISDIR")]
    write(folder / "old/new/file", "")
    wait_for(lambda: len(changes()) == 3, "the new folder's events")
    assert changes()[2] == (f"{folder}/old/new/file", "IN_CLOSE_WRITE")
    assert beacon_events(mock_master, "inotify")[2]["tag"] == f"salt/beacon/test-minion/inotify/{folder}/old/new"
    assert len(beacon_events(mock_master, "status")) == 1


def test_the_beacons_of_the_host(mock_master, minion):
    mock_master.pillar = {"beacons": {"memusage": [{"percent": "0%"}], "diskusage": [{"/": "0%"}, {"/pr.c": "1%"}]}}
    quiet = [{"beacon_module": "load"}, {"averages": {"1m": [0, 1e6]}}]
    daemon = minion.join(mock_master, beacons={"quiet": quiet, "load": [{"averages": {}}]}, loop_interval=0.1)
    assert 0 < wait_for(lambda: beacon_events(mock_master, "memusage"), "an event")[0]["data"]["memusage"] < 100
    full_disks = wait_for(lambda: beacon_events(mock_master, "diskusage"), "an event")
    assert {event["data"]["mount"] for event in full_disks} == {"/"}
    daemon.wait_for_log("Ignoring the beacon load")

    assert "not available" in minion.remote("beacons.add", "no_such", "[{a: 1}]").out
    minion.remote("beacons.add", "status", "[{loadavg: [1-min]}]").ok()
    status = wait_for(lambda: beacon_events(mock_master, "status"), "an event")[0]["data"]["data"]
    assert list(status["loadavg"]) == ["1-min"]
    assert not beacon_events(mock_master, "quiet")
    minion.remote("beacons.save").ok()
    assert "1-min" in (minion.config_dir / "minion.d/beacons.conf").read_text()
    minion.remote("beacons.disable").ok()
    wait_for(lambda: len(process.children(daemon.pid)) == 1, "the beacon worker to end")


def test_the_service_beacon_and_keeping_quiet_during_a_state_run(mock_master, networked_minion, gate):
    minion, root = networked_minion, networked_minion.root
    root.write("/etc/init.d/web", "#!/bin/sh\ntest -e /web-runs\n", 0o755)
    beacons = {
        "service": [{"services": {"web": {"onchangeonly": True, "uncleanshutdown": "/etc/init.d/web"}}}],
        "inotify": [{"files": {str(minion.work): {"mask": ["create"]}}}, {"disable_during_state_run": True}],
        "memusage": [{"percent": 0}],
    }
    minion.join(mock_master, beacons=beacons, loop_interval=0.05)

    def two_more_looks():
        looks = len(beacon_events(mock_master, "memusage"))
        wait_for(lambda: len(beacon_events(mock_master, "memusage")) > looks + 2, "two looks")

    two_more_looks()
    jid = mock_master.publish("state.single", "cmd.run", gate.command)
    gate.wait_for_start()
    root.sh(f"touch /web-runs {minion.work}/during")
    two_more_looks()
    gate.open()
    mock_master.wait_for_return(jid)
    two_more_looks()
    root.sh(f"touch {minion.work}/after")
    events = wait_for(lambda: beacon_events(mock_master, "inotify"), "an event")
    assert [event["data"]["path"] for event in events] == [f"{minion.work}/after"]
    states = [event["data"]["web"] for event in beacon_events(mock_master, "service")]
    assert states == [{"running": False, "uncleanshutdown": True}, {"running": True}]
