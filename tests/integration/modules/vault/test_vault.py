"""Secrets and policies, against Vault's own development server."""

import json
import urllib.parse
import urllib.request

import pytest

from integration.confinement.test_rehearse import rehearse
from integration.modules.pinch.test_undo import undo
from support import process
from support.paths import CACHE, salt_bin
from support.web_server import WebServer

VAULT = CACHE / "vault/bin/vault"
TOKEN = "root-of-the-test"
RULES = 'path "secret/*" {\n  capabilities = ["read"]\n}\n'


class Vault:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, method, path, **body):
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self.url}/v1/{path}", data, {"X-Vault-Token": TOKEN}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.loads(answer.read() or "{}").get("data")


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    if not VAULT.exists():
        pytest.skip("Vault is not installed: ./dev deps needs micromamba for that")
    port, _cluster_port = process.free_ports(2)
    folder = tmp_path_factory.mktemp("vault")
    options = ["-dev", "-dev-no-store-token", f"-dev-root-token-id={TOKEN}", f"-dev-listen-address=127.0.0.1:{port}"]
    with process.Daemon([VAULT, "server", *options], folder / "log", env={"HOME": str(folder)}) as daemon:
        daemon.wait_for_log("Development mode should NOT")
        vault = Vault(port)
        vault.ask("POST", "sys/mounts/flat", type="kv")
        vault.ask("POST", "flat/shop", word="flat-sesame")
        vault.ask("POST", "secret/data/shop", data={"word": "open-sesame", "port": 5432})
        vault.ask("POST", urllib.parse.quote("secret/data/shelf/café 1"), data={"word": "deep-sesame"})
        vault.ask("POST", "secret/data/database", data={"word": "data-sesame"})
        yield vault


@pytest.fixture
def vault(started, minion):
    minion.configure(vault={"url": started.url, "auth": {"method": "token", "token": TOKEN}}, safe={"driver": "vault"})
    return started


def policy(name, rules):
    return json.dumps({name: {"vault.policy_present": [{"rules": rules}]}})


def outcome(results):
    (state,) = results.values()
    return state["result"], state["comment"], state["changes"]


@pytest.mark.may_skip
def test_secrets_and_policies_are_as_in_salt(minion, vault):
    reads = """{{ [
        salt.vault.read_secret("secret/shop"), salt.vault.read_secret("secret/data/shop", "word"),
        salt.vault.read_secret("secret/shop", metadata=true), salt.vault.read_secret("flat/shop"),
        salt.vault.read_secret("secret/none", default="a"), salt.vault.read_secret("flat/shop", "none", default=none),
        salt.sdb.get("sdb://safe/secret/shop/word"), salt.sdb.get("sdb://safe/flat/shop?word"),
        salt.sdb.get("sdb://safe/secret/none/word"), salt.sdb.get("sdb://safe/secret/shelf/café 1"),
    ] | json | json }}"""
    states = {"reads": {"test.show_notification": [{"text": "READS"}]}}
    states |= json.loads(policy("new", RULES)) | json.loads(policy("changed", RULES))
    minion.state("main.sls", json.dumps(states).replace('"READS"', reads))
    minion.configure(pillar_mask_output=False, file_client="local")
    answers = []
    for program in ([salt_bin("3006") / "salt-call"], [minion.program, "call"]):
        vault.ask("DELETE", "sys/policy/new")
        vault.ask("PUT", "sys/policy/changed", policy=RULES.replace("read", "list"))
        run = process.run([*program, "--local", "-c", minion.config_dir, "--out", "json", "state.apply", "main"])
        answers.append({key: outcome({key: state}) for key, state in run.ok().json()["local"].items()})
        assert vault.ask("GET", "sys/policy/changed")["rules"] == RULES
    assert answers[0] == answers[1]
    # Salt takes this path for one that already has its data/.
    assert minion.call("vault.read_secret", "secret/database", "word") == "data-sesame"


