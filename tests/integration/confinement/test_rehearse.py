"""A rehearsal shows what a real run would do, and changes nothing. The host here is a throwaway root."""

from contextlib import closing

import pytest

from support.fuse import Mount
from support.minion import Minion, by_id
from support.paths import PINCH, SOURCE
from support.probes import LISTENER, PYTHON, commands, connect
from support.process import wait_for
from support.root import Root

TREES = "/etc /usr/share/hello /home/alice /srv/site /var/lib/dpkg/status /var/mail"
REHEARSE = ("test=True", "rehearse=True")


def rehearse(minion, sls, **options):
    results = minion.apply(sls, *REHEARSE, **options)
    return results, results.pop("rehearsal")["changes"]


def snapshot(root, trees=TREES):
    listing = root.sh(
        f"find {trees} -printf '%p\\t%y %m %U %G %l\\n' 2>/dev/null || true;"
        f"find {trees} -type f -exec md5sum {{}} + 2>/dev/null | sed -E 's/^(\\S+)  (.*)/\\2\\t\\1/'"
    )
    found = {}
    for line in listing.splitlines():
        path, _, facts = line.partition("\t")
        found[path] = found.get(path, "") + facts
    return found


@pytest.fixture
def web(root, beside):
    """Serves the root's /srv/repo on its private loopback."""
    root.sh("mkdir -p /srv/repo")
    beside(PYTHON, "-m", "http.server", "-b", "127.0.0.1", "-d", "/srv/repo", "8000")
    wait_for(lambda: ":1F40 " in root.read("/proc/net/tcp"), "the web server")
    return "http://127.0.0.1:8000"


WHOLE_RUN = """
hello: {pkg.installed: []}
alice: {user.present: []}
/etc/hello/site.conf: {file.managed: [source: 'salt://site.j2', template: jinja, user: alice, mode: 640]}
generate: {cmd.run: [name: 'mkdir /srv/site && echo "port = 80" > /srv/site/made', creates: /srv/site/made]}
/srv/site/made: {file.append: [text: edited]}
"""


def test_the_rehearsed_changes_are_those_of_the_real_run(root, root_minion, web):
    package = "hello 1 /usr/share/hello/text=hi /etc/hello/hello.conf=a 'postinst=echo by script >/etc/hello/made'"
    root.run([PYTHON, "-I", SOURCE / "tests/support/packages.py", "deb"], stdin=package).ok()
    root.write("/etc/apt/sources.list", f"deb [trusted=yes] {web} ./\n")
    root_minion.state("site.j2", "name = {{ grains.id }}\n")
    before = snapshot(root)

    rehearsed = root_minion.apply(WHOLE_RUN, *REHEARSE)
    report = rehearsed.pop("rehearsal")
    files = report["changes"]
    assert snapshot(root) == before
    assert not root.sh("ls /var/lib/apt/lists; ls /var/tmp | grep pinch || true")
    assert files["/etc/hello/made"]["diff"].endswith("+by script\n")
    assert files["/srv/site/made"]["diff"].endswith("+port = 80\n+edited\n")
    assert files["/etc/hello/site.conf"]["mode"] == "0640"
    assert files["/etc/shadow"]["diff"] == "<secret>"
    assert "/var/log/dpkg.log" in report["folded"]

    real = root_minion.apply(WHOLE_RUN)
    for results in (rehearsed, real):
        results["generate"]["changes"].pop("pid")
    assert {name: (state["result"], state["changes"]) for name, state in rehearsed.items()} == {
        name: (True, state["changes"]) for name, state in real.items()
    }
    after = snapshot(root)
    changed = {path for path in {*before, *after} if before.get(path) != after.get(path)} - set(report["folded"])
    assert {path for path in files if path.startswith(tuple(TREES.split()))} == changed
    assert all(files[path]["change"] == ("changed" if path in before else "created") for path in changed)
    assert rehearse(root_minion, WHOLE_RUN)[1] == {}


