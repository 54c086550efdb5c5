"""The programs of docs/examples show what the manual says they show."""
import pytest

from harness import BUILD, SOURCE, analyze, mpirun, need_perf_events, report_of

EXAMPLES = BUILD / "docs/examples"
SLEEP_AS_WORK = {"TARRY_SAMPLE": "off"}


def marked_line(name):
    lines = (SOURCE / f"docs/examples/{name}.c").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if "the cause" in text)


@pytest.mark.mpich
@pytest.mark.parametrize("name, function, rank, pattern", [
    ("imbalance", "time_step", 0, "wait_at_nxn"),
    ("wavefront", "sweep_plane", 1, "late_sender"),
    ("particles", "advance", 3, "wait_at_fence"),
])
def test_the_planted_cause_ranks_first_with_its_rank_and_lines(name, function, rank, pattern):
    report = report_of(4, EXAMPLES / name, env=SLEEP_AS_WORK)
    report.assert_whole()
    cause, line = report["causes"][0], marked_line(name)
    assert cause["path"] == ["main", function]
    assert (cause["source"], cause["source_end"]) == (f"{name}.c:{line - 1}", f"{name}.c:{line + 1}")
    assert cause["by_rank"][rank] > 0.5 * report["seconds"]["waiting"]
    assert cause["predicted_wall"] < report["seconds"]["wall"]
    assert report["patterns"][0]["id"] == pattern
    assert f"{name}.c:{line - 1}" in report.text


@pytest.mark.openmpi
def test_the_tutorial_removes_the_fences_waiting_and_its_unneeded_synchronizations():
    checksums, reports = set(), {}
    for method in "fence", "pscw", "lock":
        checksums.add(mpirun(6, EXAMPLES / "stencil", method, trace=method, env=SLEEP_AS_WORK)
                      .stdout.splitlines()[0])
        reports[method] = analyze(method)
        reports[method].assert_whole()
    assert len(checksums) == 1
    fence, pscw, lock = reports.values()
    assert fence["patterns"][0]["id"] == "wait_at_fence"
    assert fence["counts"]["unneeded_pairwise_syncs"] == 40 * 6 * (5 + 3)
    assert "MPI_Win_post" in fence.text
    assert pscw["counts"]["pairwise_syncs"] == 40 * 6 * 4
    assert pscw["counts"]["unneeded_pairwise_syncs"] == 0
    assert pscw.pattern("wait_at_fence")["seconds"] == 0
    assert lock["counts"]["pairwise_syncs"] == 0
    assert lock.pattern("lock_contention")["seconds"] == 0


@pytest.mark.openmpi
def test_the_tutorial_gives_a_target_without_progress_some_polls():
    lock, poll = (report_of(6, EXAMPLES / "stencil", method, trace=method, env=SLEEP_AS_WORK,
                            mca={"osc": "pt2pt"}) for method in ("lock", "poll"))
    assert lock["findings"][0]["id"] == "no_progress"
    assert poll.pattern("wait_for_progress")["seconds"] < lock.pattern("wait_for_progress")["seconds"] / 3


def test_the_reaction_is_blamed_although_diffusion_is_the_hot_spot():
    need_perf_events()
    report = report_of(2, EXAMPLES / "reaction")
    finding = next(finding for finding in report["findings"] if finding["reason"] != "preempted")
    assert (finding["id"], finding["function"], finding["ranks"]) == ("more_work", "react", [1])
    assert report["functions"][0]["name"] != "react"
