"""How fast and how small the analysis is. Every result is also checked against the trace's known totals."""
import contextlib
import json
import os
import re
import resource
import shutil
import statistics
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from measure import Bench, Failed, Figures, Missing, Word, row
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

    def analyze(self, bench: Bench, *options: Word, processes: int = 2,
                under: Sequence[Word] = ()) -> Figures:
        """`under` are words that run each process."""
        figures = bench.with_peak_memory(processes, *under, bench.tarry, "analyze", self.folder, "-o",
                                         bench.fresh("out"), *options)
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


def shape_trace(bench: Bench, shape: str, ranks: int, steps: int, hosts: int = 1) -> Trace:
    folder = bench.fresh(f"{shape}-{ranks}-{steps}-{hosts}")
    run = bench.run(bench.workload("shape_trace"), folder, shape, ranks, steps, hosts)
    return Trace(folder, ranks, json.loads(run.stdout))


def against_floor(bench: Bench, work: str, trace: Trace, more: dict[str, Callable[[], Figures]],
                  journal: Optional[Trace] = None) -> None:
    """Time, memory and the gain from a second process. `more` are other tools' analyses."""
    medians = bench.interleave_figures({
        "floor": lambda: trace.read(bench),
        "two": lambda: trace.analyze(bench),
        "one": lambda: trace.analyze(bench, processes=1),
        **({"journal": partial(journal.analyze, bench)} if journal else {}),
        **more
    })
    floor, one, two = medians["floor"], medians["one"], medians["two"]
    bench.show(f"{work}: 2 processes", two["seconds"], "s", ("read_floor", floor["seconds"]), at_most=1.2,
               others=[(name, medians[name]["seconds"]) for name in more])
    if journal:
        bench.show(f"{work}: 2 processes, from a journal", medians["journal"]["seconds"], "s",
                   ("read_floor", floor["seconds"]), at_most=0.8)
    bench.show(f"{work}: 1 process", one["seconds"], "s", ("2 processes", two["seconds"]), at_least=1.75)
    bench.show(f"{work}: memory per event", two["all"] / floor["events"], "B", at_most=12,
               others=[(name, medians[name]["all"] / floor["events"]) for name in more])


@row
def halo(bench: Bench) -> None:
    """messages and reductions on 16 ranks"""
    steps = bench.size(60_000)
    against_floor(bench, f"halo 16 x {steps}", halo_trace(bench, 16, steps, one_sided=False), {})


@row
def halo_rma(bench: Bench) -> None:
    """the same with puts and fences"""
    steps = bench.size(60_000)
    against_floor(bench, f"halo with RMA 16 x {steps}", halo_trace(bench, 16, steps), {})


@row
def chatter_trace(bench: Bench) -> None:
    """Tarry's own recording of chatter"""
    steps = bench.size(1_000_000)
    bench.traced(2, bench.workload("chatter"), steps)
    bench.traced(2, bench.workload("chatter"), steps, trace="journal", env={"TARRY_FORMAT": "journal"})
    more: dict[str, Callable[[], Figures]] = {}
    if shutil.which("scout.mpi") and shutil.which("scorep"):
        scorep_build(bench, "chatter")(2, steps)
        more["Scalasca"] = lambda: scout(bench, 2, bench.scratch / "scorep")
    against_floor(bench, f"chatter {steps}", Trace(bench.scratch / "trace", 2, {}), more,
                  Trace(bench.scratch / "journal", 2, {}))


@row
def wide(bench: Bench) -> None:
    """32,768 ranks, with at most 1,024 open files"""
    ranks = bench.size(32_768)
    trace = halo_trace(bench, ranks, 30)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, hard), hard))
    try:
        against_floor(bench, f"halo with RMA {ranks} x 30", trace, {})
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
    """the master, the pipeline, the lock and new communicators at ten times the ranks"""
    steps = bench.size(1000)
    for shape in "master", "pipeline", "locks", "split":
        show_growth(bench, f"{shape}, 800 x {steps}", shape_trace(bench, shape, 80, steps),
                    shape_trace(bench, shape, 800, steps))


@row
def chains(bench: Bench) -> None:
    """runs that are one long chain of waits, on 2 processes against 1"""
    for shape, ranks, steps in ("ping-pong", 4, 1_000_000), ("pipeline", 64, 30_000):
        trace = shape_trace(bench, shape, ranks, bench.size(steps))
        medians = bench.interleave_figures({"two": lambda: trace.analyze(bench),
                                            "one": lambda: trace.analyze(bench, processes=1)})
        bench.show(f"{shape}, {ranks} x {bench.size(steps)}: 2 processes", medians["two"]["seconds"], "s",
                   ("1 process", medians["one"]["seconds"]), at_most=1)


@row
def early_cycle(bench: Bench) -> None:
    """a ping-pong whose first two messages contradict each other, against a sound one"""
    sound, cycle = (shape_trace(bench, shape, 4, bench.size(500_000)) for shape in ("ping-pong", "cycle"))
    medians = bench.interleave_figures({"sound": lambda: sound.analyze(bench),
                                        "cycle": lambda: cycle.analyze(bench)})
    bench.show("an early cycle: largest process", medians["cycle"]["largest"] / MEGABYTE, "MiB",
               ("without", medians["sound"]["largest"] / MEGABYTE), at_most=1.1)


