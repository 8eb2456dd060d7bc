"""Undo of users, groups and home folders, judged by the account files and the shadow tools' own checks."""

import pytest

ACCOUNTS = """
    groupadd crew; groupadd spare; groupadd doomed
    useradd -m -G crew,spare -c 'Ann,1,,,ä' -p '$6$salt$annhash' ann; useradd -m -G crew -p '$6$salt$bobhash' bob
    useradd -m -g spare cat
    chage -d 19000 -M 90 -E 30000 ann; gpasswd -A ann crew; echo 'doomed:$6$salt$grouphash' | chgpasswd -e
    echo notes >/home/ann/notes; chown ann: /home/ann/notes
"""

RUNS = {
    "new": """
        team: {group.present: [members: [ann]]}
        dan: {user.present: [groups: [crew, team], home: /srv/deep/dan, password: $6$salt$new]}
        /srv/deep/dan/.ssh/config: {file.managed: [contents: a, makedirs: true, user: dan]}
        """,
    "changed": """
        ann:
          user.present: [uid: 4000, gid: crew, allow_uid_change: true, allow_gid_change: true, groups: [adm],
            home: /srv/ann, persist_home: true, shell: /bin/false, fullname: Other, password: $6$salt$new, maxdays: 5]
        bob: {user.present: [password_lock: true, expire: 1]}
        spare: {group.present: [gid: 4001, addusers: [bob]]}
        """,
    "removed": """
        ann: {user.absent: [purge: true]}
        bob: user.absent
        www-data: user.absent
        doomed: group.absent
        """,
    "functions": """
        calls:
          module.run:
            - user.rename: [bob, rob]
            - user.chgroups: [ann, [adm]]
            - shadow.del_password: [ann]
            - group.members: [crew, [cat]]
            - user.add: [dan]
        """,
}


def host(root):
    return root.sh("""
        cd /etc; cat passwd shadow group gshadow subuid subgid; stat -c '%n %a %U:%G' passwd shadow group gshadow
        find /home /srv -printf '%p %m %U:%G\\n' -type f -exec cksum {} + | sort
    """)


def apply(minion, sls):
    results = minion.apply(sls)
    assert {name: state["comment"] for name, state in results.items() if state["result"] is not True} == {}


def undo(minion, *words):
    return minion.pinch("undo", "-c", minion.config_dir, *words)


@pytest.mark.parametrize("run", RUNS)
def test_the_earlier_entries_come_back(root, root_minion, run):
    root.sh(ACCOUNTS)
    before = host(root)
    apply(root_minion, RUNS[run])
    after = host(root)
    assert after != before
    reports = [undo(root_minion, "--dry-run", "--out", "json").ok()]
    assert host(root) == after
    assert reports[0].json()["local"]["kept"] == {}
    jid = reports[0].json()["local"]["jid"]
    reports += [root_minion.pinch("history", "-c", root_minion.config_dir, jid), undo(root_minion).ok()]
    assert host(root) == before
    assert not any("$6$" in report.out + report.err for report in reports)
    root.sh("grpck -r")


def test_a_new_home_stays_with_what_came_later(root, root_minion):
    apply(root_minion, "all: {user.present: [names: [added, edited, idle]]}")
    root.sh("echo mine >/home/added/notes; echo mine >>/home/edited/.profile; gpasswd -a idle adm")
    foreseen = undo(root_minion, "--dry-run", "--out", "json").json()["local"]
    report = undo(root_minion, "--out", "json").ok().json()["local"]
    assert root.sh("cat /home/added/notes; tail -1 /home/edited/.profile").split() == ["mine", "mine"]
    assert not root.path("/home/idle").exists()
    assert set(report["kept"]) == set(foreseen["kept"]) == {"home:/home/added", "home:/home/edited"}
    assert root.run(["grep", "-E", "added|edited|idle", "/etc/passwd", "/etc/group", "/etc/gshadow"]).out == ""


def test_what_came_later_is_not_overwritten(root, root_minion):
    root.sh("useradd -u 4000 ann; useradd bob")
    apply(root_minion, "ann: user.absent\nbob: {user.present: [shell: /bin/false]}")
    root.sh("useradd -u 4000 heir; usermod -p '$6$salt$later' bob")
    assert undo(root_minion).code == 1
    assert root.sh("grep :4000: /etc/passwd | cut -d: -f1; getent shadow bob | cut -d: -f2") == "heir\n$6$salt$later\n"


def test_a_number_that_was_taken_stops_undo_before_it_changes_anything(root, root_minion):
    root.sh("useradd -u 4000 ann")
    apply(root_minion, "ann: user.absent\ncrew: group.present\n/srv/later: {file.managed: [contents: a]}")
    root.sh("useradd -u 4000 -g crew heir")
    report = undo(root_minion, "--out", "json").json()["local"]
    assert (list(report["refused"]), report["changes"]) == (["group:crew", "user:ann"], {})
    assert root.path("/srv/later").exists()


def test_a_number_that_the_run_gave_to_another_comes_back(root, root_minion):
    root.sh("useradd -u 4000 ann")
    before = host(root)
    apply(root_minion, "ann: user.absent\ncrew: group.present\nheir: {user.present: [uid: 4000, gid: crew]}")
    undo(root_minion).ok()
    assert root.sh("getent passwd 4000").startswith("ann:") and sorted(host(root).split()) == sorted(before.split())


def test_a_purged_home_that_did_not_fit_is_named(root, root_minion):
    root_minion.configure(pinch={"undo_megabytes": 1})
    root.sh("useradd -m ann; head -c 2M /dev/urandom >/home/ann/large")
    apply(root_minion, "ann: {user.absent: [purge: true]}")
    report = undo(root_minion, "--out", "json")
    assert (report.code, list(report.json()["local"]["refused"])) == (1, ["/home/ann/large"])
