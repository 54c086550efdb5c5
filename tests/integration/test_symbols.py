"""Stripped programs: their functions by unwind entry, and their names from --symbols and --debuginfod."""
import ctypes.util
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SOURCE, analyze, compiled, mpirun, need, otf2_print, run, tarry

JOB = "strippable.c"
LINES = (SOURCE / "tests/programs" / JOB).read_text().splitlines()
IN_INLINED, = [f"{JOB}:{number}" for number, line in enumerate(LINES, 1) if line.endswith("in inlined */")]
BARRIER = ("main", "jumps", "exchange", "inlined", "MPI_Barrier")


@pytest.fixture(autouse=True)
def no_servers(monkeypatch, tmp_path):
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", binary).stdout)[1]


def start_of(function, binary):
    return int(re.search(rf"^(\w+) [tT] {function}$", run("nm", binary).stdout, re.M)[1], 16)


def places(report):
    """Every call and stretch of a report, without its times."""
    return sorted((tuple(entry["path"]), entry.get("source"), entry.get("source_end", ""), entry["calls"])
                  for entry in report["profile"] if "MPI_Init" not in entry["path"])


def calls(report):
    return {tuple(entry["path"]): entry.get("source") for entry in report["profile"]
            if entry["kind"] == "mpi"}


def recorded(binary, trace, *args, **variables):
    mpirun(2, binary, *args, trace=trace, env=variables)
    return trace


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.full = compiled(JOB, output=folder / "full")
        self.bare, self.debug = folder / "bare", folder / "job.debug"
        run("strip", self.full, "-o", self.bare)
        run("objcopy", "--only-keep-debug", self.full, self.debug)
        self.id = build_id(self.full)
        self.expected = places(analyze(recorded(self.full, folder / "expected")))
        self.otf2 = recorded(self.bare, folder / "otf2", "compute")
        self.journal = recorded(self.bare, folder / "journal", TARRY_FORMAT="journal")

    def unnamed(self, function):
        return f"bare+{start_of(function, self.full):#x}"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("symbols"))


def placed(file, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, path)


def test_calls_from_one_function_share_its_start(job):
    exchange = job.unnamed("exchange")
    assert set(calls(analyze(job.otf2, out="out"))) >= {
        ("main", exchange, "MPI_Barrier"), ("main", exchange, "MPI_Bcast"), ("main", "MPI_Finalize")}


def test_sampled_addresses_fall_into_their_functions(job):
    definitions = otf2_print(job.otf2, "-G")
    addresses = {}
    for name, address in re.findall(r'Context: "(\S+)" <\d+>, Name: "tarry::address".* (\d+)', definitions):
        addresses.setdefault(name, set()).add(int(address))
    assert f'Value: "{job.id} {job.bare}"' in definitions
    assert len(addresses[job.unnamed("exchange")]) >= 2 and len(addresses["main"]) >= 3
    assert job.unnamed("chemistry") in addresses or "tarry::no_stacks" in definitions
    for function in "main", "exchange", "chemistry":
        name = "main" if function == "main" else job.unnamed(function)
        for address in addresses.get(name, ()):
            assert run("addr2line", "-fie", job.full, hex(address)).stdout.splitlines()[-2] == function
    starts = {int(start, 16) for start in re.findall(r"^(\w+) [tT] ", run("nm", job.full).stdout, re.M)}
    assert {int(name.split("+")[1], 16) for name in addresses if name.startswith("bare+")} <= starts


@pytest.mark.parametrize("processes", [1, 3])
@pytest.mark.parametrize("form", ["otf2", "journal"])
def test_later_names_are_those_of_a_program_with_debug_information(job, form, processes):
    placed(job.debug, "symbols/any-name")
    report = analyze(getattr(job, form), "--symbols", "symbols", out="out", processes=processes)
    assert calls(report)[BARRIER] == IN_INLINED
    assert ("main", "jumps_to_mpi", "MPI_Barrier") in calls(report)
    assert places(report) == job.expected
    assert report.warning("symbols_not_found") is None
    assert report["seconds"] == analyze(getattr(job, form), out="plain")["seconds"]


def test_an_exported_journal_can_still_be_named(job):
    tarry("export", job.journal, "--format", "otf2", "-o", "archive")
    assert places(analyze("archive", "--symbols", job.debug)) == job.expected
    refused = tarry("export", job.journal, "--format", "otf2", "-o", "other", "--symbols", ".", status=2)
    assert "keeps the addresses" in refused.stderr


def test_a_timeline_takes_the_names(job):
    timeline = json.loads(tarry("export", job.otf2, "-o", "-", "--symbols", job.debug).stdout)
    assert {event.get("name") for event in timeline["traceEvents"]} >= set(BARRIER)


