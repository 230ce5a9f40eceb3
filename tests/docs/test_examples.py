"""Each Python block runs on its own. A comment after a `print` call is its expected output."""

import re
import runpy

import pytest

from tests.docs.pages import PAGES, REPOSITORY_ROOT, read_code_blocks

EXAMPLES = {
    f"{page.name}-{index}": source
    for page in PAGES
    for index, source in enumerate(read_code_blocks(page, "python"))
}


def test_example_collection_includes_library_page():
    assert "library.md-0" in EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_python_example_prints_documented_output(name, capsys):
    source = EXAMPLES[name]
    expected_lines = re.findall(r"^ *print\(.*\)  # (.*)$", source, re.MULTILINE)

    exec(compile(source, name, "exec"), {"__name__": "__main__"})

    assert capsys.readouterr().out.splitlines() == expected_lines


def test_least_squares_example_converges_to_exact_solution():
    weights = runpy.run_path(REPOSITORY_ROOT / "examples/least_squares.py")["fit_weights"]()

    assert weights["SGD"] == pytest.approx(weights["exact"], abs=0.05)
    assert weights["Adam"] == pytest.approx(weights["exact"], abs=0.05)
