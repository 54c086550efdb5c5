"""Predictions for real jobs, and `tarry whatif` as users type it."""
import json

import pytest
from harness import SOURCE, analyze, mpirun, need_perf_events, report_of, tarry
from results import one_line

SLEPT = 25 * 0.025
POLLED = 6 * 0.1


def whatif(trace, *changes, **options):
    return json.loads(tarry("whatif", trace, *changes, "--format", "json", **options).stdout)


@pytest.fixture(scope="module")
def sleeper(tmp_path_factory):
    trace = tmp_path_factory.mktemp("sleeper") / "trace"
    mpirun(2, "late_reasons", "back_off", trace=trace)
    return trace


@pytest.mark.parametrize("scenario", ["spin", "short_sleeps", "long_sleeps", "probe"])
def test_a_polling_loop_waits_for_the_late_rank(scenario):
    if "sleep" in scenario:
        need_perf_events()
    report = report_of(2, "polling_loops", scenario)
    polling = report.pattern("wait_in_polling")
    assert polling["by_rank"][1] == polling["by_late_rank"][0] > 0.6 * POLLED
    assert (report["findings"][0]["id"], report["findings"][0]["ranks"]) == ("sleep", [0])
    assert report["critical_path"]["by_rank"][0] > 0.8 * POLLED
    assert report["seconds"]["replayed_wall"] == pytest.approx(report["seconds"]["wall"])


def test_a_loop_that_computes_does_not_wait():
    report = report_of(2, "polling_loops", "overlap")
    inside_polls = sum(site["seconds"] for site in report["polling"])
    assert report.pattern("wait_in_polling")["seconds"] < inside_polls + 0.1 * POLLED


def test_wildcard_receives_make_a_prediction_shaky():
    report = report_of(3, "polling_loops", "probe")
    assert "any_source" in [doubt["id"] for doubt in report["findings"][0]["doubts"]]
    assert "MPI_ANY_SOURCE could match in another order" in one_line(report.text)


def test_a_finding_predicts_its_own_advice(sleeper):
    need_perf_events()
    report = analyze(sleeper, out="out")
    finding = next(finding for finding in report["findings"] if finding["id"] == "sleep")
    removed = whatif(sleeper, "--remove", "back_off")
    assert removed["wall"] - removed["predicted_wall"] == pytest.approx(SLEPT, rel=0.4)
    assert finding["gain_seconds"] == pytest.approx(SLEPT, rel=0.4)
    for prediction in finding, removed, report["all_findings"]:
        assert prediction["low"] < prediction["predicted_wall"] < prediction["high"]


def test_any_number_of_processes_gives_the_same_answer(sleeper):
    changes = "--balance", "main", "--latency", "+1ms", "--no-preemption", "--bandwidth", "2"
    answer = whatif(sleeper, *changes)
    assert len(answer["changes"]) == 4
    assert answer == whatif(sleeper, *changes, processes=3)
    assert "Each alone" in tarry("whatif", sleeper, *changes).stdout


@pytest.mark.parametrize("typed", ["+2ms", "2 ms", "+2000us", " +2000\u00b5s", "0.002"])
def test_a_latency_may_be_typed_in_several_ways(sleeper, typed):
    assert whatif(sleeper, "--latency", typed)["changes"][0]["text"] == "add 2.00 ms of latency"


def test_a_barrier_is_found_by_its_line(sleeper):
    lines = (SOURCE / "tests/programs/late_reasons.c").read_text().splitlines()
    site = "late_reasons.c:" + next(str(n) for n, line in enumerate(lines, 1) if "MPI_Barrier" in line)
    assert whatif(sleeper, "--drop-call", site)["changes"][0]["text"] == f"drop MPI_Barrier at {site}"
    refusal = tarry("whatif", sleeper, "--drop-call", "late_reasons.c:1", status=1).stderr
    assert f"the nearest are: {site} (MPI_Barrier)" in refusal


@pytest.mark.parametrize("processes", [1, 2])
def test_an_unknown_name_gets_the_nearest(sleeper, processes):
    refusal = tarry("whatif", sleeper, "--balance", "mian", status=1, processes=processes).stderr
    assert refusal.count("no function or region 'mian'; the nearest are: main, ") == 1


@pytest.mark.parametrize("option, value", [
    ("--speed-up", "main"), ("--speed-up", "main=0"), ("--speed-up", "=2"), ("--speed-up", "main=1,5"),
    ("--latency", "-1us"), ("--latency", "soon"), ("--bandwidth", "nan"), ("--balance", " ")])
def test_a_bad_value_is_named(sleeper, option, value):
    assert f"not '{value}'" in tarry("whatif", sleeper, f"{option}={value}", status=2).stderr


@pytest.mark.parametrize("env, words", [({"TARRY_MODE": "profile"}, "needs a trace"),
                                        ({"TARRY_SAMPLE": "off"}, "needs Tarry's samples")])
def test_a_recording_that_cannot_answer_says_why(env, words):
    mpirun(2, "late_reasons", "even", 1, trace="trace", env=env)
    assert words in tarry("whatif", "trace", "--no-preemption", status=1).stderr
