"""The records of devices: OpenCL on PoCL, and OpenMP's `target` and CUDA against stand-ins."""
import os
import re
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from events import Archive, said
from harness import (BUILD, CONFIG, LIBRARY, RECORDER_BUILD, SOURCE, analyze, compiled, launch_line, mpirun,
                     need, otf2_print, program, run, session_members, started, tarry, until)

DELAY = 0.1


@dataclass
class Work:
    id: int
    name: str  # of a kernel; else RMA_GET or RMA_PUT
    start: int
    end: int
    bytes: int
    stream: str
    awaited: list


def noted(records, name):
    return [record["Value"] for record in records if record.text.startswith(f'Parameter: "tarry::{name}"')]


class Recording(Archive):
    """Has the first rank's `work` by id, and its `device_calls`. Checks what holds for all of them."""

    def __init__(self, trace="trace"):
        super().__init__(trace)
        locations = re.findall(r'(?m)^LOCATION +(\d+) +Name: "(.*?)" <\d+>, Type: (\w+).*<0>$',
                               self.definitions)
        self.streams = {int(id): name for id, name, kind in locations if kind == "ACCELERATOR_STREAM"}
        self.regions = {name: (role, paradigm) for name, role, paradigm in re.findall(
            r'(?m)^REGION .*?Name: "(.*?)".*Role: (\w+), Paradigm: (OPENCL|OPENMP|CUDA)', self.definitions)}
        self.device_calls = [call for id, _, kind in locations if kind == "CPU_THREAD"
                             for call in self.calls(int(id)) if call.name in self.regions]
        assert all(self.regions[call.name][0] == "WRAPPER" for call in self.device_calls)
        self.work = {}
        for stream in self.streams:
            self.read_stream(stream)
        self.launches = {id: call for call in self.device_calls
                         for id in noted(call.records, "launches_work")}
        for id, work in self.work.items():
            assert id not in self.launches or work.start >= self.launches[id].enter.time
        for call in self.device_calls:
            assert all(self.work[id].end <= call.leave.time for id in noted(call.records, "awaits_work"))

    def read_stream(self, stream):
        assert stream not in self.samples
        events, notes = iter(self.events.get(stream, [])), []
        for first in events:
            if first.kind == "PARAMETER_UINT64":
                notes.append(first)
                continue
            last, is_kernel, id = next(events), first.kind == "ENTER", first.attributes["request"]
            assert last.kind == ("LEAVE" if is_kernel else "RMA_OP_COMPLETE_BLOCKING")
            assert self.regions[first.name][0] == "FUNCTION" if is_kernel else first["Matching"] == id
            assert id not in self.work and len(noted(notes, "awaits_work")) == len(notes)
            self.work[id] = Work(id, first.name if is_kernel else first.kind, first.time, last.time,
                                 0 if is_kernel else first["Bytes"], self.streams[stream],
                                 noted(notes, "awaits_work"))
            notes = []
        assert not notes

    def summary(self):
        """For each call: its name, and the work that it launches and awaits."""
        return [(call.name, noted(call.records, "launches_work"), noted(call.records, "awaits_work"))
                for call in self.device_calls]

    def in_order(self):
        return [self.work[id] for id in sorted(self.work)]

    def seconds(self, work):
        return (work.end - work.start) / self.rate


def built(name, reason):
    if not (RECORDER_BUILD / "tests/programs" / name).exists():
        pytest.skip(reason)
    return program(name)


@pytest.fixture(scope="module")
def pocl(tmp_path_factory):
    """The variables for a program on PoCL."""
    built("opencl_work", "built without OpenCL")
    return {"OCL_ICD_VENDORS": need("/etc/OpenCL/vendors/pocl.icd"), "POCL_MAX_PTHREAD_COUNT": 2,
            "POCL_CACHE_DIR": tmp_path_factory.mktemp("kernels"), "HWLOC_COMPONENTS": "-opencl,-gl"}


