"""tarry diff and tarry scaling, on results with exact times and on a real program."""
import json

import pytest
from harness import report_of, tarry
from results import hostile, one_line, renamed, sample, saved


def receives(seconds_by_line, wall=10):
    """A result whose only waiting is in receives of one function."""
    sites = [{"kind": "mpi", "path": ["main", "MPI_Recv"], "source": f"a.c:{line}", "seconds": seconds}
             for line, seconds in seconds_by_line.items()]
    waiting = sum(seconds_by_line.values())
    return {"format": 1, "ranks": 2, "profile": sites,
            "seconds": {"wall": wall, "total": 2 * wall, "mpi": waiting, "waiting": waiting},
            "patterns": [{"id": "late_sender", "seconds": waiting,
                          "sites": [site for site in sites if site["seconds"]]}]}


def diff(a, b, *args, **options):
    return tarry("diff", saved(a, "a"), saved(b, "b"), *args, **options)


@pytest.mark.parametrize("a, b, expected", [
    ({10: 1, 20: 2}, {20: 1, 30: 5}, {("a.c:20", 1, 1), ("a.c:30", 2, 5)}),
    ({10: 0, 20: 2}, {13: 3, 26: 0}, {("a.c:13", 0, 3), ("a.c:20", 2, 0)}),
    ({10: 1, 20: 2}, {5: 4, 17: 1, 27: 2}, {("a.c:5", 0, 4), ("a.c:17", 1, 1), ("a.c:27", 2, 2)}),
    ({10: 1, 20: 2, 25: 3}, {10: 2, 15: 3}, {("a.c:10", 1, 0), ("a.c:10", 2, 2), ("a.c:15", 3, 3)}),
], ids=["moved onto another's line", "one stopped waiting", "one added above", "one removed above"])
def test_diff_lines_up_call_sites(a, b, expected):
    sites = json.loads(diff(receives(a), receives(b), "--format", "json").stdout)["patterns"][0]["sites"]
    assert {(site["source"], site["a"], site["b"]) for site in sites} == expected


def test_diff_says_what_got_better_and_worse():
    after = renamed(sample(), {"solve.c:42": "solve.c:45", "solve.c:57": "solve.c:60"})
    after["seconds"]["wall"] = 1.5
    after["patterns"][0]["seconds"] = 0.8
    after["patterns"][0]["sites"][0]["seconds"] = after["causes"][0]["seconds"] = 0.5
    after["patterns"][1]["id"] = "wait_at_barrier"
    text = one_line(diff(sample(), after).stdout)
    assert text.startswith("The run time went from 2.00 s to 1.50 s (-25%)")
    better, worse = text.split("Better")[1].split("Worse")
    worse, causes = worse.split("Causes")
    assert "0 s 800 ms +800 ms new wait_at_barrier" in worse
    assert "1.50 s 500 ms -1.00 s -67% - MPI_Recv in solve (solve.c:45), was solve.c:42" in better
    assert "-2.00 s -80% computation in solve from MPI_Recv (solve.c:45) to MPI_Send (solve.c:60)" in causes
    assert "lock_contention" not in text
    assert "No pattern changed" in diff(hostile(), hostile()).stdout


@pytest.mark.parametrize("before, after, wall, status", [
    (4, 4.3, 10.9, 0), (4, 4, 11.1, 3), (4, 4.5, 10, 3), (4, 1, 8, 0), (0.001, 0.1, 10, 0), (0, 1, 10, 3)])
def test_diff_as_a_gate(before, after, wall, status):
    result = diff(receives({1: before}), receives({1: after}, wall), "--fail-above", 10, status=status)
    assert result.stdout and ("grew by more than 10%" in result.stderr) == bool(status)


def amdahl(ranks, parallel, mode="trace", program="solver"):
    """Each rank computes for `parallel` s; then rank 0 does 2 s alone, and the others wait for it."""
    serial = {"kind": "between", "path": ["main", "step"], "source": "a.c:5", "source_end": "a.c:9",
              "after": "MPI_Barrier", "before": "MPI_Bcast"}
    bcast = {"kind": "mpi", "path": ["main", "step", "MPI_Bcast"], "source": "a.c:9"}
    waiting = 2 * (ranks - 1)
    result = {"format": 1, "ranks": ranks, "seconds": {"wall": parallel + 2.5}, "run": {"mode": mode},
              "executables": {"names": [f"/{ranks}/{program}"]},
              "profile": [{"kind": "region", "path": ["main", "step", "work"], "seconds": ranks * parallel},
                          {**serial, "seconds": 2}, {**bcast, "seconds": waiting + ranks * 0.5}]}
    if mode == "trace":
        result["patterns"] = [{"id": "late_broadcast", "sites": [{**bcast, "seconds": waiting}]}]
        result["causes"] = [{**serial, "seconds": waiting, "by_rank": [waiting] + [0] * (ranks - 1)}]
    return result


def scaling(kind, *results, args=(), **options):
    folders = [saved(result, f"run{index}") for index, result in enumerate(results)]
    return tarry("scaling", kind, *folders, *args, **options)


def losses(kind, *results):
    tree = json.loads(scaling(kind, *results, args=["--format", "json"]).stdout)
    exclusive = [site["exclusive"] for site in tree["sites"]]
    assert exclusive == sorted(exclusive, reverse=True) and sum(exclusive) == pytest.approx(tree["loss"])
    assert sum(tree["split"].values()) == pytest.approx(tree["loss"])
    return tree, {(site["path"][-1], site["kind"]): site for site in tree["sites"]}


