"""Apache's switches, password files and nginx, judged by the real servers and their tools."""

import json
from contextlib import closing

import pytest

from integration.modules.pinch.test_undo import undo
from support import process
from support.minion import Minion, write
from support.root import Root

LINKS = "find /etc/apache2/*-enabled /var/lib/apache2 ! -type d -printf '%p %l\\n' | sort"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return tmp_path_factory.mktemp("web")


@pytest.fixture(scope="module")
def servers(shared):
    with Root(systemd=True, packages=["apache2", "nginx"], share=[shared]) as root:
        root.sh("systemctl stop apache2 nginx")
        yield root


@pytest.fixture
def minion(shared, servers, request):
    with closing(Minion(shared / request.node.name, servers)) as made:
        yield made


def outcomes(results):
    return {(state["result"], bool(state["changes"])) for state in results.values()}


def test_switches_settle_and_undo_takes_back_what_they_drew_in(minion, servers):
    before = servers.sh(LINKS)
    states = """
    ssl: apache_module.enabled
    proxy_balancer: apache_module.enabled
    cgi: apache_module.enabled
    status: apache_module.disabled
    default: apache_site.disabled
    charset: apache_conf.disabled
    """
    assert outcomes(minion.apply(states, "test=True")) == {(None, True)}
    assert servers.sh(LINKS) == before
    assert outcomes(minion.apply(states)) == {(True, True)}
    assert {"proxy_module", "socache_shmcb_module", "cgid_module"} < set(servers.sh("apache2ctl -M").split())
    assert outcomes(minion.apply(states)) == {(True, False)}
    report = undo(minion)
    assert report["result"], report
    assert servers.sh(LINKS) == before


def test_what_cannot_be_switched_fails_with_the_cause(minion, servers):
    before = servers.sh(LINKS)
    states = "{mpm_prefork: apache_module.enabled, filter: apache_module.disabled, 'a b': apache_site.enabled}"
    for words in (["test=True"], []):
        comments = [state["comment"] for state in minion.apply(states, *words).values() if state["result"] is False]
        assert len(comments) == 3
        assert "conflicts with mpm_event" in comments[0] and "needed by deflate" in comments[1]
    assert servers.sh(LINKS) == before


def test_a_dry_run_is_pending_until_apache_is_installed(root_minion):
    states = """
    install: {cmd.run: [name: "true"]}
    site: {apache_site.enabled: [name: shop]}
    ann: {webutil.user_exists: [password: opensesame, htpasswd_file: /etc/apache2/users]}
    """
    assert [state["result"] for state in root_minion.apply(states, "test=True").values()] == [None] * 3


def test_salted_passwords_settle_and_stay_secret(minion, servers):
    users = write(minion.work / "users", "a-b:x\r\nlast:y")
    passwords = {"a.b": "", "-dash": "B", "zoë": "BC4"}
    arguments = [{"password": "open 'sesame'"}, {"htpasswd_file": str(users)}, {"update": True}]
    states = json.dumps(
        {name: {"webutil.user_exists": [*arguments, {"options": options}]} for name, options in passwords.items()},
        ensure_ascii=False,
    )
    assert outcomes(minion.apply(states)) == {(True, True)}
    for name in passwords:
        servers.run(["htpasswd", "-bv", "--", users, name, "open 'sesame'"]).ok()
    assert users.read_bytes().startswith(b"a-b:x\r\nlast:y\r\n")
    assert outcomes(minion.apply(states)) == {(True, False)}
    assert "sesame" not in str(minion.run("-l", "trace", "state.apply", "main").ok())
    assert undo(minion)["result"]
    assert users.read_bytes() == b"a-b:x\r\nlast:y"


def test_nginx_is_started_asked_and_stopped(minion, servers):
    site = "/etc/nginx/sites-available/default"
    servers.write(site, "server { listen 127.0.0.1:8080; stub_status; }")
    assert "completed successfully" in minion.call("nginx.signal", "start")
    assert minion.call("nginx.status", "http://127.0.0.1:8080/")["accepted"] == 1
    minion.call("nginx.signal", "stop")
    process.wait_for(lambda: not servers.path("/run/nginx.pid").exists(), "nginx to stop")
    servers.write(site, "nonsense;")
    result = minion.run("--out", "json", "nginx.configtest")
    assert result.code != 0 and "nonsense" in result.json()["local"]["stderr"]
    assert minion.run("nginx.signal", "start").code != 0
