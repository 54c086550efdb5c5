"""tarry jobs: finding recordings, reusing reports, ranking them, and naming hosts."""
import csv
import fcntl
import io
import itertools
import json
import os
import random
import resource
import shutil
import signal
from pathlib import Path

import pytest
from harness import (TARRY, analyze, launch_line, mpirun, need, program, run, session_members, started, tarry,
                     until)
from results import HOSTILE, hostile, hybrid, one_line, sample, saved

HOUR = 3600
SERIAL = itertools.count()


def ranking(*args, **options):
    return json.loads(tarry("jobs", *args, "--format", "json", **options).stdout)


def by_path(result):
    return {job["path"]: job for job in result["jobs"]}


def statuses(result):
    return {job["path"]: job["status"] for job in result["jobs"]}


def planted(folder, lost=1.0, executable="solver", hosts="aabb", late=(), job=None, **fields):
    """A report of an hour on one rank for each entry of `hosts`. The ranks `late` cause all waiting."""
    ranks, names, waiting = len(hosts), sorted(set(hosts)), lost * HOUR
    by_rank = [waiting * (rank in (late or range(ranks))) / len(late or hosts) for rank in range(ranks)]
    Path(folder).mkdir(parents=True)
    saved({"format": 1, "ranks": ranks, "events": next(SERIAL), "complete": True,
           "seconds": {"wall": HOUR, "total": ranks * HOUR, "mpi": waiting, "waiting": waiting},
           "causes": [{"path": ["main"], "seconds": waiting, "by_rank": by_rank}], "findings": [],
           "hosts": {"names": names, "by_rank": [names.index(host) for host in hosts]},
           "executables": {"names": [f"/opt/{folder}/{executable}"], "by_rank": [0] * ranks},
           "run": {"job": job}, **fields}, folder)


def finding(function, hours):
    return [{"id": "more_work", "text": f"Much work in {function}.", "function": function,
             "seconds": hours * HOUR, "advice": "Share it."}]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """An archive, a journal and a profile of a ring in which rank 1 waits."""
    folder = tmp_path_factory.mktemp("recorded")
    forms = {"archive": {}, "journal": {"TARRY_FORMAT": "journal"}, "profile": {"TARRY_MODE": "profile"}}
    for name, env in forms.items():
        mpirun(2, "ring", 2, 50, trace=folder / name, env=env)
    return folder


@pytest.fixture
def site(recorded):
    return Path(shutil.copytree(recorded, "site"))


def unprivileged(*command):
    """Root is held to the modes of its files once it has no capabilities."""
    return run(*([need("setpriv"), "--bounding-set=-all"] if os.geteuid() == 0 else []), *command)


def test_jobs_and_executables_are_ranked_by_core_hours_lost():
    planted("site/x/1", 1.0, findings=finding("solve", 0.9))
    planted("site/x/y/2", 0.8, findings=finding("solve", 0.7))
    planted("site/3", 1.5, findings=finding("output", 1.2))
    planted("site/4", 2.0, "mesher")
    result = ranking("site")
    assert [(job["path"], job["lost_core_hours"]) for job in result["jobs"]] == [
        ("site/4", 2), ("site/3", 1.5), ("site/x/1", 1), ("site/x/y/2", 0.8)]
    assert (result["total"]["lost_core_hours"], result["total"]["core_hours"]) == (5.3, 16)
    solver, mesher = result["executables"]
    assert (solver["name"], solver["jobs"], solver["lost_core_hours"]) == ("solver", 3, 3.3)
    assert [solver["finding"][key] for key in ("function", "jobs", "core_hours", "path")] == [
        "solve", 2, 1.6, "site/x/1"]
    assert "finding" not in mesher
    text = one_line(tarry("jobs", "site", "--top", 1).stdout)
    assert "solver: 3 jobs lost 3.30 of 12.0 core-hours" in text and "Much work in solve." in text
    assert "site/4 lost 2.00 of 4.00" in text and "site/3" not in text and "And 3 more" in text


def test_threads_count_as_cores():
    saved(hybrid(), "hybrid")
    (job,) = ranking("hybrid")["jobs"]
    assert (job["ranks"], job["cores"]) == (4, 8)
    assert (job["core_hours"] * HOUR, job["lost_core_hours"] * HOUR) == pytest.approx((16, 4))


