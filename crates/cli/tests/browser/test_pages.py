"""Each kind of page, in headless Chromium with no network. `cargo xtask ci` runs this."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[4]
HOSTILE = "</script><b>"
POINTS = f"id,{HOSTILE}x,y,kind\n" + "".join(
    f"{HOSTILE}{i},{i * i % 11 - 5},{i * 3 % 7 - 3},{HOSTILE}{i % 2}\n" for i in range(12)
)
DIRECTED = f",{HOSTILE},b,c\n{HOSTILE},0,1,2\nb,2,0,1\nc,1,2,0\n"
PAGES = {
    "tree": ("cluster --exclude kind --cut 3", POINTS),
    "portfolio": ("hrp --input returns --exclude kind", POINTS),
    "density": ("kde --column 2 --compare normal --log-axis", POINTS),
    "contours": ("kde --column 2,3", POINTS),
    "biplot": ("mds --group kind --pseudo-points replacement --diagnostics", POINTS),
    "shepard": ("mds --group kind --method nonmetric --diagnostics", POINTS),
    "altitudes": ("asymmetric --input distances", DIRECTED),
    "skew": ("asymmetric --input distances --asymmetry constantine-gower", DIRECTED),
}
# The screen position of a point that has a hint.
HINTED = """() => {
  const [x, y] = JSON.parse(document.getElementById('data').textContent).hints[0];
  const at = new DOMPoint(x, y).matrixTransform(document.querySelector('svg').getScreenCTM());
  return [at.x, at.y];
}"""
VIEW_WIDTH = "document.querySelector('svg').viewBox.baseVal.width"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def write_page(path, arguments, table):
    command = [ROOT / "target/debug/cairnstat", *arguments.split(), "-", "--plot", path]
    subprocess.run(command, input=table.encode(), check=True, capture_output=True)


def open_and_use(browser, path):
    """Hovers, zooms and resets, and returns the page, which must have had no trouble."""
    page = browser.new_context(offline=True, viewport={"width": 1600, "height": 1200}).new_page()
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    page.goto(path.as_uri())

    whole = page.evaluate(VIEW_WIDTH)
    page.mouse.move(*page.evaluate(HINTED))
    assert page.locator("#hint").is_visible()
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"() => {VIEW_WIDTH} < {whole}")
    page.mouse.dblclick(*page.evaluate(HINTED))
    assert page.evaluate(VIEW_WIDTH) == whole
    assert trouble == []
    return page


@pytest.mark.parametrize("kind", PAGES)
def test_a_page_works_offline_and_labels_stay_text(browser, tmp_path, kind):
    write_page(tmp_path / "page.html", *PAGES[kind])
    page = open_and_use(browser, tmp_path / "page.html")
    assert page.locator("b").count() == 0
    assert HOSTILE in page.locator("svg").text_content()


@pytest.mark.parametrize(("command", "rows"), [("mds", 100_000), ("cluster", 5000)])
def test_a_large_result_stays_small_and_usable(browser, tmp_path, command, rows):
    draw = random.Random(1).gauss
    table = "id,x,y\n" + "".join(f"site {i},{draw(0, 1)},{draw(0, 1)}\n" for i in range(rows))
    write_page(tmp_path / "page.html", command, table)
    assert (tmp_path / "page.html").stat().st_size < 10_000_000
    open_and_use(browser, tmp_path / "page.html")
