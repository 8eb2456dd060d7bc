"""Where the states for accounts, repositories and the host do better than Salt."""

import base64
import json
import re

import pytest
from packaging.specifiers import SpecifierSet

from support import process
from support.paths import SOURCE


def converge(minion, sls):
    """Applies states that must all succeed and have nothing to do the second time. Returns the first results."""
    first = minion.apply(sls)
    assert {name: state["comment"] for name, state in first.items() if state["result"] is not True} == {}
    again = minion.apply(sls, "test=True")
    assert {name: state["comment"] for name, state in again.items() if state["result"] is not True} == {}
    return first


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
    assert re.search(r"\n1 2 \* \* \* tabs\n.*\n\d+ [1-5] \* \* \* echo\n# the end\n$", root.sh("crontab -l"))


def test_another_device_takes_the_place_of_the_mounted_one(root, root_minion):
    root.sh("mkdir /mnt/old /mnt/new /mnt/point && touch /mnt/new/mark && mount --bind /mnt/old /mnt/point")
    converge(root_minion, "/mnt/point: {mount.mounted: [device: /mnt/new, fstype: none, opts: bind, persist: false]}")
    assert root.path("/mnt/point/mark").exists()


def test_a_filesystem_on_several_devices_stays_mounted(root, root_minion):
    # Like btrfs, a tmpfs has no device number of its own. Nothing opens the node, which has no driver.
    root.sh("mkdir -p /mnt/pool /dev/disk/by-uuid && mount -t tmpfs /dev/first /mnt/pool && touch /mnt/pool/mark")
    root.sh("mknod /dev/second b 60 0 && ln -s ../../second /dev/disk/by-uuid/abcd")
    converge(root_minion, "/mnt/pool: {mount.mounted: [device: UUID=abcd, fstype: tmpfs, persist: false]}")
    assert root.path("/mnt/pool/mark").exists()


def test_an_unknown_user_holds_up_no_other_member(root, root_minion):
    root.sh("groupadd crew && gpasswd -a bin crew")
    state = root_minion.apply("crew: {group.present: [addusers: [unknown, daemon], delusers: [bin]]}")["crew"]
    assert (state["result"], "'unknown' does not exist" in state["comment"]) == (False, True)
    assert root.sh("getent group crew").endswith(":daemon\n")


def test_what_a_user_plants_for_authorized_keys_is_refused(root, root_minion):
    root.sh("for name in linker piper; do useradd -m $name && install -d -o $name /home/$name/.ssh; done")
    root.sh("cd /home && ln -s /etc/shadow linker/.ssh/authorized_keys && mkfifo piper/.ssh/authorized_keys")
    root.sh("chown -h linker /home/linker/.ssh/authorized_keys")
    shadow = root.read("/etc/shadow")
    results = root_minion.apply("AAAA: {ssh_auth.present: [user: linker]}\nBBBB: {ssh_auth.present: [user: piper]}")
    assert [(state["result"], state["changes"]) for state in results.values()] == [(False, {})] * 2
    assert root.read("/etc/shadow") == shadow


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


def test_an_instance_is_enabled_while_systemd_is_not_running(systemd_root, systemd_minion):
    systemd_root.write("/lib/systemd/system/job@.service", "[Service]\nExecStart=true\n[Install]\nWantedBy=a.target\n")
    systemd_root.sh("rm -r /run/systemd/system")
    converge(systemd_minion, "job@one: service.enabled")
    assert systemd_root.path("/etc/systemd/system/a.target.wants/job@one.service").is_symlink()


def test_git_gets_its_credentials_and_leaves_no_key_behind(root, root_minion):
    # In place of the network: ssh notes the key that it was given, and git's own helper for https the URL.
    ssh = 'for word; do [ "$last" != -i ] || stat -c "%n %U %a %s" "$word" >/tmp/key; last=$word; done; exit 1'
    root.write("/usr/local/bin/ssh", f"#!/bin/sh\n{ssh}\n", 0o755)
    root.sh("useradd deploy && rm $(git --exec-path)/git-remote-https")
    remote = '{ echo "$2"; echo "url=$2" | git credential fill | tail -2; } >/tmp/url; exit 1'
    root.write("/usr/local/bin/git-remote-https", f"#!/bin/sh\n{remote}\n", 0o755)
    root_minion.state("key", "secret")
    results = root_minion.apply(
        """
        git@localhost:a: {git.latest: [target: /srv/a, identity: "salt://key", user: deploy]}
        https://localhost/b: {git.latest: [target: /srv/b, https_user: me@work, https_pass: "s3/cr#t"]}
        """
    )
    path, *facts = root.read("/tmp/key").split()
    assert (facts, root.path(path).exists()) == (["deploy", "600", "6"], False)
    assert root.read("/tmp/url") == "https://localhost/b\nusername=me@work\npassword=s3/cr#t\n"
    assert "s3" not in json.dumps(results)


