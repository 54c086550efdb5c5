"""Planted delays in a hybrid program, built with clang and with GCC, both on LLVM's OpenMP runtime."""
import json
import os
import signal
import time
from pathlib import Path

import pytest

from harness import (CONFIG, LIBRARY, SOURCE, analyze, launch_line, mpirun, need, otf2_print, run, started,
                     tarry)
from results import one_line

pytestmark = pytest.mark.skipif(not CONFIG["openmp"], reason="built without OMPT")

DELAY = 0.4
LINES = (SOURCE / "tests/programs/hybrid.c").read_text().splitlines()
FLAGS = "-fopenmp", "-fno-optimize-sibling-calls"
ON_LIBOMP = {"LD_PRELOAD": f"{LIBRARY}:libomp.so.5", "OMP_WAIT_POLICY": "passive"}


def build(compiler, output, *flags):
    wrapper = ["env", f"OMPI_CC={need(compiler)}", f"MPICH_CC={compiler}", CONFIG["mpicc"]]
    run(*wrapper, "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}", *FLAGS, *flags,
        SOURCE / "tests/programs/hybrid.c", "-o", output)
    return output


@pytest.fixture(scope="module", params=["clang", "gcc"])
def hybrid(request, tmp_path_factory):
    return build(request.param, tmp_path_factory.mktemp(request.param) / "hybrid")


def report_of(program, scenario, ranks=1, **env):
    mpirun(ranks, program, scenario, trace="trace", env={**ON_LIBOMP, **env})
    report = analyze("trace")
    report.assert_whole()
    assert sum(cause["seconds"] for cause in report["causes"]) == pytest.approx(report["seconds"]["waiting"])
    return report


def is_near(site, mark):
    """GCC gives a pragma the line of the statement before it."""
    marked = 1 + next(number for number, line in enumerate(LINES) if line.endswith(f"/* {mark} */"))
    file, line = site["source"].split(":")
    return file == "hybrid.c" and abs(int(line) - marked) <= 1


def is_planted(seconds, threads):
    return 0.6 * threads * DELAY < seconds < 1.6 * threads * DELAY


@pytest.mark.parametrize("scenario, pattern, threads, cause, mark", [
    ("barrier", "omp_wait_at_barrier", 2, ["barrier", "omp parallel"], None),
    ("loop", "omp_wait_at_barrier", 2, ["loop", "omp parallel", "omp for"], "loop"),
    ("critical", "omp_lock_contention", 2, ["critical", "omp parallel", "omp end critical"], "critical"),
    ("locks", "omp_lock_contention", 2, ["locks", "omp parallel", "hold", "omp_unset_lock"], "release"),
    ("taskwait", "omp_wait_at_taskwait", 1, ["taskwait", "omp parallel", "omp task"], "task"),
    ("serial", "omp_idle_threads", 2, ["serial"], None),
    ("nested", "omp_wait_at_barrier", 2, ["nested", "omp parallel", "omp parallel"], None)])
def test_a_planted_delay_has_its_pattern_and_cause(hybrid, scenario, pattern, threads, cause, mark):
    report = report_of(hybrid, scenario)
    assert is_planted(report.pattern(pattern)["by_rank"][0], threads)
    assert report["causes"][0]["path"] == ["main", *cause]
    assert not mark or is_near(report["causes"][0], mark)
    assert [site["path"] for site in report["profile"]
            if site["kind"] in ("region", "openmp") and not site["source"]] == []


def test_tasks_that_run_in_a_barrier_are_not_waiting(hybrid):
    assert report_of(hybrid, "even_tasks").pattern("omp_wait_at_barrier")["seconds"] < DELAY