def test_threads_that_are_not_recorded_wait_with_their_rank():
    planted("gomp", 1, sampling={"busy_threads": [1, 8, 8, 0]}, findings=finding("solve", 1),
            patterns=[{"id": "late_sender", "seconds": HOUR, "by_rank": [HOUR / 2, HOUR / 2, 0, 0]}])
    (job,) = ranking("gomp")["jobs"]
    assert (job["cores"], job["core_hours"]) == (18, 18)
    assert job["lost_core_hours"] == job["finding"]["core_hours"] == 4.5


def test_surveys_are_shown_as_estimates_and_windows_as_parts():
    planted("site/survey", 2, run={"mode": "survey", "coverage": 0.03}, survey={"uncertainty": HOUR / 4})
    planted("site/window", 1, run={"mode": "trace", "coverage": 0.25})
    result = ranking("site")
    assert [(job["estimated"], job.get("uncertainty")) for job in (*result["jobs"], result["total"])] == [
        (True, 0.25), (False, None), (True, 0.25)]
    text = one_line(tarry("jobs", "site").stdout)
    assert "site/survey lost ~2.00 +/- 0.250 of 4.00" in text and "estimated from 3.0% of the run" in text
    assert "site/window lost 1.00 of" in text and "only the recorded 25% of the run" in text


def test_every_form_gives_the_figures_of_its_own_analysis(site):
    tarry("pack", site / "archive")
    result = ranking(site, "--parallel", 3, "--memory", "1G")
    jobs = by_path(result)
    assert set(statuses(result).values()) == {"complete"}
    for path in "site/archive", "site/journal":
        report = analyze(path, out="out")
        assert jobs[path]["lost_core_hours"] * HOUR == pytest.approx(report["seconds"]["waiting"], rel=1e-5)
        assert jobs[path]["finding"]["text"] == report["findings"][0]["text"]
    assert result["jobs"][-1]["mode"] == "profile" and "lost_core_hours" not in result["jobs"][-1]
    (ring,) = result["executables"]
    assert (ring["name"], ring["jobs"], ring["profiles"]) == ("ring", 3, 1)
    assert ring["core_hours"] == pytest.approx(sum(job["core_hours"] for job in result["jobs"][:2]))


def test_a_report_is_reused_only_while_it_is_current_and_whole(site):
    def executable():
        return ranking(site / "archive")["jobs"][0]["executable"]

    report, own = site / "archive/report.json", site / "archive/jobs-report.json"
    assert executable() == "ring"
    report.write_text(report.read_text().replace('/ring"', '/reused"'))
    assert executable() == "reused" and not own.exists()
    os.utime(report, (1, 1))
    assert executable() == "ring" and "reused" in report.read_text()
    own.write_text(own.read_text().replace('/ring"', '/own"'))
    assert executable() == "own"

    own.unlink()
    restricted = analyze(site / "archive", "--ranks", "0")
    (job,) = ranking(site / "archive")["jobs"]
    assert (job["cores"], job["report"]) == (2, str(own)) and json.loads(report.read_text()) == restricted


def test_a_link_in_place_of_a_report_is_not_written_through(site):
    Path("precious").write_text("kept")
    for name in "report.json", "jobs-report.json":
        (site / "archive" / name).symlink_to(Path("precious").resolve())
    assert statuses(ranking(site / "archive")) == {"site/archive": "complete"}
    assert Path("precious").read_text() == "kept"


def test_a_recording_counts_once_however_it_is_reached(site):
    planted("outside/linked")
    planted("beside")
    for name, target in {"again": "archive", "up": "..", "self": "self", "nowhere": "gone", "root": "/",
                         "far": "../outside", "archive/back": ".."}.items():
        (site / name).symlink_to(target)
    Path("outside/return").symlink_to("../site")
    analyze(site / "archive", out=site / "a-result")
    result = ranking("site/", site / "journal", site.resolve())
    assert {path: job.get("copy_of") for path, job in by_path(result).items()} == {
        "site/archive": None, "site/journal": None, "site/profile": None, "site/far/linked": None,
        "site/a-result": "site/archive"}
    assert result["total"]["jobs"] == 4


def test_each_archive_of_a_folder_is_a_recording():
    run(program("random_traces"), 2)
    for part in ".otf2", ".def", "":
        os.rename(f"1/traces{part}", f"0/second{part}")
    result = ranking("0")
    assert sorted(by_path(result)) == ["0/second.otf2", "0/traces.otf2"] and result["total"]["jobs"] == 2
    assert not Path("0/report.json").exists()


