"""Where the mount states do better than Salt."""

from support.converge import converge
from support.table_files import assert_undo_restores


def test_another_device_takes_the_place_of_the_mounted_one(root, root_minion):
    root.sh("mkdir /mnt/old /mnt/new /mnt/point && touch /mnt/new/mark && mount --bind /mnt/old /mnt/point")
    converge(root_minion, "/mnt/point: {mount.mounted: [device: /mnt/new, fstype: none, opts: bind, persist: false]}")
    assert root.path("/mnt/point/mark").exists()


def test_a_filesystem_on_several_devices_stays_mounted(root, root_minion):
    # Like btrfs, a tmpfs has no device number of its own. Nothing opens the node, which has no driver.
    root.sh("mkdir -p /mnt/pool /dev/disk/by-uuid && mount -t tmpfs /dev/first /mnt/pool && touch /mnt/pool/mark")
    root.sh("mknod /dev/second b 60 0 && ln -s ../../second /dev/disk/by-uuid/abcd")
    converge(root_minion, "/mnt/pool: {mount.mounted: [device: UUID=abcd, fstype: tmpfs, persist: false]}")
    assert root.path("/mnt/pool/mark").exists()


def test_a_mount_that_the_kernel_words_differently_is_left_alone(root, root_minion):
    root.sh(
        "cd /mnt; mkdir a b c; mount -t proc -o hidepid=2 proc a; mount -t tmpfs -o size=1000000,nr_inodes=1k none b"
    )
    root.sh("mount -t tmpfs -o size=10%,user,exec tmpfs /mnt/c")
    sls = """
    /mnt/a: {mount.mounted: [device: proc, fstype: proc, opts: hidepid=2, persist: false]}
    /mnt/b: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: "size=1000000,nr_inodes=1k", persist: false]}
    /mnt/c: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: "size=10%,noexec,user,exec", persist: false]}
    """
    assert [state["changes"] for state in converge(root_minion, sls).values()] == [{}, {}, {}]


def test_a_mount_is_known_again_whatever_it_shows(root, root_minion):
    root.write("/sbin/mount.poolfs", '#!/bin/sh\nexec mount -i -t tmpfs other "$2"\n', 0o755)
    root.sh("mkdir /mnt/b; mount -t tmpfs tmpfs /mnt/b")
    sls = """
    /mnt/a: {mount.mounted: [device: pool, fstype: poolfs, opts: own, mkmnt: true, persist: false]}
    /mnt/b: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: inode32, persist: false]}
    """
    converge(root_minion, sls)


def test_an_option_that_is_dropped_ends(root, root_minion):
    root.sh("mkdir /mnt/a; echo 'tmpfs /mnt/a tmpfs noatime,noexec' >/etc/fstab; mount /mnt/a")
    converge(root_minion, "/mnt/a: {mount.mounted: [device: tmpfs, fstype: tmpfs]}")
    assert root.sh("findmnt -no VFS-OPTIONS /mnt/a") == "rw,relatime\n"
    assert root.read("/etc/fstab") == "tmpfs /mnt/a tmpfs defaults\n"


def test_nothing_is_mounted_over_a_live_mount(root, root_minion):
    root.sh("mkdir /mnt/a /mnt/other; : >/etc/fstab; mount -t tmpfs tmpfs /mnt/a")
    converge(root_minion, "tmpfs: {mount.fstab_present: [fs_file: /mnt/a, fs_vfstype: tmpfs]}")
    assert root_minion.call("mount.mount", "/mnt/a", "tmpfs", "fstype=tmpfs") is True
    assert "Refusing to mount" in str(root_minion.run("mount.mount", "/mnt/a", "/mnt/other", "opts=bind"))
    other = root_minion.apply("/mnt/other: {mount.fstab_present: [fs_file: /mnt/a, fs_vfstype: none, fs_mntops: bind]}")
    assert other["/mnt/other"]["result"] is False
    assert root.sh("grep -c ' /mnt/a ' /proc/mounts") == "1\n"


def test_unmounted_takes_every_layer_and_a_hidden_mount_does_not_count(root, root_minion):
    root.sh("cd /mnt; mkdir -p a b/in; for point in a a b/in b; do mount -t tmpfs tmpfs $point; done")
    sls = """
    /mnt/a: mount.unmounted
    /mnt/b/in: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, persist: false]}
    """
    converge(root_minion, sls)
    root.sh("mountpoint /mnt/b/in; ! mountpoint /mnt/a")


def test_a_listed_filesystem_is_mounted_before_those_inside_it(root, root_minion):
    root.sh("mkdir /mnt/a; ln -s a /mnt/link; echo 'in /mnt/a/in tmpfs\nold /mnt/b tmpfs' >/etc/fstab")
    sls = "tmpfs: {mount.fstab_present: [fs_file: /mnt/a, fs_vfstype: tmpfs]}"
    converge(root_minion, sls)
    root.sh("umount /mnt/a")
    converge(root_minion, sls.replace("/mnt/a", "/mnt/link"))
    assert root.sh("mountpoint -q /mnt/a; findmnt -sno TARGET").split() == ["/mnt/a", "/mnt/a/in", "/mnt/b"]


def test_mount_by_asks_the_filesystem(root, root_minion):
    root.sh(": >/etc/fstab; truncate -s 8M /opt/image; mkfs.ext4 -q -L 'my disk' /opt/image")
    arguments = "fs_file: /srv/data, mount_by: label"
    converge(root_minion, f"/opt/image: {{mount.fstab_present: [{arguments}, fs_vfstype: ext4, mount: false]}}")
    assert root.sh("findmnt -sno SOURCE") == "LABEL=my disk\n"
    converge(root_minion, f"/opt/image: {{mount.fstab_absent: [{arguments}]}}")
    assert root.read("/etc/fstab") == ""


