"""Kernel settings of the throwaway root's own network, and the files that systemd-sysctl reads for them."""

import random

import pytest

from support.converge import converge
from support.table_files import SEEDS, apply_as_foretold, as_saved, assert_others_stay, assert_undo_restores, gap, state

NAMES = [f"net.ipv4.{name}" for name in ("ip_default_ttl", "tcp_retries1", "tcp_retries2", "tcp_syn_retries")]
BYSTANDER = "net.ipv4.tcp_synack_retries"
BOOT = "/usr/lib/systemd/systemd-sysctl --prefix=/net/ipv4"


def line(rng, name, value):
    spelt = rng.choice(["", "-"]) + rng.choice([name, name.replace(".", "/")])
    return f"{rng.choice(['', ' '])}{spelt}{rng.choice(['', gap(rng)])}={rng.choice(['', gap(rng)])}{value}"


@pytest.mark.parametrize("seeds", SEEDS)
def test_the_file_is_as_asked_and_all_else_stays(root, root_minion, seeds):
    config = "/etc/sysctl.d/50-own.conf"
    for seed in seeds:
        rng = random.Random(seed)
        others = [line(rng, BYSTANDER, 3), f"#{NAMES[0]} = 1", f"; {NAMES[1]} = 1"]
        own = [line(rng, name, rng.randrange(5, 8)) for name in NAMES for _ in range(rng.randrange(3))]
        before = as_saved(rng, others + own)
        root.path(config).write_bytes(before.encode())
        wanted = {name: rng.randrange(5, 8) for name in NAMES}
        spelt = {rng.choice([name, name.replace(".", "/")]): value for name, value in wanted.items()}
        apply_as_foretold(
            root_minion, {name: state("sysctl.present", value=spelt[name], config=config) for name in spelt}
        )
        show = f"sysctl -n {' '.join(NAMES)}"
        reset = "sysctl -qw " + " ".join(f"{name}=9" for name in NAMES)
        assert root.sh(f"{show}; {reset}; {BOOT}; {show}").split() == [str(value) for value in wanted.values()] * 2
        after = root.path(config).read_bytes().decode()
        assert_others_stay(before, after, others)
        assert all(old.rstrip("567") in after for old in own)


def test_a_later_file_that_overrides_fails_the_state(root, root_minion):
    root.write("/etc/sysctl.d/10-early.conf", "net.ipv4.ip_default_ttl = 10\n")
    root.write("/usr/lib/sysctl.d/60-late.conf", "-net/ipv4/ip_default_ttl = 60\n")
    sls = "net.ipv4.ip_default_ttl: {sysctl.present: [value: 50, config: /etc/sysctl.d/50-own.conf]}"
    (result,) = root_minion.apply(sls).values()
    assert result["result"] is False and "/usr/lib/sysctl.d/60-late.conf" in result["comment"]
    assert root.sh(f"{BOOT}; sysctl -n net.ipv4.ip_default_ttl") == "60\n"
    root.sh("ln -s /dev/null /etc/sysctl.d/60-late.conf")
    converge(root_minion, sls)
    assert root.sh(f"{BOOT}; sysctl -n net.ipv4.ip_default_ttl") == "50\n"


def test_values_that_the_kernel_rewords_settle(root_minion):
    sls = """
    net.ipv4.ip_local_reserved_ports: {sysctl.present: [value: "9002,80,9000,9001"]}
    net.ipv4.tcp_rmem: {sysctl.present: [value: 0x2000 87380]}
    """
    converge(root_minion, sls)
    assert root_minion.apply("net.ipv4.route.flush: {sysctl.present: [value: 1]}")["net.ipv4.route.flush"]["result"]


def test_undo_brings_back_what_a_setting_overwrote(root, root_minion):
    root.sh("sysctl -qw net.ipv4.ip_forward=0 net.ipv4.conf.lo.forwarding=1 net.ipv4.conf.all.accept_redirects=0")
    sls = """
    net.ipv4.ip_forward: {sysctl.present: [value: 1]}
    net/ipv4/ip_local_reserved_ports: {sysctl.present: [value: 80]}
    ttl: {module.run: [sysctl.assign: [net.ipv4.ip_default_ttl, 9]]}
    """
    look = "cd /proc/sys/net/ipv4; grep '' ip_* conf/*/forwarding conf/all/accept_redirects /etc/sysctl.conf"
    assert_undo_restores(root_minion, sls, look)
