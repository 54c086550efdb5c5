"""The records that each kind of MPI call gets."""
import re

import pytest

from events import Archive
from harness import CONFIG, FLAVOR, analyze, compiled, mpirun, need, report_of

pytestmark = pytest.mark.mpich

# Without single-copy transfers, only this component offers MPI_Win_create.
WINDOWS = {"osc": "pt2pt"}

SCENARIOS = ["send_modes", "persistent", "no_messages", "exchanges", "failures", "collectives",
             "communicators", "neighbours", "two_groups", "one_sided", "files", "many_requests", "mpi_4",
             "large_counts", "asked_for_status"]


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every_call")
    mpirun(4, "every_call", *SCENARIOS, trace=folder / "trace", cwd=folder, env={"TARRY_BUFFER": "16K"})
    return folder / "trace"


@pytest.fixture(scope="module")
def archive(trace):
    return Archive(trace)


def calls_of(archive, scenario, rank=1):
    """Without failed polls, and without the barrier that ends the scenario."""
    calls = [call for call in archive.calls(rank) if "polls" not in call.leave.attributes]
    edges = [at for at, call in enumerate(calls) if call.name in ("MPI_Type_commit", "MPI_Finalize")]
    index = SCENARIOS.index(scenario)
    return calls[edges[index] + 1:edges[index + 1] - 1]


def fields(calls, kind, *names):
    return [(call.name, *(record[name] for name in names))
            for call in calls for record in call.records if record.kind == kind]


def outline(calls):
    return [(call.name, *call.kinds) for call in calls]


def test_the_analyzer_matches_everything(trace):
    report = analyze(trace)
    report.assert_whole()
    assert report["counts"]["messages"] == 4 * (8 + 2 + 5 + 2 + 1 + 3000 + 1 + CONFIG["isendrecv"])


def test_every_send_mode_and_every_way_to_complete(archive):
    calls = calls_of(archive, "send_modes")
    sends = fields(calls, "MPI_SEND", "Tag", "Length") + fields(calls, "MPI_ISEND", "Tag", "Length")
    modes = ["Send", "Bsend", "Rsend", "Ssend", "Isend", "Ibsend", "Irsend", "Issend"]
    assert sends == [(f"MPI_{mode}", tag, 4 * (tag + 1)) for tag, mode in enumerate(modes)]
    enders = ["Wait", "Waitany", "Waitsome", "Test", "Testany", "Testsome", "Testall", "Testall"]
    posted = [request for _, request in fields(calls, "MPI_IRECV_REQUEST", "Request")]
    assert fields(calls, "MPI_IRECV", "Sender", "Tag", "Length", "Request") == [
        (f"MPI_{ender}", 0, tag, 4 * (tag + 1), posted[tag]) for tag, ender in enumerate(enders)]
    assert fields(calls, "MPI_ISEND_COMPLETE", "Request") == [
        ("MPI_Waitall", request) for _, request in fields(calls, "MPI_ISEND", "Request")]


def test_persistent_requests_are_messages_only_when_started(archive):
    completion = ("MPI_Waitall", "MPI_IRECV", "MPI_ISEND_COMPLETE")
    assert outline(calls_of(archive, "persistent")) == [
        ("MPI_Recv_init",), ("MPI_Ssend_init",), ("MPI_Waitall",),
        ("MPI_Startall", "MPI_IRECV_REQUEST", "MPI_ISEND"), completion,
        ("MPI_Start", "MPI_IRECV_REQUEST"), ("MPI_Start", "MPI_ISEND"), completion,
        ("MPI_Request_free",), ("MPI_Request_free",)]


def test_a_receive_ends_in_the_call_that_learns_its_status(archive):
    assert fields(calls_of(archive, "asked_for_status"), "MPI_IRECV", "Sender", "Tag", "Length") == [
        ("MPI_Request_get_status", 0, 7, 8)]


