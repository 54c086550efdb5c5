"""The recorder inside a program that signals, jumps, faults and bypasses it."""
import os
import random
import re
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest

from events import said
from harness import (LIBRARY, STAND_INS, analyze, compiled, launch_line, mpi_tool, mpirun, need,
                     need_namespaces, program, report_of, run, session_members, started, tarry, until)
from results import one_line

BEHIND = {"LD_PRELOAD": f"{LIBRARY}:{STAND_INS}"}
TOTALS_FIELD, BUFFER_AT = 33480, 36864  # in a thread's file; see common/journal/layout.h
BOTH_BUILDS = pytest.mark.parametrize("name", ["hazards", "instrumented_hazards"])


def calls(report, function):
    return [entry for entry in report["profile"] if entry["path"][-1] == function]


def assert_afterwards_is_right(report):
    """Rank 0 is 100 ms late for each of three barriers."""
    report.assert_whole()
    barriers = [entry for entry in calls(report, "MPI_Barrier") if "afterwards" in entry["path"]]
    assert {tuple(entry["path"][:2]) for entry in barriers} == {("main", "afterwards")}
    assert sum(entry["calls"] for entry in barriers) == 4 * report["ranks"]
    if report["run"]["mode"] == "trace":
        assert report.pattern("wait_at_barrier")["by_rank"][1] > 0.25


@pytest.mark.mpich
@pytest.mark.asan
@pytest.mark.parametrize("seed", [1, 2])
def test_instrumented_handlers_may_interrupt_malloc_the_loader_and_the_recorder(seed):
    report = report_of(2, "instrumented_hazards", "signals", seed, env={"TARRY_THROTTLE": "off"})
    assert_afterwards_is_right(report)
    assert calls(report, "turn") and not calls(report, "in_handler")


@BOTH_BUILDS
@pytest.mark.mpich
@pytest.mark.asan
@pytest.mark.parametrize("seed, settings", [
    (1, {}), (2, {"TARRY_BUFFER": "16K"}), (3, {"TARRY_MODE": "profile"}),
    (4, {"TARRY_COUNTERS": "page-faults"}), (5, {"TARRY_FORMAT": "journal", "TARRY_BUFFER": "16K"})])
def test_handlers_may_jump_from_any_point(name, seed, settings):
    report = report_of(2, name, "signals_that_jump", seed, env={"TARRY_THROTTLE": "off", **settings})
    assert_afterwards_is_right(report)
    assert max(len(entry["path"]) for entry in calls(report, "MPI_Send")) <= 4 + 2 * 8 + 2


@pytest.mark.parametrize("callpaths", ["full", "site", "off"])
def test_the_programs_own_allocator_may_be_instrumented(callpaths):
    own = compiled("own_allocator.c", "-finstrument-functions")
    report = report_of(2, own, env={"TARRY_CALLPATHS": callpaths})
    report.assert_whole()
    assert calls(report, "work") and not calls(report, "take_block")
    report = report_of(2, own, "with MPI", trace="with_mpi", env={"TARRY_CALLPATHS": callpaths})
    assert not report["complete"] and "inside malloc" in report.warning("calls_in_allocator")


@BOTH_BUILDS
@pytest.mark.openmpi
@pytest.mark.asan
def test_a_jump_out_of_an_error_handler_ends_the_call_and_the_functions(name):
    report = report_of(2, name, "jumps_from_error")
    assert_afterwards_is_right(report)
    assert max(entry["max_seconds"] for entry in report["profile"] if "send_wrongly" in entry["path"]) < 0.05


@BOTH_BUILDS
def test_a_call_that_times_out_by_a_jump_lasts_until_then(name):
    report = report_of(2, name, "times_out", env=BEHIND)
    assert_afterwards_is_right(report)
    [probe] = calls(report, "MPI_Probe")
    assert 0.09 < probe["min_seconds"] <= probe["max_seconds"] < 0.35


