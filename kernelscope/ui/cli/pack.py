"""Make one file from which `kernelscope setup --pack FILE` installs the compilers with no apt and no network."""

import argparse
import functools
from pathlib import Path

from kernelscope.toolchain.locate import LLVM_MAJOR, LLVM_RELEASES

_PLATFORMS = ("linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the ZIP file to write")
    contents = parser.add_mutually_exclusive_group()
    contents.add_argument(
        "--platform", action="append", choices=_PLATFORMS, help="a kind of machine to serve (default: this one's)"
    )
    contents.add_argument("--libclc-only", action="store_true", help="for machines that have a network but no apt")
    parser.add_argument("--llvm", type=int, choices=LLVM_RELEASES, metavar="RELEASE", help="also pack this LLVM")
    parser.add_argument("--nvidia", action="store_true", help="also pack NVIDIA's tools, if their licence lets you")


def run(arguments: argparse.Namespace) -> int:
    import rattler

    from kernelscope.compiling import setup as install
    from kernelscope.compiling.packs import write_pack
    from kernelscope.targets.libclc import find_libclc
    from kernelscope.toolchain.pocl import POCL_PACKAGES

    say = functools.partial(print, flush=True)
    libclc = {}
    for major in dict.fromkeys((LLVM_MAJOR, arguments.llvm or LLVM_MAJOR)):
        llvm = install.ensure_llvm(major, say)
        install.ensure_libclc(llvm, None, say)
        libclc[major] = find_libclc(llvm)
    platforms = [] if arguments.libclc_only else arguments.platform or [str(rattler.Subdir.current())]
    extras = [extra for name, extra in install.extras().items() if getattr(arguments, name, False)]
    optional = [POCL_PACKAGES, *(packages for extra in extras for packages in extra.packages)]
    write_pack(arguments.file, libclc, platforms, [install.llvm_packages(major) for major in libclc], optional, say)
    say(f"Wrote {arguments.file}, {arguments.file.stat().st_size >> 20} MB. Install from it with:")
    say(f"  kernelscope setup --pack {arguments.file.name}")
    return 0
