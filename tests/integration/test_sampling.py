"""What the late rank was doing, and why, from the samples of real jobs."""
import os
import signal
import sys

import pytest
from harness import (SOURCE, TARRY, analyze, compiled, launch_line, mpirun, need, need_perf_events, program,
                     report_of, run, session_members, started, tarry)
from results import one_line

PROGRAMS = SOURCE / "tests/programs"
PLANTED = 25 * 0.025


def top_of(report):
    """On a busy machine, lost cores may rightly come first."""
    return next(finding for finding in report["findings"] if finding["reason"] != "preempted")


def blame_of(report):
    finding = top_of(report)
    return finding["id"], finding.get("function"), finding["ranks"]


@pytest.fixture
def stacks():
    need_perf_events()


@pytest.mark.mpich
@pytest.mark.parametrize("scenario, kind, function, words", [
    ("work", "more_work", "chemistry", "Rank 1 does more work in chemistry (late_reasons.c:"),
    ("checkpoint", "file_io", "checkpoint", "Rank 1 writes checkpoint.bin in checkpoint"),
    ("back_off", "sleep", "back_off", "Rank 1 sleeps in usleep, called by back_off"),
    ("join_helper", "lock", "join_helper", "Rank 1 waits for a lock or a thread"),
    ("touch_pages", "page_faults", "touch_pages", "Rank 1 page-faults in touch_pages")])
def test_each_reason_has_its_function_and_words(stacks, scenario, kind, function, words):
    report = report_of(2, "late_reasons", scenario)
    report.assert_whole()
    assert blame_of(report) == (kind, function, [1])
    assert words in one_line(report.text)
    assert PLANTED / 3 < top_of(report)["seconds"] <= report["seconds"]["waiting"]
    for cause in report["causes"]:
        assert sum(cause["reasons"].values()) == pytest.approx(cause["seconds"], rel=1e-4, abs=1e-8)


