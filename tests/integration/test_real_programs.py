"""Debian's own builds of real programs pass their own checks when traced, and give whole reports."""
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, analyze, mpirun, need, run

pytestmark = pytest.mark.openmpi
LIBRARIES = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "")
COARRAY_TESTS = sorted(LIBRARIES.glob("open-coarrays/openmpi/bin/OpenCoarrays-*-tests/*"))
USUAL_COARRAY_TESTS = ["atomics", "co_sum_test", "syncimages", "static_event_post_issue_293",
                       "strided_get", "teams_coarray_send"]


def whole_report(processes=2):
    report = analyze("trace", processes=processes)
    report.assert_whole()
    unplaced = sum(cause["seconds"] for cause in report["causes"] if cause["path"] == ["(unplaced)"])
    assert unplaced <= 0.02 * report["seconds"]["waiting"]
    assert report["counts"]["clock_violations"] == 0
    return report


def functions_in(report):
    return {name for pattern in report["patterns"] for site in pattern["sites"] for name in site["path"]}


def test_lammps_computes_the_same_physics():
    def thermodynamics(**options):
        script = need("/usr/share/lammps/examples/melt/in.melt")
        output = mpirun(4, need("lmp"), "-in", script, "-log", "none", **options).stdout
        return re.search(r"^Step Temp.*?(?=^Loop time)", output, re.MULTILINE | re.DOTALL).group()

    assert thermodynamics(trace="trace") == thermodynamics()
    report = whole_report()
    assert report["counts"]["messages"] > 5000
    assert any("LAMMPS_NS::CommBrick::" in name for name in functions_in(report))


def test_hpcc_passes_its_checks_and_its_polling_is_counted():
    settings = need("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    settings = re.sub(r"(?m)^\d+( +Ns)", r"500\1", re.sub(r"(?m)^2( +Ps)", r"1\1", settings))
    Path("hpccinf.txt").write_text(settings)
    mpirun(2, need("hpcc"), trace="trace", timeout=180)
    assert "\nSuccess=1\n" in Path("hpccoutf.txt").read_text()
    report = whole_report()
    assert sum(site["calls"] for site in report["polling"]) > 10000
    assert any(name.startswith("hpcc+") or name.startswith("HPCC_") for name in functions_in(report))


def test_scalapack_lu_passes_its_residual_checks():
    xdlu = need(LIBRARIES / "scalapack/openmpi-tests/xdlu")
    shutil.copy(xdlu.with_name("LU.dat"), "LU.dat")
    output = mpirun(4, xdlu, trace="trace").stdout
    assert re.search(r"\b[1-9]\d* tests completed and passed residual checks", output)
    assert re.search(r"\b0 tests completed and failed", output)
    assert any(name.startswith("pdgetrf") for name in functions_in(whole_report()))


def test_mpi4py_waits_in_its_probe_at_a_python_line():
    if run(sys.executable, "-c", "import mpi4py", status=None).returncode:
        pytest.skip("mpi4py is not installed")
    script = SOURCE / "tests/programs/pi_solver.py"
    assert mpirun(3, sys.executable, script, trace="trace").stdout == "3.141593\n"
    site = whole_report(processes=1).pattern("wait_at_probe")["sites"][0]
    line = next(number for number, text in enumerate(script.read_text().splitlines(), 1)
                if "the wait" in text)
    assert site["source"] == f"pi_solver.py:{line}"
    assert site["path"][-2:] == ["collect", "MPI_Mprobe"]
    assert site["by_bin"][0] > 0.15


def pytest_generate_tests(metafunc):
    if "coarray_test" in metafunc.fixturenames:
        everything = os.environ.get("ALL_COARRAYS")
        chosen = [test for test in COARRAY_TESTS if everything or test.name in USUAL_COARRAY_TESTS]
        metafunc.parametrize("coarray_test", chosen, ids=[test.name for test in chosen])


def passes(test, images, osc, seconds=10, **options):
    limited = [need("timeout"), "-k", 1, seconds, test]
    result = mpirun(images, *limited, status=None, mca={"osc": osc}, **options)
    return result.returncode == 0 and "test passed" in result.stdout.lower()


def test_opencoarrays(coarray_test):
    """Each program wants its own number of images, and some need fault tolerance that Open MPI 4 lacks."""
    ways = [(4, "rdma,sm"), *((images, "pt2pt") for images in (4, 2, 1, 3, 8))]
    images, osc = next((way for way in ways if passes(coarray_test, *way)), (None, None))
    if not images:
        pytest.skip("fails untraced")
    assert passes(coarray_test, images, osc, 50, trace="trace")
    report = analyze("trace")
    assert report["complete"], report["warnings"]  # though no image receives the others' stop messages
    assert report["ranks"] == images


def test_an_eztrace_recording_gives_its_collective_waits_and_says_what_it_lacks():
    mpirun(2, need("eztrace"), "-t", "openmpi", "-o", ".", BUILD / "bench/chatter", 2000)
    report = analyze(next(Path().glob("*/eztrace_log.otf2")))
    assert report["counts"]["collectives"] >= 2000
    assert report.pattern("wait_at_nxn")["seconds"] > 0
    assert report.pattern("late_sender")["seconds"] == 0
    assert not report["complete"]
    assert any("receive" in warning["text"] for warning in report["warnings"])
