"""The views of report.html, from saved results. test_timeline.py has those that need a trace."""
import random
from pathlib import Path

import pytest
from harness import tarry
from pages import WIDTHS, Keys, browser, page  # noqa: F401 (fixtures)
from results import hostile, hybrid, one_line, sample, saved


def test_the_verdict_comes_first_and_nothing_is_fetched(page):
    page.open({**sample(), "warnings": [{"id": "shared", "text": "ranks shared cores"}]})
    assert page.text("h1").endswith("38% of the time was spent waiting")
    assert "Efficiency 56%" in page.text("header") and "ranks shared cores" in page.text("header")
    assert [heading.text for heading in page.all("h2")][:9] == [
        "What to fix", "Why did it wait?", "Efficiency", "Where ranks waited", "Explore", "When ranks waited",
        "Who waited for whom", "Ranks", "Functions"]
    assert page.all("[src], [href]:not([href^='#'])") == []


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
    page.tab_to("#patterns")
    page.press(Keys.DOWN, Keys.TAB, Keys.DOWN, Keys.DOWN, Keys.TAB, Keys.END)
    assert page.text("#choice").startswith("Late sender · solve · rank 3: 500 ms")
    page.press(Keys.TAB, Keys.DOWN, Keys.ENTER)
    assert page.text("#heat-map .readout") == "rank 2 waited 50% of the time at 0.5 s"
    assert page.selection()["time"] == "0.5:1"
    assert "rank 2" in page.text("#choice")
    page.one("#patterns").send_keys(Keys.LEFT)
    assert not page.all("#patterns [title='Messages in the wrong order']")


def test_the_matrix_says_who_waited_for_whom(page):
    page.open(sample())
    page.pointer("#wait-matrix .area", 7 / 8, 3 / 8).click().perform()
    assert page.text("#wait-matrix .readout") == "rank 1 waited 400 ms for rank 3"
    assert "rank 1: 1.30 s" in page.text("#choice")


def test_the_longest_waits_of_a_result_without_chains_have_a_picture_and_their_source(page):
    Path("solve.c").write_text("".join(f"if (a < b) step_{line}();\n" for line in range(1, 70)))
    page.open(sample())
    page.row("patterns", "Late sender").click()
    page.pointer("#chain canvas", 0.5, 0.6).perform()
    assert page.text("#chain .readout").endswith("for 200 ms: waits in MPI_Recv: Late sender")
    assert page.texts("#chain mark") == ["42 if (a < b) step_42();", "57 if (a < b) step_57();"]
    page.click("#instance-buttons button:nth-child(2)")
    assert "rank 2 (birch) waited in MPI_Wait" in page.text("#chain")


def test_the_address_keeps_the_selection_for_a_reload_and_for_back(page):
    def shown():
        menu = page.one("#instance-pattern")
        return (menu.get_property("value"), page.text("#chain .hops").split(" waited in ")[1].split()[0],
                page.text("#choice").split(":")[0])

    page.open(sample())
    page.row("patterns", "Late sender").click()
    page.row("calls", "solve").click()
    page.row("ranks", "rank 3").click()
    first = ("late_sender", "MPI_Recv", "Late sender · solve · rank 3")
    assert shown() == first
    page.in_sight("#instance-pattern").send_keys("Lock")
    second = ("lock_contention", "MPI_Win_lock", "Lock contention · all code · rank 3")
    assert shown() == second
    page.driver.refresh()
    assert shown() == second
    page.driver.get("about:blank")
    page.back()
    assert shown() == second
    page.back()
    assert shown() == first


def test_an_address_that_fits_nothing_shows_everything(page):
    page.open(sample())
    page.visit(page.driver.current_url + "#finding=9&pattern=<b>&ranks=77&time=x&wait=longest+9")
    assert page.text("#choice") == "Waiting · all code · all ranks: 3.00 s, 38% of the run"


@pytest.mark.parametrize("view", ["#patterns", "#heat-map .area", "#chain canvas"])
def test_the_views_leave_alt_left_to_the_browser(page, view):
    page.open(sample())
    page.driver.execute_script("onkeydown = (event) => void (window.taken = event.defaultPrevented)")
    page.in_sight(view).send_keys(Keys.ALT, Keys.LEFT)
    assert page.driver.execute_script("return window.taken") is False
    page.in_sight(view).send_keys(Keys.LEFT)
    assert page.driver.execute_script("return window.taken") is True


def test_ranks_and_functions_are_searched_and_sorted(page):
    page.open(sample())
    assert page.texts("#ranks-list tbody button")[:2] == ["rank 0 (alder)", "rank 3 (birch)"]
    page.click("#ranks-list th:nth-child(3) button")
    assert page.texts("#ranks-list tbody tr")[0] == "rank 1 (alder) 100 ms 1.30 s 0 s"
    for query, found in (("birch", ["rank 2 (birch)", "rank 3 (birch)"]),
                         ("0-1", ["rank 1 (alder)", "rank 0 (alder)"])):
        page.in_sight("#ranks-list input").send_keys(Keys.BACKSPACE * 5, query)
        assert page.texts("#ranks-list tbody button") == found
    page.click("#function-list th:nth-child(4) button")
    assert page.texts("#function-list tbody button")[:2] == ["main", "solve (solve.c:55)"]
    page.in_sight("#function-list input").send_keys("TALLY")
    page.tab_to("#function-list tbody button")
    page.press(Keys.ENTER)
    assert page.text("#choice").startswith("Waiting · all code · tally · all ranks: 400 ms")
    assert "MPI_Win_lock" in page.text("#chain .hops")


