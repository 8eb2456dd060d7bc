"""A held package moves only under update_holds, and dnf's priorities decide what is latest."""

import pytest

from support.paths import SOURCE

pytestmark = pytest.mark.release_only


def build(root, spec, kind="deb"):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", kind], stdin=spec).ok()


def test_no_state_moves_a_held_package_unasked(root, root_minion):
    build(root, "held 1\nheld 2\nrival 1 Conflicts=held Replaces=held")
    root.sh("dpkg -i /srv/repo/held_1_all.deb && apt-mark hold held")
    sls = """
        version: {pkg.installed: [name: held, version: '2', hold: true]}
        file: {pkg.installed: [sources: [held: /srv/repo/held_2_all.deb]]}
        latest: {pkg.latest: [name: held, force_yes: true]}
        removed: {pkg.removed: [name: held]}
        purged: {pkg.purged: [name: held]}
    """
    for state in root_minion.apply(sls).values():
        assert state["result"] is False
        assert "being held: held" in state["comment"]
    assert root_minion.apply("all: pkg.uptodate")["all"]["changes"] == {}
    assert root_minion.run("pkg.install", "held", "force_yes=True").code != 0
    assert root_minion.run("pkg.install", "rival", "force_yes=True").code != 0
    assert root.sh("dpkg-query -W -f '${db:Status-Abbrev}${Version}' held") == "hi 1"

    assert root_minion.apply("all: {pkg.uptodate: [update_holds: true]}")["all"]["result"] is True
    assert root.sh("dpkg-query -W -f '${db:Status-Abbrev}${Version}' held") == "hi 2"
    assert root_minion.apply("held: {pkg.purged: [update_holds: true]}")["held"]["result"] is True
    assert root_minion.call("pkg.version", "held") == ""


def test_the_repository_of_the_highest_priority_has_the_latest_version(root, root_minion):
    build(root, "demo 2", "rpm")
    root.sh("mv /srv/repo /srv/other")
    build(root, "demo 1", "rpm")
    root.write("/etc/yum.repos.d/other.repo", "[other]\nname=o\nbaseurl=file:///srv/other\ngpgcheck=0\npriority=200\n")
    root_minion.configure(grains={"os_family": "RedHat"})
    results = root_minion.apply("a: {pkg.installed: [name: demo, version: latest]}\nb: {pkg.latest: [name: demo]}")
    assert [(state["result"], bool(state["changes"])) for state in results.values()] == [(True, True), (True, False)]
    assert root.sh("rpm -q demo") == "demo-1-1.noarch\n"
