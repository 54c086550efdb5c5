#!/usr/bin/env python3
"""Writes the C source of the wrappers that a table describes, for the functions that the MPI library has:
generate_wrappers.py TABLE HEADER OUTPUT DEPFILE COMPILER... -- LINK_FLAG..."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from library_probe import Parameter, ProbeError, library_functions

HOOKS = ("before", "through", "found_nothing", "after", "always", "counted", "persistent")
LARGE_COUNT = "_c"


class TableError(Exception):
    """A line of the table makes no sense, or does not fit the library."""


@dataclass
class Family:
    role: str
    has_twins: bool = False
    hooks: dict[str, list[str]] = field(default_factory=lambda: {hook: [] for hook in HOOKS})


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[str, ...]
    family: Family
    text: str = ""

    def hooks(self, kind: str) -> list[str]:
        return [hook.replace("$", self.text) for hook in self.family.hooks[kind]]


@dataclass
class Table:
    functions: dict[str, Function] = field(default_factory=dict)
    unwrapped: list[str] = field(default_factory=list)
    others: Family | None = None


def logical_lines(table: str) -> list[str]:
    """The lines without comments; one that is indented by four spaces continues the one before."""
    joined = re.sub(r"\n {4}", " ", re.sub(r"(?m)^#.*$", "", table))
    return [line.strip() for line in joined.splitlines() if line.strip()]


def parse_function(line: str, family: Family | None) -> list[Function]:
    """The function, and the other forms that its family has."""
    match = re.fullmatch(r"MPI_(\w+)\(([\w ]*)\)\s*(.*)", line)
    if not match or not family:
        raise TableError(f"not understood: {line}")
    stem, parameters = match[1], tuple(match[2].split())
    forms = [Function(f"MPI_{stem}", parameters, family, match[3])]
    family = replace(family, hooks={**family.hooks, "counted": []})
    if family.has_twins:
        forms.append(Function(f"MPI_I{stem.lower()}", (*parameters, "request"), family, match[3]))
    if family.hooks["persistent"]:
        persistent = replace(family, hooks={**family.hooks, "after": family.hooks["persistent"]})
        forms += [Function(f"{prefix}_{stem}_init", (*parameters, "info", "request"), persistent, match[3])
                  for prefix in ("MPI", "MPIX")]
    return forms


def parse(text: str) -> Table:
    table = Table()
    family: Family | None = None
    for line in logical_lines(text):
        keyword, _, rest = line.partition(" ")
        if keyword == "unwrapped":
            table.unwrapped += rest.split()
        elif keyword == "family":
            family = Family(rest)
        elif keyword == "twin" and family:
            family.has_twins = True
        elif keyword == "others":
            table.others = family
        elif keyword in HOOKS and family:
            family.hooks[keyword].append(rest)
        else:
            table.functions.update((function.name, function) for function in parse_function(line, family))
    return table


def function_for(table: Table, symbol: str, parameters: list[Parameter] | None) -> Function | None:
    """None for one that gets no wrapper. A large-count form is recorded under the plain function's name."""
    name = re.sub(LARGE_COUNT + "$", "", symbol)
    function = table.functions.get(name)
    if function:
        if parameters is None or len(parameters) != len(function.parameters):
            raise TableError(f"the MPI library's {symbol} has other parameters")
        return function
    if not table.others or any(fnmatchcase(name, pattern) for pattern in table.unwrapped):
        return None
    if parameters is None:
        print(f"warning: {symbol} cannot be wrapped, so its use will go unnoticed", file=sys.stderr)
        return None
    return Function(name, tuple(f"argument_{place}" for place in range(len(parameters))), table.others)


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def arguments(function: Function, *more: str) -> str:
    return ", ".join([*function.parameters, *more])


def passed_on(function: Function) -> str:
    through = function.hooks("through")
    return f"{through[0]}({arguments(function, 'next')})" if through else f"next({arguments(function)})"


def intents(function: Function) -> list[str]:
    is_blocking_twin = function.family.has_twins and function.parameters[-1] != "request"
    return [*(["const MPI_Request *request = NULL;"] if is_blocking_twin else []),
            *(f"{hook};" for hook in function.hooks("before"))]


def ending(function: Function) -> list[str]:
    return [*(f"if (result == MPI_SUCCESS) {hook};" for hook in function.hooks("after")),
            *(f"{hook};" for hook in function.hooks("always")), "call_end(&call);", "return result;"]


