"""The formats of Salt's protocol 3, for the mock master. It shares no code with pinch."""

from __future__ import annotations

import base64
import functools
import hashlib
import hmac
import os
from typing import Any

import msgpack
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, RSAPublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

MARK = b"pickle::"
DIGESTS = {"SHA1": hashes.SHA1(), "SHA224": hashes.SHA224()}
ENCRYPTION = "OAEP-SHA1"
SIGNING = "PKCS1v15-SHA1"


def pack(value: Any) -> bytes:
    """As the master does it: bytes go out as msgpack str."""
    return msgpack.packb(value, use_bin_type=False)


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, unicode_errors="surrogateescape", strict_map_key=False)


def as_bytes(field: str | bytes) -> bytes:
    return field if isinstance(field, bytes) else field.encode(errors="surrogateescape")


@functools.cache
def rsa_key(name: str) -> RSAPrivateKey:
    """One key for each name, as making them is slow."""
    return rsa.generate_private_key(65537, 2048)


def public_pem(key: RSAPrivateKey) -> str:
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(serialization.Encoding.PEM, form).decode()


def private_pem(key: RSAPrivateKey) -> str:
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


def load_public(pem: str) -> RSAPublicKey:
    key = serialization.load_pem_public_key(pem.encode())
    assert isinstance(key, RSAPublicKey)
    return key


def fingerprint(pem: str) -> str:
    return hashlib.sha256("".join(pem.strip().splitlines(keepends=True)[1:-1]).encode()).digest().hex(":")


def oaep(algorithm: str) -> padding.OAEP:
    digest = DIGESTS[algorithm.removeprefix("OAEP-")]
    return padding.OAEP(padding.MGF1(digest), digest, None)


def sign(key: RSAPrivateKey, data: bytes, algorithm: str = SIGNING) -> bytes:
    return key.sign(data, padding.PKCS1v15(), DIGESTS[algorithm.removeprefix("PKCS1v15-")])


def verify(key: RSAPublicKey, signature: bytes, data: bytes, algorithm: str = SIGNING) -> None:
    key.verify(signature, data, padding.PKCS1v15(), DIGESTS[algorithm.removeprefix("PKCS1v15-")])


def _x931_block(data: bytes, size: int) -> int:
    return int.from_bytes(b"\x6b" + b"\xbb" * (size - len(data) - 3) + b"\xba" + data + b"\xcc", "big")


def x931_sign(key: RSAPrivateKey, data: bytes) -> bytes:
    numbers, size = key.private_numbers(), key.key_size // 8
    modulus = numbers.public_numbers.n
    signature = pow(_x931_block(data, size), numbers.d, modulus)
    return min(signature, modulus - signature).to_bytes(size, "big")


def x931_holds(key: RSAPublicKey, signature: bytes, data: bytes) -> bool:
    numbers = key.public_numbers()
    block = pow(int.from_bytes(signature, "big"), numbers.e, numbers.n)
    return _x931_block(data, key.key_size // 8) in (block, numbers.n - block)


class Secret:
    """An AES-192 key and an HMAC key, which travel as one base64 text."""

    def __init__(self) -> None:
        self._cipher_key, self._mac_key = os.urandom(24), os.urandom(32)
        self.text = base64.b64encode(self._cipher_key + self._mac_key)

    def seal(self, value: Any, nonce: str = "") -> bytes:
        return self.seal_bytes(MARK + nonce.encode() + pack(value))

    def seal_bytes(self, plain: bytes) -> bytes:
        spare = 16 - len(plain) % 16
        vector = os.urandom(16)
        cipher = Cipher(algorithms.AES(self._cipher_key), modes.CBC(vector)).encryptor()
        sealed = vector + cipher.update(plain + bytes([spare]) * spare) + cipher.finalize()
        return sealed + hmac.digest(self._mac_key, sealed, "sha256")

    def open(self, data: bytes) -> Any:
        sealed, mac = data[:-32], data[-32:]
        if mac != hmac.digest(self._mac_key, sealed, "sha256"):
            raise ValueError("the HMAC is wrong")
        cipher = Cipher(algorithms.AES(self._cipher_key), modes.CBC(sealed[:16])).decryptor()
        plain = cipher.update(sealed[16:]) + cipher.finalize()
        if not plain.startswith(MARK):
            raise ValueError("the sealed text lacks its mark")
        return unpack(plain[len(MARK) : -plain[-1]])
