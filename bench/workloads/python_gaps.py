"""gaps.c under Python's frames. Usage: python_gaps.py SECONDS"""
import importlib
import resource
import sys
import time
from pathlib import Path

SLICES_PER_SECOND, BURSTS_PER_SLICE, LEAST_DEPTH, DEPTHS = 10, 100, 20, 16
SHORTEST_GAP = 1e-6


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def queued_seconds() -> float:
    return 1e-9 * int(Path("/proc/thread-self/schedstat").read_text().split()[1])


def compute(until: float) -> float:
    x, lost, last = 0.3, 0.0, time.perf_counter()
    while last < until:
        x = 3.9 * x * (1 - x)
        reading = time.perf_counter()
        if reading - last > SHORTEST_GAP:
            lost += reading - last
        last = reading
    return lost


def descend(depth: int, until: float) -> float:
    return descend(depth - 1, until) if depth else compute(until)


def interrupted_share_of_slice() -> float:
    queued_before, start = queued_seconds(), time.perf_counter()
    lost = sum(descend(LEAST_DEPTH + burst % DEPTHS, start + burst / BURSTS_PER_SLICE / SLICES_PER_SECOND)
               for burst in range(1, BURSTS_PER_SLICE + 1))
    seconds, queued = time.perf_counter() - start, queued_seconds() - queued_before
    return (lost - queued) / (seconds - queued)


def main(seconds: int) -> None:
    before_init = cpu_seconds()
    mpi = importlib.import_module("mpi4py.MPI")  # by name, since mpi4py is optional
    after_init, own_before = cpu_seconds(), time.thread_time()
    shares = []
    for _ in range(seconds * SLICES_PER_SECOND):
        shares.append(interrupted_share_of_slice())
        mpi.COMM_WORLD.Barrier()
    own, before_finalize = time.thread_time() - own_before, cpu_seconds()
    mpi.Finalize()
    ends = after_init - before_init + cpu_seconds() - before_finalize
    quartiles = [sorted(shares[first:first + SLICES_PER_SECOND])[SLICES_PER_SECOND // 4]
                 for first in range(0, len(shares), SLICES_PER_SECOND)]
    print(f"computed {own:.6f}\ninterrupts {sum(quartiles) / seconds:.6f}")
    print(f"threads {before_finalize - after_init - own:.6f}\nends {ends:.6f}")


main(int(sys.argv[1]))