@row
def hosts(bench: Bench) -> None:
    """a trace of eight hosts, whose clocks must be checked, against the same of one"""
    one, eight = (shape_trace(bench, "all-to-all", 64, bench.size(1000), count) for count in (1, 8))
    medians = bench.interleave_figures({"one": lambda: one.analyze(bench),
                                        "eight": lambda: eight.analyze(bench)})
    bench.show("all-to-all on 8 hosts", medians["eight"]["seconds"], "s",
               ("1 host", medians["one"]["seconds"]), at_most=1.1)


def show_balance(bench: Bench, work: str, trace: Trace) -> None:
    processes = 64
    log = bench.scratch / "own_cpu"

    def analyze() -> Figures:
        log.unlink(missing_ok=True)
        figures = trace.analyze(bench, processes=processes,
                                under=["env", f"LD_PRELOAD={bench.workload('libown_cpu.so')}"])
        seconds = [float(word) for word in log.read_text().split()]
        return {**figures, "busiest": max(seconds), "mean": statistics.mean(seconds)}

    medians = bench.interleave_figures({work: analyze})[work]
    bench.show(f"{work}: most CPU time", medians["busiest"], "s", ("mean", medians["mean"]), at_most=1.5)
    bench.show(f"{work}: most memory", medians["largest"] / MEGABYTE, "MiB",
               ("mean", medians["all"] / processes / MEGABYTE), at_most=1.5)


@row
def balance(bench: Bench) -> None:
    """on 64 processes, the busiest one's CPU time outside MPI and its memory, against the mean"""
    ranks, steps = bench.size(32_768), bench.size(10_000)
    show_balance(bench, f"halo with RMA {ranks} x 30", halo_trace(bench, ranks, 30))
    show_balance(bench, f"straggler, 512 x {steps}", shape_trace(bench, "straggler", 512, steps))


@row
def million(bench: Bench) -> None:
    """1,048,576 ranks, once; the trace has two million files"""
    ranks = bench.size(1 << 20)
    trace = halo_trace(bench, ranks, 4)
    figures = trace.analyze(bench)
    bench.show(f"halo with RMA {ranks} x 4: memory", figures["all"] / 1e9, "GB", at_most=8)
    bench.show(f"halo with RMA {ranks} x 4: 2 processes", figures["seconds"], "s")
    shutil.rmtree(trace.folder)


@contextlib.contextmanager
def memory_cgroup(limit: int) -> Iterator[Path]:
    """A new group within this process's own, which counts the page cache too."""
    own = re.search(r"(?m)^\d+:memory:/(.*)", Path("/proc/self/cgroup").read_text())
    if not own:
        raise Missing("there is no memory controller of cgroup v1")
    group = Path("/sys/fs/cgroup/memory", own[1], f"tarry-bench-{os.getpid()}")
    try:
        group.mkdir()
    except OSError as error:
        raise Missing(f"cannot make a cgroup: {error}")
    try:
        (group / "memory.limit_in_bytes").write_text(str(limit))
        yield group
    finally:
        group.rmdir()


def capped_trace(bench: Bench) -> tuple[Trace, int]:
    """With a quarter of the MiB that a process takes for it."""
    trace = halo_trace(bench, 16, 30_000 if bench.quick else 120_000)
    return trace, int(trace.analyze(bench)["largest"] / 4 / MEGABYTE)


def against_uncapped(bench: Bench, trace: Trace, cap: int, under: Sequence[Word] = ()) -> dict[str, Figures]:
    results = {}

    def analyze(name: str, *options: Word) -> Figures:
        figures = trace.analyze(bench, *options, under=under if options else ())
        results[name] = bench.report()
        return figures

    medians = bench.interleave_figures({"free": lambda: analyze("free"),
                                        "capped": lambda: analyze("capped", "--memory", f"{cap}M")})
    if any(results["free"][field] != results["capped"][field] for field in ("seconds", "counts", "patterns")):
        raise Failed("--memory changed the result")
    return medians


@row
def memory_cap(bench: Bench) -> None:
    """--memory at a quarter of what the analysis takes without it"""
    trace, cap = capped_trace(bench)
    medians = against_uncapped(bench, trace, cap)
    bench.show(f"--memory {cap}M: largest process", medians["capped"]["largest"] / MEGABYTE, "MiB",
               ("cap", cap), at_most=1, others=[("without", medians["free"]["largest"] / MEGABYTE)])
    bench.show(f"--memory {cap}M: time", medians["capped"]["seconds"], "s",
               ("without", medians["free"]["seconds"]))


@row
def memory_in_cgroup(bench: Bench) -> None:
    """the same in a cgroup that allows the two processes no more, with their scratch files' pages"""
    trace, cap = capped_trace(bench)
    with memory_cgroup(2 * cap * MEGABYTE) as group:
        medians = against_uncapped(bench, trace, cap,
                                   ["sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs"])
        peak = int((group / "memory.max_usage_in_bytes").read_text())
    bench.show(f"--memory {cap}M in a cgroup of {2 * cap} MiB: its peak", peak / MEGABYTE, "MiB",
               ("without", medians["free"]["all"] / MEGABYTE))
    bench.show(f"--memory {cap}M in a cgroup of {2 * cap} MiB: time", medians["capped"]["seconds"], "s",
               ("without", medians["free"]["seconds"]))