def alone(name, *args, env):
    """Runs one rank without a launcher, which starts sooner. Open MPI would give all such one folder."""
    recorded = {"LD_PRELOAD": LIBRARY, "TARRY_TRACE": Path("trace").resolve(), "TMPDIR": Path.cwd()}
    return run(program(name), *args, env={**recorded, **env})


def record(pocl, *scenarios, **env):
    result = alone("opencl_work", *scenarios, env={**pocl, **env})
    assert not said(result)
    return Recording()


KERNELS = [("clEnqueueWriteBuffer", [1], []), ("clEnqueueNDRangeKernel", [2], []),
           ("clEnqueueReadBuffer", [3], [3]), ("clEnqueueNativeKernel", [4], []), ("clFinish", [], [4])]


def test_kernels_and_copies_are_on_a_stream_and_joined_to_their_calls(pocl):
    assert mpirun(2, "opencl_work", "kernels", trace="trace", env=pocl).stdout == "42 1\n" * 2
    recording = Recording()
    assert recording.summary() == KERNELS
    assert [(work.name, work.bytes) for work in recording.in_order()] == [
        ("RMA_GET", 1024), ("raise", 0), ("RMA_PUT", 1024), ("(native)", 0)]
    assert list(recording.streams.values()) == ["OpenCL[0:0]"]
    assert recording.definitions.count("ACCELERATOR_STREAM") == 2
    assert {paradigm for _, paradigm in recording.regions.values()} == {"OPENCL"}
    assert re.search(r"(?m)^GROUP .*Paradigm: OPENCL", recording.definitions)
    assert recording.launches[2].enter.attributes["callpath"].startswith("kernels")
    assert recording.seconds(recording.work[4]) > 0.99 * DELAY
    analyze("trace").assert_whole()


@pytest.mark.asan
def test_each_kind_of_copy_has_its_direction_and_bytes(pocl):
    recording = record(pocl, "copies")
    assert [(recording.launches[work.id].name[len("clEnqueue"):], work.name[len("RMA_"):], work.bytes)
            for work in recording.in_order()] == [
        ("FillBuffer", "GET", 1024), ("CopyBuffer", "GET", 512), ("WriteBufferRect", "GET", 64),
        ("CopyBufferRect", "GET", 64), ("ReadBufferRect", "PUT", 64), ("MapBuffer", "PUT", 128),
        ("UnmapMemObject", "GET", 128), ("WriteImage", "GET", 32), ("CopyImageToBuffer", "GET", 32),
        ("ReadImage", "PUT", 32), ("SVMMemFill", "GET", 256), ("SVMMemcpy", "GET", 16)]
    assert [awaits for _, _, awaits in recording.summary() if awaits] == [[3], [5], [6], [10], [12]]


@pytest.mark.asan
def test_wait_lists_markers_and_barriers_order_the_work_of_two_queues(pocl):
    recording = record(pocl, "events")
    assert [(name, awaits) for name, launches, awaits in recording.summary() if not launches] == [
        ("clWaitForEvents", [2]), ("clEnqueueMarker", []), ("clEnqueueBarrierWithWaitList", []),
        ("clFinish", [4])]
    first, second, third, fourth = recording.in_order()
    assert [work.awaited for work in recording.in_order()] == [[], [1], [], [3]]
    assert first.stream == third.stream != second.stream == fourth.stream


@pytest.mark.asan
def test_work_that_overlaps_in_one_queue_goes_onto_a_further_stream(pocl):
    recording = record(pocl, "out_of_order")
    first, second, last = recording.in_order()
    assert first.stream != second.stream and first.start < second.end and second.start < first.end
    assert last.awaited == [work.id for work in (first, second) if work.stream != last.stream]
    assert 3 in recording.summary()[-1][2] and len(recording.streams) == 2