def test_strong_scaling_loss():
    tree, sites = losses("--strong", amdahl(8, 2), amdahl(2, 8), amdahl(4, 4))
    assert tree["loss"] == pytest.approx((8 * 4.5 - 2 * 10.5) / 36)
    assert [run["efficiency"] for run in tree["runs"]] == pytest.approx([1, 21 / 26, 21 / 36])
    assert sites["MPI_Bcast", "mpi"]["exclusive"] == pytest.approx(15 / 36)
    split = sites["MPI_Bcast", "mpi"]["split"]
    assert split == pytest.approx({"late_broadcast": 12 / 36, "transfer": 3 / 36})
    assert sites["work", "region"]["exclusive"] == pytest.approx(0)
    assert sites["main", "region"]["inclusive"] == pytest.approx(tree["loss"])
    assert sites["main", "region"]["exclusive"] == 0
    assert (tree["causes"][0]["source"], tree["causes"][0]["loss"]) == ("a.c:5", pytest.approx(12 / 36))


def test_weak_scaling_loss_from_profiles():
    tree, sites = losses("--weak", amdahl(2, 8, "profile"), amdahl(8, 10, "profile"))
    assert tree["loss"] == pytest.approx(2 / 12.5) and "causes" not in tree
    assert sites["work", "region"]["exclusive"] == pytest.approx((10 - 8) / 12.5)
    assert sites["step", "between"]["exclusive"] == pytest.approx((2 / 8 - 2 / 2) / 12.5)
    assert sites["MPI_Bcast", "mpi"]["exclusive"] == pytest.approx((18 / 8 - 3 / 2) / 12.5)


def test_a_call_path_of_one_run_only_counts_as_zero_in_the_other():
    large = amdahl(4, 4)
    large["profile"].append({"kind": "region", "path": ["main", "rebalance"], "seconds": 4})
    large["seconds"]["wall"] = 8
    _, sites = losses("--strong", amdahl(2, 8), large)
    assert sites["rebalance", "region"]["exclusive"] == pytest.approx(4 / 32)
    assert sites["(other)", "other"]["exclusive"] == pytest.approx(2 / 32)


def test_scaling_as_text_and_as_a_page():
    text = one_line(scaling("--strong", amdahl(2, 8), amdahl(8, 2)).stdout)
    assert text.startswith("Strong scaling from 2 to 8 ranks: 42% of the larger run is excess work")
    assert "42% 42% MPI_Bcast in step (a.c:9): late_broadcast 33%, transfer 8.3%" in text
    assert "33% computation in step from MPI_Barrier (a.c:5) to MPI_Bcast (a.c:9) on rank 0" in text
    page = scaling("--strong", amdahl(2, 8), amdahl(8, 2), args=["--format", "html"]).stdout
    assert "<svg" in page and "<title>8: 58%</title>" in page


def test_scaling_refuses_what_it_cannot_compare():
    assert "both have 2 ranks" in scaling("--weak", amdahl(2, 8), amdahl(2, 8), status=1).stderr
    other = amdahl(4, 4, program="mesher")
    assert "different programs (mesher and solver)" in scaling("--weak", amdahl(2, 8), other, status=1).stderr
    assert "Weak scaling" in scaling("--weak", amdahl(2, 8), other, args=["--force"]).stdout
    other = renamed({**other, "executables": None}, {"step": "cut", "work": "refine"})
    assert "no function in common" in scaling("--weak", amdahl(2, 8), other, status=1).stderr
    assert "--strong or --weak" in tarry("scaling", "run0", "run1", status=2).stderr


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_planted_serial_section_is_the_scaling_loss(mode):
    work, serial = 0.8, 0.5
    runs = [report_of(ranks, "serial_section", 800, 500, trace=f"on{ranks}", env={"TARRY_MODE": mode})
            for ranks in (2, 4, 8)]
    tree, _ = losses("--strong", *runs)
    top = tree["sites"][0]
    assert top["path"] == ["main", "write_results", "MPI_Bcast"]
    assert top["exclusive"] == pytest.approx((8 - 2) * serial / (work + 8 * serial), abs=0.2)
    if mode == "trace":
        assert max(top["split"], key=top["split"].get) == "late_broadcast"
        assert tree["causes"][0]["path"] == ["main", "write_results"]


@pytest.mark.parametrize("place, value, words", [
    (["seconds", "wall"], None, "seconds.wall is missing"),
    (["seconds", "wall"], "4.0", "seconds.wall is not a number"),
    (["seconds", "waiting"], -1, "seconds.waiting is not a number of 0 or more"),
    (["patterns", 0, "sites", 0, "seconds"], "1", "patterns[0].sites[0].seconds is not a number"),
    (["seconds", "waiting"], None, "seconds.waiting is missing"),
    (["causes"], {}, "causes is not a list"),
])
def test_a_result_with_a_missing_or_mistyped_field_is_refused(place, value, words):
    damaged = parent = sample()
    for key in place[:-1]:
        parent = parent[key]
    if value is None:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    good, bad = saved(sample(), "good"), saved(damaged, "bad")
    for command in ["diff", good, bad, "--fail-above", 10], ["report", bad]:
        assert words in tarry(*command, status=1).stderr


@pytest.mark.parametrize("before, growth", [(2, "+100%"), (0.1, "x40"), (2.9e-5, "from ~0"), (0, "new")])
def test_diff_gives_large_growth_as_a_factor_or_in_words(before, growth):
    assert f" {growth} waiting" in one_line(diff(receives({10: before}), receives({10: 4})).stdout)


@pytest.mark.parametrize("wall, order", [(8.2, ["Better", "Worse"]), (12, ["Worse", "Better"])])
def test_diff_lists_first_what_explains_the_run_time(wall, order):
    after = renamed(receives({10: 1}, wall), {"late_sender": "late_receiver"})
    assert [line for line in diff(receives({10: 2}), after).stdout.splitlines() if line in order] == order
