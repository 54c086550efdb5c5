"""The README and the pages of docs/ lead to each other."""
import re

from harness import SOURCE

README = SOURCE / "README.md"
PAGES = sorted((SOURCE / "docs").glob("*.md"))


def links_of(page):
    targets = re.findall(r"\]\(([^)#]+)[^)]*\)", page.read_text())
    return {(page.parent / target).resolve() for target in targets if "://" not in target}


def test_the_readme_lists_every_page():
    assert set(PAGES) - links_of(README) == set()


def test_every_link_leads_to_a_file():
    assert [(page.name, link) for page in [README, *PAGES] for link in links_of(page)
            if not link.exists()] == []