@pytest.mark.tsan
def test_threads_share_a_queue(pocl):
    recording = record(pocl, "threads")
    assert sorted(recording.work) == sorted(recording.launches) == list(range(1, 801))
    assert [len(awaits) for name, _, awaits in recording.summary() if name == "clWaitForEvents"] == [1] * 32


@pytest.mark.asan
def test_a_released_queue_leaves_its_stream_to_the_next(pocl):
    recording = record(pocl, "many_queues")
    assert len(recording.work) == 50 and len(recording.streams) <= 3


@pytest.mark.asan
def test_queries_and_errors_are_as_without_the_recorder(pocl):
    plain = alone("opencl_work", "queries", "errors", env={**pocl, "LD_PRELOAD": ""}).stdout
    assert plain.count("times -7 0") == 4 and plain.count("times 0 1") == 2
    assert alone("opencl_work", "queries", "errors", env=pocl).stdout == plain
    recording = Recording()
    assert len(recording.work) == 6
    assert [call[1:] for call in recording.summary()[12:]] == [([], [])] * 7


@pytest.mark.tsan
def test_the_recorder_never_waits_for_the_device(pocl):
    recording = record(pocl, "held_back")
    assert sorted(recording.work) == list(range(1, 102)) and 102 in recording.launches
    assert (recording.work[1].start - recording.launches[101].leave.time) / recording.rate > 2 * DELAY


def test_a_device_clock_that_runs_slow_is_stretched(pocl):
    recording = record(pocl, "slow_clock")
    assert all(recording.seconds(work) > 0.98 * DELAY for work in recording.in_order()[3:])


def test_the_threads_of_the_driver_are_not_sampled(pocl):
    recording = record(pocl, "busy_device")
    assert len(recording.work) == 2 and recording.properties("busy_threads") == ["0"]
    assert not any(sample.attributes.get("sample_flags", 0) & 1 for sample in recording.samples.get(0, []))


def test_sampling_goes_on_after_a_rapid_series_of_waits(pocl):
    recording = record(pocl, "rapid_then_calm")
    end = recording.device_calls[-1].leave.time
    later = [sample["Value"] for sample in recording.samples[0] if sample.time > end]
    assert sum(later) > DELAY * recording.rate


def test_a_killed_job_keeps_the_work_that_had_ended(pocl):
    with started(*launch_line(1, "opencl_work", "stuck", trace="trace", env=pocl)) as job:
        until(Path("trace/traces.journal/0.1.thread").exists)
        time.sleep(0.3)
        for member in session_members(job):
            os.kill(member, signal.SIGKILL)
        until(lambda: not session_members(job))
    assert not analyze("trace", out="report")["complete"]
    tarry("recover", "trace")
    recording = Recording()
    assert list(recording.work) == [1]
    assert [name for name, _, _ in recording.summary()] == ["clEnqueueNativeKernel"] * 2 + ["clFinish"]


def test_a_kept_journal_gives_the_same_as_its_archive(pocl):
    alone("opencl_work", "kernels", "events", env={**pocl, "TARRY_FORMAT": "journal"})
    from_journal = analyze("trace", out="first")
    tarry("export", "trace", "--format", "otf2", "-o", "archive")
    recording = Recording("archive")
    assert recording.summary()[:5] == KERNELS and len(recording.work) == 8
    from_archive = analyze("archive", out="second")
    for key in "seconds", "counts", "patterns", "profile":
        assert from_journal[key] == from_archive[key]


def test_work_launched_in_a_pause_is_left_out(pocl):
    recording = record(pocl, "paused")
    assert recording.summary() == [("clEnqueueNativeKernel", [1], []), ("clEnqueueNativeKernel", [2], []),
                                   ("clFinish", [], [2])]
    assert list(recording.work) == [1, 2]


def test_a_window_ends_the_streams_too(pocl):
    recording = record(pocl, "slow_clock", TARRY_WINDOW="0:0.35")
    assert 1 <= len(recording.work) <= 4 and sorted(recording.work) == sorted(recording.launches)


