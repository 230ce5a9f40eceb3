"""The Markdown pages of the manual, and their fenced code blocks."""

import re
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[2]
PAGES = sorted([*REPOSITORY_ROOT.glob("*.md"), *REPOSITORY_ROOT.glob("docs/*.md")])
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read_code_blocks(page, language):
    blocks = CODE_BLOCK.findall(page.read_text())
    return [source for block_language, source in blocks if block_language == language]


def read_prose(page):
    return CODE_BLOCK.sub("", page.read_text())
