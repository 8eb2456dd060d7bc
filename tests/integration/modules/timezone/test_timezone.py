"""The host's time zone, as the C library and systemd see it."""

from support.converge import converge
from support.table_files import assert_undo_restores


def test_the_name_in_etc_timezone_does_not_stand_in_for_the_zone(root, root_minion):
    root.sh("rm -f /etc/localtime; cp /usr/share/zoneinfo/Etc/UTC /etc/localtime; echo Asia/Tokyo >/etc/timezone")
    converge(root_minion, "Asia/Tokyo: timezone.system")
    assert root.sh("env -u TZ date +%Z") == "JST\n"


def test_undo_brings_back_the_zone_under_systemd(systemd_root, systemd_minion):
    look = "timedatectl show -p Timezone; readlink /etc/localtime; cat /etc/timezone || true"
    assert_undo_restores(systemd_minion, "Asia/Tokyo: timezone.system", look)
