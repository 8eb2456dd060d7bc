"""A damaged archive fails its state before anything is changed."""

import gzip
import io
import random
import stat
import struct
import tarfile
import zipfile
import zlib

import pytest

from support import process
from support.minion import write
from support.trees import sls, snapshot

NOISE = random.Random(1).randbytes(150_000)


def tar():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in [("app/first", b"new"), ("app/noise", NOISE)]:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zipped(method=zipfile.ZIP_STORED, last=b"text"):
    packed = io.BytesIO()
    link = zipfile.ZipInfo("app/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr("app/first", "new")
        archive.writestr("app/noise", NOISE)
        archive.writestr(link, "destination")
        archive.writestr("app/last", last)
    return packed.getvalue()


def flip(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def check(minion, kind, whole, damaged):
    """Each archive goes over a folder of its own, which `clean` would empty."""
    states = {}
    for name, data in {**whole, **damaged}.items():
        write(minion.work / name / "app/old", "old")
        source = write(minion.folder / f"{name}.{kind}", data)
        states[name] = ("archive.extracted", {"name": str(minion.work / name), "source": str(source), "clean": True})
    before = {name: snapshot(minion.work / name, stamps=True) for name in damaged}
    for words in (["test=True"], []):
        results = minion.apply(sls(**states), *words)
        assert [name for name in states if results[name]["result"] is False] == list(damaged), results
    assert {name: snapshot(minion.work / name, stamps=True) for name in damaged} == before
    assert all("reading the archive" in results[name]["comment"] for name in damaged)
    assert all((minion.work / name / "app/noise").read_bytes() == NOISE for name in whole)


@pytest.mark.parametrize("tool", ["gzip", "bzip2", "xz", "zstd"])
def test_a_compressed_tar(minion, tool):
    def compress(data):
        process.run(["sh", "-c", f"{tool} <plain >packed"], cwd=write(minion.folder / "plain", data).parent).ok()
        return (minion.folder / "packed").read_bytes()

    # Padding puts the last checksum far beyond what a reader of tar needs.
    one, padded = compress(tar()), compress(tar() + bytes(300_000))
    two = compress(tar()[:70_000]) + compress(tar()[70_000:])
    damaged = {
        "content": flip(one, 100_000),
        "first-of-two": flip(two, 30_000),
        "trailer": flip(padded, -3),
        "cut": one[:100_000],
        "cut-trailer": padded[:-2],
    }
    check(minion, "tar", {"one": one, "two": two, "padded": padded}, damaged)


def test_a_plain_tar(minion):
    damaged = {"header": flip(tar(), 1030), "between-members": tar()[:1024], "in-header": tar()[:1100]}
    damaged["inner-gzip"] = gzip.compress(flip(gzip.compress(tar()), 100_000))
    check(minion, "tar", {"whole": tar(), "zeros-after-gzip": gzip.compress(tar()) + bytes(900)}, damaged)


def test_a_zip(minion):
    stored, deflated = zipped(), zipped(zipfile.ZIP_DEFLATED)
    nested = zipped(last=zipped(zipfile.ZIP_DEFLATED))
    damaged = {
        "stored-content": flip(stored, 100_000),
        "deflated-content": flip(deflated, 100_000),
        "link": flip(stored, stored.index(b"destination")),
        "name": flip(stored, stored.index(b"app/last") + 5),
        "cut": stored[:100_000],
        "cut-directory": stored[:-30],
        "cut-after-inner-zip": nested[: nested.rindex(b"PK\5\6", 0, -30) + 22],
    }
    whole = {"stored": stored, "deflated": deflated, "nested": nested, "after-program": b"#!/bin/sh\n" + stored}
    check(minion, "zip", whole, damaged)


def test_a_rar(minion):
    def block(kind, flags, fields=b""):
        header = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    def stored(name, data):
        facts = (len(data), len(data), 3, zlib.crc32(data), 0x50210000, 20, 0x30, len(name), stat.S_IFREG | 0o644)
        return block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *facts) + name) + data

    members = stored(b"app/first", b"new") + stored(b"app/noise", NOISE)
    whole = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6)) + members + block(0x7B, 0x4000)
    check(minion, "rar", {"whole": whole}, {"content": flip(whole, 100_000), "cut": whole[:100_000]})


def test_a_rar_of_version_5(minion):
    def number(value):
        return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + number(value >> 7)

    def block(fields):
        header = number(len(fields)) + fields
        return struct.pack("<I", zlib.crc32(header)) + header

    def stored(name, data):
        size, mode, crc = number(len(data)), number(stat.S_IFREG | 0o644), struct.pack("<I", zlib.crc32(data))
        return block(b"\2\2" + size + b"\4" + size + mode + crc + b"\0\1" + number(len(name)) + name) + data

    members = stored(b"app/first", b"new") + stored(b"app/noise", NOISE)
    whole = b"Rar!\x1a\x07\x01\x00" + block(b"\1\0\0") + members + block(b"\5\0\0")
    check(minion, "rar", {"whole": whole}, {"content": flip(whole, 100_000), "cut": whole[:100_000]})
