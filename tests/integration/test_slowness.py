"""More work or a slower core: what the findings make of the evidence in saved results."""
import pytest
from harness import tarry
from results import one_line, saved


def report_for(ratio, by_rank=(0, 1), instruction_ratio=None, wall=5, **evidence):
    """Rank 1 took `ratio` times as long in the function pairs."""
    cause = {"kind": "between", "path": ["main"], "seconds": 1, "by_rank": by_rank, "reason": "work",
             "reasons": {"work": 1}, "samples": 500, "work_ratio": 1.3,
             "functions": [{"name": "pairs", "reason": "work", "seconds": 1}],
             **({"instruction_ratio": instruction_ratio} if instruction_ratio else {})}
    excess = {"reason": "work", "name": "pairs", "path": ["main", "pairs"], "seconds": 1, "by_rank": by_rank,
              "late_seconds": 3, "samples": 400, "waiter_share": 1 / ratio, "concentration": 0.5,
              "other_ratio": 1, **evidence}
    result = {"format": 1, "ranks": 2, "seconds": {"wall": wall, "total": 2 * wall, "mpi": 1, "waiting": 1},
              "sampling": {"rate": 151}, "causes": [cause], "excess": [excess]}
    return one_line(tarry("report", saved(result)).stdout)


MORE_WORK = "Rank 1 does more work in pairs"


@pytest.mark.parametrize("ratio, evidence, claim", [
    (1.5, {"core_ratio": 1.02, "other_ratio": 1.3}, MORE_WORK),
    (1.5, {"core_ratio": 1.3}, "Rank 1 ran on a slower core"),
    (1.5, {"core_ratio": 1.3, "by_rank": (0.4, 0.6)}, "All ranks in turn ran on a slower core"),
    (3.5, {"core_ratio": 1.6}, MORE_WORK),
    (1.3, {"core_ratio": 1.08}, "Rank 1 was somewhat slower"),
    (2.5, {"core_ratio": 1.08}, MORE_WORK),
    (2.5, {"core_ratio": 1.08, "wall": 25}, "Rank 1 was somewhat slower"),
    (1.5, {}, MORE_WORK),
    (1.5, {"other_ratio": 1.2}, "Rank 1 was somewhat slower"),
    (1.5, {"concentration": 0.9}, "Rank 1 was slower for a part of the run"),
    (1.3, {"by_rank": (0.4, 0.6)}, "The ranks were slower in turn"),
    (2.0, {"by_rank": (0.4, 0.6), "core_ratio": 1.1}, "The ranks were slower in turn"),
    (2.0, {"by_rank": (0.4, 0.6), "core_ratio": 1}, "All ranks in turn do more work in pairs"),
    (1.5, {"core_ratio": 1.3, "instruction_ratio": 1.3}, MORE_WORK)])
def test_a_function_is_blamed_only_for_what_the_core_does_not_explain(ratio, evidence, claim):
    assert f"What to fix 1. {claim}" in report_for(ratio, **evidence)
