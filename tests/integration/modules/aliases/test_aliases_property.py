"""Random states on a messy /etc/aliases, as the C library reads it afterwards."""

import random

import pytest

from support.converge import converge
from support.table_files import SEEDS, apply_as_foretold, as_saved, assert_others_stay, assert_undo_restores, gap, state

NAMES = ["root", "root2", "www", "www-data", "abuse", "team"]
TARGETS = [["alice"], ["alice", "bob@example.org"], ["zoë"], ["carol", "dave", "/var/mail/archive"]]


def entry(rng, name, target):
    joined = rng.choice([",", ", ", ",\n\t"]).join(target)
    return f"{rng.choice([name, name.upper()])}:{rng.choice(['', gap(rng)])}{joined}"


def look_up(root, name):
    answer = root.run(["getent", "-s", "files", "aliases", name]).out
    return answer.partition(":")[2].replace(",", " ").split()


@pytest.mark.parametrize("seeds", SEEDS)
def test_aliases_is_as_asked_and_all_else_stays(root, root_minion, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        others = [entry(rng, "roo", ["one", "two"]), entry(rng, "postmaster", ["three"]) + " # why", "#root: nobody"]
        entries = [entry(rng, name, rng.choice(TARGETS)) for name in NAMES for _ in range(rng.randrange(3))]
        wanted = {name: rng.choice([[], *TARGETS]) for name in NAMES}
        before = as_saved(rng, others + entries)
        root.path("/etc/aliases").write_bytes(before.encode())
        states = {name: state("alias.present", target=target) for name, target in wanted.items() if target}
        apply_as_foretold(root_minion, states | {name: state("alias.absent") for name in NAMES if not wanted[name]})
        wanted |= {"roo": ["one", "two"], "postmaster": ["three"]}
        assert {name: look_up(root, name) for name in wanted} == wanted, seed
        assert_others_stay(before, root.path("/etc/aliases").read_bytes().decode(), others)


def test_an_entry_is_found_whole(root, root_minion):
    root.write("/etc/aliases", 'a:\t"|run #1" # why\nb: one,\n# aside\n  two\n"c":   x,y\n')
    converge(root_minion, "a: {alias.present: [target: z]}\nb: alias.absent\nc: {alias.present: [target: [x, y]]}")
    assert root.read("/etc/aliases") == 'a:\tz # why\n# aside\n"c":   x,y\n'


def test_undo_rebuilds_the_database(root, root_minion):
    root.write("/usr/local/sbin/newaliases", "#!/bin/sh\ncp /etc/aliases /etc/aliases.db\n", 0o755)
    root.sh("echo 'root: alice' >/etc/aliases; /usr/local/sbin/newaliases")
    assert_undo_restores(root_minion, "root: {alias.present: [target: bob]}", "cat /etc/aliases.db")
