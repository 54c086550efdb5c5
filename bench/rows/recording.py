"""What recording costs the job."""
import json
import re
import shutil
from pathlib import Path
from typing import Callable

from measure import Bench, Failed, Figures, Missing, Run, Settings, Word, folder_bytes, need, row
from rivals import scorep_build, under_eztrace

CHATTER_STEPS = 1_000_000
CALLS_PER_STEP = 4


def added_per_call(bench: Bench, sides: dict[str, Callable[[], Run]]) -> Figures:
    """Nanoseconds per call over those of the side "untraced"."""
    def per_call(side: Callable[[], Run]) -> Callable[[], float]:
        return lambda: side().figure("ns_per_call")

    medians = bench.interleave({name: per_call(side) for name, side in sides.items()})
    return {
        name: value - (0 if name == "untraced" else medians["untraced"])
        for name, value in medians.items()
    }


@row
def whole_job(bench: Bench) -> None:
    """time added to the whole chatter job, in each mode"""
    command = bench.workload("chatter"), bench.size(CHATTER_STEPS)
    modes: dict[str, tuple[Settings, float]] = {
        "OTF2": ({}, 0.5), "journal": ({"TARRY_FORMAT": "journal"}, 0.3),
        "profile": ({"TARRY_MODE": "profile"}, 0.25), "survey": ({"TARRY_MODE": "survey"}, 0.25)}

    def recorded(settings: Settings) -> Callable[[], float]:
        return lambda: bench.traced(2, *command, env=settings).seconds

    seconds = bench.interleave({"untraced": lambda: bench.mpirun(2, *command).seconds,
                                "EZTrace": lambda: under_eztrace(bench, *command).seconds,
                                **{name: recorded(settings) for name, (settings, _) in modes.items()}})
    for name, (_, limit) in modes.items():
        bench.show(f"chatter, {name}: added to the whole job", seconds[name] - seconds["untraced"], "s",
                   ("EZTrace", seconds["EZTrace"] - seconds["untraced"]), at_most=limit,
                   others=[("untraced", seconds["untraced"])])


@row
def chatter(bench: Bench) -> None:
    """time added per call, with and without call paths, and under a deep stack"""
    command = bench.workload("chatter"), bench.size(CHATTER_STEPS)
    sides = {
        "untraced": lambda: bench.mpirun(2, *command),
        "full": lambda: bench.traced(2, *command),
        "off": lambda: bench.traced(2, *command, env={"TARRY_CALLPATHS": "off"}),
        "deep": lambda: bench.traced(2, *command, 30),
        "EZTrace": lambda: under_eztrace(bench, *command),
    }
    if shutil.which("scorep"):
        instrumented = scorep_build(bench, "chatter")
        sides["Score-P"] = lambda: instrumented(2, command[1])
    added = added_per_call(bench, sides)
    eztrace = "EZTrace", added["EZTrace"]
    others = [(name, added[name]) for name in ("untraced", "Score-P") if name in added]
    bench.show("chatter: added per call", added["full"], "ns", eztrace, at_most=0.5, others=others)
    bench.show("chatter: added per call, no call paths", added["off"], "ns", eztrace, at_most=0.3)
    bench.show("chatter: added per call, 30 frames deep", added["deep"], "ns", ("shallow", added["full"]),
               at_most=2)


@row
def put_flush(bench: Bench) -> None:
    """time added per one-sided call"""
    command = bench.workload("put_flush"), bench.size(2_000_000)
    added = added_per_call(bench, {"untraced": lambda: bench.mpirun(2, *command),
                                   "traced": lambda: bench.traced(2, *command)})
    bench.show("Put + flush: added per call", added["traced"], "ns", ("untraced call", added["untraced"]))


