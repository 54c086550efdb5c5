"""What a row of the benchmark uses: running and timing programs, interleaving them, and printing a line."""
import json
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, Sequence

Word = object  # of a command line; printed with str()
Settings = Mapping[str, object]
Figures = dict[str, float]

# Probing for networks would add a fifth of a second to every start, on a machine that has none.
OPEN_MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                     "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1",
                     "HWLOC_COMPONENTS": "-opencl"}
LINE = "{:<52} {:>12}  {:<28} {:>7}  {}"


class Missing(Exception):
    """A row cannot run here."""


class Failed(Exception):
    """A program failed, or gave a wrong result."""


@dataclass
class Run:
    seconds: float
    stdout: str

    def figure(self, name: str) -> float:
        """The number on the output's line "NAME NUMBER"."""
        for words in map(str.split, self.stdout.splitlines()):
            if words[:1] == [name]:
                return float(words[1])
        raise Failed(f"no line '{name}' in:\n{self.stdout}")


def need(tool: str) -> str:
    found = shutil.which(tool) or (os.path.exists(tool) and tool)
    if not found:
        raise Missing(f"{tool} is not installed")
    return found


def quantity(value: float, unit: str) -> str:
    return f"{value:.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


class Bench:
    def __init__(self, build: Path, scratch: Path, quick: bool, repeats: int, seed: int,
                 cases: Sequence[int]) -> None:
        self.build, self.scratch, self.quick, self.repeats = build, scratch, quick, repeats
        self.seed, self.cases = seed, cases
        self.tarry = build / "analyzer/tarry"
        self.library = build / "recorder/libtarry.so"
        config = json.loads((build / "tests/build.json").read_text())
        mpicc = Path(config["mpicc"])
        self.flavor: str = config["flavor"]
        self.launcher = mpicc.with_name(mpicc.name.replace("mpicc", "mpirun"))
        self.misses = 0

    def workload(self, name: str) -> Path:
        return self.build / "bench" / name

    def size(self, full: int) -> int:
        """A count of steps or ranks: a tenth with --quick."""
        return max(full // 10, 1) if self.quick else full

    def fresh(self, name: str) -> Path:
        """A path in the scratch folder with nothing at it."""
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def run(self, *command: Word, env: Optional[Settings] = None) -> Run:
        """Runs a command in the scratch folder."""
        words = [str(word) for word in command]
        settings = {**OPEN_MPI_SETTINGS, **os.environ, **{k: str(v) for k, v in (env or {}).items()}}
        start = time.perf_counter()
        done = subprocess.run(words, env=settings, cwd=self.scratch, capture_output=True, text=True,
                              errors="replace", stdin=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise Failed(f"status {done.returncode} from {' '.join(words)}\n{done.stderr[-2000:]}")
        return Run(seconds, done.stdout)

    def launch_line(self, ranks: int, env: Optional[Settings] = None) -> list[Word]:
        line: list[Word] = [self.launcher, "-n", ranks]
        for name, value in (env or {}).items():
            line += ["-x", f"{name}={value}"] if self.flavor == "openmpi" else ["-env", name, value]
        return line

    def mpirun(self, ranks: int, *command: Word, env: Optional[Settings] = None) -> Run:
        return self.run(*self.launch_line(ranks, env), *command)

    def recording(self, trace: str = "trace") -> Settings:
        """The variables that record a job into a new archive in the scratch folder."""
        return {"LD_PRELOAD": self.library, "TARRY_TRACE": self.fresh(trace)}

    def traced(self, ranks: int, *command: Word, trace: str = "trace", env: Optional[Settings] = None) -> Run:
        run = self.mpirun(ranks, *command, env={**self.recording(trace), **(env or {})})
        kept = "traces.journal" if {"journal", "survey"} & set((env or {}).values()) else "traces.otf2"
        if not (self.scratch / trace / kept).exists():
            raise Failed(f"{command[0]} was not recorded")
        return run

    def with_peak_memory(self, processes: int, *command: Word) -> Figures:
        """`seconds` of the whole command; peak resident bytes of `all` processes and of the `largest`."""
        log = self.scratch / "peaks"
        log.unlink(missing_ok=True)
        line = [need("/usr/bin/time"), "-a", "-o", log, "-f", "%M", *command]
        run = self.mpirun(processes, *line)
        peaks = [1024 * int(kilobytes) for kilobytes in log.read_text().split()]
        return {"seconds": run.seconds, "all": sum(peaks), "largest": max(peaks)}

    def analyze(self, trace: Path, *options: Word, processes: int = 2) -> Figures:
        """As with_peak_memory(); report() then has the result."""
        return self.with_peak_memory(processes, self.tarry, "analyze", trace, "-o", self.fresh("out"),
                                     *options)

    def report(self) -> Any:
        return json.loads((self.scratch / "out/report.json").read_text())

    def interleave_figures(self, sides: Mapping[str, Callable[[], Figures]]) -> dict[str, Figures]:
        """Runs the sides in turn, each round starting one further on, and takes each figure's median."""
        names = list(sides)
        samples: dict[str, list[Figures]] = {name: [] for name in names}
        for repeat in range(self.repeats):
            for offset in range(len(names)):
                name = names[(repeat + offset) % len(names)]
                samples[name].append(sides[name]())
        return {name: {key: statistics.median(run[key] for run in runs) for key in runs[0]}
                for name, runs in samples.items()}

    def interleave(self, sides: Mapping[str, Callable[[], float]]) -> Figures:
        """The same for sides that give one figure."""
        def named(side: Callable[[], float]) -> Callable[[], Figures]:
            return lambda: {"value": side()}

        medians = self.interleave_figures({name: named(side) for name, side in sides.items()})
        return {name: figures["value"] for name, figures in medians.items()}

    def show(self, work: str, ours: float, unit: str, baseline: Optional[tuple[str, float]] = None, *,
             at_most: Optional[float] = None, at_least: Optional[float] = None,
             others: Sequence[tuple[str, float]] = ()) -> None:
        """Prints a line. A target applies to the ratio, or to `ours` where there is no baseline."""
        judged = ours if not baseline else ours / baseline[1] if baseline[1] else float("inf")
        limits = [f">= {at_least:g}"] if at_least is not None else []
        limits += [f"<= {at_most:g}"] if at_most is not None else []
        met = (at_most is None or judged <= at_most) and (at_least is None or judged >= at_least)
        self.misses += not met
        notes = [", ".join(limits) + (" met" if met else " MISSED")] if limits else []
        notes += [f"{name} {quantity(value, unit)}" for name, value in others]
        beside = f"{baseline[0]} {quantity(baseline[1], unit)}" if baseline else ""
        print(LINE.format(work, quantity(ours, unit), beside, f"{judged:.3f}" if baseline else "",
                          "; ".join(notes)).rstrip(), flush=True)


ROWS: dict[str, Callable[[Bench], None]] = {}


def row(measure: Callable[[Bench], None]) -> Callable[[Bench], None]:
    """Adds a function of bench/rows/ to the benchmark, under its name and with its docstring as help."""
    ROWS[measure.__name__.replace("_", "-")] = measure
    return measure
