"""Give each virtual register its place in the GPRs.

LLVM's allocator cannot be given a limit, crashes when it runs out, and scatters scalars over GPRs that
vectors then cannot have. Here the widest values are placed first, and scalars fill the gaps. Times are bit
masks with two bits for each operation: one for its reads, then one for its writes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from kernelscope.targets.terascale.scratch.mir import Function, MachineInstruction, Operand, parse_operation
from kernelscope.targets.terascale.scratch.pressure import ANY_CHANNEL, BlockLiveness, channels, find_liveness

_PAIR_GPRS = 64  # LLVM names the channels x and y together in these alone
_FIRST_STACK_GPR = 2

Assignment = tuple[int, tuple[int, ...]]
"""A GPR and some of its channels."""


def assign_registers(function: Function, budget: int) -> int:
    """Replace virtual registers with GPRs if they fit in ``budget``. Returns the GPRs that they need."""
    liveness = find_liveness(function)
    lives, busy = _lives(function, liveness), _reserved(function)
    partners: dict[int, list[int]] = defaultdict(list)
    for operation in function.operations():
        if operation.opcode == "COPY" and len(pair := [o.register for o in operation.operands if not o.lane]) == 2:
            partners[pair[0]].append(pair[1])
            partners[pair[1]].append(pair[0])
    crossing = set[int]().union(*(live.entry for live in liveness))

    def urgency(register: int) -> tuple[int, bool, bool, int]:
        wanted, life = channels(function.classes[register]), lives[register]
        order = -life.bit_count() if register in crossing else -life.bit_length()
        return -len(wanted), register not in crossing, wanted == channels(ANY_CHANNEL), order

    places: dict[int, Assignment] = {}
    for register in sorted(lives, key=urgency):
        hints = [places[partner] for partner in partners[register] if partner in places]
        wanted = channels(function.classes[register]), channels(function.preferred.get(register, ANY_CHANNEL))
        life = lives[register]
        places[register] = gpr, taken = next(
            (gpr, taken)
            for gpr, taken in _candidates(*wanted, hints, budget)
            if not any(busy[gpr, channel] & life for channel in taken)
        )
        for channel in taken:
            busy[gpr, channel] |= life
    pairs = [gpr + 1 + budget - _PAIR_GPRS for gpr, taken in places.values() if len(taken) == 2]
    needed = max([*pairs, *(gpr + 1 for (gpr, _), times in busy.items() if times)], default=0)
    if needed <= budget:
        _rewrite(function, liveness, places)
    return needed


def _candidates(
    required: tuple[int, ...], preferred: tuple[int, ...], hints: list[Assignment], budget: int
) -> Iterator[Assignment]:
    """Places for a value, best first. They go on past the budget, which tells by how much it is missed."""
    is_free = required == channels(ANY_CHANNEL)
    allowed = [(channel,) for channel in (3, 2, 1, 0)] if is_free else [required]  # x is the scarcest
    yield from (hint for hint in hints if hint[1] in allowed)
    if is_free and preferred in allowed:
        yield from ((gpr, preferred) for gpr in range(budget))
    gpr = 0
    while True:
        yield from ((gpr, taken) for taken in allowed)
        gpr += 1


def _lives(function: Function, liveness: list[BlockLiveness]) -> dict[int, int]:
    lives: dict[int, int] = defaultdict(int)
    start = 0
    for block, live in zip(function.blocks, liveness, strict=True):
        time = end = start + 2 * len(block.operations) + 2
        until = dict.fromkeys(live.exit, end)
        for operation in reversed(block.operations):
            time -= 2
            for operand in operation.operands:
                if operand.is_written:
                    born = time if _starts_vector(operand) or "early-clobber" in operand.flags else time + 1
                    lives[operand.register] |= _span(born, until.pop(operand.register, time + 2))
                elif not operand.is_read:
                    lives[operand.register] |= 0
            for register in operation.reads:
                until.setdefault(register, time + 1)
        for register, last in until.items():
            lives[register] |= _span(start, last)
        start = end
    return lives


def _reserved(function: Function) -> dict[tuple[int, int], int]:
    """When GPRs hold the work-item's indices, or LLVM's own stack."""
    busy: dict[tuple[int, int], int] = defaultdict(int)
    indices = {_name((gpr, (channel,))): (gpr, channel) for gpr in (0, 1) for channel in range(3)}
    for number, block in enumerate(function.blocks):
        for position, operation in enumerate(block.operations):
            for name in indices.keys() & operation.physical_registers:
                busy[indices[name]] |= _span(0, 2 * position + 3) if number == 0 else -1
    if any(operation.opcode.startswith("R600_Register") for operation in function.operations()):
        for gpr in range(_FIRST_STACK_GPR, _FIRST_STACK_GPR + function.stack_words):
            busy[gpr, 0] = -1
    return busy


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


def _span(first: int, stop: int) -> int:
    return (1 << stop) - (1 << first)
