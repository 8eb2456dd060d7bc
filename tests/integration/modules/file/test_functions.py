"""File functions whose answers Salt cannot give here, or that vary."""

from support.minion import write
from support.trees import one


def test_part_of_a_label_is_changed(root, root_minion):
    root.sh("touch /run/a.conf; setfattr -n security.selinux -v system_u:object_r:etc_t:s0 /run/a.conf")
    wanted = "system_u:object_r:web_t:s0"
    assert root_minion.call("file.set_selinux_context", "/run/a.conf", "type=web_t") == wanted
    assert root_minion.call("file.get_selinux_context", "/run/a.conf") == wanted
    assert root.sh("getfattr --only-values -n security.selinux /run/a.conf") == wanted + "\0"


def test_a_backup_is_removed(minion):
    file = write(minion.work / "file", "old\n")
    one(minion, "file.managed", name=file, contents="new", backup="minion")
    assert len(minion.call("file.list_backups", file)) == 1
    assert minion.call("file.remove_backup", file, 0)["result"] is True
    assert minion.call("file.list_backups", file) == {}
