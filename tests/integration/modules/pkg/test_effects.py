"""What the package states and functions declare, as the policy and the log show it."""

import re

from support.minion import write
from support.paths import SOURCE


def build(root, spec):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"], stdin=spec).ok()


def planned(minion, sls):
    """The things that a dry run manages, and those that it plans to change."""
    minion.state("main.sls", sls)
    log = minion.run("-l", "debug", "state.apply", "main", "test=True").err
    return set(re.findall(r" manages (.*)", log)), set(re.findall(r" plans to change ([^,\n]*)", log))


def test_each_package_is_an_effect_of_its_own(root, root_minion):
    build(root, "one 1\ntwo 1")
    managed, changed = planned(root_minion, "all: {pkg.installed: [pkgs: [one, two, dpkg]]}")
    assert managed == {"pkg:one", "pkg:two", "pkg:dpkg"}
    assert changed == {"pkg:one", "pkg:two"}


def test_a_repository_is_named_without_its_login(root_minion):
    sls = "'deb https://alice:hunter2@localhost/apt stable main': {pkgrepo.managed: [refresh: false]}"
    managed, changed = planned(root_minion, sls)
    name = "pkgrepo:deb https://<redacted>@localhost/apt stable main"
    assert managed == {name}
    assert changed == {name, "/etc/apt/sources.list"}


def test_a_dry_run_foresees_that_the_policy_refuses_a_tool(root, root_minion):
    build(root, "one 1")
    write(root_minion.config_dir / "pinch-policy.yaml", "protect_paths: [/var/lib/dpkg, /opt/safe, /root/.gitconfig]")
    sls = """
one: pkg.installed
dpkg: pkg.held
/opt/safe/repo: git.present
/opt/safe/venv: virtualenv.managed
user.name: {git.config_set: [value: Alice, global: true, user: root]}
"""
    results = root_minion.apply(sls, "test=True")
    refused = {name for name, state in results.items() if state["result"] is False and "policy" in state["comment"]}
    assert refused == {"one", "dpkg", "/opt/safe/repo", "/opt/safe/venv", "user.name"}


def test_the_hold_function_changes_nothing_in_a_dry_run(root, root_minion):
    root_minion.configure(test=True)
    report = {"name": "dpkg", "changes": {}, "result": None, "comment": "Package dpkg is set to be held."}
    assert root_minion.call("pkg.hold", "dpkg") == {"dpkg": report}
    assert root.sh("apt-mark showhold") == ""


def test_a_protected_configuration_file_bars_a_purge_but_no_upgrade(root, root_minion):
    build(root, "one 1 /etc/one.conf=x\none 2 /etc/one.conf=x")
    root.sh("dpkg -i /srv/repo/one_1_all.deb")
    write(root_minion.config_dir / "pinch-policy.yaml", "protect_paths: [/etc/one.conf]")
    results = root_minion.apply("upgrade: {pkg.latest: [name: one]}\npurge: {pkg.purged: [name: one]}")
    assert [state["result"] for state in results.values()] == [True, False]
