"""Small reductions from Python. Usage: python_calls.py CALLS [threaded]"""
import importlib
import sys
import threading
import time


def main(calls: int, threaded: bool) -> None:
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD  # by name, since mpi4py is optional
    if threaded:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    mine, total = bytearray(1), bytearray(1)
    start = time.perf_counter()
    for _ in range(calls):
        world.Allreduce(mine, total)
    if world.rank == 0:
        print(f"ns_per_call {(time.perf_counter() - start) / calls * 1e9:.1f}")


main(int(sys.argv[1]), "threaded" in sys.argv)
