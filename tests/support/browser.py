"""A real JupyterLab in a real Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
PROGRAMS = Path(sys.executable).parent
SCREENSHOTS = Path(__file__).resolve().parents[2] / "screenshots"
PATIENCE = int(os.environ.get("BROWSER_PATIENCE", 180))  # seconds
expect.set_options(timeout=PATIENCE * 1000)

# CI installs Chromium, so there a missing browser is a failure.
needs_browser = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH"
)


@contextmanager
def server(folder, *command, **variables):
    """Run a command that starts JupyterLab, such as ("mlcourse", "lab"), and yield its address.

    `variables` are set in its environment.
    """
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        environment = os.environ | dict.fromkeys(private, home) | {"JUPYTER_TOKEN": token}
        environment["PATH"] = f"{PROGRAMS}{os.pathsep}{environment['PATH']}"
        arguments = [PROGRAMS / command[0], *command[1:], "--no-browser", f"--port={port}"]
        process = subprocess.Popen(arguments, cwd=folder, env=environment | variables, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while not _listening(port):
                assert process.poll() is None and time.monotonic() < deadline, Path(log.name).read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/?token={token}"
        finally:
            process.terminate()
            process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def browser_page(address, width=1280, height=720):
    """A page open at `address`. It fails on an error in any page's script, or a request to another machine."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        context = browser.new_context(viewport={"width": width, "height": height})  # pop-ups share it
        context.set_default_timeout(PATIENCE * 1000)
        hosts, errors = set(), []
        context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        context.on("weberror", lambda event: errors.append(event.error.stack or event.error.message))
        page = context.new_page()
        page.goto(address)
        try:
            yield page
        except Exception as failure:
            failure.add_note(f"Page errors: {errors}")
            screenshot(page, "last-failure")
            raise
        browser.close()
    assert not errors, "\n\n".join(errors)
    assert hosts <= {"127.0.0.1", None}


def open_notebook(page, path):
    """Go to a notebook of the JupyterLab that the page is on, and wait for its kernel."""
    page.goto(f"http://{urlsplit(page.url).netloc}/lab/tree/{path}?reset")
    wait_for_kernel(page)


def wait_for_kernel(page):
    page.locator("#jp-main-statusbar").get_by_text("| Idle").wait_for()


def run_all(page):
    """Start every cell. The caller waits for the output that it expects."""
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu-item[data-command='runmenu:run-all']").click()


def drag(page, slider, share, steps=10):
    """Drag a slider's handle to `share` of the way along its track."""
    slider.scroll_into_view_if_needed()
    slider.locator(".noUi-handle").hover()
    track = slider.locator(".noUi-base").bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], track["y"] + track["height"] / 2, steps=steps)
    page.mouse.up()


def screenshot(page, name):
    """Keep a picture in screenshots/, which git ignores, for a person to look at."""
    page.screenshot(path=SCREENSHOTS / f"{name}.png")
