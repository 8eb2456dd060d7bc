"""Prints the last line of ./dev test, and fails if anything did: usage: count_results.py RESULTS_FOLDER SANITIZER_BUILD

Each of pytest's tests counts as one, and so does each other stage. Each name that no test ran is a failure.
"""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree


def never_run(build: Path) -> list[str]:
    """The names of the reference that tests/support/recorder.c has not noted."""
    reference = subprocess.run([build / "tools/reference"], check=True, stdout=subprocess.PIPE, text=True).stdout
    states, functions = reference.split("\n## Functions\n")
    missing = []
    for sort, part in (("state", states), ("function", functions)):
        names = re.findall(r"^#### `(.+)`$", part, re.MULTILINE)
        if not names:
            sys.exit(f"count_results.py finds no {sort} in the reference")
        missing += [f"{sort} {name}" for name in names if not (build / "ran" / f"{sort}-{name}").exists()]
    return missing


def count_tests(report: Path, outcome: str) -> tuple[int, int]:
    tests = [{child.tag for child in test} for test in ElementTree.parse(report).iter("testcase")]
    passed = sum(not tags & {"failure", "error", "skipped"} for tags in tests)
    failed = sum(bool(tags & {"failure", "error"}) for tags in tests)
    # pytest can also fail with no test to blame.
    return passed, max(failed, outcome == "failed")


def main(results: Path, build: Path) -> int:
    counts = []
    for line in (results / "stages").read_text().splitlines():
        outcome, stage, *arguments = line.split()
        if stage == "run_tests" and (report := results / f"{arguments[0]}.xml").exists():
            counts.append(count_tests(report, outcome))
        else:
            counts.append((outcome == "passed", outcome == "failed"))
        if stage == "run_tests" and arguments == [build.name]:
            missing = never_run(build)
            for name in missing:
                print(f"No test of the sanitizer pass ran the {name}")
            counts.append((not missing, len(missing)))
    passed, failed = (sum(column) for column in zip(*counts))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
