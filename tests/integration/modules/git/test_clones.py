"""Where the git states do better than Salt."""

import json

from support import process
from support.converge import converge


def test_git_gets_its_credentials_and_leaves_no_key_behind(root, root_minion):
    # In place of the network: ssh notes the key that it was given, and git's own helper for https the URL.
    ssh = 'for word; do [ "$last" != -i ] || stat -c "%n %U %a %s" "$word" >/tmp/key; last=$word; done; exit 1'
    root.write("/usr/local/bin/ssh", f"#!/bin/sh\n{ssh}\n", 0o755)
    root.sh("useradd deploy && rm $(git --exec-path)/git-remote-https")
    remote = '{ echo "$2"; echo "url=$2" | git credential fill | tail -2; } >/tmp/url; exit 1'
    root.write("/usr/local/bin/git-remote-https", f"#!/bin/sh\n{remote}\n", 0o755)
    root_minion.state("key", "secret")
    results = root_minion.apply(
        """
        git@localhost:a: {git.latest: [target: /srv/a, identity: "salt://key", user: deploy]}
        https://localhost/b: {git.latest: [target: /srv/b, https_user: me@work, https_pass: "s3/cr#t"]}
        """
    )
    path, *facts = root.read("/tmp/key").split()
    assert (facts, root.path(path).exists()) == (["deploy", "600", "6"], False)
    assert root.read("/tmp/url") == "https://localhost/b\nusername=me@work\npassword=s3/cr#t\n"
    assert "s3" not in json.dumps(results)


def test_a_clone_follows_a_new_url_whose_branches_differ(minion):
    script = """
        commit() { git -C $1 -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m $2; }
        git init -q -b main old && commit old base && git clone -q old new && git clone -q old clone
        commit old theirs && git -C clone fetch -q && commit new ours
    """
    process.run(["sh", "-ec", script], cwd=minion.work).ok()
    converge(minion, f"{minion.work}/new: {{git.latest: [target: {minion.work}/clone]}}")
    log = process.run(["git", "-C", minion.work / "clone", "log", "-1", "--format=%s %D"]).ok().out
    assert log.startswith("ours HEAD -> main, origin/main")
