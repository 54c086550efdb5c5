"""Asks the compiler which functions the MPI library has. MPI_VERSION does not tell: libraries add those of a
new standard one by one."""

from __future__ import annotations

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

NAME = r"MPIX?_[A-Z]\w*[a-z]\w*"


class ProbeError(Exception):
    """The compiler failed, or the header cannot be understood."""


@dataclass(frozen=True)
class Parameter:
    """What stands before and after its name."""

    type: str
    dimensions: str


def parse_parameter(text: str) -> Parameter:
    head, bracket, dimensions = text.strip().partition("[")
    words = [word for word in re.findall(r"\w+", head) if word not in ("const", "volatile", "struct")]
    is_named = len(words) > 1 and words[-1] not in ("char", "short", "int", "long")
    return Parameter(re.sub(r"\w+\s*$", "", head) if is_named else head + " ", bracket + dimensions)


def declared_functions(header: str) -> dict[str, list[Parameter] | None]:
    """Those that return an error code. None stands for parameters that a wrapper cannot pass on."""
    functions: dict[str, list[Parameter] | None] = {}
    for name, text, end in re.findall(rf"\bint\s+({NAME})\s*\(([^()]*)([()])", " ".join(header.split())):
        parts = [] if text.strip() == "void" else text.split(",")
        is_plain = end == ")" and "..." not in text
        functions[name] = [parse_parameter(part) for part in parts] if is_plain else None
    return functions


def compile_with(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def linkable(names: set[str], compiler: list[str], link_flags: list[str]) -> set[str]:
    """Drops what the linker complains of until it is content; it may not name all at once."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        while True:
            source.write_text("".join(f"int {name}(void);\n" for name in names) + "int main(void)\n{\n"
                              + "".join(f"    {name}();\n" for name in names) + "}\n")
            linked = compile_with([*compiler, str(source), "-o", str(source.with_suffix("")), *link_flags])
            if linked.returncode == 0:
                return names
            missing = names & set(re.findall(rf"\b{NAME}\b", linked.stderr))
            if not missing:
                raise ProbeError(linked.stderr)
            names = names - missing


def library_functions(header: str, compiler: list[str], link_flags: list[str],
                      header_flags: list[str]) -> dict[str, list[Parameter] | None]:
    """The functions that the header declares and the library defines."""
    expanded = compile_with([*compiler, *header_flags, "-E", "-x", "c", header])
    if expanded.returncode:
        raise ProbeError(expanded.stderr)
    declared = declared_functions(expanded.stdout)
    present = linkable(set(declared), compiler, link_flags)
    if "MPI_Send" not in present:
        raise ProbeError("the MPI library's header declares no MPI_Send that can be linked")
    return {name: parameters for name, parameters in declared.items() if name in present}
