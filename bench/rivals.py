"""Score-P and Scalasca, for the machines that have them."""
from pathlib import Path
from typing import Callable

from measure import Bench, Figures, Run, Word, need


def scorep_build(bench: Bench, workload: str) -> Callable[[int, Word], Run]:
    """Relinks a workload for MPI tracing alone. The result runs it, and leaves its archive in scorep/."""
    program = bench.scratch / f"{workload}-scorep"
    source = Path(__file__).parent / f"workloads/{workload}.c"
    mpicc = bench.launcher.with_name(bench.launcher.name.replace("mpirun", "mpicc"))
    bench.run(need("scorep"), "--nocompiler", "--mpp=mpi", mpicc, "-O2", "-g", source.resolve(), "-o",
              program)

    def run(ranks: int, argument: Word) -> Run:
        return bench.mpirun(ranks, program, argument, env={
            "SCOREP_ENABLE_TRACING": "true", "SCOREP_ENABLE_PROFILING": "false", "SCOREP_TOTAL_MEMORY": "1G",
            "SCOREP_EXPERIMENT_DIRECTORY": bench.fresh("scorep")})

    return run


def scout(bench: Bench, ranks: int, trace: Path) -> Figures:
    """Scalasca's analyzer, which needs one process per traced rank."""
    for earlier_result in trace.glob("scout.*"):
        earlier_result.unlink()
    return bench.with_peak_memory(ranks, need("scout.mpi"), trace / "traces.otf2")


def under_eztrace(bench: Bench, *command: Word) -> Run:
    return bench.mpirun(2, need("eztrace"), "-t", bench.flavor, "-o", bench.fresh("eztrace"), *command)
