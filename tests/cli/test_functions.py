"""What comparing with Salt cannot show: refusals, results that vary, and deliberate differences."""

import socket
import string
import time

import pytest


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["network.interface_ip", "eth99"], 'Interface "eth99" not in available interfaces'),
        (["network.calc_net", "10.0.0.300/8"], "'10.0.0.300/8' does not appear to be"),
        (["network.connect", "127.0.0.1", "70000"], "from 1 to 65535"),
        (["random.get_str", "chars=", "lowercase=no", "uppercase=no", "digits=no", "punctuation=no"], "no characters"),
        (["random.get_str", "9999999999"], "above 1000000"),
        (["random.rand_int", "5", "1"], "cannot choose from 5 to 1"),
        (["random.sample", "[1]", "2"], "larger than population"),
        (["random.shadow_hash", "algorithm=rot13"], "cannot hash with 'rot13'"),
        (["hashutil.digest_file", "/no/file"], "/no/file: No such file"),
        (["hashutil.base64_b64decode", "a!b"], "not base64"),
        (["slsutil.banner", "4"], "too small"),
        (["slsutil.merge", "{}", "[]"], "cannot merge dict with list"),
        (["slsutil.merge", "{}", "{}", "deep"], "no such merging strategy: deep"),
        (["grains.filter_by", "[a]"], "needs a dict"),
        (["pillar.keys", "nothing"], "Pillar key not found: nothing"),
        (["test.fib", "93"], "does not fit 64 bits"),
    ],
)
def test_bad_input_is_refused_with_its_cause(minion, words, message):
    result = minion.run(*words)
    assert (result.code, result.out) == (1, "") and message in result.err


def test_passwords_use_their_whole_alphabet_and_differ(minion):
    first, second = (minion.call("random.get_str", 5000, "punctuation=False") for _ in range(2))
    assert set(first) == set(string.ascii_letters + string.digits)
    assert len(first) == 5000 and first != second


@pytest.mark.parametrize(("algorithm", "prefix"), [("sha512", "$6$"), ("blowfish", "$2b$12$"), ("yescrypt", "$y$j9T$")])
def test_a_password_hash_with_a_random_salt(minion, algorithm, prefix):
    hashed = minion.call("random.shadow_hash", "password=secret", f"algorithm={algorithm}")
    assert hashed.startswith(prefix) and len(hashed) >= 60


def test_a_connection_that_succeeds(minion):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        comment = f"Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port {port}"
        assert minion.call("network.connect", "127.0.0.1", port) == {"result": True, "comment": comment}


def test_uptime_counts_from_the_boot(minion):
    before = int(time.clock_gettime(time.CLOCK_BOOTTIME))
    uptime = minion.call("status.uptime")
    assert before - 1 <= uptime["seconds"] <= time.clock_gettime(time.CLOCK_BOOTTIME)
    assert uptime["since_iso"].startswith(time.strftime("%Y-%m-%dT%H:%M:%S.", time.gmtime(uptime["since_t"])))


def test_sizes_with_units_are_those_of_df(root, root_minion):
    root.sh("mkdir '/mnt/a b'; mount -t tmpfs -o size=1500m small '/mnt/a b'; head -c 3000000 /dev/zero >'/mnt/a b/f'")
    usage = root_minion.call("disk.usage", "h")["/mnt/a b"]
    assert list(usage.values()) == root.run(["df", "-Ph", "/mnt/a b"]).out.splitlines()[1].split()[:5]


def test_masking_can_be_turned_off(minion):
    minion.pillar("secret: {port: 1}")
    assert minion.call("pillar.get", "secret") == {"port": "**********"}
    minion.configure(pillar_mask_output=False)
    assert minion.call("pillar.get", "secret") == minion.call("pillar.item", "secret")["secret"] == {"port": 1}


def test_pillar_that_does_not_render_stops_a_run_before_its_first_state(minion):
    minion.pillar("password: hunter2\nother: [")
    minion.state("main.sls", f"{minion.work}/made: {{file.managed: [contents: x]}}")
    result = minion.run("--retcode-passthrough", "state.apply", "main")
    assert result.code == 5 and "line 2 of main.sls" in result.err
    assert "hunter2" not in result.out + result.err
    assert not (minion.work / "made").exists()


def test_a_long_chain_of_pillar_includes_is_refused(minion):
    minion.pillar("include: [p0]")
    for number in range(120):
        (minion.pillar_root / f"p{number}.sls").write_text(f"include: [p{number + 1}]")
    assert minion.call("pillar.raw")["_errors"] == ["The includes of SLS 'p99' nest more than 100 deep"]
