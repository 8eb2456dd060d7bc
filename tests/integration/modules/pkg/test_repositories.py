"""Where the states for repositories do better than Salt."""

import json

import pytest
import yaml

from support.converge import converge
from support.paths import SOURCE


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


@pytest.mark.parametrize(
    ("before", "state", "after"),
    [
        (
            "\tdeb  [ signed-by=/k ]\tfile:/a  s main  x # why\r\n",
            "deb file:///a/ s x: {pkgrepo.managed: [disabled: true]}",
            "\tdeb  [ signed-by=/k ]\tfile:/a  s main # why\r\n\t# deb  [ signed-by=/k ]\tfile:/a  s  x # why\r\n",
        ),
        (
            "deb [trusted=yes] file:/a s m\ndeb-src [trusted=yes] file:/a s m",
            "deb [signed-by=/k] file:/a s m: pkgrepo.managed",
            "deb [signed-by=/k] file:/a s m\ndeb-src [signed-by=/k] file:/a s m",
        ),
        (
            "deb [arch=i386] file:/a s m\n",
            "deb [arch=armel] file:/a s m: pkgrepo.managed",
            "deb [arch=i386] file:/a s m\ndeb [arch=armel] file:/a s m\n",
        ),
        (
            "deb file:/a s m\n",
            "deb [arch=m68k] file:/a s m: pkgrepo.managed",
            "deb file:/a s m\ndeb [arch=m68k] file:/a s m\n",
        ),
        (
            "deb [arch=m68k] file:/a s m\n",
            "deb file:/a s m: pkgrepo.managed",
            "deb [arch=m68k] file:/a s m\ndeb file:/a s m\n",
        ),
        (
            "deb [arch=m68k,armel] file:/a s m\ndeb file:/a s m\n",
            "deb [arch=m68k] file:/a s m: pkgrepo.absent",
            "deb [arch=armel] file:/a s m\ndeb [arch-=m68k] file:/a s m\n",
        ),
        (
            "# ours\ndeb http://me:pw@localhost/a s m\ndeb https://localhost/a s m\n",
            "deb http://localhost/a s m: pkgrepo.absent",
            "# ours\ndeb https://localhost/a s m\n",
        ),
        (
            "deb http://localhost/a s m\n",
            "deb https://localhost/a s m: pkgrepo.managed",
            "deb https://localhost/a s m\n",
        ),
        ("# ours\ndeb cdrom:[Debian #1]/ s m\n", "'deb cdrom:[Debian #1]/ s m': pkgrepo.absent", "# ours\n"),
        ("", '"deb [arch=i386]\\nfile:/a s m\\n": pkgrepo.managed', "deb [arch=i386] file:/a s m\n"),
    ],
)
def test_only_the_named_entries_change(root, root_minion, before, state, after):
    root.sh("rm -f /etc/apt/sources.list.d/*")
    root.path("/etc/apt/sources.list").write_bytes(before.encode())
    ((name, call),) = yaml.safe_load(state).items()
    ((function, arguments),) = ({call: []} if isinstance(call, str) else call).items()
    converge(root_minion, json.dumps({"source": {function: [{"name": name}, {"refresh": False}, *arguments]}}))
    assert root.path("/etc/apt/sources.list").read_bytes().decode() == after


def test_a_source_that_apt_could_not_use_is_refused(root_minion):
    results = root_minion.apply("""
        deb file:/a stable: pkgrepo.managed
        deb file:/a ./ main: pkgrepo.managed
        deb [trusted] file:/a s m: pkgrepo.managed
        deb file:/b s m: {pkgrepo.managed: [file: /etc/apt/sources.list.d/a b.list]}
        deb file:/c s m: {pkgrepo.managed: [file: /etc/apt/sources.list.d/c]}
    """)
    assert [(state["result"], state["changes"]) for state in results.values()] == [(False, {})] * 5
