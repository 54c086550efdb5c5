"""From a finding or a wait to its source line, in report.html and under `tarry view`."""
import contextlib
import signal
from pathlib import Path

import pytest
from harness import BUILD, analyze, launch_line, mpirun, program, run, serving, started, until
from pages import WIDTHS, Keys, browser, page  # noqa: F401 (fixtures)
from results import HOSTILE

TIMELINE = "#timeline canvas"


@pytest.fixture(scope="module")
def wavefront(tmp_path_factory):
    """Its page from a file, and from a server."""
    trace = tmp_path_factory.mktemp("timeline") / "wavefront"
    mpirun(4, str(BUILD / "docs/examples/wavefront"), trace=trace)
    analyze(trace)
    with serving(trace) as address:
        yield {"file": trace / "report.html", "served": address}


@contextlib.contextmanager
def relay(page, ranks=4, name="slow", *options):
    run(program("relay_trace"), "relay", ranks, name)
    with serving("relay", *options) as address, page.visiting(address):
        yield


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("source", ["file", "served"])
def test_show_me_leads_to_the_source_line_by_mouse_and_by_keyboard(page, wavefront, source, width):
    page.resize(width)
    for by_mouse in True, False:
        with page.visiting(wavefront[source]):
            if by_mouse:
                page.click(".show-me")
            else:
                page.press(Keys.TAB, Keys.ENTER)
            assert page.text(".answer").startswith("Rank 1 slept or was blocked in work (example.h:17)")
            assert page.text("#origin mark").startswith("17 nanosleep(")
            assert page.is_on_screen(".answer") and page.is_on_screen("#origin mark")
            assert {"finding": "1", "function": "work", "ranks": "1"}.items() <= page.selection().items()
            assert page.text("#choice").startswith("Waiting, by its cause · all code · work · rank 1:")
            page.tab_to("#chain summary")
            page.press(Keys.ENTER)
            assert "MPI_" in page.text("#chain details mark")
            assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", WIDTHS)
def test_a_wait_on_the_timeline_is_followed_by_mouse_and_by_keyboard(page, width):
    def followed():
        return [hop.split(", ")[2].split(" (")[0] for hop in page.texts("#chain .hops li")]

    page.resize(width)
    with relay(page):
        page.pointer(TIMELINE, 0.59, 0.75).click().perform()
        until(lambda: "wait" in page.selection())
        assert followed() == ["rank 3", "rank 2", "rank 1"] and page.is_on_screen(".answer")
        assert page.text(".answer").startswith("Rank 0 (slow0) was in slow for 100 ms longer than rank 1")
        page.in_sight(TIMELINE).send_keys(Keys.UP)
        assert page.text("#timeline .readout").endswith("waits in MPI_Recv (main.c:10): Late sender")
        page.press(Keys.ENTER)
        until(lambda: followed() == ["rank 2", "rank 1"])
        page.back()
        assert followed() == ["rank 3", "rank 2", "rank 1"]
        page.driver.refresh()
        page.settle()
        assert followed() == ["rank 3", "rank 2", "rank 1"]


def test_zooming_changes_the_one_selection(page):
    def span():
        begin, end = map(float, page.selection()["time"].split(":"))
        return end - begin

    with relay(page, 200):
        page.pointer(TIMELINE, 0.5, 0.5).perform()
        assert page.text("#timeline .readout").startswith("ranks 104–107 at")
        page.pointer(TIMELINE, 0.3, 0.1).click_and_hold().move_by_offset(300, 60).release().perform()
        page.settle()
        dragged = span()
        assert 0.3 < dragged < 0.5 and page.selection()["ranks"] == "20-55"
        assert "ranks 20–55" in page.text("#choice") and page.one("#heat-map .chosen").is_displayed()
        page.in_sight(TIMELINE).send_keys("+", Keys.PAGE_DOWN)
        page.settle()
        assert span() == pytest.approx(dragged / 2, rel=0.01) and page.selection()["ranks"] == "56-91"
        page.row("ranks", "all ranks").click()
        page.in_sight("#ranks-list input").send_keys("177")
        page.click("#ranks-list tbody button")
        page.pointer(TIMELINE, 0.5, 0.45).perform()
        assert page.text("#timeline .readout").startswith("rank 177 at")
        page.click("#follow-longest")
        assert "It was passed on 181 more times." in page.text("#chain .hops")


def test_a_window_opens_at_its_own_times(page):
    with relay(page, 4, "slow", "--window", "0.22:0.05"):
        page.pointer(TIMELINE, 0.5, 0.3).perform()
        assert page.text("#timeline .readout").startswith("rank 1 at 220.00 ms, for at least 50.0 ms")
        page.click("#follow-longest")
        assert page.text("#chain .hops li").startswith("At 210 ms, for 102 ms")


def test_names_from_a_trace_stay_text(page):
    def assert_text():
        page.click(".show-me")
        page.pointer("#chain canvas", 0.5, 0.1).perform()
        for place in ".answer", "#chain .readout", "#chain .legend", "#function-list", "#ranks-list":
            assert "</script><img src=x" in page.text(place), place
        page.click("#function-list [value^='=cmd']")
        page.driver.refresh()
        page.settle()
        assert "<img" in page.text("#selection") and "<img" in page.text("#choice")
        assert page.all("img") == [] and page.driver.title.startswith("Tarry")

    with relay(page, 4, HOSTILE[:38]):
        assert_text()
        assert "<img src=x" in page.text("#timeline .legend")
    analyze("relay")
    page.visit(Path("relay/report.html"))
    assert_text()


def test_a_hung_job_shows_its_circle_with_the_source(page):
    with started(*launch_line(2, "endings", "deadlock", trace="hung")) as job:
        assert job.stdout.readline() and job.stdout.readline()
        until(lambda: [entry["call"] for entry in analyze("hung")["stuck"]
                       if entry["for_seconds"] > 0.3] == ["MPI_Ssend", "MPI_Wait"])
        job.send_signal(signal.SIGTERM)
        job.wait()
    with serving("hung") as address, page.visiting(address):
        assert "runs in a circle" in page.text(".answer")
        calls = [line.split()[1].split("(")[0] for line in page.texts("#chain mark")]
        assert calls == ["MPI_Ssend", "MPI_Wait"]
        page.pointer(TIMELINE, 0.5, 0.55).click().perform()
        assert page.text("#chain li").startswith("Rank 1 was in MPI_Wait in deadlock (endings.c:")


def test_the_page_says_so_when_its_server_has_gone(page):
    run(program("relay_trace"), "relay", 4, "slow")
    with serving("relay") as address:
        page.visit(address)
    page.click("#timeline [title='Zoom in']")
    assert "The server does not answer" in page.text("#timeline .alert")
    assert all("ERR_CONNECTION_REFUSED" in entry["message"] for entry in page.driver.get_log("browser"))
