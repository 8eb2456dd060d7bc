"""The keys of apt's repositories, judged by what gpg finds in the keyrings."""

import json

import pytest

from support.converge import converge
from support.foretold import as_state

RING = "/etc/apt/keyrings/vendor"


@pytest.fixture
def keys(root, root_minion):
    """The fingerprints of three keys, which lie in the tree as NAME.gpg and NAME.asc."""
    made = {}
    root.sh("rm -f /etc/apt/sources.list.d/* /etc/apt/trusted.gpg; : >/etc/apt/sources.list")
    for name in ("old", "new", "other"):
        root.sh(f"""
            cd {root_minion.file_root}
            gpg --batch --passphrase '' --quick-generate-key {name} ed25519 sign 1y
            gpg --export ={name} >{name}.gpg
            gpg --armor --export ={name} >{name}.asc
        """)
        (made[name],) = fingerprints(root, root_minion.file_root / f"{name}.gpg")
    return made


def shown(root, path):
    return [line.split(":") for line in root.sh(f"gpg --with-colons --show-keys {path}").splitlines()]


def fingerprints(root, path):
    return {row[9] for row in shown(root, path) if row[0] == "fpr"}


def apply(minion, function, name, **arguments):
    return converge(minion, json.dumps({name: as_state(function, refresh=False, **arguments)}))[name]


@pytest.mark.parametrize(("ring", "given"), [(f"{RING}.gpg", "asc"), (f"{RING}.asc", "gpg")])
def test_a_changed_key_reaches_the_keyring_and_undo_brings_the_old_one_back(root, root_minion, keys, ring, given):
    source = f"deb [signed-by={ring}] file:/vendor s m"
    apply(root_minion, "pkgrepo.managed", source, key_url=f"salt://old.{given}")
    assert apply(root_minion, "pkgrepo.managed", source, key_url=f"salt://new.{given}")["changes"]
    assert fingerprints(root, ring) == {keys["new"]}
    assert root.path(ring).read_bytes().startswith(b"-----") == ring.endswith(".asc")
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()
    assert fingerprints(root, ring) == {keys["old"]}

    # The same key with a later expiry, while a second repository shares the keyring.
    apply(root_minion, "pkgrepo.managed", f"deb [signed-by={ring}] file:/other s m", key_url=f"salt://other.{given}")
    root.sh(f"""
        gpg --batch --quick-set-expire {keys["old"]} never
        gpg --export =old >{root_minion.file_root}/renewed.gpg
    """)
    apply(root_minion, "pkgrepo.managed", source, key_url="salt://renewed.gpg")
    assert fingerprints(root, ring) == {keys["old"], keys["other"]}
    assert {row[4]: row[6] for row in shown(root, ring) if row[0] == "pub"}[keys["old"][-16:]] == ""


def test_a_key_from_a_keyserver_joins_apts_own_keyring(root, root_minion, keys):
    """gpg is the real one, but takes its keys from a file in place of the server."""
    root.write(
        "/usr/local/bin/gpg",
        f"""#!/bin/sh
        case "$*" in *--recv-keys*) exec /usr/bin/gpg $1 $2 $3 $4 $5 $6 --import {root_minion.file_root}/new.gpg; esac
        exec /usr/bin/gpg "$@"
        """,
        0o755,
    )
    apply(root_minion, "pkgrepo.managed", "deb file:/other s m", key_url="salt://other.asc")
    apply(root_minion, "pkgrepo.managed", "deb file:/a s m", keyid="0x" + keys["new"][-16:], keyserver="127.0.0.1")
    assert fingerprints(root, "/etc/apt/trusted.gpg") == {keys["other"], keys["new"]}
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()
    assert fingerprints(root, "/etc/apt/trusted.gpg") == {keys["other"]}


def test_a_key_is_removed_from_every_keyring_without_apt_key(root, root_minion, keys):
    shared = "/etc/apt/trusted.gpg.d/shared.asc"
    root.sh(f"""
        cd {root_minion.file_root}
        rm /usr/bin/apt-key
        cat old.asc other.asc >{shared}
        cp old.gpg {RING}.gpg
        echo 'deb [signed-by={RING}.gpg] file:/vendor s m' >/etc/apt/sources.list
    """)
    apply(root_minion, "pkgrepo.absent", "deb file:/vendor s m", keyid=keys["old"])
    assert fingerprints(root, shared) == {keys["other"]}
    assert not root.path(f"{RING}.gpg").exists()
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()
    assert fingerprints(root, shared) == {keys["old"], keys["other"]}
    assert fingerprints(root, f"{RING}.gpg") == {keys["old"]}


def test_a_key_id_that_yaml_reads_as_a_number_keeps_its_digits(root, root_minion):
    root.write("/usr/local/bin/gpg", '#!/bin/sh\necho "$*" >/tmp/asked\n', 0o755)
    arguments = "[keyid: [0x0A0B0C0D, 12345678], keyserver: 127.0.0.1, key_text: unused, refresh: false]"
    (state,) = root_minion.apply(f"deb file:/a b c: {{pkgrepo.managed: {arguments}}}").values()
    assert root.read("/tmp/asked").endswith(" 0x0a0b0c0d 0x12345678\n")
    assert "gave no key with the id 0a0b0c0d" in state["comment"]


def test_a_keyring_that_the_state_does_not_name_keeps_its_keys(root, root_minion, keys):
    root.sh(f"cp {root_minion.file_root}/other.gpg {RING}.gpg")
    root.write("/etc/apt/sources.list", f"deb [signed-by={RING}.gpg] file:/vendor s m\n")
    apply(root_minion, "pkgrepo.managed", "deb file:/vendor s m", key_url="salt://new.gpg")
    assert fingerprints(root, f"{RING}.gpg") == {keys["other"], keys["new"]}


def test_a_server_that_is_down_fails_only_a_state_whose_key_is_not_in_place(root, root_minion, keys):
    """Nothing listens on the root's own loopback. The cache holds what an earlier download leaves."""
    root.sh(f"""
        install -D {root_minion.file_root}/old.gpg {root_minion.cache_dir}/extrn_files/base/127.0.0.1/old.gpg
        cp {root_minion.file_root}/old.gpg {RING}.gpg
    """)

    def outcome(key, scheme="https"):
        name = f"deb [signed-by={RING}.gpg] file:/vendor s m"
        state = as_state("pkgrepo.managed", refresh=False, key_url=f"{scheme}://127.0.0.1/{key}")
        return root_minion.apply(json.dumps({name: state}))[name]

    known = outcome("old.gpg")
    assert known["result"] is True and "Failed to cache" in known["warnings"][0]
    not_asked_again = outcome("old.gpg", "http")
    assert not_asked_again["result"] is True and "warnings" not in not_asked_again
    assert outcome("new.gpg")["result"] is False
    assert outcome("new.gpg", "http")["result"] is False
    root.sh(f"cp {root_minion.file_root}/other.gpg {RING}.gpg")
    assert outcome("old.gpg")["result"] is False
    assert fingerprints(root, f"{RING}.gpg") == {keys["other"]}
