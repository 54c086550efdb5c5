#!/usr/bin/env python3
"""Writes a header with a digest of the headers in some folders:
interface_digest.py OUTPUT DEPFILE FOLDER..."""
import hashlib
import sys
from pathlib import Path


def main(output: str, depfile: str, *folders: str) -> None:
    headers = [header for folder in folders for header in sorted(Path(folder).rglob("*.h"))]
    digest = hashlib.sha256(b"".join(header.read_bytes() for header in headers)).hexdigest()
    Path(output).write_text(f'#define INTERFACE_DIGEST "{digest}"\n')
    paths = (str(header).replace(" ", "\\ ") for header in headers)
    Path(depfile).write_text(f"{output}: {' '.join(paths)}\n")


main(*sys.argv[1:])
