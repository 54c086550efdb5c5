"""Pairs of jobs that differ by one real change, and the question to `tarry whatif` that stands for it."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional, Sequence

from measure import Bench, Missing, Word, need

COMBUSTION = Path(__file__).parent / "workloads/combustion.c"
LAMMPS_INPUT = Path("/usr/share/lammps/examples/balance/in.balance")


@dataclass
class Link:
    latency: float = 0  # seconds
    bandwidth: float = 1e10  # bytes a second


@dataclass
class Job:
    command: Sequence[Word]
    link: Optional[Link] = None  # else shared memory
    has_rival: bool = False  # a busy process shares the core of rank 1


@dataclass
class Case:
    name: str
    before: Job
    after: Job
    question: Sequence[str] = field(default_factory=list)
    same_result: bool = True


def site_between_phases(function: str) -> str:
    lines = COMBUSTION.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if function in line and "between the phases" in line)
    return f"{COMBUSTION.name}:{number}"


def combustion_cases(bench: Bench) -> list[Case]:
    def job(steps: int = 200, link: Optional[Link] = None, has_rival: bool = False, **options: int) -> Job:
        words = [f"{name}={value}" for name, value in {"steps": bench.size(steps), **options}.items()]
        return Job([bench.workload("combustion"), *words], link, has_rival)

    def short_steps(link: Link, **options: int) -> Job:
        return job(1200, link, False, sweeps=1, iterations=2, **options)

    return [
        Case("balance a function", job(), job(shared=1), ["--balance", "react"]),
        Case("balance one whose load moves", job(front=10), job(front=10, shared=1), ["--balance", "react"]),
        Case("remove a checkpoint", job(checkpoints=10), job(), ["--remove", "checkpoint"]),
        Case("speed up the hot spot", job(), job(sweeps=4), ["--speed-up", "conduct=2"], False),
        Case("speed up one that others then hide", job(cooling=12), job(cooling=12, iterations=5),
             ["--speed-up", "react=4"], False),
        Case("drop a barrier", job(cooling=20, barrier=1), job(cooling=20),
             ["--drop-call", site_between_phases("MPI_Barrier")]),
        Case("drop a fence", job(cooling=20, fences=3), job(cooling=20, fences=2),
             ["--drop-call", site_between_phases("MPI_Win_fence")]),
        Case("add latency", short_steps(Link()), short_steps(Link(300e-6)), ["--latency", "+300us"]),
        Case("add latency, partly hidden", short_steps(Link(), overlap=1),
             short_steps(Link(1500e-6), overlap=1), ["--latency", "+1500us"]),
        Case("halve the bandwidth", short_steps(Link(0, 1e8), halo=6000),
             short_steps(Link(0, 5e7), halo=6000), ["--bandwidth", "0.5"]),
        Case("quadruple it, for large messages", job(link=Link(0, 1e8), halo=60000),
             job(link=Link(0, 4e8), halo=60000), ["--bandwidth", "4"]),
        Case("take preemption out", job(has_rival=True), job(), ["--no-preemption"]),
        Case("three at once, with polling", job(polls=1, checkpoints=10), job(polls=1, shared=1, sweeps=4),
             ["--balance", "react", "--remove", "checkpoint", "--speed-up", "conduct=2"], False),
    ]


def lammps_cases(bench: Bench) -> list[Case]:
    if not LAMMPS_INPUT.exists():
        raise Missing("lammps-examples is not installed")

    def job(balanced: bool, link: Optional[Link] = None) -> Job:
        text = re.sub(r"(?m)^run.*", f"run {bench.size(4000)}", LAMMPS_INPUT.read_text())
        path = bench.scratch / f"in.balanced-{balanced}"
        path.write_text(text if balanced else re.sub(r"(?m)^(fix +10|thermo_style) .*", "", text))
        sizes = ["-var", "x", 250, "-var", "y", 100, "-var", "d", 100]
        return Job([need("lmp"), "-in", path, "-log", "none", "-screen", "none", *sizes], link)

    return [
        Case("LAMMPS: add fix balance", job(False), job(True), ["--balance", "Verlet::run"], False),
        Case("LAMMPS: add latency", job(True, Link()), job(True, Link(100e-6)), ["--latency", "+100us"],
             False),
    ]
