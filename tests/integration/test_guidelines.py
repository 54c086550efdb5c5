"""`tarry guidelines`. Planted delays are sleeps, far longer than any collective on a busy machine."""
import json
import os
from pathlib import Path

import pytest

from harness import LIBRARY, TARRY, analyze, mpirun, program, report_of, run, tarry

SHIM = program("libslow_collectives.so")
DELAY = 0.02
EMULATIONS = {
    "Gather": ["Allgather", "Reduce", "Gatherv"],
    "Allgather": ["Alltoall", "Allreduce", "Gather+Bcast", "Allgatherv"],
    "Scatter": ["Bcast", "Scatterv"],
    "Bcast": ["Scatter+Allgather"],
    "Alltoall": ["Alltoallv"],
    "Reduce": ["Allreduce", "Reduce_scatter_block+Gather"],
    "Allreduce": ["Reduce+Bcast", "Reduce_scatter_block+Allgather"],
    "Reduce_scatter": ["Allreduce", "Reduce+Scatterv"],
    "Reduce_scatter_block": ["Reduce+Scatter", "Reduce_scatter"],
    "Scan": ["Exscan+Reduce_local"],
}


def slowed(size, **more):
    return {"LD_PRELOAD": SHIM, "SLOW_MS": round(1000 * DELAY), "SLOW_FROM": size, "SLOW_TO": size, **more}


def guidelines(*args, ranks=2, **options):
    return json.loads(tarry("guidelines", "-f", "json", *args, processes=ranks, **options).stdout)


def warnings(result):
    return {warning["id"]: warning["text"] for warning in result["warnings"]}


def saved_report(*uses):
    """A report.json that holds these calls: a function, ranks and bytes each."""
    entries = [{"path": ["main", function], "source": "main.c:7", "comm_size": ranks, "bytes": size,
                "calls": 100, "seconds": 100 * DELAY} for function, ranks, size in uses]
    Path("report.json").write_text(json.dumps(
        {"format": 1, "ranks": 2, "seconds": {"wall": 2}, "collective_use": entries}))
    return "report.json"


@pytest.mark.parametrize("ranks", [2, 3])
def test_every_emulation_computes_the_same_result(ranks):
    compared = mpirun(ranks, "emulations").stdout.replace("MPI_", "").splitlines()
    assert sorted(compared) == sorted(f"{name} {than}" for name in EMULATIONS for than in EMULATIONS[name])


def test_a_collective_that_is_slow_on_one_rank_at_one_size_breaks_each_kind_of_guideline():
    # So large an effect leaves out what the real library does, and ends the other checks early.
    result = guidelines("--collectives", "allreduce", "--sizes", "1K,1000", "--effect", 100, "--budget", 3,
                        env=slowed(1000, SLOW_RANK=1, SLOW_MS=10))
    found = [entry for entry in result["violations"] if entry["slower_seconds"] >= 0.01]
    assert {(entry["guideline"], entry["than"], entry["than_bytes"]) for entry in found} >= {
        ("emulation", "MPI_Reduce+MPI_Bcast", 1000), ("monotony", "MPI_Allreduce", 1024),
        ("emulation", "MPI_Reduce_scatter_block+MPI_Allgather", 1000),
        ("split_robustness", "MPI_Allreduce", 500)}
    for entry in found:
        assert (entry["slower"], entry["bytes"]) == ("MPI_Allreduce", 1000)
        assert entry["ratio"] > 2 and entry["p"] <= 0.01


def test_a_traced_run_gets_its_saving_and_call_sites():
    mpirun(3, "collective_sizes", "solver", trace="trace", env=slowed(800, LD_PRELOAD=f"{LIBRARY}:{SHIM}"))
    assert "mpirun -n 3 tarry guidelines --from" in analyze("trace").text
    result = guidelines("--from", "trace", "--budget", 2, ranks=3, env=slowed(800))
    assert {(check["slower"], check["bytes"], check["comm_size"]) for check in result["checks"]} == {
        ("MPI_Allreduce", 800, 3), ("MPI_Allreduce", 1600, 2)}
    best = result["violations"][0]
    assert (best["bytes"], best["calls"]) == (800, 3 * 40)
    assert best["saved_seconds"] == pytest.approx(40 * DELAY, rel=0.3)
    assert result["trace"]["saved_seconds"] == pytest.approx(40 * DELAY, rel=0.3)
    assert [site["path"][-2] for site in best["sites"]] == ["residual", "energy"]
    assert best["sites"][0]["saved_seconds"] == pytest.approx(30 * DELAY, rel=0.3)
    assert best["sites"][0]["source"].startswith("collective_sizes.c:")


