"""test.raise_exception, for which Salt prints a traceback."""


def test_a_named_error_fails_the_call(minion):
    result = minion.run("test.raise_exception", "TypeError", "as asked")
    assert (result.code, result.out, "TypeError" in result.err) == (1, "", True)
