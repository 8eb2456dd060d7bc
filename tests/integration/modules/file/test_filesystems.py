"""Writing on filesystems that are odd, full or dead."""

import os
import subprocess
from contextlib import closing

import pytest

from support import process
from support.fuse import Mount
from support.minion import Minion
from support.paths import PINCH
from support.root import Root
from support.trees import one, sls, snapshot

MOUNT = "/mnt/quirk"


def test_content_changes_and_all_else_stays(minion):
    file = minion.work / "file"
    file.write_text("old\n")
    os.chown(file, 1, 2)
    file.chmod(0o4750)
    os.setxattr(file, "user.note", b"\xffkept")
    process.run(["setfacl", "-m", "u:bin:r", file]).ok()
    process.run(["setfacl", "-d", "-m", "u:sys:rwx", minion.work]).ok()
    (minion.work / "link").symlink_to("file")
    for content, names in [("by rename\n", ["file"]), ("in place\n", ["file", "other"])]:
        if "other" in names:
            os.link(file, minion.work / "other")
        expected = snapshot(minion.work)
        for name in names:
            expected[name]["content"] = content.encode()
        assert one(minion, "file.managed", name=minion.work / "link", contents=content)["result"]
        assert snapshot(minion.work) == expected


@pytest.mark.parametrize(
    "quirks",
    [
        "zero-size short-io blink",
        "no-rename",
        "no-create",
        "no-rename no-truncate",
        "deny-chmod deny-chown",
        "ignore-chmod",
    ],
)
def test_a_quirk_does_not_stop_a_change(root_minion, quirks):
    root_minion.root.sh(f"mkdir -p {MOUNT}; cd {MOUNT}; seq 20 >file; chown 1:2 file; chmod 664 file")
    mount = Mount(root_minion.root, MOUNT, *quirks.split())
    expected = snapshot(mount.stored())
    expected["file"]["content"] = b"shorter than before\n"
    arguments = {"name": f"{MOUNT}/file", "contents": "shorter than before"}
    assert "-20\n" in one(root_minion, "file.managed", **arguments)["changes"]["diff"]
    assert snapshot(mount.stored()) == expected
    assert one(root_minion, "file.managed", **arguments)["changes"] == {}
    root_minion.call("pinch.undo")
    assert mount.stored("file").read_text().split() == [str(number) for number in range(1, 21)]


@pytest.mark.parametrize(
    ("quirks", "cause"),
    [
        ("fail-fsync", "fsync /mnt/quirk/file: Input/output error"),
        ("fail-close", "close /mnt/quirk/file: Disk quota exceeded"),
        ("no-rename lose-writes", "does not read back as it was written"),
        ("deny-chmod", "chmod /mnt/quirk/file: Operation not permitted"),
        ("ignore-chmod", "chmod /mnt/quirk/file: the filesystem ignored the change"),
    ],
)
def test_a_late_failure_is_reported_and_leaves_the_old_file(root_minion, quirks, cause):
    root_minion.root.write(f"{MOUNT}/file", "old\n")
    mount = Mount(root_minion.root, MOUNT, *quirks.split())
    before = snapshot(mount.stored())
    result = one(root_minion, "file.managed", name=f"{MOUNT}/file", contents="new", mode="4666")
    assert (result["result"], result["changes"]) == (False, {})
    assert cause in result["comment"]
    assert snapshot(mount.stored()) == before


def test_bindfs_that_denies_chmod_and_chown(root_minion):
    root = root_minion.root
    root.sh("""mkdir -p /tmp/store /mnt/bound; echo old >/tmp/store/old; chown 1:1 /tmp/store/old
               bindfs -o direct_io --chmod-deny --chown-deny /tmp/store /mnt/bound""")
    states = sls(
        old=("file.managed", {"name": "/mnt/bound/old", "contents": "new"}),
        new=("file.managed", {"name": "/mnt/bound/a/new", "contents": "new", "makedirs": True, "mode": 640}),
        copy=("file.copy", {"name": "/mnt/bound/copy", "source": "/etc/passwd", "force": True}),
        owner=("file.managed", {"name": "/mnt/bound/owned", "contents": "new", "user": "daemon"}),
    )
    results = root_minion.apply(states)
    assert [state["result"] for state in results.values()] == [True, True, True, False]
    assert "chown /mnt/bound/owned: Operation not permitted" in results["owner"]["comment"]
    assert root.sh("cd /tmp/store; cat old; stat -c '%n %u %a' old a/new; ls -A") == (
        "new\nold 1 644\na/new 0 640\na\ncopy\nold\n"
    )
    assert not any(state["changes"] for state in root_minion.apply(states).values())


def test_bind_mounted_files_and_kernel_settings_are_written_in_place(root_minion):
    root = root_minion.root
    root.sh("echo 'a long old text' >/tmp/real; touch /etc/bound; mount --bind /tmp/real /etc/bound")
    setting = "/proc/sys/net/ipv4/ip_default_ttl"
    assert one(root_minion, "file.managed", name="/etc/bound", contents="new")["result"]
    assert one(root_minion, "file.managed", name=setting, contents=99)["result"]
    assert "Invalid argument" in one(root_minion, "file.managed", name=setting, contents="many")["comment"]
    assert root.sh(f"cat /tmp/real {setting}; ls -A /etc | grep pinch- || true") == "new\n99\n"
    root_minion.call("pinch.undo")
    assert root.read(setting) == "64\n"


