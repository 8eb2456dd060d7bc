"""Results that differ each time, so that Salt cannot be compared."""

import string

import pytest


def test_passwords_use_their_whole_alphabet_and_differ(minion):
    first, second = (minion.call("random.get_str", 5000, "punctuation=False") for _ in range(2))
    assert set(first) == set(string.ascii_letters + string.digits)
    assert len(first) == 5000 and first != second


@pytest.mark.parametrize(("algorithm", "prefix"), [("sha512", "$6$"), ("blowfish", "$2b$12$"), ("yescrypt", "$y$j9T$")])
def test_a_password_hash_with_a_random_salt(minion, algorithm, prefix):
    hashed = minion.call("random.shadow_hash", "password=secret", f"algorithm={algorithm}")
    assert hashed.startswith(prefix) and len(hashed) >= 60