@pytest.mark.openmpi
def test_a_jump_past_the_c_library_is_noticed():
    report = report_of(2, "hazards", "jumps_from_error", 1)
    assert not report["complete"] and "could not be followed" in report.warning("calls_after_jump")
    assert report.pattern("wait_at_barrier")["by_rank"][1] > 0.25


@pytest.mark.tsan
@pytest.mark.parametrize("scenario", ["writes_to_pipe", "polls_with_time_out", "computes_between_naps"])
def test_taking_a_stack_changes_no_system_call(scenario):
    job = mpirun(2, "hazards", scenario, trace="trace", env={"TARRY_HANG_AFTER": 1})
    assert "rank 1 has been in one MPI call" in job.stderr


@pytest.mark.parametrize("scenario, flags", [("sleeps", ["-O0"]), ("spins", [])])
def test_a_stalled_job_shows_a_stack_with_frame_pointers_and_a_running_one(scenario, flags):
    endings = compiled("endings.c", "-fno-optimize-sibling-calls", *flags)
    line = launch_line(2, endings, scenario, trace="trace",
                       env={"TARRY_HANG_AFTER": 0.3})
    with started(*line) as job:
        assert "has been in one MPI call" in job.stderr.readline()
        until(lambda: "culprit" in " ".join(analyze("trace")["stuck"][0].get("path") or []))
        assert analyze("trace")["stuck"][0]["path"][:3] == ["main", "run_scenario", scenario]


@pytest.mark.mpich
@pytest.mark.asan
@pytest.mark.parametrize("cut", [0, 1, BUFFER_AT + 1], ids=["rank", "thread", "buffer"])
def test_a_journal_file_that_is_cut_stops_the_recording_and_not_the_job(cut):
    job = mpirun(2, "hazards", "cuts_the_journal", cut, trace="trace")
    assert job.stdout.count("done") == 2
    assert sum("recording stops on rank 1" in line for line in said(job)) == 1
    report = analyze("trace")
    assert not report["complete"] and report["unrecorded_by_rank"][1] > 0.25
    assert "was not recorded, or is lost" in one_line(report.text)


def test_a_full_copy_on_write_disk_stops_the_recording_and_not_the_job():
    need_namespaces("--mount")
    os.mkdir("disk")
    run("truncate", "-s", "128M", "image")
    run(need("mkfs.btrfs"), "-q", "image")
    if run("unshare", "--mount", "mount", "-o", "loop", "image", "disk", status=None).returncode:
        pytest.skip("btrfs cannot be mounted here")
    script = """mount -o loop image disk; "$@" &
        until test -e disk/trace/traces.journal/1.0.thread; do sleep 0.05; done; sleep 0.5
        for round in 1 2 3; do cat /dev/zero >disk/filler$round || sync -f disk; done 2>/dev/null
        wait $!; cp -r disk/trace ."""
    job = launch_line(2, "pauses", "slow_steps", 400, trace="disk/trace")
    result = run("unshare", "--mount", "sh", "-ec", script, "sh", *job)
    assert "done" in result.stdout and sum("recording stops" in line for line in said(result)) == 1
    report = analyze("trace")
    assert not report["complete"] and report["counts"]["messages"] > 10


@pytest.mark.parametrize("has_handler, status", [(0, -signal.SIGBUS), (1, 40 + signal.SIGBUS)])
def test_the_programs_own_bus_errors_stay_its_own(has_handler, status):
    env = {"LD_PRELOAD": LIBRARY, "TARRY_TRACE": "trace", "OMPI_MCA_opal_signal": "",
           "UCX_HANDLE_ERRORS": "none"}
    run(need("prlimit"), "--core=0", program("hazards"), "faults_on_its_own_file", has_handler, env=env,
        status=status)
    assert Path("trace/traces.journal/0.rank").exists()


@pytest.mark.mpich
@pytest.mark.parametrize("scenario, args", [
    ("looks_up_in_the_library", [0]), ("looks_up_in_the_library", [1]), ("loads_a_deeply_bound_plugin", [])])
