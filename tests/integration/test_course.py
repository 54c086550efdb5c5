"""How a real job's imbalance changes over the run. A busy machine adds causes and stages of its own, so the
tests only look for the planted ones."""
import csv
import io
from pathlib import Path

import pytest

from harness import analyze, need_perf_events, report_of, tarry
from test_process_counts import assert_same


def late_seconds(report, periods, rank):
    return sum(cause["late"][period][rank] for cause in report["course"]["causes"] for period in periods)


def test_a_growing_imbalance_is_to_be_rebalanced_periodically():
    """Without samples, a lost core takes no part of the cost, and the planted sleep counts as work."""
    report = report_of(2, "drift", "grows", env={"TARRY_SAMPLE": "off"})
    finding = report["findings"][0]
    assert (finding["id"], finding["ranks"], finding.get("trend")) == ("uneven_ranks", [1], "grows")
    assert "It grows" in report.text and "periodically, not once" in report.text


def test_moving_work_is_followed_from_rank_to_rank():
    report = report_of(2, "drift", "moves")
    early, late = range(10), range(30, 40)
    assert late_seconds(report, early, 0) > 2 * late_seconds(report, early, 1)
    assert late_seconds(report, late, 1) > 2 * late_seconds(report, late, 0)
    stages = report["course"]["stages"]
    assert (stages[0]["ranks"], stages[-1]["ranks"]) == ([0], [1])
    assert "It moves: the cause is on rank 0" in report.text.replace("It also", "It")

    rows = list(csv.DictReader(io.StringIO(
        tarry("report", "trace", "--section", "course", "--format", "csv").stdout)))
    waiting = sum(float(row["seconds"]) for row in rows if row["metric"] == "pattern")
    assert waiting == pytest.approx(report["seconds"]["waiting"])
    assert Path("trace/report.html").read_text().count('<svg class="plot"') == 2
    assert_same(analyze("trace", processes=2), report)


def test_samples_tell_when_each_function_of_a_stretch_was_late():
    need_perf_events()
    causes = report_of(2, "drift", "switches")["course"]["causes"]
    sleep, work = (next(cause for cause in causes if cause.get("reason") == reason and "function" in cause)
                   for reason in ("blocked", "work"))
    assert work["function"] == "react"
    assert sum(sleep["by_period"][:10]) > 4 * sum(sleep["by_period"][-10:])
    assert sum(work["by_period"][-10:]) > 4 * sum(work["by_period"][:10])
