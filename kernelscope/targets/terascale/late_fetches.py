"""Keep fetches from running under the mask of a branch that they come before.

Nothing ties a texture or constant fetch to the instruction that sets a branch's predicate, so LLVM's scheduler
may put the fetch after it. Work-items that do not take the branch then never get their value. If
the branch becomes predicated instructions instead, the fetch cuts them off from their clause.
"""

import dataclasses
import re

from kernelscope.targets.terascale.scratch.mir import Function, MachineBlock, parse_operation
from kernelscope.targets.terascale.scratch.pressure import ANY_CHANNEL

_FETCH_THEN_JUMP = re.compile(r"^\t(?:TEX|VTX) \d+ @\d+.*\n(?:\s*[.;].*\n)*\tJUMP @", re.MULTILINE)
_PUSH_THEN_FETCH = re.compile(r"^\tALU_PUSH_BEFORE .*\n(?:\s*[.;].*\n)*\t(?:TEX|VTX) ", re.MULTILINE)


def has_late_fetch(assembly: str) -> bool:
    control = assembly.partition(" clause starting at ")[0]
    return "Pred_sel_" in control or bool(_FETCH_THEN_JUMP.search(control) or _PUSH_THEN_FETCH.search(control))


def set_predicates_last(function: Function) -> bool:
    """Set each predicate just before its branch. True if any moved."""
    return sum(_sink(function, block) for block in function.blocks) > 0


def _sink(function: Function, block: MachineBlock) -> bool:
    operations = block.operations
    position = next((i for i, operation in enumerate(operations) if operation.opcode == "PRED_X"), None)
    jump = next((i for i, operation in enumerate(operations) if operation.opcode == "JUMP_COND"), None)
    if position is None or jump is None or jump == position + 1:
        return False
    predicate = operations.pop(position)
    operations.insert(jump - 1, predicate)
    passed = operations[position : jump - 1]
    if any(register in each.writes for register in predicate.reads for each in passed):
        (operand,), copy = predicate.operands, function.new_register(ANY_CHANNEL)
        operations[jump - 1] = dataclasses.replace(predicate, operands=(operand._replace(register=copy, lane=""),))
        operations.insert(position, parse_operation(f"%{copy} = COPY %{operand.register}{operand.lane}"))
    return True
