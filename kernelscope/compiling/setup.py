"""Find or install the compilers and their libraries. Each target says what it needs."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from kernelscope.errors import ToolchainError
from kernelscope.targets.architecture import architectures, find_llvm
from kernelscope.targets.libclc import find_libclc, install_libclc
from kernelscope.targets.target import Extra, targets
from kernelscope.toolchain.conda import install_packages
from kernelscope.toolchain.locate import Llvm, managed_llvm
from kernelscope.toolchain.staging import exclusive

Say = Callable[[str], None]


def llvm_packages(major: int) -> tuple[str, ...]:
    return (
        f"clang-{major}",
        f"llvm-tools-{major}",
        *(name for each in architectures().values() for name in each.packages),
    )


def ensure_llvm(major: int, say: Say) -> Llvm:
    with contextlib.suppress(ToolchainError):
        return find_llvm(major)
    with _installing(f"clang and llc {major}", say):
        with contextlib.suppress(ToolchainError):
            return find_llvm(major)  # another setup has finished while this one waited
        install_packages(llvm_packages(major), managed_llvm(major))
    return find_llvm(major)


def ensure_libclc(llvm: Llvm, given: Path | None, say: Say) -> str:
    if given or not _has_libclc(llvm):
        with _installing("libclc", say):
            install_libclc(llvm, given)
    libclc = find_libclc(llvm)
    return f"{libclc.version} in {libclc.folder}"


def prepare_targets(llvm: Llvm) -> None:
    """Let each target do once what would slow every build."""
    with exclusive("the targets' libraries"):
        for target in targets().values():
            target.prepare(llvm)


def extras() -> dict[str, Extra]:
    """The tools that only one target needs and that setup can do without, by target."""
    return {name: target.EXTRA for name, target in targets().items() if target.EXTRA}


def ensure_extra(extra: Extra, say: Say) -> str:
    with exclusive(f"{extra.title}'s tools"):
        return extra.install(say)


def _has_libclc(llvm: Llvm) -> bool:
    with contextlib.suppress(ToolchainError):
        return bool(find_libclc(llvm))
    return False


def _installing(what: str, say: Say) -> contextlib.AbstractContextManager[None]:
    say(f"Installing {what}...")
    return exclusive(what)
