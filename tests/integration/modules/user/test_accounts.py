"""Where the states for accounts do better than Salt."""

import json
import re

import pytest

from support.converge import converge


def test_passwords_settle_in_one_run_and_stay_secret(root, root_minion):
    root.sh("useradd modern && echo modern:secret | chpasswd && useradd none")
    before = root.sh("getent shadow modern none")
    results = converge(
        root_minion,
        """
        locked: {user.present: [password: secret, hash_password: true, password_lock: true, mindays: 0]}
        modern: {user.present: [password: secret, hash_password: true, createhome: false]}
        none: {user.present: [password_lock: false, createhome: false]}
        """,
    )
    assert root.sh("getent shadow modern none") == before
    assert root.sh("getent shadow locked").startswith("locked:!$6$")
    assert not re.search(r"secret|\$6\$", json.dumps(results))


def test_an_unknown_user_holds_up_no_other_member(root, root_minion):
    root.sh("groupadd crew && gpasswd -a bin crew")
    state = root_minion.apply("crew: {group.present: [addusers: [unknown, daemon], delusers: [bin]]}")["crew"]
    assert (state["result"], "'unknown' does not exist" in state["comment"]) == (False, True)
    assert root.sh("getent group crew").endswith(":daemon\n")


def test_groups_are_as_listed_when_the_primary_one_changes(root, root_minion):
    root.sh("""
        groupadd old; groupadd new; groupadd side
        useradd -g old keeps; useradd -g old -G old leaves; useradd -g old -G old adds
    """)
    common = "gid: new, allow_gid_change: true, createhome: false"
    converge(
        root_minion,
        f"""
        keeps: {{user.present: [{common}, groups: [old]]}}
        leaves: {{user.present: [{common}, groups: []]}}
        adds: {{user.present: [{common}, groups: [side], remove_groups: false]}}
        """,
    )
    assert root.sh("id -nG keeps; id -nG leaves; id -nG adds").splitlines() == ["new old", "new", "new old side"]


@pytest.mark.parametrize("setting", ["HOME_MODE 0750", "UMASK\t077"])
def test_a_missing_home_is_made_as_useradd_makes_it(root, root_minion, setting):
    root.sh(f"""
        echo '{setting}' >>/etc/login.defs; echo SKEL=/opt/skel >>/etc/default/useradd
        mkdir -p /opt/skel/.ssh; cd /opt/skel; chmod 700 .ssh; echo a >.ssh/config; echo b >run; chmod 755 run
        ln -s run near; ln -s /opt/skel/run far
        useradd -m -d /srv/deep/home ann
    """)
    listing = "find /srv/deep -printf '%p %y %m %u:%g %l\\n' -type f -exec cksum {} + | sort"
    by_useradd = root.sh(f"{listing}; rm -r /srv/deep")
    converge(root_minion, "ann: user.present\nnobody: user.present")
    assert root.sh(listing) == by_useradd
    assert not root.path("/nonexistent").exists()


def test_unlocking_settles_and_never_empties_a_password(root, root_minion):
    root.sh("useradd -p '!!$6$a$b' twice; useradd -p '$6$a$b' open")
    converge(
        root_minion,
        """
        twice: {user.present: [password_lock: false]}
        open: {user.present: [password: '!', password_lock: false]}
        """,
    )
    assert root.sh("getent shadow twice open | cut -d: -f2").split() == ["$6$a$b", "!"]


@pytest.mark.parametrize("sources", ["files", "files systemd"])
def test_a_failed_look_up_is_not_absence(root, root_minion, sources):
    root.sh(f"sed -i 's/^group:.*/group: {sources}/' /etc/nsswitch.conf; rm /etc/group; ln -s group /etc/group")
    results = root_minion.apply("adm: group.absent\nbin: {user.present: [optional_groups: [adm]]}")
    for state in results.values():
        assert (state["result"], "Too many levels of symbolic links" in state["comment"]) == (False, True)


@pytest.mark.parametrize(
    "state",
    [
        "ssh_auth.absent: [user: bin, name: AAAAC3NzaC1lZDI1NTE5AAAAIA]",
        "ssh_known_hosts.absent: [user: bin, name: example.org]",
        "cron.absent: [user: bin, name: 'true']",
        "file.managed: [user: bin, name: /srv/owned]",
        "mount.mounted: [name: /proc, device: proc, fstype: proc, opts: uid=bin, persist: false]",
    ],
)
def test_other_states_do_not_take_it_for_absence_either(root, root_minion, state):
    root.sh("rm /etc/passwd; ln -s passwd /etc/passwd")
    result = root_minion.apply(f"it: {{{state}}}")["it"]
    assert result["result"] is False and "Too many levels of symbolic links" in result["comment"]
