"""The tables of sampled functions, MPI functions and files, in text and CSV."""
import csv
import io

import pytest
from harness import analyze, mpirun, tarry
from results import hostile, one_line, sample, saved


def text_of(result, *args):
    return one_line(tarry("report", saved(result), *args).stdout)


def table_of(result, section, *args):
    return list(csv.reader(io.StringIO(
        tarry("report", saved(result), "--format", "csv", "--section", section, *args).stdout)))


def as_profile(result):
    for function in result["functions"]:
        del function["caused_seconds"]
    return {**result, "patterns": [], "causes": [], "run": {"mode": "profile"}}


def test_the_flat_table_has_self_total_and_caused_time():
    text = text_of(sample(), "--section", "functions", "--top", 2)
    assert "Functions: 4.50 s outside MPI" in text
    assert ("2.50 s 56% 2.50 s 100 ms forces (forces.c:40) "
            "1.00 s 22% 1.00 s 2.40 s chemistry (react.c:212) Bottom-up") in text


def test_the_bottom_up_table_marks_what_is_not_measured():
    text = text_of(sample(), "--section", "callers")
    # A fifth of step's time came through tally, but no result says whether that holds for forces within it.
    assert ("2.50 s 2.50 s forces 2.50 s <- step (step.c:8) ~2.00 s <- <- solve (solve.c:50) "
            "~2.00 s <- <- <- main (main.c:20) ~500 ms <- <- tally (tally.c:7)") in text
    assert "1.00 s 1.00 s chemistry 1.00 s <- solve (solve.c:53) 1.00 s <- <- main (main.c:20)" in text
    assert "500 ms 3.00 s step 2.40 s <- solve (solve.c:50) 2.40 s <- <- main (main.c:20)" in text
    assert "~ is not measured" in text


def test_the_bottom_up_table_does_not_circle_in_a_recursion():
    def function(name, **callers):
        return {"name": name, "self_seconds": 1, "seconds": 2,
                "callers": [{"name": caller, "seconds": seconds} for caller, seconds in callers.items()]}
    result = {**sample(), "functions": [function("even", odd=2), function("odd", even=2, main=2)]}
    assert text_of(result, "--section", "callers", "--top", 1).endswith(
        "1.00 s 2.00 s even 2.00 s <- odd 2.00 s <- <- main")


def test_a_profile_leads_with_its_functions():
    lines = tarry("report", saved(as_profile(sample()))).stdout.splitlines()
    text = one_line(" ".join(lines))
    assert text.index("2.50 s 56% 2.50 s forces") < text.index("Where the time went")
    assert len(lines) <= 55 and "caused" not in text


def test_files_are_part_of_io():
    text = text_of(sample(), "--section", "io")
    assert "MPI-IO: 200 ms" in text
    assert "File I/O: 320 ms, 4.0% of the run; 160 MiB written, 2.00 KiB read" in text
    assert "300 ms 160 MiB 2,560 - - 1 /scratch/checkpoint.bin 20.0 ms - - 2.00 KiB 8 4 input.txt" in text


def split_over_paths():
    """As an older release saved it, without `mpi_functions`."""
    result = sample()
    result["profile"] += [{"kind": "mpi", "path": ["main", f"task{i}", "get", "MPI_Win_flush_all"],
                           "calls": 10, "source": "get.c:3", "seconds": 0.02, "waiting_seconds": 0.01}
                          for i in range(100)]
    result["seconds"]["mpi"] += 2
    return result


def test_an_older_report_is_summed_by_mpi_function():
    assert "The largest MPI cost is MPI_Win_flush_all: 25% of the run, in 100 call paths." in text_of(
        split_over_paths())
    text = text_of(split_over_paths(), "--section", "mpi")
    assert "2.00 s 25% 1.00 s 1,000 100 MPI_Win_flush_all 2.00 s <- get (get.c:3) 1.60 s 20%" in text
    assert "lack" not in text


def test_sums_of_a_shortened_profile_say_what_they_lack():
    result = split_over_paths()
    del result["profile"][-10:]
    assert "These sums lack 200 ms" in text_of(result, "--section", "mpi")


