"""Surveys against full traces of the same programs, and what a survey costs."""
import math
import re
import subprocess
import threading
from collections import Counter
from pathlib import Path
from typing import Any, Sequence

from changed_programs import LAMMPS_INPUT
from measure import Bench, Failed, Figures, Missing, Settings, Word, folder_bytes, need, row
from pinned import pinned_job

BUDGET = 512 << 10
SURVEY = {"TARRY_MODE": "survey", "TARRY_BUDGET": BUDGET}
AT_REST = ["-var", "v", 0, "-var", "w", 0]


def lammps(bench: Bench, steps: int) -> list[Word]:
    """The example for `fix balance`, without it."""
    if not LAMMPS_INPUT.exists():
        raise Missing("lammps-examples is not installed")
    text = re.sub(r"(?m)^(fix +10|thermo_style) .*", "", LAMMPS_INPUT.read_text())
    path = bench.scratch / "in.unbalanced"
    path.write_text(re.sub(r"(?m)^run.*", f"run {bench.size(steps)}", text))
    return [need("lmp"), "-in", path, "-log", "none", "-screen", "none"]


def programs(bench: Bench) -> list[tuple[str, list[Word]]]:
    long_run = bench.workload("long_run")
    return [("LAMMPS, a drop in flight", lammps(bench, 160000)),
            ("LAMMPS, a drop at rest", [*lammps(bench, 170000), *AT_REST, "-var", "d", 30]),
            ("a one-sided solver", [long_run, "solver", bench.size(150000)]),
            ("a drifting imbalance", [long_run, "drift", bench.size(300000)]),
            ("a checkpoint in 1,000 steps", [long_run, "checkpoint", bench.size(300000)]),
            ("steps of 5 s", [long_run, "slow", bench.size(4)])]


def top_finding(report: Any) -> list[str]:
    """Once for each rank that it names: one with a minor share is named in some runs, and not in others."""
    first = report["findings"][0] if report["findings"] else {"id": "none", "ranks": []}
    place = first.get("function") or "".join(first.get("path", [])[-1:])
    return [f"{first['id']} {place} on {rank}" for rank in first["ranks"]]


def compare(bench: Bench, name: str, command: Sequence[Word]) -> tuple[float, bool]:
    """Returns the error in points of the run, and whether most runs of both sides have one top finding."""
    tops: dict[str, Counter[str]] = {"trace": Counter(), "survey": Counter()}

    def measure(side: str) -> Figures:
        settings = {**bench.recording(), **(SURVEY if side == "survey" else {})}
        bench.run(*pinned_job(bench, 2, command, settings))
        size = folder_bytes(bench.scratch / "trace") / 2
        bench.analyze(bench.scratch / "trace", "-q")
        report = bench.report()
        tops[side].update(top_finding(report))
        total = report["seconds"]["total"]
        return {"waiting": 100 * report["seconds"]["waiting"] / total, "size": size / BUDGET,
                "uncertainty": 100 * report.get("survey", {}).get("uncertainty", 0) / total}

    medians = bench.interleave_figures({"trace": lambda: measure("trace"),
                                        "survey": lambda: measure("survey")})
    trace, survey = medians["trace"], medians["survey"]
    bench.show(f"{name}: waiting", survey["waiting"], "%", ("full trace", trace["waiting"]))
    print(f"    uncertain by {survey['uncertainty']:.1f} points; the trace takes {trace['size']:.0f} budgets")
    for side, found in tops.items():
        print(f"    {side}:", "; ".join(f"{count} x {top}" for top, count in found.most_common()), flush=True)
    agree = any(all(2 * found[top] > bench.repeats for found in tops.values()) for top in tops["trace"])
    return abs(survey["waiting"] - trace["waiting"]), agree


@row
def survey(bench: Bench) -> None:
    """the waiting and the top finding of surveys, against those of full traces"""
    outcomes = [compare(bench, *program) for number, program in enumerate(programs(bench), 1)
                if not bench.cases or number in bench.cases]
    bench.show("survey: worst error of the waiting", max(error for error, _ in outcomes), "points", at_most=3)
    bench.show("survey: the same top finding", 100 * sum(same for _, same in outcomes) / len(outcomes), "%",
               at_least=100)


