"""Call-path capture and naming, through a probe library in place of MPI."""
import os
import re
import sys

import pytest

from harness import BUILD, SOURCE, compiled, need, run, tarry

PROBE = BUILD / "tests/programs/libstack_probe.so"
STACKS = SOURCE / "tests/programs/stacks"
PYTHON = os.environ.get("TARRY_TEST_PYTHON", sys.executable)


def built(source, *flags, compiler="cc", output=None):
    return compiled(f"stacks/{source}", *flags, PROBE, "-pthread", f"-Wl,-rpath,{PROBE.parent}",
                    compiler=need(compiler), output=output)


def at(function, source, marker):
    """A frame as the probe prints it, at the line of the source that ends in this comment."""
    lines = (STACKS / source).read_text().splitlines()
    number, = [n for n, line in enumerate(lines, 1) if re.search(rf"[*!#] {marker}( \*/)?$", line)]
    return f"{function}@{STACKS / source}:{number}"


def paths(*command, **options):
    return [line.split(" > ") for line in run(*command, **options).stdout.splitlines() if line.strip()]


def names(*command, **options):
    return [[frame.partition("@")[0] for frame in path] for path in paths(*command, **options)]


PLAIN = [at(name, "shapes.c", f"in {name}") for name in ("main", "solve", "inlined")]
JUMPS = [at("main", "shapes.c", "before jumps"),
         *(at(name, "shapes.c", f"in {name}") for name in ("jumps_twice", "jumps_to_mpi"))]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return built("shapes.c", output=tmp_path_factory.mktemp("stacks") / "shapes")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-O0"]), ("gcc", ["-gdwarf-4", "-no-pie"]), ("gcc", ["-flto"]),
    ("gcc", ["-gsplit-dwarf"]), ("gcc", ["-gz", "-Wl,--build-id=none"]), ("clang", []),
])
def test_inlined_frames_and_tail_calls_have_their_lines(compiler, flags):
    program = built("shapes.c", *flags, compiler=compiler)
    assert paths(program, "plain") == [PLAIN]
    assert paths(program, "jumps") == [JUMPS]


def test_a_tail_call_from_either_of_two_lines_names_neither(shapes):
    assert paths(shapes, "either")[0][1:] == ["jumps_either_way"]


def test_the_caller_only(shapes):
    assert paths(shapes, "plain", env={"CALLER_ONLY": 1}) == [PLAIN[-1:]]


def test_names_fall_back_to_symbols_and_then_to_offsets(shapes):
    run("strip", "--strip-debug", shapes, "-o", "symbols")
    assert paths("./symbols", "plain") == [["main", "solve"]]
    run("strip", shapes, "-o", "bare")
    (main, unnamed), = paths("./bare", "plain")
    module, offset = unnamed.split("+")
    assert (main, module) == ("main", "bare")
    assert f"{int(offset, 16):016x} t solve\n" in run("nm", shapes).stdout


def test_a_separate_debug_file_is_used(shapes):
    run("objcopy", "--only-keep-debug", shapes, "split.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=split.debug", shapes, "split")
    assert paths("./split", "plain") == [PLAIN]


@pytest.mark.parametrize("separate", [False, True])
def test_debug_information_compressed_with_zstd_is_used(shapes, separate):
    if separate:
        run("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", shapes, "packed.debug")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=packed.debug", shapes, "packed")
    else:
        run("objcopy", "--compress-debug-sections=zstd", shapes, "packed")
    assert paths("./packed", "plain") == [PLAIN]
    assert "It has debug information" in tarry("doctor", "./packed").stdout


def test_no_debuginfod_client_is_loaded(shapes):
    run("strip", shapes, "-o", "bare")
    loaded = run("./bare", "plain", env={"LD_DEBUG": "files"}).stderr
    assert "libdw" in loaded and "debuginfod" not in loaded


