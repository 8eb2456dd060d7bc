"""Where the service states do better than Salt."""

from support.converge import converge
from support.process import wait_for


def test_an_instance_is_enabled_while_systemd_is_not_running(systemd_root, systemd_minion):
    systemd_root.write("/lib/systemd/system/job@.service", "[Service]\nExecStart=true\n[Install]\nWantedBy=a.target\n")
    systemd_root.sh("rm -r /run/systemd/system")
    converge(systemd_minion, "job@one: service.enabled")
    assert systemd_root.path("/etc/systemd/system/a.target.wants/job@one.service").is_symlink()


SLEEPER = "[Service]\nExecStart=/bin/sleep 900\n"
INSTALL = "[Install]\nWantedBy=multi-user.target\n"


def add_units(root, units, folder="/lib/systemd/system"):
    for name, text in units.items():
        root.write(f"{folder}/{name}", text)
    root.sh("systemctl daemon-reload")


def ask(root, verb, *units):
    return root.run(["systemctl", verb, *units]).out.split()


def environment_of(root, unit):
    """That of its process, which is what counts."""
    return root.sh(f"tr '\\0' '\\n' </proc/$(systemctl show -P MainPID {unit})/environ").split()


def test_dead_stops_what_would_still_come_up(systemd_root, systemd_minion):
    units = {
        "slow.service": f"{SLEEPER}TimeoutStartSec=900\nExecStartPre=/bin/sleep 600\n",
        "queued.service": f"[Unit]\nAfter=slow.service\n{SLEEPER}",
        "loop.service": "[Service]\nExecStart=/bin/false\nRestart=always\nRestartSec=600\n",
    }
    add_units(systemd_root, units)
    systemd_root.sh("systemctl start --no-block slow loop; systemctl start --no-block queued")
    wait_for(lambda: "auto-restart" in systemd_root.sh("systemctl show -P SubState loop"), "the first crash")
    results = converge(systemd_minion, "all: {service.dead: [names: [queued, slow, loop]]}")
    assert all(state["changes"] for state in results.values())
    assert set(ask(systemd_root, "is-active", *units)) <= {"inactive", "failed"}


def test_running_does_not_wait_for_the_next_automatic_restart(systemd_root, systemd_minion):
    unit = f"{SLEEPER}ExecStartPre=/bin/test -e /run/mended\nRestart=always\nRestartSec=600\n"
    add_units(systemd_root, {"loop.service": unit})
    systemd_root.sh("systemctl start loop || touch /run/mended")
    converge(systemd_minion, "loop: service.running")
    assert ask(systemd_root, "is-active", "loop") == ["active"]


def test_each_answer_of_is_enabled(systemd_root, systemd_minion):
    units = {
        "passing.service": SLEEPER + INSTALL,
        "twice.service": SLEEPER + INSTALL,
        "real.service": f"{SLEEPER}{INSTALL}Alias=other.service\n",
        "lazy.service": f"{SLEEPER}[Install]\nAlso=lazy.socket\n",
        "lazy.socket": "[Socket]\nListenStream=/run/lazy\n[Install]\nWantedBy=sockets.target\n",
        "daily.service": SLEEPER,
        "daily.timer": "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=timers.target\n",
        "job@.service": f"{SLEEPER}{INSTALL}DefaultInstance=one\n",
    }
    add_units(systemd_root, units)
    systemd_root.write("/opt/linked.service", SLEEPER + INSTALL)
    systemd_root.sh("systemctl enable --runtime passing twice; systemctl enable twice; systemctl link /opt/*.service")
    asked = ["passing", "twice", "real", "lazy.socket", "daily.timer", "job@one", "job@two"]
    names = "passing, twice, lazy, daily.timer, daily, job@, job@two"
    converge(systemd_minion, f"all: {{service.enabled: [names: [{names}, real, linked]]}}")
    assert ask(systemd_root, "is-enabled", *asked, "linked") == ["enabled"] * 8
    converge(systemd_minion, f"all: {{service.disabled: [names: [{names}, other]]}}")
    assert ask(systemd_root, "is-enabled", *asked) == ["disabled"] * 7

    state = systemd_minion.apply("systemd-journald: service.disabled")["systemd-journald"]
    assert (state["result"], "service.masked" in state["comment"]) == (False, True)


