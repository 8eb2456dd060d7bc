"""Grains: distributions, static grains, and what must not hold them up."""

import shlex
import sys
from pathlib import Path

import pytest
import yaml

from conformance.case import Case
from conformance.compare import check
from support import process
from support.fuse import Mount
from support.minion import write
from support.paths import PINCH

DISTRIBUTIONS = yaml.safe_load(Path(__file__).with_name("distributions.yaml").read_text())
NAMES = ["os", "os_family", "osfullname", "osrelease", "oscodename", "osfinger"]


def becoming(distribution):
    """A script that leaves just this distribution's release files."""
    lines = ["rm -f /etc/*-release /etc/debian_version /usr/lib/os-release /usr/bin/lsb_release"]
    lines += [f"printf %s {shlex.quote(text)} >/etc/{name}" for name, text in distribution.items() if name != "grains"]
    return "\n".join(lines)


def test_distributions(root, root_minion):
    found = {}
    for name, distribution in DISTRIBUTIONS.items():
        root.sh(becoming(distribution))
        grains = root_minion.call("grains.item", *NAMES, "default=None")
        found[name] = [grains[grain] for grain in NAMES]
    assert found == {name: distribution["grains"] for name, distribution in DISTRIBUTIONS.items()}


@pytest.mark.soak
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distributions_against_salt(name):
    more = "osrelease_info osmajorrelease lsb_distrib_id lsb_distrib_release lsb_distrib_codename"
    check(Case(setup=becoming(DISTRIBUTIONS[name]), calls=[f"grains.item {' '.join(NAMES)} {more}"]))


def test_an_unknown_derivative_joins_the_family_that_it_is_like(root, root_minion):
    root.sh(becoming({"os-release": 'NAME="Acme Linux"\nID=acme\nID_LIKE="ubuntu debian"\nVERSION_ID=3\n'}))
    assert root_minion.call("grains.item", "os", "os_family") == {"os": "Acme", "os_family": "Debian"}


@pytest.mark.release_only
def test_each_grain_can_be_read_alone(root, root_minion):
    names = root_minion.call("grains.ls")
    call = f"{PINCH} call --local -c {root_minion.config_dir} --out=txt grains.has_value"
    result = root.run(["sh", "-c", f'for name; do echo "$name $({call} $name)"; done', "-", *names])
    assert len(names) > 50
    assert result.out.splitlines() == [f"{name} local: True" for name in names]


@pytest.mark.release_only
def test_common_grains_start_no_program_and_open_no_socket(minion, tmp_path):
    trace = tmp_path / "trace"
    words = ["call", "--local", "-c", minion.config_dir, "grains.item", "os", "osarch", "id", "kernel", "mem_total"]
    process.run(["strace", "-f", "-o", trace, "-e", "trace=execve,socket", PINCH, *words]).ok()
    assert [line for line in trace.read_text().splitlines() if "(" in line][1:] == []


SILENT_RESOLVER = """
import socket, subprocess, sys
with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as resolver:
    resolver.bind(("127.0.0.1", 53))
    sys.exit(subprocess.call(sys.argv[1:]))
"""


def test_a_silent_resolver_costs_one_short_wait(root, root_minion):
    root.sh(
        "hostname lonely; rm /etc/resolv.conf; printf 'nameserver 127.0.0.1\\noptions timeout:30\\n' >/etc/resolv.conf"
    )
    root_minion.configure(enable_fqdns_grains=True)
    call = [PINCH, "call", "--local", "-c", root_minion.config_dir, "--out=json", "grains.items"]
    result = root.run([sys.executable, "-c", SILENT_RESOLVER, *call])
    grains = result.json()["local"]
    assert (grains["host"], grains["dns"]["nameservers"]) == ("lonely", ["127.0.0.1"])
    assert not {"fqdn", "domain", "fqdn_ip4", "fqdn_ip6"} & set(grains)
    assert result.err.count("Gave up looking up lonely") == 1


def test_a_dead_mount_holds_up_neither_grains_nor_disk_usage(root, root_minion):
    mount = Mount(root, "/mnt/dead")
    mount.switch("hang")
    call = [PINCH, "call", "--local", "-c", root_minion.config_dir, "--out=json"]
    grains = root.run(["env", "PATH=/mnt/dead:/usr/bin", *call, "grains.items"])
    usage = root.run([*call, "disk.usage"])
    mount.switch("hang", False)
    assert grains.json()["local"]["kernel"] == "Linux"
    assert "/" in usage.json()["local"] and "/mnt/dead" not in usage.json()["local"]
    assert "Leaving out /mnt/dead" in usage.err


@pytest.mark.parametrize(
    "content", [b"\xef\xbb\xbfroles: [web]\r\nsite: K\xc3\xb6ln", b"roles:\n- web\nsite: K\xc3\xb6ln\n"]
)
def test_the_grains_file_as_editors_save_it(minion, content):
    write(minion.config_dir / "grains", content)
    assert minion.call("grains.item", "roles", "site") == {"roles": ["web"], "site": "Köln"}


def test_a_broken_grains_file_is_named_and_never_overwritten(minion):
    path = write(minion.config_dir / "grains", "roles: [web\n")
    for words in (["grains.get", "roles"], ["grains.item", "roles"], ["grains.setval", "site", "x"]):
        result = minion.run(*words)
        assert result.code == 1 and str(path) in result.err
    assert path.read_text() == "roles: [web\n"


def test_a_dry_run_foresees_that_a_grain_needs_force(minion):
    write(minion.config_dir / "grains", "roles: [web]\n")
    state = minion.apply("roles: {grains.present: [value: db]}", "test=True")["roles"]
    assert state["result"] is False and "force=True" in state["comment"]
