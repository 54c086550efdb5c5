"""How well `tarry whatif` foretells a real change, and what asking costs."""
import json
import statistics
import subprocess
from contextlib import contextmanager
from typing import Iterator

from changed_programs import Case, Job, combustion_cases, lammps_cases
from measure import Bench, Failed, Figures, Missing, Run, need, row
from pinned import core_of, pinned_job

OVER_TCP = {"OMPI_MCA_btl": "tcp,self", "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_opal_event_include": "poll"}


@contextmanager
def rival() -> Iterator[None]:
    command = [need("taskset"), "-c", str(core_of(1)), "sh", "-c", "while :; do :; done"]
    with subprocess.Popen(command) as loop:
        try:
            yield
        finally:
            loop.kill()


def run_job(bench: Bench, job: Job, recorded: bool) -> Run:
    env = dict(bench.recording()) if recorded else {"LD_PRELOAD": bench.workload("libwall_time.so")}
    if job.link:
        (bench.scratch / "link").unlink(missing_ok=True)
        env.update(OVER_TCP, LD_PRELOAD=f"{env['LD_PRELOAD']}:{bench.workload('libslow_link.so')}",
                   LINK_FILE=bench.scratch / "link", LINK_LATENCY=job.link.latency * 1e9,
                   LINK_BANDWIDTH=job.link.bandwidth)
    if not job.has_rival:
        return bench.run(*pinned_job(bench, 2, job.command, env))
    with rival():
        return bench.run(*pinned_job(bench, 2, job.command, env))


def measure_case(bench: Bench, case: Case) -> Figures:
    checksums = set()

    def run(job: Job, recorded: bool) -> Run:
        done = run_job(bench, job, recorded)
        checksums.add(done.figure("checksum") if case.same_result else 0)
        return done

    def predict() -> Figures:
        run(case.before, True)
        answer = json.loads(bench.run(bench.tarry, "whatif", "trace", *case.question, "-f", "json").stdout)
        return {key: answer[key] for key in ("wall", "predicted_wall", "low", "high")}

    def change() -> Figures:
        lines = run(case.after, False).stdout.splitlines()
        return {"real": max(float(line.split()[1]) for line in lines if line.startswith("seconds "))}

    medians = bench.interleave_figures({"predicted": predict, "changed": change})
    if len(checksums) > 1:
        raise Failed(f"the change in '{case.name}' changed the program's result")
    return {**medians["predicted"], **medians["changed"]}


@row
def prediction(bench: Bench) -> None:
    """run times that whatif predicts, against those of programs that were really changed"""
    if bench.flavor != "openmpi":
        raise Missing("its link works with Open MPI only")
    cases = combustion_cases(bench)
    try:
        cases += lammps_cases(bench)
    except Missing as reason:
        print(f"prediction: without LAMMPS, {reason}", flush=True)
    errors, inside = [], 0
    for number, case in enumerate(cases, 1):
        if bench.cases and number not in bench.cases:
            continue
        found = measure_case(bench, case)
        errors.append(100 * abs(found["predicted_wall"] / found["real"] - 1))
        inside += found["low"] <= found["real"] <= found["high"]
        bench.show(f"{number}. {case.name}", found["predicted_wall"], "s", ("changed", found["real"]),
                   others=[("before", found["wall"]), ("low", found["low"]), ("high", found["high"])])
    bench.show("prediction: median error", statistics.median(errors), "%", at_most=3)
    bench.show("prediction: worst error", max(errors), "%", at_most=10)
    bench.show(f"prediction: {inside} of {len(errors)} in their range", 100 * inside / len(errors), "%",
               at_least=83)


@row
def whatif_cost(bench: Bench) -> None:
    """the time of whatif with one change and with ten, against that of an analysis"""
    bench.traced(2, bench.workload("chatter"), bench.size(1000000))
    one = ["--balance", "main"]
    ten = [*one, "--speed-up", "main=2", "--speed-up", "MPI_Allreduce=2", "--remove", "MPI_Allreduce",
           "--latency", "+1us", "--latency", "+10us", "--latency", "+100us", "--bandwidth", "2",
           "--bandwidth", "0.5", "--no-preemption"]
    medians = bench.interleave({
        "analysis": lambda: bench.mpirun(2, bench.tarry, "analyze", "trace", "-q").seconds,
        "one": lambda: bench.mpirun(2, bench.tarry, "whatif", "trace", *one).seconds,
        "ten": lambda: bench.mpirun(2, bench.tarry, "whatif", "trace", *ten).seconds})
    bench.show("whatif, one change", medians["one"], "s", ("analysis", medians["analysis"]), at_most=1.5)
    bench.show("whatif, ten changes, together and each alone", medians["ten"], "s",
               ("analysis", medians["analysis"]), at_most=2)
