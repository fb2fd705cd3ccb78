"""Drive a real JupyterLab in Chromium."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from kernelscope.toolchain.runner import kill_tree

PATIENCE_MS = 120_000
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def chromium():
    """The Chromium on PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=_FLAGS)
        yield browser
        browser.close()


def new_page(browser, **options):
    page = browser.new_page(**{"viewport": {"width": 1400, "height": 1800}} | options)
    page.set_default_timeout(PATIENCE_MS)
    return page


def write_notebook(path, *cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(notebook, path)


class Lab:
    """A page with JupyterLab in it."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def open(self, name):
        """Open a notebook, and wait for its kernel."""
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(
            """(name) => {
                const session = window.jupyterapp.shell.currentWidget?.sessionContext;
                return session?.path === name && session.session?.kernel?.status === "idle";
            }""",
            arg=name,
        )

    def save_and_close(self):
        self.command("docmanager:save")
        self.page.evaluate(
            """async () => {
                const panel = window.jupyterapp.shell.currentWidget;
                await panel.sessionContext.shutdown();
                panel.dispose();
            }"""
        )


@contextlib.contextmanager
def jupyterlab(browser, folder: Path, **page_options):
    """JupyterLab on a free local port, with settings and a trust database of its own."""
    home, token = folder / ".jupyter", secrets.token_hex(16)
    settings = home / "settings" / "@jupyterlab" / "apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false", "checkForUpdates": false}')
    places = {f"JUPYTER_{name}_DIR": home / name.lower() for name in ("CONFIG", "DATA", "RUNTIME")}
    places |= {"JUPYTERLAB_SETTINGS_DIR": home / "settings", "IPYTHONDIR": home / "ipython"}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    environment = os.environ | {name: str(path) for name, path in places.items()}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            page = new_page(browser, **page_options)
            page.goto(f"{_address(server, home)}lab?token={token}&reset")
            page.wait_for_function("window.jupyterapp")
            page.evaluate("async () => { await window.jupyterapp.restored }")
            yield Lab(page, folder)
            page.close()
        finally:
            kill_tree(server.pid)


def _address(server, home):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError):
            return json.loads((home / "runtime" / f"jpserver-{server.pid}.json").read_text())["url"]
        time.sleep(0.1)
    raise AssertionError(f"JupyterLab did not start:\n{(home / 'log').read_text()}")
