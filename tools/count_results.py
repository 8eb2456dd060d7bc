"""Prints the last line of ./dev test, and fails if anything did: usage: count_results.py RESULTS_FOLDER

Each of pytest's tests counts as one, and so does each other stage.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

folder = Path(sys.argv[1])
passed = failed = 0
for line in (folder / "stages").read_text().splitlines():
    outcome, stage, *arguments = line.split()
    if stage == "run_tests" and (report := folder / f"{arguments[0]}.xml").exists():
        tests = [{child.tag for child in test} for test in ElementTree.parse(report).iter("testcase")]
        passed += sum(not tags & {"failure", "error", "skipped"} for tags in tests)
        # pytest can also fail with no test to blame.
        failed += max(sum(bool(tags & {"failure", "error"}) for tags in tests), outcome == "failed")
    else:
        passed += outcome == "passed"
        failed += outcome == "failed"
print(f"{passed} passed, {failed} failed")
sys.exit(failed > 0)
