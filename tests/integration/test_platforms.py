"""Other MPI libraries, systems and packages. `./bootstrap platforms` runs these; what they fetch stays in the
build folder."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, CONFIG, LIBRARY, SOURCE, analyze, compiled, mpi_tool, need, program, run

pytestmark = pytest.mark.slow
KEPT = BUILD / "platforms"
LONG = 1800
LATE_FORTRAN = """include 'mpif.h'
call MPI_Init(i)
call MPI_Comm_rank(MPI_COMM_WORLD, k, i)
call sleep(k)
call MPI_Barrier(MPI_COMM_WORLD, i)
call MPI_Finalize(i)
end
"""
WRAPPERS = {"OMPI_CC": "cc", "OMPI_FC": "gfortran", "MPICH_CC": "cc", "MPICH_FC": "gfortran"}
ARM_PACKAGES = ("libc6-dev,libgcc-12-dev,libmpich-dev,libopen-trace-format2-dev,libzstd-dev,libxxhash-dev,"
                "libjansson-dev,libdw-dev,libiberty-dev,libarchive-dev,libmicrohttpd-dev,check")


def from_conda_forge(name, *packages):
    if not (KEPT / name).exists():
        run(need("micromamba"), "create", "-qy", "-p", KEPT / name, "-c", "conda-forge", *packages,
            timeout=LONG)
    return KEPT / name


def install(sources, prefix, mpicc):
    build = prefix.with_name("build")
    run("meson", "setup", build, sources, f"--prefix={prefix}", "-Dtests=disabled", f"-Dmpicc={mpicc}",
        timeout=LONG)
    run("meson", "install", "-C", build, timeout=LONG)
    shutil.rmtree(build)


def assert_reports(command, launcher, *job, line):
    shutil.rmtree("trace", ignore_errors=True)
    result = run(
        command, "run", "-o", "trace", "--", launcher, "-n", 2, *job, env={
            "OMPI_MCA_btl": "^tcp,openib,ofi,uct",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"
        })
    report = analyze("trace", out="again")
    assert line in result.stdout and "one process" not in result.stderr
    assert report["complete"] and not report.warning("newer_mpi")


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """A prefix for Debian's two libraries, to which the newer ones were added later, and which was moved."""
    newer = {
        "openmpi-5": from_conda_forge("openmpi-5", "openmpi=5", "mpi4py", "python=3.12"),
        "mpich-5": from_conda_forge("mpich-5", "mpich=5", "mpi4py", "python=3.13")
    }
    folder = tmp_path_factory.mktemp("libraries")
    install(SOURCE, folder / "first", "mpicc.openmpi,mpicc.mpich")
    install(
        SOURCE, folder / "first",
        ",".join([*(f"{root}/bin/mpicc" for root in newer.values()), f"{newer['mpich-5']}/bin/mpicc_abi"]))
    (folder / "first").rename(folder / "moved")
    tools = {name: f"{root}/bin/{{}}" for name, root in newer.items()}
    return folder / "moved/bin/tarry", {**tools, "openmpi": "{}.openmpi", "mpich": "{}.mpich"}


@pytest.mark.parametrize("library", ["openmpi", "mpich", "openmpi-5", "mpich-5"])
def test_one_prefix_serves_c_and_fortran(libraries, library):
    command, tool = libraries[0], libraries[1][library].format
    found = [f"-Wl,-rpath,{tool('../lib')}"] * library.endswith("-5")
    run(tool("mpicc"), *found, "-g", "-D_GNU_SOURCE", f"-I{SOURCE}", SOURCE / "tests/programs/ring.c", "-o",
        "c", env=WRAPPERS)
    assert_reports(command, tool("mpirun"), "./c", 2, 100, line="ring.c:")
    Path("late.f90").write_text(LATE_FORTRAN)
    run(tool("mpifort"), *found, "-g", "late.f90", "-o", "fortran", env=WRAPPERS)
    assert_reports(command, tool("mpirun"), "./fortran", line="late.f90:5")


@pytest.mark.parametrize("library", ["openmpi", "openmpi-5", "mpich-5"])
def test_one_prefix_serves_python(libraries, library):
    command, tool = libraries[0], libraries[1][library].format
    Path("late.py").write_text("import time\nfrom mpi4py import MPI\ntime.sleep(MPI.COMM_WORLD.rank / 2)\n"
                               "MPI.COMM_WORLD.Barrier()\n")
    python = "/usr/bin/python3" if library == "openmpi" else tool("python")
    assert_reports(command, tool("mpirun"), python, "late.py", line="late.py:4")


