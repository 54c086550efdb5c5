"""Whether each one-sided finding comes first, and foretells the time of the program without its flaw."""
from measure import Bench, Failed, Figures, Missing, Run, Settings, row
from pinned import pinned_job

# The flaw that one_sided.c plants, its ranks, and Open MPI's one-sided component.
CASES = [("no_progress", 2, "pt2pt"), ("hot_target", 4, "sm"), ("shared_counter", 2, "pt2pt"),
         ("exclusive_read", 4, "sm"), ("spin_lock", 4, "sm"), ("flush_each_operation", 2, "pt2pt"),
         ("empty_flushes", 2, "pt2pt"), ("tiny_operations", 2, "pt2pt"), ("needless_fence", 4, "sm"),
         ("many_windows", 2, "sm")]


def measure_flaw(bench: Bench, flaw: str, ranks: int, component: str) -> Figures:
    checksums = set()

    def run(env: Settings, *form: str) -> Run:
        command = [bench.workload("one_sided"), flaw, *form]
        env = {**env, "OMPI_MCA_osc": component}
        done = (bench.run(*pinned_job(bench, ranks, command, env)) if ranks == 2
                else bench.mpirun(ranks, *command, env={**env, "OMPI_MCA_mpi_yield_when_idle": 1}))
        checksums.add(done.figure("checksum"))
        return done

    def findings(*form: str) -> list[str]:
        run(bench.recording(), *form)
        bench.analyze(bench.scratch / "trace", "-q")
        return [finding["id"] for finding in bench.report()["findings"]]

    def predict() -> Figures:
        found = findings()
        if flaw not in found:
            raise Failed(f"{flaw} was not found")
        report = bench.report()
        return {"place": found.index(flaw) + 1, "wall": report["seconds"]["wall"],
                "predicted": report["findings"][found.index(flaw)]["predicted_wall"]}

    def fix() -> Figures:
        lines = run({"LD_PRELOAD": bench.workload("libwall_time.so")}, "fixed").stdout.splitlines()
        return {"real": max(float(line.split()[1]) for line in lines if line.startswith("seconds ")),
                "remains": flaw in findings("fixed")}

    medians = bench.interleave_figures({"flawed": predict, "fixed": fix})
    if len(checksums) > 1:
        raise Failed(f"the fix for {flaw} changed the program's result")
    return {**medians["flawed"], **medians["fixed"]}


@row
def one_sided(bench: Bench) -> None:
    """the one-sided findings' predictions, against programs that were really fixed"""
    if bench.flavor != "openmpi":
        raise Missing("it chooses among Open MPI's components")
    errors, right = [], 0
    for number, case in enumerate(CASES, 1):
        if bench.cases and number not in bench.cases:
            continue
        found = measure_flaw(bench, *case)
        errors.append(100 * abs(found["predicted"] / found["real"] - 1))
        right += found["place"] == 1 and not found["remains"]
        bench.show(f"{number}. {case[0]}, finding {found['place']:g}", found["predicted"], "s",
                   ("fixed", found["real"]), others=[("before", found["wall"])])
    bench.show("one-sided: first, and gone once fixed", 100 * right / len(errors), "%", at_least=100)
    bench.show("one-sided: worst error", max(errors), "%", at_most=10)
