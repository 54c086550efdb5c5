"""Each one-sided flaw in a real program: it comes first, with its line, and is gone once it is fixed."""
import csv
import io

import pytest

from harness import BUILD, FLAVOR, SOURCE, need_perf_events, report_of, tarry

PROGRAM = BUILD / "bench/one_sided"
LINES = (SOURCE / "bench/workloads/one_sided.c").read_text().splitlines()

# The flaw, its ranks, Open MPI's component, and what its line may call.
FLAWS = [
    ("no_progress", 2, "pt2pt", ["MPI_Win_flush("]),
    ("hot_target", 4, "sm", ["MPI_Win_lock("]),
    ("shared_counter", 2, "pt2pt", ["MPI_Fetch_and_op(", "MPI_Win_flush("]),
    ("exclusive_read", 4, "sm", ["MPI_Win_lock("]),
    ("spin_lock", 4, "sm", ["MPI_Compare_and_swap("]),
    ("flush_each_operation", 2, "pt2pt", ["MPI_Win_flush("]),
    ("empty_flushes", 2, "pt2pt", ["MPI_Win_flush_all("]),
    ("tiny_operations", 2, "pt2pt", ["MPI_Accumulate(", "MPI_Win_fence("]),
    ("needless_fence", 4, "sm", ["MPI_Win_fence("]),
    ("many_windows", 2, "sm", ["MPI_Win_allocate(", "MPI_Win_free("]),
]

pytestmark = pytest.mark.skipif(FLAVOR != "openmpi", reason="chooses among Open MPI's components")


def record(flaw, ranks, osc, *form, sample="off"):
    if "spin" in flaw:
        sample = "on"  # only samples tell a sleep or a lost core between two reads from computation
    report = report_of(ranks, PROGRAM, flaw, *form, trace="-".join([flaw, *form]), mca={"osc": osc},
                       env={"TARRY_SAMPLE": sample})
    report.assert_whole()
    return report


def findings_of(report):
    return {finding["id"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("flaw, ranks, osc, calls", FLAWS)
def test_a_flaw_is_found_and_goes_with_its_fix(flaw, ranks, osc, calls):
    report = record(flaw, ranks, osc)
    finding = findings_of(report)[flaw]
    # On a busy machine, a lost core shows as other waiting, which may then come first.
    first = next(each for each in report["findings"] if each["reason"] != "preempted")
    assert finding["gain_seconds"] > 0.5 * first["gain_seconds"]
    line = LINES[int(finding["source"].split(":")[1]) - 1]
    assert any(call in line for call in calls), line
    fixed = findings_of(record(flaw, ranks, osc, "fixed"))
    assert fixed.get(flaw, {"gain_seconds": 0})["gain_seconds"] < 0.5 * finding["gain_seconds"]


def test_the_target_without_progress_is_named_with_its_function():
    need_perf_events()
    finding = findings_of(record("no_progress", 2, "pt2pt", sample="500"))["no_progress"]
    assert finding["ranks"] == [0]
    assert "factorize" in finding["path"]


def test_shared_memory_needs_no_progress():
    report = record("no_progress", 2, "sm")
    assert report.pattern("wait_for_progress")["seconds"] < 0.02 * report["seconds"]["total"]


@pytest.mark.parametrize("osc", ["sm", "pt2pt"])
def test_a_spin_on_a_flag_waits_for_its_writer(osc):
    report = record("remote_spin", 2, osc)
    waiting = [report.pattern(name) for name in ("wait_in_polling", "wait_for_progress")]
    assert sum(pattern["by_late_rank"][0] for pattern in waiting if pattern["seconds"]) > 0.3
    if osc == "sm":
        assert "Writes of rank 0 ended" in findings_of(report)["remote_spin"]["evidence"]


def test_every_format_has_the_windows():
    window, = record("hot_target", 4, "sm")["windows"]
    assert (window["name"], window["operations"], window["bytes"]) == ("cells", 400, 400 * 512)
    assert [(target["rank"], target["operations"]) for target in window["targets"]] == [(0, 400)]
    assert window["targets"][0]["waiting_seconds"] > 0.5 * window["waiting_seconds"] > 0

    tarry("analyze", "hot_target", "-o", "out")
    text = tarry("report", "out", "--section", "one-sided").stdout
    html = tarry("report", "out", "--format", "html").stdout
    for view in " ".join(text.split()), html.replace("&nbsp;", " "):
        assert "400 operations with 200 KiB, half of them up to 512 B; 2 per flush; 2 per epoch" in view
        assert "to rank 0" in view
    table = tarry("report", "out", "--format", "csv", "--section", "one-sided").stdout
    rows = {(row["kind"], row["function"], row["rank"]): row for row in csv.DictReader(io.StringIO(table))}
    assert rows["window", "", ""]["name"] == "cells"
    assert rows["function", "MPI_Get", ""]["operations"] == "200"
    assert rows["function", "MPI_Win_flush", ""]["completed"] == "200"
    assert rows["target", "", "0"]["bytes"] == str(400 * 512)