def test_one_prefix_serves_the_standard_abi(libraries):
    command, tool = libraries[0], libraries[1]["mpich-5"].format
    run(tool("mpicc_abi"), "-g", "-D_GNU_SOURCE", f"-I{SOURCE}", SOURCE / "tests/programs/ring.c",
        f"-Wl,-rpath,{tool('../lib')}", "-o", "c", env=WRAPPERS)
    assert "the recorder for abi-" in " ".join(run(command, "doctor", "./c").stdout.split())
    assert_reports(command, tool("mpirun"), "./c", 2, 100, line="ring.c:")


def test_a_recorder_for_an_older_version_says_what_it_may_miss():
    newer = from_conda_forge("openmpi-5", "openmpi=5", "mpi4py", "python=3.12")
    run(newer / "bin/mpirun", "-n", 1, "-x", f"LD_PRELOAD={LIBRARY}", "-x", "TARRY_TRACE=trace",
        newer / "bin/python", "-c", "from mpi4py import MPI")
    assert "MPI 4" in analyze("trace").warning("newer_mpi")


@pytest.fixture
def old_system():
    """conda-forge's compiler and libraries for glibc 2.28. Two that it lacks are Debian's."""
    root = from_conda_forge("glibc-2.28", "gcc_linux-64=12", "sysroot_linux-64=2.28", "mpich=4", "elfutils",
                            "libmicrohttpd", "jansson", "xxhash", "libarchive", "zstd")
    compiler, debian = root / "bin/x86_64-conda-linux-gnu-gcc", Path("/usr/lib/x86_64-linux-gnu")
    run(compiler, "-shared", "-o", root / "lib/libotf2.so", "-Wl,--whole-archive",
        need(debian / "libopen-trace-format2.a"), "-Wl,--no-whole-archive", "-lm")
    shutil.copy(debian / "libiberty.a", root / "lib")
    for headers in "otf2", "libiberty":
        shutil.copytree(Path("/usr/include", headers), root / "include" / headers, dirs_exist_ok=True)
    for name in "otf2", "libzstd", "jansson", "libdw", "libelf", "libxxhash", "libarchive", "libmicrohttpd":
        Path(f"{name}.pc").write_text(
            f"Name: {name}\nDescription:\nVersion: 99\nLibs: -l{name.removeprefix('lib')}\n")
    glibc = root / "x86_64-conda-linux-gnu/sysroot/lib64"
    return root, {
        "CC": compiler, "PKG_CONFIG_LIBDIR": Path.cwd(), "CFLAGS": f"-isystem {root}/include",
        "LDFLAGS": f"-L{root}/lib -Wl,--disable-new-dtags,-rpath,{glibc}:{root}/lib,"
                   f"--dynamic-linker={glibc}/ld-2.28.so"}


def test_tarry_builds_and_runs_on_glibc_2_28(old_system):
    root, env = old_system
    run("meson", "setup", "build", SOURCE, f"-Dmpicc={root}/bin/mpicc", "-Dtests=disabled", "-Dwerror=true",
        env=env, timeout=LONG)
    run("ninja", "-C", "build", timeout=LONG)
    ring = compiled("ring.c", *env["CFLAGS"].split(), *env["LDFLAGS"].split(), "-lmpi", compiler=env["CC"])
    for job in [ring, "1", "1"], ["build/analyzer/tarry", "--version"]:
        loaded = run(*job, env={"LD_TRACE_LOADED_OBJECTS": 1}).stdout
        assert re.search(r"libc\.so\.6 => \S*sysroot", loaded)
    assert_reports("build/analyzer/tarry", root / "bin/mpiexec", ring, 2, 100, line="ring.c:")


