"""Random states on a messy /etc/hosts, as the resolver reads it afterwards."""

import random

import pytest

from support.converge import converge
from support.table_files import SEEDS, apply_as_foretold, as_saved, assert_others_stay, gap, state

# The resolver answers with one family of addresses, so each name keeps to one.
ADDRESSES = {
    "web": ["10.0.0.1", "10.0.0.10", "10.0.0.2"],
    "web1": ["10.0.0.1", "10.0.0.10", "10.0.0.2"],
    "db.example": ["10.0.0.1", "10.0.0.10", "10.0.0.2"],
    "six": ["fd00::1", "fd00::a"],
}
BYSTANDERS = {"web10": "10.0.0.10", "localhost": "127.0.0.1", "near": "fd00::1"}


def line(rng, address, names):
    spelt = rng.choice([address, address.upper().replace("::", ":0::")])
    words = [spelt, *(rng.choice([name, name.upper()]) for name in names)]
    return rng.choice(["", " "]) + gap(rng).join(words) + rng.choice(["", " ", " # web", "#x"])


def resolve(root, names):
    script = 'for name; do echo $(getent -s files hosts "$name" | cut -d" " -f1); done'
    answers = root.run(["sh", "-c", script, "sh", *names]).ok().out.splitlines()
    return {name: set(answer.split()) for name, answer in zip(names, answers, strict=True)}


@pytest.mark.parametrize("seeds", SEEDS)
def test_hosts_is_as_asked_and_all_else_stays(root, root_minion, seeds):
    root.write("/etc/host.conf", "multi on\n")
    for seed in seeds:
        rng = random.Random(seed)
        others = [line(rng, "127.0.0.1", ["localhost"]), "#10.0.0.1 web", line(rng, "10.9.9.9", ["far", "away"])]
        lines = [line(rng, address, [name]) for name, address in BYSTANDERS.items() if name != "localhost"]
        lines += [line(rng, "10.0.0.3", [name]) for name in ("old", "older")]
        wanted = {name: {address} for name, address in BYSTANDERS.items()} | {"old": set(), "new": {"10.0.0.3"}}
        states = {"only": state("host.only", name="10.0.0.3", hostnames=["new"])}
        for name, addresses in ADDRESSES.items():
            listed = rng.choices(addresses, k=rng.randrange(3))
            lines += [line(rng, address, rng.sample([name, "shared"], 2)) for address in listed]
            address, choice = rng.choice(addresses), rng.randrange(3)
            states[name] = (
                state("host.present", ip=address, clean=choice == 1) if choice else state("host.absent", ip=address)
            )
            wanted[name] = [set(listed) - {address}, {address}, {*listed, address}][choice]
        before = as_saved(rng, others + lines)
        root.path("/etc/hosts").write_bytes(before.encode())
        shared = resolve(root, ["shared"])
        apply_as_foretold(root_minion, states)
        assert resolve(root, [*wanted, "shared"]) == wanted | shared, seed
        assert_others_stay(before, root.path("/etc/hosts").read_bytes().decode(), others)


def test_an_edited_line_keeps_its_spacing(root, root_minion):
    root.write("/etc/hosts", " 10.0.0.1   one  two\t# why\n\n10.0.0.1 three # other\n")
    sls = """
    four: {host.present: [ip: 10.0.0.1]}
    ONE absent: {host.absent: [ip: 10.0.0.1]}
    three: {host.present: [ip: 10.0.0.1, comment: mine]}
    """
    converge(root_minion, sls)
    assert root.read("/etc/hosts") == " 10.0.0.1   two four\t# why\n\n10.0.0.1 three # mine\n"