def test_many_paths_are_counted_under_their_package_or_state(root, root_minion, web):
    shipped = " ".join(f"/usr/share/hello/{number}=text" for number in range(100))
    root.run([PYTHON, "-I", SOURCE / "tests/support/packages.py", "deb"], stdin=f"hello 1 {shipped}").ok()
    root.write("/etc/apt/sources.list", f"deb [trusted=yes] {web} ./\n")
    root.sh("mkdir /srv/old; cd /srv/old; touch $(seq 25); echo one >/etc/site.conf")
    sls = """
hello: pkg.installed
first: {cmd.run: [name: 'mkdir /srv/a; cd /srv/a; touch $(seq 30); echo two >/etc/site.conf']}
second: {cmd.run: [name: 'cd /srv/a; touch $(seq 31 70)']}
few: {cmd.run: [name: echo one >/srv/few]}
/usr/share/hello/7: {file.append: [text: edited]}
/srv/old: file.absent
"""
    report = root_minion.apply(sls, *REHEARSE)["rehearsal"]
    groups, listed = report["groups"], report["changes"]
    assert set(groups) == {"pkg:hello", "state:first", "state:second", "state:/srv/old"}
    assert (groups["state:first"]["created"], groups["state:second"]["created"]) == (31, 40)
    assert groups["state:/srv/old"] == {"created": 0, "changed": 0, "removed": 25}
    assert "  state:second: 40 created\n" in report["comment"]
    assert listed["/usr/share/hello/7"]["diff"].endswith("+edited\n")
    assert {"/etc/site.conf", "/srv/few", "/srv/old"} <= set(listed) and "/usr/share/hello/8" not in listed

    flags = ("--rehearse", "--all-paths", "--out", "json")
    whole = by_id(root_minion.pinch("apply", "-c", root_minion.config_dir, *flags, "main").json()["local"])["rehearsal"]
    assert whole["groups"] == {}
    assert len(whole["changes"]) == len(listed) + sum(sum(counts.values()) for counts in groups.values())


def test_networks_and_disks_are_those_of_the_running_host(root, root_minion):
    root.sh("ip address add 192.0.2.1/24 dev lo; ip address add 2001:db8::1/64 dev lo")
    root.sh(
        "mkdir /srv/disk; mount -t tmpfs -o size=1m,nr_inodes=77 none /srv/disk; head -c 512k /dev/zero >/srv/disk/a"
    )
    answers = [
        "salt['network.ip_networks'](include_loopback=True)",
        "salt['network.ip_networks6'](include_loopback=True)",
        "salt['disk.percent']('/srv/disk')",
        "salt['disk.inodeusage']()['/srv/disk']",
        "salt['status.diskusage']('/srv/disk')",
    ]
    sls = "ask: {test.show_notification: [text: {{ [" + ", ".join(answers) + "] | string | json }}]}"
    real = root_minion.apply(sls)["ask"]["comment"]
    assert "192.0.2.0/24" in real and "50%" in real
    assert rehearse(root_minion, sls)[0]["ask"]["comment"] == real


def test_every_kind_of_change_on_every_kind_of_mount(root, root_minion, pve):
    root.sh("""
        mkdir -p /opt/t/old/deep /opt/t/moved '/opt/t/a mount' /opt/t/again; cd /opt/t
        mount -t tmpfs none 'a mount'
        for name in old/deep/x moved/y mode touched bound again/z 'a mount/f' /opt/source; do echo one >"$name"; done
        mount --bind /opt/source bound; ln -s one link
    """)
    (pve / "datacenter.cfg").write_text("keyboard: de\n")
    before = snapshot(root, "/opt/t /etc/pve")
    script = """cd /opt/t; rm -r old again; mkdir again; mv moved there; chmod 600 mode; touch touched; ln -sfn two link
        echo two >>bound; echo two >'a mount/f'; printf '\\0' >binary
        echo console: xtermjs >>/etc/pve/datacenter.cfg"""
    _, files = rehearse(root_minion, commands({"all": script}))
    assert snapshot(root, "/opt/t /etc/pve") == before
    assert {path.removeprefix("/opt/t/"): change["change"] for path, change in files.items()} == {
        **dict.fromkeys(["old", "old/deep", "old/deep/x", "again/z", "moved", "moved/y"], "removed"),
        **dict.fromkeys(["there", "there/y", "binary"], "created"),
        **dict.fromkeys(["mode", "link", "bound", "a mount/f", "/etc/pve/datacenter.cfg"], "changed"),
    }
    assert files["/opt/t/mode"] == {"change": "changed", "mode": {"old": "0644", "new": "0600"}}
    assert files["/opt/t/link"]["target"] == {"old": "one", "new": "two"}
    assert files["/opt/t/binary"]["diff"] == "<binary or large>"
    assert files["/etc/pve/datacenter.cfg"]["diff"].endswith(" keyboard: de\n+console: xtermjs\n")


