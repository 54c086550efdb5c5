"""Runs jobs and commands from the build folder named by TARRY_BUILD (default: build/).

Every test starts in a new empty folder, so relative paths are private to it.
"""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TARRY_BUILD", SOURCE / "build")).resolve()
CONFIG = json.loads((BUILD / "tests/build.json").read_text())
FLAVOR = CONFIG["flavor"]
TARRY = BUILD / "analyzer/tarry"
# The recorder and the programs that it records may come from a sanitized build.
RECORDER_BUILD = Path(os.environ.get("TARRY_RECORDER_BUILD", BUILD)).resolve()
LIBRARY = RECORDER_BUILD / "recorder/libtarry.so"
STAND_INS = BUILD / "tests/programs/libstand_ins.so"
TIMEOUT = 60

# More ranks than cores, as root, without probing for networks that one host does not need.
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "HWLOC_COMPONENTS": "-opencl",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_ess_singleton_isolated": "1",
}


def need(tool):
    """The path of a program or file; skips the test, visibly, where it is missing."""
    found = shutil.which(str(tool)) or (os.path.isabs(tool) and os.path.exists(tool) and tool)
    if not found:
        pytest.skip(f"{tool} is not installed")
    return Path(found)


def need_namespaces(*kinds):
    if run(need("unshare"), *kinds, "true", status=None).returncode:
        pytest.skip("namespaces are not allowed here")


def need_perf_events():
    if "Stacks can be sampled" not in tarry("doctor", status=None).stdout:
        pytest.skip("perf events are not allowed here")


def until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def mpi_tool(name):
    """The mpirun, mpifort or mpicxx that belongs to this build's mpicc."""
    mpicc = Path(CONFIG["mpicc"])
    return need(mpicc.with_name(mpicc.name.replace("mpicc", name)))


def program(name):
    """A program of tests/programs; anything else is returned as it is."""
    built = RECORDER_BUILD / "tests/programs" / name
    return built if built.is_file() else name


def compiled(source, *flags, compiler=None, output=None):
    """Compiles a file of tests/programs into the current folder, by default with an MPI wrapper."""
    source = SOURCE / "tests/programs" / source
    wrapper = {".c": "mpicc", ".cc": "mpicxx", ".cpp": "mpicxx"}.get(source.suffix, "mpifort")
    output = Path(output or source.stem).resolve()
    compiler = compiler or mpi_tool(wrapper)
    run(compiler, "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}", source, *flags, "-o", output)
    return output


def environment(extra=None):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TARRY_")}
    return {**inherited, **OPEN_MPI_SETTINGS, **{name: str(value) for name, value in (extra or {}).items()}}


def session_members(leader):
    """The ids of the live processes in the session of a process from started()."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(session) == leader.pid and state != b"Z":
                members.append(int(stat.parent.name))
    return members


@contextlib.contextmanager
def started(*command, env=None, cwd=None):
    """A running command with piped output. Whatever is left of it is killed when the block ends."""
    with subprocess.Popen([str(word) for word in command], env=environment(env), cwd=cwd, text=True,
                          errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()  # lets a launcher end ranks that have their own sessions
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(3)
            for member in session_members(process):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)


def run(*command, status=0, env=None, cwd=None, timeout=TIMEOUT):
    """Runs a command to its end and checks its exit status, unless `status` is None."""
    line = " ".join(map(str, command))
    with started(*command, env=env, cwd=cwd) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            pytest.fail(f"still running after {timeout} s: {line}\n{expired.stdout}\n{expired.stderr}")
    assert "Sanitizer" not in stderr and "runtime error:" not in stderr, f"{line}\n{stderr}"
    assert status in (None, process.returncode), f"status {process.returncode}: {line}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def launch_line(ranks, name, *args, trace=None, env=None, mca=None):
    """The words of an mpirun command. `env` reaches the ranks only; `mca` holds Open MPI parameters."""
    exported = {"LD_PRELOAD": LIBRARY, "TARRY_TRACE": Path(trace).resolve()} if trace else {}
    line = [mpi_tool("mpirun"), "-n", ranks]
    for variable, value in {**exported, **(env or {})}.items():
        line += ["-x", f"{variable}={value}"] if FLAVOR == "openmpi" else ["-env", variable, value]
    for parameter, value in (mca or {}).items() if FLAVOR == "openmpi" else ():
        line += ["--mca", parameter, value]
    return [*line, program(name), *args]


def mpirun(ranks, name, *args, trace=None, env=None, mca=None, **options):
    """Runs a job, recorded into the folder `trace` if that is given. `options` are those of run()."""
    return run(*launch_line(ranks, name, *args, trace=trace, env=env, mca=mca), **options)


def tarry(*args, processes=1, **options):
    """Runs the tarry command, under mpirun for more than one process."""
    return run(TARRY, *args, **options) if processes == 1 else mpirun(processes, TARRY, *args, **options)


@contextlib.contextmanager
def serving(*args, processes=1):
    """Runs `tarry view`, and gives the address that it printed."""
    line = [TARRY, "view", *args] if processes == 1 else launch_line(processes, TARRY, "view", *args)
    with started(*line) as server:
        address = server.stdout.readline().strip()
        assert address, server.stderr.read()
        yield address


class Report(dict):
    """report.json, with what the analysis printed as `text` and `stderr`."""

    text = stderr = ""

    def pattern(self, name):
        """The pattern's entry; an empty one where the report leaves it out."""
        empty = {"id": name, "seconds": 0, "instances": 0, "by_rank": [0] * self["ranks"], "sites": []}
        return next((entry for entry in self["patterns"] if entry["id"] == name), empty)

    def warning(self, name):
        """The text of the warning with this id, or None."""
        return next((entry["text"] for entry in self["warnings"] if entry["id"] == name), None)

    def assert_whole(self):
        assert self["complete"], self["warnings"]
        assert self["counts"]["unmatched_messages"] == 0, self["warnings"]


def analyze(trace, *args, processes=1, out=None, **options):
    """Analyzes an archive and loads its report."""
    result = tarry("analyze", trace, *(["-o", out] if out else []), *args, processes=processes, **options)
    folder = Path(out or trace)
    report = Report(json.loads(((folder if folder.is_dir() else folder.parent) / "report.json").read_text()))
    report.text, report.stderr = result.stdout, result.stderr
    return report


def report_of(ranks, name, *args, trace="trace", **options):
    """Records a job and analyzes it. `options` are those of mpirun()."""
    mpirun(ranks, name, *args, trace=trace, **options)
    return analyze(trace)


def otf2_print(trace, *args):
    """What otf2-print shows of an archive, which it must read without a warning."""
    result = run(need("otf2-print"), *args, Path(trace) / "traces.otf2")
    assert result.stderr == ""
    return result.stdout