def test_null_peers_and_cancelled_receives_are_no_messages(archive):
    calls = calls_of(archive, "no_messages")
    assert outline(call for call in calls if call.records) == [
        ("MPI_Irecv", "MPI_IRECV_REQUEST"), ("MPI_Wait", "MPI_REQUEST_CANCELLED")]


def test_exchanges_freed_requests_and_probes(archive):
    calls = calls_of(archive, "exchanges")
    assert outline(calls) == [
        ("MPI_Sendrecv", "MPI_SEND", "MPI_RECV"), ("MPI_Sendrecv_replace", "MPI_SEND", "MPI_RECV"),
        *[("MPI_Isend", "MPI_ISEND"), ("MPI_Request_free", "MPI_ISEND_COMPLETE")] * 3,
        ("MPI_Probe",), ("MPI_Recv", "MPI_RECV"),
        ("MPI_Mprobe", "MPI_IRECV_REQUEST"), ("MPI_Mrecv", "MPI_IRECV"),
        ("MPI_Improbe", "MPI_IRECV_REQUEST"), ("MPI_Imrecv",), ("MPI_Wait", "MPI_IRECV")]
    assert calls[8].leave.attributes == {"comm": 0, "peer": 0, "tag": 3}


def test_failed_calls_have_no_records_but_truncated_messages_do(archive):
    assert outline(calls_of(archive, "failures"))[1:-2] == [
        ("MPI_Send",), ("MPI_Send",), ("MPI_Irecv",), ("MPI_Bcast",), ("MPI_Send", "MPI_SEND"),
        ("MPI_Send", "MPI_SEND"), ("MPI_Recv", "MPI_RECV"), ("MPI_Irecv", "MPI_IRECV_REQUEST"),
        ("MPI_Waitall", "MPI_IRECV")]


def test_collectives_have_their_roots_and_bytes(archive):
    calls = calls_of(archive, "collectives")
    ends = fields(calls, "MPI_COLLECTIVE_END", "Operation", "Root", "Sent", "Received")
    assert all(name.upper() == f"MPI_{operation}" for name, operation, *_ in ends)
    assert {end[1]: end[2:] for end in ends} == {
        "BCAST": (1, 16, 4), "SCATTER": (1, 16, 4), "SCATTERV": (1, 40, 8), "REDUCE": (1, 0, 12),
        "GATHER": (1, 0, 12), "GATHERV": (1, 8, 40), "ALLREDUCE": ("NONE", 16, 16),
        "ALLGATHER": ("NONE", 12, 12), "ALLGATHERV": ("NONE", 32, 40), "ALLTOALL": ("NONE", 16, 16),
        "ALLTOALLV": ("NONE", 24, 24), "ALLTOALLW": ("NONE", 32, 32), "REDUCE_SCATTER": ("NONE", 40, 32),
        "REDUCE_SCATTER_BLOCK": ("NONE", 16, 16), "SCAN": ("NONE", 12, 8), "EXSCAN": ("NONE", 8, 4)}
    assert fields(calls, "NON_BLOCKING_COLLECTIVE_COMPLETE", "Operation", "Root", "Received") == [
        ("MPI_Wait", "BCAST", 3, 8)]


def test_ranks_agree_on_communicators_whose_handles_are_reused(archive):
    world = [0, 1, 2, 3]
    used = [[call.records[-1]["Communicator"] for call in calls_of(archive, "communicators", rank)
             if call.name == "MPI_Barrier"] for rank in world]
    assert [archive.members(comm)[0] for comm in used[1]] == [
        world, world, [3, 2, 1], [3, 1], [3, 1], world, world, [1, 3], world, [1]]
    assert len(set(used[1])) == len(used[1])
    for comm in used[1]:
        assert [rank for rank in world if comm in used[rank]] == sorted(archive.members(comm)[0])


