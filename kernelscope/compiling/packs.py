"""A pack is one ZIP file from which ``kernelscope setup`` installs with no apt and no network.

It holds ``libclc-<release>/`` with libclc's licence, and ``conda-forge/``, a small mirror of that channel.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import tempfile
import urllib.request
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kernelscope.errors import ArgumentError, ToolchainError
from kernelscope.records.files import replacing
from kernelscope.targets.libclc import LIBCLC_FILES, Libclc
from kernelscope.toolchain.conda import MIRROR_VARIABLE, channel

# The oldest system that a pack serves, by the first word of conda's name for the platform.
_OLDEST = {"linux": {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}, "osx": {"__osx": "12.0", "__unix": "0"}}
_WINDOWS = {"__win": "10"}
_SECONDS = 120


def write_pack(
    path: Path,
    libclc: dict[int, Libclc],
    platforms: Sequence[str],
    needed: Sequence[Sequence[str]],
    optional: Sequence[Sequence[str]],
    say: Callable[[str], None],
) -> None:
    """``needed`` and ``optional`` list the packages of each installation; a platform may lack the latter."""
    records: dict[str, Any] = {}
    for platform in platforms:
        for specs in (*needed, *optional):
            try:
                records |= {record.url: record for record in _solve(specs, platform)}
            except ToolchainError as error:
                if specs in needed:
                    raise
                say(f"Left out: {error}")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for release, library in libclc.items():
            if not (library.folder / "copyright").is_file():
                raise ToolchainError(
                    f"libclc may travel only with its licence, and {library.folder} has none. "
                    "Run `kernelscope setup --libclc FILE` with Debian's package, which holds it."
                )
            for member in filter(Path.is_file, (library.folder / name for name in LIBCLC_FILES)):
                archive.write(member, f"libclc-{release}/{member.name}", zipfile.ZIP_DEFLATED)
        if records:
            _write_mirror(archive, list(records.values()), platforms, say)


@contextlib.contextmanager
def opened_pack(path: Path) -> Iterator[dict[int, Path]]:
    """Make installs come from the pack, if it has packages. Gives its libclc folders, by release."""
    with tempfile.TemporaryDirectory(prefix="kernelscope-") as temporary:
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(temporary)
        except (zipfile.BadZipFile, OSError, EOFError) as error:
            raise ArgumentError(f"Cannot unpack {path}: {error}. Copy it again.") from None
        releases = {folder.name.partition("-")[2]: folder for folder in Path(temporary).glob("libclc-[0-9][0-9]")}
        if not releases:
            raise ArgumentError(f"{path} is no pack: it has no libclc. `kernelscope pack` makes one.")
        before = os.environ.get(MIRROR_VARIABLE, "")
        if Path(temporary, "conda-forge").is_dir():
            os.environ[MIRROR_VARIABLE] = Path(temporary).as_uri()
        try:
            yield {int(release): folder for release, folder in releases.items()}
        finally:
            os.environ[MIRROR_VARIABLE] = before
            if not before:
                del os.environ[MIRROR_VARIABLE]


def _solve(specs: Sequence[str], platform: str) -> list[Any]:
    import rattler

    system = _OLDEST.get(platform.partition("-")[0], _WINDOWS)
    assumed = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in system.items()
    ]
    subdirs: list[Any] = [platform, "noarch"]
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs an event loop
            solving = rattler.solve([channel()], specs, platforms=subdirs, virtual_packages=assumed)
            return thread.submit(asyncio.run, solving).result()
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise ToolchainError(f"conda-forge cannot give {', '.join(specs)} for {platform}: {reason}") from None


def _write_mirror(
    archive: zipfile.ZipFile, records: Sequence[Any], platforms: Sequence[str], say: Callable[[str], None]
) -> None:
    say(f"Downloading {len(records)} packages, {sum(record.size or 0 for record in records) >> 20} MB...")
    indices: dict[str, dict[str, Any]] = {subdir: defaultdict(dict) for subdir in (*platforms, "noarch")}
    for record in records:
        archive.writestr(f"conda-forge/{record.subdir}/{record.file_name}", _download(record))
        facts = {key: value for key, value in json.loads(record.to_json()).items() if key not in ("url", "channel")}
        section = "packages.conda" if record.file_name.endswith(".conda") else "packages"
        indices[record.subdir][section][record.file_name] = facts
    for subdir, index in indices.items():
        archive.writestr(f"conda-forge/{subdir}/repodata.json", json.dumps({"info": {"subdir": subdir}, **index}))


def _download(record: Any) -> bytes:
    try:
        with urllib.request.urlopen(record.url, timeout=_SECONDS) as response:
            content: bytes = response.read()
    except OSError as error:
        raise ToolchainError(f"Cannot download {record.file_name}: {error}.") from None
    if record.sha256 and hashlib.sha256(content).digest() != record.sha256:
        raise ToolchainError(f"{record.file_name} was damaged on its way here. Try again.")
    return content
