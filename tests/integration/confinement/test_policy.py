"""The host's policy holds by every route."""

import json
import re
import shlex

import pytest

from support.minion import by_id, write
from support.paths import PINCH, SOURCE
from support.probes import PYTHON, commands


def set_policy(minion, text):
    return write(minion.config_dir / "pinch-policy.yaml", text)


def refused(results):
    return {name for name, state in results.items() if state["result"] is False and "policy" in state["comment"]}


def routes(touch):
    """States that each lead to a command in their own way."""
    return {
        "state": {"cmd.run": [{"name": touch}]},
        "reaction": {"cmd.wait": [{"name": touch}, {"watch": ["changes"]}]},
        "module": {"module.run": [{"cmd.run": [touch]}]},
        "old module": {"module.run": [{"name": "cmd.run"}, {"cmd": touch}]},
        "nested": {"module.run": [{"state.single": ["cmd.run", touch]}]},
        "onlyif": {"test.nop": [{"onlyif": touch}]},
        "unless": {"test.nop": [{"unless": touch}]},
        "unless function": {"test.nop": [{"unless": [{"fun": "cmd.run", "args": [touch]}]}]},
        "check_cmd": {"test.nop": [{"check_cmd": [touch]}]},
        "file check": {"file.managed": [{"name": "CHECKED"}, {"contents": "x"}, {"check_cmd": f"sh -c '{touch}'"}]},
        "slot": {"test.configurable_test_state": [{"comment": f"__slot__:salt:cmd.run('{touch}')"}]},
        "template": {"file.managed": [{"name": "RENDERED"}, {"source": "salt://template"}, {"template": "jinja"}]},
    }


def routes_sls(minion):
    touch = f"mktemp {minion.work}/ran-XXXX"
    minion.state("template", f"{{{{ salt.cmd.run('{touch}') }}}}")
    text = json.dumps({"changes": "test.succeed_with_changes", **routes(touch)}, indent=1)
    return text.replace("CHECKED", f"{minion.work}/checked").replace("RENDERED", f"{minion.work}/rendered")


def runs(minion):
    return len(list(minion.work.glob("ran-*")))


@pytest.mark.parametrize(
    "policy", ["deny_functions: [cmd.*]", "allow_functions: [state.*, test.*, module.*, file.*]"], ids=["deny", "allow"]
)
def test_no_state_reaches_a_denied_function(minion, policy):
    sls = routes_sls(minion)
    set_policy(minion, policy)
    results = minion.apply(sls)
    assert runs(minion) == 0
    assert {name for name, state in results.items() if state["result"] is False} == set(routes(""))
    set_policy(minion, "deny_functions: [pkg.*]")
    assert not refused(minion.apply(sls))
    assert runs(minion) == len(routes(""))


def test_it_holds_against_the_master(minion, mock_master):
    set_policy(minion, "deny_functions: [cmd.*]")
    touch = f"touch {minion.work}/ran-1"
    daemon = minion.join(mock_master, schedule={"often": {"function": "cmd.run", "args": [touch], "seconds": 1}})
    daemon.wait_for_log("Refused: The host's policy denies cmd.run (deny_functions: cmd.*)")

    answer = mock_master.run("cmd.shell", touch)
    assert "policy denies cmd.shell" in answer["return"]
    assert answer["retcode"] != 0
    mock_master.files["jinja.sls"] = f"{{% do opts.clear() %}}{{{{ salt['cmd.retcode']('{touch}') }}}}"
    assert "policy denies cmd.retcode" in mock_master.run("state.apply", "jinja")["return"][0]
    mock_master.files["main.sls"] = routes_sls(minion)
    mock_master.files["template"] = (minion.file_root / "template").read_text()
    assert by_id(mock_master.run("state.apply", "main")["return"])["state"]["result"] is False
    assert mock_master.run("test.ping")["return"] is True
    assert runs(minion) == 0
    assert all(f"Refused: The host's policy denies {name}" in daemon.log() for name in ("cmd.shell", "cmd.retcode"))


