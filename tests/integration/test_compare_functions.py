"""The sampled functions in tarry diff and tarry scaling."""
import json
import random

import pytest
from harness import tarry
from results import one_line, saved

RATE = 199


def run_of(self_seconds, ranks=2, wall=10):
    return {"format": 1, "ranks": ranks, "run": {"mode": "profile"}, "sampling": {"rate": RATE},
            "seconds": {"wall": wall, "total": ranks * wall, "mpi": 0, "waiting": 0},
            "profile": [{"kind": "region", "path": ["main"], "seconds": ranks * wall}],
            "functions": [{"name": name, "source": "" if "+0x" in name else "a.c:1", "self_seconds": seconds,
                           "seconds": seconds} for name, seconds in self_seconds.items()]}


def compare(command, a, b):
    """The JSON, and the text."""
    words = [*command.split(), saved(a, "a"), saved(b, "b")]
    return json.loads(tarry(*words, "--format", "json").stdout), one_line(tarry(*words).stdout)


def test_diff_names_the_functions_that_changed():
    tree, text = compare("diff", run_of({"forces": 10, "chemistry": 2, "old": 0.5, "rare": 0.01}),
                         run_of({"forces": 10.3, "chemistry": 5, "new": 1, "rare": 0.04}))
    assert [(entry["name"], entry["a"], entry["b"], entry["change"]) for entry in tree["functions"]] == [
        ("chemistry", 2, 5, 3), ("new", 0, 1, 1), ("old", 0.5, 0, -0.5)]
    # Three standard deviations of 398 and 995 samples, out of 3,980 each.
    assert tree["functions"][0]["noise"] == pytest.approx(0.507, abs=0.001)
    assert "2.00 s 5.00 s +3.00 s +150% chemistry (a.c:1)" in text and "forces" not in text


@pytest.mark.parametrize("rate, changed", [(10, []), (1000, ["chemistry"])])
def test_a_lower_rate_has_more_noise(rate, changed):
    before, after = ({**run_of({"chemistry": seconds}), "sampling": {"rate": rate}} for seconds in (2, 3))
    assert [entry["name"] for entry in compare("diff", before, after)[0]["functions"]] == changed


def test_diff_seldom_takes_noise_for_a_change():
    draw = random.Random(1)
    names = [f"f{index}" for index in range(200)]

    def sampled():
        hits = draw.choices(names, [1 / (1 + index) for index in range(200)], k=20 * RATE)
        return run_of({name: hits.count(name) / RATE for name in set(hits)})
    outcomes = [compare("diff", sampled(), sampled()) for _ in range(20)]
    quiet = [text for tree, text in outcomes if tree["functions"] == []]
    assert len(quiet) >= 19 and "None changed by more than the noise of sampling." in quiet[0]


def test_unnamed_functions_are_not_matched_by_offset():
    before = run_of({"pw.x+0x100": 6, "pw.x+0x200": 1, "libm.so.6+0x1f0": 1, "operator+": 1})
    after = run_of({"pw.x+0x100": 1, "pw.x+0x280": 6, "libm.so.6+0x1f0": 2, "libm.so.6+0x2a0": 2,
                    "operator+": 3})
    tree, _ = compare("diff", before, after)
    assert [(entry["name"], entry["source"], entry["a"], entry["b"]) for entry in tree["functions"]] == [
        ("(unnamed code in libm.so.6)", None, 1, 4), ("operator+", "a.c:1", 1, 3)]


def test_a_function_at_the_end_of_a_cut_list_is_not_new():
    common = {f"f{index}": 2 for index in range(1999)}
    tree, _ = compare("diff", run_of({**common, "dropped": 1.01}, wall=3000),
                      run_of({**common, "f0": 9, "added": 1.02}, wall=3000))
    assert [entry["name"] for entry in tree["functions"]] == ["f0"]


def test_a_run_without_samples_is_not_one_without_functions():
    tree, text = compare("diff", run_of({"forces": 10}), run_of({}))
    assert "functions" not in tree and "the second run has no samples" in text and "forces" not in text
    tree, text = compare("scaling --strong", run_of({"forces": 10}), run_of({}, ranks=4))
    assert "functions" not in tree and "forces" not in text


@pytest.mark.parametrize("kind, parallel, wall, loss", [("strong", 16.1, 4, 12 / 32), ("weak", 64.2, 10, 0)])
@pytest.mark.parametrize("threads", [1, 4])
def test_scaling_names_the_functions_that_lose(kind, parallel, wall, loss, threads):
    """Every thread repeats the set-up, which is a loss only if the problem stays the same."""
    small = run_of({"forces": 16 * threads, "setup": 4 * threads}, ranks=2, wall=10)
    large = run_of({"forces": parallel * threads, "setup": 16 * threads}, ranks=8, wall=wall)
    tree, text = compare(f"scaling --{kind}", small, large)
    assert tree["loss"] == pytest.approx(loss)
    assert [(entry["name"], entry["loss"], entry["small_seconds"], entry["large_seconds"])
            for entry in tree["functions"]] == [
        ("setup", pytest.approx(loss, rel=0.01), 4 * threads, 16 * threads)] * bool(loss)
    assert ("setup (a.c:1)" if loss else "None loses more than the noise") in text
