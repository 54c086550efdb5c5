"""Jobs with each rank on a known core, and with no more rights to perf events than an ordinary user has."""
import os
import shutil
from typing import Optional, Sequence

from measure import Bench, Missing, Settings, Word, need


def core_of(rank: int) -> int:
    cores = sorted(os.sched_getaffinity(0))
    if rank >= len(cores):
        raise Missing(f"it needs {rank + 1} cores")
    return cores[rank]


def without_privileges() -> list[Word]:
    """With these capabilities, perf events would sample the kernel too."""
    if os.geteuid() or not shutil.which("setpriv"):
        return []
    return ["setpriv", "--bounding-set=-perfmon,-sys_admin", "--inh-caps=-perfmon,-sys_admin"]


def pinned_job(bench: Bench, ranks: int, command: Sequence[Word],
               env: Optional[Settings] = None) -> list[Word]:
    """A command line. Launchers differ in what they call a core, so taskset does the binding."""
    settings = [f"{name}={value}" for name, value in (env or {}).items()]
    line = [*without_privileges(), bench.launcher, "--bind-to", "none"]
    for rank in range(ranks):
        line += [":"] if rank else []
        line += ["-n", 1, need("taskset"), "-c", core_of(rank), "env", *settings, *command]
    return line
