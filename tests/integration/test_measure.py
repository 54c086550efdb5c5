"""Profiles, marks, instrumented functions, filters and counters, from recording to report."""
import os
import signal
import time
from pathlib import Path

import pytest

from harness import (SOURCE, analyze, compiled, launch_line, mpirun, need, otf2_print, report_of, run,
                     session_members, started, tarry)

PROFILE = {"TARRY_MODE": "profile"}
MODES = pytest.mark.parametrize("mode", ["trace", "profile"])
PAGES = 2000


def entries(report, *ending, kind=None):
    return [entry for entry in report["profile"]
            if tuple(entry["path"][-len(ending):]) == ending and kind in (None, entry["kind"])]


def total(report, field, *ending, kind=None):
    return sum(entry[field] for entry in entries(report, *ending, kind=kind))


def event_bytes(trace):
    return sum(path.stat().st_size for path in Path(trace).rglob("*.evt"))


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Both kinds of recording of one program, in which rank 1 sleeps 200 ms, and then 5 times 20 ms."""
    folder = tmp_path_factory.mktemp("measure")
    return {mode: report_of(2, "phases", 5, 20, "mixed", trace=folder / mode, cwd=folder,
                            env={"TARRY_MODE": mode})
            for mode in ("trace", "profile")}


@pytest.fixture(scope="module")
def instrumented(tmp_path_factory):
    return compiled("phases.c", "-finstrument-functions", "-pthread",
                    output=tmp_path_factory.mktemp("instrumented") / "phases")


def test_a_profile_holds_what_the_profile_of_a_trace_does(reports):
    def counts(report):
        return {(entry["kind"], *entry["path"], entry["source"], entry.get("source_end")):
                (entry["calls"], entry["bytes_sent"], entry["bytes_received"])
                for entry in report["profile"] if entry["kind"] in ("mpi", "region")
                # These lie within the wall only if the ranks pass them at different ticks.
                and not entry["path"][-1].startswith(("MPI_Init", "MPI_Finalize"))}

    def gaps(report):
        return {(*entry["path"], entry["after"], entry["before"], entry["source"], entry["source_end"])
                for entry in report["profile"] if entry["kind"] == "between"}

    assert counts(reports["profile"]) == counts(reports["trace"])
    assert gaps(reports["profile"]) == gaps(reports["trace"])
    assert total(reports["profile"], "calls", "MPI_Iprobe") == 2000
    assert total(reports["profile"], "bytes_sent", "MPI_File_write_at") == 2 * 44


@MODES
def test_times_are_placed_and_add_up(reports, mode):
    report = reports[mode]
    assert report["complete"]
    assemble, = entries(report, "assemble", kind="region")
    assert assemble["calls"] == 10 and assemble["min_seconds"] < 0.05 and assemble["max_seconds"] >= 0.0995
    assert total(report, "seconds", "setup", "MPI_Barrier") > 0.1
    placed = sum(entry["seconds"] for entry in report["profile"])
    assert placed == pytest.approx(report["seconds"]["total"], 0.1)


@MODES
def test_the_matrix_counts_messages_and_one_sided_traffic(reports, mode):
    assert reports[mode]["comm_matrix"] == {
        "ranks_per_row": 1, "rows": [[0, 12], [5 * 400 + 20, 0]], "messages": [[0, 2], [5, 0]]}


def test_a_profile_says_that_wait_states_need_a_trace(reports):
    assert reports["profile"]["run"]["mode"] == "profile" and reports["profile"]["patterns"] == []
    assert "trace" in reports["profile"].text and "No waiting" not in reports["profile"].text
    refused = tarry("analyze", reports["profile"]["run"]["trace"], "--window", "0:0.1", status=1)
    assert "--window needs a trace" in refused.stderr


def test_the_report_can_be_read_per_phase(reports):
    assert {phase["name"] for phase in reports["trace"]["phases"]} == {"setup", "iterate"}
    folder = Path(reports["trace"]["run"]["trace"]).parent
    setup, iterate = (tarry("report", folder, "--phase", name).stdout for name in ("setup", "iterate"))
    assert "wait_at_barrier" in setup and "late_sender" not in setup
    assert "late_sender" in iterate and "assemble" in iterate and "wait_at_barrier" not in iterate


@pytest.mark.mpich
def test_a_profile_does_not_grow_and_predicts_the_trace():
    mpirun(2, "phases", 20000, 0, trace="trace")
    mpirun(2, "phases", 200, 0, trace="short", env=PROFILE)
    long = report_of(2, "phases", 20000, 0, trace="long", env=PROFILE)
    assert total(long, "calls", "MPI_Allreduce") == 40000
    assert event_bytes("long") < 1.2 * event_bytes("short")
    assert long["run"]["trace_bytes"] == pytest.approx(event_bytes("trace"), 0.1)
    assert "tarry::totals" in otf2_print("long")


def test_a_killed_job_keeps_its_profile():
    with started(*launch_line(2, "phases", 10000, 10, trace="trace", env=PROFILE)) as job:
        deadline = time.monotonic() + 30
        while not list(Path().glob("trace/*/1.0.thread")) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(2)
        for member in session_members(job):
            os.kill(member, signal.SIGKILL)
    report = analyze("trace")
    assert not report["complete"] and report["run"]["mode"] == "profile"
    assert total(report, "calls", "MPI_Allreduce") > 10


def test_a_marked_program_runs_without_the_recorder(instrumented):
    assert mpirun(2, instrumented, 1, 0, "odd").stderr == ""


@MODES
@pytest.mark.tsan
def test_marks_survive_threads_pauses_and_mistakes(mode):
    report = report_of(2, "phases", 1, 0, "odd", env={"TARRY_MODE": mode})
    assert report["complete"], report["warnings"]
    assert "'never begun'" in report.warning("unopened_region")
    assert total(report, "calls", "helper", "touch_pages", "touch", kind="region") == 2
    assert total(report, "calls", "main", "misbehave", "begins in the pause", "MPI_Barrier") == 2


def test_marks_work_from_cxx_and_without_position_independence():
    program = compiled("marks.cc", "-fno-pie", "-no-pie", "-DOMPI_SKIP_MPICXX", "-Wall", "-Werror")
    assert total(report_of(1, program), "calls", "main", "mpi_setup", "MPI_Barrier") == 1


def test_the_fortran_module():
    run("gfortran", "-O2", "-g", "-std=f2008", "-Wall", "-Werror", "-c",
        SOURCE / "recorder/include/tarry.f90")
    program = compiled("marks.f90", "tarry.o")
    report = report_of(2, program)
    assert total(report, "calls", "marks", "solve", "halo", "MPI_Barrier") == 2
    assert [phase["name"] for phase in report["phases"]] == ["solve"]
    mpirun(1, program)


@MODES
def test_instrumented_functions_are_regions_until_they_are_throttled(instrumented, mode):
    report = report_of(2, instrumented, 3, 0, "hot", env={"TARRY_MODE": mode})
    assert report["complete"], report["warnings"]
    assert total(report, "calls", "main", "iterate", "solve", "exchange", kind="region") == 6
    assert total(report, "calls", "main", "iterate", "solve", "exchange", "MPI_Allreduce") == 6
    throttled, = report["throttled"]
    assert throttled["name"] == "tiny" and 20000 <= throttled["calls"] < 200000
    assert "tiny" in report.text


def test_a_filter_excludes_functions_and_exempts_named_ones(instrumented):
    Path("rules").write_text("exclude * \ninclude sol* tiny\n")
    report = report_of(2, instrumented, 3, 0, "hot", env={"TARRY_FILTER": "rules"})
    regions = {entry["path"][-1] for entry in report["profile"] if entry["kind"] == "region"}
    assert regions == {"solve", "tiny", "setup", "iterate", "touch", "assemble"}
    assert total(report, "calls", "tiny", kind="region") == 200000 and not report.get("throttled")
    assert total(report, "calls", "solve", "exchange", "MPI_Allreduce") == 6


def test_bad_settings_get_one_warning_each():
    Path("rules").write_text("exclude a\nb\n")
    warnings = mpirun(2, "phases", 1, 0, trace="trace", env={
        "TARRY_FILTER": "rules", "TARRY_COUNTERS": "bogus,bogus", "TARRY_MODE": "fast"}).stderr
    for part in ("TARRY_FILTER=rules is not used: line 2", "bogus is left out", "TARRY_MODE=fast"):
        assert warnings.count(part) == 1, warnings
    analyze("trace").assert_whole()


def has_hardware_counters():
    return any(Path("/sys/bus/event_source/devices").glob("*/events/instructions"))


def papi_counts(event):
    return run(need("papi_command_line"), event, status=None).stdout.count("Successfully added") == 1


def counted(events, *args, mode="trace", needs_hardware=False):
    job = mpirun(2, "phases", *args, trace="trace", env={"TARRY_COUNTERS": events, "TARRY_MODE": mode})
    if "perf_event_paranoid" in job.stderr:
        pytest.skip("perf events are not allowed here")
    if needs_hardware and not has_hardware_counters():
        pytest.skip("this machine has no hardware counters")
    if events.startswith("PAPI_") and "is left out" in job.stderr and not papi_counts(events):
        pytest.skip("PAPI does not know this processor")
    assert "is left out" not in job.stderr
    return analyze("trace")


@MODES
def test_software_counters_are_shown_per_call_path(mode):
    report = counted("page-faults, task-clock", 5, 20, "mixed", mode=mode)
    assert report["counters"] == ["page-faults", "task-clock"]
    touch, = entries(report, "touch", kind="region")
    assert 2 * PAGES <= touch["counters"]["page-faults"] < 2 * PAGES + 100
    asleep, = entries(report, "assemble", kind="region")
    assert 0 < asleep["counters"]["task-clock"] < 0.2e9 * asleep["seconds"]
    polls, = entries(report, "MPI_Iprobe")
    assert polls["counters"]["task-clock"] > 0
    assert '"page-faults"' in otf2_print("trace")


@pytest.mark.parametrize("event", ["instructions", "PAPI_TOT_INS"])
def test_hardware_counters(event):
    touch, = entries(counted(event, 1, 0, needs_hardware=True), "touch", kind="region")
    assert touch["counters"][event] > 2 * PAGES


def test_papi_events_beside_the_kernels():
    need("/usr/include/papi.h")
    compiled("stand_in_papi.c", "-shared", "-fPIC", compiler="cc", output="libpapi.so")
    report = report_of(2, "phases", 5, 0, "odd",
                       env={"TARRY_COUNTERS": "page-faults,READINGS", "LD_LIBRARY_PATH": Path.cwd()})
    allreduce, = entries(report, "MPI_Allreduce")
    assert allreduce["counters"]["READINGS"] == allreduce["calls"] == 10
    on_another_thread, = entries(report, "helper", "touch_pages", "touch")
    assert on_another_thread["counters"]["READINGS"] == 2


def test_a_profile_larger_than_the_buffer_and_shared_among_processes():
    settings = {**PROFILE, "TARRY_BUFFER": "16K"}
    mpirun(2, compiled("many_regions.c"), trace="trace", env=settings)
    report = analyze("trace", processes=2)
    assert report["complete"], report["warnings"]
    calls = [entry["calls"] for entry in report["profile"] if entry["kind"] == "region"]
    assert len(calls) == 2000 and len(set(calls)) == 1 and calls[0] == 2 * 12
