"""Where the states for SSH keys do better than Salt."""

import base64
import re

from support import process
from support.converge import converge


def test_what_a_user_plants_for_authorized_keys_is_refused(root, root_minion):
    root.sh("for name in linker piper; do useradd -m $name && install -d -o $name /home/$name/.ssh; done")
    root.sh("cd /home && ln -s /etc/shadow linker/.ssh/authorized_keys && mkfifo piper/.ssh/authorized_keys")
    root.sh("chown -h linker /home/linker/.ssh/authorized_keys")
    shadow = root.read("/etc/shadow")
    results = root_minion.apply("AAAA: {ssh_auth.present: [user: linker]}\nBBBB: {ssh_auth.present: [user: piper]}")
    assert [(state["result"], state["changes"]) for state in results.values()] == [(False, {})] * 2
    assert root.read("/etc/shadow") == shadow


def test_ssh_finds_a_hashed_host(minion):
    key = base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)).decode()
    hosts = minion.work / "hosts"
    hosts.write_text(f"*.example ssh-ed25519 {key}\n")
    converge(
        minion, f"One.example: {{ssh_known_hosts.present: [config: {hosts}, enc: ed25519, key: {key}, port: 2222]}}"
    )
    assert re.fullmatch(rf"\*\.example .*\n\|1\|\S+ ssh-ed25519 {re.escape(key)}\n", hosts.read_text())
    assert "found: line 2" in process.run(["ssh-keygen", "-F", "[one.example]:2222", "-f", hosts]).ok().out


def test_only_a_users_own_folder_is_private(root, root_minion):
    root.sh("useradd -m ann")
    configs = ["/srv/keys/%u", "/srv/each/%u/keys", ".ssh/more/keys"]
    converge(
        root_minion,
        "\n".join(f"'{path}': {{ssh_auth.present: [name: AAAA, user: ann, config: '{path}']}}" for path in configs),
    )
    shown = root.run(["stat", "-c", "%U %a", "/srv/keys", "/srv/each", "/srv/each/ann", "/home/ann/.ssh"]).ok().out
    assert shown.splitlines() == ["root 755", "root 755", "ann 700", "ann 700"]


def test_a_pattern_that_still_covers_an_absent_host_is_named(minion):
    hosts = minion.work / "hosts"
    hosts.write_text("*.example,!b.example ssh-ed25519 AAAA\n")
    results = converge(minion, "\n".join(f"{x}.example: {{ssh_known_hosts.absent: [config: {hosts}]}}" for x in "ab"))
    assert "It also matches a.example" in results["a.example"]["warnings"][0]
    assert "warnings" not in results["b.example"]


def test_a_key_that_is_listed_twice_settles(root, root_minion):
    key = "ssh-ed25519 " + base64.b64encode(b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + bytes(32)).decode()
    root.sh("useradd -m ann; useradd -m bob")
    root_minion.state("keys", f"{key} desk\n{key} laptop\n")
    sls = f"""
    ann: {{ssh_auth.present: [user: ann, source: salt://keys]}}
    bob: {{ssh_auth.manage: [user: bob, ssh_keys: [{key} desk, {key} laptop]]}}
    """
    converge(root_minion, sls)
    assert root.sh("cat /home/ann/.ssh/authorized_keys /home/bob/.ssh/authorized_keys") == f"{key} laptop\n" * 2
