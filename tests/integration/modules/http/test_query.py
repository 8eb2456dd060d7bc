"""What http.query sends, and what it must not send."""

import gzip
import json
import ssl

import pytest

from integration.confinement.test_rehearse import rehearse
from support import process
from support.paths import salt_bin
from support.web_server import WebServer


@pytest.fixture
def server():
    with WebServer() as started:
        yield started


@pytest.fixture
def other():
    with WebServer() as started:
        yield started


def seen(server):
    return [(request.method, request.path, request.body) for request in server.requests]


def test_a_dry_run_sends_only_what_reads(minion, server):
    states = f"""
    {{% do salt["http.query"]("{server.url}/template", method="DELETE") %}}
    {{% do salt["http.query"]("{server.url}/template") %}}
    post: {{http.query: [name: "{server.url}/a", method: POST, status: 200, test_url: "{server.url}/b"]}}
    wait: {{http.wait_for_successful_query: [name: "{server.url}/c", status: 200]}}
    trial: {{http.query: [name: "{server.url}/d", status: 200, test_url: "{server.url}/e"]}}
    """
    assert [state["result"] for state in minion.apply(states, "test=True").values()] == [None] * 3
    assert seen(server) == [("GET", "/template", b""), ("GET", "/e", b"")]


def test_a_rehearsal_predicts_a_request(minion, server):
    results, _ = rehearse(minion, f"a: {{http.wait_for_successful_query: [name: '{server.url}', status: 200]}}")
    assert (results["a"]["rehearsal"], server.requests) == ("predicted", [])


def test_waiting_ends_with_the_first_right_answer(minion, server):
    server.answers = [(503, {}, b""), (200, {}, b"starting")]
    states = f"a: {{http.wait_for_successful_query: [name: '{server.url}', match: fine, request_interval: 0]}}"
    assert minion.apply(states)["a"]["result"] is True
    assert len(server.requests) == 3
    server.answers = [(503, {}, b"")]
    assert minion.call("http.wait_for_successful_query", server.url, "request_interval=0") == {"body": "fine"}


def test_a_server_that_is_down_fails_with_the_cause_and_without_the_password(minion):
    (port,) = process.free_ports(1)
    state = minion.apply(f"a: {{http.query: [name: 'http://ann:opensesame@127.0.0.1:{port}', status: 200]}}")["a"]
    assert state["result"] is False and "connect" in state["comment"]
    assert "opensesame" not in json.dumps(state)


def test_a_redirect_keeps_the_body_and_leaves_the_login_behind(minion, server, other):
    server.answers = [(307, {"Location": "/next"}, b""), (302, {"Location": f"{other.url}/last"}, b"")]
    minion.call("http.query", server.url, "method=PUT", "data=all", "username=ann", "password=opensesame")
    assert seen(server) + seen(other) == [("PUT", path, b"all") for path in ("/", "/next", "/last")]
    assert ["Authorization" in request.headers for request in server.requests + other.requests] == [True, True, False]


def test_the_proxy_of_the_settings_is_used(minion, server, other):
    minion.configure(proxy_host="127.0.0.1", proxy_port=other.server_port)
    minion.call("http.query", f"{server.url}/a")
    minion.configure(no_proxy=["127.0.0.1"])
    minion.call("http.query", f"{server.url}/b")
    assert (seen(other), seen(server)) == ([("GET", f"{server.url}/a", b"")], [("GET", "/b", b"")])


def test_certificates_are_checked(minion, server):
    key, certificate = minion.folder / "key", minion.folder / "certificate"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    process.run(["openssl", *request.split(), "-keyout", key, "-out", certificate]).ok()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.load_verify_locations(certificate)
    with WebServer(context) as secure:
        assert "certificate" in minion.call("http.query", secure.url)["error"]
        assert minion.call("http.query", secure.url, "verify_ssl=False") == {"body": "fine"}
        trust = f"ca_bundle={certificate}"
        secure.answers = [(302, {"Location": server.url}, b"")]
        assert "less safe" in minion.call("http.query", secure.url, trust)["error"]
        context.verify_mode = ssl.CERT_REQUIRED
        assert "error" in minion.call("http.query", secure.url, trust)
        assert minion.call("http.query", secure.url, trust, f"cert=[{certificate}, {key}]") == {"body": "fine"}
    assert not server.requests


def test_answers_are_unpacked_and_limited(minion, server):
    server.answers = [(200, {"Content-Encoding": "gzip"}, gzip.compress(b"\xef\xbb\xbf[1]"))]
    assert minion.call("http.query", server.url, "decode=True")["dict"] == [1]
    assert "larger than 3 bytes" in minion.call("http.query", server.url, "opts={http_max_body: 3}")["error"]


def test_bad_requests_are_not_sent(minion, server):
    assert "line break" in minion.run("http.query", server.url, 'header_dict={"A": "b\\r\\nC: d"}').err
    assert "no HTTP method" in minion.run("http.query", server.url, "method=GET /x").err
    assert "must start with http" in minion.run("http.query", f"file://{minion.config_dir}/minion").err
    assert not server.requests


def test_the_library_serves_what_pinch_lacks(minion, server):
    saved = minion.work / "saved"
    assert "library" in minion.run("http.query", server.url, f"text_out={saved}").err
    minion.configure(pinch={"python": str(salt_bin() / "python3")})
    minion.call("http.query", server.url, f"text_out={saved}")
    assert (saved.read_text(), len(server.requests)) == ("fine", 1)
