"""What pinch could not find out, or could not make sense of, stops what depends on it."""

import json

import pytest

from support import process
from support.minion import write
from support.paths import PINCH
from support.probes import apply_under, as_user


def touching(minion, *arguments):
    """Applies a command with these arguments. Returns its result, and whether it ran."""
    mark = minion.work / "ran"
    result = minion.apply(json.dumps({"a": {"cmd.run": [{"name": f"touch {mark}"}, *arguments]}}))["a"]
    return result, mark.exists()


def test_a_broken_grains_file_stops_a_run(minion):
    grains = write(minion.config_dir / "grains", "role: [db\n")
    target = write(minion.work / "conf", "db\n")
    minion.state("main.sls", f"{target}: {{file.managed: [contents: {{{{ grains.get('role', 'web') }}}}]}}")
    result = minion.run("state.apply", "main")
    assert (result.code, target.read_text()) == (1, "db\n")
    assert str(grains) in result.out + result.err


@pytest.mark.parametrize("target", ["not G@role:db", "not I@role:db"])
def test_a_job_for_other_hosts_is_dropped_while_grains_or_pillar_are_broken(mock_master, minion, target):
    write(minion.config_dir / "grains", "role: [db\n")
    mock_master.pillar = {"_errors": ["broken"]}
    daemon = minion.join(mock_master)
    jid = mock_master.publish("test.ping", tgt_type="compound", tgt=target)
    assert mock_master.run("test.ping")["return"] is True
    assert "Dropped a job" in daemon.log()
    assert not mock_master.received("_return", jid=jid)


@pytest.mark.parametrize(
    "words",
    [
        ["pillar.get", "password", "changeme"],
        ["pillar.item", "password"],
        ["config.get", "password", "changeme"],
        ["config.option", "password"],
        ["match.pillar", "role:db"],
        ["cmd.run", "echo {{ pillar.get('password', 'changeme') }}", "template=jinja"],
    ],
    ids=lambda words: words[0],
)
def test_a_pillar_that_did_not_render_gives_no_default(minion, words):
    minion.pillar("password: {{ missing }}")
    result = minion.run(*words)
    assert (result.code, result.out) == (1, "")
    assert "Pillar failed to render" in result.err


def test_a_forced_run_reads_what_did_render(minion):
    minion.pillar("password: {{ missing }}")
    sls = "a: {test.show_notification: [text: {{ salt['pillar.get']('password', 'default') }}]}"
    assert minion.apply(sls, "force=True")["a"]["comment"] == "default"


def test_the_errors_of_one_pillar_do_not_fail_the_next(minion):
    minion.pillar("a: {{ salt['pillar.get']('b', 1) }}{{ '' if opts.pillarenv else missing }}")
    assert minion.apply("a: {test.check_pillar: [present: a]}", "pillarenv=base")["a"]["result"] is True


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("not G@role=db", "needs a key and a value"),
        ("not P@kernel:(Linux", "invalid regular expression"),
        ("not S@127.0.0.1/8", "Invalid IP/CIDR"),
        ("* and not N@absent", "unknown nodegroup"),
        ("test* test*", "Invalid compound target"),
        ("test* and", "Invalid compound target"),
        ("( test*", "Invalid compound target"),
    ],
)
def test_a_target_that_makes_no_sense_is_an_error(minion, target, cause):
    minion.state("top.sls", json.dumps({"base": {"*": ["fine"], target: ["other"]}}))
    minion.state("fine.sls", f"touch {minion.work}/ran: cmd.run")
    minion.state("other.sls", "other: test.nop")
    for words in (["state.apply"], ["match.compound", target]):
        result = minion.run(*words)
        assert result.code == 1 and cause in result.out + result.err
    assert not (minion.work / "ran").exists()


def test_the_default_of_filter_by_is_no_target(minion):
    assert minion.call("match.filter_by", "{default: 1, 'kernel:Linux': 2}", "tgt_type=grain") == 2