def test_the_most_detailed_file_of_all_folders_is_used(job):
    placed(job.bare, "first/a")
    run("strip", "--strip-debug", job.full, "-o", "first/b")
    Path("first/text").write_text("no binary")
    Path("first/cut").write_bytes(job.full.read_bytes()[:2000])
    os.mkfifo("first/pipe")
    os.symlink(".", "first/circle")
    symbols_only = analyze(job.otf2, "--symbols", "first", out="out")
    assert ("main", "exchange", "MPI_Barrier") in calls(symbols_only)

    folder = Path("second/usr/lib/debug/.build-id", job.id[:2])
    folder.mkdir(parents=True)
    os.symlink(job.debug, folder / f"{job.id[2:]}.debug")
    assert places(analyze(job.otf2, "--symbols", "second", "--symbols", "first", out="out")) == job.expected
    assert places(analyze(job.otf2, "--symbols", "first", "--symbols", "second", out="out")) == job.expected


def test_a_package_whose_files_share_their_debug_information(job):
    placed(job.debug, "package/one.debug")
    placed(job.debug, "twin.debug")
    run(need("dwz"), "-m", "package/shared.debug", "-M", "/usr/lib/debug/.dwz/absent.debug",
        "package/one.debug", "twin.debug")
    assert places(analyze(job.otf2, "--symbols", "package", out="out")) == job.expected


def test_frames_with_a_symbol_get_their_lines(job):
    run("strip", "--strip-debug", job.full, "-o", "symbols")
    assert ("main", "exchange", "MPI_Barrier") in calls(analyze(recorded("./symbols", "trace")))
    assert places(analyze("trace", "--symbols", job.debug)) == job.expected


@pytest.mark.parametrize("variables", [{"TARRY_CALLPATHS": "site"}, {"TARRY_MODE": "profile"}])
def test_other_kinds_of_recording_are_named_alike(job, variables):
    expected = analyze(recorded(job.full, "expected", **variables))
    named = analyze(recorded(job.bare, "trace", **variables), "--symbols", job.debug)
    assert IN_INLINED in calls(named).values()
    assert places(named) == places(expected)


def test_instrumented_functions_are_named_too():
    full = compiled(JOB, "-finstrument-functions", output="full")
    run("strip", full, "-o", "bare")
    expected = calls(analyze(recorded(full, "expected")))
    named = calls(analyze(recorded("./bare", "trace"), "--symbols", full))
    assert BARRIER in named and named == expected


def test_a_program_that_was_lost_is_named_from_a_copy(job):
    shutil.copy(job.bare, "bare")
    mpirun(1, "sh", "-c", "exec 3<bare; rm bare; exec /proc/self/fd/3", trace="trace")
    assert analyze("trace").warning("lost_module")
    assert BARRIER in calls(analyze("trace", "--symbols", job.debug))
    grouped = {path[-2] for path in calls(analyze("trace", "--symbols", job.bare)) if len(path) == 3}
    assert [name.split("+")[1] for name in grouped] == [job.unnamed("exchange").split("+")[1]]


@pytest.mark.parametrize("processes", [1, 2])
def test_a_missing_folder_is_an_error(job, processes):
    result = tarry("analyze", job.otf2, "-o", "out", "--symbols", "absent", processes=processes, status=1)
    assert result.stderr.count("cannot read --symbols absent: No such file or directory") == 1


def test_another_build_gives_no_names_and_a_warning(job):
    Path("symbols").mkdir()
    compiled(JOB, "-O1", output="symbols/bare")
    placed(job.bare, "symbols/stripped")
    report = analyze(job.otf2, "--symbols", "symbols", out="out")
    assert report.warning("symbols_not_found").startswith(
        f"No names or lines came from --symbols symbols. They are wanted for {job.bare} (build id {job.id})")
    assert report["complete"] and ("main", job.unnamed("exchange"), "MPI_Bcast") in calls(report)


def test_a_program_without_a_build_id_matches_nothing():
    full = compiled(JOB, "-Wl,--build-id=none", output="full")
    run("strip", full, "-o", "bare")
    report = analyze(recorded("./bare", "trace"), "--symbols", full)
    assert "bare (no build id" in report.warning("symbols_not_found") and BARRIER not in calls(report)


def server(job=None):
    """The variables for a folder that is laid out as a debuginfod server."""
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    Path("server").mkdir()
    if job:
        placed(job.debug, f"server/buildid/{job.id}/debuginfo")
    return {"DEBUGINFOD_URLS": Path("server").resolve().as_uri()}


def test_debuginfod_is_asked_only_with_the_flag(job):
    variables = server(job)
    Path("empty").mkdir()
    recorded(job.bare, "trace", **variables)
    unasked = analyze("trace", "--symbols", "empty", env={**variables, "LD_DEBUG": "files"})
    assert BARRIER not in calls(unasked) and "libdebuginfod" not in unasked.stderr
    assert not Path("cache").exists()
    assert places(analyze("trace", "--debuginfod", env=variables, processes=2)) == job.expected


def test_a_server_without_the_file_gives_a_warning(job):
    warning = analyze(job.otf2, "--debuginfod", env=server(), out="out").warning("symbols_not_found")
    assert "came from debuginfod" in warning and job.id in warning


def test_debuginfod_needs_a_server(job):
    assert "DEBUGINFOD_URLS" in tarry("analyze", job.otf2, "-o", "out", "--debuginfod", status=1).stderr
