"""Whether each finding on a device comes first, and foretells the time of the program without its flaw."""
from measure import Bench, Failed, Figures, Settings, need, row

# The flaw that device_steps.c plants, and its ranks.
CASES = [("uneven_kernel", 2), ("blocking_copy", 1), ("device_starved_by_host", 1), ("tiny_kernels", 1)]


def measure_flaw(bench: Bench, flaw: str, ranks: int) -> Figures:
    # With PoCL, a device is one thread. A single rank leaves it a core of its own.
    env: Settings = {"POCL_MAX_PTHREAD_COUNT": 1}
    job = "--bind-to", "core" if ranks > 1 else "none", need(str(bench.workload("device_steps"))), flaw

    def predict() -> Figures:
        bench.mpirun(ranks, *job, env={**bench.recording(), **env})
        bench.analyze(bench.scratch / "trace", "-q")
        report = bench.report()
        found = [finding["id"] for finding in report["findings"]]
        if flaw not in found:
            raise Failed(f"{flaw} was not found")
        wall, place = report["seconds"]["wall"], found.index(flaw)
        gain = report["findings"][place]["gain_seconds"]
        return {"place": place + 1, "wall": wall, "predicted": wall - gain}

    def fix() -> Figures:
        return {"real": bench.mpirun(ranks, *job, "fixed", env=env).figure("seconds")}

    medians = bench.interleave_figures({"flawed": predict, "fixed": fix})
    return {**medians["flawed"], **medians["fixed"]}


@row
def device_findings(bench: Bench) -> None:
    """the gains of findings on an OpenCL device, against programs that were really fixed"""
    for flaw, ranks in CASES:
        found = measure_flaw(bench, flaw, ranks)
        bench.show(f"{flaw}, finding {found['place']:g}", found["predicted"], "s", ("fixed", found["real"]),
                   others=[("before", found["wall"])])
        if flaw == "uneven_kernel":
            error = abs(found["predicted"] / found["real"] - 1)
            bench.show("uneven_kernel: error", 100 * error, "%", at_most=10)