def test_a_changed_unit_is_in_effect_after_the_restart(systemd_root, systemd_minion):
    unit = "[Service]\nType=exec\nExecStart=/bin/sleep 900\n"
    add_units(systemd_root, {"web-app@.service": unit + INSTALL})
    systemd_root.sh("mkdir -p /run/systemd/generator; systemctl start web-app@one")
    places = ["web-app@.service", "web-app@.service.d/a.conf", "web-.service.d/b.conf", "service.d/c.conf"]
    for number, place in enumerate(places):
        start = "[Service]\n" if ".d/" in place else unit
        # With an old time, as from an archive.
        systemd_root.write(f"/etc/systemd/system/{place}", f"{start}Environment=V{number}=on\n{INSTALL}")
        systemd_root.sh(f"touch -d 2001-01-01 /etc/systemd/system/{place}")
        systemd_minion.call("state.single", "service.mod_watch", "web-app@one", "sfun=running")
        assert f"V{number}=on" in environment_of(systemd_root, "web-app@one")
        systemd_root.sh("mkdir -p /run/systemd/generator")

    loaded = systemd_root.sh("stat -c %y /run/systemd/generator")
    systemd_minion.call("service.restart", "web-app@one")
    assert systemd_root.sh("stat -c %y /run/systemd/generator") == loaded


def test_a_watch_restarts_once_whatever_else_the_state_does(systemd_root, systemd_minion):
    names = ["enabling", "unmasking", "starting"]
    unit = f"{SLEEPER}ExecStartPre=/bin/sh -c 'echo %N >>/run/starts'\n{INSTALL}"
    add_units(systemd_root, {f"{name}.service": unit for name in names})
    systemd_root.sh("systemctl start enabling unmasking; systemctl mask unmasking; rm /run/starts")
    converge(
        systemd_minion,
        f"""
        /etc/app.conf: {{file.managed: [contents: new]}}
        all: {{service.running: [names: {names}, enable: true, unmask: true, watch_any: [/etc/app.conf]]}}
        """,
    )
    assert systemd_root.read("/run/starts").split() == names
    assert ask(systemd_root, "is-enabled", *names) == ["enabled"] * 3


def test_a_oneshot_that_ends_is_not_running(systemd_root, systemd_minion):
    unit = "[Service]\nType=oneshot\nExecStart=/bin/true\n"
    add_units(systemd_root, {"ends.service": unit, "stays.service": f"{unit}RemainAfterExit=yes\n"})
    results = systemd_minion.apply("ends: service.running\nstays: service.running")
    assert (results["ends"]["result"], results["stays"]["result"]) == (False, True)
    assert "RemainAfterExit" in results["ends"]["comment"]


def test_the_policy_sees_the_links_that_enabling_makes(systemd_root, systemd_minion):
    units = {
        "app.service": f"{SLEEPER}[Install]\nRequiredBy=a.target \\\n b.target\nAlias=%p-too.service\nAlso=app.timer\n",
        "app.timer": "[Timer]\nOnActiveSec=1d\n[Install]\nWantedBy=timers.target\n",
    }
    add_units(systemd_root, units)
    systemd_root.sh("systemctl enable app")
    links = systemd_root.sh("find /etc/systemd/system -type l -name 'app*'; systemctl disable app").split()
    assert len(links) == 4
    for link in [*links, "/etc/systemd/system/multi-user.target.wants"]:
        (systemd_minion.config_dir / "pinch-policy.yaml").write_text(f"protect_paths: [{link}]")
        state = systemd_minion.apply("app: service.enabled")["app"]
        assert ("policy protects" in state["comment"]) == (link in links), link


def test_a_service_of_another_init_system_is_not_called_dead(root, root_minion):
    root.sh("mkdir -p /etc/sv/app")
    results = root_minion.apply("app: service.dead\nunknown: service.dead")
    assert (results["app"]["result"], results["unknown"]["result"]) == (False, True)
    assert "/etc/sv/app" in results["app"]["comment"]


def test_a_link_of_a_package_starts_a_unit_that_systemctl_calls_disabled(systemd_root, systemd_minion):
    wants = "/lib/systemd/system/multi-user.target.wants"
    systemd_root.sh(f"mkdir -p {wants}; ln -s ../shipped.service {wants}")
    add_units(systemd_root, {"shipped.service": SLEEPER + INSTALL})
    assert "shipped.service" in systemd_root.sh("systemctl show --value -p Wants multi-user.target").split()
    state = systemd_minion.apply("shipped: service.disabled")["shipped"]
    assert (state["result"], "service.masked" in state["comment"]) == (False, True)
    converge(systemd_minion, "shipped: service.enabled")
    assert ask(systemd_root, "is-enabled", "shipped") == ["enabled"]
