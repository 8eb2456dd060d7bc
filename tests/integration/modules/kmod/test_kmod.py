"""Kernel modules belong to the whole machine, so scripts stand in for the real tools."""

import pytest

from support.converge import converge
from support.table_files import assert_undo_restores

# The module "top" has the alias "fs-top", and needs "base".
TOOLS = {
    "lsmod": "echo Module Size Used by; tac /opt/loaded | sed 's/$/ 100 0/'",
    "rmmod": '[ "$2" != base ] || ! grep -qx top /opt/loaded; sed -i "/^$2$/d" /opt/loaded',
    "modprobe": """
        for name; do :; done
        name=${name#fs[-_]}
        [ "$1" != --resolve-alias ] || exec echo $name
        case $name in top) all="base top" ;; inside) exec echo builtin inside ;; *) all=$name ;; esac
        for each in $all; do
            if [ "$1" = --show-depends ]; then echo "insmod /lib/modules/1/$each.ko.xz "
            else grep -qx $each /opt/loaded || echo $each >>/opt/loaded; fi
        done""",
}


@pytest.fixture(autouse=True)
def stand_ins(root):
    root.sh("rm -f /usr/sbin/modprobe /usr/sbin/rmmod /usr/bin/kmod; echo surplus >/opt/loaded")
    for name, script in TOOLS.items():
        root.write(f"/usr/local/sbin/{name}", f"#!/bin/sh -e\n{script}\n", 0o755)


def test_an_alias_and_a_built_in_module_settle(root, root_minion):
    converge(root_minion, "fs-top: kmod.present\ninside: kmod.present")
    converge(root_minion, "fs-top: kmod.absent")
    assert root.read("/opt/loaded") == "surplus\nbase\n"
    assert "built into the kernel" in root_minion.apply("inside: kmod.absent")["inside"]["comment"]


def test_absent_finds_every_list(root, root_minion):
    root.write("/etc/modules", "surplus\nother\n")
    root.write("/etc/modules-load.d/own.conf", "surplus\n")
    root.sh("ln -sf ../modules /etc/modules-load.d/modules.conf")
    converge(root_minion, "surplus: {kmod.absent: [persist: true]}")
    assert root.sh("cat /etc/modules /etc/modules-load.d/own.conf") == "#surplus\nother\n#surplus\n"


def test_undo_also_removes_what_a_module_drew_in(root_minion):
    assert_undo_restores(root_minion, "top: {kmod.present: [persist: true]}\nsurplus: kmod.absent", "cat /opt/loaded")
