import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest


@pytest.fixture(scope="module")
def browser():
    """Closed with its module, since Playwright's event loop would be in the way of other tests."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@dataclass
class Visit:
    page: object
    complaints: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def settle(self):
        self.page.wait_for_selector("html[data-drawn]", state="attached", timeout=120_000)

    def figure(self, name):
        return self.page.locator(f'figure[data-name="{name}"] .panel:visible')


@pytest.fixture
def visit(browser, tmp_path):
    with visiting(browser, tmp_path) as open_page:
        yield open_page


@pytest.fixture(scope="module")
def visit_once(browser, tmp_path_factory):
    """For a page that a module's tests share."""
    with visiting(browser, tmp_path_factory.mktemp("pages")) as open_page:
        yield open_page


@contextmanager
def visiting(browser, tmp_path):
    """Opens a report's page. Any complaint on the console, or any request, fails the test."""
    visits = []

    def open_page(report, width=1200, **settings):
        path = tmp_path / f"report{len(visits)}.html"
        report.save(path)
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        seen = Visit(page)
        visits.append((seen, path.as_uri()))
        page.on("console", lambda message: seen.complaints.append(message.text))
        page.on("pageerror", lambda error: seen.complaints.append(str(error)))
        page.on("request", lambda request: seen.requests.append(request.url))
        page.goto(path.as_uri())
        seen.settle()
        return seen

    yield open_page
    for seen, _ in visits:
        seen.page.close()
    for seen, address in visits:
        assert seen.complaints == []
        assert seen.requests == [address]
