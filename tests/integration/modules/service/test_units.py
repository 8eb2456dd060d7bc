"""Where the service states do better than Salt."""

from support.converge import converge


def test_an_instance_is_enabled_while_systemd_is_not_running(systemd_root, systemd_minion):
    systemd_root.write("/lib/systemd/system/job@.service", "[Service]\nExecStart=true\n[Install]\nWantedBy=a.target\n")
    systemd_root.sh("rm -r /run/systemd/system")
    converge(systemd_minion, "job@one: service.enabled")
    assert systemd_root.path("/etc/systemd/system/a.target.wants/job@one.service").is_symlink()
