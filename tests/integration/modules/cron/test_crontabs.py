"""States on messy crontabs and their undo, judged by what crontab(1) accepts and lists."""

import json
import random

import pytest

from support.converge import converge
from support.foretold import SEEDS, apply_as_foretold, as_state, lost_in_order

MARKER = "# Lines below here are managed by Salt, do not edit"


def install(root, text):
    root.run(["crontab", "-"], stdin=text).ok()


def listed(root):
    return root.run(["crontab", "-l"]).out


def undo(minion, *words):
    minion.pinch("undo", "-c", minion.config_dir, *words).ok()


def active(text):
    """The lines that cron acts on, with single blanks."""
    lines = (" ".join(line.replace("=", " = ").split()) for line in text.splitlines())
    return sorted(line for line in lines if line and not line.startswith("#"))


def random_entry(rng, name):
    gap = rng.choice([" ", "\t", "   "])
    if name.isupper():
        return rng.choice(["", " "]) + name + rng.choice(["=", " = "]) + rng.choice(["old", "new"])
    times = rng.choice(["@daily", "1 2 * * *", "*/5 2 * * *"]).replace(" ", gap)
    above = rng.choice(["", f"# SALT_CRON_IDENTIFIER:{name}\n", f"# für\n# später SALT_CRON_IDENTIFIER:{name}\n"])
    return above + rng.choice(["", "", "\t", "#DISABLED#"]) + times + gap + name + rng.choice(["", " "])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_states_change_only_their_entries_and_are_undone(root, root_minion, seed):
    rng = random.Random(seed)
    names = [f"/opt/job{number}" for number in range(24)] + [f"VAR{number}" for number in range(8)]
    pieces = [(None, "# Zoë's table\nMAILTO=me\n0 0 * * *\tby hand"), (None, MARKER)]
    for name in rng.choices(names, k=30):
        pieces.append((name, random_entry(rng, name)))
        pieces += rng.choice([[], [], [(None, "\n# apart\n")], [(None, "# SALT_CRON_IDENTIFIER:off\n#0 1 * * * off")]])
    first = "".join(f"{text}\n" for _, text in pieces)
    install(root, first)

    states, wanted = {}, []
    for name in rng.sample(names, 22):
        if rng.random() < 0.3:
            states[name] = as_state("cron.env_absent" if name.isupper() else "cron.absent")
        elif name.isupper():
            states[name] = as_state("cron.env_present", value="new")
            wanted += [f"{name} = new"] * max(1, sum(owner == name for owner, _ in pieces))
        else:
            times, arguments = rng.choice([("@daily", {"special": "@daily"}), ("1 2 * * *", {"minute": 1, "hour": 2})])
            arguments |= rng.choice([{}, {"commented": True}, {"comment": "# one\n\n  0 1 * * * two "}])
            states[name] = as_state("cron.present", **arguments)
            wanted += [] if "commented" in arguments else [f"{times} {name}"]
    changed = apply_as_foretold(root_minion, states, lambda: listed(root))

    unnamed = "\n".join(text for name, text in pieces if name not in states)
    assert active(listed(root)) == sorted(active(unnamed) + wanted)
    assert lost_in_order((f"{text}\n" for name, text in pieces if name not in changed), listed(root)) == []
    undo(root_minion)
    assert listed(root) == first


def test_a_job_is_recognised_in_every_form(root, root_minion):
    install(root, f"0 3 * * * by-hand\n0 4 * * * gone\n{MARKER}\n@reboot gone\n")
    converge(root_minion, "a: {cron.present: [name: report, minute: 0]}\nb: {cron.present: [name: both, minute: 0]}")
    converge(
        root_minion,
        """
        report: {cron.present: [minute: 0, identifier: named]}
        both: {cron.present: [minute: 30, identifier: second]}
        by-hand: {cron.present: [minute: 0, hour: 3]}
        gone: cron.absent
        paused: {cron.present: [minute: '#0']}
        boot: {cron.present: [minute: '@reboot', hour: '', daymonth: '', month: '', dayweek: '']}
        """,
    )
    jobs = ["0 * * * * both", "0 * * * * report", "0 3 * * * by-hand", "30 * * * * both", "@reboot boot"]
    assert active(listed(root)) == jobs
    assert listed(root).count("#DISABLED#0 * * * * paused\n") == 1
    assert converge(root_minion, "report: {cron.present: [minute: 0]}")["report"]["changes"] == {}


def test_undo_leaves_no_table_where_there_was_none(root, root_minion):
    twice = {
        "job": as_state("cron.present", minute=1),
        "A": as_state("cron.env_present", value="b"),
        "again": as_state("cron.present", name="job", minute=2),
    }
    root_minion.apply(json.dumps(twice))
    assert active(listed(root)) == ["2 * * * * job", "A = b"]
    undo(root_minion)
    assert "no crontab for root" in root.run(["crontab", "-l"]).err


def test_undo_keeps_the_marker_for_a_later_job(root, root_minion):
    root_minion.call("cron.set_job", "root", "1", "*", "*", "*", "*", "first")
    (run,) = root_minion.call("pinch.history")
    converge(root_minion, "later: cron.present")
    undo(root_minion, run["jid"])
    assert listed(root) == f"{MARKER}\n# SALT_CRON_IDENTIFIER:later\n* * * * * later\n"


def test_a_whole_table_comes_back_around_later_entries(root, root_minion):
    first = "# ours\nPATH=/bin\n1 * * * * kept\n2 * * * * gone\nMAILTO=me\n3 * * * * moved\n"
    install(root, first)
    root_minion.state("table", "# theirs\nPATH=/usr/bin\n1 * * * * kept\n4 * * * * moved\n@daily new\n")
    converge(root_minion, "salt://table: cron.file")
    install(root, listed(root) + "5 * * * * later\n")
    undo(root_minion)
    assert listed(root) == first + "5 * * * * later\n"


def test_a_table_that_was_only_reordered_comes_back(root, root_minion):
    install(root, "A=1\n@daily job\n")
    root_minion.state("table", "@daily job\nA=1\n")
    converge(root_minion, "salt://table: cron.file")
    undo(root_minion)
    assert listed(root) == "A=1\n@daily job\n"


def test_a_table_with_mixed_line_ends_has_no_carriage_return(root, root_minion):
    root_minion.state("table", "@daily one\r\n@daily two\n")
    converge(root_minion, "salt://table: cron.file")
    assert listed(root) == "@daily one\n@daily two\n"
