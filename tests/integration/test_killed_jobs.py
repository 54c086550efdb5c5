"""What survives of jobs that are killed, crash or hang."""
import contextlib
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from events import Archive
from harness import analyze, launch_line, mpirun, started, tarry, until
from results import one_line

STEPS = 1000


@contextlib.contextmanager
def hanging(scenario, env=None, ranks=2):
    """The launcher of a job that has reached its hang, with the ranks' process ids as `ranks`."""
    with started(*launch_line(ranks, "endings", scenario, trace="trace", env=env)) as job:
        job.ranks = [int(line.split()[1]) for line in sorted(job.stdout.readline() for _ in range(ranks))]
        time.sleep(0.3)
        yield job


def end(job, signal_number):
    """Stops the launcher meanwhile, so that the ranks die of this signal and not of its clean-up."""
    job.send_signal(signal.SIGSTOP)
    for rank in job.ranks:
        os.kill(rank, signal_number)
    until(lambda: all(") Z " in Path(f"/proc/{rank}/stat").read_text() for rank in job.ranks
                      if Path(f"/proc/{rank}").exists()))
    job.send_signal(signal.SIGCONT)
    return job.communicate(timeout=60)[0]


def recovered(*options, **keywords):
    tarry("recover", "trace", *options, **keywords)
    assert not Path("trace/traces.journal").exists()
    return Archive("trace")


def pending(call):
    return [(note.name[len("tarry::"):], note["Value"], *map(note.attributes.get, ("peer", "tag")))
            for note in call.records if note.kind == "PARAMETER_UINT64"]


def assert_deadlock(archive):
    sender, receiver = (archive.calls(rank)[-1] for rank in (0, 1))
    assert (sender.name, receiver.name) == ("MPI_Ssend", "MPI_Wait")
    assert sender.leave.attributes == receiver.leave.attributes == {"unfinished": 1}
    assert sender.enter.attributes["callpath"].startswith("deadlock@endings.c:")
    assert pending(sender) == [("pending_send", 1, 1, 5)]
    assert pending(receiver) == [("pending_receive", 0, None, 7), ("pending_receive", 1, 0, 6)]


@pytest.mark.mpich
@pytest.mark.parametrize("scenario, statuses",
                         [("aborts", [9]), ("exits", [4, 9, 1]), ("crashes", [139, 11])])
def test_every_event_survives_a_rank_that_ends_the_job(scenario, statuses):
    assert mpirun(2, "endings", scenario, trace="trace", status=None).returncode in statuses
    report = analyze("trace")
    assert not report["complete"] and report["counts"]["messages"] == 2 * STEPS
    assert sorted(os.listdir("trace")) == ["report.html", "report.json", "traces.journal"]
    last = recovered().calls(1)[-1]
    assert (last.name, pending(last)) == ("MPI_Recv", [("pending_receive", 1, 0, 5)])


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_every_event_survives_a_signal(signal_number):
    with hanging("deadlock", {"TARRY_BUFFER": "16K"}) as job:
        end(job, signal_number)
    archive = recovered(processes=3 if signal_number == signal.SIGINT else 1)
    assert [len(archive.records(rank, "MPI_RECV")) for rank in (0, 1)] == [STEPS] * 2
    assert archive.properties("end") == ["unfinished"] * 2
    assert_deadlock(archive)
    assert "nothing to recover" in tarry("recover", "trace").stdout


def test_sigkill_loses_under_a_second_of_a_long_call():
    with hanging("deadlock") as job:
        time.sleep(1.5)
        end(job, signal.SIGKILL)
    archive = recovered()
    assert_deadlock(archive)
    last = archive.calls(0)[-1]
    assert (last.leave.time - last.enter.time) / archive.rate > 1.8 - 1


@pytest.mark.mpich
def test_the_report_opens_with_the_deadlock_and_its_near_miss():
    with hanging("deadlock") as job:
        end(job, signal.SIGKILL)
    report = analyze("trace")
    assert [(entry["rank"], entry["call"], entry["waits_for"]) for entry in report["stuck"]] == [
        (0, "MPI_Ssend", [1]), (1, "MPI_Wait", [0])]
    assert all(entry["source"].startswith("endings.c:") for entry in report["stuck"])
    opening = report.text.split("Until then")[0]
    for words in ("0 -> 1 -> 0", "rank 1 waits for tag 6, and rank 0 has sent it tag 5",
                  "receive from any rank, tag 7"):
        assert words in opening
    assert "0 -&gt; 1 -&gt; 0" in Path("trace/report.html").read_text()
    assert "send to rank 1, tag 5" in tarry("report", "trace", "--rank", 0).stdout
    parallel = analyze("trace", processes=3)
    assert (parallel["stuck"], parallel["hang"]) == (report["stuck"], report["hang"])


