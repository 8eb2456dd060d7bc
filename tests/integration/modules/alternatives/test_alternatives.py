"""Alternatives, as update-alternatives reports them."""

from support.converge import converge
from support.table_files import assert_undo_restores

SETUP = """
for name in raised chosen dropped automatic gone; do
    update-alternatives --install /opt/$name $name /bin/true 20 --slave /opt/$name.1 $name.1 /bin/cat
done
for name in raised chosen dropped automatic; do update-alternatives --install /opt/$name $name /bin/false 10; done
update-alternatives --set automatic /bin/false
update-alternatives --set dropped /bin/true
"""


def test_a_new_priority_counts_and_the_slaves_stay(root, root_minion):
    root.sh(SETUP)
    converge(root_minion, "raised: {alternatives.install: [link: /opt/raised, path: /bin/true, priority: 30]}")
    assert "Priority: 30\nSlaves:\n raised.1 /bin/cat\n" in root.sh("update-alternatives --query raised")


def test_a_damaged_record_is_not_taken_for_absent(root, root_minion):
    root.write("/var/lib/dpkg/alternatives/own", "rubbish\n")
    result = root_minion.apply("own: {alternatives.remove: [path: /bin/true]}")["own"]
    assert result["result"] is False and "damaged" in result["comment"]


def test_undo_brings_back_priorities_slaves_and_modes(root, root_minion):
    root.sh(SETUP)
    sls = """
    new: {alternatives.install: [link: /opt/new, path: /bin/true, priority: 1]}
    raised: {alternatives.install: [link: /opt/raised, path: /bin/false, priority: 30]}
    chosen: {alternatives.set: [path: /bin/false]}
    dropped: {alternatives.remove: [path: /bin/true]}
    automatic: alternatives.auto
    gone: {module.run: [alternatives.remove: [gone, /bin/true]]}
    """
    look = """
    for name in new raised chosen dropped automatic gone; do update-alternatives --query $name || true; done
    find /opt /etc/alternatives -type l -printf '%p %l\\n' | sort
    """
    assert_undo_restores(root_minion, sls, look)
