"""Where the states for repositories do better than Salt."""

import json

from support.converge import converge
from support.paths import SOURCE


def test_a_key_id_comes_first_and_keeps_its_digits(root, root_minion):
    root.write("/usr/local/bin/apt-key", '#!/bin/sh\necho "$*" >/tmp/asked\n', 0o755)
    arguments = "[keyid: 0x0A0B0C0D, keyserver: local, key_text: unused, refresh: false]"
    converge(root_minion, f"deb file:/a b c: {{pkgrepo.managed: {arguments}}}")
    assert root.read("/tmp/asked").endswith(" 0x0a0b0c0d\n")


def test_a_shared_stanza_is_split_and_apt_agrees(root, root_minion):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"]).ok()
    stanza = "# ours\nTypes: deb deb-src\nURIs: file:/a file:/b\nSuites: one two\nComponents: main\nTrusted: yes\n"
    root.write("/etc/apt/sources.list.d/shared.sources", stanza)

    def targets():
        listing = "apt-get indextargets --no-release-info --format '$(CREATED_BY) $(SITE) $(RELEASE) $(COMPONENT)'"
        return {line for line in root.sh(listing).splitlines() if line.startswith(("Packages", "Sources"))}

    before = targets()
    converge(
        root_minion,
        """
        deb file:/a one main contrib: {pkgrepo.managed: [refresh: false]}
        deb-src file:/b two main: {pkgrepo.absent: [refresh: false]}
        deb file:/b one main: {pkgrepo.managed: [refresh: false]}
        """,
    )
    assert (targets() - before, before - targets()) == ({"Packages file:/a one contrib"}, {"Sources file:/b two main"})


def test_a_signed_repository_works_from_its_first_run(root, root_minion):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"], stdin="signed 1").ok()
    root.sh(
        f"""
        cd /srv/repo && : >/etc/apt/sources.list && export GNUPGHOME=$(mktemp -d)
        gpg --batch --passphrase '' --quick-generate-key tests ed25519 sign
        gpg --armor --export | sed 's/$/\r/' >{root_minion.file_root}/key.asc
        listed="$(sha256sum <Packages | cut -c-64) $(wc -c <Packages) Packages"
        printf 'Date: %s\nSHA256:\n %s\n' "$(date -Ru)" "$listed" | gpg --clearsign >InRelease
        """
    )
    source = "deb [signed-by=/etc/apt/keyrings/tests.gpg] file:/srv/repo ./"
    repository = {"pkgrepo.managed": [{"file": "/etc/apt/sources.list.d/tests.sources"}, {"key_url": "salt://key.asc"}]}
    results = converge(root_minion, json.dumps({source: repository, "signed": "pkg.installed"}))
    assert results["signed"]["changes"] == {"signed": {"old": "", "new": "1"}}
