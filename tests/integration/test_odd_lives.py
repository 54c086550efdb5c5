"""The recorder in programs and jobs that are out of the ordinary."""
import os
import re
import shutil
from pathlib import Path

import pytest

from events import Archive, said
from harness import (LIBRARY, SOURCE, analyze, compiled, launch_line, mpi_tool, mpirun, need,
                     need_namespaces, program, report_of, run, started)

RING = ("ring", 2, 0, 0)


def messages(trace):
    report = analyze(trace)
    report.assert_whole()
    return report["counts"]["messages"]


@pytest.mark.mpich
@pytest.mark.asan
@pytest.mark.parametrize("scenario", ["in_atexit", "in_destructor", "in_callback", "forks"])
def test_odd_ends_and_forks(scenario):
    assert said(mpirun(2, "odd_lives", scenario, env={"LD_PRELOAD": LIBRARY, "TARRY_TRACE": "trace"})) == []
    assert sorted(os.listdir("trace")) == ["traces", "traces.def", "traces.otf2"]
    assert messages("trace") == 2


@pytest.mark.parametrize("settings", [{}, {"TARRY_MODE": "survey", "TARRY_BUDGET": "256K"}])
def test_a_child_may_return_through_the_call_in_which_it_was_forked(settings):
    report_of(2, "odd_lives", "forks_in_call", env=settings).assert_whole()


@pytest.mark.asan
def test_polls_are_folded_and_counted():
    mpirun(2, "odd_lives", "polls", trace="trace", mca={"mpi_yield_when_idle": 0})
    counts = {}
    for call in Archive("trace").calls(0):
        if "polls" in call.leave.attributes:
            site = (call.name, call.enter.attributes["context"])
            counts[site] = counts.get(site, 0) + call.leave.attributes["polls"]
            assert call.leave.attributes["poll_ticks"] <= call.leave.time - call.enter.time + 2
    assert sorted((name, count) for (name, _), count in counts.items()) == (
        [("MPI_Iprobe", 300000)] * 2 + [("MPI_Test", 300000)] * 2)
    assert Path("trace/traces/0.evt").stat().st_size < 200000


@pytest.mark.mpich
@pytest.mark.tsan
def test_threads_have_locations_and_complete_each_others_requests():
    mpirun(2, "odd_lives", "threads", trace="trace")
    archive = Archive("trace")
    assert len(archive.events) == 2 * 4
    posted = {event["Request"] for event in archive.records(0, "MPI_IRECV_REQUEST")}
    assert {archive.records(thread << 32, "MPI_IRECV")[-1]["Request"] for thread in (1, 2, 3)} == posted
    assert messages("trace") == 2 * 3 * 101


@pytest.mark.tsan
def test_short_lived_threads_share_locations_beyond_64():
    mpirun(2, "odd_lives", "short_threads", trace="trace", env={"TARRY_BUFFER": "16K"})
    assert len(Archive("trace").events) == 2 * 64
    assert messages("trace") == 200


@pytest.mark.openmpi
def test_spawned_processes_are_counted_in_a_warning():
    mpirun(2, "odd_lives", "spawns", trace="trace", mca={"btl": "self,vader,tcp", "btl_tcp_if_include": "lo"})
    report = analyze("trace")
    report.assert_whole()
    assert report["counts"]["messages"] == 2
    assert "2 calls" in report.warning("outside_world")


def test_a_shell_and_the_launcher_can_be_preloaded_and_the_default_folder_is_dated():
    result = run("sh", "-c", '"$@" | cat', "sh", *launch_line(2, *RING), env={"LD_PRELOAD": LIBRARY})
    assert said(result) == []
    [folder] = os.listdir()
    assert re.fullmatch(r"tarry-ring-\d{8}-\d{6}", folder)
    assert messages(folder) == 4


