"""One installation for every MPI library, and the launchers that start its analysis."""
import os
import shutil
from pathlib import Path

import pytest

from harness import (BUILD, CONFIG, LIBRARY, SOURCE, TARRY, analyze, compiled, mpi_tool, mpirun, need,
                     need_namespaces, program, run, tarry)

OWN_RECORDER = f"libtarry-{CONFIG['mpi']}.so"
TWO_HOSTS = "unshare", "--net", "--mount", "--uts"


def need_build_for(library):
    if not list(BUILD.glob(f"analyzer/tarry-{library}-*")):
        pytest.skip(f"not built for {library}")
    return need(f"mpirun.{library}")


def installation(*recorders):
    """This build's `tarry` and libtarry.so, with only these recorders and no parallel analysis."""
    for folder, files in ("bin", [TARRY]), ("lib",
                                            [LIBRARY, *(LIBRARY.with_name(name) for name in recorders)]):
        os.makedirs(f"prefix/{folder}")
        for file in files:
            shutil.copy(file, f"prefix/{folder}")
    return Path("prefix").resolve()


def said(result):
    return [line for line in result.stderr.splitlines() if line.startswith("tarry:")]


def test_neither_the_recorder_nor_the_command_links_mpi():
    for file in LIBRARY, TARRY, LIBRARY.with_name(OWN_RECORDER):
        assert "libmpi" not in run("ldd", file).stdout


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_each_library_gets_its_own_recorder_and_analyzer(library):
    launcher = need_build_for(library)
    ring = compiled("ring.c", "-Wl,-z,now", compiler=need(f"mpicc.{library}"))
    assert f"the recorder for {library}-" in " ".join(tarry("doctor", ring).stdout.split())
    result = tarry("run", "-o", "trace", "--", launcher, "-n", 2, ring, 2, 100)
    assert len(said(result)) == 1 and "ring.c:" in result.stdout
    assert analyze("trace")["counts"]["messages"] == 4


@pytest.mark.mpich
@pytest.mark.parametrize("flags", [[], ["-pg"]])
def test_a_library_that_is_loaded_late_and_privately_is_recorded(flags):
    """A program that is built for gprof hides from the recorder that a library starts."""
    plugin = compiled("ring.c", "-shared", "-fPIC", "-Dmain=start", output="ring.so")
    mpirun(2, compiled("late_loader.c", *flags, "-ldl", compiler="cc"), plugin, trace="trace")
    assert analyze("trace")["counts"]["messages"] == 6


@pytest.mark.mpich
@pytest.mark.parametrize("is_late", [False, True])
def test_without_a_recorder_that_fits_the_job_runs_on_with_one_line(is_late):
    prefix, job = installation(), [program("ring")]
    if is_late:
        job = [
            compiled("late_loader.c", "-ldl", compiler="cc"),
            compiled("ring.c", "-shared", "-fPIC", "-Dmain=start", output="ring.so")
        ]
    result = mpirun(2, *job, env={"LD_PRELOAD": prefix / "lib/libtarry.so", "TARRY_TRACE": "trace"})
    line, = said(result)
    assert "no recorder fits" in line and "hops 6" in result.stdout and not Path("trace").exists()


def test_doctor_and_run_name_the_missing_recorder():
    command = installation() / "bin/tarry"
    assert "no recorder fits" in " ".join(run(command, "doctor", program("ring"), status=1).stdout.split())
    result = run(command, "run", "--", mpi_tool("mpirun"), "-n", 2, program("ring"), status=1)
    assert "recorded nothing: no recorder fits" in result.stderr


def test_a_recorder_of_another_version_of_tarry_is_refused():
    recorder = installation(OWN_RECORDER) / "lib" / OWN_RECORDER
    digest = (LIBRARY.parent / "loader/interface_digest.h").read_text().split('"')[1].encode()
    recorder.write_bytes(recorder.read_bytes().replace(digest, digest[::-1]))
    result = mpirun(2, "ring", env={"LD_PRELOAD": recorder.with_name("libtarry.so")})
    assert "is of another version of Tarry" in said(result)[0] and "hops 6" in result.stdout


def assert_analyzed_once(result, times=1):
    assert result.stdout.count("ring on 2 ranks") == times, result.stderr


def test_without_an_analyzer_for_the_launcher_one_process_does_the_work():
    mpirun(2, "ring", trace="trace")
    result = mpirun(3, installation() / "bin/tarry", "analyze", "trace")
    assert_analyzed_once(result)
    line, = said(result)
    assert "was not built for" in line


@pytest.mark.parametrize("library, options", [("openmpi", []), ("mpich", []), ("mpich", ["-pmi-port"])])
def test_a_launched_shell_can_analyze_twice(library, options):
    mpirun(2, "ring", trace="trace")
    launch = need_build_for(library), *options, "-n", 2
    result = run(*launch, TARRY, "analyze", "trace")
    assert_analyzed_once(result)
    assert not result.stderr
    assert_analyzed_once(run(*launch, "sh", "-ec", '"$@"; "$@"', "sh", TARRY, "analyze", "trace"), 2)


@pytest.mark.openmpi
@pytest.mark.parametrize("place", ["line", "environment", "file"])
def test_open_mpis_list_of_variables_is_extended(place):
    os.mkdir(".openmpi")
    Path(".openmpi/mca-params.conf").write_text("mca_base_env_list=OWN=a:b\n" * (place == "file"))
    env = {
        "HOME": Path.cwd(),
        **({
            "OMPI_MCA_mca_base_env_list": "OWN=a:b"
        } if place == "environment" else {})
    }
    options = ["--mca", "mca_base_env_list", "OWN=a:b"] * (place == "line")
    result = tarry("run", "--", mpi_tool("mpirun"), *options, "-n", 2, "sh", "-c",
                   'echo "own $OWN"; exec "$0"', program("ring"), env=env)
    assert_analyzed_once(result)
    assert result.stdout.count("own a:b\n") == 2


@pytest.mark.openmpi
def test_an_mpirun_inside_a_script_records_on_every_host():
    need("ip")
    need_namespaces(*TWO_HOSTS[1:], "--time", "--fork")
    tarry("run", "-o", "trace", "--", *TWO_HOSTS, "sh", SOURCE / "tests/integration/two_hosts.sh",
          mpi_tool("mpirun"), "-x", "OWN=1", program("ring"))
    report = analyze("trace")
    assert report["counts"]["messages"] == 6 and "2 hosts" in report.text
