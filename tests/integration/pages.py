"""Pages in headless Chromium, with real clicks and keys. The browser opens files and `tarry view` only."""
import contextlib
import importlib
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from harness import need, tarry, until
from results import one_line, saved

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
WIDTHS = [375, 960, 1440]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    need("chromium"), need("chromedriver")
    with importlib.import_module("chromium").start_chromium(tmp_path_factory.mktemp("browser")) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def resize(self, width, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def visit(self, address):
        self.driver.get("about:blank")
        self.driver.get(address.resolve().as_uri() if isinstance(address, Path) else address)
        self.settle()

    def open(self, result):
        tarry("report", saved(result), "--format", "html", "-o", "report.html")
        self.visit(Path("report.html"))

    @contextlib.contextmanager
    def visiting(self, address):
        """Leaves the page in time, so that it asks nothing of a server that has ended."""
        self.visit(address)
        try:
            yield
        finally:
            self.driver.get("about:blank")

    def settle(self):
        until(lambda: not self.all("[aria-busy]"))

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return one_line(self.one(selector).text)

    def texts(self, selector):
        return [one_line(found.text) for found in self.all(selector)]

    def row(self, tree, label):
        return self.in_sight(f"#{tree} [title='{label}']")

    def value(self, tree, label):
        return self.text(f"#{tree} [title='{label}'] .value")

    def in_sight(self, selector):
        found = self.one(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        return found

    def click(self, selector):
        self.in_sight(selector).click()
        self.settle()

    def pointer(self, selector, x, y):
        """Actions that begin at a place in an element, given in shares of its size."""
        area = self.in_sight(selector)
        return webdriver.ActionChains(self.driver, duration=0).move_to_element_with_offset(
            area, round(area.size["width"] * (x - 0.5)), round(area.size["height"] * (y - 0.5)))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def tab_to(self, selector):
        target = self.one(selector)
        for _ in range(40):
            if self.driver.switch_to.active_element == target:
                return
            self.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {selector}")

    def back(self):
        self.driver.back()
        self.settle()

    def selection(self):
        return dict(parse_qsl(urlsplit(self.driver.current_url).fragment))

    def is_on_screen(self, selector):
        return self.driver.execute_script("""const box = arguments[0].getBoundingClientRect();
            return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth""",
                                          self.one(selector))


@pytest.fixture
def page(browser):
    page = Page(browser)
    page.resize(1440)
    yield page
    assert browser.get_log("browser") == []
