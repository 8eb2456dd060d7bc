"""The same jobs go to the real salt-minion and to pinch, each from a mock master. What comes back must be equal."""

import signal
from contextlib import closing
from functools import partial

import pytest

from support.minion import Minion
from support.paths import salt_bin
from support.process import wait_for

pytestmark = pytest.mark.soak

JOBS = [
    ["test.ping"],
    [["test.ping", "test.echo"], [], ["hi"]],
    ["cmd.run", "exit 3"],
    ["key.finger"],
    ["key.finger", "md5"],
    ["key.finger_master"],
    ["saltutil.find_job", "1"],
    ["saltutil.kill_job", "1"],
    ["saltutil.is_running", "state.*"],
    ["saltutil.refresh_grains"],
    ["mine.valid"],
    ["mine.send", "greeting", "hi", "mine_function=test.echo", "allow_tgt=web*"],
    ["mine.send", "no.such"],
    ["mine.delete", "greeting"],
    ["schedule.list"],
    ["schedule.add", "a", "function=test.echo", "job_args=[hi]", "cron='0 3 * * *'", "splay={start: 1, end: 2}"],
    ["schedule.add", "a", "function=test.ping"],
    ["schedule.add", "b", "function=test.ping", "when=2040-01-31 5:00pm", "test=True"],
    ["schedule.build_schedule_item", "b", "function=test.ping", "seconds=5", "job_kwargs={a: 1}"],
    ["schedule.list"],
    ["schedule.is_enabled", "a"],
    ["schedule.modify", "a", "cron='0 4 * * *'"],
    ["schedule.show_next_fire_time", "a"],
    ["schedule.disable_job", "a"],
    ["schedule.run_job", "a"],
    ["schedule.enable_job", "a"],
    ["schedule.enable_job", "missing"],
    ["schedule.disable"],
    ["schedule.enable"],
    ["schedule.save"],
    ["schedule.delete", "missing"],
    ["schedule.delete", "a"],
    ["beacons.modify", "load", [{"averages": dict.fromkeys(("1m", "5m", "15m"), [0, 2000])}]],
    ["beacons.list", "include_pillar=False"],
    ["beacons.disable_beacon", "load"],
    ["beacons.delete", "load"],
]
PILLAR = {
    "mine_functions": {"test.ping": [], "echo": [{"mine_function": "test.echo"}, "hi"], "no.such": []},
    "schedule": {"tick": {"function": "test.echo", "args": ["hi"], "days": 1}},
    "beacons": {"memusage": [{"percent": "0%"}], "diskusage": [{"/": "0%"}], "status": [{"loadavg": ["1-min"]}]},
}
BEACONS = {"load": [{"averages": dict.fromkeys(("1m", "5m", "15m"), [0, 1000])}]}
VARYING = {"jid", "nonce", "ts", "tok", "_stamp", "pid", "__trace__"}


def shape(data):
    return {key: shape(value) for key, value in data.items()} if isinstance(data, dict) else type(data).__name__


def observe(master):
    def beacon_events():
        events = [event for load in master.received("_minion_event") for event in load.get("events") or []]
        found = {event["beacon_name"]: (event["tag"].rstrip("0123456789-:.T"), shape(event)) for event in events}
        return found if len(found) == len(PILLAR["beacons"]) else None

    def once_known(job):
        """Salt works a job's next time out at its next tick."""
        load = master.run(*job)
        return None if load["return"] == {"result": True, "next_fire_time": None} else load

    loads = [master.wait_for_request("_return", schedule="tick"), master.wait_for_request("_mine")]
    events = wait_for(beacon_events, "each beacon's event")
    loads += [wait_for(partial(once_known, job), f"an answer to {job}") for job in JOBS]
    loads.append(master.wait_for_request("_mine", 2))
    return [events] + [{key: value for key, value in load.items() if key not in VARYING} for load in loads]


def test_returns_and_events_equal_salts(mock_master, second_master, minion, tmp_path):
    mock_master.pillar = second_master.pillar = PILLAR
    with closing(Minion(tmp_path / "salt", **second_master.minion_settings, beacons=BEACONS)) as salt:
        salt.give_key()
        daemon = salt.start(program=[salt_bin() / "salt-minion"])
        second_master.wait_for_minion()
        expected = observe(second_master)
        daemon.stop(signal.SIGKILL)
    minion.join(mock_master, mine_enabled=True, beacons=BEACONS)
    unequal = [
        f"salt:  {theirs}\npinch: {ours}" for theirs, ours in zip(expected, observe(mock_master)) if theirs != ours
    ]
    assert not unequal, "\n\n".join(unequal)
