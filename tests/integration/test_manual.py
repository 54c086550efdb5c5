"""The README and the pages of docs/ lead to each other, and agree with the code."""
import importlib.util
import re

from harness import SOURCE, tarry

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


def test_the_page_of_variables_is_the_list_of_the_help():
    text = (SOURCE / "docs/variables.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \| (.*) \|$", text, re.MULTILINE)
    page = " ".join("{} {} Takes {}. Default: {}.".format(*row) for row in rows)
    assert page.replace("\\|", "|").split() == tarry("help", "--variables").stdout.split()


def test_the_check_of_includes_finds_what_the_table_does_not_allow():
    spec = importlib.util.spec_from_file_location("includes", SOURCE / ".ci/includes.py")
    check = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(check)
    table = check.documented("| `a/` | one | |\n| `b/` | two | `a/` |\n| `c/` | three | `b/` |\n")
    sources = {"a/x.c": "", "b/x.c": '#include "a/x.h"', "c/x.c": '#include "a/x.h"\n#include "b/x.h"'}
    assert check.faults(table, check.actual(sources)) == []
    cycle = check.actual({**sources, "a/y.c": '#include "c/x.h"'})
    assert check.faults(table, cycle) == ["a/ includes c/, which its row does not allow"]
    assert check.faults({**table, "a": {"c"}}, cycle) == ["a/ names c/, which is not above it"]
