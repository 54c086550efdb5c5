"""Checks the folders' includes against the table in docs/architecture.md, which can have no cycle."""
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
PAGE = "docs/architecture.md"

Graph = dict[str, set[str]]


def documented(page: str) -> Graph:
    rows = re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: set(re.findall(r"`([\w/]+)/`", uses)) for folder, uses in rows}


def actual(sources: dict[str, str]) -> Graph:
    graph: Graph = {}
    for name, text in sources.items():
        folder = str(Path(name).parent)
        included = set(re.findall(r'#include "([^"]+)/[^/"]+"', text))
        graph.setdefault(folder, set()).update(included - {folder})
    return graph


def faults(table: Graph, code: Graph) -> list[str]:
    found = [f"{folder}/ has no row" for folder in code.keys() - table.keys()]
    found += [f"{folder}/ has a row, but no code" for folder in table.keys() - code.keys()]
    reach: Graph = {}
    for folder, uses in table.items():
        found += [f"{folder}/ names {other}/, which is not above it" for other in uses - reach.keys()]
        reach[folder] = uses.union(*(reach.get(other, set()) for other in uses))
        included = code.get(folder, set())
        found += [f"{folder}/ includes {other}/, which its row does not allow"
                  for other in included - reach[folder]]
        found += [f"{folder}/ does not include {other}/, which its row names" for other in uses - included]
    return sorted(found)


def main() -> int:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--",
               *(f"{top}/*.[ch]" for top in ("analyzer", "common", "patterns", "recorder"))]
    names = subprocess.run(listing, cwd=SOURCE, capture_output=True, text=True, check=True).stdout.split()
    sources = {name: (SOURCE / name).read_text() for name in names}
    found = faults(documented((SOURCE / PAGE).read_text()), actual(sources))
    for fault in found:
        print(f"{PAGE}: {fault}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
