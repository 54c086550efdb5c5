"""Known delays in persistent collectives, partitioned messages and sessions."""
import os
import time

import pytest

from events import said
from harness import (CONFIG, FLAVOR, LIBRARY, analyze, launch_line, mpi_tool, mpirun, program, report_of, run,
                     started)

DELAY = 0.2
pytestmark = pytest.mark.mpich
needs_partitions = pytest.mark.skipif(not CONFIG["partitions"], reason="needs MPI 4")
needs_sessions = pytest.mark.skipif(not CONFIG["sessions"], reason="needs MPI 4")


def assert_waiting(report, function, pattern, delays):
    """`delays` has the multiple of DELAY that each rank lost."""
    sites = [site for site in report.pattern(pattern)["sites"] if function in site["path"]]
    lost = [sum(site["by_bin"][rank] for site in sites) / DELAY for rank in range(report["ranks"])]
    assert all(planted - 0.5 < found < max(2 * planted, 0.5) for planted, found in zip(delays, lost)), lost


def hang_of(ranks, name):
    """The report of the program's hanging scenario, once all its ranks have stood for a while."""
    with started(*launch_line(ranks, name, "hang", trace="trace", env={"TARRY_HANG_AFTER": 1})) as job:
        assert "has been in one MPI call" in job.stderr.readline()
        time.sleep(0.3)
        return analyze("trace")


@pytest.fixture(scope="module", params=["otf2", "journal"])
def persistent(tmp_path_factory, request):
    return report_of(4, "planted_persistent", trace=tmp_path_factory.mktemp("persistent") / "trace",
                     env={"TARRY_FORMAT": request.param})


@pytest.mark.asan
@pytest.mark.parametrize("function, pattern, delays", [
    ("repeated_allreduce", "wait_at_nonblocking_collective", [1, 1, 0, 1]),
    ("broadcast", "wait_at_nonblocking_collective", [1, 0, 1, 1]),
    ("other_order", "wait_at_nonblocking_collective", [1, 1, 1, 0]),
    ("neighbors_together", "wait_at_nonblocking_collective", [0, 1, 0, 0]),
    ("tested_barrier", "wait_in_polling", [0, 1, 1, 1]),
    ("after_a_pause", "wait_at_nonblocking_collective", [1, 1, 1, 0]),
])
def test_wait_in_a_persistent_collective(persistent, function, pattern, delays):
    persistent.assert_whole()
    assert persistent["counts"]["clock_violations"] == 0
    assert_waiting(persistent, function, pattern, delays)


def test_a_hang_in_a_persistent_collective_names_the_missing_rank():
    stuck = {entry["rank"]: entry for entry in hang_of(4, "planted_persistent")["stuck"]}
    assert [(stuck[rank]["call"], stuck[rank]["waits_for"]) for rank in range(4)] == [
        ("MPI_Wait", [1]), ("MPI_Recv", [0]), ("MPI_Wait", [1]), ("MPI_Wait", [1])]


@pytest.fixture(scope="module")
def partitions(tmp_path_factory):
    return report_of(2, "planted_partitions", trace=tmp_path_factory.mktemp("partitions") / "trace")


@needs_partitions
@pytest.mark.parametrize("function, pattern, delays", [
    ("late_partition", "late_sender", [0, 1]),
    ("polled_partitions", "wait_in_polling", [0, 1]),
    ("filled_by_threads", "late_sender", [0, 1]),
    ("one_envelope", "late_sender", [0, 1]),
    ("late_start", "late_receiver", [1, 0]),
    ("after_a_pause", "late_sender", [0, 1]),
])
def test_wait_for_partitions(partitions, function, pattern, delays):
    partitions.assert_whole()
    assert partitions["counts"]["clock_violations"] == 0
    assert_waiting(partitions, function, pattern, delays)


@needs_partitions
def test_each_round_of_partitions_is_one_whole_message(partitions):
    sites = [site for site in partitions["profile"] if "late_partition" in site["path"]]
    assert [sum(site.get(way, 0) for site in sites) for way in ("bytes_sent", "bytes_received")] == [32, 32]


