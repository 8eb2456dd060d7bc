"""Each example does what its first lines say, and a second run changes nothing."""

import pytest

from support.minion import by_id
from support.paths import PINCH, SOURCE
from support.process import wait_for
from support.root import Root

EXAMPLES = SOURCE / "examples"


def changed(root, *words):
    results = root.run([PINCH, "apply", "--out=json", *words], EXAMPLES, timeout=900).ok().json()["local"]
    return [name for name, state in by_id(results).items() if state["changes"]]


def test_the_usb_lines_reach_the_live_settings_of_a_container_with_a_snapshot(root, pve):
    config = "arch: amd64\n\n[before-upgrade]\narch: amd64\n"
    root.write("/etc/pve/lxc/101.conf", config, 0o640)
    for tool in ("pct", "udevadm"):
        root.write(f"/usr/local/bin/{tool}", f'#!/bin/sh\necho {tool} "$@" >>/calls; echo "status: running"\n', 0o755)
    assert len(changed(root, "--pillar=container=101", "proxmox-usb.sls")) == 5
    assert root.read("/etc/pve/lxc/101.conf") == (
        "lxc.cgroup2.devices.allow: c 166:* rwm\n"
        f"lxc.mount.entry: /dev/ttyACM0 dev/ttyACM0 none bind,optional,create=file\n{config}"
    )
    assert root.read("/calls").endswith("pct reboot 101\n")
    assert changed(root, "--pillar=container=101", "proxmox-usb.sls") == []


def test_the_sandboxed_job_writes_its_archive(root):
    assert changed(root, "sandboxed-job.sls") == ["/var/backups/etc", "archive-apt-settings"]
    assert "apt/\n" in root.sh("tar -tf /var/backups/etc/apt.tar.gz")
    assert changed(root, "sandboxed-job.sls") == []


@pytest.mark.soak
def test_the_web_host_serves_its_sites(tmp_path):
    # The packages are fetched apart, so that nginx listens in a network of its own.
    with Root(systemd=True, network=True, share=[tmp_path]) as fetcher:
        fetcher.sh("apt-get -qq update; apt-get -qq install -y --download-only nginx curl", timeout=900)
        fetcher.sh(f"tar -cf {tmp_path}/apt.tar /var/cache/apt /var/lib/apt")
    with Root(systemd=True, share=[tmp_path]) as root:
        root.sh(f"tar -xf {tmp_path}/apt.tar; apt-get -qq install -y curl")
        root.write("/etc/apt/apt.conf.d/offline", 'APT::Get::Download "false";')
        words = ["--pillar-root=web/pillar", "web/states"]
        assert "/etc/nginx/conf.d/example.org.conf" in changed(root, *words)
        page = wait_for(lambda: root.run(["curl", "-sH", "Host: docs.example.org", "127.0.0.1:8080"]).out, "a page")
        assert page == "<h1>Documentation</h1>\n"
        assert changed(root, *words) == []
