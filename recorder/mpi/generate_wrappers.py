#!/usr/bin/env python3
"""Writes the C source of the wrappers that a table describes: generate_wrappers.py TABLE OUTPUT."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

HOOKS = ("before", "found_nothing", "after", "always")


class TableError(Exception):
    """A line of the table makes no sense."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    large_type: str


@dataclass
class Family:
    role: str
    has_twins: bool = False
    needs_mpi_4: bool = False
    hooks: dict[str, list[str]] = field(default_factory=lambda: {hook: [] for hook in HOOKS})


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    family: Family
    text: str
    large: bool = False

    @property
    def symbol(self) -> str:
        return self.name + ("_c" if self.large else "")

    def guarded(self, text: str) -> str:
        return f"#if MPI_VERSION >= 4\n{text}#endif\n" if self.large or self.family.needs_mpi_4 else text

    def hooks(self, kind: str) -> list[str]:
        return [hook.replace("$", self.text) for hook in self.family.hooks[kind]]


def logical_lines(table: str) -> list[str]:
    """The lines without comments; one that is indented by four spaces continues the one before."""
    joined = re.sub(r"\n {4}", " ", re.sub(r"(?m)^#.*$", "", table))
    return [line.strip() for line in joined.splitlines() if line.strip()]


def parse_types(text: str) -> dict[str, Parameter]:
    types, _, names = text.partition(":")
    plain, _, large = types.partition("|")
    return {name: Parameter(name, plain.strip(), (large or plain).strip()) for name in names.split()}


def parse_function(line: str, known: dict[str, Parameter], family: Family | None) -> list[Function]:
    """The function, and its non-blocking twin if its family has those."""
    match = re.fullmatch(r"(MPI_\w+)\(([\w ]*)\)\s*(.*)", line)
    if not match or not family:
        raise TableError(f"not understood: {line}")
    unknown = [name for name in match[2].split() if name not in known]
    if unknown:
        raise TableError(f"{match[1]}: parameter {unknown[0]} has no type")
    function = Function(match[1], tuple(known[name] for name in match[2].split()), family, match[3])
    if not family.has_twins:
        return [function]
    twin_name = "MPI_I" + function.name[len("MPI_"):].lower()
    return [function, replace(function, name=twin_name, parameters=(*function.parameters, known["request"]))]


def parse(table: str) -> list[Function]:
    known: dict[str, Parameter] = {}
    family: Family | None = None
    functions: list[Function] = []
    for line in logical_lines(table):
        keyword, _, rest = line.partition(" ")
        if keyword == "type":
            known.update(parse_types(rest))
        elif keyword == "family":
            family = Family(rest)
        elif keyword == "twin" and family:
            family.has_twins = True
        elif keyword == "mpi_4" and family:
            family.needs_mpi_4 = True
        elif keyword in HOOKS and family:
            family.hooks[keyword].append(rest)
        else:
            functions += parse_function(line, known, family)
    return functions


def body(function: Function, arguments: str) -> list[str]:
    polls = bool(function.hooks("found_nothing"))
    lines = [
        f'static struct mpi_function function = {{.name = "{function.name}", '
        f".role = OTF2_REGION_ROLE_{function.family.role}, .polls = {int(polls)}}};",
        "struct call call __attribute__((cleanup(call_unwind)));",
        "if (!poll_begin(&call, &function, POLL_ORIGIN))" if polls
        else "if (!call_begin(&call, &function, CALLER_FRAME))",
        f"    return next({arguments});",
    ]
    if function.family.has_twins and function.parameters[-1].name != "request":
        lines.append("const MPI_Request *request = NULL;")
    lines += [f"{hook};" for hook in function.hooks("before")]
    lines += ["call_launch(&call);", f"const int result = next({arguments});",
              "if (!call_resume(&call))", "    return result;"]
    for condition in function.hooks("found_nothing"):
        lines += [f"if (result == MPI_SUCCESS && ({condition})) {{", "    poll_fold(&call, POLL_ORIGIN);",
                  "    return result;", "}"]
    lines.append("call_returned(&call);")
    for hook in function.hooks("after"):
        lines += ["if (result == MPI_SUCCESS)", f"    {hook};"]
    lines += [f"{hook};" for hook in function.hooks("always")]
    return lines + ["call_end(&call);", "return result;"]


def definition(head: str, lines: list[str]) -> str:
    return head + "\n{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def wrapper(function: Function) -> str:
    """A large-count twin is recorded under the plain function's name."""
    symbol = function.symbol
    declared = ", ".join(f"{parameter.large_type if function.large else parameter.type} {parameter.name}"
                         for parameter in function.parameters)
    arguments = ", ".join(parameter.name for parameter in function.parameters)
    pointer = f"__typeof__({symbol}) *"
    text = definition(f"static __attribute__((noinline)) int traced_{symbol}({declared}, {pointer}next)",
                      body(function, arguments))
    for name in (symbol, "P" + symbol):
        text += definition(f"EXPORTED int {name}({declared})", [
            "static _Atomic any_function next;",
            f'return traced_{symbol}({arguments}, ({pointer})next_function(&next, "{name}"));'])
    text += f"static any_function library_{symbol};\n"
    text += definition(f"static int redirected_{symbol}({declared})",
                       [f"return traced_{symbol}({arguments}, ({pointer})library_{symbol});"])
    return function.guarded(text)


def source(functions: list[Function]) -> str:
    functions = functions + [replace(function, large=True) for function in functions
                             if any(each.type != each.large_type for each in function.parameters)]
    head = '/* Generated from functions.table. */\n#include "recorder/mpi/wrappers.h"\n'
    rows = "".join(function.guarded(f"    REDIRECT({function.symbol}),\n") for function in functions)
    table = f"const struct redirect wrapper_redirects[] = {{\n{rows}    {{0}}}};\n"
    return "\n".join([head, *map(wrapper, functions), table])


def main(table: str, output: str) -> None:
    try:
        Path(output).write_text(source(parse(Path(table).read_text())))
    except TableError as error:
        sys.exit(f"{table}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
