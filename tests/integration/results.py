"""Saved results for the tests of the views, so that those need no job."""
import json
from pathlib import Path

from harness import SOURCE

HOSTILE = "=cmd|'/x'!A1 </script><img src=x onerror=\"document.title='taken'\">&amp;\x1b[31m\u202e"


def sample():
    return json.loads((SOURCE / "tests/data/sample_report.json").read_text())


def saved(result, folder="out"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "report.json").write_text(json.dumps(result))
    return folder


def renamed(result, names):
    """The result with each string that is a key of `names` replaced."""
    if isinstance(result, dict):
        return {key: renamed(value, names) for key, value in result.items()}
    if isinstance(result, list):
        return [renamed(value, names) for value in result]
    return names.get(result, result) if isinstance(result, str) else result


def hostile():
    """Every kind of name that a trace supplies is hostile."""
    names = ("main", "solve", "MPI_Recv", "alder", "/opt/solver", "4711", "run1/traces.otf2",
             "input.txt")
    result = renamed(sample(), {**dict.fromkeys(names, HOSTILE), "solve.c:42": HOSTILE + ":42"})
    result["warnings"] = [{"id": "odd", "text": HOSTILE}]
    return result


def hybrid():
    result = sample()
    result["seconds"].update(thread_total=16, thread_waiting=1, waiting=result["seconds"]["waiting"] + 1)
    site = {"path": ["main", "tally", "barrier"], "seconds": 1, "by_bin": [0, 0, 0, 1]}
    result["patterns"].insert(1, {"id": "omp_wait_at_barrier", "seconds": 1, "by_rank": site["by_bin"],
                                  "sites": [site]})
    result["threads"] = [{"rank": 3, "thread": 0, "patterns": {"late_sender": 0.7}},
                         {"rank": 3, "thread": 1, "patterns": {"omp_wait_at_barrier": 1}}]
    return result


def one_line(text):
    """Without the line breaks of wrapping."""
    return " ".join(text.split())
