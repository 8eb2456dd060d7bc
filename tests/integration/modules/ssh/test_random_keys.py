"""Seeded, messy authorized_keys and known_hosts files, with ssh-keygen as the judge."""

import base64
import getpass
import hashlib
import hmac
import random

import pytest

from support import process
from support.messy_files import apply_and_settle, lines_of, saved

SEEDS = pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 1000), marks=pytest.mark.soak)])
KEYS = [base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes([number]) * 32).decode() for number in range(1, 5)]
OPTIONS = [
    "",
    "",
    "no-pty",
    'command="echo \\"a, b\\",cert-authority,",no-pty',
    "cert-authority",
    "no-pty,Cert-Authority",
]
HOSTS = ["web", "web1", "web10", "db.example", "[web1]:2222", "10.0.0.1"]


def fingerprint(key):
    return "SHA256:" + base64.b64encode(hashlib.sha256(base64.b64decode(key)).digest()).decode().rstrip("=")


def is_authority(options):
    return options.lower().endswith("cert-authority")


def authorized_line(chance):
    """The line, and its key and whether that is an authority."""
    key, options, space = chance.choice(KEYS), chance.choice(OPTIONS), chance.choice([" ", " ", "\t", "  "])
    # Unlike sshd, ssh-keygen takes only a single space after the options.
    words = [f"{options} ssh-ed25519".strip(), key, chance.choice(["", "zoë@host", f"was {KEYS[0]}"])]
    line = chance.choice(["", "", "  "]) + space.join(filter(None, words))
    return chance.choice([(line, (key, is_authority(options)))] * 4 + [(f"#{line}", None), ("", None)])


@SEEDS
def test_authorized_keys(minion, seeds):
    states, expected = {}, {}
    for seed in seeds:
        chance, path = random.Random(seed), minion.work / f"f{seed}"
        lines = [authorized_line(chance) for _ in range(chance.randint(0, 7))] + [("# the end", None)]
        chance.shuffle(lines)
        path.write_bytes(saved(chance, [line for line, _ in lines]))
        key, options = chance.choice(KEYS), chance.choice(OPTIONS)
        function = chance.choice(["present", "present", "absent"])
        whole = {"name": f"{options} ssh-ed25519 {key} new"}
        given = chance.choice([whole, {"name": key, "comment": "new", "options": [options] if options else []}])
        states[path.name] = (f"ssh_auth.{function}", {"user": getpass.getuser(), "config": str(path), **given})
        named = {(key, is_authority(options))}
        if function == "absent":
            named.add((key, True))
        others = [(line, entry) for line, entry in lines if entry not in named]
        copies = max(1, len(lines) - len(others)) if function == "present" else 0
        expected[path] = (others, key, copies, whole["name"].split())
    apply_and_settle(minion, states)

    for path, (others, key, copies, words) in expected.items():
        kept = [line for line in lines_of(path) if line and line.split() != words]
        assert kept == [line for line, _ in others if line], states[path.name]
        listed = process.run(["ssh-keygen", "-l", "-f", path]).out
        found = sorted(line.split()[1] for line in listed.split("\n") if line.startswith("256 "))
        assert found == sorted(map(fingerprint, [entry[0] for _, entry in others if entry] + [key] * copies)), path.name


def hashed(chance, host):
    salt = chance.randbytes(20)
    return "|1|" + "|".join(
        base64.b64encode(part).decode() for part in (salt, hmac.digest(salt, host.encode(), "sha1"))
    )


def known_line(chance):
    """The line, and the hosts that it gives a plain key."""
    hosts = chance.sample(HOSTS, chance.choice([1, 1, 2, 3]))
    rest = chance.choice([" ", "\t"]) + f"ssh-ed25519 {chance.choice(KEYS)}" + chance.choice(["", " café"])
    names = ",".join(hosts)
    plain = [(names, hosts), (f"  {names}", hosts), (names.upper(), hosts), (hashed(chance, hosts[0]), hosts[:1])]
    others = [(f"{start}{names}", []) for start in ("#old,", "@revoked ", "@cert-authority ")] + [("*.other", [])]
    field, served = chance.choice(plain * 2 + others)
    return field + rest, served


def keys_of(path, host):
    """With their markers."""
    lines = process.run(["ssh-keygen", "-F", host, "-f", path]).out.splitlines()
    found = [line.split() for line in lines if line and not line.startswith("#")]
    return sorted((words[0], words[3]) if words[0].startswith("@") else ("", words[2]) for words in found)


@SEEDS
def test_known_hosts(minion, seeds):
    states, expected = {}, {}
    for seed in seeds:
        chance, path = random.Random(seed), minion.work / f"f{seed}"
        lines = [known_line(chance) for _ in range(chance.randint(1, 6))]
        path.write_bytes(saved(chance, [line for line, _ in lines]))
        host, key = chance.choice(HOSTS), chance.choice([None, *KEYS[:2]])
        given = {"name": host, "config": str(path)}
        if key:
            given.update(key=key, enc=chance.choice(["ed25519", "ssh-rsa"]), hash_known_hosts=chance.random() < 0.5)
        if key and host.startswith("["):
            given.update(name="web1", port=2222)
        states[path.name] = ("ssh_known_hosts.present" if key else "ssh_known_hosts.absent", given)
        neighbours = {other for _, served in lines if host in served for other in served}
        keys = {name: keys_of(path, name) for name in neighbours | {host}}
        if ("", key) not in keys[host]:
            keys[host] = sorted([entry for entry in keys[host] if entry[0]] + ([("", key)] if key else []))
        expected[path] = (keys, [line for line, served in lines if host not in served])
    apply_and_settle(minion, states)

    for path, (keys, untouched) in expected.items():
        assert {name: keys_of(path, name) for name in keys} == keys, states[path.name]
        assert [line for line in lines_of(path) if line in untouched] == untouched, states[path.name]