def traced_body(function: Function, symbol: str) -> list[str]:
    conditions = function.hooks("found_nothing")
    begin, origin = ("poll_begin", "POLL_ORIGIN") if conditions else ("call_begin", "CALLER_FRAME")
    lines = ["struct call call __attribute__((cleanup(call_unwind)));",
             f"if (!{begin}(&call, &function_{symbol}, {origin}))", f"    return {passed_on(function)};",
             *intents(function), "call_launch(&call);", f"const int result = {passed_on(function)};",
             "if (!call_resume(&call))", "    return result;"]
    for condition in conditions:
        lines += [f"if (result == MPI_SUCCESS && ({condition})) {{",
                  *indented(["poll_fold(&call, POLL_ORIGIN);", "return result;"]), "}"]
    return lines + ["call_returned(&call);", *ending(function)]


def counted_body(function: Function, symbol: str) -> list[str]:
    kind, condition = function.hooks("counted")[0].split(maxsplit=1)
    which = f"&function_{symbol}, COUNTED_{kind}, CALLER_FRAME"
    with_next = f"__typeof__({symbol}) *const next = (__typeof__({symbol}) *)after_{symbol}[BEFORE_LIBRARY];"
    before = intents(function)
    return [f"if (!counted_begin({which}, CALLER_SITE)) {{",
            *indented([with_next, f"return traced_{symbol}({arguments(function, 'next')});"]), "}",
            "struct call call;",
            *(["counted_begin_intents(&call);", *before, "counted_end_intents(&call);"] if before else []),
            "call_hand_over();", with_next,
            "uintptr_t open_frame __attribute__((cleanup(counted_unwind))) = CALLER_FRAME;",
            f"const int result = {passed_on(function)};", "open_frame = 0;",
            "if (!call_resume_at(CALLER_FRAME))", "    return result;",
            "struct thread *const thread = this_thread;", "const bool is_counted = counted_return(thread);",
            f"if (LIKELY(is_counted && result == MPI_SUCCESS && {condition})) {{",
            *indented(["counted_end(thread);", "return result;"]), "}",
            f"counted_widen(&call, {which}, is_counted);", *ending(function)]


def definition(name: str, declarations: list[str], lines: list[str]) -> list[str]:
    head = f"static __attribute__((noinline)) int {name}({', '.join(declarations)})"
    return [head, "{", *indented(lines), "}"]


def wrapper(function: Function, symbol: str, parameters: list[Parameter]) -> str:
    declarations = [each.type + name + each.dimensions for each, name in zip(parameters, function.parameters)]
    pointer = f"__typeof__({symbol}) *"
    polls = int(bool(function.hooks("found_nothing")))
    lines = [f"static any_function after_{symbol}[WAYS_IN];",
             f'static struct mpi_function function_{symbol} = {{.name = "{function.name}", '
             f".role = OTF2_REGION_ROLE_{function.family.role}, .polls = {polls}}};"]
    lines += definition(f"traced_{symbol}", [*declarations, pointer + "next"], traced_body(function, symbol))
    call = f"traced_{symbol}({arguments(function, f'({pointer})next')})"
    if function.hooks("counted"):
        lines += definition(f"counted_{symbol}", declarations, counted_body(function, symbol))
        counted = f"counted_{symbol}({arguments(function)})"
        call = f"way == BEFORE_LIBRARY && is_between_bursts() ? {counted} : {call}"
    return "\n".join([*lines, f"ENTRIES({symbol}, ({', '.join(declarations) or 'void'}), {call})\n"])


def source(table: Table, library: dict[str, list[Parameter] | None]) -> str:
    parts = ['/* Generated from functions.table. */\n#include "recorder/mpi/wrappers.h"\n'
             '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"\n']
    rows = ""
    # In the table's order, which keeps the frequent calls together.
    places = {name: place for place, name in enumerate(table.functions)}
    for symbol in sorted(library, key=lambda name: places.get(name, len(places))):
        function = function_for(table, symbol, library[symbol])
        if function:
            parts.append(wrapper(function, symbol, library[symbol] or []))
            rows += f"    WRAPPER({symbol}),\n"
    return "\n".join([*parts, f"const struct wrapper generated_wrappers[] = {{\n{rows}    {{0}}}};\n"])


def main(table: str, header: str, output: str, depfile: str, *command: str) -> None:
    compiler, link_flags = command[:command.index("--")], command[command.index("--") + 1:]
    try:
        library = library_functions(header, list(compiler), list(link_flags),
                                    ["-MD", "-MF", depfile, "-MT", output])
        Path(output).write_text(source(parse(Path(table).read_text()), library))
    except (TableError, ProbeError) as error:
        sys.exit(f"{table}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
