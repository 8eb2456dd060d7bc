"""The gpg and nacl renderers."""

import json
import textwrap

import pytest

from conformance.case import Case
from conformance.compare import check
from support import process

# Made with Salt's nacl.enc, for the key of the bytes 0 to 31.
NACL_KEY = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
SEALED = "clQ0g2kAA9N72pc6/C/GpDOrk+B5GK5FARujc8AGbDz5Z8JiIO6ZmFqNssELGyomwGBZ4cFDVA=="
SHARED = "hoowvT+6SOiJbgQgKs88EKizl6pnAsELEUEFdvMPj+BF2vtdQx8VdOhfDDCSqg=="

MAKE_SECRETS = r"""
mkdir -m 700 /etc/salt/gpgkeys
gpg() { command gpg --homedir /etc/salt/gpgkeys --batch --quiet "$@"; }
gpg --passphrase '' --quick-generate-key minion future-default default never
seal() { printf "$1" | gpg --armor --encrypt --recipient minion | sed "s/^/$2/"; }
cat > /srv/pillar/main.sls <<END
#!jinja|yaml|gpg
plain: {{ 1 + 1 }}
list:
  - |
$(seal 'caf\303\251\nsecond line\n\n' '    ')
inside: |
  user:
$(seal 'one' '  ')
  and
$(seal 'two' '  ')
END
{ echo '#!gpg|yaml'; seal 'whole: [file]' ''; } > /srv/pillar/whole.sls
"""


def test_gpg_decrypts_as_in_salt():
    check(
        Case(
            pillar={"main.sls": "", "whole.sls": ""},
            config={"pillar_mask_output": False},
            setup=MAKE_SECRETS,
            calls=["pillar.items"],
        )
    )


@pytest.fixture
def foreign_message(tmp_path):
    home = tmp_path / "gpg"
    home.mkdir(mode=0o700)
    gpg = ["gpg", "--homedir", home, "--batch", "--no-autostart", "--armor", "--store"]
    message = process.run([*gpg, "--output", "-", "/dev/null"]).ok().out
    return textwrap.indent(message.replace("\n\n", "\n\nAAAA"), "  ")


def test_gpg_names_the_file_that_it_cannot_decrypt(minion, foreign_message):
    (minion.config_dir / "gpgkeys").mkdir(mode=0o700)
    minion.state("data.sls", "#!yaml|gpg\nfine: 1\nsecret: |\n" + foreign_message)
    result = minion.run("slsutil.renderer", "salt://data.sls")
    assert result.code != 0
    assert (
        f"data.sls, line 3: Could not decrypt cipher with the keys in {minion.config_dir}/gpgkeys: gpg:" in result.err
    )

    minion.configure(gpg_decrypt_must_succeed=False)
    assert minion.call("slsutil.renderer", "salt://data.sls")["secret"].startswith("-----BEGIN PGP MESSAGE-----")


def test_nacl_opens_both_kinds_of_box(minion):
    (minion.pki_dir / "master").mkdir(parents=True)
    (minion.pki_dir / "master/nacl").write_text(NACL_KEY + "\n")
    minion.state("sealed.sls", f"#!yaml|nacl\na: [{{b: 'NACL[{SEALED}]'}}, 'NACL is no box', 1]")
    assert minion.call("slsutil.renderer", "salt://sealed.sls") == {"a": [{"b": "s3crét"}, "NACL is no box", 1]}

    minion.configure(**{"nacl.config": {"sk": NACL_KEY, "box_type": "secretbox"}})
    minion.state("shared.sls", f"#!jinja|yaml|nacl\na: NACL[{SHARED}]\nb: {{{{ salt.nacl.dec('{SHARED}').decode() }}}}")
    assert minion.call("slsutil.renderer", "salt://shared.sls") == {"a": "shared", "b": "shared"}


@pytest.mark.parametrize(
    ("config", "box", "message"),
    [
        ({}, SEALED, "reading the NaCl secret key: open"),
        ({"sk": "c2hvcnQ="}, SEALED, "the NaCl secret key is not 32 bytes in base64"),
        ({"sk": NACL_KEY}, SHARED, "the NaCl sealedbox is damaged, or was made for another key"),
        ({"sk": NACL_KEY}, SEALED.replace("clQ0", "clQ1"), "is damaged"),
        ({"sk": NACL_KEY}, "?", "the NaCl box is not base64"),
    ],
)
def test_nacl_says_why_it_cannot_open_a_box(minion, config, box, message):
    minion.configure(**{"nacl.config": config})
    minion.state("data.sls", "#!json|nacl\n" + json.dumps([f"NACL[{box}]"]))
    result = minion.run("slsutil.renderer", "salt://data.sls")
    assert result.code != 0
    assert message in result.err
    assert NACL_KEY not in result.err


def test_decrypt_pillar_as_in_salt():
    setup = MAKE_SECRETS + "sed -i '1s/|gpg//' /srv/pillar/main.sls\n"
    config = {"pillar_mask_output": False, "decrypt_pillar": ["list", {"inside": "gpg"}, "not:there"]}
    check(Case(pillar={"main.sls": ""}, config=config, setup=setup, calls=["pillar.items"]))


def test_pillar_that_is_not_decrypted_stops_the_run(minion):
    minion.pillar(f"a: {{b: 'NACL[{SEALED}]'}}")
    minion.state("main.sls", "a: test.nop")
    minion.configure(decrypt_pillar=[{"a:b": "nacl"}])
    result = minion.run("state.apply", "main")
    assert result.code != 0 and "Failed to decrypt pillar key 'a:b': 'nacl' is not a valid" in result.out