def test_calls_that_bypass_the_preload_are_recorded(scenario, args):
    shutil.copy(STAND_INS, "plugin.so")
    assert_afterwards_is_right(report_of(2, "hazards", scenario, *args))


@pytest.mark.parametrize("own_options", [False, True])
def test_a_program_with_address_sanitizer_runs(own_options):
    Path("options.c").write_text('const char *__asan_default_options(void) { return "detect_leaks=0"; }')
    ring = compiled("ring.c", "-fsanitize=address", *["options.c"] * own_options)
    env = {"LSAN_OPTIONS": "detect_leaks=0"}
    job = tarry("run", "-o", "out", "--", mpi_tool("mpirun"), "-n", 2, ring, 2, 0, 0, env=env)
    assert "hops 4" in job.stdout
    if not own_options:
        mpirun(2, ring, 2, 0, 0, trace="by_hand", env=env)


def killed_at_random(seed, paths, env, earliest):
    """Returns the rounds that the program had finished."""
    with started(*launch_line(1, "hazards", "counts_until_killed", paths, trace="trace", env=env)) as job:
        def progress():
            return struct.unpack("I", Path("progress").read_bytes().ljust(4, b"\0"))[0]

        until(lambda: Path("progress").exists() and progress() > 0)
        earliest()
        time.sleep(random.Random(seed).uniform(0, 0.05))
        for member in session_members(job):
            os.kill(member, signal.SIGKILL)
        until(lambda: not session_members(job))
    return progress()


@pytest.mark.parametrize("seed", range(6))
def test_a_kill_at_any_point_loses_no_call_that_returned(seed):
    env = {"TARRY_BUFFER": "16K", "TARRY_FORMAT": ("otf2", "journal")[seed % 2]}
    rounds = killed_at_random(seed, 500, env, lambda: None)
    report = analyze("trace")
    assert [warning["id"] for warning in report["warnings"]] == ["unfinished"]
    assert rounds <= sum(entry["calls"] for entry in calls(report, "MPI_Send")) <= rounds + 1


def test_a_profile_has_whole_totals_at_every_moment():
    """The file is what a kill would leave. Its totals must not change while the state points to them."""
    def watch_three_stores():
        with open("trace/traces.journal/0.0.thread", "rb") as file:
            def place():
                return struct.unpack("II", os.pread(file.fileno(), 8, TOTALS_FIELD))

            seen = []
            while len(seen) < 4:
                size, offset = where = place()
                totals = os.pread(file.fileno(), size, BUFFER_AT + offset)
                if where == place() and seen[-1:] != [(where, totals)]:
                    assert size and all(where != last for last, _ in seen[-1:])
                    seen.append((where, totals))

    killed_at_random(0, 8192, {"TARRY_MODE": "profile"}, watch_three_stores)
    report = analyze("trace")
    assert [warning["id"] for warning in report["warnings"]] == ["unfinished"]
    assert report["events"] > 8 * 8192 and report["efficiency"]["parallel"] < 1


def kilobytes(job, field):
    return int(re.search(rf"{field}:\s+(\d+)", job.stdout)[1])


def disk_use(folder):
    total = 0
    for root, _, names in os.walk(folder):
        for name in names:
            try:
                status = os.stat(os.path.join(root, name))
                total += max(status.st_size, 512 * status.st_blocks)
            except FileNotFoundError:
                pass
    return total


@pytest.mark.tsan
@pytest.mark.parametrize("settings", [{}, {"TARRY_MODE": "profile"}, {"TARRY_MAX_SIZE": "3M"},
                                      {"TARRY_WINDOW": "0:0.01"},
                                      {"TARRY_HANG_AFTER": 0.01}])
def test_threads_come_while_the_recording_goes_on_or_ends(settings):
    report = report_of(2, "instrumented_hazards", "many_threads", 70, env=settings)
    assert report["complete"], report["warnings"]


