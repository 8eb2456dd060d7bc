"""Undo of services, judged by a real systemd."""

INSTALL = "[Install]\nWantedBy=multi-user.target\n"
SLEEPER = "[Service]\nExecStart=/bin/sleep 900\n"
# It refuses a broken configuration, and notes the one that it took up.
READER = f"""{SLEEPER}ExecStartPre=/bin/grep -q good /etc/app.conf
ExecStartPre=/bin/cp /etc/app.conf /run/%N.took
ExecReload=/bin/cp /etc/app.conf /run/%N.took
"""


def undo(minion):
    minion.pinch("undo", "-c", minion.config_dir).ok()


def host(root, *units):
    links = root.sh("find /etc/systemd/system /run/systemd/system /etc/rc?.d -printf '%p %l\\n' | sort")
    return links, root.run(["systemctl", "is-active", *units]).out, root.sh("systemctl --failed --no-legend")


def test_running_enabled_and_masked_come_back(systemd_root, systemd_minion):
    names = ["stopped", "started", "passing", "hidden", "shown", "called"]
    for name in names:
        systemd_root.write(f"/lib/systemd/system/{name}.service", f"{SLEEPER}{INSTALL}Alias={name}-too.service\n")
    systemd_root.write("/lib/systemd/system/stopped.service.d/a.conf", "[Install]\nAlso=stopped.timer\n")
    systemd_root.write("/lib/systemd/system/stopped.timer", "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=a.target\n")
    systemd_root.sh("""
        systemctl enable --now started; systemctl add-wants graphical.target started
        systemctl enable --runtime passing; systemctl mask shown; systemctl start hidden
    """)
    before = host(systemd_root, *names, "new", "crashing")
    results = systemd_minion.apply(f"""
        stopped: {{service.running: [enable: true]}}
        started-too: {{service.dead: [enable: false]}}
        passing: service.disabled
        stop-hidden: {{service.dead: [name: hidden]}}
        hidden: service.masked
        shown: {{service.running: [unmask: true, enable: true]}}
        call: {{module.run: [service.start: [called], service.enable: [called]]}}
        /etc/systemd/system/new.service: {{file.managed: [contents: {(SLEEPER + INSTALL).splitlines()}]}}
        new: {{service.running: [enable: true]}}
        /etc/systemd/system/crashing.service:
          file.managed: [contents: ['[Service]', Type=oneshot, ExecStart=/bin/false]]
        crashing: service.running
    """)
    assert [name for name, state in results.items() if not state["result"]] == ["crashing"]
    undo(systemd_minion)
    assert host(systemd_root, *names, "new", "crashing") == before


def test_a_service_takes_up_its_restored_files(systemd_root, systemd_minion):
    systemd_root.write("/etc/app.conf", "good\n")
    units = {"restarted": READER, "reloaded": READER, "listening": READER, "bystander": READER}
    units["limited"] = f"{READER}Restart=always\nRestartSec=0\n[Unit]\nStartLimitIntervalSec=1h\nStartLimitBurst=2\n"
    for name, text in units.items():
        systemd_root.write(f"/etc/systemd/system/{name}.service", text)
    systemd_root.sh(f"systemctl start {' '.join(units)}")
    untouched = systemd_root.sh("systemctl show -P MainPID reloaded bystander")
    results = systemd_minion.apply("""
        /etc/app.conf: {file.managed: [contents: broken]}
        /etc/systemd/system/restarted.service: {file.append: [text: Environment=BAD=1]}
        restarted: {service.running: [watch: [/etc/app.conf]]}
        reloaded: {service.running: [reload: true, watch: [/etc/app.conf]]}
        limited: {service.running: [watch: [/etc/app.conf]]}
        listening: {service.running: [listen: [/etc/app.conf]]}
        bystander: service.running
    """)
    assert (results["restarted"]["result"], systemd_root.read("/run/reloaded.took")) == (False, "broken\n")
    undo(systemd_minion)
    assert systemd_root.sh(f"systemctl is-active {' '.join(units)}").split() == ["active"] * len(units)
    assert systemd_root.sh("cat /run/*.took").split() == ["good"] * len(units)
    assert systemd_root.sh("systemctl show -P Environment restarted").strip() == ""
    assert systemd_root.sh("systemctl show -P MainPID reloaded bystander") == untouched


def test_a_service_that_died_of_the_run_a_while_later_comes_back(systemd_root, systemd_minion):
    systemd_root.write("/etc/systemd/system/app.service", SLEEPER)
    systemd_root.sh("systemctl start app")
    systemd_minion.apply(
        "/etc/app.conf: {file.managed: [contents: a]}\napp: {service.running: [watch: [/etc/app.conf]]}"
    )
    systemd_root.sh("systemctl kill -s KILL app; while systemctl -q is-active app; do sleep 0.05; done")
    undo(systemd_minion)
    assert systemd_root.sh("systemctl is-active app") == "active\n"


def test_a_service_that_was_stopped_after_the_run_stays_stopped(systemd_root, systemd_minion):
    ending = "[Service]\nExecStart=/bin/sh -c 'until rm /run/end; do sleep 0.1; done'\n"
    for name, text in {"stopped": SLEEPER + INSTALL, "unwanted": SLEEPER, "ended": ending + INSTALL}.items():
        systemd_root.write(f"/etc/systemd/system/{name}.service", text)
    systemd_root.sh("systemctl enable --now stopped ended; systemctl start unwanted")
    systemd_minion.apply("""
        files: {file.managed: [names: [/etc/app.conf, /etc/edited], contents: a]}
        all: {service.running: [names: [stopped, unwanted, ended], watch: [files]]}
    """)
    systemd_root.sh("""
        systemctl stop stopped unwanted; echo b >/etc/edited
        touch /run/end; while systemctl -q is-active ended; do sleep 0.05; done
    """)
    for flag, left in [("--partial", "inactive"), ("--partial", "inactive"), ("--force", "active")]:
        report = systemd_minion.pinch("undo", "-c", systemd_minion.config_dir, "--out", "json", flag).json()["local"]
        assert list(report["kept"]) == (["service:stopped", "service:unwanted"] if left == "inactive" else [])
        states = systemd_root.run(["systemctl", "is-active", "stopped", "unwanted", "ended"]).out
        assert states.split() == [left, left, "active"]


def test_systemd_reads_a_restored_unit_that_nothing_restarted(systemd_root, systemd_minion):
    systemd_root.write("/etc/systemd/system/app.service", SLEEPER)
    systemd_root.sh("systemctl start app")
    systemd_minion.apply("/etc/systemd/system/app.service: {file.append: [text: Nice=5]}\napp: service.running")
    assert systemd_root.sh("systemctl show -P Nice app") == "5\n"
    undo(systemd_minion)
    assert systemd_root.sh("systemctl show -P Nice app") == "0\n"


def test_an_init_script_comes_back(root, root_minion):
    script = """#!/bin/sh
### BEGIN INIT INFO
# Provides: app
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in status) test -e /run/app ;; stop) rm /run/app ;; *) touch /run/app ;; esac
"""
    root.write("/etc/init.d/app", script, 0o755)
    root.sh("update-rc.d app defaults; touch /run/app")
    listing = "ls /run/app /etc/rc?.d/*app"
    before = root.sh(listing)
    assert root_minion.apply("app: {service.dead: [enable: false]}")["app"]["result"] is True
    assert root.run(["sh", "-c", listing]).out != before
    undo(root_minion)
    assert root.sh(listing) == before