def test_undo_brings_back_mounts(root, root_minion):
    root.sh("""
        cd /mnt; : >/etc/fstab; mkdir changed gone bound swapped one two
        mount -t tmpfs -o noatime tmpfs changed; touch changed/kept
        mount -t tmpfs -o size=1m,nodev,mode=750 own gone
        mount --bind -o ro one bound; mount --bind one swapped
    """)
    sls = """
    /mnt/new: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true]}
    /mnt/new/file: {file.managed: [contents: text]}
    /mnt/changed: {mount.mounted: [device: tmpfs, fstype: tmpfs, opts: "size=2m,noexec"]}
    /mnt/gone: mount.unmounted
    /mnt/bound: {module.run: [mount.umount: [/mnt/bound]]}
    /mnt/swapped: {mount.mounted: [device: /mnt/two, fstype: none, opts: bind]}
    """
    look = "findmnt -rno TARGET,SOURCE,OPTIONS | grep ^/mnt/ | sort; cat /etc/fstab; find /mnt | sort"
    assert_undo_restores(root_minion, sls, look)


def test_undo_keeps_a_tmpfs_that_holds_later_files(root, root_minion):
    converge(root_minion, "/mnt/a: {mount.mounted: [device: tmpfs, fstype: tmpfs, mkmnt: true, persist: false]}")
    root.write("/mnt/a/later", "data")
    result = root_minion.pinch("undo", "-c", root_minion.config_dir)
    assert result.code != 0 and "would lose the files" in str(result)
    assert root.read("/mnt/a/later") == "data"


def test_undo_names_a_mount_that_cannot_go_before_it_changes_anything(root, root_minion):
    # The first process works in the folder that the mount will hide, which does not make the mount busy.
    start = "cd /mnt/busy; sleep 600 >/dev/null 2>&1 & echo $!"
    root.sh(f"mkdir /mnt/busy; {start}")
    root_minion.apply("""
        mounts: {mount.mounted: [names: [/mnt/busy, /mnt/full], device: tmpfs, fstype: tmpfs, mkmnt: true]}
        /mnt/full/folder/own: {file.managed: [contents: a, makedirs: true]}
    """)
    user = root.sh(f"touch /mnt/full/folder/later; {start}").strip()
    report = root_minion.pinch("undo", "-c", root_minion.config_dir, "--out", "json").json()["local"]
    assert f"process {user} uses it" in report["refused"]["mount:/mnt/busy"]
    assert "/mnt/full/folder/later" in report["refused"]["mount:/mnt/full"]
    assert report["changes"] == {}
    root.sh(f"rm /mnt/full/folder/later; kill {user}; while test -e /proc/{user}/cwd; do sleep 0.05; done")
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()


def test_undo_spares_a_filesystem_that_a_command_mounted_over_a_file(root, root_minion):
    root.sh("mkdir /mnt/volume /mnt/point; mount -t tmpfs none /mnt/volume; echo data >/mnt/volume/file")
    root_minion.apply("/mnt/point/file: {file.managed: [contents: a]}\nmount --bind /mnt/volume /mnt/point: cmd.run")
    assert "mounted over it" in root_minion.pinch("undo", "-c", root_minion.config_dir).out
    root.sh("umount /mnt/point")
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()
    assert root.sh("ls /mnt/point; cat /mnt/volume/file") == "data\n"


def test_undo_brings_back_swap_areas(root, root_minion):
    # Swap belongs to the whole machine, so scripts stand in for the real tools.
    root.write("/opt/swaps", "Filename Type Size Used Priority\n/opt/old file 1020 0 5\n")
    root.sh("rm -f /usr/sbin/swapon /usr/sbin/swapoff; : >/etc/fstab; mount --bind /opt/swaps /proc/swaps")
    on = 'priority=-2; [ "$1" != -p ] || { priority=$2; shift 2; }; echo $2 file 1020 0 $priority >>/opt/swaps'
    root.write("/usr/local/sbin/swapon", f"#!/bin/sh\n{on}\n", 0o755)
    root.write(
        "/usr/local/sbin/swapoff", '#!/bin/sh\nrest=$(grep -v "^$2" /opt/swaps)\necho "$rest" >/opt/swaps\n', 0o755
    )
    sls = "/opt/new: mount.swap\nold: {module.run: [mount.swapoff: [/opt/old]]}"
    assert_undo_restores(root_minion, sls, "cat /proc/swaps /etc/fstab")


def test_an_entry_with_nofail_may_lack_its_device(root, root_minion):
    root.sh("mkdir /mnt/a /mnt/b /mnt/c")
    sls = """
    /dev/unplugged: {mount.fstab_present: [fs_file: /mnt/a, fs_vfstype: ext4, fs_mntops: nofail]}
    LABEL=unplugged: {mount.fstab_present: [fs_file: /mnt/b, fs_vfstype: ext4, fs_mntops: nofail]}
    tmpfs: {mount.fstab_present: [fs_file: /mnt/c, fs_vfstype: tmpfs, fs_mntops: nofail]}
    """
    results = converge(root_minion, sls)
    assert results["/dev/unplugged"]["warnings"] == ["/mnt/a is not mounted, because there is no device /dev/unplugged"]
    assert root.sh("findmnt --fstab -no TARGET").split() == ["/mnt/a", "/mnt/b", "/mnt/c"]
    assert root.sh("findmnt -no FSTYPE /mnt/c") == "tmpfs\n"
