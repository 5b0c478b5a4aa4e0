"""The page in Chromium, by keyboard alone."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import Request, urlopen

import pytest
from helpers import metrics, rows

from keras_cbp.labelling import serving

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
HOSTILE = "=<img src=x onerror=\"document.title='owned'\">,'</b>"

pytestmark = [pytest.mark.once, pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")]


def test_a_whole_sitting(field_run):
    from playwright.sync_api import expect, sync_playwright

    run, requests, complaints = field_run, [], []

    def sit(address):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=BROWSER, args=QUIET).new_page()
            expect.set_options(timeout=60_000)
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", complaints.append)
            page.on("console", lambda message: complaints.append(message.text))
            page.goto(address)

            def press(*keys):
                for key in keys:
                    page.wait_for_selector("#work[aria-busy=false]")
                    page.keyboard.press(key)
                page.wait_for_selector("#work[aria-busy=false]")

            press("1", "2", "n", "s", "1", "u", "/")
            page.keyboard.type("RU")
            press("Enter", "/")
            page.keyboard.insert_text(HOSTILE)
            press("Enter")
            assert len(rows(run / "answers.csv")) == 4
            press("Enter", "3")
            expect(page.locator(".class b")).to_have_text(["healthy", "rust", HOSTILE])
            assert [row["label"] for row in rows(run / "answers.csv")] == [
                "healthy", "rust", "none of these", "rust", f"'{HOSTILE}", f"'{HOSTILE}",
            ]  # fmt: skip
            page.keyboard.down("1")
            press()
            page.keyboard.down("1")
            page.keyboard.up("1")
            assert len(rows(run / "answers.csv")) == 7
            press("s", "s")
            expect(page.locator("#headline")).to_contain_text("of 37 predictions")

            page.set_viewport_size({"width": 360, "height": 640})
            for part in ("html", "#work"):
                assert page.locator(part).evaluate("part => part.scrollWidth") <= 360
            for part in ("#stage img", "#finish", "#undo", ".class >> nth=0"):
                expect(page.locator(part)).to_be_in_viewport(ratio=1)
            press("a", "s", "1", "2", "ArrowDown", "Enter")
            expect(page.locator("#advice")).to_contain_text("leaves out the 1 that you skipped")
            for _ in range(5):
                press("Shift+Tab")
            expect(page.locator("#finish")).to_be_focused()
            page.keyboard.press("Enter")
            expect(page.locator("#ending")).to_contain_text("% of 3 images")
            assert "owned" not in page.title() and not complaints
            assert all(url.startswith(address) for url in requests)

    def ready(address):
        sittings.append(browser.submit(sit_and_leave, address))

    def sit_and_leave(address):
        try:
            sit(address)
        except BaseException:
            with suppress(OSError):  # Or the server would wait for ever.
                urlopen(Request(f"{address}finish", b"", {"Origin": address.rsplit("/", 2)[0]}))
            raise

    with ThreadPoolExecutor() as browser:
        sittings = []
        serving.label(run, 0, ready)
        sittings[0].result()
    assert metrics(run)["labelled_images"] == 7