@needs_partitions
def test_the_cause_is_the_code_before_the_late_partition(partitions):
    causes = [cause for cause in partitions["causes"] if "late_partition" in cause["path"]]
    worst = max(causes, key=lambda cause: cause["seconds"])
    assert worst["by_rank"][0] > DELAY / 2
    assert (worst["after"], worst["before"]) == ("MPI_Pready_range", "MPI_Pready")


@needs_partitions
def test_a_receiver_hangs_on_the_sender_that_forgot_a_partition():
    stuck = {entry["rank"]: entry for entry in hang_of(2, "planted_partitions")["stuck"]}
    assert (stuck[1]["call"], stuck[1]["waits_for"]) == ("MPI_Wait", [0])


def recorder_warnings(report):
    return {entry["id"] for entry in report["warnings"]} - {"shared_cores"}


@needs_sessions
@pytest.mark.parametrize("scenario, delays, warnings", [
    ("two_in_a_row", [2, 0, 2, 2], set()),
    ("closed_at_exit", [1, 0, 1, 1], set()),
    ("within_world", [1, 0, 0, 0], set()),
    ("opened_before_world", [1, 0, 1, 1], set()),
    ("used_before_world", [3, 0, 2, 2], set()),
    ("around_world", [1, 0, 1, 1], {"open_sessions"}),
])
def test_wait_in_a_session(scenario, delays, warnings):
    report = report_of(4, "sessions", scenario)
    assert_waiting(report, "late_sum", "wait_at_nxn", delays)
    assert recorder_warnings(report) == warnings
    report.assert_whole()


@needs_sessions
def test_communicators_before_the_first_of_all_ranks_are_missed_with_a_warning():
    if mpirun(4, "sessions", "halves", status=None).returncode:
        pytest.skip("this MPI library needs a communicator of all ranks first")
    report = report_of(4, "sessions", "halves_then_all")
    assert_waiting(report, "late_sum", "wait_at_nxn", [1, 0, 1, 1])
    assert report.warning("early_communicators") and not report["complete"]


@needs_sessions
def test_a_program_that_skips_its_exit_handlers_is_recorded_to_the_end():
    # Hydra may kill such a job's last ranks, traced or not.
    report_of(4, "sessions", "quick_exit_after", status=None if FLAVOR == "mpich" else 0).assert_whole()


@pytest.mark.skipif(FLAVOR != "mpich", reason="needs MPICH")
def test_threads_make_their_first_communicators_at_the_same_time():
    """Open MPI 5.0 often hangs in this program, traced or not."""
    report = report_of(4, "sessions", "threads")
    report.assert_whole()
    assert report["counts"]["collectives"] == 4


@needs_sessions
def test_a_session_of_one_rank():
    assert report_of(1, "sessions", "alone")["counts"]["collectives"] == 1


@needs_sessions
def test_a_run_without_mpi_init_begins_with_its_session():
    report = report_of(4, "sessions", "one")
    report.assert_whole()
    assert_waiting(report, "make_comm", "wait_at_comm_create", [1, 1, 0, 1])
    assert_waiting(report, "late_sum", "wait_at_nxn", [1, 0, 1, 1])


@needs_sessions
def test_without_a_communicator_of_all_the_user_is_told_how_to_record():
    advice, = said(mpirun(4, "sessions", "alone", trace="trace"))
    assert "TARRY_SESSION_START=init" in advice
    report = report_of(4, "sessions", "halves", env={"TARRY_SESSION_START": "init"})
    report.assert_whole()
    assert_waiting(report, "late_sum", "wait_at_nxn", [1, 0, 0, 0])


@needs_sessions
def test_a_rank_that_exits_in_its_session_still_ends_the_job():
    assert mpirun(4, "sessions", "one_gives_up", trace="trace", status=None).returncode
    report = analyze("trace")
    assert report.warning("unfinished")
    assert_waiting(report, "late_sum", "wait_at_nxn", [1, 0, 1, 1])


@needs_sessions
def test_a_session_with_an_untraced_rank_runs_on():
    traced = "env", f"LD_PRELOAD={LIBRARY}", "TARRY_TRACE=trace", "TARRY_INIT_TIMEOUT=0.001"
    result = run(mpi_tool("mpirun"), "-n", 3, *traced, program("sessions"), ":", "-n", 1, program("sessions"))
    assert os.listdir() == [] and "rank 3 is not" in said(result)[0]
