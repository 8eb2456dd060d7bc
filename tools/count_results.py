"""Prints how many tests passed and how many failed in a JUnit XML file."""

import sys
from xml.etree import ElementTree

outcomes = [{child.tag for child in test} for test in ElementTree.parse(sys.argv[1]).iter("testcase")]
failed = sum(bool(outcome & {"failure", "error"}) for outcome in outcomes)
passed = sum(not outcome & {"failure", "error", "skipped"} for outcome in outcomes)
print(passed, failed)
