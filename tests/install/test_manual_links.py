"""Every relative link in the README and the manual leads to a file, and to a heading if it names one."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
INDEX = ROOT / "docs" / "README.md"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    """Each relative link, as its file and its anchor."""
    for address in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = address.partition("#")
        yield (page.parent / path if path else page).resolve(), anchor


def broken_links(page):
    """An anchor that two headings share counts as broken, since it may lead to the wrong one."""
    return [
        f"{page.name}: {file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchors(file).count(anchor) != 1)
    ]


def test_every_link_resolves():
    pages = [ROOT / "README.md", *INDEX.parent.rglob("*.md")]
    assert [link for page in pages for link in broken_links(page)] == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A risk's `range`\n```\n# code\n```\n[1](#a-risks-range) [2](a.md) [3](#code) [4](b.md)\n")
    assert broken_links(page) == ["a.md: a.md#code", "a.md: b.md#"]


def test_the_index_lists_every_page():
    listed = {file for file, _ in links(INDEX)}
    assert listed == {page.resolve() for page in INDEX.parent.rglob("*.md") if page != INDEX}
