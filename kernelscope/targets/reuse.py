"""Generate a kernel's code once for all the variants that leave it as it is."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import structs

from kernelscope.ir.facts.call_sites import RECORD_FILE, recorded_calls
from kernelscope.ir.job import Job
from kernelscope.records.builds import Build
from kernelscope.records.listing import Listing, Signature


def once(
    job: Job, build: Build, kernel: Signature, lowered: Path, found: object, generate: Callable[[], Listing]
) -> Listing:
    """What ``generate`` gives for ``lowered``, a module with this kernel alone, in which macros have had their say.

    ``found`` is what lowering learnt that the module no longer shows, such as the names of inlined calls.
    """
    settings = structs.replace(build, options=structs.replace(build.options, macros=()))
    digest = hashlib.blake2b(lowered.read_bytes())
    digest.update(msgspec.msgpack.encode((settings, kernel, found, recorded_calls(job.folder / RECORD_FILE))))
    if (listing := job.memo.get(key := digest.digest())) is None:
        job.memo.put(key, listing := generate())
    return listing