@pytest.mark.parametrize(
    ("arguments", "runs"),
    [
        ([{"onlyif": False}], False),
        ([{"unless": True}], False),
        ([{"onlyif": [None, "false"]}], False),
        ([{"onlyif": True}, {"unless": False}], True),
        ([{"onlyif": None}, {"unless": None}], True),
        ([{"unless": "true"}, {"cwd": "/absent"}], False),
        ([{"user": "root"}], True),
    ],
    ids=str,
)
def test_guards_that_decide(minion, arguments, runs):
    result, ran = touching(minion, *arguments)
    assert (result["result"], ran) == (True, runs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([{"onlyif": 0}], "not this int"),
        ([{"unless": "exec sleep 600"}, {"timeout": 0.2}], "timed out"),
        ([{"onlyif": "exec sleep 600"}, {"timeout": 0.2}], "timed out"),
        ([{"unless": "kill -KILL $$"}], "signal 9"),
        ([{"unless": "false"}, {"cwd": "/absent"}], "/absent"),
        ([{"unless": "false"}, {"runas": "nobody-here"}], "nobody-here"),
        ([{"unles": "true"}], "did you mean 'unless'"),
        ([{"only_if": "false"}], "did you mean 'onlyif'"),
        ([{"run_as": "nobody"}], "did you mean 'runas'"),
        ([{"cdw": "/tmp"}], "did you mean 'cwd'"),
        ([{"runas": "__slot__:salt:user.info(nobody-here).name"}], "has no 'name'"),
        ([{"cwd": "__slot__:salt:test.arg() ~ /site"}], "cannot append"),
    ],
    ids=str,
)
def test_guards_that_cannot_decide_fail_the_state(minion, arguments, cause):
    result, ran = touching(minion, *arguments)
    assert (result["result"], ran) == (False, False)
    assert cause in result["comment"]


def test_user_without_runas_runs_as_under_salt_and_warns(minion):
    result, ran = touching(minion, {"user": "nobody"})
    assert (result["result"], ran) == (True, True)
    assert result["warnings"] == ["cmd.run ignores 'user', as Salt does: use 'runas' to run as nobody"]


def test_a_listener_to_nothing_fails_the_run(minion):
    minion.state("main.sls", "config: test.succeed_with_changes\nrestart: {test.nop: [listen: [cnofig]]}")
    result = minion.run("state.apply", "main")
    assert result.code == 1 and "cnofig does not exist" in result.out


def test_a_slot_appends_to_a_number(minion):
    sls = "a: {test.show_notification: [text: '__slot__:salt:user.info(root).uid ~ .conf']}"
    assert minion.apply(sls)["a"]["comment"] == "0.conf"


def test_a_misnamed_mode_leaves_no_readable_file(minion):
    results = minion.apply(f"""
        misspelt: {{file.managed: [name: {minion.work}/misspelt, contents: secret, mdoe: 600]}}
        other: {{file.managed: [name: {minion.work}/other, contents: secret, file_mode: 600]}}
    """)
    assert "did you mean 'mode'" in results["misspelt"]["comment"]
    assert {path.name: path.stat().st_mode & 0o777 for path in minion.work.iterdir()} == {"other": 0o600}


def test_a_path_that_cannot_be_looked_at_is_not_absent(root, root_minion):
    wrapper = as_user(root_minion)
    root.sh("mkdir -m 700 /opt/closed; touch /opt/closed/done")
    sls = """
        creates: {test.succeed_with_changes: [creates: /opt/closed/done]}
        file: {test.succeed_with_changes: [unless: [{fun: file.file_exists, path: /opt/closed/done}]]}
        folder: {test.succeed_with_changes: [unless: [{fun: file.directory_exists, path: /opt/closed/done}]]}
        glob: {test.succeed_with_changes: [unless: [{fun: file.path_exists_glob, path: /opt/closed/d*}]]}
        plain: {test.succeed_with_changes: [unless: [{fun: file.path_exists_glob, path: /opt/closed/done}]]}
    """
    for result in apply_under(wrapper, root_minion, sls).values():
        assert result["result"] is False and "Permission denied" in result["comment"]