def test_a_function_from_the_handle_of_the_library_is_followed(pocl):
    script = """import ctypes as c
cl, platform, device = c.CDLL('libOpenCL.so.1'), c.c_void_p(), c.c_void_p()
cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = c.c_void_p
cl.clGetPlatformIDs(1, c.byref(platform), None)
cl.clGetDeviceIDs(platform, c.c_ulong(1), 1, c.byref(device), None)
context = c.c_void_p(cl.clCreateContext(None, 1, c.byref(device), None, None, None))
print(cl.clFinish(c.c_void_p(cl.clCreateCommandQueue(context, device, c.c_ulong(0), None))))"""
    assert alone("/usr/bin/python3", "-c", script, env=pocl).stdout == "0\n"
    assert Recording().summary() == [("clFinish", [], [])]


@pytest.mark.asan
def test_streams_keep_to_the_limit_on_size(pocl):
    result = alone("opencl_work", "flood", env={**pocl, "TARRY_MAX_SIZE": "2M"})
    assert "has used its share of TARRY_MAX_SIZE" in result.stderr
    assert sum(file.stat().st_size for file in Path("trace").rglob("*")) < 2 << 20
    assert 1000 < otf2_print("trace").count('"tarry::request"') < 30000


@pytest.mark.parametrize("mode, calls", [("profile", 2), ("survey", 0)])
def test_other_modes_have_no_streams(pocl, mode, calls):
    alone("opencl_work", "events", env={**pocl, "TARRY_MODE": mode})
    analyze("trace").assert_whole()
    if mode == "survey":
        tarry("export", "trace", "--format", "otf2", "-o", "archive")
    definitions = otf2_print("trace" if mode == "profile" else "archive", "-G")
    assert "ACCELERATOR_STREAM" not in definitions
    assert len(re.findall(r'(?m)^REGION .*Name: "cl(Finish|WaitForEvents)"', definitions)) == calls


@pytest.mark.parametrize("value, is_recorded, is_bad", [
    ("off", False, False), ("openmp", False, False), (" OpenMP, opencl", True, False),
    ("opencl,hip", True, True)])
def test_the_variable_chooses_the_interfaces(pocl, value, is_recorded, is_bad):
    messages = said(alone("opencl_work", "many_queues", env={**pocl, "TARRY_GPU": value}))
    assert bool(Recording().work) == is_recorded
    assert [f"TARRY_GPU={value} is not auto, off, or a list" in line for line in messages] == [True] * is_bad


def test_a_plug_in_without_mpi_is_recorded(pocl):
    """Python loads it, and with it the OpenCL library, long after its start."""
    includes = [word for word in run(CONFIG["mpicc"], "-show").stdout.split() if word.startswith("-I")]
    plugin = compiled("opencl_work.c", "-DWITHOUT_MPI", "-shared", "-fPIC", *includes, "-lOpenCL",
                      compiler="cc")
    script = f"import ctypes as c; c.CDLL('{plugin}').main(2, (c.c_char_p * 2)(b'', b'kernels'))"
    assert alone("/usr/bin/python3", "-c", script, env=pocl).stdout == "42 1\n"
    recording = Recording()
    assert recording.summary() == KERNELS and len(recording.work) == 4


@pytest.mark.tsan
def test_target_constructs_launch_and_await_their_work():
    alone(built("stand_in_offload", "built without OMPT"), env={})
    recording = Recording()
    assert recording.summary()[:3] == [("omp target", [1, 2, 3], [3]), ("omp target update", [4, 5], [5]),
                                       ("omp_target_memcpy", [6], [6])]
    lines = (SOURCE / "tests/programs/stand_in_offload.c").read_text().splitlines()
    kernel = f"solve:{1 + next(i for i, line in enumerate(lines) if line.endswith('/* construct */'))}"
    assert [(work.name, work.bytes) for work in recording.in_order()[:3]] == [
        ("RMA_GET", 800), (kernel, 0), ("RMA_PUT", 80)]
    assert recording.regions[kernel] == ("FUNCTION", "OPENMP")
    first, *together = [work for work in recording.in_order() if work.name == kernel]
    assert recording.seconds(first) > 0.99 * DELAY and recording.seconds(recording.work[5]) > 0.99 * DELAY
    assert first.stream == "OpenMP[2:0]" and together[0].stream != together[1].stream


