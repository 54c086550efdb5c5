"""A slow kernel on one rank, from the job to each form of the report."""
import json
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, analyze, mpirun, need, tarry

PROGRAM = BUILD / "bench/device_steps"
# The fixed program saves half of rank 1's extra 4,096 cells of 10 us, in each of 20 steps.
GAIN = 20 * 2048 * 10e-6


@pytest.mark.parametrize("form", ["otf2", "journal"])
def test_the_slow_kernel_comes_first_with_its_launch(form):
    pocl = {"OCL_ICD_VENDORS": need("/etc/OpenCL/vendors/pocl.icd"),
            "POCL_CACHE_DIR": Path("kernels").resolve()}
    mpirun(2, need(PROGRAM), "uneven_kernel", "sleep", trace="trace", env={**pocl, "TARRY_FORMAT": form})
    report = analyze("trace", out="out")
    lines = (SOURCE / "bench/workloads/device_steps.c").read_text().splitlines()
    launch = next(number for number, line in enumerate(lines, 1) if "LAUNCH(stencil" in line)
    first = next(finding for finding in report["findings"] if finding["reason"] != "preempted")
    assert (first["id"], first["ranks"]) == ("uneven_kernel", [1])
    assert first["source"] == f"device_steps.c:{launch}"
    assert first["gain_seconds"] == pytest.approx(GAIN, rel=0.3)
    assert report["complete"] and "for devices" in report.text and "Device efficiency" in report.text
    assert analyze("trace", out="again", processes=2)["causes"] == report["causes"]
    assert "Idle device" in tarry("report", "out", "--section", "devices").stdout

    tarry("export", "trace", "-o", "timeline.json")
    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "kernel" for event in events) == 2 * 2 * 20
    assert any(event["args"].get("cause_source", "").endswith(first["source"])
               for event in events if event["name"] == "wait_at_barrier")
