"""What sampling adds to a recorded job."""
import statistics
from typing import Sequence

from faulty_programs import FOLDER, PYTHON, prepare
from measure import Bench, Failed, Figures, Run, Settings, Word, folder_bytes, need, row
from pinned import pinned_job

RUN_SECONDS = 4  # nearly all of it at the first and highest rate
PAIRS_PER_REPEAT = {30: 1, RUN_SECONDS: 3}  # by the seconds of a run


def record(bench: Bench, ranks: int, command: Sequence[Word], sample: str, form: str = "otf2") -> Run:
    settings: Settings = {**bench.recording(), "TARRY_SAMPLE": sample, "TARRY_FORMAT": form}
    return bench.run(*pinned_job(bench, ranks, command, settings))


def costs(bench: Bench, command: Sequence[Word], sample: str) -> Figures:
    """In percent of the computing thread's time."""
    run = record(bench, 1, command, sample)
    return {"interrupts": 100 * run.figure("interrupts"),
            **{part: 100 * run.figure(part) / run.figure("computed") for part in ("threads", "ends")}}


def require_stacks(bench: Bench) -> None:
    """Where perf events are refused, sampling is cheap because it sees no stack."""
    bench.run(bench.tarry, "analyze", "trace", "-o", bench.fresh("out"))
    if not any(function["name"] == "compute" for function in bench.report().get("functions", [])):
        raise Failed("the report has no samples of the computing function")


def show_cost(bench: Bench, language: str, length: int, *program: Word) -> None:
    seconds = bench.size(length)
    pairs = []
    for pair in range(max(bench.repeats, 2) * PAIRS_PER_REPEAT[length]):
        sides = {}
        for sample in ("on", "off") if pair % 2 else ("off", "on"):
            sides[sample] = costs(bench, [*program, seconds], sample)
            if sample == "on":
                require_stacks(bench)
        pairs.append({part: sides["on"][part] - sides["off"][part] for part in sides["on"]})
    low, median, high = statistics.quantiles([sum(parts.values()) for parts in pairs], method="inclusive")
    bench.show(f"sampling, {language}: added to {seconds} s of computing", median, "%", at_most=1,
               others=[("lower quartile", low), ("upper", high)])
    for part, label in {"interrupts": "interrupts and switches", "threads": "the sampler's thread",
                        "ends": "MPI_Init and MPI_Finalize"}.items():
        bench.show(f"  {label}", statistics.median(parts[part] for parts in pairs), "%")


def show_size(bench: Bench, language: str) -> None:
    program = prepare(bench, language)
    steps = bench.size(round(RUN_SECONDS / program.step_seconds))
    for form in "otf2", "journal":
        record(bench, 2, [*program.command, steps], "off", form)
        without = folder_bytes(bench.scratch / "trace")
        record(bench, 2, [*program.command, steps], "on", form)
        added = folder_bytes(bench.scratch / "trace") - without
        bench.run(bench.tarry, "analyze", "trace", "-o", bench.fresh("out"))
        thread_seconds = 2 * bench.report()["seconds"]["wall"]
        bench.show(f"sampling, {language}, {form}: per thread and second", added / thread_seconds / 1000,
                   "KB", at_most=20)


@row
def sampling(bench: Bench) -> None:
    """CPU time and bytes that sampling adds"""
    for length in PAIRS_PER_REPEAT:
        show_cost(bench, "C", length, bench.workload("gaps"))
        show_cost(bench, "Python", length, need(PYTHON), FOLDER.parent / "python_gaps.py")
    for language in "C", "Python":
        show_size(bench, language)
