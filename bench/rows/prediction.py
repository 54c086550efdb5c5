"""How well the report foretells what a fix would gain."""
from pathlib import Path

from measure import Bench, Figures, row


def predict(bench: Bench, program: Path) -> Figures:
    bench.traced(4, program)
    bench.analyze(bench.scratch / "trace", processes=1)
    report = bench.report()
    return {"before": report["seconds"]["wall"], "after": report["causes"][0]["predicted_wall"]}


@row
def prediction(bench: Bench) -> None:
    """run time predicted for the top cause of three examples, against their fixed forms untraced"""
    for name in "imbalance", "wavefront", "particles":
        program = bench.build / "docs/examples" / name
        medians = bench.interleave_figures({
            "predicted": lambda: predict(bench, program),
            "fixed": lambda: {"after": bench.mpirun(4, program, "fixed").figure("seconds")}})
        bench.show(f"{name}: predicted run time", medians["predicted"]["after"], "s",
                   ("fixed program", medians["fixed"]["after"]), at_least=0.9, at_most=1.1,
                   others=[("before the fix", medians["predicted"]["before"])])
