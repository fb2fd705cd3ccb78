"""Give each virtual register its place in the GPRs.

LLVM's allocator cannot be given a limit, crashes when it runs out, and scatters scalars over GPRs that
vectors then cannot have. Here the widest values are placed first, and scalars fill the gaps. Each operation
has two times: one for its reads, then one for its writes.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from kernelscope.targets.terascale.scratch.mir import (
    FIRST_STACK_GPR,
    Function,
    MachineInstruction,
    Operand,
    parse_operation,
)
from kernelscope.targets.terascale.scratch.pressure import ANY_CHANNEL, BlockLiveness, channels, find_liveness
from kernelscope.targets.terascale.scratch.timeline import Span, Timeline

_PAIR_GPRS = 64  # LLVM names the channels x and y together in these alone

Assignment = tuple[int, tuple[int, ...]]
"""A GPR and some of its channels."""


def assign_registers(function: Function, budget: int) -> int:
    """Replace virtual registers with GPRs if they fit in ``budget``. Returns the GPRs that they need."""
    liveness = find_liveness(function)
    lives, length = _lives(function, liveness)
    timeline, used = Timeline(length), 0
    for place, stop in _reserved(function, length):
        timeline.take([(0, stop)], _mask(place))
        used |= _mask(place)
    partners: dict[int, list[int]] = defaultdict(list)
    for operation in function.operations():
        if operation.opcode == "COPY" and len(pair := [o.register for o in operation.operands if not o.lane]) == 2:
            partners[pair[0]].append(pair[1])
            partners[pair[1]].append(pair[0])
    crossing = set[int]().union(*(live.entry for live in liveness))

    def urgency(register: int) -> tuple[int, bool, bool, int]:
        wanted, life = channels(function.classes[register]), lives[register]
        order = -sum(stop - start for start, stop in life) if register in crossing else -life[-1][1] if life else 0
        return -len(wanted), register not in crossing, wanted == channels(ANY_CHANNEL), order

    places: dict[int, Assignment] = {}
    for register in sorted(lives, key=urgency):
        hints = [places[partner] for partner in partners[register] if partner in places]
        wanted = channels(function.classes[register]), channels(function.preferred.get(register, ANY_CHANNEL))
        life = lives[register]
        places[register] = place = _best_place(*wanted, hints, budget, timeline.taken(life))
        timeline.take(life, _mask(place))
        used |= _mask(place) * bool(life)
    pairs = [gpr + 1 + budget - _PAIR_GPRS for gpr, taken in places.values() if len(taken) == 2]
    needed = max([*pairs, -(-used.bit_length() // 4)])
    if needed <= budget:
        _rewrite(function, liveness, places)
    return needed


def _best_place(
    required: tuple[int, ...], preferred: tuple[int, ...], hints: list[Assignment], budget: int, taken: int
) -> Assignment:
    """The best that is clear of ``taken``. It may be past the budget, which tells by how much that is missed."""
    is_free = required == channels(ANY_CHANNEL)
    allowed = [(channel,) for channel in (3, 2, 1, 0)] if is_free else [required]  # x is the scarcest
    for hint in hints:
        if hint[1] in allowed and not _mask(hint) & taken:
            return hint
    if is_free and preferred in allowed and (gpr := _first_gpr(preferred, taken)) < budget:
        return gpr, preferred
    return min(((_first_gpr(each, taken), each) for each in allowed), key=lambda place: place[0])


def _first_gpr(wanted: tuple[int, ...], taken: int) -> int:
    """The first in which these channels are all clear of ``taken``."""
    free = (1 << 4 * (taken.bit_length() // 4 + 2)) // 15  # channel x of each GPR, to one past the last that is taken
    for channel in wanted:
        free &= ~(taken >> channel)
    return (free & -free).bit_length() // 4


@functools.cache
def _mask(place: Assignment) -> int:
    return sum(1 << 4 * place[0] + channel for channel in place[1])


def _lives(function: Function, liveness: list[BlockLiveness]) -> tuple[dict[int, list[Span]], int]:
    """When each register is live, in order, and the time at which the function ends."""
    lives: dict[int, list[Span]] = defaultdict(list)
    start = 0
    for block, live in zip(function.blocks, liveness, strict=True):
        time = end = start + 2 * len(block.operations) + 2
        until = dict.fromkeys(live.exit, end)
        for operation in reversed(block.operations):
            time -= 2
            for operand in operation.operands:
                if operand.is_written:
                    born = time if _starts_vector(operand) or "early-clobber" in operand.flags else time + 1
                    lives[operand.register].append((born, until.pop(operand.register, time + 2)))
                elif not operand.is_read:
                    lives.setdefault(operand.register, [])
            for register in operation.reads:
                until.setdefault(register, time + 1)
        for register, last in until.items():
            lives[register].append((start, last))
        start = end
    return {register: _joined(spans) for register, spans in lives.items()}, start


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], stop)
        else:
            joined.append((start, stop))
    return joined


def _reserved(function: Function, end: int) -> Iterator[tuple[Assignment, int]]:
    """Until when GPRs hold the work-item's indices, or LLVM's own stack."""
    places = [(gpr, (channel,)) for gpr in (0, 1) for channel in range(3)]
    indices = {_name(place): place for place in places}
    for number, block in enumerate(function.blocks):
        for position, operation in enumerate(block.operations):
            for name in indices.keys() & operation.physical_registers if "$t" in operation.template else ():
                yield indices[name], 2 * position + 3 if number == 0 else end
    if any(operation.opcode.startswith("R600_Register") for operation in function.operations()):
        yield from (((gpr, (0,)), end) for gpr in range(FIRST_STACK_GPR, FIRST_STACK_GPR + function.stack_words))


def _rewrite(function: Function, liveness: list[BlockLiveness], places: Mapping[int, Assignment]) -> None:
    def name(operand: Operand) -> str:
        gpr, taken = places[operand.register]
        flags = operand.flags.replace("undef ", "") if operand.is_written else operand.flags
        return flags + _name((gpr, (int(operand.lane[-1]),) if operand.lane else taken))

    def placed(operation: MachineInstruction) -> Iterator[MachineInstruction]:
        for operand in filter(_starts_vector, operation.operands):
            if operand.register not in operation.reads:  # a one-word fetch finds its address there
                yield parse_operation(f"{_name(places[operand.register])} = IMPLICIT_DEF")
        names = [name(operand) for operand in operation.operands]
        if not (operation.opcode == "COPY" and len(names) == 2 and names[0] == names[1]):
            yield operation.with_operands(names)

    for block, live in zip(function.blocks, liveness, strict=True):
        block.live_in = list(dict.fromkeys([*block.live_in, *sorted(_name(places[each]) for each in live.entry)]))
        block.operations = list(_end_dependent_clauses(each for old in block.operations for each in placed(old)))


def _end_dependent_clauses(operations: Iterable[MachineInstruction]) -> Iterator[MachineInstruction]:
    """A fetch cannot take its address from one in its own clause. LLVM sees to that, except after two-word fetches."""
    fetched: set[str] = set()
    for operation in operations:
        if operation.opcode.startswith("VTX_"):
            result, address = operation.physical_registers[:2]
            if address in fetched:
                yield parse_operation(f"{address} = MOV 1, 0, 0, 0, {address}, 0, 0, 0, -1, 1, $pred_sel_off, 0, 0")
                fetched.clear()
            if result.endswith("_xy"):
                fetched.add(result.removesuffix("y"))
        elif operation.is_alu:
            fetched.clear()
        yield operation


def _starts_vector(operand: Operand) -> bool:
    """Whether this writes the first lane of a vector, whose other lanes are still undefined."""
    return operand.is_written and bool(operand.lane) and not operand.is_read


def _name(place: Assignment) -> str:
    return f"$t{place[0]}_{''.join('xyzw'[channel] for channel in place[1])}"
