"""The main loop of the process in which kernels run."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
import warnings
from typing import Any

from kernelscope.errors import BuildError, KernelscopeError


def serve() -> None:
    """Call a method of the bench for each request, until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt stops
    warnings.simplefilter("ignore")  # pyopencl warns of every build log
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a kernel's printf must not get among the replies

    os.environ["PYOPENCL_NO_CACHE"] = "1"  # a program that is loaded from a binary has no argument names
    import pyopencl as cl

    from kernelscope.execution.device.bench import Bench

    bench, requests = Bench(), queue.SimpleQueue[Any]()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        method, arguments = requests.get()
        try:
            reply = (True, getattr(bench, method)(*arguments))
        except KernelscopeError as error:
            reply = (False, error)
        except cl.Error as error:
            reply = (False, BuildError("error", f"The driver refused: {error}"))
        except Exception:
            reply = (False, BuildError("crashed", f"kernelscope failed to run this:\n{traceback.format_exc(-3)}"))
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """This has a thread of its own, so that even an endless kernel ends with the parent."""
    with contextlib.suppress(Exception):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)
