"""Finding Chromium, and keeping one running."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from workboard.errors import BadInput

TABS = 3  # pages drawn side by side

_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
# Chromium itself can reach nothing: no name or address resolves. What a page may have, rowcall hands to it.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)


class NoBrowser(Exception):
    """Chromium is missing or will not start. The message says what to do."""


class Chromium:
    def __init__(self, program: Path | None, warn: Callable[[str], None]) -> None:
        if program and not shutil.which(program):
            raise BadInput(f"There is no program {program}. Give --chromium the path of Chromium or Chrome.")
        self._program = next(filter(None, map(shutil.which, [str(program)] if program else _NAMES)), None)
        self._warn = warn
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(TABS)
        self.fault = ""  # why it cannot be started, once that is known

    @asynccontextmanager
    async def context(self, **options: Any) -> AsyncIterator[BrowserContext]:
        """A fresh profile, so that no page opens where an earlier one was left."""
        async with self._tabs:
            context = await (await self._running()).new_context(**options)
            try:
                yield context
            finally:
                with suppress(Error):
                    await context.close()

    async def close(self) -> None:
        if self._browser:
            with suppress(Error):
                await self._browser.close()
        if self._playwright:
            await self._playwright.stop()

    async def _running(self) -> Browser:
        async with self._starting:
            if self.fault:
                raise NoBrowser(self.fault)
            if self._browser is None or not self._browser.is_connected():
                try:
                    self._browser = await self._launch()
                except Error as error:
                    self.fault = _explained(error)
                    raise NoBrowser(self.fault) from error
            return self._browser

    async def _launch(self) -> Browser:
        self._playwright = self._playwright or await async_playwright().start()
        options: dict[str, Any] = {
            "executable_path": self._program,
            "args": [*_NO_NETWORK, "--disable-gpu"],
            "handle_sigint": False,
        }
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            return await self._playwright.chromium.launch(**options)  # it has no sandbox for root
        try:
            return await self._playwright.chromium.launch(chromium_sandbox=True, **options)
        except Error as error:
            if "sandbox" not in error.message.lower():
                raise
        browser = await self._playwright.chromium.launch(**options)
        self._warn("This system does not allow Chromium's sandbox, so pages were drawn without it.")
        return browser


def _explained(error: Error) -> str:
    install = f"{sys.executable} -m playwright install --with-deps chromium"
    if "Executable doesn't exist" in error.message:
        return f"Chromium is not installed; install it with: {install}"
    return f"Chromium does not start ({error.message.splitlines()[0]}); install it with: {install}"
