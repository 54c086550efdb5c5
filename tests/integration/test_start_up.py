"""All ranks take the same decision to record, and `tarry run` says why a job recorded nothing."""
import os
from pathlib import Path

import pytest

from events import said
from harness import (FLAVOR, LIBRARY, STAND_INS, analyze, launch_line, mpi_tool, mpirun,
                     program, run, tarry)
from results import one_line

JOB = "hazards", "makes_a_communicator"
SLOW_RANK = {"LD_PRELOAD": f"{LIBRARY}:{STAND_INS}", "SLOW_START_MS": 2500, "TARRY_INIT_TIMEOUT": 0.001}


@pytest.mark.mpich
def test_a_slow_rank_is_waited_for_whatever_the_time_out():
    assert said(mpirun(4, *JOB, trace="trace", env=SLOW_RANK)) == []
    analyze("trace").assert_whole()


@pytest.mark.mpich
@pytest.mark.parametrize("traced", ["10", "0110", "11101"])
def test_a_job_with_untraced_ranks_says_so_and_runs_on(traced):
    variables = f"LD_PRELOAD={LIBRARY}", "TARRY_TRACE=trace", "TARRY_INIT_TIMEOUT=0.001"
    line = [mpi_tool("mpirun")]
    for digit in traced:
        line += ["-n", 1, "env", *variables * int(digit), program(JOB[0]), JOB[1], ":"]
    result = run(*line[:-1])
    assert result.stdout.count("done") == len(traced) and os.listdir() == []
    assert said(result) and all(f"rank {traced.index('0')} is not" in line for line in said(result))


@pytest.mark.mpich
@pytest.mark.parametrize("patience", [0.001, 30])
def test_ranks_agree_also_where_the_launcher_does_not_tell(patience):
    if FLAVOR != "mpich":
        pytest.skip("needs MPICH")
    launcher, *rest = launch_line(3, *JOB, trace="trace", env={**SLOW_RANK, "TARRY_INIT_TIMEOUT": patience})
    result = run(launcher, "-pmi-port", *rest)
    assert result.stdout.count("done") == 3
    gave_up = "raise TARRY_INIT_TIMEOUT" in result.stderr
    assert gave_up == (patience < 1) != Path("trace/traces.otf2").exists()


def cause_of(*command, launched=True):
    launcher = [mpi_tool("mpirun"), "-n", 2] * launched
    result = tarry("run", "-o", "out", "--", *launcher, *command, status=None)
    assert result.returncode and not Path("out").exists()
    return result.stderr.partition("the job recorded nothing: ")[2]


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    os.chmod(name, 0o755)
    return f"./{name}"


RING = program("ring"), 1, 0, 0


def test_a_wrapper_that_replaces_the_preload_is_named():
    wrapper = script("wrapper", 'export LD_PRELOAD=libm.so.6\nexec "$@"')
    assert cause_of(wrapper, *RING).startswith("line 2 of ./wrapper replaces LD_PRELOAD")
    assert "Line 2 of ./wrapper replaces LD_PRELOAD" in one_line(tarry("doctor", wrapper, status=1).stdout)
    assert cause_of("env", "LD_PRELOAD=", *RING).startswith("its command line replaces LD_PRELOAD")
    assert "does not pass LD_PRELOAD on" in cause_of(script("outer", f'exec {wrapper} "$@"'), *RING)


def test_other_causes_of_an_empty_run_are_named():
    assert "TARRY_TRACE was off" in cause_of(script("off", 'TARRY_TRACE=off exec "$@"'), *RING)
    assert "the trace is in" in cause_of(script("moves", 'TARRY_TRACE=elsewhere exec "$@"'), *RING)
    assert "cannot make the folder" in cause_of(script("bad", 'TARRY_TRACE=/dev/null/x exec "$@"'), *RING)
    assert "the last was true" in cause_of("true")
    Path("early.c").write_text(
        "#include <mpi.h>\nint main(int n, char **w) { return n > 1 && MPI_Init(0, 0); }")
    run(mpi_tool("mpicc"), "early.c", "-o", "early")
    assert cause_of("./early").startswith("early ended without reaching MPI_Init")
    Path("alone.c").write_text("int main(void) { return 0; }")
    run("cc", "-static", "alone.c", "-o", "alone")
    assert "is linked statically" in cause_of("./alone")