def test_shares_are_of_the_time_that_the_metric_can_fill(page):
    result = hybrid()
    result["profile"][0]["seconds"] += 8
    page.open(result)
    for metric, ending in (("All time", "16.0 s, 100% of the threads' time"), ("Waiting", "38% of the run"),
                           ("Critical path", "2.00 s, 100% of the run time")):
        page.row("patterns", metric).click()
        assert page.text("#choice").endswith(ending)


def test_head_bar_and_efficiency_agree_when_ranks_begin_late(page):
    result = sample()
    result["efficiency"]["parallel"] = 0.5
    page.open(result)
    for words in ("4.00 s computing", "500 ms before a rank began or after it ended", "Efficiency 50%",
                  "computing 50%", "not begun, or ended 6.2%"):
        assert words in page.text("header")


def test_small_values_keep_their_digits_beside_large_ones(page):
    result = {**sample(), "comm_matrix": {"ranks_per_row": 1, "rows": [[0, 64 << 20, 0, 0], [2400, 0, 0, 0]],
                                          "messages": [[0, 1, 0, 0], [300, 0, 0, 0]]}}
    result["patterns"][0]["sites"][0]["by_bin"][0] = 3e-6
    page.open(result)
    page.pointer("#bytes-matrix .area", 1 / 8, 3 / 4).perform()
    assert page.text("#bytes-matrix .readout") == "rank 1 sent 2.34 KiB to rank 0 in 300 transfers"
    assert page.value("ranks", "rank 0") == "3.00 µs"


def test_one_rank_among_4096_is_named_and_can_be_clicked(page):
    by_rank = [0.001] * 4096
    by_rank[2917] = 1
    site = {"path": ["main", "MPI_Recv"], "seconds": sum(by_rank),
            "by_bin": [sum(by_rank[first:first + 4]) for first in range(0, 4096, 4)]}
    page.resize(960)
    page.open({"format": 1, "ranks": 4096, "bin_ranks": 4,
               "seconds": {"wall": 1, "total": 4096, "mpi": 6, "waiting": site["seconds"]},
               "patterns": [{"id": "late_sender", "seconds": site["seconds"], "by_rank": by_rank,
                             "sites": [site]}]})
    assert page.text("#most") == "Most: rank 2917, 1.00 s"
    assert page.one(".spread g").size["width"] > 5
    page.pointer(".spread svg", 2900 / 4096, 0.5).click().perform()
    assert page.text("#choice").startswith("Waiting · all code · rank 2917: 1.00 s")
    assert page.value("ranks", "rank 2917") == "1.00 s" and "ranks 2916–2919" in page.text("#notes")


def test_a_window_keeps_its_times_and_excluded_ranks_have_no_figure(page):
    page.open({**sample(), "selection": {"ranks": "1-3", "window": {"start": 60, "length": 2}}})
    assert page.texts("#heat-map .axis:not(.down) span")[::4] == ["60.00 s", "62.00 s"]
    assert page.text("#chain .hops").startswith("At 61.00 s")
    assert "61.000 s" in tarry("report", "out", "--pattern", "late_sender").stdout
    assert page.value("ranks", "rank 0") == "excluded"
    page.pointer("#heat-map .area", 0.1, 0.1).click().perform()
    assert page.text("#heat-map .readout") == "rank 0: excluded from this report"
    assert page.text("#choice").endswith("rank 0: excluded from this report")
    assert page.selection()["time"] == "60:60.5"
    page.row("patterns", "Waiting, by its cause").click()
    assert page.value("ranks", "rank 0") == "2.50 s"


def test_the_heat_map_names_the_row_that_waited_most_and_counts_its_ranks(page):
    rows = [[1.5, 0, 0, 0], [0.4] * 4]
    page.open({**sample(), "heat_map": {"ranks_per_row": 3, "seconds_per_column": 0.5, "rows": rows}})
    assert page.text("#heat-map .readout") == "Most: rank 3 waited 80% of the time"
    page.pointer("#heat-map .area", 0.6, 0.75).perform()
    assert page.text("#heat-map .readout") == "rank 3 waited 80% of the time at 1.0 s"


def test_every_site_has_its_source(page):
    Path("solve.c").write_text("".join(f"step_{line}();\n" for line in range(1, 70)))
    result = sample()
    result["patterns"][0]["sites"] = [{"path": ["main", "MPI_Recv"], "source": f"solve.c:{line}",
                                       "file": "solve.c", "seconds": 0.06} for line in range(1, 31)]
    page.open(result)
    page.row("calls", "MPI_Recv solve.c:30").click()
    assert page.text("#about mark") == "30 step_30();"


@pytest.mark.parametrize("width", [*WIDTHS, 500, 600])
def test_nothing_is_squeezed_or_cut_off(page, width):
    Path("solve.c").write_text(("x = " + "a + " * 45 + "1;\n") * 70)
    page.resize(width)
    page.open(sample())
    assert page.driver.execute_script("""const all = (selector) => [...document.querySelectorAll(selector)];
        const canvas = document.querySelector("#chain canvas");
        return [
          document.documentElement.scrollWidth <= innerWidth,
          Math.min(...all("td.plain").map((cell) => cell.clientWidth)) > 150,
          all(".name, .value, .code pre, .axis span").filter((box) => box.scrollWidth > box.clientWidth + 1)
            .map((box) => box.textContent),
          canvas.width === canvas.clientWidth && canvas.getContext("2d").font.split(" ")[0]]""") == [
        True, True, [], "12px"]
    assert len(page.all(".code pre")) == 2


def test_a_rank_opens_into_its_threads(page):
    page.open(hybrid())
    page.click("#ranks [title='rank 3'] .twisty")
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
            document.querySelector("#heat-map canvas").getContext("2d").getImageData(0, 0, 1, 1).data[0]]""")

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
    page.pointer(".spread svg", 0.51, 0.5).click().perform()
    assert 16000 < int(page.selection()["ranks"].split("-")[0]) < 17200