def test_neighbourhoods(archive):
    found = [tuple(archive.group(call.leave.attributes[side]) for side in ("sources", "destinations"))
             for call in calls_of(archive, "neighbours", 0) if "eighbor" in call.name]
    assert found == [([1], [1]), ([3], [1]), ([1, 2, 3], [1, 2, 3])]


def test_inter_communicators(archive):
    calls = [calls_of(archive, "two_groups", rank) for rank in range(4)]
    comms = {comm for own in calls for _, comm in fields(own, "MPI_SEND", "Communicator")}
    assert [archive.members(comm) for comm in comms] == [[[0, 2], [1, 3]]]
    broadcasts = [
        end[1:] for own in calls for end in fields(own, "MPI_COLLECTIVE_END", "Root", "Sent", "Received")
        if end[0] == "MPI_Bcast"
    ]
    assert broadcasts == [("THIS_GROUP", 0, 0), (1, 0, 4), ("SELF", 8, 0), (1, 0, 4)]
    assert archive.members(fields(calls[0], "MPI_COLLECTIVE_END", "Communicator")[-1][1]) == [[1, 3, 0, 2]]


def test_one_sided_calls(archive):
    calls = [call for call in calls_of(archive, "one_sided") if call.kinds and call.name != "MPI_Barrier"]
    done = "OP_COMPLETE_NON_BLOCKING OP_COMPLETE_REMOTE"
    assert [" ".join(call).replace("RMA_", "") for call in outline(calls)] == [
        "MPI_Win_allocate COLLECTIVE_BEGIN WIN_CREATE COLLECTIVE_END",
        "MPI_Win_fence COLLECTIVE_BEGIN COLLECTIVE_END", "MPI_Put PUT",
        f"MPI_Win_fence COLLECTIVE_BEGIN {done} COLLECTIVE_END",
        "MPI_Win_post GROUP_SYNC", "MPI_Win_start GROUP_SYNC", "MPI_Get GET",
        f"MPI_Win_complete {done} GROUP_SYNC", "MPI_Win_test GROUP_SYNC",
        "MPI_Win_lock REQUEST_LOCK", "MPI_Accumulate ATOMIC", f"MPI_Win_unlock {done} RELEASE_LOCK",
        "MPI_Win_lock_all REQUEST_LOCK", "MPI_Fetch_and_op ATOMIC",
        "MPI_Win_flush_local OP_COMPLETE_NON_BLOCKING", "MPI_Win_flush_all OP_COMPLETE_REMOTE",
        "MPI_Rget GET", "MPI_Wait OP_COMPLETE_NON_BLOCKING", f"MPI_Win_unlock_all {done} RELEASE_LOCK",
        "MPI_Win_free COLLECTIVE_BEGIN WIN_DESTROY COLLECTIVE_END"]
    assert fields(calls, "RMA_ATOMIC", "Remote", "Sent", "Received") == [
        ("MPI_Accumulate", 0, 12, 0), ("MPI_Fetch_and_op", 0, 0, 4)]
    assert [lock[1:] for lock in fields(calls, "RMA_REQUEST_LOCK", "Remote", "Type")] == [
        (0, "EXCLUSIVE"), ("UNDEFINED", "SHARED")]


def test_file_access_has_bytes_and_its_own_communicator(archive):
    calls = calls_of(archive, "files")
    assert [size for _, size in fields(calls, "IO_OPERATION_BEGIN", "Bytes Request")] == [8, 20, 4, 12]
    assert fields(calls, "IO_OPERATION_COMPLETE", "Bytes Result") == [
        ("MPI_File_write_at_all", 8), ("MPI_File_read_at", 8), ("MPI_Wait", 4),
        ("MPI_File_read_at_all_end", 12)]
    collective = [call for call in calls if "comm" in call.leave.attributes]
    assert [call.name[len("MPI_File_"):] for call in collective] == [
        "open", "write_at_all", "read_at_all_begin", "read_at_all_end", "close"]
    assert len({call.leave.attributes["comm"] for call in collective} - {0}) == 1