@row
def measuring(bench: Bench) -> None:
    """time added per call by a profile, and by a counter"""
    command = bench.workload("chatter"), bench.size(CHATTER_STEPS // 4)
    added = added_per_call(bench, {
        "untraced": lambda: bench.mpirun(2, *command),
        "trace": lambda: bench.traced(2, *command),
        "a profile": lambda: bench.traced(2, *command, env={"TARRY_MODE": "profile"}),
        "one counter": lambda: bench.traced(2, *command, env={"TARRY_COUNTERS": "page-faults"})})
    for side in "a profile", "one counter":
        bench.show(f"chatter: added per call, {side}", added[side], "ns", ("trace", added["trace"]))


@row
def mpi4py(bench: Bench) -> None:
    """time added per call from Python"""
    script = Path(__file__).parents[1] / "workloads/python_calls.py"
    command = need("/usr/bin/python3"), script, bench.size(500_000)
    added = added_per_call(bench, {"untraced": lambda: bench.mpirun(2, *command),
                                   "one thread": lambda: bench.traced(2, *command),
                                   "two threads": lambda: bench.traced(2, *command, "threaded")})
    bench.show("mpi4py: added per call", added["one thread"], "ns", ("untraced call", added["untraced"]))
    bench.show("the same beside another thread", added["two threads"], "ns", ("alone", added["one thread"]),
               at_most=2)


@row
def openmp(bench: Bench) -> None:
    """time added per parallel region of two threads, on LLVM's runtime"""
    command = need(str(bench.workload("regions"))), bench.size(500_000)
    # With OMP_PROC_BIND, libgomp would bind the process to one core before libomp starts.
    threads = {"OMP_NUM_THREADS": 2, "KMP_AFFINITY": "scatter"}
    unbound = ["--bind-to", "none"]

    def traced() -> Run:
        preload = f"{bench.library}:libomp.so.5"
        run = bench.mpirun(1, *unbound, *command, env={**bench.recording(), **threads, "LD_PRELOAD": preload})
        bench.run(bench.tarry, "analyze", "trace")
        if len(json.loads((bench.scratch / "trace/report.json").read_text()).get("threads", [])) != 2:
            raise Missing("the threads are not recorded; that needs OMPT and libomp")
        return run

    added = added_per_call(bench, {
        "untraced": lambda: bench.mpirun(1, *unbound, *command, env={**threads, "LD_PRELOAD": "libomp.so.5"}),
        "traced": traced})
    bench.show("OpenMP: added per parallel region", added["traced"], "ns", ("untraced", added["untraced"]))


def show_slowdown(bench: Bench, work: str, limit: float, *command: Word) -> None:
    """A second untraced side shows how much of a small difference is the machine's noise."""
    seconds = bench.interleave({"untraced": lambda: bench.mpirun(2, *command).seconds,
                                "traced": lambda: bench.traced(2, *command).seconds,
                                "again": lambda: bench.mpirun(2, *command).seconds})
    bench.show(work, seconds["traced"], "s", ("untraced", seconds["untraced"]), at_most=limit,
               others=[("untraced again", seconds["again"])])


@row
def lammps(bench: Bench) -> None:
    """a whole LAMMPS job"""
    script = Path(need("/usr/share/lammps/examples/melt/in.melt")).read_text()
    steps = bench.size(15_000)
    (bench.scratch / "in.melt").write_text(re.sub(r"(?m)^run\s+\d+", f"run {steps}", script))
    show_slowdown(bench, f"LAMMPS melt, {steps} steps, 2 ranks", 1.02, need("lmp"), "-in", "in.melt",
                  "-log", "none")


@row
def hpcc(bench: Bench) -> None:
    """a whole HPC Challenge job"""
    settings = Path(need("/usr/share/doc/hpcc/examples/_hpccinf.txt")).read_text()
    order = 500 if bench.quick else 2000
    settings = re.sub(r"(?m)^\d+( +Ns)", rf"{order}\1", re.sub(r"(?m)^2( +Ps)", r"1\1", settings))
    (bench.scratch / "hpccinf.txt").write_text(settings)
    show_slowdown(bench, f"hpcc, N = {order}, 2 ranks", 1.05, need("hpcc"))


@row
def start_stop(bench: Bench) -> None:
    """MPI_Init and MPI_Finalize from 8 to 128 ranks"""
    def phases(run: Run) -> Figures:
        return {"Init": run.figure("init"), "Finalize": run.figure("finalize")}

    program = bench.workload("start_stop")
    for ranks in (8, 16) if bench.quick else (8, 32, 128):
        seconds = bench.interleave_figures({"untraced": lambda: phases(bench.mpirun(ranks, program)),
                                            "traced": lambda: phases(bench.traced(ranks, program))})
        for phase, ours in seconds["traced"].items():
            bench.show(f"MPI_{phase}, {ranks} ranks", ours, "s", ("untraced", seconds["untraced"][phase]))


@row
def start_files(bench: Bench) -> None:
    """the bytes that a rank has written when MPI_Init returns, and the files of a journal"""
    ranks, program = 8, bench.workload("start_stop")
    untraced = bench.mpirun(ranks, program).figure("wchar:")
    for mode, limit in ("trace", 256), ("profile", 256), ("survey", None):
        written = bench.traced(ranks, program, env={"TARRY_MODE": mode}).figure("wchar:") - untraced
        bench.show(f"{mode}: written by a rank in MPI_Init", written / 1024, "KiB", at_most=limit)
    bench.traced(ranks, program, env={"TARRY_FORMAT": "journal"})
    files = list((bench.scratch / "trace/traces.journal").iterdir())
    bench.show(f"a finished journal of {ranks} ranks on one host", len(files), "files", at_most=3)


def count_writes(bench: Bench, node_local: bool) -> tuple[int, int]:
    """The system calls that write into the archive's folder, and the bytes that they carry."""
    variables = dict(bench.recording())
    logs = bench.fresh("strace")
    logs.mkdir()
    if node_local:
        variables["TARRY_TMPDIR"] = bench.fresh("local")
        (bench.scratch / "local").mkdir()
    calls = "write,pwrite64,writev,pwritev,pwritev2,sendfile,copy_file_range"
    bench.mpirun(2, need("strace"), "-ff", "-y", "-s", 0, "-e", f"trace={calls}", "-o", logs / "log",
                 *(f"-E{name}={value}" for name, value in variables.items()),
                 bench.workload("chatter"), bench.size(CHATTER_STEPS))
    into_archive = re.compile(rf"<{re.escape(str(variables['TARRY_TRACE']))}/.* = (\d+)$", re.MULTILINE)
    sizes = [int(size) for log in logs.iterdir() for size in into_archive.findall(log.read_text())]
    if not sizes:
        raise Failed("strace saw no write to the archive")
    return len(sizes), sum(sizes)


@row
def writes(bench: Bench) -> None:
    """writes to the archive's folder, counted with strace"""
    for node_local in False, True:
        count, size = count_writes(bench, node_local)
        work = "chatter with TARRY_TMPDIR" if node_local else "chatter"
        bench.show(f"{work}: writes to the archive", count, "calls")
        bench.show(f"{work}: mean write", size / count / 1024, "KiB")


@row
def packed(bench: Bench) -> None:
    """size of a zstd archive, and the time to analyze it"""
    steps = bench.size(CHATTER_STEPS)
    bench.traced(2, bench.workload("chatter"), steps, trace="plain")
    bench.traced(2, bench.workload("chatter"), steps, trace="zstd", env={"TARRY_COMPRESS": "zstd"})
    plain, zstd = bench.scratch / "plain", bench.scratch / "zstd"
    calls = 2 * CALLS_PER_STEP * steps
    bench.show("chatter, packed: size per call", folder_bytes(zstd) / calls, "B", at_most=12,
               others=[("plain", folder_bytes(plain) / calls)])
    seconds = bench.interleave({"plain": lambda: bench.analyze(plain)["seconds"],
                                "zstd": lambda: bench.analyze(zstd)["seconds"]})
    bench.show("chatter, packed: analysis", seconds["zstd"], "s", ("plain", seconds["plain"]), at_most=1.5)


@row
def journal(bench: Bench) -> None:
    """size of a sealed journal, and the whole job and its analysis against OTF2"""
    def record(form: str, *command: Word) -> float:
        return bench.traced(2, *command, trace=form, env={"TARRY_FORMAT": form}).seconds

    def show_size(work: str, limit: float) -> None:
        trace = bench.scratch / "journal"
        bench.analyze(trace)
        calls = sum(entry["calls"] for entry in bench.report()["profile"] if entry["kind"] == "mpi")
        bench.show(f"{work}, journal: size per call", folder_bytes(trace) / calls, "B", at_most=limit)

    command = bench.workload("chatter"), bench.size(CHATTER_STEPS)
    job = bench.interleave({"journal": lambda: record("journal", *command),
                            "otf2": lambda: record("otf2", *command)})
    bench.show("chatter, journal: whole job", job["journal"], "s", ("OTF2", job["otf2"]))
    analysis = bench.interleave({"journal": lambda: bench.analyze(bench.scratch / "journal")["seconds"],
                                 "otf2": lambda: bench.analyze(bench.scratch / "otf2")["seconds"]})
    bench.show("chatter, journal: analysis", analysis["journal"], "s", ("OTF2", analysis["otf2"]))
    show_size("chatter", 3)
    record("journal", need("lmp"), "-in", need("/usr/share/lammps/examples/melt/in.melt"), "-log", "none")
    show_size("LAMMPS melt", 8)
