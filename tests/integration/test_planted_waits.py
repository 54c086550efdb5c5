"""A known delay for each pattern, in a real MPI program, must be found on the right ranks and on no other."""
import pytest

from harness import FLAVOR, report_of

DELAY = 0.2
pytestmark = pytest.mark.mpich

# The scenario's function, the pattern, and the ranks that lose DELAY.
WAITS = [
    ("late_send", "late_sender", {2}),
    ("late_persistent_send", "late_sender", {0}),
    ("newer_message_first", "wrong_order", {0}),
    ("late_receive", "late_receiver", {3}),
    ("probes", "wait_at_probe", {1, 2}),
    ("probes", "late_sender", set()),
    ("barrier", "wait_at_barrier", {0, 1, 3}),
    ("slow_barrier_exit", "barrier_completion", {1}),
    ("allreduce", "wait_at_nxn", {0, 1, 2}),
    ("slow_reduction", "nxn_completion", {1}),
    ("broadcast", "late_broadcast", {0, 2, 3}),
    ("gather", "early_reduce", {1}),
    ("scan", "early_scan", {2, 3}),
    ("started_allreduce", "wait_at_nonblocking_collective", {1, 2, 3}),
    ("started_duplicate", "wait_at_nonblocking_collective", {0, 1, 3}),
    ("cartesian_neighbors", "wait_at_neighbor_collective", {1}),
    ("graph_neighbors", "wait_at_neighbor_collective", {0}),
    ("split", "wait_at_comm_create", {0, 2, 3}),
    ("open_file", "wait_at_collective_io", {0, 1, 2}),
    ("message_between_groups", "late_sender", {0}),
    ("broadcast_between_groups", "late_broadcast", {2, 3}),
    ("MPI_Finalize", "wait_at_finalize", {0, 1, 3}),
]
ONE_SIDED_WAITS = [
    ("create_window", "wait_at_win_create", {0, 2, 3}),
    ("late_put_before_fence", "wait_at_fence", {0, 1, 3}),
    ("late_put_before_fence", "early_fence", {0}),
    ("free_window", "wait_at_win_free", {0, 1, 2}),
    ("post_late", "late_post", {1}),
    ("put_late", "early_wait", {3}),
    ("put_late", "late_complete", set()),
    ("complete_late", "early_wait", {3}),
    ("complete_late", "late_complete", {3}),
    ("exclusive_locks", "lock_contention", {2}),
    ("lock_all_against_exclusive", "lock_contention", {3}),
    ("shared_locks", "lock_contention", set()),
]


def assert_waiting(report, function, pattern, ranks):
    sites = [site for site in report.pattern(pattern)["sites"] if function in site["path"]]
    lost = [sum(site["by_bin"][rank] for site in sites) for rank in range(4)]
    assert {rank for rank in range(4) if lost[rank] > DELAY / 2} == ranks, lost
    assert max(lost) < 2 * DELAY


def record(tmp_path_factory, name, **options):
    folder = tmp_path_factory.mktemp(name)
    report = report_of(4, name, trace=folder / "trace", cwd=folder, **options)
    report.assert_whole()
    return report


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    return record(tmp_path_factory, "planted_waits")


@pytest.fixture(scope="module", params=["rdma,sm", "pt2pt"] if FLAVOR == "openmpi" else ["default"])
def osc(request):
    return request.param


@pytest.fixture(scope="module")
def one_sided(tmp_path_factory, osc):
    return record(tmp_path_factory, "planted_one_sided", mca={"osc": osc})


@pytest.mark.parametrize("function, pattern, ranks", WAITS)
def test_planted_wait(waits, function, pattern, ranks):
    assert_waiting(waits, function, pattern, ranks)


@pytest.mark.parametrize("function, pattern, ranks", ONE_SIDED_WAITS)
def test_planted_one_sided_wait(one_sided, function, pattern, ranks):
    assert_waiting(one_sided, function, pattern, ranks)


@pytest.mark.openmpi
def test_a_large_put_blocks_where_the_library_chooses(one_sided, osc):
    assert_waiting(one_sided, "post_late_for_large_put", "early_transfer", {1} if osc == "pt2pt" else set())
    assert_waiting(one_sided, "post_late_for_large_put", "late_post", set() if osc == "pt2pt" else {1})


@pytest.mark.parametrize("function", ["busy_target", "large_get_in_rounds", "busy_targets"])
def test_the_time_that_a_stalled_access_loses_is_waiting_for_progress(one_sided, osc, function):
    def on_origin(sites):
        return sum(site["by_bin"][3] for site in sites
                   if function in site["path"] and site["path"][-1].startswith(("MPI_Win", "MPI_Get")))

    waiting = on_origin(one_sided.pattern("wait_for_progress")["sites"])
    in_calls = on_origin([site for site in one_sided["profile"] if site["kind"] == "mpi"])
    if osc == "rdma,sm":
        assert waiting < DELAY / 10
    else:
        assert in_calls > DELAY / 10
        # Among MPICH's spinning ranks, the origin may lose its core for longer than these short gaps last.
        is_crowded = (osc, function) == ("default", "large_get_in_rounds")
        assert waiting > 0.6 * (min(in_calls, DELAY / 8) if is_crowded else in_calls)


def test_the_report_names_the_lock_holders(one_sided):
    held = one_sided.pattern("lock_contention")["by_late_rank"]
    assert [rank for rank in range(4) if held[rank] > DELAY / 2] == [1, 2]


def test_nearly_all_waiting_has_a_cause(waits, one_sided):
    for report in waits, one_sided:
        unplaced = sum(cause["seconds"] for cause in report["causes"] if cause["path"] == ["(unplaced)"])
        assert unplaced < 0.02 * report["seconds"]["waiting"]
        assert report["counts"]["clock_violations"] == 0