def test_list_files_does_not_pass_over_a_closed_folder(root, root_minion):
    wrapper = as_user(root_minion)
    root.sh("mkdir -p /opt/tree/closed; touch /opt/tree/closed/file; chmod 700 /opt/tree/closed")
    words = ["slsutil.renderer", "string={{ '/opt/tree' | list_files }}"]
    result = root.run([*wrapper, PINCH, "call", "--local", "-c", root_minion.config_dir, *words])
    assert result.code == 1 and "/opt/tree/closed: Permission denied" in result.err


@pytest.mark.release_only  # LeakSanitizer does not run under ptrace.
def test_a_kernel_that_will_not_tell_of_the_network(minion):
    def run(*words):
        refusing = ["strace", "-o", minion.folder / "trace", "-e", "trace=socket", "-e", "inject=socket:error=EPERM"]
        tracee = [PINCH, "call", "--local", "-c", minion.config_dir]
        return process.run([*refusing, *tracee, "--out=json", *words])

    for function in ("network.ip_addrs", "network.interfaces", "network.subnets", "network.default_route"):
        result = run(function)
        assert result.code == 1 and "the network: Operation not permitted" in result.err
    grains = run("grains.items").ok().json()["local"]
    assert grains.keys() & {"kernel", "ipv4", "ip4_interfaces", "ip4_gw", "fqdn_ip4"} == {"kernel"}


def test_a_grain_whose_tool_hangs_is_absent_and_not_empty(root, root_minion):
    root.sh("rm -f /usr/sbin/lvm; printf '#!/bin/sh\\nexec sleep 600\\n' >/usr/sbin/lvm; chmod +x /usr/sbin/lvm")
    assert root_minion.call("grains.get", "lvm", "absent") == "absent"


def test_settings_that_cannot_be_listed_stop_the_start(root, root_minion):
    wrapper = as_user(root_minion)
    write(root_minion.config_dir / "minion.d/careful.conf", "test: true").parent.chmod(0o700)
    result = root.run([*wrapper, PINCH, "call", "--local", "-c", root_minion.config_dir, "test.ping"])
    assert result.code == 1 and "minion.d/*.conf: Permission denied" in result.err


# Replies to a name such as 2.example with that code, and no records.
DNS_SERVER = r"""
import os, socket
server = socket.socket(type=socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
if os.fork():
    raise SystemExit
while True:
    query, client = server.recvfrom(512)
    question = query[12 : query.index(b"\0", 12) + 5]
    server.sendto(query[:2] + bytes([0x81, 0x80 + int(question[1:2]), 0, 1, 0, 0, 0, 0, 0, 0]) + question, client)
"""


@pytest.mark.parametrize("has_dig", [True, False])
def test_dns_that_fails_is_not_a_name_without_records(root, root_minion, has_dig):
    root.sh("umount /etc/resolv.conf || true; rm -f /etc/resolv.conf; echo nameserver 127.0.0.1 >/etc/resolv.conf")
    root.sh("echo 'hosts: dns' >/etc/nsswitch.conf")
    if not has_dig:
        root.sh("rm $(command -v dig)")
    assert root_minion.run("dnsutil.A", "0.example").code == 1
    root.run(["python3", "-c", DNS_SERVER]).ok()
    no_records, server_failure, no_such_name, refused = (f"{code}.example" for code in (0, 2, 3, 5))
    for name in (no_records, no_such_name):
        assert root_minion.call("dnsutil.A", name) == []
    for name in (server_failure, refused):
        result = root_minion.run("dnsutil.A", name)
        assert result.code == 1 and name in result.err
