"""archive.extracted on archives that try to leave their folder, and on those that change."""

import hashlib
import io
import os
import shutil
import tarfile
import zipfile

import pytest

from support import process
from support.minion import write
from support.trees import one, sls


def member(name, kind=tarfile.REGTYPE, link="", data=b""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size, info.mode, info.uid = kind, link, len(data), 0o755, 1
    return info, io.BytesIO(data)


def pack(path, *members):
    with tarfile.open(path, "w") as archive:
        for info, data in members:
            archive.addfile(info, data)
    return hashlib.sha256(path.read_bytes()).hexdigest()


def extract(minion, *words, **more):
    arguments = {"name": str(minion.work / "target"), "source": str(minion.work / "a.tar"), **more}
    return one(minion, "archive.extracted", *words, **arguments)


@pytest.fixture
def outside(minion):
    (minion.work / "outside").mkdir()
    (minion.work / "outside/kept").write_text("kept")
    yield minion.work / "outside"
    assert {path.name: path.read_text() for path in (minion.work / "outside").iterdir()} == {"kept": "kept"}


@pytest.mark.parametrize(
    "hostile",
    [
        lambda outside: [member("app/../../outside/new")],
        lambda outside: [member(f"{outside}/new")],
        lambda outside: [member("app/link", tarfile.SYMTYPE, str(outside)), member("app/link/new")],
        lambda outside: [member("app/link", tarfile.SYMTYPE, f"{outside}/kept"), member("app/link", data=b"new")],
        lambda outside: [member("app/hard", tarfile.LNKTYPE, "../outside/kept"), member("app/hard", data=b"new")],
    ],
    ids=["dots", "absolute", "below-a-link", "through-a-link", "hard-link"],
)
def test_a_hostile_archive_is_refused_before_any_write(minion, outside, hostile):
    pack(minion.work / "a.tar", member("app/first"), *hostile(outside))
    state = extract(minion)
    assert state["result"] is False
    assert "Refusing to extract" in state["comment"]
    assert not (minion.work / "target").exists()


def test_links_that_were_there_before_lead_nowhere(minion, outside):
    pack(minion.work / "a.tar", member("app/folder/new"), member("app/hard", data=b"new"))
    (minion.work / "target/app").mkdir(parents=True)
    (minion.work / "target/app/folder").symlink_to(outside)
    (minion.work / "target/app/hard").hardlink_to(outside / "kept")
    assert "incorrect type" in extract(minion)["comment"]
    assert extract(minion, force=True)["result"] is True
    assert (minion.work / "target/app/hard").read_text() == "new"


def test_a_cut_archive_is_refused_before_any_write(minion):
    pack(minion.work / "a.tar", member("app/first"), member("app/large", data=bytes(100_000)))
    (minion.work / "a.tar").write_bytes((minion.work / "a.tar").read_bytes()[:50_000])
    assert "reading the archive" in extract(minion)["comment"]
    assert not (minion.work / "target").exists()


@pytest.mark.parametrize("flag", ["source_hash_update", "skip_files_list_verify"])
def test_a_new_hash_extracts_again(minion, flag):
    for version in (b"one", b"two"):
        digest = pack(minion.work / "a.tar", member("app/version", data=version))
        arguments = {"source_hash": digest, "source_hash_update": True, flag: True}
        assert extract(minion, "test=True", **arguments)["result"] is None
        assert extract(minion, **arguments)["changes"]["extracted_files"] == ["app/version"]
        assert extract(minion, **arguments)["changes"] == {}
        assert (minion.work / "target/app/version").read_bytes() == version
    (record,) = (minion.cache_dir / "pinch/archives").iterdir()
    assert record.read_text() == f"1 {digest}\n"


def versioned(minion, name, *members):
    source = minion.work / f"{name}.tar"
    digest = pack(source, *(member(path, data=name.encode()) for path in members))
    return {"name": f"{minion.work}/target", "source": str(source), "source_hash": digest, "source_hash_update": True}


@pytest.mark.parametrize("skips", [False, True])
def test_a_new_or_earlier_archive_is_extracted(minion, skips):
    for version in ("one", "two", "one"):
        arguments = {**versioned(minion, version, "app/version"), "skip_files_list_verify": skips}
        assert extract(minion, **arguments)["changes"]
        assert (minion.work / "target/app/version").read_text() == version
        assert extract(minion, **arguments)["changes"] == {}
    for gone in ("target/app", "target"):
        shutil.rmtree(minion.work / gone)
        assert extract(minion, **arguments)["changes"]


def test_an_archive_is_extracted_again_after_an_undo(minion):
    first, second = (versioned(minion, name, "app/version") for name in ("one", "two"))
    extract(minion, **first)
    for _ in range(2):
        assert extract(minion, **second)["changes"]
        minion.call("pinch.undo")
        assert (minion.work / "target/app/version").read_text() == "one"
        assert extract(minion, **first)["changes"] == {}


def test_archives_that_share_a_folder_settle_and_keep_local_edits(minion):
    layers = {name: ("archive.extracted", versioned(minion, name, "app/both", f"app/{name}")) for name in ("a", "b")}
    minion.apply(sls(**layers))
    edited = write(minion.work / "target/app/a", "edited")
    assert extract(minion, **versioned(minion, "c", "app/c"))["changes"]
    assert [state["changes"] for state in minion.apply(sls(**layers)).values()] == [{}, {}]
    assert edited.read_text() == "edited"


def test_what_is_already_extracted_is_adopted(minion):
    write(minion.work / "target/app/same", "same")
    assert extract(minion, **versioned(minion, "same", "app/same"))["changes"] == {}
    write(minion.work / "target/app/salts", "edited")
    arguments = versioned(minion, "salts", "app/salts")
    write(minion.cache_dir / f"archive_hash/local{arguments['source']}", f"sha256:{arguments['source_hash']}\n")
    assert extract(minion, **arguments)["changes"] == {}


@pytest.mark.parametrize("ending", ["tar", "zip"])
def test_names_keep_their_spelling(minion, ending):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    source, link = minion.work / f"a.{ending}", f"app/{decomposed}-link"
    if ending == "tar":
        pack(source, member(f"app/{composed}"), member(f"app/{decomposed}"), member(link, tarfile.SYMTYPE, decomposed))
    else:
        with zipfile.ZipFile(source, "w") as archive:
            for name in (composed, decomposed):
                archive.writestr(f"app/{name}", name)
            entry = zipfile.ZipInfo(link)
            entry.external_attr = 0o120777 << 16
            archive.writestr(entry, decomposed)
    assert extract(minion, source=source)["result"]
    assert set(os.listdir(minion.work / "target/app")) == {composed, decomposed, f"{decomposed}-link"}
    assert os.readlink(minion.work / "target" / link) == decomposed


def test_an_unknown_option_is_named(minion):
    pack(minion.work / "a.tar", member("app/first"))
    assert "'--to-command=true'" in extract(minion, options="--to-command=true")["comment"]
    assert "option '-C'" in extract(minion, options="-C ..")["comment"]
    assert "'clean' cannot be used" in extract(minion, options="--xform=s/a/b/", clean=True)["comment"]
    for script in ["s/a/b", "y/a/b/", "s/a/b/q", "s/a/\\U&/", "s/\\(/b/"]:
        assert "Cannot use the transform" in extract(minion, options=f"--xform '{script}'")["comment"], script
    assert "outside the target" in extract(minion, options="--xform=s/app/../")["comment"]
    assert not (minion.work / "target").exists()


def test_a_zip_needs_its_password(minion):
    (minion.work / "secret").write_text("the text")
    process.run(["zip", "-P", "sesame", "a.zip", "secret"], cwd=minion.work).ok()
    locked = {"source": minion.work / "a.zip", "enforce_toplevel": False}
    assert "no password was specified" in extract(minion, **locked)["comment"]
    refused = extract(minion, **locked, password="barley")
    assert refused["result"] is False and "barley" not in str(refused)
    assert not (minion.work / "target").exists()
    assert extract(minion, **locked, password="sesame")["result"] is True
    assert (minion.work / "target/secret").read_text() == "the text"


def test_zstd_is_known_by_its_ending(minion):
    pack(minion.work / "a.tar", member("app/first", data=b"text"))
    process.run(["zstd", minion.work / "a.tar"]).ok()
    assert extract(minion, source=minion.work / "a.tar.zst")["result"] is True
    assert (minion.work / "target/app/first").read_text() == "text"


def test_a_member_that_the_archive_lacks_is_named(minion):
    pack(minion.work / "a.tar", member("app/first"))
    assert "no member 'app/last'" in extract(minion, options="app/first app/last")["comment"]


def test_many_members(minion):
    pack(minion.work / "a.tar", *(member(f"app/{number}", data=b"%d" % number) for number in range(100)))
    assert extract(minion)["result"] is True
    assert {path.name: path.read_text() for path in (minion.work / "target/app").iterdir()} == {
        str(number): str(number) for number in range(100)
    }


def test_extracting_on_proxmox(root_minion, pve):
    pack(root_minion.work / "a.tar", member("app", tarfile.DIRTYPE), member("app/conf", data=b"text"))
    assert extract(root_minion, name="/etc/pve/extracted")["result"] is True
    assert extract(root_minion, name="/etc/pve/extracted")["changes"] == {}
    assert (pve / "extracted/app/conf").read_text() == "text"


def test_a_dry_run_records_no_hash(minion):
    (minion.work / "top").mkdir()
    archive = minion.work / "a.tar"
    with tarfile.open(archive, "w") as tar:
        tar.add(minion.work / "top", "top")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    state = f"a: {{archive.extracted: [name: {minion.work}, source: {archive}, source_hash: {digest}]}}"
    for words, records in (["test=True"], 0), ([], 1):
        result = minion.apply(state, *words)["a"]
        assert (result["result"], result["changes"]) == (True, {})
        assert result["comment"] == "All files in archive are already present"
        assert len(list(minion.cache_dir.glob("pinch/archives/*"))) == records
