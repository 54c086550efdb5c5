"""Rank 1 does more work in chemistry; forces is the hot spot."""
import time

from mpi4py import MPI


def forces():
    end = time.thread_time() + 0.015
    while time.thread_time() < end:
        for i in range(5000):
            i *= i


def chemistry():
    end = time.thread_time() + 0.025
    while time.thread_time() < end:
        for i in range(5000):
            i *= i


for step in range(25):
    forces()
    if MPI.COMM_WORLD.rank == 1:
        chemistry()
    MPI.COMM_WORLD.Barrier()
