"""Whether `tarry guidelines` is quick, and raises no false alarms."""
import json

from measure import Bench, Failed, row


@row
def guidelines(bench: Bench) -> None:
    """the default check of the MPI library, and 20 runs that compare each collective with itself"""
    command = [bench.tarry, "guidelines", "--format", "json"]
    bench.show("guidelines: default run on 2 ranks", bench.mpirun(2, *command).seconds, "s", at_most=30)
    runs = bench.size(20)
    alarms = 0
    for _ in range(runs):
        result = json.loads(bench.mpirun(2, *command, "--self-check").stdout)
        if any(warning["id"] == "budget_ended" for warning in result["warnings"]):
            raise Failed("the machine is too busy to finish the self-comparison")
        alarms += bool(result["violations"])
    bench.show(f"guidelines: false alarms in {runs} self-comparisons", alarms, "runs", at_most=1)
