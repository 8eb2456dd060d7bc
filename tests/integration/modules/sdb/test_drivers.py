"""Which sdb drivers pinch serves itself, and which it leaves to Salt's library."""

from support.minion import write
from support.paths import salt_bin


def test_other_drivers_go_to_the_library(minion):
    write(minion.cache_dir / "extmods/sdb/mirror.py", "def get(key, profile=None):\n    return key[::-1]\n")
    minion.configure(shop={"driver": "mirror"})
    assert "library" in minion.run("sdb.get", "sdb://shop/abc").err
    minion.configure(pinch={"python": str(salt_bin() / "python3")})
    assert minion.call("sdb.get", "sdb://shop/abc") == "cba"


def test_what_cannot_be_looked_up_fails(minion):
    broken = write(minion.work / "broken.yaml", "a: [")
    minion.configure(notes={"driver": "yaml", "files": [str(broken)]}, shell={"driver": "env"}, disable_sdbs=["env"])
    assert str(broken) in minion.run("sdb.get", "sdb://notes/a").err
    assert "disable_sdbs" in minion.run("sdb.get", "sdb://shell/PATH").err
    assert "wasnt found" in minion.run("sdb.get", "sdb://unknown/a", "strict=True").err
