"""The programs of workloads/faulty/, and the faults that each can be given."""
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from measure import Bench, Word, need
from pinned import pinned_job

FOLDER = Path(__file__).resolve().parent / "workloads/faulty"
PYTHON = "/usr/bin/python3"


@dataclass(frozen=True)
class Place:
    name: str  # in the program's arguments
    function: Optional[str]
    reason: str


PLACES = {
    "C": [
        Place("forces", "pair_forces", "work"),
        Place("stencil", "diffuse", "work"),
        Place("deep", "react", "work"),
        Place("inlined", "moment", "work"),
        Place("write", "write_checkpoint", "io"),
        Place("fwrite", "write_snapshot", "io"),
        Place("read", "read_table", "io"),
        Place("fread", "read_table", "io"),
        Place("deep-sleep", "react", "blocked"),
        Place("lock", "tally", "blocked"),
        Place("inlined-pages", "grow_mesh", "kernel"),
        Place("system-calls", "draw_noise", "kernel"),
    ],
    "Fortran": [
        Place("radiation", "radiate", "work"),
        Place("stencil", "conduct", "work"),
        Place("deep", "entropy", "work"),
        Place("contained", "roughness", "work"),
        Place("write", "write_restart", "io"),
        Place("deep-write", "entropy", "io"),
        Place("read", "read_sources", "io"),
        Place("sleep", "await_coupler", "blocked"),
        Place("pages", "remesh", "kernel"),
        Place("system-calls", "draw_noise", "kernel"),
    ],
    "Python": [
        Place("forces", "attract", "work"),
        Place("numpy", "spread", "work"),
        Place("pure", "count_crowded", "work"),
        Place("deep", "solve_growth", "work"),
        Place("write", "save_state", "io"),
        Place("read", "load_table", "io"),
        Place("deep-sleep", "solve_growth", "blocked"),
        Place("lock", "tally", "blocked"),
        Place("pages", "grow_grid", "kernel"),
        Place("system-calls", "draw_noise", "kernel"),
    ],
}


@dataclass
class Program:
    command: list[Word]
    step_seconds: float


def prepare(bench: Bench, language: str) -> Program:
    """Builds the program if need be, and times a step, so that runs last as long on any machine."""
    command: list[Word]
    if language == "Fortran":
        wrapper = bench.launcher.with_name(bench.launcher.name.replace("mpirun", "mpifort"))
        bench.run(need(str(wrapper)), "-O2", "-g", FOLDER / "heat.f90", bench.workload("libplanted.a"),
                  "-o", "heat")
        command = [bench.scratch / "heat"]
    elif language == "Python":
        command = [need(PYTHON), "-B", FOLDER / "swarm.py"]
    else:
        command = [bench.workload("particles")]
    return Program(command, bench.run(*pinned_job(bench, 2, [*command, 20])).figure("step"))