def test_denying_commands_leaves_packages_working(root, root_minion):
    root.run([PYTHON, "-I", SOURCE / "tests/support/packages.py", "deb"], stdin="hello 1 /usr/share/hello=hi").ok()
    set_policy(root_minion, "protect_paths: [/var/lib/dpkg]")
    assert refused(root_minion.apply("hello: pkg.installed")) == {"hello"}
    set_policy(root_minion, "deny_functions: [cmd.*]")
    state = root_minion.apply("hello: pkg.installed")["hello"]
    assert state["result"] is True, state["comment"]
    assert root.read("/usr/share/hello") == "hi\n"


def test_protected_paths_by_every_name(root, root_minion):
    root.sh("""
        mkdir -p /opt/a/safe /opt/other /opt/bound /opt/keys/sub /opt/real; cd /opt
        echo kept | tee a/safe/file a/safe/twin keys/one.pem real/file other/source >/dev/null
        ln -s a/safe link; ln a/safe/twin hard; mount --bind a bound; ln -s real named
    """)
    policy = set_policy(root_minion, "protect_paths: [/opt/a/safe, '/opt/keys/*.pem', /opt/named/file, /opt/later/x]")
    text = [{"contents": "new"}]
    stopped = {
        "/opt/a/safe/file": {"file.managed": text},
        "/opt/a/safe/new": {"file.managed": text},
        "/opt/other/../a/safe/file": {"file.append": [{"text": "new"}]},
        "/opt/link/file": {"file.replace": [{"pattern": "kept"}, {"repl": "new"}]},
        "/opt/bound/safe/file": {"file.managed": text},
        "/proc/self/root/opt/a/safe/file": {"file.managed": text},
        "/opt/hard": {"file.managed": text},
        "/opt/a/safe": {"file.directory": [{"mode": "777"}]},
        "/opt/a/": {"file.directory": [{"user": "nobody"}, {"recurse": ["user"]}]},
        "/opt/a": {"file.absent": []},
        "/opt/moved": {"file.rename": [{"source": "/opt/a"}]},
        "/opt/second-name": {"file.hardlink": [{"target": "/opt/a/safe/file"}]},
        "/opt/keys/one.pem": {"file.absent": []},
        "/opt/keys/two.pem": {"file.touch": []},
        "/opt/real/file": {"file.managed": text},
        "/opt/named": {"file.symlink": [{"target": "/opt/other"}]},
        "/opt/later": {"file.symlink": [{"target": "/opt/other"}]},
        f"{root_minion.cache_dir}/files": {"file.symlink": [{"target": "/opt/a/safe"}]},
        str(policy): {"file.managed": text},
        str(policy.parent): {"file.absent": []},
    }
    allowed = {
        "/opt/a/safer": {"file.managed": text},
        "/opt/other/source": {"file.managed": [*text, {"backup": "minion"}]},
        "/opt/keys/one.txt": {"file.managed": text},
        "/opt/real/beside": {"file.copy": [{"source": "/opt/a/safe/file"}]},
        f"{policy.parent}/minion.d/more.conf": {"file.managed": [{"contents": "a: 1"}, {"makedirs": True}]},
    }
    look = f"cd /opt; ls -lR a/safe; cat a/safe/* keys/*.pem named/file {policy}"
    before = root.sh(look)
    sls = json.dumps({**stopped, **allowed}, indent=1)
    assert refused(root_minion.apply(sls, "test=True")) == set(stopped)
    results = root_minion.apply(sls)
    assert refused(results) == set(stopped)
    assert all(results[name]["result"] for name in allowed)
    assert "policy protects" in root_minion.run("file.write", "/opt/a/safe/file", "new").err
    assert root.sh(look) == before


FAMILIES = {
    "archive": "archive.extracted: [name: TOP, source: /opt/a.tar, overwrite: true, enforce_toplevel: false]",
    "ini": "ini.options_present: [name: TOP/file, sections: {a: b}]",
    "tree": "file.recurse: [name: TOP/tree, source: 'salt://tree']",
    "trial file": "file.managed: [name: /opt/checked, contents: a, check_cmd: 'true', tmp_dir: TOP]",
    "backup": "file.managed: [name: /srv/sub/saved, contents: a, backup: minion]",
    "script": "cmd.script: [name: 'salt://tree/script', cwd: TOP]",
    "cp": "module.run: [cp.get_file: ['salt://tree/script', TOP/copy]]",
    "git": "git.cloned: [name: /opt/repo, target: TOP/clone]",
    "git settings": "git.config_set: [name: user.name, value: a, global: true, user: bob]",
    "key": "ssh_auth.present: [name: AAAA, user: bob]",
    "user": "user.present: [name: carol]",
    "password": "module.run: [shadow.set_password: [bob, hash]]",
    "group": "group.present: [name: crew]",
    "cron": "cron.present: [name: 'true', user: bob]",
    "alternative": "alternatives.install: [name: own, link: TOP/link, path: /bin/true, priority: 1]",
    "sysctl": "module.run: [sysctl.assign: [net.ipv4.ip_default_ttl, 9]]",
    "mount": "mount.mounted: [name: TOP/point, device: none, fstype: tmpfs, persist: false]",
    "debconf": "debconf.set: [name: own, data: {own/a: {type: string, value: b}}]",
}


