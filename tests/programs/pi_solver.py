"""Integrates pi with mpi4py. Rank 1 is slow, so rank 0 waits for its part."""
import time

from mpi4py import MPI

SLICES = 10000


def integrate(comm):
    if comm.rank == 1:
        time.sleep(0.3)
    return sum(4 / (1 + ((i + 0.5) / SLICES) ** 2) for i in range(comm.rank, SLICES, comm.size)) / SLICES


def collect(comm, part):
    if comm.rank:
        return comm.send(part, dest=0)
    for source in range(1, comm.size):
        part += comm.recv(source=source)  # the wait
    return part


world = MPI.COMM_WORLD
world.Barrier()
pi = world.bcast(collect(world, integrate(world)))
if world.rank == 0:
    print(f"{pi:.6f}")
