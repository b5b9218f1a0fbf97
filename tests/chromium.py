"""Real Chromium for tests and benchmarks. It can reach the loopback address and nothing else."""

import shutil
from contextlib import contextmanager

import pytest

HOSTILE = (
    "</script></textarea></style></svg></title><script>window.ran=1</script>"
    "<img src=x onerror=window.ran=1 class=injected>\"'><b class=injected>"
    "{{7*7}} &amp; $\\frac$ \u202e\x1b[31m"
)
"""Text that shows, by `window.ran` or by an `.injected` element, where it was taken for markup."""

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def executable():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable(), args=_FLAGS)


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not executable():
        pytest.skip("needs chromium on PATH")
    with launched() as running:
        yield running


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, on injected markup or on an outside request."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    opened = browser.new_page(viewport={"width": 1280, "height": 800})
    faults = []
    own = ("http://127.0.0.1:", "file:", "data:", "blob:")
    opened.on("pageerror", faults.append)
    opened.on("request", lambda request: request.url.startswith(own) or faults.append(request))
    opened.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield opened
    assert faults == []
    assert opened.evaluate("window.ran") is None
    assert opened.locator(".injected").count() == 0
    opened.close()


def overflows_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