LLVM_19 = ["clang-19", "clang-tools-19", "libclang-common-19-dev", "libclang-cpp19", "libllvm19",
           "libomp-19-dev", "libomp5-19"]


@pytest.mark.slow
def test_target_constructs_on_the_host_device_of_llvm():
    """Debian cannot install this runtime beside its usual one, so it is unpacked into the build folder."""
    libraries = BUILD / "platforms/llvm-19/usr/lib"
    if not libraries.exists():
        run(need("apt-get"), "download", *LLVM_19, timeout=600)
        libraries.mkdir(parents=True)
        for package in Path().glob("*.deb"):
            run("dpkg", "-x", package, libraries.parents[1])
    llvm, triple = libraries / "llvm-19", run("cc", "-dumpmachine").stdout.strip()
    env = {"LD_LIBRARY_PATH": f"{llvm}/lib:{libraries / triple}", "OMPI_CC": llvm / "bin/clang",
           "MPICH_CC": llvm / "bin/clang"}
    run(CONFIG["mpicc"], "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}", "-fopenmp", f"-L{llvm}/lib",
        f"-fopenmp-targets={triple.replace('x86_64', 'x86_64-pc')}", SOURCE / "tests/programs/offload.c",
        "-o", "offload", env=env)
    mpirun(2, "./offload", trace="trace", env=env)
    report = analyze("trace")
    report.assert_whole()
    assert report.pattern("wait_for_device")["by_rank"][1] > 0.29
    listing = otf2_print("trace")
    assert len(re.findall(r'ENTER .*"omp target"', listing)) == 6 and listing.count('"tarry::request"') == 14
    assert re.search(r'ENTER .*"solve[:@]', listing) and '"omp parallel"' not in listing


def cuda_program():
    return built("stand_in_cupti", "built without CUPTI")


@pytest.mark.tsan
def test_cuda_calls_are_joined_to_the_records_of_cupti():
    assert not said(alone(cuda_program(), env={"TARRY_GPU": "cuda"}))
    recording = Recording()
    assert recording.summary() == [
        ("cudaLaunchKernel", [1], []), ("cuLaunchKernel", [2], []), ("cudaLaunchKernel", [], []),
        ("cudaMemcpy", [4], []), ("cudaGraphLaunch", [5], []), ("cudaStreamSynchronize", [], [])]
    assert [(work.name, work.stream, work.bytes) for work in recording.in_order()] == [
        ("mesh::stencil", "CUDA[1:0]", 0), ("mesh::stencil", "CUDA[1:1]", 0), ("RMA_PUT", "CUDA[1:0]", 4096),
        ("mesh::stencil", "CUDA[1:1]", 0), ("second", "CUDA[1:1]", 0)]
    assert recording.seconds(recording.work[1]) == pytest.approx(DELAY, rel=0.02)
    assert {paradigm for _, paradigm in recording.regions.values()} == {"CUDA"}


@pytest.mark.parametrize("args, env, message", [
    ([], {}, None), (["held"], {"TARRY_GPU": "cuda"}, "another profiler or a debugger holds CUPTI"),
    ([], {"TARRY_GPU": "cuda", "CUDA_INJECTION64_PATH": "other.so"}, "CUDA_INJECTION64_PATH is other.so")])
def test_cuda_is_recorded_only_on_request_and_yields(args, env, message):
    messages = said(alone(cuda_program(), *args, env=env))
    assert [message in line for line in messages] == [True] * bool(message)
    recording = Recording()
    assert not recording.device_calls and not recording.streams
    assert len(recording.properties("warning")) == bool(message)
