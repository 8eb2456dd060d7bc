"""Secrets reach files and requisites, and no result or log."""

import base64
import json

import pytest

from integration.confinement.test_rehearse import rehearse
from integration.templates.test_secrets import NACL_KEY, SEALED
from support import process

MASK = "*" * 10


def render(minion, template, old, *words):
    """Renders over a file. Returns its new text, the diff, and all that was printed."""
    target = minion.work / "file"
    target.write_text(old)
    minion.state("template", template)
    minion.state("main.sls", f"{target}: {{file.managed: [source: 'salt://template', template: jinja]}}")
    done = minion.run("--out", "json", "-l", "trace", "state.apply", "main", *words).ok()
    (result,) = [state for key, state in done.json()["local"].items() if key.startswith("file_")]
    return target.read_text(), result["changes"]["diff"], done.out + done.err


def test_values_under_secret_keys_are_masked_and_the_rest_stays(minion):
    minion.pillar(
        json.dumps(
            {
                "db": {"Password": "tr0ub4dor", "host": "db.internal", "rootpw": 987654321},
                "secrets": {"nested": [{"deep": "in-a-list"}]},
                "token_ttl": 1,
                "use_password": True,
                "password_file": "/etc/x/y",
                "pin_secret": "ox",
            }
        )
    )
    template = (
        "a {{ pillar.db.Password }} {{ pillar.db.rootpw }} {{ pillar.secrets.nested[0].deep }} {{ pillar.apiToken }}\n"
        "{{ pillar.db.host }} 1 True /etc/x/y ox\nsecret = {{ pillar.pin_secret }}\n"
    )
    text, diff, _ = render(minion, template, "", "pillar={apiToken: from-the-call}")
    assert text.startswith("a tr0ub4dor 987654321 in-a-list from-the-call\n")
    assert diff.splitlines()[3:] == [f"+a{f' {MASK}' * 4}", "+db.internal 1 True /etc/x/y ox", f"+secret = {MASK}"]


def test_settings_beside_or_about_secrets_stay_readable(minion):
    minion.pillar("""
        secrets: {db: {user: postgres, host: localhost, port: 5432, password: tr0ub4dor}}
        sshd: {PermitEmptyPasswords: "no"}
        nginx: {server_tokens: build, grpc_pass: "grpc://backend"}
        keystone: {token: {provider: fernet, expiration: 3600}}
        postfix: {smtp_sasl_password_maps: "hash:/etc/postfix/sasl"}
        nsswitch: {passwd: [files, systemd]}
        packages: {passwd: installed}
        oauth: {token_url: "https://example.org/oauth/token"}
    """)
    lines = [
        "postgres localhost:5432",
        "PasswordAuthentication no",
        "build grpc://backend fernet 3600 hash:/etc/postfix/sasl",
        "files systemd installed https://example.org/oauth/token",
    ]
    _, diff, _ = render(minion, "\n".join([*lines, "{{ pillar.secrets.db.password }}\n"]), "")
    assert diff.splitlines()[3:] == [f"+{line}" for line in [*lines, MASK]]


def test_passwords_by_account_and_secrets_that_show_what_they_are(minion):
    pillar = {
        "passwords": {"user": "zq-one", "host": "zq-two", "database": "zq-three", "token": "zq-four"},
        "tls": {"key": "-----BEGIN EC PRIVATE KEY-----\nzqMHcCAQEE\n-----END EC PRIVATE KEY-----\n"},
        "dsn": "db://app:zq@five@server:5432/shop",
    }
    minion.pillar(json.dumps(pillar))
    template = "{{ pillar.passwords }}\n{{ pillar.tls.key }}{{ pillar.dsn }}\n"
    text, diff, printed = render(minion, template, "")
    assert (text.count("zq"), "zq" in printed) == (6, False), diff
    assert diff.endswith(f"+db://app:{MASK}@server:5432/shop\n")


def test_the_setting_turns_it_off(minion):
    minion.configure(pillar_mask_output=False)
    minion.pillar("password: tr0ub4dor")
    assert "+tr0ub4dor" in render(minion, "{{ pillar.password }}\n", "")[1]


@pytest.mark.parametrize(
    "secret", ["zq1\"zq2'zq3\\zq4<é&/$zq5", "zq1 " * 40 + "zq2", "zq1-first\n  zq2-second\nzq3=\n"]
)
def test_quoted_indented_and_folded_secrets(minion, secret):
    minion.pillar(json.dumps({"private_key": secret}))
    filters = ["indent(4)", "json", "tojson", "yaml", "yaml_dquote", "yaml_squote", "urlencode", "quote", "e"]
    template = "".join(f"key: {{{{ pillar.private_key | {name} }}}}\n" for name in filters)
    template += "{{ {'k': pillar.private_key} | yaml(False) }}\n{{ [pillar.private_key] }}\n"
    text, diff, printed = render(minion, template + "{{ pillar.private_key | base64_encode }}\nport 2\n", "")
    assert text.count("zq2") == len(filters) + 2
    assert "zq" not in printed, diff
    assert base64.b64encode(secret.encode()).decode() not in printed
    assert "+port 2\n" in diff


