"""Installs the man pages, which the built program writes: man_pages.py TARRY MANDIR"""
import os
import re
import subprocess
import sys
from pathlib import Path


def main() -> None:
    tarry, mandir = sys.argv[1:]
    folder = Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"], mandir, "man1")
    if os.path.isabs(mandir):
        folder = Path(os.environ.get("DESTDIR", "") + mandir, "man1")
    folder.mkdir(parents=True, exist_ok=True)
    overview = subprocess.check_output([tarry, "help", "--man"], text=True)
    (folder / "tarry.1").write_text(overview)
    for command in re.findall(r"^\.BR tarry-(\w+) \(1\)$", overview, re.MULTILINE):
        page = subprocess.check_output([tarry, "help", "--man", command])
        (folder / f"tarry-{command}.1").write_bytes(page)


if __name__ == "__main__":
    main()
