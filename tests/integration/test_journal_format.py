"""TARRY_FORMAT=journal keeps the compact journal, which gives the same as the archive."""
import os
import random
import shutil
import struct
from pathlib import Path

import pytest

from harness import analyze, launch_line, mpirun, program, run, started, tarry, until
from test_recorded_calls import SCENARIOS

JOURNAL = {"TARRY_FORMAT": "journal"}
HOST_FILE = Path("trace/traces.journal/0.host")
DEFINITIONS = -1
BLOCK_HEADER = struct.Struct("4B3I4Q")


def part_of(rank, thread):
    """Where a sealed file lies in that of the only host, and its size."""
    data = HOST_FILE.read_bytes()
    count, = struct.unpack_from("Q", data, 8)
    return next(part[2:] for part in struct.iter_unpack("Ii2Q", data[16:16 + 24 * count])
                if part[:2] == (rank, thread))


def without_path(report):
    del report["run"]["trace"]
    return report


@pytest.mark.asan
@pytest.mark.mpich
@pytest.mark.parametrize("ranks, job, settings", [
    (4, ("every_call", *SCENARIOS), {"TARRY_BUFFER": "16K"}),
    (2, ("pauses", "one_rank"), {"TARRY_TMPDIR": "node"}),
    (2, ("phases", 5, 20, "mixed"), {"TARRY_COUNTERS": "page-faults"}),
    (2, ("phases", 5, 20, "mixed"), {"TARRY_COUNTERS": "page-faults", "TARRY_MODE": "profile"}),
    (2, ("phases", 1, 0, "odd"), {"TARRY_MODE": "profile"})])
def test_journal_export_and_recovery_give_one_report(ranks, job, settings):
    mpirun(ranks, *job, trace="trace", env={**JOURNAL, **settings})
    assert [path.name for path in Path("trace").iterdir()] == ["traces.journal"]
    assert sorted(path.name for path in Path("trace/traces.journal").iterdir()) == ["0.host", "hosts", "job"]
    assert not list(Path().glob("node/*"))
    report = without_path(analyze("trace", out="out"))
    assert report["complete"] and report["profile"]
    assert without_path(analyze("trace", out="out", processes=3)) == report
    timeline = tarry("export", "trace", "-o", "-", status=None).stdout

    tarry("export", "trace", "--format", "otf2", "-o", "archive", processes=2)
    run("otf2-print", "--silent", "--warnings-as-errors", "archive/traces.otf2")
    assert without_path(analyze("archive")) == report
    assert tarry("export", "archive", "-o", "-", status=None).stdout == timeline
    tarry("recover", "trace")
    assert not Path("trace/traces.journal").exists() and without_path(analyze("trace")) == report


def test_call_paths_keep_their_names_without_the_program():
    copy = Path(shutil.copy(program("ring"), "copy")).resolve()
    mpirun(2, copy, 3, 5, trace="trace", env=JOURNAL)
    copy.unlink()
    report = analyze("trace")
    assert not report["warnings"]
    assert all(entry["source"].startswith("ring.c:") for entry in report["profile"] if entry["kind"] == "mpi")


@pytest.mark.parametrize("thread, warning", [(DEFINITIONS, "journal_missing"), (0, "journal_damaged")])
def test_a_journal_that_lacks_a_part_for_good_is_read_once(thread, warning):
    mpirun(2, "ring", 3, 0, trace="trace", env=JOURNAL)
    os.truncate(HOST_FILE, part_of(1, thread)[0])
    report = analyze("trace", "--verbose", processes=2)
    assert "rank 1" in report.warning(warning) and report.stderr.count("reading events") == 1


def on_two_nodes(ranks, *arguments):
    """The even ranks have one TARRY_TMPDIR, and the odd ones another."""
    script = 'TARRY_TMPDIR=node$((OMPI_COMM_WORLD_RANK % 2)) exec "$@"'
    return mpirun(ranks, "sh", "-c", script, "sh", program("ring"), *arguments, trace="trace", env=JOURNAL)


@pytest.mark.openmpi
def test_each_host_has_one_file_however_the_ranks_are_placed():
    on_two_nodes(4, 3, 0)
    assert sorted(os.listdir("trace/traces.journal")) == ["0.host", "1.host", "hosts", "job"]
    assert not list(Path().glob("node*/*")) and analyze("trace", out="out", processes=3)["complete"]
    Path("trace/traces.journal/1.host").unlink()
    assert "ranks 1, 3" in analyze("trace", out="out").warning("journal_missing")


@pytest.mark.openmpi
def test_ranks_that_cannot_be_joined_keep_their_own_files():
    wait = "until mkdir trace/traces.journal/1.host 2>/dev/null; do sleep 0.01; done"
    with started("sh", "-c", wait):
        said = on_two_nodes(2, 10, 100).stderr
    assert sorted(os.listdir("trace/traces.journal")) == ["0.0.thread", "0.rank", "1.0.thread", "1.host",
                                                          "1.rank", "job"]
    assert "journal written" in said and not list(Path().glob("node*/*")) and analyze("trace")["complete"]


