"""TARRY_MODE=survey: a whole run in a fixed space."""
import contextlib
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from events import Archive
from harness import (BUILD, analyze, compiled, launch_line, mpirun, need_perf_events, report_of,
                     session_members, started, tarry, until)

BUDGET = 256 << 10
SURVEY = {"TARRY_MODE": "survey", "TARRY_BUDGET": "256K"}
LONG_RUN = BUILD / "bench/long_run"


def size_of(folder):
    size = 0
    for file in Path(folder).glob("*/*"):
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_size
    return size


def report_so_far():
    """Of a job that still runs; empty until it can be analyzed."""
    looked = tarry("analyze", "survey", "-o", "early", status=None)
    return {} if looked.returncode else json.loads(Path("early/report.json").read_text())


def waiting_by_site(report):
    return {(pattern["id"], site["path"][-2]): site["seconds"] for pattern in report["patterns"]
            for site in pattern["sites"] if site["seconds"] > 0.1}


@pytest.mark.mpich
@pytest.mark.parametrize("name", ["planted_waits", "planted_one_sided"])
def test_a_run_that_fits_its_budget_is_whole(name):
    trace, survey = (report_of(4, name, trace=mode, env={"TARRY_MODE": mode}) for mode in ("trace", "survey"))
    survey.assert_whole()
    assert survey["run"]["coverage"] == pytest.approx(1) and "estimates" not in survey.text
    for count in "messages", "collectives", "rma_operations", "pairwise_syncs":
        assert survey["counts"][count] == pytest.approx(trace["counts"][count], rel=0.1)
    expected = {key for key, seconds in waiting_by_site(trace).items() if seconds > 0.15}
    assert len(expected - set(waiting_by_site(survey))) <= 1
    assert size_of("survey") < 4 * (1 << 20)


@pytest.mark.asan
@pytest.mark.parametrize("name, ranks", [("every_call", 4), ("ring", 2)])
def test_every_kind_of_call_can_be_surveyed(name, ranks):
    report = report_of(ranks, name, env=SURVEY)
    assert report["run"]["mode"] == "survey"
    assert not report.warning("bad_references") and not report.warning("unmatched_collectives")


@pytest.mark.mpich
@pytest.mark.parametrize("kind, steps, patterns", [
    ("drift", 8000, ["late_sender"]),
    ("solver", 5000, ["early_wait", "late_post", "wait_for_progress"]),
    ("churn", 5000, ["wait_at_nxn"])])
def test_the_bursts_stand_for_the_run_and_stay_in_the_budget(kind, steps, patterns):
    peak = 0
    with started(*launch_line(2, LONG_RUN, kind, steps, trace="survey", env=SURVEY)) as job:
        while job.poll() is None:
            peak = max(peak, size_of("survey"))
            time.sleep(0.001)
    assert job.returncode == 0 and BUDGET < peak <= 2 * BUDGET
    report = analyze("survey")
    report.assert_whole()
    assert not report.warning("size_limit") and report["counts"]["clock_violations"] == 0
    assert "estimates from a survey" in report.text and 0 < report["run"]["coverage"] < 0.9
    assert report["seconds"]["total"] == pytest.approx(2 * report["seconds"]["wall"])
    survey = report["survey"]
    assert report["seconds"]["mpi"] == pytest.approx(survey["mpi_seconds"],
                                                     abs=0.15 * report["seconds"]["total"])
    assert survey["calls"] >= 2 * 4 * steps
    assert 0.3 * steps < sum(report.pattern(name)["instances"] for name in patterns) < 4 * steps
    assert json.dumps(analyze("survey", out="three", processes=3)) == json.dumps(report)


@pytest.mark.mpich
@pytest.mark.asan
def test_the_calls_between_bursts_keep_every_message_and_collective_in_its_place():
    steps, calls_per_step, sizes = 4000, 41, 251
    report = report_of(2, "numbered_messages", steps, env=SURVEY)
    report.assert_whole()
    assert report["survey"]["calls"] == 2 * (steps * calls_per_step + 4)
    tarry("export", "trace", "--format", "otf2", "-o", "archive")
    archive = Archive("archive")
    for kind in "MPI_SEND", "MPI_ISEND", "MPI_RECV", "MPI_IRECV":
        messages = [record for record in archive.records(1, kind)
                    if record["Tag"] == 7 and record["Length"] < sizes]
        assert max(message.attributes["position"] for message in messages) > 2 * steps
        assert all(message.attributes["position"] % sizes == message["Length"] for message in messages)
    sends = [entry["path"] for entry in report["profile"] if entry["path"][-1] == "MPI_Isend"]
    assert {tuple(path[:-1]) for path in sends} == {("main", "exchange", "post"), ("main", "mix"),
                                                    ("main", "send_twice")}
    reductions = [(note["Value"], end["Sent"], end["Communicator"])
                  for note, end in zip(archive.events[1], archive.events[1][2:])
                  if end.kind == "MPI_COLLECTIVE_END"]
    world = min(comm for _, _, comm in reductions)
    assert max(reductions)[0] > steps / 2
    assert all((count - (comm == world)) % sizes == sent for count, sent, comm in reductions)


