"""Install libclc, which neither PyPI nor conda-forge has. Its bitcode is the same on every system."""

import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath

from kernelscope.errors import ToolchainError
from kernelscope.toolchain.debian import Apt, has_apt, package_version, unpack_deb
from kernelscope.toolchain.locate import Llvm, managed_libclc
from kernelscope.toolchain.runner import Runner
from kernelscope.toolchain.staging import staged

TERASCALE_FILES = tuple(f"{chip}-r600--.bc" for chip in ("barts", "cayman", "cedar", "cypress"))
LIBCLC_FILES = (*TERASCALE_FILES, "nvptx64--nvidiacl.bc", "copyright", "VERSION")
_SYSTEM_FOLDERS = (
    "/usr/lib/clc",
    "/usr/lib64/clc",
    "/usr/share/clc",
    "/opt/homebrew/share/clc",
    "/usr/local/share/clc",
)
_OLDEST = 14
_CODE_OBJECT_FLAG = re.compile(r'!"amd(hsa|gpu)_code_object_version"')


def install_libclc(llvm: Llvm, given: Path | None = None) -> None:
    """Install from ``given``, a Debian package or a folder; otherwise from apt or a copy on the system."""
    with tempfile.TemporaryDirectory(prefix="kernelscope-") as temporary, staged(managed_libclc(llvm.major)) as partial:
        origin = given or _obtain(Path(temporary), llvm.major)
        if origin.is_file():
            unpack_deb(origin, Path(temporary, "files"), _is_wanted)
            if version := package_version(origin):
                (partial / "VERSION").write_text(version, encoding="utf-8")
        for path in (Path(temporary, "files") if origin.is_file() else origin).rglob("*"):
            if path.name in LIBCLC_FILES and path.is_file():
                shutil.copyfile(path, partial / path.name)
        if missing := [name for name in TERASCALE_FILES if not (partial / name).is_file()]:
            raise ToolchainError(f"{origin} has no {missing[0]}. Give --libclc a libclc package or its clc folder.")
        if not origin.name.startswith(f"libclc-{llvm.major}_"):
            for name in TERASCALE_FILES:
                _retire_code_object_flag(llvm, partial / name)


def _obtain(folder: Path, newest: int) -> Path:
    """The newest package that apt offers, since a copy on the system does not say which release it is."""
    reason = "This machine has no apt-get."
    if has_apt():
        apt, failures = Apt(folder), []
        for release in range(newest, _OLDEST - 1, -1):
            try:
                return apt.download(f"libclc-{release}")
            except ToolchainError as error:
                failures.append(error)
        reason = str(failures[0])
    for system in map(Path, _SYSTEM_FOLDERS):
        if (system / TERASCALE_FILES[0]).is_file():
            return system
    raise ToolchainError(
        f"libclc was not found. {reason}\nInstall your system's libclc package, or download Debian's "
        f"libclc-{newest} (one .deb file for every system) and run `kernelscope setup --libclc FILE`."
    )


def _is_wanted(path: PurePosixPath) -> bool:
    return path.name in LIBCLC_FILES


def _retire_code_object_flag(llvm: Llvm, library: Path) -> None:
    """Some releases carry a module flag that means nothing on TeraScale, and whose value stops the link."""
    runner, text = Runner(), library.with_suffix(".ll")
    runner.check([llvm.tool("llvm-dis"), library, "-o", text], library.parent)
    renamed, count = _CODE_OBJECT_FLAG.subn('!"libclc_code_object_version"', text.read_text(encoding="utf-8"))
    if count:
        text.write_text(renamed, encoding="utf-8")
        runner.check([llvm.tool("llvm-as"), text, "-o", library], library.parent)
    text.unlink()
