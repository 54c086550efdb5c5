"""The README's commands, and an installation that outlives its sources."""
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import BUILD, CONFIG, SOURCE, mpi_tool, need, need_perf_events, program, run

BUILD_TIMEOUT = 600


def clone():
    if not (SOURCE / ".git").exists():
        pytest.skip("not a Git checkout")
    run(need("git"), "clone", "--quiet", SOURCE, "clone")
    return Path("clone")


def files_of(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {file.relative_to(folder) for file in files}


def test_the_dist_tarball_holds_the_whole_clone_and_installs_anywhere():
    """One build serves both: it is made from the tarball, whose files must be those of the clone."""
    checkout, prefix = clone(), Path("prefix").resolve()
    committed = files_of(checkout)
    options = ["-Dtests=disabled", f"-Dmpicc={CONFIG['mpicc']}", "-Dbuildtype=plain"]
    run("meson", "setup", "dist", checkout, *options)
    run("meson", "dist", "-C", "dist", "--no-tests", "--formats", "gztar", timeout=BUILD_TIMEOUT)
    with tarfile.open(next(Path("dist/meson-dist").glob("*.tar.gz"))) as tarball:
        tarball.extractall("unpacked")
    sources = Path(f"unpacked/tarry-{CONFIG['version']}")
    assert files_of(sources) == committed
    run("meson", "setup", "build", sources, f"--prefix={prefix}", *options)
    run("meson", "install", "-C", "build", timeout=BUILD_TIMEOUT)
    for folder in checkout, "dist", "unpacked", "build":
        shutil.rmtree(folder)

    assert (prefix / "lib/libtarry.so").exists()
    result = run("env", "-u", "LD_LIBRARY_PATH", prefix / "bin/tarry", "run", "-o", "trace", "--",
                 mpi_tool("mpirun"), "-n", 2, program("ring"), 2, 100)
    assert "hops 4" in result.stdout
    assert "ring.c:" in result.stdout
    assert Path("trace/report.json").exists()


def without_apt(*tools):
    """A PATH that holds only these programs, as on a distribution where bootstrap cannot install."""
    Path("bin").mkdir()
    for tool in "dirname", "sed", "cat", *tools:
        Path("bin", tool).symlink_to(need(tool))
    return {"PATH": Path("bin").resolve(), "TARRY_BUILD": Path("build").resolve()}


def test_bootstrap_names_what_to_install_on_another_distribution():
    result = run(SOURCE / "bootstrap", "demo", env=without_apt(), status=1)
    assert "meson is missing" in result.stderr
    assert "OTF2 3.0 or newer" in result.stderr


def test_bootstrap_installs_only_the_missing_debian_packages():
    env = without_apt("env")
    fakes = {"dpkg-query": 'case "$*" in *libzstd-dev) exit 1;; *) printf installed;; esac',
             "apt-get": f'echo "$*" >>{Path("apt.log").resolve()}', "sudo": '"$@"'}
    for name, script in fakes.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        os.chmod(f"bin/{name}", 0o755)
    run(SOURCE / "bootstrap", "packages", env=env)
    assert Path("apt.log").read_text() == "update -qq\ninstall -y -qq --no-install-recommends libzstd-dev\n"


def test_bootstrap_takes_up_a_header_that_came_after_the_first_build():
    def has_papi(include):
        run(SOURCE / "bootstrap", "setup", "-Dtests=disabled", f"-Dmpicc={CONFIG['mpicc']}",
            timeout=BUILD_TIMEOUT,
            env={"TARRY_BUILD": Path("build").resolve(), "CPATH": Path(include).resolve()})
        return "-DHAS_PAPI=1" in Path("build/compile_commands.json").read_text()

    for name, text in ("before", "#error not installed yet"), ("after", ""):
        Path(name).mkdir()
        Path(name, "papi.h").write_text(text)
    assert not has_papi("before") and has_papi("after")


def test_a_missing_mpi_wrapper_is_named():
    result = run("meson", "setup", "build", SOURCE, env={"MPICC": "no-such-mpicc"}, status=1)
    assert 'no MPI compiler wrapper "no-such-mpicc"' in result.stdout


def test_the_demo_prints_a_report_that_names_the_planted_imbalance():
    need_perf_events()
    result = run(SOURCE / "bootstrap", "demo", env={"TARRY_BUILD": BUILD}, timeout=BUILD_TIMEOUT)
    assert "Rank 1 does more work in react (reaction.c:" in result.stdout
