"""What the pkg states promise beyond Salt's results, with the real apt and dpkg."""

import json
import random
import re

import pytest

from support import process
from support.paths import PINCH, SOURCE


def build(root, spec, kind="deb"):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", kind], stdin=spec).ok()


def traced(minion, sls, calls):
    """The results of a state run, and its system calls."""
    minion.state("main.sls", sls)
    trace = minion.folder / "trace"
    call = [PINCH, "call", "--local", "-c", minion.config_dir, "--out", "json", "state.apply", "main"]
    result = minion.root.run(["strace", "-f", "-o", trace, "-e", f"trace={calls}", *call]).ok()
    return list(result.json()["local"].values()), trace.read_text()


@pytest.mark.release_only
def test_satisfied_states_read_the_database_once_and_start_nothing(root, root_minion):
    names = root.sh("dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | uniq").split()
    results, trace = traced(root_minion, "".join(f"{name}: pkg.installed\n" for name in names[:50]), "execve,openat")
    assert [(state["result"], state["changes"]) for state in results] == [(True, {})] * 50
    assert trace.count("execve(") == 1
    assert trace.count('"/var/lib/dpkg/status"') == 1


@pytest.mark.release_only
def test_the_lists_are_fetched_once_a_run(root, root_minion):
    build(root, "one 1\ntwo 1\nthree 1")
    sls = "one: pkg.installed\ntwo: pkg.latest\nthree: {pkg.installed: [refresh: true]}\n"
    results, trace = traced(root_minion, sls, "execve")
    assert all(state["changes"] for state in results)
    assert len(re.findall(r'"apt-get", "-q", "update".* = 0', trace)) == 1


def test_a_daemon_that_keeps_stdout_open_does_not_hold_up_the_run(root, root_minion):
    build(root, "noisy 1 postinst='sleep 600 & echo $! >/tmp/daemon'\nnext 1")
    results = root_minion.apply("noisy: pkg.installed\nnext: pkg.installed\n")
    assert [state["changes"] for state in results.values()] == [{name: {"old": "", "new": "1"}} for name in results]
    assert root.sh("dpkg-query -W -f '${Status}' noisy") == "install ok installed"
    process.wait_for(lambda: root.sh("ps -o state= -p $(cat /tmp/daemon)") == "S\n", "the daemon to sleep")


def test_a_held_lock_is_waited_for_and_its_holder_named(root, root_minion, tmp_path):
    build(root, "one 1")
    script = "import fcntl, time; fcntl.lockf(lock := open('/var/lib/dpkg/lock-frontend', 'w'), fcntl.LOCK_EX)"
    holding = ["python3", "-uc", f"{script}; print('held'); time.sleep(600)"]
    with process.Daemon(root.command(holding), tmp_path / "holder.log") as holder:
        holder.wait_for_log("held")
        root_minion.configure(pinch={"pkg_lock_timeout": 0.2})
        state = root_minion.apply("one: pkg.installed")["one"]
        assert state["result"] is False
        assert re.search(r"lock-frontend is still locked by process \d+ \(python3\)", state["comment"])

        root_minion.configure(pinch=None)
        call = [PINCH, "call", "--local", "-c", root_minion.config_dir, "state.apply", "main"]
        with process.Daemon(root.command(call), tmp_path / "waiter.log") as waiter:
            waiter.wait_for_log("Waiting for /var/lib/dpkg/lock-frontend")
            root.sh(f"kill {re.search(r'process ([0-9]+)', state['comment'])[1]}")
            assert waiter.process.wait(process.PATIENCE) == 0
    assert root_minion.call("pkg.version", "one") == "1"


def test_a_half_configured_package_is_not_installed(root, root_minion):
    build(root, "fragile 1 postinst='test -e /tmp/mended'")
    for _ in range(2):
        state = root_minion.apply("fragile: pkg.installed")["fragile"]
        assert state["result"] is False
        assert "fragile is half-configured" in state["comment"]
        assert "dpkg --configure fragile" in state["comment"]
    assert root_minion.call("pkg.version", "fragile") == ""
    root.sh("touch /tmp/mended")
    assert root_minion.apply("fragile: pkg.installed")["fragile"]["changes"] == {"fragile": {"old": "", "new": "1"}}


def test_odd_names_stay_names(root, root_minion):
    build(root, "kept 1\nlibx1a2 1")
    root.sh("dpkg -i /srv/repo/kept_1_all.deb")
    names = ["--version", "-oDebug::NoLocking=1", "x; touch /tmp/ran", "$(touch /tmp/ran)", "kept-", "libx1.2"]
    results = root_minion.apply(json.dumps(dict.fromkeys(names, "pkg.installed")))
    assert [(state["result"], state["changes"]) for state in results.values()] == [(False, {})] * len(names)
    assert not root.path("/tmp/ran").exists()
    assert root_minion.call("pkg.list_pkgs") == {"dpkg": "1", "kept": "1"}


