"""Set up a fresh checkout, then start JupyterLab or run the tests. Needs only Python 3.11 or later.

python3 start.py [JUPYTERLAB OPTIONS]     print a sample's statistics, and open the tour
python3 start.py test [PYTEST OPTIONS]    run the tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / "python"
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def run(*command: object) -> None:
    path = os.pathsep.join([str(SCRIPTS), os.environ.get("PATH", "")])
    subprocess.run([str(word) for word in command], cwd=ROOT, env=os.environ | {"PATH": path}, check=True)


def install(extras: str) -> None:
    """Make the virtual environment, unless it already matches the files that an editable install copies."""
    stamp = VENV / f"installed-{extras}"
    copied = [ROOT / "pyproject.toml", *sorted(ROOT.glob("kernelscope/ui/labextension/**/*.js*"))]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in copied)).hexdigest()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print(f"Installing kernelscope and its Python libraries into {VENV}...", flush=True)
    pip = [PYTHON, "-m", "pip"]
    if subprocess.run([sys.executable, "-m", "venv", VENV], capture_output=True).returncode:
        # Debian and Ubuntu leave out the part of venv that installs pip; the system's pip can stand in.
        if subprocess.run([sys.executable, "-m", "pip", "--version"], capture_output=True).returncode:
            sys.exit("This Python has neither venv nor pip. On Debian and Ubuntu, install python3-venv.")
        run(sys.executable, "-m", "venv", "--without-pip", VENV)
        pip = [sys.executable, "-m", "pip", "--python", PYTHON]
    run(*pip, "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extras}]")
    # pip leaves an editable package uncompiled. Where Python writes no bytecode, each worker would compile it again.
    run(PYTHON, "-m", "compileall", "-q", "kernelscope")
    stamp.write_text(wanted)


def install_browser() -> None:
    """The tests drive JupyterLab in Chromium."""
    if any(map(shutil.which, BROWSERS)):
        return
    if IS_ROOT and shutil.which("apt-get"):
        subprocess.run(["apt-get", "-qq", "update"])  # one dead source fails it, and is no reason to stop
        run("apt-get", "-qq", "-y", "install", "--no-install-recommends", "chromium", "fonts-dejavu-core")
    else:
        run(PYTHON, "-m", "playwright", "install", "chromium")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("dev")
        run(PYTHON, "-m", "kernelscope", "setup", "--pocl", "--llvm=19")
        install_browser()
        workers = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile")
        run(PYTHON, "-m", "pytest", *workers, "-m", "not slow", *arguments[1:])
    else:
        install("lab")
        run(PYTHON, "-m", "kernelscope", "setup")
        run(PYTHON, "-m", "kernelscope", "analyze", "tests/cases/three_kernels.cl", "--devices", "Turks,Cypress")
        run(PYTHON, "-m", "jupyter", "trust", *sorted(ROOT.glob("notebooks/*.ipynb")))
        tour = "--LabApp.default_url=/lab/tree/notebooks/tour.ipynb"  # also in the address that it prints
        run(PYTHON, "-m", "jupyterlab", tour, *["--allow-root"] * IS_ROOT, *arguments)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check the version)
        sys.exit("kernelscope needs Python 3.11 or later.")
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
