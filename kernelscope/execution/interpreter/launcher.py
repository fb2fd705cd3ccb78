"""Run a launch in a worker, so that nothing that a kernel does can harm the caller."""

import math
from collections import defaultdict, deque
from dataclasses import replace

from msgspec import structs

from kernelscope.compiling.executables import executable_of
from kernelscope.errors import ArgumentError, BuildError, SimulationError
from kernelscope.execution.interpreter import session
from kernelscope.execution.interpreter.caches import Caches
from kernelscope.execution.interpreter.faults import Fault, described
from kernelscope.execution.interpreter.machine import Card, Setup
from kernelscope.execution.interpreter.reading import Ending
from kernelscope.execution.interpreter.sharing import Sharing
from kernelscope.execution.runtime.planning import sample_groups, with_edges
from kernelscope.execution.runtime.tasks import Run, Task
from kernelscope.ir.export.executable import Executable
from kernelscope.ir.job import job_folder
from kernelscope.ir.worker import host_worker
from kernelscope.records.facts import Facts
from kernelscope.records.profile import Profile
from kernelscope.targets.architecture import conventions_of, find_llvm
from kernelscope.targets.machines import machine_of
from kernelscope.toolchain.locate import LLVM_MAJOR
from kernelscope.toolchain.runner import DEFAULT_MEMORY, Runner

_DEFAULT_MAX_STEPS = 20_000_000
_PRIVATE_BYTES = 1 << 30


def interpret(task: Task, *, reads_buffers: bool = True) -> tuple[Run, Profile]:
    """Run the IR that the listing was generated from."""
    executable = executable_of(task.row.entry, task.listing)
    ending = launch(task, executable, reads_buffers=reads_buffers)
    if ending.stop:
        raise error_of(task, ending.stop)
    faults = sorted(ending.faults, key=lambda fault: fault.place.line or 0)
    notes = (f"{_where(fault).capitalize()}: {describe(task, fault)} On a card this is undefined." for fault in faults)
    run = Run(ending.run.outputs, ending.run.printed, (*dict.fromkeys(notes), *ending.run.notes))
    profile = _tied(ending, executable, task.listing.facts)
    if task.listing.figures.scratch_bytes == 0:  # the back end has put the private variables in registers
        profile = structs.replace(profile, accesses=tuple(x for x in profile.accesses if x.space != "private"))
    args = tuple((name, value) for name, value in task.bound.numbers.items() if math.isfinite(value))
    return run, structs.replace(profile, notes=(*task.notes_on(profile.groups), *run.notes), args=args)


def profile_of(task: Task) -> Profile:
    return interpret(task, reads_buffers=False)[1]


def launch(task: Task, executable: Executable, *, checks: bool = False, reads_buffers: bool = False) -> Ending:
    """The outputs have the buffers only if they are asked for."""
    _check_sizes(task, executable)
    build, machine = task.row.entry.build, machine_of(task.row.entry.build.device)
    wavefront = task.listing.figures.wavefront or build.device.wavefront
    card = Card(wavefront, machine.sector, machine.line, machine.banks, Caches.of(build.device))
    llvm, conventions = find_llvm(build.llvm or LLVM_MAJOR), conventions_of(build.device.target)
    groups = with_edges(task.grid, task.groups) if checks and task.adds_edges else task.groups
    try:
        with job_folder() as folder:
            sharing = Sharing(task.bound, folder)
            setup = Setup(
                llvm, executable, conventions, card, sharing.bound, task.grid, groups, _max_steps(task), checks
            )
            reply = _follow(task, setup, Runner(memory_bytes=DEFAULT_MEMORY + 3 * sharing.size))
            if reads_buffers and isinstance(reply, Ending):
                outputs = task.bound.outputs(sharing.contents()) | reply.run.outputs
                reply = replace(reply, run=replace(reply.run, outputs=outputs))
    except BuildError as error:
        advice = " Use smaller buffers, or pass groups= to run fewer work-groups." * ("memory" in error.message.lower())
        raise SimulationError(f"{task.title}: {error.message}{advice}") from None
    except OSError as error:
        raise SimulationError(f"{task.title}: the buffers could not be kept in temporary files. {error}") from None
    if isinstance(reply, Ending):
        return reply
    sample = replace(task, groups=sample_groups(task.grid, reply.groups), budget=None)
    return launch(sample, executable, checks=checks, reads_buffers=reads_buffers)


def _follow(task: Task, setup: Setup, runner: Runner) -> Ending | session.TooLong:
    with host_worker("The interpreter", setup.llvm, runner) as ask:
        reply: session.Reply = ask(session.start, setup, task.budget)
        while isinstance(reply, int):
            task.progress(reply, len(setup.groups))
            reply = ask(session.go_on)
    if isinstance(reply, Ending):
        task.progress(len(setup.groups), len(setup.groups))
    return reply


def describe(task: Task, fault: Fault) -> str:
    return described(fault, task.grid.group_size, _max_steps(task))


def error_of(task: Task, fault: Fault) -> SimulationError:
    kind = "out of bounds: " * (fault.kind == "bounds")
    return SimulationError(f"{task.title}, {_where(fault)}: {kind}{describe(task, fault)}", fault.place.line)


def _where(fault: Fault) -> str:
    return f"line {fault.place.line}, " * bool(fault.place.line) + f"work-item {fault.work_item}"


def _max_steps(task: Task) -> int:
    return int(min(task.max_steps or _DEFAULT_MAX_STEPS, 1 << 62))


def _check_sizes(task: Task, executable: Executable) -> None:
    device, name = task.row.entry.build.device, task.listing.signature.name
    pairs = zip(task.listing.signature.arguments, task.bound.values, strict=True)
    local = {repr(each.name): size for each, size in pairs if each.space == "local" and isinstance(size, int)}
    local["the kernel's local variables"] = task.listing.figures.lds_bytes or 0
    residency = task.listing.residency
    limit = (residency and residency.lds_limit) or device.lds_bytes or _PRIVATE_BYTES
    if (total := sum(local.values())) > limit:
        parts = ", ".join(f"{size} for {what}" for what, size in local.items() if size)
        raise ArgumentError(f"{name} needs {total} bytes of local memory ({parts}), and the {device.name} has {limit}.")
    private = sum(each.size for each in executable.variables if each.space == "private") * task.grid.group_size
    if private > _PRIVATE_BYTES:
        raise ArgumentError(
            f"A work-group of {name} needs {private:,} bytes of private memory, and the interpreter has room for "
            f"{_PRIVATE_BYTES:,}. Choose a smaller local_size."
        )


def _tied(ending: Ending, executable: Executable, facts: Facts | None) -> Profile:
    """The profile, with the fact of each access. A target may add accesses that only its back end needs."""
    waiting: defaultdict[object, deque[int]] = defaultdict(deque)
    for index, access in enumerate(facts.accesses if facts else ()):
        waiting[access.block, access.frames, access.store].append(index)
    found = {}
    for number, site in enumerate(executable.sites):
        action = executable.places[site.place].action
        queue = waiting[site.block, site.frames, action in ("store", "atomic")]
        if queue and site.piece and (site.elements or action == "atomic"):
            found[number] = queue.popleft()
    pairs = zip(ending.profile.accesses, ending.sites, strict=True)
    accesses = tuple(structs.replace(access, fact=found.get(site)) for access, site in pairs)
    return structs.replace(ending.profile, accesses=accesses)
