"""timed_browser.py FOLDER: opens each line of its input, an address or a "#selection", in the tests'
Chromium. For each it prints the milliseconds until the server's picture was on the screen."""
import importlib
import sys
from pathlib import Path

UNTIL_DRAWN = """
const [selection, done] = arguments, start = performance.now();
const timeline = document.querySelector("#timeline");
const finish = () => requestAnimationFrame(() => setTimeout(() =>
  done(timeline.querySelector(".alert").textContent || performance.now() - start)));
new MutationObserver((_, observer) => {
  if (timeline.hasAttribute("aria-busy")) return;
  observer.disconnect();
  finish();
}).observe(timeline, {attributes: true});
timeline.scrollIntoView();
if (selection) location.hash = selection;
else if (!timeline.hasAttribute("aria-busy")) finish();
"""


def main() -> None:
    sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/integration"))
    with importlib.import_module("chromium").start_chromium(sys.argv[1]) as driver:
        print("ready", flush=True)
        for line in map(str.strip, sys.stdin):
            is_selection = line.startswith("#")
            if not is_selection:
                driver.get(line)
            print(float(driver.execute_async_script(UNTIL_DRAWN, line if is_selection else "")), flush=True)


if __name__ == "__main__":
    main()
