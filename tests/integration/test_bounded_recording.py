"""Recordings of part of a run: pauses, windows, size limits and disks that fill."""
import os
from pathlib import Path

import pytest

from events import Archive, said
from harness import (LIBRARY, analyze, compiled, launch_line, mpirun, need, need_namespaces, program, run,
                     tarry)


def summary(notes, *names):
    return [(note["Value"], *(note.attributes[name] for name in names)) for note in notes]


@pytest.mark.mpich
@pytest.mark.asan
def test_a_pause_on_one_rank_shifts_no_later_match():
    mpirun(2, "pauses", "one_rank", trace="trace")
    archive = Archive("trace")
    assert [event["Mode"] for event in archive.records(1, "MEASUREMENT_ON_OFF")] == ["OFF", "ON"]
    before, during = (event["Request"] for event in archive.records(1, "MPI_IRECV_REQUEST"))
    assert summary(archive.notes(1, "unseen_receive"), "peer", "tag") == [(before, 0, 7)]
    assert [event["Request"] for event in archive.records(1, "MPI_IRECV")] == [during]
    assert summary(archive.notes(1, "skipped_receives"), "peer", "tag") == [(2, 0, 7)]
    assert summary(archive.notes(1, "skipped_sends"), "peer", "tag") == [(1, 0, 8)]
    assert summary(archive.notes(1, "skipped_collectives"), "comm") == [(1, 0)]
    for epochs in "skipped_starts", "skipped_posts":
        assert summary(archive.notes(1, epochs), "peer") == [(1, 0)]
    report = analyze("trace")
    report.assert_whole()
    assert report["counts"]["messages"] == 2  # the others have an end in the pause
    assert report.pattern("late_sender")["by_rank"][1] == pytest.approx(0.3, abs=0.1)


@pytest.mark.tsan
def test_a_window_records_its_slice():
    mpirun(2, "pauses", "slow_steps", 100, trace="trace", env={"TARRY_WINDOW": "0.3:0.4"})
    archive = Archive("trace")
    marks = archive.records(1, "MEASUREMENT_ON_OFF")
    assert [mark["Mode"] for mark in marks] == ["OFF", "ON", "OFF"]
    seconds = [(mark.time - marks[0].time) / archive.rate for mark in marks[1:]]
    assert seconds == pytest.approx([0.3, 0.7], abs=0.1)
    assert archive.properties("end") == ["window"] * 2
    report = analyze("trace")
    report.assert_whole()
    assert 0 < report["counts"]["messages"] <= 2 * 41


@pytest.mark.asan
def test_the_size_limit_ends_the_recording_cleanly():
    result = mpirun(2, "pauses", "fast_steps", 30000, trace="trace", env={"TARRY_MAX_SIZE": "2M"})
    [warning] = said(result)
    assert "TARRY_MAX_SIZE" in warning and "done" in result.stdout
    assert 2**21 / 8 < sum(path.stat().st_size for path in Path("trace").rglob("*")) < 2**21
    assert Archive("trace").properties("end") == ["size_limit"] * 2
    analyze("trace").assert_whole()


def test_definitions_keep_to_the_size_limit_too():
    mpirun(2, "pauses", "new_comms", 40000, trace="trace",
           env={"TARRY_MAX_SIZE": "1M", "TARRY_WINDOW": "1000:1"})
    assert sum(path.stat().st_size for path in Path("trace").rglob("*")) < 2**19


def test_a_slow_write_is_a_flush_and_not_the_programs_fault():
    slow = compiled("slow_disk.c", "-shared", "-fPIC", output="slow.so")
    mpirun(2, "pauses", "fast_steps", 500, trace="trace",
           env={"LD_PRELOAD": f"{LIBRARY}:{slow}", "TARRY_BUFFER": "16K", "SLOW_WRITE_MS": 500})
    archive = Archive("trace")
    flush = archive.records(0, "BUFFER_FLUSH")[0]
    assert (flush["Stop Time"] - flush.time) / archive.rate >= 0.5
    cause = analyze("trace")["causes"][0]
    assert "flush" in cause["path"][-1].lower() and cause["by_rank"][0] >= 0.45


def test_a_full_disk_stops_the_recording_and_not_the_job():
    need_namespaces("--mount")
    os.mkdir("disk")
    job = launch_line(2, "pauses", "fast_steps", 30000, trace="disk/trace",
                      env={"TARRY_BUFFER": "64K", "TARRY_MAX_SIZE": "1G"})
    script = 'mount -t tmpfs -o size=1M none disk; "$@"; cp -r disk/trace .'
    result = run("unshare", "--mount", "sh", "-ec", script, "sh", *job)
    stopped, unconverted = said(result)
    assert "No space left" in stopped and "tarry recover" in unconverted and "done" in result.stdout
    assert "OTF2" not in result.stderr
    report = analyze("trace")
    assert not report["complete"] and report["counts"]["messages"] > 3000
    tarry("recover", "trace")
    assert Archive("trace").properties("end") == ["write_failed"] * 2


@pytest.mark.openmpi
def test_a_file_size_limit_raises_no_signal():
    result = mpirun(2, need("prlimit"), "--fsize=400000", program("pauses"), "fast_steps", 10000,
                    trace="trace", env={"TARRY_BUFFER": "64K"},
                    mca={"btl": "self,tcp", "btl_tcp_if_include": "lo"})
    assert "File too large" in said(result)[0] and "done" in result.stdout
    assert analyze("trace")["counts"]["messages"] > 3000


def test_node_local_recording_leaves_nothing_on_the_node():
    mpirun(2, "pauses", "fast_steps", 1000, trace="trace", env={"TARRY_TMPDIR": Path("node").resolve()})
    assert os.listdir("node") == []
    assert analyze("trace")["counts"]["messages"] == 2000
