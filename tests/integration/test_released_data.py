"""What a release stored opens in every later one, with its old numbers.

data/release-1.tar.xz was written by commit 890eda1: a folder per recording, each with the report that this
commit made of it as released.json. The programs are not in it, so journals give addresses for names."""
import collections
import json
import tarfile
from pathlib import Path

import pytest

from harness import SOURCE, analyze, tarry

ARCHIVES = ["archive", "packed", "openmp", "profile"]
JOURNALS = ["killed_converting", "killed_after_spills", "killed_deadlock", "killed_profile"]
# That release took time that was not recorded for computing.
WITH_UNRECORDED_TIME = {"packed", "killed_deadlock", "killed_profile"}
# It also took the same work between different calls for excess, which moves some microseconds in these.
WITH_COUNTERPARTS = {"packed", "openmp"}


@pytest.fixture(autouse=True)
def recordings(private_folder):
    with tarfile.open(SOURCE / "tests/data/release-1.tar.xz") as bundle:
        bundle.extractall()


def assert_within(old, new, where):
    """Later releases may add fields."""
    if isinstance(old, dict):
        for key in old:
            assert_within(old[key], new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), where
        for index, pair in enumerate(zip(old, new)):
            assert_within(*pair, f"{where}[{index}]")
    else:
        assert new == (pytest.approx(old, rel=1e-9, abs=2e-12) if isinstance(old, float) else old), where


def mpi_calls(profile):
    return sum(entry["calls"] for entry in profile if entry["kind"] == "mpi")


def costs_by_site(causes):
    costs = collections.Counter()
    for cause in causes:
        costs[str([cause.get(key) for key in ("path", "source", "source_end", "after", "before")])] += (
            cause["seconds"])
    return dict(costs)


def assert_old_numbers(name, processes=1):
    old = json.loads(Path(name, "released.json").read_text())
    new = analyze(name, out="out", processes=processes)
    del old["run"]["trace"]
    if name in WITH_UNRECORDED_TIME:
        old["seconds"]["total"] -= new["seconds"]["unrecorded"]
        old["profile"] = [entry for entry in old["profile"] if entry["path"] != ["(not recorded)"]]
        del old["efficiency"]
    # Its predictions let work vanish, and latency too.
    for before, after in zip(old.get("causes", []), new.get("causes", [])):
        if "predicted_wall" in before:
            assert after["predicted_wall"] == pytest.approx(before.pop("predicted_wall"), rel=0.05)
    if name in WITH_COUNTERPARTS:
        assert costs_by_site(new["causes"]) == pytest.approx(costs_by_site(old.pop("causes")), abs=2e-5)
    for invented in [entry for entry in old.get("patterns", []) if entry["id"] == "wait_for_progress"]:
        # These jobs ran on shared memory, which needs no progress.
        old["patterns"].remove(invented)
        old["seconds"]["waiting"] -= invented["seconds"]
    polling = new.pattern("wait_in_polling")
    if polling["seconds"]:
        # That release missed this waiting, and so its share of the causes and of the time in MPI.
        new["patterns"].remove(polling)
        old["seconds"]["waiting"] += polling["seconds"]
        assert new["seconds"]["mpi"] == pytest.approx(old["seconds"].pop("mpi"), rel=1e-3)
        assert new["efficiency"] == pytest.approx(old.pop("efficiency"), rel=1e-2)
        assert mpi_calls(new["profile"]) == mpi_calls(old.pop("profile"))
        for field in "causes", "critical_path", "heat_map", "wait_matrix":
            del old[field]
        del old["run"]["overhead_seconds"]
    assert_within(old, new, name)


@pytest.mark.parametrize("name", ARCHIVES + JOURNALS)
@pytest.mark.parametrize("processes", [1, 3])
def test_a_recording_gives_its_old_report(name, processes):
    assert_old_numbers(name, processes)


@pytest.mark.parametrize("name", JOURNALS)
def test_a_journal_is_recovered(name):
    tarry("recover", name)
    assert Path(name, "traces.otf2").exists() and not Path(name, "traces.journal").exists()
    assert_old_numbers(name)


def test_a_packed_archive_is_unpacked():
    tarry("unpack", "packed")
    assert not list(Path("packed").rglob("*.zst"))
    assert_old_numbers("packed")


@pytest.mark.parametrize("name", ARCHIVES + JOURNALS)
def test_a_report_opens_in_every_view(name):
    saved = Path(name, "released.json")
    assert json.loads(tarry("report", saved, "--format", "json").stdout) == json.loads(saved.read_text())
    assert " ranks, " in tarry("report", saved, "--section", "all").stdout
    for view in "csv", "html", "cube":
        tarry("report", saved, "--format", view, "-o", view)
        assert b"MPI_" in Path(view).read_bytes()
    tarry("diff", saved, saved, "--fail-above", 0)


def test_constructs_have_the_same_roles_in_old_and_new_reports():
    analyze("openmp", out="out")
    old, new = (json.loads(tarry("report", saved, "--phase", "omp parallel", "--format", "json").stdout)
                for saved in ("openmp/released.json", "out"))
    assert [site["roles"] for site in old["profile"]] == [site["roles"] for site in new["profile"]]
    roles = {pair for site in new["profile"] for pair in zip(site["path"], site["roles"])}
    assert {("main", "function"), ("omp parallel", "team"), ("omp implicit barrier", "openmp")} <= roles