@pytest.fixture(scope="module")
def arm_root():
    root = KEPT / "arm64"
    if not root.exists():
        sources = [*Path("/etc/apt").glob("sources.list"), *Path("/etc/apt/sources.list.d").glob("debian.*")]
        run(need("mmdebstrap"), "--arch=arm64", "--variant=extract", f"--include={ARM_PACKAGES}", "bookworm",
            root, *sources, timeout=LONG)
        for link in root.rglob("*"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = root / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(target)
    return root


def cross_build(root):
    libraries = root / "usr/lib/aarch64-linux-gnu"
    flags = [
        f"--sysroot={root}", f"-Wl,-rpath-link,{libraries}:{root}/lib/aarch64-linux-gnu", f"-L{libraries}"
    ]
    mpicc, build = KEPT / "mpicc-arm64", KEPT / "build-arm64"
    mpicc.write_text(f"#!/bin/sh\necho cc -I{root}/usr/include/aarch64-linux-gnu/mpich -lmpich\n")
    mpicc.chmod(0o755)
    (KEPT / "arm64.ini").write_text(f"""
[binaries]
c = '{need("aarch64-linux-gnu-gcc")}'
ar = 'aarch64-linux-gnu-ar'
pkgconfig = 'pkg-config'
exe_wrapper = ['{need("qemu-aarch64")}', '-L', '{root}']
[built-in options]
c_args = ['--sysroot={root}', '-idirafter', '{root}/usr/include/aarch64-linux-gnu',
    '-mbranch-protection=standard']
c_link_args = {flags}
[properties]
sys_root = '{root}'
pkg_config_libdir = ['{libraries}/pkgconfig', '{root}/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
""")
    if not build.exists():
        run("meson", "setup", build, SOURCE, "--cross-file", KEPT / "arm64.ini", f"-Dmpicc={mpicc}",
            "-Dwerror=true", "-Dopenmp=disabled", timeout=LONG)
    run("ninja", "-C", build, "unit-tests", "recorders", "analyzer/tarry", "tests/programs/ring",
        timeout=LONG)
    return build


def test_aarch64_passes_the_unit_tests(arm_root):
    run("meson", "test", "-C", cross_build(arm_root), "--no-rebuild", "--suite", "unit", "-t", 10,
        "--print-errorlogs", env={"CK_TIMEOUT_MULTIPLIER": 20}, timeout=LONG)


def test_aarch64_records_with_its_counter_and_without_the_slow_unwinder(arm_root):
    build, emulated = cross_build(arm_root), ("qemu-aarch64", "-L", arm_root, "-cpu", "max,pauth-impdef=on")
    counter = compiled("count_unwinds.c", "-shared", "-fPIC", compiler="aarch64-linux-gnu-gcc",
                       output="counter.so")
    result = run(need("mpirun.mpich"), "-n", 2, *emulated, "-E",
                 f"LD_PRELOAD={build}/recorder/libtarry.so:{counter}", build / "tests/programs/ring", 100, 10,
                 env={
                     "TARRY_TRACE": "trace",
                     "TARRY_CLOCK": "tsc"
                 }, timeout=300)
    assert "tarry: TARRY_CLOCK" not in result.stderr
    assert [int(count) < 50 for count in re.findall(r"unwinds (\d+)", result.stdout)] == [True, True]
    report = analyze("trace", out="native")
    waiting = report.pattern("late_sender")
    assert waiting["sites"][0]["path"] == ["main", "pass_token", "MPI_Recv"] and waiting["by_rank"][1] > 0.9
    assert run(*emulated, build / "analyzer/tarry", "analyze",
               "trace").stdout.splitlines()[:3] == report.text.splitlines()[:3]


def assert_traces_a_ring(command):
    assert_reports(command, mpi_tool("mpirun"), program("ring"), 2, 100, line="ring.c:")


def test_an_installation_from_a_git_url_needs_no_checkout_and_has_a_module_file():
    run("git", "clone", "--quiet", f"file://{SOURCE}", "clone")
    install("clone", Path("prefix").resolve(), CONFIG["mpicc"])
    shutil.rmtree("clone")
    prefix = Path("prefix").rename("moved").resolve()
    assert_traces_a_ring(prefix / "bin/tarry")
    loaded = run(
        "bash", "-ec", f". {need('/usr/share/modules/init/bash')}; module use {prefix}/share/modulefiles; "
        "module load tarry; command -v tarry; pkg-config --variable=preload tarry").stdout.split()
    assert [Path(path).resolve() for path in loaded] == [prefix / "bin/tarry", prefix / "lib/libtarry.so"]


def test_the_debian_package_installs_and_needs_no_checkout():
    run("git", "clone", "--quiet", f"file://{SOURCE}", "clone")
    run(need("dpkg-buildpackage"), "-b", "-uc", cwd="clone", timeout=LONG)
    shutil.rmtree("clone")
    package, = Path().glob(f"tarry_{CONFIG['version']}_*.deb")
    run(need("lintian"), "--fail-on", "error", "--suppress-tags",
        "bogus-mail-host,bogus-mail-host-in-debian-changelog", package, timeout=LONG)
    for folder in "changes", "work":
        os.mkdir(folder)
    # The package goes into a private view of /usr, and the package database into a copy.
    Path("installed").write_text(f"""#!/bin/sh -e
mount -t overlay none -o lowerdir=/usr,upperdir={Path.cwd()}/changes,workdir={Path.cwd()}/work /usr
cp -r /var/lib/dpkg database
dpkg --admindir database --log /dev/null --no-triggers -i {package} >&2
exec /usr/bin/tarry "$@"
""")
    Path("tarry").write_text('#!/bin/sh\nexec unshare --mount sh -e installed "$@"\n')
    Path("tarry").chmod(0o755)
    assert_traces_a_ring("./tarry")
