"""A child process that holds clang loaded, and forks a copy of itself for each run.

Loading and initialising its libraries takes clang a third of a short build. Here that happens once. The process
never compiles anything itself, so every copy starts from the state of a clang that has just been started.
"""

import ctypes
import os
import pickle
import resource
import signal
import struct
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

# The loader refuses a library whose DT_FLAGS_1 entry says that it is a program. Nothing else sets the two apart.
_FLAGS_1, _NOW, _PIE = 0x6FFF_FFFB, 1, 0x800_0000
_AS_PROGRAM, _AS_LIBRARY = struct.pack("<QQ", _FLAGS_1, _NOW | _PIE), struct.pack("<QQ", _FLAGS_1, _NOW)
_SET_SIGNAL_AT_PARENTS_DEATH, _SET_NAME = 1, 15
_CANNOT_START = 255


def serve(program: str) -> None:
    """Reply to each request with (True, (status, stdout, stderr)). It ends at once if clang cannot be loaded."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt stops
    clang = Path(program).resolve()
    main = _load(clang)
    while True:
        try:
            arguments, folder, environment, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        outputs = os.memfd_create("stdout"), os.memfd_create("stderr")
        if not (copy := os.fork()):
            # Without the flag, clang would look for its headers beside Python.
            _become(main, [clang, "-no-canonical-prefixes", *arguments], folder, environment, seconds, outputs)
        status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
        pickle.dump((True, (status, *map(_text_of, outputs))), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _load(clang: Path) -> Any:
    """The program's ``main``, from a copy in memory. The file itself is not changed."""
    code = clang.read_bytes()
    if code.count(_AS_PROGRAM) != 1:
        sys.exit(_CANNOT_START)
    release = clang.name.rpartition("-")[2]
    (library,) = clang.parent.parent.glob(f"lib/libclang-cpp.so.{release}.*")
    ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    with os.fdopen(os.memfd_create(clang.name), "wb", buffering=0) as copy:
        copy.write(code.replace(_AS_PROGRAM, _AS_LIBRARY))
        return ctypes.CDLL(f"/proc/self/fd/{copy.fileno()}").main


def _become(
    main: Any,
    command: Sequence[str | Path],
    folder: str,
    environment: Mapping[str, str],
    seconds: int,
    outputs: tuple[int, int],
) -> NoReturn:
    try:
        for number, file in enumerate((os.open(os.devnull, os.O_RDONLY), *outputs)):
            os.dup2(file, number)
        os.chdir(folder)
        libc = ctypes.CDLL(None)
        libc.prctl(_SET_NAME, os.fsencode(Path(command[0]).name))  # for whoever looks at what is running
        libc.prctl(_SET_SIGNAL_AT_PARENTS_DEATH, signal.SIGKILL)
        for name in os.environ.keys() - environment.keys():
            os.unsetenv(name)
        for name, value in environment.items():
            os.putenv(name, value)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))  # so that a hung copy ends even if we are gone
        words = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command))
        libc.exit(main(len(command), words))
    finally:
        os._exit(_CANNOT_START)


def _text_of(descriptor: int) -> str:
    with os.fdopen(descriptor, encoding="utf-8", errors="replace") as file:
        file.seek(0)
        return file.read()
