"""Install conda-forge packages into a folder of their own, with neither conda nor root."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kernelscope.errors import ToolchainError
from kernelscope.toolchain.folders import home
from kernelscope.toolchain.staging import staged

MIRROR_VARIABLE = "CONDA_CHANNEL_ALIAS"


def channel() -> str:
    mirror = os.environ.get(MIRROR_VARIABLE)
    return f"{mirror.rstrip('/')}/conda-forge" if mirror else "conda-forge"


def install_packages(specs: Sequence[str], prefix: Path) -> None:
    """Replace ``prefix`` with these packages. What an interrupted run has downloaded is used again."""
    downloads = home() / "downloads"
    with staged(prefix) as partial, tempfile.NamedTemporaryFile(dir=partial.parent, delete=False) as report:
        report.close()
        # In a process of its own, because a notebook already runs an event loop, and so that Ctrl-C is prompt.
        arguments = [report.name, str(partial), str(prefix), str(downloads), *specs]
        try:
            returncode = subprocess.run([sys.executable, "-m", __name__, *arguments]).returncode
            reason = Path(report.name).read_text(encoding="utf-8")
        finally:
            Path(report.name).unlink()
        if returncode:
            raise ToolchainError(
                f"Could not install {', '.join(specs)} from conda-forge: {reason or f'exit status {returncode}'}\n"
                f"Check the network, then run `kernelscope setup` again. {MIRROR_VARIABLE} can name a mirror."
            )
    shutil.rmtree(downloads, ignore_errors=True)


async def _install(partial: str, prefix: str, downloads: str, *specs: str) -> None:
    import rattler

    animate = sys.stderr.isatty()
    gateway = rattler.Gateway(cache_dir=Path(downloads, "index"), show_progress=animate)
    records = await rattler.solve([channel()], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    megabytes = sum(record.size or 0 for record in records) >> 20
    print(f"  downloading {len(records)} packages, {megabytes} MB", flush=True)
    await rattler.install(
        records,
        partial,
        cache_dir=Path(downloads, "packages"),
        alternative_target_prefix=prefix,
        execute_link_scripts=False,
        show_progress=animate,
    )


def _main(report: str, *arguments: str) -> int:
    try:
        asyncio.run(_install(*arguments))
    except (Exception, KeyboardInterrupt) as error:
        Path(report).write_text(str(error), encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    os._exit(_main(*sys.argv[1:]))  # rattler's threads can crash an orderly shutdown of Python