# The tool, a path that it writes, and a call that needs it.
TOOLS = [
    ("systemctl enable", "/etc/systemd/system/multi-user.target.wants", "service.enable own"),
    ("systemctl mask", "/etc/systemd/system/own.service", "service.mask own"),
    ("systemctl mask --runtime", "/run/systemd/system", "service.mask own runtime=True"),
    ("usermod", "/home/bob", "user.chhome bob /opt/bob persist=True"),
    ("usermod", "/opt/bob", "state.single user.present bob home=/opt/bob persist_home=True createhome=False"),
    ("localedef", "/usr/lib/locale", "state.single locale.present de_DE.UTF-8"),
    ("newaliases", "/etc/aliases.db", "state.single alias.present own target=bob"),
    ("timedatectl", "/etc/adjtime", "timezone.set_zone Etc/GMT+1"),
    ("restorecon", "/opt/labelled", "file.restorecon /opt/labelled"),
    (
        "gpg",
        "/opt/ring.gpg",
        "state.single pkgrepo.managed 'deb [signed-by=/opt/ring.gpg] file:/d b c' REPO keyid=ABCD0123 keyserver=::1",
    ),
    ("add-apt-repository", "/etc/apt/trusted.gpg.d", "state.single pkgrepo.managed own ppa=a/b refresh=False"),
    ("dnf", "/var/lib/rpm", "pkg.upgrade refresh=False"),
]


def test_each_tool_is_held_by_the_files_that_it_writes(root, root_minion):
    """Stand-ins, which are all that is on the path, note each call."""
    root.sh("""
        useradd -m bob; mkdir -p /opt/bin /run/systemd/system /etc/systemd/system
        printf '[Install]\\nWantedBy=multi-user.target\\n' >/usr/lib/systemd/system/own.service
        printf '#!/bin/sh\\necho "${0##*/} $*" >>/opt/calls' >/opt/tool
        chmod +x /opt/tool
    """)
    programs = " ".join({"locale", "rpm", *(tool.split()[0] for tool, _, _ in TOOLS)})
    root.sh(f"for name in {programs}; do ln -s /opt/tool /opt/bin/$name; done")
    for tool, path, call in TOOLS:
        root_minion.configure(grains={"os_family": "RedHat" if tool == "dnf" else "Debian"})
        words = shlex.split(call.replace("REPO", "file=/etc/apt/sources.list.d/own.list refresh=False"))
        argv = ["env", "PATH=/opt/bin", PINCH, "call", "--local", "-c", root_minion.config_dir, *words]
        for protected in (path, "/opt/other"):
            set_policy(root_minion, f"protect_paths: [{protected}]")
            root.sh(": >/opt/calls; rm -f /etc/aliases /etc/apt/sources.list.d/own.list")
            answer = root.run(argv)
            # dnf is first asked what it would do, which changes nothing.
            calls = [
                line for line in root.read("/opt/calls").splitlines() if not re.search("--assumeno|repoquery", line)
            ]
            ran = any(line.startswith(f"{tool} ") for line in calls)
            assert (ran, "policy protects" in str(answer)) == (protected != path, protected == path), str(answer)