def test_what_a_partner_may_have_waited_for_in_a_burst_is_kept_after_it():
    mpirun(2, "rare_collective", trace="trace", env=SURVEY)
    tarry("export", "trace", "--format", "otf2", "-o", "archive")
    pieces = [[]]
    for event in Archive("archive").events[0]:
        if event.kind == "MEASUREMENT_ON_OFF" and pieces[-1]:
            pieces.append([])
        elif event.kind == "ENTER":
            pieces[-1].append(event.name)
    after_bursts = [pieces[at + 1:at + 4] for at, piece in enumerate(pieces)
                    if len(piece) > 20 and "MPI_Barrier" not in piece]
    assert after_bursts.count(2 * [["MPI_Sendrecv"]] + [["MPI_Barrier"]]) > len(after_bursts) / 2 > 2


@pytest.mark.mpich
def test_a_hang_between_bursts_has_its_call_path_and_just_its_open_requests():
    def has_hung():
        stuck = report_so_far().get("stuck", [])
        return [position.get("for_seconds", 0) > 0.3 for position in stuck] == [True, True]

    with started(*launch_line(2, "numbered_messages", 4000, "hangs", trace="survey", env=SURVEY)):
        until(has_hung)
        report = analyze("survey")
    for position in report["stuck"]:
        assert position["path"] == ["main", "wait_for_peer", "MPI_Wait"]
        pending = sorted((item["kind"], item["tag"], item["awaited"]) for item in position["pending"])
        assert pending == [("receive", 9, True), ("send", 8, False)]
        assert position["waits_for"] == [1 - position["rank"]]


@pytest.mark.openmpi
def test_an_exception_from_an_error_handler_ends_the_call():
    rounds = 20000
    report = report_of(2, compiled("throwing_handler.cc"), rounds, env=SURVEY)
    report.assert_whole()
    assert report["survey"]["calls"] == 2 * (2 * rounds + 1)


@pytest.mark.mpich
@pytest.mark.asan
def test_handlers_may_jump_from_any_point_of_a_survey():
    report_of(2, "hazards", "signals_that_jump", 6, env=SURVEY).assert_whole()


@pytest.mark.parametrize("rate", ["on", 4000], ids=["few samples", "thinned samples"])
def test_a_rare_checkpoint_is_found_with_its_file(rate):
    need_perf_events()
    report = report_of(2, LONG_RUN, "checkpoint", 50000, env={**SURVEY, "TARRY_SAMPLE": rate})
    finding = next(finding for finding in report["findings"] if finding["id"] == "file_io")
    assert (finding["function"], finding["ranks"]) == ("checkpoint", [0])
    assert "checkpoint.bin" in finding["text"]
    # Most of them fell between the bursts.
    assert int(re.search(r"(\d+) samples", finding["evidence"])[1]) > 20


def test_a_survey_serves_the_other_commands():
    report = report_of(2, LONG_RUN, "drift", 8000, trace="all/job", env=SURVEY)
    tarry("export", "all/job", "--format", "otf2", "-o", "archive")
    assert analyze("archive")["seconds"] == pytest.approx(report["seconds"])
    exported = tarry("export", "all/job", "--format", "perfetto", "-o", "/dev/stdout")
    assert json.loads(exported.stdout)["traceEvents"]
    answer = json.loads(tarry("whatif", "all/job", "--speed-up", "drift=2", "-f", "json").stdout)
    assert answer["predicted_wall"] < answer["wall"]
    assert "this is a survey" in tarry("whatif", "all/job", "--latency", "+1ms", status=1).stderr
    assert "long_run" in tarry("jobs", "all").stdout


def test_a_killed_job_gives_its_survey_and_last_calls():
    def has_run_for_a_while():
        return report_so_far().get("survey", {}).get("bursts", 0) > 15

    with started(*launch_line(2, LONG_RUN, "drift", 10 ** 9, trace="survey", env=SURVEY)) as job:
        until(has_run_for_a_while)
        for member in session_members(job):
            os.kill(member, signal.SIGKILL)
        until(lambda: not session_members(job))
    report = analyze("survey")
    assert not report["complete"] and not report.warning("journal_damaged")
    assert report["survey"]["bursts"] > 5 and report["seconds"]["waiting"] > 0
    for position in report["stuck"]:
        names = [call["name"] for call in position["last_calls"]]
        assert len(names) == 15 and set(names) == {"MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"}
    assert len(report["stuck"]) == 2 and "Before" in report.text


def test_changed_bytes_cost_only_their_bursts_and_are_named():
    whole = report_of(2, LONG_RUN, "drift", 8000, env=SURVEY)
    file = Path("trace/traces.journal/0.0.thread")
    content = bytearray(file.read_bytes())
    more_than_a_slot = 3500  # the end of one may be unused
    content[len(content) // 2:len(content) // 2 + more_than_a_slot] = b"\xff" * more_than_a_slot
    file.write_bytes(content)
    report = analyze("trace")
    assert report.warning("journal_damaged") and not report["complete"]
    assert report["survey"]["bursts"] >= whole["survey"]["bursts"] - 3


def test_settings_that_a_survey_ignores_are_named():
    settings = {**SURVEY, "TARRY_WINDOW": "1:2", "TARRY_BUDGET": "1K"}
    said = mpirun(2, "ring", trace="trace", env=settings).stderr
    assert "TARRY_WINDOW has no effect on a survey" in said
    assert "TARRY_BUDGET=1K is not a size from 256K" in said
    assert "survey written to" in said


def test_a_full_trace_points_to_the_survey():
    said = mpirun(2, LONG_RUN, "drift", 8000, trace="trace", env={"TARRY_MAX_SIZE": "1M"}).stderr
    assert "TARRY_MODE=survey" in said and "TARRY_MODE=survey" in analyze("trace").warning("size_limit")
