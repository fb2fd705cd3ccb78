"""Run builds: in parallel, behind the cache, and so that one failure spoils nothing else."""

import queue
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import psutil
from msgspec import structs

from kernelscope.compiling import cache
from kernelscope.errors import BuildError, KernelscopeError
from kernelscope.ir.job import Job
from kernelscope.languages.opencl.clang import Program
from kernelscope.records.builds import Build, BuildResult, Outcome
from kernelscope.records.listing import Signature
from kernelscope.records.provenance import source_hash
from kernelscope.targets import target_for
from kernelscope.toolchain.locate import LLVM_MAJOR, Llvm, find_llvm
from kernelscope.toolchain.memo import Memo
from kernelscope.toolchain.runner import Runner

Progress = Callable[[int, int], None]
"""Called with the builds done and the builds in all."""

_MAX_THREADS = 16


def run_builds(
    builds: Sequence[Build],
    runner: Runner,
    executor: Executor | None = None,
    progress: Progress | None = None,
    meanwhile: Callable[[int, BuildResult], None] | None = None,
) -> list[BuildResult]:
    """The result of each build, in order. An interrupt stops the compilers; finished builds stay cached.

    While there is nothing to do but wait, ``meanwhile`` is called with the index and result of finished builds.
    """
    compilers = {release: find_llvm(release or LLVM_MAJOR) for release in {build.llvm for build in builds}}
    pairs = {(build.llvm, build.device) for build in builds}
    tools = {(release, device): target_for(device).tools(compilers[release], device) for release, device in pairs}
    keys = [cache.key_of(build, tools[build.llvm, build.device].identity) for build in builds]
    distinct = dict(zip(keys, builds, strict=True))
    listings: dict[bytes | None, bytes | None] = {}
    results = {key: _sharing(result, listings) for key in distinct if (result := cache.lookup(key))}
    pool = executor or ThreadPoolExecutor(_threads(), "kernelscope")
    futures: dict[Future[BuildResult], str] = {}
    finished: queue.SimpleQueue[Future[BuildResult]] = queue.SimpleQueue()
    places, unseen = {key: index for index, key in enumerate(keys)}, deque(results)
    started, memo = time.time(), Memo()
    try:
        for key, build in distinct.items():
            if key not in results:
                label = tools[build.llvm, build.device].label
                future = pool.submit(run_build, build, compilers[build.llvm], label, runner, memo)
                futures[future] = key
                future.add_done_callback(finished.put)
        if progress and futures:
            progress(len(results), len(distinct))
        while len(results) < len(distinct):
            if meanwhile and unseen and finished.empty():
                key = unseen.popleft()
                meanwhile(places[key], results[key])
                continue
            key = futures[future := finished.get()]
            results[key] = _sharing(future.result(), listings)
            unseen.append(key)
            cache.store(key, distinct[key], results[key], started)
            if progress:
                progress(len(results), len(distinct))
    except BaseException:
        runner.cancelled.set()
        for future in futures:
            future.cancel()
        raise
    finally:
        if executor is None:
            pool.shutdown()
    return [results[key] for key in keys]


def run_build(build: Build, llvm: Llvm, compiler: str, runner: Runner, memo: Memo | None = None) -> BuildResult:
    """Compile one build, with no cache."""
    with tempfile.TemporaryDirectory(prefix="kernelscope-", ignore_cleanup_errors=True) as folder:
        job = Job(llvm, runner, Path(folder), memo or Memo())
        try:
            program = target_for(build.device).front_end(job, build)
        except BuildError as error:
            return BuildResult((Outcome.failed(None, error),), compiler, source_hash=source_hash(build.source))
        chosen = [kernel for kernel in program.kernels if not build.kernels or kernel.name in build.kernels]
        outcomes = tuple(_generate(job, build, program, kernel) for kernel in chosen)
    names = tuple(kernel.name for kernel in program.kernels)
    digest = source_hash(build.source, program.includes)
    notes = program.notes
    if build.source.original:
        from kernelscope.languages.brook import NOTE

        notes += (NOTE,)
    return BuildResult(outcomes, compiler, program.log, notes, names, program.includes, digest)


def _generate(job: Job, build: Build, program: Program, kernel: Signature) -> Outcome:
    if refusal := program.refusals.get(kernel.name):
        return refusal
    try:
        return Outcome.of(target_for(build.device).back_end(job, build, program, kernel))
    except BuildError as error:
        return Outcome.failed(kernel.name, error)
    except KernelscopeError:
        raise
    except Exception:  # our own bug, which must not cost the user the other rows
        return Outcome(kernel.name, "crashed", f"kernelscope failed on this kernel:\n{traceback.format_exc(-3)}")


def _sharing(result: BuildResult, listings: dict[bytes | None, bytes | None]) -> BuildResult:
    """The same result, in which a listing that an earlier build also gave takes no more memory."""
    outcomes = (structs.replace(each, packed=listings.setdefault(each.packed, each.packed)) for each in result.outcomes)
    return structs.replace(result, outcomes=tuple(outcomes))


def _threads() -> int:
    """One more than the cores, so that none idles while a thread waits for the interpreter."""
    process = psutil.Process()
    usable = len(process.cpu_affinity() or ()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()
    return min(usable + 1, _MAX_THREADS) if usable and usable > 1 else 1
