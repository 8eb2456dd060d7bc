"""Functions of several modules refuse bad input, and name the cause."""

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