def test_damaged_recordings_are_listed_and_stop_nothing(site):
    for name in "cut", "garbled", "anchorless":
        shutil.copytree(site / "archive", site / name)
    os.truncate(site / "cut/traces/1.evt", (site / "cut/traces/1.evt").stat().st_size // 2)
    (site / "garbled/traces.otf2").write_text("nonsense")
    (site / "anchorless/traces.otf2").unlink()
    for name in "torn", "pipe", "jobless/traces.journal":
        (site / name).mkdir(parents=True)
    (site / "torn/report.json").write_text('{"format": 1, "ra')
    os.mkfifo(site / "pipe/report.json")
    (site / "journal/report.json").write_text("{")
    saved({**sample(), "selection": {"ranks": "0"}}, site / "part")
    problems = {"cut": "could not be read to the end", "garbled": "is not an OTF2 anchor file",
                "anchorless": "no OTF2 archive", "torn": "is damaged", "pipe": "is not a file",
                "jobless": "no OTF2 archive"}
    result, text = ranking(site), one_line(tarry("jobs", site).stdout)
    assert statuses(result) == {
        **{f"site/{name}": "complete" for name in ("archive", "journal", "profile")},
        **{f"site/{name}": "damaged" for name in problems}, "site/part": "incomplete"}
    for name, problem in problems.items():
        assert problem in by_path(result)[f"site/{name}"]["problem"] and f"site/{name} (damaged" in text
    assert "lost_core_hours" not in by_path(result)["site/part"]


def test_read_only_and_unreadable_folders(site):
    planted("site/private/1")
    modes = {"archive": 0o555, "private": 0, "journal/traces.journal/0.host": 0}
    for name, mode in modes.items():
        (site / name).chmod(mode)
    output = unprivileged(TARRY, "jobs", site, "-f", "json")
    for name in modes:
        (site / name).chmod(0o755)
    result = json.loads(output.stdout)
    assert statuses(result) == {"site/archive": "complete", "site/profile": "complete",
                                "site/private": "unreadable", "site/journal": "unreadable"}
    assert "0.host: Permission denied" in by_path(result)["site/journal"]["problem"]
    assert "report" not in by_path(result)["site/archive"] and not output.stderr


@pytest.fixture
def lease(site):
    """Until this file is closed, whoever opens the anchor of site/archive has to wait."""
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with open(site / "archive/traces.otf2", "r+") as anchor:
        fcntl.fcntl(anchor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield anchor
    signal.signal(signal.SIGIO, before)


def test_an_analysis_that_takes_too_long_is_given_up(lease):
    (job,) = ranking("site/archive", "--timeout", 1)["jobs"]
    assert job["status"] == "failed" and "more than 1 s" in job["problem"]


@pytest.mark.parametrize("end, problem", [
    (lambda worker: os.kill(worker, signal.SIGKILL), "signal 9"),
    (lambda worker: resource.prlimit(worker, resource.RLIMIT_AS, (0, 0)), "memory"),
], ids=["killed", "out of memory"])
def test_an_analysis_that_dies_stops_nothing(lease, end, problem):
    with started(TARRY, "jobs", "site", "-f", "json") as command:
        until(lambda: fcntl.fcntl(lease, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        (worker,) = set(session_members(command)) - {command.pid}
        end(worker)
        lease.close()
        result = json.loads(command.communicate()[0])
    assert statuses(result) == {"site/archive": "failed", "site/journal": "complete",
                                "site/profile": "complete"}
    assert problem in by_path(result)["site/archive"]["problem"] and command.returncode == 0


def test_analyses_queue_when_the_system_has_no_room_for_more():
    for number in range(20):
        planted(f"site/{number}")
    result = run(need("prlimit"), "--nofile=12", TARRY, "jobs", "site", "--parallel", 20)
    assert "20 complete." in result.stdout


def test_a_running_job_is_read_anew_and_its_deadlock_counts_as_lost():
    def job():
        return next(iter(ranking("hung")["jobs"]))

    with started(*launch_line(2, "endings", "deadlock", trace="hung")) as launcher:
        launcher.stdout.readline()
        until(lambda: job().get("finding", {}).get("id") == "deadlock")
        assert job()["status"] == "running" and not Path("hung/report.json").exists()
        analyze("hung")
        early = job()["lost_core_hours"]
        until(lambda: job()["lost_core_hours"] > early + 0.5 / HOUR)
    until(lambda: job()["status"] == "unfinished")
    assert early < job()["lost_core_hours"] <= job()["core_hours"]


def test_wrong_folders_get_one_line():
    Path("empty").mkdir()
    Path("file").touch()
    for folder, message in {"empty": "no archive, journal or report.json below empty",
                            "gone": "gone: No such file", "file": "file: Not a directory"}.items():
        result = tarry("jobs", folder, status=1)
        assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_names_and_paths_stay_text():
    folder = "=1+1,\"<img src=x>\x1b[31m\t\n\udcff"
    saved(hostile(), folder)
    saved({**hostile(), "events": 1, "findings": finding(HOSTILE, 1)}, f"{folder}/inner")
    Path(folder, "<script>").mkdir()
    Path(folder, "<script>/report.json").touch()
    text, page, table = (tarry("jobs", folder, "-f", form).stdout for form in ("text", "html", "csv"))
    assert not set(text + page + table) & set("\x1b\u202e")
    assert "<img" not in page and "<script" not in page and "&lt;img src=x&gt;" in page
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["lost_core_hours"][:7] for row in rows] == ["0.00083", "0.00083", ""]
    assert rows[0]["path"].startswith("'=1+1,\"") and all(None not in row for row in rows)
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert len(ranking(folder)["jobs"]) == 3


def late_hosts(*jobs):
    """Each job is its executable, a host for each rank, and its late ranks."""
    for number, (executable, hosts, late) in enumerate(jobs):
        planted(f"site/{number}", 1, executable, hosts, late)
    return [host["name"] for host in ranking("site")["late_hosts"]]


def test_a_host_is_named_when_the_delay_moves_with_it():
    assert late_hosts(("p", "xabc", [0]), ("p", "axbc", [1]), ("p", "abcx", [3]), ("p", "abcd", [])) == ["x"]
    (host,) = ranking("site")["late_hosts"]
    assert (host["jobs"], host["late_jobs"], host["caused_core_hours"]) == (3, 3, 3)
    assert host["chance"] == 1 / 64 and host["paths"] == ["site/0", "site/1", "site/2"]
    assert "x caused 3.00 core-hours of waiting" in tarry("jobs", "site").stdout
    table = csv.DictReader(io.StringIO(tarry("jobs", "site", "-f", "csv").stdout))
    assert [row["late_hosts"] for row in table] == ["x", "x", "x", ""]


@pytest.mark.parametrize("jobs, named", [
    pytest.param([("p", "xabcdefg", [0]), ("p", "axbcdefg", [1])], [], id="two jobs"),
    pytest.param([("p", "xabc", [0])] * 9, [], id="always rank 0"),
    pytest.param([(name, "xxaabbcc", [0]) for name in "pqrstu"], [], id="rank 0 of many programs"),
    pytest.param([("p", "a" * size + "bcx", [size + 2]) for size in range(1, 9)], [], id="always the last"),
    pytest.param([("p", "xabc", [0])] * 8 + [("p", "axbc", [0])], [], id="rank 0 is late anywhere"),
    pytest.param([("p", "xabc", [0])] * 4 + [("p", "dabc", [])], ["x"], id="rank 0 is late only there"),
    pytest.param([(name, "xxaabbcc", [0, 1]) for name in "pqrs"], ["x"], id="all its ranks in many programs"),
    pytest.param([(name, "abxy", [2, 3]) for name in "pqrstuv"], ["x", "y"], id="two hosts"),
])
def test_a_host_is_not_blamed_for_its_ranks(jobs, named):
    assert late_hosts(*jobs) == named


def test_the_steps_of_one_batch_job_are_one_piece_of_evidence():
    for step in range(6):
        planted(f"site/{step}", 1, f"program{step}", "abxc", [2], job="4711")
    assert ranking("site")["late_hosts"] == []


def test_only_the_slow_host_stands_out_of_delays_that_fall_at_random():
    draw = random.Random(1)
    placements = [draw.sample([f"node{number}" for number in range(30)], 4) for _ in range(150)]
    jobs = [(draw.choice("pqr"), hosts, [hosts.index("node7") if "node7" in hosts else draw.randrange(4)])
            for hosts in placements]
    assert late_hosts(*jobs) == ["node7"]