@pytest.mark.parametrize("prepare", ["", "ln file other"], ids=["by rename", "in place"])
def test_a_full_disk_leaves_the_old_file(root_minion, prepare):
    root = root_minion.root
    root.sh(f"""mkdir /mnt/small; mount -t tmpfs -o size=64k none /mnt/small; cd /mnt/small
                seq 3000 >file; {prepare}
                seq 50000 >/tmp/large""")
    before = snapshot(root.path("/mnt/small"))
    result = one(root_minion, "file.managed", name="/mnt/small/file", source="/tmp/large")
    assert result["comment"] == "write /mnt/small/file: No space left on device"
    assert snapshot(root.path("/mnt/small")) == before


def test_a_copy_or_move_that_fails_leaves_no_half(root_minion):
    root = root_minion.root
    root.sh("mkdir -p /mnt/small /srv/tree; mount -t tmpfs -o size=64k none /mnt/small")
    root.sh("cd /srv/tree; seq 9 >a; seq 50000 >b")
    for function in ("file.copy", "file.rename"):
        assert "No space left" in one(root_minion, function, name="/mnt/small/tree", source="/srv/tree")["comment"]
        assert root.sh("ls -A /mnt/small; ls /srv/tree") == "a\nb\n"


def test_a_tree_with_a_mount_in_it_stays(root_minion):
    root_minion.root.sh("mkdir -p /srv/a/m; touch /srv/a/f; mount -t tmpfs none /srv/a/m; touch /srv/a/m/data")
    assert "a filesystem is mounted at /srv/a/m" in one(root_minion, "file.absent", name="/srv/a")["comment"]
    root_minion.root.sh("test -e /srv/a/f; test -e /srv/a/m/data")


def test_a_move_to_another_filesystem_keeps_all(root_minion):
    root = root_minion.root
    root.sh("""mkdir -p /srv/tree/sub; cd /srv/tree; echo x >sub/file; ln -s sub link; mkfifo pipe
               chown -h 1:2 sub/file link; chmod 4750 sub/file; setfacl -m u:bin:r sub/file; chmod 500 sub""")
    before = snapshot(root.path("/srv/tree"))
    assert one(root_minion, "file.rename", name="/run/tree", source="/srv/tree")["result"]
    assert snapshot(root.path("/run/tree")) == before
    assert not root.path("/srv/tree").exists()


@pytest.mark.release_only  # a process that cannot end makes no leak report
@pytest.mark.parametrize("quirk", ["hang", "hang-on-write"])
def test_a_dead_mount_fails_its_state_and_frees_the_lock(root_minion, quirk):
    mount = Mount(root_minion.root, MOUNT, quirk)
    root_minion.configure(pinch={"mount_timeout": 3})
    first = ("test.nop", {})
    root_minion.state("main.sls", sls(first=first, stuck=("file.managed", {"name": f"{MOUNT}/file", "contents": "x"})))
    argv = [PINCH, "call", "--local", "-c", root_minion.config_dir, "--out", "txt", "state.apply", "main"]
    try:
        # Through a pipe, which must come to its end too.
        run = subprocess.run(
            [str(word) for word in root_minion.root.command(argv)],
            capture_output=True,
            text=True,
            timeout=process.PATIENCE,
        )
        assert run.returncode == 1
        assert "Success!" in run.stdout
        assert f"{MOUNT}/file: the mount at {MOUNT} did not answer within 3 seconds" in run.stdout
        root_minion.configure(pinch=None)
        assert root_minion.apply(sls(first=first))["first"]["result"]
    finally:
        mount.switch(quirk, on=False)


@pytest.mark.release_only
def test_the_daemon_outlives_a_dead_mount(tmp_path, mock_master):
    with Root(share=[tmp_path], network=True) as root, closing(Minion(tmp_path, root)) as inside:
        mount = Mount(root, MOUNT, "hang")
        inside.configure(pinch={"mount_timeout": 3}, **mock_master.minion_settings)
        inside.start()
        mock_master.wait_for_minion()
        try:
            (stuck,) = mock_master.run("state.single", "file.touch", f"name={MOUNT}/file")["return"].values()
            assert stuck["result"] is False and f"the mount at {MOUNT} did not answer" in stuck["comment"]
            assert mock_master.run("state.single", "test.nop", "name=next")["retcode"] == 0
        finally:
            mount.switch("hang", on=False)


@pytest.mark.release_only  # the sanitizer's own memory would count
@pytest.mark.parametrize("size", [100 << 20, pytest.param(2 << 30, marks=pytest.mark.soak)])
def test_a_large_source_streams(minion, size):
    source, target = minion.file_root / "large", minion.work / "large"
    with source.open("wb") as stream:
        stream.write(b"text\n" * (2 << 20))
        stream.truncate(size)
    target.write_text("old\n")
    minion.state("main.sls", sls(large=("file.managed", {"name": str(target), "source": "salt://large"})))
    for expected in ["Replace large text file", "is in the correct state"]:
        argv = ["time", "-f", "%M", PINCH, "call", "--local", "-c", minion.config_dir, "state.apply", "main"]
        result = process.run(argv).ok()
        assert expected in result.out
        assert int(result.err.split()[-1]) < 32 << 10
    process.run(["cmp", source, target]).ok()
