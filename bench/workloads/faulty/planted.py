"""planted.h for Python."""
import statistics
import sys
import time

CLEAN_STEPS, PARTS = 11, 10


class Fault:
    def __init__(self, description: str) -> None:
        self.name, rank, size, every, first = description.split()
        self.rank, self.size, self.every, self.first = int(rank), float(size), int(every), int(first)
        self.began = self.seconds = 0.0


class Faults:
    def __init__(self, descriptions: list[str], rank: int) -> None:
        self.own = [fault for fault in map(Fault, descriptions) if fault.rank == rank]
        self.due: dict[str, Fault] = {}
        self.starts: list[float] = []
        self.probes: list[float] = []
        self.usual_step = 0.0

    def begin_step(self) -> None:
        step = len(self.starts)
        self.starts.append(time.perf_counter())
        sum(range(2000))
        self.probes.append(time.perf_counter() - self.starts[-1])
        if step == CLEAN_STEPS:
            self.usual_step = statistics.median(b - a for a, b in zip(self.starts, self.starts[1:]))
        for fault in self.own:
            if step >= CLEAN_STEPS and step % fault.every == fault.first:
                self.due[fault.name] = fault
                fault.began = 0.0

    def at(self, name: str) -> bool:
        fault = self.due.get(name)
        if not fault:
            return False
        now = time.perf_counter()
        fault.began = fault.began or now
        if now - fault.began < fault.size * self.usual_step:
            return True
        fault.seconds += now - fault.began
        del self.due[name]
        return False

    def print(self) -> None:
        lines = [f"step {self.usual_step:.6f}", *(f"{fault.name} {fault.seconds:.4f}" for fault in self.own)]
        length = len(self.probes) // PARTS
        parts = [self.probes[part * length:][:length] for part in range(PARTS if length else 0)]
        lines.append(" ".join(["probes", *(f"{statistics.median(part):.3g}" for part in parts)]))
        sys.stdout.write("\n".join(lines) + "\n")
