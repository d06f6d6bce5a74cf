"""A headless browser: Chromium, or Firefox with TEST_BROWSER=firefox."""

import itertools
import os
import shutil
import threading

import pytest
from browsers import PATIENCE_SECONDS
from playwright.sync_api import sync_playwright

from tiebreak.labelling.session import Session
from tiebreak.labelling.web.server import Server

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# A whole Chromium draws its own window, and starts hidden pages for each. Its headless shell does neither.
LEAN = [
    "--kiosk",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,RenderDocument,PaintHolding",
]
# The programs' names, and how to start them. That channel drives an ordinary Firefox, over WebDriver BiDi.
BROWSERS = {
    "chromium": (["chromium-headless-shell", "chromium", "chromium-browser"], {"args": OFFLINE + LEAN}),
    "firefox": (["firefox-esr", "firefox"], {"channel": "moz-firefox"}),
}


@pytest.fixture(scope="module")
def browser():
    name = os.environ.get("TEST_BROWSER", "chromium")
    programs, options = BROWSERS[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"The labelling page's tests need {name} on PATH.")
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=program, **options)


@pytest.fixture
def context(browser):
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield context


class Servers:
    """Each serves one study from a thread, on the loopback address."""

    def __init__(self):
        self._running = []

    def start(self, study, **options):
        session = Session(study)
        self.latest = Server(session, **{"port": 0, "by": "Ann"} | options)
        thread = threading.Thread(target=self.latest.run)
        thread.start()
        self._running.append((session, self.latest, thread))
        return self.latest

    def restart(self, study, **options):
        self.stop()
        return self.start(study, port=self.latest.port, **options)

    def stop(self):
        while self._running:
            session, server, thread = self._running.pop()
            server.stop()
            thread.join()
            session.close()


@pytest.fixture
def servers():
    yield (servers := Servers())
    servers.stop()


@pytest.fixture
def hold_back(servers, monkeypatch):
    """Makes the server hang in its next call of a `Session` method, until the event it returns is set."""
    releases = []

    def hold_back(name):
        method, release, calls = getattr(Session, name), threading.Event(), itertools.count()
        release.reached = threading.Event()

        def hang_once(*arguments, **options):
            if next(calls) == 0:
                release.reached.set()
                release.wait()
            return method(*arguments, **options)

        monkeypatch.setattr(Session, name, hang_once)
        releases.append(release)
        return release

    yield hold_back
    for release in releases:
        release.set()


@pytest.fixture
def open_page(servers, context):
    errors = []

    def open_page(study, *, stop_clock=False, size=None, **options):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
        if size:
            page.set_viewport_size(size)
        if stop_clock:
            page.clock.install(time=0)
            page.clock.pause_at(3600)
        page.goto(servers.start(study, **options).link)
        return page

    yield open_page
    assert errors == []
