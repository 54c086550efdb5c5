"""`tarry export`, read back as a trace viewer would."""
import collections
import json
import os
import shutil
from pathlib import Path

import pytest

from harness import analyze, mpirun, program, run, tarry


def exported(trace, *args, **options):
    tarry("export", trace, "--format", "perfetto", "-o", "timeline.json", *args, **options)
    return json.loads(Path("timeline.json").read_text(encoding="utf-8"))


def of_phase(timeline, phase, category=None):
    return [event for event in timeline["traceEvents"]
            if event["ph"] == phase and category in (None, event.get("cat"))]


def span(event):
    return round(1000 * event["ts"]), round(1000 * event["ts"]) + round(1000 * event.get("dur", 0))


def stacks(timeline):
    """Each slice's names from the outermost. Viewers drop slices that overlap without nesting."""
    opened = collections.defaultdict(list)
    for event in of_phase(timeline, "X"):
        begin, end = span(event)
        stack = opened[event["tid"]]
        while stack and span(stack[-1])[1] <= begin and span(stack[-1])[1] < end:
            stack.pop()
        assert begin >= 0 and all(span(outer)[0] <= begin and end <= span(outer)[1] for outer in stack)
        stack.append(event)
        yield tuple(outer["name"] for outer in stack)


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    trace = tmp_path_factory.mktemp("export") / "ring"
    mpirun(3, "ring", 4, 100, trace=trace)
    return trace


def test_waits_lie_inside_their_calls_and_flows_join_the_two_ends(ring):
    timeline = exported(ring)
    assert ("main", "pass_token", "MPI_Recv", "late_sender") in set(stacks(timeline))
    calls = of_phase(timeline, "X", "mpi")
    assert all("ring.c:" in call["args"]["source"] for call in calls)

    def call_at(end):
        return [(call["pid"], call["name"]) for call in calls
                if call["tid"] == end["tid"] and span(call)[0] <= span(end)[0] < span(call)[1]]

    starts, ends = ({end["id"]: end for end in of_phase(timeline, phase)} for phase in "sf")
    assert sorted(call_at(starts[flow]) + call_at(ends[flow]) for flow in starts) == [
        [(pid, "MPI_Send"), (pid % 3 + 1, "MPI_Recv")] for pid in (1, 2, 3) for _ in range(4)]


def test_ranks_and_window_cut_it_down(ring):
    timeline = exported(ring, "--ranks", "1-2", "--window", "0.05:0.2")
    start = timeline["otherData"]["mpi_init_leave_ns"] + 50e6
    slices = of_phase(timeline, "X")
    assert min(span(event)[0] for event in slices) == pytest.approx(start, abs=2)
    assert max(span(event)[1] for event in slices) == pytest.approx(start + 200e6, abs=2)
    assert {event["args"]["name"].split(" on ")[0] for event in of_phase(timeline, "M")
            if event["name"] == "process_name"} == {"rank 1", "rank 2"}
    assert {(end["ph"], end["pid"]) for phase in "sf" for end in of_phase(timeline, phase)} == {
        ("s", 2), ("f", 3)}


@pytest.mark.parametrize("processes", [1, 3])
def test_the_timeline_has_the_reports_waiting_and_messages(processes):
    run(program("random_traces"), 3)
    for seed in "012":
        report, timeline = analyze(seed), exported(seed, processes=processes)
        assert len(list(stacks(timeline))) > 100
        waited = sum(event["dur"] for event in of_phase(timeline, "X", "wait"))
        assert waited / 1e6 == pytest.approx(report["seconds"]["waiting"])
        assert len({end["id"] for end in of_phase(timeline, "f")}) == report["counts"]["messages"]


def test_damage_is_said_and_a_failure_keeps_the_old_file(ring):
    shutil.copytree(ring, "cut")
    os.truncate("cut/traces/1.evt", 100)
    assert "could not be read to the end" in tarry("export", "cut", "-o", "old.json").stderr
    old = Path("old.json").read_bytes()
    assert "rank 7" in tarry("export", ring, "-o", "old.json", "--ranks", 7, status=1).stderr
    assert Path("old.json").read_bytes() == old and sorted(os.listdir()) == ["cut", "old.json"]
    assert "-o" in tarry("export", ring, status=2).stderr
    assert "perfetto" in tarry("export", ring, "-o", "x", "--format", "paraver", status=2).stderr


@pytest.mark.parametrize("processes", [1, 3])
def test_each_wait_has_the_cause_at_the_end_of_its_chain(processes):
    run(program("relay_trace"), "relay", 20, 'sl"ow')
    waits = [event["args"] for event in of_phase(exported("relay", processes=processes), "X", "wait")]
    assert {wait["late_rank"] for wait in waits} == set(range(19))
    assert {(wait["cause_rank"], wait["cause"]) for wait in waits} == {(0, 'sl"ow')}


def test_sampled_functions_lie_inside_the_computation(ring):
    timeline = exported(ring)
    asleep = [event for event in of_phase(timeline, "X", "sample") if event["args"]["reason"] == "blocked"]
    assert sum(event["dur"] for event in asleep if event["pid"] == 1) > 300e3
    assert ("main", "sleep_ms") in {(stack[0], stack[-1]) for stack in stacks(timeline)}
    longest = max(of_phase(timeline, "X", "wait"), key=lambda event: event["dur"])["args"]
    assert (longest["cause_rank"], longest["cause"], longest["cause_reason"]) == (0, "sleep_ms", "blocked")
    assert "program.h:" in longest["cause_source"]