@pytest.mark.may_skip
def test_a_policy_is_foretold_settles_and_is_undone(minion, vault):
    assert outcome(minion.apply(policy("shop", RULES), "test=True"))[:2] == (None, "Policy would be created")
    assert rehearse(minion, policy("shop", RULES))[0]["shop"]["rehearsal"] == "predicted"
    assert "shop" not in vault.ask("GET", "sys/policy")["policies"]
    assert outcome(minion.apply(policy("shop", RULES)))[:2] == (True, "Policy was created")
    assert outcome(minion.apply(policy("shop", RULES))) == (True, "Policy exists, and has the correct content", {})
    assert "failed to parse policy" in outcome(minion.apply(policy("shop", "path {")))[1]
    assert outcome(minion.apply(policy("shop", RULES.replace("read", "list"))))[0] is True
    assert undo(minion)["result"]
    assert vault.ask("GET", "sys/policy/shop")["rules"] == RULES


@pytest.mark.may_skip
def test_what_vault_gives_is_masked(minion, vault):
    login = {"url": vault.url, "auth": {"token": "sdb://shell/VAULT_LOGIN"}}
    minion.configure(vault=login, shell={"driver": "env"}, a_setting="sdb://safe/flat/shop/word")
    target = minion.work / "target"
    target.write_text("old\n")
    words = "{{ salt.vault.read_secret('secret/shop').word }} {{ opts.a_setting }}"
    minion.state("main.sls", f"{target}: {{file.managed: [contents: {words}]}}\necho {words}: cmd.run")
    for mode in (["test=True"], ["test=True", "rehearse=True"], []):
        result = minion.run("-l", "debug", "state.apply", "main", *mode, env={"VAULT_LOGIN": TOKEN}).ok()
        assert "**********" in result.out
        assert "sesame" not in result.out + result.err and TOKEN not in result.out + result.err
    assert target.read_text() == "open-sesame flat-sesame\n"


@pytest.mark.may_skip
def test_a_role_logs_in_again_and_a_refusal_is_no_absence(minion, vault):
    vault.ask("PUT", "sys/policy/reader", policy=RULES)
    vault.ask("POST", "sys/auth/approle", type="approle")
    vault.ask("POST", "auth/approle/role/web", token_policies=["reader"], token_num_uses=1)
    auth = {"method": "approle", **vault.ask("GET", "auth/approle/role/web/role-id")}
    auth["secret_id"] = vault.ask("POST", "auth/approle/role/web/secret-id")["secret_id"]
    minion.configure(vault={"server": {"url": vault.url}, "auth": auth})
    assert minion.call("vault.read_secret", "secret/shop", "port") == 5432
    assert "no key 'none'" in minion.run("vault.read_secret", "secret/shop", "none").err
    assert "permission denied" in minion.run("vault.read_secret", "flat/shop", "default=a").err
    assert "permission denied" in outcome(minion.apply(policy("other", RULES)))[1]


def test_a_server_that_is_down_is_no_absence(minion):
    (port,) = process.free_ports(1)
    minion.configure(vault={"url": f"http://127.0.0.1:{port}", "auth": {"token": TOKEN}}, safe={"driver": "vault"})
    assert "connect" in minion.run("vault.read_secret", "secret/shop", "default=a").err
    assert "connect" in minion.run("sdb.get", "sdb://safe/secret/shop/word").err
    assert outcome(minion.apply(policy("shop", RULES)))[0] is False
    later = f"start: {{cmd.run: [name: 'true']}}\nshop: {{vault.policy_present: [rules: {json.dumps(RULES)}]}}"
    assert minion.apply(later, "test=True")["shop"]["result"] is None
    minion.configure(vault={"config_location": "master"})
    assert "no Vault token from the master" in minion.run("vault.read_secret", "secret/shop").err


def test_a_proxy_in_front_of_vault_is_not_taken_for_vault(minion):
    with WebServer() as proxy:
        minion.configure(vault={"url": proxy.url, "namespace": "shop", "auth": {"token": TOKEN}})
        proxy.answers = [(404, {}, b"<h1>Not Found</h1>")]
        assert "not as Vault does" in minion.run("vault.read_secret", "secret/shop", "default=a").err
        proxy.answers = [(502, {}, b"")]
        assert "HTTP status 502" in outcome(minion.apply(policy("shop", RULES)))[1]
        proxy.answers = [(200, {}, json.dumps({"data": {"rules": RULES}}).encode())]
        assert outcome(minion.apply(policy("shop", RULES)))[0] is True
    assert {(request.method, request.headers["X-Vault-Namespace"]) for request in proxy.requests} == {("GET", "shop")}
