"""The host's locales."""

from support.converge import converge
from support.table_files import assert_undo_restores


def test_the_line_that_counts_is_edited_in_place(root, root_minion):
    root.write("/etc/default/locale", "LANG=C.UTF-8\n  export LANG='C' # why\nLC_TIME=C\n")
    converge(root_minion, "C.UTF-8: locale.system")
    assert root.read("/etc/default/locale") == 'LANG=C.UTF-8\n  export LANG="C.UTF-8" # why\nLC_TIME=C\n'


def test_undo_deletes_a_generated_locale_with_its_aliases(root, root_minion):
    root.write("/etc/locale.gen", "# de_DE ISO-8859-1\n")
    assert_undo_restores(
        root_minion, "de_DE ISO-8859-1: locale.present", "locale -a; ls /usr/lib/locale; cat /etc/locale.gen"
    )