def test_a_call_larger_than_the_buffer_is_whole_and_flushes_stand_between_calls(archive):
    assert sorted(calls_of(archive, "many_requests")[-1].kinds) == ["MPI_IRECV"] * 3000 + [
        "MPI_ISEND_COMPLETE"] * 3000
    assert len(archive.records(1, "BUFFER_FLUSH")) > 5
    assert not any("BUFFER_FLUSH" in call.kinds for call in archive.calls(1))


@pytest.mark.skipif(not CONFIG["isendrecv"], reason="needs MPI 4")
def test_additions_of_mpi_4(archive):
    assert outline(calls_of(archive, "mpi_4")) == [
        ("MPI_Comm_idup_with_info", "NON_BLOCKING_COLLECTIVE_REQUEST"),
        ("MPI_Wait", "NON_BLOCKING_COLLECTIVE_COMPLETE"),
        ("MPI_Isendrecv", "MPI_ISEND", "MPI_IRECV_REQUEST"), ("MPI_Wait", "MPI_ISEND_COMPLETE", "MPI_IRECV")]


@pytest.mark.skipif(FLAVOR != "mpich", reason="needs MPI 4")
def test_large_count_forms(archive):
    calls = calls_of(archive, "large_counts")
    assert fields(calls, "MPI_COLLECTIVE_END", "Sent", "Received") == [("MPI_Allgatherv", 32, 32)]
    assert fields(calls, "NON_BLOCKING_COLLECTIVE_COMPLETE", "Operation", "Root", "Sent", "Received") == [
        ("MPI_Wait", "GATHER", 1, 12, 48)]


@pytest.mark.skipif(FLAVOR != "mpich", reason="needs MPICH")
def test_each_function_that_is_not_followed_is_named_once():
    report = report_of(4, "every_call", "unfollowed")
    assert sorted(entry["text"].partition(", which")[0] for entry in report["warnings"]
                  if entry["id"] == "unfollowed_function") == [
        "On rank 2: the program calls MPIX_Comm_shrink", "On ranks 0-3: the program calls MPIX_Comm_agree"]
    assert not report["complete"]
    assert {entry["name"]: entry["calls"] for entry in report["mpi_functions"]}["MPIX_Comm_agree"] == 8


def test_rank_properties(archive):
    assert archive.properties("end") == ["finalized"] * 4
    assert all(path.endswith("/every_call") for path in archive.properties("executable"))
    assert [bool(re.fullmatch(r"[\d,-]+", cpus)) for cpus in archive.properties("cpus")] == [True] * 4
    assert all(float(cost) > 0 for cost in archive.properties("call_cost"))


def events_without_times(trace):
    archive = Archive(trace)
    return [[(event.kind, re.sub(r" <\d+>", "", event.text)) for event in archive.events[rank]]
            for rank in (0, 1)]


@pytest.fixture(scope="module")
def events_in_c(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twin")
    mpirun(2, compiled("bindings.c", output=folder / "twin"), trace=folder / "trace", mca=WINDOWS)
    return events_without_times(folder / "trace")


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_fortran_gives_the_events_of_c(binding, events_in_c):
    need("gfortran")
    flags = f"-D{binding}", "-fallow-argument-mismatch", *["-DMPIX"] * CONFIG["mpix_collectives"]
    mpirun(2, compiled("bindings.F90", *flags), trace="trace", mca=WINDOWS)
    assert events_without_times("trace") == events_in_c


@pytest.mark.openmpi
def test_large_communicators_have_their_members_in_order():
    ranks = list(range(20))
    mpirun(len(ranks), compiled("reordered.c"), trace="large")
    large = Archive("large")
    barriers = large.records(0, "MPI_COLLECTIVE_END")
    assert [large.members(barrier["Communicator"])[0] for barrier in barriers] == [
        ranks[::-1], [*ranks[:17], 18, 17, 19], ranks[::2] + ranks[1::2]]
