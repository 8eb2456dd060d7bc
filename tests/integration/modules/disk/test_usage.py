"""disk.usage, against df."""


def test_sizes_with_units_are_those_of_df(root, root_minion):
    root.sh("mkdir '/mnt/a b'; mount -t tmpfs -o size=1500m small '/mnt/a b'; head -c 3000000 /dev/zero >'/mnt/a b/f'")
    usage = root_minion.call("disk.usage", "h")["/mnt/a b"]
    assert list(usage.values()) == root.run(["df", "-Ph", "/mnt/a b"]).out.splitlines()[1].split()[:5]