def test_a_linked_recorder_needs_a_folder_and_off_stops_a_preloaded_one():
    linked = compiled("ring.c", "-Wl,--no-as-needed", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
    mpirun(2, linked, *RING[1:])
    mpirun(2, *RING, env={"LD_PRELOAD": LIBRARY, "TARRY_TRACE": "off"})
    assert os.listdir() == ["ring"]
    mpirun(2, linked, *RING[1:], env={"TARRY_TRACE": "trace"})
    assert messages("trace") == 4


def test_two_jobs_given_one_folder_get_one_each_and_a_third_overwrites_neither():
    with started(*launch_line(2, "ring", 1, 200, 0, trace="trace")) as first:
        second = mpirun(2, "ring", 2, 100, 0, trace="trace")
        assert "/trace-2" in first.communicate(timeout=60)[1] + second.stderr
    assert said(mpirun(2, "ring", 3, 0, 0, trace="trace"))[0].endswith("/trace-3")
    assert sorted([messages("trace"), messages("trace-2")]) + [messages("trace-3")] == [2, 4, 6]


def test_each_bad_value_gets_one_warning_and_its_default():
    bad = {"TARRY_BUFFER": "lots", "TARRY_WINDOW": "-1:x", "TARRY_CLOCK": "sundial", "TARRY_MAX_SIZE": "0",
           "TARRY_CALLPATHS": "all", "TARRY_COMPRESS": "gzip", "TARRY_HANG_AFTER": "soon",
           "TARRY_TMPDIR": "/dev/null/x"}
    warnings = said(mpirun(2, *RING, trace="trace", env=bad))
    assert sorted(re.search(r"TARRY_\w+", line)[0] for line in warnings) == sorted(bad)
    assert messages("trace") == 4


@pytest.mark.parametrize("size", ["2T", "1K"])
def test_a_buffer_size_out_of_range_gets_a_warning(size):
    [warning] = said(mpirun(2, *RING, trace="trace", env={"TARRY_BUFFER": size}))
    assert f"TARRY_BUFFER={size} is not a size from 16K to 1G" in warning


@pytest.mark.parametrize("off", ["OFF", "Off\r"])
def test_off_is_understood_in_any_case(off):
    assert mpirun(2, *RING, env={"LD_PRELOAD": LIBRARY, "TARRY_TRACE": off}).stderr == ""
    assert os.listdir() == []
    env = {"TARRY_HANG_AFTER": off, "TARRY_CALLPATHS": off}
    assert said(mpirun(2, *RING, trace="trace", env=env)) == []


def test_a_folder_that_cannot_be_made_gets_one_warning():
    Path("file").touch()
    result = mpirun(3, *RING, trace="file/trace")
    [warning] = said(result)
    assert "file/trace: Not a directory" in warning and "hops 6" in result.stdout


def test_mpmd_jobs_keep_each_executable_and_the_batch_job():
    shutil.copy(program("ring"), "twin")
    settings = {"trace": "trace", "env": {"PBS_JOBID": "77.server"}}
    run(*launch_line(1, *RING, **settings), ":", *launch_line(2, "./twin", *RING[1:], **settings)[1:])
    archive = Archive("trace")
    assert [Path(path).name for path in archive.properties("executable")] == ["ring", "twin", "twin"]
    assert archive.properties("job") == ["77.server"] * 3


@pytest.mark.parametrize("tarry_first", [True, False])
def test_another_pmpi_tool_works_beside_the_recorder(tarry_first):
    libraries = [LIBRARY, compiled("other_tool.c", "-shared", "-fPIC", output="tool.so")]
    preload = ":".join(map(str, libraries if tarry_first else reversed(libraries)))
    result = mpirun(2, *RING, trace="trace", env={"LD_PRELOAD": preload})
    assert result.stdout.count("other tool: 1 start, 4 sends") == 2
    assert messages("trace") == 4


def test_compressed_recordings_are_read_directly():
    mpirun(2, "pauses", "fast_steps", 20000, trace="trace", env={"TARRY_COMPRESS": "zstd"})
    assert sorted(path.name for path in Path("trace/traces").glob("*.evt*")) == ["0.evt.zst", "1.evt.zst"]
    assert messages("trace") == 40000


@pytest.mark.openmpi
def test_hosts_with_clocks_set_apart():
    need("ip")
    need_namespaces("--net", "--mount", "--uts", "--time", "--fork")
    run("unshare", "--net", "--mount", "--uts", "sh", SOURCE / "tests/integration/two_hosts.sh",
        mpi_tool("mpirun"), "-x", f"LD_PRELOAD={LIBRARY}", "-x", "TARRY_TRACE=trace",
        "-x", "TARRY_CLOCK=monotonic", program("odd_lives"), "take_turns")
    offsets = run(need("otf2-print"), "-C", "trace/traces.otf2").stdout
    seconds = [int(offset) / 1e9 for offset in re.findall(r"Offset: ([+-]\d+)", offsets)]
    assert seconds == pytest.approx([0, 0, -1000, -1000], abs=0.02)
    assert len(re.findall(r'Class: "node"', Archive("trace").definitions)) == 2
    report = analyze("trace")
    report.assert_whole()
    assert report.pattern("late_sender")["by_rank"] == pytest.approx([0.6, 0.3], abs=0.1)