def test_a_dry_run_foresees_that_a_tool_is_refused(root, root_minion):
    root.sh("useradd -m bob")
    for path, state in [
        ("/etc/shadow", "user.present carol"),
        ("/home/bob", "user.absent bob purge=True"),
        ("/etc/gshadow", "group.present crew"),
        ("/etc/systemd/system", "service.masked own"),
        ("/etc/alternatives", "alternatives.install own link=/usr/bin/own path=/bin/true priority=10"),
        ("/opt/point", "mount.mounted /opt/point device=none fstype=tmpfs persist=False mkmnt=True"),
        # In a dotted name, a slash stands for a dot.
        ("/proc/sys/net/ipv4/conf/own.100", "sysctl.present net.ipv4.conf.own/100.forwarding value=1"),
    ]:
        argv = [PINCH, "call", "--local", "-c", root_minion.config_dir, "state.single", *state.split()]
        for protected in (path, "/opt/other"):
            set_policy(root_minion, f"protect_paths: [{protected}]")
            answer = str(root.run([*argv, "test=True"]))
            assert ("policy protects" in answer) == (protected == path), answer


def test_a_link_into_a_protected_folder_may_change(root, root_minion):
    set_policy(root_minion, "protect_paths: [/usr]")
    for priority, program in enumerate(["/usr/bin/true", "/usr/bin/false"]):
        root_minion.call("alternatives.install", "own", "/opt/own", program, str(priority))
        assert root.sh("readlink -f /opt/own").strip() == program
    root_minion.call("alternatives.set", "own", "/usr/bin/true")
    assert root.sh("readlink -f /opt/own").strip() == "/usr/bin/true"


def test_every_family_that_writes_is_held(root, root_minion):
    backups = root_minion.cache_dir / "file_backup"
    root.sh(f"""
        mkdir -p /opt/safe/point /srv/sub {backups}; cd /opt; useradd -d /opt/safe bob; chown bob safe
        echo 'a = old' | tee safe/file /srv/sub/saved >member; tar cf a.tar member; ln -s /opt/safe {backups}/srv
        git init -q repo; git -C repo -c user.name=a -c user.email=a@b commit -qm a --allow-empty
    """)
    root_minion.state("tree/script", "true")
    sls = "".join(f"{name}: {{{state}}}\n" for name, state in FAMILIES.items()).replace("TOP", "/opt/safe")
    protected = "/opt/safe /etc/shadow /etc/group /var/spool/cron /var/cache/debconf"
    look = f"find {protected} -printf '%p %s %T@\\n'; cat /proc/sys/net/ipv4/ip_default_ttl"
    before = root.sh(look)
    set_policy(root_minion, f"protect_paths: {[*protected.split(), '/proc/sys/net']}")
    assert refused(root_minion.apply(sls)) == set(FAMILIES)
    assert root.sh(look) == before

    set_policy(root_minion, "protect_paths: [/opt/other]")
    assert {name: state["comment"] for name, state in root_minion.apply(sls).items() if not state["result"]} == {}
    set_policy(root_minion, "protect_paths: [/opt/safe]")
    assert "policy protects /opt/safe/file" in str(root_minion.pinch("undo", "-c", root_minion.config_dir))
    assert root.read("/opt/safe/file") == "a = b\n"


def test_variables_that_a_job_sets_do_not_steer_pinch(minion):
    set_policy(minion, f"protect_paths: [{minion.work}]")
    minion.state("script", "echo $0 $TMPDIR")
    results = minion.apply(f"""
        TMPDIR: {{environ.setenv: [value: {minion.work}]}}
        salt://script: cmd.script
    """)
    copy, variable = results["salt://script"]["changes"]["stdout"].split()
    assert variable == str(minion.work)
    assert not copy.startswith(variable)


def test_python_finds_protected_paths_read_only(root, root_minion):
    root.sh("mkdir /opt/safe")
    policy = set_policy(root_minion, "protect_paths: [/opt/safe]")
    root_minion.state(
        "_modules/own.py",
        "import os\ndef writable(*paths):\n    return [os.access(path, os.W_OK) for path in paths]\n",
    )
    root_minion.call("saltutil.sync_modules")
    assert root_minion.call("own.writable", "/opt/safe", policy, "/opt") == [False, False, True]
    unshielded = root.run(
        ["setpriv", "--bounding-set=-sys_admin", PINCH, "call", "--local", "-c", policy.parent, "own.writable"]
    )
    assert "protect_paths does not bind" in unshielded.ok().err


