"""What recording a device's work costs the job."""
from measure import Bench, Failed, Figures, Missing, Run, need, row

TARGET_MICROSECONDS = 3


@row
def opencl(bench: Bench) -> None:
    """time added per OpenCL launch, with reading its times and writing the archive"""
    program = need(str(bench.workload("launches")))
    if not bench.mpirun(1, program).figure("devices"):
        raise Missing("there is no OpenCL device")

    def figures(run: Run) -> Figures:
        return {"time": run.figure("ns_per_launch") / 1000, "CPU": run.figure("cpu_ns_per_launch") / 1000}

    for batch, count in (100, bench.size(500_000)), (1, bench.size(200_000)):
        command = program, count, batch
        sides = bench.interleave_figures({"untraced": lambda: figures(bench.mpirun(1, *command)),
                                          "traced": lambda: figures(bench.traced(1, *command)),
                                          "again": lambda: figures(bench.mpirun(1, *command))})
        if len(list((bench.scratch / "trace/traces").glob("*.evt"))) < 2:
            raise Failed("the device's stream was not recorded")
        untraced, traced = sides["untraced"], sides["traced"]
        bench.show(f"OpenCL, clFinish every {batch}: added per launch", traced["time"] - untraced["time"],
                   "us", at_most=TARGET_MICROSECONDS,
                   others=[("CPU time", traced["CPU"] - untraced["CPU"]), ("untraced", untraced["time"]),
                           ("untraced again", sides["again"]["time"])])
