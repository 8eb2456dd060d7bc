"""Where the states for accounts do better than Salt."""

import json
import re

from support.converge import converge


def test_passwords_settle_in_one_run_and_stay_secret(root, root_minion):
    root.sh("useradd modern && echo modern:secret | chpasswd && useradd none")
    before = root.sh("getent shadow modern none")
    results = converge(
        root_minion,
        """
        locked: {user.present: [password: secret, hash_password: true, password_lock: true, mindays: 0]}
        modern: {user.present: [password: secret, hash_password: true, createhome: false]}
        none: {user.present: [password_lock: false, createhome: false]}
        """,
    )
    assert root.sh("getent shadow modern none") == before
    assert root.sh("getent shadow locked").startswith("locked:!$6$")
    assert not re.search(r"secret|\$6\$", json.dumps(results))


def test_an_unknown_user_holds_up_no_other_member(root, root_minion):
    root.sh("groupadd crew && gpasswd -a bin crew")
    state = root_minion.apply("crew: {group.present: [addusers: [unknown, daemon], delusers: [bin]]}")["crew"]
    assert (state["result"], "'unknown' does not exist" in state["comment"]) == (False, True)
    assert root.sh("getent group crew").endswith(":daemon\n")
