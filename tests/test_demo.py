import sys

from support import process
from support.paths import BUILD, SOURCE


def test_the_demo_shows_each_step():
    env = {"PINCH_BUILD": str(BUILD), "PYTHONPATH": str(SOURCE / "tests")}
    shown = process.run([sys.executable, SOURCE / "tools/demo.py"], env=env).ok().out
    assert shown.count("is set to be updated") == 1
    assert shown.count("Appended 2 lines") == 2
    assert shown.count("101.conf is in correct state") == 2
