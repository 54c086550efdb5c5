"""`tarry view` as a server: whom it answers, and whether its pictures have the report's figures."""
import collections
import http.client
import json
import signal
import socket
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from harness import BUILD, TARRY, analyze, mpirun, program, run, serving, started, tarry

WHOLE = {"first": 0, "last": 3, "begin": 0, "end": 1, "rows": 64, "columns": 500}


def request(address, target, method="GET"):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request(method, target)
    response = connection.getresponse()
    return response.status, response.read()


def ask(address, path, **parameters):
    status, body = request(address, f"/{path}?{urlsplit(address).query}&{urlencode(parameters)}")
    assert status == 200, body
    return json.loads(body)


@pytest.fixture
def relay():
    run(program("relay_trace"), "relay", 4, "slow")
    return "relay"


def test_it_listens_on_loopback_only_and_ends_on_an_interrupt(relay):
    with started(TARRY, "view", relay) as server:
        port = urlsplit(server.stdout.readline()).port
        listening = [words[1] for table in Path("/proc/net").glob("tcp*")
                     for words in map(str.split, table.read_text().splitlines())
                     if words[1].endswith(f":{port:04X}") and words[3] == "0A"]
        assert listening == [f"0100007F:{port:04X}"]
        assert "Address already in use" in tarry("view", relay, "--port", port, status=1).stderr
        server.send_signal(signal.SIGINT)
        assert f"ssh -N -L {port}:127.0.0.1:{port} " in server.stdout.read() and server.wait() == 0
    assert not Path(relay, "report.json").exists()
    with serving(relay, "--port", port) as address:
        assert urlsplit(address).port == port


def test_only_the_secret_opens_it_and_only_the_result(relay):
    with serving(relay) as address, serving(relay) as other:
        token = urlsplit(address).query
        assert request(address, f"/?{token}")[0] == 200
        for path in "/", "/picture", "/chain", "/none":
            for wrong in "", "token=", token[:-1], token + "0", urlsplit(other).query:
                status, body = request(address, f"{path}?{wrong}&{urlencode(WHOLE)}")
                assert status == 403 and b"slow" not in body
        for path in "/traces.otf2", "/relay/traces.otf2", "/../relay/traces.def":
            assert request(address, f"{path}?{token}")[0] == 404
        assert request(address, f"/?{token}", "DELETE")[0] == 405
        for bad in ({"last": 4}, {"first": -1}, {"first": 2, "last": 1}, {"begin": "nan"}, {"end": -1},
                    {"end": 1e300}, {"rows": 0}, {"columns": 1e9}, {"thread": 9}, {"rows": ""}):
            assert request(address, f"/picture?{token}&{urlencode({**WHOLE, **bad})}")[0] == 400, bad
        # A connection that says nothing holds nobody up.
        with socket.create_connection(("127.0.0.1", urlsplit(address).port)):
            for odd in {"begin": -1e6, "end": 1e6}, {"begin": 9, "end": 9}, {"columns": 1}, {"rows": 2}:
                assert ask(address, "picture", **{**WHOLE, **odd})["tracks"]


def test_what_has_no_timeline_is_refused():
    mpirun(2, "ring", trace="profile", env={"TARRY_MODE": "profile"})
    assert "a timeline needs a trace" in tarry("view", "profile", status=1).stderr
    assert "missing" in tarry("view", "missing", status=1).stderr
    assert "65535" in tarry("view", "profile", "--port", 70000, status=2).stderr


def seconds_in(picture):
    """By kind, over all threads."""
    sums = collections.Counter()
    for track in picture["tracks"]:
        slices, critical = track.get("slices", []), track.get("critical", [])
        shares = track.get("cells", [])[::2]
        for begin, end, label in zip(slices[::3], slices[1::3], slices[2::3]):
            sums[picture["labels"][label]["kind"]] += end - begin
        sums["critical"] += sum(critical[1::2]) - sum(critical[::2])
        for cell in shares:
            for kind, byte in zip(("computing", "call", "wait", "critical"), cell.to_bytes(4, "big")):
                ranks = 1 if kind == "critical" else track.get("last_rank", track["rank"]) - track["rank"] + 1
                sums[kind] += byte / 255 * ranks * picture["seconds"] / len(shares)
    return sums


@pytest.mark.parametrize("ranks, steps, processes", [(6, 3000, 1), (6, 3000, 2), (1100, 6, 3)])
def test_every_resolution_has_the_reports_time(ranks, steps, processes):
    run(BUILD / "bench/halo_trace", "halo", ranks, steps)
    wall = analyze("halo")["seconds"]["wall"]
    with serving("halo", processes=processes) as address:
        # From the index, from the timelines as cells, and as slices.
        for first, last, begin, end, columns in ((0, ranks - 1, 0, wall, 200), (0, ranks - 1, 2e-4, 8e-4, 30),
                                                 (0, ranks - 1, 2e-4, 5e-4, 900), (1, 4, 2e-4, 8e-4, 900)):
            picture = ask(address, "picture", first=first, last=last, begin=begin, end=end, rows=64,
                          columns=columns)
            window = f"{picture['begin']:.9f}:{picture['seconds']:.9f}"
            report = analyze("halo", "--window", window, "--ranks", f"{first}-{last}")
            times, drawn = report["seconds"], seconds_in(picture)
            assert [drawn["wait"], drawn["wait"] + drawn["call"], drawn["computing"]] == pytest.approx(
                [times["waiting"], times["mpi"], times["total"] - times["mpi"]], abs=0.006 * times["total"])
            assert drawn["critical"] == pytest.approx(sum(report["critical_path"]["by_rank"][first:last + 1]),
                                                      abs=0.01 * times["wall"])


@pytest.mark.parametrize("processes", [1, 3])
def test_a_wait_is_followed_across_processes_and_messages_join_its_ranks(processes):
    run(program("relay_trace"), "relay", 30, "slow")
    with serving("relay", processes=processes) as address:
        chain = ask(address, "chain", first=0, last=29, begin=0.05, end=0.05)["chain"]
        assert [hop["waiter"]["rank"] for hop in chain["hops"]] == [29, 28, 27, 26, 4, 3, 2, 1]
        assert chain["origin"]["sentence"].startswith("Rank 0 (slow0) was in slow")
        assert ask(address, "chain", first=0, last=0, begin=0.05, end=0.05) is None
        picture = ask(address, "picture", **{**WHOLE, "first": 8, "last": 12, "end": 0.13})
        assert sorted((message["sender"], message["receiver"], message["sent"])
                      for message in picture["messages"]) == [
            (row, row + 1, (108 + row) / 1000) for row in range(4)]


def test_a_survey_shows_its_bursts_at_their_own_length():
    mpirun(2, "ring", 3, 50, trace="survey", env={"TARRY_MODE": "survey"})
    with serving("survey") as address:
        chain = ask(address, "chain", first=1, last=1, begin=0, end=0.04)["chain"]
        assert chain["hops"][0]["seconds"] > 0.025 and chain["origin"]["thread"]["rank"] == 0
        assert b'"origin":{' in request(address, f"/?{urlsplit(address).query}")[1]
