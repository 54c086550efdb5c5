"""tarry run, tarry analyze and tarry doctor around real jobs."""
import json
import os
import shlex
import shutil
import signal
import tarfile
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import (LIBRARY, TARRY, analyze, compiled, mpi_tool, mpirun, need, program, run, started,
                     tarry)
from results import one_line


def ring(ranks, *args):
    return [mpi_tool("mpirun"), "-n", ranks, program("ring"), *args]


def saved_report(folder):
    return json.loads(Path(folder, "report.json").read_text())


@pytest.fixture
def trace():
    mpirun(2, "ring", 2, 10, 0, trace="trace")
    return "trace"


@pytest.mark.mpich
def test_run_records_analyzes_and_passes_on_the_status():
    result = tarry("run", "--", *ring(3, 2, 50, 7), status=7)
    (folder,) = Path().glob("tarry-ring-*")
    assert saved_report(folder)["ranks"] == 3 and (folder / "report.html").exists()
    assert result.stdout.endswith(tarry("report", folder).stdout)
    assert "Late sender" in result.stdout and "\x1b" not in result.stdout


def test_run_keeps_an_archive_and_prints_the_command_for_later(trace):
    before = Path("trace/traces.def").read_bytes()
    result = tarry("run", "-o", "trace", "--no-analyze", "--", *ring(1, 1, 0, 0), ":", *ring(1, 1, 0, 0)[1:])
    assert Path("trace/traces.def").read_bytes() == before and not Path("trace-1/report.json").exists()
    command = shlex.split(result.stdout.splitlines()[-1])
    assert command[:4] == [str(mpi_tool("mpirun")), "-n", "2", str(TARRY)]
    assert "\x1b" not in run(*command).stdout
    assert saved_report("trace-1")["ranks"] == 2


def test_run_keeps_a_preload_and_explains_a_job_without_mpi():
    result = tarry("run", "-o", "out", "--", mpi_tool("mpirun"), "-n", 1, "printenv", "LD_PRELOAD",
                   env={"LD_PRELOAD": "libm.so.6"}, status=1)
    assert result.stdout.strip() == f"{LIBRARY}:libm.so.6"
    assert "recorded nothing" in result.stderr and not Path("out").exists()


def test_run_traces_the_job_inside_a_script():
    tarry("run", "-o", "out", "--", "sh", "-c", shlex.join(map(str, ring(2, 1, 0, 0))))
    assert saved_report("out")["ranks"] == 2


def test_a_coupled_job_with_a_hostile_name_reaches_every_format():
    hostile = shutil.copy(program("ring"), os.fsdecode(b"./=<b>\x1b[31m\xff"))
    line = [*ring(1, 2, 50, 0), ":", "-n", 2, hostile, 2, 50, 0]
    text = one_line(tarry("run", "-o", "out", "--", *line).stdout)
    assert "By executable" in text and "ring: rank 0" in text and "=<b>" in text and "\x1b" not in text
    assert len(saved_report("out")["executables"]["names"]) == 2
    assert "<b>" not in Path("out/report.html").read_text(encoding="utf-8")
    timeline = json.loads(tarry("export", "out", "-o", "-").stdout)
    assert any(event["name"] == "MPI_Recv" for event in timeline["traceEvents"])
    tarry("report", "out", "--format", "cube", "-o", "out.cubex")
    with tarfile.open("out.cubex") as cube:
        assert "=<b>" in ElementTree.parse(cube.extractfile("anchor.xml")).findtext("program/region/name")


def test_run_analyzes_a_job_that_was_ended():
    with started(TARRY, "run", "-o", "out", "--", *ring(2, 10000, 20, 0)) as job:
        deadline = time.monotonic() + 30
        while not any(Path("out").glob("*/*")) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(1)
        job.send_signal(signal.SIGTERM)
        stdout, _ = job.communicate(timeout=60)
    assert job.returncode != 0 and "incomplete" in stdout and not saved_report("out")["complete"]


def test_run_starts_nothing_that_it_cannot_record():
    assert "cannot run no-such-launcher" in tarry("run", "no-such-launcher", status=127).stderr
    assert "was not started" in tarry("run", "-o", "/dev/null/out", "touch", "started", status=1).stderr
    assert os.listdir() == []


def test_analyze_saves_what_it_prints(trace):
    report = analyze(trace, "--strict", "--verbose", out="deep/out")
    assert "cannot write" in tarry("analyze", trace, "-o", "/dev/null/out", status=1).stderr
    assert sorted(os.listdir("deep/out")) == ["report.html", "report.json"]
    assert report.text == tarry("report", "deep/out").stdout and "writing the report" in report.stderr


def test_strict_rejects_an_incomplete_trace_but_still_reports(trace):
    os.truncate("trace/traces/1.evt", 60)
    assert not analyze(trace, "--strict", processes=2, status=3)["complete"]


def test_a_read_only_archive_is_still_reported(trace):
    os.chmod(trace, 0o555)
    # Root may write anywhere until it gives up that capability.
    unprivileged = [need("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = run(*unprivileged, TARRY, "analyze", trace)
    os.chmod(trace, 0o755)
    assert "Where ranks waited" in result.stdout and "name another folder with -o" in result.stderr
    assert not Path("trace/report.json").exists()


@pytest.mark.parametrize("args, status, cause", [
    (["missing"], 1, "missing"), (["."], 1, "archive"),
    (["trace", "--ranks", "3-1"], 2, "--ranks"), (["trace", "--memory", "lots"], 2, "--memory"),
    (["trace", "--window", "5"], 2, "--window"),
])
def test_analyze_names_a_mistake_in_one_line(args, status, cause):
    result = tarry("analyze", *args, status=status)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_a_usage_error_is_said_once_under_a_launcher():
    result = tarry("analyze", "x", "--stric7", processes=3, status=2)
    assert result.stderr.count("did you mean '--strict'") == 1


def doctor(*args, **options):
    return one_line(tarry("doctor", *args, **options).stdout)


@pytest.mark.mpich
def test_doctor_passes_a_good_program():
    text = doctor(program("ring"), "-o", "new/folder")
    assert "which the recorder for" in text and "will name source lines" in text and "Ready" in text
    assert os.listdir() == []


def test_doctor_warns_of_a_stripped_program_and_of_bad_variables():
    text = doctor(compiled("ring.c", "-s"), env={"TARRY_BUFER": "1M", "TARRY_CLOCK": "sundial"})
    assert "no debug information" in text and "did you mean TARRY_BUFFER?" in text
    assert "TARRY_CLOCK=sundial is not valid" in text


@pytest.mark.parametrize("flags, cause", [(["-static"], "is linked statically, so nothing can be preloaded"),
                                          ([], "MPI is linked statically")])
def test_doctor_refuses_static_linking(flags, cause):
    Path("app.c").write_text("int MPI_Init(void) { return 0; }\nint main(void) { return MPI_Init(); }\n")
    run("cc", "app.c", *flags, "-o", "app")
    assert cause in doctor("./app", status=1)


def test_doctor_refuses_a_missing_program_and_a_bad_folder():
    text = doctor("./nothing", "-o", "/dev/null/out", status=1)
    assert "Cannot find the program" in text and "cannot be written" in text and "2 problems" in text
