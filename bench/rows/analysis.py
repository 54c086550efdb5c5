"""How fast and how small the analysis is. Every result is also checked against the trace's known totals."""
import json
import resource
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from measure import Bench, Failed, Figures, Word, row
from rivals import scorep_build, scout

MEGABYTE = 1 << 20


@dataclass
class Trace:
    folder: Path
    ranks: int
    totals: Figures

    def read(self, bench: Bench) -> Figures:
        run = bench.run(bench.workload("read_floor"), self.folder / "traces.otf2", self.ranks)
        return {"seconds": run.seconds, "events": int(run.stdout)}

    def analyze(self, bench: Bench, *options: Word, processes: int = 2) -> Figures:
        figures = bench.analyze(self.folder, *options, processes=processes)
        report = bench.report()
        found = {pattern["id"]: pattern["seconds"] for pattern in report["patterns"]}
        for pattern, seconds in self.totals.items():
            if abs(found.get(pattern, 0) - seconds) > 1e-6:
                raise Failed(f"{pattern} is {found.get(pattern, 0)} s instead of {seconds} s")
        if not report["complete"]:
            raise Failed(f"the report is incomplete: {report['warnings']}")
        return figures


def halo_trace(bench: Bench, ranks: int, steps: int, one_sided: bool = True) -> Trace:
    folder = bench.fresh(f"halo-{ranks}-{steps}")
    run = bench.run(bench.workload("halo_trace"), folder, ranks, steps,
                    env={"HALO_RMA": 1} if one_sided else {})
    totals = json.loads(run.stdout)
    del totals["events"]
    return Trace(folder, ranks, totals)


def shape_trace(bench: Bench, shape: str, ranks: int, steps: int) -> Trace:
    folder = bench.fresh(f"{shape}-{ranks}-{steps}")
    run = bench.run(bench.workload("shape_trace"), folder, shape, ranks, steps)
    return Trace(folder, ranks, json.loads(run.stdout))


def against_floor(bench: Bench, work: str, trace: Trace, limit: float,
                  more: dict[str, Callable[[], Figures]]) -> None:
    """Time, memory and the gain from a second process. `more` are other tools' analyses."""
    medians = bench.interleave_figures({
        "floor": lambda: trace.read(bench),
        "two": lambda: trace.analyze(bench),
        "one": lambda: trace.analyze(bench, processes=1),
        **more
    })
    floor, one, two = medians["floor"], medians["one"], medians["two"]
    bench.show(f"{work}: 2 processes", two["seconds"], "s", ("read_floor", floor["seconds"]), at_most=limit,
               others=[(name, medians[name]["seconds"]) for name in more])
    bench.show(f"{work}: 1 process", one["seconds"], "s", ("2 processes", two["seconds"]), at_least=1.6)
    bench.show(f"{work}: memory per event", two["all"] / floor["events"], "B", at_most=24,
               others=[(name, medians[name]["all"] / floor["events"]) for name in more])


@row
def halo(bench: Bench) -> None:
    """messages and reductions on 16 ranks"""
    steps = bench.size(60_000)
    against_floor(bench, f"halo 16 x {steps}", halo_trace(bench, 16, steps, one_sided=False), 6, {})


@row
def halo_rma(bench: Bench) -> None:
    """the same with puts and fences"""
    steps = bench.size(60_000)
    against_floor(bench, f"halo with RMA 16 x {steps}", halo_trace(bench, 16, steps), 4, {})


@row
def chatter_trace(bench: Bench) -> None:
    """Tarry's own recording of chatter"""
    steps = bench.size(1_000_000)
    bench.traced(2, bench.workload("chatter"), steps)
    more: dict[str, Callable[[], Figures]] = {}
    if shutil.which("scout.mpi") and shutil.which("scorep"):
        scorep_build(bench, "chatter")(2, steps)
        more["Scalasca"] = lambda: scout(bench, 2, bench.scratch / "scorep")
    against_floor(bench, f"chatter {steps}", Trace(bench.scratch / "trace", 2, {}), 4, more)


@row
def wide(bench: Bench) -> None:
    """32,768 ranks, with at most 1,024 open files"""
    ranks = bench.size(32_768)
    trace = halo_trace(bench, ranks, 30)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, hard), hard))
    try:
        against_floor(bench, f"halo with RMA {ranks} x 30", trace, 4, {})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def show_growth(bench: Bench, work: str, small: Trace, large: Trace) -> None:
    """`large` has ten times the events."""
    medians = bench.interleave_figures({
        "small": lambda: small.analyze(bench),
        "floor": lambda: large.read(bench),
        "large": lambda: large.analyze(bench)
    })
    bench.show(f"{work}: time", medians["large"]["seconds"], "s", ("a tenth", medians["small"]["seconds"]),
               at_most=12, others=[("read_floor", medians["floor"]["seconds"])])
    bench.show(f"{work}: memory", medians["large"]["all"] / MEGABYTE, "MiB",
               ("a tenth", medians["small"]["all"] / MEGABYTE), at_most=12)
    for trace in small, large:
        shutil.rmtree(trace.folder)


@row
def growth(bench: Bench) -> None:
    """ten times the steps, and ten times the ranks"""
    steps, ranks = bench.size(6000), bench.size(3200)
    show_growth(bench, f"halo, {10 * steps} steps", halo_trace(bench, 16, steps),
                halo_trace(bench, 16, 10 * steps))
    show_growth(bench, f"halo, {10 * ranks} ranks", halo_trace(bench, ranks, 30),
                halo_trace(bench, 10 * ranks, 30))


@row
def shapes(bench: Bench) -> None:
    """many communicators, all-to-all, master, pipeline and lock, at ten times the steps"""
    for shape, ranks, steps in (("communicators", 16, 2500), ("all-to-all", 64, 50), ("master", 64, 1500),
                                ("pipeline", 64, 3000), ("locks", 64, 2000)):
        steps = bench.size(steps)
        show_growth(bench, f"{shape}, {ranks} x {10 * steps}", shape_trace(bench, shape, ranks, steps),
                    shape_trace(bench, shape, ranks, 10 * steps))


@row
def wide_shapes(bench: Bench) -> None:
    """the master, the pipeline and the lock at ten times the ranks"""
    steps = bench.size(1000)
    for shape in "master", "pipeline", "locks":
        show_growth(bench, f"{shape}, 800 x {steps}", shape_trace(bench, shape, 80, steps),
                    shape_trace(bench, shape, 800, steps))


@row
def memory_cap(bench: Bench) -> None:
    """--memory at a quarter of what the analysis takes without it"""
    trace = halo_trace(bench, 16, 30_000 if bench.quick else 120_000)
    cap = int(trace.analyze(bench)["largest"] / 4 / MEGABYTE)
    results = {}

    def analyze(name: str, *options: Word) -> Figures:
        figures = trace.analyze(bench, *options)
        results[name] = bench.report()
        return figures

    medians = bench.interleave_figures({"free": lambda: analyze("free"),
                                        "capped": lambda: analyze("capped", "--memory", f"{cap}M")})
    if any(results["free"][field] != results["capped"][field] for field in ("seconds", "counts", "patterns")):
        raise Failed("--memory changed the result")
    bench.show(f"--memory {cap}M: largest process", medians["capped"]["largest"] / MEGABYTE, "MiB",
               ("cap", cap), at_most=1, others=[("without", medians["free"]["largest"] / MEGABYTE)])
    bench.show(f"--memory {cap}M: time", medians["capped"]["seconds"], "s",
               ("without", medians["free"]["seconds"]))