def test_virtual_and_foreign_packages(root, root_minion):
    build(root, "mailer 1 Provides=mail-agent\nlibrary 2 Architecture=m68k")
    root.sh("dpkg --add-architecture m68k")
    sls = "mail-agent: pkg.installed\n'library:m68k': pkg.installed\n"
    foreign_language = {"LANGUAGE": "de", "LC_ALL": "de_DE.UTF-8"}
    first = root_minion.apply(sls, env=foreign_language)
    assert first["mail-agent"]["changes"] == {"mailer": {"old": "", "new": "1"}}
    assert first["library:m68k"]["changes"] == {"library:m68k": {"old": "", "new": "2"}}
    for results in (first, root_minion.apply(sls)):
        assert [state["result"] for state in results.values()] == [True, True]
    assert [state["changes"] for state in results.values()] == [{}, {}]


def test_a_wildcard_installs_what_it_matches_and_a_file_downgrades_nothing(root, root_minion):
    build(root, "tool-a 1\ntool-b 1\nother 1\nvendor 1\nvendor 2")
    root.sh("dpkg -i /srv/repo/vendor_2_all.deb")
    sls = "tool-*: pkg.installed\nvendor: {pkg.installed: [sources: [vendor: /srv/repo/vendor_1_all.deb]]}\n"
    for changed in (["tool-a", "tool-b"], []):
        results = root_minion.apply(sls)
        assert (results["tool-*"]["result"], sorted(results["tool-*"]["changes"])) == (True, changed)
        assert (results["vendor"]["result"], results["vendor"]["changes"]) == (False, {})


@pytest.mark.release_only
def test_dnf_names_what_is_unneeded_and_rpm_who_owns_a_file(root, root_minion):
    build(root, "wanted 1 Requires=needed\nneeded 1 /srv/owned=text", "rpm")
    root_minion.configure(grains={"os_family": "RedHat"})
    root_minion.call("pkg.install", "wanted")
    root.sh("rpm -e wanted")
    assert root_minion.call("pkg.autoremove", "list_only=True") == ["needed"]
    assert root_minion.call("pkg.owner", "/srv/owned", "/srv") == {"/srv/owned": "needed", "/srv": ""}


def random_version(generator, marks):
    def part():
        return "".join(
            generator.choices([*"0012aAb..", "10", "99999999999999999999", *marks], k=generator.randint(0, 3))
        )

    return f"{generator.choice(['', '', '', '0:', '1:'])}1{part()}-1{part()}"


def compare_with_pinch(minion, pairs):
    calls = ", ".join(f"salt['pkg.version_cmp']('{left}', '{right}')" for left, right in pairs)
    return minion.call("slsutil.renderer", minion.state("order.sls", f"order: {{{{ [{calls}] }}}}"))["order"]


def test_version_order_is_dpkgs(minion):
    generator = random.Random(1)
    pairs = [(random_version(generator, "~+"), random_version(generator, "~+")) for _ in range(400)]
    orders = compare_with_pinch(minion, pairs)
    assert set(orders) == {-1, 0, 1}
    relations = {-1: "lt", 0: "eq", 1: "gt"}
    checks = [f"'{left}' {relations[order]} '{right}'" for (left, right), order in zip(pairs, orders, strict=True)]
    script = "".join(f"dpkg --compare-versions {check} || echo {check}\n" for check in checks)
    assert process.run(["sh"], stdin=script).ok().out == ""


def test_version_order_is_rpms(minion):
    generator = random.Random(2)
    pairs = [(random_version(generator, "~+^_"), random_version(generator, "~+^_")) for _ in range(1000)]
    minion.configure(grains={"os_family": "RedHat"})
    program = "".join(f"print(rpm.vercmp('{left}', '{right}') .. ' ') " for left, right in pairs)
    expected = process.run(["rpm", "--eval", f"%{{lua: {program}}}"]).ok().out.split()
    assert compare_with_pinch(minion, pairs) == list(map(int, expected))


@pytest.mark.parametrize("kind", ["deb", "rpm"])
def test_a_dry_run_foretells_from_fresh_lists_and_leaves_the_hosts_alone(root, root_minion, kind):
    build(root, "one 1", kind)
    if kind == "rpm":
        root_minion.configure(grains={"os_family": "RedHat"})
    root_minion.call("pkg.install", "one", "refresh=True")
    build_again = ["python3", "-I", SOURCE / "tests/support/packages.py", kind, "--keep-database"]
    root.sh("cp -a /var/lib/apt/lists /tmp/lists")
    root.run(build_again, stdin="one 2\ntwo 1").ok()
    root.sh("cp -a /tmp/lists /var/lib/apt")
    root.write("/etc/apt/apt.conf.d/hook", 'APT::Update::Post-Invoke { "touch /var/lib/apt/hooked"; };\n')
    listing = "find /var/lib/apt /var/cache/apt /var/cache/dnf /var/log -printf '%p %i %T@\n' 2>&1 | sort"
    before, temporary = root.sh(listing), root.sh("ls -A /var/tmp")
    sls = "one: pkg.latest\ntwo: pkg.installed\n"
    dry = root_minion.apply(sls, "test=True")
    assert root.sh(listing) == before
    assert root.sh("ls -A /var/tmp") == temporary
    real = root_minion.apply(sls)
    assert [state["result"] for state in (*dry.values(), *real.values())] == [None, None, True, True]
    assert dry["one"]["changes"]["one"]["new"] == real["one"]["changes"]["one"]["new"]
