"""A pytest plugin that writes the manual's validation page from the tests of reference values."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

PAGE_INTRODUCTION = """# Validation

Each table sets reference values from other software, or from a publication, beside rmserver's. A
test asserts every row, and `make validation` writes this page from those tests. The R packages ran
on R 4.2.2.

A data set is named after its study's first author and year, or its package. The rows are the
studies' own, most as transcribed by the authors of the R packages cir, upndown, gonogo, drc, VGAM
and ecotox. They are not distributed with rmserver: `RMSERVER_SHARED_DATA` names their directory.
"""
TABLE_HEADER = "| Quantity | Reference | rmserver |\n|---|--:|--:|"

_rows_by_source = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--validation-page", type=Path, help="write the reference values to this file")


@pytest.fixture
def check_reference(request):
    """Assert that a number, a sequence or a text matches its reference, and record both."""

    def check(source, quantity, actual, expected, **tolerance):
        assert actual == (pytest.approx(expected, **tolerance) if tolerance else expected)
        row = [source, quantity, format_value(expected), format_value(actual)]
        request.node.user_properties.append(("reference", row))

    return check


def format_value(value):
    if isinstance(value, str):
        return value
    return ", ".join(f"{number:.7g}" for number in np.ravel(value))


def pytest_runtest_logreport(report):
    if report.when == "call":
        for name, value in report.user_properties:
            if name == "reference":
                _rows_by_source[value[0]].append(f"| {' | '.join(value[1:])} |")


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    if (path := config.getoption("--validation-page")) is None:
        return
    if exitstatus or terminalreporter.stats.get("skipped"):
        raise pytest.UsageError(f"{path} was not written, because tests failed or were skipped.")
    sections = [
        "\n".join([f"## {source}\n", TABLE_HEADER, *dict.fromkeys(rows), ""])
        for source, rows in sorted(_rows_by_source.items())
    ]
    path.write_text("\n".join([PAGE_INTRODUCTION, *sections]))
