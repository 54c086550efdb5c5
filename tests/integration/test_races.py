"""recover, analyze, pack and the job meet in any order, with or without locks, and nothing is lost."""
import contextlib
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

from harness import (STAND_INS, TARRY, analyze, launch_line, mpirun, need_namespaces, run, session_members,
                     started, tarry, until)

WITHOUT_LOCKS = {"LD_PRELOAD": STAND_INS, "FLOCK": "fails"}
ARCHIVE = ["traces", "traces.def", "traces.otf2"]
ON_ANOTHER_HOST = "unshare", "--uts", "sh", "-c", 'hostname elsewhere; exec "$@"', "sh"


def kill(job):
    for member in session_members(job):
        os.kill(member, signal.SIGKILL)
    until(lambda: not session_members(job))


def killed_job(folder, env=None):
    line = launch_line(2, "pauses", "fast_steps", 10**9, trace=folder / "trace", env=env)
    with started(*line, cwd=folder) as job:
        until(lambda: any(path.stat().st_size > 5 << 20 for path in folder.rglob("*.thread")))
        kill(job)


@pytest.fixture(scope="module")
def left_journal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("races")
    killed_job(folder)
    return folder / "trace", analyze(folder / "trace", out=folder / "out")["events"]


@pytest.fixture
def events(left_journal):
    shutil.copytree(left_journal[0], "trace")
    return left_journal[1]


def together(seed, *commands):
    """Starts the commands a random moment apart, and returns their statuses and output."""
    chance = random.Random(seed)
    with contextlib.ExitStack() as stack:
        processes = []
        for command in chance.sample(commands, len(commands)):
            processes.append(stack.enter_context(started(TARRY, *command, env=WITHOUT_LOCKS)))
            time.sleep(chance.uniform(0, 0.05 * seed))
        outputs = ["".join(process.communicate(timeout=120)) for process in processes]
        return [process.returncode for process in processes], "".join(outputs)


@pytest.mark.parametrize("seed", range(4))
def test_recoveries_and_an_analysis_at_once_leave_one_whole_archive(events, seed):
    statuses, output = together(seed, *[["recover", "trace"]] * 3, ["analyze", "trace", "-o", "out"])
    assert statuses == [0] * 4 and output.count("recovered trace") == 1, output
    assert sorted(os.listdir("trace")) == ARCHIVE
    assert json.loads(Path("out/report.json").read_text())["events"] == events
    assert analyze("trace")["events"] == events


def test_recoveries_at_once_collect_all_from_the_node():
    killed_job(Path.cwd(), {"TARRY_TMPDIR": "node"})
    events = analyze("trace", out="out")["events"]
    statuses, output = together(0, *[["recover", "trace"]] * 3)
    assert statuses == [0] * 3, output
    assert analyze("trace")["events"] == events and os.listdir("node") == []


@pytest.mark.parametrize("step", range(1, 5))
def test_a_recovery_that_dies_at_any_step_is_finished_by_the_next(events, step):
    tarry("recover", "trace", env={"LD_PRELOAD": STAND_INS, "KILL_AT_RENAME": step}, status=9)
    assert analyze("trace", out="out")["events"] == events
    tarry("recover", "trace")
    assert sorted(os.listdir("trace")) == ARCHIVE and analyze("trace")["events"] == events


def test_half_an_archive_beside_the_journal_is_replaced(events):
    os.mkdir("trace/traces")
    for name in "traces/0.evt", "traces.def":
        Path("trace", name).write_text("half")
    tarry("recover", "trace")
    assert analyze("trace")["events"] == events


def test_a_job_that_dies_while_it_converts_keeps_its_journal():
    line = launch_line(2, "pauses", "fast_steps", 1000, trace="trace", env={"KILL_AT_RENAME": 3})
    run(*(str(word).replace("libtarry.so", f"libtarry.so:{STAND_INS}") for word in line), status=None)
    assert not Path("trace/traces.otf2").exists()
    assert analyze("trace", out="out")["counts"]["messages"] == 2000
    tarry("recover", "trace")
    assert sorted(os.listdir("trace")) == ARCHIVE and analyze("trace")["counts"]["messages"] == 2000


@pytest.mark.parametrize("flock, host", [("fails", ()), ("local", ON_ANOTHER_HOST)], ids=["here", "away"])
def test_a_running_job_is_not_recovered_without_locks(flock, host):
    if host:
        need_namespaces("--uts")
    with started(*launch_line(2, "pauses", "slow_steps", 10**6, trace="trace")) as job:
        until(Path("trace/traces.journal/1.0.thread").exists)
        result = run(*host, TARRY, "recover", "trace", env={**WITHOUT_LOCKS, "FLOCK": flock}, status=1)
        assert "still running" in result.stderr and os.listdir("trace") == ["traces.journal"]
        kill(job)
    run(*host, TARRY, "recover", "trace")
    assert analyze("trace")["counts"]["messages"] > 10


def test_a_copy_from_a_stalled_job_is_not_taken_for_its_end():
    need_namespaces("--uts", "--mount")
    env = {"TARRY_TMPDIR": "node", "TARRY_HANG_AFTER": 0.2}
    with started(*launch_line(2, "endings", "deadlock", trace="trace", env=env)):
        until(lambda: all(Path(f"trace/traces.journal/{rank}.rank").exists() for rank in (0, 1)))
        hidden = "unshare", "--mount", "sh", "-c", 'mount -t tmpfs none node; exec "$@"', "sh"
        refusal = run(*hidden, *ON_ANOTHER_HOST, TARRY, "recover", "trace", status=1)
        assert "still in TARRY_TMPDIR" in refusal.stderr


def test_a_journal_that_could_not_all_be_read_is_kept(events):
    os.truncate("trace/traces.journal/1.0.thread", 50000)
    assert "so it is kept" in tarry("recover", "trace").stderr
    assert "nothing to recover" in tarry("recover", "trace").stdout
    assert Path("trace/traces.journal/1.0.thread").exists() and not analyze("trace")["complete"]


@pytest.mark.parametrize("command", [("recover",), ("export", "--format", "otf2", "-o", "trace")])
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_leaves_nothing_behind(events, command, signal_number):
    before = set(Path().rglob("*"))
    with started(TARRY, *command, "trace") as process:
        until(lambda: any(Path().glob("trace/**/.tarry-*/traces/*.evt")))
        process.send_signal(signal_number)
        assert process.wait() == -signal_number
    if signal_number == signal.SIGKILL:
        tarry(*command, "trace")
        assert not list(Path().rglob(".tarry-*"))
    else:
        assert set(Path().rglob("*")) == before


def test_packing_and_unpacking_at_once_lose_no_file():
    mpirun(8, "ring", 20, 0, 0, trace="trace")
    before = {path: path.read_bytes() for path in Path("trace").rglob("*") if path.is_file()}
    for _ in range(15):
        together(0, *[["pack", "trace"], ["unpack", "trace"]] * 2)
    for step in 1, 2:
        tarry("pack", "trace", env={"LD_PRELOAD": STAND_INS, "KILL_AT_RENAME": step}, status=None)
    tarry("unpack", "trace")
    assert {path: path.read_bytes() for path in Path("trace").rglob("*") if path.is_file()} == before