@pytest.mark.parametrize(
    ("old", "template", "shown"),
    [
        ("port = 1\nauth = 'old-one';\n", "port = 2\nauth = '@';\n", ["-port = 1\n", f"-auth = '{MASK}';\n"]),
        ("url=db://app:old-one@host/a\n", "url=db://app:@/a\n", [f"-url=db://app:{MASK}/a\n"]),
        ("old-one\n", "@\n", [f"-{MASK}\n+{MASK}"]),
        ("old-one", "@", [f"-{MASK}+{MASK}"]),
        ("a 1\nkey old-one", "a 2\nkey @", ["-a 1\n", f"-key {MASK}+a 2\n"]),
        ("a: 1\nk: |\n  old-one\n  old-one==\n", "a: 2\nk: |\n  @\n", ["-a: 1\n"]),
        ("db_password = old-one\nb\nc\nd 1\n", "b\nc\nx = @\n", [f"-db_password = {MASK}\n"]),
        ("ada:old-one\n", "bob:@\n", [f"-ada:{MASK}\n"]),
        ("debug = verbose\n", "password = @\n", ["-debug = verbose\n"]),
    ],
)
def test_the_secret_that_is_replaced_is_masked_too(minion, old, template, shown):
    minion.pillar("password: tr0ub4dor")
    _, diff, printed = render(minion, template.replace("@", "{{ pillar.password }}"), old)
    assert "old-" not in printed
    assert "tr0ub4dor" not in printed
    assert [part for part in shown if part not in diff] == [], diff


def test_what_a_function_decrypted_is_masked(minion):
    template = f"x = {{{{ salt['nacl.dec']('{SEALED}', sk='{NACL_KEY}').decode() }}}}\n"
    text, diff, _ = render(minion, template, "")
    assert len(text) > len("x = \n")
    assert diff.endswith(f"+x = {MASK}\n")


def test_the_values_of_a_decrypted_file_are_masked(minion, tmp_path):
    gpg = ["gpg", "--homedir", tmp_path / "keys", "--batch", "--quiet"]
    (tmp_path / "keys").mkdir(mode=0o700)
    try:
        process.run([*gpg, "--passphrase", "", "--quick-generate-key", "minion", "future-default", "default"]).ok()
        sealed = process.run([*gpg, "--armor", "--encrypt", "--recipient", "minion"], stdin="a: tr0ub4dor\n").ok().out
        minion.configure(gpg_keydir=str(tmp_path / "keys"))
        minion.pillar(f"#!gpg|yaml\n{sealed}")
        text, diff, _ = render(minion, "b {{ pillar.a }}\n", "")
    finally:
        process.run(["gpgconf", "--homedir", tmp_path / "keys", "--kill", "all"])
    assert (text, diff.splitlines()[-1]) == ("b tr0ub4dor\n", f"+b {MASK}")


def test_names_stay_distinct_and_requisites_see_the_real_ones(minion):
    minion.pillar("tokens: [first-one, second-one, result, file]")
    minion.state(
        "main.sls",
        """
        echo first-one: cmd.run
        echo second-one; false: cmd.run
        echo second-one: cmd.run
        after: {test.succeed_with_changes: [onchanges: [cmd: echo second-one]]}
        """,
    )
    done = minion.run("--out", "json", "-l", "debug", "state.apply", "main")
    results = done.json()["local"]
    assert "-one" not in done.out + done.err
    assert [state["result"] for state in results.values()] == [True, False, True, True]
    assert results[f"cmd_|-echo {MASK}_|-echo {MASK} (2)_|-run"]["changes"]["stdout"] == MASK
    assert results["test_|-after_|-after_|-succeed_with_changes"]["changes"]
    undone = minion.call("pinch.undo", "test=True")
    assert undone["irreversible"][0]["id"] == f"echo {MASK}"
    journals = [path.read_bytes() for path in (minion.cache_dir / "pinch/undo").rglob("*") if path.is_file()]
    assert journals
    assert not any(b"-one" in journal for journal in journals)


def test_compile_errors_and_a_cut_log_line(minion):
    minion.pillar("password: tr0ub4dor-and-more")
    minion.state("main.sls", "a: {test.nop: [require: [file: {{ pillar.password }}]]}")
    done = minion.run("state.apply", "main")
    assert (MASK in done.out, "tr0ub" in done.out + done.err) == (True, False)
    minion.state("main.sls", "{% do salt.log.error('x' * 8183 ~ pillar.password) %}")
    done = minion.run("state.apply", "main")
    assert ("xxx*" in done.err, "tr0ub" in done.err) == (True, False)


def test_a_rehearsal_masks_its_own_diffs(root, root_minion):
    root_minion.pillar("password: tr0ub4dor")
    report = repr(rehearse(root_minion, "a: {cmd.run: [name: 'echo x {{ pillar.password }} >/etc/made']}"))
    assert (f"+x {MASK}" in report, "tr0ub" in report) == (True, False), report


def test_the_master_gets_no_secret_in_a_return_or_event(mock_master, minion):
    mock_master.pillar = {"password": "tr0ub4dor"}
    mock_master.files = {"main.sls": "echo {{ pillar.password }}: {cmd.run: [fire_event: true]}"}
    minion.join(mock_master)
    load = mock_master.run("state.apply", "main", "pillar={token: tr0ub-too}")
    sent = repr([load, *(event for event in mock_master.requests if event["cmd"] == "_minion_event")])
    assert "salt/state_result/" in sent
    assert "tr0ub" not in sent


def test_thousands_of_secrets_in_thousands_of_results(minion):
    minion.pillar(json.dumps({"passwords": [f"same-start-{number}" for number in range(3000)]}))
    results = minion.apply(
        "{% for word in pillar.passwords %}\ns{{ loop.index }}: {test.nop: [name: {{ word }}]}{% endfor %}"
    )
    assert [state["name"] for state in results.values()] == [MASK] * 3000
