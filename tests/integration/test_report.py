"""The text report, from saved results."""
import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import TARRY, tarry
from results import hostile, hybrid, one_line, sample, saved


def text_of(result, *args):
    return one_line(tarry("report", saved(result), *args).stdout)


def test_the_report_fits_a_screen_and_leads_with_the_cause():
    lines = tarry("report", saved(sample())).stdout.splitlines()
    assert len(lines) <= 55 and max(map(len, lines)) <= 100
    assert lines[0] == "solver on 4 ranks, 2.00 s: 38% of the time was spent waiting"
    assert lines.index("What to fix") < lines.index("Where ranks waited")


@pytest.mark.parametrize("sentence", [
    "1. The computation in solve from MPI_Recv (solve.c:42) to MPI_Send (solve.c:57) on rank 0 (alder): "
    "2.50 s of waiting (83%), 1.00 s of it passed on through other ranks.",
    "the run would take 1.50 s instead of 2.00 s (25% less)",
    "Efficiency 56% = load balance 59% x communication 95% (serialization 99%, transfer 96%)",
    "No cause was found for 100 ms",
    "1. Late sender: 1.80 s in 300 calls, 22% of the run [late_sender] A rank waited for a message",
    "MPI_Recv in solve (solve.c:42): 83%",
    "ranks 1-3 (alder, birch) waited for rank 0 (alder)",
    "500 ms is wrong_order",
    "rank 1 (alder) waited for the lock holder, rank 3 (birch)",
    "400 of 1,200 pairwise synchronizations (33%) were unneeded",
    "MPI_Test in output (output.c:30): 100 ms in 1,500,000 calls",
    "MPI-IO: 200 ms, 2.5% of the run; 3.00 MiB written",
    "job 4711; estimated recording overhead 1.00 ms per rank",
])
def test_the_report_says(sentence):
    assert sentence in text_of(sample())


def test_top_pattern_and_section_choose_what_is_shown():
    assert "Smaller: wait_at_nxn 800 ms, lock_contention 400 ms." in text_of(sample(), "--top", 1)
    one = text_of(sample(), "--pattern", "late_sender")
    assert "200 ms 1.000 s rank 3 (birch) waited in MPI_Recv in solve (solve.c:42) for rank 0" in one
    assert "lock" not in one
    assert "not found in this run" in text_of(sample(), "--pattern", "late_post")
    assert "1.90 s 95% 900 ms computation in solve" in text_of(sample(), "--section", "critical-path")
    assert "50% 500 ms 1.00 s 1.90 s 400 - computation" in text_of(sample(), "--section", "profile")
    assert "1.30 s 32% 2.50 s 83% alder: ranks 0-1" in text_of(sample(), "--section", "hosts")


@pytest.mark.parametrize("by_rank, verdict", [
    ([1.3, 1.2, 0, 0], "One host explains the waiting: alder, with ranks 0-1, caused 83% of it."),
    ([2.5, 0, 0, 0], "mostly through rank 0 alone"),
    ([0.7, 0.7, 0.6, 0.5], None),
])
def test_a_host_is_blamed_only_when_its_ranks_together_explain_the_waiting(by_rank, verdict):
    result = sample()
    result["causes"][0]["by_rank"] = by_rank
    text = text_of(result)
    assert verdict in text if verdict else "One host" not in text and "Host " not in text


def test_one_late_rank_among_many_does_not_condemn_its_host():
    result = {**sample(), "ranks": 32, "hosts": {"names": ["alder", "birch"], "by_rank": [0] * 16 + [1] * 16}}
    result["causes"][0]["by_rank"] = [1.9] + [0.04] * 15
    assert "mostly through rank 0 alone" in text_of(result)


def test_a_coupled_job_is_summarized_per_executable():
    result = sample()
    assert "By executable" not in text_of(result)
    result["executables"] = {"names": ["/a/ocean", "/a/server"], "by_rank": [0, 0, 0, 1]}
    assert "2.30 s 38% 2.50 s 83% ocean: ranks 0-2 700 ms 35% 400 ms 13% server: rank 3" in text_of(result)


def test_the_report_says_what_it_covers():
    result = sample()
    result["run"]["recorded"] = {"start": 60, "length": 30}
    result["selection"] = {"ranks": "0-2", "window": {"start": 70, "length": 5}}
    result.update(complete=False, warnings=[{"id": "short", "text": "rank 2 ends early"}])
    text = text_of(result)
    for part in ("only part of the run: 60.0 s to 90.0 s after MPI_Init", "restricted to ranks 0-2",
                 "restricted to 70.0 s to 75.0 s", "incomplete", "Warning: rank 2 ends early"):
        assert part in text


def test_slow_collectives_suggest_a_check_of_the_library():
    result = sample()
    assert "guidelines" not in text_of(result)
    result["collective_use"][0]["seconds"] = 1.0
    assert "mpirun -n 4 tarry guidelines --from run1/traces.otf2" in text_of(result)