def test_paths_start_at_the_thread_or_exit_function(shapes):
    assert paths(shapes, "thread") == [[at("worker", "shapes.c", "in worker"), *PLAIN[1:]]]
    assert paths(shapes, "atexit") == [PLAIN[1:]]
    assert names(shapes, "coroutine") == [["coroutine", "solve", "inlined"]]


def test_a_path_leads_through_a_signal_handler(shapes):
    path, = names(shapes, "signal")
    assert path[0] == "main" and path[-3:] == ["handler", "solve", "inlined"]


def test_a_signal_handler_samples_the_interrupted_code(shapes):
    assert names(shapes, "sample") == [["spinner"]]


def test_a_very_deep_stack_keeps_its_inner_end(shapes):
    path, = names(shapes, "deep")
    assert set(path) == {"recurse"} and 1000 < len(path) <= 1024


@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]])
def test_cached_stacks_are_never_confused(flags):
    assert run(built("maze.c", *flags)).stdout == "180000\n"


def plugin(name, frame_size):
    return built("plugin.c", "-shared", "-fPIC", f"-DWORK={name}", f"-DFRAME_SIZE={frame_size}",
                 output=f"{name}.so")


def test_a_library_loaded_in_place_of_another_has_its_own_names(shapes):
    plugin("first", 512), plugin("other", 4096)
    assert names(shapes, "plugins", "./first.so", "./other.so", "./first.so") == [
        ["main", "run_plugins", "enter_plugin", name] for name in ("first", "other", "first")]


def test_a_rebuilt_library_gives_no_wrong_names(shapes):
    first, other = plugin("first", 512), plugin("other", 4096)
    result = run(shapes, "plugins", first, env={"REPLACE_WITH": other})
    assert re.fullmatch(r"main@\S+ > run_plugins@\S+( > first\.so\+0x\w+){2}\n", result.stdout)
    assert result.stderr == f"lost {first}\n"


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_cxx_names_are_demangled_and_exceptions_still_work(flags):
    assert names(built("classes.cc", *flags, compiler="c++")) == [
        ["worker"], ["main", "mesh::Grid<double>::exchange"]]


def test_fortran_names_are_demangled():
    path, = paths(built("modules.f90", compiler="gfortran"))
    assert path[1:] == [at("model", "modules.f90", "in model"), at("advance", "modules.f90", "in advance"),
                        at("ocean::step", "modules.f90", "in step")]
    without_lines = built("modules.f90", "-g0", "-O0", compiler="gfortran")
    assert names(without_lines) == [["main", "MAIN__", "advance", "ocean::step"]]


@pytest.mark.parametrize("lock", ["holding", "releasing", "threads", "contended"])
def test_python_frames_replace_the_interpreter(lock):
    outer = [at("<module>", "script.py", "in module"), at("main", "script.py", "in main")]
    assert paths(PYTHON, STACKS / "script.py", PROBE, lock) == 2 * [
        [*outer, at("résoudre", "script.py", line)] for line in ("first", "second")]


def test_python_frames_need_no_lock_that_another_thread_holds():
    hog = built("hog.c", "-shared", "-fPIC")
    path, = paths(PYTHON, STACKS / "script.py", PROBE, "hogged", hog, timeout=20)
    assert path[-1].startswith("show_once_held@")
    if run(PYTHON, "-c", "import ctypes; ctypes.pythonapi._Py_DumpTraceback", status=None).returncode:
        pytest.skip("this Python shows no frames without its lock")
    assert path[1] == at("with_the_lock_taken_away", "script.py", "hogged")


@pytest.mark.parametrize("other", ["ended", "idle"])
def test_known_python_frames_need_no_other_thread(other):
    assert int(run(PYTHON, STACKS / "script.py", PROBE, other).stdout) < 50


def test_python_code_is_not_taken_for_that_which_had_its_address():
    shown = paths(PYTHON, STACKS / "script.py", PROBE, "short-lived")
    assert [path[-1] for path in shown] == [f"made_{number:02}@<string>:2" for number in range(20)]
