"""report.html in headless Chromium, with real clicks and keys. The browser opens local files only."""
import os
import random
from pathlib import Path

import pytest
from harness import need, tarry
from results import hostile, hybrid, one_line, sample, saved

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = str(need("chromium"))
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                 "window-size=1400,2400", f"user-data-dir={tmp_path_factory.mktemp('browser')}"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(str(need("chromedriver")))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, result):
        tarry("report", saved(result), "--format", "html", "-o", "report.html")
        self.driver.get(Path("report.html").resolve().as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return one_line(self.one(selector).text)

    def row(self, tree, label):
        return self.one(f"#{tree} [title='{label}']")

    def value(self, tree, label):
        return self.text(f"#{tree} [title='{label}'] .value")


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_the_verdict_comes_first_and_nothing_is_fetched(page):
    page.open({**sample(), "warnings": [{"id": "shared", "text": "ranks shared cores"}]})
    assert page.text("h1").endswith("38% of the time was spent waiting")
    assert "Efficiency 56%" in page.text("header") and "ranks shared cores" in page.text("header")
    assert [heading.text for heading in page.all("h2")][:7] == [
        "What to fix", "Efficiency", "Where ranks waited", "Explore", "When ranks waited",
        "Who waited for whom", "Longest waits"]
    assert page.all("[src], [href]") == []


def test_a_choice_in_one_view_filters_the_others(page):
    page.open(sample())
    assert (page.value("patterns", "Waiting"), page.value("ranks", "rank 1")) == ("3.00 s", "1.30 s")
    page.row("patterns", "Late sender").click()
    assert (page.value("calls", "solve"), page.value("ranks", "rank 1")) == ("1.50 s", "500 ms")
    page.row("calls", "output").click()
    assert (page.value("patterns", "Lock contention"), page.value("ranks", "rank 1")) == ("0 s", "0 s")
    page.row("ranks", "rank 3").click()
    assert (page.value("patterns", "Late sender"), page.value("calls", "solve")) == ("200 ms", "500 ms")
    assert page.text("#choice") == "Late sender · output · rank 3: 200 ms, 2.5% of the run"
    page.row("ranks", "host birch").click()
    assert page.value("patterns", "Late sender") == "300 ms"
    page.one("#reset").click()
    assert page.text("#choice") == "Waiting · all code · all ranks: 3.00 s, 38% of the run"


def test_the_keyboard_reaches_everything(page):
    page.open(sample())
    keys = [Keys.TAB, Keys.TAB, Keys.DOWN, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.TAB, Keys.END]
    webdriver.ActionChains(page.driver).send_keys(*keys).perform()
    assert page.text("#choice").startswith("Late sender · solve · rank 3: 500 ms")
    webdriver.ActionChains(page.driver).send_keys(Keys.TAB, Keys.DOWN, Keys.ENTER).perform()
    assert page.text("#heat-map .readout") == "rank 2 waited 50% of the time at 500 ms"
    assert "rank 2" in page.text("#choice")
    page.one("#patterns").send_keys(Keys.LEFT)
    assert not page.all("#patterns [title='Messages in the wrong order']")


def test_the_matrix_says_who_waited_for_whom(page):
    page.open(sample())
    area = page.one("#wait-matrix .area")
    page.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
    offset = (area.size["width"] * 3 // 8, -area.size["height"] // 8)
    webdriver.ActionChains(page.driver).move_to_element_with_offset(area, *offset).click().perform()
    assert page.text("#wait-matrix .readout") == "rank 1 waited 400 ms for rank 3"
    assert "rank 1: 1.30 s" in page.text("#choice")


def test_worst_instances_have_a_timeline_and_their_source(page):
    Path("solve.c").write_text("".join(f"if (a < b) step_{line}();\n" for line in range(1, 70)))
    page.open(sample())
    assert "waits 200 ms in MPI_Recv" in page.text(".timeline") and len(page.all(".timeline .arrow")) == 1
    assert [one_line(line.text) for line in page.all("#instance mark")] == [
        "42 if (a < b) step_42();", "57 if (a < b) step_57();"]
    page.all("#instance-buttons button")[1].click()
    assert "rank 2 (birch) waited in MPI_Wait" in page.text("#instance")
    page.row("patterns", "Lock contention").click()
    assert "waits 50.0 ms in MPI_Win_lock" in page.text(".timeline")


def test_a_rank_opens_into_its_threads(page):
    page.open(hybrid())
    page.one("#ranks [title='rank 3'] .twisty").click()
    assert (page.value("ranks", "thread 0"), page.value("ranks", "thread 1")) == ("700 ms", "0 s")
    page.row("patterns", "Waiting between threads").click()
    assert (page.value("ranks", "thread 0"), page.value("ranks", "thread 1")) == ("0 s", "1.00 s")


def test_the_page_has_the_tables_of_functions_and_files(page):
    page.open(sample())
    rows = [one_line(row.text) for row in page.all("tr")]
    assert {"1.00 s 22% 1.00 s 2.40 s chemistry (react.c:212)", "~2.00 s <- <- solve (solve.c:50)",
            "1.60 s 20% 1.50 s 200 1 MPI_Recv", "20.0 ms - - 2.00 KiB 8 4 input.txt"} <= set(rows)


def test_a_chosen_cause_shows_its_reason_and_functions(page):
    result = sample()
    result["causes"][0].update(reason="io",
                               functions=[{"name": "<b>save", "source": "io.c:88", "seconds": 2}])
    page.open(result)
    page.row("patterns", "Waiting, by its cause").click()
    page.row("calls", "computation solve.c:42 → solve.c:57").click()
    assert ("Main reason: file I/O. 2.00 s of this waiting, over all ranks, is due to <b>save (io.c:88)."
            in page.text("#about"))


def test_only_source_files_are_quoted():
    Path("notes.txt").write_text("private\n" * 99)
    Path("solve.c").symlink_to("notes.txt")
    assert "private" not in tarry("report", saved(sample()), "--format", "html").stdout


def test_dark_mode_changes_the_page_and_the_maps(page):
    def brightness():
        return page.driver.execute_script("""return [
            Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]),
            document.querySelector("canvas").getContext("2d").getImageData(0, 0, 1, 1).data[0]]""")

    for scheme, holds in (("dark", lambda level: level < 60), ("light", lambda level: level > 200)):
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        page.open(sample())
        assert all(map(holds, brightness()))


def test_hostile_names_stay_text(page):
    page.open(hostile())
    assert page.all("img") == [] and page.driver.title.startswith("Tarry")
    assert "<img src=x" in page.text("header") and "=cmd" in page.text("#calls")


def test_a_result_with_only_the_required_fields_opens(page):
    page.open({"format": 1, "ranks": 2, "seconds": {"wall": 1, "total": 2}})
    assert "No waiting was found." in page.text("main")


def test_32768_ranks_and_many_sites_stay_small(page):
    noise = random.Random(1)
    result = {**sample(), "ranks": 32768, "bin_ranks": 32, "hosts": None, "executables": None}
    for pattern in result["patterns"]:
        pattern["seconds"] = 200
        pattern["sites"] = [{"path": ["main", f"f{site}", "MPI_Recv"], "seconds": 1,
                             "by_bin": [noise.randrange(9999) for _ in range(1024)]} for site in range(200)]
    for grid, columns in (("heat_map", 200), ("wait_matrix", 128)):
        rows = [[noise.random() for _ in range(columns)] for _ in range(128)]
        result[grid].update(ranks_per_row=256, rows=rows)
    page.open(result)
    assert Path("report.html").stat().st_size < 5e6
    page.one(".spread svg").click()
    assert "ranks 16" in page.text("#choice")
