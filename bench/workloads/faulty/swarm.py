"""A swarm whose members attract each other, beside a scent that spreads around a ring of ranks.

Fails unless momentum and scent are conserved. Usage: swarm.py STEPS [FAULT...]; planted.h describes a fault.
A comprehension would be a function of its own, so the faulty functions have none.
"""
import importlib
import mmap
import os
import queue
import sys
import threading
import time

from planted import Faults

# By name, since both are optional.
MPI = importlib.import_module("mpi4py.MPI")
np = importlib.import_module("numpy")

MEMBERS, BLOCK, CELLS, DEPTH, ARENA = 400, 8, 8192, 30, 256 << 20

world = MPI.COMM_WORLD
faults = Faults(sys.argv[2:], world.rank)
generator = np.random.default_rng(world.rank)
scent = generator.random(CELLS)
scent += 1 - scent.mean()
table = np.ones(8 * CELLS)
file = open(f"swarm.{world.rank}", "w+b")
tally_lock = threading.Lock()
audit_wanted: "queue.SimpleQueue[None]" = queue.SimpleQueue()
audit_begun: "queue.SimpleQueue[None]" = queue.SimpleQueue()


class Swarm:
    def __init__(self) -> None:
        self.position = 10 * generator.random(MEMBERS) + 10j * generator.random(MEMBERS)
        self.velocity, self.force = np.zeros(MEMBERS, complex), np.zeros(MEMBERS, complex)

    def attract(self) -> None:
        """The hot spot. Its blocks are small enough for the allocator to reuse their memory."""
        first = 0
        while first < MEMBERS or faults.at("forces"):
            block = slice(first % MEMBERS, first % MEMBERS + BLOCK)
            apart = self.position - self.position[block, None]
            self.force[block] = np.sum(apart / (np.abs(apart) ** 3 + 0.1), axis=1)
            first += BLOCK

    def move(self) -> float:
        self.velocity += 1e-4 * self.force
        self.position += 1e-4 * self.velocity
        return float(abs(self.velocity.sum()))


def spread() -> None:
    sweep = 0
    while sweep < 80 or faults.at("numpy"):
        flow = 0.25 * np.diff(scent)
        scent[:-1] += flow
        scent[1:] -= flow
        sweep += 1


def count_crowded(cells: list[float]) -> int:
    turn = crowded = 0
    while turn < 40 or faults.at("pure"):
        for cell in cells:
            if cell * cell > 0.9 + 0.005 * (turn % 40):
                crowded += 1
        turn += 1
    return crowded


def solve_growth() -> float:
    """The cube root of 2, by Newton's method."""
    turn, root = 0, 0.0
    while turn < 30 or faults.at("deep"):
        root = 1.0 + turn
        for _ in range(300):
            root -= (root * root * root - 2) / (3 * root * root)
        turn += 1
    while faults.at("deep-sleep"):
        time.sleep(0.0005)
    return root


def descend(depth: int) -> float:
    return descend(depth - 1) if depth else solve_growth()


def save_state() -> None:
    while faults.at("write"):
        file.seek(0)
        file.write(table.data)
        file.flush()


def load_table() -> None:
    while faults.at("read"):
        file.seek(0)
        if file.readinto(table.data) != table.nbytes:
            raise OSError("a short read")


def grow_grid() -> None:
    piece = 64 * mmap.PAGESIZE
    while faults.at("pages"):
        grid = np.frombuffer(mmap.mmap(-1, ARENA, mmap.MAP_PRIVATE), np.uint8)
        first = 0
        while first < ARENA and faults.at("pages"):
            grid[first:first + piece:mmap.PAGESIZE] = 1
            first += piece


def draw_noise() -> None:
    while faults.at("system-calls"):
        os.urandom(16384)


def audit() -> None:
    """Sleeps with the lock, so that it does not take the core as well."""
    while True:
        audit_wanted.get()
        with tally_lock:
            audit_begun.put(None)
            time.sleep(0.0008)


def tally() -> None:
    while faults.at("lock"):
        audit_wanted.put(None)
        audit_begun.get()
        with tally_lock:
            table[0] += scent[0]


def exchange_halos() -> None:
    left, right = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    halo = np.empty(2)
    world.Sendrecv(scent[-1:], right, 0, halo[:1], left, 0)
    world.Sendrecv(scent[:1], left, 1, halo[1:], right, 1)
    scent[[0, -1]] += 0.25 * (halo - scent[[0, -1]])


def main(steps: int) -> None:
    swarm = Swarm()
    file.write(table.data)
    file.flush()
    if any(fault.startswith("lock ") for fault in sys.argv):
        threading.Thread(target=audit, daemon=True).start()
    for _ in range(steps):
        faults.begin_step()
        load_table()
        swarm.attract()
        momentum = swarm.move()
        spread()
        grow_grid()
        tally()
        exchange_halos()
        crowded, root = count_crowded(scent[::16].tolist()), descend(DEPTH)
        draw_noise()
        save_state()
        sums = np.array([momentum, scent.mean() - 1, root**3 - 2])
        world.Allreduce(MPI.IN_PLACE, sums)
        if not (np.abs(sums).max() < 1e-6 and crowded):
            raise ArithmeticError("the result is wrong")
    faults.print()


main(int(sys.argv[1]))
