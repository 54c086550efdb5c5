"""Prints Tarry's speed and size beside baselines from the same run. docs/performance.md has the method."""
import argparse
import importlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measure import LINE, ROWS, Bench, Failed, Missing

HERE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:<15} {measure.__doc__}" for name, measure in ROWS.items())
    parser = argparse.ArgumentParser(prog="./bootstrap bench", description=__doc__,
                                     epilog="rows:\n" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="run only these (default: all)")
    parser.add_argument("--quick", action="store_true", help="a tenth of the size; start-up then weighs more")
    parser.add_argument("--repeats", type=int, help="runs per side (default: 5, or 1 with --quick)")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build folder")
    parser.add_argument("--scratch", type=Path,
                        help="where to write the traces, up to 4 GB, and 9 for million (default: $TMPDIR)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy each row's last files to DIR/ROW")
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults of diagnosis (default: 1)")
    parser.add_argument("--case", type=int, action="append", default=[], metavar="N",
                        help="run only this case of a row that has cases; may be repeated")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS:
            parser.error(f"no row '{name}'; there are: {', '.join(ROWS)}")
    for name in arguments.rows or ROWS:
        if arguments.keep and (arguments.keep / name).exists():
            parser.error(f"{arguments.keep / name} exists already")
    return arguments


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), "a CPU")
    return f"{len(os.sched_getaffinity(0))} cores of {model}"


def main() -> int:
    for module in sorted((HERE / "rows").glob("*.py")):
        importlib.import_module(f"rows.{module.stem}")
    arguments = parse_arguments()
    repeats = arguments.repeats or (1 if arguments.quick else 5)
    print(f"{describe_machine()}; medians of {repeats}{'; quick sizes' if arguments.quick else ''}")
    print(LINE.format("work", "Tarry", "baseline", "ratio", "target"), flush=True)
    failures = misses = 0
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="tarry-bench-", dir=arguments.scratch) as scratch:
            bench = Bench(arguments.build.resolve(), Path(scratch).resolve(), arguments.quick, repeats,
                          arguments.seed, arguments.case)
            try:
                ROWS[name](bench)
            except Missing as reason:
                print(f"{name}: skipped, {reason}", flush=True)
            except Failed as reason:
                print(f"{name}: FAILED, {reason}", flush=True)
                failures += 1
            misses += bench.misses
            if arguments.keep:
                shutil.copytree(scratch, arguments.keep / name)
    print(f"targets missed: {misses}; rows failed: {failures}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
