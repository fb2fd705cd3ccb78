import os
import tempfile

import pytest
from IPython.core.interactiveshell import InteractiveShell
from lab import chromium


@pytest.fixture(scope="session", autouse=True)
def _fresh_cache():
    """The tests neither read nor fill the user's build cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KERNELSCOPE_CACHE_DIR"] = folder
        yield


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A real IPython with the extension loaded, in an empty folder. Its outputs are ``shell.outputs``."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    shell = InteractiveShell.instance()
    shell.outputs = {}

    def publish(data, transient=None, **_):
        shell.outputs[transient["display_id"]] = data

    shell.display_pub.publish = publish
    shell.run_line_magic("load_ext", "kernelscope")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
