"""cmd.run_chroot, against the kernel."""


def test_the_command_sees_the_other_root_and_leaves_no_mount(root, root_minion):
    root.sh("mkdir -p /srv/jail/usr /srv/jail/dev /srv/jail/proc /srv/jail/sys && cd /srv/jail && echo inside >mark")
    root.sh("cd /srv/jail && mount --bind /usr usr && cp -a /bin /lib /lib64 . 2>/dev/null || true")
    result = root_minion.call("cmd.run_chroot", "/srv/jail", "cat /mark; ls /proc/self/status /dev/null")
    assert (result["retcode"], result["stdout"]) == (0, "inside\n/dev/null\n/proc/self/status")
    assert [line for line in root.sh("findmnt -rn -o TARGET").split() if "/jail/" in line] == ["/srv/jail/usr"]