def test_the_hot_spot_is_not_blamed_and_the_line_is_the_extra_work(stacks):
    report = report_of(2, "late_reasons", "work", env={"TARRY_FORMAT": "journal"})
    lines = (PROGRAMS / "late_reasons.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "the extra work" in text)
    assert top_of(report)["source"] == f"late_reasons.c:{line}"
    assert "hot_spot" in [function["name"] for function in report["functions"][:2]]
    assert "hot_spot" not in [finding.get("function") for finding in report["findings"]]
    parallel = analyze("trace", processes=2)
    assert (parallel["findings"], parallel["excess"]) == (report["findings"], report["excess"])


@pytest.mark.tsan
@pytest.mark.parametrize("setting, rates", [("on", (79, 41)), ("151", (151,))])
def test_the_default_rate_falls_and_samples_keep_their_weight(stacks, setting, rates):
    report = report_of(2, "late_reasons", "work", 125, env={"TARRY_SAMPLE": setting})
    assert report["sampling"]["rate"] in rates
    seconds = {function["name"]: function["seconds"] for function in report["functions"]}
    assert 0.85 * 5 * PLANTED < seconds["chemistry"] < report["seconds"]["wall"]
    assert blame_of(report) == ("more_work", "chemistry", [1])


def test_even_ranks_blame_no_function(stacks):
    report = report_of(2, "late_reasons", "even")
    assert report["functions"][0]["name"] == "hot_spot"
    assert [finding for finding in report["findings"] if "function" in finding] == []


@pytest.mark.tsan
def test_the_bytes_and_calls_of_a_file_are_exact():
    writes = int(mpirun(2, "late_reasons", "checkpoint", trace="trace").stdout.split()[1])
    file = analyze("trace")["files"][0]
    assert file["name"].endswith("/checkpoint.bin")
    assert (file["writes"], file["bytes_written"], file["reads"]) == (writes, writes << 16, 0)


def test_ranks_on_one_core_are_told_so():
    core = min(os.sched_getaffinity(0))
    run(*launch_line(2, str(need("taskset")), "-c", core, program("late_reasons"), "even", trace="trace"))
    finding = analyze("trace")["findings"][0]
    assert (finding["id"], finding["reason"]) == ("shared_cores", "preempted") and "function" not in finding
    assert "2 busy threads, of ranks 0-1, shared 1 core" in finding["evidence"]


def test_the_cores_of_bound_ranks_are_compared(stacks):
    cores = sorted(os.sched_getaffinity(0))
    taskset = str(need("taskset"))
    on_core = [launch_line(1, taskset, "-c", core, program("late_reasons"), "work", trace="trace")
               for core in (cores[0], cores[-1])]
    run(*on_core[0], ":", *on_core[1][1:])
    assert 0.4 < analyze("trace")["causes"][0]["core_ratio"] < 2.5


def test_a_worker_of_libgomp_is_blamed(stacks):
    report = report_of(2, compiled("late_reasons.c", "-fopenmp"), "on_worker", 50,
                       env={"OMP_WAIT_POLICY": "passive"})
    assert blame_of(report) == ("more_work", "chemistry", [1])
    assert "on an OpenMP worker" in top_of(report)["evidence"]


def test_fortran_procedures_are_named(stacks):
    kind, function, ranks = blame_of(report_of(2, compiled("late_reasons.f90")))
    assert (kind, function.split("::")[-1], ranks) == ("more_work", "chemistry", [1])


def test_formatted_output_of_fortran_is_file_io(stacks):
    kind, function, ranks = blame_of(report_of(2, compiled("late_reasons.f90"), "write"))
    assert (kind, function.split("::")[-1], ranks) == ("file_io", "write_table", [1])


@pytest.mark.openmpi
def test_python_functions_are_named(stacks):
    pytest.importorskip("mpi4py")
    report = report_of(2, sys.executable, PROGRAMS / "late_reasons.py")
    assert blame_of(report) == ("more_work", "chemistry", [1])
    assert top_of(report)["source"].startswith("late_reasons.py:")


def test_a_profile_has_the_sampled_functions(stacks):
    report = report_of(2, "late_reasons", "work", env={"TARRY_MODE": "profile"})
    seconds = {function["name"]: function["self_seconds"] for function in report["functions"]}
    assert seconds["chemistry"] > PLANTED / 2 and seconds["hot_spot"] > PLANTED / 2


def test_a_killed_job_keeps_its_samples(stacks):
    with started(*launch_line(2, "late_reasons", "work", 10000, trace="trace")) as job:
        assert job.stdout.readline().startswith("writes")
        for member in session_members(job):
            os.kill(member, signal.SIGKILL)
    assert blame_of(analyze("trace")) == ("more_work", "chemistry", [1])


@pytest.mark.tsan
def test_system_calls_and_the_programs_own_profiler_are_not_disturbed():
    report = report_of(2, "late_reasons", "undisturbed", 5, env={"TARRY_SAMPLE": 5000})
    report.assert_whole()
    assert report["sampling"]["rate"] == 5000 and report["functions"]


@pytest.mark.parametrize("scenario, reason, function", [
    ("work", "work", None), ("back_off", "blocked", "back_off"), ("checkpoint", "io", "checkpoint")])
def test_without_perf_events_reasons_remain_and_the_report_says_what_is_missing(scenario, reason, function):
    report = report_of(2, "without_perf", program("late_reasons"), scenario)
    assert (top_of(report)["reason"], top_of(report).get("function")) == (reason, function)
    assert "perf_event" in report["sampling"]["missing"] and "perf_event" in report.text


def test_doctor_says_when_perf_events_are_refused():
    text = one_line(run(program("without_perf"), TARRY, "doctor").stdout)
    assert "will not name the function" in text and "perf_event" in text and "Ready, with" in text


def test_without_samples_no_reason_is_claimed():
    report = report_of(2, "late_reasons", "back_off", 5, env={"TARRY_SAMPLE": "off"})
    assert {finding["reason"] for finding in report["findings"]} == {"unknown"}
    assert "work cannot be told from I/O, sleep or a lost core" in one_line(report.text)


@pytest.mark.parametrize("value", ["off", "0", " OFF "])
def test_doctor_knows_every_way_to_turn_sampling_off(value):
    assert "TARRY_SAMPLE is off" in tarry("doctor", env={"TARRY_SAMPLE": value}, status=None).stdout