@pytest.mark.openmpi
def test_calls_outside_the_world_are_counted_in_a_journal_too():
    mca = {"btl": "self,vader,tcp", "btl_tcp_if_include": "lo"}
    mpirun(2, "odd_lives", "spawns", trace="trace", env=JOURNAL, mca=mca)
    report = analyze("trace", out="out")
    assert "2 calls" in report.warning("outside_world")
    assert analyze("trace", out="out", processes=3)["warnings"] == report["warnings"]


def test_an_export_replaces_nothing():
    mpirun(2, "ring", 3, 0, trace="trace", env=JOURNAL)
    export = "export", "trace", "--format", "otf2"
    tarry(*export, "-o", "archive")
    assert "is in the way" in tarry(*export, "-o", "archive", status=1).stderr
    assert "archive already" in tarry("export", "archive", "-f", "otf2", "-o", "again", status=1).stderr
    assert "whole run" in tarry(*export, "-o", "part", "--ranks", 0, status=2).stderr
    assert analyze("archive")["complete"] and Path("trace/traces.journal/job").exists()


def test_a_sealed_journal_is_small_and_fits_a_small_limit():
    mpirun(2, "pauses", "fast_steps", 30000, trace="trace", env={**JOURNAL, "TARRY_MAX_SIZE": "4M"})
    report = analyze("trace", out="out")
    calls = sum(entry["calls"] for entry in report["profile"] if entry["kind"] == "mpi")
    assert not report["warnings"] and calls >= 60000
    assert part_of(0, 0)[1] + part_of(1, 0)[1] < 5 * calls


def test_the_index_gives_each_block_and_its_times():
    mpirun(2, "pauses", "fast_steps", 3000, trace="trace", env={**JOURNAL, "TARRY_BUFFER": "16K"})
    start, size = part_of(1, 0)
    data = HOST_FILE.read_bytes()[start:start + size]
    index_at, = struct.unpack_from("Q", data, 16)
    index = data[index_at + BLOCK_HEADER.size:]
    if data[index_at + 2]:
        Path("index.zst").write_bytes(index)
        run("zstd", "-d", "index.zst")
        index = Path("index").read_bytes()
    entries = list(struct.iter_unpack("3Q", index))
    assert len(entries) > 5
    for (offset, start, last), following in zip(entries, entries[1:]):
        *_, size, rank, thread, _, own_start, own_last, _ = BLOCK_HEADER.unpack_from(data, offset)
        assert (rank, thread, own_start, own_last) == (1, 0, start, last)
        assert following[:2] == (offset + size, last) and start < last


def with_byte_changed(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1 << at % 8
    path.write_bytes(data)
    report = analyze("trace", out="out")
    data[at] ^= 1 << at % 8
    path.write_bytes(data)
    return report


@pytest.mark.parametrize("thread", [0, DEFINITIONS])
def test_any_changed_byte_of_a_sealed_journal_is_noticed(thread):
    mpirun(2, "pauses", "fast_steps", 1000, trace="trace", env={**JOURNAL, "TARRY_BUFFER": "16K"})
    start, size = part_of(1, thread)
    for at in [*range(0, 24 + BLOCK_HEADER.size, 3), *random.Random(1).sample(range(size), 25), size - 1]:
        report = with_byte_changed(HOST_FILE, start + at)
        assert not report["complete"], at
        assert any(w["id"].startswith("journal_") and "rank 1" in w["text"] for w in report["warnings"]), at


@pytest.mark.parametrize("settings", [{}, JOURNAL])
def test_a_changed_byte_of_a_killed_job_is_noticed(settings):
    path = Path("trace/traces.journal/1.0.thread")
    env = {**settings, "TARRY_BUFFER": "16K"}
    with started(*launch_line(2, "pauses", "fast_steps", 10**9, trace="trace", env=env)):
        until(lambda: path.exists() and path.stat().st_size > 200000)
    before = analyze("trace", out="out")
    assert "journal_damaged" not in [warning["id"] for warning in before["warnings"]]
    for at in random.Random(1).sample(range(60000, 150000), 5):
        report = with_byte_changed(path, at)
        assert "rank 1" in report.warning("journal_damaged") and 0 < report["events"] < before["events"]


def test_a_kill_between_the_parts_of_a_definition_is_no_damage():
    path = Path("trace/traces.journal/0.rank")
    line = launch_line(1, "hazards", "counts_until_killed", 5000, trace="trace", env={"TARRY_BUFFER": "16K"})
    with started(*line):
        until(lambda: path.exists() and path.stat().st_size > 60000)
    # What was spilled ends wherever the buffer was full. The thread's records may need what is cut off.
    data = bytearray(path.read_bytes())
    data[40:48] = data[32:40]
    path.write_bytes(data)
    warnings = analyze("trace")["warnings"]
    assert not any("part of the journal" in warning["text"] for warning in warnings)