def test_the_size_limit_holds_for_many_threads():
    line = launch_line(1, "hazards", "many_threads", 500, trace="trace", env={"TARRY_MAX_SIZE": "20M"})
    with started(*line) as job:
        largest = 0
        while job.poll() is None:
            largest = max(largest, disk_use("trace"))
        assert job.returncode == 0 and "TARRY_MAX_SIZE" in job.stderr.read()
    assert 2**20 < largest < 20e6
    assert analyze("trace").warning("size_limit")


def test_a_thread_with_few_calls_costs_little_memory():
    plain, traced = (mpirun(1, "hazards", "many_threads", 300, trace=trace) for trace in (None, "trace"))
    assert kilobytes(traced, "VmHWM") - kilobytes(plain, "VmHWM") < 16000 + 300 * 120
    assert sum(entry["calls"] for entry in calls(analyze("trace"), "MPI_Iprobe")) == 300


@pytest.mark.openmpi
def test_memory_does_not_grow_in_a_pause():
    short, long = (mpirun(1, "hazards", "pauses_for_many_tags", tags, trace=f"trace{tags}",
                          env={"TARRY_BUFFER": "64K", "TARRY_FORMAT": "journal"})
                   for tags in (50000, 1000000))
    assert kilobytes(long, "VmHWM") - kilobytes(short, "VmHWM") < 3000


@pytest.mark.asan
def test_matches_stay_in_place_after_a_pause_with_many_tags():
    report = report_of(2, "hazards", "pauses_for_many_tags", 20000)
    assert_afterwards_is_right(report)
    assert report["counts"]["messages"] == 3


@pytest.mark.openmpi
@pytest.mark.parametrize("spare_megabytes", [16, 56, 66, 80, 130])
def test_a_limit_on_memory_stops_the_recording_and_not_the_job(spare_megabytes):
    job, env = (program("hazards"), "many_call_paths", 60000), {"MALLOC_ARENA_MAX": 1}
    need_kilobytes = kilobytes(mpirun(1, *job, env=env), "VmPeak")
    limit = f"--as={(need_kilobytes << 10) + (spare_megabytes << 20)}"
    result = mpirun(1, need("prlimit"), limit, *job, trace="trace", env=env)
    assert "done" in result.stdout and "memory" in said(result)[0]


def test_a_stopped_recorder_gives_its_memory_back():
    job = "hazards", "many_call_paths", 60000
    whole, stopped = (mpirun(1, *job, trace=f"trace{limit}",
                             env={"TARRY_MAX_SIZE": limit, "TARRY_WINDOW": "1h:1"})
                      for limit in ("10G", "24M"))
    plain = mpirun(1, *job)
    assert "TARRY_MAX_SIZE" in stopped.stderr
    held, kept = (kilobytes(each, "VmRSS") - kilobytes(plain, "VmRSS") for each in (whole, stopped))
    assert kept < held / 2


def test_the_head_gives_the_paused_share_and_counts_it_as_nothing():
    report = report_of(2, "hazards", "pauses_mostly")
    assert report["run"]["coverage"] == pytest.approx(0.2, abs=0.1)
    assert report["seconds"]["waiting"] / report["seconds"]["total"] == pytest.approx(0.5, abs=0.15)
    assert report["efficiency"]["parallel"] == pytest.approx(0.5, abs=0.15)
    assert re.search(r"\d\d% of the run was paused", report.text)
    assert "recorded part would take" in one_line(report.text)


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_window_that_never_opens_is_said(mode):
    job = mpirun(2, "hazards", "makes_a_communicator", trace="trace",
                 env={"TARRY_WINDOW": "10m:30s", "TARRY_MODE": mode})
    [warning] = said(job)
    report = analyze("trace")
    assert "before TARRY_WINDOW opened" in warning and "nothing was recorded" in report.text.splitlines()[0]
    assert not report["complete"] and "efficiency" not in report and report["run"]["length"] > 0.25
    assert "nothing to compare" in tarry("diff", "trace", "trace", "--fail-above", 5, status=1).stderr