@pytest.mark.mpich
def test_a_thread_imbalance_is_blamed_for_waiting_on_another_rank(hybrid):
    report = report_of(hybrid, "across_ranks", ranks=2, TARRY_SAMPLE="off")
    assert is_planted(report.pattern("wait_at_nxn")["by_rank"][0], 1)
    cause = report["causes"][0]
    assert cause["path"] == ["main", "across_ranks", "omp parallel"] and is_near(cause, "imbalance")
    # Two threads at the barrier, and the three of the other rank.
    assert is_planted(cause["by_rank"][1], 5) and cause["by_rank"][0] < DELAY / 2
    assert report["critical_path"]["sites"][0]["path"] == cause["path"]
    assert "Even out this work among the threads" in one_line(report.text)
    assert "omp_idle_threads" in tarry("report", "trace", "--rank", 0).stdout.split("Its threads")[1]
    parallel = analyze("trace", processes=2)
    assert (parallel["patterns"], parallel["threads"]) == (report["patterns"], report["threads"])


def test_every_construct_keeps_its_result_and_gives_a_standard_archive(hybrid):
    traced = mpirun(2, hybrid, "mixture", trace="trace", env={**ON_LIBOMP, "TARRY_BUFFER": "16K"})
    assert traced.stdout == mpirun(2, hybrid, "mixture").stdout
    analyze("trace").assert_whole()
    events = otf2_print("trace")
    for words in ("THREAD_FORK", "THREAD_JOIN", "THREAD_ACQUIRE_LOCK", "OMP_TASK_CREATE", '"omp ordered"',
                  '"omp taskwait"', '"omp end taskgroup"'):
        assert words in events
    assert events.count("\nENTER") == events.count("\nLEAVE")


def test_a_window_may_open_inside_a_team(hybrid):
    report = report_of(hybrid, "even_tasks", TARRY_WINDOW="0.15:0.1")
    assert report["seconds"]["wall"] < 0.2
    assert report["seconds"]["waiting"] <= report["seconds"]["thread_total"]


def test_a_job_that_is_killed_in_a_team_invents_no_waiting(hybrid):
    with started(*launch_line(1, hybrid, "for_ever", trace="trace", env=ON_LIBOMP)) as job:
        rank = int(job.stdout.readline())
        time.sleep(DELAY)
        os.kill(rank, signal.SIGKILL)
        job.communicate(timeout=60)
    report = analyze("trace")
    assert [(entry["rank"], entry["call"]) for entry in report["stuck"]] == [(0, None)]
    assert report.pattern("omp_wait_at_barrier")["seconds"] == 0


def test_libgomp_is_named_once_and_run_can_replace_it():
    line = launch_line(2, build("gcc", Path("hybrid").resolve()), "critical", env={"OMP_NUM_THREADS": 2})
    plain = tarry("run", "-o", "plain", "--", *line)
    assert plain.stderr.count("runtime, libgomp") == 1 and "--libomp" in plain.stdout
    assert "threads" not in json.loads(Path("plain/report.json").read_text())
    replaced = tarry("run", "-o", "replaced", "--libomp", "--", *line)
    assert "runtime, libgomp" not in replaced.stderr and "omp_lock_contention" in replaced.stdout


def test_a_program_without_mpi_is_recorded_only_when_asked():
    program = build("clang", Path("plain").resolve(), "-DWITHOUT_MPI", "-Wl,--as-needed")
    assert run(program, "mixture", env=ON_LIBOMP).stderr == "" and os.listdir() == ["plain"]
    run(program, "serial", env={**ON_LIBOMP, "TARRY_TRACE": "trace"})
    otf2_print("trace")
    report = analyze("trace")
    report.assert_whole()
    assert report["ranks"] == 1 and is_planted(report.pattern("omp_idle_threads")["seconds"], 2)


def test_scaling_counts_each_rank_once(hybrid):
    for ranks in 1, 2:
        mpirun(ranks, hybrid, "serial", trace=f"on{ranks}", env=ON_LIBOMP)
        analyze(f"on{ranks}")
    scaling = json.loads(tarry("scaling", "--strong", "on1", "on2", "--format", "json").stdout)
    assert scaling["sites"][0]["path"] == ["main", "serial"]
    assert scaling["sites"][0]["exclusive"] == pytest.approx(0.5, abs=0.2)
