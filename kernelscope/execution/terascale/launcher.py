"""Run a launch, a batch of work-groups at a time, and gather its result."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kernelscope.errors import ArgumentError, SimulationError
from kernelscope.execution.runtime.simulation import Simulation, Tally
from kernelscope.execution.terascale.arithmetic import Words
from kernelscope.execution.terascale.batch import Batch
from kernelscope.execution.terascale.decoder import Decoder
from kernelscope.execution.terascale.faults import FaultError
from kernelscope.execution.terascale.loader import Loaded
from kernelscope.execution.terascale.locations import branch_lines, line_near, loop_spans
from kernelscope.execution.terascale.planning import Groups, plan_grid, sample_groups
from kernelscope.execution.terascale.printing import printed_text
from kernelscope.execution.terascale.program import Control
from kernelscope.execution.terascale.sequencer import Sequencer
from kernelscope.records.builds import BuiltKernel
from kernelscope.records.launch import Size
from kernelscope.records.listing import Listing

DEFAULT_MAX_STEPS = 2_000_000
_BATCH_LANES = 1 << 14  # enough to hide the cost of calling NumPy, and few enough to stay in the CPU's cache
_BATCH_BYTES = 1 << 27


def simulate(
    row: BuiltKernel,
    listing: Listing,
    args: Mapping[str, Any],
    global_size: Size,
    local_size: Size | None = None,
    *,
    global_offset: Size | None = None,
    groups: Groups = None,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Simulation:
    """Execute a TeraScale listing. ``Report.simulate`` describes the arguments."""
    build = row.entry.build
    if build.device.target != "terascale":
        raise ArgumentError(
            f"The simulator runs TeraScale code, and the {build.device.name} is {build.device.family}. "
            "Analyse the kernel for a card such as Turks or Cayman, or run it on a real device with measure()."
        )
    if not listing.assembly or "; -- Begin function" not in listing.assembly:
        raise ArgumentError("The simulator runs only code that kernelscope compiled, not another tool's listing.")
    if not isinstance(max_steps, numbers.Real) or not max_steps >= 1:
        raise ArgumentError(f"max_steps must be a positive number of instructions, not {max_steps!r}.")
    grid = plan_grid(listing, build.device, row.entry.variant, global_size, local_size, global_offset)
    chosen = sample_groups(grid, groups)
    tally, batch = Tally([0] * len(listing.code), [0] * len(listing.code)), None
    races: set[int] = set()
    try:
        loaded = Loaded(listing, build.device, grid, args, build.source.text)
        program = Decoder(loaded.parameters.units[4], loaded.addresses).program(listing.code)
        with np.errstate(all="ignore"):
            for some in _batches(chosen, loaded, program):
                batch = Batch(loaded, some)
                Sequencer(program, batch, tally, max_steps).run()
                races |= batch.races
    except FaultError as fault:
        raise _error(fault, row, listing, batch) from None
    for control in program:  # a clause is counted at its head
        for totals in (tally.lanes, tally.waves):
            totals[control.index : control.index + control.length] = [totals[control.index]] * control.length

    printed, cut_short = printed_text(loaded.printf, loaded.constants)
    return Simulation(
        row=row,
        listing=listing,
        outputs=loaded.outputs,
        global_size=grid.global_size[: grid.dimensions],
        local_size=grid.local_size[: grid.dimensions],
        work_items=len(chosen) * grid.group_size,
        tally=tally,
        loop_spans=loop_spans(listing),
        branch_lines=branch_lines(listing.code),
        printed=printed,
        notes=tuple(_notes(listing, len(chosen), grid.group_count, races, cut_short)),
    )


def _notes(listing: Listing, simulated: int, launched: int, races: set[int], cut_short: bool) -> Iterator[str]:
    if simulated < launched:
        yield (
            f"Only a sample of {simulated:,} of the {launched:,} work-groups ran, so the outputs are "
            'incomplete and the counts are estimates. Pass groups="all" to run every one.'
        )
    for line in sorted({line_near(listing.code, index) or 0 for index in races}):
        yield (
            f"Line {line} uses local memory that another wavefront has used since the last barrier. Here wavefronts "
            "run in step; on a card the result depends on timing. Add barrier(CLK_LOCAL_MEM_FENCE) between the two."
        )
    if cut_short:
        yield "The printf buffer filled up, so the later output is missing."


def _batches(groups: Words, loaded: Loaded, program: Sequence[Control]) -> Iterator[Words]:
    size = loaded.grid.group_size
    group_bytes = size * (16 * loaded.gprs + sum(frame.size for frame in loaded.frames))
    group_bytes += sum(block.size for block in loaded.local_blocks)
    step = max(min(_BATCH_LANES // size, _BATCH_BYTES // group_bytes), 1)
    if any(control.opcode == "END_LOOP" for control in program):
        if any(control.export and control.export.returns and "XCHG" in control.export.action for control in program):
            step = 1  # it may be a lock, whose holder must not wait in step for the groups that spin on it
        elif len(groups) > step // 4 > 0:
            yield groups[:1]  # an endless loop shows far sooner in one group than in thousands of lanes
            groups = groups[1:]
    for start in range(0, len(groups), step):
        yield groups[start : start + step]


def _error(fault: FaultError, row: BuiltKernel, listing: Listing, batch: Batch | None) -> SimulationError:
    place, line, instruction = f"{listing.signature.name} on {row.entry.device}", None, ""
    if fault.index is not None:
        loops = {loop.start: loop.line for loop in loop_spans(listing)}
        line = loops.get(fault.index, line_near(listing.code, fault.index))
        instruction = f"\nInstruction {fault.index}: {listing.code[fault.index].text}"
    if line is not None:
        place += f", line {line}"
    if batch and fault.lane is not None:
        place += f", work-item {batch.name_of(fault.lane)}"
    return SimulationError(f"{place}: {fault.message}{instruction}", line)
