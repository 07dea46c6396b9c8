"""Open pages in headless Chromium. A console error or a request to anywhere else fails the test."""

import os
import shutil
from contextlib import contextmanager

import pytest

LAPTOP, PHONE = (1366, 768), (375, 740)
_LOST_REQUEST = "Failed to load resource: net::ERR_"
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    """The browser on PATH. The test is skipped without one, except in CI. Only one can be open at a time."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        stop = pytest.fail if os.environ.get("ETHOMATA_REQUIRE_DATA") else pytest.skip
        stop("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def visiting(browser, address, size=LAPTOP, *, server_dies=False):
    """Playwright's page, loaded. A file may ask for nothing else; a served page, only for its own server.

    server_dies: the browser logs any request that is under way just then, which is no fault of the page.
    """
    own = address if address.startswith("file:") else "/".join(address.split("/")[:3]) + "/"
    faults = []

    def vet(route):
        if route.request.url.startswith(own):
            route.continue_()
        else:
            faults.append(f"outside request: {route.request.url}")
            route.abort()

    with browser.new_context(viewport={"width": size[0], "height": size[1]}) as context:
        context.set_default_timeout(60_000)
        context.route("**/*", vet)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.goto(address)
        try:
            yield page
        finally:
            ours = [fault for fault in faults if not (server_dies and fault.startswith(_LOST_REQUEST))]
            assert not ours, "\n".join(ours)
