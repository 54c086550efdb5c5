"""The result must not depend on how many processes analyze, for sound traces or damaged ones."""
import json
import os
import random
from pathlib import Path

import pytest

from harness import BUILD, TARRY, analyze, mpirun, program, report_of, run

SEEDS = 24
# These are counted in integer ticks. Causes are shared out in fractions, and agree to rounding.
EXACT = ["ranks", "events", "complete", "warnings", "seconds", "counts", "patterns"]


def leaves(value, path=""):
    """Every number and text by its place, with activities keyed by name so that near ties may swap."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}/{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            named = isinstance(item, dict) and "kind" in item
            key = [item.get(part) for part in ("path", "source", "source_end", "after", "before", "kind")
                   ] if named else index
            yield from leaves(item, f"{path}/{key}")
    else:
        yield path, value


def assert_same(report, reference):
    for field in EXACT:
        assert report[field] == reference[field], field
    for field in reference.keys() | report.keys():
        if report[field] != reference[field]:
            expected = pytest.approx(dict(leaves(reference[field])), rel=1e-6, abs=1e-7)
            assert dict(leaves(report[field])) == expected, field


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """Random runs with their reports from one process. Every fourth has an event file cut short."""
    folder = tmp_path_factory.mktemp("random")
    run(program("random_traces"), SEEDS, cwd=folder)
    folders = [folder / str(seed) for seed in range(SEEDS)]
    for seed in range(0, SEEDS, 4):
        chance = random.Random(seed)
        victim = folders[seed] / f"traces/{chance.randrange(3)}.evt"
        os.truncate(victim, chance.randrange(victim.stat().st_size))
    run(program("analyze_many"), "1.json", *folders)
    return folders


# Nine of MPICH's processes would spin on two cores for minutes.
@pytest.mark.parametrize("processes", [2, 3, pytest.param(9, marks=pytest.mark.openmpi)])
def test_random_runs(traces, processes):
    chosen = traces if processes < 9 else traces[:8]
    mpirun(processes, "analyze_many", f"{processes}.json", *chosen)
    for folder in chosen:
        print("seed", folder.name)
        assert_same(*(json.loads((folder / f"{count}.json").read_text()) for count in (processes, 1)))


@pytest.mark.parametrize("processes", [1, 2])
def test_random_runs_in_tiny_rounds_and_slices(traces, processes):
    mpirun(processes, "analyze_many", "tiny.json", *traces[:12], env={"TINY_BATCHES": 1})
    for folder in traces[:12]:
        assert_same(*(json.loads((folder / name).read_text()) for name in ("tiny.json", "1.json")))


@pytest.mark.mpich
@pytest.mark.parametrize("processes", [1, 2])
def test_the_halo_benchmark_has_its_closed_form_totals(processes):
    totals = json.loads(run(BUILD / "bench/halo_trace", "halo", 1500, 6, env={"HALO_RMA": 1}).stdout)
    report = analyze("halo", processes=processes)
    report.assert_whole()
    assert report["events"] == totals.pop("events")
    assert {name: report.pattern(name)["seconds"] for name in totals} == pytest.approx(totals, abs=1e-9)


@pytest.mark.parametrize("shape", ["communicators", "all-to-all", "master", "pipeline", "locks", "split",
                                   "ping-pong", "straggler", "cycle"])
def test_the_other_shapes_have_their_totals(shape):
    (pattern, seconds), = json.loads(run(BUILD / "bench/shape_trace", shape, shape, 12, 200).stdout).items()
    report = analyze(shape, processes=2)
    report.assert_whole()
    assert report.pattern(pattern)["seconds"] == pytest.approx(seconds, abs=1e-9)
    assert_same(report, analyze(shape))


def test_corrected_clocks():
    run(program("skewed_traces"), "skewed", "drifting")
    for trace, *options in ["skewed", "--correct-clocks"], ["drifting"]:
        reference = analyze(trace, *options)
        assert reference["clocks"]["violations_removed"] > 1000
        assert reference["counts"]["clock_violations"] == 0
        assert_same(analyze(trace, *options, processes=3), reference)
    assert "Remaining uncertainty" in reference.text


@pytest.mark.parametrize("trace, processes", [("contradictory", 3), ("skewed", 2)])
def test_cycles_are_broken_alike_wherever_the_threads_run(trace, processes):
    run(program("skewed_traces"), trace)
    run(program("analyze_many"), "1.json", trace)
    reference = json.loads(Path(trace, "1.json").read_text())
    assert reference["counts"]["clock_violations"] > 50
    mpirun(processes, "analyze_many", "tiny.json", trace, env={"TINY_BATCHES": 1})
    assert_same(json.loads(Path(trace, "tiny.json").read_text()), reference)


def test_sound_clocks_of_several_hosts_take_one_replay():
    run(BUILD / "bench/shape_trace", "hosts", "all-to-all", 8, 20, 4)
    run(program("skewed_traces"), "drifting")
    for trace, replays in ("hosts", 1), ("drifting", 2):
        phases = analyze(trace, "--verbose").stderr
        assert (phases.count("matching messages"), phases.count("estimating clock drift")) == (replays, 1)


def test_the_analyzer_can_be_traced():
    run(BUILD / "bench/shape_trace", "ring", "pipeline", 8, 200)
    report = report_of(2, TARRY, "analyze", "ring")
    report.assert_whole()
    assert report["counts"]["collectives"] > 20 and report["counts"]["messages"] > 20
