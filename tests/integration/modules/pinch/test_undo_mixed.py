"""Undo of runs in which things of several kinds depend on each other."""

import pytest

from integration.modules.pinch.test_undo import undo
from support.minion import Minion
from support.root import Root

GIT = "git -c user.name=t -c user.email=t@example.org"
ORIGIN = f"""
    git init -q -b main /srv/origin; cd /srv/origin
    for n in 1 2; do echo $n >page; git add page; {GIT} commit -qm $n; git tag v$n; done
    git config --system safe.directory '*'
"""
SHOP_PACKAGES = """
    for version in 1 2; do
        mkdir -p /tmp/shop/DEBIAN /tmp/shop/etc/shop /tmp/shop/lib/systemd/system; cd /tmp/shop
        printf 'Package: shop\\nArchitecture: all\\nMaintainer: t\\nDescription: t\\n' >DEBIAN/control
        echo Version: $version >>DEBIAN/control; unit=lib/systemd/system/shop.service
        printf '[Service]\\nExecStartPre=cp /etc/shop/conf /run/took\\nExecStart=sleep 600\\n' >$unit
        printf '[Install]\\nWantedBy=multi-user.target\\n' >>$unit
        echo shipped $version >etc/shop/conf; echo /etc/shop/conf >DEBIAN/conffiles
        printf '#!/bin/sh\\nsystemctl daemon-reload; systemctl enable shop; systemctl restart shop\\n' >DEBIAN/postinst
        printf '#!/bin/sh\\n[ $1 != remove ] || systemctl disable --now shop\\n' >DEBIAN/prerm; chmod 755 DEBIAN/p*
        dpkg-deb -Znone --build . /srv/shop_$version.deb
    done
"""
SHOP = """
shop: {{pkg.installed: [sources: [shop: /srv/shop_{n}.deb]]}}
clerk: {{user.present: [shell: {shell}, groups: [{group}]]}}
/etc/shop/conf: {{file.managed: [contents: release {n}, group: clerk]}}
/etc/shop/conf.d/{n}: {{file.managed: [contents: x, makedirs: true]}}
report {n}: {{cron.present: [user: clerk, identifier: report, minute: {n}]}}
net.core.somaxconn: {{sysctl.present: [value: 10{n}]}}
/srv/origin: {{git.latest: [target: /home/clerk/site, rev: v{n}, user: clerk, force_reset: true]}}
running: {{service.running: [name: shop, enable: true, watch: [file: /etc/shop/conf, git: /srv/origin]]}}
"""
HOST = """
    dpkg-query -W -f '${db:Status-Abbrev} ${Version}\\n' shop; systemctl is-active shop; systemctl is-enabled shop
    find /etc/systemd -name 'shop*'; cat /etc/passwd /etc/shadow /etc/group /etc/gshadow /proc/sys/net/core/somaxconn
    find /etc/shop /etc/sysctl.d /home /var/spool/cron -name .git -prune -o -printf '%p %u:%g %m\\n' | sort
    cat /etc/shop/conf /etc/sysctl.d/* /home/clerk/site/page; crontab -lu clerk
"""


def apply_all(minion, sls):
    assert {name: state["comment"] for name, state in minion.apply(sls).items() if not state["result"]} == {}


@pytest.mark.release_only
def test_a_deployment_its_upgrade_and_its_removal_are_taken_back(tmp_path):
    removal = """
        stop: {service.dead: [name: shop]}
        report 2: {cron.absent: [user: clerk, identifier: report]}
        shop: pkg.purged
        clerk: {user.absent: [purge: true]}
    """
    runs = [SHOP.format(n=1, shell="/bin/sh", group="adm"), SHOP.format(n=2, shell="/bin/bash", group="mail"), removal]
    with Root(systemd=True, share=[tmp_path], packages=["cron", "git"]) as root:
        minion = Minion(tmp_path, root)
        root.sh(ORIGIN + SHOP_PACKAGES)
        hosts = []
        for sls in runs:
            hosts.append(root.run(["sh", "-c", HOST]).out)
            apply_all(minion, sls)
        for took in ("release 2\n", "release 1\n", None):
            foreseen = undo(minion, "--dry-run")
            report = undo(minion)
            assert (report["refused"], report["kept"], foreseen["kept"]) == ({}, {}, {})
            assert root.run(["sh", "-c", HOST]).out == hosts.pop()
            assert took is None or root.read("/run/took") == took
        # The package starts and enables its service, which the same run then stops.
        before = root.run(["sh", "-c", HOST]).out
        apply_all(minion, "shop: {pkg.installed: [sources: [shop: /srv/shop_1.deb]], service.dead: [enable: false]}")
        assert undo(minion)["refused"] == {}
        assert root.run(["sh", "-c", HOST]).out == before
