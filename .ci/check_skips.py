"""Fail if a test was skipped and ran in none of the JUnit reports given as arguments."""

import sys
from xml.etree import ElementTree

executed_tests, skip_reasons = set(), {}
for report_path in sys.argv[1:]:
    for test_case in ElementTree.parse(report_path).iter("testcase"):
        name = f"{test_case.get('classname')}.{test_case.get('name')}"
        if (skip := test_case.find("skipped")) is None:
            executed_tests.add(name)
        else:
            skip_reasons[name] = skip.get("message")

errors = [f"{name}: {skip_reasons[name]}" for name in sorted(skip_reasons.keys() - executed_tests)]
if errors:
    sys.exit("\n".join(["These tests were skipped in every run:", *errors]))