def test_ranks_that_are_stuck_alike_are_grouped():
    with hanging("one_finalizes", ranks=4) as job:
        end(job, signal.SIGKILL)
    text = one_line(analyze("trace").text)
    assert "ranks 0-1, 3: in MPI_Barrier in one_finalizes" in text and "waiting for rank 2" in text
    assert "main > run_scenario > one_finalizes > MPI_Barrier" in text  # which GCC splits and joins again
    assert "different collectives, rank 0 in MPI_Barrier and rank 2 in MPI_Finalize" in text


def test_a_polling_loop_counts_as_stuck():
    with hanging("polls_for_ever") as job:
        end(job, signal.SIGKILL)
    archive = recovered()
    *_, folded, last = archive.calls(1)
    assert folded.leave.attributes["polls"] > 0
    assert (last.name, pending(last)) == ("MPI_Test", [("pending_receive", 1, 0, 6)])
    assert archive.notes(0, "pending_collective")[0].attributes == {"comm": 0, "function": "MPI_Barrier"}


@pytest.mark.parametrize("node_local", [False, True])
def test_the_programs_own_handler_and_status_stay(node_local):
    with hanging("deadlock", {"OWN_HANDLER": 1, **({"TARRY_TMPDIR": "node"} if node_local else {})}) as job:
        assert "own handler" in end(job, signal.SIGTERM)
        assert job.returncode == 100 + signal.SIGTERM
    shutil.rmtree("node", ignore_errors=True)
    assert_deadlock(recovered())


def test_sigterm_moves_node_local_files():
    with hanging("deadlock", {"TARRY_TMPDIR": "node"}) as job:
        assert os.listdir("trace/traces.journal") == ["job"]
        end(job, signal.SIGTERM)
        assert job.returncode in (128 + signal.SIGTERM, signal.SIGTERM)
    assert os.listdir("node") == []
    assert_deadlock(recovered())


def test_recover_collects_from_the_nodes_and_waits_for_those_it_cannot_reach():
    with hanging("deadlock", {"TARRY_TMPDIR": "node"}) as job:
        end(job, signal.SIGKILL)
    [local] = Path("node").iterdir()
    far = Path("far") / local.name
    far.mkdir(parents=True)
    for path in local.glob("1.*"):
        path.rename(far / path.name)
    assert "rank 1 is still in TARRY_TMPDIR" in tarry("recover", "trace", status=1).stderr
    shutil.copytree("trace", "copy")
    tarry("recover", "copy", "--partial")
    assert "rank" in analyze("copy").warning("journal_missing")
    assert_deadlock(recovered(processes=2, env={"TARRY_TMPDIR": "far"}))
    assert os.listdir("node") == os.listdir("far") == []


def test_a_running_job_can_be_analyzed_with_its_window_closed_but_not_recovered():
    with hanging("sleeps", {"TARRY_HANG_AFTER": 0.3, "TARRY_WINDOW": "1000:1"}) as job:
        assert "rank 1 has been in one MPI call" in job.stderr.readline()
        assert "still running" in tarry("recover", "trace", status=1).stderr
        stuck = {entry["rank"]: entry for entry in analyze("trace")["stuck"]}
        assert (stuck[1]["call"], stuck[1]["waits_for"]) == ("MPI_Barrier", [0])
        assert stuck[0]["call"] is None and "culprit" in stuck[0]["path"]
        assert stuck[0]["source"].startswith("endings.c:")
        assert "woken" not in end(job, signal.SIGKILL)
    archive = recovered()
    assert "callpath" in archive.notes(0, "outside_mpi")[0].attributes
    assert '"culprit@endings.c:' in archive.definitions


def test_recover_names_what_is_wrong():
    os.mkdir("empty")
    assert "No such file" in tarry("recover", "missing", status=1).stderr
    assert "neither an archive nor" in tarry("recover", "empty", status=1).stderr