def peak_bytes(bench: Bench, command: Sequence[Word]) -> Figures:
    """Of a survey's folder, for each rank, while the job runs and at its end."""
    sizes, done = [0], threading.Event()

    def watch(folder: Path) -> None:
        while not done.wait(0.002):
            du = subprocess.run(["du", "-sb", folder], capture_output=True, text=True).stdout
            sizes.append(int(du.split()[0]) if du else 0)

    settings = {**bench.recording(), **SURVEY}
    watcher = threading.Thread(target=watch, args=[bench.scratch / "trace"])
    watcher.start()
    try:
        bench.mpirun(2, *command, env=settings)
    finally:
        done.set()
        watcher.join()
    if max(sizes) == 0:
        raise Failed("the survey's folder was never seen")
    return {"peak": max(sizes) / 2048, "end": folder_bytes(bench.scratch / "trace") / 2048}


def share_beside_lammps(bench: Bench, job: list[Word], settings: Settings) -> Figures:
    """In percent of the ranks' samples, which stays the same when the machine's speed wanders."""
    run = bench.run(need("perf"), "record", "-F", 2000, "-o", "perf.data", *bench.launch_line(2, settings),
                    *job)
    lines = bench.run("perf", "report", "-i", "perf.data", "--stdio", "--sort", "comm,dso", "-n").stdout
    entries = re.findall(r"(?m)^ +\S+% +(\d+) +(\S+) +(\S+)", lines)
    samples = [(int(count), file) for count, thread, file in entries if thread != bench.launcher.name]
    own = sum(count for count, file in samples if re.match("liblammps|libmpi|libopen-|mca_", file))
    return {"share": 100 * (1 - own / sum(count for count, _ in samples)), "seconds": run.seconds}


def interrupted_share(bench: Bench, seconds: int, settings: Settings) -> float:
    """In percent of a rank's time. The interrupt that takes a sample is hidden from perf."""
    run = bench.run(*pinned_job(bench, 1, [bench.workload("gaps"), seconds], settings))
    return 100 * run.figure("interrupts")


@row
def survey_cost(bench: Bench) -> None:
    """a survey's space, and the time that it adds to LAMMPS"""
    short, long = (peak_bytes(bench, [bench.workload("long_run"), "churn", bench.size(steps)])
                   for steps in (10000, 100000))
    bench.show("space with new communicators, at ten times the steps", long["end"], "KiB",
               ("short", short["end"]), at_most=1.01)
    bench.show("its peak", long["peak"], "KiB", ("budget", BUDGET / 1024), at_most=1)

    def surveying() -> Settings:
        return {**bench.recording(), "TARRY_MODE": "survey"}

    def wide_lammps(steps: int) -> list[Word]:
        return [*lammps(bench, steps), "-var", "x", 250, "-var", "y", 100, "-var", "d", 100]

    def show_share(name: str, job: list[Word]) -> None:
        runs = bench.interleave_figures({"untraced": lambda: share_beside_lammps(bench, job, {}),
                                         "survey": lambda: share_beside_lammps(bench, job, surveying())})
        seconds = math.ceil(runs["survey"]["seconds"])
        lost = bench.interleave({"untraced": lambda: interrupted_share(bench, seconds, {}),
                                 "survey": lambda: interrupted_share(bench, seconds, surveying())})
        code = runs["survey"]["share"] - runs["untraced"]["share"]
        interrupts = max(lost["survey"] - lost["untraced"], 0)
        bench.show(f"{name}: CPU time added", code + interrupts, "%", at_most=1,
                   others=[("outside it and MPI", code), ("interrupts", interrupts)])

    job = wide_lammps(4000)
    times = bench.interleave({"untraced": lambda: bench.mpirun(2, *job).seconds,
                              "survey": lambda: bench.mpirun(2, *job, env=surveying()).seconds,
                              "again": lambda: bench.mpirun(2, *job).seconds})
    bench.show("LAMMPS, the whole job", times["survey"], "s", ("untraced", times["untraced"]), at_most=1.01,
               others=[("untraced again", times["again"])])
    show_share("LAMMPS", job)  # it fits its budget, and so has every call recorded
    # In flight, the drop would lose atoms at the wall.
    show_share("five times the steps", [*wide_lammps(20000), *AT_REST])