def test_the_host_stays_as_it_is_and_what_failed_is_unknown(root, root_minion, beside):
    root.sh("""
        mkdir -p /opt/t/mounted /opt/ro; cd /opt/t; mount -t tmpfs none mounted; mkfifo fifo; mknod /dev/made c 1 5
        cp -a /dev/made device; mount --bind -o ro /opt/t /opt/ro
        for filler in $(seq 100); do /bin/true; done
    """)
    beside(PYTHON, "-c", LISTENER)
    pid = wait_for(lambda: root.run(["cat", "/opt/t/pid"]).out, "the listener")
    facts = (
        f"cat /proc/self/mounts /proc/sys/net/ipv4/ip_default_ttl /proc/{pid}/comm; hostname; ls -l /dev/made /opt/t"
    )
    before = root.sh(facts)
    attempts = {
        "process": "kill $(cat /opt/t/pid)",
        "mount": "mount -t tmpfs none /opt/t",
        "unmount": "umount /opt/t/mounted",
        "sysctl": "echo 9 >/proc/sys/net/ipv4/ip_default_ttl",
        "hostname": "hostname other",
        "device": "echo >/dev/made",
        "new_device": "mknod /opt/t/new c 1 5",
        "socket": connect("UNIX", "/opt/t/socket"),
        "socket_on_read_only_mount": connect("UNIX", "/opt/ro/socket"),
        "abstract_socket": connect("UNIX", "\0test"),
        "network": connect("INET", ("127.0.0.1", 7000)),
        "fifo": "echo | dd of=/opt/ro/fifo oflag=nonblock",
    }
    shrugged = {name: f"({line}) 2>/dev/null && echo reached; true" for name, line in attempts.items()}
    others = {
        "old_device": "head -c1 /opt/t/device",
        "rights": "grep CapBnd /proc/self/status",
        "control_groups": "unshare --user --map-root-user echo allowed; unshare --user --map-root-user --cgroup true",
    }
    results, files = rehearse(root_minion, commands({**shrugged, **others}))
    assert root.sh(facts) == before
    assert files == {}
    for name in attempts:
        state = results[name]
        assert (name, state["result"], state.get("rehearsal"), state["changes"]["stdout"]) == (
            name,
            None,
            "unknown",
            "",
        )
    assert results["network"]["comment"].endswith("Unknown, because it needs: the network")
    assert "Permission denied" in results["old_device"]["changes"]["stderr"]
    assert results["control_groups"]["changes"]["stdout"] == "allowed"
    assert results["control_groups"]["comment"].endswith("it needs: a capability that the copy does not give")
    # Nothing for modules, the clock, raw I/O, mounts or tracing.
    assert results["rights"]["changes"]["stdout"].split()[1] == "000000008004a7fb"


def test_templates_and_checks_run_inside_and_daemons_end(root, root_minion):
    sls = """
    {% do salt['cmd.run']('touch /opt/by-template') %}
    checked: {cmd.run: [name: 'setsid sleep 654 &', onlyif: touch /opt/by-check]}
    confined: {cmd.run: [name: 'touch /opt/by-sandbox; touch /srv/refused', sandbox: {write: [/opt]}]}
    secret: {file.managed: [name: /opt/secret, contents: password, show_changes: false]}
    /var/log/named: {file.managed: [contents: kept]}
    """
    results, files = rehearse(root_minion, sls)
    assert set(files) == {"/opt/by-template", "/opt/by-check", "/opt/by-sandbox", "/opt/secret", "/var/log/named"}
    assert files["/opt/secret"]["diff"] == "<secret>"
    assert results["confined"]["result"] is False
    assert root.sh("find /opt -maxdepth 1 -name 'by-*'; pgrep -fx 'sleep 654' || true") == ""


def test_no_diff_shows_a_secret(root, root_minion):
    root.write("/opt/edited", "old SECRET")
    root_minion.pillar("key: SECRET")
    sls = """
    edited: {file.replace: [name: /opt/edited, pattern: old, repl: new, show_changes: false]}
    pillar: {file.managed: [name: /opt/pillar, contents_pillar: key]}
    made: {cmd.run: [name: 'echo https://me:SECRET@host >/opt/url; umask 077; echo SECRET >/opt/private']}
    /opt/named: {file.managed: [contents: shown, mode: 600]}
    """
    _, files = rehearse(root_minion, sls)
    assert "+shown" in files.pop("/opt/named")["diff"]
    hidden = ("edited", "edited.bak", "pillar", "url", "private")
    assert {path: change["diff"] for path, change in files.items()} == {f"/opt/{name}": "<secret>" for name in hidden}


