"""Odd arguments and files, for the states of several modules at once."""

import json
import re

from support.converge import converge


def test_line_breaks_and_dashes_change_nothing(root, root_minion):
    spill = "x\nroot:y"
    states = [
        ("user.present", {"name": "--help"}),
        ("user.present", {"name": "root", "password": spill}),
        ("group.present", {"name": "-r"}),
        ("ssh_auth.present", {"name": "AAAA", "user": "root", "comment": spill}),
        ("cron.present", {"name": spill}),
        ("cron.present", {"name": "true", "minute": "61"}),
        ("cron.env_present", {"name": "A", "value": spill}),
        ("host.present", {"name": spill, "ip": "10.0.0.1"}),
        ("host.present", {"name": "a", "ip": "10.0.0"}),
        ("alias.present", {"name": "a", "target": spill}),
        ("sysctl.present", {"name": "net.ipv4.ip_forward", "value": spill}),
        ("timezone.system", {"name": "../../../etc/shadow"}),
        ("locale.system", {"name": "C; reboot"}),
        ("pkgrepo.managed", {"name": "deb file:/a b c\ndeb file:/d e f"}),
        ("git.latest", {"name": "--upload-pack=true", "target": "/srv/clone"}),
    ]
    look = "find /etc /root/.ssh /var/spool/cron /srv -newer /tmp/before ! -type d ! -name '*.lock' 2>/dev/null || true"
    root.sh("touch /tmp/before")
    sls = {f"state {n}": {fun: [{key: args[key]} for key in args]} for n, (fun, args) in enumerate(states)}
    results = root_minion.apply(json.dumps(sls))
    assert [(state["result"], state["changes"]) for state in results.values()] == [(False, {})] * len(states)
    assert root.sh(look) == ""


def test_files_keep_their_endings_and_foreign_lines(root, root_minion):
    root.sh("useradd -m owner && install -d -o owner /home/owner/.ssh")
    keys = "/home/owner/.ssh/authorized_keys"
    root.write(keys, '\ufeff# Zoë\r\n\r\nnot a key\r\ncommand="ssh-agent x" ssh-rsa AAAAkept a  b\r\nssh-rsa AAAAgone')
    root.write("/etc/fstab", "/swap none swap sw,pri=5 0 0\r\nproc /proc proc defaults")
    root.sh(
        "printf '# Lines below here are managed by Salt, do not edit\n1\t2\t*\t*\t*\ttabs\n# the end\n' | crontab -"
    )
    converge(
        root_minion,
        """
        command="ssh-agent x" ssh-rsa AAAAkept a  b: {ssh_auth.present: [user: owner]}
        AAAAgone: {ssh_auth.absent: [user: owner]}
        /mnt/a b: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, opts: "x-mine,mode=0750,size=1G,exec"]}
        echo: {cron.present: [minute: random, hour: "1:5"]}
        """,
    )
    assert (
        root.path(keys).read_bytes().decode()
        == '\ufeff# Zoë\r\n\r\nnot a key\r\ncommand="ssh-agent x" ssh-rsa AAAAkept a  b\r\n'
    )
    assert root.path("/etc/fstab").read_bytes().split(b"\r\n")[1:] == [
        b"proc /proc proc defaults",
        b"tmpfs\t\t/mnt/a\\040b\ttmpfs\tx-mine,mode=0750,size=1G,exec\t0 0",
        b"",
    ]
    assert re.search(r"\n1\t2\t\*\t\*\t\*\ttabs\n.*\n\d+ [1-5] \* \* \* echo\n# the end\n$", root.sh("crontab -l"))


def test_other_spellings_settle(root, root_minion):
    root.sh("useradd -m slash")
    root_minion.state("keys", "ssh-rsa AAAAfile a\n")
    converge(
        root_minion,
        """
        slash: {user.present: [home: /home/slash/]}
        keys: {ssh_auth.manage: [user: slash, source: "salt://keys", ssh_keys: [ssh-rsa AAAAlist b]]}
        no-number: {user.present: [uid: false, unique: false]}
        one one.example: {host.present: [ip: 10.0.0.1]}
        """,
    )
    assert root.read("/home/slash/.ssh/authorized_keys") == "ssh-rsa AAAAfile a\nssh-rsa AAAAlist b\n"
    assert root.sh("id -u no-number") != "0\n"
    assert root.read("/etc/hosts").endswith("10.0.0.1\t\tone one.example\n")
