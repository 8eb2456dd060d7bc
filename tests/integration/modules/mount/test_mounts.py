"""Where the mount states do better than Salt."""

from support.converge import converge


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
