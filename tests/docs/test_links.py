import re
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, REPOSITORY_ROOT, read_prose


def find_relative_links(page):
    """Return (target path, fragment) for each link and image without a URL scheme."""
    urls = map(urlsplit, re.findall(r"\]\(([^)\s]+)\)", read_prose(page)))
    return [
        ((page.parent / (url.path or page.name)).resolve(), url.fragment)
        for url in urls
        if not url.scheme
    ]


def find_anchors(page):
    """Return the anchors that GitHub generates for the page's headings."""
    headings = re.findall(r"^#+ (.*)$", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve_to_files_and_headings(page):
    broken_links = [
        (target, fragment)
        for target, fragment in find_relative_links(page)
        if not target.exists() or (fragment and fragment not in find_anchors(target))
    ]

    assert broken_links == []


def test_readme_links_to_every_manual_page():
    readme = REPOSITORY_ROOT / "README.md"
    linked_paths = {target for target, _ in find_relative_links(readme)}

    assert {page.resolve() for page in PAGES if page != readme} <= linked_paths
