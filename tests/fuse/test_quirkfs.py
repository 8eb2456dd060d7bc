"""The test filesystem gives the answers that were observed on the real pmxcfs."""

import errno
import mmap
import os

import pytest


def refusal(action, *arguments):
    with pytest.raises(OSError) as caught:
        action(*arguments)
    return errno.errorcode[caught.value.errno]


def test_it_behaves_as_pmxcfs(pve):
    config = pve / "lxc/101.conf"
    config.write_text("arch: amd64\n")
    status = config.stat()
    assert (status.st_uid, status.st_gid, status.st_mode, status.st_size) == (0, 33, 0o100640, 12)
    assert (pve / "priv").stat().st_mode == 0o40700
    assert os.readlink(pve / "local") == "nodes/testhost"

    config.chmod(0o640)
    os.chown(config, 0, 33)
    assert refusal(config.chmod, 0o644) == "EPERM"
    assert refusal((pve / "nodes").chmod, 0o755) == "EPERM"
    assert refusal(os.chown, config, 0, 0) == "EPERM"
    assert refusal(os.link, config, pve / "other") == "EPERM"
    assert refusal(os.symlink, "x", pve / "other") == "ENOSYS"
    assert refusal(os.listxattr, config) == "ENOTSUP"
    assert refusal(os.open, pve / "", os.O_TMPFILE | os.O_WRONLY) == "ENOTSUP"
    assert refusal(os.rename, pve / "nodes", pve / "moved") == "ENOTEMPTY"
    assert refusal(os.unlink, pve / "local") == "EACCES"
    assert refusal((pve / "qemu-server/101.conf").write_text, "") == "EEXIST"
    assert refusal((pve / "big").write_bytes, bytes(2**20 + 1)) == "EFBIG"
    with config.open() as stream:
        assert refusal(mmap.mmap, stream.fileno(), 0, mmap.MAP_SHARED, mmap.PROT_READ) == "ENODEV"

    pve.switch("no-quorum")
    assert (pve / "local").lstat().st_mode == 0o120555
    assert refusal(config.write_text, "") == "EACCES"
    assert refusal(config.unlink) == "EACCES"
    assert config.read_text() == "arch: amd64\n"