def test_a_clone_follows_a_new_url_whose_branches_differ(minion):
    script = """
        commit() { git -C $1 -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m $2; }
        git init -q -b main old && commit old base && git clone -q old new && git clone -q old clone
        commit old theirs && git -C clone fetch -q && commit new ours
    """
    process.run(["sh", "-ec", script], cwd=minion.work).ok()
    converge(minion, f"{minion.work}/new: {{git.latest: [target: {minion.work}/clone]}}")
    log = process.run(["git", "-C", minion.work / "clone", "log", "-1", "--format=%s %D"]).ok().out
    assert log.startswith("ours HEAD -> main, origin/main")


def test_a_key_id_comes_first_and_keeps_its_digits(root, root_minion):
    root.write("/usr/local/bin/apt-key", '#!/bin/sh\necho "$*" >/tmp/asked\n', 0o755)
    arguments = "[keyid: 0x0A0B0C0D, keyserver: local, key_text: unused, refresh: false]"
    converge(root_minion, f"deb file:/a b c: {{pkgrepo.managed: {arguments}}}")
    assert root.read("/tmp/asked").endswith(" 0x0a0b0c0d\n")


def test_ssh_finds_a_hashed_host(minion):
    key = base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)).decode()
    hosts = minion.work / "hosts"
    hosts.write_text(f"*.example ssh-ed25519 {key}\n")
    converge(
        minion, f"One.example: {{ssh_known_hosts.present: [config: {hosts}, enc: ed25519, key: {key}, port: 2222]}}"
    )
    assert re.fullmatch(rf"\*\.example .*\n\|1\|\S+ ssh-ed25519 {re.escape(key)}\n", hosts.read_text())
    assert "found: line 2" in process.run(["ssh-keygen", "-F", "[one.example]:2222", "-f", hosts]).ok().out


def test_a_shared_stanza_is_split_and_apt_agrees(root, root_minion):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"]).ok()
    stanza = "# ours\nTypes: deb deb-src\nURIs: file:/a file:/b\nSuites: one two\nComponents: main\nTrusted: yes\n"
    root.write("/etc/apt/sources.list.d/shared.sources", stanza)

    def targets():
        listing = "apt-get indextargets --no-release-info --format '$(CREATED_BY) $(SITE) $(RELEASE) $(COMPONENT)'"
        return {line for line in root.sh(listing).splitlines() if line.startswith(("Packages", "Sources"))}

    before = targets()
    converge(
        root_minion,
        """
        deb file:/a one main contrib: {pkgrepo.managed: [refresh: false]}
        deb-src file:/b two main: {pkgrepo.absent: [refresh: false]}
        deb file:/b one main: {pkgrepo.managed: [refresh: false]}
        """,
    )
    assert (targets() - before, before - targets()) == ({"Packages file:/a one contrib"}, {"Sources file:/b two main"})


def test_a_signed_repository_works_from_its_first_run(root, root_minion):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"], stdin="signed 1").ok()
    root.sh(
        f"""
        cd /srv/repo && : >/etc/apt/sources.list && export GNUPGHOME=$(mktemp -d)
        gpg --batch --passphrase '' --quick-generate-key tests ed25519 sign
        gpg --armor --export | sed 's/$/\r/' >{root_minion.file_root}/key.asc
        listed="$(sha256sum <Packages | cut -c-64) $(wc -c <Packages) Packages"
        printf 'Date: %s\nSHA256:\n %s\n' "$(date -Ru)" "$listed" | gpg --clearsign >InRelease
        """
    )
    source = "deb [signed-by=/etc/apt/keyrings/tests.gpg] file:/srv/repo ./"
    repository = {"pkgrepo.managed": [{"file": "/etc/apt/sources.list.d/tests.sources"}, {"key_url": "salt://key.asc"}]}
    results = converge(root_minion, json.dumps({source: repository, "signed": "pkg.installed"}))
    assert results["signed"]["changes"] == {"signed": {"old": "", "new": "1"}}


@pytest.mark.parametrize("installed", ["1.0", "1.4.2", "2.0rc1", "2.0.post1", "2.0.dev3", "1!0.1"])
def test_requirements_are_judged_as_pip_does(minion, installed):
    pip = minion.work / "pip"
    pip.write_text(f"""#!/bin/sh\necho '[{{"name": "My_Package", "version": "{installed}"}}]'\n""")
    pip.chmod(0o755)
    conditions = [
        "==1",
        "== 1.0.0",
        "==1.4.*",
        "!=1.*",
        "~=1.4",
        "~=1.0.0",
        ">=2.0a1,<=2.0",
        ">=2",
        "<=2.0b2",
        ">1.4.1",
    ]
    sls = {each: {"pip.installed": [{"name": f"my.package[x]{each}"}, {"bin_env": str(pip)}]} for each in conditions}
    results = minion.apply(json.dumps(sls), "test=True")
    expected = {each: SpecifierSet(each).contains(installed, prereleases=True) for each in conditions}
    assert {each: results[each]["result"] is True for each in conditions} == expected
