"""Jobs under a real Slurm of two nodes, which these tests start in namespaces of their own."""
import re
from pathlib import Path

import pytest

from harness import (BUILD, SOURCE, TARRY, analyze, compiled, need, need_namespaces, program, run,
                     started, until)

pytestmark = pytest.mark.openmpi
NAMESPACES = "--net", "--mount", "--uts", "--pid", "--fork", "--mount-proc"
PLUGIN = "--mpi=pmix"
RING = program("ring"), 2, 100


class Cluster:
    def __init__(self, folder, holder):
        self.settings = {"SLURM_CONF": folder / "slurm.conf", "OMPI_MCA_btl": "self,tcp",
                         "PATH": f"{BUILD / 'analyzer'}:/usr/bin:/bin"}
        self.namespaces = Path(f"/proc/{holder.pid}/ns")

    def run(self, *command, env=None, **options):
        joined = {"net": "net", "mount": "mnt", "uts": "uts", "pid": "pid_for_children"}
        return run("nsenter", *(f"--{kind}={self.namespaces / name}" for kind, name in joined.items()),
                   "env", "-C", Path.cwd(), *command, env={**self.settings, **(env or {})}, **options)

    def submit(self, script, *options, env=None):
        Path("job.sh").write_text(script)
        return self.run("sbatch", "--parsable", "-o", "job.out", *options, "job.sh", env=env).stdout.strip()

    def output_of(self, job, timeout=60):
        self.run("sh", "-c", f'while test -n "$(squeue -h -j {job})"; do sleep 0.1; done', timeout=timeout)
        return Path("job.out").read_text()

    def left_on_nodes(self):
        return self.run("srun", "-N2", "--mpi=none", "find", "/run/node", "-name", "*.rank").stdout.split()


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    for tool in "slurmctld", "slurmd", "srun", "ip", "nsenter":
        need(tool)
    need_namespaces(*NAMESPACES)
    folder = tmp_path_factory.mktemp("slurm")
    script = SOURCE / "tests/integration/slurm_cluster.sh"
    with started("unshare", *NAMESPACES, "--kill-child", "sh", script, folder) as holder:
        cluster = Cluster(folder, holder)
        until((folder / "second.log").exists)
        until(lambda: cluster.run("sinfo", "-h", "-o", "%D %t", status=None).stdout == "2 idle\n")
        yield cluster
        holder.kill()


@pytest.mark.parametrize("library, plugin", [("openmpi", "pmix"), ("mpich", "pmi2")])
def test_srun_records_and_analyzes_with_either_plugin(slurm, library, plugin):
    if not list(BUILD.glob(f"analyzer/tarry-{library}-*")):
        pytest.skip(f"not built for {library}")
    ring = compiled("ring.c", compiler=need(f"mpicc.{library}"))
    # Over TCP, Debian's MPICH now and then hangs in MPI_Finalize, with or without Tarry.
    nodes = 1 if library == "mpich" else 2
    srun = "srun", f"-N{nodes}", "-n2", f"--mpi={plugin}"
    for command in ["run", "-o", "trace", "--", *srun, ring, 2, 100], None:
        result = slurm.run(TARRY, *command) if command else slurm.run(*srun, TARRY, "analyze", "trace")
        assert result.stdout.count("on 2 ranks") == 1 and "one process" not in result.stderr
        assert f"{nodes} host" in result.stdout
    analyze("trace").assert_whole()


def test_without_a_plugin_one_task_analyzes(slurm):
    slurm.run(TARRY, "run", "--no-analyze", "-o", "trace", "--", "srun", "-N2", PLUGIN, *RING)
    for hint in {}, {"TARRY_MPI": "mpich"}:
        result = slurm.run("srun", "-N2", "--mpi=none", TARRY, "analyze", "trace", env=hint)
        assert result.stdout.count("on 2 ranks") == 1 and result.stderr.count("one process does") == 1


@pytest.mark.parametrize("variable, script", [("SLURM_EXPORT_ENV", []),
                                              ("SRUN_EXPORT_ENV", ["sh", "-c", '"$@"', "sh"])])
def test_a_step_that_exports_nothing_is_recorded(slurm, variable, script):
    line = "srun", "-N2", PLUGIN, "/usr/bin/env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_pml=ob1", *RING
    slurm.run(TARRY, "run", "--no-analyze", "-o", "trace", "--", *script, *line,
              env={variable: "NONE", "TARRY_FORMAT": "journal"})
    analyze("trace").assert_whole()
    assert sorted(path.name for path in Path("trace").rglob("*.host")) == ["0.host", "1.host"]


def test_the_batch_script_of_the_manual_runs_as_written(slurm):
    manual = (SOURCE / "docs/production.md").read_text()
    script, = re.findall(r"(?s)```bash\n(#!/bin/bash\n#SBATCH.*?)```", manual)
    Path("app").write_text(f"#!/bin/sh\nexec {program('ring')} 2 100\n")
    Path("app").chmod(0o755)
    job = slurm.submit(script, "--nodes=2", "--ntasks-per-node=1", env={"SCRATCH": Path.cwd()})
    output = slurm.output_of(job)
    assert "Ready" in output and "hops 4" in output and "before TARRY_WINDOW opened" in output
    assert Path(f"tarry-{job}/report.html").exists()


def start_endless_job(slurm, *options):
    script = f"#!/bin/sh\nexec tarry run --no-analyze -o trace -- srun {PLUGIN} {RING[0]} 1000000 1\n"
    job = slurm.submit(script, "-N2", *options, env={"TARRY_TMPDIR": "/run/node"})
    until(lambda: any("\ns" in log.read_text() for log in Path().glob("trace/.run-*")))
    slurm.run("sleep", 1)
    return job


def assert_both_ranks_are_there():
    report = analyze("trace")
    assert not report["complete"] and not report.warning("journal_missing")
    assert report["counts"]["messages"] > 0


@pytest.mark.parametrize("options", [[], ["--batch", "--signal=TERM"]])
def test_a_cancelled_job_moves_its_files_off_the_nodes(slurm, options):
    job = start_endless_job(slurm)
    slurm.run("scancel", *options, job)
    slurm.output_of(job)
    assert not slurm.left_on_nodes()
    assert_both_ranks_are_there()


def test_what_a_killed_step_left_on_the_nodes_is_recovered(slurm):
    job = start_endless_job(slurm)
    slurm.run("scancel", "--signal=KILL", f"{job}.0")
    slurm.output_of(job)
    assert len(slurm.left_on_nodes()) == 2
    slurm.run("srun", "-N2", "--ntasks-per-node=1", PLUGIN, TARRY, "recover", "trace")
    assert Path("trace/traces.otf2").exists() and not slurm.left_on_nodes()
    assert_both_ranks_are_there()


@pytest.mark.slow
def test_a_job_at_its_time_limit_moves_its_files_off_the_nodes(slurm):
    job = start_endless_job(slurm, "--time=1")
    assert "DUE TO TIME LIMIT" in slurm.output_of(job, timeout=150) and not slurm.left_on_nodes()
    assert_both_ranks_are_there()