def test_states_see_the_hosts_mounts_and_settings(root, root_minion):
    root.sh("mkdir /opt/t; mount -t tmpfs own /opt/t; echo 9 >/proc/sys/net/ipv4/ip_default_ttl; echo >/etc/fstab")
    sls = """
    /opt/t: {mount.mounted: [device: own, fstype: tmpfs]}
    /opt/new: {mount.mounted: [device: new, fstype: tmpfs, mkmnt: true]}
    net.ipv4.ip_default_ttl: {sysctl.present: [value: 9]}
    """
    results, files = rehearse(root_minion, sls)
    assert [state["result"] for state in results.values()] == [True, None, True]
    assert files["/etc/fstab"]["diff"].count("tmpfs") == 2


def test_functions_that_ask_the_running_host_are_answered_outside(root, root_minion):
    root.sh("mkdir /opt/t; mount -t tmpfs own /opt/t")
    sls = "/etc/seen: {file.managed: [contents: \"{{ salt['disk.usage']()['/opt/t'].filesystem }}\"]}"
    _, files = rehearse(root_minion, sls)
    assert files["/etc/seen"]["diff"].splitlines()[-1] == "+own"


def test_sources_come_from_outside(root, root_minion, web):
    root.write("/srv/repo/page", "from the web\n")
    sls = f"/opt/page: {{file.managed: [source: '{web}/page', skip_verify: true]}}"
    results, files = rehearse(root_minion, sls)
    assert results["/opt/page"]["result"] is True
    assert files["/opt/page"]["diff"].endswith("+from the web\n")


def test_the_overlay_has_a_cap(root_minion):
    root_minion.configure(pinch={"rehearsal_size": "8M"})
    results, _ = rehearse(
        root_minion, commands({"fits": "head -c 4M /dev/zero >/opt/a", "big": "head -c 9M /dev/zero >/opt/b"})
    )
    assert results["fits"]["result"] is True
    assert (results["big"]["result"], results["big"]["rehearsal"]) == (None, "unknown")
    assert "pinch:rehearsal_size" in results["big"]["comment"]


def test_the_command_line_prints_states_then_files(root, root_minion):
    root.write("/opt/motd", "hello\n")
    sls = root_minion.state("motd.sls", "/opt/motd: {file.append: [text: welcome]}")
    out = root_minion.pinch("apply", "-c", root_minion.config_dir, "--rehearse", sls).ok().out
    states, _, files = out.partition("Rehearsal: this host is unchanged")
    assert "Appended 1 lines" in states
    assert "Total states run:     1" in states
    assert "changed /opt/motd\n    @@ -1 +1,2 @@\n     hello\n    +welcome\n" in files
    assert root.read("/opt/motd") == "hello\n"


@pytest.mark.parametrize(
    ("wrapper", "reason"),
    [
        (["setpriv", "--bounding-set", "-sys_admin"], "lacks the capabilities sys_admin"),
        (["strace", "-f", "-o/dev/null", "-etrace=mount", "-einject=mount:error=ENODEV:when=3+"], "no overlayfs"),
    ],
    ids=["no privilege", "no overlayfs"],
)
def test_without_a_copy_nothing_runs(root, root_minion, wrapper, reason):
    sls = root_minion.state("main.sls", commands({"run": "touch /opt/ran"}))
    result = root.run([*wrapper, PINCH, "apply", "-c", root_minion.config_dir, "--rehearse", sls])
    assert result.code != 0
    assert "Cannot rehearse, so nothing was run" in result.err
    assert reason in result.err
    assert not root.path("/opt/ran").exists()


def test_every_function_that_applies_states_can_rehearse(root, root_minion):
    chunk = "{state: cmd, fun: run, name: touch /opt/ran}"
    path = root_minion.state("main.sls", commands({"run": "touch /opt/ran"}))
    root_minion.state("top.sls", "base: {'*': [main]}")
    root_minion.call("state.request", "main")
    for words in [
        ["state.highstate"],
        ["state.top", "top.sls"],
        ["state.sls", "main"],
        ["state.sls_id", "run", "main"],
        ["state.single", "cmd.run", "touch /opt/ran"],
        ["state.low", chunk],
        ["state.high", "{run: {cmd.run: [name: touch /opt/ran]}}"],
        ["state.template", path],
        ["state.run_request"],
    ]:
        assert list(by_id(root_minion.call(*words, *REHEARSE))["rehearsal"]["changes"]) == ["/opt/ran"], words
    assert not root.path("/opt/ran").exists()
    assert "default" in root_minion.call("state.check_request")
    assert "No matches for ID" in root_minion.run("state.sls_id", "absent", "main", *REHEARSE).err
    assert "state.disable was not run" in root_minion.run("state.disable", "main", *REHEARSE).err


