"""The main loop of a worker process: read a job, run it, write the reply."""

import ctypes
import os
import pickle
import signal
import sys
import traceback

from kernelscope.errors import BuildError, KernelscopeError
from kernelscope.ir.capi import llvm

_FIRST_WITH_USE_LIST_FLAG = 22


def serve(library: str) -> None:
    """Serve jobs until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt stops
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever LLVM prints must not get among the replies
    llvm.load(library)
    # The order of a value's uses steers code generation, so it must survive each trip through bitcode.
    major = ctypes.c_uint()
    llvm.GetVersion(ctypes.byref(major), None, None)
    if major.value >= _FIRST_WITH_USE_LIST_FLAG:
        flags = (ctypes.c_char_p * 2)(b"kernelscope", b"-preserve-bc-uselistorder")
        llvm.ParseCommandLineOptions(len(flags), flags, None)
    while True:
        try:
            function, args, kwargs = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = (True, function(*args, **kwargs))
        except KernelscopeError as error:
            reply = (False, error)
        except Exception:
            reply = (
                False,
                BuildError("crashed", f"A pass of kernelscope failed:\n{traceback.format_exc(-3)}"),
            )
        pickle.dump(reply, replies)
        replies.flush()