def test_the_page_names_the_call_site_and_plots_both_sides():
    report = saved_report(("MPI_Allreduce", 2, 800), ("MPI_Allreduce", 2, 8000), ("MPI_Bcast", 64, 8),
                          ("MPI_Alltoallv", 2, 8))
    tarry("guidelines", "--from", report, "--budget", 3, "-f", "html", "-o", "page.html", processes=2,
          env=slowed(800))
    page = Path("page.html").read_text()
    for part in ("MPI_Allreduce is slower than MPI_Reduce+MPI_Bcast on 2 ranks", "in main (main.c:7)", "<svg",
                 "mpirun -n 64", "MPI_Alltoallv, which no guideline covers"):
        assert part in page


@pytest.mark.parametrize("ranks", [2, 4])
def test_recordings_give_the_true_size_of_every_collective(ranks):
    """With MPI_IN_PLACE, the totals of most of these sizes could also be those of another size."""
    sizes = [1, 32, 20480]
    uses = report_of(ranks, "collective_sizes", "every", *sizes)["collective_use"]
    calls = {}
    for use in uses:
        assert use["comm_size"] == ranks
        calls[(*use["path"][-3:], use["bytes"])] = use["calls"]
    assert {size for *_, size in calls} == set(sizes)
    assert len(calls) == 2 * 15 * len(sizes) and set(calls.values()) == {ranks}


def test_the_default_run_covers_every_guideline_and_keeps_to_its_budget():
    core = min(os.sched_getaffinity(0))
    result = json.loads(mpirun(2, "taskset", "-c", core, TARRY, "guidelines", "-f", "json", "--budget", 0.01,
                               "--memory", "3M").stdout)
    assert set(warnings(result)) == {"oversubscribed", "budget_ended", "too_large"}
    assert "2 on 1" in warnings(result)["oversubscribed"]
    checks = result["checks"]
    assert checks[0]["repetitions"] and checks[-1]["verdict"] == "undecided"
    regular = {f"MPI_{name}" for name in [*EMULATIONS, "Exscan"]} - {"MPI_Reduce_scatter"}
    for guideline in "monotony", "split_robustness":
        for size in 200, 256:
            assert regular == {check["slower"] for check in checks
                               if (check["guideline"], check["bytes"]) == (guideline, size)}


def test_a_slow_collective_is_not_slower_than_itself():
    result = guidelines("--self-check", "--collectives", "Allreduce", "--sizes", 800, "--effect", 50,
                        env=slowed(800))
    assert [(check["than"], check["verdict"]) for check in result["checks"]] == [("MPI_Allreduce", "holds")]
    assert result["checks"][0]["than_seconds"] >= DELAY


def test_a_trace_without_collectives_says_so():
    assert "no call to check" in tarry("guidelines", "--from", saved_report(), processes=2).stdout


@pytest.mark.parametrize("line, message", [
    ("--from nowhere", "nowhere"), ("--from report.json", "mpirun -n 64"), ("-o no/folder", "cannot write"),
    ("--sizes 1M --memory 1K", "raise --memory")])
def test_what_cannot_be_checked_is_said_once(line, message):
    saved_report(("MPI_Bcast", 64, 8))
    result = tarry("guidelines", *line.split(), processes=2, status=1)
    assert [message in said for said in result.stderr.splitlines() if said.startswith("tarry:")] == [True]


@pytest.mark.parametrize("line, message", [
    ("", "mpirun -n 2"), ("--collectives Bcast,Barrier", "no guideline covers 'Barrier'"),
    ("--sizes 8,,16", "--sizes takes"), ("--sizes 2G", "under 2G"), ("--budget 0", "--budget takes"),
    ("--from trace --sizes 8", "cannot go with it"), ("--effect lots", "takes a number")])
def test_wrong_usage(line, message):
    assert message in run(TARRY, "guidelines", *line.split(), status=2).stderr