@pytest.mark.parametrize("seconds, paths, shown", [(0.5, 2, True), (0.3, 2, False), (2, 1, False)])
def test_the_head_names_a_large_and_scattered_mpi_cost(seconds, paths, shown):
    result = {**sample(), "mpi_functions": [{"name": "MPI_Recv", "seconds": seconds, "call_paths": paths}]}
    assert ("The largest MPI cost is MPI_Recv" in text_of(result)) == shown


def test_time_without_stacks_is_named():
    result = sample()
    assert "has no stack" not in text_of(result, "--section", "functions")
    del result["functions"][0]
    assert "Another 2.50 s outside MPI has no stack" in text_of(result, "--section", "functions")


def test_a_phase_has_its_own_mpi_functions():
    rows = table_of(sample(), "mpi", "--phase", "solve")[1:]
    assert [row[0] for row in rows] == ["MPI_Recv", "MPI_Allreduce"]


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_mpi_functions_of_a_job_add_up(mode):
    mpirun(2, "phases", 5, 2, trace="trace", env={"TARRY_MODE": mode})
    report = analyze("trace")
    functions = {function["name"]: function for function in report["mpi_functions"]}
    assert sum(entry["seconds"] for entry in functions.values()) == pytest.approx(report["seconds"]["mpi"])
    assert (functions["MPI_Allreduce"]["calls"], functions["MPI_Recv"]["calls"]) == (10, 5)
    assert functions["MPI_Recv"]["callers"][0]["name"] == "exchange"
    assert ("waiting_seconds" in functions["MPI_Recv"]) == (mode == "trace")
    older = {key: value for key, value in report.items() if key != "mpi_functions"}
    assert [row[:3] for row in table_of(older, "mpi")] == [row[:3] for row in table_of(report, "mpi")]


@pytest.mark.parametrize("section, rows", [
    ("functions", ["function,source,file,self_seconds,seconds,caused_seconds",
                   "forces,forces.c:40,/src/forces.c,2.5,2.5,0.1"]),
    ("callers", ["kind,function,caller,source,seconds", "sampled,forces,step,step.c:8,2.5",
                 "mpi,MPI_Recv,solve,solve.c:42,1.6"]),
    ("mpi", ["function,calls,call_paths,seconds,waiting_seconds", "MPI_Recv,200,1,1.6,1.5"]),
    ("files", ["file,seconds,bytes_read,reads,bytes_written,writes,ranks",
               "/scratch/checkpoint.bin,0.3,0,0,167772160,2560,1"]),
])
def test_a_section_as_csv(section, rows):
    assert [",".join(row) for row in table_of(sample(), section, "--top", 1)] == rows
    table = table_of(hostile(), section)
    cells = [cell for row in table for cell in row]
    assert len(table) > len(rows) and {len(row) for row in table} == {len(table[0])}
    assert any(cell.startswith("'=cmd") for cell in cells)
    assert not any(cell.startswith(tuple("=+-@")) or "\x1b" in cell for cell in cells)


def test_csv_leaves_an_unknown_number_empty():
    result = as_profile(sample())
    assert table_of(result, "functions")[1][-1] == table_of(result, "mpi")[1][-1] == ""


def test_other_sections_leave_the_csv_as_it_is():
    plain = list(csv.reader(io.StringIO(tarry("report", saved(sample()), "--format", "csv").stdout)))
    assert table_of(sample(), "io") == table_of(sample(), "all") == plain
    assert {row[0] for row in plain} == {"metric", "pattern", "cause", "critical_path", "profile"}


@pytest.mark.parametrize("counter, total, row", [
    ("task-clock", "1.75 s", "1.50 s"), ("cpu-clock", "1.75 s", "1.50 s"),
    ("cycles", "1,750,000,000", "1,500,000,000")])
def test_clocks_are_times_and_other_counters_counts(counter, total, row):
    result = {**sample(), "counters": [counter]}
    result["profile"][0]["counters"] = {counter: 1.5e9}
    result["profile"][1]["counters"] = {counter: 0.25e9}
    text = text_of(result, "--section", "counters")
    assert f"Counter {counter}: {total} over all ranks" in text and f"{row} 86% computation in solve" in text
