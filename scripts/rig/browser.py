"""The system's Chromium, without a window."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

from scripts.rig.mosquitto import HOST


@contextmanager
def chromium(flags: Sequence[str] = ()) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@contextmanager
def watching(port: int) -> Iterator[Page]:
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"http://{HOST}:{port}/")
        yield page