def test_a_slip_of_the_keyword_is_no_real_run(minion):
    minion.state("main.sls", commands({"run": f"touch {minion.work}/ran"}))
    for words in (["state.apply", "main", "rehearsal=True"], ["cmd.run", f"touch {minion.work}/ran", *REHEARSE]):
        assert minion.run(*words).code != 0
    assert not (minion.work / "ran").exists()


def test_a_call_that_salts_minion_would_run_for_real_is_refused(minion):
    minion.state("main.sls", commands({"run": f"touch {minion.work}/ran"}))
    for words in ([], ["test=False"]):
        assert "rehearse=True needs test=True" in minion.run("state.apply", "main", "rehearse=True", *words).err
    (minion.config_dir / "pinch-policy.yaml").write_text("deny_functions: [state.*]")
    assert "denies state.apply" in minion.run("pinch.rehearse", "main").err
    assert not (minion.work / "ran").exists()


FROM_THE_MASTER = """
/opt/motd: {file.managed: [source: 'salt://motd', template: jinja]}
event: {module.run: [event.send: [own/tag]]}
role: {grains.present: [value: web]}
/etc/pve/notes: {file.managed: [contents: kept]}
"""


def test_from_the_master(tmp_path, mock_master):
    with Root(share=[tmp_path], network=True) as root, closing(Minion(tmp_path, root)) as minion:
        mock_master.files["main.sls"] = FROM_THE_MASTER
        mock_master.files["motd"] = b"{{ pillar.word }} {{ grains.id }}\n"
        mock_master.pillar = {"word": "welcome"}
        pve = Mount(root, "/etc/pve", "pmxcfs")
        daemon = minion.join(mock_master)
        results = by_id(mock_master.run("pinch.rehearse", "main")["return"])
        assert results["/opt/motd"]["result"] is True
        assert results["rehearsal"]["changes"]["/opt/motd"]["diff"].endswith("+welcome test-minion\n")
        assert results["rehearsal"]["changes"]["/etc/pve/notes"]["change"] == "created"
        assert not root.path("/opt/motd").exists()
        assert not (pve / "notes").exists()
        assert "Rehearsal: State [/opt/motd]" in daemon.log()
        assert results["event"]["rehearsal"] == results["role"]["rehearsal"] == "predicted"
        assert not mock_master.received("_minion_event", tag="own/tag")
        assert mock_master.run("grains.get", "role")["return"] == ""


UNIT = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
SERVICES = """
/etc/old.conf: {file.managed: [contents: new]}
old: {service.running: [watch: [/etc/old.conf]]}
/etc/systemd/system/new.service: {file.managed: [source: 'salt://unit']}
new: {service.running: [enable: true]}
net.ipv4.ip_default_ttl: {sysctl.present: [value: 9]}
by-hand: {cmd.run: [name: systemctl stop old]}
asks: {cmd.run: [name: 'true', unless: systemctl is-active new]}
"""


@pytest.mark.release_only
def test_services_and_the_kernel_are_predicted(systemd_root, systemd_minion):
    systemd_root.write("/etc/systemd/system/old.service", UNIT)
    systemd_minion.state("unit", UNIT)
    facts = "systemctl show -p MainPID -p ActiveState old new; cat /proc/sys/net/ipv4/ip_default_ttl"
    before = systemd_root.sh(f"systemctl start old; {facts}")
    results, files = rehearse(systemd_minion, SERVICES)
    assert systemd_root.sh(facts) == before
    assert {name: state.get("rehearsal") for name, state in results.items() if state["result"] is not True} == {
        **dict.fromkeys(["old", "new", "net.ipv4.ip_default_ttl", "by-hand"], "predicted"),
        "asks": "unknown",
    }
    assert files["/etc/systemd/system/multi-user.target.wants/new.service"]["type"] == "link"
    assert any("ip_default_ttl" in change.get("diff", "") for change in files.values())
