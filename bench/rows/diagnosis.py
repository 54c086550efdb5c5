"""Whether the top finding names a planted fault."""
import contextlib
import functools
import shlex
import statistics
import subprocess
import sys
from typing import Callable, Iterator, Optional

from fault_cases import BUSY_NEIGHBOUR, Case, Fault, Finding, draw_cases
from faulty_programs import FOLDER, PLACES, Program, prepare
from measure import Bench, Failed, Run, row
from pinned import core_of, pinned_job

RUN_SECONDS = 6.0
UNEVEN_CORES = 0.08


@contextlib.contextmanager
def busy_neighbour(fault: Fault) -> Iterator[None]:
    share = fault.size / (1 + fault.size)
    command = ["taskset", "-c", core_of(fault.rank), sys.executable, FOLDER / "busy_neighbour.py", share,
               fault.every]
    with subprocess.Popen([str(word) for word in command]) as neighbour:
        try:
            yield
            if neighbour.poll() is not None:
                raise Failed("the busy neighbour ended before the job")
        finally:
            neighbour.kill()


def unevenness(run: Run) -> float:
    """By what share the slower core lagged, as a mean over the parts of the run."""
    first, second = ([float(word) for word in line.split()[1:]]
                     for line in run.stdout.splitlines() if line.startswith("probes"))
    return statistics.mean(max(pair) / min(pair) - 1 for pair in zip(first, second))


def record(bench: Bench, case: Case, program: Program) -> Run:
    lengthening = sum(fault.size / fault.every for fault in case.faults)
    steps = round(RUN_SECONDS / program.step_seconds / (1 + lengthening))
    own = [fault for fault in case.faults if fault.place != BUSY_NEIGHBOUR]
    job = pinned_job(bench, 2, [*program.command, steps, *map(Fault.argument, own)], bench.recording())
    with contextlib.ExitStack() as neighbours:
        for fault in case.faults:
            if fault not in own:
                neighbours.enter_context(busy_neighbour(fault))
        run = bench.run(*job)
    for fault in own:
        if run.figure(fault.place.name) <= 0:
            raise Failed(f"the {case.language} program did not plant {fault}")
    if bench.cases:
        print(shlex.join(map(str, job)), run.stdout, sep="\n")
    return run


def findings_of(bench: Bench) -> list[Finding]:
    analysis = bench.run(bench.tarry, "analyze", "trace", "-o", bench.fresh("out"))
    if bench.cases:
        print(analysis.stdout)
    return list(bench.report()["findings"])


def print_case(bench: Bench, number: int, case: Case, findings: list[Finding]) -> None:
    planted = " and ".join(map(str, case.faults)) or "no fault"
    judged = findings[:len(case.faults)] if case.faults else [one for one in findings if "function" in one]
    said = " and ".join(f"{one.get('reason')} in {one.get('function', 'no function')} on ranks "
                        f"{one.get('ranks')} ({one['id']}, {one['gain_seconds']:.2f} s)" for one in judged)
    print(f"  {'right' if case.is_right(findings) else 'wrong'}: --seed {bench.seed} --case {number}: "
          f"{case.language}, {planted}; found {said or 'nothing'}", flush=True)


def show_shares(bench: Bench, verdicts: list[tuple[Case, bool]]) -> None:
    def show(group: str, belongs: Callable[[Case], bool], at_least: Optional[float] = None) -> None:
        rights = [right for case, right in verdicts if case.faults and belongs(case)]
        if rights:
            bench.show(f"diagnosis, {group}: {sum(rights)} of {len(rights)} right",
                       100 * sum(rights) / len(rights), "%", at_least=at_least)

    show("all faults", lambda case: True, at_least=95)
    for reason in "work", "io", "blocked", "kernel", "preempted":
        show(reason, lambda case: [fault.place.reason for fault in case.faults] == [reason])
    show("two at once", lambda case: len(case.faults) == 2)
    for language in PLACES:
        show(language, lambda case: case.language == language)
    blames = [not right for case, right in verdicts if not case.faults]
    if blames:
        bench.show(f"diagnosis, {len(blames)} with no fault: blame a function", sum(blames), "runs",
                   at_most=0)


@row
def diagnosis(bench: Bench) -> None:
    """planted faults whose rank, function and reason the top finding names"""
    cases = draw_cases(bench.seed)
    if any(number not in range(len(cases)) for number in bench.cases):
        raise Failed(f"the cases are 0 to {len(cases) - 1}")
    program_in = functools.cache(functools.partial(prepare, bench))
    verdicts, uneven = [], 0
    for number in bench.cases or range(0, len(cases), 10 if bench.quick else 1):
        case = cases[number]
        uneven += unevenness(record(bench, case, program_in(case.language))) > UNEVEN_CORES
        findings = findings_of(bench)
        verdicts.append((case, case.is_right(findings)))
        if bench.cases or not case.is_right(findings):
            print_case(bench, number, case, findings)
    show_shares(bench, verdicts)
    bench.show(f"diagnosis: the two cores differed by over {UNEVEN_CORES:.0%}", uneven, "runs")
