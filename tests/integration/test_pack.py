"""tarry pack and unpack, and the analysis of packed archives."""
import fcntl
import random
import shutil
import time
from pathlib import Path

import pytest

from harness import TARRY, analyze, mpirun, need, run, started, tarry


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack") / "trace"
    mpirun(3, "ring", 2000, 0, 0, trace=folder)
    return folder


@pytest.fixture
def trace(recording):
    return Path(shutil.copytree(recording, "trace"))


def contents(folder):
    return {str(path): (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
            for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("processes", [1, 2])
def test_the_round_trip_is_exact(trace, processes):
    before = contents(trace)
    assert tarry("pack", trace, processes=processes).stdout.startswith("packed 7 files")
    assert set(contents(trace)) == {name if name.endswith(".otf2") else name + ".zst" for name in before}
    assert tarry("pack", trace).stdout == "nothing to pack\n"
    tarry("unpack", trace / "traces.otf2", processes=processes)
    assert contents(trace) == before


def test_the_zstd_command_restores_a_packed_file(trace):
    plain = (trace / "traces/0.evt").read_bytes()
    tarry("pack", trace)
    run(need("zstd"), "-d", trace / "traces/0.evt.zst")
    assert (trace / "traces/0.evt").read_bytes() == plain


def test_a_packed_archive_gives_the_same_report(trace):
    plain = analyze(trace, out="out")
    tarry("pack", trace)
    packed = contents(trace)
    assert analyze(trace, out="out", processes=2) == plain
    assert contents(trace) == packed


def test_a_damaged_file_is_named_and_kept(trace):
    tarry("pack", trace)
    damaged = trace / "traces/1.evt.zst"
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    assert not analyze(trace, out="out")["complete"]
    result = tarry("unpack", trace, status=1)
    assert f"cannot unpack {damaged}: the packed data is damaged" in result.stderr
    assert list(trace.rglob("*.zst")) == [damaged] and damaged.read_bytes() == content


@pytest.mark.parametrize("killed", ["pack", "unpack"])
def test_a_kill_in_the_middle_of_a_file_loses_nothing(trace, killed):
    (trace / "traces/9.evt").write_bytes(random.Random(1).randbytes(1 << 20) * 96)
    before = contents(trace)
    if killed == "unpack":
        tarry("pack", trace)
    partial = "traces/9.evt.*.partial"
    with started(TARRY, killed, trace) as process:
        while process.poll() is None and not any(trace.glob(partial)):
            time.sleep(0.0002)
        process.kill()
    assert any(trace.glob(partial))
    tarry("unpack", trace)
    assert contents(trace) == before


def test_two_conversions_at_once_are_refused(trace):
    with open(trace / "traces.otf2") as anchor:
        fcntl.flock(anchor, fcntl.LOCK_EX)
        assert "another tarry is packing" in tarry("pack", trace, status=1).stderr
    assert not list(trace.rglob("*.zst"))
