"""How soon `tarry view` opens, and how fast Chromium then draws any zoom."""
import contextlib
import os
import random
import subprocess
import sys
import time
from typing import Iterator

from measure import OPEN_MPI_SETTINGS, Bench, Failed, Figures, Missing, need, row
from rows.analysis import Trace, halo_trace

ZOOMS = 40


@contextlib.contextmanager
def serving(bench: Bench, trace: Trace) -> Iterator[str]:
    words = [str(word) for word in (*bench.launch_line(2), bench.tarry, "view", trace.folder)]
    with subprocess.Popen(words, env={**OPEN_MPI_SETTINGS, **os.environ}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() if server.stdout else ""
            if not address:
                raise Failed("tarry view printed no address")
            yield address
        finally:
            server.terminate()


def zooms(ranks: int, wall: float) -> Iterator[str]:
    """Half of them show all ranks, which costs most. Spans are even on a logarithmic scale."""
    chance = random.Random(1)
    for index in range(ZOOMS):
        span = wall * (1e-6 / wall) ** (index / ZOOMS)
        count = round(ranks ** chance.random()) if index % 2 else ranks
        begin, first = chance.uniform(0, wall - span), chance.randint(0, ranks - count)
        yield f"#ranks={first}-{first + count - 1}&time={begin:.10f}:{begin + span:.10f}"


def measure(bench: Bench, work: str, trace: Trace, browser: subprocess.Popen[str]) -> None:
    def visit(address: str) -> float:
        assert browser.stdin and browser.stdout
        print(address, file=browser.stdin, flush=True)
        answer = browser.stdout.readline()
        if not answer:
            raise Failed(f"the browser did not draw {address}")
        return float(answer)

    def view() -> Figures:
        start = time.perf_counter()
        with serving(bench, trace) as address:
            ready = time.perf_counter() - start
            visit(address)
            opened = time.perf_counter() - start
            times = sorted(visit(zoom) for zoom in zooms(trace.ranks, wall))
        return {"seconds": opened, "ready": ready, "slowest": times[-1], "median": times[ZOOMS // 2]}

    trace.analyze(bench)
    wall, events = bench.report()["seconds"]["wall"], bench.report()["events"]
    medians = bench.interleave_figures({"analyze": lambda: trace.analyze(bench), "view": view})
    work, viewed = f"{work}, {events / 1e6:.0f}M events", medians["view"]
    bench.show(f"{work}: first picture", viewed["seconds"], "s", ("analyze", medians["analyze"]["seconds"]),
               at_most=2, others=[("address", viewed["ready"])])
    bench.show(f"{work}: slowest zoom", viewed["slowest"], "ms", at_most=200,
               others=[("median", viewed["median"])])


def with_browser(bench: Bench, ranks: int, steps: int) -> None:
    need("chromedriver")
    pythons = [python for python in (sys.executable, "/usr/bin/python3")
               if subprocess.run([python, "-c", "import selenium"], capture_output=True).returncode == 0]
    if not pythons:
        raise Missing("Selenium is not installed")
    script = os.path.join(os.path.dirname(__file__), "../workloads/timed_browser.py")
    trace = halo_trace(bench, ranks, steps)
    with subprocess.Popen([pythons[0], script, bench.fresh("browser")], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as browser:
        assert browser.stdout
        browser.stdout.readline()
        measure(bench, f"view {ranks} x {steps}", trace, browser)


@row
def view(bench: Bench) -> None:
    """opening tarry view and zooming, on 16 ranks"""
    with_browser(bench, 16, bench.size(60_000))


@row
def view_wide(bench: Bench) -> None:
    """the same on 32,768 ranks"""
    with_browser(bench, bench.size(32_768), 30)
