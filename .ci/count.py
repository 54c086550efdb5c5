"""count.py VERDICTS JUNIT...: adds up CI's steps and test cases, and fails if any of them did,
or was skipped for a reason that is not in expected-skips."""
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

CHECK_SUMMARY = re.compile(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)")
EXPECTED_SKIPS = Path(__file__).with_name("expected-skips").read_text().splitlines()


def count_case(case: ElementTree.Element) -> Counter[str]:
    """Meson reports a whole Check program as one case, with Check's own totals in its output."""
    failed = case.find("failure") is not None or case.find("error") is not None
    summary = CHECK_SUMMARY.search(case.findtext("system-out", ""))
    if summary:
        checks, failures, errors = map(int, summary.groups())
        return Counter(passed=checks - failures - errors, failed=max(failures + errors, int(failed)))
    skip = case.find("skipped")
    if skip is not None and skip.get("message") not in EXPECTED_SKIPS:
        print(f"unexpected skip of {case.get('name')}: {skip.get('message')}")
        failed = True
    return Counter(["failed" if failed else "passed" if skip is None else "skipped"])


def main(verdicts: Path, logs: list[Path]) -> int:
    totals: Counter[str] = Counter()
    for log in filter(Path.exists, logs):
        for case in ElementTree.parse(log).iter("testcase"):
            totals += count_case(case)
    steps = dict(line.split() for line in verdicts.read_text().splitlines())
    failed_steps = [step for step, verdict in steps.items() if verdict == "failed"]
    if failed_steps:
        print("\nfailed steps:", *failed_steps)
    failed = max(totals["failed"], len(failed_steps))
    print(f"\n{totals['passed']} passed, {failed} failed, {totals['skipped']} skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