def test_only_the_required_fields_are_enough():
    result = {"format": 1, "ranks": 2, "seconds": {"wall": 1, "total": 2, "mpi": 0, "waiting": 0}}
    assert "No waiting was found." in text_of(result)
    assert "nothing under 'profile'" in text_of(result, "--section", "profile")


@pytest.mark.parametrize("args", [[], ["--section", "all"], ["--pattern", "late_sender"]])
def test_names_cannot_reach_the_terminal_as_codes(args):
    text = text_of(hostile(), *args)
    assert "=cmd" in text and "\x1b" not in text and "\u202e" not in text


@pytest.mark.parametrize("setting, coloured", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(setting, coloured):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", **setting}
    with subprocess.Popen([TARRY, "report", saved(sample())], stdout=theirs, env=environment):
        shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"solver on" in shown and (b"\x1b[" in shown) == coloured


@pytest.mark.parametrize("content, cause", [
    (None, "holds no report.json"), ('{"format": 1, "ranks"', "is damaged"), ("[]", "is not a result"),
    ('{"format": 2}', "needs a newer Tarry"),
])
def test_a_bad_result_gets_one_line(content, cause):
    Path("out").mkdir()
    if content:
        Path("out/report.json").write_text(content)
    result = tarry("report", "out", status=1)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_a_failed_write_is_an_error():
    assert "No space left" in tarry("report", saved(sample()), "-o", "/dev/full", status=1).stderr
    assert "No such file" in tarry("report", "out", "-o", "missing/report.txt", status=1).stderr
    with open("/dev/full", "w") as full:
        assert subprocess.run([TARRY, "report", "out"], stdout=full, stderr=subprocess.PIPE).returncode == 1


def test_a_phase_is_read_alone():
    result = {**sample(), "phases": [{"name": "output"}, {"name": "solve"}]}
    assert "1.62 s 81% 38% 35% solve 150 ms 7.5% 100% 50% output" in text_of(result)
    text = text_of(result, "--phase", "output")
    assert text.startswith("solver on 4 ranks, 150 ms: 50% of the time was spent waiting")
    assert "Late sender: 300 ms in 100 calls" in text
    assert "ranks 2-3 (birch)" in text and "solve.c" not in text
    assert "its phases are output, solve" in tarry("report", "out", "--phase", "setup", status=1).stderr


def test_a_profile_shows_its_counters_and_asks_for_a_trace():
    result = {**sample(), "patterns": [], "causes": [], "counters": ["page-faults"],
              "run": {"mode": "profile", "trace_bytes": 3 << 30}, "throttled": [{"name": "tiny", "calls": 9}]}
    result["profile"][0]["counters"] = {"page-faults": 1000}
    result["profile"][3]["counters"] = {"page-faults": 3000}
    text = text_of(result)
    for part in ("44% of the time was spent in MPI", "Wait states need a trace", "about 3.00 GiB", "- tiny",
                 "Where the time went", "page-faults: 4,000", "3,000 75% computation in tally"):
        assert part in text
    assert "No waiting" not in text


def test_a_rank_opens_into_its_threads():
    assert "1.00 s of thread time, 6.2% of all [omp_wait_at_barrier]" in text_of(hybrid())
    text = text_of(hybrid(), "--rank", 3)
    assert "700 ms 0 s late_sender" in text and "0 s 400 ms lock_contention" in text
    assert "400 ms: computation in tally" in text
    assert "0 700 ms 35% late_sender 700 ms 1 1.00 s 50% omp_wait_at_barrier 1.00 s" in text
    assert "no rank 4" in tarry("report", "out", "--rank", 4, status=1).stderr


@pytest.mark.parametrize("busiest, advice", [(1.9, "Move some of this work"), (1.05, "late in turn")])
def test_the_advice_tells_uneven_work_from_a_delay_that_moves(busiest, advice):
    result = sample()
    result["causes"] = [{**result["causes"][0], "by_rank": [1.3, 1.2, 0, 0]}]
    result["profile"][0]["max_seconds"] = busiest
    assert advice in text_of(result)


def test_much_mpi_time_that_is_not_waiting_is_broken_down():
    result = sample()
    assert "Other MPI time" not in text_of(result)
    result["seconds"]["mpi"] += 1.5
    result["profile"][1]["seconds"] += 1.5
    assert "25% of the run - MPI_Recv in solve (solve.c:42): 1.60 s in 200 calls, 1.00 MiB" in text_of(result)


def test_means_are_over_the_selected_ranks():
    result = {**sample(), "ranks": 16, "selection": {"ranks": "15-99,1-2,0-1"}}
    assert "50% 500 ms 1.00 s 1.90 s" in text_of(result, "--section", "profile")