def test_a_template_cannot_move_the_cache(minion):
    set_policy(minion, f"protect_paths: [{minion.work}]")
    minion.state("file", "text")
    moved = f"{{'cachedir': '{minion.work}'}}"
    minion.apply(f"""
        {{% do opts.update({moved}) %}}{{% do salt['config.items']().update({moved}) %}}
        a: {{test.nop: [name: {{{{ salt['cp.cache_file']('salt://file') }}}}]}}
    """)
    assert list(minion.work.iterdir()) == []
    assert (minion.cache_dir / "files/base/file").exists()


def test_no_job_writes_a_first_policy(minion):
    path = minion.config_dir / "pinch-policy.yaml"
    assert refused(minion.apply(f"{path}: {{file.managed: [contents: '']}}")) == {str(path)}


def test_min_sandbox_is_a_floor(root, root_minion):
    root.sh("mkdir -p /opt/open/sub /opt/open/safe /opt/closed; ln -s /opt/closed /opt/open/link")
    set_policy(root_minion, "min_sandbox: {write: [/opt/open]}\nprotect_paths: [/opt/open/safe]")
    lines = {name: f"touch /opt/{name}/new" for name in ("open", "open/sub", "open/safe", "closed")}
    lines["rename"] = "mv /opt/open/safe /opt/open/unsafe"

    def writable(**arguments):
        return {name for name, state in root_minion.apply(commands(lines, **arguments)).items() if state["result"]}

    assert writable() == writable(sandbox="off") == writable(sandbox={"write": ["/"]}) == {"open", "open/sub"}
    assert writable(sandbox={"write": ["/opt/open/sub", "/opt/open/link"]}) == {"open/sub"}
    assert writable(sandbox="strict") == set()
    assert "raises the sandbox off to strict" in root_minion.run("cmd.run", "true", "sandbox=off").err
    assert (
        root_minion.apply("check: {test.nop: [onlyif: touch /opt/new]}")["check"]["comment"]
        == "onlyif condition is false"
    )


def test_salts_lists_of_states(minion):
    sls = f"a: test.nop\n{minion.work}/a: file.touch"
    for settings in [
        {"whitelist_state_modules": ["test"]},
        {"whitelist_state_modules": None, "disable_states": ["file"]},
    ]:
        minion.configure(**settings)
        assert [state["result"] for state in minion.apply(sls).values()] == [True, False]


def test_python_is_covered_by_name_and_can_be_turned_off(minion):
    minion.state(
        "_modules/own.py", "def one():\n    return 1\ndef run():\n    return __salt__['cmd.run']('echo ran')\n"
    )
    minion.call("saltutil.sync_modules")
    assert minion.call("own.run") == "ran"
    for policy, function in [
        ("deny_functions: [own.o*]", "own.one"),
        ("deny_functions: [cmd.*]", "own.run"),
        ("python_bridge: false", "own.one"),
    ]:
        set_policy(minion, policy)
        result = minion.run(function)
        assert result.code != 0
        assert "The host's policy denies" in result.out + result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("deny_function: [cmd.*]", "'deny_function' is none of"),
        ("deny_functions: cmd.*", "must be a list"),
        ("deny_functions: [cmd]", "'cmd' matches no function"),
        ("allow_functions:", "must be a list"),
        ("protect_paths: [etc]", "not an absolute path"),
        ("min_sandbox: tight", "min_sandbox: 'tight' is none of"),
        ("- cmd.*", "not a list"),
        ("deny_functions: [", "line"),
    ],
)
def test_an_invalid_policy_stops_the_start(minion, text, cause):
    path = set_policy(minion, text)
    for result in (minion.run("test.ping"), minion.pinch("minion", "-c", minion.config_dir)):
        assert result.code != 0
        assert str(path) in result.err
        assert cause in result.err


def test_a_policy_that_went_missing_stops_the_start(minion):
    (minion.config_dir / "pinch-policy.yaml").symlink_to("nowhere")
    assert "the host's policy is invalid" in minion.run("test.ping").err


def test_a_policy_saved_on_windows_holds(minion):
    set_policy(minion, "\ufeffdeny_functions:\r\n  - cmd.*\r\n  - test.echo")
    assert [minion.run(*words).code != 0 for words in (["cmd.run", "true"], ["test.echo", "a"], ["test.ping"])] == [
        True,
        True,
        False,
    ]
